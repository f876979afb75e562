"""Predicts GO terms for each organism in a folder of organism folders, on Apache Beam.

    tfgraph predict_many --organisms=organisms --output=predictions
    tfgraph predict_many --organisms=gs://b/in --output=gs://b/out --beam="--runner=DataflowRunner"

Run again, it skips the organisms that are done. Those that fail are listed in failures.txt.
"""

import shlex

from tfgraph.cli.command import Command, print_notes
from tfgraph.cli.runtime import do_without_onednn
from tfgraph.errors import InputError
from tfgraph.settings.prediction import OutputSettings
from tfgraph.settings.reading import ReadingSettings

COMMAND = Command(__doc__)
ORGANISMS = COMMAND.text("organisms", "A folder with a subfolder an organism.", required=True)
OUTPUT = COMMAND.text("output", "The folder to write a file an organism to.", required=True)
MODEL = COMMAND.text("model", "A run folder or a SavedModel; or the shipped model.")
BEAM = COMMAND.text("beam", "Beam's own options, in quotes. Without a runner, this process is one.")
WRITING = COMMAND.settings(OutputSettings)
READING = COMMAND.settings(ReadingSettings)


def main() -> None:
    do_without_onednn()
    reading, writing = READING(), WRITING()
    try:
        options = shlex.split(BEAM.value or "")
    except ValueError as error:
        raise InputError(f"--beam: {error}") from None

    from tfgraph.data.notes import WARNING, examples
    from tfgraph.proteins.many import FAILURES, predict_many

    outcomes = predict_many(
        ORGANISMS.value,
        OUTPUT.value,
        model=MODEL.value,
        reading=reading,
        writing=writing,
        beam_options=options,
    )
    for name, outcome in outcomes.items():
        warnings = [note for note in outcome.notes if note.startswith(WARNING)]
        warnings += [WARNING + outcome.error] if outcome.error else []
        print_notes(note.replace(WARNING, f"{WARNING}{name}: ", 1) for note in warnings)
    failed = [name for name, outcome in outcomes.items() if outcome.error]
    skipped = sum(outcome.skipped for outcome in outcomes.values())
    written = len(outcomes) - len(failed) - skipped
    print(f"{OUTPUT.value}: {written} written, {skipped} done before, {len(failed)} failed")
    if failed:
        raise InputError(f"failed on {examples(failed)}; see {OUTPUT.value}/{FAILURES}")
