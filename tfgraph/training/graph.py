"""Runs the graph task: cross-validation for the score, then one more fit for the model."""

import dataclasses
import os
import statistics
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow_gnn as tfgnn
from numpy.typing import ArrayLike
from sklearn.metrics.pairwise import cosine_similarity

from tfgraph.data.files import PathLike
from tfgraph.data.graph_data import GraphData
from tfgraph.data.graph_folders import read_data
from tfgraph.data.labels import Labels
from tfgraph.errors import InputError
from tfgraph.graphs.partition import k_folds, random_split
from tfgraph.models.predictors import GraphPredictor
from tfgraph.ops.packed import pack
from tfgraph.settings.encoder import EncoderSettings
from tfgraph.settings.graph import GRAPH_ENCODER, GRAPH_TRAINING, GraphSettings
from tfgraph.settings.training import TrainingSettings
from tfgraph.tasks.collection import Collection
from tfgraph.tasks.graph import GraphTask
from tfgraph.training.calls import graphs_as_data, open_run, with_options
from tfgraph.training.loop import fit
from tfgraph.training.run import Result, finish, train
from tfgraph.training.run_folder import RunFolder

Graphs = Sequence[tfgnn.GraphTensor] | PathLike


def train_graphs(
    graphs: Graphs,
    labels: ArrayLike | None = None,
    *,
    output: PathLike | None = None,
    **options: Any,
) -> Result:
    """What `tfgraph train graph` does. `result.model.predict(batch)` gives logits or numbers.

    Args:
        graphs: GraphTensors, or a folder of TU files.
        labels: One for each graph, in any of the forms that `train_nodes` takes.
        output: A run folder to write.
        **options: The trainer's other flags, such as `conv="sage"` or `folds=1`.
    """
    defaults = GraphSettings(), GRAPH_ENCODER, GRAPH_TRAINING
    settings, encoder, training = with_options(options, *defaults)
    data = _read(graphs, target=settings.target)
    if labels is not None and data.sizes is not None:
        known = Labels.from_array(labels, len(data.sizes), settings.target)
        data = dataclasses.replace(data, labels=known)
    run = open_run(output, graphs, settings, encoder, training)
    return run_graph_task(data, settings, encoder, training, run)


def embed_graphs(model: GraphPredictor, graphs: Graphs) -> np.ndarray:
    """[graphs, width]: what a model of the graph task pools each graph to."""
    data = _read(graphs, labelled=False)
    sizes = np.array([len(data.nodes)], np.int32) if data.sizes is None else data.sizes
    batches = Collection(pack(model.inputs_spec.graph(data)), sizes).in_chunks(
        np.arange(len(sizes))
    )
    return np.concatenate([model.embed(batch) for batch in batches])


def graph_similarity(
    model: GraphPredictor, graphs: Graphs, others: Graphs | None = None
) -> np.ndarray:
    """[graphs, others]: the cosines of their embeddings. By default `graphs` meet each other."""
    ours = embed_graphs(model, graphs)
    return cosine_similarity(ours, None if others is None else embed_graphs(model, others))


def run_graph_task(
    data: GraphData,
    settings: GraphSettings,
    encoder: EncoderSettings,
    training: TrainingSettings,
    run: RunFolder | None = None,
) -> Result:
    """The metrics are means over the folds. The model is trained last, with no test graphs."""
    task, seed = GraphTask(data, settings, encoder, training.seed), training.seed
    labelled = np.flatnonzero(task.labels.known)
    if settings.folds == 1:
        valid_share = settings.valid_share * (1 - settings.test_share)
        task.use(random_split(task.labels, labelled, valid_share, settings.test_share, seed))
        return train(task, training, run)
    if len(labelled) < settings.folds:
        raise InputError(f"{data.name}: has {len(labelled)} graphs for --folds={settings.folds}")

    folds = []
    for fold, split in enumerate(k_folds(task.labels, settings.folds, settings.valid_share, seed)):
        task.use(split)
        fitted = fit(task, training, run, stage=f"fold_{fold + 1}")
        folds.append(finish(task, fitted, None).metrics)
    task.use(random_split(task.labels, labelled, settings.valid_share, 0, seed))
    model = fit(task, training, run).model
    metrics = _combine(folds, statistics.fmean)
    metrics |= {"test_deviation": _combine(folds, statistics.pstdev)["test"], "folds": folds}
    if run:
        run.finish(task, model, metrics)
    return Result(model, metrics)


def _read(graphs: Graphs, **options: Any) -> GraphData:
    if isinstance(graphs, str | os.PathLike):
        return read_data(graphs, **options)
    return graphs_as_data([graphs] if isinstance(graphs, tfgnn.GraphTensor) else graphs)


def _combine(trees: Sequence[Any], statistic: Any) -> Any:
    """A statistic of each number in like dictionaries."""
    if not isinstance(trees[0], dict):
        return statistic(trees)
    shared = [key for key in trees[0] if all(key in tree for tree in trees)]
    return {key: _combine([tree[key] for tree in trees], statistic) for key in shared}
