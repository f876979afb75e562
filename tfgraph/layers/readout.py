"""One vector for each graph of a batch."""

from typing import Any

import keras
import tensorflow as tf

from tfgraph.layers.base import GraphLayer, register
from tfgraph.ops.packed import STATE, Packed
from tfgraph.ops.pool import REDUCTIONS, pool


@register
class Readout(GraphLayer):
    """Pools node states by graph. A graph without nodes gets zeros. Edges are not used.

    Args:
        reduction: "sum", "mean" or "max".

    Shapes:
        Input: a scalar GraphTensor with node states [nodes, width].
        Output: a tensor [graphs, width], one row for each component.
    """

    def __init__(self, reduction: str = "mean", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if reduction not in REDUCTIONS:
            raise ValueError(
                f"`reduction` must be one of {REDUCTIONS}. Received: reduction={reduction!r}"
            )
        self.reduction = reduction

    def call(self, graph: Packed) -> tf.Tensor:
        states = graph[STATE]
        if isinstance(states, tf.SparseTensor):
            states = tf.ensure_shape(tf.sparse.to_dense(states), states.shape)
        states = tf.cast(states, self.compute_dtype)
        return pool(states, graph["sizes"], [self.reduction])[self.reduction]

    def compute_output_spec(self, graph: Packed) -> keras.KerasTensor:
        shape = (graph["sizes"].shape[0], graph[STATE].shape[1])
        return keras.KerasTensor(shape, self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"reduction": self.reduction}
