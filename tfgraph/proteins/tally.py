"""What the training organisms' annotations add up to, with no protein left identifiable."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from tfgraph.data.ontology import ASPECTS, Ontology
from tfgraph.proteins.catalogue import Catalogue
from tfgraph.proteins.metrics import annotated_aspects
from tfgraph.proteins.organism import Organism

Architecture = tuple[str, ...]  # a protein's set of domains, sorted; may be empty
# The GNN scores the first-ranked terms. Domains foretell even rare molecular functions.
_FUNCTION_WORTH = 4


@dataclasses.dataclass(frozen=True, eq=False)
class Tally:
    """One organism's annotated proteins, pooled by domain architecture."""

    name: str
    architectures: list[Architecture]
    counts: csr_array  # [architectures, terms of the ontology]: proteins that have the term
    turnout: np.ndarray  # [architectures, aspects]: proteins that have any term of the aspect

    @classmethod
    def of(cls, organism: Organism, ontology: Ontology) -> "Tally":
        truth = organism.truth(ontology)
        annotated = np.flatnonzero(np.diff(truth.indptr))
        domains = dict(organism.domains.group_by("protein").agg(pl.col("domain").sort()).rows())
        own = [tuple(domains.get(protein, ())) for protein in annotated]
        places = {architecture: place for place, architecture in enumerate(sorted(set(own)))}
        cells = [places[architecture] for architecture in own], annotated
        pool = csr_array((np.ones(len(own), np.float32), cells), (len(places), truth.shape[0]))
        turnout = pool @ annotated_aspects(truth, ontology).astype(np.float32)
        return cls(organism.name, list(places), pool @ truth.astype(np.float32), turnout)

    @property
    def domains(self) -> set[str]:
        return set().union(*self.architectures)


def catalogue_of(tallies: Sequence[Tally], ontology: Ontology, embedding_width: int) -> Catalogue:
    totals = np.sum([tally.counts.sum(axis=0) for tally in tallies], axis=0)
    worth = totals * np.where(ontology.aspects == ASPECTS.index("function"), _FUNCTION_WORTH, 1)
    ranked = np.argsort(-worth, kind="stable")  # the ontology has parents first already
    return Catalogue(
        ontology=ontology,
        ranked=ranked[~ontology.is_root[ranked]].astype(np.int32),
        seen=int(np.count_nonzero(totals)),
        domains=sorted(set().union(*(tally.domains for tally in tallies))),
        organisms=[tally.name for tally in tallies],
        embedding_width=embedding_width,
    )
