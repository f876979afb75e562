"""An organism: its network, and what is known of its proteins, joined under the network's ids."""

import dataclasses
import itertools
from pathlib import Path

import numpy as np
import polars as pl
from scipy import sparse

from tfgraph.data.aliases import read_aliases
from tfgraph.data.annotations import read_annotations
from tfgraph.data.assignments import Assignments
from tfgraph.data.domains import domains_from_frame, read_domains
from tfgraph.data.embeddings import read_embeddings
from tfgraph.data.files import PathLike
from tfgraph.data.networks import Network, read_network
from tfgraph.data.notes import WARNING, examples, warning_if
from tfgraph.data.ontology import Ontology
from tfgraph.errors import InputError
from tfgraph.proteins.joining import Joiner
from tfgraph.settings.reading import DEFAULT_READING, ReadingSettings

PROTEIN_BINDING = "GO:0005515"  # says only that a protein is in the network

_BY_PRODUCTS = (".fai", ".md5", ".bak", ".part", ".tmp", "~")


@dataclasses.dataclass
class OrganismFiles:
    """Where an organism's files are. `name` defaults to that of the first file."""

    network: PathLike | None = None
    domains: PathLike | None = None
    annotations: PathLike | None = None
    aliases: tuple[PathLike, ...] = ()
    names: PathLike | None = None
    sequences: PathLike | None = None
    embeddings: PathLike | None = None
    name: str = ""

    @classmethod
    def in_folder(cls, folder: PathLike) -> "OrganismFiles":
        """Finds `network.*`, `domains.*` and so on. Only `aliases.*` may be several files."""
        folder = Path(folder)
        if not folder.is_dir():
            raise InputError(f"{folder}: is not a folder; expected one that holds network.*")
        files = sorted(p for p in folder.iterdir() if not p.name.endswith(_BY_PRODUCTS))

        def all_of(role: str) -> tuple[Path, ...]:
            return tuple(
                p for p in files if p.name.lower().split(".")[0] == role and not p.is_dir()
            )

        def one(role: str) -> Path | None:
            if len(found := all_of(role)) > 1:
                names = " and ".join(path.name for path in found)
                raise InputError(f"{folder}: holds {names}; keep one")
            return found[0] if found else None

        if not (one("network") or one("domains") or one("sequences")):
            has = examples((path.name for path in files), 6) or "nothing"
            raise InputError(f"{folder}: holds no network.* or domains.* file, but {has}")
        return cls(
            network=one("network"),
            domains=one("domains"),
            annotations=one("annotations"),
            aliases=all_of("aliases"),
            names=one("names"),
            sequences=one("sequences"),
            embeddings=one("embeddings"),
            name=folder.resolve().name,
        )

    @property
    def paths(self) -> tuple[Path, ...]:
        single = (self.network, self.domains, self.annotations, self.names, self.sequences)
        return tuple(Path(path) for path in (*single, self.embeddings, *self.aliases) if path)


@dataclasses.dataclass(frozen=True, eq=False)
class Organism:
    """Everything that the function predictor is given about one organism.

    Attributes:
        name: For messages and reports.
        proteins: [N] ids: the network's, then those that have domains but no edge.
        sources: [E] int32 places in `proteins`; each undirected pair once, no self-pairs.
        targets: [E] int32.
        weights: [E] float32; 1 if the file has none, and STRING's scores as 0-1.
        domains: `protein` (Int32 place) and `domain`, distinct and sorted.
        annotations: `protein` and `term`: direct, positive and with the evidence asked for.
        names: [N] readable names, "" where unknown.
        embeddings: [N, width] float32, with zero rows where missing.
        notes: Formats, counts, what was dropped and why, and warnings; one line each.
    """

    name: str
    proteins: np.ndarray
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray
    domains: pl.DataFrame
    annotations: pl.DataFrame
    names: np.ndarray
    embeddings: np.ndarray | None = None
    notes: tuple[str, ...] = ()

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(note for note in self.notes if note.startswith(WARNING))

    def adjacency(self) -> sparse.csr_array:
        """The symmetric [N, N] matrix of edge weights."""
        shape = (len(self.proteins),) * 2
        one_way = sparse.csr_array((self.weights, (self.sources, self.targets)), shape=shape)
        return one_way + one_way.T

    def truth(self, ontology: Ontology) -> sparse.csr_array:
        """[N, T] bool: annotations and their ancestors, but no roots or bare protein binding."""
        terms = ontology.index(self.annotations["term"].to_list())
        kept = (terms >= 0) & (terms != ontology.index([PROTEIN_BINDING])[0])
        cells = self.annotations["protein"].to_numpy()[kept], terms[kept]
        shape = len(self.proteins), len(ontology.terms)
        return ontology.propagate(sparse.csr_array((np.ones(kept.sum(), bool), cells), shape=shape))

    def term_notes(self, ontology: Ontology) -> tuple[str, ...]:
        """What `truth` replaces and drops because the annotations are of another GO release."""
        terms = self.annotations["term"]
        replaced = terms.is_in(list(ontology.replacements)).sum()
        unknown = terms.filter(ontology.index(terms.to_list()) < 0)
        notes = []
        if replaced:
            notes.append(f"{replaced:,} annotations moved to the terms that replace theirs")
        if len(unknown):
            fact = (
                f"{len(unknown):,} annotations dropped: their terms are obsolete or unknown in "
                f"GO {ontology.release} ({examples(unknown.unique().sort())})"
            )
            notes.append(warning_if(5 * len(unknown) > len(terms), fact))
        return tuple(notes)


def read_organism(
    source: OrganismFiles | PathLike,
    settings: ReadingSettings = DEFAULT_READING,
    *,
    found_domains: pl.DataFrame | None = None,
    network: Network | None = None,
    strict: bool = True,
) -> Organism:
    """Reads an organism's files and joins their ids. `sequences` is not read here.

    Args:
        source: The files, or a folder that holds them.
        settings: What to keep of them.
        found_domains: Further domains, as (protein id, domain), joined as a file's would be.
        network: A network already in memory, in place of the file.
        strict: Whether a file in another id system is an error, or only an `Error:` note.
    """
    files = source if isinstance(source, OrganismFiles) else OrganismFiles.in_folder(source)
    domains = [read_domains(files.domains, settings)] if files.domains else []
    if found_domains is not None and not found_domains.is_empty():
        domains.append(domains_from_frame(found_domains, files.sequences or "found domains"))
    network = network or _read_network(files, settings, domains)
    annotations = [read_annotations(files.annotations, settings)] if files.annotations else []
    names = [read_aliases(files.names, as_names=True)] if files.names else []
    aliases = [read_aliases(path) for path in files.aliases]
    embeddings = [read_embeddings(files.embeddings)] if files.embeddings else []

    joiner = Joiner(network, [*names, *aliases], [*domains, *annotations], strict=strict)
    domain_rows = [joiner.join(file, add_proteins=True) for file in domains]
    term_rows = [joiner.join(file) for file in annotations]
    vectors = [joiner.vectors(file) for file in embeddings]
    own_names = [network.aliases, *(file.aliases for file in [*annotations, *domains])]
    notes = [network.notes]
    for group in (domains, annotations, names, aliases, embeddings):
        notes += [file.notes for file in group]
    return Organism(
        name=files.name or next((path.name.split(".")[0] for path in files.paths), "organism"),
        proteins=joiner.proteins,
        sources=network.sources,
        targets=network.targets,
        weights=network.weights,
        domains=_distinct(domain_rows, "domain"),
        annotations=_distinct(term_rows, "term"),
        names=joiner.names([*(f.table for f in names), *own_names, *(f.table for f in aliases)]),
        embeddings=next(iter(vectors), None),
        notes=tuple(itertools.chain(*notes, joiner.notes)),
    )


def _read_network(
    files: OrganismFiles, settings: ReadingSettings, domains: list[Assignments]
) -> Network:
    if files.network:
        return read_network(files.network, settings)
    if not domains:
        raise InputError("an organism needs a network or domains; give --network or --domains")
    return Network.without_edges(domains[0].ids["id"])


def _distinct(parts: list[pl.DataFrame], name: str) -> pl.DataFrame:
    empty = pl.DataFrame(schema={"protein": pl.Int32, "value": pl.String})
    return pl.concat([empty, *parts]).unique().sort("protein", "value").rename({"value": name})
