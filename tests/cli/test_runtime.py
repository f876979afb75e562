"""A command tunes TensorFlow only before it loads, and never against the user's wish."""

import os
import sys

import pytest

from tfgraph.cli.runtime import choose_threads

NAME = "TF_NUM_INTRAOP_THREADS"


@pytest.mark.parametrize(
    ("numbers", "given", "is_loaded", "expected"),
    [
        (40_000, {}, False, {NAME: "1"}),
        (4_000_000, {}, False, {}),
        (40_000, {NAME: "8"}, False, {NAME: "8"}),
        (40_000, {}, True, {}),
    ],
)
def test_small_steps_get_one_thread(numbers, given, is_loaded, expected, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", environment := dict(given))
        patch.setattr(sys, "modules", {"tensorflow": None} if is_loaded else {})
        choose_threads(numbers)
    assert environment == expected
