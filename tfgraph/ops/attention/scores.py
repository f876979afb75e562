"""The weight of an edge, from the scores of its two ends."""

from typing import NamedTuple

import tensorflow as tf

from tfgraph.ops import dropout
from tfgraph.ops.sparse import Matrix
from tfgraph.ops.xla import length, rows_at, unfused

SLOPE = 0.2
# While the senders' scores span less than this, one shift for all cannot underflow a softmax.
_SAFE_SPAN = 30.0


class Scores(NamedTuple):
    """What each node gives to the edges that it sends and receives. The keys decide dropout."""

    sending: tf.Tensor
    receiving: tf.Tensor
    shift: tf.Tensor
    receiving_key: tf.Tensor | None = None
    sending_key: tf.Tensor | None = None


class Weights(NamedTuple):
    """Each edge's p, the slope of its LeakyReLU, and what dropout multiplies it by."""

    p: tf.Tensor
    slope: tf.Tensor
    factor: tf.Tensor | float


def stable_shift(incoming: Matrix, sending: tf.Tensor, receiving: tf.Tensor) -> tf.Tensor:
    """For each receiver, a bound on its scores that is tight enough for a stable softmax."""
    sending, receiving = tf.stop_gradient(sending), tf.stop_gradient(receiving)

    def largest_sender() -> tf.Tensor:
        receivers, senders = incoming.ends()
        receivers += tf.zeros_like(senders)
        sent = tf.math.unsorted_segment_max(tf.gather(sending, senders), receivers, length(sending))
        return tf.maximum(sent, sending)

    top = tf.reduce_max(sending)
    narrow = top - tf.reduce_min(sending) < _SAFE_SPAN
    bound = tf.cond(narrow, lambda: top + tf.zeros_like(sending), largest_sender)
    return tf.nn.leaky_relu(bound + receiving, SLOPE)


def weigh_loops(scores: Scores, rate: float) -> Weights:
    """The weights of the self-loops, or of any edges whose ends' scores are side by side."""
    score = scores.sending + scores.receiving
    slope = tf.where(score > 0, 1.0, SLOPE)
    p = tf.exp(*unfused(score * slope - scores.shift))
    if not rate:
        return Weights(p, slope, 1.0)
    kept = dropout.kept(scores.receiving_key, scores.sending_key, rate)
    return Weights(p, slope, tf.where(kept, 1 / (1 - rate), 0.0))


def weigh_edges(receivers: tf.Tensor, senders: tf.Tensor, scores: Scores, rate: float) -> Weights:
    """A self-loop among these edges weighs 0: it reads an extra score, of minus infinity."""
    never = tf.fill([1, *scores.sending.shape[1:]], -float("inf"))
    sending = tf.concat([never, scores.sending], 0)
    ends = [
        rows_at(*unfused(sending, tf.where(receivers == senders, 0, senders + 1))),
        rows_at(scores.receiving, receivers),
        rows_at(scores.shift, receivers),
    ]
    if rate:
        ends.append(dropout.keys_at(scores.receiving_key, receivers))
        ends.append(dropout.keys_at(scores.sending_key, senders))
    # Whatever XLA fuses with gathers, it computes one number at a time.
    return weigh_loops(Scores(*unfused(*ends)), rate)
