import dataclasses
import json

import keras
import networkx as nx
import numpy as np
import polars as pl
import pytest
import scipy.sparse

import tfgraph
from tfgraph.data.graph_folders import read_data
from tfgraph.settings.node import NODE_ENCODER, NodeSettings
from tfgraph.tasks.base import Share
from tfgraph.tasks.node import NodeTask
from tfgraph.tasks.node_sampled import SampledNodeTask
from tfgraph.training.node import train_nodes

CLASSES = np.array(["ant", "bee", "=cat"])


def communities(size, seed):
    """A network, noisy features, and each node's community."""
    network = nx.planted_partition_graph(3, size, 8 / size, 0.3 / size, seed=seed)
    labels = np.arange(3 * size) // size
    noise = np.random.default_rng(seed).normal(size=(3 * size, 3))
    return network, 50 + 10 * (np.eye(3)[labels] + noise), labels


def write_folder(folder, size, seed, features=True):
    network, values, labels = communities(size, seed)
    folder.mkdir()
    edges = "".join(f"n{u}\tn{v}\n" for u, v in network.edges)
    (folder / "edges.tsv").write_text(f"source\ttarget\n{edges}")
    ids = [f"n{node}" for node in network]
    pl.DataFrame({"node": ids, "label": CLASSES[labels]}).write_csv(folder / "labels.csv")
    if features:  # a model must find its columns by name
        columns = {name: values[:, "xyz".index(name)] for name in ("zyx" if seed else "xyz")}
        pl.DataFrame({"node": ids} | columns).write_csv(folder / "features.csv")
    return dict(zip(ids, CLASSES[labels], strict=True))


def accuracy_of(path, truth):
    table = pl.read_csv(path, separator="\t")
    return np.mean([truth[n] == label.lstrip("'") for n, label in table["node", "label"].rows()])


def test_train_then_predict_an_unseen_graph(cli, tmp_path):
    seen, unseen, run, table = (tmp_path / name for name in ("seen", "unseen", "run", "out.tsv"))
    write_folder(seen, 50, 0)
    truth = write_folder(unseen, 70, 1)
    status, out, _ = cli("train", "node", f"--data={seen}", f"--output={run}", "--epochs=40")
    metrics = json.loads((run / "metrics.json").read_text())
    assert status == 0 and "baseline: commonest_class" in out
    assert metrics["test"]["accuracy"] > 0.85
    assert metrics["baselines"]["commonest_class"]["accuracy"] == pytest.approx(1 / 3)
    assert metrics["baselines"]["neighbour_vote"]["accuracy"] > 0.8

    predict = ("predict", f"--model={run}", f"--data={unseen}")
    assert cli(*predict, f"--output={table}")[0] == 0
    assert accuracy_of(table, truth) > 0.85
    model = keras.saving.load_model(run / "model.keras")
    expected = keras.ops.softmax(model(model.inputs_spec.graph(read_data(unseen))))
    written = pl.read_csv(table, separator="\t").select("^p_.*$")
    np.testing.assert_allclose(written, expected, atol=1e-5)

    assert "overwrite the input" in cli(*predict, f"--output={unseen / 'edges.tsv'}")[2]
    assert "has no 'n999'" in cli(*predict, f"--output={table}", "--nodes=n1,n999")[2]


def test_learned_vectors_win_on_communities_and_refuse_other_graphs(cli, tmp_path):
    run, table = tmp_path / "run", tmp_path / "out.tsv"
    truth = write_folder(tmp_path / "seen", 40, 0, features=False)
    write_folder(tmp_path / "rewired", 40, 1, features=False)
    write_folder(tmp_path / "larger", 41, 0, features=False)
    result = train_nodes(tmp_path / "seen", output=run, epochs=20, hidden=16)
    assert "learned vectors" in result.metrics["notes"][0]

    def predict(name):
        return cli("predict", f"--model={run}", f"--data={tmp_path / name}", f"--output={table}")

    assert predict("seen")[0] == 0 and accuracy_of(table, truth) > 0.85
    assert "cannot transfer to another graph" in predict("rewired")[2]
    assert "cannot transfer to new nodes" in predict("larger")[2]


def test_several_labels_from_very_wide_features(cli, tmp_path):
    random = np.random.default_rng(0)
    flags = random.random((150, 3)) < 0.5
    flags[~flags.any(axis=1), 0] = True
    features = scipy.sparse.hstack([flags, scipy.sparse.csr_array((150, 3000))], "csr", np.float32)
    (folder := tmp_path / "data").mkdir()
    scipy.sparse.save_npz(folder / "features.npz", features)
    (folder / "edges.tsv").write_text("0\t1\n")
    (folder / "labels.tsv").write_text("".join(f"{n}\t{c}\n" for n, c in np.argwhere(flags)))
    run, table = tmp_path / "run", tmp_path / "out.tsv"
    options = {"conv": "none", "hidden": 16, "input_dropout": 0, "dropout": 0, "learning_rate": 0.1}
    result = train_nodes(folder, output=run, epochs=30, validate_every=30, **options)
    assert result.metrics["test"]["micro_f1"] == 1
    assert cli("predict", f"--model={run}", f"--data={folder}", f"--output={table}")[0] == 0
    expected = [";".join(map(str, np.flatnonzero(row))) for row in flags]
    assert pl.read_csv(table, separator="\t", infer_schema=False)["label"].to_list() == expected


def test_sampled_regression_with_full_fan_out_equals_full_batch():
    network, features, _ = communities(30, 0)
    graph = tfgraph.from_networkx(network, features=features)
    values = 1000 + nx.to_numpy_array(network) @ features[:, 0] / 8
    options = {"epochs": 15, "dropout": 0, "hidden": 8, "inductive": True}
    whole = train_nodes(graph, values, **options)
    sampled = train_nodes(graph, values, batch_size=1000, fanout=(-1,), **options)
    assert sampled.metrics["test"] == pytest.approx(whole.metrics["test"], rel=1e-2)
    np.testing.assert_allclose(sampled.model(graph), whole.model(graph), rtol=1e-4)
    assert abs(np.mean(whole.model(graph)) - values.mean()) < values.std()


def test_inductive_training_sees_nothing_of_held_out_nodes(tmp_path):
    write_folder(tmp_path / "data", 20, 0)
    data, settings = read_data(tmp_path / "data"), NodeSettings(inductive=True)
    task = NodeTask(data, settings, NODE_ENCODER)
    held = np.concatenate([task.split.valid, task.split.test])
    features, weights = data.features.copy(), data.weights.copy()
    features[held] = -1
    weights[np.isin(data.sources, held) | np.isin(data.targets, held)] = 9
    changed = dataclasses.replace(data, features=features, weights=weights)
    losses = []
    for each in (task, NodeTask(changed, settings, NODE_ENCODER)):
        keras.utils.set_random_seed(0)
        model = each.build_model()
        losses.append(float(each.loss(model, *each.batches(0, Share()))[0]))
    assert losses[0] == losses[1]


@pytest.mark.parametrize("kind", [NodeTask, SampledNodeTask])
def test_replicas_together_see_the_single_device_batches(kind, tmp_path):
    write_folder(tmp_path / "data", 10, 0)
    settings = NodeSettings(batch_size=1 + 8 * (kind is SampledNodeTask), fanout=(2,))
    encoder = dataclasses.replace(NODE_ENCODER, dropout=0, conv="sage")
    task = kind(read_data(tmp_path / "data"), settings, encoder)
    model = task.build_model()

    def losses(epoch, share):
        return np.array([task.loss(model, batch) for batch in task.batches(epoch, share)])

    alone = losses(1, Share())
    np.testing.assert_allclose(losses(1, Share(0, 2)) + losses(1, Share(1, 2)), alone, rtol=1e-5)
    assert alone[:, 1].sum() == len(task.split.train)
    following = losses(2, Share())  # from the stream that ran ahead, and then from a new one
    np.testing.assert_array_equal(losses(2, Share()), following)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"labels": None}, "needs labels"),
        ({"labels": [0, 1]}, "must have 4 rows"),
        ({"labels": [-1] * 4}, "no training node"),
        ({"split": ([0], [0], [1])}, "share no node"),
        ({"split": ([0], [1], [4])}, "indices of 4 nodes"),
        ({"hiden": 3}, "unknown 'hiden'"),
        ({"node_features": "given"}, "has no features"),
        ({"node_features": "learned", "inductive": True}, "cannot transfer"),
        ({"batch_size": 2, "fanout": (1, 2, 3)}, "each of the 2 layers"),
        ({"batch_size": 2, "propagation": 2}, "needs the whole graph"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(tfgraph.InputError, match=cause):
        train_nodes(tfgraph.from_edges([0, 2], [1, 3]), **{"labels": [0, 1, 0, 1]} | options)


def test_cora_with_the_defaults(real_data):
    assert train_nodes(real_data / "benchmarks" / "cora").metrics["test"]["accuracy"] > 0.81
