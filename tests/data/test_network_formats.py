import csv
import json

import networkx
import pytest

from tfgraph.data.networks import read_network
from tfgraph.errors import InputError
from tfgraph.settings.reading import ReadingSettings


def tabs(*rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def aliases_of(network):
    return set(network.aliases.select("id", "alias").rows())


def test_string_takes_the_combined_score_and_one_organism(file, edges_of):
    path = file(
        "protein1 protein2 experiments textmining combined_score\n"
        "9606.A 9606.B 312 0 311\n9606.A 9606.C 0 90 150\n9606.A 10090.X 0 0 900\n"
        "10090.X 10090.Y 0 0 400\n"
    )
    network = read_network(path)
    assert edges_of(network) == {("9606.A", "9606.B"): 0.311, ("9606.A", "9606.C"): 0.15}
    assert network.taxon == "9606"
    mouse = read_network(path, ReadingSettings(keep_taxon=(10090,)))
    assert edges_of(mouse) == {("10090.X", "10090.Y"): 0.4}
    with pytest.raises(InputError, match="no taxon 7227, only '10090', '9606'"):
        read_network(path, ReadingSettings(keep_taxon=(7227,)))


def test_strings_web_export_goes_by_its_ids_and_keeps_the_names(file, edges_of):
    header = ["#node1", "node2", "node1_string_id", "node2_string_id", "homology", "combined_score"]
    network = read_network(file(tabs(header, ["A", "B", "9606.E1", "9606.E2", 0, 0.72])))
    assert edges_of(network) == {("9606.E1", "9606.E2"): 0.72}
    assert aliases_of(network) == {("9606.E1", "A"), ("9606.E2", "B")}


def biogrid(*rows):
    pairs = ["Entrez Gene", "Official Symbol", "Organism ID", "SWISS-PROT Accessions"]
    header = [f"{name} Interactor {side}" for name in pairs for side in "AB"]
    header = ["#BioGRID Interaction ID", *header, "Experimental System Type", "Score"]
    return tabs(header, *([number, *row] for number, row in enumerate(rows)))


def test_biogrid_keeps_physical_pairs_within_one_organism(file, edges_of):
    path = file(
        biogrid(
            [1, 2, "A", "B", 9606, 9606, "P11111|P11112", "-", "physical", 1e-9],
            [2, 1, "B", "A", 9606, 9606, "-", "P11111|P11112", "physical", "-"],
            [1, 3, "A", "C", 9606, 9606, "-", "-", "genetic", -4.2],
            [4, 1, "d", "A", 10090, 9606, "-", "-", "physical", "-"],
            ["-", 1, "nsp1", "A", 9606, 9606, "-", "-", "physical", "-"],
        )
    )
    network = read_network(path)
    assert edges_of(network) == {("1", "2"): 1}
    assert list(network.nodes) == ["1", "2"]
    assert aliases_of(network) == {("1", "A"), ("2", "B"), ("1", "P11111"), ("1", "P11112")}
    for reason in ("1 genetic", "1 cross-species", "1 pairs with a missing id", "1 repeats"):
        assert reason in network.notes[1]
    assert set(edges_of(read_network(path, ReadingSettings(genetic=True)))) == {
        ("1", "2"),
        ("1", "3"),
    }


def test_biogrid_ids_that_a_spreadsheet_reformatted_are_refused(file):
    text = biogrid(["5,372", 2, "A", "B", 9606, 9606, "-", "-", "physical", "-"])
    with pytest.raises(InputError, match="line 2: '5,372' is not an Entrez gene id"):
        read_network(file(text))


def mitab(a, b, width=42, **changes):
    """A row; `c12="..."` sets column 12, counted from 1 as the specification does."""
    protein, human = 'psi-mi:"MI:0326"(protein)', "taxid:9606(human)|taxid:9606(Homo sapiens)"
    cells = {1: a, 2: b, 10: human, 11: human, 12: 'psi-mi:"MI:0914"(association)'}
    cells |= {15: "author-score:high|intact-miscore:0.37", 21: protein, 22: protein, 36: "false"}
    cells |= {int(name[1:]): value for name, value in changes.items()}
    return [cells.get(column, "-") for column in range(1, width + 1)]


@pytest.mark.parametrize("width", [15, 36, 42, 46])
def test_every_version_of_mitab_without_a_header(file, edges_of, width):
    row = mitab("uniprotkb:P12346-2|intact:EBI-1", 'mgd/mgi:"MGI:97490"', width)
    assert edges_of(read_network(file(tabs(row)))) == {("MGI:97490", "P12346-2"): 1}


def test_biogrids_own_numbers_do_not_merge_with_entrez_ids(file):
    row = mitab("entrez gene/locuslink:60|biogrid:7", "biogrid:60", 15)
    assert list(read_network(file(tabs(row))).nodes) == ["60", "biogrid:60"]


def test_mitab_drops_what_is_not_an_interaction_of_two_proteins(file, edges_of):
    a = "uniprotkb:P00001"
    rows = [
        mitab(a, "uniprotkb:P00002", c5="psi-mi:a_human(display_long)|uniprotkb:ABC(gene name)"),
        mitab(a, "uniprotkb:P00003", c36="true"),
        mitab(a, "uniprotkb:P00004", c12='psi-mi:"MI:0794"(synthetic genetic interaction)'),
        mitab(a, "uniprotkb:P00006", c12='psi-mi:"MI:2368"("phenotypic enhancement")'),
        mitab(a, "uniprotkb:P00005", c11="taxid:10090(mouse)"),
        mitab(a, 'chebi:"CHEBI:15422"', c11="taxid:-2(chemical synthesis)"),
        mitab(a, "intact:EBI-9", c22='psi-mi:"MI:0320"(ribonucleic acid)'),
        mitab(a, "-", c11="-", c22="-"),
    ]
    network = read_network(file(tabs(*rows)))
    assert edges_of(network) == {("P00001", "P00002"): 1}
    assert list(network.nodes) == ["P00001", "P00002"]
    assert aliases_of(network) == {("P00001", "ABC")}


def test_sif_has_a_relation_several_targets_and_lone_nodes(file, edges_of):
    network = read_network(file("A pp B C D\nE\nB pd A\n", "a.sif"))
    assert set(edges_of(network)) == {("A", "B"), ("A", "C"), ("A", "D")}
    assert list(network.nodes) == list("ABCDE")


def test_one_tab_in_sif_lets_names_hold_spaces(file):
    network = read_network(
        file("lone node one\nlone node two\nnode A\tbinds to\tnode B\n", "a.SIF")
    )
    assert list(network.nodes) == ["lone node one", "lone node two", "node A", "node B"]


@pytest.mark.parametrize("text", ["1\tpp\t2\n2\tpp\t3\n", "1 controls 2\n2 controls 3\n"])
def test_sif_is_known_without_its_extension(file, edges_of, text):
    assert edges_of(read_network(file(text))) == {("1", "2"): 1, ("2", "3"): 1}


@pytest.mark.parametrize("separator", ["\t", " "])
@pytest.mark.parametrize(
    "start",
    [
        "Table S1. Human network",
        "Human protein network\n",
        "PARTICIPANT_A|INTERACTION_TYPE|PARTICIPANT_B",
        "Table S1. Human network\nprotein1|type|protein2",
    ],
)
def test_a_title_or_header_in_sif_is_no_node(file, start, separator):
    text = f"{start}\nTP53|pp|MDM2\nTP53|pp|EGFR\nEGFR|pp|GRB2\nATM|pp|TP53\n"
    network = read_network(file(text.replace("|", separator), "a.sif"))
    assert list(network.nodes) == ["ATM", "EGFR", "GRB2", "MDM2", "TP53"]


@pytest.mark.parametrize("first", ["lone", "AKT1 modifies BAD", "wg binds fz"])
def test_a_first_sif_row_unlike_the_others_stays(file, first):
    network = read_network(file(f"{first}\nA pp B\nB pp C\nC pp D\n", "a.sif"))
    assert first.split()[0] in network.nodes


def test_a_sif_row_without_a_target(file):
    with pytest.raises(InputError, match="line 2: a SIF row"):
        read_network(file("A pp B\nA pp\n", "a.sif"))


def test_graphml_written_by_networkx(tmp_path, edges_of):
    graph = networkx.MultiDiGraph(
        [("a&b", "007", {"weight": 2.0}), ("007", "a&b", {"weight": 3.0})]
    )
    graph.add_node("lone", name="LONE1")
    networkx.write_graphml(graph, tmp_path / "a.graphml.gz")
    network = read_network(tmp_path / "a.graphml.gz")
    assert edges_of(network) == {("007", "a&b"): 3}
    assert list(network.nodes) == ["007", "a&b", "lone"]
    assert aliases_of(network) == {("lone", "LONE1")}


GRAPHML = """<graphml>
<key id="n" for="node" attr.name="name" attr.type="string"/>
<key id="w" for="edge" attr.name="weight" attr.type="double"><default>0.5</default></key>
<graph edgedefault="undirected">
<node id="n0"><data key="n">TP53</data></node><node id="n1"><data key="n">MDM2</data></node>
<edge source="n0" target="n1"/></graph></graphml>"""


def test_graphml_with_numbered_nodes_a_default_and_no_namespace(file, edges_of):
    assert edges_of(read_network(file(GRAPHML))) == {("MDM2", "TP53"): 0.5}


def cx2(**changes):
    declared = {"nodes": {"name": {"a": "n"}, "represents": {"a": "r"}}}
    declared["edges"] = {"score": {"a": "s", "d": "double", "v": 0.25}}
    aspects = {
        "CXVersion": "2.0",
        "attributeDeclarations": [declared],
        "nodes": [{"id": 0, "v": {"n": "MDK", "r": "uniprot:P21741"}}, {"id": 1, "v": {"n": "B"}}],
        "edges": [{"id": 0, "s": 1, "t": 0, "v": {"s": 0.5}}, {"id": 1, "s": 1, "t": 2}],
    } | changes
    return json.dumps([*({k: v} for k, v in aspects.items()), {"nodes": [{"id": 2}]}])


def test_cx2_with_short_names_defaults_and_fragments(file, edges_of):
    network = read_network(file(cx2()))
    assert edges_of(network) == {("B", "MDK"): 0.5, ("2", "B"): 0.25}
    assert ("MDK", "uniprot:P21741") in aliases_of(network)


@pytest.mark.parametrize(
    "text, message",
    [
        (GRAPHML[:-20], "line 6: is not well-formed XML"),
        (GRAPHML.replace("0.5", "-1"), "'TP53'-'MDM2' has the weight -1.0"),
        (GRAPHML.replace("0.5", "high"), "is not valid GraphML"),
        (cx2()[:-9], "line 1: is not valid JSON"),
        (cx2(edges=[{"id": 0, "s": 0, "t": 9}]), "joins a missing node"),
        (cx2(edges=[{"id": 0}]), "is not valid CX2"),
        (cx2(status=[{"success": False, "error": "timeout"}]), "failed export"),
        ('{"nodes": [], "links": []}', "CX2"),
    ],
    ids=range(8),
)
def test_a_broken_document(file, text, message):
    with pytest.raises(InputError, match=message):
        read_network(file(text))


@pytest.mark.parametrize(
    "name, separator, ends, scale",
    [
        ("4932.protein.physical.links.v12.0.txt", " ", (0, 1), 1000),
        ("511145.protein.physical.links.full.v12.0.txt", " ", (0, 1), 1000),
        ("10090.protein.links.detailed.txt", " ", (0, 1), 1000),
        ("9606.protein.links.full.v11.5.txt", " ", (0, 1), 1000),
        ("string_interactions.tsv", "\t", (2, 3), 1),
        ("string_interactions_short.tsv", "\t", (2, 3), 1),
    ],
)
def test_real_string_files(formats, edges_of, name, separator, ends, scale):
    rows = [line.split(separator) for line in (formats / name).read_text().splitlines()[1:]]
    expected = {tuple(sorted(row[end] for end in ends)): float(row[-1]) / scale for row in rows}
    assert edges_of(read_network(formats / name)) == pytest.approx(expected)


def test_a_real_biogrid_file(formats, edges_of):
    path = formats / "BIOGRID-GENE-111808-4.4.214.tab3.txt"
    rows = csv.reader(path.read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
    kept = [row[1:3] for row in rows if (row[12], row[15], row[16]) == ("physical", "9606", "9606")]
    assert set(edges_of(read_network(path))) == {(min(p), max(p)) for p in kept if p[0] != p[1]}


def test_other_real_files(formats, edges_of):
    def pairs(name):
        return set(edges_of(read_network(formats / name)))

    def undirected(edges):
        return {(min(a, b), max(a, b)) for a, b in edges if a != b}

    def rows(name):
        return [line.split("\t") for line in (formats / name).read_text().splitlines()]

    cattle = "BIOGRID-ORGANISM-Bos_taurus-3.1.74.mitab25.txt"
    own = [row[:2] for row in rows(cattle) if row[9] == row[10] == "taxid:9913"]
    assert pairs(cattle) == undirected([c.split("|")[0].split(":")[1] for c in p] for p in own)
    assert pairs("intact_10075675.mitab27.txt") == {("O95487", "Q15436"), ("P53992", "Q15436")}
    assert pairs("galFiltered.sif") == undirected(r[::2] for r in rows("galFiltered.sif") if r[1:])
    atted = networkx.read_graphml(formats / "atted.graphml")
    assert pairs("atted.graphml") == undirected(atted.edges())
    assert pairs("glypican2.cx2") == {("GPC2", "MDK")}
    assert ("751", "753") in pairs("demo.cx2")
