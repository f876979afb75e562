"""Joins an organism's files to its network, and says how well their ids agree."""

import copy
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from tfgraph.data import ids
from tfgraph.data.aliases import Aliases
from tfgraph.data.assignments import Assignments
from tfgraph.data.embeddings import Embeddings
from tfgraph.data.ids import Matcher, Matches
from tfgraph.data.networks import Network
from tfgraph.data.notes import ERROR, WARNING, examples
from tfgraph.errors import InputError

# Shares of the smaller side: a file may cover a few proteins, or a whole proteome.
_STOP_BELOW = 0.05
_WARN_BELOW = 0.5


class Joiner:
    """A network's proteins, every name that is known for them, and notes on each join.

    Args:
        network: Its ids are the ones that results use.
        aliases: In any order, though one file may reach the network only through another.
        assignments: The files to be joined. Each may use the names that the others give.
        strict: Whether a file in another id system raises an error, or leaves an `Error:` note.
    """

    def __init__(
        self,
        network: Network,
        aliases: Sequence[Aliases],
        assignments: Sequence[Assignments],
        *,
        strict: bool = True,
    ) -> None:
        self.notes: list[str] = []
        self._taxon, self._strict = network.taxon, strict
        self._matcher = Matcher(network.nodes)
        self._matcher.learn(network.aliases)
        self._learn(aliases)
        self._own_aliases = {file: self._of_this_organism(file) for file in assignments}

    @property
    def proteins(self) -> np.ndarray:
        return self._matcher.proteins.to_numpy()

    def join(self, file: Assignments, *, add_proteins: bool = False) -> pl.DataFrame:
        """The file's pairs as `protein` and `value`.

        With `add_proteins`, those that the network lacks are added, if their ids are of its kind.
        """
        matches = self._match(file.path, file.ids["id"], file)
        owners = matches.found.select("id", "protein")
        if add_proteins:
            owners = pl.concat([owners, self._add_unmatched(file, matches)])
        return file.pairs.join(owners, on="id").select("protein", "value")

    def vectors(self, file: Embeddings) -> np.ndarray:
        """[N, width], zero where missing. Of several vectors, a protein takes its surest match."""
        found = self._match(file.path, file.ids).found
        rows = _surest(found.join(file.ids.to_frame("id").with_row_index("row"), on="id"))
        vectors = np.zeros((len(self._matcher.proteins), file.vectors.shape[1]), np.float32)
        vectors[rows["protein"].to_numpy()] = file.vectors[rows["row"].to_numpy()]
        return vectors

    def names(self, tables: Sequence[pl.DataFrame]) -> np.ndarray:
        """Each protein's readable name from the first of `tables` that has one, or ""."""
        names = np.full(len(self._matcher.proteins), "", object)
        for table in tables:
            named = table.filter(rank=ids.NAME).unique("id", keep="first")
            if not named.is_empty() and not names.all():
                rows = _surest(self._matcher.match(named["id"], table).found.join(named, on="id"))
                rows = rows.filter(names[rows["protein"].to_numpy()] == "")
                names[rows["protein"].to_numpy()] = rows["alias"].to_numpy()
        return names

    def _learn(self, waiting: Sequence[Aliases]) -> None:
        while learned := {file: n for file in waiting if (n := self._matcher.learn(file.table))}:
            self.notes += [f"{file.path.name}: names {n:,} proteins" for file, n in learned.items()]
            waiting = [file for file in waiting if file not in learned]
        for file in waiting:
            theirs = examples(file.table["id"].unique(maintain_order=True))
            self.notes.append(f"{WARNING}{file.path.name}: names no protein; it has {theirs}")

    def _match(self, path: Path, theirs: pl.Series, file: Assignments | None = None) -> Matches:
        # A file's names are not lent to itself: two of its genes may share a symbol.
        matcher = copy.copy(self._matcher)
        for lender, aliases in self._own_aliases.items():
            if lender is not file:
                matcher.learn(aliases)
        matches = matcher.match(theirs, self._own_aliases[file] if file else ids.NO_ALIASES)
        self._report(path, matches)
        return matches

    def _add_unmatched(self, file: Assignments, matches: Matches) -> pl.DataFrame:
        """Adds them in the form that most matched ids have in the network, if there is one."""
        found, start = matches.found, len(self._matcher.proteins)
        ours = self._matcher.proteins.gather(found["protein"])
        extra = matches.unmatched.to_frame().join(file.pairs, on="id", how="semi")
        bare = ids.without_prefix(pl.col("id"))
        for form in (pl.col("id"), bare, ids.without_suffix(bare)):
            if extra.height and 2 * (found.select(form).to_series() == ours).sum() > found.height:
                added = extra.select(form.unique().sort()).to_series()
                self._matcher.add(added)
                self.notes.append(f"{file.path.name}: adds {len(added):,} proteins with no edge")
                return extra.select("id", protein=(form.rank("dense") + start - 1).cast(pl.Int32))
        return found.select("id", "protein").clear()

    def _of_this_organism(self, file: Assignments) -> pl.DataFrame:
        """The aliases of the taxon that fits best, since symbols repeat across organisms."""
        taxa, name = file.ids["taxon"].drop_nulls().unique(), file.path.name
        if len(taxa) == 1 and self._taxon not in (None, taxa[0]):
            self.notes.append(
                f"{WARNING}{name}: is of taxon {taxa[0]} and the network of {self._taxon}; "
                "it is kept, since a species and its strain have different numbers"
            )
        if len(taxa) <= 1 or file.aliases.is_empty():
            return file.aliases
        taxon = self._taxon if self._taxon in taxa.to_list() else self._best_taxon(file)
        self.notes.append(f"{name}: has {len(taxa):,} taxa; only {taxon} is matched by symbol")
        return file.aliases.join(file.ids.filter(taxon=taxon), on="id", how="semi")

    def _best_taxon(self, file: Assignments) -> str:
        def matched(taxon: str) -> int:
            own = file.ids.filter(taxon=taxon)
            aliases = file.aliases.join(own, on="id", how="semi")
            return self._matcher.match(own["id"], aliases).found["protein"].n_unique()

        sizes = file.ids.drop_nulls().group_by("taxon").len().sort("len", "taxon", descending=True)
        return max(sizes["taxon"].head(50), key=matched)

    def _report(self, path: Path, matches: Matches) -> None:
        found, proteins = matches.found, self._matcher.proteins
        total = found.height + len(matches.ambiguous) + len(matches.unmatched)
        reached = found["protein"].n_unique()
        indirect = found.filter(pl.col("rank") != ids.OWN).height
        counts = f"{found.height:,} of {total:,} ids matched"
        counts += f" ({indirect:,} by another name or form)" if indirect else ""
        for word, rest in (("unmatched", matches.unmatched), ("ambiguous", matches.ambiguous)):
            counts += f", {len(rest):,} {word}" + (f" ({examples(rest)})" if len(rest) else "")
        counts += f", for {reached:,} of {len(proteins):,} proteins"

        share = max(found.height / total, reached / len(proteins))
        if share >= _WARN_BELOW:
            self.notes.append(f"{path.name}: {counts}")
            return
        folded = matches.unmatched.str.to_lowercase().is_in(proteins.str.to_lowercase().implode())
        advice = (
            f"{folded.sum():,} differ from the network's in letter case alone"
            if folded.sum() > found.height
            else "--aliases joins id systems, with STRING's aliases or UniProt's id mapping"
        )
        problem = f"{counts}; the network has ids like {examples(proteins)}; {advice}"
        if share >= _STOP_BELOW:
            self.notes.append(f"{WARNING}{path.name}: only {problem}")
        elif self._strict:
            raise InputError(f"{path}: its ids are not the network's: {problem}")
        else:
            self.notes.append(f"{ERROR}{path}: its ids are not the network's: {problem}")


def _surest(found: pl.DataFrame) -> pl.DataFrame:
    """One row for each protein."""
    return found.sort("rank", "id").unique("protein", keep="first")
