"""Cases that graph layers often get wrong, with values worked out by hand."""

import keras
import numpy as np
import pytest
import scipy.sparse
import tensorflow as tf
from tensorflow.python.eager import context

import tfgraph
from tests.layers import dense
from tests.layers.test_contract import PATHS, assert_close, graph_of, output, random_arrays
from tfgraph import layers
from tfgraph.ops.project import add_bias

IDENTITY = {"kernel_initializer": "ones", "use_bias": False}


def values(layer, pairs, x, **options):
    sources, targets = np.reshape(pairs, (-1, 2)).astype(int).T
    return output(layer, tfgraph.from_edges(sources, targets, features=x, **options))[:, 0]


def test_gcn_normalises_each_graph_afresh():
    gcn = layers.GCNConv(1, **IDENTITY)
    assert_close(values(gcn, [(0, 1), (1, 2)], [1, 2, 3]), [1.3165, 2.2997, 2.3165], 1e-4)
    assert_close(values(gcn, [(1, 0), (0, 2)], [1, 2, 3]), [2.3746, 1.4082, 1.9082], 1e-4)


@pytest.mark.parametrize(
    ("pairs", "x", "options", "expected"),
    [
        ([(0, 1)], [1, 3, 5], {}, [2, 2, 5]),
        ([], [1, 3], {}, [1, 3]),
        ([(0, 1), (0, 0)], [1, 3], {}, [2, 2]),
        ([(0, 1), (1, 0), (0, 1)], [1, 3], {}, [2, 2]),
        ([(0, 1)], [1, 5], {"weights": [3]}, [4, 2]),
        ([(0, 1), (1, 0)], [1, 5], {"weights": [1, 3]}, [4, 2]),
    ],
    ids=["isolated", "no edges", "stored loop", "repeated pair", "weight", "largest weight"],
)
def test_gcn_by_hand(pairs, x, options, expected):
    assert_close(values(layers.GCNConv(1, **IDENTITY), pairs, x, **options), expected)


def test_sage_adds_nothing_for_an_isolated_node():
    assert_close(values(layers.SAGEConv(1, **IDENTITY), [(0, 1)], [1, 3, 5]), [4, 4, 5])


@pytest.mark.parametrize("kind", [layers.GCNConv, layers.SAGEConv, layers.GATConv])
def test_messages_follow_the_direction(kind):
    layer = kind(1, **IDENTITY)
    before, after = (values(layer, [(0, 1)], [1, x1], directed=True) for x1 in (2, 9))
    assert before[0] == after[0] and before[1] != after[1]


@pytest.mark.parametrize("path", PATHS)
def test_huge_attention_logits(path):
    gat = layers.GATConv(1, attention_initializer="ones", **IDENTITY)
    # Node 3 sees only small scores, which a shift shared with node 2 would round to 0 / 0.
    graph = tfgraph.from_edges([0, 1, 4], [2, 2, 3], features=[1000, 1001, 0, 0, 1], directed=True)
    result = PATHS[path](lambda graph: output(gat, graph))(graph)
    assert_close(result[2:4, 0] - [1000, 0], [0.7311, 0.7311], 1e-3)
    assert_close(gat.attention(graph)[2][:, 0], [0.2689, 0.7311, 0.7311], 1e-4)


@pytest.mark.parametrize("path", ["eager", "xla"])
def test_attention_dropout_and_its_gradients(path):
    """One-hot features show which weights were dropped; dense maths then uses that mask."""
    size, rate = 30, 0.4
    sources, targets = np.nonzero(np.random.default_rng(0).random((size, size)) < 0.5)
    gat = layers.GATConv(size, kernel_initializer="identity", attention_dropout=rate, seed=1)
    graph = tfgraph.from_edges(sources, targets, features=np.eye(size), directed=True)
    gat(graph)

    def with_gradients(function):
        with tf.GradientTape() as tape:
            result = function()
            loss = tf.reduce_sum(tf.sin(5 * result))
        return [result, *tape.gradient(loss, gat.trainable_weights[:3])]

    actual = PATHS[path](with_gradients)(lambda: tfgraph.node_states(gat(graph, training=True)))
    kept = tf.cast(actual[0] > 0, tf.float32)

    def by_hand():
        alphas, z = dense.gat_alphas(gat, tf.eye(size), sources, targets)
        return (alphas[0] * kept / (1 - rate)) @ z[:, 0]

    for pair in zip(actual, with_gradients(by_hand), strict=True):
        assert_close(*pair, 1e-4)
    assert np.sum(kept) / (np.sum(sources != targets) + size) == pytest.approx(1 - rate, abs=0.07)


def test_heads_drop_their_edges_independently():
    size, heads = 60, 3
    sources, targets = np.nonzero(np.ones((size, size)))
    graph = tfgraph.from_edges(sources, targets, features=np.eye(size), directed=True)
    gat = layers.GATConv(size, heads=heads, attention_dropout=0.5, seed=1)
    gat(graph)
    gat.kernel.assign(np.tile(np.eye(size), heads))
    kept = tfgraph.node_states(gat(graph, training=True)).numpy().reshape(size, heads, size) > 0
    patterns = np.bincount(np.einsum("ihj,h", kept, [1, 2, 4]).ravel()) / size**2
    np.testing.assert_allclose(patterns, 1 / 8, atol=0.02)


@pytest.mark.parametrize("activation", [None, "relu"])
def test_dropout_is_unbiased_uncorrelated_and_differentiated(activation):
    x = tf.ones([2000, 64])
    layer = layers.Dropout(0.3, activation=activation, seed=0)
    with tf.GradientTape() as tape:
        tape.watch(x)
        dropped = tfgraph.node_states(layer(tfgraph.from_edges([], [], features=x), training=True))
    assert_close(tape.gradient(dropped, x), dropped)
    assert np.abs(np.mean(dropped, axis=0) - 1).max() < 0.06
    assert np.abs(np.corrcoef(dropped, rowvar=False) - np.eye(64)).max() < 0.1
    assert np.std(np.mean(dropped > 0, axis=1)) == pytest.approx(np.sqrt(0.21 / 64), rel=0.1)


def test_sparse_and_dense_states_are_dropped_alike():
    x = scipy.sparse.random_array((20, 9), density=0.4, rng=0)
    sparse, full = (
        tfgraph.node_states(
            layers.Dropout(0.5, seed=3)(tfgraph.from_edges([], [], features=f), training=True)
        )
        for f in (x, x.toarray())
    )
    assert_close(tf.sparse.to_dense(sparse), full)


def test_watched_edge_weights_get_their_gradient():
    x, sources, targets, weights = random_arrays(0)
    graph, sage = graph_of(x, sources, targets, weights), layers.SAGEConv(2)

    def total(weights):
        return tf.reduce_sum(
            output(sage, graph.replace_features(edge_sets={"edges": {"weight": weights}}))
        )

    with tf.GradientTape() as tape:
        tape.watch(watched := tf.constant(weights))
        result = total(watched)
    step = np.eye(len(weights), dtype=np.float32)[5] * 0.01
    slope = (total(weights + step) - total(weights - step)) / 0.02
    assert_close(tape.gradient(result, watched)[5], slope, 2e-3)


def test_a_graph_made_by_tfgnn_under_other_names():
    import tensorflow_gnn as tfgnn

    x, sources, targets, weights = random_arrays(0)
    cites = tfgnn.EdgeSet.from_fields(
        sizes=[len(sources)],
        adjacency=tfgnn.Adjacency.from_indices(("paper", sources), ("paper", targets)),
    )
    papers = tfgnn.NodeSet.from_fields(
        sizes=[12], features={"hidden_state": x, "year": np.ones(12)}
    )
    graph = tfgnn.GraphTensor.from_pieces(node_sets={"paper": papers}, edge_sets={"cites": cites})
    gcn = layers.GCNConv(3)
    result = gcn(graph).node_sets["paper"]
    assert_close(result["hidden_state"], dense.gcn(gcn, x, sources, targets, np.ones_like(weights)))
    assert "year" in result.features
    two = tfgnn.GraphTensor.from_pieces(None, {"paper": papers}, {"cites": cites, "also": cites})
    with pytest.raises(ValueError, match="`edge_set` must name"):
        gcn(two)
    assert output(layers.Readout(edge_set="also"), two).shape == (1, 5)


def test_activity_regularizer_sees_only_the_states():
    layer = layers.GCNConv(1, activity_regularizer=keras.regularizers.L1(1.0), **IDENTITY)
    values(layer, [(0, 1)], [1, 3, 5])
    assert_close(layer.losses, [3.0])


@pytest.mark.parametrize(
    "make",
    [
        lambda: layers.GCNConv(0),
        lambda: layers.GATConv(4, heads=1.5),
        lambda: layers.GATConv(4, attention_dropout=1),
        lambda: layers.Readout("median"),
        lambda: tfgraph.models.GAT(hidden=10, heads=4),
    ],
)
def test_bad_options_are_refused_at_once(make):
    with pytest.raises(ValueError, match="Received"):
        make()


@pytest.mark.parametrize("kind", [layers.GCNConv, layers.SAGEConv, layers.GATConv])
def test_a_graph_without_nodes(kind):
    layer = kind(2)
    with tf.GradientTape() as tape:
        result = output(layer, tfgraph.from_edges([], [], features=np.zeros((0, 3))))
    assert result.shape == (0, 2)
    assert not np.any(tape.gradient(result, layer.weights[0]))


@pytest.mark.parametrize("rows", [5, None])
def test_a_bias_is_fused_into_the_product_only_for_a_fixed_number_of_rows(rows):
    specs = [tf.TensorSpec(shape) for shape in ([rows, 3], [3, 3], [3])]
    dense_layer = tf.function(
        lambda x, kernel, bias: tf.nn.relu(add_bias(x @ kernel, bias)), specs, autograph=False
    )
    arguments = tf.ones([5, 3]), tf.eye(3), tf.range(3.0)
    with context.collect_graphs() as graphs:
        result = dense_layer(*arguments)
    assert_close(result, np.tile([1, 2, 3], (5, 1)))
    assert any("FusedMatMul" in node.op for node in graphs[-1].node) == (rows is not None)


def test_nodes_that_tie_for_the_maximum_share_its_gradient():
    x = tf.constant([[1.0, 2.0], [1.0, 0.0], [0.0, 1.0]])
    graph = tfgraph.from_edges([0], [1], features=x)
    with tf.GradientTape() as tape:
        tape.watch(x)
        pooled = tfgraph.layers.Readout("max")(tfgraph.with_states(graph, x))
    np.testing.assert_array_equal(tape.gradient(pooled, x), [[0.5, 1], [0.5, 0], [0, 0]])
