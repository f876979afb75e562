"""Flat lists of lists, in ops that take linear time."""

import tensorflow as tf


def owners(lengths: tf.Tensor) -> tf.Tensor:
    """For lists of these lengths laid end to end, the list that each item belongs to."""
    total = tf.reduce_sum(lengths)
    ends_here = tf.math.unsorted_segment_sum(tf.ones_like(lengths), tf.cumsum(lengths), total + 1)
    return tf.cumsum(ends_here[:-1])


def expand(splits: tf.Tensor, keys: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Lays the lists of `keys` end to end; list k is the positions splits[k] to splits[k + 1].

    Returns:
        For each item, the place of its key in `keys`, and its position.
    """
    starts = tf.gather(splits, keys)
    return spans(starts, tf.gather(splits, keys + 1) - starts)


def spans(starts: tf.Tensor, lengths: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Lays runs of positions end to end: the run that each item belongs to, and its position."""
    owner = owners(lengths)
    offsets = starts - tf.cumsum(lengths, exclusive=True)
    return owner, tf.range(tf.size(owner)) + tf.gather(offsets, owner)


def select(mask: tf.Tensor, *columns: tf.Tensor) -> list[tf.Tensor]:
    """The rows of equally long `columns` where `mask` holds."""
    rows = tf.where(mask)[:, 0]
    return [tf.gather(column, rows) for column in columns]


def count(keys: tf.Tensor, bound: tf.Tensor) -> tf.Tensor:
    """How often each integer in [0, bound) occurs."""
    return tf.math.unsorted_segment_sum(tf.ones_like(keys), keys, bound)
