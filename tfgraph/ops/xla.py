"""When XLA is in charge, and when it is worth calling in."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

# Below this many elements, compiling takes longer than a training run would save.
WORTH_COMPILING = 100_000


def inside_xla() -> bool:
    """Whether the ops being traced will be compiled: under `jit_compile=True`, or for a TPU."""
    return not tf.executing_eagerly() and tf.__internal__.get_enclosing_xla_context() is not None


def worth_compiling(*arguments: Any) -> bool:
    """Whether these are large tensors of fixed shape in a traced, uncompiled function.

    XLA compiles anew for each shape, so exports and streams of varied graphs stay with stock ops.
    """
    if tf.executing_eagerly() or inside_xla():
        return False
    leaves = tf.nest.flatten(arguments, expand_composites=True)
    sizes = [leaf.shape.num_elements() for leaf in leaves if tf.is_tensor(leaf)]
    return None not in sizes and max(sizes, default=0) >= WORTH_COMPILING


def fused(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles a dense stretch between two sparse products into one kernel, where that pays."""
    compiled = tf.function(function, jit_compile=True, autograph=False)

    @functools.wraps(function)
    def run(*arguments: Any) -> Any:
        return (compiled if worth_compiling(arguments) else function)(*arguments)

    return run


def unfused(*tensors: tf.Tensor) -> Sequence[tf.Tensor]:
    """Makes XLA store `tensors`, and share nothing between what reads them and any other kernel."""
    return xla.optimization_barrier(*tensors) if inside_xla() else tensors


@tf.RegisterGradient("XlaOptimizationBarrier")
def _through_the_barrier(op: tf.Operation, *gradients: tf.Tensor) -> Sequence[tf.Tensor]:
    """TensorFlow has none, and asks for one under nested and persistent tapes."""
    return gradients


def rows_at(tensor: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
    """`tf.gather` at int32 places. XLA clamps each one, which is less work if it is unsigned."""
    if inside_xla():
        places = tf.cast(tf.bitcast(places, tf.uint32), tf.int64)
    return tf.gather(tensor, places)


def length(tensor: tf.Tensor | tf.SparseTensor, axis: int = 0) -> Any:
    """The size along an axis: a Python int where it is known, so that shapes stay fixed."""
    known = tensor.shape[axis]
    return tf.shape(tensor)[axis] if known is None else known


def padded_length(count: Any) -> Any:
    """`count`, or the most it can be in a padded batch, for ops that XLA gives fixed shapes."""
    if isinstance(count, int) or not inside_xla():
        return count
    return tf.size(xla.remove_dynamic_dimension_size(tf.range(count), 0))
