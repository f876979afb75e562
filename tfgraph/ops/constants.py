"""Work that is done once for tensors that never change, and kept for as long as they live."""

import weakref
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar

import tensorflow as tf

from tfgraph.ops.gradients import is_watched

Result = TypeVar("Result")
_REMEMBERED: dict[Hashable, Any] = {}


def are_constant(tensors: Sequence[tf.Tensor]) -> bool:
    """Whether these are eager tensors, such as a tf.function closes over, that need no gradient."""
    return not any(tf.is_symbolic_tensor(tensor) or is_watched(tensor) for tensor in tensors)


def remembered(what: Hashable, tensors: Sequence[tf.Tensor], make: Callable[[], Result]) -> Result:
    """`make()`, run eagerly and once for these very tensors. Its result must not hold them."""
    key = (what, *map(id, tensors))
    if key not in _REMEMBERED:
        with tf.init_scope():
            _REMEMBERED[key] = make()
        for tensor in tensors:
            weakref.finalize(tensor, _REMEMBERED.pop, key, None)
    return _REMEMBERED[key]
