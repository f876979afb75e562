"""Classifies the nodes of a graph, or regresses on them.

    tfgraph train node --data=cora --output=run
    tfgraph train node --data=large --conv=sage --batch_size=512 --fanout=15,10 --output=run

--data holds edges.tsv and labels.tsv, and may hold features.npz and split.tsv. For a graph
too large for memory it holds graph_schema.pbtxt and TFRecords of sampled subgraphs.
"""

import functools

from tfgraph.cli.command import print_notes
from tfgraph.cli.trainer import Job, Trainer
from tfgraph.settings.node import NODE_ENCODER, NODE_TRAINING, NodeSettings
from tfgraph.settings.records import RecordSettings, holds_records

COMMAND = Trainer(__doc__, NODE_TRAINING)
NODE = COMMAND.settings(NodeSettings)
ENCODER = COMMAND.settings_like(NODE_ENCODER)
RECORDS = COMMAND.settings(RecordSettings)


def make_job() -> Job:
    folder, node, encoder, training = COMMAND.data.value, NODE(), ENCODER(), COMMAND.training()
    if holds_records(folder):
        from tfgraph.training.node_records import run_on_records

        return functools.partial(run_on_records, folder, RECORDS(), node, encoder, training)

    from tfgraph.data.graph_folders import read_data

    data = read_data(folder, directed=node.directed, target=node.target)
    print_notes(data.notes)

    from tfgraph.training.node import run_node_task

    return functools.partial(run_node_task, data, node, encoder, training)


def main() -> None:
    COMMAND.train(make_job)


if __name__ == "__main__":
    COMMAND.run(main)
