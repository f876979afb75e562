"""The embedding objectives whose pairs of nodes come from random walks."""

import functools
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfgraph.graphs.walks import Walker
from tfgraph.models.paths import COUNTS, Paths, count_paths
from tfgraph.ops.xla import fused
from tfgraph.tasks.base import Share, summed
from tfgraph.tasks.embed import EmbedTask

# An epoch on a small graph takes several walks from each node, or it would be one short step.
_FEWEST_STEPS, _FEWEST_WALKS = 10, 64
_STEPS_WALKED_AT_ONCE = 32


class WalkingTask(EmbedTask):
    """An epoch starts one walk at each node that has an edge."""

    @functools.cached_property
    def walker(self) -> Walker:
        return Walker(self.adjacency, self.settings.p, self.settings.q)

    def walks(self, length: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
        """Batches of one size, the last filled up with nodes from the first."""
        starts = rng.permutation(self.walker.starts)
        steps = max(-(-len(starts) // self.settings.batch_size), _FEWEST_STEPS)
        size = min(self.settings.batch_size, max(-(-len(starts) // steps), _FEWEST_WALKS))
        starts = np.resize(starts, (steps, size))
        for first in range(0, steps, _STEPS_WALKED_AT_ONCE):
            some = starts[first : first + _STEPS_WALKED_AT_ONCE]
            yield from self.walker.walk(some.ravel(), length, rng).reshape(*some.shape, length)


class SkipGramTask(WalkingTask):
    """Skip-gram with negative sampling, with one embedding a node as both word and context.

    Positives and negatives weigh the same, so a dot product tends to the pointwise mutual
    information of two nodes in a window.
    """

    def batches(self, epoch: int, share: Share) -> Iterator[Any]:
        rng = np.random.default_rng([self.seed, epoch])
        noise = np.cumsum(self.adjacency.sum(1, dtype=np.float64) ** 0.75)
        for walks in self.walks(self.settings.walk_length, rng):
            negatives = np.searchsorted(
                noise, rng.random(self.settings.negatives) * noise[-1], "right"
            )
            yield tf.constant(share.of(walks)), tf.constant(negatives)

    def loss(self, model: keras.Model, batch: Any) -> tuple[tf.Tensor, tf.Tensor]:
        walks, negatives = batch
        embeddings = model(self.graph, training=True)
        return summed(_skip_gram(embeddings, walks, negatives, self._closeness))

    @functools.cached_property
    def _closeness(self) -> np.ndarray:
        """[length, length], adding up to 1. As in word2vec, weight falls with distance."""
        places = np.arange(self.settings.walk_length)
        apart = np.abs(places[:, None] - places)
        weights = np.maximum(self.settings.window + 1 - apart, 0) * (apart > 0)
        return (weights / weights.sum()).astype(np.float32)


@fused
def _skip_gram(embeddings: Any, walks: Any, negatives: Any, closeness: Any) -> tf.Tensor:
    """Each walk's loss. All its pairs come from one small product, not from a gather each."""
    visited = tf.gather(embeddings, walks)
    together = tf.matmul(visited, visited, transpose_b=True)
    by_chance = tf.einsum("wld,nd->wln", visited, tf.gather(embeddings, negatives))
    positive = tf.reduce_sum(closeness * tf.nn.softplus(-together), [1, 2])
    return positive + tf.reduce_mean(tf.nn.softplus(by_chance), [1, 2])


class JaccardTask(WalkingTask):
    """Least squares between dot products and the Jaccard similarity of two nodes' neighbours.

    Only nodes two steps apart are similar at all, so each walk gives such a pair, beside a pair of
    neighbours and a pair of nodes drawn at random.
    """

    def batches(self, epoch: int, share: Share) -> Iterator[Any]:
        rng = np.random.default_rng([self.seed, epoch])
        walks = np.stack([*self.walks(3, rng)])
        strangers = rng.integers(len(self.data.nodes), size=(*walks.shape[:2], 2), dtype=np.int32)
        pairs = np.concatenate([walks[..., :2], walks[..., ::2], strangers], 1)
        similarity = self.similarity(pairs.reshape(-1, 2)).reshape(pairs.shape[:2])
        for parts in zip(pairs, similarity, strict=True):
            yield [tf.constant(share.of(part)) for part in parts]

    def similarity(self, pairs: np.ndarray) -> np.ndarray:
        common = count_paths(self.graph, pairs).numpy()[:, COUNTS.index("common_neighbours")]
        return common / np.maximum(self._degree[pairs].sum(1) - common, 1)

    def loss(self, model: keras.Model, batch: Any) -> tuple[tf.Tensor, tf.Tensor]:
        pairs, similarity = batch
        ends = tf.gather(model(self.graph, training=True), pairs)
        return summed(tf.square(tf.reduce_sum(ends[:, 0] * ends[:, 1], 1) - similarity))

    @functools.cached_property
    def _degree(self) -> np.ndarray:
        return Paths(self.graph).degree.numpy()
