"""Sums over neighbours. Normalising nodes instead of edges lets all layers share one matrix."""

import tensorflow as tf

from tfgraph.ops.bundles import bundled_if_constant
from tfgraph.ops.packed import Packed, adjacency, of_receivers


def neighbour_sum(graph: Packed, states: tf.Tensor) -> tf.Tensor:
    """A x: the weighted sum over the nodes that send to each node."""
    return bundled_if_constant(adjacency(graph)) @ states


def neighbour_mean(graph: Packed, states: tf.Tensor) -> tf.Tensor:
    """D^-1 A x: the weighted mean over the nodes that send to each node, or 0 without any."""
    degree = tf.cast(of_receivers(graph, graph["degree"]), tf.float32)
    return _scale(tf.math.reciprocal_no_nan(degree), neighbour_sum(graph, states))


def normalized_sum(graph: Packed, states: tf.Tensor) -> tf.Tensor:
    """D^-1/2 A D^-1/2 x, after giving each node exactly one self-loop."""
    factor = inverse_root(graph["degree"] + graph["loop_gap"])
    sent = _scale(factor, states)
    factor, gap, own = (of_receivers(graph, part) for part in (factor, graph["loop_gap"], sent))
    return _scale(factor, neighbour_sum(graph, sent) + _scale(gap, own))


def inverse_root(degree: tf.Tensor) -> tf.Tensor:
    """1 / sqrt(degree), and 0 where the degree is, with a finite gradient."""
    degree = tf.cast(degree, tf.float32)
    return tf.where(degree > 0, tf.math.rsqrt(tf.where(degree > 0, degree, 1.0)), 0.0)


def _scale(factors: tf.Tensor, states: tf.Tensor) -> tf.Tensor:
    return tf.cast(factors, states.dtype)[:, None] * states
