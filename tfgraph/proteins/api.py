"""`tfgraph predict` and `tfgraph explain` as functions that return DataFrames."""

import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd
import polars as pl

from tfgraph.data.files import PathLike
from tfgraph.data.notes import WARNING
from tfgraph.proteins.explain import explain
from tfgraph.proteins.outputs import prediction_tables
from tfgraph.proteins.source import OrganismSource
from tfgraph.settings.prediction import DEFAULT_EXPLAIN, ExplainSettings

if TYPE_CHECKING:
    from tfgraph.proteins.predictor import FunctionPredictor


def predict_function(
    network: PathLike | None = None,
    domains: PathLike | None = None,
    annotations: PathLike | None = None,
    *,
    model: "PathLike | FunctionPredictor | None" = None,
    ancestors: bool = False,
    **source: Any,
) -> pd.DataFrame:
    """Predicts GO terms for an organism's proteins.

        predict_function(taxon=7955)
        predict_function("network.tsv", "domains.tsv", model="run")

    Args:
        network: A file of interactions.
        domains: A file of each protein's Pfam domains.
        annotations: A file of what is already known about the organism.
        model: A run folder, a SavedModel, or a `FunctionPredictor` to load it once for many calls.
            By default, the shipped model.
        ancestors: Whether to keep terms that score no more than a term below them.
        **source: `organism`, `taxon`, `aliases`, `sequences`, `pfam` and the other fields of
            `tfgraph.proteins.source.OrganismSource`.

    Returns:
        The columns `protein`, `protein_name`, `term`, `term_name`, `aspect`, `score` and `known`,
        each protein's best terms first. `attrs["notes"]` says what was used and what was dropped.
    """
    organism = OrganismSource(network, domains, annotations, **source).read()
    predictions = _predictor(model).predict(organism)
    tables = prediction_tables(predictions, ancestors=ancestors)
    return _with_notes(tables, [*organism.notes, *predictions.notes])


def explain_function(
    protein: str,
    term: str,
    *,
    model: "PathLike | FunctionPredictor | None" = None,
    settings: ExplainSettings = DEFAULT_EXPLAIN,
    **source: Any,
) -> pd.DataFrame:
    """The evidence behind one prediction, the most important first.

        explain_function("cdk1", "cell cycle", taxon=7955)

    Args:
        protein: An id or a name.
        term: A GO id or a term's name.
        model: As for `predict_function`.
        settings: How much evidence to try.
        **source: The organism, as for `predict_function`.

    Returns:
        The columns `kind`, `id`, `name`, `score_without`, `effect` and `attention`. `attrs` has the
        `score`, and `without_all`: the score without all the evidence of each kind.
    """
    organism = OrganismSource(**source).read()
    explanation = explain(_predictor(model), organism, protein, term, settings)
    frame = _with_notes([explanation.evidence], organism.notes)
    frame.attrs.update(score=explanation.score, without_all=explanation.without_all)
    return frame


def _predictor(model: "PathLike | FunctionPredictor | None") -> "FunctionPredictor":
    from tfgraph.proteins.predictor import FunctionPredictor  # after the files proved readable

    return model if isinstance(model, FunctionPredictor) else FunctionPredictor(model)


def _with_notes(tables: Iterable[pl.DataFrame], notes: Sequence[str]) -> pd.DataFrame:
    for note in notes:
        if note.startswith(WARNING):
            warnings.warn(note.removeprefix(WARNING), stacklevel=3)
    frame = pd.concat([table.to_pandas() for table in tables], ignore_index=True)
    frame.attrs["notes"] = tuple(notes)
    return frame
