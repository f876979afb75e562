"""The trained function model, through its export."""

import dataclasses
import json
import subprocess
import sys

import keras
import numpy as np
import polars as pl
import pytest
import tensorflow as tf

from tfgraph.errors import InputError
from tfgraph.proteins.metrics import cafa_scores, mean_fmax
from tfgraph.proteins.model.combiner import combine, make_combiner
from tfgraph.proteins.model.evidence import FEATURES
from tfgraph.proteins.model.signatures import load_function_model
from tfgraph.proteins.organism import read_organism
from tfgraph.proteins.predictor import FunctionPredictor
from tfgraph.proteins.protocol import hide_annotations


@pytest.fixture(scope="module")
def predictor(function_run):
    return FunctionPredictor(function_run)


@pytest.fixture(scope="module")
def unseen(simulated):
    return read_organism(simulated[0][3])


@pytest.fixture(scope="module")
def serve(function_run):
    saved = tf.saved_model.load(function_run / "saved_model" / "1")

    def call(**lists):
        signature = saved.signatures["serving_default"]
        specs = signature.structured_input_signature[1]
        outputs = signature(**{k: tf.constant(lists.get(k, []), s.dtype) for k, s in specs.items()})
        return as_dict(outputs)

    return call


def as_dict(outputs):
    rows = zip(*(np.asarray(outputs[key]) for key in ("proteins", "terms", "scores")), strict=True)
    return {
        (protein.decode(), term.decode()): float(score)
        for protein, terms, scores in rows
        for term, score in zip(terms, scores, strict=True)
        if score > 0.05  # clear of the lowest score kept, where rounding decides
    }


def named_lists(organism):
    ids = organism.proteins
    lists = {
        "sources": ids[organism.sources],
        "targets": ids[organism.targets],
        "weights": organism.weights,
        "domain_proteins": ids[organism.domains["protein"]],
        "domains": organism.domains["domain"],
        "known_proteins": ids[organism.annotations["protein"]],
        "known_terms": organism.annotations["term"],
    }
    return {name: np.asarray(values).tolist() for name, values in lists.items()}


def fmax(predictor, given, organism, rows):
    scores, truth = predictor.predict(given).scores, organism.truth(predictor.ontology)
    return mean_fmax(cafa_scores(scores[rows], truth[rows], predictor.ontology))


def test_the_run_folder_is_whole_and_the_model_beats_the_baselines(function_run):
    names = {path.name for path in function_run.iterdir()}
    assert names == {
        *["model.keras", "saved_model", "metrics.json", "flags.txt", "tensorboard", "checkpoints"]
    }
    metrics = json.loads((function_run / "metrics.json").read_text())
    none, half = (metrics["organisms"]["delta"][setting] for setting in ("none", "half"))
    assert metrics["test"]["fmax"] == none["tfgraph"]["fmax"] > none["domain vote"]["fmax"] + 0.05
    assert half["tfgraph"]["fmax"] > max(none["tfgraph"]["fmax"], half["neighbour vote"]["fmax"])


def test_no_term_scores_above_its_parent(predictor, unseen):
    scores, ontology = predictor.predict(unseen).scores.toarray(), predictor.ontology
    children, parents = ontology.parents.nonzero()
    inner = ~ontology.is_root[parents]
    assert (scores[:, children[inner]] <= scores[:, parents[inner]]).all()
    assert 0 < scores.max() <= 1 and not scores[:, ontology.is_root].any()


@pytest.mark.parametrize("seed", range(4))
def test_a_proteins_own_annotations_never_feed_its_score(predictor, unseen, seed):
    random = np.random.default_rng(seed)
    protein, donor = random.choice(unseen.annotations["protein"].unique().sort(), 2, replace=False)
    others = unseen.annotations.filter(pl.col("protein") != protein)
    borrowed = unseen.annotations.filter(protein=donor).with_columns(
        protein=pl.lit(protein, pl.Int32)
    )
    own, without, swapped = (
        predictor.predict(dataclasses.replace(unseen, annotations=annotations)).scores.toarray()
        for annotations in (unseen.annotations, others, pl.concat([others, borrowed]))
    )
    np.testing.assert_allclose(own[protein], without[protein], atol=1e-4)
    np.testing.assert_allclose(own[protein], swapped[protein], atol=1e-4)
    assert np.abs(own - without).max() > 1e-3  # they do feed its neighbours'


def test_each_kind_of_evidence_works_alone(predictor, unseen, function_run):
    metrics = json.loads((function_run / "metrics.json").read_text())
    floor = metrics["organisms"]["delta"]["half"]["term frequency"]["fmax"] + 0.1
    half, scored = hide_annotations(unseen, "half")
    none, rows = hide_annotations(unseen, "none")[0], np.flatnonzero(scored)
    no_edges = {name: getattr(unseen, name)[:0] for name in ("sources", "targets", "weights")}
    assert fmax(predictor, dataclasses.replace(none, **no_edges), unseen, rows) > floor
    assert (
        fmax(predictor, dataclasses.replace(half, domains=half.domains.clear()), unseen, rows)
        > floor
    )
    only_others = none.domains.filter(~pl.col("protein").is_in(rows.tolist()))
    assert (
        fmax(predictor, dataclasses.replace(none, domains=only_others), unseen, rows) > floor - 0.05
    )
    with pytest.raises(InputError, match="nothing to predict from"):
        predictor.predict(dataclasses.replace(none, domains=none.domains.clear()))


def test_a_term_that_the_gnn_does_not_know_can_be_predicted(predictor, serve):
    rarest = predictor.ontology.terms[predictor.catalogue.ranked[-1]]
    assert predictor.settings["gnn_terms"] < len(predictor.catalogue.ranked)
    partners = list("bcdefg")
    scores = serve(
        sources=["a"] * 6,
        targets=partners,
        domain_proteins=["a", *partners],
        domains=["NEW"] * 7,
        known_proteins=partners,
        known_terms=[rarest] * 6,
    )
    assert scores["a", rarest] > 0.2


def test_the_export_keras_and_the_predictor_agree(predictor, serve, unseen, function_run):
    lists = named_lists(unseen)
    served, matrix = serve(**lists), predictor.predict(unseen).scores.todok()
    ids, terms = unseen.proteins, predictor.ontology.terms
    direct = {(ids[p], terms[t]): score for (p, t), score in matrix.items() if score > 0.05}
    assert served == pytest.approx(direct, abs=1e-4)
    saved = keras.saving.load_model(function_run / "model.keras")
    assert as_dict(saved(lists)) == pytest.approx(served, abs=1e-5)
    for pair in zip(load_function_model(function_run).weights, saved.weights, strict=True):
        np.testing.assert_array_equal(*pair)
    few = terms[predictor.catalogue.ranked[[0, 20, 50]]]
    expected = matrix.tocsr()[:, predictor.ontology.index(few)].toarray()
    np.testing.assert_allclose(predictor.scores_for(unseen, few), expected, atol=1e-5)


def test_the_export_cleans_its_input(serve, unseen):
    clean = named_lists(unseen)
    messy = {name: values[::-1] * 2 for name, values in clean.items()}
    loner = clean["sources"][0]
    messy["sources"], messy["targets"] = [*messy["targets"], loner], [*messy["sources"], loner]
    messy["weights"] = [1000 * weight for weight in (*messy["weights"], 0.5)]
    messy["domains"] = [f"{domain}.28" for domain in messy["domains"]]
    messy["known_proteins"].append(loner)
    messy["known_terms"].append("GO:9999999")
    assert serve(**messy) == pytest.approx(serve(**clean), abs=1e-3)


def test_unknown_domains_are_counted(predictor, unseen):
    extra = pl.DataFrame({"protein": [0], "domain": ["ZZ"]}, unseen.domains.schema)
    new = set(unseen.domains["domain"]) - set(predictor.catalogue.domains)
    notes = predictor.predict(
        dataclasses.replace(unseen, domains=pl.concat([unseen.domains, extra]))
    ).notes
    assert f"{len(new) + 1} domains not recognised" in " ".join(notes)


@pytest.mark.parametrize(
    ("lists", "cause"),
    [
        ({"sources": ["a", "b"], "targets": ["b"]}, "equally long"),
        ({"sources": ["a"], "targets": ["b"], "weights": [np.nan]}, "finite"),
        ({"sources": ["a"], "targets": ["b"], "weights": [1, 2]}, "one value an edge"),
        ({"domain_proteins": ["a"]}, "`domains` must be equally long"),
        ({"known_terms": ["GO:0000001"]}, "`known_terms` must be equally long"),
    ],
)
def test_the_export_refuses_unsound_lists(serve, lists, cause):
    with pytest.raises(tf.errors.InvalidArgumentError, match=cause):
        serve(**lists)


ALONE = """
import sys, tensorflow as tf
saved = tf.saved_model.load(sys.argv[1])
for size in (0, 1, 11, 500):
    ids = tf.constant([str(i) for i in range(size)], tf.string)
    none = ids[:0]
    result = saved.signatures["serving_default"](
        sources=ids, targets=ids[::-1], weights=tf.zeros([0]),
        domain_proteins=none, domains=none, known_proteins=none, known_terms=none,
    )
    assert result["terms"].shape == result["scores"].shape and len(result["proteins"]) == size
    assert len(result["scores"]) == size and tf.reduce_all(result["scores"][:, 0] > 0)
assert "tfgraph" not in sys.modules
"""


def test_the_export_runs_on_any_size_with_tensorflow_alone(function_run):
    subprocess.run([sys.executable, "-c", ALONE, function_run / "saved_model" / "1"], check=True)


@pytest.mark.parametrize("pairs", [0, 1, 256, 257])
def test_rounding_the_combiners_rows_changes_no_score(pairs):
    combiner, features = make_combiner(), tf.random.stateless_normal([pairs, FEATURES], [0, 0])
    expected = 1 / (1 + np.exp(-combiner(features).numpy().mean(axis=1)))
    np.testing.assert_allclose(combine(combiner, features), expected, atol=1e-6, strict=True)
