"""The product of node states and a kernel."""

from typing import Any

import tensorflow as tf

from tfgraph.ops.bundles import bundled_if_constant
from tfgraph.ops.gradients import custom_gradient
from tfgraph.ops.sparse import SparseMatrix
from tfgraph.ops.xla import inside_xla, length, unfused


def project(states: Any, kernel: tf.Tensor, transposed: tf.Tensor | None = None) -> tf.Tensor:
    """`states @ kernel` in the kernel's precision, for dense or sparse states.

    Args:
        transposed: The transpose of dense states, if it is at hand.
    """
    if isinstance(states, tf.SparseTensor):
        values = tf.cast(states.values, tf.float32)
        shape = length(states), kernel.shape[0]
        return bundled_if_constant(SparseMatrix(states.indices, values, shape)) @ kernel

    @custom_gradient
    def product(states: tf.Tensor, kernel: tf.Tensor) -> tuple[tf.Tensor, Any]:
        def backward(gradient: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
            # Reading the wider factor transposed would take a third longer.
            if transposed is not None:
                of_kernel = tf.matmul(tf.cast(transposed, kernel.dtype), gradient)
            else:
                of_kernel = tf.transpose(*unfused(tf.matmul(gradient, states, transpose_a=True)))
            return tf.matmul(gradient, kernel, transpose_b=True), of_kernel

        return states @ kernel, backward

    plain = transposed is None and kernel.shape[1] >= kernel.shape[0]
    return (tf.matmul if plain else product)(tf.cast(states, kernel.dtype), kernel)


def add_bias(product: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    """`product + bias`, fused into the product only where the number of rows is fixed.

    oneDNN builds and keeps a fused kernel for each number of rows, which costs several times as
    much as using it once. A check of the shape between the two keeps them apart.
    """
    if product.shape[0] is None and not inside_xla():
        product = tf.ensure_shape(product, product.shape)
    return tf.nn.bias_add(product, bias)
