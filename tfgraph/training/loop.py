"""The training loop: epochs, validation, early stopping and resuming."""

import contextlib
import dataclasses
import json
import math
import time
from collections.abc import Iterator

import keras
import tensorflow as tf
from tqdm import tqdm

from tfgraph.errors import InputError
from tfgraph.settings.training import TrainingSettings
from tfgraph.tasks.base import Metrics, Task
from tfgraph.training.board import Board
from tfgraph.training.checkpoint import Checkpoints, Progress, all_finite
from tfgraph.training.learner import Learner
from tfgraph.training.run_folder import RunFolder
from tfgraph.training.strategy import from_chief, join_cluster

_LOST_PEER = (tf.errors.UnavailableError, tf.errors.AbortedError, tf.errors.CancelledError)
_ENVIRONMENT = (tf.errors.ResourceExhaustedError, tf.errors.PermissionDeniedError)


@dataclasses.dataclass(frozen=True)
class Fitted:
    """A model with the weights of its best epoch, counted from 1, and that epoch's scores."""

    model: keras.Model
    epoch: int
    valid: Metrics


def fit(
    task: Task, settings: TrainingSettings, run: RunFolder | None = None, stage: str = "train"
) -> Fitted:
    """Trains a new model for `task`.

    Args:
        run: Where checkpoints and TensorBoard logs go. An unfinished run there is resumed.
        stage: Tells apart the fits of one run, such as folds.
    """
    checkpoint, logs = (run.checkpoint(stage), run.tensorboard(stage)) if run else (None, None)
    with _device_errors():
        learner = Learner(task, settings)
        checkpoints = Checkpoints(checkpoint, learner.variables, settings.checkpoint_seconds)
        progress = checkpoints.restore()
        learner.update_model()
        with (
            contextlib.closing(Board(logs, filter(None, [settings, task.settings]))) as board,
            tqdm(desc=stage, total=settings.epochs, initial=progress.epoch, disable=None) as bar,
        ):
            while not _is_done(progress, settings):
                scalars = _run_epoch(learner, progress, settings)
                board.write(progress.epoch, scalars)
                if checkpoints.is_due() or _is_done(progress, settings):
                    board.flush()
                    checkpoints.save(progress)
                bar.set_postfix(progress.best_valid | {"loss": scalars["loss"]}, refresh=False)
                bar.update()
    if progress.best_weights:
        learner.model.set_weights(progress.best_weights)
    if not all_finite(learner.model.get_weights()):
        raise _diverged("the weights overflowed", progress)
    return Fitted(learner.model, progress.best_epoch or progress.epoch, progress.best_valid)


def _is_done(progress: Progress, settings: TrainingSettings) -> bool:
    return progress.epoch >= settings.epochs or progress.stale >= settings.patience


def _run_epoch(learner: Learner, progress: Progress, settings: TrainingSettings) -> Metrics:
    """Trains, validates if it is time, and returns what TensorBoard is to show."""
    rate, start = _learning_rate(settings, progress.epoch), time.perf_counter()
    total, count = learner.train_epoch(progress.epoch, rate)
    progress.epoch += 1
    if not math.isfinite(total):
        raise _diverged(f"the loss is {total}", progress)
    scalars = {
        "loss": total / (count or 1),
        "learning_rate": rate,
        "examples_per_second": count / (time.perf_counter() - start),
    }
    if progress.epoch % settings.validate_every and progress.epoch < settings.epochs:
        return scalars
    own = {name: float(value) for name, value in learner.task.validate(learner.model).items()}
    valid = json.loads(from_chief(json.dumps(own).encode()))
    _keep_if_best(progress, learner.model, valid, learner.task)
    return scalars | {f"valid/{name}": value for name, value in valid.items()}


def _learning_rate(settings: TrainingSettings, epoch: int) -> float:
    if settings.schedule == "constant":
        return settings.learning_rate
    return settings.learning_rate * (1 + math.cos(math.pi * epoch / settings.epochs)) / 2


def _keep_if_best(progress: Progress, model: keras.Model, valid: Metrics, task: Task) -> None:
    if not valid or math.isnan(valid[task.monitor]):
        return
    progress.stale += 1
    score, highest = valid[task.monitor], progress.highest
    if highest is None or score > highest - task.tolerance:
        progress.highest = score if highest is None else max(score, highest)
        progress.best_epoch, progress.best_valid = progress.epoch, valid
        progress.best_weights, progress.stale = model.get_weights(), 0


def _diverged(what: str, progress: Progress) -> InputError:
    return InputError(
        f"{what} in epoch {progress.epoch}; try a lower --learning_rate, with --overwrite. "
        "The last good checkpoint is kept."
    )


@contextlib.contextmanager
def _device_errors() -> Iterator[None]:
    """Gives one line for the failures that are no fault of the code: memory, disks and peers."""
    try:
        yield
    except tf.errors.OpError as error:
        cause = error.message.strip().rpartition("\n")[2]
        if join_cluster() and isinstance(error, _LOST_PEER):
            raise InputError(f"a worker was lost; start all again to resume ({cause})") from None
        if isinstance(error, _ENVIRONMENT):
            raise InputError(f"training stopped: {cause}") from None
        raise
