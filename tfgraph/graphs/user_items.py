"""Users and items as the nodes of one graph."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from tfgraph.data.graph_data import GraphData
from tfgraph.data.labels import in_natural_order, places_in
from tfgraph.data.link_folders import UserItems
from tfgraph.data.node_tables import ranking_table
from tfgraph.data.notes import examples
from tfgraph.errors import InputError
from tfgraph.graphs.pairs import distinct_pairs

# The names of a recommender's learned vectors: these two, then `ITEM + id` for each known item.
ANY_USER, NEW_ITEM, ITEM = "any user", "new item", "item "


class UserItemGraph:
    """The nodes and edges of `data.train`.

    Args:
        vectors: The names of a trained model's vectors. By default, those for this data.

    Attributes:
        users: The ids of the first nodes.
        items: The ids of the others: those that have a vector, then any new ones.
        taken: Distinct pairs of a user's node and an item's.
    """

    def __init__(self, data: UserItems, vectors: Sequence[str] = ()) -> None:
        self.name = data.name
        self.users, items = (in_natural_order(data.train[of].unique()) for of in ("user", "item"))
        self.vectors = tuple(vectors) or (ANY_USER, NEW_ITEM, *(ITEM + items))
        known = pl.Series(self.vectors[2:], dtype=pl.String).str.strip_prefix(ITEM)
        if not items.is_in(known.implode()).any():
            raise InputError(
                f"{self.name}: none of its items ({examples(items)}) is one that the model learned "
                f"a vector for ({examples(known)}), and those cannot transfer"
            )
        self.items = pl.concat([known, items]).unique(maintain_order=True)
        self.taken, _ = distinct_pairs(
            places_in(self.users, data.train["user"]).to_numpy(),
            places_in(self.items, data.train["item"]).to_numpy() + len(self.users),
            np.ones(data.train.height),
        )

    def joined_by(self, taken: np.ndarray) -> GraphData:
        """The graph of these edges. A node is named for its vector."""
        known = self.vectors[2:]
        names = (
            [ANY_USER] * len(self.users) + [*known] + [NEW_ITEM] * (len(self.items) - len(known))
        )
        sources, targets = taken.T
        return GraphData(
            nodes=np.array(names, object),
            sources=sources,
            targets=targets,
            weights=np.ones(len(sources), np.float32),
            name=self.name,
        )

    def rows(self, taken: np.ndarray) -> pl.DataFrame:
        """Pairs of nodes as the ids `user` and `item`."""
        items = self.items[taken[:, 1] - len(self.users)]
        return pl.DataFrame({"user": self.users[taken[:, 0]], "item": items})

    def recommendations(self, users: np.ndarray, *best: np.ndarray) -> pl.DataFrame:
        """What `Recommender.top_k` gives for the nodes `users`, as a table of ids."""
        table = ranking_table(pl.concat([self.users, self.items]), users, *best)
        return table.rename({"node": "user", "partner": "item"})

    def wanted(self, rows: pl.DataFrame) -> "Wanted":
        """Rows of `user` and `item`, which may name some that the graph does not have."""
        rows = rows.unique(maintain_order=True)
        users = rows["user"].unique(maintain_order=True)
        items = pl.concat([self.items, rows["item"]]).unique(maintain_order=True)
        places = places_in(users, rows["user"]), places_in(items, rows["item"]) + len(self.users)
        shape = len(users), len(self.users) + len(items)
        truth = csr_array((np.ones(rows.height, bool), places), shape)
        return Wanted(places_in(self.users, users).fill_null(-1).to_numpy(), truth)


@dataclasses.dataclass(frozen=True, eq=False)
class Wanted:
    """Some users' nodes, -1 for a stranger, and for each a row that marks the items' nodes."""

    users: np.ndarray
    truth: csr_array
