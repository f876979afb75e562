import itertools

import numpy as np
import pytest

from tfgraph.errors import InputError
from tfgraph.graphs.pairs import NonEdges, distinct_pairs, hold_out, is_among, partly_rewired


def as_set(pairs):
    return set(map(tuple, pairs.tolist()))


def test_a_pair_listed_both_ways_is_one_pair_with_its_largest_weight():
    pairs, weights = distinct_pairs([2, 0, 1, 1, 2], [0, 2, 1, 0, 0], [1, 5, 9, 2, 3])
    assert pairs.tolist() == [[0, 1], [0, 2]]
    assert weights.tolist() == [2, 5]
    assert is_among(np.array([[0, 2], [1, 2]]), pairs).tolist() == [True, False]


def test_held_out_parts_share_nothing_and_leave_nothing_out():
    parts = hold_out(200, [0.05, 0.1], np.random.default_rng(0))
    assert [len(part) for part in parts] == [170, 10, 20]
    assert sorted(np.concatenate(parts)) == list(range(200))
    with pytest.raises(InputError, match="3 edges are too few"):
        hold_out(3, [0.05, 0.1], np.random.default_rng(0))


@pytest.mark.parametrize("seed", range(20))
def test_non_edges_are_exactly_the_unjoined_pairs_within_each_graph(seed):
    rng = np.random.default_rng(seed)
    sizes = [*rng.integers(0, 7, 4), 5]
    graph_of = np.repeat(np.arange(len(sizes)), sizes)
    pairs = itertools.combinations(range(len(graph_of)), 2)
    within = np.array([pair for pair in pairs if graph_of[pair[0]] == graph_of[pair[1]]])
    edges = rng.permutation(within)[: rng.integers(len(within))]
    non_edges = NonEdges(edges, sizes)
    drawn = non_edges.draw(non_edges.count, rng)
    assert len(drawn) == len(within) - len(edges)
    assert as_set(drawn) == as_set(within) - as_set(edges)


def test_a_complete_graph_has_no_negatives():
    complete = np.array(list(itertools.combinations(range(4), 2)))
    with pytest.raises(InputError, match="0 pairs without an edge"):
        NonEdges(complete, [4]).draw(1, np.random.default_rng(0), distinct=False)


def test_pairs_are_numbered_beyond_32_bits():
    size = 200_000
    path = np.stack([np.arange(size - 1), np.arange(1, size)], 1).astype(np.int32)
    low, high = NonEdges(path, [size]).draw(10_000, np.random.default_rng(0)).T
    assert np.all(high - low > 1) and high.max() < size
    assert low.mean() == pytest.approx(size / 3, rel=0.03)


def test_rewired_links_are_new_pairs_drawn_by_degree():
    random = np.random.default_rng(0)
    ends = (random.random((2, 4000)) ** 2 * 1000).astype(int)
    edges, _ = distinct_pairs(*ends, np.ones(4000))
    links = partly_rewired(edges, 0.5, edges, random)
    new = links[(links != edges).any(1)]
    assert 0.45 < len(new) / len(edges) < 0.52
    assert (new[:, 0] < new[:, 1]).all() and not as_set(new) & as_set(edges)
    degrees = [np.bincount(pairs.ravel(), minlength=1000) for pairs in (new, edges)]
    assert np.corrcoef(*degrees)[0, 1] > 0.9
