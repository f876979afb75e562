"""What a model takes as node features, and how to make that from any graph."""

import dataclasses
from typing import Any

import numpy as np
import polars as pl
import scipy.sparse
import tensorflow_gnn as tfgnn

from tfgraph import spectral
from tfgraph.data.graph_data import GraphData
from tfgraph.data.labels import places_in
from tfgraph.data.notes import examples
from tfgraph.data.tu_files import ONE_HOT
from tfgraph.errors import InputError
from tfgraph.graphs.build import from_edges
from tfgraph.settings.encoder import EncoderSettings

# Above this share of non-zeros, or below this width, dense products are the faster.
_DENSE_ENOUGH, _NARROW = 0.1, 64
_LANDMARKS = 200
_MAX_LEARNED = 1 << 24  # float32 holds row numbers exactly up to here


@dataclasses.dataclass(frozen=True)
class Inputs:
    """The [nodes, width] features that a model expects. Its fields are plain JSON.

    Attributes:
        kind: "given": the graph's own. "eigenvectors": `spectral.eigenvector_features`.
            "learned": each node's place in `nodes`. Otherwise one column, which is not read.
        columns: The names of given features, if they have any.
        nodes: The ids that have a learned vector.
        directed: Whether the edges are taken as given.
        landmarks: A few edges between `nodes`, to tell their graph from another with the same ids.
    """

    kind: str
    width: int = 1
    columns: tuple[str, ...] = ()
    nodes: tuple[str, ...] = ()
    directed: bool = False
    landmarks: tuple[tuple[int, int], ...] = ()

    @classmethod
    def of(cls, data: GraphData, settings: EncoderSettings) -> "Inputs":
        """Without features, "auto" is the one-hot degree, which carries over to other graphs."""
        kind = settings.node_features
        if kind == "auto":
            kind = "one_hot_degree" if data.features is None else "given"
        if kind == "given" and data.features is None:
            raise InputError(f"{data.name}: has no features, so --node_features cannot be `given`")
        if kind == "given":
            return cls(kind, data.features.shape[1], data.columns, directed=data.directed)
        if kind != "learned":
            width = settings.eigenvectors if kind == "eigenvectors" else 1
            return cls(kind, width, directed=data.directed)
        if len(data.nodes) > _MAX_LEARNED:
            raise InputError(f"{data.name}: learned vectors are limited to {_MAX_LEARNED:,} nodes")
        few = slice(None, None, 1 + len(data.sources) // _LANDMARKS)
        landmarks = zip(data.sources[few].tolist(), data.targets[few].tolist(), strict=True)
        return cls(
            kind, nodes=tuple(data.nodes), directed=data.directed, landmarks=tuple(landmarks)
        )

    def features(self, data: GraphData) -> Any:
        """The model's features for `data`: a float32 array, or a CSR array if that is faster."""
        if self.kind == "given":
            return _in_fastest_form(self._given(data))
        if self.kind == "eigenvectors":
            return spectral.eigenvector_features(data.adjacency(), self.width)
        if self.kind == "learned":
            return self._places(data).astype(np.float32)[:, None]
        return np.ones((len(data.nodes), 1), np.float32)

    def graph(self, data: GraphData) -> tfgnn.GraphTensor:
        """`data` as the model takes it, in one component."""
        return from_edges(
            data.sources,
            data.targets,
            weights=data.weights,
            features=self.features(data),
            directed=data.directed,
        )

    def _given(self, data: GraphData) -> Any:
        if data.features is None:
            raise InputError(f"{data.name}: has no features, but the model needs {self.width:,}")
        if self.columns and data.columns and tuple(self.columns) != data.columns:
            return self._matched_by_name(data)
        if (width := data.features.shape[1]) != self.width:
            raise InputError(
                f"{data.name}: has {width:,} features a node, but the model needs {self.width:,}"
            )
        return data.features

    def _matched_by_name(self, data: GraphData) -> np.ndarray:
        """A node label that this collection happens to lack is a column of zeros."""
        places = {name: place for place, name in enumerate(data.columns)}
        shares_labels = any(name.startswith(ONE_HOT) and name in places for name in self.columns)
        missing = [name for name in self.columns if name not in places]
        if missing := [n for n in missing if not (shares_labels and n.startswith(ONE_HOT))]:
            raise InputError(f"{data.name}: lacks the model's features {examples(missing)}")
        with_zeros = np.pad(data.features, [(0, 0), (0, 1)])
        return with_zeros[:, [places.get(name, -1) for name in self.columns]]

    def _places(self, data: GraphData) -> np.ndarray:
        ids = pl.Series(data.nodes, dtype=pl.String)
        places = places_in(pl.Series(self.nodes, dtype=pl.String), ids)
        if places.has_nulls():
            news = f"new nodes ({examples(ids.filter(places.is_null()))})"
        elif not self._has_landmarks(data, places.to_numpy()):
            news = "another graph with the same ids"
        else:
            return places.to_numpy()
        raise InputError(
            f"{data.name}: the model learned a vector for each node of its training graph, which "
            f"cannot transfer to {news}. Train with features, or --node_features=one_hot_degree"
        )

    def _has_landmarks(self, data: GraphData, places: np.ndarray) -> bool:
        """Whether `data` has at least half of the landmarks whose ends it has."""
        own_place = np.full(len(self.nodes), -1)
        own_place[places] = np.arange(len(places))
        ends = own_place[np.array(self.landmarks, int).reshape(-1, 2)]
        sources, targets = ends[(ends >= 0).all(axis=1)].T
        return not len(sources) or np.mean(data.adjacency()[targets, sources] > 0) >= 0.5


def _in_fastest_form(features: Any) -> Any:
    rows, width = features.shape
    is_sparse = scipy.sparse.issparse(features)
    entries = features.nnz if is_sparse else np.count_nonzero(features)
    if width < _NARROW or entries > _DENSE_ENOUGH * rows * width:
        return features.toarray() if is_sparse else features
    return scipy.sparse.csr_array(features)
