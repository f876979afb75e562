"""Counts the short paths between two nodes, which message passing cannot tell from their states.

For a pair (u, v) without an edge, with d the number of neighbours, the counts are:

    common neighbours     sum over u-a-v of 1
    Adamic-Adar           sum over u-a-v of 1 / log d_a
    resource allocation   sum over u-a-v of 1 / d_a
    three steps           sum over u-a-b-v of 1 / sqrt(d_a d_b), unless a or b is a hub
"""

from typing import Any

import numpy as np
import tensorflow as tf

from tfgraph.graphs import edges
from tfgraph.ops.packed import Packed
from tfgraph.ops.sparse import SparseMatrix
from tfgraph.ops.xla import length

COUNTS = ("common_neighbours", "adamic_adar", "resource_allocation", "three_steps")
# Paths of three steps through a hub weigh little, and would be nearly all of the work.
HUB_DEGREE = 32
_PAIRS_AT_ONCE = 1 << 14


def count_paths(graph: Packed, pairs: Any) -> tf.Tensor:
    """`Paths.between` for any number of pairs, in eager code."""
    structure = {key: graph[key] for key in ("edges", "degree")}
    parts = np.array_split(np.asarray(pairs, np.int32), len(pairs) // _PAIRS_AT_ONCE + 1)
    return tf.concat([_between(structure, part) for part in parts], 0)


@tf.function(
    autograph=False,
    input_signature=[
        {"edges": tf.TensorSpec([None, 2], tf.int64), "degree": tf.TensorSpec([None])},
        tf.TensorSpec([None, 2], tf.int32),
    ],
)
def _between(structure: Packed, pairs: tf.Tensor) -> tf.Tensor:
    return Paths(structure).between(pairs)


class Paths:
    """The paths of a graph, taken as undirected, unweighted and without self-loops."""

    def __init__(self, graph: Packed) -> None:
        self.size = length(graph["degree"])
        ends = tf.cast(graph["edges"], tf.int32)
        ends = tf.boolean_mask(ends, ends[:, 0] != ends[:, 1])
        self._columns, self._rows, ones = edges.mirror_and_merge(
            ends[:, 0], ends[:, 1], tf.ones_like(ends[:, 0], tf.float32), self.size
        )
        self.adjacency = SparseMatrix(
            edges.index_pairs(self._rows, self._columns), ones, (self.size, self.size)
        )
        self.degree = tf.math.unsorted_segment_sum(ones, self._rows, self.size)
        self._row_starts = tf.searchsorted(self._rows, tf.range(self.size + 1))
        between = tf.maximum(self.degree, 2.0)  # as any node inside a path has
        self._two_step_weights = [tf.ones_like(between), 1 / tf.math.log(between), 1 / between]
        self._three_step_weight = tf.where(between <= HUB_DEGREE, between**-0.5, 0.0)

    def between(self, pairs: tf.Tensor) -> tf.Tensor:
        """[pairs, COUNTS]. A pair's work is bounded by its lower degree times HUB_DEGREE."""
        count, degrees = length(pairs), tf.gather(self.degree, pairs)
        starts, ends = tf.unstack(
            tf.where(degrees[:, :1] <= degrees[:, 1:], pairs, pairs[:, ::-1]), axis=1
        )

        pair, first = self._neighbours(starts)
        closes = self._is_edge(tf.gather(ends, pair), first)
        two_steps = tf.math.unsorted_segment_sum(
            tf.gather(tf.stack(self._two_step_weights, 1), first[closes]), pair[closes], count
        )

        onward = (tf.gather(self._three_step_weight, first) > 0) & (first != tf.gather(ends, pair))
        pair, first = pair[onward], first[onward]
        path, second = self._neighbours(first)
        pair = tf.gather(pair, path)
        weight = tf.gather(tf.gather(self._three_step_weight, first), path)
        weight *= tf.gather(self._three_step_weight, second)
        onward = (weight > 0) & (second != tf.gather(starts, pair))
        pair, second, weight = pair[onward], second[onward], weight[onward]
        closes = self._is_edge(tf.gather(ends, pair), second)
        three_steps = tf.math.unsorted_segment_sum(weight[closes], pair[closes], count)
        return tf.concat([two_steps, three_steps[:, None]], 1)

    def from_each(self, neighbours: tf.Tensor) -> list[tf.Tensor]:
        """The COUNTS from a few nodes to all, each [nodes, few], given those adjacency columns."""
        times, weight = self.adjacency.times, self._three_step_weight[:, None]
        two_steps = [times(each[:, None] * neighbours) for each in self._two_step_weights]
        return [*two_steps, times(weight * times(weight * neighbours))]

    def _neighbours(self, nodes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Every neighbour of `nodes`, after the place in `nodes` that it belongs to."""
        places = tf.ragged.range(
            tf.gather(self._row_starts, nodes),
            tf.gather(self._row_starts, nodes + 1),
            row_splits_dtype=tf.int32,
        )
        return places.value_rowids(), tf.gather(self._columns, places.values)

    def _is_edge(self, rows: tf.Tensor, columns: tf.Tensor) -> tf.Tensor:
        keys = tf.concat([edges.pair_keys(self._rows, self._columns), [tf.int64.max]], 0)
        wanted = edges.pair_keys(rows, columns)
        return tf.gather(keys, tf.searchsorted(keys, wanted)) == wanted
