"""Turns graphs, labels and Datasets into the plain tensors that Keras's loops accept."""

from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_gnn as tfgnn

from tfgraph.ops.packed import Graph, pack


def pack_graphs(nest: Any) -> Any:
    """Packs each GraphTensor in a nest. A batch of graphs is merged into one first."""

    def pack_if_graph(item: Any) -> Any:
        if not isinstance(item, tfgnn.GraphTensor):
            return item
        return pack(item.merge_batch_to_components() if item.rank else item)

    return tf.nest.map_structure(pack_if_graph, nest)


def as_batch(graph: Graph, y: Any = None, sample_weight: Any = None) -> tuple[Any, ...]:
    """(x, y, sample_weight) as tensors, without the parts that are missing."""
    parts = [part for part in (y, sample_weight) if part is not None]
    return (graph, *(_as_tensors(part) for part in parts))


def as_packed_dataset(data: Any) -> Any:
    """Packs a Dataset's graphs in the input pipeline. Anything else passes through."""
    if not isinstance(data, tf.data.Dataset):
        return data
    specs = tf.nest.flatten(data.element_spec)
    if not any(isinstance(spec, tfgnn.GraphTensorSpec) for spec in specs):
        return data

    def pack_element(*element: Any) -> Any:
        graph, *rest = element
        if any(isinstance(g, tfgnn.GraphTensor) and g.rank for g in tf.nest.flatten(graph)):
            rest = tf.nest.map_structure(_join_node_rows, rest)
        return pack_graphs(graph), *rest

    return data.map(pack_element).prefetch(2)


def relaxed_spec(nest: Any) -> Any:
    """The specs of a nest of tensors, with the first dimension of each left open."""

    def relax(tensor: Any) -> tf.TypeSpec:
        sparse = isinstance(tensor, tf.SparseTensor)
        shape = [None, *tensor.shape[1:]] if tensor.shape.rank else []
        return (tf.SparseTensorSpec if sparse else tf.TensorSpec)(shape, tensor.dtype)

    return tf.nest.map_structure(relax, nest)


def _join_node_rows(part: Any) -> Any:
    """Batching stacks a graph's per-node labels as one row; the merged graph needs them in line."""
    if isinstance(part, tf.RaggedTensor):
        return part.merge_dims(0, 1)
    if part.shape.rank > 1 and part.shape[1] is None:
        return tf.reshape(part, [-1, *part.shape[2:]])
    return part


def _as_tensors(values: Any) -> Any:
    if isinstance(values, dict):
        return {name: _as_tensors(value) for name, value in values.items()}
    is_list_of_outputs = isinstance(values, list) and any(getattr(v, "ndim", 0) for v in values[:1])
    if isinstance(values, tuple) or is_list_of_outputs:
        return tuple(map(_as_tensors, values))
    tensor = tf.identity(values if tf.is_tensor(values) else np.asarray(values))
    return tf.cast(tensor, tf.float32) if tensor.dtype in (tf.float64, tf.bool) else tensor
