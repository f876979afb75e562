"""A faster layout for a matrix that stays the same from step to step.

Each row's entries are cut into bundles of 8 or 16. Written as a sum of that many gathers, their
product is one XLA kernel that keeps its sums in registers, and stores nothing for each entry.
Every row has a first bundle. The further ones of long rows come last, and are added to those.
"""

import dataclasses
from typing import Any, Self

import numpy as np
import scipy.sparse
import tensorflow as tf
from tensorflow.python.saved_model.save_context import in_save_context

from tfgraph.graphs.runs import runs
from tfgraph.ops.constants import are_constant, remembered
from tfgraph.ops.gradients import is_exporting
from tfgraph.ops.sparse import Matrix, SparseMatrix, weighed_rows
from tfgraph.ops.xla import inside_xla, unfused, worth_compiling

BUNDLE = 16


def bundled_if_constant(matrix: SparseMatrix) -> Matrix:
    """`matrix` in bundles, if the function being traced closes over it and compiling pays."""
    tensors = [matrix.indices, matrix.values]
    is_fixed = are_constant(tensors) and all(isinstance(n, int) and n for n in matrix.shape)
    if is_fixed and not is_exporting() and (inside_xla() or worth_compiling(tensors)):
        return BundledMatrix.of(matrix)
    return matrix


@dataclasses.dataclass(frozen=True)
class BundledMatrix(Matrix):
    """`source`, with `rows` [bundles, 1], and `columns` and `values` [bundles, slots].

    A spare slot holds 0, on the diagonal as far as that reaches.
    """

    source: SparseMatrix
    rows: tf.Tensor
    columns: tf.Tensor
    values: tf.Tensor

    @classmethod
    def of(cls, source: SparseMatrix) -> Self:
        if in_save_context():  # a saved gradient may capture nothing that its function did not
            return cls(source, *_bundle(source))
        what, tensors = ("bundles", source.shape, source.flipped), [source.indices, source.values]
        return cls(source, *remembered(what, tensors, lambda: _bundle(source)))

    @property
    def height(self) -> int:
        return int(self.source.shape[self.source.flipped])

    def ends(self) -> list[tf.Tensor]:
        return [self.rows, self.columns]

    def with_values(self, values: tf.Tensor) -> Self:
        """Spare slots must stay 0, and the result cannot be transposed."""
        return dataclasses.replace(self, values=values)

    def transposed(self) -> Self:
        return self.of(self.source.transposed())

    def row_sums(self) -> tf.Tensor:
        return _row_sums(self.rows, self.values, self.height)

    def times(self, dense: tf.Tensor) -> tf.Tensor:
        return _product(self.rows, self.columns, self.values, dense, self.height)


@tf.function(jit_compile=True, autograph=False)
def _product(rows: Any, columns: Any, values: Any, dense: tf.Tensor, height: int) -> tf.Tensor:
    width = dense.shape[-1]
    dense = tf.pad(dense, [[0, 0]] * (dense.shape.rank - 1) + [[0, _spare_columns(dense)]])
    # Two products of one operand would otherwise share their gathers, by storing them.
    values, dense = unfused(values, dense)

    def sums(columns: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
        # A reduction over one gather would first store all that it gathered.
        slots = zip(tf.unstack(columns, axis=1), tf.unstack(values, axis=1), strict=True)
        return tf.add_n([weighed_rows(dense, column, value) for column, value in slots])

    first = sums(columns[:height], values[:height])
    further = sums(columns[height:], values[height:])
    return tf.tensor_scatter_nd_add(first, rows[height:], further)[..., :width]


def _spare_columns(dense: tf.Tensor) -> int:
    """XLA's code for some narrow rows takes up to 20 times as long as for the next fast width."""
    slow = range(9, 12) if dense.shape.rank > 2 else range(5, 16)  # with heads, and without
    return slow.stop - dense.shape[-1] if dense.shape[-1] in slow else 0


@tf.function(jit_compile=True, autograph=False)
def _row_sums(rows: tf.Tensor, values: tf.Tensor, height: int) -> tf.Tensor:
    sums = tf.add_n(tf.unstack(values, axis=1))
    return tf.tensor_scatter_nd_add(sums[:height], rows[height:], sums[height:])


def _bundle(source: SparseMatrix) -> list[tf.Tensor]:
    """The rows, columns and values of a `BundledMatrix`."""
    indices = source.indices.numpy()
    starts = np.searchsorted(indices[:, 0], np.arange(source.shape[0] + 1))
    matrix = scipy.sparse.csr_array((source.values.numpy(), indices[:, 1], starts), source.shape)
    matrix = matrix.T.tocsr() if source.flipped else matrix
    (height, width), counts = matrix.shape, np.diff(matrix.indptr)

    # Attention weighs spare slots too, so short rows get short bundles.
    size = BUNDLE if counts.mean() >= BUNDLE else BUNDLE // 2
    further = np.maximum(counts - 1, 0) // size
    rows = np.concatenate([np.arange(height), np.repeat(np.arange(height), further)])
    second = height + np.cumsum(further) - further  # each row's second bundle
    # A row's entries fill two runs of slots: its first bundle, and all its further ones.
    in_first = np.minimum(counts, size)
    lengths = np.stack([in_first, counts - in_first], 1).ravel()
    first_slots = size * np.stack([np.arange(height), second], 1).ravel()
    slots = runs(first_slots, lengths)

    columns = np.repeat(np.minimum(rows, width - 1).astype(np.int32), size)
    values = np.zeros(len(columns), matrix.dtype)
    columns[slots], values[slots] = matrix.indices, matrix.data
    parts = rows.astype(np.int32), columns, values
    return [tf.constant(part.reshape(len(rows), -1)) for part in parts]
