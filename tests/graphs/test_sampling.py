import dataclasses

import numpy as np
import pytest
import scipy.sparse
import tensorflow as tf
import tensorflow_gnn as tfgnn

from tfgraph.data.graph_data import GraphData, numbered
from tfgraph.graphs.sampling import ALL, NeighbourSampler
from tfgraph.models.blocks import LayerByLayer, as_blocks, run_blocks
from tfgraph.models.node_encoder import make_encoder
from tfgraph.settings.encoder import EncoderSettings

ENCODERS = {
    "gcn": EncoderSettings(hidden=8, layers=3, residual=True, normalize=True),
    "sage": EncoderSettings(conv="sage", hidden=8, input_layer=True),
    "gat": EncoderSettings(conv="gat", hidden=8, heads=2, node_features="one_hot_degree"),
    "none": EncoderSettings(conv="none", hidden=8, node_features="learned"),
}


def random_data(size=40):
    """Directed and weighted, with self-loops, nodes that receive nothing and sparse features."""
    matrix = scipy.sparse.random_array((size, size), density=0.06, dtype=np.float32, rng=0)
    return GraphData(
        nodes=numbered(size),
        sources=matrix.row,
        targets=matrix.col,
        weights=3 * matrix.data,
        directed=True,
        features=scipy.sparse.random_array((size, 70), density=0.05, dtype="f", rng=0).tocsr(),
    )


def draw(sampler, seeds, key):
    return sampler.sample(np.array(seeds), key, sampler.scratch())


def test_every_neighbour_is_equally_likely_and_sums_are_unbiased():
    weights = np.zeros((8, 8), np.float32)
    weights[0, 1:] = np.arange(1, 8)
    sampler = NeighbourSampler(scipy.sparse.csr_array(weights), np.ones((8, 1)), [3])
    counts, sums = np.zeros(8), np.zeros(8)
    for key in range(2000):
        sample = draw(sampler, [0], key)
        senders, _, drawn = sample["hops"][0]
        ids = sample["nodes"]["id"][senders]
        assert len(set(ids)) == len(ids) == 3
        counts[ids] += 1
        sums[ids] += drawn
    np.testing.assert_allclose(counts[1:] / 2000, 3 / 7, atol=0.04)
    np.testing.assert_allclose(sums / 2000, weights[0], rtol=0.1)


def test_a_node_gets_the_same_sample_in_any_batch():
    data = random_data()
    encoder = make_encoder(ENCODERS["sage"], data)
    sampler = NeighbourSampler(data.adjacency(), data.features, [2, 1])

    def run(seeds, key):
        blocks = as_blocks(sampler.as_graph(draw(sampler, seeds, key)))
        return run_blocks(encoder, blocks, len(seeds)).numpy()

    seeds = np.arange(30)
    np.testing.assert_allclose(run(seeds[1::2], 5), run(seeds, 5)[1::2], atol=1e-5)
    assert not np.allclose(run(seeds, 6), run(seeds, 5), atol=1e-3)


@pytest.mark.parametrize("name", ENCODERS)
def test_full_fan_out_equals_the_whole_graph(name):
    data, seeds = random_data(), np.array([31, 4, 17, 0, 22])
    encoder = make_encoder(ENCODERS[name], data, 3)
    features = encoder.inputs_spec.features(data)
    sampler = NeighbourSampler(data.adjacency(), features, [ALL] * encoder.settings.layers)
    (sample,) = sampler.dataset(range(1), lambda _: (seeds, 0))
    assert isinstance(sample, tfgnn.GraphTensor)

    def with_gradients(function):
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(tf.sin(result := function()))
        return map(tf.convert_to_tensor, [result, *tape.gradient(loss, encoder.trainable_weights)])

    sampled = with_gradients(lambda: run_blocks(encoder, as_blocks(sample), len(seeds)))
    whole = with_gradients(lambda: tf.gather(encoder(encoder.inputs_spec.graph(data)), seeds))
    for actual, expected in zip(sampled, whole, strict=True):
        np.testing.assert_allclose(actual, expected, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("name", ["gcn", "gat"])
def test_layer_by_layer_in_small_chunks_is_exact(name, monkeypatch):
    monkeypatch.setattr("tfgraph.models.blocks._VALUES_A_CHUNK", 200)
    monkeypatch.setattr("tfgraph.models.blocks._EDGES_A_NODE", 0)
    data = random_data()
    encoder = make_encoder(dataclasses.replace(ENCODERS[name], layers=2), data, 3)
    infer = LayerByLayer(encoder, data.adjacency(), encoder.inputs_spec.features(data))
    whole = encoder(encoder.inputs_spec.graph(data)).numpy()
    for nodes in (np.arange(40), np.array([9, 3])):
        np.testing.assert_allclose(infer(nodes), whole[nodes], atol=1e-5)
