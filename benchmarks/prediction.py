"""Times the whole process of `tfgraph predict`, from human up to 200,000 proteins.

    python -m benchmarks.prediction

The large organisms are human's network and domains, repeated. The dense ones have human's domains
and random links, in a file as STRING writes it.
"""

import tempfile
from pathlib import Path

import polars as pl

from benchmarks import processes
from benchmarks.readers import PAIRS, write_string_links

COPIES = 12


def write_copies(folder: Path) -> None:
    for name, ids in (("network", ["protein1", "protein2"]), ("domains", ["protein"])):
        table = _human(name)
        copies = (table.with_columns(pl.col(ids) + f"_{copy}") for copy in range(COPIES))
        pl.concat(copies).write_csv(folder / f"{name}.tsv", separator="\t")


def write_dense(folder: Path, pairs: int) -> None:
    ids = write_string_links(folder / "network.txt", pairs)
    renamed = ids.gather(_human("domains")["protein"].rank("dense") - 1)
    _human("domains").with_columns(protein=renamed).write_csv(
        folder / "domains.tsv", separator="\t"
    )


def _human(name: str) -> pl.DataFrame:
    path = processes.real_data("organisms", "human", f"{name}.tsv.gz")
    return pl.read_csv(path, separator="\t", infer_schema=False)


def main() -> None:
    floor = min(processes.python("-c", "import tensorflow").seconds for _ in range(3))
    print(f"A bare `import tensorflow` takes {floor:.1f} s.\n")
    print("| organism | seconds | times the import | GB |\n|---|--:|--:|--:|")

    def row(name: str, folder: Path) -> None:
        files = [f"--{kind}={next(folder.glob(f'{kind}.*'))}" for kind in ("network", "domains")]
        with tempfile.TemporaryDirectory() as scratch:
            used = processes.tfgraph("predict", *files, f"--output={scratch}/out.tsv")
        print(
            f"| {name} | {used.seconds:.0f} | {used.seconds / floor:.1f} | {used.gigabytes:.1f} |",
            flush=True,
        )

    for name in ("bsubtilis", "human"):
        row(name, processes.real_data("organisms", name))
    for name, write, *arguments in (
        (f"human, {COPIES} times", write_copies),
        (f"{2 * PAIRS // 10:,} links", write_dense, PAIRS // 10),
        (f"{2 * PAIRS:,} links", write_dense, PAIRS),
    ):
        with tempfile.TemporaryDirectory() as scratch:
            # A child's peak memory starts from its parent's, which must therefore stay small.
            processes.call_apart(write, Path(scratch), *arguments)
            row(name, Path(scratch))


if __name__ == "__main__":
    main()
