import gc
import itertools
import threading

import pytest

from tfgraph.tasks.read_ahead import read_ahead


def test_sources_take_turns_until_one_runs_out():
    assert list(read_ahead([range(0, 9, 2), range(1, 9, 2)])) == list(range(9))


def test_an_error_reaches_the_reader_in_its_turn():
    items = read_ahead([(1 // n for n in (1, 0))])
    assert next(items) == 1
    with pytest.raises(ZeroDivisionError):
        next(items)


def test_a_dropped_reader_has_read_little_and_leaves_no_thread():
    before, source = set(threading.enumerate()), itertools.count()
    next(items := read_ahead([source]))
    (thread,) = set(threading.enumerate()) - before
    del items
    gc.collect()
    thread.join(10)
    assert not thread.is_alive()
    assert next(source) < 5
