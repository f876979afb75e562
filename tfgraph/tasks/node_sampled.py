"""The node task on sampled mini-batches, with exact inference."""

import functools
import itertools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_gnn as tfgnn

from tfgraph.data.graph_data import GraphData
from tfgraph.errors import InputError
from tfgraph.graphs.build import NODES
from tfgraph.graphs.sampling import NeighbourSampler
from tfgraph.models.blocks import LayerByLayer, as_blocks, run_blocks
from tfgraph.models.predictors import NodePredictor
from tfgraph.ops.xla import length
from tfgraph.settings.encoder import EncoderSettings
from tfgraph.settings.node import NodeSettings
from tfgraph.tasks.base import Share, summed
from tfgraph.tasks.node import NodeTask
from tfgraph.tasks.read_ahead import read_ahead

_THREADS = 2  # one alone falls behind a step that keeps every core busy


class SampledNodeTask(NodeTask):
    """Each step sees `batch_size` training nodes and a sample of what they depend on."""

    def __init__(
        self, data: GraphData, settings: NodeSettings, encoder: EncoderSettings, seed: int = 0
    ) -> None:
        if encoder.propagation:
            raise InputError("--propagation needs the whole graph, so not --batch_size")
        super().__init__(data, settings, encoder, seed)
        fanouts = settings.fanouts(encoder.layers)
        self.sampler = NeighbourSampler(
            self.seen.adjacency(),
            self.inputs.features(self.seen),
            [0] * encoder.layers if encoder.conv == "none" else fanouts,
        )
        self._train_labels = tf.constant(self.labels.values[self.split.train])
        self._steps = -(-len(self.train_rows) // settings.batch_size)
        # Each share's batches of all later epochs, so that sampling runs ahead across their ends.
        self._streams: dict[tuple[Share, int], Iterator[Any]] = {}

    def batches(self, epoch: int, share: Share) -> Iterator[Any]:
        stream = self._streams.pop((share, epoch), None)
        if stream is None:
            self._streams = {key: each for key, each in self._streams.items() if key[0] != share}
            stream = self._stream(epoch, share)
        yield from itertools.islice(stream, self._steps)
        self._streams[share, epoch + 1] = stream

    def loss(self, model: NodePredictor, batch: Any) -> tuple[tf.Tensor, tf.Tensor]:
        count = length(batch["labels"])
        outputs = model.rescale(run_blocks(model.encoder, batch["blocks"], count, training=True))
        return summed(self.objective.losses(outputs, batch["labels"]))

    def make_predictor(self, model: NodePredictor) -> Callable[[np.ndarray], np.ndarray]:
        whole = self.sampler.adjacency, self.sampler.features
        if self.seen is not self.data:
            whole = self.data.adjacency(), self.inputs.features(self.data)
        infer = LayerByLayer(model.encoder, *whole)
        return lambda nodes: model.rescale(infer(nodes)).numpy()

    def _stream(self, first_epoch: int, share: Share) -> Iterator[Any]:
        @functools.lru_cache(2)
        def batches_of(epoch: int) -> list[tuple[np.ndarray, int]]:
            """Of nearly equal size, since a tiny last one would take a noisy step."""
            random = np.random.default_rng([self.seed, epoch])
            parts = np.array_split(random.permutation(self.train_rows), self._steps)
            return [(share.of(seeds), int(random.integers(1 << 62))) for seeds in parts]

        def batch_at(step: int) -> tuple[np.ndarray, int]:
            return batches_of(step // self._steps)[step % self._steps]

        steps = range(first_epoch * self._steps, sys.maxsize)
        turns = [steps[thread::_THREADS] for thread in range(_THREADS)]
        return read_ahead([self.sampler.dataset(own, batch_at, self._as_batch) for own in turns])

    def _as_batch(self, sample: tfgnn.GraphTensor) -> dict[str, Any]:
        seeds = sample.node_sets[NODES]["id"][: sample.context["reached"][0, 0]]
        places = tf.searchsorted(tf.constant(self.train_rows, tf.int32), seeds)
        return {"blocks": tuple(as_blocks(sample)), "labels": tf.gather(self._train_labels, places)}
