"""Runs the embed and community tasks, whose results on their own graph join the run folder."""

import dataclasses
import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
import tensorflow_gnn as tfgnn
from numpy.typing import ArrayLike
from tensorboard.plugins import projector

from tfgraph.data.files import PathLike
from tfgraph.data.graph_data import GraphData
from tfgraph.data.graph_folders import read_data
from tfgraph.data.labels import Labels
from tfgraph.data.node_tables import node_table
from tfgraph.data.output import write_table
from tfgraph.settings.community import COMMUNITY_ENCODER, COMMUNITY_TRAINING, CommunitySettings
from tfgraph.settings.embed import RECIPES, EmbedSettings
from tfgraph.settings.encoder import EncoderSettings
from tfgraph.settings.training import TrainingSettings
from tfgraph.tasks.community import CommunityTask
from tfgraph.tasks.embed import EmbedTask, InfomaxTask, ProximityTask
from tfgraph.tasks.embed_walks import JaccardTask, SkipGramTask
from tfgraph.tasks.unlabelled import UnlabelledTask
from tfgraph.training.calls import graph_as_data, open_run, with_options
from tfgraph.training.files import write_atomically
from tfgraph.training.loop import fit
from tfgraph.training.run import Result, finish
from tfgraph.training.run_folder import RunFolder

OBJECTIVES: dict[str, type[EmbedTask]] = {
    "infomax": InfomaxTask,
    "proximity": ProximityTask,
    "walks": SkipGramTask,
    "jaccard": JaccardTask,
}


def train_embeddings(
    graph: tfgnn.GraphTensor | PathLike,
    labels: ArrayLike | None = None,
    *,
    output: PathLike | None = None,
    **options: Any,
) -> Result:
    """What `tfgraph train embed` does. `result.model.predict(graph)` gives the embeddings.

    Args:
        graph: A GraphTensor, or a `--data` folder.
        labels: As for `train_nodes`. They only score the result.
        output: A run folder to write.
        **options: The trainer's other flags, such as `objective="walks"` or `dimensions=32`.
    """
    data = _as_data(graph, labels)
    embed, encoder, _ = with_options(options, EmbedSettings(), *RECIPES["infomax"])
    recipe = embed.decided(data.features is not None, encoder).recipe()
    embed, encoder, training = with_options(options, embed, *recipe)
    run = open_run(output, graph, embed, encoder, training)
    return run_embed_task(data, embed, encoder, training, run)


def train_communities(
    graph: tfgnn.GraphTensor | PathLike,
    labels: ArrayLike | None = None,
    *,
    output: PathLike | None = None,
    **options: Any,
) -> Result:
    """What `tfgraph train community` does, with arguments as for `train_embeddings`.

    `result.model.predict(graph).argmax(1)` gives each node's community.
    """
    settings, encoder, training = with_options(
        options, CommunitySettings(), COMMUNITY_ENCODER, COMMUNITY_TRAINING
    )
    data = _as_data(graph, labels)
    run = open_run(output, graph, settings, encoder, training)
    return run_community_task(data, settings, encoder, training, run)


def run_embed_task(
    data: GraphData,
    settings: EmbedSettings,
    encoder: EncoderSettings,
    training: TrainingSettings,
    run: RunFolder | None = None,
) -> Result:
    kind = OBJECTIVES[settings.decided(data.features is not None, encoder).objective]
    return _run(kind(data, settings, encoder, training.seed), training, run, "embeddings.tsv")


def run_community_task(
    data: GraphData,
    settings: CommunitySettings,
    encoder: EncoderSettings,
    training: TrainingSettings,
    run: RunFolder | None = None,
) -> Result:
    task = CommunityTask(data, settings, encoder, training.seed)
    return _run(task, training, run, "communities.tsv")


def _as_data(graph: tfgnn.GraphTensor | PathLike, labels: ArrayLike | None) -> GraphData:
    data = read_data(graph) if isinstance(graph, str | os.PathLike) else graph_as_data(graph)
    if labels is None:
        return data
    return dataclasses.replace(data, labels=Labels.from_array(labels, len(data.nodes)))


def _run(
    task: UnlabelledTask, training: TrainingSettings, run: RunFolder | None, name: str
) -> Result:
    if task.starts_solved:
        training = dataclasses.replace(training, epochs=1, learning_rate=0.0, weight_decay=0.0)
    fitted = fit(task, training, run)
    if run:
        outputs = task.outputs(fitted.model(task.graph))
        table = node_table(task.data.nodes, {key: value.numpy() for key, value in outputs.items()})
        _write(table, run.join(name))
        if "embeddings" in outputs:
            _write_projector(table, task.data, run)
    return finish(task, fitted, run)


def _write_projector(table: pl.DataFrame, data: GraphData, run: RunFolder) -> None:
    """Beside the logs, where TensorBoard looks. Points can be coloured by a node's one class."""
    points = table.select("node")
    if data.labels is not None and data.labels.kind == "single":
        names = np.where(data.labels.known, np.array(data.labels.names)[data.labels.values], "?")
        points = points.with_columns(label=names)
    config = projector.ProjectorConfig()
    config.embeddings.add(tensor_name="nodes", tensor_path="vectors.tsv", metadata_path="nodes.tsv")
    folder = "tensorboard", "train"
    _write(table.drop("node"), run.join(*folder, "vectors.tsv"), header=False)
    _write(points, run.join(*folder, "nodes.tsv"), header=points.width > 1)  # the projector's rule
    write_atomically(run.join(*folder, "projector_config.pbtxt"), str(config))


def _write(table: pl.DataFrame, path: str, header: bool = True) -> None:
    """`write_table`, to any file system that a run folder can be on."""
    with tempfile.TemporaryDirectory() as scratch:
        write_table(table, local := Path(scratch, "table.tsv"), header=header)
        write_atomically(path, local.read_bytes())
