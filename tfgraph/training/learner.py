"""One optimizer step of a task, on every replica."""

import contextlib
import functools
from collections.abc import Iterator, Sequence
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfgraph.models.traces import Traces
from tfgraph.settings.training import TrainingSettings
from tfgraph.tasks.base import Share, Task
from tfgraph.training.optimizer import Adam
from tfgraph.training.padding import Padding, unpad
from tfgraph.training.strategy import choose_strategy

_EPOCHS_TO_MEASURE = 2


class Learner:
    """Trains `model`, which is always a plain float32 model on one device.

    Under a strategy or in mixed precision the steps train a twin, whose weights `model` takes after
    each epoch. So validating, saving and exporting need know of neither.
    """

    def __init__(self, task: Task, settings: TrainingSettings) -> None:
        self.task, self.strategy = task, choose_strategy(settings)
        self._distributed = self.strategy is not tf.distribute.get_strategy()
        with self.strategy.scope() if self._distributed else contextlib.nullcontext():
            self._twin = _build(task, settings.seed, settings.precision)
            self._optimizer = Adam(
                self._twin.trainable_variables,
                settings.weight_decay,
                scale_loss=settings.precision == "mixed_float16",
            )
        plain = not self._distributed and settings.precision == "float32"
        self.model = self._twin if plain else _build(task, settings.seed, "float32")
        self.variables = self._twin.variables + self._optimizer.variables

        self._replicas = self.strategy.num_replicas_in_sync
        self._shares = self._local_shares()
        self._jit_compile, self._padding = settings.jit_compile, None
        if settings.jit_compile or isinstance(self.strategy, tf.distribute.TPUStrategy):
            epochs = range(min(settings.epochs, _EPOCHS_TO_MEASURE))
            self._padding = Padding(
                batch for epoch in epochs for step in self._steps(epoch) for batch in step
            )
        # With several replicas the sum over them stays outside, since XLA cannot always do it.
        self._compiled_gradients = tf.function(self._gradients, jit_compile=True, autograph=False)
        self.step = tf.function(
            # A bare method would count the traces of all fits as one function's, and warn.
            functools.partial(self._step_everywhere),
            jit_compile=(settings.jit_compile and not self._distributed) or None,
            reduce_retracing=not self._padding,
            autograph=False,
        )
        self._traces = Traces(self.step)

    def train_epoch(self, epoch: int, learning_rate: float) -> tuple[float, float]:
        """Returns the summed loss and the number of examples."""
        rate = tf.constant(learning_rate, tf.float32)
        if epoch and not self.step.experimental_get_tracing_count():
            # The first shapes seen get kernels of their own, which round differently. A resumed
            # run must give them to the same batch as an unbroken one.
            self._traces.trace_for(next(self._inputs(0)), rate)
        sums = [self._traces(batches, rate) for batches in self._inputs(epoch)]
        self.update_model()
        total, count = sum((part.numpy() for part in sums), np.zeros(2))
        return float(total), float(count)

    def update_model(self) -> None:
        if self.model is not self._twin:
            self.model.set_weights(self._twin.get_weights())

    def _local_shares(self) -> list[Share]:
        indices = self.strategy.experimental_distribute_values_from_function(
            lambda context: context.replica_id_in_sync_group
        )
        local = self.strategy.experimental_local_results(indices)
        return [Share(int(index), self._replicas) for index in local]

    def _steps(self, epoch: int) -> Iterator[Sequence[Any]]:
        return zip(*(self.task.batches(epoch, share) for share in self._shares), strict=True)

    def _inputs(self, epoch: int) -> Iterator[Sequence[Any]]:
        return map(self._padding.pad, self._steps(epoch)) if self._padding else self._steps(epoch)

    def _step_everywhere(self, batches: Sequence[Any], rate: tf.Tensor) -> tf.Tensor:
        if not self._distributed:
            return self._step(batches[0], rate)
        spread = self.strategy.experimental_distribute_values_from_function(
            lambda context: batches[context.replica_id_in_sync_group - self._shares[0].index]
        )
        sums = self.strategy.run(self._step, (spread, rate))
        return self.strategy.experimental_local_results(sums)[0]

    def _step(self, batch: Any, rate: tf.Tensor) -> tf.Tensor:
        compile_apart = self._jit_compile and self._distributed
        gradients, sums = (self._compiled_gradients if compile_apart else self._gradients)(batch)
        if self._replicas > 1:
            # Replicas may hold different numbers of examples, so their means are weighed.
            weighed = [gradient * sums[1] for gradient in gradients]
            sums, *weighed = tf.distribute.get_replica_context().all_reduce("sum", [sums, *weighed])
            gradients = [tf.math.divide_no_nan(gradient, sums[1]) for gradient in weighed]
        self._optimizer.apply(gradients, rate)
        return sums

    def _gradients(self, batch: Any) -> tuple[list[tf.Tensor], tf.Tensor]:
        batch = unpad(batch) if self._padding else batch
        with tf.GradientTape() as tape:
            total, count = self.task.loss(self._twin, batch)
            loss = sum(self._twin.losses, tf.math.divide_no_nan(total, count))
        return self._optimizer.gradients(tape, loss), tf.stack([total, count])


def _build(task: Task, seed: int, precision: str) -> keras.Model:
    users_policy = keras.config.dtype_policy()
    keras.utils.set_random_seed(seed)
    keras.config.set_dtype_policy(precision)
    try:
        return task.build_model()
    finally:
        keras.config.set_dtype_policy(users_policy)
