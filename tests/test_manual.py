"""Runs the manual's Python and its `tfgraph` commands, on small files under the names it uses."""

import re
import shlex
import shutil
from pathlib import Path

import keras
import networkx as nx
import numpy as np
import pytest
import tensorflow as tf

import tfgraph
from tfgraph.training.node import train_nodes

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These need the network, a server, or another program's output. Each has tests of its own.
NOT_RUN = re.compile(r"taxon=|embed_sequences|tfgraph serve|--server|TF_CONFIG|--data=records")
ORGANISMS = ["human", "mouse", "rat", "arabidopsis", "ecoli", "bsubtilis", "yeast", "fly"]


def blocks(page, *languages):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [code for language, code in found if language in languages]


def runnable_lines(code):
    return [line for line in code.replace("\\\n", " ").splitlines() if not NOT_RUN.search(line)]


def commands(page):
    lines = [line for code in blocks(page, "", "sh") for line in runnable_lines(code)]
    ours = [line.replace("$O/", "") for line in lines if line.startswith("tfgraph ")]
    return [shlex.split(line, comments=True)[1:] for line in ours]


@pytest.fixture(scope="module")
def files(simulated, tmp_path_factory):
    folder, (organisms, ontology) = tmp_path_factory.mktemp("manual"), simulated
    random = np.random.default_rng(0)
    for seed, name in enumerate(["cora", "another_graph", "large"]):
        (graph := folder / name).mkdir()
        edges = nx.planted_partition_graph(3, 20, 0.4, 0.02, seed=seed).edges
        np.savetxt(graph / "edges.tsv", edges, "%d", "\t", header="source\ttarget", comments="")
        labels = [(node, node // 20) for node in range(60)]
        np.savetxt(graph / "labels.tsv", labels, "%d", "\t", header="node\tlabel", comments="")
        np.save(graph / "features.npy", random.normal(size=(60, 4)))
    for name in ("PROTEINS", "new_graphs"):
        (graphs := folder / name).mkdir()
        np.savetxt(graphs / "X_A.txt", np.arange(1, 81).reshape(40, 2), "%d", ", ")
        np.savetxt(graphs / "X_graph_indicator.txt", np.arange(80) // 2 + 1, "%d")
        np.savetxt(graphs / "X_graph_labels.txt", np.arange(40) % 2, "%d")

    for index, name in enumerate([*ORGANISMS, "my_organism", "organisms/one"]):
        shutil.copytree(organisms[index % 4], folder / name)
    # The shipped model, which these two meet, knows only real terms and domains.
    for name in ("my_organism", "organisms/one"):
        gaf, domains = folder / name / "annotations.gaf", folder / name / "domains.tsv"
        gaf.write_text(gaf.read_text().replace("GO:9900019", "GO:0004672"))
        domains.write_text(domains.read_text().replace("PF90000", "PF00069"))
    for original, names in {
        ontology: ["go-basic.obo"],
        organisms[3] / "network.txt": ["links.txt", "4932.protein.links.v12.0.txt.gz"],
        organisms[3] / "domains.tsv": ["pfam.tsv", "uniprot.tsv"],
        organisms[3] / "annotations.gaf": ["known.gaf", "sgd.gaf.gz"],
    }.items():
        for name in names:
            shutil.copy(original, folder / name)
    (folder / "4932.protein.aliases.v12.0.txt.gz").write_text("DEL00000\tother_name\n")
    (folder / "yeast.tsv").write_text("DEL00000\tGO:9900019\t0.9\n")
    return folder


@pytest.fixture
def in_copy(files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "here"))


@pytest.mark.parametrize("page", [*filter(commands, PAGES)], ids=lambda page: page.stem)
def test_the_commands_run(page, in_copy, cli):
    for words in commands(page):
        if words[0] == "train":
            words += ["--epochs=2", "--overwrite"] + ["--folds=2"] * (words[1] in "function graph")
            words += ["--ontology=go-basic.obo"] * any("--ontology" in word for word in words)
        status, output, error = cli(*words)
        assert status == 0 and output, (words, error)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.stem
)
def test_the_python_runs(page, in_copy, request):
    sources, targets, features = [0, 1, 2], [1, 2, 3], np.eye(4, dtype="float32")
    graph, labels = tfgraph.from_edges(sources, targets, features=features), np.array([0, 0, 1, 1])
    if page.stem == "serving":
        train_nodes(graph, labels, split=([0, 3], [1], [2]), epochs=1, output="run")
    elif page.stem == "predicting-function":
        Path("run").symlink_to(request.getfixturevalue("function_run"))
    # What a page takes the reader to have already.
    names = {"sources": sources, "targets": targets, "features": features, "x": features}
    names |= {"labels": labels, "train_mask": np.ones(4), "other_graph": graph}
    names |= {"tf": tf, "keras": keras}
    given = set(names)
    for code in blocks(page, "python"):
        exec("\n".join(runnable_lines(code)), names)
    assert names.keys() - given - {"__builtins__"}
