"""Runs an exported function model on an organism, here or on a server."""

import json
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from tfgraph.data.files import PathLike
from tfgraph.data.notes import WARNING, examples, warning_if
from tfgraph.errors import InputError
from tfgraph.proteins.catalogue import Catalogue
from tfgraph.proteins.organism import Organism
from tfgraph.proteins.predictions import Predictions

NAME = "protein_function"


def open_export(model: PathLike | None) -> Any:
    """Loads the function model in a run folder or a SavedModel; by default, the shipped one."""
    from tfgraph.serving import saved  # TensorFlow, which a client of a server never needs

    return saved.load_export(saved.find_function_export(model))


class FunctionPredictor:
    """A loaded function model.

    Args:
        model: A run folder or a SavedModel. By default, the shipped model.
        server: Instead, the URL of `tfgraph serve` or of TensorFlow Serving.
    """

    def __init__(self, model: PathLike | None = None, *, server: str | None = None) -> None:
        self._call: Callable[..., dict[str, np.ndarray]]
        if server:
            from tfgraph.serving.client import RemoteModel

            self._call = RemoteModel(server, NAME).call
        else:
            self._saved, self._call = open_export(model), self._call_saved
        config = json.loads(np.asarray(self._call("config")["config"], object).item())
        self.settings = config["settings"]
        self.catalogue = Catalogue.from_json(config["catalogue"])
        self.ontology = self.catalogue.ontology

    def predict(self, organism: Organism) -> Predictions:
        """Scores every protein. The organism's annotations are taken as already known."""
        known = organism.truth(self.ontology)
        notes = self._usage_notes(organism, known)
        return Predictions(organism, self.ontology, self._scores(organism), known, notes)

    def scores_for(self, organism: Organism, terms: Sequence[str]) -> np.ndarray:
        """[proteins, terms] scores of a few terms, at a small part of the cost of `predict`."""
        places = self.ontology.index(terms)
        return self._scores(organism, self.ontology.terms[places])[:, places].toarray()

    def attention(self, organism: Organism) -> csr_array | None:
        """A GAT's first-layer attention, averaged over heads, with receivers as rows; else None."""
        if self.settings["conv"] != "gat":
            return None
        found = self._call("attention", **numbered_request(organism, self.catalogue))
        shape = (len(organism.proteins),) * 2
        return csr_array((found["weights"], (found["receivers"], found["senders"])), shape)

    def _scores(self, organism: Organism, only_terms: Any = ()) -> csr_array:
        found = self._call("numbered", **numbered_request(organism, self.catalogue, only_terms))
        return score_matrix(found["terms"], found["scores"], len(self.ontology.terms))

    def _call_saved(self, signature: str, **arrays: Any) -> dict[str, np.ndarray]:
        outputs = self._saved.signatures[signature](**arrays)
        return {name: np.asarray(value) for name, value in outputs.items()}  # without a copy

    def _usage_notes(self, organism: Organism, known: csr_array) -> tuple[str, ...]:
        """Says what the model could use, and refuses to predict from nothing."""
        names = organism.domains["domain"]
        is_known = names.is_in(self.catalogue.domains)
        covered = organism.domains.filter(is_known)["protein"].n_unique()
        unknown = names.filter(~is_known).unique().sort()
        has_more = known.nnz or self.catalogue.embedding_width
        if not (covered or has_more):
            found = f"none of its domains ({examples(unknown)})" if len(unknown) else "no domain"
            raise InputError(
                f"{organism.name}: nothing to predict from: {found} is among the model's "
                f"({examples(self.catalogue.domains)}), and no annotation is given"
            )
        notes = [
            f"Used {len(organism.proteins):,} proteins, {len(organism.sources):,} edges and "
            f"{names.n_unique() - len(unknown):,} domains, found in {covered:,} proteins"
        ]
        if len(unknown):
            fact = (
                f"{len(unknown):,} domains not recognised, as no annotated training protein has "
                f"them ({examples(unknown)})"
            )
            notes.append(warning_if(len(unknown) > 0.75 * names.n_unique(), fact))
        if organism.embeddings is not None and not self.catalogue.embedding_width:
            notes.append(f"{WARNING}embeddings not used: the model was trained without them")
        return (*notes, *organism.term_notes(self.ontology))


def numbered_request(organism: Organism, catalogue: Catalogue, only_terms: Any = ()) -> Any:
    """The arguments of the model's `numbered` signature."""
    embeddings = np.zeros((0, 0), np.float32)
    if width := catalogue.embedding_width:
        if organism.embeddings is None or organism.embeddings.shape[1] != width:
            given = "none" if organism.embeddings is None else organism.embeddings.shape[1]
            raise InputError(
                f"{organism.name}: the model needs embeddings of width {width}. Received: {given}"
            )
        embeddings = organism.embeddings
    return {
        "size": np.array(len(organism.proteins), np.int32),
        "sources": organism.sources,
        "targets": organism.targets,
        "weights": organism.weights,
        "domain_proteins": organism.domains["protein"].to_numpy(),
        "domains": organism.domains["domain"].to_numpy(),
        "known_proteins": organism.annotations["protein"].to_numpy(),
        "known_terms": organism.annotations["term"].to_numpy(),
        "embeddings": embeddings,
        "only_terms": np.array(only_terms, object),
    }


def score_matrix(terms: np.ndarray, scores: np.ndarray, width: int) -> csr_array:
    """[proteins, k] terms and scores as a [proteins, width] matrix without the zeros."""
    kept = scores > 0
    splits = np.append(0, kept.sum(axis=1).cumsum()).astype(np.int32)
    matrix = csr_array((scores[kept], terms[kept], splits), (len(terms), width), np.float32)
    matrix.sort_indices()
    return matrix
