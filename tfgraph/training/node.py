"""Runs the node task, for the trainer and for Python callers."""

import dataclasses
import os
from typing import Any

import numpy as np
import tensorflow_gnn as tfgnn
from numpy.typing import ArrayLike

from tfgraph.data.files import PathLike
from tfgraph.data.graph_data import GraphData, Split
from tfgraph.data.graph_folders import read_data
from tfgraph.data.labels import Labels
from tfgraph.errors import InputError
from tfgraph.settings.encoder import EncoderSettings
from tfgraph.settings.node import NODE_ENCODER, NODE_TRAINING, NodeSettings
from tfgraph.settings.training import TrainingSettings
from tfgraph.tasks.node import NodeTask
from tfgraph.tasks.node_sampled import SampledNodeTask
from tfgraph.training.calls import graph_as_data, open_run, with_options
from tfgraph.training.loop import fit
from tfgraph.training.run import Result, finish, train
from tfgraph.training.run_folder import RunFolder

# Learned vectors cannot transfer, so they must validate this much better than degrees do.
_CLEARLY_BETTER = 0.05


def train_nodes(
    graph: tfgnn.GraphTensor | PathLike,
    labels: ArrayLike | None = None,
    *,
    split: tuple[ArrayLike, ArrayLike, ArrayLike] | None = None,
    output: PathLike | None = None,
    **options: Any,
) -> Result:
    """What `tfgraph train node` does. `result.model.predict(graph)` gives logits or numbers.

    Args:
        graph: A GraphTensor, or a `--data` folder.
        labels: [nodes] classes, with -1 for unknown; [nodes, classes] of 0 and 1, as integers or
            booleans; or floats to regress on, with NaN for unknown.
        split: The training, validation and test nodes, each as indices or as a mask.
        output: A run folder to write.
        **options: The trainer's other flags, such as `conv="sage"` or `epochs=50`.
    """
    settings, encoder, training = with_options(options, NodeSettings(), NODE_ENCODER, NODE_TRAINING)
    if isinstance(graph, str | os.PathLike):
        data = read_data(graph, directed=settings.directed, target=settings.target)
    else:
        data = graph_as_data(graph)
    if labels is not None:
        known = Labels.from_array(labels, len(data.nodes), settings.target)
        data = dataclasses.replace(data, labels=known)
    if split is not None:
        data = dataclasses.replace(data, split=_as_split(split, len(data.nodes)))
    run = open_run(output, graph, settings, encoder, training)
    return run_node_task(data, settings, encoder, training, run)


def run_node_task(
    data: GraphData,
    settings: NodeSettings,
    encoder: EncoderSettings,
    training: TrainingSettings,
    run: RunFolder | None = None,
) -> Result:
    """For a graph without features, validation chooses between degrees and learned vectors."""
    kind = SampledNodeTask if settings.batch_size else NodeTask
    task = kind(data, settings, encoder, training.seed)
    is_open = data.features is None and encoder.node_features == "auto" and not settings.inductive
    if not (is_open and len(task.split.valid)):
        return train(task, training, run)

    fitted, note = fit(task, training, run), "Nodes start from their one-hot degree."
    learned = dataclasses.replace(encoder, node_features="learned")
    rival_task = kind(data, settings, learned, training.seed)
    rival = fit(rival_task, training, run, stage="learned")
    if rival.valid[task.monitor] > fitted.valid[task.monitor] + _CLEARLY_BETTER:
        task, fitted = rival_task, rival
        note = "Nodes start from learned vectors, which beat degrees but cannot transfer."
    return finish(task, fitted, run, notes=[note])


def _as_split(parts: tuple[ArrayLike, ...], size: int) -> Split:
    try:
        indices = [np.unique(np.arange(size)[part]) for part in parts]  # type: ignore[index]
    except IndexError as error:
        raise InputError(f"`split` must hold masks or indices of {size} nodes: {error}") from None
    if len(indices) != 3 or len(np.unique(np.concatenate(indices))) < sum(map(len, indices)):
        raise InputError("`split` must be three parts that share no node: train, valid and test.")
    return Split(*indices)
