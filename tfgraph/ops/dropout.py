"""Dropout masks that cost one multiplication an element.

Drawing a random number for every element takes as long as two dense layers. Here each row and
each column draws a key, and their product modulo 2**32 decides (multiply-shift hashing): every
element is kept with exactly the right probability, and any two are all but independent.
"""

import tensorflow as tf

from tfgraph.ops.xla import length, padded_length


def mask_keys(seed: tf.Tensor, rows: int, columns: int) -> tuple[tf.Tensor, tf.Tensor]:
    """Random keys for `rows` and for `columns`. Padding the rows changes none of the others."""
    count = padded_length(columns + rows)
    bits = tf.random.stateless_uniform([count], seed, None, None, tf.uint32, alg="philox")
    return tf.bitwise.bitwise_or(keys_at(bits, columns + tf.range(rows)), 1), bits[:columns]


def edge_keys(seed: tf.Tensor, nodes: int, heads: int) -> list[tf.Tensor]:
    """The [nodes, heads] keys of receivers and of senders, for a mask on each head's edges."""
    receiving, others = mask_keys(seed, nodes, heads + nodes)
    of_heads, sending = tf.bitwise.bitwise_or(others[:heads], 1), others[heads:]
    return [receiving[:, None] * of_heads, sending[:, None] * of_heads]


def keys_at(keys: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
    """`tf.gather`, which has no GPU kernel for unsigned keys."""
    return tf.bitcast(tf.gather(tf.bitcast(keys, tf.int32), places), tf.uint32)


def kept(row_keys: tf.Tensor, column_keys: tf.Tensor, rate: float) -> tf.Tensor:
    return row_keys * column_keys >= tf.constant(int(rate * 2**32), tf.uint32)


def drop(states: tf.Tensor, rows: tf.Tensor, columns: tf.Tensor, rate: float) -> tf.Tensor:
    """Inverted dropout of dense [nodes, width] states, under the keys of `mask_keys`."""
    return tf.where(kept(rows[:, None], columns, rate), states * (1 / (1 - rate)), 0)


def drop_sparse(states: tf.SparseTensor, seed: tf.Tensor, rate: float) -> tf.SparseTensor:
    """The same mask as `drop` gives, on the stored entries alone."""
    rows, columns = mask_keys(seed, length(states), states.shape[1])
    keep = kept(keys_at(rows, states.indices[:, 0]), keys_at(columns, states.indices[:, 1]), rate)
    result = states.with_values(tf.where(keep, states.values * (1 / (1 - rate)), 0))
    result.set_shape(states.shape)
    return result
