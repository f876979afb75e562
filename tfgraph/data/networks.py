"""Reads a network in any supported format, and cleans it up the same way for all."""

import dataclasses
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import polars as pl

from tfgraph.data import curated_networks, edge_lists, graph_documents, sif
from tfgraph.data.files import PathLike, ahead, read_start
from tfgraph.data.ids import MISSING, NO_ALIASES, STRING_ID, damaged_by_spreadsheet
from tfgraph.data.interactions import Interactions
from tfgraph.data.layout import plain
from tfgraph.data.notes import Notes, examples
from tfgraph.data.tables import open_table
from tfgraph.errors import InputError
from tfgraph.settings.reading import DEFAULT_READING, ReadingSettings

MAX_ROWS = 100_000_000


@dataclasses.dataclass(frozen=True, eq=False)
class Network:
    """A graph over named nodes.

    Attributes:
        nodes: [N] ids as the file has them, sorted as text.
        sources: [E] int32 places in `nodes`. Edges are sorted, distinct and join distinct nodes;
            an undirected one has its smaller end here.
        targets: [E] int32.
        weights: [E] float32; ones if the file has none. A repeated pair keeps its largest.
        weighted: Whether the file has weights.
        aliases: Other names that the file gives its nodes: `id`, `alias`, `rank`.
        taxon: The NCBI taxon, if the file gives one.
        notes: What was understood and what was dropped, one line each.
    """

    nodes: np.ndarray
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    weighted: bool = False
    aliases: pl.DataFrame = dataclasses.field(default_factory=lambda: NO_ALIASES)
    taxon: str | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def without_edges(cls, nodes: Iterable[str]) -> "Network":
        none = np.zeros(0, np.int32)
        return cls(np.array(list(nodes), object), none, none, np.zeros(0, np.float32))


def read_network(
    path: PathLike, settings: ReadingSettings = DEFAULT_READING, *, directed: bool = False
) -> Network:
    """Reads an edge list, STRING, BioGRID, PSI-MITAB, SIF, GraphML or CX2 file."""
    notes = Notes(Path(path))
    return build_network(_read_interactions(settings, notes), settings, notes, directed=directed)


def build_network(
    interactions: Interactions, settings: ReadingSettings, notes: Notes, *, directed: bool = False
) -> Network:
    """Numbers the nodes, and drops other organisms, weak edges, self-pairs and repeats."""
    nodes, edges = _number_nodes(interactions.batches, notes)
    weighted = "weight" in edges.columns
    taxa = _taxa(nodes, interactions)
    nodes, edges, taxon = _keep_one_organism(nodes, edges, taxa, settings, notes)
    if weighted:
        edges = _apply_scores(edges, interactions.weight_name, settings, notes)
    elif settings.min_score:
        notes.warn("has no scores, so --min_score does nothing")
    edges = notes.drop(edges, pl.col("source") == pl.col("target"), "self-pairs")
    sources, targets, weights = _merge_repeats(edges, len(nodes), directed)
    notes.count(edges.height - len(sources), "repeats of a pair")

    if not len(sources) and (notes.dropped or nodes.is_empty()):
        dropped = f" after dropping {notes.dropped}" if notes.dropped else ""
        raise InputError(f"{notes.path}: has no edges{dropped}")
    if (garbled := nodes.filter(nodes.str.contains("[\ufffd\n]"))).len():
        raise InputError(f"{notes.path}: the id {examples(garbled, 1)} is not a line of UTF-8 text")
    if (damaged := damaged_by_spreadsheet(nodes)).len():
        notes.warn(f"{len(damaged):,} ids look damaged by a spreadsheet: {examples(damaged)}")
    summary = f"{interactions.format}, {len(nodes):,} nodes, {len(sources):,} edges"
    summary += f", taxon {taxon}" if taxon else ""
    aliases = interactions.aliases.filter(pl.col("id").is_in(nodes.implode()))
    return Network(
        nodes.to_numpy(), sources, targets, weights, weighted, aliases, taxon, notes.lines(summary)
    )


def _read_interactions(settings: ReadingSettings, notes: Notes) -> Interactions:
    path = notes.path
    start = read_start(path).lstrip()
    if re.match(r"(?i)<([?!]|html|graph)", start):
        if "<graphml" not in start:
            raise InputError(f"{path}: is a web page or other XML, not GraphML; download it again")
        return graph_documents.read_graphml(path, settings, notes)
    if re.match(r'\[\s*[{\]]|\{\s*"', start):
        return graph_documents.read_cx2(path, settings, notes)
    for mark, kind in {">": "FASTA", "!gaf-version": "GAF", "format-version:": "OBO"}.items():
        if start.startswith(mark):
            raise InputError(f"{path}: is {kind}, not a network")
    table = open_table(path)
    if curated_networks.is_biogrid(table):
        return curated_networks.read_biogrid(table, settings, notes)
    if curated_networks.is_mitab(table):
        return curated_networks.read_mitab(table, settings, notes)
    if sif.is_sif(table):
        return sif.read_sif(table, notes)
    return edge_lists.read_edge_list(table, settings, notes)


def _number_nodes(batches: Iterable[pl.DataFrame], notes: Notes) -> tuple[pl.Series, pl.DataFrame]:
    """The sorted ids, and the rows with places in them. A batch's text is let go at once."""
    ids = pl.Categorical(pl.Categories.random())
    parts, rows = [], 0
    for batch in ahead(batches):
        weight = pl.col("^weight$").cast(pl.Float32)
        parts.append(batch.select(pl.col("source", "target").cast(ids), weight))
        if (rows := rows + batch.height) > MAX_ROWS:
            raise InputError(f"{notes.path}: has more than the limit of {MAX_ROWS:,} rows")
    edges = pl.concat(parts).drop_nulls("target")  # a lone node has its code by now
    # Threads hand out the codes, in no fixed order.
    codes = ids.categories.to_series()
    nodes = codes.filter(~codes.is_in(MISSING)).sort()
    if len(nodes) < codes.count():
        missing = pl.any_horizontal(pl.col("source", "target").is_in(MISSING))
        edges = notes.drop(edges, missing, "pairs with a missing id")
    places = np.zeros(len(codes), np.uint32)
    places[nodes.cast(ids).to_physical().to_numpy()] = np.arange(len(nodes))
    return nodes, _renumber(edges.with_columns(pl.col("source", "target").to_physical()), places)


def _renumber(edges: pl.DataFrame, places: np.ndarray) -> pl.DataFrame:
    return edges.with_columns(
        pl.Series(end, places[edges[end].to_numpy()]) for end in ("source", "target")
    )


def _taxa(nodes: pl.Series, interactions: Interactions) -> pl.Series:
    """Each node's taxon, null where unknown."""
    if interactions.taxa is not None:
        ids = nodes.to_frame("id")
        return ids.join(interactions.taxa, on="id", how="left", maintain_order="left")["taxon"]
    prefixes = nodes.str.extract(STRING_ID)
    return prefixes if interactions.format.startswith("STRING") else prefixes.clear(len(nodes))


def _keep_one_organism(
    nodes: pl.Series, edges: pl.DataFrame, taxa: pl.Series, settings: ReadingSettings, notes: Notes
) -> tuple[pl.Series, pl.DataFrame, str | None]:
    """Keeps the taxa asked for, or else the one with the most pairs of its own."""
    present = taxa.drop_nulls().unique().sort()
    if len(present) <= 1:
        return nodes, edges, next(iter(present), None)
    wanted = [str(taxon) for taxon in settings.keep_taxon if str(taxon) in present]
    if settings.keep_taxon and not wanted:
        asked = ", ".join(map(str, settings.keep_taxon))
        raise InputError(f"{notes.path}: has no taxon {asked}, only {examples(present, 10)}")
    ours, theirs = taxa.gather(edges["source"]), taxa.gather(edges["target"])
    if not wanted:
        within = ours.filter(ours == theirs)
        wanted = [str((taxa if within.is_empty() else within).drop_nulls().mode().min())]

    kept = taxa.is_in(wanted).fill_null(True)
    stays = kept.gather(edges["source"]) & kept.gather(edges["target"])
    notes.count(int((~stays & (ours != theirs)).sum()), "cross-species pairs")
    others = (~stays & (ours == theirs).fill_null(True)).sum()
    notes.count(int(others), f"pairs outside taxon {wanted[0]} (--keep_taxon chooses)")
    places = np.cumsum(kept.to_numpy(), dtype=np.uint32) - 1
    return nodes.filter(kept), _renumber(edges.filter(stays), places), wanted[0]


def _apply_scores(
    edges: pl.DataFrame, name: str, settings: ReadingSettings, notes: Notes
) -> pl.DataFrame:
    """Brings STRING's scores and the cut-off to 0-1, and drops the edges below it."""
    weights, cut_off = edges["weight"].to_numpy(), settings.min_score
    lowest, highest = weights.min(initial=np.inf), weights.max(initial=0)
    # Under another name than STRING's, only its range (from 150) tells its scores from counts.
    is_string = plain(name) == "combinedscore" or (plain(name) != "weight" and lowest >= 150)
    if is_string and 1 < highest <= 1000 and (weights == weights.round()).all():
        edges = edges.with_columns(weight=weights / np.float32(1000))
        highest /= 1000
        notes.say("scores are STRING's, and are divided by 1000")
    if highest <= 1 < cut_off:
        cut_off /= 1000
    if lowest == 0:
        edges = notes.drop(edges, pl.col("weight") == 0, "pairs of weight 0")
    if cut_off:
        below = pl.col("weight") < pl.lit(cut_off, pl.Float32)
        edges = notes.drop(edges, below, f"rows that score under {cut_off:g}")
    return edges


def _merge_repeats(
    edges: pl.DataFrame, size: int, directed: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair once, in order, with its largest weight."""
    # Where it fits 64 bits, a row sorts as one number: six times faster than finding an order.
    # Floats that are not negative sort as their bits do.
    place = "<u2" if size <= 1 << 16 else "<u4"
    rows = np.empty(edges.height, [("weight", "<f4"), ("target", place), ("source", place)])
    sources, targets = edges["source"].to_numpy(), edges["target"].to_numpy()
    if directed:
        rows["source"], rows["target"] = sources, targets
    else:
        np.minimum(sources, targets, out=rows["source"])
        np.maximum(sources, targets, out=rows["target"])
    rows["weight"] = edges["weight"].to_numpy() if "weight" in edges.columns else 1
    if rows.itemsize == 8:
        rows.view("<u8").sort()
    else:
        rows = rows[np.lexsort([rows["weight"], rows["target"], rows["source"]])]
    sources, targets = rows["source"], rows["target"]
    is_last = np.ones(len(rows), bool)
    is_last[:-1] = (sources[1:] != sources[:-1]) | (targets[1:] != targets[:-1])
    rows = rows.take(np.flatnonzero(is_last))
    return rows["source"].astype(np.int32), rows["target"].astype(np.int32), rows["weight"].copy()
