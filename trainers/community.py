"""Finds the communities of a graph.

    tfgraph train community --data=cora --output=run
    tfgraph predict --model=run --data=another_graph --output=communities.tsv

--data holds edges.tsv, and may hold features.npz. Any labels.tsv only scores the result, which is
written to communities.tsv in the run folder.
"""

import functools

from tfgraph.cli.command import print_notes
from tfgraph.cli.trainer import Job, Trainer
from tfgraph.settings.community import COMMUNITY_ENCODER, COMMUNITY_TRAINING, CommunitySettings

COMMAND = Trainer(__doc__, COMMUNITY_TRAINING)
COMMUNITY = COMMAND.settings(CommunitySettings)
ENCODER = COMMAND.settings_like(COMMUNITY_ENCODER)


def make_job() -> Job:
    from tfgraph.data.graph_folders import read_data

    settings = COMMUNITY(), ENCODER(), COMMAND.training()
    data = read_data(COMMAND.data.value)
    print_notes(data.notes)

    from tfgraph.training.unlabelled import run_community_task

    return functools.partial(run_community_task, data, *settings)


def main() -> None:
    COMMAND.train(make_job)


if __name__ == "__main__":
    COMMAND.run(main)
