"""Times a training step and inference in tfgraph, PyG and TF-GNN, for the same model.

Each contender runs alone, in a process of its own, so that its peak memory is its own too. With
--rounds they take turns, and the medians are shown, which evens out a machine of varying speed.

Example:
  python -m benchmarks.layers --shapes=5k,19k,human
"""

import time
import warnings
from typing import Any

import numpy as np
from absl import flags

from benchmarks.contenders import CONTENDERS
from benchmarks.processes import call_apart, peak_gigabytes
from benchmarks.workloads import SHAPES as KNOWN_SHAPES
from benchmarks.workloads import make_workload
from tfgraph.cli.command import Command

COMMAND = Command(__doc__)
SHAPES = COMMAND.texts("shapes", f"Of {', '.join(KNOWN_SHAPES)}; by default 5k,19k,human.")
LAYERS = COMMAND.texts("layers", "Of gcn, sage, gat and gat_dropout; by default the first three.")
ONLY = COMMAND.texts("peers", "The first letters of the peers to run; by default all.")
ROUNDS = flags.DEFINE_integer("rounds", 1, "Turns for each contender.", 1, None, COMMAND.flags)
MEASURES = ["Training step, ms", "Inference, ms", "Peak memory, GB", "First step, s"]
_SECONDS = 1.5  # of steps to time, and at least two


def measure(contender: str, cells: list[tuple[str, str]]) -> list[tuple[float, ...]]:
    """The `MEASURES` of each cell. The times in ms are medians."""
    warnings.simplefilter("ignore")
    workloads = {shape: make_workload(shape) for shape, _ in cells}
    results = []
    for shape, layer in cells:
        with open("/proc/self/clear_refs", "w") as file:
            file.write("5")  # starts the peak afresh
        train, infer = CONTENDERS[contender](layer, workloads[shape])
        start = time.time()
        first, *steps = np.diff([start, *train(3)])
        if (more := int(_SECONDS / steps[-1])) > 3:
            steps = np.diff(train(more))
        peak = peak_gigabytes()
        calls = [_seconds(infer) for _ in range(1 + int(np.clip(more, 3, 100)))][1:]
        results.append((1e3 * np.median(steps), 1e3 * np.median(calls), peak, first))
    return results


def _seconds(function: Any) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def main() -> None:
    shapes, layers = SHAPES.value or ["5k", "19k", "human"], LAYERS.value or ["gcn", "sage", "gat"]
    cells = [(shape, layer) for layer in layers for shape in shapes]
    names = [name for name in CONTENDERS if name.startswith(("tfgraph", *(ONLY.value or [""])))]
    rounds = [[call_apart(measure, name, cells) for name in names] for _ in range(ROUNDS.value)]
    table = np.median(rounds, axis=0)  # [contenders, cells, measures]
    for index, title in enumerate(MEASURES):
        print(f"\n{title}\n\n| graph | layer | {' | '.join(names)} | best peer / tfgraph |")
        print("|---|---|" + "--:|" * (len(names) + 1))
        for (shape, layer), row in zip(cells, table[:, :, index].T, strict=True):
            figures = " | ".join(f"{value:,.{int(value < 100)}f}" for value in row)
            print(f"| {shape} | {layer} | {figures} | {row[1:].min() / row[0]:.1f}x |")


if __name__ == "__main__":
    COMMAND.run(main)
