"""Many graphs, packed once, from which any batch is cut with a few array look-ups."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse
import tensorflow as tf

from tfgraph.graphs.buffers import aligned_rows, as_tensor
from tfgraph.graphs.build import as_states
from tfgraph.graphs.runs import runs
from tfgraph.ops.packed import Packed

_NODES_A_CHUNK = 200_000


class Collection:
    """The graphs of `whole`, which have `sizes` nodes each. What a model has prepared is kept."""

    def __init__(self, whole: Packed, sizes: np.ndarray) -> None:
        self.sizes = sizes
        self._flags = {key: part for key, part in whole.items() if part.dtype == tf.bool}
        self._by_node = {key: as_matrix(whole[key]) for key in whole if key not in self._flags}
        self._edges, self._weights, _ = map(self._by_node.pop, ("edges", "weights", "sizes"))
        self._node_bounds = np.concatenate([[0], np.cumsum(sizes)])
        # Packed edges are sorted by receiver, so each graph's are adjacent.
        self._edge_bounds = np.searchsorted(self._edges[:, 0], self._node_bounds)

    def batch(self, graphs: np.ndarray) -> Packed:
        """Those graphs, in that order, as one packed graph."""
        nodes, edges = ranges(self._node_bounds, graphs), ranges(self._edge_bounds, graphs)
        shifts = np.cumsum(self.sizes[graphs]) - self._node_bounds[graphs + 1]
        shifts = np.repeat(shifts, self._edge_bounds[graphs + 1] - self._edge_bounds[graphs])
        pairs = aligned_rows(self._edges, edges)
        pairs += shifts[:, None]
        by_node = {key: _rows(values, nodes) for key, values in self._by_node.items()}
        by_edge = {"edges": as_tensor(pairs), "weights": _rows(self._weights, edges)}
        return self._flags | by_node | by_edge | {"sizes": _rows(self.sizes, graphs)}

    def in_chunks(self, graphs: np.ndarray) -> Iterator[Packed]:
        """Those graphs in batches as large as inference can afford."""
        chunk_of = np.cumsum(self.sizes[graphs]) // _NODES_A_CHUNK
        return map(self.batch, np.split(graphs, np.flatnonzero(np.diff(chunk_of)) + 1))


def _rows(values: Any, places: np.ndarray) -> tf.Tensor | tf.SparseTensor:
    if scipy.sparse.issparse(values):
        return as_states(values[places])
    return as_tensor(aligned_rows(values, places))


def as_matrix(tensor: tf.Tensor | tf.SparseTensor) -> Any:
    """An eager tensor as an array, or as a CSR array."""
    if isinstance(tensor, tf.SparseTensor):
        entries = (tensor.values.numpy(), tuple(tensor.indices.numpy().T))
        return scipy.sparse.csr_array(entries, tensor.shape.as_list())
    return tensor.numpy()


def ranges(bounds: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The ranges from bounds[i] to bounds[i + 1], for each chosen i, end to end."""
    return runs(bounds[chosen], bounds[chosen + 1] - bounds[chosen])
