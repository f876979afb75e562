"""`fit` for epochs of one step, each of which Keras's own loop would give 4 ms of bookkeeping."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

# The arguments of `fit` that `fit_epochs` takes. Any other leads through Keras's loop.
OPTIONS = {"epochs", "initial_epoch", "verbose", "callbacks", "validation_freq"}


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
    if not isinstance(callbacks, keras.callbacks.CallbackList):
        shown = {"add_progbar": verbose != 0, "verbose": verbose, "epochs": epochs, "steps": 1}
        callbacks = keras.callbacks.CallbackList(callbacks, True, model=model, **shown)
    model.stop_training, logs = False, None
    callbacks.on_train_begin()
    for epoch in range(model._initial_epoch or initial_epoch, epochs):  # as BackupAndRestore says
        callbacks.on_epoch_begin(epoch)
        callbacks.on_train_batch_begin(0)
        logs = _as_arrays(train())
        callbacks.on_train_batch_end(0, logs)
        if validate and model._should_eval(epoch, validation_freq):
            callbacks.on_test_begin()
            callbacks.on_test_batch_begin(0)
            scores = _as_arrays(validate())
            callbacks.on_test_batch_end(0, scores)
            callbacks.on_test_end(scores)
            logs = logs | {f"val_{name}": score for name, score in scores.items()}
        callbacks.on_epoch_end(epoch, logs)
        if model.stop_training:
            break
    if epochs:
        model.optimizer.finalize_variable_values(model.trainable_weights)
    callbacks.on_train_end(logs)
    return model.history


def _as_arrays(logs: dict[str, Any]) -> dict[str, Any]:
    return tf.nest.map_structure(lambda value: value.numpy(), logs)
