"""What a function model says about one organism."""

from collections.abc import Iterator
from dataclasses import dataclass

from scipy.sparse import csr_array

from tfgraph.data.ontology import Ontology
from tfgraph.proteins.organism import Organism

_BLOCK_PROTEINS = 10_000


@dataclass(frozen=True)
class Predictions:
    """Rows are the organism's proteins and columns the ontology's terms."""

    organism: Organism
    ontology: Ontology
    scores: csr_array  # float32; no term above its parent, and no roots
    known: csr_array  # bool; what the organism's annotations already say, ancestors included
    notes: tuple[str, ...] = ()  # one line each: what the model used and did not recognise

    def blocks(self) -> Iterator[slice]:
        """The rows, a few thousand at a time: a table of them all may not fit in memory."""
        starts = range(0, max(self.scores.shape[0], 1), _BLOCK_PROTEINS)
        return (slice(start, start + _BLOCK_PROTEINS) for start in starts)
