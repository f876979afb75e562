"""Samples the K-hop computation graphs of a few nodes, at a cost unrelated to the graph's size.

A sample is a GraphTensor whose nodes are the seeds, then those first reached at hop 1, and so on.
Edge set "hop_1" leads into the seeds, "hop_2" into every node within one hop, and so on. The
context's "reached" counts the nodes within 0 to K hops. Nodes carry their "id", and the "degree"
and "loop_gap" that they have in the whole graph, so that normalisation is that of the whole graph.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import scipy.sparse
import tensorflow as tf
import tensorflow_gnn as tfgnn

from tfgraph.graphs import build
from tfgraph.graphs.buffers import aligned_rows

ALL = -1
Arrays = dict[str, Any]


class NeighbourSampler:
    """Draws up to a fan-out of each node's senders, every one with the same probability.

    A node's draw depends on the key and the hop alone, and not on the other nodes of its batch.

    Args:
        adjacency: [N, N] weights with receivers as rows, without repeated entries.
        features: [N, width], an array or a CSR array.
        fanouts: For each hop from the seeds; `ALL` takes every sender.
    """

    def __init__(
        self, adjacency: scipy.sparse.csr_array, features: Any, fanouts: Sequence[int]
    ) -> None:
        self.adjacency, self.features, self.fanouts = adjacency, features, tuple(fanouts)
        self.degree = adjacency.sum(axis=1).astype(np.float32)
        self.loop_gap = (adjacency.diagonal() == 0).astype(np.float32)

    def dataset(
        self,
        steps: range,
        batch_at: Callable[[int], tuple[np.ndarray, int]],
        convert: Callable[[tfgnn.GraphTensor], Any] = lambda sample: sample,
    ) -> tf.data.Dataset:
        """A GraphTensor for each step, for one reader at a time.

        Args:
            batch_at: Gives a step's distinct seed nodes and its random key.
            convert: Applied to each. Unlike a further `map`, this does not copy the features.
        """
        scratch = self.scratch()
        template = self.sample(np.zeros(0, np.int32), 0, scratch)
        like = tf.nest.flatten(template)

        def draw(step: np.int64) -> list[np.ndarray]:
            return list(tf.nest.flatten(self.sample(*batch_at(int(step)), scratch)))

        @tf.autograph.experimental.do_not_convert
        def assemble(step: tf.Tensor) -> Any:
            parts = tf.numpy_function(draw, [step], [tf.as_dtype(array.dtype) for array in like])
            for part, array in zip(parts, like, strict=True):
                part.set_shape([None, *array.shape[1:]])
            return convert(self.as_graph(tf.nest.pack_sequence_as(template, parts)))

        options = tf.data.Options()
        options.autotune.enabled = False  # which would prefetch as much as it saw fit
        options.threading.private_threadpool_size = 1  # Python would hold up a thread of the step
        numbers = tf.data.Dataset.range(steps.start, steps.stop, steps.step)
        return numbers.map(assemble).with_options(options)

    def scratch(self) -> np.ndarray:
        """Working space for `sample`, which leaves it as it found it. One for each thread."""
        return np.full(self.adjacency.shape[0], -1, np.int32)

    def sample(self, seeds: np.ndarray, key: int, scratch: np.ndarray) -> Arrays:
        """The arrays of one sample. `scratch` holds each reached node's place meanwhile."""
        nodes, hops, reached = seeds.astype(np.int32), [], [len(seeds)]
        scratch[nodes] = np.arange(len(nodes))
        for hop, fanout in enumerate(self.fanouts):
            receivers, senders, weights = self._draw(nodes, fanout, key * len(self.fanouts) + hop)
            nodes = np.concatenate([nodes, _number_new(senders, scratch, len(nodes))])
            hops.append((scratch[senders], receivers, weights))
            reached.append(len(nodes))
        scratch[nodes] = -1
        return {
            "nodes": {"id": nodes, "degree": self.degree[nodes], "loop_gap": self.loop_gap[nodes]},
            "states": _rows(self.features, nodes),
            "hops": hops,
            "reached": np.array(reached, np.int32),
        }

    def as_graph(self, sample: Arrays) -> tfgnn.GraphTensor:
        size, states = tf.size(sample["nodes"]["id"]), sample["states"]
        features = sample["nodes"] | self._state_features(states, size)
        edge_sets = {
            f"hop_{hop}": tfgnn.EdgeSet.from_fields(
                features={build.WEIGHT: weights},
                sizes=[tf.size(weights)],
                adjacency=tfgnn.Adjacency.from_indices(
                    (build.NODES, senders), (build.NODES, receivers), validate=False
                ),
                validate=False,
            )
            for hop, (senders, receivers, weights) in enumerate(sample["hops"], 1)
        }
        reached = tf.reshape(sample["reached"], [1, len(edge_sets) + 1])
        nodes = tfgnn.NodeSet.from_fields(features=features, sizes=[size], validate=False)
        context = tfgnn.Context.from_fields(features={"reached": reached}, validate=False)
        return tfgnn.GraphTensor.from_pieces(
            context, {build.NODES: nodes}, edge_sets, validate=False
        )

    def _state_features(self, states: Any, size: tf.Tensor) -> dict[str, Any]:
        if not isinstance(states, tuple):
            return {build.STATE: states}
        row_splits, columns, values = states
        values = tf.RaggedTensor.from_row_splits(values, row_splits, validate=False)
        return {
            build.SPARSE_WIDTH: tf.zeros([size, 0, self.features.shape[1]]),
            build.SPARSE_COLUMNS: values.with_values(columns),
            build.SPARSE_VALUES: values,
        }

    def _draw(self, nodes: np.ndarray, fanout: int, key: int) -> tuple[np.ndarray, ...]:
        """Edges into `nodes`: the receiver's place among them, the sender's id, and the weight."""
        starts = self.adjacency.indptr[nodes]
        available = self.adjacency.indptr[nodes + 1] - starts
        taken = available if fanout == ALL else np.minimum(available, fanout)
        receivers = np.repeat(np.arange(len(nodes), dtype=np.int32), taken)
        offsets = np.arange(len(receivers)) - (np.cumsum(taken) - taken)[receivers]
        if fanout != ALL:
            # Even steps from a random start never take an edge twice, and need no sorting.
            first = (_hash(nodes, key) % np.maximum(available, 1).astype(np.uint64)).astype(int)
            offsets = (offsets * available[receivers] + first[receivers]) // taken[receivers]
        entries = starts[receivers] + offsets
        weights = self.adjacency.data[entries].astype(np.float32, copy=False)
        if fanout != ALL:  # the drawn edges stand for the others, so sums are unbiased
            weights *= (available / np.maximum(taken, 1)).astype(np.float32)[receivers]
        return receivers, self.adjacency.indices[entries].astype(np.int32, copy=False), weights


def _number_new(senders: np.ndarray, places: np.ndarray, first: int) -> np.ndarray:
    """The distinct `senders` that had no place yet. They get the places from `first`."""
    new = senders[places[senders] < 0]
    # Of the copies of a node, one is written last: this finds the distinct ones without sorting.
    places[new] = marks = np.arange(len(new), dtype=np.int32)
    new = new[places[new] == marks]
    places[new] = np.arange(first, first + len(new))
    return new


def _hash(nodes: np.ndarray, key: int) -> np.ndarray:
    """A random uint64 for each node: the finaliser of SplitMix64."""
    bits = nodes.astype(np.uint64) + np.random.SeedSequence(key).generate_state(1, np.uint64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ (bits >> np.uint64(shift))) * np.uint64(factor)
    return bits ^ (bits >> np.uint64(31))


def _rows(features: Any, nodes: np.ndarray) -> Any:
    """Dense rows, or the row splits, columns and values of sparse ones."""
    if not scipy.sparse.issparse(features):
        return aligned_rows(features, nodes)
    rows = features[nodes]
    return rows.indptr.astype(np.int32), rows.indices.astype(np.int32), rows.data
