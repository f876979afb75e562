"""The sparse-dense product under every layer.

TensorFlow's CSR ops are several times faster on a CPU than gathering and summing. XLA cannot
compile them, so inside XLA the product is a gather and a segment sum.
"""

import abc
import dataclasses
from typing import Any, Self

import tensorflow as tf

from tfgraph.ops.gradients import custom_gradient, is_watched
from tfgraph.ops.xla import fused, inside_xla, length, rows_at

# The CSR product is three times slower unless rows fill whole SIMD registers.
LANES = 8


class Matrix(abc.ABC):
    """What the kernels need of a sparse matrix, however its entries are laid out."""

    values: tf.Tensor

    @abc.abstractmethod
    def ends(self) -> list[tf.Tensor]:
        """The row and the column of each entry, as int32 that broadcast to `values`."""

    @abc.abstractmethod
    def with_values(self, values: tf.Tensor) -> Self:
        """The matrix with other values in the same places."""

    @abc.abstractmethod
    def transposed(self) -> Self: ...

    @abc.abstractmethod
    def row_sums(self) -> tf.Tensor: ...

    @abc.abstractmethod
    def times(self, dense: tf.Tensor) -> tf.Tensor:
        """The bare product, in the values' precision, for use under no gradient or a custom one."""

    def __matmul__(self, dense: tf.Tensor) -> tf.Tensor:
        """The differentiable product. Sums are taken in the values' precision."""

        @custom_gradient
        def product(dense: tf.Tensor) -> tuple[tf.Tensor, Any]:
            def backward(gradient: tf.Tensor | tf.IndexedSlices) -> tf.Tensor:
                return tf.cast(self.transposed().times(tf.convert_to_tensor(gradient)), dense.dtype)

            return tf.cast(self.times(dense), dense.dtype), backward

        return product(dense)


@dataclasses.dataclass(frozen=True)
class SparseMatrix(Matrix):
    """A matrix of `values` at `indices`, [entries, 2] and sorted by row. Repeats add up.

    Attributes:
        symmetric: Whether it is known to be its own transpose.
        flipped: Whether it stands for the transpose of what the other fields describe.
    """

    indices: tf.Tensor
    values: tf.Tensor
    shape: tuple[Any, Any]
    symmetric: bool = False
    flipped: bool = False

    def ends(self) -> list[tf.Tensor]:
        rows, columns = _ends(self.indices)
        return [columns, rows] if self.flipped else [rows, columns]

    def with_values(self, values: tf.Tensor) -> Self:
        return dataclasses.replace(self, values=values, symmetric=False)

    def transposed(self) -> Self:
        return self if self.symmetric else dataclasses.replace(self, flipped=not self.flipped)

    def row_sums(self) -> tf.Tensor:
        return tf.math.unsorted_segment_sum(self.values, self.ends()[0], self.shape[self.flipped])

    def __matmul__(self, dense: tf.Tensor) -> tf.Tensor:
        if not is_watched(self.values):
            return super().__matmul__(dense)
        # Only the gathering product has a gradient for the values.
        return tf.cast(self._gather_and_sum(tf.cast(dense, self.values.dtype)), dense.dtype)

    def times(self, dense: tf.Tensor) -> tf.Tensor:
        if inside_xla():
            return self._gather_and_sum(dense)
        height, width = self.shape[self.flipped], length(dense, 1)
        spare = -width % LANES if isinstance(width, int) else 0
        dense = tf.cast(dense, self.values.dtype)
        padded = tf.pad(dense, [[0, 0], [0, spare]]) if spare else dense
        result = tf.raw_ops.SparseMatrixMatMul(a=self._csr(), b=padded)[:height, :width]
        result.set_shape([height if isinstance(height, int) else None, dense.shape[1]])
        return result

    def _gather_and_sum(self, dense: tf.Tensor) -> tf.Tensor:
        rows, columns = self.ends()
        messages = weighed_rows(dense, columns, self.values)
        return tf.math.unsorted_segment_sum(messages, rows, self.shape[self.flipped])

    def _csr(self) -> tf.Tensor:
        """Built for each product. Grappler merges the copies within a function, whereas a
        SavedModel that passed one into a loop or a branch would not load.
        """
        shape = list(self.shape)
        # A product with no rows kills the process.
        shape[self.flipped] = tf.maximum(shape[self.flipped], 1)
        matrix = tf.raw_ops.SparseTensorToCSRSparseMatrix(
            indices=self.indices,
            values=self.values,
            dense_shape=tf.cast(tf.stack(shape), tf.int64),
        )
        if not self.flipped:
            return matrix
        # The product's own `transpose_a` sums in thread order, so runs would not repeat.
        return tf.raw_ops.SparseMatrixTranspose(input=matrix, type=self.values.dtype)


def weighed_rows(dense: tf.Tensor, places: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    """The rows of `dense` at `places`, each times its value and in the values' precision."""
    return values[..., None] * tf.cast(rows_at(dense, places), values.dtype)


def summable(states: tf.Tensor) -> tf.Tensor:
    """`states` in a type that holds any sum. bfloat16 does, and halves what a product reads."""
    return states if states.dtype == tf.bfloat16 else tf.cast(states, tf.float32)


@fused
def _ends(indices: tf.Tensor) -> list[tf.Tensor]:
    return tf.unstack(tf.cast(indices, tf.int32), 2, axis=1)
