"""The softmax-weighted mean over each node's senders, and its gradient."""

from typing import Any

import tensorflow as tf

from tfgraph.ops import dropout
from tfgraph.ops.attention.products import products_of
from tfgraph.ops.attention.scores import Scores, stable_shift, weigh_edges, weigh_loops
from tfgraph.ops.bundles import bundled_if_constant
from tfgraph.ops.gradients import custom_gradient
from tfgraph.ops.packed import Packed, adjacency
from tfgraph.ops.sparse import Matrix
from tfgraph.ops.xla import fused, inside_xla, length, unfused


def attend(
    graph: Packed,
    values: tf.Tensor,
    sending: tf.Tensor,
    receiving: tf.Tensor,
    rate: float = 0.0,
    seed: tf.Tensor | None = None,
) -> list[tf.Tensor]:
    """For each head, each node's softmax-weighted mean of its senders' values and its own.

    Args:
        values: [nodes, heads * width], float32.
        sending, receiving: [nodes, heads], the two halves of an edge's score.
        rate: The share of attention weights to drop, as `seed` decides.
    """
    incoming, heads = bundled_if_constant(adjacency(graph)), sending.shape[1]
    keys = dropout.edge_keys(seed, length(values), heads) if rate else []
    if inside_xla():  # a kernel for each head would take several times as long to compile
        values = tf.reshape(values, [length(values), heads, values.shape[1] // heads])
        return tf.unstack(_attend(incoming, values, sending, receiving, keys, rate), axis=1)
    # One head at a time holds the least memory.
    by_head = [tf.transpose(each) for each in (sending, receiving, *keys)]
    results = []
    for head, z in enumerate(tf.split(values, heads, 1)):
        s, r, *own_keys = (each[head] for each in by_head)
        results.append(_attend(incoming, z, s, r, own_keys, rate))
    return results


def attention_weights(graph: Packed, sending: tf.Tensor, receiving: tf.Tensor) -> tf.Tensor:
    """[edges, heads] softmax weights of the packed edges. The rest is on the node itself."""
    incoming = adjacency(graph)
    receivers, senders = incoming.ends()
    scores = Scores(sending, receiving, stable_shift(incoming, sending, receiving))
    weights = weigh_edges(receivers, senders, scores, 0.0).p
    total = incoming.with_values(weights).row_sums() + weigh_loops(scores, 0.0).p
    return weights / tf.gather(total, receivers)


def _attend(
    incoming: Matrix, z: tf.Tensor, sending: Any, receiving: Any, keys: Any, rate: float
) -> tf.Tensor:
    shift = stable_shift(incoming, sending, receiving)

    @custom_gradient
    def weighted_mean(z: tf.Tensor, sending: tf.Tensor, receiving: tf.Tensor) -> Any:
        scores = Scores(sending, receiving, shift, *keys)
        products = products_of(incoming, scores, rate)
        result, total = _normalize(*products.into_receivers(z, False), z, scores, rate)

        def backward(gradient: tf.Tensor) -> Any:
            g, c = _upstream(tf.convert_to_tensor(gradient), result, total)
            received, sent = products.into_receivers(z, True), products.back_to_senders(g, c)
            return _gradients(received, sent, g, c, z, scores, rate)

        return result, backward

    return tf.ensure_shape(weighted_mean(z, sending, receiving), z.shape)


@fused
def _normalize(az: Any, total: Any, z: Any, scores: Scores, rate: float) -> list[tf.Tensor]:
    """The result and rowsum(P), given Az and rowsum(P) without the self-loops."""
    p, _, factor = weigh_loops(scores, rate)
    total += p
    return [(az + (p * factor)[..., None] * z) / total[..., None], total]


@fused
def _upstream(gradient: tf.Tensor, result: tf.Tensor, total: tf.Tensor) -> list[tf.Tensor]:
    g = gradient / total[..., None]
    return [g, _dots(g, result)]


@fused
def _gradients(
    received: Any, sent: Any, g: Any, c: Any, z: Any, scores: Scores, rate: float
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """dz, ds and dr."""
    (bz, q_sums), (ag, bg, qc) = received, sent
    p, slope, factor = weigh_loops(scores, rate)
    of_loop = p * slope * (factor * _dots(g, z) - c)
    return (
        ag + (p * factor)[..., None] * g,
        of_loop + _dots(z, bg) - qc,
        of_loop + _dots(g, bz) - c * q_sums,
    )


def _dots(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    """Row by row. XLA sums short rows slowly if what follows is fused into the sum."""
    return unfused(tf.reduce_sum(left * right, -1))[0]
