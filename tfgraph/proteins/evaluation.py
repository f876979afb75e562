"""Scores a file of predictions, ours or another tool's, against a file of annotations."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from tfgraph.data.aliases import read_aliases
from tfgraph.data.annotations import read_annotations
from tfgraph.data.files import PathLike, require_file
from tfgraph.data.ids import Matcher
from tfgraph.data.networks import Network
from tfgraph.data.notes import Notes, examples, warning_if
from tfgraph.data.ontology import Ontology
from tfgraph.data.tables import open_table, read_table
from tfgraph.errors import InputError
from tfgraph.proteins.metrics import AspectScores, Reliability, cafa_scores, reliability
from tfgraph.proteins.organism import Organism, OrganismFiles, read_organism
from tfgraph.proteins.scores import raise_ancestors
from tfgraph.settings.reading import DEFAULT_READING, ReadingSettings

_COLUMNS = {
    "protein": ("protein", "protein_id", "target", "entry_id", "gene"),
    "term": ("term", "term_id", "go_id", "go_term", "go"),
    "score": ("score", "confidence", "probability"),
}
_CAFA_KEYWORDS = r"^(AUTHOR|MODEL|KEYWORDS|ACCURACY|END)(\s|$)"  # around the rows, until CAFA 4


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """The metrics by aspect, and a line for each thing that was read or dropped."""

    scores: dict[str, AspectScores]
    reliability: dict[str, Reliability]
    notes: tuple[str, ...]


def evaluate_files(
    predictions: PathLike,
    annotations: PathLike,
    ontology: Ontology,
    settings: ReadingSettings = DEFAULT_READING,
    *,
    aliases: Sequence[PathLike] = (),
    information: PathLike | None = None,
) -> Evaluation:
    """Every annotated protein counts, predicted or not. Scores are raised to their ancestors.

    Args:
        predictions: tfgraph's TSV or Parquet, or a CAFA submission.
        annotations: The truth.
        ontology: Whose terms count.
        settings: Which annotations to keep.
        aliases: Files that join the ids of the other two.
        information: A table of term and bits; by default they are counted from the truth.
    """
    rows, notes = _read_predictions(predictions, ontology)
    predicted = rows["protein"].unique(maintain_order=True)
    benchmark = _benchmark(predicted, Path(annotations), aliases, settings)
    truth = benchmark.truth(ontology)
    if not truth.nnz:
        raise InputError(f"{annotations}: has no annotation that the ontology and --evidence keep")

    places = rows["protein"].cast(pl.Enum(predicted)).to_physical().cast(pl.Int32)
    cells = places.to_numpy(), rows["term"].to_numpy()
    scores = csr_array((rows["score"].to_numpy(), cells), shape=truth.shape, dtype=np.float32)
    scores = raise_ancestors(scores, ontology)
    bits = _read_information(information, ontology) if information else None
    return Evaluation(
        cafa_scores(scores, truth, ontology, bits),
        reliability(scores, truth, ontology),
        (*notes, *benchmark.notes, *benchmark.term_notes(ontology)),
    )


def _read_predictions(path: PathLike, ontology: Ontology) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """`protein`, `term` as its place in the ontology, and the best `score` of each such pair."""
    with require_file(path).open("rb") as file:
        rows = _read_parquet(path) if file.read(4) == b"PAR1" else _read_text(path)
    terms = rows["term"].unique(maintain_order=True)
    places = ontology.index(terms)
    if not (places >= 0).any():
        has = f"terms like {examples(terms)}" if len(terms) else "no rows"
        raise InputError(f"{path}: predicts no term of the ontology; it has {has}")
    notes = Notes(Path(path))
    rows = rows.with_columns(pl.col("term").replace_strict(terms, places))
    rows = notes.drop(rows, pl.col("term") < 0, "rows whose term is not in the ontology")
    rows = rows.group_by("protein", "term", maintain_order=True).agg(pl.col("score").max())
    return rows, notes.lines(f"{rows.height:,} scores of {rows['protein'].n_unique():,} proteins")


def _read_text(path: PathLike) -> pl.DataFrame:
    table = open_table(path, [name for names in _COLUMNS.values() for name in names])
    rows = table.read(table.locate(_COLUMNS), ragged=True)
    is_keyword = pl.col("protein").str.contains(_CAFA_KEYWORDS)
    rows = rows.filter(~(is_keyword & ~pl.col("term").str.starts_with("GO:").fill_null(False)))
    table.refuse(rows, pl.any_horizontal(pl.all().is_null()), "expected protein, term and score")
    rows = rows.with_columns(table.numbers(rows, "score", pl.Float64()))
    table.refuse(rows, ~pl.col("score").is_between(0, 1), "the score {score} is not from 0 to 1")
    return rows


def _read_parquet(path: PathLike) -> pl.DataFrame:
    try:
        rows = pl.read_parquet(Path(path), columns=list(_COLUMNS), glob=False)
        rows = rows.cast({"protein": pl.String, "term": pl.String, "score": pl.Float64})
    except pl.exceptions.PolarsError as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{path}: expected the columns protein, term, score ({cause})") from None
    if rows.drop_nulls().filter(pl.col("score").is_between(0, 1)).height < rows.height:
        raise InputError(f"{path}: has empty cells, or scores that are not from 0 to 1")
    return rows


def _benchmark(
    predicted: pl.Series, path: Path, aliases: Sequence[PathLike], settings: ReadingSettings
) -> Organism:
    """The predicted proteins, then the annotated ones that have no prediction."""
    file = read_annotations(path, settings)
    matcher = Matcher(predicted)
    for table in aliases:
        matcher.learn(read_aliases(table).table)
    annotated = file.pairs["id"].unique().sort()
    found = matcher.match(annotated, file.aliases).found.select("id", "protein")
    if len(annotated) and found.is_empty():
        raise InputError(
            f"{path}: none of its {len(annotated):,} proteins, such as {examples(annotated)}, is "
            f"among the {len(predicted):,} predicted, such as {examples(predicted)}; "
            "--aliases joins id systems"
        )
    missed = annotated.to_frame().join(found, on="id", how="anti", maintain_order="left")
    missed = missed.with_row_index("protein", len(predicted)).cast({"protein": pl.Int32})
    owners = pl.concat([found, missed], how="diagonal")
    notes = list(file.notes)
    if missed.height:
        fact = (
            f"{path.name}: {missed.height:,} of {len(annotated):,} annotated proteins have no "
            f"prediction and count as missed ({examples(missed['id'])})"
        )
        notes.append(warning_if(missed.height > found.height, fact))
    bare = read_organism(
        OrganismFiles(), network=Network.without_edges([*predicted, *missed["id"]])
    )
    annotations = file.pairs.join(owners, on="id").select("protein", term="value")
    return dataclasses.replace(bare, annotations=annotations, notes=tuple(notes))


def _read_information(path: PathLike, ontology: Ontology) -> np.ndarray:
    """Bits for each term; 0 for those that the file lacks, as in cafaeval."""
    rows = read_table(path, ["term", "bits|ia|weight"], numbers=["bits"])
    given = dict(rows.select("term", "bits").iter_rows())
    bits = np.array([max(given.get(term, 0.0), 0.0) for term in ontology.terms])
    if not bits.any():
        raise InputError(f"{path}: gives no term of the ontology a positive weight")
    return bits
