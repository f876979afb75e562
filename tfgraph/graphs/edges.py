"""Checking, sorting and merging edge lists, in stock ops so that exports can do it too."""

import tensorflow as tf


def checked(
    sources: tf.Tensor, targets: tf.Tensor, weights: tf.Tensor, num_nodes: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The edges as int32, int32 and float32, once known to be sound. No weights means all 1."""
    count = tf.size(sources)
    weights = tf.cond(tf.size(weights) > 0, lambda: weights, lambda: tf.ones([count]))
    ends = tf.concat([sources, targets], 0)
    rules = {
        "`sources` and `targets` must be equally long": tf.size(targets) == count,
        "`weights` must have one value an edge": tf.size(weights) == count,
        "every edge must join nodes in [0, number of nodes)": tf.logical_and(
            tf.reduce_min(ends) >= 0, tf.reduce_max(ends) < tf.cast(num_nodes, ends.dtype)
        ),
        "`weights` must be finite and not negative": tf.reduce_all(
            tf.math.is_finite(weights) & (weights >= 0)
        ),
    }
    with require(rules):
        return tuple(
            tf.cast(tf.identity(values), dtype)
            for values, dtype in ((sources, tf.int32), (targets, tf.int32), (weights, tf.float32))
        )


def require(rules: dict[str, tf.Tensor]) -> tf.Graph:
    """A scope whose ops run only if every rule holds; otherwise the rule's text is the error."""
    return tf.control_dependencies([tf.debugging.Assert(ok, [rule]) for rule, ok in rules.items()])


def counting_order(keys: tf.Tensor, bound: tf.Tensor) -> tf.Tensor:
    """A stable argsort of integers in [0, bound), in linear time.

    Transposing a CSR matrix is a counting sort, and is several times faster than `tf.argsort`.
    """
    count = tf.size(keys, tf.int64)
    one_entry_a_row = tf.raw_ops.SparseTensorToCSRSparseMatrix(
        indices=index_pairs(tf.range(count), keys),
        values=tf.zeros([count]),
        dense_shape=tf.maximum(tf.stack([count, tf.cast(bound, tf.int64)]), 1),
    )
    by_key = tf.raw_ops.SparseMatrixTranspose(input=one_entry_a_row, type=tf.float32)
    parts = tf.raw_ops.CSRSparseMatrixComponents(csr_sparse_matrix=by_key, index=0, type=tf.float32)
    return tf.reshape(parts.col_inds, tf.shape(keys))


def index_pairs(rows: tf.Tensor, columns: tf.Tensor) -> tf.Tensor:
    """The [entries, 2] int64 indices of a sparse matrix."""
    return tf.stack([tf.cast(rows, tf.int64), tf.cast(columns, tf.int64)], 1)


def pair_keys(rows: tf.Tensor, columns: tf.Tensor) -> tf.Tensor:
    """One int64 for each pair, which sorts as the pairs do."""
    return tf.cast(rows, tf.int64) * 2**31 + tf.cast(columns, tf.int64)


def sort_and_merge(
    rows: tf.Tensor, columns: tf.Tensor, values: tf.Tensor, bound: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Sorts pairs of integers in [0, bound). A repeated pair keeps its largest value."""
    order = counting_order(columns, bound)
    order = tf.gather(order, counting_order(tf.gather(rows, order), bound))
    rows, columns, values = (tf.gather(part, order) for part in (rows, columns, values))
    differs = (rows[1:] != rows[:-1]) | (columns[1:] != columns[:-1])

    def merged() -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        first = tf.concat([[True], differs], 0)
        largest = tf.math.segment_max(values, tf.cumsum(tf.cast(first, tf.int32)) - 1)
        kept = tf.where(first)[:, 0]
        return tf.gather(rows, kept), tf.gather(columns, kept), largest

    return tf.cond(tf.reduce_all(differs), lambda: (rows, columns, values), merged)


def mirror_and_merge(
    sources: tf.Tensor, targets: tf.Tensor, weights: tf.Tensor, num_nodes: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """Each pair once in each direction, with its largest weight, sorted by target."""
    targets, sources, weights = sort_and_merge(
        tf.concat([targets, sources], 0),
        tf.concat([sources, targets], 0),
        tf.concat([weights, weights], 0),
        num_nodes,
    )
    return sources, targets, weights
