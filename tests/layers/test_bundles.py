"""The layout in bundles gives SciPy's products, and attention the CSR path's values."""

import gc

import keras
import numpy as np
import pytest
import scipy.sparse
import tensorflow as tf

import tfgraph
from tests.layers import dense
from tests.layers.test_contract import assert_close, graph_of, output, random_arrays, with_gradients
from tfgraph.ops.bundles import BundledMatrix
from tfgraph.ops.constants import _REMEMBERED
from tfgraph.ops.sparse import SparseMatrix


@pytest.mark.parametrize(
    ("lengths", "width"),
    [
        ([0], 1),
        ([0, 0, 3], 2),
        ([15, 16, 17, 0, 32, 33, 1], 7),
        ([100, 2, 49], 40),
        ([7, 8, 9, 0, 16, 17], 4),
        ([5] * 30, 2),
    ],
)
def test_products_equal_scipys(lengths, width):
    random, shape = np.random.default_rng(0), (len(lengths), width)
    rows = np.repeat(np.arange(len(lengths)), lengths)
    columns, values = random.integers(width, size=len(rows)), random.random(len(rows), np.float32)
    expected = scipy.sparse.coo_array((values, (rows, columns)), shape)
    indices = tf.constant(np.stack([rows, columns], 1))
    matrix = BundledMatrix.of(SparseMatrix(indices, tf.constant(values), shape))
    for ours, theirs in ((matrix, expected), (matrix.transposed(), expected.T)):
        operand = random.random((theirs.shape[1], 3), np.float32)
        assert_close(ours.times(tf.constant(operand)), theirs.toarray() @ operand)
        assert_close(ours.row_sums(), theirs.sum(axis=1))


@pytest.mark.parametrize("shape", [(4,), (5,), (15,), (16,), (2, 9), (2, 12)])
@pytest.mark.parametrize("dtype", [tf.float32, tf.bfloat16])
def test_padded_widths_and_half_precision_sum_in_float32(shape, dtype):
    random = np.random.default_rng(0)
    indices = np.argwhere(random.random((5, 300)) < 0.9)
    expected = np.zeros((5, 300), np.float32)
    expected[tuple(indices.T)] = 1
    matrix = BundledMatrix.of(SparseMatrix(tf.constant(indices), tf.ones(len(indices)), (5, 300)))
    matrix = matrix.with_values(matrix.values[..., None]) if len(shape) > 1 else matrix
    operand = tf.cast(random.random((300, *shape)), dtype)
    assert_close(matrix.times(operand), np.tensordot(expected, tf.cast(operand, tf.float32), 1))


@pytest.mark.parametrize("concat", [False, True])
def test_heads_too_large_to_go_together_match_dense_maths(concat, monkeypatch):
    monkeypatch.setattr("tfgraph.ops.xla.WORTH_COMPILING", 0)
    x, *edges = random_arrays(5, edges=200)
    graph, x = tfgraph.pack(graph_of(x, *edges)), tf.constant(x)
    layer = tfgraph.layers.GATConv(49, heads=2, concat=concat)

    @tf.function(autograph=False)
    def run(x):
        return with_gradients(lambda x: output(layer, tfgraph.with_states(graph, x)), layer, x)

    actual, expected = run(x), with_gradients(lambda x: dense.gat(layer, x, *edges), layer, x)
    for pair in zip(actual, expected, strict=True):
        assert_close(*pair, 1e-4)


def test_bundles_are_freed_with_their_matrix():
    gc.collect()
    before = set(_REMEMBERED)
    matrix = SparseMatrix(tf.constant([[0, 1]], tf.int64), tf.ones(1), (2, 2))
    BundledMatrix.of(matrix).transposed()
    assert len(set(_REMEMBERED) - before) == 2
    del matrix
    assert set(_REMEMBERED) <= before


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize(("rate", "scale"), [(0.5, 1), (0.0, 100)])
def test_attention_with_dropout_or_huge_scores(rate, scale, whole, monkeypatch):
    """test_pitfalls.py checks the eager results against dense maths."""
    monkeypatch.setattr("tfgraph.ops.xla.WORTH_COMPILING", 0)
    x, *edges = random_arrays(1, edges=200)
    graph, x = tfgraph.pack(graph_of(x, *edges)), tf.constant(x)
    results = []
    for wrap in (lambda f: f, tf.function(autograph=False, jit_compile=whole or None)):
        keras.utils.set_random_seed(0)
        layer = tfgraph.layers.GATConv(3, heads=2, attention_dropout=rate, seed=1)
        layer(graph)
        layer.sender_attention.assign(scale * layer.sender_attention)

        def run(x, layer=layer):
            return output(lambda g: layer(g, training=True), tfgraph.with_states(graph, x))

        results.append(wrap(lambda x, run=run, layer=layer: with_gradients(run, layer, x))(x))
    for pair in zip(*results, strict=True):
        assert_close(*pair, 1e-3)


def test_second_derivatives_and_a_tape_outside_the_function(monkeypatch):
    monkeypatch.setattr("tfgraph.ops.xla.WORTH_COMPILING", 0)
    x, *edges = random_arrays(2, edges=200)
    graph, x = tfgraph.pack(graph_of(x, *edges)), tf.constant(x)
    layer = tfgraph.layers.GCNConv(3)

    def slope(x):
        return with_gradients(lambda x: output(layer, tfgraph.with_states(graph, x)), layer, x)[1]

    def dense_slope(x):
        return with_gradients(lambda x: dense.gcn(layer, x, *edges), layer, x)[1]

    layer(graph)
    actual = with_gradients(tf.function(slope, autograph=False), layer, x)
    for pair in zip(actual, with_gradients(dense_slope, layer, x), strict=True):
        assert_close(*pair, 1e-4)


@pytest.mark.parametrize("kind", [tfgraph.layers.GCNConv, tfgraph.layers.GATConv])
def test_a_users_own_export_may_close_over_a_graph(kind, monkeypatch, tmp_path):
    monkeypatch.setattr("tfgraph.ops.xla.WORTH_COMPILING", 0)
    x, *edges = random_arrays(3, edges=200)
    graph, layer, module = graph_of(x, *edges), kind(3), tf.Module()
    expected = output(layer, graph)
    module.weights = [weight.value for weight in layer.weights]
    module.run = tf.function(lambda: output(layer, graph), input_signature=[], autograph=False)
    module.run()
    tf.saved_model.save(module, tmp_path)
    loaded = tf.saved_model.load(tmp_path)
    assert_close(loaded.run(), expected)


@pytest.mark.parametrize("closed_over", [False, True])
def test_attention_under_a_persistent_tape(closed_over, monkeypatch):
    monkeypatch.setattr("tfgraph.ops.xla.WORTH_COMPILING", 0)
    x, *edges = random_arrays(4, edges=200)
    graph, x, layer = graph_of(x, *edges), tf.constant(x), tfgraph.layers.GATConv(3)
    layer(graph)

    @tf.function(autograph=False)
    def run(given):
        with tf.GradientTape(persistent=True) as tape:
            loss = tf.reduce_sum(tf.sin(output(layer, graph if closed_over else given)))
        return tape.gradient(loss, layer.trainable_weights)

    expected = with_gradients(lambda x: dense.gat(layer, x, *edges), layer, x)[2:]
    for pair in zip(run(graph), expected, strict=True):
        assert_close(*pair, 1e-4)
