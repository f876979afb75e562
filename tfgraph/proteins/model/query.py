"""One organism as the model sees it: checked, cleaned, and in the model's own numbering."""

from typing import Any, NamedTuple

import tensorflow as tf

from tfgraph.graphs import edges
from tfgraph.ops.packed import Packed, pack_arrays
from tfgraph.proteins.catalogue import Catalogue
from tfgraph.proteins.model.lists import count, expand, owners, select
from tfgraph.proteins.model.ties import closeness
from tfgraph.proteins.organism import PROTEIN_BINDING

MOST_PROTEINS = 2_000_000
_WEIGHT_LEVELS = 4096  # weights closer than one part in this many tie


class Query(NamedTuple):
    """Pairs are sorted by their first member."""

    graph: Packed  # its states are [proteins, model's domains], sparse; its weights, closeness
    embeddings: tf.Tensor  # [proteins, width]
    domain_proteins: tf.Tensor  # with `domains`: distinct pairs
    domains: tf.Tensor  # numbered within this organism, so that new domains count too
    domain_places: tf.Tensor  # for each of those numbers, its place in the model, or -1
    known_terms: tf.Tensor  # with `known_proteins`: distinct pairs, ancestors included
    known_proteins: tf.Tensor

    @property
    def size(self) -> tf.Tensor:
        return tf.shape(self.embeddings)[0]


class QueryReader:
    """Holds the look-up tables that turn a request into a `Query`."""

    def __init__(self, catalogue: Catalogue, strongest_edges: int, use_network: bool) -> None:
        ontology, ranked = catalogue.ontology, catalogue.ranked
        ranks = {term: rank for rank, term in enumerate(ontology.terms[ranked])}
        ranks |= {old: ranks[new] for old, new in ontology.replacements.items() if new in ranks}
        # Bare protein binding says only that a protein is in the network.
        ranks = {term: rank for term, rank in ranks.items() if rank != ranks.get(PROTEIN_BINDING)}
        ancestors = ontology.ancestors[ranked][:, ranked]
        with tf.init_scope():
            self.term_ids = tf.constant(ontology.terms[ranked])
            self.terms = _table(ranks)
            self.domains = _table({domain: i for i, domain in enumerate(catalogue.domains)})
            self.ancestor_splits = tf.constant(ancestors.indptr, tf.int32)
            self.ancestors = tf.constant(ancestors.indices, tf.int32)
        self.domain_count, self.term_count = len(catalogue.domains), len(ranked)
        self.strongest_edges, self.use_network = strongest_edges, use_network

    def read(self, request: dict[str, tf.Tensor]) -> Query:
        """`request` numbers proteins from 0, up to its `size`."""
        size, embeddings = request["size"], request["embeddings"]
        if not embeddings.shape[1]:
            embeddings = tf.zeros([size, 0])
        given = edges.checked(request["sources"], request["targets"], request["weights"], size)
        rules = {
            f"there may be at most {MOST_PROTEINS:,} proteins": size <= MOST_PROTEINS,
            "`embeddings` must have one row a protein": tf.shape(embeddings)[0] == size,
            "`embeddings` must be finite": tf.reduce_all(tf.math.is_finite(embeddings)),
        }
        for first, second in (("domain_proteins", "domains"), ("known_proteins", "known_terms")):
            places, items = request[first], request[second]
            is_paired = tf.size(places) == tf.size(items)
            rules[f"`{first}` and `{second}` must be equally long"] = is_paired
            rules[f"`{first}` must be in range"] = tf.reduce_all((places >= 0) & (places < size))
        with edges.require(rules):
            request = {name: tf.identity(value) for name, value in request.items()}
            size, embeddings = request["size"], tf.identity(embeddings)

        names, domains = tf.unique(
            tf.strings.regex_replace(request["domains"], r"^(PF\d+)\.\d+$", r"\1")
        )
        bound = tf.maximum(size, tf.size(names))
        proteins, domains = _distinct(request["domain_proteins"], domains, bound)
        places = self.domains.lookup(names)
        states = self._domain_features(proteins, tf.gather(places, domains), size)
        sources, targets, weights = self._clean_network(*given, size)
        graph = pack_arrays(states, sources, targets, weights * closeness(targets, sources, size))
        known = self._known(request["known_proteins"], request["known_terms"], size)
        return Query(graph, embeddings, proteins, domains, places, *known)

    def with_ancestors(self, terms: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """Each term and those above it: their places in `terms`, and their ranks."""
        owner, positions = expand(self.ancestor_splits, terms)
        return owner, tf.gather(self.ancestors, positions)

    def at_or_below(self, terms: tf.Tensor) -> tf.Tensor:
        """A mask of the ranked terms that can raise these ones' scores; all of them, for none."""

        def descendants() -> tf.Tensor:
            named = tf.reduce_any(self.term_ids[:, None] == terms, 1)
            return self.least_at_or_above(1 - tf.cast(named, tf.float32)) == 0

        return tf.cond(tf.size(terms) > 0, descendants, lambda: tf.ones([self.term_count], tf.bool))

    def least_at_or_above(self, values: tf.Tensor) -> tf.Tensor:
        """For each ranked term, the least of its own value and its ancestors'."""
        term = owners(self.ancestor_splits[1:] - self.ancestor_splits[:-1])
        return tf.math.unsorted_segment_min(
            tf.gather(values, self.ancestors), term, self.term_count
        )

    def _domain_features(self, proteins: Any, places: Any, size: Any) -> tf.SparseTensor:
        proteins, places = select(places >= 0, proteins, places)
        values = tf.math.rsqrt(tf.cast(tf.gather(count(proteins, size), proteins), tf.float32))
        shape = tf.stack([tf.cast(size, tf.int64), max(self.domain_count, 1)])
        return tf.SparseTensor(edges.index_pairs(proteins, places), values, shape)

    def _clean_network(self, sources: Any, targets: Any, weights: Any, size: Any) -> Any:
        """An undirected network without self-pairs, its weights scaled to at most 1."""
        is_usable = (sources != targets) & (weights > 0) & self.use_network
        sources, targets, weights = select(is_usable, sources, targets, weights)
        sources, targets, weights = edges.mirror_and_merge(sources, targets, weights, size)
        weights /= tf.reduce_max(weights)
        if not self.strongest_edges:
            return sources, targets, weights
        # An edge stays if it is among the strongest of either end. Ties all stay, so an unweighted
        # network is left whole, and the order of the rows never matters.
        weakness = tf.cast((1 - weights) * (_WEIGHT_LEVELS - 1), tf.int32)
        order = edges.counting_order(weakness, _WEIGHT_LEVELS)
        order = tf.gather(order, edges.counting_order(tf.gather(targets, order), size))
        degree = count(targets, size)
        last_kept = tf.cumsum(degree, exclusive=True) + tf.minimum(degree, self.strongest_edges)
        limit = tf.gather(tf.pad(tf.gather(weakness, order), [[1, 0]]), last_kept)
        keep = weakness <= tf.maximum(tf.gather(limit, sources), tf.gather(limit, targets))
        return select(keep, sources, targets, weights)

    def _known(self, proteins: Any, terms: Any, size: Any) -> tuple[tf.Tensor, tf.Tensor]:
        ranks = self.terms.lookup(terms)
        proteins, ranks = select(ranks >= 0, proteins, ranks)
        owner, ranks = self.with_ancestors(ranks)
        return _distinct(ranks, tf.gather(proteins, owner), tf.maximum(size, self.term_count))


def _distinct(first: Any, second: Any, bound: Any) -> tuple[tf.Tensor, tf.Tensor]:
    return edges.sort_and_merge(first, second, tf.zeros_like(first), bound)[:2]


def _table(places: dict[str, int]) -> tf.lookup.StaticHashTable:
    places = places or {"": -1}  # a table cannot be empty
    keys, values = tf.constant(list(places), tf.string), tf.constant([*places.values()], tf.int32)
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), -1)
