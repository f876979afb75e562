"""Explains one score by occlusion: take one piece of evidence away, and predict again."""

import dataclasses
import difflib
from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from tqdm import tqdm

from tfgraph.data.notes import examples
from tfgraph.data.ontology import Ontology
from tfgraph.errors import InputError
from tfgraph.proteins.organism import Organism
from tfgraph.settings.prediction import DEFAULT_EXPLAIN, ExplainSettings

if TYPE_CHECKING:
    from tfgraph.proteins.predictor import FunctionPredictor


@dataclasses.dataclass(frozen=True)
class Evidence:
    """Something that the model is told about a protein.

    Attributes:
        kind: One of its "domain"s, its edge to a "neighbour", the known "annotations" of another
            protein, or its "embedding".
        item: The domain, or the other protein's place. None stands for all of the kind.
    """

    kind: str
    item: str | int | None = None


@dataclasses.dataclass(frozen=True)
class Explanation:
    """Why a protein scores as it does for a term.

    Attributes:
        protein: Its place in the organism.
        term: Its place in the ontology.
        score: With all the evidence.
        evidence: Single pieces, those whose removal lowers the score most first: `kind`, `id`,
            `name`, `score_without`, `effect` (the fall in score) and, for a GAT model's
            neighbours, `attention`.
        without_all: The score without all the evidence of each kind. Pieces can stand in for each
            other, so this may fall much further than their effects add up to.
    """

    protein: int
    term: int
    score: float
    evidence: pl.DataFrame
    without_all: dict[str, float]


def explain(
    predictor: "FunctionPredictor",
    organism: Organism,
    protein: str,
    term: str,
    settings: ExplainSettings = DEFAULT_EXPLAIN,
) -> Explanation:
    """Each piece of evidence costs one pass of the model. `protein` and `term` may be names."""
    row, column = find_protein(organism, protein), _find_term(predictor.ontology, term)
    terms = [predictor.ontology.terms[column]]

    def scores_without(*evidence: Evidence) -> np.ndarray:
        return predictor.scores_for(without(organism, row, evidence), terms)[:, 0]

    scores = scores_without()
    known = organism.truth(predictor.ontology)[:, column].toarray()
    pieces = _candidates(organism, row, scores, known, settings.candidates)
    kinds = [Evidence(kind) for kind in dict.fromkeys(piece.kind for piece in pieces)]
    trials = tqdm(dict.fromkeys([*pieces, *kinds]), "Removing evidence", leave=False, disable=None)
    remaining = {piece: float(scores_without(piece)[row]) for piece in trials}

    attention = _attention(predictor, organism, row)
    table = pl.DataFrame(
        [
            (piece.kind, *_label(organism, piece), remaining[piece], attention.get(piece))
            for piece in pieces
        ],
        {"kind": str, "id": str, "name": str, "score_without": float, "attention": float},
        orient="row",
    ).insert_column(4, (float(scores[row]) - pl.col("score_without")).alias("effect"))
    return Explanation(
        protein=row,
        term=column,
        score=float(scores[row]),
        evidence=table.sort("effect", descending=True, maintain_order=True),
        without_all={whole.kind: remaining[whole] for whole in kinds},
    )


def without(organism: Organism, protein: int, evidence: Iterable[Evidence]) -> Organism:
    """The organism with some of the evidence about one protein taken away."""
    for piece in evidence:
        every = piece.item is None
        if piece.kind == "domain":
            gone = (pl.col("protein") == protein) & (every or pl.col("domain") == piece.item)
            organism = dataclasses.replace(organism, domains=organism.domains.remove(gone))
        elif piece.kind == "annotations":
            left = organism.annotations.remove(every or pl.col("protein") == piece.item)
            organism = dataclasses.replace(organism, annotations=left)
        elif piece.kind == "neighbour":
            ends = np.stack([organism.sources, organism.targets])
            kept = ~((ends == protein).any(axis=0) & (every or (ends == piece.item).any(axis=0)))
            sources, targets = ends[:, kept]
            organism = dataclasses.replace(
                organism, sources=sources, targets=targets, weights=organism.weights[kept]
            )
        elif organism.embeddings is not None:
            embeddings = organism.embeddings.copy()
            embeddings[protein] = 0
            organism = dataclasses.replace(organism, embeddings=embeddings)
    return organism


def find_protein(organism: Organism, protein: str) -> int:
    """The place of the protein with this id, or else with this name."""
    for labels in (organism.proteins, organism.names):
        found = np.flatnonzero(labels == protein)
        if len(found) == 1:
            return int(found[0])
        if len(found):
            ids = examples(organism.proteins[found])
            raise InputError(f"{len(found)} proteins are named {protein!r}; give an id: {ids}")
    spellings = {label.lower(): label for label in (*organism.names, *organism.proteins) if label}
    close = [spellings[label] for label in difflib.get_close_matches(protein.lower(), spellings)]
    hint = (
        f"the closest are {examples(close)}" if close else f"it has {examples(organism.proteins)}"
    )
    raise InputError(f"{organism.name} has no protein {protein!r}; {hint}")


def _find_term(ontology: Ontology, term: str) -> int:
    places = [
        *ontology.index([term.upper()]),
        *(place for place, name in enumerate(ontology.names) if name.lower() == term.lower()),
    ]
    for place in places:
        if place >= 0 and not ontology.is_root[place]:
            return int(place)
    raise InputError(f"the model predicts no term {term!r}; give a GO id, or a term's whole name")


def _candidates(
    organism: Organism, protein: int, scores: np.ndarray, known: np.ndarray, most: int
) -> list[Evidence]:
    """Every domain, and the `most` neighbours and annotated proteins likeliest to matter."""
    domains = organism.domains.filter(protein=protein)["domain"]
    sharing = organism.domains.filter(pl.col("domain").is_in(domains.implode()))["protein"]
    shared = np.bincount(sharing.to_numpy(), minlength=len(scores)) / max(len(domains), 1)
    edges = organism.adjacency()[protein].toarray()

    def likeliest(promise: np.ndarray) -> list[int]:
        order = np.argsort(-promise, kind="stable")
        return order[(promise[order] > 0) & (order != protein)][:most].tolist()

    return [
        *(Evidence("domain", domain) for domain in domains),
        *(Evidence("neighbour", other) for other in likeliest(edges * (known + scores + 1e-3))),
        *(Evidence("annotations", other) for other in likeliest(known * (edges + shared))),
        *([] if organism.embeddings is None else [Evidence("embedding")]),
    ]


def _attention(
    predictor: "FunctionPredictor", organism: Organism, protein: int
) -> dict[Evidence, float]:
    """How much the protein attends to each neighbour; empty unless the model is a GAT."""
    attention = predictor.attention(organism)
    if attention is None:
        return {}
    row = attention[[protein]]
    return {
        Evidence("neighbour", int(n)): float(w) for n, w in zip(row.indices, row.data, strict=True)
    }


def _label(organism: Organism, piece: Evidence) -> tuple[str, str]:
    """An id and a name."""
    if isinstance(piece.item, int):
        return organism.proteins[piece.item], organism.names[piece.item]
    return piece.item or "", ""
