"""Classes or numbers for whole graphs."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tfgraph.data.graph_data import GraphData, Split
from tfgraph.errors import InputError
from tfgraph.models.export import Outputs
from tfgraph.models.feeding import relaxed_spec
from tfgraph.models.inputs import Inputs
from tfgraph.models.node_encoder import make_encoder
from tfgraph.models.predictors import GraphPredictor
from tfgraph.models.traces import Traces
from tfgraph.ops.packed import Packed, pack
from tfgraph.settings.encoder import EncoderSettings
from tfgraph.settings.graph import GraphSettings
from tfgraph.tasks.base import Metrics, Share, Task, summed
from tfgraph.tasks.collection import Collection, ranges
from tfgraph.tasks.exports import example_graph, graph_signatures
from tfgraph.tasks.objectives import objective_for


class GraphTask(Task):
    """Learns the labels of a collection's graphs. Call `use` before each fit."""

    name = "graph"
    settings: GraphSettings
    split: Split

    def __init__(
        self, data: GraphData, settings: GraphSettings, encoder: EncoderSettings, seed: int = 0
    ) -> None:
        if data.sizes is None:
            raise InputError(f"{data.name}: is one graph, and this task needs TU files of many")
        if data.labels is None:
            raise InputError(f"{data.name}: needs NAME_graph_labels.txt or its graph_attributes")
        if encoder.node_features == "learned":
            raise InputError("learned node vectors cannot transfer from one graph to another")
        self.data, self.labels, self.settings = data, data.labels, settings
        self.encoder, self.seed = encoder, seed
        self.inputs = Inputs.of(data, encoder)
        self.sizes, self._whole = data.sizes, pack(self.inputs.graph(data))
        self._predictor = functools.cache(_make_predictor)

    def use(self, split: Split) -> None:
        """Chooses the graphs of the next fit."""
        if not len(split.train):
            raise InputError(f"{self.data.name}: has too few labelled graphs to train on")
        self.split, self.objective = split, objective_for(self.labels, split.train)
        self.monitor = "log_likelihood" if self.labels.kind == "single" else self.objective.monitor
        self._predictor.cache_clear()

    def build_model(self) -> GraphPredictor:
        nodes = ranges(np.cumsum([0, *self.sizes]), self.split.train)
        model = GraphPredictor(
            make_encoder(self.encoder, self.data.subgraph(nodes)),
            self.labels.names,
            self.objective.shift,
            self.objective.scale,
            readouts=self.settings.readout,
            typical_size=len(nodes) / len(self.split.train),
        )
        # What is prepared depends on no trained weight, so any model of this split will do.
        self._graphs = Collection(model.prepare(self._whole), self.sizes)
        return model

    def batches(self, epoch: int, share: Share) -> Iterator[Any]:
        order = np.random.default_rng([self.seed, epoch]).permutation(self.split.train)
        for graphs in map(
            share.of, np.array_split(order, -(-len(order) // self.settings.batch_size))
        ):
            yield self._graphs.batch(graphs), tf.constant(self.labels.values[graphs])

    def loss(self, model: GraphPredictor, batch: Any) -> tuple[tf.Tensor, tf.Tensor]:
        graph, labels = batch
        return summed(self.objective.losses(model(graph, training=True), labels))

    def validate(self, model: GraphPredictor) -> Metrics:
        return self._scores(model, self.split.valid)

    def report(self, model: GraphPredictor) -> dict[str, Any]:
        if not len(test := self.split.test):
            return {}
        trivial = self.objective.trivial_scores(self.labels.values[test])
        return {"test": self._scores(model, test), "baselines": {self.objective.trivial: trivial}}

    def signatures(self, model: GraphPredictor) -> dict[str, Any]:
        def outputs_of(graph: Packed) -> Outputs:
            embeddings = model.embed(graph)
            return self.objective.served(model.head(embeddings)) | {"embeddings": embeddings}

        kind, names = self.labels.kind, self.labels.names
        return graph_signatures(outputs_of, self.inputs, kind=kind, names=names)

    def example_request(self) -> dict[str, Any]:
        return example_graph(self.inputs)

    def _scores(self, model: GraphPredictor, graphs: np.ndarray) -> Metrics:
        if not len(graphs):
            return {}
        outputs = list(map(self._predictor(model), self._graphs.in_chunks(graphs)))
        return self.objective.scores(np.concatenate(outputs), self.labels.values[graphs])


def _make_predictor(model: GraphPredictor) -> Traces:
    return Traces(tf.function(lambda graph: model(graph), autograph=False), relaxed_spec)
