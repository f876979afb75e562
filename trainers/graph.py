"""Classifies whole graphs, or regresses on them, scored by cross-validation.

    tfgraph train graph --data=PROTEINS --output=run

--data holds TUDataset files: NAME_A.txt, NAME_graph_indicator.txt, NAME_graph_labels.txt and any
NAME_node_labels.txt and NAME_node_attributes.txt.
"""

import functools

from tfgraph.cli.command import print_notes
from tfgraph.cli.runtime import choose_threads
from tfgraph.cli.trainer import Job, Trainer
from tfgraph.settings.graph import GRAPH_ENCODER, GRAPH_TRAINING, GraphSettings

COMMAND = Trainer(__doc__, GRAPH_TRAINING)
GRAPH = COMMAND.settings(GraphSettings)
ENCODER = COMMAND.settings_like(GRAPH_ENCODER)


def make_job() -> Job:
    from tfgraph.data.graph_folders import read_data

    graph, encoder = GRAPH(), ENCODER()
    data = read_data(COMMAND.data.value, target=graph.target)
    print_notes(data.notes)
    if data.sizes is not None:
        choose_threads(graph.batch_size * data.sizes.mean() * encoder.hidden)

    from tfgraph.training.graph import run_graph_task

    return functools.partial(run_graph_task, data, graph, encoder, COMMAND.training())


def main() -> None:
    COMMAND.train(make_job)


if __name__ == "__main__":
    COMMAND.run(main)
