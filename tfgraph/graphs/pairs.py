"""Node pairs for link prediction: splits that do not leak, and pairs that are not edges.

A list of pairs is an int32 array [pairs, 2]. Pairs have no direction.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from tfgraph.errors import InputError


def distinct_pairs(
    sources: ArrayLike, targets: ArrayLike, weights: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair once, sorted, its smaller end first, with its largest weight. No self-pairs."""
    low, high = np.minimum(sources, targets), np.maximum(sources, targets)
    weights = np.asarray(weights, np.float32)
    keys = low.astype(np.int64) << 32 | high
    order = np.argsort(keys, kind="stable")
    order = order[(low != high)[order]]
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    pairs = np.stack([low, high], 1)[order[starts]].astype(np.int32)
    return pairs, np.maximum.reduceat(weights[order], starts)


def is_among(pairs: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which of `pairs` are in `others`. Both have their smaller ends first."""
    return np.isin(*(part[:, 0].astype(np.int64) << 32 | part[:, 1] for part in (pairs, others)))


def partly_rewired(
    links: np.ndarray, share: float, edges: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """`links` with about `share` of them replaced by preferential attachment among their ends.

    A hidden edge was found by the same studies as those around it, whereas a later one need not
    be. No replacement is a self-pair, or among `edges`.
    """
    ends = np.sort(rng.permutation(links.ravel()).reshape(-1, 2))
    is_new = (ends[:, 0] != ends[:, 1]) & ~is_among(ends, edges)
    return np.where((is_new & (rng.random(len(links)) < share))[:, None], ends, links)


def hold_out(count: int, shares: Sequence[float], rng: np.random.Generator) -> list[np.ndarray]:
    """Deals out the indices of `count` edges: those left for training, then one part a share."""
    sizes = [max(round(share * count), share > 0) for share in shares]
    if sum(sizes) + 2 > count:
        raise InputError(
            f"{count} edges are too few to hold out {sum(sizes)} and to learn from the others"
        )
    *held, rest = np.split(rng.permutation(count), np.cumsum(sizes))
    return [np.sort(part) for part in (rest, *held)]


class NonEdges:
    """The pairs of distinct nodes, within one graph, that are not among `edges`.

    They are numbered without being listed, so a draw never has to be tried again, however dense
    the graph.

    Args:
        edges: Distinct pairs, each with its smaller end first.
        sizes: The number of nodes in each graph.
    """

    def __init__(self, edges: np.ndarray, sizes: Sequence[int] | np.ndarray) -> None:
        graph_end = np.repeat(np.cumsum(sizes, dtype=np.int64), sizes)
        partners = graph_end - np.arange(len(graph_end)) - 1  # the later nodes of the same graph
        self._first_pair = np.cumsum(partners) - partners
        low, high = edges.T
        taken = np.sort(self._first_pair[low] + (high - low - 1))
        self._free_before_edge = taken - np.arange(len(taken))
        self.count = int(partners.sum()) - len(taken)

    def draw(self, count: int, rng: np.random.Generator, *, distinct: bool = True) -> np.ndarray:
        """`count` pairs, each as likely as any other."""
        if self.count < (count if distinct else 1):
            raise InputError(
                f"the graph is too dense for link prediction: it has {self.count} pairs without "
                f"an edge, and {count} are needed as negative examples"
            )
        ranks = rng.choice(self.count, count, replace=not distinct)
        numbers = ranks + np.searchsorted(self._free_before_edge, ranks, "right")
        low = np.searchsorted(self._first_pair, numbers, "right") - 1
        return np.stack([low, low + 1 + numbers - self._first_pair[low]], 1).astype(np.int32)
