"""Custom gradients, and the means to leave them out of an export."""

import contextlib
import contextvars
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf
from tensorflow.python.eager import record
from tensorflow.python.framework.ops import gradient_registry

_INFERENCE = contextvars.ContextVar("inference", default=False)


def custom_gradient(function: Callable[..., Any]) -> Callable[..., Any]:
    """`tf.custom_gradient` for a function with one result, except under `inference_only`."""

    def run(*arguments: Any) -> tf.Tensor:
        if is_exporting():
            return function(*arguments)[0]
        result = tf.custom_gradient(function)(*arguments)
        if tf.is_symbolic_tensor(result):
            _hand_over_gradient(result.op)
        return result

    return run


@contextlib.contextmanager
def inference_only() -> Iterator[None]:
    """Traces without custom gradients, which a SavedModel would warn of on every load."""
    token = _INFERENCE.set(True)
    try:
        yield
    finally:
        _INFERENCE.reset(token)


def is_exporting() -> bool:
    return _INFERENCE.get()


def is_watched(tensor: tf.Tensor) -> bool:
    """Whether a GradientTape is following `tensor`."""
    return bool(record.should_record_backprop([tensor]))


def _hand_over_gradient(op: tf.Operation) -> None:
    """Lets a gradient die with its op. The registry would keep the trace and its graph for ever."""
    entry = gradient_registry._registry[op.get_attr("_gradient_op_type").decode()]
    op._gradient_function = entry["type"]
    entry["type"] = weakref.proxy(op._gradient_function)
