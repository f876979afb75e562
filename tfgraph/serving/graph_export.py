"""The export of a graph task, opened to run on graphs that it has never seen."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
import scipy.sparse
import tensorflow as tf

from tfgraph.data.files import PathLike
from tfgraph.data.graph_data import GraphData
from tfgraph.data.graph_folders import read_data
from tfgraph.data.labels import places_in
from tfgraph.data.notes import examples
from tfgraph.errors import InputError
from tfgraph.models.inputs import Inputs
from tfgraph.serving.saved import load_export


class GraphExport:
    """A SavedModel with the signatures of `tasks.exports.graph_signatures`.

    Attributes:
        inputs: What it takes as node features.
        details: The rest of its description.
    """

    def __init__(self, path: str) -> None:
        self.module = load_export(path)
        description = self.module.signatures["describe"]()["description"]
        self.details: dict[str, Any] = json.loads(description.numpy())
        self.inputs = Inputs(**self.details.pop("inputs"))

    def read(self, folder: PathLike) -> GraphData:
        """A `--data` folder without its labels, with edges read as they were in training."""
        return read_data(folder, directed=self.inputs.directed, labelled=False)

    def __call__(self, data: GraphData) -> dict[str, np.ndarray]:
        """The outputs of "serving_default"."""
        signature, features = self._features(data)
        outputs = self.module.signatures[signature](
            **features,
            sources=tf.constant(data.sources, tf.int32),
            targets=tf.constant(data.targets, tf.int32),
            weights=tf.constant(data.weights),
            sizes=tf.constant([] if data.sizes is None else data.sizes, tf.int32),
            directed=tf.constant(data.directed),
        )
        return {name: value.numpy() for name, value in outputs.items()}

    def _features(self, data: GraphData) -> tuple[str, dict[str, tf.Tensor]]:
        """The signature that suits the features, and its arguments for them."""
        features = self.inputs.features(data)
        if not scipy.sparse.issparse(features):
            return "serving_default", {"features": tf.constant(features)}
        if "sparse" not in self.module.signatures:
            return "serving_default", {"features": tf.constant(features.toarray())}
        return "sparse", {
            "feature_row_splits": tf.constant(features.indptr, tf.int64),
            "feature_columns": tf.constant(features.indices, tf.int64),
            "feature_values": tf.constant(features.data),
        }


def chosen_rows(ids: np.ndarray, wanted: Sequence[str] | None, name: str) -> np.ndarray:
    """The places in `ids` of the `--nodes` asked for, or all places. `name` is the data's."""
    if wanted is None:
        return np.arange(len(ids))
    asked = pl.Series(wanted, dtype=pl.String)
    places = places_in(pl.Series(ids, dtype=pl.String), asked)
    if places.has_nulls():
        raise InputError(f"{name}: has no {examples(asked.filter(places.is_null()))} of --nodes")
    return places.to_numpy()
