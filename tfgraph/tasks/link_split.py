"""Holds out links and non-links, at random or by a later snapshot."""

import dataclasses

import numpy as np
import polars as pl

from tfgraph.data.graph_data import GraphData
from tfgraph.data.labels import places_in
from tfgraph.errors import InputError
from tfgraph.graphs.pairs import NonEdges, distinct_pairs, hold_out, is_among, partly_rewired
from tfgraph.settings.link import LinkSettings
from tfgraph.tasks.hidden_edges import with_pairs


@dataclasses.dataclass(frozen=True, eq=False)
class Trial:
    """Links to find, as many pairs that are not links, and the graph that a model may see."""

    seen: GraphData
    links: np.ndarray
    non_links: np.ndarray


@dataclasses.dataclass(frozen=True, eq=False)
class LinkSplit:
    """A training graph, and the trials held out from it.

    Attributes:
        is_new: For a later snapshot, which nodes of the test graph the training graph lacks.
    """

    train: GraphData
    valid: Trial | None
    test: Trial | None
    is_new: np.ndarray | None = None


def split_links(
    data: GraphData, settings: LinkSettings, seed: int, later: GraphData | None = None
) -> LinkSplit:
    """Holds out pairs, so an edge goes in both directions at once. Directions are ignored.

    Args:
        later: A later snapshot. If given, the test links are its edges that `data` lacks.
    """
    rng = np.random.default_rng(seed)
    pairs, weights = distinct_pairs(data.sources, data.targets, data.weights)
    shares = [settings.valid_share, 0 if later else settings.test_share]
    try:
        kept, *held = hold_out(len(pairs), shares, rng)
        drawn = non_edges_of(data, pairs).draw(len(pairs) - len(kept), rng)
    except InputError as error:
        raise InputError(f"{data.name}: {error}") from None
    train = with_pairs(data, pairs[kept], weights[kept])
    valid, test = (
        Trial(train, pairs[part], non_links) if len(part) else None
        for part, non_links in zip(held, np.split(drawn, [len(held[0])]), strict=True)
    )
    if later is None:
        return LinkSplit(train, valid, test)
    test, is_new = _next_snapshot(data, later, rng)
    if valid:
        links = partly_rewired(valid.links, settings.attachment, pairs, rng)
        valid = dataclasses.replace(valid, links=links)
    return LinkSplit(train, valid, test, is_new)


def _next_snapshot(
    data: GraphData, later: GraphData, rng: np.random.Generator
) -> tuple[Trial, np.ndarray]:
    """The model sees the later nodes, joined by the earlier edges."""
    ids = (pl.Series(graph.nodes, dtype=pl.String) for graph in (later, data))
    places = places_in(*ids).fill_null(-1).to_numpy()
    sources, targets = places[data.sources], places[data.targets]
    remain = (sources >= 0) & (targets >= 0)
    earlier, weights = distinct_pairs(sources[remain], targets[remain], data.weights[remain])
    now = distinct_pairs(later.sources, later.targets, later.weights)[0]
    if not len(added := now[~is_among(now, earlier)]):
        raise InputError(f"{later.name}: has no edge that {data.name} lacks")
    non_links = non_edges_of(later, np.concatenate([earlier, added])).draw(len(added), rng)
    is_new = ~np.isin(np.arange(len(later.nodes)), places)
    return Trial(with_pairs(later, earlier, weights), added, non_links), is_new


def non_edges_of(data: GraphData, pairs: np.ndarray) -> NonEdges:
    return NonEdges(pairs, [len(data.nodes)] if data.sizes is None else data.sizes)
