"""Predicts the GO terms of an organism's proteins.

    tfgraph predict --taxon=7955 --output=zebrafish.tsv --report=zebrafish.html
    tfgraph predict --network=links.txt --domains=pfam.tsv --annotations=known.gaf --output=out.tsv

With --data it runs the export of any other trainer instead:

    tfgraph predict --model=run --data=my_graph --output=labels.tsv
"""

from absl import flags

from tfgraph.cli.command import Command, print_notes
from tfgraph.cli.organism_flags import OrganismFlags
from tfgraph.cli.runtime import do_without_onednn
from tfgraph.errors import InputError
from tfgraph.settings.prediction import OutputSettings

COMMAND = Command(__doc__)
OUTPUT = COMMAND.text("output", "The file to write.", required=True)
REPORT = COMMAND.text("report", "Also write an HTML report here.")
WRITING = COMMAND.settings(OutputSettings)
ORGANISM = OrganismFlags(COMMAND)
SERVER = COMMAND.text("server", "The URL of a served function model, to use in place of --model.")
DATA = COMMAND.text("data", "A folder laid out as for `tfgraph train`, in place of an organism.")
TOP_K = flags.DEFINE_integer(
    "top_k", 10, "With --data: links or items to give a node.", 1, flag_values=COMMAND.flags
)
NODES = COMMAND.texts("nodes", "With --data: the nodes to predict for; by default all.")


def main() -> None:
    do_without_onednn()
    if DATA.value:
        _predict_folder()
    elif NODES.present or TOP_K.present:
        raise InputError("--nodes and --top_k go with --data")
    else:
        _predict_function()


def _predict_folder() -> None:
    for flag in (*ORGANISM.sources.values(), REPORT, SERVER):
        if flag.value:
            raise InputError(f"--{flag.name} is for protein function and does not go with --data")
    if not (model := ORGANISM.model()):
        raise InputError("--data needs --model, the run folder of the trained task")
    from tfgraph.serving.predict import predict_folder

    predict_folder(model, DATA.value, OUTPUT.value, top_k=TOP_K.value, nodes=NODES.value or None)
    print(f"Wrote {OUTPUT.value}")


def _predict_function() -> None:
    from tfgraph.proteins.outputs import output_format, summary, write_predictions
    from tfgraph.proteins.report import write_report

    model, source, writing = ORGANISM.model(), ORGANISM.source(), WRITING()
    if model and SERVER.value:
        raise InputError("give --model or --server, not both")
    format = output_format(OUTPUT.value, writing)
    ORGANISM.check_outputs(source, OUTPUT.value, REPORT.value)
    organism = source.read()
    print_notes(organism.notes)

    from tfgraph.proteins.predictor import FunctionPredictor  # TensorFlow, once the input is sound

    predictor = FunctionPredictor(server=SERVER.value) if SERVER.value else FunctionPredictor(model)
    predictions = predictor.predict(organism)
    print_notes([*predictions.notes, summary(predictions, writing)])
    write_predictions(predictions, OUTPUT.value, writing)
    print(f"Wrote {OUTPUT.value} ({format})")
    if REPORT.value:
        write_report(predictions, REPORT.value, writing)
        print(f"Wrote {REPORT.value}")
