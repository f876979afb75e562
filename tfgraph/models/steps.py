"""A model's training, validation or prediction step on one GraphTensor.

A step that is traced for one graph is the fastest, since the kernels then lay that graph out once
and are compiled. That takes about a second, so further graphs share a step that fits any size.
"""

import weakref
from collections.abc import Callable
from typing import Any

import keras
import numpy as np
import tensorflow as tf
import tensorflow_gnn as tfgnn

from tfgraph.models.compiling import is_worth_compiling, may_compile_whole
from tfgraph.models.feeding import relaxed_spec
from tfgraph.models.traces import Traces
from tfgraph.ops.constants import fixed, remembered
from tfgraph.ops.packed import Packed, pack

_OWN_TRACES = 2


class Step:
    """One kind of step, traced for each of the first few large graphs and once for all others."""

    def __init__(self, model: keras.Model) -> None:
        self.model = model
        self.shared = Traces(_function(self.run, model.jit_compile), relaxed_spec)
        self.own = weakref.WeakKeyDictionary[tfgnn.GraphTensor, _OwnTrace]()
        self._spare = _OWN_TRACES
        self._last: weakref.ref[tfgnn.GraphTensor] | None = None

    def run(self, graph: Packed, *targets: Any) -> Any:
        raise NotImplementedError

    def build(self, graph: Packed) -> None:
        if not self.model.built:
            self.model(graph)

    def prepare(self, graph: Packed, has_own_trace: bool) -> Packed:
        return graph

    def rehearse(self, graph: Packed, *targets: Any) -> None:
        """Runs the checks that XLA would drop, such as of the labels' range. Changes no weight."""
        self.run(graph, *targets)

    def on(self, graph: tfgnn.GraphTensor, *targets: Any) -> Callable[[], Any]:
        """The step, ready to be run any number of times."""
        if graph in self.own:
            return self.own[graph].on(*targets)
        packed = pack(graph)
        self.build(packed)
        if not self._spare or not is_worth_compiling(self.model, packed):
            return self.shared.bind(self.prepare(packed, False), *targets)
        self._spare -= 1
        self.own[graph] = _OwnTrace(self, packed)
        return self.own[graph].on(*targets)

    def once(self, graph: tfgnn.GraphTensor, *targets: Any) -> Any:
        """Runs the step. Only a graph that comes twice running is worth preparing."""
        is_again, self._last = self._last and self._last() is graph, weakref.ref(graph)
        if is_again or graph in self.own:
            return self.on(graph, *targets)()
        self.build(packed := pack(graph))
        return self.shared(packed, *targets)


class PredictStep(Step):
    def run(self, graph: Packed, *targets: Any) -> Any:
        return self.model.predict_step((graph,))


class ValidationStep(Step):
    """Returns the metrics of its one batch alone."""

    def run(self, graph: Packed, *targets: Any) -> Any:
        self.model.reset_metrics()
        return self.model.test_step((graph, *targets))

    def prepare(self, graph: Packed, has_own_trace: bool) -> Packed:
        return dict(self.model.prepare(graph))


class TrainStep(ValidationStep):
    def run(self, graph: Packed, *targets: Any) -> Any:
        self.model.reset_metrics()
        return self.model.train_step((graph, *targets))

    def build(self, graph: Packed) -> None:
        super().build(graph)
        if not self.model.optimizer.built:  # a step that made variables would be traced twice
            self.model.optimizer.build(self.model.trainable_weights)

    def prepare(self, graph: Packed, has_own_trace: bool) -> Packed:
        graph = super().prepare(graph, has_own_trace)
        if has_own_trace and (sums := graph.get("aggregated")) is not None:
            graph["aggregated_columns"] = remembered("columns", [sums], lambda: tf.transpose(sums))
        return graph

    def rehearse(self, graph: Packed, *targets: Any) -> None:
        super().run(graph, *targets)


class Steps:
    def __init__(self, model: keras.Model) -> None:
        self.train, self.validate = TrainStep(model), ValidationStep(model)
        self.predict = PredictStep(model)


class _OwnTrace:
    """Closes over its graph. What `prepare` adds may depend on weights, and so is passed in."""

    traces: Traces
    whole: bool  # whether XLA compiles all of the step as one

    def __init__(self, step: Step, graph: Packed) -> None:
        self.step, self.graph = step, graph
        self.labels: list[tf.Tensor] | None = None  # the last that were given

    def on(self, *targets: Any) -> Callable[[], Any]:
        with fixed(self.graph):
            prepared = self.step.prepare(self.graph, True)
        added = {key: part for key, part in prepared.items() if part is not self.graph.get(key)}
        labels = tf.nest.flatten(targets[:1], expand_composites=True)
        if self.labels is None:
            training = isinstance(self.step, TrainStep)
            self._trace(may_compile_whole(self.step.model, prepared, training))
        if self.whole and not self._has_rehearsed(labels):
            self.step.rehearse(prepared, *targets)
        self.labels = labels
        bound = self.traces.bind(added, *targets)

        def run() -> Any:
            nonlocal bound
            try:
                return bound()
            except tf.errors.OpError:
                if not self.whole or self.step.model.jit_compile:
                    raise
            self._trace(whole=False)  # the user's metric or activation has an op that XLA lacks
            bound = self.traces.bind(added, *targets)
            return bound()

        return run

    def _has_rehearsed(self, labels: list[tf.Tensor]) -> bool:
        if self.labels is None or len(labels) != len(self.labels):
            return False
        return all(map(np.array_equal, labels, self.labels))

    def _trace(self, whole: bool) -> None:
        step, graph, self.whole = self.step, self.graph, whole

        def run(added: Packed, *targets: Any) -> Any:
            with fixed(graph):
                return step.run(graph | added, *targets)

        self.traces = Traces(_function(run, whole))


def _function(run: Callable[..., Any], whole: bool | None) -> Any:
    return tf.function(run, jit_compile=whole or None, autograph=False)
