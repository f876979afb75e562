"""What GCN and GraphSAGE share: the choice of when to sum over neighbours."""

import tensorflow as tf

from tfgraph.layers.base import GraphConv
from tfgraph.ops.constants import fixed_parts, remembered
from tfgraph.ops.packed import STATE, Packed


class LinearConv(GraphConv):
    """A convolution whose sum over neighbours is linear, and so commutes with its kernels.

    A subclass writes it both ways, and the sum is taken on whichever side is narrower.
    """

    def aggregate(self, graph: Packed, states: tf.Tensor) -> tf.Tensor:
        """What `stacked_kernel` multiplies, when the sum comes first. It uses no weight."""
        raise NotImplementedError

    def stacked_kernel(self) -> tf.Tensor:
        raise NotImplementedError

    def project_first(self, graph: Packed) -> tf.Tensor:
        raise NotImplementedError

    def prepare(self, graph: Packed) -> Packed:
        if isinstance(graph[STATE], tf.SparseTensor):
            return graph

        def aggregate() -> tf.Tensor:
            sums = self.aggregate(graph, tf.cast(graph[STATE], tf.float32))
            return tf.cast(sums, self.compute_dtype)

        parts, what = fixed_parts(graph), (type(self).aggregate, self.compute_dtype)
        sums = remembered(what, parts, aggregate) if parts else aggregate()
        return graph | {"aggregated": sums}

    def convolve(self, graph: Packed, training: bool) -> tf.Tensor:
        if "aggregated" not in graph:
            if not self._sums_first(graph, training):
                return self.project_first(graph)
            graph = self.prepare(graph)
        kernel = self.stacked_kernel()
        return self.project(graph["aggregated"], kernel, graph.get("aggregated_columns"))

    def _sums_first(self, graph: Packed, training: bool) -> bool:
        if isinstance(graph[STATE], tf.SparseTensor):
            return False
        if not fixed_parts(graph):
            return self.input_width <= self.units
        # The sum is then taken only once, but kept, which a single prediction should not pay for.
        return training or self.input_width <= 2 * self.units
