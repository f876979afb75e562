"""Arrays that TensorFlow can use where they are. `tf.constant` copies an array twice."""

import math

import numpy as np
import tensorflow as tf

_ALIGNMENT = 64  # bytes, as TensorFlow's kernels require


def aligned_rows(array: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`array[places]`, in memory that `as_tensor` can share."""
    shape = (len(places), *array.shape[1:])
    size = math.prod(shape) * array.itemsize
    room = np.empty(size + _ALIGNMENT, np.uint8)
    start = -room.ctypes.data % _ALIGNMENT
    rows = room[start : start + size].view(array.dtype).reshape(shape)
    return array.take(places, axis=0, out=rows, mode="clip")  # "raise" would buffer


def as_tensor(array: np.ndarray) -> tf.Tensor:
    """Shares the memory of an aligned array, which must then not change, and copies any other."""
    if array.size and array.flags.carray and not array.ctypes.data % _ALIGNMENT:
        return tf.experimental.dlpack.from_dlpack(array.__dlpack__())
    return tf.constant(array)
