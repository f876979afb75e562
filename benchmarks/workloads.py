"""The graphs and model sizes on which layers are timed."""

import dataclasses

import numpy as np

from benchmarks.processes import real_data

HEADS, DROPOUT = 4, 0.5
# nodes, directed edges, and the widths of features, hidden layer and output
SHAPES = {
    "5k": (5_000, 140_000, (64, 256, 100)),
    "19k": (19_000, 1_000_000, (128, 128, 40)),
    "human": (None, None, (128, 128, 40)),
    "3k": (3_000, 30_000, (96, 64, 7)),
    "200k": (200_000, 2_000_000, (32, 64, 10)),
    "words": (2_700, 10_500, (1433, 64, 7)),  # as Cora: one feature in 80 is not zero
    "directed": (12_000, 300_000, (48, 96, 12)),  # and weighted
}


@dataclasses.dataclass(frozen=True)
class Workload:
    """Edges sorted by target. Without `weights` they are undirected, and listed both ways."""

    sources: np.ndarray
    targets: np.ndarray
    features: np.ndarray
    labels: np.ndarray
    hidden: int
    outputs: int
    weights: np.ndarray | None = None


def make_workload(name: str) -> Workload:
    nodes, edges, (width, hidden, outputs) = SHAPES[name]
    random = np.random.default_rng(0)
    if nodes is None or edges is None:
        from tfgraph.proteins.organism import OrganismFiles, read_organism

        network = real_data("organisms", name, "network.tsv.gz")
        organism = read_organism(OrganismFiles(network=network))
        nodes, pairs = len(organism.proteins), np.stack([organism.sources, organism.targets], 1)
    else:
        pairs = _power_law_pairs(nodes, edges // 2, random)
    mirrored, weights = pairs[:, ::-1], None
    if name == "directed":
        mirrored = _power_law_pairs(nodes, len(pairs), random)[:, ::-1]
        weights = random.uniform(0.1, 1, 2 * len(pairs)).astype(np.float32)
    targets, sources = np.unique(np.concatenate([pairs, mirrored]), axis=0).T.astype(np.int64)
    features = random.normal(size=(nodes, width)).astype(np.float32)
    if name == "words":
        features = (random.random(features.shape) < 1 / 80).astype(np.float32)
    labels = random.integers(outputs, size=nodes)
    return Workload(sources, targets, features, labels, hidden, outputs, weights)


def _power_law_pairs(nodes: int, count: int, random: np.random.Generator) -> np.ndarray:
    popularity = random.permutation((np.arange(nodes) + 10.0) ** -0.6)
    ends = np.sort(random.choice(nodes, (2 * count, 2), p=popularity / popularity.sum()))
    keys = np.unique((ends[:, 0] * nodes + ends[:, 1])[ends[:, 0] != ends[:, 1]])
    return np.stack(np.divmod(random.permutation(keys)[:count], nodes), 1)
