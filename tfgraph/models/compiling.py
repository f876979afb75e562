"""Whether a model's step on a graph is worth compiling, and whether as a whole."""

from typing import Any

import keras
import tensorflow as tf

from tfgraph.layers import GraphConv
from tfgraph.ops import xla
from tfgraph.ops.bundles import BUNDLE
from tfgraph.ops.memory import is_recycled
from tfgraph.ops.packed import STATE, Packed


def is_worth_compiling(model: keras.Model, graph: Packed) -> bool:
    return _working_size(model, graph, training=True) >= xla.WORTH_COMPILING


def may_compile_whole(model: keras.Model, graph: Packed, training: bool) -> bool:
    """Unless asked, no user's layer or loss is: XLA would ignore its checks and random seeds."""
    if model.jit_compile is not None:
        return bool(model.jit_compile)
    parts = [*model._flatten_layers(), *keras.tree.flatten(model.loss if model.compiled else [])]
    # XLA allocates a function's working memory in one block, so a larger step is faster in parts.
    return is_recycled(_working_size(model, graph, training)) and all(map(_is_stock, parts))


def _is_stock(part: Any) -> bool:
    if isinstance(part, keras.layers.Lambda) or not getattr(part, "supports_jit", True):
        return False
    return getattr(part, "__module__", "keras.").startswith(("keras.", "tfgraph."))  # or a name


def _working_size(model: keras.Model, graph: Packed, training: bool) -> float:
    """About how many numbers a step holds: its layers' states, or else its largest sum's."""
    nodes, edges, states = len(graph["degree"]), len(graph["edges"]), graph[STATE]
    layers = [it for it in model._flatten_layers() if isinstance(it, GraphConv) and it.built]
    held = sum(layer.working_size(nodes, edges) for layer in layers)
    if layers and isinstance(states, tf.SparseTensor):
        held += len(states.values) * max(layer.output_width for layer in layers)
    widths = [min(layer.input_width, layer.output_width) for layer in layers]
    if ("aggregated" in graph or not training) and states.shape[1] in widths:
        widths.remove(states.shape[1])  # that sum is taken only once
    return max([held, *((2 * nodes + edges / BUNDLE) * width for width in widths)])
