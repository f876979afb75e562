"""Votes for terms. Each is a weighted share of the voters that are annotated in the term's aspect.

Every vote takes a block of terms at a time, so that no [proteins, terms] array is ever whole.
"""

import dataclasses
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tfgraph.data.ontology import ASPECTS
from tfgraph.graphs.edges import counting_order, index_pairs
from tfgraph.ops.packed import adjacency
from tfgraph.ops.sparse import SparseMatrix
from tfgraph.proteins.model.lists import count, expand, select
from tfgraph.proteins.model.query import Query
from tfgraph.proteins.model.voters import Voters

# Abstentions added to each turnout, so that one faint voter is not a landslide.
_DOMAIN_ABSTENTIONS = 0.01
_FAINT = 0.02
_ABSENT = 0.01  # of a term's usual frequency


def likeness(query: Query, voters: Voters, available: Any = 1.0) -> tf.Tensor:
    """Each training organism's likeness to the target, by shared domains; the likest has 1."""
    held = voters["organism_domains"]
    (places,) = select(query.domain_places >= 0, query.domain_places)
    shared = tf.reduce_sum(tf.gather(held, places, axis=1), 1)
    cosine = tf.math.divide_no_nan(shared, tf.sqrt(tf.reduce_sum(held, 1)))
    alike = (cosine + 0.1) * available  # without any domain, all are alike
    return alike / tf.reduce_max(alike)


def expected_frequency(voters: Voters, likeness: tf.Tensor, aspects: Any) -> tf.Tensor:
    """Each term's likely share of the target's proteins: all but 0 for another kingdom's terms."""
    return voters.term_frequency(likeness**2, aspects)


def plausibility(voters: Voters, likeness: tf.Tensor, aspects: Any) -> tf.Tensor:
    """1, or less for a component that is common elsewhere yet absent from the likest organisms.

    Domains are shared across kingdoms, so without this a bacterium's regulators get a nucleus.
    Processes are left alone: a bacterium may sporulate although its nearest relative does not.
    """
    nearest = voters.term_frequency(likeness**12, aspects)
    overall = voters.term_frequency(tf.sign(likeness), aspects)
    is_component = aspects == ASPECTS.index("component")
    return tf.where(is_component, tf.minimum(nearest / (_ABSENT * overall), 1.0), 1.0)


def architectures(query: Query) -> tuple[tf.Tensor, tf.Tensor]:
    """Numbers the distinct sets of domains as they appear: each protein's, and how many."""
    domains = tf.cast(tf.range(tf.size(query.domain_places)), tf.int64)
    keys = tf.strings.to_hash_bucket_fast(tf.as_string(domains), 2**52)
    sums = tf.math.unsorted_segment_sum(
        tf.gather(keys, query.domains), query.domain_proteins, query.size
    )
    distinct, numbers = tf.unique(sums)
    return numbers, tf.size(distinct)


class DomainVotes:
    """Training proteins vote by how alike their domains are, in three senses of alike.

    Rows are the target's architectures; `of_protein` gives each protein's row.
    """

    def __init__(self, query: Query, voters: Voters, organism_weights: tf.Tensor) -> None:
        self.of_protein, rows = architectures(query)
        first = tf.math.unsorted_segment_min(tf.range(query.size), self.of_protein, rows)
        ours = tf.gather(self.of_protein, query.domain_proteins)
        is_first = tf.gather(first, ours) == query.domain_proteins
        ours, places = select(is_first, ours, tf.gather(query.domain_places, query.domains))
        our_sizes = tf.cast(count(ours, rows), tf.float32)

        # One row for each domain that one of our architectures shares with one of theirs.
        ours, places = select(places >= 0, ours, places)
        owner, positions = expand(voters["domain_splits"], places)
        met, theirs = tf.unique(tf.gather(voters["domain_architectures"], positions))
        self.columns = tf.size(met)
        turnout = self._call_voters(voters, met, organism_weights)
        voices = tf.gather(tf.reduce_max(turnout, 1), theirs)
        rarity = tf.gather(1 / (1 + tf.math.segment_sum(voices, owner)), owner)

        width = tf.cast(tf.maximum(self.columns, 1), tf.int64)
        keys = tf.cast(tf.gather(ours, owner), tf.int64) * width + tf.cast(theirs, tf.int64)
        keys, pair, shared = tf.unique_with_counts(keys)
        ours, theirs, shared = keys // width, keys % width, tf.cast(shared, tf.float32)
        their_sizes = tf.gather(voters["architecture_sizes"], tf.gather(met, theirs))
        jaccard = shared / (tf.gather(our_sizes, ours) + their_sizes - shared)
        rare_shared = tf.math.unsorted_segment_sum(rarity, pair, tf.size(keys)) / their_sizes
        self.matrices = [
            _without_faint_entries(ours, theirs, values, (rows, self.columns))
            for values in (jaccard**3, jaccard**8, rare_shared)
        ]
        self.turnouts = [matrix.times(turnout) for matrix in self.matrices]
        has_voice = tf.cast(tf.gather(turnout, theirs) > 0, tf.float32)
        best = tf.math.unsorted_segment_max(jaccard[:, None] * has_voice, ours, rows)
        self.best_match = tf.maximum(best, 0.0)  # [rows, aspects]

    def _call_voters(self, voters: Voters, met: Any, organism_weights: Any) -> tf.Tensor:
        """Keeps the tallies of the `met` architectures alone, and returns each one's turnout."""
        bound = tf.size(voters["architecture_sizes"])
        column = tf.math.unsorted_segment_sum(tf.range(1, self.columns + 1), met, bound) - 1
        columns = tf.gather(column, voters["bloc_architectures"])  # -1 if not met
        weights = tf.gather(organism_weights, voters["bloc_organisms"])
        kept = tf.cast(tf.where(tf.gather(columns >= 0, voters["term_blocs"]))[:, 0], tf.int32)
        blocs = tf.gather(voters["term_blocs"], kept)
        counts = tf.cast(tf.gather(voters["term_counts"], kept), tf.float32)
        self.term_splits = tf.searchsorted(kept, voters["term_splits"])
        self.tallies = tf.gather(columns, blocs), counts * tf.gather(weights, blocs)
        turnout = voters["bloc_turnout"] * weights[:, None]
        return tf.math.unsorted_segment_sum(turnout, columns, self.columns)

    def shares(self, terms: tf.Tensor, aspect: tf.Tensor, most: int | None) -> list[tf.Tensor]:
        """The first `most` of the three votes, each [rows, terms], for terms of one aspect."""
        term, positions = expand(self.term_splits, terms)
        columns, counts = (tf.gather(part, positions) for part in self.tallies)
        ballots = scatter(columns, term, counts, self.columns, terms)
        return [
            matrix.times(ballots) * (1 / (turnout[:, aspect, None] + _DOMAIN_ABSTENTIONS))
            for matrix, turnout in zip(self.matrices[:most], self.turnouts, strict=False)
        ]


def _without_faint_entries(rows: Any, columns: Any, values: Any, shape: Any) -> SparseMatrix:
    """Most matches of a common domain, such as a kinase's, are too weak to move the vote."""
    strongest = tf.gather(tf.math.segment_max(values, rows), rows)
    rows, columns, values = select(values >= _FAINT * strongest, rows, columns, values)
    return SparseMatrix(index_pairs(rows, columns), values, shape)


@dataclasses.dataclass
class KnownVote:
    """The organism's own annotated proteins vote, each on every protein but itself.

    Attributes:
        spread: Sums the voters' [proteins, columns] values for each protein.
        own: [proteins], how much of a protein's own value `spread` brings back to it.
    """

    spread: Callable[[tf.Tensor], tf.Tensor]
    own: Any
    abstentions: float

    def total(self, ballots: tf.Tensor, rows: tf.Tensor, columns: tf.Tensor) -> tf.Tensor:
        """The votes for each protein. `ballots` is 1 at `rows` and `columns`, and else 0."""
        totals = self.spread(ballots)
        if self.own is None:
            return totals
        return tf.tensor_scatter_nd_sub(
            totals, index_pairs(rows, columns), tf.gather(self.own, rows)
        )


def known_votes(query: Query) -> dict[str, KnownVote]:
    """Votes by neighbours, by their neighbours, and by proteins that share domains."""
    network = adjacency(query.graph)
    returning = tf.math.unsorted_segment_sum(network.values**2, network.indices[:, 0], query.size)

    # A whole architecture is one more thing to share, and outweighs any one domain.
    architecture, architecture_count = architectures(query)
    sizes = count(query.domain_proteins, query.size)
    proteins = tf.concat([query.domain_proteins, tf.range(query.size)], 0)
    columns = tf.concat([query.domains, tf.size(query.domain_places) + architecture], 0)
    part = 0.5 / tf.cast(tf.gather(sizes, query.domain_proteins), tf.float32)
    values = tf.concat([part, tf.cast(sizes > 0, tf.float32)], 0)
    order = counting_order(proteins, query.size)
    members = SparseMatrix(
        tf.gather(index_pairs(proteins, columns), order),
        tf.gather(values, order),
        (query.size, tf.size(query.domain_places) + architecture_count),
    )
    itself = tf.math.unsorted_segment_sum(values**2, proteins, query.size)
    return {
        "neighbours": KnownVote(network.times, None, 0.02),
        "paralogs": KnownVote(lambda y: members.times(members.transposed().times(y)), itself, 0.1),
        "second neighbours": KnownVote(lambda y: network.times(network.times(y)), returning, 0.01),
    }


def scatter(rows: Any, columns: Any, values: Any, height: Any, terms: tf.Tensor) -> tf.Tensor:
    """A dense [height, terms] sum of entries."""
    width = tf.size(terms)
    flat = tf.math.unsorted_segment_sum(values, rows * width + columns, height * width)
    return tf.reshape(flat, [height, width])
