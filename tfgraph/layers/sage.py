"""GraphSAGE with the mean aggregator."""

import tensorflow as tf

from tfgraph.layers.base import register
from tfgraph.layers.linear_conv import LinearConv
from tfgraph.ops.packed import STATE, Packed, of_receivers
from tfgraph.ops.propagate import neighbour_mean
from tfgraph.ops.sparse import summable


@register
class SAGEConv(LinearConv):
    """GraphSAGE-mean (Hamilton et al., arXiv:1706.02216).

    With j ranging over the nodes that send to i:

        out_i = (sum_j w_ji x_j / sum_j w_ji) W_neighbour + x_i W_self + b

    An empty mean is 0. No self-loop is added; a stored one is one more neighbour.

    Args:
        units: Width of the output.
        **kwargs: `activation`, `use_bias`, initializers, regularizers and constraints, as in Dense.

    Shapes:
        Input: a scalar GraphTensor with node states [nodes, features].
        Output: the same graph with node states [nodes, units].
    """

    def build_kernels(self, width: int) -> None:
        self.neighbour_kernel = self.add_kernel("neighbour_kernel", (width, self.units))
        self.self_kernel = self.add_kernel("self_kernel", (width, self.units))

    def aggregate(self, graph: Packed, states: tf.Tensor) -> tf.Tensor:
        return tf.concat([neighbour_mean(graph, states), of_receivers(graph, states)], 1)

    def stacked_kernel(self) -> tf.Tensor:
        return tf.concat([self.neighbour_kernel, self.self_kernel], 0)

    def project_first(self, graph: Packed) -> tf.Tensor:
        both = self.project(graph[STATE], tf.concat([self.neighbour_kernel, self.self_kernel], 1))
        sent, own = tf.split(summable(both), 2, axis=1)
        return neighbour_mean(graph, sent) + own
