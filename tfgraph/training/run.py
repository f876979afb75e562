"""A whole run of one task: fit, report, and fill the run folder."""

import dataclasses
from typing import Any

import keras

from tfgraph.settings.training import TrainingSettings
from tfgraph.tasks.base import Task
from tfgraph.training.loop import Fitted, fit
from tfgraph.training.run_folder import RunFolder


@dataclasses.dataclass(frozen=True)
class Result:
    """A trained model, and what metrics.json holds."""

    model: keras.Model
    metrics: dict[str, Any]


def train(task: Task, settings: TrainingSettings, run: RunFolder | None = None) -> Result:
    return finish(task, fit(task, settings, run), run)


def finish(task: Task, fitted: Fitted, run: RunFolder | None, **more: Any) -> Result:
    """Scores a fitted model and completes the run folder. `more` joins the metrics."""
    metrics = {"epoch": fitted.epoch, "valid": fitted.valid} | task.report(fitted.model) | more
    if run:
        run.finish(task, fitted.model, metrics)
    return Result(fitted.model, metrics)
