"""The models that the node and graph tasks train: logits, or numbers in the labels' own units."""

from collections.abc import Sequence
from typing import Any

import keras
import tensorflow as tf

from tfgraph.layers.base import register
from tfgraph.models.around_encoder import AroundEncoder
from tfgraph.models.node_encoder import NodeEncoder
from tfgraph.ops.packed import Packed
from tfgraph.ops.pool import pool


@register
class NodePredictor(AroundEncoder):
    """[nodes, outputs]: the encoder's result, times `scale`, plus `shift`.

    Args:
        names: The class, or the number, that each output stands for.
    """

    def __init__(
        self,
        encoder: NodeEncoder,
        names: Sequence[str],
        shift: Sequence[float],
        scale: Sequence[float],
        **kwargs: Any,
    ) -> None:
        # The base class builds any head, which needs this before Keras is initialised.
        object.__setattr__(self, "names", tuple(names))
        super().__init__(encoder, **kwargs)
        self.shift, self.scale = tuple(shift), tuple(scale)

    def call(self, graph: Packed, training: bool = False) -> tf.Tensor:
        return self.rescale(self.encoder(graph, training=training))

    def rescale(self, outputs: tf.Tensor) -> tf.Tensor:
        return tf.cast(outputs, tf.float32) * tf.constant(self.scale) + tf.constant(self.shift)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "names": self.names,
            "shift": self.shift,
            "scale": self.scale,
        }


@register
class GraphPredictor(NodePredictor):
    """[graphs, outputs]: the encoder's states, pooled in several ways, through two dense layers.

    Args:
        readouts: The reductions to concatenate.
        typical_size: Sums are divided by this, so that they start as large as means do.
    """

    def __init__(
        self,
        *args: Any,
        readouts: Sequence[str] = ("sum",),
        typical_size: float = 1.0,
        **kwargs: Any,
    ) -> None:
        object.__setattr__(self, "readouts", tuple(readouts))
        super().__init__(*args, **kwargs)
        self.typical_size = typical_size

    def build_head(self) -> None:
        hidden = self.encoder.stack.width
        self.hidden = keras.layers.Dense(hidden, activation="relu", dtype="float32")
        self.hidden.build((None, hidden * len(self.readouts)))
        self.last = keras.layers.Dense(len(self.names), dtype="float32")
        self.last.build((None, hidden))

    def embed(self, graph: Packed, training: bool = False) -> tf.Tensor:
        """[graphs, hidden * readouts]: one vector for each graph of a packed batch."""
        states = self.encoder.stack.activation(self.encoder(graph, training=training))
        pooled = pool(states, graph["sizes"], self.readouts)
        if "sum" in pooled:
            pooled["sum"] /= self.typical_size
        return tf.concat(list(pooled.values()), 1)

    def head(self, embeddings: tf.Tensor) -> tf.Tensor:
        return self.rescale(self.last(self.hidden(embeddings)))

    def call(self, graph: Packed, training: bool = False) -> tf.Tensor:
        return self.head(self.embed(graph, training))

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"readouts": self.readouts, "typical_size": self.typical_size}
