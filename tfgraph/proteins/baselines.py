"""What can be predicted without a neural network, to show what a model adds."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from scipy.sparse import csr_array, vstack

from tfgraph.data.ontology import Ontology
from tfgraph.proteins.metrics import THRESHOLDS, annotated_aspects
from tfgraph.proteins.organism import Organism
from tfgraph.proteins.scores import entry_rows, keep_best, keep_entries

TERMS_PER_ASPECT = 200
_BLOCK = 1024  # proteins scored at a time, which bounds memory
# Term frequency starts from the training organisms', counted as this many known proteins.
_PRIOR_PROTEINS = 20


def baseline_scores(
    train: Sequence[Organism], target: Organism, ontology: Ontology
) -> dict[str, csr_array]:
    """Scores of `target`'s proteins by three simple methods, each [proteins, terms].

    Each is a weighted share of the voters that have the term, among those annotated in its aspect.
    `target.annotations` are what is already known: they vote too, but never on their own protein.

    - "term frequency": every protein votes. The target's own outweigh the training organisms'.
    - "domain vote": proteins vote by the squared Jaccard similarity of their domain sets.
    - "neighbour vote": network neighbours vote by edge weight. Absent if nothing is known.
    """
    known = target.truth(ontology)
    truth = vstack([known, *(organism.truth(ontology) for organism in train)], format="csr")
    count = len(target.proteins)
    scores = {
        "term frequency": _term_frequency(known, truth[count:], ontology),
        "domain vote": _vote(_domain_similarity([target, *train]), count, truth, ontology),
    }
    if known.nnz:
        network = target.adjacency()
        scores["neighbour vote"] = _vote(lambda rows: network[rows], count, known, ontology)
    return scores


def _vote(
    weights_of: Callable[[slice], csr_array], proteins: int, truth: csr_array, ontology: Ontology
) -> csr_array:
    """Lets the rows of `truth` vote; `weights_of(rows)` is [those proteins, voters]."""
    has_aspect = annotated_aspects(truth, ontology).astype(np.float32)
    ballots = truth.astype(np.float32)
    blocks = []
    for start in range(0, proteins, _BLOCK):
        weights = weights_of(slice(start, min(start + _BLOCK, proteins)))
        blocks.append(_shares(weights @ ballots, weights @ has_aspect, ontology))
    return vstack(blocks, format="csr")


def _shares(votes: csr_array, turnout: np.ndarray, ontology: Ontology) -> csr_array:
    """Divides votes by the [proteins, aspects] turnout, and keeps the shares worth keeping."""
    shares = votes.data / turnout[entry_rows(votes), ontology.aspects[votes.indices]]
    votes.data = np.minimum(shares, 1).astype(np.float32)
    best = keep_best(keep_entries(votes, shares >= THRESHOLDS[0]), ontology, TERMS_PER_ASPECT)
    return best.sorted_indices()


def _term_frequency(known: csr_array, train: csr_array, ontology: Ontology) -> csr_array:
    annotated = np.maximum(annotated_aspects(train, ontology).sum(axis=0), 1)
    counts = known.sum(axis=0) + _PRIOR_PROTEINS * train.sum(axis=0) / annotated[ontology.aspects]
    common = keep_best(csr_array(counts[None], dtype=np.float32), ontology, TERMS_PER_ASPECT)
    everyone = common[np.zeros(known.shape[0], int)]
    others = csr_array(everyone - known.multiply(everyone > 0))
    has_aspect = annotated_aspects(known, ontology)
    return _shares(others, _PRIOR_PROTEINS + has_aspect.sum(axis=0) - has_aspect, ontology)


def _domain_similarity(organisms: Sequence[Organism]) -> Callable[[slice], csr_array]:
    """Squared Jaccard similarity among all the organisms' proteins, none with itself."""
    starts = np.cumsum([0, *(len(organism.proteins) for organism in organisms)])
    pairs = pl.concat(
        organism.domains.select(pl.col("protein") + int(start), "domain")
        for organism, start in zip(organisms, starts, strict=False)
    )
    columns = pairs["domain"].rank("dense").to_numpy().astype(np.int32) - 1
    entries = np.ones(len(pairs), np.float32), (pairs["protein"].to_numpy(), columns)
    domains = csr_array(entries, shape=(starts[-1], columns.max(initial=0) + 1))
    sizes, by_domain = domains.sum(axis=1), domains.T.tocsr()

    def similarity(rows: slice) -> csr_array:
        shared = domains[rows] @ by_domain
        proteins = entry_rows(shared) + rows.start
        shared.data = (shared.data / (sizes[proteins] + sizes[shared.indices] - shared.data)) ** 2
        return keep_entries(shared, shared.indices != proteins)

    return similarity
