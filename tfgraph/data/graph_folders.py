"""Reads a `--data` folder. docs/node-tasks.md describes its files."""

import dataclasses
from pathlib import Path

import numpy as np
import polars as pl

from tfgraph.data import tu_files
from tfgraph.data.files import PathLike
from tfgraph.data.graph_data import GraphData, Split, numbered
from tfgraph.data.labels import in_natural_order, labels_from_rows, places_in
from tfgraph.data.networks import read_network
from tfgraph.data.node_features import NodeFeatures, read_node_features
from tfgraph.data.notes import examples
from tfgraph.data.tables import open_table, read_table
from tfgraph.errors import InputError

_PARTS = {"train": 0, "training": 0, "val": 1, "valid": 1, "validation": 1, "test": 2}
_UNKNOWN_LABELS = ("na", "nan", "n/a", "#n/a")


def read_data(
    folder: PathLike, *, directed: bool = False, target: str = "auto", labelled: bool = True
) -> GraphData:
    """Reads `edges.*` and any `features.*`, `nodes.*`, `labels.*` and `split.*`, or TU files.

    Args:
        directed: Whether to take the edges as given. TU graphs are always undirected.
        target: Whether labels are "classes" or "numbers"; "auto" goes by their values.
        labelled: Whether to read the labels and the split at all.
    """
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder}: {'is not a' if folder.exists() else 'no such'} folder")
    if prefix := tu_files.find_prefix(folder):
        files = {part: find_file(folder, f"{prefix}_{part}") for part in tu_files.PARTS}
        return tu_files.read_collection(folder, files, target if labelled else None)
    if not (edges := find_file(folder, "edges") or find_file(folder, "network")):
        found = examples(sorted(path.name for path in folder.iterdir()), 5) or "nothing"
        raise InputError(f"{folder}: needs edges.tsv or TU files (NAME_A.txt), but holds {found}")

    network = read_network(edges, directed=directed)
    labels, split = (find_file(folder, name) if labelled else None for name in ("labels", "split"))
    label_rows = _read_labels(labels) if labels else None
    split_rows = read_table(split, ["node|id", "split"]) if split else None
    mentions = {edges: pl.Series(network.nodes, dtype=pl.String)}
    for path, rows in ((labels, label_rows), (split, split_rows)):
        if path and rows is not None:
            mentions[path] = rows["node"]
    nodes, features = nodes_and_features(folder, mentions)

    places = places_in(nodes, mentions[edges]).to_numpy()
    sources, targets = places[network.sources], places[network.targets]
    if not directed:
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
    data = GraphData(
        nodes=nodes.to_numpy(),
        sources=sources,
        targets=targets,
        weights=network.weights,
        directed=directed,
        features=features.values,
        columns=features.columns,
        name=str(folder),
        notes=network.notes,
    )
    if labels and label_rows is not None:
        rows = label_rows.with_columns(item=places_in(nodes, label_rows["node"]))
        read = labels_from_rows(open_table(labels), rows, len(nodes), target)
        data = dataclasses.replace(data, labels=read)
    if split and split_rows is not None:
        data = dataclasses.replace(data, split=_as_split(split, split_rows, nodes))
    return data


def find_file(folder: Path, stem: str) -> Path | None:
    """The one file called `stem`, with any extension and in any letter case."""
    start = f"{stem.lower()}."
    found = sorted(path for path in folder.iterdir() if f"{path.name.lower()}.".startswith(start))
    if len(found) > 1:
        raise InputError(f"{folder}: holds both {found[0].name} and {found[1].name}; keep one")
    return found[0] if found else None


def _read_labels(path: Path) -> pl.DataFrame:
    """Without the rows whose label is empty or NA."""
    spellings = {"node": ["node", "id"], "label": ["label", "class", "value", "target", "y"]}
    table = open_table(path, [name for names in spellings.values() for name in names])
    rows = table.read(
        table.locate(spellings), required=["node"], ragged=table.layout.separator == "\t"
    )
    return rows.filter(~pl.col("label").str.to_lowercase().is_in(_UNKNOWN_LABELS))


def nodes_and_features(
    folder: Path, mentions: dict[Path, pl.Series]
) -> tuple[pl.Series, NodeFeatures]:
    """The nodes in the order of the features' rows, given the ids in each file, edges first."""
    matrix, listing = find_file(folder, "features"), find_file(folder, "nodes")
    features = read_node_features(matrix) if matrix else NodeFeatures(None)
    if matrix and features.nodes is not None:
        nodes, lack = features.nodes, f"has no row in {matrix.name}"
    elif listing:
        rows = read_table(listing, ["node|id"])
        again = ~pl.col("node").is_first_distinct()
        open_table(listing).refuse(rows, again, "lists the node {node!r} again")
        nodes, lack = rows["node"], f"is not in {listing.name}"
        if matrix and (count := features.values.shape[0]) != len(nodes):
            raise InputError(
                f"{matrix}: has {count:,} rows for the {len(nodes):,} of {listing.name}"
            )
    elif matrix:
        nodes = pl.Series(numbered(features.values.shape[0]), dtype=pl.String)
        lack = (
            f"is not a row number of {matrix.name} (0 to {len(nodes) - 1}); "
            "for other ids, list each row's in nodes.tsv"
        )
    else:
        in_edges = next(iter(mentions.values()))
        for path, ids in mentions.items():
            if len(ids) and 2 * ids.is_in(in_edges.implode()).sum() < len(ids):
                strangers = ids.filter(~ids.is_in(in_edges.implode()))
                raise InputError(
                    f"{path}: most ids ({examples(strangers)}) are not among the edges' "
                    f"({examples(in_edges)}); if they are isolated, list all nodes in nodes.tsv"
                )
        return in_natural_order(pl.concat(mentions.values()).unique()), features
    for path, ids in mentions.items():
        if len(strangers := ids.filter(~ids.is_in(nodes.implode()))):
            raise InputError(f"{path}: the node {examples(strangers, 1)} {lack}")
    return nodes, features


def _as_split(path: Path, rows: pl.DataFrame, nodes: pl.Series) -> Split:
    table = open_table(path)
    part = pl.col("split").str.to_lowercase().replace_strict(_PARTS, default=None)
    rows = rows.with_columns(part=part, item=places_in(nodes, rows["node"]))
    table.refuse(rows, pl.col("part").is_null(), "the split {split!r} is not train, val or test")
    rows = rows.unique(["item", "part"], keep="first", maintain_order=True)
    table.refuse(rows, ~pl.col("item").is_first_distinct(), "puts {node!r} in a second split")
    return Split(*(rows.filter(part=part)["item"].sort().to_numpy() for part in range(3)))
