"""The same two-layer model in tfgraph, PyG and TF-GNN, each as fast as its library allows.

A contender returns two functions: one that trains for some steps and gives the time at which each
ended, and one that runs inference once. Each imports its own library, and so needs its own process.
Of the peers, only PyG's GCN is given edge weights: the others are spared that work.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse

from benchmarks.workloads import DROPOUT, HEADS, Workload

Contender = tuple[Callable[[int], list[float]], Callable[[], Any]]


def tfgraph_model(layer: str, work: Workload) -> Any:
    import keras

    from tfgraph.models.encoders import ENCODERS

    layer, rate = _attention_dropout(layer)
    options = {"heads": HEADS, "attention_dropout": rate} if layer == "gat" else {}
    model = ENCODERS[layer](work.hidden, work.outputs, dropout=DROPOUT, **options)
    model.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    return model


def tfgraph_fit(layer: str, work: Workload, precision: str = "float32") -> Contender:
    import keras

    import tfgraph

    keras.config.set_dtype_policy(precision)
    is_sparse = np.count_nonzero(work.features) < work.features.size / 10
    graph = tfgraph.from_edges(
        work.sources,
        work.targets,
        features=scipy.sparse.csr_array(work.features) if is_sparse else work.features,
        weights=work.weights,
        directed=work.weights is not None,
    )
    model = tfgraph_model(layer, work)

    def train(steps: int) -> list[float]:
        ends: list[float] = []
        clock = keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: ends.append(time.time()))
        model.fit(graph, work.labels, epochs=steps, verbose=0, callbacks=[clock])
        return ends

    return train, lambda: model.predict(graph)


def pyg(layer: str, work: Workload, csr: bool, device: str = "cpu") -> Contender:
    import torch
    from torch_geometric import nn, utils

    torch.set_default_device(device)
    x, y = torch.tensor(work.features), torch.tensor(work.labels)
    edges = torch.tensor(np.stack([work.sources, work.targets]))
    layer, rate = _attention_dropout(layer)
    weights = torch.tensor(work.weights) if work.weights is not None and layer == "gcn" else None
    links = [edges] if weights is None else [edges, weights]
    if csr:
        links = [utils.to_torch_csr_tensor(edges.flip(0), weights, size=len(x))]
    first, second = {
        "gcn": lambda: [nn.GCNConv(*widths, cached=True) for widths in _widths(work)],
        "sage": lambda: [nn.SAGEConv(*widths) for widths in _widths(work)],
        "gat": lambda: [
            nn.GATConv(x.shape[1], work.hidden // HEADS, HEADS, dropout=rate),
            nn.GATConv(work.hidden, work.outputs, HEADS, concat=False, dropout=rate),
        ],
    }[layer]()
    optimizer = torch.optim.Adam([*first.parameters(), *second.parameters()])

    def forward(training: bool) -> Any:
        first.training = second.training = training
        return second(torch.dropout(first(x, *links).relu(), DROPOUT, training), *links)

    def step() -> float:
        optimizer.zero_grad()
        (loss := torch.nn.functional.cross_entropy(forward(True), y)).backward()
        optimizer.step()
        return loss.item()  # waits for an accelerator

    return _stepper(step), torch.inference_mode()(lambda: forward(False).numpy())


def tf_gnn(layer: str, work: Workload, xla: bool) -> Contender:
    """TF-GNN's own Keras 2 layers. It has no classic GAT, so attention is its GATv2."""
    import os

    os.environ["TF_USE_LEGACY_KERAS"] = "1"
    import tensorflow as tf
    import tensorflow_gnn as tfgnn
    from tensorflow_gnn import HIDDEN_STATE as STATE
    from tensorflow_gnn.models import gat_v2, gcn, graph_sage

    layer, rate = _attention_dropout(layer)
    loops = np.arange(len(work.features) if layer == "gat" else 0)
    ends = [("n", np.append(end, loops).astype(np.int32)) for end in (work.sources, work.targets)]
    edges = tfgnn.EdgeSet.from_fields(
        sizes=[len(ends[0][1])], adjacency=tfgnn.Adjacency.from_indices(*ends)
    )
    states = {STATE: work.features}
    nodes = tfgnn.NodeSet.from_fields(sizes=[len(work.features)], features=states)
    graph = tfgnn.GraphTensor.from_pieces(node_sets={"n": nodes}, edge_sets={"e": edges})

    def convolution(units: int, last: bool) -> Callable[[Any, bool], Any]:
        common = {"receiver_tag": tfgnn.TARGET}
        if layer == "gcn":
            conv = gcn.GCNConv(units, add_self_loops=True, activation=None, **common)
            return lambda g, _: conv(g, edge_set_name="e")
        if layer == "sage":
            conv = graph_sage.GraphSAGEAggregatorConv(units=units, **common)
            own = tf.keras.layers.Dense(units)
            return lambda g, _: conv(g, edge_set_name="e") + own(g.node_sets["n"][STATE])
        channels = units if last else units // HEADS
        merge = "mean" if last else "concat"
        conv = gat_v2.GATv2Conv(
            num_heads=HEADS,
            per_head_channels=channels,
            heads_merge_type=merge,
            edge_dropout=rate,
            activation=None,
            **common,
        )
        return lambda g, training: conv(g, edge_set_name="e", training=training)

    first, second = convolution(work.hidden, False), convolution(work.outputs, True)

    def forward(graph: Any, training: bool) -> Any:
        hidden = tf.nn.relu(first(graph, training))
        hidden = tf.nn.dropout(hidden, DROPOUT) if training else hidden
        graph = graph.replace_features(node_sets={"n": {STATE: hidden}})
        return second(graph, training)

    optimizer = tf.keras.optimizers.legacy.Adam()

    @tf.function(jit_compile=xla)
    def step(graph: Any, labels: Any) -> Any:
        with tf.GradientTape() as tape:
            losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, forward(graph, True))
            loss = tf.reduce_mean(losses)
        variables = tape.watched_variables()
        optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables, strict=True))
        return loss

    labels, infer = tf.constant(work.labels), tf.function(forward, jit_compile=xla)
    return _stepper(lambda: step(graph, labels).numpy()), lambda: infer(graph, False).numpy()


def _attention_dropout(layer: str) -> tuple[str, float]:
    return ("gat", DROPOUT) if layer == "gat_dropout" else (layer, 0.0)


def _widths(work: Workload) -> list[tuple[int, int]]:
    return [(work.features.shape[1], work.hidden), (work.hidden, work.outputs)]


def _stepper(step: Callable[[], Any]) -> Callable[[int], list[float]]:
    return lambda steps: [(step(), time.time())[1] for _ in range(steps)]


CONTENDERS: dict[str, Callable[[str, Workload], Contender]] = {
    "tfgraph": tfgraph_fit,
    "PyG": lambda layer, work: pyg(layer, work, csr=False),
    "PyG, CSR": lambda layer, work: pyg(layer, work, csr=True),
    "TF-GNN": lambda layer, work: tf_gnn(layer, work, xla=False),
    "TF-GNN, XLA": lambda layer, work: tf_gnn(layer, work, xla=True),
}
PRECISIONS: dict[str, Callable[[str, Workload], Contender]] = {
    "bfloat16": lambda layer, work: tfgraph_fit(layer, work, "mixed_bfloat16"),
    "float32": tfgraph_fit,
}
