import dataclasses
import json

import keras
import networkx as nx
import numpy as np
import polars as pl
import pytest
import tensorflow as tf
from google.protobuf import text_format
from tensorboard.plugins import projector
from tensorboard.plugins.projector import projector_plugin

import tfgraph
from tfgraph.data.labels import Labels
from tfgraph.settings.embed import RECIPES, EmbedSettings
from tfgraph.tasks.base import Share
from tfgraph.tasks.probe import Probe
from tfgraph.training.unlabelled import OBJECTIVES, train_embeddings


def as_tensor(data):
    return tfgraph.from_edges(data.sources, data.targets, features=data.features)


def task_for(data, objective, **settings):
    settings = EmbedSettings(objective=objective, dimensions=8, **settings)
    return OBJECTIVES[objective](data, settings, RECIPES[objective][0])


@pytest.mark.parametrize(
    ("objective", "encoder", "conv"),
    [
        ("jaccard", "table", "gcn"),
        ("walks", "table", "gcn"),
        ("proximity", "table", "gcn"),
        ("jaccard", "gnn", "gcn"),
        ("walks", "gnn", "sage"),
        ("proximity", "gnn", "gat"),
    ],
)
def test_each_objective_finds_the_blocks(blocks, objective, encoder, conv):
    data = blocks(features=encoder == "gnn")
    options = {"objective": objective, "encoder": encoder, "conv": conv, "probe_share": 0.5}
    epochs = {"jaccard": 10, "walks": 3, "proximity": 30}[objective]
    metrics = train_embeddings(
        as_tensor(data), data.labels.values, dimensions=8, hidden=16, epochs=epochs, **options
    ).metrics
    assert metrics["test"]["accuracy"] > 0.9 and metrics["test"]["reconstruction_auc"] > 0.7
    assert all(scores["accuracy"] < 0.85 for scores in metrics["baselines"].values())


def test_the_proximity_loss_is_the_dense_squared_error(blocks):
    task = task_for(blocks(), "proximity")
    model, (batch,) = task.build_model(), task.batches(0, Share(1, 2))
    embeddings = model(task.graph).numpy()
    error = embeddings @ embeddings.T - task.factors @ task.factors.T
    np.testing.assert_allclose(task.loss(model, batch), [np.sum(error[1::2] ** 2), 60], rtol=1e-4)


def test_the_skip_gram_loss_is_that_of_its_pairs(blocks):
    task = task_for(blocks(), "walks", walk_length=5, window=2, negatives=3, batch_size=4)
    model, batch = task.build_model(), next(task.batches(0, Share()))
    z, (walks, negatives), expected = model(task.graph).numpy(), batch, 0
    window = [(i, j) for i in range(5) for j in range(5) if 0 < abs(i - j) <= 2]
    for walk in walks.numpy():
        losses = [np.logaddexp(0, -z[walk[i]] @ z[walk[j]]) for i, j in window]
        expected += np.average(losses, weights=[3 - abs(i - j) for i, j in window])
        expected += np.logaddexp(0, z[walk] @ z[negatives].T).mean()
    np.testing.assert_allclose(task.loss(model, batch), [expected, 4], rtol=1e-5)


def test_jaccard_targets_equal_networkx(blocks, as_networkx):
    pairs, similarity = next(task_for(data := blocks(), "jaccard").batches(0, Share()))
    near = [set(neighbours) for neighbours in as_networkx(data).adj.values()]
    expected = [len(near[a] & near[b]) / len(near[a] | near[b]) for a, b in pairs.numpy()]
    np.testing.assert_allclose(similarity, expected, rtol=1e-6)


@pytest.mark.parametrize("features", [True, False])
def test_infomax_contrasts_with_shuffled_features(blocks, features):
    task = task_for(blocks(features=features), "infomax")
    model, ((shuffled, _),) = task.build_model(), task.batches(0, Share())
    real, fake = task.graph, tfgraph.with_states(task.graph, shuffled)
    np.testing.assert_array_equal(*(np.sort(tfgraph.node_states(each), 0) for each in (real, fake)))
    assert not np.allclose(model.local(real), model.local(fake), atol=0.01)


def test_labels_never_change_the_embeddings(blocks):
    graph, options = as_tensor(data := blocks()), {"dimensions": 8, "epochs": 3}
    one, other = (train_embeddings(graph, y, **options).model for y in (data.labels.values, None))
    np.testing.assert_array_equal(one(graph), other(graph))


def test_the_probe_gives_a_node_as_many_labels_as_it_has(blocks):
    flags = np.random.default_rng(0).random((120, 4)) < [0.5, 0.4, 0.3, 0]  # one label is unused
    data = dataclasses.replace(blocks(), labels=Labels.from_array(flags, 120))
    assert Probe(data, 0.7, 0)(flags.astype(float))["test"]["micro_f1"] == 1
    numbers = dataclasses.replace(data, labels=Labels.from_array(flags[:, 0] * 3.0, 120))
    assert Probe(numbers, 0.7, 0)(flags[:, :1].astype(float))["test"]["r2"] > 0.99


def test_a_gnn_run_shows_in_the_projector_and_embeds_an_unseen_graph(
    blocks, as_folder, cli, predict, tmp_path
):
    folder, run = as_folder(blocks()), tmp_path / "run"
    status, printed, _ = cli(
        "train", "embed", f"--data={folder}", f"--output={run}", "--dimensions=16", "--epochs=20"
    )
    assert status == 0 and "baseline: features" in printed
    assert json.loads((run / "metrics.json").read_text())["test"]["accuracy"] > 0.9

    table, logs = pl.read_csv(run / "embeddings.tsv", separator="\t"), run / "tensorboard/train"
    config = (logs / "projector_config.pbtxt").read_text()
    (entry,) = text_format.Parse(config, projector.ProjectorConfig()).embeddings
    vectors = projector_plugin._read_tensor_tsv_file(str(logs / entry.tensor_path))
    np.testing.assert_allclose(vectors, table.drop("node"), rtol=1e-6)
    assert (logs / entry.metadata_path).read_text().startswith("node\tlabel\nn0\t0\nn1\t1\n")

    unseen = blocks(size=45, seed=1)
    expected = keras.saving.load_model(run / "model.keras")(as_tensor(unseen))
    np.testing.assert_allclose(predict(run, as_folder(unseen)).drop("node"), expected, atol=1e-5)


def test_a_table_serves_its_own_graph_and_refuses_others(blocks, as_folder, cli, predict, tmp_path):
    folder, run = as_folder(blocks(features=False)), tmp_path / "run"
    assert cli("train", "embed", f"--data={folder}", f"--output={run}")[0] == 0
    table = pl.read_csv(run / "embeddings.tsv", separator="\t")
    assert table.shape == (120, 129) and predict(run, folder).equals(table)
    loaded = keras.saving.load_model(run / "model.keras")
    graph = as_tensor(blocks(features=False))
    np.testing.assert_allclose(loaded.predict(graph)[:2], table.drop("node")[:2], rtol=1e-6)
    with pytest.raises(tf.errors.InvalidArgumentError, match="cannot transfer"):
        loaded.predict(tfgraph.from_edges([0], [1]))
    for size in (120, 150):
        other = as_folder(blocks(size, seed=1, features=False))
        status, _, error = cli(
            "predict", f"--model={run}", f"--data={other}", f"--output={run}.tsv"
        )
        assert status == 1 and "cannot transfer" in error


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_a_ring_of_200_000_nodes(objective):
    nodes = np.arange(200_000)
    graph = tfgraph.from_edges(nodes, np.roll(nodes, 1))
    options = {"dimensions": 2, "epochs": 1, "batch_size": 20_000, "walk_length": 3, "negatives": 2}
    result = train_embeddings(graph, objective=objective, **options)
    assert 0.45 < result.metrics["test"]["reconstruction_auc"] <= 1


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (nx.path_graph(5), {"objective": "infomax", "encoder": "table"}, "needs a GNN"),
        (nx.path_graph(5), {"objective": "infomax", "node_features": "constant"}, "constant"),
        (nx.path_graph(5, nx.DiGraph), {}, "must be undirected"),
        (nx.empty_graph(5), {}, "no edge"),
    ],
)
def test_what_cannot_be_embedded_is_refused(graph, options, message):
    with pytest.raises(tfgraph.InputError, match=message):
        train_embeddings(tfgraph.from_networkx(graph), **options)
