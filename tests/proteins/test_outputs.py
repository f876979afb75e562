import dataclasses
import gzip

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array

from tfgraph.errors import InputError
from tfgraph.proteins.outputs import write_predictions
from tfgraph.proteins.predictions import Predictions
from tfgraph.settings.prediction import OutputSettings


@pytest.fixture
def predictions(abc, organism_of):
    organism = organism_of(
        ["007", "nan", "=1+1"],
        edges=[(0, 1, 0.7)],
        annotations=[(1, "GO:C"), (2, "GO:B")],
        names=["ADH1", "", "<b>&\x01"],
    )
    scores = np.zeros((3, len(abc.terms)), np.float32)
    scores[:, abc.index(["GO:A", "GO:B", "GO:C"])] = [
        [0.80004, 0.9, 0.8],
        [0.6, 0.004, 0.25],
        [0.3, 0, 0],
    ]
    return Predictions(organism, abc, csr_array(scores), organism.truth(abc))


def lines(predictions, path, **settings):
    write_predictions(predictions, path, OutputSettings(**settings))
    return [line.split("\t") for line in path.read_text().splitlines()]


def test_tsv_leaves_out_what_adds_nothing_and_marks_the_known(predictions, tmp_path):
    assert lines(predictions, tmp_path / "out.txt") == [
        ["protein", "protein_name", "term", "term_name", "aspect", "score", "known"],
        ["007", "ADH1", "GO:B", "GO:B", "function", "0.9", "false"],
        ["007", "ADH1", "GO:C", "GO:C", "function", "0.8", "false"],
        ["nan", "", "GO:A", "GO:A", "function", "0.6", "true"],
        ["nan", "", "GO:C", "GO:C", "function", "0.25", "true"],
        ["'=1+1", "<b>&\x01", "GO:A", "GO:A", "function", "0.3", "false"],
    ]


def test_lowest_shortens_the_table(predictions, tmp_path):
    scores = [row[5] for row in lines(predictions, tmp_path / "out.tsv", lowest=0.6)]
    assert scores == ["score", "0.9", "0.8", "0.6"]


def test_cafa_has_ancestors_and_no_header(predictions, tmp_path):
    found = lines(predictions, tmp_path / "out.tsv", format="cafa")
    assert found[:3] == [["007", "GO:B", "0.9"], ["007", "GO:A", "0.8"], ["007", "GO:C", "0.8"]]
    assert found == lines(predictions, tmp_path / "out.cafa")


def test_cafa_keeps_500_terms_a_protein_and_aspect(ontology_of, organism_of, tmp_path):
    wide = {f"GO:1{n:06}": [] for n in range(600)}
    ontology = ontology_of({"molecular_function": wide, "biological_process": {"GO:P": []}})
    scores = csr_array(np.float32([~ontology.is_root * np.linspace(0.9, 0.1, 604)]))
    predictions = Predictions(organism_of(["p"]), ontology, scores, scores > 1)
    assert [row[1] for row in lines(predictions, tmp_path / "o.cafa")] == [*[*wide][:500], "GO:P"]


def test_parquet_keeps_text_as_it_is(predictions, tmp_path):
    write_predictions(predictions, tmp_path / "out.parquet")
    table = pd.read_parquet(tmp_path / "out.parquet")
    assert table["protein"].tolist() == ["007", "007", "nan", "nan", "=1+1"]
    assert table["score"].tolist() == [0.9, 0.8, 0.6, 0.25, 0.3]


def test_gmt_joins_confident_and_known_proteins(predictions, tmp_path):
    assert lines(predictions, tmp_path / "out.gmt", confident=0.5) == [
        ["GO:A", "GO:A", "007", "nan"],
        ["GO:B", "GO:B", "007", "'=1+1"],
        ["GO:C", "GO:C", "007", "nan"],
    ]


def test_graphml(predictions, tmp_path):
    write_predictions(predictions, tmp_path / "out.graphml")
    graph = nx.read_graphml(tmp_path / "out.graphml")
    assert list(graph.edges(data="weight")) == [("007", "nan", 0.7)]
    assert graph.nodes["007"] == {
        "name": "007",
        "label": "ADH1",
        "function_best": "GO:B",
        "function_best_score": 0.9,
        "function_terms": "GO:B|GO:C",
        "function_names": "GO:B|GO:C",
        "function_scores": "0.9|0.8",
        "function_known": "false|false",
    }
    assert graph.nodes["nan"]["function_known"] == "true"
    assert graph.nodes["=1+1"]["label"] == "<b>&\\x01"


@pytest.mark.parametrize("format", ["tsv", "cafa", "parquet", "gmt", "graphml"])
def test_nothing_predicted_is_still_a_file(predictions, tmp_path, format):
    nothing = csr_array(predictions.scores.shape, dtype=np.float32)
    empty = dataclasses.replace(predictions, scores=nothing, known=nothing > 0)
    write_predictions(empty, tmp_path / f"out.{format}")
    assert [path.name for path in tmp_path.iterdir()] == [f"out.{format}"]


def test_a_name_that_promises_another_format_is_refused(predictions, tmp_path):
    with pytest.raises(InputError, match="the formats are"):
        write_predictions(predictions, tmp_path / "out.xlsx")


@pytest.mark.parametrize("name", ["out.tsv", "out.tsv.gz", "out.cafa", "out.parquet", "out.gmt"])
def test_writing_in_blocks_changes_nothing(predictions, name, tmp_path, monkeypatch):
    def written(folder):
        write_predictions(predictions, path := tmp_path / folder / name)
        if name.endswith("parquet"):
            return pd.read_parquet(path).to_csv()
        return gzip.decompress(path.read_bytes()) if name.endswith("gz") else path.read_bytes()

    whole = written("whole")
    monkeypatch.setattr("tfgraph.proteins.predictions._BLOCK_PROTEINS", 1)
    assert whole and written("blocks") == whole
