"""Averages over the network, against dense maths."""

import numpy as np
import pytest
import tensorflow as tf

from tfgraph.ops.packed import pack_arrays
from tfgraph.proteins.model.neighbourhood import Neighbourhood


def neighbourhood_of(matrix, informed):
    targets, sources = (tf.constant(ends, tf.int32) for ends in matrix.nonzero())
    graph = pack_arrays(tf.zeros([len(matrix), 1]), sources, targets, matrix[matrix.nonzero()])
    return Neighbourhood(graph, tf.constant(informed))


@pytest.mark.parametrize("seed", range(4))
def test_two_steps_never_lead_back_to_the_protein(seed):
    random = np.random.default_rng(seed)
    upper = np.triu(random.random((30, 30)) * (random.random((30, 30)) < 0.3), 1)
    matrix, informed = (upper + upper.T).astype(np.float32), random.random(30) < 0.7
    guesses = random.random((30, 5)).astype(np.float32)
    one = matrix * np.where(informed, 1, 0.05)
    one /= one.sum(1, keepdims=True)
    two = one @ one * (1 - np.eye(30))
    found = neighbourhood_of(matrix, informed).around(guesses)
    np.testing.assert_allclose(found[0], one @ guesses, atol=1e-5)
    np.testing.assert_allclose(found[1], two @ guesses / two.sum(1, keepdims=True), atol=1e-4)


def test_agreement_tells_a_term_that_follows_the_network_from_one_that_does_not():
    complexes = np.arange(1000) // 5
    matrix = ((complexes[:, None] == complexes) - np.eye(1000)).astype(np.float32)
    noise = np.random.default_rng(0).random(1000)
    guesses = np.stack([noise[complexes], noise], 1).astype(np.float32)
    network = neighbourhood_of(matrix, np.ones(1000, bool))
    follows, ignores = network.agreement(guesses, network.around(guesses)[0]).numpy()
    assert follows > 0.95 and abs(ignores) < 0.15
