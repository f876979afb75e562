"""Settings of link prediction and of recommendation."""

import dataclasses

from tfgraph.errors import InputError
from tfgraph.settings.base import Settings, option
from tfgraph.settings.encoder import EncoderSettings
from tfgraph.settings.training import TrainingSettings


@dataclasses.dataclass(frozen=True, kw_only=True)
class LinkSettings(Settings):
    valid_share: float = option(0.05, "Of the edges, to choose the epoch on.", minimum=0, below=1)
    test_share: float = option(
        0.1, "Of the edges, to test on, unless --data has test edges.", minimum=0, below=1
    )
    batch_size: int = option(4096, "The most edges that a step hides and predicts.", minimum=1)
    hidden_share: float = option(
        0.2, "The largest share of the edges that a step hides.", minimum=0.001, below=1
    )
    attachment: float = option(
        0.5,
        "With snapshots: the share of new links expected to follow the degrees alone.",
        minimum=0,
        below=1,
    )
    k: int = option(20, "The k of hits@k, recall@k and NDCG@k.", minimum=1)
    sampled_items: int = option(512, "Recommendation: items in a step's softmax.", minimum=1)
    temperature: float = option(0.15, "Recommendation: what cosines are divided by.", minimum=0.001)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.valid_share + self.test_share >= 1:
            raise InputError("`valid_share` and `test_share` must add up to less than 1")


LINK_ENCODER = EncoderSettings(hidden=128, layers=1, propagation=2, teleport=0.3)
LINK_TRAINING = TrainingSettings(epochs=300, validate_every=10, patience=6)

RECOMMENDATION = (
    LinkSettings(batch_size=65536, hidden_share=0.1),
    EncoderSettings(hidden=192, layers=1, propagation=2, teleport=0.2, node_features="learned"),
    TrainingSettings(epochs=250, validate_every=50, schedule="cosine", weight_decay=1.0),
)
