"""Node embeddings without labels. Each objective is one subclass of `EmbedTask`."""

import functools
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from sklearn.preprocessing import normalize

from tfgraph.data.graph_data import GraphData
from tfgraph.errors import InputError
from tfgraph.graphs.pairs import NonEdges, distinct_pairs
from tfgraph.graphs.proximity import proximity_factors
from tfgraph.models.around_encoder import make_smoothing_encoder
from tfgraph.models.embedders import InfomaxEmbedder, LookupTable
from tfgraph.models.export import Outputs
from tfgraph.ops.packed import STATE, with_states
from tfgraph.settings.embed import EmbedSettings
from tfgraph.settings.encoder import EncoderSettings
from tfgraph.tasks.base import Metrics, Share, summed
from tfgraph.tasks.probe import Probe
from tfgraph.tasks.ranking import link_metrics
from tfgraph.tasks.unlabelled import UnlabelledTask

_MOST_SCORED_EDGES = 20_000


class EmbedTask(UnlabelledTask):
    """Trains for a fixed number of epochs, since no label may choose one."""

    name = "embed"

    def __init__(
        self, data: GraphData, settings: EmbedSettings, encoder: EncoderSettings, seed: int = 0
    ) -> None:
        self.settings = settings = settings.decided(data.features is not None, encoder)
        super().__init__(data, encoder, settings.encoder == "table", seed)
        can_probe = settings.probe and data.labels is not None
        self.probe = Probe(data, settings.probe_share, seed) if can_probe else None

    def build_model(self) -> keras.Model:
        if self.is_table:
            return LookupTable(self.inputs, self.settings.dimensions)
        return make_smoothing_encoder(self.encoder, self.data, self.settings.dimensions)

    def outputs(self, result: tf.Tensor) -> Outputs:
        return {"embeddings": result}

    def report(self, model: keras.Model) -> dict[str, Any]:
        """The baselines are the raw features, and random vectors as wide as the embeddings."""
        embeddings = model(self.graph).numpy()
        rng = np.random.default_rng(self.seed)
        baselines = {"random": rng.standard_normal(embeddings.shape, np.float32)}
        if self.data.features is not None:
            baselines["features"] = self.data.features
        scores = {name: self._score(vectors)["test"] for name, vectors in baselines.items()}
        return self._score(embeddings) | {"baselines": scores}

    def _score(self, vectors: Any) -> dict[str, Metrics]:
        scores = self.probe(vectors) if self.probe else {}
        return scores | {"test": scores.get("test", {}) | self._reconstruction(normalize(vectors))}

    def _reconstruction(self, directions: Any) -> Metrics:
        """How well cosines tell the graph's own edges from other pairs. It needs no label."""
        data, rng = self.data, np.random.default_rng(self.seed)
        edges = distinct_pairs(data.sources, data.targets, data.weights)[0]
        non_edges = NonEdges(edges, [len(data.nodes)])
        if not (count := min(len(edges), non_edges.count, _MOST_SCORED_EDGES)):
            return {}
        samples = rng.choice(edges, count, replace=False), non_edges.draw(count, rng)
        near, far = [
            (directions[one] * directions[other]).sum(1)
            for one, other in map(np.transpose, samples)
        ]
        return {"reconstruction_auc": link_metrics(near, far, k=1)["auc"]}


class InfomaxTask(EmbedTask):
    """A critic tells real nodes from those of the same graph with its features shuffled."""

    def build_model(self) -> keras.Model:
        if self.inputs.kind == "constant" and not self.encoder.add_degree:
            raise InputError(
                "--objective=infomax shuffles the features, so they cannot be constant"
            )
        return InfomaxEmbedder(super().build_model())

    def batches(self, epoch: int, share: Share) -> Iterator[Any]:
        size = len(self.data.nodes)
        order = np.random.default_rng([self.seed, epoch]).permutation(size)
        yield self._shuffled(order), tf.constant(share.of(np.arange(size)))

    def _shuffled(self, order: np.ndarray) -> Any:
        states = self.graph[STATE]
        if isinstance(states, tf.SparseTensor):
            indices = tf.stack([tf.gather(order, states.indices[:, 0]), states.indices[:, 1]], 1)
            moved = tf.SparseTensor(indices, states.values, states.dense_shape)
            return tf.sparse.reorder(moved)
        return tf.gather(states, order)

    def loss(self, model: keras.Model, batch: Any) -> tuple[tf.Tensor, tf.Tensor]:
        shuffled, rows = batch
        real = model.local(self.graph, training=True)
        fake = model.local(with_states(self.graph, shuffled), training=True)
        summary = tf.linalg.matvec(model.critic, tf.sigmoid(tf.reduce_mean(real, 0)))
        losses = tf.nn.softplus(-tf.linalg.matvec(real, summary))
        losses += tf.nn.softplus(tf.linalg.matvec(fake, summary))
        return summed(tf.gather(losses, rows))


class ProximityTask(EmbedTask):
    """Least squares between Z Z' and a proximity matrix F F', over all pairs, with neither formed.

    For a table the answer is Z = F, so it starts there.
    """

    @functools.cached_property
    def factors(self) -> np.ndarray:
        return proximity_factors(self.adjacency, self.settings.dimensions, self.seed)

    @property
    def starts_solved(self) -> bool:
        return self.is_table

    def build_model(self) -> keras.Model:
        return self.make_table(self.factors) if self.is_table else super().build_model()

    def batches(self, epoch: int, share: Share) -> Iterator[Any]:
        yield tf.constant(self.factors), tf.constant(share.of(np.arange(len(self.factors))))

    def loss(self, model: keras.Model, batch: Any) -> tuple[tf.Tensor, tf.Tensor]:
        factors, rows = batch
        embeddings = model(self.graph, training=True)
        # With X = [Z, F] and Y = [Z, -F], row i of the error is x_i Y', of square x_i Y'Y x_i'.
        signed = tf.concat([embeddings, -factors], 1)
        own = tf.gather(tf.concat([embeddings, factors], 1), rows)
        return summed(tf.reduce_sum(own @ tf.matmul(signed, signed, transpose_a=True) * own, 1))
