"""Shows the evidence behind one prediction, by removing each piece and predicting again.

    tfgraph explain --taxon=7955 --protein=cdk1 --term=GO:0007049

The organism and the model are given as for `tfgraph predict`.
"""

from tfgraph.cli.command import Command, print_notes
from tfgraph.cli.organism_flags import OrganismFlags
from tfgraph.settings.prediction import ExplainSettings

COMMAND = Command(__doc__)
PROTEIN = COMMAND.text("protein", "Its id or its name.", required=True)
TERM = COMMAND.text("term", "A GO id, or a term's name.", required=True)
OUTPUT = COMMAND.text("output", "Also write the table here, as TSV.")
SETTINGS = COMMAND.settings(ExplainSettings)
ORGANISM = OrganismFlags(COMMAND)

_ALL = {
    "domain": "any of its domains",
    "neighbour": "any of its neighbours",
    "annotations": "any known annotation",
    "embedding": "its embedding",
}


def main() -> None:
    from tfgraph.data.output import write_table
    from tfgraph.proteins.explain import explain, find_protein

    model, source, settings = ORGANISM.model(), ORGANISM.source(), SETTINGS()
    ORGANISM.check_outputs(source, OUTPUT.value)
    organism = source.read()
    print_notes(organism.warnings)
    find_protein(organism, PROTEIN.value)

    from tfgraph.proteins.predictor import FunctionPredictor  # TensorFlow, once the input is sound

    predictor = FunctionPredictor(model)
    found = explain(predictor, organism, PROTEIN.value, TERM.value, settings)
    protein = f"{organism.proteins[found.protein]} {organism.names[found.protein]}".strip()
    term = f"{predictor.ontology.terms[found.term]} {predictor.ontology.names[found.term]}"
    print(f"{protein} scores {found.score:.3f} for {term}")
    for kind, score in found.without_all.items():
        print(f"  {score:.3f} without {_ALL[kind]}")

    if found.evidence.is_empty():
        print("It has no domains and no neighbours, so this is the model's prior.")
    else:
        title = "  attention" if found.evidence["attention"].is_not_null().any() else ""
        print(f"\n effect  without{title}  evidence")
        for kind, id, name, without, effect, attention in found.evidence.iter_rows():
            weight = " " * len(title) if attention is None else f"{attention:11.3f}"
            label = f"{'annotations of' if kind == 'annotations' else kind} {id} {name}".strip()
            print(f"{effect:+7.3f}{without:9.3f}{weight}  {label}")
    if OUTPUT.value:
        write_table(found.evidence, OUTPUT.value)
