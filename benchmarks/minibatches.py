"""Times an epoch of mini-batch training beside a peer, each in a process of its own.

    python -m benchmarks.minibatches graphs     # PROTEINS, beside PyG
    python -m benchmarks.minibatches sampled    # beside TF-GNN's in-memory sampler and layers
    python -m benchmarks.minibatches scale      # time and memory up to 2,000,000 nodes

PyG's NeighborLoader needs pyg-lib or torch-sparse, which have no wheel on PyPI.
"""

import argparse
import contextlib
import os
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks.processes import apart, call_apart, peak_gigabytes, real_data
from tfgraph.cli.runtime import choose_threads
from tfgraph.data.graph_data import GraphData, Split, numbered
from tfgraph.data.graph_folders import read_data
from tfgraph.data.labels import Labels
from tfgraph.settings.encoder import EncoderSettings
from tfgraph.settings.graph import GRAPH_ENCODER, GraphSettings
from tfgraph.settings.node import NodeSettings
from tfgraph.settings.training import TrainingSettings

Epoch = Callable[[int], Any]
BATCH, FANOUT, HIDDEN = 512, (15, 10), 128
NODES, EDGES_A_NODE, CLASSES = 200_000, 25, 10

_entered: list[Epoch] = []  # in each contender's process, its own


def tfgraph_graphs() -> Epoch:
    from tfgraph.tasks.graph import GraphTask

    task = GraphTask(_proteins(), GraphSettings(), GRAPH_ENCODER)
    task.use(_first(len(task.sizes)))
    return _epoch_of(task)


def tfgraph_graphs_command() -> Epoch:
    """With the threads that `tfgraph train graph` chooses."""
    choose_threads(GraphSettings().batch_size * _proteins().sizes.mean() * GRAPH_ENCODER.hidden)
    return tfgraph_graphs()


def pyg_graphs() -> Epoch:
    """The same model as `GRAPH_ENCODER` describes, with the one-hot degrees made beforehand."""
    import torch
    from torch_geometric import data, loader, nn, utils

    proteins, hidden = _proteins(), GRAPH_ENCODER.hidden
    matrix, bounds = proteins.adjacency(), np.cumsum([0, *proteins.sizes])
    x = np.hstack([proteins.features, np.eye(32)[np.diff(matrix.indptr)]], dtype=np.float32)
    graphs = [
        data.Data(
            torch.tensor(x[a:b]), utils.from_scipy_sparse_matrix(matrix[a:b, a:b])[0], y=int(y)
        )
        for a, b, y in zip(bounds, bounds[1:], proteins.labels.values, strict=False)
    ]
    convolutions = [nn.GCNConv(width, hidden) for width in (x.shape[1], hidden, hidden)]
    shortcut = torch.nn.Linear(x.shape[1], hidden, bias=False)
    head = nn.MLP([3 * hidden, hidden, 2], norm=None)
    optimizer = torch.optim.Adam(torch.nn.ModuleList([*convolutions, shortcut, head]).parameters())
    batches = loader.DataLoader(graphs, GraphSettings().batch_size, shuffle=True)

    def epoch(_: int) -> None:
        for batch in batches:
            states = (convolutions[0](batch.x, batch.edge_index) + shortcut(batch.x)).relu()
            states = (convolutions[1](states, batch.edge_index) + states).relu()
            states = convolutions[2](states, batch.edge_index).relu()
            pools = (nn.global_add_pool, nn.global_mean_pool, nn.global_max_pool)
            logits = head(torch.cat([pool(states, batch.batch) for pool in pools], 1))
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(logits, batch.y).backward()
            optimizer.step()

    return epoch


def pyg_graphs_one_thread() -> Epoch:
    import torch

    torch.set_num_threads(1)
    return pyg_graphs()


def tfgraph_sampled() -> Epoch:
    return _epoch_of(_sampled_task(_random_graph(NODES)))


def waiting(epochs: int) -> None:
    """Unbroken epochs, since in a pause the sampler would get ahead."""
    task = _sampled_task(_random_graph(NODES))
    batches, train, waits = task.batches, _epoch_of(task), []

    def timed_batches(*arguments: Any) -> Iterator[Any]:
        asked = time.perf_counter()
        for batch in batches(*arguments):
            waits.append(time.perf_counter() - asked)
            yield batch
            asked = time.perf_counter()

    task.batches = timed_batches
    for name, numbers in (("the first epoch", [0]), (f"the next {epochs}", range(1, epochs + 1))):
        waits.clear()
        start = time.perf_counter()
        for number in numbers:
            train(number)
        seconds = time.perf_counter() - start
        print(f"{name}: {seconds:.1f} s, {sum(waits) / seconds:.0%} of it waiting for input")


def tfgnn_sampled() -> Epoch:
    """All seeds share one subgraph, which is the least work that its sampler can do."""
    os.environ["TF_USE_LEGACY_KERAS"] = "1"
    import tensorflow as tf
    import tensorflow_gnn as tfgnn
    from tensorflow_gnn.experimental import sampler
    from tensorflow_gnn.models import graph_sage

    tfgnn.disable_graph_tensor_validation()
    data = _random_graph(NODES)
    features, labels = tf.constant(data.features), tf.constant(data.labels.values)
    ends = [end.astype(np.int64) for end in data.adjacency().nonzero()]
    hops = [sampler.InMemUniformEdgesSampler(NODES, *ends, sample_size=n) for n in FANOUT]

    def sample(seeds: Any) -> Any:
        ids, found = seeds, []
        for hop in hops:
            edges = hop(tf.RaggedTensor.from_tensor(ids[None]))
            found.append([edges[end].values for end in (tfgnn.SOURCE_NAME, tfgnn.TARGET_NAME)])
            ids = tf.unique(found[-1][1])[0]
        starts, ends = (tf.concat(parts, 0) for parts in zip(*found, strict=True))
        ids, places = tf.unique(tf.concat([seeds, starts, ends], 0))
        starts, ends = tf.split(places[tf.size(seeds) :], 2)
        states = {tfgnn.HIDDEN_STATE: tf.gather(features, ids)}
        adjacency = tfgnn.Adjacency.from_indices(("n", starts), ("n", ends))
        graph = tfgnn.GraphTensor.from_pieces(
            node_sets={"n": tfgnn.NodeSet.from_fields(sizes=[tf.size(ids)], features=states)},
            edge_sets={"e": tfgnn.EdgeSet.from_fields(sizes=[tf.size(ends)], adjacency=adjacency)},
        )
        return graph, tf.gather(labels, seeds)

    seeds = len(data.split.train)
    batches = tf.data.Dataset.range(seeds).shuffle(seeds).batch(BATCH).map(sample).prefetch(2)
    layers = [
        (
            graph_sage.GraphSAGEAggregatorConv(units=n, receiver_tag=tfgnn.SOURCE),
            tf.keras.layers.Dense(n),
        )
        for n in (HIDDEN, CLASSES)
    ]
    optimizer = tf.keras.optimizers.legacy.Adam()

    @tf.function(input_signature=batches.element_spec)
    def step(graph: Any, truth: Any) -> Any:
        with tf.GradientTape() as tape:
            for neighbours, own in layers:
                states = own(graph.node_sets["n"][tfgnn.HIDDEN_STATE])
                states += neighbours(graph, edge_set_name="e")
                if own.units == HIDDEN:
                    hidden = {tfgnn.HIDDEN_STATE: tf.nn.relu(states)}
                    graph = graph.replace_features(node_sets={"n": hidden})
            logits = states[: tf.size(truth)]
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(truth, logits))
        variables = tape.watched_variables()
        optimizer.apply_gradients(zip(tape.gradient(loss, variables), variables, strict=True))
        return loss

    return lambda _: [step(*batch).numpy() for batch in batches]


def scale(nodes: int) -> None:
    """One epoch, then exact inference for the training nodes, in seconds of CPU."""
    from tfgraph.training.learner import Learner

    data = _random_graph(nodes)
    times = [time.process_time()]
    task = _sampled_task(data)
    learner = Learner(task, TrainingSettings())
    times.append(time.process_time())
    learner.train_epoch(0, 0.01)
    times.append(time.process_time())
    task.make_predictor(learner.model)(data.split.train)
    set_up, epoch, inference = np.diff([*times, time.process_time()])
    peak = peak_gigabytes()
    print(
        f"{nodes:,} nodes, {len(data.sources):,} edges: set-up {set_up:.1f} s, "
        f"epoch {epoch:.1f} s, inference {inference:.1f} s, {peak:.1f} GB"
    )


def _proteins() -> Any:
    return read_data(real_data("benchmarks", "PROTEINS"))


def _first(count: int) -> Split:
    return Split(np.arange(count), np.arange(0), np.arange(0))


def _random_graph(nodes: int) -> Any:
    """With 64 features a node, and a twentieth of the nodes to train on."""
    random = np.random.default_rng(0)
    sources = np.repeat(np.arange(nodes, dtype=np.int32), EDGES_A_NODE)
    return GraphData(
        nodes=numbered(nodes),
        sources=sources,
        targets=random.integers(nodes, size=len(sources), dtype=np.int32),
        weights=np.ones(len(sources), np.float32),
        features=random.standard_normal((nodes, 64), np.float32),
        labels=Labels.from_array(random.integers(CLASSES, size=nodes), nodes),
        split=_first(nodes // 20),
    )


def _sampled_task(data: GraphData) -> Any:
    from tfgraph.tasks.node_sampled import SampledNodeTask

    settings = NodeSettings(batch_size=BATCH, fanout=FANOUT, valid_share=0, prior=0)
    encoder = EncoderSettings(conv="sage", hidden=HIDDEN, dropout=0, scaling="none")
    return SampledNodeTask(data, settings, encoder)


def _epoch_of(task: Any) -> Epoch:
    from tfgraph.training.learner import Learner

    learner = Learner(task, TrainingSettings())
    return lambda epoch: learner.train_epoch(epoch, 0.001)


def _enter(make: Callable[[], Epoch]) -> None:
    _entered.append(make())


def _time(number: int) -> float:
    start = time.perf_counter()
    _entered[0](number)
    return time.perf_counter() - start


def compare(contenders: list[Callable[[], Epoch]], epochs: int) -> None:
    """They take turns by the epoch, so that a machine of varying speed treats them alike."""
    with contextlib.ExitStack() as stack:
        processes = [stack.enter_context(apart()) for _ in contenders]
        for process, make in zip(processes, contenders, strict=True):
            process.submit(_enter, make).result()
        seconds = [[each.submit(_time, n).result() for each in processes] for n in range(epochs)]
    for make, (first, *others) in zip(contenders, np.transpose(seconds), strict=True):
        usual = 1e3 * np.median(others)
        print(f"{make.__name__:<26} {usual:6.0f} ms an epoch (the first: {first:.1f} s)")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("work", choices=["graphs", "sampled", "scale"])
    arguments = parser.parse_args()
    if arguments.work == "scale":
        for nodes in (NODES, 10 * NODES):
            call_apart(scale, nodes)
        return
    if arguments.work == "graphs":
        compare([tfgraph_graphs_command, tfgraph_graphs, pyg_graphs, pyg_graphs_one_thread], 60)
        return
    compare([tfgraph_sampled, tfgnn_sampled], 6)
    call_apart(waiting, 20)


if __name__ == "__main__":
    main()
