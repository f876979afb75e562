"""Dropout on node states."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from tfgraph.layers.base import GraphLayer, dropout_rate, fresh_symbols, register
from tfgraph.ops import dropout
from tfgraph.ops.gradients import custom_gradient
from tfgraph.ops.packed import STATE, Packed, with_states
from tfgraph.ops.xla import fused, length


@register
class Dropout(GraphLayer):
    """Inverted dropout on dense or sparse node states, several times faster than Keras's own.

    Args:
        rate: The share of entries set to zero in training.
        activation: Applied first, in training and inference, in the same pass over the states.
        seed: For the masks.
    """

    def __init__(
        self, rate: float, *, activation: Any = None, seed: int | None = None, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.rate = dropout_rate("rate", rate)
        self.activation = keras.activations.get(activation)
        self.seed = seed
        self.seed_generator = keras.random.SeedGenerator(seed)

    def call(self, graph: Packed, training: bool = False) -> Packed:
        states = graph[STATE]
        if not (training and self.rate):
            activated = self.activation(states)
            return graph if activated is states else with_states(graph, activated)
        seed = self.seed_generator.next()
        if isinstance(states, tf.SparseTensor):
            return with_states(graph, dropout.drop_sparse(self.activation(states), seed, self.rate))
        keys = dropout.mask_keys(seed, length(states), length(states, 1))
        return with_states(graph, _activate_and_drop(states, keys, self.activation, self.rate))

    def compute_output_spec(self, graph: Packed, training: bool = False) -> Packed:
        return fresh_symbols(graph)

    def get_config(self) -> dict[str, Any]:
        activation = keras.activations.serialize(self.activation)
        return super().get_config() | {
            "rate": self.rate,
            "activation": activation,
            "seed": self.seed,
        }


def _activate_and_drop(
    states: tf.Tensor, keys: Any, activation: Callable[..., Any], rate: float
) -> tf.Tensor:
    if activation is not keras.activations.relu:
        return _drop(activation(states), *keys, rate)

    @custom_gradient
    def relu_and_drop(states: tf.Tensor) -> Any:
        # The output is positive exactly where the gradient passes, so no mask need be kept.
        result = _relu_and_drop(states, *keys, rate)
        return result, lambda gradient: _passed(tf.convert_to_tensor(gradient), result, rate)

    return relu_and_drop(states)


_drop = fused(dropout.drop)


@fused
def _relu_and_drop(states: tf.Tensor, rows: Any, columns: Any, rate: float) -> tf.Tensor:
    return dropout.drop(tf.nn.relu(states), rows, columns, rate)


@fused
def _passed(gradient: tf.Tensor, result: tf.Tensor, rate: float) -> tf.Tensor:
    return tf.raw_ops.ReluGrad(gradients=gradient, features=result) * (1 / (1 - rate))
