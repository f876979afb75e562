"""Random walks and skip-gram beside PecanPy: each whole process, and a probe of what it wrote.

    python -m venv pecan && pecan/bin/pip install pecanpy 'numpy<2'
    python -m benchmarks.walks --pecanpy=pecan/bin/pecanpy \\
        --data=$TFGRAPH_DATA/benchmarks/blogcatalog

Both take walks of 40 nodes, a window of 10 and 128 dimensions, and use every core.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import processes
from tfgraph.data.graph_data import GraphData
from tfgraph.data.graph_folders import read_data
from tfgraph.tasks.probe import Probe


def run_tfgraph(arguments: argparse.Namespace, scratch: Path) -> tuple[float, np.ndarray]:
    seconds, *_ = processes.tfgraph(
        *("train", "embed", f"--data={arguments.data}"),
        *(f"--output={scratch / 'run'}", "--objective=walks", "--encoder=table", "--noprobe"),
        *(f"--epochs={arguments.walks}", f"--p={arguments.p}", f"--q={arguments.q}"),
    )
    table = pl.read_csv(scratch / "run/embeddings.tsv", separator="\t")
    return seconds, table.drop("node").to_numpy()


def run_pecanpy(
    arguments: argparse.Namespace, scratch: Path, data: GraphData
) -> tuple[float, np.ndarray]:
    edges, output = scratch / "edges.edg", scratch / "vectors.npz"
    np.savetxt(edges, np.stack([data.sources, data.targets], 1), "%d", "\t")
    mode = "FirstOrderUnweighted" if arguments.p == arguments.q == 1 else "SparseOTF"
    seconds, *_ = processes.run(
        *(arguments.pecanpy, f"--input={edges}", f"--output={output}", f"--mode={mode}"),
        *(f"--num-walks={arguments.walks}", f"--p={arguments.p}", f"--q={arguments.q}"),
        *("--walk-length=39", f"--workers={os.cpu_count()}"),  # it counts steps, not nodes
    )
    saved, vectors = np.load(output), np.zeros((len(data.nodes), 128))
    vectors[saved["IDs"].astype(int)] = saved["data"]
    return seconds, vectors


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--data", required=True, help="A folder with edges.tsv and labels.tsv.")
    parser.add_argument("--pecanpy", help="Its command, in its own environment.")
    parser.add_argument("--walks", type=int, default=10, help="From each node.")
    parser.add_argument("--p", type=float, default=1.0)
    parser.add_argument("--q", type=float, default=1.0)
    arguments = parser.parse_args()
    data = read_data(arguments.data)
    with tempfile.TemporaryDirectory() as scratch:
        results = {"tfgraph": run_tfgraph(arguments, Path(scratch))}
        if arguments.pecanpy:
            results["PecanPy"] = run_pecanpy(arguments, Path(scratch), data)
    probe = Probe(data, 0.5, seed=0)
    for name, (seconds, vectors) in results.items():
        score = probe(vectors)["test"]["micro_f1"]
        print(f"{name}  {seconds:6.1f} s  micro-F1 with half of the labels {score:.3f}")


if __name__ == "__main__":
    main()
