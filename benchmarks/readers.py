"""Times the readers: a STRING file of human size against a bare read of it by polars.

python -m benchmarks.readers [FOLDER]

The STRING file is generated, and kept in FOLDER if one is given. With TFGRAPH_DATA set, the human
organism and the ontology are timed too. Each figure is the best of three fresh processes, without
the imports.
"""

import functools
import gzip
import os
import shutil
import sys
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.processes import call_apart, peak_gigabytes
from tfgraph.data.networks import read_network
from tfgraph.data.ontology import read_ontology
from tfgraph.proteins.organism import read_organism

PROTEINS, PAIRS = 19_699, 7_000_000


def write_string_links(path: Path, pairs: int = PAIRS) -> pl.Series:
    """Every pair in both directions, grouped by the first protein, as STRING has them.

    Returns:
        The proteins' ids.
    """
    random = np.random.default_rng(0)
    numbers = np.sort(random.choice(500_000, PROTEINS, replace=False))
    ids = pl.Series([f"9606.ENSP{number:011}" for number in numbers])
    first, second = random.integers(PROTEINS, size=(2, pairs))
    scores = np.minimum(150 + random.exponential(150, pairs).astype(int), 999)
    sources, targets = np.append(first, second), np.append(second, first)
    order = sources.argsort(kind="stable")
    links = {
        "protein1": ids.gather(sources[order]),
        "protein2": ids.gather(targets[order]),
        "combined_score": np.tile(scores, 2)[order],
    }
    pl.DataFrame(links).write_csv(path, separator=" ")
    return ids


def measure(read: Callable[[Path], object], path: Path) -> tuple[float, float]:
    """(seconds, peak GB of the process)."""
    return min(call_apart(_timed, read, path) for _ in range(3))


def _timed(read: Callable[[Path], object], path: Path) -> tuple[float, float]:
    return timeit.timeit(lambda: read(path), number=1), peak_gigabytes()


def main(folder: Path) -> None:
    links = folder / "9606.protein.links.txt"
    if not links.exists():
        write_string_links(links)
        with links.open("rb") as text, gzip.open(f"{links}.gz", "wb", compresslevel=4) as packed:
            shutil.copyfileobj(text, packed)
    for path in (links, Path(f"{links}.gz")):
        bare, bare_peak = measure(functools.partial(pl.read_csv, separator=" "), path)
        ours, peak = measure(read_network, path)
        print(
            f"{path.name}: {ours:.2f} s, {peak:.2f} GB; "
            f"bare read {bare:.2f} s, {bare_peak:.2f} GB; {ours / bare:.1f}x"
        )
    if data := os.environ.get("TFGRAPH_DATA"):
        real: dict[str, Callable[[Path], object]] = {
            "organisms/human": read_organism,
            "ontology/go-basic.obo.gz": read_ontology,
        }
        for name, read in real.items():
            seconds, peak = measure(read, Path(data, name))
            print(f"{name}: {seconds:.2f} s, {peak:.2f} GB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
