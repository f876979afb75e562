"""The softmax-weighted mean over each node's senders, and its gradient."""

from typing import Any

import tensorflow as tf

from tfgraph.ops import dropout
from tfgraph.ops.attention.products import products_of, uses_csr
from tfgraph.ops.attention.scores import Scores, stable_shift, weigh_edges, weigh_loops
from tfgraph.ops.bundles import bundled_if_constant
from tfgraph.ops.gradients import custom_gradient
from tfgraph.ops.memory import is_recycled
from tfgraph.ops.packed import Packed, adjacency
from tfgraph.ops.sparse import Matrix
from tfgraph.ops.xla import fused, inside_xla, length, unfused

# Wider heads gain nothing by sharing a pass over the edges, and fit the cache better alone.
_NARROW = 48


def attend(
    graph: Packed,
    values: tf.Tensor,
    sending: tf.Tensor,
    receiving: tf.Tensor,
    concat: bool,
    rate: float = 0.0,
    seed: tf.Tensor | None = None,
) -> tf.Tensor:
    """For each head, each node's softmax-weighted mean of its senders' values and its own.

    Args:
        values: [nodes, heads * width], float32 or bfloat16. The result is float32.
        sending, receiving: [nodes, heads], the two halves of an edge's score.
        concat: Whether to put the heads side by side, or else average them.
        rate: The share of attention weights to drop, as `seed` decides.
    """
    incoming, heads = bundled_if_constant(adjacency(graph)), sending.shape[1]
    nodes, width = length(values), values.shape[1] // heads
    keys = dropout.edge_keys(seed, nodes, heads) if rate else []
    if _all_at_once(incoming, values, width):
        z = tf.reshape(values, [nodes, heads, width])
        result = _attend(incoming, z, sending, receiving, keys, rate)
        return tf.reshape(result, [nodes, heads * width]) if concat else _mean_of_heads(result)
    by_head = [tf.transpose(each) for each in (sending, receiving, *keys)]
    results = []
    for head, z in enumerate(tf.split(values, heads, 1)):
        s, r, *own_keys = (each[head] for each in by_head)
        results.append(_attend(incoming, z, s, r, own_keys, rate))
    return tf.concat(results, 1) if concat else tf.add_n(results) / heads


def attention_weights(graph: Packed, sending: tf.Tensor, receiving: tf.Tensor) -> tf.Tensor:
    """[edges, heads] softmax weights of the packed edges. The rest is on the node itself."""
    incoming = adjacency(graph)
    receivers, senders = incoming.ends()
    scores = Scores(sending, receiving, stable_shift(incoming, sending, receiving))
    weights = weigh_edges(receivers, senders, scores, 0.0).p
    total = incoming.with_values(weights).row_sums() + weigh_loops(scores, 0.0).p
    return weights / tf.gather(total, receivers)


def _all_at_once(incoming: Matrix, values: tf.Tensor, width: int) -> bool:
    if inside_xla():  # a kernel for each head would take several times as long to compile
        return True
    return not uses_csr(incoming) and width <= _NARROW and is_recycled(values.shape.num_elements())


@fused
def _mean_of_heads(result: tf.Tensor) -> tf.Tensor:
    return tf.add_n(tf.unstack(result, axis=1)) / result.shape[1]


def _attend(
    incoming: Matrix, z: tf.Tensor, sending: Any, receiving: Any, keys: Any, rate: float
) -> tf.Tensor:
    shift = stable_shift(incoming, sending, receiving)

    @custom_gradient
    def weighted_mean(z: tf.Tensor, sending: tf.Tensor, receiving: tf.Tensor) -> Any:
        scores = Scores(sending, receiving, shift, *keys)
        products = products_of(incoming, scores, rate)
        result, scale = _normalize(*products.into_receivers(z, False), z, scores, rate)

        def backward(gradient: tf.Tensor) -> Any:
            g, c = _upstream(tf.convert_to_tensor(gradient), result, scale, z.dtype)
            received, sent = products.into_receivers(z, True), products.back_to_senders(g, c)
            return _gradients(received, sent, g, c, z, scores, rate)

        return result, backward

    return tf.ensure_shape(weighted_mean(z, sending, receiving), z.shape)


@fused
def _normalize(az: Any, total: Any, z: Any, scores: Scores, rate: float) -> list[tf.Tensor]:
    """The result and 1 / rowsum(P), given Az and rowsum(P) without the self-loops."""
    p, _, factor = weigh_loops(scores, rate)
    total += p
    own, scale = unfused(p * factor, 1 / total)
    return [(az + own[..., None] * _full(z)) * scale[..., None], scale]


@fused
def _upstream(gradient: Any, result: Any, scale: Any, dtype: tf.DType) -> list[tf.Tensor]:
    """g and c. The terms of dr nearly cancel, so c must come from the unrounded result."""
    g = tf.cast(gradient * scale[..., None], dtype)
    return [g, _dots(g, result)]


@fused
def _gradients(
    received: Any, sent: Any, g: Any, c: Any, z: Any, scores: Scores, rate: float
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """dz, ds and dr."""
    (bz, q_sums), (ag, bg, qc) = received, sent
    p, slope, factor = weigh_loops(scores, rate)
    of_loop = p * slope * (factor * _dots(g, z) - c)
    (own,) = unfused(p * factor)
    return (
        tf.cast(ag + own[..., None] * _full(g), z.dtype),
        of_loop + _dots(z, bg) - qc,
        of_loop + _dots(g, bz) - c * q_sums,
    )


def _dots(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
    """Row by row. XLA sums short rows slowly if what follows is fused into the sum."""
    return unfused(tf.reduce_sum(_full(left) * _full(right), -1))[0]


def _full(tensor: tf.Tensor) -> tf.Tensor:
    return tf.cast(tensor, tf.float32)
