"""Fills static/report.html with one organism's predictions."""

import html
import json
from importlib import resources
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from tfgraph.data.notes import WARNING
from tfgraph.data.ontology import ASPECTS
from tfgraph.data.output import atomic_path
from tfgraph.proteins.predictions import Predictions
from tfgraph.proteins.scores import keep_entries, keep_highest
from tfgraph.settings.prediction import DEFAULT_OUTPUT, OutputSettings

# Each protein's strongest edges only, so that the page does not grow with the network's density.
PARTNERS = 50


def write_report(
    predictions: Predictions, path: str | Path, settings: OutputSettings = DEFAULT_OUTPUT
) -> None:
    """Writes the page, which opens at `settings.confident` and holds scores down to half that."""
    static = resources.files("tfgraph.proteins.report") / "static"
    template, styles, script, cytoscape = (
        (static / name).read_text(encoding="utf-8")
        for name in ("report.html", "report.css", "report.js", "cytoscape.min.js")
    )
    data = json.dumps(_page_data(predictions, settings.confident), separators=(",", ":"))
    page = Template(template).substitute(
        title=html.escape(predictions.organism.name),
        styles=styles,
        script=script,
        cytoscape=cytoscape,
        data=data.replace("<", "\\u003c"),  # so that no name can end the script element
    )
    with atomic_path(path) as temporary:
        temporary.write_text(page, encoding="utf-8")


def _page_data(predictions: Predictions, confident: float) -> dict[str, Any]:
    organism, ontology = predictions.organism, predictions.ontology
    lowest = max(round(confident * 50), 1)
    scores = keep_entries(predictions.scores, _percent(predictions.scores.data) >= lowest)
    used = np.union1d(scores.indices, predictions.known.indices)
    network = organism.adjacency()
    network /= max(network.max(), 1)
    domain_names, columns = np.unique(organism.domains["domain"].to_numpy(), return_inverse=True)
    domains = csr_array(
        (np.ones(len(columns)), (organism.domains["protein"].to_numpy(), columns)),
        shape=(len(organism.proteins), len(domain_names)),
    )
    strongest = keep_highest(network, np.zeros(network.shape[1], int), PARTNERS)
    notes = [*organism.notes, *predictions.notes]
    return {
        "notes": [note for note in notes if not note.startswith(WARNING)],
        "warnings": [note for note in notes if note.startswith(WARNING)],
        "release": ontology.release,
        "confident": max(round(confident * 100), 1),
        "lowest": lowest,
        "aspects": ASPECTS,
        "ids": organism.proteins.tolist(),
        "names": organism.names.tolist(),
        "degrees": np.diff(network.indptr).tolist(),
        "terms": ontology.terms[used].tolist(),
        "termNames": ontology.names[used].tolist(),
        "termAspects": ontology.aspects[used].tolist(),
        "domainNames": domain_names.tolist(),
        "parents": _rows(ontology.parents[used][:, used]),
        "known": _rows(predictions.known[:, used]),
        "domains": _rows(domains),
        "scores": _rows(scores[:, used], with_values=True),
        "partners": _rows(strongest, with_values=True),
    }


def _rows(matrix: csr_array, with_values: bool = False) -> dict[str, list[int]]:
    rows = {"starts": matrix.indptr.tolist(), "columns": matrix.indices.tolist()}
    return rows | ({"values": _percent(matrix.data).tolist()} if with_values else {})


def _percent(values: np.ndarray) -> np.ndarray:
    return np.rint(values * 100).astype(int)
