"""Says what was understood of a set of files, before any model sees them."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse.csgraph import connected_components

from tfgraph.data.aliases import read_aliases
from tfgraph.data.annotations import read_annotations
from tfgraph.data.embeddings import read_embeddings
from tfgraph.data.files import PathLike, require_file
from tfgraph.data.notes import examples
from tfgraph.data.ontology import ASPECTS, Ontology, read_ontology
from tfgraph.data.sequences import read_fasta
from tfgraph.proteins.organism import Organism, OrganismFiles, read_organism
from tfgraph.settings.reading import ReadingSettings


def inspect_files(
    files: OrganismFiles, ontology_file: PathLike | None, settings: ReadingSettings
) -> Iterator[str]:
    """Lines about each file, then about the organism that they make, if they make one."""
    ontology = None
    if ontology_file:
        ontology = read_ontology(ontology_file)
        yield (
            f"{require_file(ontology_file).name}: OBO, release {ontology.release or 'not stated'}, "
            f"{len(ontology.terms):,} terms, {len(ontology.replacements):,} replaced ids"
        )
    if files.sequences:
        sequences = read_fasta(files.sequences)
        name = require_file(files.sequences).name
        yield f"{name}: FASTA, {len(sequences):,} sequences, such as {examples(sequences)}"
    if files.network or files.domains:
        organism = read_organism(files, settings, strict=False)
        yield from organism.notes
        yield from organism.term_notes(ontology) if ontology else ()
        yield ""
        yield from (f"{title:<13}{text}" for title, text in _summary(organism, ontology))
        return
    if files.annotations:
        yield from read_annotations(files.annotations, settings).notes
    for path in filter(None, (files.names, *files.aliases)):
        yield from read_aliases(path).notes
    if files.embeddings:
        yield from read_embeddings(files.embeddings).notes


def _summary(organism: Organism, ontology: Ontology | None) -> Iterator[tuple[str, str]]:
    size, weights = len(organism.proteins), organism.weights

    def share(count: int | np.integer) -> str:
        return f"{count:,} proteins ({count / size:.0%})"

    yield "Proteins", f"{size:,}, such as {examples(organism.proteins)}"
    weighted = (weights != 1).any()
    span = f", weights {weights.min():g} to {weights.max():g}" if weighted else ", unweighted"
    yield "Edges", f"{len(weights):,}{span}"
    degrees = np.bincount(np.append(organism.sources, organism.targets), minlength=size)
    yield (
        "Degree",
        f"median {np.median(degrees):g}, mean {degrees.mean():.1f}, largest {degrees.max():,} "
        f"({organism.proteins[degrees.argmax()]}); no edge for {share((degrees == 0).sum())}",
    )
    count, components = connected_components(organism.adjacency(), directed=False)
    yield "Components", f"{count:,}, the largest with {share(np.bincount(components).max())}"

    for title, table in (("Domains", organism.domains), ("Annotations", organism.annotations)):
        proteins, values = (column.n_unique() for column in table)
        yield title, f"{values:,} distinct, on {share(proteins)}" if values else "none"
    if ontology and organism.annotations.height:
        truth = organism.truth(ontology)
        for place, aspect in enumerate(ASPECTS):
            yield f"  {aspect}", share((truth @ (ontology.aspects == place)).sum())
    yield "Names", f"for {share((organism.names != '').sum())}"
    if organism.embeddings is not None:
        yield "Embeddings", f"for {share(organism.embeddings.any(axis=1).sum())}"
