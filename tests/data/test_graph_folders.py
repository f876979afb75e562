import numpy as np
import pytest
import scipy.sparse

from tfgraph import InputError
from tfgraph.data.graph_folders import read_data

EDGES = "source\ttarget\n0\t1\n1\t0\n10\t2\n"
TU = {
    "X_A.txt": "1, 2\n2, 1\n3, 4\n4, 3\n4, 5\n5, 4\n",
    "X_graph_indicator.txt": "1\n1\n2\n2\n2\n3\n",
    "X_graph_labels.txt": "1\n-1\n1\n",
    "X_node_labels.txt": "0\n10\n2\n2\n0\n0\n",
    "X_node_attributes.txt": "".join(f" {n}.5, -{n}\n" for n in range(6)),
}


@pytest.fixture
def read(tmp_path):
    def write_and_read(files, **options):
        for name, content in files.items():
            if isinstance(content, str):
                (tmp_path / name).write_text(content)
            elif scipy.sparse.issparse(content):
                scipy.sparse.save_npz(tmp_path / name, content)
            else:
                np.save(tmp_path / name, content)
        return read_data(tmp_path, **options)

    return write_and_read


def pairs(data):
    return sorted(zip(data.nodes[data.sources], data.nodes[data.targets], strict=True))


def test_ids_are_the_rows_of_the_features(read):
    features = scipy.sparse.random_array((12, 3), density=0.5, rng=0, format="csr")
    data = read(
        {
            "edges.tsv": EDGES,
            "features.npz": features,
            "labels.tsv": "node\tlabel\n10\t10\n11\t9\n0\tNA\n1\t\n",
            "split.tsv": "node\tsplit\n11\tTrain\n10\tval\n3\ttest\n",
        }
    )
    assert list(data.nodes) == [str(n) for n in range(12)]
    assert pairs(data) == [("0", "1"), ("2", "10")]
    np.testing.assert_allclose(data.features.toarray(), features.toarray(), rtol=1e-6)
    assert (data.labels.kind, data.labels.names) == ("single", ("9", "10"))
    assert list(np.flatnonzero(data.labels.known)) == [10, 11]
    assert list(data.labels.values[10:]) == [1, 0]
    assert [list(part) for part in vars(data.split).values()] == [[11], [10], [3]]


def test_text_ids_with_a_table_of_features(read):
    data = read(
        {
            "Edges.csv": "from,to,weight\nnan,007,2\n7,nan,3\n",
            "features.csv": "node,age,height\n7,1,2\nnan,3,4\n007,5,6\nlone,7,8\n",
            "labels.csv": "label,node\nb,7\na,7\na,lone\n",
        },
        directed=True,
    )
    assert list(data.nodes) == ["7", "nan", "007", "lone"]
    assert data.columns == ("age", "height") and data.features[2].tolist() == [5, 6]
    assert data.adjacency().toarray()[:3, :3].tolist() == [[0, 0, 0], [3, 0, 0], [0, 2, 0]]
    assert data.labels.kind == "multi"
    assert data.labels.values.tolist() == [[1, 1], [0, 0], [0, 0], [1, 0]]


def test_a_list_of_nodes_names_the_rows(read):
    files = {"edges.tsv": "a\tb\nc\tb\n", "nodes.tsv": "node\nc\nb\na\n"}
    data = read(files | {"features.npy": np.eye(3)})
    assert list(data.nodes) == ["c", "b", "a"] and pairs(data) == [("b", "a"), ("c", "b")]


@pytest.mark.parametrize(
    ("values", "target", "kind"),
    [
        ([0.5, 1, 2], "auto", "regression"),
        ([0.0, 1.0, 1.0], "auto", "single"),
        ([3, 1, 2], "auto", "single"),
        ([3, 1, 2], "numbers", "regression"),
        ([0.5, 1, 2], "classes", "single"),
        (range(40), "auto", "regression"),
    ],
)
def test_classes_or_numbers(read, values, target, kind):
    edges = "".join(f"{n}\t{n + 1}\n" for n in range(40))
    labels = "".join(f"{n}\t{value}\n" for n, value in enumerate(values))
    labels = read({"edges.tsv": edges, "labels.tsv": labels}, target=target).labels
    assert labels.kind == kind
    if kind == "regression":
        assert list(labels.values[labels.known, 0]) == list(values)


def test_tu_files(read):
    data = read(TU)
    assert list(data.sizes) == [2, 3, 1]
    assert pairs(data) == [("1", "2"), ("3", "4"), ("4", "5")]
    assert data.columns == ("label=0", "label=2", "label=10", "attribute 1", "attribute 2")
    assert data.features[1].tolist() == [0, 0, 1, 1.5, -1]
    assert data.labels.names == ("-1", "1") and list(data.labels.values) == [1, 0, 1]


def test_tu_graph_attributes_are_numbers(read):
    files = {name: text for name, text in TU.items() if "labels" not in name}
    labels = read(files | {"X_graph_attributes.txt": "1, 2\n3, 4\n5, 6\n"}).labels
    assert labels.kind == "regression" and labels.values.tolist() == [[1, 2], [3, 4], [5, 6]]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"notes.txt": "x"}, "needs edges.tsv or TU files"),
        ({"edges.tsv": EDGES, "edges.csv": EDGES}, "holds both"),
        ({"edges.tsv": EDGES, "features.npy": np.eye(3)}, "'10' is not a row number"),
        ({"edges.tsv": EDGES, "features.npy": np.full((11, 1), np.nan)}, "row 0 holds NaN"),
        ({"edges.tsv": EDGES, "features.npy": np.array([[{}]])}, "is not a matrix"),
        ({"edges.tsv": EDGES, "features.npz": "text"}, "is not a matrix"),
        ({"edges.tsv": EDGES, "features.tsv": "node\tx\n0\t1\n0\t2\n"}, "line 3: lists the node"),
        ({"edges.tsv": EDGES, "features.tsv": "node\tx\n0\t1\n"}, "no row in features.tsv"),
        ({"edges.tsv": EDGES, "labels.tsv": "node\tlabel\nP1\ta\n"}, "most ids"),
        ({"edges.tsv": EDGES, "labels.tsv": "node\tlabel\n"}, "has no labels"),
        (
            {"edges.tsv": EDGES, "labels.tsv": "node\tlabel\n0\t.5\n1\t2\n2\tx\n"},
            "line 4: the label",
        ),
        ({"edges.tsv": EDGES, "split.tsv": "node\tsplit\n0\tdev\n"}, "line 2: the split 'dev'"),
        ({"edges.tsv": EDGES, "split.tsv": "node\tsplit\n0\ttrain\n0\ttest\n"}, "a second split"),
        (TU | {"X_A.txt": "1, 2\n2, 3\n"}, "line 2: the edge 2, 3 joins two graphs"),
        (TU | {"X_A.txt": "1, 2\n0, 1\n"}, "line 2: the edge 0, 1 is not within"),
        (TU | {"X_graph_labels.txt": "1\n1\n"}, "has 2 rows for 3 graphs"),
        (TU | {"X_graph_indicator.txt": "1\n1\n3\n3\n3\n3\n"}, "line 3: graphs must be numbered"),
    ],
)
def test_refusals(read, files, cause):
    with pytest.raises(InputError, match=cause):
        read(files)


@pytest.mark.parametrize(
    ("name", "nodes", "edges", "classes"),
    [("cora", 2708, 5278, 7), ("blogcatalog", 10312, 333983, 39), ("MUTAG", 3371, 3721, 2)],
)
def test_published_sizes(real_data, name, nodes, edges, classes):
    data = read_data(real_data / "benchmarks" / name)
    assert (len(data.nodes), len(data.sources), len(data.labels.names)) == (nodes, edges, classes)
