"""Work that is done once for tensors that never change, and kept for as long as they live."""

import contextlib
import contextvars
import weakref
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import tensorflow as tf

from tfgraph.ops.gradients import is_watched

Result = TypeVar("Result")
_REMEMBERED: dict[Hashable, Any] = {}
_FIXED = contextvars.ContextVar[Mapping[str, Any] | None]("fixed", default=None)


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


@contextlib.contextmanager
def fixed(graph: Mapping[str, Any]) -> Iterator[None]:
    """Promises that `graph` will be used again, and that no tape outside will watch its states."""
    token = _FIXED.set(graph)
    try:
        yield
    finally:
        _FIXED.reset(token)


def fixed_parts(graph: Mapping[str, Any]) -> list[tf.Tensor]:
    """The states and structure of `graph` if it is the `fixed` one, untouched. Otherwise none."""
    known = {key: part for key, part in (_FIXED.get() or {}).items() if key != "sizes"}
    is_same = all(graph.get(key) is part for key, part in known.items())
    return list(known.values()) if is_same and are_constant(list(known.values())) else []
