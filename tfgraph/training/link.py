"""Runs link prediction and recommendation, for the trainer and for Python callers."""

import dataclasses
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import tensorflow_gnn as tfgnn

from tfgraph.data.files import PathLike
from tfgraph.data.graph_data import GraphData
from tfgraph.data.link_folders import UserItems, read_snapshots, read_user_items
from tfgraph.errors import InputError
from tfgraph.graphs.user_items import UserItemGraph
from tfgraph.models.links import Recommender
from tfgraph.settings import link as defaults
from tfgraph.settings.encoder import EncoderSettings
from tfgraph.settings.link import LinkSettings
from tfgraph.settings.training import TrainingSettings
from tfgraph.tasks.link import LinkTask
from tfgraph.tasks.link_split import split_links
from tfgraph.tasks.recommendation import RecommendationTask
from tfgraph.training.calls import graphs_as_data, open_run, with_options
from tfgraph.training.run import Result, train
from tfgraph.training.run_folder import RunFolder


def train_links(
    graph: tfgnn.GraphTensor | PathLike,
    *,
    later: tfgnn.GraphTensor | None = None,
    output: PathLike | None = None,
    **options: Any,
) -> Result:
    """What `tfgraph train link` does with a graph. `result.model` is a `LinkPredictor`.

    Args:
        graph: A GraphTensor, or a `--data` folder.
        later: A later snapshot to test on, which numbers its new nodes after the others.
        output: A run folder to write.
        **options: The trainer's other flags, such as `conv="sage"` or `epochs=50`.
    """
    link, encoder, training = with_options(
        options, LinkSettings(), defaults.LINK_ENCODER, defaults.LINK_TRAINING
    )
    is_folder = isinstance(graph, str | os.PathLike)
    graphs = read_snapshots(graph) if is_folder else [graphs_as_data([graph])]
    if later is not None:
        graphs = [graphs[0], graphs_as_data([later])]
    run = open_run(output, graph, link, encoder, training)
    return run_link_task(graphs, link, encoder, training, run)


def train_recommender(
    taken: pd.DataFrame | pl.DataFrame | PathLike,
    *,
    test: pd.DataFrame | pl.DataFrame | None = None,
    output: PathLike | None = None,
    **options: Any,
) -> Result:
    """What `tfgraph train link` does with users and items. Ask `recommend` with its model.

    Args:
        taken: A table with the columns `user` and `item`, or a `--data` folder.
        test: Another such table. Without any, `test_share` of `taken` is held out.
        output, **options: As for `train_links`.
    """
    link, encoder, training = with_options(options, *defaults.RECOMMENDATION)
    data = _as_user_items(taken)
    if test is not None:
        data = dataclasses.replace(data, test=_as_user_items(test).train)
    run = open_run(output, taken, link, encoder, training)
    return run_recommendation_task(data, link, encoder, training, run)


def recommend(
    model: Recommender, taken: pd.DataFrame | pl.DataFrame | PathLike, k: int = 10
) -> pl.DataFrame:
    """The `user`, `rank`, `item` and `score` of the `k` best new items for each user of `taken`."""
    graph = UserItemGraph(_as_user_items(taken), model.inputs_spec.nodes)
    users = np.arange(len(graph.users))
    best = model.top_k(model.inputs_spec.graph(graph.joined_by(graph.taken)), users, k)
    return graph.recommendations(users, *(part.numpy() for part in best))


def run_link_task(
    snapshots: Sequence[GraphData],
    settings: LinkSettings,
    encoder: EncoderSettings,
    training: TrainingSettings,
    run: RunFolder | None = None,
) -> Result:
    """`snapshots` is the graph to learn from, and then any later one to test on."""
    split = split_links(snapshots[0], settings, training.seed, *snapshots[1:])
    return train(LinkTask(split, settings, encoder, training.seed), training, run)


def run_recommendation_task(
    data: UserItems,
    settings: LinkSettings,
    encoder: EncoderSettings,
    training: TrainingSettings,
    run: RunFolder | None = None,
) -> Result:
    return train(RecommendationTask(data, settings, encoder, training.seed), training, run)


def _as_user_items(table: Any) -> UserItems:
    if isinstance(table, str | os.PathLike):
        return read_user_items(table)
    if not {"user", "item"} <= set(columns := getattr(table, "columns", ())):
        raise InputError(f"The table needs the columns user and item. Received: {list(columns)}")
    rows = pl.DataFrame(table[["user", "item"]]).cast(pl.String)
    if rows.is_empty() or any(column.has_nulls() for column in rows):
        raise InputError("The table needs rows, and each needs a user and an item.")
    return UserItems(train=rows)
