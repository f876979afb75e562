import dataclasses
import itertools
import json

import keras
import networkx as nx
import numpy as np
import polars as pl
import pytest
import tensorflow as tf
from sklearn.metrics import roc_auc_score

import tfgraph
from tfgraph.cli.main import main
from tfgraph.data.graph_data import GraphData, numbered
from tfgraph.data.link_folders import read_snapshots
from tfgraph.settings.link import LINK_ENCODER, LinkSettings
from tfgraph.tasks.base import Share
from tfgraph.tasks.link import LinkTask
from tfgraph.tasks.link_split import split_links
from tfgraph.training.link import train_links

SETTINGS = LinkSettings()


def both_ways(pairs):
    return {
        *map(tuple, np.asarray(pairs).tolist()),
        *map(tuple, np.asarray(pairs)[:, ::-1].tolist()),
    }


def edges_of(data):
    return both_ways(np.stack([data.sources, data.targets], 1))


def graph_of(pairs, size, **parts):
    sources, targets = np.array(pairs, np.int32).T
    weights = np.ones(len(sources), np.float32)
    return GraphData(
        nodes=numbered(size), sources=sources, targets=targets, weights=weights, **parts
    )


def test_no_held_out_pair_is_in_the_training_graph_in_either_order(blocks, as_folder):
    (from_file,) = read_snapshots(as_folder(blocks()))
    mirrored = graph_of(sorted(edges_of(from_file)), 120, directed=True)
    for data in (from_file, mirrored):
        task = LinkTask(split := split_links(data, SETTINGS, 0), SETTINGS, LINK_ENCODER)
        valid, test = both_ways(split.valid.links), both_ways(split.test.links)
        assert len(test) == 2 * round(0.1 * len(from_file.sources)) and not valid & test
        for seen in (task.hider.whole, task.valid.graph, task.test.graph):
            assert both_ways(seen["edges"]) == edges_of(data) - valid - test


def test_a_step_cannot_see_the_edges_that_it_predicts(blocks):
    task = LinkTask(split := split_links(blocks(), SETTINGS, 0), SETTINGS, LINK_ENCODER)
    ((graph, pairs, _, truth),) = task.batches(0, Share())
    links, non_links = both_ways(pairs[truth == 1]), both_ways(pairs[truth == 0])
    assert (
        links and set(map(tuple, graph["edges"].numpy().tolist())) == edges_of(split.train) - links
    )
    assert not non_links & edges_of(split.train)
    ((_, half, _, _),) = task.batches(0, Share(1, 2))
    np.testing.assert_array_equal(half, pairs[1::2])


def test_training_negatives_do_not_depend_on_the_held_out_edges(blocks):
    split = split_links(blocks(), SETTINGS, 0)
    swapped = dataclasses.replace(
        split.test, links=split.test.non_links, non_links=split.test.links
    )
    other = dataclasses.replace(split, test=swapped)
    drawn = [
        np.concatenate([next(task.batches(epoch, Share()))[1] for epoch in range(10)])
        for task in (LinkTask(each, SETTINGS, LINK_ENCODER) for each in (split, other))
    ]
    np.testing.assert_array_equal(*drawn)
    assert both_ways(drawn[0]) & both_ways(split.test.links)  # they are not avoided


@pytest.mark.parametrize("seed", range(5))
def test_evaluation_negatives_are_distinct_non_edges_within_one_graph(seed):
    network = nx.disjoint_union_all(nx.gnp_random_graph(12, 0.7, seed + part) for part in range(3))
    data = graph_of(network.edges, 36, sizes=np.array([12, 12, 12]))
    split = split_links(data, SETTINGS, seed)
    drawn = np.concatenate([split.valid.non_links, split.test.non_links])
    assert len(both_ways(drawn)) == 2 * len(drawn)  # so no repeat, and no self-pair
    assert not both_ways(drawn) & edges_of(data)
    assert np.all(drawn[:, 0] // 12 == drawn[:, 1] // 12)


def test_a_complete_graph_is_refused_at_once(cli, as_folder, tmp_path):
    folder = as_folder(graph_of([*itertools.combinations(range(4), 2)], 4))
    status, _, error = cli("train", "link", f"--data={folder}", f"--output={tmp_path / 'run'}")
    assert status == 1 and f"{folder}: the graph is too dense" in error


def test_a_random_graph_with_noise_features_cannot_be_predicted():
    noise = np.random.default_rng(0).normal(size=(600, 16))
    graph = tfgraph.from_networkx(nx.gnm_random_graph(600, 6000, seed=0), features=noise)
    result = train_links(graph, hidden=32, epochs=30, test_share=0.2)
    assert result.metrics["test"]["auc"] == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("conv", ["sage", "gat", "none"])
def test_each_layer_learns_and_only_the_mlp_ignores_the_edges(blocks, conv):
    data = blocks()
    graph = tfgraph.from_edges(data.sources, data.targets, features=data.features)
    result = train_links(graph, conv=conv, hidden=8, epochs=20, test_share=0.3)
    assert result.metrics["test"]["auc"] > (0.55 if conv == "none" else 0.65)
    bare = tfgraph.from_edges([0], [1], features=data.features)
    scores = [result.model.probabilities(each, [[2, 5], [3, 9]]) for each in (graph, bare)]
    assert np.allclose(*scores) == (conv == "none")


def test_a_ring_of_200_000_nodes():
    nodes = np.arange(200_000)
    graph = tfgraph.from_edges(nodes, np.roll(nodes, 1))
    result = train_links(graph, hidden=8, epochs=1, propagation=0)
    assert set(result.metrics["baselines"]) == {"adamic_adar", "preferential_attachment"}
    assert set(result.model.top_k(graph, [10], 2)[0].numpy()[0]) == {8, 12}


@pytest.fixture(scope="module")
def run(blocks, as_folder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("link") / "run"
    data = as_folder(blocks())
    main(["train", "link", f"--data={data}", f"--output={folder}", "--hidden=16", "--epochs=30"])
    return folder


def test_baselines_equal_networkx(blocks, as_networkx):
    task = LinkTask(split := split_links(blocks(), SETTINGS, 0), SETTINGS, LINK_ENCODER)
    baselines, network = task.report(task.build_model())["baselines"], as_networkx(split.train)
    pairs = np.concatenate([split.test.links, split.test.non_links]).tolist()
    truth = np.arange(len(pairs)) < len(split.test.links)
    for name, index in [
        ("adamic_adar", nx.adamic_adar_index),
        ("preferential_attachment", nx.preferential_attachment),
    ]:
        expected = roc_auc_score(truth, [score for *_, score in index(network, pairs)])
        assert baselines[name]["auc"] == pytest.approx(expected, abs=1e-3)


def test_the_export_ranks_all_new_links_of_an_unseen_graph(run, blocks, as_folder, predict):
    assert json.loads((run / "metrics.json").read_text())["test"]["auc"] > 0.65
    data = blocks(size=60, seed=1)
    table = predict(run, as_folder(data), "--top_k=100", "--nodes=n7,n3")
    model = keras.saving.load_model(run / "model.keras")
    graph = tfgraph.from_edges(data.sources, data.targets, features=data.features)
    assert table["node"].unique(maintain_order=True).to_list() == ["n7", "n3"]
    for node in (7, 3):
        others = [each for each in range(60) if each != node and (node, each) not in edges_of(data)]
        expected = model.probabilities(graph, [[node, each] for each in others]).numpy()
        rows = table.filter(node=f"n{node}")
        assert rows["partner"].to_list() == [f"n{others[each]}" for each in np.argsort(-expected)]
        np.testing.assert_allclose(rows["score"], np.sort(expected)[::-1], atol=1e-5)


def test_the_signatures_keep_graphs_apart_and_check_their_arguments(run):
    signatures = (export := tf.saved_model.load(run / "saved_model/1")).signatures
    edges = {"sources": [0, 1, 3], "targets": [1, 2, 4], "sizes": [3, 2]}
    graph = {name: tf.constant(values) for name, values in edges.items()}
    graph |= export.serve(features=tf.eye(5, 8), **graph)
    best = signatures["top_k"](**graph, nodes=tf.zeros([0], tf.int32), top_k=tf.constant(2))
    assert best["partners"].numpy().tolist() == [[2, -1], [-1, -1], [0, -1], [-1, -1], [-1, -1]]
    scores = signatures["score_pairs"](**graph, pairs=tf.constant([[2, 0]]))["scores"]
    np.testing.assert_allclose(scores, best["scores"][0, :1], atol=1e-6)
    with pytest.raises(tf.errors.InvalidArgumentError, match="`pairs` must be in"):
        signatures["score_pairs"](**graph, pairs=tf.constant([[0, 5]]))


def test_ranking_in_blocks_equals_ranking_alone(run, blocks):
    data = blocks(size=1100, inside=0.01, across=0.001)  # more than one block
    graph = tfgraph.from_edges(data.sources, data.targets, features=data.features)
    model = keras.saving.load_model(run / "model.keras")
    together, alone = (model.top_k(graph, nodes, 3)[1] for nodes in (np.arange(1100), [5, 1099]))
    np.testing.assert_allclose(together.numpy()[[5, 1099]], alone, atol=1e-6)


@pytest.fixture
def snapshots(blocks, tmp_path):
    """The old one lacks a fifth of the edges, and the nodes from n110. A domain names the block."""
    data = blocks()
    ends = data.nodes[data.sources].astype(str), data.nodes[data.targets].astype(str)
    new = pl.DataFrame(ends, ["protein1", "protein2"], orient="col")
    old = new.filter((data.targets < 110) & (np.arange(len(new)) % 5 > 0))
    old = old.vstack(pl.DataFrame({"protein1": ["gone", "n0"], "protein2": ["n1", "n1"]}))
    domains = [f"PF0000{node % 3}" for node in range(119)] + ["PF99999"]
    domains = pl.DataFrame({"protein": data.nodes.astype(str), "domain": domains})
    (folder := tmp_path / "snapshots").mkdir()
    for name, table in {"old": old, "new": new, "domains": domains}.items():
        table.write_csv(folder / f"{name}.tsv", separator="\t")
    return folder


def test_a_later_snapshot_is_tested_on_its_added_edges_alone(snapshots):
    old, new = read_snapshots(snapshots)
    assert old.columns == new.columns == ("PF00000", "PF00001", "PF00002")
    split = split_links(old, SETTINGS, 0, new)

    def named(data, pairs):
        return {tuple(data.nodes[list(pair)]) for pair in pairs}

    before, after = named(old, edges_of(old)), named(new, edges_of(new))
    assert named(new, both_ways(split.test.links)) == after - before
    assert named(new, edges_of(split.test.seen)) == before - {("gone", "n1"), ("n1", "gone")}
    assert not named(new, both_ways(split.test.non_links)) & (before | after)
    assert set(new.nodes[split.is_new]) == {f"n{node}" for node in range(110, 120)}
    assert len(split.train.nodes) == 111


def test_domains_place_the_new_nodes_of_a_later_snapshot(snapshots, predict, tmp_path):
    result = train_links(snapshots, output=tmp_path / "run", hidden=16, epochs=30)
    assert result.metrics["test"]["auc_new_nodes"] > 0.65
    # Another organism: its domains are matched by name, and PF00009 is unknown.
    (other := tmp_path / "other").mkdir()
    (other / "network.tsv").write_text("protein1\tprotein2\na\tx\nb\ty\nc\tz\n")
    (other / "domains.tsv").write_text(
        "protein\tdomain\na\tPF00002\nx\tPF00002\nb\tPF00001\ny\tPF00009\nc\tPF00002\nz\tPF00002\n"
    )
    assert set(predict(tmp_path / "run", other, "--nodes=a", "--top_k=2")["partner"]) == {"c", "z"}


def test_snapshots_that_cannot_work_are_refused(snapshots):
    with pytest.raises(tfgraph.InputError, match="cannot transfer to new nodes"):
        train_links(snapshots, node_features="learned")
    (snapshots / "new.tsv").write_bytes((snapshots / "old.tsv").read_bytes())
    with pytest.raises(tfgraph.InputError, match=r"new\.tsv: has no edge that .*old\.tsv lacks"):
        train_links(snapshots)
    (snapshots / "domains.tsv").write_text("protein\tdomain\nYAL001C\tPF00001\n")
    with pytest.raises(tfgraph.InputError, match=r"none of its ids \(.*YAL001C"):
        train_links(snapshots)
    (snapshots / "new.tsv").unlink()
    with pytest.raises(tfgraph.InputError, match="need both"):
        train_links(snapshots)
