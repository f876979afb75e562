"""How closely an edge ties two proteins. Partners in one complex share their other partners."""

import tensorflow as tf

from tfgraph.graphs.edges import counting_order, pair_keys
from tfgraph.proteins.model.lists import count, select, spans

# Triangles of three hubs say little, and in a dense network would be nearly all of the work.
HUB_DEGREE = 256
_WEDGES_AT_ONCE = 1 << 22


def closeness(rows: tf.Tensor, columns: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    """For each edge, about the cosine of its ends' neighbourhoods: in (0, 1), and low for a hub.

    The edges must be sorted and distinct, with each in both directions and none a self-pair.
    """
    degree = count(rows, size)
    damping = tf.math.rsqrt(tf.cast(degree + 1, tf.float32))
    shared = tf.cast(triangles(rows, columns, degree), tf.float32)
    return (shared + 0.5) * (tf.gather(damping, rows) * tf.gather(damping, columns))


def triangles(rows: tf.Tensor, columns: tf.Tensor, degree: tf.Tensor) -> tf.Tensor:
    """How many triangles each edge is in. Each is found once, from its corner of least degree."""
    size, total = tf.size(degree), tf.size(rows)
    ours, theirs = tf.gather(degree, rows), tf.gather(degree, columns)
    upward = ((ours < theirs) | ((ours == theirs) & (rows < columns))) & (ours <= HUB_DEGREE)
    places, corners, ends = select(upward, tf.range(total), rows, columns)
    # A wedge is an upward edge and a later one from the same corner.
    later = tf.gather(tf.cumsum(count(corners, size)), corners) - tf.range(tf.size(corners)) - 1
    wedges_before = tf.cumsum(tf.cast(later, tf.int64), exclusive=True)
    keys = tf.concat([pair_keys(rows, columns), [tf.int64.max]], 0)

    def add_block(start: tf.Tensor, found: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        end = tf.searchsorted(wedges_before, [wedges_before[start] + _WEDGES_AT_ONCE])[0]
        owner, second = spans(tf.range(start, end) + 1, later[start:end])
        first = start + owner
        wanted = pair_keys(tf.gather(ends, first), tf.gather(ends, second))
        third = tf.searchsorted(keys, wanted)
        first, second, third = select(tf.gather(keys, third) == wanted, first, second, third)
        sides = tf.concat([tf.gather(places, first), tf.gather(places, second), third], 0)
        return end, tf.ensure_shape(found + count(sides, total), rows.shape)

    _, found = tf.while_loop(
        lambda start, _: start < tf.size(corners),
        add_block,
        (0, tf.zeros_like(rows)),
        parallel_iterations=1,
    )
    mirror = counting_order(columns, size)
    return found + tf.gather(found, mirror)
