"""Runs every benchmark of speed and memory in turn, or the ones named.

    TFGRAPH_DATA=... python -m benchmarks [NAME ...]

Run nothing else meanwhile. Set PECANPY to PecanPy's command, in its own environment, for `walks`.
"""

import os
import subprocess
import sys

from benchmarks.processes import real_data
from tfgraph.cli.command import fail
from tfgraph.errors import InputError


def benchmarks() -> dict[str, list[str]]:
    """Each one's module and arguments."""
    walks = ["walks", f"--data={real_data('benchmarks', 'blogcatalog')}"]
    all_layers = "--layers=gcn,sage,gat,gat_dropout"
    return {
        "layers": ["layers", "--shapes=5k,19k,human"],
        "small": ["layers", "--shapes=3k,words", all_layers],
        "large": ["layers", "--shapes=200k"],
        "directed": ["layers", "--shapes=directed", all_layers],
        "bfloat16": ["layers", "--shapes=3k,5k,human,200k", "--contenders=bfloat16,float32"],
        "interfaces": ["interfaces"],
        "trainers": ["trainers"],
        "graphs": ["minibatches", "graphs"],
        "sampled": ["minibatches", "sampled"],
        "scale": ["minibatches", "scale"],
        "walks": walks + [f"--pecanpy={path}" for path in [os.environ.get("PECANPY")] if path],
        "readers": ["readers"],
        "prediction": ["prediction"],
        "metrics": ["metrics", f"--data={real_data()}"],
        "serving": ["serving", f"--organism={real_data('organisms', 'yeast')}"],
    }


def main(names: list[str]) -> None:
    known = benchmarks()
    if set(names) - known.keys():
        raise InputError(f"the benchmarks are {', '.join(known)}. Received: {' '.join(names)}")
    failed = []
    for name in names or known:
        module, *arguments = known[name]
        print(f"\n# {name}\n", flush=True)
        if subprocess.call([sys.executable, "-m", f"benchmarks.{module}", *arguments]):
            failed.append(name)
    if failed:
        raise InputError(f"these failed: {', '.join(failed)}")


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except InputError as error:
        fail(str(error))
