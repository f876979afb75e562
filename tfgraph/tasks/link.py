"""Link prediction: which pairs of nodes have an edge that is missing, or will get one."""

import functools
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfgraph.graphs.pairs import partly_rewired
from tfgraph.models.around_encoder import make_smoothing_encoder
from tfgraph.models.inputs import Inputs
from tfgraph.models.links import LinkPredictor
from tfgraph.models.paths import COUNTS, Paths, count_paths
from tfgraph.settings.encoder import EncoderSettings
from tfgraph.settings.link import LinkSettings
from tfgraph.tasks.base import Metrics, Share, Task, summed
from tfgraph.tasks.exports import example_graph
from tfgraph.tasks.hidden_edges import EdgeHider, packed
from tfgraph.tasks.link_exports import ranker_signatures
from tfgraph.tasks.link_split import LinkSplit, Trial, non_edges_of
from tfgraph.tasks.ranking import link_metrics


class LinkTask(Task):
    """Each step hides some training edges and tells them from as many random pairs.

    Those pairs avoid the training edges alone. Avoiding held-out edges would give them away.
    """

    name, monitor = "link", "auc"

    def __init__(
        self, split: LinkSplit, settings: LinkSettings, encoder: EncoderSettings, seed: int = 0
    ) -> None:
        self.split, self.settings, self.encoder, self.seed = split, settings, encoder, seed
        train = split.train
        self.inputs = Inputs.of(train, encoder)
        self.hider = EdgeHider(train, self.inputs, settings)
        self.non_edges = non_edges_of(train, self.hider.pairs)
        self.valid, self.test = (
            trial and _PackedTrial(trial, self.inputs) for trial in (split.valid, split.test)
        )

    def build_model(self) -> keras.Model:
        return LinkPredictor(make_smoothing_encoder(self.encoder, self.split.train))

    def batches(self, epoch: int, share: Share) -> Iterator[Any]:
        rng = np.random.default_rng([self.seed, epoch])
        graph, links = self.hider.hide(rng)
        if self.split.is_new is not None:
            links = partly_rewired(links, self.settings.attachment, self.hider.pairs, rng)
        pairs = np.concatenate([links, self.non_edges.draw(len(links), rng, distinct=False)])
        truth = np.repeat(np.array([1, 0], np.float32), len(links))
        pairs, truth = tf.constant(share.of(pairs)), tf.constant(share.of(truth))
        yield graph, pairs, count_paths(graph, pairs), truth

    def loss(self, model: keras.Model, batch: Any) -> tuple[tf.Tensor, tf.Tensor]:
        graph, pairs, counts, truth = batch
        logits = model.logits(model(graph, training=True), pairs, counts)
        return summed(tf.nn.sigmoid_cross_entropy_with_logits(truth, logits))

    def validate(self, model: keras.Model) -> Metrics:
        if not self.valid:
            return {}
        links, non_links = np.split(self.valid.logits(model), 2)
        return link_metrics(links, non_links, self.settings.k)

    def report(self, model: keras.Model) -> dict[str, Any]:
        if not self.test:
            return {}
        pairs, baselines = self.test.pairs, self.test.baselines().items()
        return {
            "test": self._test_metrics(pairs, self.test.logits(model)),
            "baselines": {name: self._test_metrics(pairs, scores) for name, scores in baselines},
        }

    def signatures(self, model: keras.Model) -> dict[str, Any]:
        return ranker_signatures(model)

    def example_request(self) -> dict[str, Any]:
        return example_graph(self.inputs)

    def _test_metrics(self, pairs: np.ndarray, scores: np.ndarray) -> Metrics:
        """For a snapshot, also the AUC among earlier nodes and that of pairs with a new one."""
        links, non_links = np.split(scores, 2)
        metrics = link_metrics(links, non_links, self.settings.k)
        if self.split.is_new is not None:
            has_new = self.split.is_new[pairs].any(1).reshape(2, -1)
            for name, chosen in (("auc_old_nodes", ~has_new), ("auc_new_nodes", has_new)):
                if chosen.any(1).all():
                    metrics[name] = link_metrics(links[chosen[0]], non_links[chosen[1]], 1)["auc"]
        return metrics


class _PackedTrial:
    """A trial as tensors, with its links first."""

    def __init__(self, trial: Trial, inputs: Inputs) -> None:
        self.graph = packed(trial.seen, inputs)
        self.pairs = np.concatenate([trial.links, trial.non_links])
        self.counts = count_paths(self.graph, self.pairs)
        self._predictor = functools.cache(self._make_predictor)

    def logits(self, model: keras.Model) -> np.ndarray:
        return np.asarray(self._predictor(model)())

    def _make_predictor(self, model: keras.Model) -> Any:
        return tf.function(
            lambda: model.logits(model(self.graph), self.pairs, self.counts), autograph=False
        )

    def baselines(self) -> dict[str, np.ndarray]:
        return {
            "adamic_adar": self.counts.numpy()[:, COUNTS.index("adamic_adar")],
            "preferential_attachment": Paths(self.graph).degree.numpy()[self.pairs].prod(1),
        }
