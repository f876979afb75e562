"""Runs an encoder on part of a graph: on a sample, or exactly, one layer at a time.

A block is a packed graph for one layer. Its receivers are its first nodes, and are all the nodes
of the next block.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse
import tensorflow as tf
import tensorflow_gnn as tfgnn

from tfgraph.graphs import build, edges
from tfgraph.graphs.buffers import as_tensor
from tfgraph.graphs.sampling import ALL, NeighbourSampler
from tfgraph.layers import GraphConv, Linear
from tfgraph.layers.linear_conv import LinearConv
from tfgraph.models.feeding import relaxed_spec
from tfgraph.models.node_encoder import NodeEncoder
from tfgraph.models.traces import Traces
from tfgraph.ops.packed import STATE, Packed
from tfgraph.ops.xla import length

_VALUES_A_CHUNK = 1 << 25  # of the senders' states: 128 MB
_EDGES_A_NODE = 12  # of a chunk, for each node of the graph


def as_blocks(sample: tfgnn.GraphTensor) -> list[Packed]:
    """A sample's blocks, from the outermost hop in. Only the first has states."""
    nodes, reached = sample.node_sets[build.NODES], sample.context["reached"][0]
    blocks = [
        _block(*build.read_edges(sample, f"hop_{hop}"), nodes.features, reached[hop])
        for hop in range(len(sample.edge_sets), 0, -1)
    ]
    blocks[0][STATE] = build.read_states(nodes)
    return blocks


def run_blocks(
    encoder: NodeEncoder, blocks: Sequence[Packed], seeds: Any, training: bool = False
) -> tf.Tensor:
    """The encoder's result for the first `seeds` nodes of a sample."""
    receivers = [length(block["degree"]) for block in blocks[1:]] + [seeds]
    states = blocks[0][STATE]
    for index, block in enumerate(blocks):
        states = _run_layer(encoder, index, block | {STATE: states}, receivers[index], training)
    return tf.cast(states, tf.float32)


class LayerByLayer:
    """Exact inference that holds two layers' states and one chunk's edges at a time.

    Args:
        adjacency, features: As for `NeighbourSampler`.
    """

    def __init__(
        self, encoder: NodeEncoder, adjacency: scipy.sparse.csr_array, features: Any
    ) -> None:
        self.encoder, self.features = encoder, features
        self._sampler = NeighbourSampler(adjacency, features, [ALL])
        self._layers = [self._trace(index) for index in range(len(encoder.stack.convolutions))]

    def __call__(self, nodes: np.ndarray) -> np.ndarray:
        """The encoder's result for `nodes`. Only the states that those depend on are computed."""
        adjacency, layers = self._sampler.adjacency, self.encoder.stack.convolutions
        needed = [np.zeros(adjacency.shape[0], bool)]
        needed[0][nodes] = True
        for _ in layers[1:]:
            senders = adjacency.indices[np.repeat(needed[0], np.diff(adjacency.indptr))]
            needed.insert(0, needed[0].copy())
            needed[0][senders] = True
        states, scratch = self.features, self._sampler.scratch()
        for index, layer in enumerate(layers):
            self._sampler.features = states
            width = max(states.shape[1], layer.input_width, layer.output_width)
            states = np.zeros((adjacency.shape[0], layer.output_width), np.float32)
            for chunk in _chunks(adjacency, np.flatnonzero(needed[index]), width):
                sample = self._sampler.sample(chunk, 0, scratch)
                states[chunk] = self._layers[index](tf.nest.map_structure(as_tensor, sample))
        self._sampler.features = self.features
        return states[nodes]

    def _trace(self, index: int) -> Traces:
        def layer(sample: dict[str, Any]) -> tf.Tensor:
            (block,) = as_blocks(self._sampler.as_graph(sample))
            return _run_layer(self.encoder, index, block, sample["reached"][0], False)

        return Traces(tf.function(layer, autograph=False), relaxed_spec)


def _block(senders: Any, receivers: Any, weights: Any, nodes: Any, size: tf.Tensor) -> Packed:
    return {
        "edges": edges.index_pairs(receivers, senders),
        "weights": weights,
        "degree": nodes["degree"][:size],
        "loop_gap": nodes["loop_gap"][:size],
        "sizes": size[None],
    }


def _run_layer(
    encoder: NodeEncoder, index: int, block: Packed, receivers: Any, training: bool
) -> tf.Tensor:
    if index == 0:
        block = encoder.stack.drop_input(encoder.enter(block, training), training=training)
    block = _cut_to_receivers(encoder.stack.convolutions[index], block, receivers)
    return encoder.stack.stage(index, block, training)[STATE][:receivers]


def _cut_to_receivers(layer: GraphConv, block: Packed, receivers: Any) -> Packed:
    """Spares the layer its dense work on nodes that only send, where that work comes last."""
    if isinstance(block[STATE], tf.SparseTensor):
        return block
    own = {STATE: block[STATE][:receivers]}
    if isinstance(layer, Linear):
        return block | own
    if isinstance(layer, LinearConv) and layer.output_width >= layer.input_width:
        return layer.prepare(block | {"receiving": block["degree"][:receivers]}) | own
    return block


def _chunks(adjacency: scipy.sparse.csr_array, nodes: np.ndarray, width: int) -> list[np.ndarray]:
    """`nodes`, in runs of a limited number of edges."""
    size = adjacency.shape[0]
    if size * width <= _VALUES_A_CHUNK:
        return [nodes]
    # Senders are copied once a chunk, so a chunk should be large enough to use each several times.
    most = max(_VALUES_A_CHUNK // width, _EDGES_A_NODE * size)
    total = np.cumsum(1 + np.diff(adjacency.indptr)[nodes], dtype=np.int64)
    return np.split(nodes, np.flatnonzero(np.diff(total // most)) + 1)
