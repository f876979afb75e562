"""Models go through all of Keras's doors with GraphTensors."""

import gc
import os
import subprocess
import sys

import keras
import numpy as np
import pytest
import tensorflow as tf

import tfgraph
from tests.layers.test_contract import assert_close
from tfgraph import layers, models
from tfgraph.graphs.batching import dataset_of

LOSS = keras.losses.SparseCategoricalCrossentropy(from_logits=True)


def communities(seed, size=60):
    """Two groups that the edges show clearly and the features only faintly."""
    random = np.random.default_rng(seed)
    labels = np.arange(size) % 2
    sources = random.integers(size, size=6 * size)
    targets = (sources + 2 * random.integers(size, size=6 * size)) % (size - size % 2 or 1)
    features = random.normal(size=(size, 4)) + labels[:, None] - 0.5
    return tfgraph.from_edges(sources, targets, features=features), labels


@pytest.mark.parametrize("kind", [models.GCN, models.GraphSAGE, models.GAT])
def test_fit_predict_and_save(kind, tmp_path):
    keras.utils.set_random_seed(0)
    (graph, labels), (other, other_labels) = communities(0), communities(1, 80)
    train = np.arange(60) < 40
    model = kind(hidden=8, outputs=2, layers=2, dropout=0.1)
    model.compile(keras.optimizers.Adam(0.03), LOSS, weighted_metrics=["accuracy"])
    # The masked labels are wrong, so learning from them would show.
    given = np.where(train, labels, 1 - labels)
    valid = graph, labels, ~train
    history = model.fit(
        graph, given, sample_weight=train, epochs=30, validation_data=valid, verbose=0
    )
    assert history.history["val_accuracy"][-1] >= 0.9
    logits = model.predict(other)
    assert np.mean(logits.argmax(1) == other_labels) >= 0.9
    assert_close(model.evaluate(other, other_labels, verbose=0)[0], LOSS(other_labels, logits))
    model.save(tmp_path / "m.keras")
    loaded = keras.saving.load_model(tmp_path / "m.keras")
    assert_close(loaded(other), logits)
    assert int(loaded.optimizer.iterations) == 30


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("kind", [models.GCN, models.GraphSAGE])
def test_the_shortcuts_of_fit_change_no_weight(kind, directed, monkeypatch):
    """`fit` aggregates features once, reuses a symmetric matrix and compiles dense stretches."""
    monkeypatch.setattr("tfgraph.ops.xla.WORTH_COMPILING", 0)
    random = np.random.default_rng(0)
    edges, x, y = random.integers(9, size=(2, 30)), random.normal(size=(9, 3)), np.arange(9) % 2
    graph = tfgraph.from_edges(*edges, features=x, weights=random.random(30), directed=directed)
    model = kind(hidden=4, outputs=2)
    with tf.GradientTape() as tape:
        loss = LOSS(y, model(graph))
    gradients = tape.gradient(loss, model.trainable_weights)
    expected = [w - g for w, g in zip(model.trainable_weights, gradients, strict=True)]
    model.compile(keras.optimizers.SGD(1.0), LOSS)
    model.fit(graph, y, verbose=0)
    for pair in zip(model.trainable_weights, expected, strict=True):
        assert_close(*pair)


def test_the_whole_step_under_xla_matches_the_csr_path():
    graph, labels = communities(0)
    padded, _ = tfgraph.pad(graph, nodes=64, edges=1024)
    weights = []
    for compiled, data, count in ((False, graph, 60), (True, padded, 64)):
        keras.utils.set_random_seed(0)
        model = models.GAT(hidden=4, outputs=2, heads=2, dropout=0.5)
        model.compile("sgd", type(LOSS)(True, reduction="sum"), jit_compile=compiled)
        model.fit(
            data, np.resize(labels, count), sample_weight=np.arange(count) < 60, epochs=2, verbose=0
        )
        weights.append(model.trainable_weights)
    for pair in zip(*weights, strict=True):
        assert_close(*pair, 1e-4)


def test_predictions_on_many_sizes_trace_once_and_keep_nothing():
    from tfgraph.ops.constants import _REMEMBERED

    model, before = models.GAT(hidden=4, outputs=2, heads=2), len(_REMEMBERED)
    model(communities(0)[0])
    for size in range(2, 42):
        assert model.predict(communities(size, size)[0]).shape == (size, 2)
    assert model._steps().predict.shared.function.experimental_get_tracing_count() == 1
    gc.collect()
    assert len(_REMEMBERED) <= before + 2


def functional():
    inputs = tfgraph.Input(4)
    pooled = layers.Readout("mean")(layers.SAGEConv(4, activation="relu")(inputs))
    return tfgraph.Model(inputs, keras.layers.Dense(2)(pooled))


@keras.saving.register_keras_serializable("tests")
class Subclassed(tfgraph.Model):
    def __init__(self, **kwargs):
        super().__init__(**kwargs)
        self.conv, self.head, self.readout = (
            layers.GCNConv(4),
            keras.layers.Dense(2),
            layers.Readout(),
        )

    def call(self, graph):
        states = self.head(tfgraph.node_states(self.conv(graph)))
        return self.readout(tfgraph.with_states(graph, states))


@pytest.mark.parametrize("make", [functional, Subclassed])
def test_users_own_models_on_a_dataset(make, tmp_path):
    graphs, labels = [communities(seed, 4 + 3 * seed)[0] for seed in range(5)], np.arange(5) % 2
    examples = tf.data.Dataset.zip(dataset_of(graphs), tf.data.Dataset.from_tensor_slices(labels))
    model = make()
    model.compile(keras.optimizers.Adam(0.05), LOSS)
    losses = model.fit(examples.batch(2), epochs=5, verbose=0).history["loss"]
    assert losses[-1] < losses[0]
    alone = np.concatenate([model(graph) for graph in graphs])
    assert_close(model.predict(dataset_of(graphs).batch(2), verbose=0), alone)
    assert_close(model.evaluate(examples.batch(2), verbose=0), LOSS(labels, alone))
    model.save(tmp_path / "m.keras")
    assert_close(keras.saving.load_model(tmp_path / "m.keras").predict(graphs[0]), alone[:1])
    model.export(tmp_path / "export")
    exported = tf.saved_model.load(tmp_path / "export")
    served = exported.serve(np.ones((2, 4), "f"), [0], [1])
    assert_close(served["outputs"], model(tfgraph.from_edges([0], [1], features=np.ones((2, 4)))))


@pytest.mark.parametrize("equal_sizes", [False, True])
def test_batches_of_graphs_with_a_label_for_each_node(equal_sizes):
    pairs = [communities(seed, 6 if equal_sizes else 6 + 2 * seed) for seed in range(3)]
    graphs, labels = zip(*pairs, strict=True)
    rows = tf.data.Dataset.from_generator(
        lambda: labels, output_signature=tf.TensorSpec([None], tf.int64)
    )
    examples = tf.data.Dataset.zip(dataset_of(graphs), rows)
    model = models.GCN(4, 2)
    model.compile("adam", LOSS)
    loss = model.evaluate(examples.batch(2) if equal_sizes else examples.ragged_batch(2), verbose=0)
    assert_close(loss, LOSS(np.concatenate(labels), model(tfgraph.batch(graphs))))


@pytest.mark.parametrize("half", ["mixed_bfloat16", "mixed_float16"])
def test_half_precision_trains_and_its_metrics_are_exact(half):
    graph, labels = communities(0, 100_000)
    model = models.GraphSAGE(4, 2, dtype=half)
    model.compile("adam", LOSS, metrics=["accuracy"])
    model.fit(graph, labels, epochs=2, verbose=0)
    logits = model(graph).numpy()
    loss, accuracy = model.evaluate(graph, labels, verbose=0)
    assert_close(
        [loss, accuracy], [LOSS(labels, logits), np.mean(logits.argmax(1) == labels)], 1e-3
    )


ALONE = """
import sys, numpy as np, tensorflow as tf
exported = tf.saved_model.load(sys.argv[1] + "/export")
for size in (1, 11, 500):
    case = np.load(f"{sys.argv[1]}/{size}.npz")
    result = exported.serve(case["x"], *case["edges"])["outputs"]
    np.testing.assert_allclose(result, case["expected"], atol=1e-5)
assert "tfgraph" not in sys.modules
"""


def test_an_export_runs_on_any_size_with_tensorflow_alone(tmp_path):
    model = models.GAT(8, 3, layers=3, heads=2, residual=True, normalize=True)
    model(communities(0, 10)[0])
    model.export(tmp_path / "export")
    random = np.random.default_rng(0)
    for size in (1, 11, 500):
        x = random.normal(size=(size, 4)).astype(np.float32)
        edges = random.integers(size, size=(2, 3 * size - 3), dtype=np.int32)
        expected = model(tfgraph.from_edges(*edges, features=x))
        np.savez(tmp_path / f"{size}.npz", x=x, edges=edges, expected=expected)
    subprocess.run([sys.executable, "-c", ALONE, tmp_path], check=True)


@pytest.mark.parametrize(
    "imports",
    ["tfgraph, tensorflow_gnn, keras, tensorflow", "tensorflow, keras, tfgraph, tensorflow_gnn"],
)
def test_any_import_order_gives_keras_3(imports, tmp_path):
    model = models.GCN(4, 2)
    model(communities(0)[0])
    model.save(tmp_path / "m.keras")
    script = f"""
import {imports}
model = keras.saving.load_model({str(tmp_path / "m.keras")!r})
assert tensorflow.keras.version().startswith("3.") and isinstance(model, keras.Model)
graph = tfgraph.from_edges([0], [1], features=[[1.0] * 4] * 2)
assert isinstance(graph, tensorflow_gnn.GraphTensor) and model(graph).shape == (2, 2)
"""
    environment = {k: v for k, v in os.environ.items() if k != "TF_USE_LEGACY_KERAS"}
    subprocess.run([sys.executable, "-c", script], check=True, env=environment)
