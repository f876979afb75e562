"""The sparse-dense product under every layer, and the only code that differs between paths.

The CSR path uses TensorFlow's CSR ops, which are several times faster on a CPU than gathering and
summing. XLA cannot compile those, so inside XLA the product is a gather and a segment sum.
"""

from typing import Any

import tensorflow as tf

from tfgraph.ops.gradients import custom_gradient, is_watched
from tfgraph.ops.xla import inside_xla, length

# The CSR product is three times slower unless rows fill whole SIMD registers.
LANES = 8


class SparseMatrix:
    """A matrix of `values` at `indices`, [entries, 2] and sorted by row. Repeats add up."""

    def __init__(
        self, indices: tf.Tensor, values: tf.Tensor, shape: tuple[Any, Any], symmetric: bool = False
    ) -> None:
        self.indices, self.values, self.shape, self.symmetric = indices, values, shape, symmetric

    def __matmul__(self, dense: tf.Tensor) -> tf.Tensor:
        """The differentiable product. Sums are taken in the values' precision."""

        @custom_gradient
        def product(dense: tf.Tensor) -> tuple[tf.Tensor, Any]:
            return self.times(dense), lambda gradient: self.times(gradient, transpose=True)

        wide = tf.cast(dense, self.values.dtype)
        # Only the gathering product has a gradient for the values.
        result = self._gather_and_sum(wide, False) if is_watched(self.values) else product(wide)
        return tf.cast(result, dense.dtype)

    def times(self, dense: tf.Tensor, transpose: bool = False) -> tf.Tensor:
        """The bare product, for use inside a custom gradient."""
        dense = tf.convert_to_tensor(dense)  # a gradient may come as IndexedSlices
        if inside_xla():
            return self._gather_and_sum(dense, transpose)
        width = length(dense, 1)
        spare = -width % LANES if isinstance(width, int) else 0
        result = tf.raw_ops.SparseMatrixMatMul(
            a=self._csr(transpose),
            b=tf.pad(dense, [[0, 0], [0, spare]]) if spare else dense,
        )
        rows = self.shape[transpose]
        result = result[:rows, :width]
        result.set_shape([rows if isinstance(rows, int) else None, dense.shape[1]])
        return result

    def _gather_and_sum(self, dense: tf.Tensor, transpose: bool) -> tf.Tensor:
        rows, columns = tf.unstack(tf.cast(self.indices, tf.int32), 2, axis=1)
        if transpose:
            rows, columns = columns, rows
        messages = self.values[:, None] * tf.gather(dense, columns)
        return tf.math.unsorted_segment_sum(messages, rows, self.shape[transpose])

    def _csr(self, transpose: bool) -> tf.Tensor:
        """Built for each product. Grappler merges the copies within a function, whereas a
        SavedModel that passed one into a loop or a branch would not load.
        """
        transpose = transpose and not self.symmetric
        shape = list(self.shape)
        # A product with no rows kills the process.
        shape[transpose] = tf.maximum(shape[transpose], 1)
        matrix = tf.raw_ops.SparseTensorToCSRSparseMatrix(
            indices=self.indices,
            values=self.values,
            dense_shape=tf.cast(tf.stack(shape), tf.int64),
        )
        if not transpose:
            return matrix
        # The product's own `transpose_a` sums in thread order, so runs would not repeat.
        return tf.raw_ops.SparseMatrixTranspose(input=matrix, type=self.values.dtype)


def project(states: Any, kernel: tf.Tensor, transposed: tf.Tensor | None = None) -> tf.Tensor:
    """`states @ kernel` in the kernel's precision, for dense or sparse states.

    Args:
        transposed: The transpose of dense states, if it is at hand.
    """
    if isinstance(states, tf.SparseTensor):
        values = tf.cast(states.values, tf.float32)
        return SparseMatrix(states.indices, values, (length(states), kernel.shape[0])) @ kernel

    @custom_gradient
    def product(states: tf.Tensor, kernel: tf.Tensor) -> tuple[tf.Tensor, Any]:
        def backward(gradient: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            # Reading the wider factor transposed would take a third longer.
            if transposed is not None:
                of_kernel = tf.matmul(tf.cast(transposed, kernel.dtype), gradient)
            else:
                of_kernel = tf.transpose(tf.matmul(gradient, states, transpose_a=True))
            return tf.matmul(gradient, kernel, transpose_b=True), of_kernel

        return states @ kernel, backward

    plain = transposed is None and kernel.shape[1] >= kernel.shape[0]
    return (tf.matmul if plain else product)(tf.cast(states, kernel.dtype), kernel)
