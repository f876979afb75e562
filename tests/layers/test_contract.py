"""The contract that every layer keeps, on the CSR path and on the XLA path.

A new layer joins with one line in LAYERS and its equation in dense.py.
"""

import json
import subprocess
import sys

import keras
import numpy as np
import pytest
import scipy.sparse
import tensorflow as tf

import tfgraph
from tests.layers import dense
from tfgraph import layers

OPTIONS = {"bias_initializer": "random_normal", "kernel_regularizer": "l2"}
LAYERS = {
    "gcn-widening": (lambda **kw: layers.GCNConv(9, **OPTIONS, **kw), dense.gcn),
    "gcn-narrowing": (lambda **kw: layers.GCNConv(3, **OPTIONS, **kw), dense.gcn),
    "sage": (lambda **kw: layers.SAGEConv(3, **OPTIONS, **kw), dense.sage),
    "gat-concat": (lambda **kw: layers.GATConv(8, heads=2, **OPTIONS, **kw), dense.gat),
    "gat-mean": (lambda **kw: layers.GATConv(3, heads=2, concat=False, **OPTIONS, **kw), dense.gat),
    "cheb": (lambda **kw: layers.ChebConv(3, terms=4, **OPTIONS, **kw), dense.cheb),
    "linear": (lambda **kw: layers.Linear(4, **OPTIONS, **kw), dense.linear),
    "readout-sum": (lambda **kw: layers.Readout("sum", **kw), dense.readout),
    "readout-mean": (lambda **kw: layers.Readout("mean", **kw), dense.readout),
    "readout-max": (lambda **kw: layers.Readout("max", **kw), dense.readout),
}
PATHS = {
    "eager": lambda function: function,
    "csr": lambda function: tf.function(function, autograph=False, reduce_retracing=True),
    "xla": lambda function: tf.function(function, autograph=False, jit_compile=True),
}
every_layer = pytest.mark.parametrize("name", LAYERS)
both_paths = pytest.mark.parametrize("path", ["csr", "xla"])


def random_arrays(seed, nodes=12, edges=40):
    """A directed, weighted graph with repeated edges, repeated loops and an isolated node."""
    random = np.random.default_rng(seed)
    sources, targets = random.integers(nodes - 1, size=(2, edges))
    sources[:2] = targets[:2] = 0
    weights = random.uniform(0.1, 3, edges).astype(np.float32)
    return random.normal(size=(nodes, 5)).astype(np.float32), sources, targets, weights


def graph_of(x, sources, targets, weights):
    return tfgraph.from_edges(sources, targets, features=x, weights=weights, directed=True)


def output(layer, graph):
    result = layer(graph)
    return result if tf.is_tensor(result) else tfgraph.node_states(result)


def assert_close(actual, expected, tolerance=2e-5):
    actual, expected = (tf.cast(tf.convert_to_tensor(a), tf.float32) for a in (actual, expected))
    assert np.isfinite(actual).all()
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


def with_gradients(function, layer, x):
    with tf.GradientTape() as tape:
        tape.watch(x)
        result = function(x)
        loss = tf.reduce_sum(tf.sin(result))
    return [result, *tape.gradient(loss, [x, *layer.trainable_weights])]


@every_layer
@pytest.mark.parametrize("path", [*PATHS, "fused"])
def test_values_and_gradients_match_dense_maths(name, path, monkeypatch):
    if path == "fused":  # the CSR path as large graphs take it
        monkeypatch.setattr("tfgraph.ops.xla.WORTH_COMPILING", 0)
    layer, equation = LAYERS[name][0](), LAYERS[name][1]

    @PATHS.get(path, PATHS["csr"])
    def run(graph, x):
        return with_gradients(lambda x: output(layer, tfgraph.with_states(graph, x)), layer, x)

    for edges in (40, 0) if path != "fused" else (40,):
        x, *edge_list = random_arrays(0, edges=edges)
        x = tf.constant(x)
        actual = run(graph_of(x, *edge_list), x)
        expected = with_gradients(lambda x, e=edge_list: equation(layer, x, *e), layer, x)
        for pair in zip(actual, expected, strict=True):
            assert_close(*pair)


@every_layer
@pytest.mark.parametrize("whole", [False, True])
def test_a_graph_that_a_function_closes_over_matches_dense_maths(name, whole, monkeypatch):
    """Its edges are laid out in bundles. Here most rows need two."""
    monkeypatch.setattr("tfgraph.ops.xla.WORTH_COMPILING", 0)
    layer, equation = LAYERS[name][0](), LAYERS[name][1]
    x, *edges = random_arrays(0, edges=200)
    graph, x = tfgraph.pack(graph_of(x, *edges)), tf.constant(x)

    @tf.function(autograph=False, jit_compile=whole or None)
    def run(x):
        return with_gradients(lambda x: output(layer, tfgraph.with_states(graph, x)), layer, x)

    actual = run(x)
    expected = with_gradients(lambda x: equation(layer, x, *edges), layer, x)
    for pair in zip(actual, expected, strict=True):
        assert_close(*pair, 1e-4)
    ops = {op.type for op in run.get_concrete_function(x).graph.get_operations()}
    assert not ops & {"SparseMatrixMatMul", "UnsortedSegmentSum"} or "readout" in name


@every_layer
@both_paths
def test_renumbering_nodes_changes_nothing_else(name, path):
    layer = LAYERS[name][0]()
    run = PATHS[path](lambda graph: output(layer, graph))
    for seed in range(5):
        x, sources, targets, weights = random_arrays(seed)
        new_id = np.random.default_rng(seed).permutation(len(x))
        before = run(graph_of(x, sources, targets, weights))
        after = run(graph_of(x[np.argsort(new_id)], new_id[sources], new_id[targets], weights))
        assert_close(after if "readout" in name else tf.gather(after, new_id), before)


@every_layer
@both_paths
def test_alone_batched_and_padded_agree(name, path):
    layer = LAYERS[name][0]()
    run = PATHS[path](lambda graph: output(layer, graph))
    graphs = [graph_of(*random_arrays(*size)) for size in ((0, 12, 40), (1, 2, 0), (2, 7, 9))]
    alone = tf.concat([output(layer, graph) for graph in graphs], 0)
    batch = tfgraph.batch(graphs)
    padded, real = tfgraph.pad(batch, nodes=32, edges=64, graphs=5)
    assert real.numpy().tolist() == [True, True, True, False, False]
    assert_close(run(batch), alone)
    assert_close(run(padded)[: len(alone)], alone)
    assert np.isfinite(run(padded)).all()


@every_layer
@pytest.mark.parametrize("path", ["eager", "csr"])
def test_sparse_features_equal_dense_ones(name, path):
    layer = LAYERS[name][0]()
    x, *edges = random_arrays(3)
    x[x < 0.3] = 0

    @PATHS[path]
    def run(graph):
        with tf.GradientTape() as tape:
            result = output(layer, graph)
        return [result, *tape.gradient(result, layer.trainable_weights)]

    sparse = graph_of(scipy.sparse.csr_array(x), *edges)
    for pair in zip(run(sparse), run(graph_of(x, *edges)), strict=True):
        assert_close(*pair)
    assert_close(run(tfgraph.batch([sparse, sparse]))[0], tf.tile(run(sparse)[0], [2, 1]))


@every_layer
@pytest.mark.parametrize("half", ["bfloat16", "float16"])
def test_mixed_precision_stays_close(name, half):
    layer = LAYERS[name][0](dtype=f"mixed_{half}")
    x, *edges = random_arrays(4)
    result = output(layer, graph_of(x, *edges))
    assert result.dtype == half
    assert_close(result, LAYERS[name][1](layer, tf.constant(x), *edges), 0.06)


@pytest.mark.parametrize("name", ["gcn-narrowing", "sage", "gat-mean"])
@pytest.mark.parametrize("path", ["eager", "xla"])
def test_gradients_in_bfloat16_stay_close(name, path):
    keras.utils.set_random_seed(0)
    layer, full = (LAYERS[name][0](dtype=policy) for policy in ("mixed_bfloat16", "float32"))
    x, *edges = random_arrays(0, edges=200)
    graph, x = tfgraph.pack(graph_of(x, *edges)), tf.constant(x)
    layer(graph), full(graph), full.set_weights(layer.get_weights())

    @PATHS[path]
    def run(x):
        return with_gradients(lambda x: output(layer, tfgraph.with_states(graph, x)), layer, x)

    expected = with_gradients(lambda x: LAYERS[name][1](full, x, *edges), full, x)
    for ours, exact in zip(run(x), expected, strict=True):
        assert np.abs(tf.cast(ours, tf.float32) - exact).max() < 0.05 * max(np.abs(exact).max(), 1)


@every_layer
def test_config_round_trip(name):
    layer = LAYERS[name][0](edge_set="edges", name="mine")
    assert type(layer).from_config(layer.get_config()).get_config() == layer.get_config()


RELOAD = """
import json, sys
import tfgraph, keras, numpy as np
folder = sys.argv[1]
model = keras.saving.load_model(folder + "/all.keras")
x, sources, targets, weights = np.load(folder + "/graph.npz").values()
graph = tfgraph.from_edges(sources, targets, features=x, weights=weights, directed=True)
np.savez(folder + "/outputs.npz", **model.predict(graph))
for layer in model.layers:
    print(layer.name, json.dumps(layer.get_config(), sort_keys=True))
"""


def test_save_round_trip_in_a_new_process(tmp_path):

    inputs = tfgraph.Input(5)
    made = {name: make(name=name) for name, (make, _) in LAYERS.items()}
    model = tfgraph.Model(inputs, {name: symbolic(layer, inputs) for name, layer in made.items()})
    model.save(tmp_path / "all.keras")
    x, *edges = random_arrays(5)
    np.savez(tmp_path / "graph.npz", x, *edges)
    printed = subprocess.check_output([sys.executable, "-c", RELOAD, tmp_path], text=True)
    outputs = np.load(tmp_path / "outputs.npz")
    for name, layer in made.items():
        assert_close(outputs[name], LAYERS[name][1](layer, tf.constant(x), *edges))
        assert f"{name} {json.dumps(layer.get_config(), sort_keys=True)}" in printed


def symbolic(layer, inputs):
    result = layer(inputs)
    return result if isinstance(result, keras.KerasTensor) else tfgraph.node_states(result)
