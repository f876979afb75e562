"""Scores a trained model on test organisms, beside the baselines."""

import dataclasses
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from tfgraph.data.ontology import ASPECTS
from tfgraph.proteins import metrics
from tfgraph.proteins.baselines import baseline_scores
from tfgraph.proteins.learning.gnn_task import GnnTask
from tfgraph.proteins.learning.subject import request_tensors
from tfgraph.proteins.model import FunctionModel
from tfgraph.proteins.organism import Organism
from tfgraph.proteins.predictor import score_matrix
from tfgraph.proteins.protocol import SETTINGS, hide_annotations

MODEL = "tfgraph"
_GIVEN = {"none": "no annotation given", "half": "half of the annotations given"}


def assess(task: GnnTask, train: Sequence[Organism], test: Sequence[Organism]) -> dict[str, Any]:
    """`test`, the mean over organisms with no annotation given, and `organisms`, the details.

    The details are nested by organism, setting and method.
    """
    if not test:
        return {}
    ontology = task.model.catalogue.ontology
    # From the training organisms, so that an Smin compares across test organisms.
    truths = vstack([organism.truth(ontology) for organism in train], format="csr")
    information = metrics.information_accretion(truths, ontology)
    details: dict[str, Any] = {}
    for organism in test:
        truth = organism.truth(ontology)
        bare = ~np.isin(np.arange(len(organism.proteins)), organism.domains["protein"])
        query = task.model.reader.read(request_tensors(organism, task.model))
        gnn_alone = task.scores(task.model.gnn, query, np.arange(len(organism.proteins)))
        for setting in SETTINGS:
            given, scored = hide_annotations(organism, setting)
            methods = baseline_scores(train, given, ontology)
            methods |= {"GNN alone": gnn_alone, MODEL: model_scores(task.model, given)}
            details.setdefault(organism.name, {})[setting] = results = {}
            for method, scores in methods.items():
                results[method], without_domains = (
                    _summary(metrics.cafa_scores(scores[r], truth[r], ontology, information))
                    for r in (np.flatnonzero(scored), np.flatnonzero(scored & bare))
                )
                results[method]["without_domains"] = without_domains
            rows = np.flatnonzero(scored)
            curves = metrics.reliability(methods[MODEL][rows], truth[rows], ontology)
            results[MODEL] |= _calibration(curves.values())
    unaided = [settings["none"][MODEL] for settings in details.values()]
    means = {key: _mean(r[key] for r in unaided) for key in ("fmax", "weighted_fmax", "smin")}
    return {"test": means, "organisms": details}


def model_scores(model: FunctionModel, organism: Organism) -> csr_array:
    ranks, scores = model.ranked_terms(request_tensors(organism, model))
    terms = model.catalogue.ranked[ranks.numpy()]
    return score_matrix(terms, scores.numpy(), len(model.catalogue.ontology.terms))


def score_table(details: dict[str, Any]) -> str:
    """The `organisms` of `assess` as Fmax by aspect, for a terminal."""
    lines = []
    for organism, settings in details.items():
        for setting, results in settings.items():
            heads = "".join(f"{name:>11}" for name in (*ASPECTS, "mean"))
            lines += ["", f"Fmax on {organism}, {_GIVEN[setting]}", f"{'':18}{heads}"]
            for method, result in results.items():
                values = [
                    *(result.get(aspect, {}).get("fmax") for aspect in ASPECTS),
                    result["fmax"],
                ]
                cells = (f"{'-':>11}" if value is None else f"{value:11.3f}" for value in values)
                lines.append(f"  {method:16}{''.join(cells)}")
    return "\n".join(lines[1:])


def _summary(aspects: dict[str, metrics.AspectScores]) -> dict[str, Any]:
    by_aspect = {name: dataclasses.asdict(scores) for name, scores in aspects.items()}
    keys = ("fmax", "weighted_fmax", "smin")
    return {key: _mean(scores[key] for scores in by_aspect.values()) for key in keys} | by_aspect


def _calibration(curves: Iterable[metrics.Reliability]) -> dict[str, Any]:
    """One reliability curve over all aspects, as [mean score, share true, predictions] a tenth."""
    sums = np.zeros((10, 3))
    for curve in curves:
        points = np.stack([curve.mean_score, curve.share_true, np.ones_like(curve.mean_score)], 1)
        tenths = np.minimum(curve.mean_score * 10, 9).astype(int)
        np.add.at(sums, tenths, points * curve.predictions[:, None])
    score, true, count = sums[sums[:, 2] > 0].T
    error = float(np.abs(score - true).sum() / count.sum()) if count.size else None
    curve_points = np.stack([score / count, true / count, count], 1)
    return {"calibration_error": error, "reliability": curve_points.round(4).tolist()}


def _mean(values: Iterable[float | None]) -> float | None:
    """None, not NaN, when there is nothing to score: metrics.json must stay JSON."""
    present = [value for value in values if value is not None]
    return float(np.mean(present)) if present else None
