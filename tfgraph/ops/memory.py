"""How large a buffer may be before making it costs more than filling it."""

from tensorflow.python.util._pywrap_util_port import IsMklEnabled

_RECYCLED_BY_LIBC = 1 << 23  # 32 MB. A larger block is mapped and zeroed anew for each step.
_WORTH_POOLING = 1 << 28  # 1 GB. With oneDNN on, TensorFlow keeps every block that is freed.


def is_recycled(numbers: float) -> bool:
    """Whether a step may take a buffer of so many float32 each time, and get the same one."""
    return numbers <= (_WORTH_POOLING if IsMklEnabled() else _RECYCLED_BY_LIBC)
