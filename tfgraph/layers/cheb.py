"""A learned polynomial filter on the graph's spectrum."""

from typing import Any

import tensorflow as tf

from tfgraph.layers.base import GraphConv, positive_integer, register
from tfgraph.ops.packed import STATE, Packed
from tfgraph.ops.propagate import inverse_root, neighbour_sum


@register
class ChebConv(GraphConv):
    """Chebyshev spectral convolution (Defferrard et al., arXiv:1606.09375).

    With L = I - D^-1/2 A D^-1/2, whose eigenvalues lie in [0, 2], and T_k the k-th Chebyshev
    polynomial:

        out = sum_{k < terms} T_k(L - I) x W_k + b

    So frequency f is multiplied by sum_k T_k(f - 1) W_k, and a node sees `terms` - 1 hops. A holds
    the edge weights and D the weighted in-degrees. No self-loop is added; a stored one is an edge.

    Args:
        units: Width of the output.
        terms: How many polynomials, K in the paper.
        **kwargs: `activation`, `use_bias`, initializers, regularizers and constraints, as in Dense.

    Shapes:
        Input: a scalar GraphTensor with node states [nodes, features].
        Output: the same graph with node states [nodes, units].
    """

    def __init__(self, units: int, *, terms: int = 3, **kwargs: Any) -> None:
        super().__init__(units, **kwargs)
        self.terms = positive_integer("terms", terms)

    def build_kernels(self, width: int) -> None:
        shape = (width, self.units)
        self.kernels = [self.add_kernel(f"kernel_{k}", shape) for k in range(self.terms)]

    def convolve(self, graph: Packed, training: bool) -> tf.Tensor:
        factor = inverse_root(graph["degree"])[:, None]

        def shifted_laplacian(states: tf.Tensor) -> tf.Tensor:
            return -factor * neighbour_sum(graph, factor * states)

        # Clenshaw's recurrence projects first, so the input may be sparse or very wide.
        parts = [tf.cast(self.project(graph[STATE], w), tf.float32) for w in self.kernels]
        if self.terms == 1:
            return parts[0]
        current, previous = parts[-1], 0.0
        for part in parts[-2:0:-1]:
            current, previous = part + 2 * shifted_laplacian(current) - previous, current
        return parts[0] + shifted_laplacian(current) - previous

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"terms": self.terms}
