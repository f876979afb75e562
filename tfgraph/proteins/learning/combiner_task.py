"""Teaching the combiner on organisms that the GNN and the voters were kept from.

On their own training organisms both are overconfident, and a combiner fitted there would be too.
"""

import dataclasses
from collections.abc import Iterator, Sequence
from typing import Any

import keras
import numpy as np
import polars as pl
import tensorflow as tf

from tfgraph.proteins.learning.subject import Subject, request_tensors
from tfgraph.proteins.model import FunctionModel
from tfgraph.proteins.model.combiner import make_combiner
from tfgraph.proteins.model.evidence import FEATURES, Evidence, domain_vote
from tfgraph.proteins.organism import Organism
from tfgraph.tasks.base import Share, Task, summed

# The ways in which an organism may arrive: the share of its proteins that are annotated, whether
# it has a domain file, and how many of its proteins to learn from.
_SITUATIONS = [((0.0, 0.0), True, 4800), ((0.3, 1.0), True, 3000), ((0.02, 0.3), True, 1000)]
_SITUATIONS += [((0.2, 1.0), False, 500)]
_WITHOUT_EDGES = 0.04  # training networks have no lone proteins, but users' files do
# Processes make up most pairs, so the others are drawn more often: function, process, component.
_DRAWS = np.array([6, 1, 2])
# With nothing known, a target is drawn this far to the domain vote. For molecular function that
# transfers better than what the few training organisms' curators happened to record.
_VOTE_PULL = np.array([0.25, 0, 0], np.float16)
_BATCH, _FEWEST_STEPS = 4096, 100


@dataclasses.dataclass(frozen=True)
class Examples:
    features: np.ndarray  # [pairs, FEATURES], float16
    labels: np.ndarray
    aspects: np.ndarray


class Rehearsal:
    """Gathers the evidence that `model`'s GNN gives about held-out organisms."""

    def __init__(self, model: FunctionModel, seed: int) -> None:
        self.model, self.random = model, np.random.default_rng(seed)
        specs = [model.numbered_request, tf.TensorSpec([None]), tf.TensorSpec([None, 3], tf.bool)]
        self._pairs = tf.function(self._trace_pairs, input_signature=specs, autograph=False)

    def examples(self, subject: Subject, available: np.ndarray, share: float) -> Iterator[Examples]:
        """Examples from `share` of the usual number of proteins."""
        for known_range, has_domains, count in _SITUATIONS:
            organism = self._as_it_may_arrive(subject.organism, known_range, has_domains)
            chosen = np.zeros_like(subject.has_aspect)
            rows = self.random.permutation(subject.annotated)[: round(count * share)]
            chosen[rows] = subject.has_aspect[rows]
            request = request_tensors(organism, self.model)
            proteins, terms, features = (t.numpy() for t in self._pairs(request, available, chosen))
            if not len(proteins):
                continue
            aspects = self.model.catalogue.aspects[terms]
            labels = subject.labels[proteins, terms].astype(np.float16)
            if organism.annotations.is_empty():
                labels += _VOTE_PULL[aspects] * (domain_vote(features) - labels)
            yield Examples(features, labels, aspects)

    def _trace_pairs(self, request: Any, available: tf.Tensor, chosen: tf.Tensor) -> Any:
        model = self.model
        query = model.reader.read(request)
        evidence = Evidence(query, model.gnn, model.voters, model.catalogue.aspects, available)
        return evidence.map_pairs(
            lambda proteins, terms, features, _: (proteins, terms, tf.cast(features, tf.float16)),
            tf.TensorSpec([None, FEATURES], tf.float16),
            chosen=chosen,
        )

    def _as_it_may_arrive(
        self, organism: Organism, known_range: tuple[float, float], has_domains: bool
    ) -> Organism:
        size = len(organism.proteins)
        known = np.flatnonzero(self.random.random(size) < self.random.uniform(*known_range))
        linked = self.random.random(size) >= _WITHOUT_EDGES
        edges = linked[organism.sources] & linked[organism.targets]
        return dataclasses.replace(
            organism,
            annotations=organism.annotations.filter(pl.col("protein").is_in(known.tolist())),
            domains=organism.domains if has_domains else organism.domains.clear(),
            **{name: getattr(organism, name)[edges] for name in ("sources", "targets", "weights")},
        )


class CombinerTask(Task):
    """Plain logistic loss, which is what makes the scores probabilities."""

    name = "combiner"

    def __init__(self, examples: Sequence[Examples], seed: int) -> None:
        self.features = np.concatenate([part.features for part in examples])
        self.labels = np.concatenate([part.labels for part in examples])
        aspects = np.concatenate([part.aspects for part in examples])
        self.lots = np.repeat(np.arange(len(aspects), dtype=np.int32), _DRAWS[aspects])
        self.seed = seed

    def build_model(self) -> keras.Model:
        return make_combiner()

    def batches(self, epoch: int, share: Share) -> Iterator[Any]:
        order = np.random.default_rng([self.seed, epoch]).permutation(self.lots)[: len(self.labels)]
        size = min(_BATCH, len(order))
        steps = max(len(order) // size, _FEWEST_STEPS)
        for rows in np.resize(order, (steps, size)):
            rows = share.of(rows)
            yield tf.constant(self.features.take(rows, axis=0)), tf.constant(self.labels[rows])

    def loss(self, model: keras.Model, batch: Any) -> tuple[tf.Tensor, tf.Tensor]:
        features, labels = (tf.cast(part, tf.float32) for part in batch)
        logits = model(features)
        labels = tf.broadcast_to(labels[:, None], tf.shape(logits))  # each member learns alone
        losses = tf.reduce_mean(tf.nn.sigmoid_cross_entropy_with_logits(labels, logits), 1)
        return summed(losses)
