"""Settings of the protein function model."""

import dataclasses

from tfgraph.settings.base import Settings, option
from tfgraph.settings.training import TrainingSettings


@dataclasses.dataclass(frozen=True, kw_only=True)
class FunctionSettings(Settings):
    conv: str = option(
        "sage", "The graph layer; none ignores the network.", choices=("gcn", "sage", "gat", "none")
    )
    hidden: int = option(256, "Width of a protein's own representation.", minimum=8)
    context: int = option(96, "Width of the graph layers.", minimum=8)
    layers: int = option(1, "How many graph layers.", minimum=1)
    dropout: float = option(0.25, "Dropout rate.", minimum=0, below=1)
    gnn_terms: int = option(2400, "How many of the commonest terms the GNN scores.", minimum=1)
    strongest_edges: int = option(
        20, "Edges kept for each protein of a weighted network; 0 keeps all.", minimum=0
    )
    batch_size: int = option(768, "Proteins in each step's loss.", minimum=1)
    folds: int = option(3, "Groups of organisms held out in turn for the combiner.", minimum=2)


# Where the function model's defaults differ from the loop's.
FUNCTION_TRAINING = {"epochs": 8, "patience": 3, "learning_rate": 0.015, "schedule": "cosine"}
DEFAULT_FUNCTION = FunctionSettings()
DEFAULT_FUNCTION_TRAINING = TrainingSettings(**FUNCTION_TRAINING)  # type: ignore[arg-type]
