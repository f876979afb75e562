"""The node task on a graph that is too large for memory, from subgraphs sampled beforehand."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf

from tfgraph.data.graph_data import GraphData, numbered
from tfgraph.data.labels import Labels
from tfgraph.errors import InputError
from tfgraph.graphs.records import Records
from tfgraph.models.export import Outputs, checked_graph
from tfgraph.models.inputs import Inputs
from tfgraph.models.node_encoder import make_encoder
from tfgraph.models.predictors import NodePredictor
from tfgraph.ops.packed import STATE, Packed
from tfgraph.settings.encoder import EncoderSettings
from tfgraph.settings.node import NodeSettings
from tfgraph.tasks.base import Metrics, Share, Task, summed
from tfgraph.tasks.exports import example_graph, graph_signatures
from tfgraph.tasks.objectives import objective_for

DEFAULT_BATCH_SIZE = 128
_RECORDS_TO_SCALE_BY = 512
_EXAMPLES = [tf.TensorSpec([None], tf.string, "examples")]


class RecordNodeTask(Task):
    """Learns each subgraph's root label. Only the roots' labels are held in memory."""

    name = "node"
    settings: NodeSettings

    def __init__(
        self, records: Records, settings: NodeSettings, encoder: EncoderSettings, seed: int = 0
    ) -> None:
        if settings.directed or encoder.node_features not in ("auto", "given"):
            raise InputError("sampled subgraphs go with neither --directed nor --node_features")
        self.records, self.settings, self.encoder, self.seed = records, settings, encoder, seed
        self.batch_size = settings.batch_size or DEFAULT_BATCH_SIZE
        self._graph = tf.function(self._packed, input_signature=_EXAMPLES, autograph=False)
        self._roots = tf.function(records.root_labels, input_signature=_EXAMPLES, autograph=False)
        self.labels, self._rows = self._read_labels()
        self.objective = objective_for(self.labels, self._rows["train"])
        self.monitor = self.objective.monitor
        self._sample = self._sample_of_nodes()
        self.inputs = Inputs.of(self._sample, encoder)
        self._predictor = functools.cache(self._make_predictor)

    def build_model(self) -> NodePredictor:
        encoder = make_encoder(self.encoder, self._sample, len(self.labels.names))
        return NodePredictor(encoder, self.labels.names, self.objective.shift, self.objective.scale)

    def batches(self, epoch: int, share: Share) -> Iterator[Any]:
        @tf.autograph.experimental.do_not_convert
        def parse(examples: tf.Tensor) -> tuple[Packed, tf.Tensor]:
            own = share.of(examples)
            # A replica with no share of the last batch runs one graph, and learns from none.
            some = tf.concat([own, examples[:1]], 0)[: tf.maximum(tf.size(own), 1)]
            return self._graph(some), self._roots(some)[: tf.size(own)]

        shuffled = self.records.serialized("train", np.random.default_rng([self.seed, epoch]))
        parsed = shuffled.batch(self.batch_size).map(parse, tf.data.AUTOTUNE)
        with self.records.errors("train"):
            for graph, labels in parsed.prefetch(2):
                yield graph, tf.constant(self._encode(labels.numpy()))

    def loss(self, model: NodePredictor, batch: Any) -> tuple[tf.Tensor, tf.Tensor]:
        graph, labels = batch
        count = tf.shape(labels)[0]
        return summed(self.objective.losses(_at_roots(model, graph, training=True)[:count], labels))

    def validate(self, model: NodePredictor) -> Metrics:
        return self._scores(model, "valid")

    def report(self, model: NodePredictor) -> dict[str, Any]:
        if not len(truth := self.labels.values[self._rows["test"]]):
            return {}
        baselines = {self.objective.trivial: self.objective.trivial_scores(truth)}
        return {"test": self._scores(model, "test"), "baselines": baselines}

    def signatures(self, model: NodePredictor) -> dict[str, Any]:
        """As for any node model, except that "examples" takes records, and answers for roots."""

        def roots(examples: tf.Tensor) -> Outputs:
            return self.objective.served(_at_roots(model, self._packed(examples)))

        details: dict[str, Any] = {"kind": self.labels.kind, "names": self.labels.names}
        plain = graph_signatures(lambda g: self.objective.served(model(g)), self.inputs, **details)
        return plain | {"examples": tf.function(roots, input_signature=_EXAMPLES, autograph=False)}

    def example_request(self) -> dict[str, Any]:
        return example_graph(self.inputs)

    def _packed(self, examples: tf.Tensor) -> Packed:
        # The sampler's edges lead away from the root, so they are mirrored for it to hear them.
        return checked_graph(**self.records.graphs(examples), directed=tf.constant(False))

    def _in_order(self, part: str, function: Callable[..., tf.Tensor]) -> list[np.ndarray]:
        with self.records.errors(part):
            batches = self.records.serialized(part).batch(self.batch_size).prefetch(2)
            return [function(examples).numpy() for examples in batches]

    def _read_labels(self) -> tuple[Labels, dict[str, np.ndarray]]:
        """The roots' labels, and the rows of them that each part has."""
        parts = {part: self._in_order(part, self._roots) for part in self.records.shards}
        if not parts["train"]:
            raise InputError(f"{self.records.folder}/train*: holds no records")
        raw = self._as_target(np.concatenate([rows for part in parts.values() for rows in part]))
        labels = Labels.from_array(raw, len(raw))
        if not labels.known.all():
            raise InputError(
                f"{self.records.folder}: {np.count_nonzero(~labels.known):,} roots have the label "
                "-1 or NaN; give the sampler labelled seeds only"
            )
        self._classes = np.unique(raw) if labels.kind == "single" else None
        ends = np.cumsum([sum(map(len, batches)) for batches in parts.values()])
        return labels, dict(zip(parts, np.split(np.arange(len(raw)), ends[:-1]), strict=True))

    def _as_target(self, raw: np.ndarray) -> np.ndarray:
        """[roots, columns], in the type that tells `Labels` what --target asks for."""
        raw = raw.reshape(len(raw), int(np.prod(raw.shape[1:])))
        if raw.dtype == object:
            return np.strings.decode(raw.astype(bytes), errors="replace")
        if self.settings.target == "numbers":
            return raw.astype(np.float32)
        return raw.astype(np.int64) if self.settings.target == "classes" else raw

    def _encode(self, raw: np.ndarray) -> np.ndarray:
        values = self._as_target(raw)
        if self._classes is not None:
            values = np.searchsorted(self._classes, values[:, 0])
        return values.astype(self.labels.values.dtype)

    def _sample_of_nodes(self) -> GraphData:
        """The features of some training records, from which the encoder learns their scale."""
        shuffled = self.records.serialized("train", np.random.default_rng(self.seed))
        with self.records.errors("train"):
            graph = self._graph(next(iter(shuffled.batch(_RECORDS_TO_SCALE_BY))))
        if not len(graph["weights"]) and self.encoder.conv != "none":
            raise InputError(f"{self.records.folder}/train*: has no edge in the schema's edge sets")
        features = graph[STATE].numpy()
        none = np.zeros(0, np.int32)
        nodes = {"nodes": numbered(len(features)), "features": features}
        return GraphData(sources=none, targets=none, weights=none, **nodes)

    def _make_predictor(self, model: NodePredictor) -> Any:
        return tf.function(
            lambda examples: _at_roots(model, self._graph(examples)),
            input_signature=_EXAMPLES,
            autograph=False,
        )

    def _scores(self, model: NodePredictor, part: str) -> Metrics:
        if not len(rows := self._rows[part]):
            return {}
        outputs = np.concatenate(self._in_order(part, self._predictor(model)))
        return self.objective.scores(outputs, self.labels.values[rows])


def _at_roots(model: NodePredictor, graph: Packed, training: bool = False) -> tf.Tensor:
    return tf.gather(model(graph, training=training), tf.cumsum(graph["sizes"], exclusive=True))
