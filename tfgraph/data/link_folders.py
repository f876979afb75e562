"""Reads the `--data` folders of the link task. docs/link-prediction.md describes their files."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
import scipy.sparse

from tfgraph.data.domains import read_domains
from tfgraph.data.files import PathLike
from tfgraph.data.graph_data import GraphData
from tfgraph.data.graph_folders import find_file, nodes_and_features, read_data
from tfgraph.data.labels import places_in
from tfgraph.data.networks import Network, read_network
from tfgraph.data.notes import examples
from tfgraph.data.tables import read_table
from tfgraph.errors import InputError


@dataclasses.dataclass(frozen=True, eq=False, kw_only=True)
class UserItems:
    """Who has used what. Ids are text, and a user may share one with an item.

    Attributes:
        train, test: Frames of `user` and `item`.
    """

    train: pl.DataFrame
    test: pl.DataFrame | None = None
    name: str = "the interactions"


def has_user_items(folder: PathLike) -> bool:
    folder = Path(folder)
    return folder.is_dir() and bool(find_file(folder, "train")) and not find_file(folder, "edges")


def read_user_items(folder: PathLike) -> UserItems:
    """Reads `train.*`, and `test.*` if it is there."""
    if not has_user_items(folder):
        raise InputError(f"{folder}: needs train.tsv, with the columns user and item")
    parts = {
        stem: read_table(path, ["user|user_id", "item|item_id"]).drop("line")
        for stem in ("train", "test")
        if (path := find_file(Path(folder), stem))
    }
    return UserItems(train=parts["train"], test=parts.get("test"), name=str(folder))


def read_snapshots(folder: PathLike, domains: Sequence[str] = ()) -> list[GraphData]:
    """The graphs of `old.*` and `new.*`, or else the one graph of any `--data` folder.

    Without `features.*`, a file `domains.*` gives the nodes one feature a domain.

    Args:
        domains: Those features, in order. By default the domains that the first graph has.
    """
    folder = Path(folder)
    old, new = (find_file(folder, stem) if folder.is_dir() else None for stem in ("old", "new"))
    if old and new:
        graphs = _read_pair(folder, {new: read_network(new), old: read_network(old)})[::-1]
    elif lone := old or new:
        raise InputError(f"{folder}: has {lone.name}, but snapshots need both old.tsv and new.tsv")
    else:
        graphs = [read_data(folder, labelled=False)]
    if graphs[0].features is None and (path := find_file(folder, "domains")):
        return _with_domains(graphs, path, domains)
    return graphs


def _read_pair(folder: Path, networks: dict[Path, Network]) -> list[GraphData]:
    ids = {path: pl.Series(network.nodes, dtype=pl.String) for path, network in networks.items()}
    nodes, features = nodes_and_features(folder, ids)
    return [
        GraphData(
            nodes=network.nodes,
            sources=network.sources,
            targets=network.targets,
            weights=network.weights,
            features=None
            if features.values is None
            else features.values[places_in(nodes, ids[path]).to_numpy()],
            columns=features.columns,
            name=str(path),
            notes=network.notes,
        )
        for path, network in networks.items()
    ]


def _with_domains(graphs: list[GraphData], path: Path, domains: Sequence[str]) -> list[GraphData]:
    read = read_domains(path)
    columns = pl.Series(domains, dtype=pl.String)
    results: list[GraphData] = []
    for graph in graphs:
        nodes = pl.Series(graph.nodes, dtype=pl.String)
        rows = read.pairs.with_columns(row=places_in(nodes, read.pairs["id"])).drop_nulls("row")
        if rows.is_empty():
            raise InputError(
                f"{path}: none of its ids ({examples(read.pairs['id'].unique().sort())}) is a node "
                f"of {graph.name} ({examples(nodes)})"
            )
        columns = columns if len(columns) else rows["value"].unique().sort()
        rows = rows.with_columns(column=places_in(columns, rows["value"])).drop_nulls("column")
        if rows.is_empty():
            raise InputError(f"{path}: has none of the model's features ({examples(columns)})")
        entries = np.ones(rows.height, np.float32), (rows["row"], rows["column"])
        features = scipy.sparse.csr_array(entries, (len(nodes), len(columns)))
        notes = graph.notes + (() if results else read.notes)
        results.append(
            dataclasses.replace(graph, features=features, columns=tuple(columns), notes=notes)
        )
    return results
