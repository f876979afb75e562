"""Everything that speaks for a (protein, term), gathered for each pair that something favours.

No feature of a pair depends on that protein's own annotations: the GNN never sees annotations,
and each vote takes the protein's own ballot out again.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from tfgraph.ops.sparse import LANES
from tfgraph.proteins.model import votes
from tfgraph.proteins.model.gnn import TermNetwork
from tfgraph.proteins.model.lists import count, expand
from tfgraph.proteins.model.neighbourhood import PRIOR_PROTEINS, Neighbourhood
from tfgraph.proteins.model.query import Query
from tfgraph.proteins.model.voters import Voters

FEATURES = 44
# What a block gives for each pair, in order. A share that does not apply to the block is 0.
_BY_DOMAINS = ("alike", "nearly the same", "rare in common")
_LEARNED = ("gnn", "one step", "two steps")
_BY_TERM = ("usual", "agreement")
_KNOWN = ("own label", "neighbours", "paralogs", "second neighbours")
# How strongly something must favour a pair for it to be scored.
_GNN_THRESHOLD, _VOTE_THRESHOLD = 0.03, 0.1
_SOME_TURNOUT = 0.05  # of the domain vote, for a protein to count as informed
# So that a block of proteins by terms, and the features of a batch of pairs, stay in the cache.
_BLOCK_CELLS, _BATCH_PAIRS = 2**21, 2**14

Pairs = tuple[tf.Tensor, tf.Tensor, tf.Tensor]  # proteins, terms, and a value or a row for each


class Evidence:
    """The evidence about one organism.

    Args:
        aspects: Each ranked term's aspect.
        available: 1 for each training organism that may vote, and 0 for those held out.
    """

    def __init__(
        self,
        query: Query,
        gnn: TermNetwork,
        voters: Voters,
        aspects: np.ndarray,
        available: Any = 1.0,
    ) -> None:
        self.query, self.gnn, self.aspects = query, gnn, tf.constant(aspects)
        likeness = votes.likeness(query, voters, available)
        self.frequency = votes.expected_frequency(voters, likeness, aspects)
        self.nearest_frequency = voters.term_frequency(likeness**6, aspects)
        self.plausibility = votes.plausibility(voters, likeness, aspects)
        self.states = gnn(query.graph, query.embeddings)
        self.domain_votes = votes.DomainVotes(query, voters, likeness)
        turnout = tf.gather(self.domain_votes.turnouts[0], self.domain_votes.of_protein)
        informed = tf.reduce_any(tf.concat([turnout > _SOME_TURNOUT, query.embeddings != 0], 1), 1)
        self.neighbourhood = Neighbourhood(query.graph, informed)

        self.known_counts = count(query.known_terms, len(aspects))
        self.known_splits = tf.pad(tf.cumsum(self.known_counts), [[1, 0]])
        cells = query.known_proteins * 3 + tf.gather(self.aspects, query.known_terms)
        annotated = tf.reshape(count(cells, query.size * 3), [-1, 3]) > 0
        annotated = tf.cast(annotated, tf.float32)
        self.others_annotated = tf.reduce_sum(annotated, 0) - annotated
        self.known_votes = votes.known_votes(query)
        voting = tf.unstack(tf.where(annotated > 0), 2, axis=1)
        self.known_turnouts = {
            name: tf.nn.relu(vote.total(annotated, *voting))
            for name, vote in self.known_votes.items()
        }
        self.protein_features = self._protein_features()
        is_seen = tf.range(len(aspects)) < voters["organism_counts"].shape[1]
        self.reachable = is_seen | (self.known_counts > 0)

    def map_pairs(
        self,
        function: Callable[..., Pairs],
        value: tf.TensorSpec,
        wanted: Any = True,
        chosen: Any = None,
    ) -> list[tf.Tensor]:
        """Joins `function(proteins, terms, features, seen)` over all favoured pairs, by blocks.

        `seen` says whether another protein of the organism is known to have the term.

        Args:
            value: The spec of the last of the three tensors that `function` returns.
            wanted: A mask of the ranked terms to consider.
            chosen: A [proteins, aspects] mask of what to consider, if not everything.
        """
        terms = tf.cast(tf.where(self.reachable & wanted)[:, 0], tf.int32)
        # A block is of one kind: common or rare, one aspect, and known in the organism or not.
        is_rare = tf.cast(terms >= self.gnn.term_bias.shape[0], tf.int32)
        kinds = (is_rare * 3 + tf.gather(self.aspects, terms)) * 2
        kinds += tf.sign(tf.gather(self.known_counts, terms))
        order = tf.argsort(kinds, stable=True)
        terms, kinds = tf.gather(terms, order), tf.gather(kinds, order)
        kind_ends = tf.searchsorted(kinds, kinds, side="right")
        height = tf.maximum(self.query.size, self.domain_votes.columns)
        width = tf.maximum(_BLOCK_CELLS // tf.maximum(height, 1) // LANES, 2) * LANES

        def block(common: bool, start: tf.Tensor, arrays: list[tf.TensorArray]) -> Any:
            end = tf.minimum(start + width, kind_ends[start])
            pairs = self._block(terms[start:end], common, chosen)

            def batch(first: tf.Tensor, arrays: list[tf.TensorArray]) -> Any:
                last = first + _BATCH_PAIRS
                proteins, ranks, shares = tf.nest.map_structure(lambda x: x[first:last], pairs)
                results = function(proteins, ranks, *self._features(proteins, ranks, shares))
                return last, [a.write(a.size(), x) for a, x in zip(arrays, results, strict=True)]

            return end, _loop(batch, (0, arrays), tf.size(pairs[0]))[1]

        specs = [tf.TensorSpec([None], tf.int32)] * 2 + [value]
        state = 0, [_growing_array(spec) for spec in specs]
        for common, stop in ((True, tf.reduce_sum(1 - is_rare)), (False, tf.size(terms))):
            state = _loop(functools.partial(block, common), state, stop)
        return [array.concat() for array in state[1]]

    def _block(self, terms: tf.Tensor, common: bool, chosen: Any) -> tuple[Any, ...]:
        """Rare terms get the nearest voters alone: no GNN, and nothing from two steps away."""
        aspect, rows = self.aspects[terms[0]], self.domain_votes.of_protein
        by_domains = self.domain_votes.shares(terms, aspect, None if common else 1)
        favoured = tf.gather(by_domains[0] > _VOTE_THRESHOLD, rows)
        learned, by_term = [], []
        if common:
            gnn = tf.sigmoid(self.gnn.logits(self.states, self.frequency, terms))
            guesses = (gnn + tf.gather(by_domains[0], rows)) / 2
            around = self.neighbourhood.around(guesses)
            favoured |= (gnn > _GNN_THRESHOLD) | (around[0] > _VOTE_THRESHOLD)
            learned = [gnn, *around]
            by_term = [
                self.neighbourhood.usual(guesses, tf.gather(self.frequency, terms)),
                self.neighbourhood.agreement(guesses, around[0]),
            ]

        def gather(favoured: tf.Tensor, known: list[tf.Tensor]) -> Any:
            if chosen is not None:
                favoured &= chosen[:, aspect, None]
            cells = tf.cast(tf.where(tf.reshape(favoured, [-1]))[:, 0], tf.int32)
            proteins = cells // tf.size(terms)
            columns = cells - proteins * tf.size(terms)
            row_cells = tf.gather(rows, proteins) * tf.size(terms) + columns
            shares = []
            for group, at, names in (
                (by_domains, row_cells, _BY_DOMAINS),
                (learned, cells, _LEARNED),
                (by_term, columns, _BY_TERM),
                (known, cells, _KNOWN),
            ):
                shares += [_cells(dense, at) for dense in group]
                shares += [tf.zeros_like(cells, tf.float32)] * (len(names) - len(group))
            return proteins, tf.gather(terms, columns), shares

        def with_known() -> Any:
            known = self._known_shares(terms, aspect, None if common else 2)
            best = functools.reduce(tf.maximum, known[1:])
            return gather(favoured | (best > _VOTE_THRESHOLD), known)

        is_known = self.known_counts[terms[0]] > 0
        proteins, ranks, values = tf.cond(is_known, with_known, lambda: gather(favoured, []))
        names = _BY_DOMAINS + _LEARNED + _BY_TERM + _KNOWN
        return proteins, ranks, dict(zip(names, values, strict=True))

    def _known_shares(self, terms: tf.Tensor, aspect: tf.Tensor, most: int | None) -> list[Any]:
        """The proteins' own labels, which `_features` takes out again, and then each vote."""
        column, positions = expand(self.known_splits, terms)
        proteins = tf.gather(self.query.known_proteins, positions)
        ones = tf.ones_like(column, tf.float32)
        labels = votes.scatter(proteins, column, ones, self.query.size, terms)
        shares = [labels]
        for name, vote in list(self.known_votes.items())[:most]:
            totals = vote.total(labels, proteins, column)
            shares.append(
                totals * (1 / (self.known_turnouts[name][:, aspect, None] + vote.abstentions))
            )
        return shares

    def _features(self, proteins: Any, terms: Any, shares: Any) -> tuple[tf.Tensor, tf.Tensor]:
        """[pairs, FEATURES]: each share as it is and as a logarithm, and how far to trust it.

        Also gives whether another protein of the organism is known to have the term.
        """
        others = tf.cast(tf.gather(self.known_counts, terms), tf.float32) - shares.pop("own label")
        cells = proteins * 3 + tf.gather(self.aspects, terms)
        frequency = tf.gather(self.frequency, terms)
        local = (others + PRIOR_PROTEINS * frequency) / (
            _cells(self.others_annotated, cells) + PRIOR_PROTEINS
        )
        around = [shares["one step"], shares["two steps"]]
        lifts = self.neighbourhood.lifts(proteins, around, shares["usual"])
        lifts = tf.concat([lifts, lifts * (3 * shares.pop("agreement"))], 0)
        nearest = tf.gather(self.nearest_frequency, terms)
        shares = tf.stack([*shares.values(), frequency, nearest, local])
        both = tf.concat([shares * 2, tf.math.log(shares + 1e-3) * 0.25 + 1, lifts], 0)
        of_protein = tf.gather(self.protein_features, cells)
        return tf.concat([tf.transpose(both), of_protein], 1), others > 0

    def _protein_features(self) -> tf.Tensor:
        """[proteins * aspects, features]: how much stands behind each vote."""
        query, domain_votes = self.query, self.domain_votes
        best_match = tf.gather(domain_votes.best_match, domain_votes.of_protein)
        domains = tf.cast(count(query.domain_proteins, query.size), tf.float32)[:, None]
        degree = tf.cast(count(query.graph["edges"][:, 0], query.size), tf.float32)[:, None]
        amounts = [
            *(tf.gather(turnout, domain_votes.of_protein) * 3 for turnout in domain_votes.turnouts),
            *(self.known_turnouts[name] / v.abstentions for name, v in self.known_votes.items()),
            tf.minimum(self.others_annotated, 1000.0) / PRIOR_PROTEINS,
            self.neighbourhood.support[:, None],
            3 * tf.math.divide_no_nan(degree, tf.reduce_mean(degree)),
            domains,
        ]
        columns = [*(tf.math.log1p(amount) * 0.4 for amount in amounts), best_match]
        columns += tf.unstack(tf.eye(3))
        stacked = tf.stack([tf.broadcast_to(column, [query.size, 3]) for column in columns], 2)
        return tf.reshape(stacked, [-1, len(columns)])


def domain_vote(features: Any) -> Any:
    """The first of the votes by domains, read back from [pairs, FEATURES]."""
    return features[:, 0] / 2


def _loop(step: Callable[..., Any], state: Any, stop: tf.Tensor) -> Any:
    """Repeats `step` on a (position, results) state, until the position reaches `stop`."""
    return tf.while_loop(lambda position, _: position < stop, step, state, parallel_iterations=2)


def _growing_array(spec: tf.TensorSpec) -> tf.TensorArray:
    """It starts with an empty piece, so that it can be joined even if nothing is added."""
    array = tf.TensorArray(
        spec.dtype, 0, dynamic_size=True, infer_shape=False, element_shape=spec.shape
    )
    return array.write(0, tf.zeros([0, *spec.shape[1:]], spec.dtype))


def _cells(dense: tf.Tensor, cells: tf.Tensor) -> tf.Tensor:
    return tf.gather(tf.reshape(dense, [-1]), cells)
