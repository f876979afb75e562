"""Times a training step and inference in tfgraph, PyG and TF-GNN, for the same model.

Each contender has a process of its own, so that its peak memory is its own too. They run one at a
time, in short turns, so that a machine of varying speed treats them alike. After the first turn,
only the first contender and the peers within twice the best peer's time go on.

Example:
  python -m benchmarks.layers --shapes=5k,19k,human
"""

import contextlib
import gc
import time
import warnings
from collections.abc import Callable
from concurrent.futures import Executor

import numpy as np

from benchmarks.contenders import CONTENDERS, PRECISIONS, Contender
from benchmarks.processes import apart, peak_gigabytes
from benchmarks.workloads import SHAPES as KNOWN_SHAPES
from benchmarks.workloads import Workload, make_workload
from tfgraph.cli.command import Command

COMMAND = Command(__doc__)
SHAPES = COMMAND.texts("shapes", f"Of {', '.join(KNOWN_SHAPES)}; by default 5k,19k,human.")
LAYERS = COMMAND.texts("layers", "Of gcn, sage, gat and gat_dropout; by default the first three.")
ENTRANTS = COMMAND.texts(
    "contenders", "First letters; by default all libraries. `bfloat16,float32` are both tfgraph."
)
MEASURES = ["Training step, ms", "Inference, ms", "Peak memory, GB", "First step, s"]
_TURN_SECONDS = 0.25  # of steps, and then of inference
_MOST_TURNS, _CELL_SECONDS = 21, 25

_entered: list[Contender] = []  # in each contender's process, the cell that it is running


def enter(name: str, layer: str, work: Workload) -> tuple[float, float]:
    """Builds and warms up a contender. Returns the last two of the `MEASURES`."""
    warnings.simplefilter("ignore")
    _entered.clear()
    gc.collect()
    with open("/proc/self/clear_refs", "w") as file:
        file.write("5")  # starts the peak afresh
    train, infer = contender = (CONTENDERS | PRECISIONS)[name](layer, work)
    start = time.time()
    first, peak = train(2)[0] - start, peak_gigabytes()
    infer()
    _entered.append(contender)
    return peak, first


def take_turn() -> tuple[float, float]:
    """The first two of the `MEASURES`."""
    train, infer = _entered[0]
    return _median_ms(train), _median_ms(lambda n: [(infer(), time.time())[1] for _ in range(n)])


def _median_ms(repeat: Callable[[int], list[float]]) -> float:
    """One call warms the caches and tells how many fill a turn, unless it fills one by itself."""
    start = time.time()
    seconds = repeat(1)[0] - start
    if seconds < _TURN_SECONDS:
        seconds = np.median(np.diff(repeat(2 + int(_TURN_SECONDS / seconds))))
    return 1e3 * seconds


def measure(processes: dict[str, Executor], layer: str, work: Workload) -> np.ndarray:
    """[contenders, MEASURES], for the first and then its peers. The times in ms are medians."""
    costs = [each.submit(enter, name, layer, work).result() for name, each in processes.items()]
    turns = [[each.submit(take_turn).result()] for each in processes.values()]
    first, end = np.array(turns)[:, 0], time.time() + _CELL_SECONDS
    is_close = (first <= 2 * first[1:].min(axis=0)).any(axis=1)
    is_close[0] = True
    while len(turns[0]) < _MOST_TURNS and time.time() < end:
        for own, process, goes_on in zip(turns, processes.values(), is_close, strict=True):
            if goes_on:
                own.append(process.submit(take_turn).result())
    return np.hstack([[np.median(own, axis=0) for own in turns], costs])


def main() -> None:
    shapes, layers = SHAPES.value or ["5k", "19k", "human"], LAYERS.value or ["gcn", "sage", "gat"]
    workloads = {shape: make_workload(shape) for shape in shapes}
    cells = [(shape, layer) for layer in layers for shape in shapes]
    starts = tuple(ENTRANTS.value or CONTENDERS)
    names = [name for name in CONTENDERS | PRECISIONS if name.startswith(starts)]
    with contextlib.ExitStack() as stack:
        processes = {name: stack.enter_context(apart()) for name in names}
        table = np.array([measure(processes, layer, workloads[shape]) for shape, layer in cells])
    for index, title in enumerate(MEASURES):
        print(f"\n{title}\n\n| graph | layer | {' | '.join(names)} | best peer / {names[0]} |")
        print("|---|---|" + "--:|" * (len(names) + 1))
        for (shape, layer), row in zip(cells, table[:, :, index], strict=True):
            figures = " | ".join(f"{value:,.{int(value < 100)}f}" for value in row)
            print(f"| {shape} | {layer} | {figures} | {row[1:].min() / row[0]:.2f}x |")


if __name__ == "__main__":
    COMMAND.run(main)
