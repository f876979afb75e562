"""Embeds the nodes of a graph, without labels.

    tfgraph train embed --data=cora --output=run
    tfgraph train embed --data=network --objective=walks --q=0.5 --output=run

--data holds edges.tsv, and may hold features.npz. Any labels.tsv only scores the result, which is
written to embeddings.tsv in the run folder and shown by TensorBoard's projector.

The defaults below for the encoder and the loop are those of infomax. Each objective has its own:
see a run's flags.txt.
"""

import functools

from tfgraph.cli.command import print_notes
from tfgraph.cli.trainer import Job, Trainer
from tfgraph.settings.embed import RECIPES, EmbedSettings

COMMAND = Trainer(__doc__, RECIPES["infomax"][1])
EMBED = COMMAND.settings(EmbedSettings)
ENCODER = COMMAND.settings_like(RECIPES["infomax"][0])


def make_job() -> Job:
    from tfgraph.data.graph_folders import read_data

    embed, encoder = EMBED(), ENCODER()
    data = read_data(COMMAND.data.value, labelled=embed.probe)
    print_notes(data.notes)
    embed = embed.decided(data.features is not None, encoder)
    COMMAND.use_defaults(*embed.recipe())

    from tfgraph.training.unlabelled import run_embed_task

    return functools.partial(run_embed_task, data, embed, ENCODER(), COMMAND.training())


def main() -> None:
    COMMAND.train(make_job)


if __name__ == "__main__":
    COMMAND.run(main)
