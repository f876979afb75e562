"""Reads which GO terms proteins have: the positive statements, with the evidence asked for."""

from pathlib import Path

import polars as pl

from tfgraph.data import assignments
from tfgraph.data.assignments import Assignments, Kind
from tfgraph.data.files import PathLike
from tfgraph.data.ids import NAME, NO_ALIASES, SYNONYM, aliases_of
from tfgraph.data.notes import Notes, examples
from tfgraph.data.tables import Table, open_table
from tfgraph.errors import InputError
from tfgraph.settings.reading import DEFAULT_READING, EVIDENCE_GROUPS, ReadingSettings

_GO = r"(?i:\bGO[:_]\d+)"
_TERMS = Kind("annotations", _GO, "^go|geneontology|term|annotation")

_GAF = {"database": 0, "id": 1, "name": 2, "qualifier": 3, "value": 4, "evidence": 6}
_GAF |= {"synonyms": 10, "type": 11, "taxon": 12}
_GENE2GO = {"taxon": 0, "id": 1, "value": 2, "evidence": 3, "qualifier": 4}


def read_annotations(path: PathLike, settings: ReadingSettings = DEFAULT_READING) -> Assignments:
    """Reads GAF, gene2go, UniProt TSV, GMT or a table of pairs."""
    table, notes = open_table(path), Notes(Path(path))
    if assignments.is_string_terms(table) or assignments.is_interproscan(table):
        raise InputError(
            f"{path}: the GO terms of STRING and InterProScan are partly predicted from domains "
            "and have no evidence codes; use a GAF, gene2go or UniProt file"
        )
    if table.width >= 9 and table.mostly(4, _GO) and table.mostly(8, "[FPCfpc]"):
        format, (pairs, ids) = "GAF", _read_evidence(table, _GAF, settings, notes)
        aliases = pl.concat(
            [
                aliases_of(ids, pl.col("name"), NAME),
                aliases_of(ids, pl.col("synonyms").str.split("|"), SYNONYM),
            ]
        )
    elif table.width >= 7 and table.mostly(2, _GO) and table.mostly(0, r"\d.*"):
        format, (pairs, ids) = "gene2go", _read_evidence(table, _GENE2GO, settings, notes)
        aliases = NO_ALIASES
    else:
        format, ids, aliases = assignments.read_pairs(table, _TERMS, _extras(table))
        pairs = _keep_supported(ids.drop_nulls("value"), settings, notes)
        if "evidence" not in ids.columns:
            notes.say("has no evidence codes, so every annotation is kept")

    pairs = pairs.with_columns(pl.col("value").str.replace(r"(?i)^GO[:_]", "GO:"))
    if pairs.is_empty():
        notes.warn("no annotation is left; --evidence=all keeps electronic ones too")
    elif pairs["value"].str.contains(r"^(PF|IPR)\d{5}").all():
        raise InputError(f"{path}: holds domains, not GO terms; is it the domain file?")
    pairs, ids = _keep_taxa(pairs, ids, settings, notes)
    return assignments.collect(format, _TERMS, pairs, notes, ids, aliases)


def _extras(table: Table) -> dict[str, int]:
    """Where a table of pairs has evidence codes and qualifiers, if it does."""
    found = {"qualifier": table.find("qualifier", "relation")}
    codes = f"(?i){'|'.join(EVIDENCE_GROUPS['all'])}"
    found["evidence"] = next((p for p in range(2, table.width) if table.mostly(p, codes)), None)
    return {name: place for name, place in found.items() if place is not None}


def _read_evidence(
    table: Table, places: dict[str, int], settings: ReadingSettings, notes: Notes
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The kept pairs, and a row for each protein. Filters as it goes, since files can be huge."""
    pairs, proteins = [], []
    for rows in table.batches(places, required=["id", "value", "evidence"]):
        table.refuse(rows, ~pl.col("value").str.contains(f"^{_GO}$"), "{value!r:.40} is no GO term")
        if places is _GENE2GO:
            table.refuse(rows, ~pl.col("taxon").str.contains(r"^\d+$"), "{taxon!r:.40} is no taxon")
        else:
            is_complex = pl.col("type").str.contains("complex")
            rows = notes.drop(rows, is_complex, "annotations of complexes")
            # These databases' bare numbers would pass for Entrez ids.
            is_bare = pl.col("database").is_in(["RGD", "HGNC", "MGI"])
            is_bare &= ~pl.col("id").str.contains(":")
            full = pl.concat_str("database", "id", separator=":")
            rows = rows.with_columns(id=pl.when(is_bare).then(full).otherwise("id"))
        pairs.append(_keep_supported(rows, settings, notes).select("id", "value"))
        proteins.append(rows.unique("id", keep="first", maintain_order=True))
    ids = pl.concat(proteins).unique("id", keep="first", maintain_order=True)
    # A second taxon is the partner in an interaction between species.
    return pl.concat(pairs), ids.with_columns(pl.col("taxon").str.extract(r"\d+", 0))


def _keep_supported(rows: pl.DataFrame, settings: ReadingSettings, notes: Notes) -> pl.DataFrame:
    if "qualifier" in rows.columns:
        is_negated = pl.col("qualifier").str.contains(r"(?i)(^|[^a-z])not($|[^a-z])")
        rows = notes.drop(rows, is_negated, "NOT annotations")
    if "evidence" in rows.columns and "all" not in map(str.lower, settings.evidence):
        is_wanted = pl.col("evidence").str.to_uppercase().is_in(sorted(settings.evidence_codes))
        rows = notes.drop(
            rows, ~is_wanted, f"rows outside --evidence={','.join(settings.evidence)}"
        )
    return rows


def _keep_taxa(
    pairs: pl.DataFrame, ids: pl.DataFrame, settings: ReadingSettings, notes: Notes
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A file of one taxon is kept whatever was asked: yeast is both 4932 and 559292."""
    if not settings.keep_taxon or "taxon" not in ids.columns or ids["taxon"].n_unique() == 1:
        return pairs, ids
    wanted = list(map(str, settings.keep_taxon))
    kept = ids.filter(pl.col("taxon").is_in(wanted))
    if kept.is_empty():
        present = examples(ids["taxon"].unique(maintain_order=True), 10)
        raise InputError(f"{notes.path}: has no taxon {', '.join(wanted)}, only {present}")
    return notes.drop(pairs, ~pl.col("id").is_in(kept["id"].implode()), "of other taxa"), kept
