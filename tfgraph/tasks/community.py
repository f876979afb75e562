"""Communities: groups of nodes with more edges among them than their degrees would suggest."""

from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from tfgraph.data.graph_data import GraphData
from tfgraph.graphs import clustering
from tfgraph.models.around_encoder import make_smoothing_encoder
from tfgraph.models.export import Outputs
from tfgraph.ops.packed import STATE
from tfgraph.settings.community import CommunitySettings
from tfgraph.settings.encoder import EncoderSettings
from tfgraph.tasks.base import Metrics, Share
from tfgraph.tasks.unlabelled import UnlabelledTask

_GUIDED_EPOCHS = 50
_MOST_EDGES_FOR_BASELINE = 1_000_000  # NetworkX's Louvain takes minutes and gigabytes beyond


class CommunityTask(UnlabelledTask):
    """Maximises the modularity of soft assignments S, as DMoN does (arXiv:2006.16904):

        Q = mean over the edges (u, v) of S_u . S_v - resolution * |mean over their ends of S|^2

    From a random start that ends in poor optima, so the first epochs are guided by a k-means
    clustering, which also settles the number of communities. Without features the model is a
    table. For the method "spectral" it is a table of that answer.
    """

    name, monitor = "community", "modularity"

    def __init__(
        self, data: GraphData, settings: CommunitySettings, encoder: EncoderSettings, seed: int = 0
    ) -> None:
        has_features = data.features is not None or encoder.node_features != "auto"
        super().__init__(data, encoder, settings.method != "modularity" or not has_features, seed)
        self.settings = settings
        self.guide = self._first_clustering()
        self.edges = np.stack([data.sources, data.targets], 1)
        self.weights = data.weights / data.weights.mean()

    @property
    def starts_solved(self) -> bool:
        return self.settings.method != "modularity"

    def _first_clustering(self) -> np.ndarray:
        count, resolution = self.settings.communities, self.settings.resolution
        if self.inputs.kind != "given":
            return clustering.spectral_clustering(self.adjacency, count, resolution, self.seed)
        states = self.graph[STATE]  # scaled as the encoder scales them
        if isinstance(states, tf.SparseTensor):
            features = csr_array(
                (states.values, tuple(states.indices.numpy().T)), tuple(states.shape)
            )
        else:
            features = states.numpy()
        return clustering.feature_clustering(self.adjacency, features, count, resolution, self.seed)

    def build_model(self) -> keras.Model:
        count = int(self.guide.max()) + 1
        if not self.is_table:
            return make_smoothing_encoder(self.encoder, self.data, count)
        certainty = 30 if self.starts_solved else 1
        return self.make_table(certainty * np.eye(count, dtype=np.float32)[self.guide])

    def batches(self, epoch: int, share: Share) -> Iterator[Any]:
        order = np.arange(len(self.edges))
        if size := self.settings.batch_size:
            np.random.default_rng([self.seed, epoch]).shuffle(order)
        guidance = 0 if self.is_table else max(1 - epoch / _GUIDED_EPOCHS, 0)
        for batch in np.array_split(order, -(-len(order) // size) if size else 1):
            parts = self.edges[share.of(batch)], self.weights[share.of(batch)], self.guide
            yield *map(tf.constant, parts), tf.constant(guidance, tf.float32)

    def loss(self, model: keras.Model, batch: Any) -> tuple[tf.Tensor, tf.Tensor]:
        edges, weights, guide, guidance = batch
        logits = model(self.graph, training=True)
        memberships = tf.nn.softmax(logits)
        ends = tf.gather(memberships, edges)
        inside = tf.reduce_sum(weights * tf.reduce_sum(ends[:, 0] * ends[:, 1], 1))
        volumes = tf.linalg.matvec(memberships, self.graph["degree"], transpose_a=True)
        by_chance = tf.reduce_sum(tf.square(volumes / tf.reduce_sum(volumes)))
        astray = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(guide, logits))
        count = tf.cast(tf.size(weights), tf.float32)
        return count * (self.settings.resolution * by_chance + guidance * astray) - inside, count

    def outputs(self, result: tf.Tensor) -> Outputs:
        return {"communities": tf.argmax(result, 1, tf.int32), "memberships": tf.nn.softmax(result)}

    def validate(self, model: keras.Model) -> Metrics:
        return {"modularity": self._modularity(self._communities(model))}

    def report(self, model: keras.Model) -> dict[str, Any]:
        baselines = {}
        if len(self.edges) <= _MOST_EDGES_FOR_BASELINE:
            found = clustering.louvain(self.adjacency, self.settings.resolution, self.seed)
            baselines["louvain"] = self._scores(found)
        return {"test": self._scores(self._communities(model)), "baselines": baselines}

    def _communities(self, model: keras.Model) -> np.ndarray:
        return np.argmax(model(self.graph), 1)

    def _modularity(self, communities: np.ndarray) -> float:
        return clustering.modularity(self.adjacency, communities, self.settings.resolution)

    def _scores(self, communities: np.ndarray) -> Metrics:
        """With the agreement with the nodes' classes, if each has at most one."""
        scores = {}
        if (labels := self.data.labels) and labels.kind == "single":
            both = labels.values[labels.known], communities[labels.known]
            scores = {"nmi": normalized_mutual_info_score(*both), "ari": adjusted_rand_score(*both)}
        count = len(np.unique(communities))
        return scores | {"modularity": self._modularity(communities), "communities": count}
