"""Recommendation: which items a user will take next, from who has taken what."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfgraph.data.link_folders import UserItems
from tfgraph.data.notes import examples
from tfgraph.errors import InputError
from tfgraph.graphs.pairs import hold_out
from tfgraph.graphs.user_items import UserItemGraph, Wanted
from tfgraph.models.around_encoder import make_smoothing_encoder
from tfgraph.models.inputs import Inputs
from tfgraph.models.links import Recommender
from tfgraph.ops.packed import Packed
from tfgraph.ops.xla import fused
from tfgraph.settings.encoder import EncoderSettings
from tfgraph.settings.link import LinkSettings
from tfgraph.tasks.base import Metrics, Share, Task
from tfgraph.tasks.exports import example_graph
from tfgraph.tasks.hidden_edges import EdgeHider, packed
from tfgraph.tasks.link_exports import ranker_signatures
from tfgraph.tasks.ranking import recommendation_metrics

_MOST_VALIDATED = 4096  # interactions; each one's user is scored against every item


class RecommendationTask(Task):
    """Each step hides some of what users took, and ranks it above a sample of all items.

    At the test the model sees the validation edges too, as it would when in use.
    """

    name = "recommendation"

    def __init__(
        self, data: UserItems, settings: LinkSettings, encoder: EncoderSettings, seed: int = 0
    ) -> None:
        if encoder.node_features not in ("auto", "learned"):
            raise InputError("recommendation learns a vector an item: leave out --node_features")
        self.settings, self.seed, self.monitor = settings, seed, f"ndcg@{settings.k}"
        self.encoder = dataclasses.replace(encoder, node_features="learned")
        self.graph = graph = UserItemGraph(data)
        self.inputs = Inputs("learned", nodes=graph.vectors)
        count = len(graph.taken)
        valid_share = min(settings.valid_share, _MOST_VALIDATED / count)
        shares = [valid_share, settings.test_share if data.test is None else 0]
        parts = hold_out(count, shares, np.random.default_rng(seed))
        train, valid, test = (graph.taken[part] for part in parts)
        self.hider = EdgeHider(graph.joined_by(train), self.inputs, settings)
        self.is_taken = graph.joined_by(train).adjacency().astype(bool)
        self.before_test = np.concatenate([train, valid])
        self.valid = graph.wanted(graph.rows(valid))
        self.test = graph.wanted(graph.rows(test)) if data.test is None else self._given_test(data)

    def _given_test(self, data: UserItems) -> Wanted:
        """What a user has taken already is never recommended, so it is not asked for either."""
        assert data.test is not None
        rows = data.test.join(data.train, ["user", "item"], "anti", maintain_order="left")
        if rows.is_empty():
            raise InputError(f"{data.name}: every row of test is also in train")
        for column, known in (("user", self.graph.users), ("item", self.graph.items)):
            if not rows[column].is_in(known.implode()).any():
                raise InputError(
                    f"{data.name}: no {column} of test ({examples(rows[column].unique().sort())}) "
                    f"is in train ({examples(known)})"
                )
        return self.graph.wanted(rows)

    def build_model(self) -> keras.Model:
        vectors = np.array(self.graph.vectors, object)  # a graph with one node a vector
        data = dataclasses.replace(self.graph.joined_by(self.before_test[:0]), nodes=vectors)
        return Recommender(make_smoothing_encoder(self.encoder, data))

    def batches(self, epoch: int, share: Share) -> Iterator[Any]:
        rng = np.random.default_rng([self.seed, epoch])
        graph, taken = self.hider.hide(rng)
        items = len(self.graph.items)
        sample = rng.choice(items, min(items, self.settings.sampled_items), replace=False)
        sample += len(self.graph.users)
        users, items = share.of(taken).T
        is_taken = self.is_taken[:, sample][users].toarray()
        yield graph, *map(tf.constant, (is_taken, users, items, sample))

    def loss(self, model: keras.Model, batch: Any) -> tuple[tf.Tensor, tf.Tensor]:
        graph, is_taken, *nodes = batch
        states = model.directions(graph, training=True)
        users, items, sample = (tf.gather(states, each) for each in nodes)
        total = _softmax_loss(users / self.settings.temperature, items, sample, is_taken)
        return total, tf.cast(tf.shape(users)[0], tf.float32)

    def validate(self, model: keras.Model) -> Metrics:
        return self._metrics(self.valid, self._ranking(model, self.hider.whole))

    def report(self, model: keras.Model) -> dict[str, Any]:
        if not len(self.test.users):
            return {}
        graph = packed(self.graph.joined_by(self.before_test), self.inputs)
        return {
            "test": self._metrics(self.test, self._ranking(model, graph)),
            "baselines": {"popularity": self._metrics(self.test, self._most_popular)},
        }

    def signatures(self, model: keras.Model) -> dict[str, Any]:
        return ranker_signatures(model)

    def example_request(self) -> dict[str, Any]:
        return example_graph(self.inputs)

    def _metrics(self, wanted: Wanted, rank: Callable[[np.ndarray], np.ndarray]) -> Metrics:
        """A user or an item that only the test has counts as a miss."""
        if not len(wanted.users):
            return {}
        ranked, known = np.full((len(wanted.users), self.settings.k), -1), wanted.users >= 0
        best = rank(wanted.users[known])
        ranked[known, : best.shape[1]] = best
        return recommendation_metrics(ranked, wanted.truth)

    def _ranking(self, model: keras.Model, graph: Packed) -> Callable[[np.ndarray], np.ndarray]:
        return lambda users: model.top_k(graph, users, self.settings.k)[0].numpy()

    def _most_popular(self, users: np.ndarray) -> np.ndarray:
        taken, first, k = self.before_test, len(self.graph.users), self.settings.k
        counts = np.bincount(taken[:, 1] - first, minlength=len(self.graph.items))
        popular = np.argsort(-counts, kind="stable") + first
        adjacency, ranked = self.graph.joined_by(taken).adjacency(), np.full((len(users), k), -1)
        for row, user in zip(ranked, users, strict=True):
            own = adjacency.indices[adjacency.indptr[user] : adjacency.indptr[user + 1]]
            best = np.setdiff1d(popular[: k + len(own)], own, assume_unique=True)[:k]
            row[: len(best)] = best
        return ranked


@fused
def _softmax_loss(users: Any, items: Any, sample: Any, is_taken: Any) -> tf.Tensor:
    """A user's other items are no rivals, as they will be none when recommending."""
    own = tf.reduce_sum(users * items, 1)
    scores = tf.matmul(users, sample, transpose_b=True)
    rivals = tf.reduce_logsumexp(tf.where(is_taken, -1e4, scores), 1)
    return tf.reduce_sum(tf.nn.softplus(rivals - own))
