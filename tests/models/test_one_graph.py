"""The methods of a model, on one GraphTensor, do what Keras's own loops would, by a shorter way."""

import gc
import weakref

import keras
import numpy as np
import pytest
import scipy.sparse
import tensorflow as tf

import tfgraph
from tests.layers.test_contract import assert_close
from tests.models.test_keras import LOSS, communities
from tfgraph import models
from tfgraph.ops.constants import _REMEMBERED

THROUGH_KERAS = {"steps_per_epoch": 1}


@pytest.fixture
def as_if_large(monkeypatch):
    monkeypatch.setattr("tfgraph.ops.xla.WORTH_COMPILING", 0)


def compiled(kind=models.GCN, loss=LOSS, **options):
    keras.utils.set_random_seed(0)
    model = kind(8, 2, dropout=0.3)
    model.compile(keras.optimizers.Adam(0.05), loss, weighted_metrics=["accuracy"], **options)
    return model


class Recorder(keras.callbacks.Callback):
    def __init__(self):
        super().__init__()
        self.calls = []
        for stage in ("train", "test", "epoch", "train_batch", "test_batch"):
            for name in (f"on_{stage}_begin", f"on_{stage}_end"):
                setattr(self, name, lambda *args, name=name, **kw: self.note(name, *args, **kw))

    def note(self, name, *arguments, logs=None):
        if logs is None and arguments and isinstance(arguments[-1], dict):
            *arguments, logs = arguments
        self.calls.append((name, tuple(arguments), {k: round(v, 4) for k, v in logs.items()}))


def test_callbacks_see_what_they_would_in_keras():
    graph, labels = communities(0)
    train, seen = np.arange(60) < 40, []
    for route in ({}, THROUGH_KERAS):
        model, recorder = compiled(), Recorder()
        history = model.fit(
            graph,
            labels,
            sample_weight=train,
            validation_data=(graph, labels, ~train),
            validation_freq=2,
            initial_epoch=1,
            epochs=9,
            callbacks=[recorder, keras.callbacks.EarlyStopping("loss", min_delta=9, patience=4)],
            verbose=0,
            **route,
        )
        seen.append((recorder.calls, history.epoch, history.params, sorted(history.history)))
    assert seen[0] == seen[1]
    assert seen[0][1] == [1, 2, 3, 4, 5]


def test_keras_own_callbacks_work(as_if_large, tmp_path):
    (graph, labels), model = communities(0), compiled()
    callbacks = [
        keras.callbacks.TensorBoard(tmp_path / "logs", histogram_freq=1),
        keras.callbacks.ModelCheckpoint(tmp_path / "{epoch}.keras"),
        keras.callbacks.LearningRateScheduler(lambda epoch: 0.1 if epoch < 2 else 0.0),
    ]
    model.fit(graph, labels, validation_data=(graph, labels), epochs=3, callbacks=callbacks)
    first, second = (keras.saving.load_model(tmp_path / f"{epoch}.keras") for epoch in (1, 2))
    np.testing.assert_array_equal(second(graph), model(graph))
    assert not np.allclose(first(graph), second(graph))
    assert {path.name for path in (tmp_path / "logs").iterdir()} == {"train", "validation"}


def test_backup_and_restore_resumes(tmp_path):
    class Interrupt(keras.callbacks.Callback):
        def on_epoch_begin(self, epoch, logs=None):
            if epoch == 2:
                raise KeyboardInterrupt

    (graph, labels), model = communities(0), compiled()
    backup = keras.callbacks.BackupAndRestore(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        model.fit(graph, labels, epochs=4, callbacks=[backup, Interrupt()], verbose=0)
    assert model.fit(graph, labels, epochs=4, callbacks=[backup], verbose=0).epoch == [2, 3]


@pytest.mark.parametrize(
    ("kind", "jit_compile", "sparse"),
    [
        (models.GCN, "auto", True),
        (models.GraphSAGE, False, True),
        (models.GraphSAGE, True, False),
        (models.GAT, "auto", False),
    ],
)
def test_compiled_steps_train_the_weights_that_keras_would(kind, jit_compile, sparse, monkeypatch):
    graph, labels = communities(0)
    if sparse:
        states = scipy.sparse.csr_array(np.maximum(tfgraph.node_states(graph), 0))
        graph = tfgraph.with_states(graph, states)
    options = {"epochs": 3, "verbose": 0, "validation_data": (graph, labels)}
    plain = compiled(kind)
    expected = plain.fit(graph, labels, **options, **THROUGH_KERAS).history
    monkeypatch.setattr("tfgraph.ops.xla.WORTH_COMPILING", 0)
    model = compiled(kind, jit_compile=jit_compile)
    for name, values in model.fit(graph, labels, **options).history.items():
        assert_close(values, expected[name], 1e-4)
    assert model._steps().train.own[graph].whole == bool(jit_compile)
    assert_close(model.predict(graph), plain(graph), 1e-3)


def test_evaluate_and_single_batches_return_what_keras_does(as_if_large):
    (graph, labels), mask = communities(0), np.arange(60) % 3 / 2
    plain = compiled(run_eagerly=True)
    plain(graph)
    model = compiled()
    for method in ("train_on_batch", "test_on_batch"):
        for _ in range(3):  # by the shared step, and then by the graph's own
            results = (getattr(m, method)(graph, labels, mask) for m in (model, plain))
            assert_close(*results, 1e-4)
    seen = []
    for each in (model, plain):
        recorder = Recorder()
        scores = each.evaluate(graph, labels, callbacks=[recorder], return_dict=True, verbose=0)
        seen.append(({name: round(score, 4) for name, score in scores.items()}, recorder.calls))
    assert seen[0] == seen[1]


@pytest.mark.parametrize("units", [1, 16])
def test_a_users_model_sums_its_features_once_unless_it_changes_them(units, as_if_large):
    class Own(tfgraph.Model):
        def __init__(self):
            super().__init__()
            self.conv, self.head = tfgraph.layers.SAGEConv(units), keras.layers.Dense(2)

        def call(self, graph):
            doubled = tfgraph.with_states(graph, 2 * tfgraph.node_states(graph))
            reweighed = graph | {"degree": 3 * graph["degree"]}
            parts = [tfgraph.node_states(self.conv(each)) for each in (graph, doubled, reweighed)]
            return self.head(tf.concat(parts, 1))

    (graph, labels), trained = communities(0), []
    for options in ({"run_eagerly": True}, {}):
        keras.utils.set_random_seed(0)
        (model := Own()).compile("sgd", LOSS, **options)
        model.fit(graph, labels, epochs=3, verbose=0)
        trained.append(model.predict(graph))
    assert_close(*trained, 1e-4)
    assert any(key[0] == (tfgraph.layers.SAGEConv.aggregate, "float32") for key in _REMEMBERED)


def test_a_list_of_labels_holds_one_array_an_output():
    graph, labels = communities(0)
    inputs = tfgraph.Input(tfgraph.node_states(graph).shape[1])
    states = tfgraph.node_states(tfgraph.layers.GCNConv(4)(inputs))
    model = tfgraph.Model(inputs, [keras.layers.Dense(2)(states) for _ in range(2)])
    model.compile(keras.optimizers.SGD(0.0), [LOSS, LOSS])
    both = [labels, 1 - labels]
    expected = sum(map(LOSS, both, model(graph)))
    assert_close(model.fit(graph, both, verbose=0).history["loss"][0], expected)
    for method in (model.train_on_batch, model.test_on_batch, model.evaluate):
        assert_close(method(graph, both, return_dict=True)["loss"], expected)


def test_a_label_out_of_range_is_refused_before_it_does_harm(as_if_large):
    (graph, labels), model = communities(0), compiled()
    model.fit(graph, labels, verbose=0)
    before = model.predict(graph)
    labels += 1  # the same array, so that only its values can tell
    with pytest.raises(tf.errors.InvalidArgumentError, match="label value of 2"):
        model.fit(graph, labels, verbose=0)
    np.testing.assert_array_equal(model.predict(graph), before)


def test_a_metric_that_xla_cannot_compile(as_if_large):
    def largest(labels, logits):
        return tf.reshape(tf.numpy_function(np.max, [logits], tf.float32), [1])

    (graph, labels), model = communities(0), models.GCN(8, 2)
    model.compile("sgd", LOSS, metrics=[largest])
    expected = np.max(model(graph))
    assert_close(model.fit(graph, labels, epochs=2, verbose=0).history["largest"][0], expected)


def test_a_users_loss_keeps_its_seed(as_if_large):
    def noisy(labels, logits):
        return LOSS(labels, logits + tf.random.normal(tf.shape(logits)))

    runs = [compiled(loss=noisy).fit(*communities(0), epochs=2, verbose=0) for _ in range(2)]
    assert runs[0].history == runs[1].history


def test_a_users_layer_keeps_its_checks(as_if_large):
    class Checked(models.GCN):
        def call(self, graph, training=False):
            tf.debugging.assert_less(tf.cast(self.optimizer.iterations, tf.int32), 1, "too late")
            return super().call(graph, training)

    with pytest.raises(tf.errors.InvalidArgumentError, match="too late"):
        compiled(Checked).fit(*communities(0), epochs=2, verbose=0)


def test_new_labels_weights_and_optimizers_take_effect(as_if_large):
    (graph, labels), model = communities(0), compiled()
    for wanted in (labels, 1 - labels):
        model.fit(graph, wanted, epochs=60, verbose=0)
        assert np.mean(model.predict(graph).argmax(1) == wanted) > 0.9
    assert model._steps().train.own[graph].traces.function.experimental_get_tracing_count() == 1
    before = model(graph)
    model.compile(keras.optimizers.SGD(0.0), LOSS)
    model.fit(graph, labels, verbose=0)
    np.testing.assert_array_equal(model(graph), before)


def test_a_stream_of_graphs_is_not_compiled_one_by_one_nor_kept(as_if_large):
    model, kept = compiled(), []
    for size in range(20, 40, 2):
        graph, labels = communities(size, size)
        model.fit(graph, labels, verbose=0)
        assert_close(model.predict(graph), model(graph))
        kept.append(weakref.ref(tfgraph.pack(graph)["edges"]))
    del graph
    gc.collect()
    assert not any(edges() is not None for edges in kept)
    for steps in (model._steps().train, model._steps().predict):
        assert steps.shared.function.experimental_get_tracing_count() == 1


def test_a_graph_does_not_keep_the_models_that_it_trained(as_if_large):
    graph, labels = communities(0)
    (model := compiled()).fit(graph, labels, verbose=0)
    model = weakref.ref(model)
    gc.collect()
    assert model() is None
