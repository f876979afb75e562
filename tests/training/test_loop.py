import json

import keras
import numpy as np
import pytest
import tensorflow as tf
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
from tensorboard.plugins.hparams.metadata import parse_session_start_info_plugin_data

from tests.training.toy import NodeToy, assert_same_weights
from tfgraph.errors import InputError
from tfgraph.settings.prediction import ExplainSettings
from tfgraph.settings.training import TrainingSettings
from tfgraph.tasks.base import Share
from tfgraph.training.loop import fit
from tfgraph.training.run import train
from tfgraph.training.run_folder import RunFolder


class Stops(NodeToy):
    """Fails, as a killed process would, when asked for one epoch's batches."""

    def batches(self, epoch, share):
        if epoch == 3:
            raise KeyboardInterrupt
        return super().batches(epoch, share)


def test_steps_equal_those_of_keras_adam():
    task = NodeToy(kernel_regularizer="l2")
    settings = TrainingSettings(epochs=4, weight_decay=0.3, schedule="cosine", seed=5)
    keras.utils.set_random_seed(5)
    model = task.build_model()
    schedule = keras.optimizers.schedules.CosineDecay(0.01, 4)
    optimizer = keras.optimizers.Adam(schedule, weight_decay=0.3)
    for epoch in range(4):
        with tf.GradientTape() as tape:
            total, count = task.loss(model, *task.batches(epoch, Share()))
            loss = total / count + sum(model.losses)
        optimizer.apply(tape.gradient(loss, model.trainable_weights), model.trainable_weights)
    assert_same_weights(fit(task, settings).model.get_weights(), model.get_weights(), 1e-6)


def test_stops_early_and_returns_the_best_epoch():
    task = NodeToy(scores=[np.nan, 0.1, 0.7, 0.7, 0.2, 0.9])
    fitted = fit(task, TrainingSettings(epochs=50, patience=2, validate_every=2))
    assert (fitted.epoch, fitted.valid, len(task.validated)) == (6, {"score": 0.7}, 5)
    assert_same_weights(fitted.model.get_weights(), task.validated[2])


def test_a_later_epoch_wins_while_it_is_within_tolerance_of_the_highest():
    task = NodeToy(scores=[0.5, 0.7, 0.65, 0.61, 0.57, 0.53, 0.9])
    task.tolerance = 0.1
    fitted = fit(task, TrainingSettings(epochs=50, patience=2))
    assert (fitted.epoch, fitted.valid, len(task.validated)) == (4, {"score": 0.61}, 6)


@pytest.mark.parametrize("precision", ["float32", "mixed_float16"])
def test_a_resumed_run_ends_exactly_as_an_unbroken_one(tmp_path, precision):
    settings = TrainingSettings(epochs=6, checkpoint_seconds=0, precision=precision)
    scores = [0.1, 0.5, 0.2, 0.3, 0.1, 0.4]
    whole, rest = NodeToy(scores=scores), NodeToy(scores=scores[3:])
    unbroken = fit(whole, settings)
    with pytest.raises(KeyboardInterrupt):
        fit(Stops(scores=scores), settings, RunFolder(tmp_path, ""))
    resumed = fit(rest, settings, RunFolder(tmp_path, ""))
    assert (resumed.epoch, len(rest.validated)) == (2, 3)
    assert_same_weights(rest.validated[-1], whole.validated[-1])
    assert_same_weights(resumed.model.get_weights(), unbroken.model.get_weights())


def test_a_finished_stage_is_not_trained_again(tmp_path):
    settings = TrainingSettings(epochs=2)
    first = fit(NodeToy(), settings, RunFolder(tmp_path, ""), "fold-1")
    again = fit(task := NodeToy(), settings, RunFolder(tmp_path, ""), "fold-1")
    assert task.validated == []
    assert_same_weights(again.model.get_weights(), first.model.get_weights())


def test_a_loss_that_is_not_finite_stops_and_keeps_the_last_good_checkpoint(tmp_path):
    class Diverges(NodeToy):
        def batches(self, epoch, share):
            for graph, *rest in super().batches(epoch, share):
                yield graph | {"weights": graph["weights"] * (np.nan if epoch == 2 else 1)}, *rest

    settings = TrainingSettings(epochs=4, checkpoint_seconds=0)
    with pytest.raises(InputError, match="the loss is nan in epoch 3"):
        fit(Diverges(), settings, RunFolder(tmp_path, ""))
    saved = np.load(tmp_path / "checkpoints/train.npz")
    assert json.loads(str(saved["progress"]))["epoch"] == 2
    assert all(np.isfinite(saved[name]).all() for name in saved if name != "progress")


def test_weights_that_overflow_in_the_last_step_are_not_returned():
    with pytest.raises(InputError, match="the weights overflowed in epoch 1"):
        fit(NodeToy(), TrainingSettings(epochs=1, learning_rate=1e30, weight_decay=1e30))


def test_a_damaged_checkpoint_is_named(tmp_path):
    run = RunFolder(tmp_path, "")
    (tmp_path / "checkpoints/train.npz").write_bytes(b"PK\x03\x04 and no more")
    with pytest.raises(InputError, match=r"train\.npz: is damaged"):
        fit(NodeToy(), TrainingSettings(epochs=1), run)


@pytest.mark.parametrize("precision", ["mixed_bfloat16", "mixed_float16"])
def test_mixed_precision_learns_alike_and_returns_float32(precision):
    class Watched(NodeToy):
        def loss(self, model, batch):
            assert model.convolutions[0].dtype_policy.name == precision
            return super().loss(model, batch)

    def loss_after(task, **settings):
        model = fit(task, TrainingSettings(epochs=30, **settings)).model
        assert model.compute_dtype == keras.config.dtype_policy().name == "float32"
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        return float(loss(task.labels[0], model(task.graphs[0])))

    assert loss_after(Watched(), precision=precision) == pytest.approx(loss_after(NodeToy()), 0.02)


def test_float16_skips_steps_that_overflow_and_lowers_the_scale():
    class Steep(NodeToy):
        def loss(self, model, batch):
            total, count = super().loss(model, batch)
            return total * 1000, count

    task = Steep()
    fit(task, TrainingSettings(epochs=15, precision="mixed_float16"))
    assert_same_weights(task.validated[0], task.validated[1])
    assert not np.array_equal(task.validated[0][0], task.validated[-1][0])


def test_tensorboard_has_scalars_and_all_settings(tmp_path):
    task = NodeToy(scores=[0.25, 0.5])
    task.settings = ExplainSettings(candidates=7)
    fit(task, TrainingSettings(epochs=2), RunFolder(tmp_path, ""))
    [log] = (tmp_path / "tensorboard/train").iterdir()
    events = list(LegacyEventFileLoader(str(log)).Load())
    first, *values = [(event.step, value) for event in events for value in event.summary.value]
    settings = parse_session_start_info_plugin_data(first[1].metadata.plugin_data.content).hparams
    assert (settings["epochs"].number_value, settings["candidates"].number_value) == (2, 7)
    scores = [(step, value.simple_value) for step, value in values if value.tag == "valid/score"]
    assert scores == [(1, 0.25), (2, 0.5)]


def test_a_whole_run_on_another_file_system():
    class Reports(NodeToy):
        def report(self, model):
            return {"test": {"auc": np.float32(0.5), "r": np.nan}}

    path = "ram://tests/run"
    train(NodeToy(), TrainingSettings(epochs=1), RunFolder(path, ""))
    train(Reports(), TrainingSettings(epochs=1), RunFolder(path, "", overwrite=True))
    with tf.io.gfile.GFile(f"{path}/metrics.json") as file:
        assert json.load(file)["test"] == {"auc": 0.5, "r": None}
    assert "serving_default" in tf.saved_model.load(f"{path}/saved_model/1").signatures
    with pytest.raises(InputError, match="finished run"):
        RunFolder(path, "")
