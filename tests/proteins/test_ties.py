"""Shared neighbours, against dense maths."""

import numpy as np
import pytest
import tensorflow as tf

from tfgraph.proteins.model import ties


def closeness(matrix):
    rows, columns = (tf.constant(ends, tf.int32) for ends in matrix.nonzero())
    return ties.closeness(rows, columns, len(matrix)).numpy()


@pytest.mark.parametrize("seed", range(8))
def test_closeness_is_the_cosine_of_neighbourhoods(seed, monkeypatch):
    monkeypatch.setattr(ties, "_WEDGES_AT_ONCE", 50)
    random = np.random.default_rng(seed)
    size = random.integers(1, 40)
    upper = np.triu(random.random((size, size)) < random.random(), 1)
    matrix = (upper | upper.T).astype(float)
    degree = matrix.sum(1) + 1
    expected = (matrix @ matrix + 0.5) / np.sqrt(np.outer(degree, degree))
    np.testing.assert_allclose(closeness(matrix), expected[matrix.nonzero()], rtol=1e-5)


def test_a_triangle_of_three_hubs_is_not_counted(monkeypatch):
    monkeypatch.setattr(ties, "HUB_DEGREE", 2)
    np.testing.assert_allclose(closeness(1 - np.eye(4)), 0.5 / 4)
    np.testing.assert_allclose(closeness(1 - np.eye(3)), 1.5 / 3)
