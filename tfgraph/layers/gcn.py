"""The graph convolution of Kipf and Welling."""

import tensorflow as tf

from tfgraph.layers.base import register
from tfgraph.layers.linear_conv import LinearConv
from tfgraph.ops.packed import STATE, Packed
from tfgraph.ops.propagate import normalized_sum
from tfgraph.ops.sparse import summable


@register
class GCNConv(LinearConv):
    """Graph convolution (Kipf and Welling, arXiv:1609.02907).

    With j ranging over i and the nodes that send to i, and d the weighted in-degree:

        out_i = sum_j w_ji / sqrt(d_j d_i) * x_j W + b

    Each node has exactly one self-loop: a stored one keeps its weight (the largest, of several),
    and a missing one weighs 1. Any other repeated edge counts once per copy.

    Args:
        units: Width of the output.
        **kwargs: `activation`, `use_bias`, initializers, regularizers and constraints, as in Dense.

    Shapes:
        Input: a scalar GraphTensor with node states [nodes, features].
        Output: the same graph with node states [nodes, units].
    """

    def build_kernels(self, width: int) -> None:
        self.kernel = self.add_kernel("kernel", (width, self.units))

    def aggregate(self, graph: Packed, states: tf.Tensor) -> tf.Tensor:
        return normalized_sum(graph, states)

    def stacked_kernel(self) -> tf.Tensor:
        return self.kernel

    def project_first(self, graph: Packed) -> tf.Tensor:
        return normalized_sum(graph, summable(self.project(graph[STATE], self.kernel)))
