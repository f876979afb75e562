"""From nodes to the graphs they belong to."""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

from tfgraph.ops.gradients import custom_gradient
from tfgraph.ops.xla import length

REDUCTIONS = ("sum", "mean", "max")


def graph_of_each_node(sizes: tf.Tensor, num_nodes: tf.Tensor) -> tf.Tensor:
    # Unlike tf.repeat, this has a shape that XLA knows without the values.
    return tf.searchsorted(tf.cumsum(sizes), tf.range(num_nodes), side="right")


def pool(states: tf.Tensor, sizes: tf.Tensor, reductions: Sequence[str]) -> dict[str, tf.Tensor]:
    """Each reduction of [nodes, width] to [graphs, width]. A graph without nodes gets zeros."""
    owners, count = graph_of_each_node(sizes, length(states)), length(sizes)
    pooled = {}
    if "max" in reductions:
        pooled["max"] = tf.where(sizes[:, None] > 0, _largest(states, owners, count), 0)
    if {"sum", "mean"} & set(reductions):
        # Half precision cannot count past a few hundred.
        pooled["sum"] = _total(tf.cast(states, tf.float32), owners, count)
        pooled["mean"] = pooled["sum"] / tf.cast(tf.maximum(sizes, 1), tf.float32)[:, None]
    return {name: tf.cast(pooled[name], states.dtype) for name in reductions}


# TensorFlow's own gradients of these two take extra passes, to allow for nodes of no graph.
def _total(states: tf.Tensor, owners: tf.Tensor, count: Any) -> tf.Tensor:
    @custom_gradient
    def total(states: tf.Tensor) -> Any:
        result = tf.math.unsorted_segment_sum(states, owners, count)
        return result, lambda gradient: tf.gather(tf.convert_to_tensor(gradient), owners)

    return total(states)


def _largest(states: tf.Tensor, owners: tf.Tensor, count: Any) -> tf.Tensor:
    @custom_gradient
    def largest(states: tf.Tensor) -> Any:
        result = tf.math.unsorted_segment_max(states, owners, count)

        def backward(gradient: tf.Tensor) -> tf.Tensor:
            """Nodes that tie share it."""
            is_largest = tf.cast(states == tf.gather(result, owners), states.dtype)
            ties = tf.math.unsorted_segment_sum(is_largest, owners, count)
            shares = tf.convert_to_tensor(gradient) / tf.maximum(ties, 1)
            return is_largest * tf.gather(shares, owners)

        return result, backward

    return largest(states)
