"""What the readers say about a file: one line a fact."""

import collections
from collections.abc import Iterable
from pathlib import Path

import polars as pl

WARNING, ERROR = "Warning: ", "Error: "


class Notes:
    """Collects facts about one file, and counts what is dropped from it and why."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._dropped: collections.Counter[str] = collections.Counter()
        self._lines: list[str] = []

    def say(self, fact: str) -> None:
        self._lines.append(f"{self.path.name}: {fact}")

    def warn(self, fact: str) -> None:
        self._lines.append(f"{WARNING}{self.path.name}: {fact}")

    def count(self, rows: int, reason: str) -> None:
        self._dropped[reason] += rows

    def drop(self, rows: pl.DataFrame, condition: pl.Expr, reason: str) -> pl.DataFrame:
        """`rows` without those that meet `condition`."""
        kept = rows.filter(~condition.fill_null(False))
        self.count(rows.height - kept.height, reason)
        return kept

    @property
    def dropped(self) -> str:
        return ", ".join(f"{rows:,} {reason}" for reason, rows in self._dropped.items() if rows)

    def lines(self, summary: str) -> tuple[str, ...]:
        """`summary`, what was dropped, then the other facts."""
        facts = [summary, *([f"dropped {self.dropped}"] if self.dropped else [])]
        return (*(f"{self.path.name}: {fact}" for fact in facts), *self._lines)


def warning_if(is_serious: bool, fact: str) -> str:
    return WARNING + fact if is_serious else fact


def examples(values: Iterable[object], most: int = 3) -> str:
    """The first few values, fit for a one-line message."""
    return ", ".join(f"{value!r:.40}" for value, _ in zip(values, range(most), strict=False))
