"""From scored pairs to each protein's best terms, none above its parent."""

from typing import Any

import tensorflow as tf

from tfgraph.graphs.edges import counting_order
from tfgraph.proteins.model.lists import count, select
from tfgraph.proteins.model.query import QueryReader

TERMS_PER_PROTEIN = 300
_BLOCK_PROTEINS = 128
_PARTS = 8  # sorting takes several times the memory of what is sorted


def best_terms(
    proteins: tf.Tensor, terms: tf.Tensor, scores: tf.Tensor, size: tf.Tensor, reader: QueryReader
) -> tuple[tf.Tensor, tf.Tensor]:
    """[size, k] ranks and scores, best first, after raising each term to its best descendant.

    Of equal scores the lower rank comes first, so the cut never parts a term from its ancestors.
    """
    blocks = tf.maximum(-(-size // _BLOCK_PROTEINS), 1)
    step = -(-blocks // _PARTS) * _BLOCK_PROTEINS

    def part(start: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        inside = (proteins >= start) & (proteins < start + step)
        rows, columns, values = select(inside, proteins, terms, scores)
        return _best_in_blocks(rows - start, columns, values, step, reader)

    ranks, best = _map_and_join(part, tf.range(0, blocks * _BLOCK_PROTEINS, step), 1)
    return ranks[:size], best[:size]


def _best_in_blocks(
    proteins: Any, terms: Any, scores: Any, size: tf.Tensor, reader: QueryReader
) -> tuple[tf.Tensor, tf.Tensor]:
    most = min(TERMS_PER_PROTEIN, reader.term_count)
    order = counting_order(proteins, size)
    splits = tf.pad(tf.cumsum(count(proteins, size)), [[1, 0]])

    def block(start: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        own = order[splits[start] : splits[start + _BLOCK_PROTEINS]]
        owner, above = reader.with_ancestors(tf.gather(terms, own))
        # Only the terms that this block uses get a column; the first `most` always do.
        is_used = (count(above, reader.term_count) > 0) | (tf.range(reader.term_count) < most)
        used = tf.cast(tf.where(is_used)[:, 0], tf.int32)
        column = tf.cumsum(tf.cast(is_used, tf.int32), exclusive=True)
        rows = (tf.gather(proteins, own) - start) * tf.size(used)
        raised = tf.math.unsorted_segment_max(
            tf.gather(tf.gather(scores, own), owner),
            tf.gather(rows, owner) + tf.gather(column, above),
            _BLOCK_PROTEINS * tf.size(used),
        )
        best, columns = tf.math.top_k(tf.reshape(raised, [_BLOCK_PROTEINS, -1]), most)
        return tf.gather(used, columns), tf.maximum(best, 0.0)

    return _map_and_join(block, tf.range(0, size, _BLOCK_PROTEINS), 2)


def _map_and_join(function: Any, starts: tf.Tensor, at_once: int) -> tuple[tf.Tensor, tf.Tensor]:
    ranks, best = tf.map_fn(
        function, starts, fn_output_signature=(tf.int32, tf.float32), parallel_iterations=at_once
    )
    return tf.reshape(ranks, [-1, ranks.shape[-1]]), tf.reshape(best, [-1, best.shape[-1]])
