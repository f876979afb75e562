"""Times the whole process of each trainer, export included, and of predicting with its run.

    python -m benchmarks.trainers

The floor is a bare `import tensorflow`. Cora's GCN has a peer, and bfloat16 has float32.
"""

import json
import tempfile
from pathlib import Path

from benchmarks import processes

FLAGFILES = Path(__file__).parents[1] / "trainers" / "flagfiles"
RUNS = [
    ("node", "cora", f"--flagfile={FLAGFILES / 'cora_gcn.flags'}"),
    ("node", "amazon_photo", "--precision=float32"),
    ("link", "cora"),
    ("graph", "MUTAG", "--folds=1"),
    ("embed", "cora"),
    ("community", "cora"),
]


def main() -> None:
    runs = list(RUNS)
    if "_bf16" in Path("/proc/cpuinfo").read_text():
        runs.insert(2, ("node", "amazon_photo", "--precision=mixed_bfloat16"))
    else:
        print("This CPU has no bfloat16.")
    print(
        f"A bare `import tensorflow` takes {processes.python('-c', 'import tensorflow')[0]:.1f} s."
    )
    peer = processes.python("-m", "benchmarks.pyg_cora", processes.real_data("benchmarks", "cora"))
    accuracy = float(peer.output.split()[-1])
    print(f"PyG's GCN on Cora takes {peer.seconds:.1f} s, to an accuracy of {accuracy:.3f}.\n")
    print("| trainer | data | flags | train, s | GB | predict, s | test |")
    print("|---|---|---|--:|--:|--:|---|")
    for trainer, name, *flags in runs:
        data = f"--data={processes.real_data('benchmarks', name)}"
        with tempfile.TemporaryDirectory() as scratch:
            run, table = Path(scratch, "run"), Path(scratch, "table.tsv")
            training = processes.tfgraph("train", trainer, data, f"--output={run}", *flags)
            using = processes.tfgraph("predict", data, f"--model={run}", f"--output={table}")
            score, value = next(
                iter(json.loads((run / "metrics.json").read_text())["test"].items())
            )
        shown = " ".join(flags).replace(f"{FLAGFILES}/", "")
        print(
            f"| {trainer} | {name} | {shown} | {training.seconds:.1f} | {training.gigabytes:.1f} "
            f"| {using.seconds:.1f} | {score} {value:.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
