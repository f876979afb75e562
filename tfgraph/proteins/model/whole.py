"""The function model as one Keras model."""

import dataclasses
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfgraph.graphs import edges
from tfgraph.layers.base import register
from tfgraph.proteins.catalogue import Catalogue
from tfgraph.proteins.model.combiner import combine, make_combiner
from tfgraph.proteins.model.evidence import Evidence, Pairs
from tfgraph.proteins.model.gnn import TermNetwork
from tfgraph.proteins.model.lists import select
from tfgraph.proteins.model.query import QueryReader
from tfgraph.proteins.model.ranking import best_terms
from tfgraph.proteins.model.voters import Layout, Voters
from tfgraph.settings.function import FunctionSettings

LOWEST_SCORE = 0.04
Tensors = dict[str, tf.Tensor]

NAMED_REQUEST = {
    name: tf.TensorSpec([None], tf.float32 if name == "weights" else tf.string, name)
    for name in (
        *("sources", "targets", "weights"),
        *("domain_proteins", "domains", "known_proteins", "known_terms"),
    )
}
_PROTEIN_LISTS = ("sources", "targets", "domain_proteins", "known_proteins", "embedded_proteins")


@register
class FunctionModel(keras.Model):
    """Predicts GO terms for the proteins of any organism.

    It is called on a dict of flat lists, as its SavedModel is, and returns `proteins` [N],
    `terms` [N, k] and `scores` [N, k]. `gnn` is its neural part, for use in other models.
    """

    def __init__(
        self, settings: FunctionSettings, catalogue: Catalogue, layout: Layout, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs | {"autocast": False})
        self.settings, self.catalogue = settings, catalogue
        self.voters = Voters(layout, name="voters")
        self.gnn = self.new_gnn()
        self.combiner = make_combiner()
        self.reader = QueryReader(catalogue, settings.strongest_edges, settings.conv != "none")
        self.ranked_terms = tf.function(
            self._ranked_terms, input_signature=[self.numbered_request], autograph=False
        )
        self.built = True

    def new_gnn(self) -> TermNetwork:
        known = self.catalogue
        terms = min(self.settings.gnn_terms, known.seen)
        return TermNetwork(
            self.settings, len(known.domains), terms, known.embedding_width, name="gnn"
        )

    @property
    def named_request(self) -> dict[str, tf.TensorSpec]:
        """What `call` takes. Only a model trained with embeddings takes the last two."""
        if not self.catalogue.embedding_width:
            return NAMED_REQUEST
        return NAMED_REQUEST | {
            "embedded_proteins": tf.TensorSpec([None], tf.string, "embedded_proteins"),
            "embeddings": self.numbered_request["embeddings"],
        }

    @property
    def numbered_request(self) -> dict[str, tf.TensorSpec]:
        """The same with proteins as numbers below `size`, and `only_terms` to score fewer terms."""
        return NAMED_REQUEST | {
            **{name: tf.TensorSpec([None], tf.int32, name) for name in _PROTEIN_LISTS[:4]},
            "size": tf.TensorSpec([], tf.int32, "size"),
            "embeddings": tf.TensorSpec(
                [None, self.catalogue.embedding_width], tf.float32, "embeddings"
            ),
            "only_terms": tf.TensorSpec([None], tf.string, "only_terms"),
        }

    @property
    def export_resources(self) -> list[Any]:
        return [self.reader.terms, self.reader.domains]

    def __call__(self, request: dict[str, Any], **kwargs: Any) -> Tensors:
        specs = self.named_request
        if unknown := sorted(request.keys() - specs.keys()):
            raise ValueError(f"The request may hold {sorted(specs)}. Received: {unknown}")
        tensors = {
            name: tf.convert_to_tensor(request[name], spec.dtype)
            if name in request
            else tf.zeros([0, *spec.shape[1:]], spec.dtype)
            for name, spec in specs.items()
        }
        return super().__call__(tensors, **kwargs)

    def call(self, request: Tensors) -> Tensors:
        lists = [name for name in _PROTEIN_LISTS if name in request]
        proteins, numbers = tf.unique(tf.concat([request[name] for name in lists], 0))
        parts = tf.split(numbers, tf.stack([tf.size(request[name]) for name in lists]))
        numbered = request | dict(zip(lists, parts, strict=True))
        size = tf.size(proteins)
        embeddings = tf.zeros([0, 0])
        if self.catalogue.embedding_width:
            rows, given = numbered.pop("embedded_proteins"), request["embeddings"]
            rule = "`embeddings` must have one row for each of `embedded_proteins`"
            with edges.require({rule: tf.shape(given)[0] == tf.size(rows)}):
                embeddings = tf.math.unsorted_segment_mean(tf.identity(given), rows, size)
        extra = {"size": size, "embeddings": embeddings, "only_terms": tf.zeros([0], tf.string)}
        ranks, scores = self.ranked_terms(numbered | extra)
        return {
            "proteins": proteins,
            "terms": tf.gather(self.reader.term_ids, ranks),
            "scores": scores,
        }

    def _ranked_terms(self, request: Tensors) -> tuple[tf.Tensor, tf.Tensor]:
        query = self.reader.read(request)
        evidence = Evidence(query, self.gnn, self.voters, self.catalogue.aspects)

        plausibility = self.reader.least_at_or_above(evidence.plausibility)

        def score(proteins: Any, terms: Any, features: Any, seen: Any) -> Pairs:
            scores = combine(self.combiner, features)
            scores *= tf.where(seen, 1.0, tf.gather(plausibility, terms))
            return tuple(select(scores >= LOWEST_SCORE, proteins, terms, scores))

        wanted = self.reader.at_or_below(request["only_terms"])
        proteins, terms, scores = evidence.map_pairs(score, tf.TensorSpec([None]), wanted)
        return best_terms(proteins, terms, scores, query.size, self.reader)

    def get_config(self) -> dict[str, Any]:
        return {
            "settings": dataclasses.asdict(self.settings),
            "catalogue": self.catalogue.to_json(),
            "layout": {name: [list(t.shape), t.dtype] for name, t in self.voters.tables.items()},
        }

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> "FunctionModel":
        settings = FunctionSettings(**config["settings"])
        return cls(settings, Catalogue.from_json(config["catalogue"]), config["layout"])

    @classmethod
    def from_tables(
        cls, settings: FunctionSettings, catalogue: Catalogue, tables: dict[str, np.ndarray]
    ) -> "FunctionModel":
        """A model whose voters hold `tables`, with an untrained GNN and combiner."""
        layout = {name: [table.shape, table.dtype.name] for name, table in tables.items()}
        model = cls(settings, catalogue, layout)
        for name, table in tables.items():
            model.voters.tables[name].assign(table)
        return model
