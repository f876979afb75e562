"""What the training loop needs to know about a task."""

import abc
import dataclasses
from collections.abc import Iterable
from typing import Any, ClassVar, TypeVar

import keras
import tensorflow as tf

Metrics = dict[str, float]
Items = TypeVar("Items", bound=Any)


@dataclasses.dataclass(frozen=True)
class Share:
    """One replica's part of each global batch."""

    index: int = 0
    count: int = 1

    def of(self, items: Items) -> Items:
        return items[self.index :: self.count]


def summed(losses: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """One loss an example, as `Task.loss` returns them."""
    return tf.reduce_sum(losses), tf.cast(tf.size(losses), tf.float32)


class Task(abc.ABC):
    """The data, the objective and the export of one kind of learning."""

    name: ClassVar[str]
    # The key of `validate` that picks the best epoch. Higher is better.
    monitor: str
    # A later epoch that scores less than this below the highest counts as the better one.
    tolerance = 0.0
    # The task's own `Settings`, which TensorBoard shows as hyperparameters.
    settings: Any = None

    @abc.abstractmethod
    def build_model(self) -> keras.Model:
        """A new, built model. The loop has seeded Keras and set its precision.

        Under a strategy or in mixed precision, one fit builds two: one to train, one to validate.
        """

    @abc.abstractmethod
    def batches(self, epoch: int, share: Share) -> Iterable[Any]:
        """One epoch of nests of tensors, with graphs as GraphTensors or packed.

        They depend on nothing but the task's seed and `epoch`, so that a resumed run repeats an
        unbroken one. Every share has equally many, even if some then hold no example. A graph
        that never changes is faster left out, for `loss` to read from the task.
        """

    @abc.abstractmethod
    def loss(self, model: keras.Model, batch: Any) -> tuple[tf.Tensor, tf.Tensor]:
        """The loss summed over a batch's examples, and their number; both float32 scalars."""

    def validate(self, model: keras.Model) -> Metrics:
        """Scores on validation data. If there are none, the last epoch is kept."""
        return {}

    def report(self, model: keras.Model) -> dict[str, Any]:
        """What metrics.json holds beside validation: "test", "baselines" and so on."""
        return {}

    def signatures(self, model: keras.Model) -> dict[str, Any]:
        """The export's tf.functions by name, "serving_default" first."""
        raise NotImplementedError

    def example_request(self) -> dict[str, Any]:
        """Small, valid arguments for "serving_default", to warm a server up with."""
        raise NotImplementedError
