"""Makes batches in the background while a step runs."""

import collections
import itertools
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

_AHEAD = 2  # batches of each source


def read_ahead(sources: Sequence[Iterable[Any]]) -> Iterator[Any]:
    """An item of each source in turn, until one runs out. Each source has a thread of its own."""
    turns = itertools.cycle([(ThreadPoolExecutor(1), iter(source)) for source in sources])
    asked = (thread.submit(next, source, None) for thread, source in turns)
    waiting = collections.deque(itertools.islice(asked, _AHEAD * len(sources)))
    while (item := waiting.popleft().result()) is not None:
        waiting.append(next(asked))
        yield item
