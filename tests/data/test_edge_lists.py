import csv
import gzip
import io

import networkx
import numpy as np
import pandas
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tfgraph.data import files
from tfgraph.data.networks import read_network
from tfgraph.errors import InputError
from tfgraph.settings.reading import ReadingSettings

CLEAN = "source\ttarget\tweight\nTP53\tMDM2\t0.95\nEGFR\tGRB2\t0.5\nKRAS\tBRAF\t2\n"
EDGES = {("MDM2", "TP53"): 0.95, ("EGFR", "GRB2"): 0.5, ("BRAF", "KRAS"): 2}
SAVED = {
    "clean": lambda text: text,
    "commas": lambda text: text.replace("\t", ","),
    "commas and spaces": lambda text: text.replace("\t", ", "),
    "semicolons": lambda text: text.replace("\t", ";"),
    "decimal commas": lambda text: text.replace("\t", ";").replace(".", ","),
    "decimal commas and tabs": lambda text: text.replace(".", ","),
    "quoted decimal commas": lambda text: (
        text.replace("\t", ",").replace("0.95", '"0,95"').replace("0.5", '"0,5"')
    ),
    "spaces": lambda text: text.replace("\t", " "),
    "decimal commas and spaces": lambda text: text.replace("\t", " ").replace(".", ","),
    "aligned": lambda text: "  " + text.replace("\t", "    ").replace("\n", " \n  "),
    "padded": lambda text: text.replace("\t", " \t\xa0"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "byte-order mark": lambda text: "\ufeff" + text,
    "upper case": str.upper,
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n\t\t\n"),
    "empty rows of commas": lambda text: text.replace("\n", "\n\t\t\n").replace("\t", ","),
    "trailing separators": lambda text: text.replace("\t", ",").replace("\n", ",,\n"),
    "quoted": lambda text: '"' + text.replace("\t", '"\t"').replace("\n", '"\n"')[:-1],
    "quoted with commas": lambda text: '"' + text.replace("\t", '","').replace("\n", '"\n"')[:-1],
    "title": lambda text: "Table S1. Protein interactions\n" + text,
    "title from a sheet": lambda text: "Table S1;;\n;;\n" + text.replace("\t", ";"),
    "title above spaces": lambda text: "My protein network\n\n" + text.replace("\t", " "),
    "sep line": lambda text: "sep=;\n" + text.replace("\t", ";"),
    "comments": lambda text: "# made by, hand\n" + text.replace("EGFR", "# a b c d e\nEGFR"),
    "joined with cat": lambda text: text + text,
}


@pytest.mark.parametrize("header", [True, False], ids=["header", "no header"])
@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result(file, edges_of, save, header):
    text = CLEAN if header else CLEAN.partition("\n")[2]
    assert edges_of(read_network(file(save(text)))) == EDGES


@pytest.mark.parametrize(
    "header",
    ["protein1\tprotein2", "Gene A\tGene B", "#node1\tnode2", "from\tto", "Bait_ORF\tPrey_ORF"],
)
def test_a_header_of_two_words_is_no_edge(file, header):
    assert list(read_network(file(f"{header}\nEGFR\tKRAS\n")).nodes) == ["EGFR", "KRAS"]


@pytest.mark.parametrize(
    "start",
    [
        "Cause\tEffect",
        "TF\tTarget",
        "u\tv",
        "source\ttarget\n(HGNC)\t(HGNC)",
        "source\ttarget\n------\t------",
        "\tPair\nsource\ttarget",
    ],
)
def test_unfamiliar_and_two_row_headers_are_no_edges(file, start):
    body = "TP53\tMDM2\nTP53\tEGFR\nEGFR\tGRB2\nGRB2\tSOS1\nMDM2\tATM\n"
    nodes = read_network(file(f"{start}\n{body}")).nodes
    assert list(nodes) == ["ATM", "EGFR", "GRB2", "MDM2", "SOS1", "TP53"]


@pytest.mark.parametrize(
    "text",
    [
        "wg\tdpp\nhh\tptc\nN\tDl\nCG1\tCG2\nCG2\tCG3\nCG3\tCG4\n",
        "Egfr\tKras\n" + "".join(f"Cdk{n}\tCcnd{n}\n" for n in range(5)),
        "source\ttarget\n" + "".join(f"(0, {n})\t(1, {n})\n" for n in range(6)),
    ],
)
def test_ids_that_look_like_words_or_units_stay(file, text):
    assert len(read_network(file(text)).sources) == 6


@pytest.mark.parametrize(
    "text",
    ["left right\nYAL001C YBR123C\nYAL001C YBR154C\nYBR123C YBR154C\n", "u v\n0 1\n0 2\n1 2\n"],
)
def test_an_unfamiliar_header_is_known_by_its_shape(file, text):
    assert len(read_network(file(text)).nodes) == 3


@pytest.mark.parametrize(
    "text",
    [
        "EGFR KRAS\nCDK2 CCNE1\n",
        "geneA geneB\ngeneC geneD\n",
        "node1 node2\nnode2 x\n",
        "A,B\nC,D\nSRC,ID2\nE,F\n",
        "New York,Los Angeles\nSan Jose,El Paso\n",
    ],
)
def test_a_first_edge_is_no_header(file, text):
    assert len(read_network(file(text)).sources) == text.count("\n")


def test_what_pandas_r_and_networkx_write(tmp_path, file, edges_of):
    frame = pandas.read_csv(io.StringIO(CLEAN), sep="\t")
    graph = networkx.from_pandas_edgelist(frame, edge_attr=True)
    texts = [
        frame.to_csv(),
        frame.set_axis(range(3), axis=1).to_csv(),
        frame[["weight", "target", "source"]].to_csv(index=False),
        frame.set_axis(["left", "right", "edge weight"], axis=1).to_csv(sep="\t"),
        frame.to_csv(sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC),  # R's write.table
        "\n".join(networkx.generate_edgelist(graph)),
        "\n".join(networkx.generate_edgelist(graph, data=["weight"])),
    ]
    for text in texts:
        assert edges_of(read_network(file(text))) == EDGES, text


def test_ids_that_look_missing_or_numeric_survive(file):
    network = read_network(file("nan\tNA\nNaN\tnull\n007\t7\n1e5\tnan\n"))
    assert list(network.nodes) == ["007", "1e5", "7", "NA", "NaN", "nan", "null"]


def test_missing_marks_never_become_nodes(file, edges_of):
    network = read_network(file("A\tB\n-\tB\n#N/A\tA\nC\t#REF!\n"))
    assert edges_of(network) == {("A", "B"): 1}
    assert not {"-", "#N/A", "#REF!"} & set(network.nodes)
    assert "3 pairs with a missing id" in network.notes[1]


@pytest.mark.parametrize("id", ["1-Mar", "12-Sep", "2.31E+13", "43891", "5372.0", "01/03/2024"])
def test_spreadsheet_damage_is_reported_and_not_repaired(file, id):
    rows = "".join(f"G{n}\tH{n}\n" for n in range(6))
    network = read_network(file(f"{rows}{id}\tG1\n"))
    assert id in network.nodes
    assert network.notes[-1].startswith("Warning") and id in network.notes[-1]


def test_entrez_ids_are_not_taken_for_dates(file):
    assert len(read_network(file("43891\t5372\n40001\t1\n")).notes) == 1


def test_repeats_keep_the_largest_weight_and_loops_go(file, edges_of):
    network = read_network(file("A B 1\nB A 3\nA B 2\nC C 9\nA D 0\n"))
    assert edges_of(network) == {("A", "B"): 3}
    assert list(network.nodes) == ["A", "B", "C", "D"]


def test_directed_edges_keep_their_direction(file, edges_of):
    network = read_network(file("B A 1\nA B 3\nC A 2\n"), directed=True)
    assert edges_of(network) == {("A", "B"): 3, ("B", "A"): 1, ("C", "A"): 2}


@pytest.mark.parametrize("cut_off", [700, 0.7])
@pytest.mark.parametrize(
    "text",
    [
        "protein1 protein2 combined_score\nA B 700\nB A 700\nA C 699\n",
        "protein1\tprotein2\tscore\nA\tB\t700\nB\tA\t700\nA\tC\t699\n",
        "A B 700\nB A 700\nA C 699\n",
        "#node1\tnode2\tcombined_score\nA\tB\t0.700\nB\tA\t0.700\nA\tC\t0.699\n",
    ],
)
def test_the_cut_off_understands_both_of_strings_scales(file, edges_of, text, cut_off):
    network = read_network(file(text), ReadingSettings(min_score=cut_off))
    assert edges_of(network) == {("A", "B"): 0.7}


@pytest.mark.parametrize("text", ["source target weight\nA B 700\nA C 200\n", "A B 700\nA C 3\n"])
def test_other_weights_are_left_on_their_own_scale(file, edges_of, text):
    assert edges_of(read_network(file(text), ReadingSettings(min_score=300))) == {("A", "B"): 700}


def test_a_number_is_a_weight_only_under_a_weights_name(file, edges_of):
    path = file("gene1,gene2,pvalue,z_score\nA,B,0.01,-3\n")
    assert not read_network(path).weighted
    named = read_network(path, ReadingSettings(weight_column="PValue"))
    assert edges_of(named) == {("A", "B"): 0.01}
    with pytest.raises(InputError, match="no weight column 'w'; it has 'pvalue'"):
        read_network(path, ReadingSettings(weight_column="w"))


def test_weights_can_be_ignored_or_chosen_by_position(file, edges_of):
    path = file("A B -1 5\n")
    for column, weight in {"none": 1, "4": 5}.items():
        network = read_network(path, ReadingSettings(weight_column=column))
        assert edges_of(network) == {("A", "B"): weight}


@pytest.mark.parametrize(
    "text, message",
    [
        ("A\tB\nC\nD\tE\n", "line 2: has only 1 of 2 columns"),
        ("A\nB\tC\nD\tE\n", "line 1: has only 1 of 2 columns"),
        ("A B 1\nC D\nE F 2\n", "line 2: has only 2 of 3 columns"),
        ("A,B,1\nC,,1\n", "line 2: the target is missing"),
        ("A,B,1\nC,D,0,5\nE,F,1\n", "line 2: has more than the 3 columns"),
        ("A\tB\tNaN\nC\tD\t1\n", "line 1: the weight 'NaN' is not a finite number"),
        ("A\tB\t1\nC\tD\tinf\n", "line 2: the weight 'inf'"),
        ("A\tB\t1\n\nC\tD\thigh\n", "line 3: the weight 'high'"),
        ("A\tB\t1\nC\tD\t-0.5\n", "line 2: the weight -0.5 is negative"),
        ("A\tB\t1e39\n", "line 1: the weight '1e39' is not a finite number"),
        ("source\ttarget\n", "has no edges"),
        ("source,weight\nA,1\n", "needs two columns of nodes"),
        ("A\tA\n", "has no edges after dropping 1 self-pairs"),
        (",A,B,C\nA,0,1,0\nB,1,0,1\nC,0,1,0\n", "is an adjacency matrix"),
        ("<!DOCTYPE html>\n<html>Not found</html>", "is a web page"),
        (">P1 a protein\nMKV\n", "is FASTA, not a network"),
        ("caf\xe9\tB\n".encode("latin-1"), "UTF-8"),
    ],
)
def test_a_fault_names_the_file_the_line_and_the_cause(file, text, message):
    with pytest.raises(InputError, match=rf"input\.txt.*{message}"):
        read_network(file(text))


def test_more_nodes_than_sixteen_bits_count(file):
    size = 70_000
    ring = [(node, (node + 1) % size) for node in range(size)]
    text = "".join(f"{a:05} {b:05} 1\n{b:05} {a:05} {2 + a % 3}\n" for a, b in ring)
    network = read_network(file(text))
    expected = sorted((min(a, b), max(a, b), 2 + a % 3) for a, b in ring)
    found = np.column_stack([network.sources, network.targets, network.weights])
    np.testing.assert_array_equal(found, expected)


IDS = st.one_of(
    st.sampled_from(["nan", "NA", "null", "007", "7", "1e5", "unc-13", "β-cat", "a'b", "x|y"]),
    st.from_regex(r"[A-Z][A-Za-z0-9_.:]{0,5}[0-9]{3}", fullmatch=True),
)
ROWS = st.lists(st.tuples(IDS, IDS, st.integers(1, 40).map(lambda n: n / 8)), min_size=1)


@settings(
    max_examples=80,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    rows=ROWS,
    separator=st.sampled_from("\t,; "),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    flags=st.tuples(st.booleans(), st.booleans(), st.booleans()),
    block=st.sampled_from([100, 1 << 20]),
)
def test_written_and_read_back_is_the_same_graph(
    file, edges_of, monkeypatch, rows, separator, line_end, quoting, flags, block
):
    header, weighted, packed = flags
    rows = [*rows, ("P100", "P200", 1.0)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerows(
        row[: 2 + weighted] for row in [("source", "target", "weight")] * header + rows
    )
    data = text.getvalue().encode()
    monkeypatch.setattr(files, "BLOCK_BYTES", block)

    network = read_network(file(gzip.compress(data) if packed else data))

    expected = {}
    for a, b, weight in sorted(rows, key=lambda row: row[2]):
        if a != b:
            expected[min(a, b), max(a, b)] = weight if weighted else 1
    assert edges_of(network) == expected
    assert list(network.nodes) == sorted({id for row in rows for id in row[:2]})
