"""Predictions in the formats that other tools read."""

import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import networkx as nx
import numpy as np
import polars as pl
import pyarrow.parquet
from scipy.sparse import csr_array, vstack

from tfgraph.data.files import PathLike, suffix
from tfgraph.data.ontology import ASPECTS
from tfgraph.data.output import atomic_path, spreadsheet_safe, write_table
from tfgraph.errors import InputError
from tfgraph.proteins.predictions import Predictions
from tfgraph.proteins.scores import drop_implied, entry_rows, keep_best, keep_entries
from tfgraph.settings.prediction import DEFAULT_OUTPUT, FORMATS, OutputSettings

CAFA_TERMS = 500  # a protein and aspect
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_predictions(
    predictions: Predictions, path: PathLike, settings: OutputSettings = DEFAULT_OUTPUT
) -> None:
    """Writes the file whole or not at all. docs/predicting-function.md describes each format."""
    _WRITERS[output_format(path, settings)](predictions, path, settings)


def output_format(path: PathLike, settings: OutputSettings) -> str:
    """The format asked for, or else the one that the file's name ends in, or else TSV."""
    ending = suffix(Path(path)).lstrip(".")
    if not settings.format and ending in ("csv", "xlsx", "xls", "json", "html"):
        raise InputError(f"{path}: the formats are {', '.join(FORMATS)}; end the name in one")
    return settings.format or (ending if ending in FORMATS else "tsv")


def prediction_tables(
    predictions: Predictions, settings: OutputSettings = DEFAULT_OUTPUT, *, ancestors: bool = False
) -> Iterator[pl.DataFrame]:
    """A row for each protein and term, each protein's best first, a block of proteins at a time.

    The columns are `protein`, `protein_name`, `term`, `term_name`, `aspect`, `score` and `known`.
    Without `ancestors`, a term is left out if one below it scores as much.
    """
    for rows in predictions.blocks():
        scores = _written_scores(predictions, rows, settings.lowest)
        shown = scores if ancestors else drop_implied(scores, predictions.ontology)
        yield _table(predictions, shown, rows)


def summary(predictions: Predictions, settings: OutputSettings = DEFAULT_OUTPUT) -> str:
    """One line on how much is new."""
    new = csr_array((_confident_scores(predictions, settings) > 0) > predictions.known)
    return (
        f"{np.count_nonzero(np.diff(new.indptr)):,} of {new.shape[0]:,} proteins have a new term "
        f"that scores {settings.confident:g} or more"
    )


def _confident_scores(predictions: Predictions, settings: OutputSettings) -> csr_array:
    blocks = [_written_scores(predictions, r, settings.confident) for r in predictions.blocks()]
    return vstack(blocks, format="csr")


def _written_scores(predictions: Predictions, rows: slice, lowest: float) -> csr_array:
    """Scores to three decimals, from `lowest` up, and no more of them than CAFA takes."""
    scores = predictions.scores[rows]
    scores.data = scores.data.round(3)
    scores = keep_entries(scores, scores.data >= np.float32(lowest))
    return keep_best(scores, predictions.ontology, CAFA_TERMS)


def _table(predictions: Predictions, scores: csr_array, part: slice = slice(None)) -> pl.DataFrame:
    """`scores` are those of the proteins in `part`."""
    organism, ontology, given = predictions.organism, predictions.ontology, predictions.known[part]
    rows, columns, width = entry_rows(scores), scores.indices, scores.shape[1]
    known = entry_rows(given) * width + given.indices
    entries = (
        pl.DataFrame({"row": rows, "column": columns, "score": scores.data.astype(np.float64)})
        .with_columns(known=(pl.col("row") * width + pl.col("column")).is_in(known))
        .sort("row", -pl.col("score"), "column")
    )

    def text(values: np.ndarray | tuple[str, ...], at: pl.Series) -> pl.Series:
        return pl.Series(list(values), dtype=pl.String).gather(at)

    return entries.select(
        protein=text(organism.proteins[part], entries["row"]),
        protein_name=text(organism.names[part], entries["row"]),
        term=text(ontology.terms, entries["column"]),
        term_name=text(ontology.names, entries["column"]),
        aspect=text(np.array(ASPECTS)[ontology.aspects], entries["column"]),
        score=pl.col("score").round(3),
        known="known",
    )


def _write_tsv(predictions: Predictions, path: PathLike, settings: OutputSettings) -> None:
    write_table(prediction_tables(predictions, settings), path)


def _write_cafa(predictions: Predictions, path: PathLike, settings: OutputSettings) -> None:
    tables = prediction_tables(predictions, settings, ancestors=True)
    write_table((table.select("protein", "term", "score") for table in tables), path, header=False)


def _write_parquet(predictions: Predictions, path: PathLike, settings: OutputSettings) -> None:
    tables = (table.to_arrow() for table in prediction_tables(predictions, settings))
    first = next(tables)
    with atomic_path(path) as draft, pyarrow.parquet.ParquetWriter(draft, first.schema) as writer:
        for table in itertools.chain([first], tables):
            writer.write_table(table)


def _write_gmt(predictions: Predictions, path: PathLike, settings: OutputSettings) -> None:
    """A line a term: its id, its name, and the proteins that are known or predicted to have it."""
    members = csr_array(_confident_scores(predictions, settings).maximum(predictions.known))
    sets = _table(predictions, members).group_by("term", "term_name").agg("protein").sort("term")
    lines = sets.select(pl.concat_list("term", "term_name", "protein").alias("cells"))
    cells = pl.col("cells").list.eval(spreadsheet_safe(pl.element()).fill_null(""))
    with atomic_path(path) as draft:
        lines.select(cells.list.join("\t")).write_csv(
            draft, include_header=False, quote_style="never"
        )


def _write_graphml(predictions: Predictions, path: PathLike, settings: OutputSettings) -> None:
    """The network, with each protein's most specific confident terms as node attributes."""
    organism = predictions.organism
    ids = [_xml_text(protein) for protein in organism.proteins]
    graph = nx.Graph()
    for node, name in zip(ids, organism.names, strict=True):
        graph.add_node(node, name=node, label=_xml_text(name) or node)

    confident = _confident_scores(predictions, settings)
    specific = csr_array(confident.multiply(drop_implied(confident > 0, predictions.ontology)))
    lists = (
        _table(predictions, specific)
        .group_by("protein", "aspect", maintain_order=True)
        .agg(
            pl.col("term_name").first().alias("best"),
            pl.col("score").first().alias("best_score"),
            pl.col("term", "term_name", "score", "known").cast(pl.String).str.join("|").name.keep(),
        )
        .rename({"term": "terms", "term_name": "names", "score": "scores"})
    )
    for row in lists.iter_rows(named=True):
        node, aspect = graph.nodes[_xml_text(row.pop("protein"))], row.pop("aspect")
        node.update({f"{aspect}_{key}": value for key, value in row.items()})

    weights = organism.weights.astype(np.float64).round(6).tolist()
    edges = zip(organism.sources.tolist(), organism.targets.tolist(), weights, strict=True)
    graph.add_weighted_edges_from((ids[a], ids[b], weight) for a, b, weight in edges)
    with atomic_path(path) as draft:
        nx.write_graphml(graph, draft, named_key_ids=True, prettyprint=False)


def _xml_text(text: str) -> str:
    """Control characters, which XML cannot hold, spelt out."""
    return _NOT_XML.sub(lambda found: f"\\x{ord(found[0]):02x}", text)


_WRITERS: dict[str, Callable[[Predictions, PathLike, OutputSettings], None]] = {
    "tsv": _write_tsv,
    "cafa": _write_cafa,
    "parquet": _write_parquet,
    "gmt": _write_gmt,
    "graphml": _write_graphml,
}
