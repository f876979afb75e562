"""Weighs the evidence."""

import keras
import tensorflow as tf

from tfgraph.proteins.model.evidence import FEATURES

# Small networks that agree on the training organisms still differ on an organism unlike them.
_MEMBERS = 3
_ROUND_SIZES = [quarters << power for power in range(6, 29) for quarters in (4, 5, 6, 7)]


def make_combiner() -> keras.Model:
    """From [pairs, FEATURES] to [pairs, members] log odds. All proteins and terms share it."""
    features = keras.Input((FEATURES,))
    members = []
    for _ in range(_MEMBERS):
        states = features
        for width in (64, 32):
            states = keras.layers.Dense(width, "relu", dtype="float32")(states)
        members.append(keras.layers.Dense(1, dtype="float32")(states))
    outputs = keras.layers.Concatenate(dtype="float32")(members)
    return keras.Model(features, outputs, name="combiner")


def combine(combiner: keras.Model, features: tf.Tensor) -> tf.Tensor:
    """Each pair's probability, from the members' mean log odds.

    oneDNN builds and keeps kernels for each number of rows, so that is rounded up to one of a few.
    """
    pairs = tf.shape(features)[0]
    rounded = tf.gather(_ROUND_SIZES, tf.searchsorted(_ROUND_SIZES, [pairs])[0])
    log_odds = combiner(tf.pad(features, [[0, rounded - pairs], [0, 0]]))[:pairs]
    return tf.sigmoid(tf.reduce_mean(log_odds, 1))
