import json

import keras
import numpy as np
import pandas as pd
import polars as pl
import pytest

from tfgraph import InputError
from tfgraph.cli.main import main
from tfgraph.data.link_folders import UserItems
from tfgraph.settings.link import RECOMMENDATION, LinkSettings
from tfgraph.tasks.recommendation import RecommendationTask
from tfgraph.training.link import recommend, train_recommender

QUICK = {"hidden": 16, "epochs": 30, "k": 10}


@pytest.fixture(scope="module")
def taken():
    """A user takes half of the items of one taste, of four. Users and items share their numbers."""
    rng = np.random.default_rng(0)
    same_taste = np.arange(80)[:, None] % 4 == np.arange(60) % 4
    rows = rng.permutation(np.argwhere(same_taste & (rng.random((80, 60)) < 0.5)))
    return pd.DataFrame(rows, columns=["user", "item"])


@pytest.fixture(scope="module")
def run(taken, tmp_path_factory):
    data, folder = tmp_path_factory.mktemp("taken"), tmp_path_factory.mktemp("run")
    taken[100:].to_csv(data / "train.csv", index=False)
    taken[:100].to_csv(data / "test.csv", index=False)
    flags = [f"--{name}={value}" for name, value in QUICK.items()]
    main(["train", "link", f"--data={data}", f"--output={folder}", *flags])
    return folder


def test_it_beats_popularity_with_defaults_of_its_own(run):
    metrics = json.loads((run / "metrics.json").read_text())
    assert metrics["test"]["recall@10"] > 0.9
    assert metrics["baselines"]["popularity"]["recall@10"] < 0.3
    assert {"--node_features=learned", "--hidden=16"} <= set(
        (run / "flags.txt").read_text().split()
    )


def test_new_users_and_items_need_no_retraining(run, taken, predict, tmp_path):
    news = pd.DataFrame({"user": ["ann"] * 3 + [1, 5], "item": [2, 6, 10, "novel", "novel"]})
    rows = pd.concat([taken, news]).astype(str)
    (folder := tmp_path / "later").mkdir()
    rows.to_csv(folder / "train.csv", index=False)
    table = predict(run, folder, "--top_k=5", "--nodes=ann")
    assert len(table) == 5 and set(table["item"]) <= set(range(14, 60, 4))
    live = recommend(keras.saving.load_model(run / "model.keras"), rows, k=100)
    np.testing.assert_allclose(live.filter(user="ann")["score"][:5], table["score"], atol=1e-5)
    assert len(live) == 81 * 61 - len(rows)  # every item that a user lacks, and nothing else
    assert live.filter(user="9", item="novel")["rank"].item() < 20


def test_another_catalogue_is_refused(run, cli, tmp_path):
    (tmp_path / "train.tsv").write_text("user\titem\n1\tfilm\n")
    status, _, error = cli(
        "predict", f"--model={run}", f"--data={tmp_path}", f"--output={tmp_path}/o"
    )
    assert status == 1 and "cannot transfer" in error


@pytest.mark.parametrize("conv", ["sage", "gat"])
def test_each_layer_learns(taken, conv):
    assert train_recommender(taken, conv=conv, **QUICK).metrics["test"]["recall@10"] > 0.7


def task_of(train, test):
    train, test = (
        pl.DataFrame([*map(list, rows)], ["user", "item"], orient="row") for rows in (train, test)
    )
    settings = LinkSettings(k=1, valid_share=0)
    return RecommendationTask(UserItems(train=train, test=test), settings, RECOMMENDATION[1])


def test_strangers_in_the_test_are_misses_and_never_reach_the_model():
    # x is the most popular item. User c finds it but not the unknown w; d is unknown; a has x.
    task = task_of(["ax", "bx", "by", "cz"], ["cx", "cw", "dx", "ax"])
    assert task.graph.items.to_list() == ["x", "y", "z"] and len(task.graph.users) == 3
    assert task.report(task.build_model())["baselines"]["popularity"]["recall@1"] == 0.25


def test_bad_tables_are_refused():
    with pytest.raises(InputError, match=r"no item of test \(.*9.*\) is in train"):
        task_of(["ax", "bx", "by"], ["a9"])
    with pytest.raises(InputError, match="needs the columns user and item"):
        train_recommender(pd.DataFrame({"who": [1], "what": [2]}))
