"""Multi-head graph attention."""

from typing import Any

import keras
import tensorflow as tf

from tfgraph.layers.base import GraphConv, dropout_rate, positive_integer, register
from tfgraph.ops.attention import attend, attention_weights
from tfgraph.ops.packed import STATE, Graph, Packed, pack
from tfgraph.ops.project import project
from tfgraph.ops.sparse import summable


@register
class GATConv(GraphConv):
    """Multi-head graph attention (Velickovic et al., arXiv:1710.10903).

    Per head, with z = x W and j ranging over i and the nodes that send to i:

        alpha_ij = softmax_j(leaky_relu(a_sender . z_j + a_receiver . z_i))
        out_i    = sum_j alpha_ij z_j

    Heads are merged, then the bias is added. Each node gets exactly one self-loop; any other
    repeated edge counts once per copy. Edge weights are not used.

    Args:
        units: Width of one head.
        heads: How many heads run in parallel.
        concat: Whether to concatenate the heads, or else average them.
        attention_initializer: For a_sender and a_receiver, each [heads, units].
        attention_dropout: The share of alphas dropped in training, without renormalising.
        seed: For that dropout.
        **kwargs: `activation`, `use_bias`, initializers, regularizers and constraints, as in Dense.

    Shapes:
        Input: a scalar GraphTensor with node states [nodes, features].
        Output: the same graph with node states [nodes, heads * units], or [nodes, units].
    """

    def __init__(
        self,
        units: int,
        *,
        heads: int = 1,
        concat: bool = True,
        attention_initializer: Any = "glorot_uniform",
        attention_dropout: float = 0.0,
        seed: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(units, **kwargs)
        self.heads = positive_integer("heads", heads)
        self.concat = concat
        self.attention_initializer = keras.initializers.get(attention_initializer)
        self.attention_dropout = dropout_rate("attention_dropout", attention_dropout)
        self.seed = seed
        if attention_dropout:
            self.seed_generator = keras.random.SeedGenerator(seed)

    @property
    def output_width(self) -> int:
        return self.units * self.heads if self.concat else self.units

    def working_size(self, nodes: int, edges: int) -> float:
        return self.heads * (nodes * (5 * self.units + 24) + 3 * edges)

    def build_kernels(self, width: int) -> None:
        self.kernel = self.add_kernel("kernel", (width, self.heads * self.units))
        self.sender_attention, self.receiver_attention = (
            self.add_kernel(name, (self.heads, self.units), self.attention_initializer)
            for name in ("sender_attention", "receiver_attention")
        )

    def convolve(self, graph: Packed, training: bool) -> tf.Tensor:
        rate = self.attention_dropout if training else 0.0
        seed = self.seed_generator.next() if rate else None
        values = summable(self.project(graph[STATE], self.kernel))
        sending, receiving = self._scores(graph)
        return attend(graph, values, sending, receiving, self.concat, rate, seed)

    def attention(self, graph: Graph) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Senders [edges], receivers [edges] and their alphas [edges, heads], without dropout."""
        graph = pack(graph, self.edge_set)
        alphas = attention_weights(graph, *self._scores(graph))
        return graph["edges"][:, 1], graph["edges"][:, 0], alphas

    def _scores(self, graph: Packed) -> list[tf.Tensor]:
        """The sending and the receiving scores, each [nodes, heads] and in float32."""
        # a . (x W) = x (W a), which is one thin product for all heads.
        kernel = tf.reshape(tf.cast(self.kernel, tf.float32), [-1, self.heads, self.units])
        scorers = [
            tf.reduce_sum(kernel * tf.cast(attention, tf.float32), 2)
            for attention in (self.sender_attention, self.receiver_attention)
        ]
        return tf.split(project(graph[STATE], tf.concat(scorers, 1)), 2, axis=1)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {
            "heads": self.heads,
            "concat": self.concat,
            "attention_initializer": keras.initializers.serialize(self.attention_initializer),
            "attention_dropout": self.attention_dropout,
            "seed": self.seed,
        }
