"""Tiny tasks for testing the loop and the exports."""

import numpy as np
import scipy.sparse
import tensorflow as tf

import tfgraph
from tfgraph.models.encoders import ENCODERS
from tfgraph.models.export import plain_signature
from tfgraph.ops.pool import pool
from tfgraph.tasks.base import Task

WIDTH, CLASSES = 6, 3


def random_graph(rng, nodes, sparse=False):
    features = rng.normal(size=(nodes, WIDTH)) * (rng.random((nodes, WIDTH)) < 0.6)
    sources, targets = rng.integers(nodes, size=(2, 2 * nodes))
    return tfgraph.from_edges(
        sources,
        targets,
        features=scipy.sparse.csr_array(features) if sparse else features,
        weights=rng.random(2 * nodes),
    )


class NodeToy(Task):
    """Graphs of different sizes, one a step; replicas share out an odd number of its rows."""

    name, monitor = "toy", "score"

    def __init__(self, conv="gcn", sizes=(21,), sparse=False, scores=None, **options):
        rng = np.random.default_rng(0)
        self.graphs = [tfgraph.pack(random_graph(rng, size, sparse)) for size in sizes]
        self.labels = [rng.integers(CLASSES, size=size) for size in sizes]
        self.conv, self.options, self.scores = conv, {"dropout": 0.3} | options, scores
        self.validated = []  # the weights at each validation

    def build_model(self):
        model = ENCODERS[self.conv](8, CLASSES, **self.options)
        model.build({"hidden_state": (None, WIDTH)})
        return model

    def batches(self, epoch, share):
        rng = np.random.default_rng(epoch)
        for index in rng.permutation(len(self.graphs)):
            labels = self.labels[index]
            rows = share.of(rng.permutation(len(labels))[: len(labels) // 4 * 2 + 1])
            yield self.graphs[index], tf.constant(rows), tf.constant(labels[rows])

    def loss(self, model, batch):
        graph, rows, labels = batch
        return summed_loss(tf.gather(model(graph, training=True), rows), labels)

    def validate(self, model):
        self.validated.append(model.get_weights())
        if self.scores is None:
            return {}
        return {"score": self.scores[len(self.validated) - 1]}

    def signatures(self, model):
        return {"serving_default": plain_signature(lambda graph: {"logits": model(graph)}, WIDTH)}

    def example_request(self):
        ends = np.array([[0], [1]], np.int32)
        return {"features": np.ones((2, WIDTH), np.float32), "sources": ends[0], "targets": ends[1]}


class GraphToy(NodeToy):
    """Seven graphs in batches of three, so that the last step leaves a second replica nothing."""

    def __init__(self, conv="sage", **options):
        super().__init__(conv, dropout=0.0, **options)
        rng = np.random.default_rng(0)
        self.graphs = [random_graph(rng, size) for size in range(3, 10)]
        self.labels = rng.integers(CLASSES, size=7)

    def batches(self, epoch, share):
        order = np.random.default_rng(epoch).permutation(7)
        for start in range(0, 7, 3):
            chosen = share.of(order[start : start + 3])
            graphs = tfgraph.batch([self.graphs[index] for index in chosen] or self.graphs[:1])
            yield tfgraph.pack(graphs), tf.constant(self.labels[chosen])

    def loss(self, model, batch):
        graph, labels = batch
        logits = pool(model(graph, training=True), graph["sizes"], ["mean"])["mean"]
        return summed_loss(tf.gather(logits, tf.range(tf.size(labels))), labels)


def summed_loss(logits, labels):
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
    return tf.reduce_sum(losses), tf.cast(tf.size(labels), tf.float32)


def assert_same_weights(one, other, tolerance=0.0):
    for first, second in zip(one, other, strict=True):
        np.testing.assert_allclose(first, second, rtol=0, atol=tolerance)
