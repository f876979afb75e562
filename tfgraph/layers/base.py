"""What the layers share: crossing into Keras, and the usual options of a trainable layer."""

from typing import Any

import keras
import tensorflow as tf

from tfgraph.ops.packed import STATE, Graph, Packed, pack, with_states
from tfgraph.ops.project import add_bias, project

Shapes = dict[str, Any]
register = keras.saving.register_keras_serializable(package="tfgraph")


class GraphLayer(keras.layers.Layer):
    """A layer that is called on a GraphTensor, while its `call` sees the packed graph.

    Keras accepts only tensors and nests of them. If `call` returns a packed graph, the caller gets
    back the form that it gave.

    Args:
        edge_set: The edge set to use, for a GraphTensor that has several.
    """

    def __init__(self, *, edge_set: str | None = None, **kwargs: Any) -> None:
        # Autocasting would round edge weights and degrees to half precision.
        super().__init__(**kwargs | {"autocast": False})
        self.edge_set = edge_set

    def __call__(self, graph: Graph, *args: Any, **kwargs: Any) -> Any:
        result = super().__call__(pack(graph, self.edge_set), *args, **kwargs)
        if isinstance(result, dict) and not isinstance(graph, dict):
            return with_states(graph, result[STATE], self.edge_set)
        return result

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"edge_set": self.edge_set}


class GraphConv(GraphLayer):
    """A layer that replaces the node states with activation(convolve(graph) + bias).

    A subclass makes its weights in `build_kernels` and writes `convolve`.
    """

    def __init__(
        self,
        units: int,
        *,
        activation: Any = None,
        use_bias: bool = True,
        kernel_initializer: Any = "glorot_uniform",
        bias_initializer: Any = "zeros",
        kernel_regularizer: Any = None,
        bias_regularizer: Any = None,
        activity_regularizer: Any = None,
        kernel_constraint: Any = None,
        bias_constraint: Any = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.units = positive_integer("units", units)
        self.activation = keras.activations.get(activation)
        self.use_bias = use_bias
        self.kernel_initializer = keras.initializers.get(kernel_initializer)
        self.bias_initializer = keras.initializers.get(bias_initializer)
        self.kernel_regularizer = keras.regularizers.get(kernel_regularizer)
        self.bias_regularizer = keras.regularizers.get(bias_regularizer)
        # Under its usual name, Keras would apply this one to the edges too.
        self.state_regularizer = keras.regularizers.get(activity_regularizer)
        self.kernel_constraint = keras.constraints.get(kernel_constraint)
        self.bias_constraint = keras.constraints.get(bias_constraint)

    @property
    def output_width(self) -> int:
        return self.units

    def working_size(self, nodes: int, edges: int) -> float:
        """About how many numbers the layer holds during a training step that XLA compiles whole."""
        return 2.5 * nodes * self.output_width

    def build_kernels(self, width: int) -> None:
        raise NotImplementedError

    def convolve(self, graph: Packed, training: bool) -> tf.Tensor:
        raise NotImplementedError

    def prepare(self, graph: Packed) -> Packed:
        """Adds to a graph whatever need not be recomputed while its states stay the same."""
        return graph

    def build(self, shapes: Shapes) -> None:
        if len(shapes[STATE]) != 2 or shapes[STATE][1] is None:
            raise ValueError(
                f"Node states must be [nodes, known width]. Received: shape={shapes[STATE]}"
            )
        self.input_width = shapes[STATE][1]
        self.build_kernels(self.input_width)
        if self.use_bias:
            self.bias = self.add_weight(
                name="bias",
                shape=(self.output_width,),
                initializer=self.bias_initializer,
                regularizer=self.bias_regularizer,
                constraint=self.bias_constraint,
            )

    def add_kernel(self, name: str, shape: tuple[int, ...], initializer: Any = None) -> Any:
        initializer = initializer or self.kernel_initializer
        if isinstance(initializer, keras.initializers.Initializer):
            # One instance gives the same numbers each time that it is called.
            initializer = initializer.clone()
        return self.add_weight(
            name=name,
            shape=shape,
            initializer=initializer,
            regularizer=self.kernel_regularizer,
            constraint=self.kernel_constraint,
        )

    def project(self, states: Any, kernel: Any, transposed: Any = None) -> tf.Tensor:
        """`states @ kernel` in the layer's precision, for dense or sparse states."""
        return project(states, tf.cast(kernel, self.compute_dtype), transposed)

    def call(self, graph: Packed, training: bool = False) -> Packed:
        if graph[STATE].shape[-1] not in (None, self.input_width):
            raise ValueError(
                f"Node states must be {self.input_width} wide, as when the layer was built. "
                f"Received: shape={graph[STATE].shape}"
            )
        states = tf.cast(self.convolve(graph, training), self.compute_dtype)
        if self.use_bias:
            states = add_bias(states, tf.cast(self.bias, self.compute_dtype))
        states = self.activation(states)
        if self.state_regularizer:
            penalty = self.state_regularizer(tf.cast(states, tf.float32))
            self.add_loss(tf.math.divide_no_nan(penalty, tf.cast(tf.shape(states)[0], tf.float32)))
        return with_states(graph, states)

    def compute_output_spec(self, graph: Packed, training: bool = False) -> Packed:
        states = keras.KerasTensor((graph[STATE].shape[0], self.output_width), self.compute_dtype)
        return with_states(fresh_symbols(graph), states)

    def get_config(self) -> dict[str, Any]:
        objects = {
            "kernel_initializer": self.kernel_initializer,
            "bias_initializer": self.bias_initializer,
            "kernel_regularizer": self.kernel_regularizer,
            "bias_regularizer": self.bias_regularizer,
            "activity_regularizer": self.state_regularizer,
            "kernel_constraint": self.kernel_constraint,
            "bias_constraint": self.bias_constraint,
        }
        return super().get_config() | {
            "units": self.units,
            "activation": keras.activations.serialize(self.activation),
            "use_bias": self.use_bias,
            **keras.saving.serialize_keras_object(objects),
        }


def fresh_symbols(graph: Packed) -> Packed:
    """New KerasTensors like those of `graph`: a functional layer may not output its inputs."""
    return {k: keras.KerasTensor(v.shape, v.dtype, sparse=v.sparse) for k, v in graph.items()}


def positive_integer(name: str, value: Any) -> int:
    if not hasattr(value, "__index__") or value < 1:
        raise ValueError(f"`{name}` must be a positive integer. Received: {name}={value!r}")
    return int(value)


def dropout_rate(name: str, value: float) -> float:
    if not 0 <= value < 1:
        raise ValueError(f"`{name}` must be in [0, 1). Received: {name}={value!r}")
    return float(value)
