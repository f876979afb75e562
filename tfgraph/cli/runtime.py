"""Choices that hold for all of TensorFlow, and so are a command's to make and not the library's."""

import os
import sys

_WORTH_SPLITTING = 100_000  # numbers in an op's input


def do_without_onednn() -> None:
    """oneDNN's pool of memory adds a third to a large prediction's peak, for little speed."""
    _unless_set("TF_ENABLE_ONEDNN_OPTS", "0")


def choose_threads(numbers: float) -> None:
    """Ops on so few `numbers` take less time than waking a second thread for them."""
    if numbers < _WORTH_SPLITTING:
        _unless_set("TF_NUM_INTRAOP_THREADS", "1")


def _unless_set(name: str, value: str) -> None:
    if "tensorflow" not in sys.modules:
        os.environ.setdefault(name, value)
