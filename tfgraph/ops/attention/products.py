"""The products with attention's matrices, in the way that suits each kind of sparse product."""

import abc
from typing import Any

import tensorflow as tf

from tfgraph.graphs.edges import index_pairs
from tfgraph.ops.attention.scores import SLOPE, Scores, weigh_edges
from tfgraph.ops.sparse import LANES, Matrix, SparseMatrix
from tfgraph.ops.xla import fused, inside_xla, length, rows_at, unfused


class Products(abc.ABC):
    @abc.abstractmethod
    def into_receivers(self, z: tf.Tensor, sloped: bool) -> list[tf.Tensor]:
        """Az and rowsum(P), or if `sloped`, Bz and rowsum(Q)."""

    @abc.abstractmethod
    def back_to_senders(self, g: tf.Tensor, c: tf.Tensor) -> list[tf.Tensor]:
        """A'g, B'g and Q'c."""


def products_of(incoming: Matrix, scores: Scores, rate: float) -> Products:
    return (_InOneMatrix if uses_csr(incoming) else _OneByOne)(incoming, scores, rate)


def uses_csr(matrix: Matrix) -> bool:
    return isinstance(matrix, SparseMatrix) and not inside_xla()


class _OneByOne(Products):
    """Weighs the edges anew for each product, which under XLA costs less than storing them."""

    def __init__(self, incoming: Matrix, scores: Scores, rate: float) -> None:
        self.incoming, self.scores, self.rate = incoming, scores, rate

    def into_receivers(self, z: tf.Tensor, sloped: bool) -> list[tf.Tensor]:
        values = _incoming_values(*self.incoming.ends(), self.scores, self.rate, sloped)
        whole, dropped = (self.incoming.with_values(values[index]) for index in (0, -1))
        return [dropped.times(z), whole.row_sums()]

    def back_to_senders(self, g: tf.Tensor, c: tf.Tensor) -> list[tf.Tensor]:
        outgoing = self.incoming.transposed()
        values = _outgoing_values(*outgoing.ends(), self.scores, self.rate, c)
        a, b, qc = map(outgoing.with_values, values)
        return [a.times(g), b.times(g), qc.row_sums()]


@fused
def _incoming_values(
    receivers: Any, senders: Any, scores: Scores, rate: float, sloped: bool
) -> list[tf.Tensor]:
    """Those of P or Q and, if there is dropout, of A or B."""
    p, slope, factor = weigh_edges(receivers, senders, scores, rate)
    whole = p * slope if sloped else p
    return [whole, whole * factor] if rate else [whole]


@fused
def _outgoing_values(
    senders: Any, receivers: Any, scores: Scores, rate: float, c: tf.Tensor
) -> list[tf.Tensor]:
    """Those of A', B' and Q' diag(c)."""
    p, slope, factor = weigh_edges(receivers, senders, scores, rate)
    (c,) = unfused(rows_at(c, receivers))
    return [p * factor, p * slope * factor, p * slope * c]


class _InOneMatrix(Products):
    """Building a CSR matrix takes longer than its product, so one serves for all four.

    An edge's *kind* is its slope and dropout factor, and each sender has a column for each kind.
    Slopes and factors can then be applied to the rows of the dense operand instead of to the edges.
    """

    def __init__(self, incoming: Matrix, scores: Scores, rate: float) -> None:
        self.rate, size = rate, length(scores.sending)
        indices, values = _entries(*incoming.ends(), scores, rate)
        self.matrix = SparseMatrix(indices, values, (size, size * len(_kinds(rate))))

    def into_receivers(self, z: tf.Tensor, sloped: bool) -> list[tf.Tensor]:
        sums, width = self.matrix.times(_by_kind(z, self.rate, sloped)), z.shape[1]
        return [sums[:, :width], sums[:, width]]

    def back_to_senders(self, g: tf.Tensor, c: tf.Tensor) -> list[tf.Tensor]:
        return _over_kinds(self.matrix.transposed().times(_beside(g, c)), g.shape[1], self.rate)


def _kinds(rate: float) -> list[tuple[float, float]]:
    """Each kind's slope and dropout factor."""
    factors = [1 / (1 - rate), 0.0] if rate else [1.0]
    return [(slope, factor) for factor in factors for slope in (1.0, SLOPE)]


@fused
def _entries(receivers: Any, senders: Any, scores: Scores, rate: float) -> list[tf.Tensor]:
    p, slope, factor = weigh_edges(receivers, senders, scores, rate)
    columns = senders * len(_kinds(rate)) + tf.cast(slope < 1, tf.int32)
    if rate:
        columns += tf.where(factor > 0, 0, 2)
    return [index_pairs(receivers, columns), p]


@fused
def _beside(values: tf.Tensor, column: tf.Tensor) -> tf.Tensor:
    """[values, column], widened to whole SIMD registers."""
    spare = tf.zeros([length(values), -(values.shape[1] + 1) % LANES])
    return tf.concat([tf.cast(values, column.dtype), column[:, None], spare], 1)


@fused
def _by_kind(z: tf.Tensor, rate: float, sloped: bool) -> tf.Tensor:
    """[factor * z, 1], or that times the slope, with a row for each node and kind."""
    slope, factor = tf.split(tf.constant(_kinds(rate)), 2, 1)
    extended = _beside(z, tf.ones([length(z)]))
    scale = tf.where(tf.range(extended.shape[1]) < z.shape[1], factor, 1.0)
    rows = extended[:, None] * (slope * scale if sloped else scale)
    return tf.reshape(rows, [-1, extended.shape[1]])


@fused
def _over_kinds(sums: tf.Tensor, width: int, rate: float) -> list[tf.Tensor]:
    """A'g, B'g and Q'c, from the sums of [g, c] for each sender and kind."""
    kinds = _kinds(rate)
    by_kind = tf.unstack(tf.reshape(sums, [-1, len(kinds), sums.shape[1]]), axis=1)
    terms = [
        (factor * part[:, :width], factor * slope * part[:, :width], slope * part[:, width])
        for part, (slope, factor) in zip(by_kind, kinds, strict=True)
    ]
    return [tf.add_n(each) for each in zip(*terms, strict=True)]
