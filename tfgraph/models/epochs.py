"""`fit` and `evaluate` for epochs of one step, to each of which Keras would add 4 ms of its own."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf
from keras.src.utils.python_utils import pythonify_logs

# The arguments that these loops take. Any other leads through Keras's.
FIT_OPTIONS = {"epochs", "initial_epoch", "verbose", "callbacks", "validation_freq"}
EVALUATE_OPTIONS = {"verbose", "callbacks", "return_dict"}


def fit_epochs(
    model: keras.Model,
    train: Callable[[], Any],
    validate: Callable[[], Any] | None,
    epochs: int = 1,
    initial_epoch: int = 0,
    verbose: Any = "auto",
    callbacks: Any = None,
    validation_freq: Any = 1,
) -> keras.callbacks.History:
    """Calls the callbacks as Keras does. Both steps reset the metrics and return their values."""
    callbacks = _as_list(callbacks, model, verbose, epochs=epochs, add_history=True)
    model.stop_training, logs = False, None
    callbacks.on_train_begin()
    for epoch in range(model._initial_epoch or initial_epoch, epochs):  # as BackupAndRestore says
        callbacks.on_epoch_begin(epoch)
        callbacks.on_train_batch_begin(0)
        logs = _as_arrays(train())
        callbacks.on_train_batch_end(0, logs)
        if validate and model._should_eval(epoch, validation_freq):
            scores = _test(validate, callbacks)
            logs = logs | {f"val_{name}": score for name, score in scores.items()}
        callbacks.on_epoch_end(epoch, logs)
        if model.stop_training:
            break
    if epochs:
        model.optimizer.finalize_variable_values(model.trainable_weights)
    callbacks.on_train_end(logs)
    return model.history


def evaluate_once(
    model: keras.Model,
    validate: Callable[[], Any],
    verbose: Any = "auto",
    callbacks: Any = None,
    return_dict: bool = False,
) -> Any:
    logs = _test(validate, _as_list(callbacks, model, verbose, epochs=1))
    return as_result(model, logs, return_dict)


def as_result(model: keras.Model, logs: dict[str, Any], return_dict: bool) -> Any:
    """A step's metrics, in the form that Keras returns them in."""
    logs = pythonify_logs(logs)
    return logs if return_dict else model._flatten_metrics_in_order(logs)


def _test(validate: Callable[[], Any], callbacks: keras.callbacks.CallbackList) -> dict[str, Any]:
    callbacks.on_test_begin()
    callbacks.on_test_batch_begin(0)
    logs = _as_arrays(validate())
    callbacks.on_test_batch_end(0, logs)
    callbacks.on_test_end(logs)
    return logs


def _as_list(callbacks: Any, model: keras.Model, verbose: Any, **options: Any) -> Any:
    if isinstance(callbacks, keras.callbacks.CallbackList):
        return callbacks
    shown = {"add_progbar": verbose != 0, "verbose": verbose, "steps": 1}
    return keras.callbacks.CallbackList(callbacks, model=model, **shown, **options)


def _as_arrays(logs: dict[str, Any]) -> dict[str, Any]:
    return tf.nest.map_structure(lambda value: value.numpy(), logs)
