"""Scores predictions against annotations, as CAFA does: Fmax, weighted Fmax and Smin by aspect.

    tfgraph evaluate --predictions=yeast.tsv --annotations=sgd.gaf.gz --ontology=go-basic.obo

Every annotated protein counts, predicted or not. Roots and bare protein binding do not.
"""

import dataclasses
import json

from tfgraph.cli.command import Command, print_notes
from tfgraph.settings.reading import ReadingSettings

COMMAND = Command(__doc__)
PREDICTIONS = COMMAND.text("predictions", "tfgraph's TSV or Parquet, or CAFA's.", required=True)
ANNOTATIONS = COMMAND.text("annotations", "The truth: GAF, or protein and term.", required=True)
ONTOLOGY = COMMAND.text("ontology", "The Gene Ontology, as OBO.", required=True)
ALIASES = COMMAND.texts("aliases", "Files that join the ids of predictions and annotations.")
INFORMATION = COMMAND.text("information", "Bits per term, as CAFA's IA.txt; or from the truth.")
OUTPUT = COMMAND.text("output", "Also write the metrics and reliability curves here, as JSON.")
READING = COMMAND.settings(ReadingSettings)


def main() -> None:
    from tfgraph.data.ontology import read_ontology
    from tfgraph.data.output import atomic_path, refuse_overwriting_inputs
    from tfgraph.proteins.evaluation import evaluate_files
    from tfgraph.proteins.metrics import mean_fmax

    inputs = [PREDICTIONS.value, ANNOTATIONS.value, ONTOLOGY.value, INFORMATION.value]
    refuse_overwriting_inputs([OUTPUT.value], [*inputs, *ALIASES.value])
    result = evaluate_files(
        PREDICTIONS.value,
        ANNOTATIONS.value,
        read_ontology(ONTOLOGY.value),
        READING(),
        aliases=ALIASES.value,
        information=INFORMATION.value,
    )
    print_notes(result.notes)
    print("\naspect     proteins    Fmax  at score  weighted Fmax     Smin  calibration error")
    for aspect, scores in result.scores.items():
        print(
            f"{aspect:<10}{scores.proteins:>9,}{scores.fmax:>8.4f}{scores.threshold:>10.2f}"
            f"{scores.weighted_fmax:>15.4f}{scores.smin:>9.4f}"
            f"{result.reliability[aspect].calibration_error:>19.4f}"
        )
    print(f"{'mean':<19}{mean_fmax(result.scores):>8.4f}")

    if OUTPUT.value:
        metrics = {
            aspect: dataclasses.asdict(scores)
            | {"calibration_error": result.reliability[aspect].calibration_error}
            | {"reliability": dataclasses.asdict(result.reliability[aspect])}
            for aspect, scores in result.scores.items()
        }
        document = metrics | {"mean_fmax": mean_fmax(result.scores)}
        with atomic_path(OUTPUT.value) as draft:
            draft.write_text(json.dumps(document, indent=2, default=lambda array: array.tolist()))
