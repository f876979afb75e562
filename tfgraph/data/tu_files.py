"""Collections of graphs in TUDataset's text format: no headers, a row an item, ids from 1."""

import dataclasses
import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import polars as pl
import scipy.sparse

from tfgraph.data.graph_data import GraphData, numbered
from tfgraph.data.labels import Labels, in_natural_order, labels_from_rows, places_in
from tfgraph.data.node_features import read_numbers
from tfgraph.data.tables import Table, open_table
from tfgraph.errors import InputError

PARTS = (
    "A",
    "graph_indicator",
    "graph_labels",
    "graph_attributes",
    "node_labels",
    "node_attributes",
)
ONE_HOT = "label="  # begins the name of each column that stands for a node label


def find_prefix(folder: Path) -> str | None:
    """The NAME of a folder's NAME_A.txt."""
    matches = (re.fullmatch(r"(?i)([^.].*)_A\.txt(\.\w+)?", path.name) for path in folder.iterdir())
    prefixes = sorted({match[1] for match in matches if match})
    if len(prefixes) > 1:
        raise InputError(f"{folder}: holds both {prefixes[0]} and {prefixes[1]}; keep one")
    return prefixes[0] if prefixes else None


def read_collection(
    folder: Path, files: Mapping[str, Path | None], target: str | None
) -> GraphData:
    """Reads `files`, by their `PARTS`. Labels are left out if `target` is None."""
    tables = {part: open_table(path) for part, path in files.items() if path}
    if "graph_indicator" not in tables:
        raise InputError(f"{folder}: needs NAME_graph_indicator.txt beside NAME_A.txt")
    owners = _read_owners(tables["graph_indicator"])
    sizes = np.bincount(owners).astype(np.int32)
    sources, targets = _read_edges(tables["A"], owners)
    features, columns = _read_features(tables, len(owners))
    return GraphData(
        nodes=numbered(len(owners), first=1),
        sources=sources,
        targets=targets,
        weights=np.ones(len(sources), np.float32),
        features=features,
        columns=columns,
        sizes=sizes,
        labels=_read_labels(tables, len(sizes), target) if target else None,
        name=str(folder),
        notes=(f"TU files: {len(sizes):,} graphs, {len(owners):,} nodes, {len(sources):,} edges",),
    )


def _read_integers(table: Table, *names: str) -> pl.DataFrame:
    rows = table.read({name: place for place, name in enumerate(names)}, required=names)
    return rows.with_columns(table.numbers(rows, name, pl.Int64()) for name in names)


def _read_owners(table: Table) -> np.ndarray:
    """Each node's graph, from 0."""
    rows = _read_integers(table, "graph")
    step = pl.col("graph") - pl.col("graph").shift(fill_value=0)
    cause = "graphs must be numbered 1, 2, 3 and so on in order, but this is {graph}"
    table.refuse(rows, ~step.is_between(0, 1) | (pl.col("graph") < 1), cause)
    return rows["graph"].to_numpy() - 1


def _read_edges(table: Table, owners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair once, without self-pairs."""
    rows, size = _read_integers(table, "source", "target"), len(owners)
    outside = pl.any_horizontal(~pl.col("source", "target").is_between(1, size))
    table.refuse(rows, outside, f"the edge {{source}}, {{target}} is not within nodes 1 to {size}")
    ends = np.sort(rows.select("source", "target").to_numpy() - 1).T.astype(np.int32)
    across = pl.Series(owners[ends[0]] != owners[ends[1]])
    table.refuse(rows, across, "the edge {source}, {target} joins two graphs")
    pairs = scipy.sparse.csr_array((ends[0] != ends[1], tuple(ends)), (size, size))
    return pairs.nonzero()


def _read_features(
    tables: Mapping[str, Table], size: int
) -> tuple[np.ndarray | None, tuple[str, ...]]:
    """One-hot node labels, then node attributes."""
    blocks, columns = [], []
    if table := tables.get("node_labels"):
        labels = _read_column(table, size, "nodes")["label"]
        names = in_natural_order(labels.unique())
        blocks.append(places_in(names, labels).to_numpy()[:, None] == np.arange(len(names)))
        columns += [ONE_HOT + name for name in names]
    if table := tables.get("node_attributes"):
        blocks.append(_read_matrix(table, size, "nodes"))
        columns += [f"attribute {place + 1}" for place in range(blocks[-1].shape[1])]
    return np.hstack(blocks, dtype=np.float32) if blocks else None, tuple(columns)


def _read_labels(tables: Mapping[str, Table], size: int, target: str) -> Labels | None:
    """The graphs' labels, or their attributes if they have none or numbers are asked for."""
    labels, attributes = tables.get("graph_labels"), tables.get("graph_attributes")
    if attributes and (target == "numbers" or not labels):
        return Labels.from_array(_read_matrix(attributes, size, "graphs"), size)
    if not labels:
        return None
    if labels.width > 1:  # a column of 0 and 1 for each class
        flags = Labels.from_array(_read_matrix(labels, size, "graphs"), size)
        if np.isin(flags.values, (0, 1)).all() and target != "numbers":
            return dataclasses.replace(flags, kind="multi", values=flags.values > 0)
        return flags
    rows = _read_column(labels, size, "graphs").with_row_index("item")
    return labels_from_rows(labels, rows, size, target)


def _read_column(table: Table, size: int, items: str) -> pl.DataFrame:
    rows = table.read({"label": 0}, required=["label"], ragged=True)
    _require_rows(table, rows.height, size, items)
    return rows


def _read_matrix(table: Table, size: int, items: str) -> np.ndarray:
    values = read_numbers(table, list(range(table.width)))[1]
    _require_rows(table, len(values), size, items)
    return values


def _require_rows(table: Table, rows: int, size: int, items: str) -> None:
    if rows != size:
        raise InputError(f"{table.path}: has {rows:,} rows for {size:,} {items}")
