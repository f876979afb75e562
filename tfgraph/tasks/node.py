"""Classes or numbers for the nodes of one graph, trained on the whole graph at once."""

import dataclasses
import functools
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import tensorflow as tf

from tfgraph.data.graph_data import GraphData, Split
from tfgraph.data.labels import Labels
from tfgraph.errors import InputError
from tfgraph.graphs.partition import random_split
from tfgraph.models.inputs import Inputs
from tfgraph.models.node_encoder import make_encoder
from tfgraph.models.predictors import NodePredictor
from tfgraph.ops.packed import Packed, pack
from tfgraph.settings.encoder import EncoderSettings
from tfgraph.settings.node import NodeSettings
from tfgraph.tasks.base import Metrics, Share, Task, summed
from tfgraph.tasks.exports import example_graph, graph_signatures
from tfgraph.tasks.objectives import objective_for

# Consistency: the epochs over which its weight rises, and how much the targets are sharpened.
_WARM_UP_EPOCHS, _TEMPERATURE = 50, 0.5
_FEW_LABELS, _CONSISTENCY = 0.1, 2.0


class NodeTask(Task):
    """Learns the labels of the training nodes. `seed` draws the split, if `data` has none."""

    name = "node"
    settings: NodeSettings

    def __init__(
        self, data: GraphData, settings: NodeSettings, encoder: EncoderSettings, seed: int = 0
    ) -> None:
        self.data, self.settings, self.seed = data, settings, seed
        self.labels = _node_labels(data)
        self.split = split = _labelled_split(data, self.labels, settings, seed)
        self.objective = objective_for(self.labels, split.train)
        self.monitor = self.objective.monitor
        l2 = encoder.l2 + settings.prior / len(split.train)
        self.encoder = dataclasses.replace(encoder, l2=l2)
        # The graph as it is seen in training, and the training nodes' places in it.
        self.seen, self.train_rows = data, split.train
        if settings.inductive:
            if encoder.node_features == "learned":
                raise InputError("learned node vectors cannot transfer to --inductive's new nodes")
            kept = np.setdiff1d(np.arange(len(data.nodes)), np.union1d(split.valid, split.test))
            self.seen, self.train_rows = data.subgraph(kept), np.searchsorted(kept, split.train)
        self.inputs = Inputs.of(self.seen, encoder)
        self.consistency = self._consistency() if self.labels.kind == "single" else 0.0
        self._batches: dict[Share, dict[str, Any]] = {}
        self._predictor = functools.cache(self.make_predictor)

    def build_model(self) -> NodePredictor:
        encoder = make_encoder(self.encoder, self.seen, len(self.labels.names))
        self._model = NodePredictor(
            encoder, self.labels.names, self.objective.shift, self.objective.scale
        )
        return self._model

    def batches(self, epoch: int, share: Share) -> Iterable[Any]:
        if share not in self._batches:
            self._batches[share] = {
                "rows": tf.constant(share.of(self.train_rows), tf.int32),
                "labels": tf.constant(self.labels.values[share.of(self.split.train)]),
            }
        weight = self.consistency * min(1, epoch / _WARM_UP_EPOCHS)
        return [self._batches[share] | {"consistency": tf.constant(weight, tf.float32)}]

    def loss(self, model: NodePredictor, batch: Any) -> tuple[tf.Tensor, tf.Tensor]:
        outputs = model(self._seen_graph, training=True)
        losses = self.objective.losses(tf.gather(outputs, batch["rows"]), batch["labels"])
        if self.consistency:
            losses += batch["consistency"] * _disagreement(outputs, model(self._seen_graph))
        return summed(losses)

    def validate(self, model: NodePredictor) -> Metrics:
        return self._scores(model, self.split.valid)

    def report(self, model: NodePredictor) -> dict[str, Any]:
        if not len(test := self.split.test):
            return {}
        truth = self.labels.values[test]
        vote = self.objective.outputs_for(self._neighbour_vote(test))
        baselines = {
            self.objective.trivial: self.objective.trivial_scores(truth),
            "neighbour_vote": self.objective.scores(vote, truth),
        }
        return {"test": self._scores(model, test), "baselines": baselines}

    def signatures(self, model: NodePredictor) -> dict[str, Any]:
        return graph_signatures(
            lambda graph: self.objective.served(model(graph)),
            self.inputs,
            kind=self.labels.kind,
            names=self.labels.names,
        )

    def example_request(self) -> dict[str, Any]:
        return example_graph(self.inputs)

    def make_predictor(self, model: NodePredictor) -> Callable[[np.ndarray], np.ndarray]:
        """A function from nodes of the whole graph to their outputs, under the current weights."""
        graph = self._seen_graph if self.seen is self.data else self._prepared(self.data)
        predict = tf.function(lambda: model(graph), autograph=False).get_concrete_function()
        return lambda nodes: predict().numpy()[nodes]

    def _consistency(self) -> float:
        if self.settings.consistency is not None:
            return self.settings.consistency
        return _CONSISTENCY * (len(self.train_rows) < _FEW_LABELS * len(self.seen.nodes))

    @functools.cached_property
    def _seen_graph(self) -> Packed:
        return self._prepared(self.seen)

    def _prepared(self, data: GraphData) -> Packed:
        # What is prepared depends on no trained weight, so any of this task's models will do.
        with tf.init_scope():
            return self._model.prepare(pack(self.inputs.graph(data)))

    def _scores(self, model: NodePredictor, nodes: np.ndarray) -> Metrics:
        if not len(nodes):
            return {}
        return self.objective.scores(self._predictor(model)(nodes), self.labels.values[nodes])

    def _neighbour_vote(self, nodes: np.ndarray) -> np.ndarray:
        """The mean label of the training nodes that send to each node, or else of them all."""
        links = self.data.adjacency()[nodes][:, self.split.train]
        votes = links @ self.objective.targets(self.labels.values[self.split.train])
        tie_break = 1e-6
        return (votes + tie_break * self.objective.mean) / (links.sum(axis=1)[:, None] + tie_break)


def _disagreement(noisy: tf.Tensor, clean: tf.Tensor) -> tf.Tensor:
    """How far all nodes' classes under dropout are from their sharpened ones without it."""
    targets = tf.stop_gradient(tf.nn.softmax(clean / _TEMPERATURE))
    return tf.reduce_mean(tf.reduce_sum(tf.square(tf.nn.softmax(noisy) - targets), 1))


def _node_labels(data: GraphData) -> Labels:
    if data.sizes is not None:
        raise InputError(f"{data.name}: is a collection of graphs; use `tfgraph train graph`")
    if data.labels is None:
        raise InputError(f"{data.name}: needs labels.tsv, with the columns node and label")
    return data.labels


def _labelled_split(data: GraphData, labels: Labels, settings: NodeSettings, seed: int) -> Split:
    """The given split's labelled nodes, with some held out to validate if it names none."""
    if data.split is None:
        known = np.flatnonzero(labels.known)
        split = random_split(labels, known, settings.valid_share, settings.test_share, seed)
    else:
        split = Split(*(part[labels.known[part]] for part in vars(data.split).values()))
        if not len(split.valid):
            inner = random_split(labels, split.train, settings.valid_share, 0, seed)
            split = dataclasses.replace(inner, test=split.test)
    if not len(split.train):
        raise InputError(f"{data.name}: no training node has a label")
    return split
