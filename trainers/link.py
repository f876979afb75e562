"""Predicts links, or recommends items.

    tfgraph train link --data=cora --output=run
    tfgraph predict --model=run --data=another_graph --top_k=10 --output=links.tsv

What --data holds decides the task:

    edges.tsv           find held-out edges; features.npz or domains.tsv may describe the nodes
    old.tsv, new.tsv    learn from the old snapshot, and find the edges that the new one adds
    train.tsv           recommend items to users; test.tsv is optional

Recommendation has defaults of its own: see a run's flags.txt.
"""

import functools

from tfgraph.cli.command import print_notes
from tfgraph.cli.trainer import Job, Trainer
from tfgraph.settings import link as defaults

COMMAND = Trainer(__doc__, defaults.LINK_TRAINING)
LINK = COMMAND.settings(defaults.LinkSettings)
ENCODER = COMMAND.settings_like(defaults.LINK_ENCODER)


def make_job() -> Job:
    from tfgraph.data.link_folders import has_user_items

    return _recommendation_job() if has_user_items(COMMAND.data.value) else _link_job()


def _link_job() -> Job:
    from tfgraph.data.link_folders import read_snapshots

    settings = LINK(), ENCODER(), COMMAND.training()
    graphs = read_snapshots(COMMAND.data.value)
    print_notes(note for graph in graphs for note in graph.notes)

    from tfgraph.training.link import run_link_task

    return functools.partial(run_link_task, graphs, *settings)


def _recommendation_job() -> Job:
    from tfgraph.data.link_folders import read_user_items

    COMMAND.use_defaults(*defaults.RECOMMENDATION)
    settings = LINK(), ENCODER(), COMMAND.training()
    data = read_user_items(COMMAND.data.value)

    from tfgraph.training.link import run_recommendation_task

    return functools.partial(run_recommendation_task, data, *settings)


def main() -> None:
    COMMAND.train(make_job)


if __name__ == "__main__":
    COMMAND.run(main)
