"""Times one model's inference through each way of calling it, beside a bare `tf.function`.

    python -m benchmarks.interfaces

The export is given plain lists of edges, so its time includes checking, mirroring and sorting them.
"""

import tempfile
import timeit
from collections.abc import Callable
from typing import Any

import tensorflow as tf

import tfgraph
from benchmarks.contenders import tfgraph_model
from benchmarks.workloads import Workload, make_workload
from tfgraph.ops.packed import pack


def interfaces(layer: str, work: Workload, folder: str) -> dict[str, Callable[[], Any]]:
    graph = tfgraph.from_edges(work.sources, work.targets, features=work.features)
    model = tfgraph_model(layer, work)
    model(graph)
    model.export(folder)
    saved, once = tf.saved_model.load(folder), work.sources < work.targets
    ends = [tf.constant(end[once], tf.int32) for end in (work.sources, work.targets)]
    packed, features = pack(graph), tf.constant(work.features)
    traced = tf.function(model)
    second, third = (graph.replace_features() for _ in range(2))
    model.predict(graph), model.predict(second)  # only the first two get a trace of their own
    return {
        "tf.function": lambda: traced(packed).numpy(),
        "eager": lambda: model(graph).numpy(),
        "predict": lambda: model.predict(graph),
        "predict, further graphs": lambda: model.predict(third),
        "SavedModel": lambda: saved.serve(features, *ends)["outputs"].numpy(),
    }


def main() -> None:
    print("Inference, ms\n\n| graph | layer | tf.function | eager | predict |", end="")
    print(" predict, further graphs | SavedModel |\n|---|---|--:|--:|--:|--:|--:|")
    for shape in ("3k", "200k"):
        work = make_workload(shape)
        for layer in ("gcn", "sage", "gat"):
            with tempfile.TemporaryDirectory() as folder:
                calls = interfaces(layer, work, folder).values()
                times = [sorted(timeit.repeat(call, number=1, repeat=9))[4] for call in calls]
            print(f"| {shape} | {layer} |", " | ".join(f"{1e3 * t:,.1f}" for t in times), "|")


if __name__ == "__main__":
    main()
