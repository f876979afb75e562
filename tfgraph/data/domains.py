"""Reads which domains proteins have. The model's features are Pfam accessions."""

import re
from pathlib import Path

import polars as pl

from tfgraph.data import assignments
from tfgraph.data.assignments import Assignments, Kind
from tfgraph.data.files import PathLike
from tfgraph.data.ids import NO_ALIASES
from tfgraph.data.layout import NUMBER
from tfgraph.data.notes import Notes, examples
from tfgraph.data.tables import Table, open_table
from tfgraph.errors import InputError
from tfgraph.settings.reading import DEFAULT_READING, ReadingSettings

_PFAM = r"(?i:\bpf(?:am)?\d{5}\b)"
_OTHER_SIGNATURES = (
    r"(?i)^(IPR\d{6}|(SM|PS|PR|cd|TIGR|SSF|PTHR|PIRSF|NF|MF_|SFLD[A-Z])\d{5}|G3DSA:|GO:\d|KW-\d)"
)
_DOMAINS = Kind("Pfam domains", _PFAM, "pfam|domain|interpro")
_FIND_PFAM = "export UniProt's Pfam column, run InterProScan with Pfam, or use --pfam"


def read_domains(path: PathLike, settings: ReadingSettings = DEFAULT_READING) -> Assignments:
    """Reads a table of pairs, InterProScan, HMMER, UniProt TSV, STRING terms or GMT."""
    table, notes, aliases = open_table(path), Notes(Path(path)), NO_ALIASES
    if columns := _hmmer_columns(table):
        format, rows = "HMMER table", _read_hmmer(table, columns)
        if not table.contains(b"--cut_"):  # Pfam's own thresholds are better than any E-value
            weak = pl.col("evalue") > settings.max_evalue
            notes.count(
                rows.filter(weak).height, f"hits with an E-value over {settings.max_evalue}"
            )
            rows = rows.with_columns(value=pl.when(~weak).then("value"))
    elif assignments.is_interproscan(table):
        format, places = "InterProScan TSV", {"id": 0, "signature": 4, "date": 10}
        rows = table.read(places, required=places, ragged=True).rename({"signature": "value"})
    elif assignments.is_string_terms(table):
        format, rows = "STRING terms", _read_string_terms(table, notes)
    else:
        format, rows, aliases = assignments.read_pairs(table, _DOMAINS)
    keeps_own = not format.startswith(("InterProScan", "STRING", "UniProt"))
    pairs = _select_pfam(rows.drop_nulls("value"), keeps_own, notes)
    return assignments.collect(format, _kind_of(pairs), pairs, notes, rows, aliases)


def domains_from_frame(frame: pl.DataFrame, source: PathLike = "found domains") -> Assignments:
    """Domains found by other means: a frame whose first two columns are protein id and domain."""
    notes = Notes(Path(source))
    rows = frame.select(id=pl.nth(0).cast(pl.String), value=pl.nth(1).cast(pl.String)).drop_nulls()
    pairs = _select_pfam(rows, True, notes)
    return assignments.collect("search", _kind_of(pairs), pairs, notes, rows)


def _kind_of(pairs: pl.DataFrame) -> Kind:
    return _DOMAINS if pairs["value"].str.contains(_PFAM).all() else Kind("domains", "", "")


def _select_pfam(rows: pl.DataFrame, keeps_own: bool, notes: Notes) -> pl.DataFrame:
    """Pfam accessions without their versions and, if `keeps_own`, ids that are a user's own."""
    value = pl.col("value")
    rows = rows.with_columns(value.str.replace(r"(?i)^pf(?:am)?(\d{5})(\.\d+)?$", "PF${1}"))
    is_pfam = value.str.contains(r"^PF\d{5}$")
    if not rows.filter(is_pfam).is_empty():
        is_other = value.str.contains(_OTHER_SIGNATURES) if keeps_own else ~is_pfam
        return notes.drop(rows, is_other, "signatures that are not Pfam's")
    values = rows["value"].unique(maintain_order=True)
    if values.len() and values.str.contains("(?i)^GO:").all():
        raise InputError(f"{notes.path}: holds GO terms, not domains; is it the annotation file?")
    has = "InterPro entries but no" if values.str.contains("(?i)^IPR").any() else "no"
    instead = f" (it has {examples(values)})" if len(values) else ""
    problem = f"has {has} Pfam accessions{instead}"
    if not keeps_own:
        raise InputError(f"{notes.path}: {problem}; {_FIND_PFAM}")
    notes.warn(f"{problem}; only a model trained on these same ids can use them")
    return rows


def _read_string_terms(table: Table, notes: Notes) -> pl.DataFrame:
    """Keywords, pathways and GO terms restate function, so only domains are taken."""
    places = table.locate(
        {"id": ["string_protein_id"], "category": ["category"], "value": ["term"]}
    )
    rows = table.read(places, required=places)
    is_domain = pl.col("category").str.contains("(?i)pfam|interpro|smart")
    notes.count(rows.filter(~is_domain).height, "terms that are not domains")
    return rows.with_columns(value=pl.when(is_domain).then("value"))


def _hmmer_columns(table: Table) -> tuple[int, int, int, int] | None:
    """The places of the protein, the profile's name and accession, and the sequence's E-value."""
    first = next(table.with_layout(separator=" ", skipped=0).lists(), (0, []))[1]
    numbers = "".join("1" if NUMBER.fullmatch(cell) else "a" for cell in first)
    if re.match(r".a1.a1{17}", numbers):  # --domtblout
        target, query, evalue = 0, 3, 6
    elif re.match(r".a.a1{14}", numbers):  # --tblout
        target, query, evalue = 0, 2, 4
    elif re.match(r".1{4}aaa1{6}", numbers):  # pfam_scan.pl
        return 0, 6, 5, 12
    else:
        return None
    # hmmscan lists the profile first, and hmmsearch the protein.
    is_search = re.match(_PFAM, first[query + 1]) or table.contains(b" hmmsearch")
    protein, profile = (target, query) if is_search else (query, target)
    return protein, profile, profile + 1, evalue


def _read_hmmer(table: Table, columns: tuple[int, int, int, int]) -> pl.DataFrame:
    hits = []
    for line, cells in table.with_layout(separator=" ", skipped=0).lists():
        if len(cells) <= max(columns):
            raise table.error(line, f"has only {len(cells)} columns, too few for a HMMER table")
        protein, name, accession, evalue = (cells[place] for place in columns)
        hits.append((line, protein, name if accession == "-" else accession, evalue))
    rows = pl.DataFrame(hits, ["line", "id", "value", "evalue"], orient="row")
    return rows.with_columns(table.numbers(rows, "evalue", pl.Float64()))
