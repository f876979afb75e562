"""Keras models that take GraphTensors, by packing them at each of Keras's doors."""

from typing import TYPE_CHECKING, Any

import keras
import tensorflow as tf
import tensorflow_gnn as tfgnn

from tfgraph.layers.base import register
from tfgraph.models import epochs, export
from tfgraph.models.feeding import as_batch, as_packed_dataset, pack_graphs
from tfgraph.models.steps import Steps
from tfgraph.ops.packed import STATE, Packed, mark_if_symmetric, pack, pack_arrays


def Input(features: int, *, sparse: bool = False) -> Packed:
    """The symbolic graph that a functional model starts from, with [nodes, features] states."""
    kinds = {"edges": ((2,), "int64"), "sizes": ((), "int32")}
    kinds |= dict.fromkeys(("weights", "degree", "loop_gap"), ((), "float32"))
    graph = {
        key: keras.Input(shape, dtype=dtype, name=key) for key, (shape, dtype) in kinds.items()
    }
    return graph | {STATE: keras.Input((features,), dtype="float32", sparse=sparse, name=STATE)}


def _is_one_graph(x: Any) -> bool:
    return isinstance(x, tfgnn.GraphTensor) and not x.rank


_Base: Any = keras.Model if TYPE_CHECKING else object


class _TakesGraphs(_Base):
    """A mixin, because Keras rewrites the bases of any class that is used functionally."""

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        return super().__call__(pack_graphs(inputs), *args, **kwargs)

    def prepare(self, graph: Packed) -> Packed:
        """Adds to a graph that will be trained on many times whatever can be computed once."""
        return graph

    def _resolve_auto_jit_compile(self) -> None:
        """Leaves it open. On a GPU Keras would say yes, and compile for each size of graph."""

    def fit(self, x: Any = None, y: Any = None, *args: Any, **kwargs: Any) -> Any:
        """As in Keras. One GraphTensor is one batch: `sample_weight` picks the nodes to learn."""
        valid = kwargs.pop("validation_data", None)
        valid_is_graph = isinstance(valid, tuple | list) and isinstance(valid[0], tfgnn.GraphTensor)
        if isinstance(x, tfgnn.GraphTensor):
            if kwargs.get("validation_split"):
                raise ValueError(
                    "A graph cannot be split. Pass `validation_data=(graph, labels, mask)`."
                )
            batch = x, y, kwargs.pop("sample_weight", None)
            kwargs.pop("shuffle", None)
            is_plain = not args and kwargs.keys() <= epochs.FIT_OPTIONS and self._runs_as_usual()
            if is_plain and (valid is None or valid_is_graph):
                train = self._steps().train.on(*as_batch(*batch))
                validate = valid and self._steps().validate.on(*as_batch(*valid))
                return epochs.fit_epochs(self, train, validate, **kwargs)
            x, y = self._one_batch(*batch).repeat(), None
            kwargs["steps_per_epoch"] = kwargs.get("steps_per_epoch") or 1
        kwargs["validation_data"] = (
            self._one_batch(*valid) if valid_is_graph else as_packed_dataset(valid)
        )
        if isinstance(x, tf.data.Dataset):
            kwargs.setdefault("shuffle", False)
        return super().fit(as_packed_dataset(x), y, *args, **kwargs)

    def evaluate(self, x: Any = None, y: Any = None, *args: Any, **kwargs: Any) -> Any:
        if isinstance(x, tfgnn.GraphTensor):
            _, *targets = as_batch(x, y, kwargs.pop("sample_weight", None))
            if not args and kwargs.keys() <= epochs.EVALUATE_OPTIONS and self._runs_as_usual():
                return epochs.evaluate_once(self, self._steps().validate.on(x, *targets), **kwargs)
            x, y = tf.data.Dataset.from_tensors((pack(x), *targets)), None
        return super().evaluate(as_packed_dataset(x), y, *args, **kwargs)

    def predict(self, x: Any, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(x, tfgnn.GraphTensor):
            return super().predict(as_packed_dataset(x), *args, **kwargs)
        if kwargs.get("callbacks") or self.run_eagerly:
            return super().predict(tf.data.Dataset.from_tensors(pack(x)), *args, **kwargs)
        return self.predict_on_batch(x)

    def predict_on_batch(self, x: Any) -> Any:
        if not _is_one_graph(x) or self.run_eagerly:
            return super().predict_on_batch(pack_graphs(x))
        outputs = self._steps().predict.on(x)()
        return keras.tree.map_structure(keras.ops.convert_to_numpy, outputs)

    def train_on_batch(
        self,
        x: Any,
        y: Any = None,
        sample_weight: Any = None,
        class_weight: Any = None,
        return_dict: bool = False,
    ) -> Any:
        if not _is_one_graph(x) or class_weight is not None or not self._runs_as_usual():
            x = pack_graphs(x)
            return super().train_on_batch(x, y, sample_weight, class_weight, return_dict)
        logs = self._steps().train.once(*as_batch(x, y, sample_weight))
        return epochs.as_result(self, logs, return_dict)

    def test_on_batch(
        self, x: Any, y: Any = None, sample_weight: Any = None, return_dict: bool = False
    ) -> Any:
        if not _is_one_graph(x) or not self._runs_as_usual():
            return super().test_on_batch(pack_graphs(x), y, sample_weight, return_dict)
        logs = self._steps().validate.once(*as_batch(x, y, sample_weight))
        return epochs.as_result(self, logs, return_dict)

    def train_step(self, data: Any) -> Any:
        x, y, sample_weight = keras.utils.unpack_x_y_sample_weight(data)
        with tf.GradientTape() as tape:
            y_pred = self(x, training=True)
            loss = self._tracked_loss(x, y, y_pred, sample_weight, training=True)
            loss = self.optimizer.scale_loss(loss)
        self.optimizer.apply(tape.gradient(loss, self.trainable_weights), self.trainable_weights)
        return self.compute_metrics(x, y, y_pred, sample_weight)

    def test_step(self, data: Any) -> Any:
        x, y, sample_weight = keras.utils.unpack_x_y_sample_weight(data)
        y_pred = self(x, training=False)
        self._tracked_loss(x, y, y_pred, sample_weight, training=False)
        return self.compute_metrics(x, y, y_pred, sample_weight)

    def _tracked_loss(self, x: Any, y: Any, y_pred: Any, weight: Any, training: bool) -> Any:
        loss = self.compute_loss(x, y, y_pred, weight, training=training)
        # Keras weighs a batch by its first input's length; here outputs may be nodes or graphs.
        rows = tf.shape(keras.tree.flatten(y_pred)[0])[0]
        replicas = tf.distribute.get_strategy().num_replicas_in_sync
        self._loss_tracker.update_state(loss * replicas, sample_weight=rows)
        return loss

    def _runs_as_usual(self) -> bool:
        """Whether the model is compiled, for one device, with this class's own steps."""
        return (
            self.compiled
            and not self.run_eagerly
            and self.steps_per_execution == 1
            and self.distribute_strategy is tf.distribute.get_strategy()
            and not tf.distribute.has_strategy()
            and type(self).train_step is _TakesGraphs.train_step
            and type(self).evaluate is _TakesGraphs.evaluate
        )

    def _steps(self) -> Steps:
        self.make_predict_function()  # which `compile` drops, along with Keras's other traces
        if not hasattr(self.predict_function, "graph_steps"):
            self.predict_function.graph_steps = Steps(self)
        return self.predict_function.graph_steps

    def _one_batch(self, graph: Any, y: Any = None, sample_weight: Any = None) -> tf.data.Dataset:
        return tf.data.Dataset.from_tensors(as_batch(self.prepare(pack(graph)), y, sample_weight))

    def export(self, filepath: Any, format: str = "tf_saved_model", **kwargs: Any) -> None:
        """Writes a SavedModel that takes a graph of any size as plain tensors."""
        if format != "tf_saved_model" or kwargs.get("input_signature"):
            super().export(filepath, format, **kwargs)
        else:
            export.export_model(self, filepath)

    @property
    def feature_width(self) -> int:
        """The width of the node states that the model was built for."""
        if not self.built:
            raise ValueError("The model must be built first: call it, or fit it, on a graph.")
        return int(self.get_build_config()["input_shape"][STATE][-1])


class Model(_TakesGraphs, keras.Model):
    """`keras.Model` for graphs. Subclass it, or call it as `Model(inputs, outputs)`.

    A subclass's `call` is given the packed graph, which every tfgraph layer accepts, and which
    `node_states` and `with_states` read and update.
    """

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        if cls is Model:
            return FunctionalModel(*args, **kwargs)
        return super().__new__(cls)

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.autocast = False  # edge weights and degrees stay in float32

    def prepare(self, graph: Packed) -> Packed:
        return mark_if_symmetric(graph)

    def build_from_config(self, config: dict[str, Any]) -> None:
        shapes = config.get("input_shape")
        if type(self).build is not keras.Model.build or not isinstance(shapes, dict):
            super().build_from_config(config)
            return
        # Keras would try float edges, fail in silence, and leave the saved weights unloaded.
        one_loop = tf.zeros([1], tf.int32)
        self(pack_arrays(tf.zeros([1, shapes[STATE][-1]]), one_loop, one_loop, None))


@register
class FunctionalModel(_TakesGraphs, keras.Model):
    """What `Model(inputs, outputs)` returns."""

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> "FunctionalModel":
        plain = keras.Model.from_config(config, custom_objects)
        return cls(plain.input, plain.output, name=plain.name, trainable=plain.trainable)

    def get_config(self) -> dict[str, Any]:
        return keras.Model(self.input, self.output, name=self.name).get_config() | {
            "trainable": self.trainable
        }

    @property
    def feature_width(self) -> int:
        return int(self.input[STATE].shape[-1])
