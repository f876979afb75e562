"""A graph as a dict of plain tensors: the form that crosses Keras and that the kernels read.

    hidden_state  [nodes, width], dense or sparse
    edges         [edges, 2] int64: receiver and sender, sorted by receiver
    weights       [edges]
    degree        [nodes], the sum of incoming weights
    loop_gap      [nodes], the weight to add so that a node has exactly one self-loop
    sizes         [graphs], the number of nodes in each

`fit` on one graph may add `symmetric`, `aggregated` and `aggregated_columns`, which only save work.
A block of a sample may add `receiving`, the degrees of its first nodes: only those get a sum.
"""

import functools
from typing import Any, TypeAlias

import numpy as np
import tensorflow as tf
import tensorflow_gnn as tfgnn

from tfgraph.errors import InputError
from tfgraph.graphs import build, edges
from tfgraph.graphs.build import STATE
from tfgraph.ops.constants import are_constant, remembered
from tfgraph.ops.gradients import is_watched
from tfgraph.ops.sparse import SparseMatrix
from tfgraph.ops.xla import inside_xla, length

Packed = dict[str, Any]
Graph: TypeAlias = tfgnn.GraphTensor | Packed


def pack(graph: Graph, edge_set: str | None = None) -> Packed:
    """The packed form of a scalar GraphTensor. A graph that is packed already passes through."""
    if isinstance(graph, dict):
        return graph
    if not isinstance(graph, tfgnn.GraphTensor):
        raise InputError(
            f"The input must be a GraphTensor, as from `from_edges`. Received: {type(graph)}"
        )
    node_set, edge_set = build.set_names(graph, edge_set)
    nodes = graph.node_sets[node_set]
    states = build.read_states(nodes)
    structure = _remembered_structure(*build.read_edges(graph, edge_set), length(states))
    return {STATE: states, "sizes": tf.cast(nodes.sizes, tf.int32), **structure}


def pack_arrays(states: Any, sources: Any, targets: Any, weights: Any, sizes: Any = None) -> Packed:
    """Packs sound, directed edges without going through a GraphTensor. `weights` may be None."""
    num_nodes = length(states)
    sizes = tf.cast([num_nodes] if sizes is None else sizes, tf.int32)
    return {STATE: states, "sizes": sizes, **_structure(sources, targets, weights, num_nodes)}


def node_states(graph: Graph) -> Any:
    """The [nodes, width] states of a GraphTensor or of a packed graph."""
    if isinstance(graph, dict):
        return graph[STATE]
    return build.read_states(graph.node_sets[build.set_names(graph)[0]])


def with_states(graph: Graph, states: Any, edge_set: str | None = None) -> Graph:
    """The same graph, in the same form, with new node states."""
    if isinstance(graph, dict):
        return {key: graph[key] for key in graph if not key.startswith("aggregated")} | {
            STATE: states
        }
    return build.replace_states(graph, build.set_names(graph, edge_set)[0], states)


def adjacency(graph: Packed) -> SparseMatrix:
    """The weighted adjacency matrix, with receivers as rows."""
    shape = length(graph.get("receiving", graph["degree"])), length(graph["degree"])
    weights = tf.cast(graph["weights"], tf.float32)
    return SparseMatrix(graph["edges"], weights, shape, "symmetric" in graph)


def of_receivers(graph: Packed, values: tf.Tensor) -> tf.Tensor:
    """The rows of `values` that a sum over neighbours has too."""
    return values[: length(graph["receiving"])] if "receiving" in graph else values


def mark_if_symmetric(graph: Packed) -> Packed:
    """Notes that an eager graph is its own transpose, which spares each step a transposition."""
    pairs, weights = graph["edges"], graph["weights"]

    def is_symmetric() -> bool:
        order = edges.counting_order(pairs[:, 1], length(graph["degree"]))
        mirrored = np.array_equal(tf.gather(pairs, order)[:, ::-1], pairs)
        return mirrored and np.array_equal(tf.gather(weights, order), weights)

    marked = remembered("symmetric", [pairs, weights], is_symmetric)
    return graph | {"symmetric": tf.constant([True])} if marked else graph


def _remembered_structure(sources: Any, targets: Any, weights: Any, num_nodes: Any) -> Packed:
    tensors = [tensor for tensor in (sources, targets, weights) if tensor is not None]
    make = functools.partial(_structure, sources, targets, weights, num_nodes)
    if isinstance(num_nodes, int) and are_constant(tensors):
        return remembered(("structure", num_nodes), tensors, make)
    return make()


def _structure(sources: Any, targets: Any, weights: Any, num_nodes: Any) -> Packed:
    if weights is None:
        weights = tf.ones_like(sources, tf.float32)
    weights = tf.reshape(tf.cast(weights, tf.float32), tf.shape(sources))
    if not is_watched(weights):
        weights = tf.stop_gradient(weights)
    if not inside_xla():  # segment sums take edges in any order
        sources, targets, weights = _by_receiver(sources, targets, weights, num_nodes)
    loop_of = tf.where(sources == targets, targets, -1)  # segment ops skip negative ids
    one_loop = tf.math.unsorted_segment_max(weights, loop_of, num_nodes)
    all_loops = tf.math.unsorted_segment_sum(weights, loop_of, num_nodes)
    return {
        "edges": edges.index_pairs(targets, sources),
        "weights": weights,
        "degree": tf.math.unsorted_segment_sum(weights, targets, num_nodes),
        "loop_gap": tf.where(one_loop < 0, 1.0, one_loop - all_loops),
    }


def _by_receiver(sources: Any, targets: Any, weights: Any, num_nodes: Any) -> list[tf.Tensor]:
    parts = [tf.convert_to_tensor(part) for part in (sources, targets, weights)]

    def sort() -> list[tf.Tensor]:
        order = tf.ensure_shape(edges.counting_order(targets, num_nodes), parts[1].shape)
        return [tf.gather(part, order) for part in parts]

    return list(tf.cond(tf.reduce_all(targets[1:] >= targets[:-1]), lambda: parts, sort))
