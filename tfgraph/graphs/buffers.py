"""Arrays that TensorFlow can use where they are. `tf.constant` copies an array twice."""

import math
from typing import Any

import numpy as np
import tensorflow as tf

_ALIGNMENT = 64  # bytes, as TensorFlow's kernels require


def aligned_empty(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    size = math.prod(shape) * np.dtype(dtype).itemsize
    room = np.empty(size + _ALIGNMENT, np.uint8)
    start = -room.ctypes.data % _ALIGNMENT
    return room[start : start + size].view(dtype).reshape(shape)


def as_tensor(array: np.ndarray) -> tf.Tensor:
    """Shares the memory of an aligned array, which must then not change, and copies any other."""
    if array.size and array.flags.carray and not array.ctypes.data % _ALIGNMENT:
        return tf.experimental.dlpack.from_dlpack(array.__dlpack__())
    return tf.constant(array)
