"""Weighs the evidence."""

import keras

from tfgraph.proteins.model.evidence import FEATURES

# Small networks that agree on the training organisms still differ on an organism unlike them.
_MEMBERS = 3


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
