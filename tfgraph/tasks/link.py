"""Link prediction: which pairs of nodes have an edge that is missing, or will get one."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import polars as pl
import tensorflow as tf

from tfgraph.data.graph_data import GraphData
from tfgraph.data.labels import places_in
from tfgraph.errors import InputError
from tfgraph.graphs.pairs import NonEdges, distinct_pairs, hold_out, is_among, partly_rewired
from tfgraph.models.around_encoder import make_smoothing_encoder
from tfgraph.models.inputs import Inputs
from tfgraph.models.links import LinkPredictor
from tfgraph.models.paths import COUNTS, Paths, count_paths
from tfgraph.settings.encoder import EncoderSettings
from tfgraph.settings.link import LinkSettings
from tfgraph.tasks.base import Metrics, Share, Task
from tfgraph.tasks.exports import example_graph
from tfgraph.tasks.hidden_edges import EdgeHider, packed, with_pairs
from tfgraph.tasks.link_exports import ranker_signatures
from tfgraph.tasks.ranking import link_metrics


@dataclasses.dataclass(frozen=True, eq=False)
class Trial:
    """Links to find, as many pairs that are not links, and the graph that a model may see."""

    seen: GraphData
    links: np.ndarray
    non_links: np.ndarray


@dataclasses.dataclass(frozen=True, eq=False)
class LinkSplit:
    """A training graph, and the trials held out from it.

    Attributes:
        is_new: For a later snapshot, which nodes of the test graph the training graph lacks.
    """

    train: GraphData
    valid: Trial | None
    test: Trial | None
    is_new: np.ndarray | None = None


def split_links(
    data: GraphData, settings: LinkSettings, seed: int, later: GraphData | None = None
) -> LinkSplit:
    """Holds out pairs, so an edge goes in both directions at once. Directions are ignored.

    Args:
        later: A later snapshot. If given, the test links are its edges that `data` lacks.
    """
    rng = np.random.default_rng(seed)
    pairs, weights = distinct_pairs(data.sources, data.targets, data.weights)
    shares = [settings.valid_share, 0 if later else settings.test_share]
    try:
        kept, *held = hold_out(len(pairs), shares, rng)
        drawn = _non_edges(data, pairs).draw(len(pairs) - len(kept), rng)
    except InputError as error:
        raise InputError(f"{data.name}: {error}") from None
    train = with_pairs(data, pairs[kept], weights[kept])
    valid, test = (
        Trial(train, pairs[part], non_links) if len(part) else None
        for part, non_links in zip(held, np.split(drawn, [len(held[0])]), strict=True)
    )
    if later is None:
        return LinkSplit(train, valid, test)
    test, is_new = _next_snapshot(data, later, rng)
    if valid:
        links = partly_rewired(valid.links, settings.attachment, pairs, rng)
        valid = dataclasses.replace(valid, links=links)
    return LinkSplit(train, valid, test, is_new)


def _next_snapshot(
    data: GraphData, later: GraphData, rng: np.random.Generator
) -> tuple[Trial, np.ndarray]:
    """The model sees the later nodes, joined by the earlier edges."""
    ids = (pl.Series(graph.nodes, dtype=pl.String) for graph in (later, data))
    places = places_in(*ids).fill_null(-1).to_numpy()
    sources, targets = places[data.sources], places[data.targets]
    remain = (sources >= 0) & (targets >= 0)
    earlier, weights = distinct_pairs(sources[remain], targets[remain], data.weights[remain])
    now = distinct_pairs(later.sources, later.targets, later.weights)[0]
    if not len(added := now[~is_among(now, earlier)]):
        raise InputError(f"{later.name}: has no edge that {data.name} lacks")
    non_links = _non_edges(later, np.concatenate([earlier, added])).draw(len(added), rng)
    is_new = ~np.isin(np.arange(len(later.nodes)), places)
    return Trial(with_pairs(later, earlier, weights), added, non_links), is_new


def _non_edges(data: GraphData, pairs: np.ndarray) -> NonEdges:
    return NonEdges(pairs, [len(data.nodes)] if data.sizes is None else data.sizes)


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
        self.non_edges = _non_edges(train, self.hider.pairs)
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
        losses = tf.nn.sigmoid_cross_entropy_with_logits(truth, logits)
        return tf.reduce_sum(losses), tf.cast(tf.size(truth), tf.float32)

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

    def logits(self, model: keras.Model) -> np.ndarray:
        return np.asarray(model.logits(model(self.graph), self.pairs, self.counts))

    def baselines(self) -> dict[str, np.ndarray]:
        return {
            "adamic_adar": self.counts.numpy()[:, COUNTS.index("adamic_adar")],
            "preferential_attachment": Paths(self.graph).degree.numpy()[self.pairs].prod(1),
        }
