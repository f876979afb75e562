"""The tables that `tfgraph predict` writes for link and recommendation exports."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
import tensorflow as tf
from numpy.typing import ArrayLike

from tfgraph.data.graph_data import GraphData
from tfgraph.data.link_folders import read_snapshots, read_user_items
from tfgraph.data.node_tables import ranking_table
from tfgraph.graphs.user_items import UserItemGraph
from tfgraph.serving.graph_export import GraphExport, chosen_rows


def link_table(
    export: str, folder: Path, *, top_k: int, nodes: Sequence[str] | None
) -> pl.DataFrame:
    """Each node's likeliest new links. Of two snapshots, the new one is taken."""
    model = GraphExport(export)
    data = read_snapshots(folder, model.inputs.columns)[-1]
    ids, rows = pl.Series(data.nodes, dtype=pl.String), chosen_rows(data.nodes, nodes, data.name)
    return ranking_table(ids, rows, *_top_k(model, data, rows, top_k))


def recommendation_table(
    export: str, folder: Path, *, top_k: int, nodes: Sequence[str] | None
) -> pl.DataFrame:
    """Each user's best items, among those that the user does not have in `train.*`."""
    model = GraphExport(export)
    graph = UserItemGraph(read_user_items(folder), model.inputs.nodes)
    users = chosen_rows(graph.users.to_numpy(), nodes, graph.name)
    return graph.recommendations(users, *_top_k(model, graph.joined_by(graph.taken), users, top_k))


def _top_k(model: GraphExport, data: GraphData, nodes: np.ndarray, k: int) -> list[np.ndarray]:
    """The partners of `nodes`, and their scores."""
    numbers: dict[str, ArrayLike] = {
        "sources": data.sources,
        "targets": data.targets,
        "sizes": [] if data.sizes is None else data.sizes,
        "nodes": nodes,
        "top_k": min(k, len(data.nodes)),
    }
    outputs = model.module.signatures["top_k"](
        embeddings=tf.constant(model(data)["embeddings"]),
        **{name: tf.constant(values, tf.int32) for name, values in numbers.items()},
    )
    return [outputs[name].numpy() for name in ("partners", "scores")]
