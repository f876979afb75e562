"""What the graph trainers share: --data, --output, the loop's flags, and printing the result."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from tfgraph.cli.command import Command, S
from tfgraph.settings.base import Settings
from tfgraph.settings.training import TrainingSettings

if TYPE_CHECKING:
    from tfgraph.training.run import Result
    from tfgraph.training.run_folder import RunFolder

# Training whose data has been read and found sound, waiting for a folder to write to, or None.
Job = Callable[["RunFolder | None"], "Result"]


class Trainer(Command):
    """A command that reads --data, trains, and fills --output.

    Args:
        training: The task's defaults for the loop.
    """

    def __init__(self, description: str | None, training: TrainingSettings) -> None:
        super().__init__(description)
        self.data = self.text("data", "The folder of the graph's files.", required=True)
        self.output = self.text("output", "The run folder to write.", required=True)
        self.training = self.settings_like(training)

    def settings_like(self, defaults: S) -> Callable[[], S]:
        """`settings`, with the values of an instance as the defaults."""
        return self.settings(type(defaults), **dataclasses.asdict(defaults))

    def use_defaults(self, *defaults: Settings) -> None:
        """Gives these values to the flags that are not set, so that flags.txt records them too."""
        for settings in defaults:
            for name, value in dataclasses.asdict(settings).items():
                if not self.flags[name].present:
                    self.flags[name].value = value

    def train(self, make_job: Callable[[], Job]) -> None:
        """Runs the job. The run folder is touched only once the data has been read."""
        from tfgraph.data.output import refuse_overwriting_inputs

        overwrite = self.training().overwrite
        refuse_overwriting_inputs([self.output.value], [self.data.value])
        job = make_job()
        from tfgraph.training.run_folder import RunFolder

        result = job(RunFolder(self.output.value, self.flagfile(), overwrite))
        lines = [*result.metrics.get("notes", ()), *result_lines(result.metrics)]
        print(*lines, f"Wrote {self.output.value}", sep="\n")


def result_lines(metrics: Mapping[str, Any]) -> list[str]:
    """The "valid" and "test" scores, then those of each of the "baselines" on the test data."""
    rows = {part: metrics.get(part) for part in ("valid", "test")}
    rows |= {f"baseline: {name}": row for name, row in metrics.get("baselines", {}).items()}
    width = max(map(len, rows))
    return [
        f"{name:<{width}}  " + "  ".join(f"{key} {value:.4f}" for key, value in scores.items())
        for name, scores in rows.items()
        if scores
    ]
