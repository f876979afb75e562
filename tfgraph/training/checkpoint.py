"""Everything that a killed run needs to go on, in one file that is replaced atomically."""

import dataclasses
import io
import json
import time
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tfgraph.errors import InputError
from tfgraph.training.files import read_file, write_atomically
from tfgraph.training.strategy import from_chief


@dataclasses.dataclass
class Progress:
    epoch: int = 0
    stale: int = 0  # validations since the best
    highest: float | None = None  # of the monitored scores
    best_epoch: int = 0
    best_valid: dict[str, float] = dataclasses.field(default_factory=dict)
    best_weights: list[np.ndarray] = dataclasses.field(default_factory=list)


class Checkpoints:
    """Saves and restores `variables` and the loop's progress. Without a path it saves nothing."""

    def __init__(self, path: str | None, variables: Sequence[Any], seconds_between: float) -> None:
        self.path, self.variables, self.seconds_between = path, variables, seconds_between
        self.last_saved = -np.inf

    def restore(self) -> Progress:
        """Workers get the chief's checkpoint from the chief, so they need share no disk."""
        exists = self.path and tf.io.gfile.exists(self.path)
        if not (content := from_chief(read_file(self.path) if self.path and exists else b"")):
            return Progress()
        try:
            saved = np.load(io.BytesIO(content))
            arrays = [saved[name] for name in saved.files if name != "progress"]
            count = len(self.variables)
            for variable, value in zip(self.variables, arrays[:count], strict=True):
                variable.assign(value)
            return Progress(**json.loads(str(saved["progress"])), best_weights=arrays[count:])
        except (KeyError, ValueError, zipfile.BadZipFile):
            raise InputError(
                f"{self.path}: is damaged, or of another model. Delete it to train anew."
            ) from None

    def is_due(self) -> bool:
        return bool(self.path) and time.monotonic() - self.last_saved >= self.seconds_between

    def save(self, progress: Progress) -> None:
        """Writes the checkpoint, unless the variables have overflowed: the last one then stays."""
        arrays = [variable.numpy() for variable in self.variables] if self.path else []
        if not (self.path and all_finite(arrays)):
            return
        counters = {key: value for key, value in vars(progress).items() if key != "best_weights"}
        np.savez(
            buffer := io.BytesIO(), *arrays, *progress.best_weights, progress=json.dumps(counters)
        )
        write_atomically(self.path, buffer.getvalue())
        self.last_saved = time.monotonic()


def all_finite(arrays: Sequence[np.ndarray]) -> bool:
    return all(np.isfinite(array).all() for array in arrays if array.dtype.kind == "f")
