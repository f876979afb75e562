"""Cytoscape's SIF: rows of `source relation target [target ...]`, or of a lone node."""

import itertools
import re
from collections.abc import Sequence

import polars as pl

from tfgraph.data.files import suffix
from tfgraph.data.interactions import Interactions
from tfgraph.data.layout import NUMBER, Row
from tfgraph.data.notes import Notes
from tfgraph.data.tables import Table

_RELATIONS = r"(?i)p[pdrm]|rc|cr|gl|mp|interacts[ _-]with|interacts|binds|activates|inhibits"
_HEADER_RELATIONS = r"(?i)(interaction|relation(ship)?|edge)?[ _]?(type)?"
_SAMPLE_ROWS = 200


def is_sif(table: Table) -> bool:
    """By its extension, or by a middle column of few relations between two columns of nodes."""
    if suffix(table.path) == ".sif":
        return True
    if table.header or not table.sample(2):
        return False
    sources, relations, targets = (set(table.sample(place)) for place in range(3))
    return table.mostly(1, _RELATIONS) or (
        2 * len(relations) <= len(targets)
        and not relations & (sources | targets)
        and bool(sources & targets)
        and not table.mostly(1, NUMBER)
    )


def read_sif(table: Table, notes: Notes) -> Interactions:
    table = table.with_layout(header=(), skipped=0)
    if table.layout.separator not in ",;" or not table.sample(2):
        table = table.with_layout(separator="\t" if table.contains(b"\t") else " ")
    start = [cells for _, cells in itertools.islice(table.lists(), _SAMPLE_ROWS)]
    titles = next((n for n, row in enumerate(start) if not _is_title(row, start[n + 1 :])), 0)
    notes.count(titles, "lines of title or header")
    pairs: list[tuple[str, str | None]] = []
    for line, (source, *rest) in itertools.islice(table.lists(), titles, None):
        if len(rest) == 1 or not source:
            raise table.error(line, "a SIF row is a source, a relation and at least one target")
        pairs += [(source, target) for target in rest[1:] if target] or [(source, None)]
    schema = {"source": pl.String, "target": pl.String}
    return Interactions("SIF", [pl.DataFrame(pairs, schema, orient="row")])


def _is_title(row: Row, below: Sequence[Row]) -> bool:
    """The format has no title or header, but people add them. They share no cell with the rows."""
    edges = [other for other in below if len(other) > 2]
    if not edges or set(row) & set(itertools.chain(*below)):
        return False
    if len(row) == 1:
        return " " in row[0] and not any(" " in other[0] + other[2] for other in edges)
    if re.fullmatch(_HEADER_RELATIONS, row[1]):
        return True
    relations_repeat = 2 * len({other[1] for other in edges}) <= len(edges)
    is_prose = sum(word.isalpha() and not word.isupper() for word in [row[0], *row[2:]]) > 1
    return relations_repeat and is_prose and not re.fullmatch(_RELATIONS, row[1])
