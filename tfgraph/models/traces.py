"""Calls a tf.function on batches of many shapes, at the same cost each time."""

import functools
from collections.abc import Callable
from typing import Any

import tensorflow as tf


class Traces:
    """Finds the trace that fits, the oldest and so the most specific first.

    tf.function would also remember each shape that it met. For dicts it then searches them one
    by one, which soon takes longer than a small graph's whole step.

    Args:
        relax: Makes of the arguments what a new trace is for. By default, their very shapes.
    """

    def __init__(self, function: Any, relax: Callable[[Any], Any] = tuple) -> None:
        self.function, self.relax = function, relax
        self._traces: list[tuple[Any, list[tf.TypeSpec], Any]] = []

    def __call__(self, *arguments: Any) -> Any:
        return self.bind(*arguments)()

    def bind(self, *arguments: Any) -> Callable[[], Any]:
        """The call, ready to be made. A trace's own `__call__` would check everything again."""
        trace, leaves = self.trace_for(*arguments), tf.nest.flatten(arguments, True)
        return functools.partial(trace._call_flat, leaves, trace.captured_inputs)

    def trace_for(self, *arguments: Any) -> Any:
        """`arguments` are nests of tensors."""
        leaves = tf.nest.flatten(arguments)
        for nest, specs, trace in self._traces:
            if _is_like(nest, arguments) and all(map(_fits, specs, leaves)):
                return trace
        trace = self.function.get_concrete_function(*self.relax(arguments))
        nest = tf.nest.map_structure(type, arguments)
        self._traces.append((nest, tf.nest.flatten(trace.structured_input_signature), trace))
        return trace


def _is_like(nest: Any, other: Any) -> bool:
    try:
        tf.nest.assert_same_structure(nest, other)
    except (TypeError, ValueError):
        return False
    return True


def _fits(spec: tf.TypeSpec, value: Any) -> bool:
    if isinstance(spec, tf.TensorSpec) and isinstance(value, tf.Tensor):
        # Several times faster than asking the spec.
        return spec.dtype == value.dtype and spec.shape.is_compatible_with(value.shape)
    return spec.is_compatible_with(value)
