"""Training the GNN on some organisms, and validating it on others."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from scipy.sparse import csr_array

from tfgraph.ops.gradients import custom_gradient
from tfgraph.proteins.learning.subject import Subject
from tfgraph.proteins.metrics import cafa_scores, mean_fmax
from tfgraph.proteins.model import FunctionModel, votes
from tfgraph.proteins.model.gnn import TermNetwork
from tfgraph.proteins.model.query import Query
from tfgraph.proteins.predictor import score_matrix
from tfgraph.proteins.scores import raise_ancestors
from tfgraph.tasks.base import Metrics, Share, Task

_VALIDATION_PROTEINS = 1000  # of each organism
_FEWEST_STEPS = 12  # in an epoch, so that little data still gets enough updates


class GnnTask(Task):
    """Each step runs the GNN over one organism, and learns from a sample of its proteins.

    Args:
        train: Organisms, by their place in the model's catalogue.
        available: 1 for each organism of the catalogue that validation may draw on.
        start: Sets the first weights, when they are not to be random.
    """

    name, monitor = "function", "fmax"
    # About the noise of a validation. Later weights have settled, as the last GNN's will have.
    tolerance = 0.005

    def __init__(
        self,
        model: FunctionModel,
        train: dict[int, Subject],
        valid: Sequence[Subject],
        available: np.ndarray,
        seed: int,
        start: Callable[[TermNetwork], None] | None = None,
    ) -> None:
        self.model, self.train, self.valid, self.available = model, train, valid, available
        self.seed, self.start, self.settings = seed, start, model.settings
        self.terms = model.gnn.term_bias.shape[0]
        self.aspects = model.catalogue.aspects[: self.terms]
        self.labels = {place: s.labels[:, : self.terms] for place, s in train.items()}
        self.frequencies = {
            place: model.voters.term_frequency(
                tf.one_hot(place, len(available)), model.catalogue.aspects
            )
            for place in train
        }

    def build_model(self) -> TermNetwork:
        gnn = self.model.new_gnn()
        if gnn.embedding_vectors:
            rows = np.concatenate([subject.query.embeddings for subject in self.train.values()])
            gnn.embedding_mean.assign(rows[rows.any(axis=1)].mean(axis=0))
        if self.start:
            self.start(gnn)
        return gnn

    def batches(self, epoch: int, share: Share) -> Iterator[Any]:
        random = np.random.default_rng([self.seed, epoch])
        steps: list[tuple[int, np.ndarray]] = []
        while len(steps) < _FEWEST_STEPS:
            for place, subject in self.train.items():
                proteins = random.permutation(subject.annotated)
                parts = np.array_split(proteins, -(-len(proteins) // self.settings.batch_size))
                steps += [(place, part) for part in parts]
        for index in random.permutation(len(steps)):
            place, rows = steps[index][0], share.of(steps[index][1])
            query = self.train[place].query
            labels = self.labels[place][rows].toarray()
            yield (
                query.graph,
                query.embeddings,
                self.frequencies[place],
                *map(tf.constant, (rows, labels, self.train[place].has_aspect[rows])),
            )

    def loss(self, model: TermNetwork, batch: Any) -> tuple[tf.Tensor, tf.Tensor]:
        graph, embeddings, frequency, rows, labels, has_aspect = batch
        logits = model.logits(model(graph, embeddings, rows, training=True), frequency)
        # An aspect in which a protein has no term is unknown, not false.
        has_aspect = tf.cast(has_aspect, tf.float32)
        total = _cross_entropy(logits, labels, tf.gather(has_aspect, self.aspects, axis=1))
        return total, tf.reduce_sum(tf.reduce_max(has_aspect, 1))

    def validate(self, model: TermNetwork) -> Metrics:
        results = []
        for subject in self.valid:
            rows = np.random.default_rng(0).permutation(subject.annotated)[:_VALIDATION_PROTEINS]
            scores = self.scores(model, subject.query, rows)
            results.append(cafa_scores(scores, subject.truth[rows], self.model.catalogue.ontology))
        metrics = {"fmax": float(np.mean([mean_fmax(r) for r in results]))} if results else {}
        for aspect in sorted(set().union(*results)):
            metrics[f"fmax_{aspect}"] = float(
                np.mean([r[aspect].fmax for r in results if aspect in r])
            )
        return metrics

    def scores(self, gnn: TermNetwork, query: Query, rows: np.ndarray) -> csr_array:
        """What the GNN alone predicts for `rows`, over the terms of the ontology."""
        voters, catalogue = self.model.voters, self.model.catalogue
        likeness = votes.likeness(query, voters, self.available)
        frequency = votes.expected_frequency(voters, likeness, catalogue.aspects)
        logits = gnn.logits(gnn(query.graph, query.embeddings, rows), frequency)
        best, ranks = tf.math.top_k(tf.sigmoid(logits), min(self.terms, 200))
        terms = catalogue.ranked[ranks.numpy()]
        matrix = score_matrix(terms, best.numpy(), len(catalogue.ontology.terms))
        return raise_ancestors(matrix, catalogue.ontology)


@custom_gradient
def _cross_entropy(logits: tf.Tensor, labels: tf.Tensor, weights: tf.Tensor) -> Any:
    """The weighted sum. Written out, it needs one sigmoid; autodiff takes three times as long."""
    labels = tf.cast(labels, tf.float32)
    errors = tf.sigmoid(logits) - labels
    total = -tf.reduce_sum(weights * tf.math.log(1 + 1e-7 - tf.abs(errors)))
    return total, lambda upstream: (errors * weights * upstream, None, None)
