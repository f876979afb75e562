"""Networks as plain tables: edge lists, and STRING's links and web export."""

from collections.abc import Iterator

import polars as pl

from tfgraph.data.ids import NAME, aliases_of
from tfgraph.data.interactions import Interactions, choose_weight
from tfgraph.data.layout import NUMBER, plain
from tfgraph.data.notes import Notes, examples
from tfgraph.data.tables import Table
from tfgraph.errors import InputError
from tfgraph.settings.reading import ReadingSettings

_STEMS = ("protein", "node", "gene", "interactor", "id", "vertex", "symbol", "uniprot")
_END_NAMES = [
    ("node1_string_id", "node2_string_id"),  # unlike the names beside them, these are unique
    ("stringId_A", "stringId_B"),
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("bait", "prey"),
    *((stem + first, stem + second) for stem in _STEMS for first, second in ("12", "ab")),
]
_NOT_ENDS = ("", "index", "weight", "score", "combinedscore", "interaction", "type")


def read_edge_list(table: Table, settings: ReadingSettings, notes: Notes) -> Interactions:
    if table.width > 3 and table.mostly(1, NUMBER) and set(table.sample(0)) <= set(table.header):
        raise InputError(f"{table.path}: is an adjacency matrix; list the edges, one pair a row")
    if table.layout.separator == " " and table.mostly(2, r"\{.*"):
        return Interactions("networkx edge list", [_read_dictionaries(table, settings)], "weight")
    places = _ends(table)
    weight = _weight_place(table, places, settings, notes)
    weight_name = table.header[weight] if weight is not None and table.header else ""
    batches = _edges(table, places if weight is None else {**places, "weight": weight})

    if table.find("node1_string_id", "stringId_A") is not None:
        return Interactions("STRING web export", batches, weight_name, _string_names(table, places))
    if plain(weight_name) == "combinedscore" and table.find("protein1") is not None:
        return Interactions("STRING links", batches, weight_name)
    return Interactions(f"edge list ({table.describe()})", batches, weight_name)


def _ends(table: Table) -> dict[str, int]:
    for names in _END_NAMES:
        source, target = map(table.find, names)
        if source is not None and target is not None:
            return {"source": source, "target": target}
    # Otherwise the first two columns that are not something else.
    header = [plain(name) for name in table.header]
    free = [place for place, name in enumerate(header) if name not in _NOT_ENDS]
    if len(free) >= 2:
        return {"source": free[0], "target": free[1]}
    if {"weight", "score", "combinedscore"} & set(header):
        raise InputError(f"{table.path}: needs two columns of nodes, not {examples(table.header)}")
    return {"source": 0, "target": 1}


def _weight_place(
    table: Table, ends: dict[str, int], settings: ReadingSettings, notes: Notes
) -> int | None:
    if table.header:
        names = [name for p, name in enumerate(table.header) if name and p not in ends.values()]
        name = choose_weight(names, settings, notes)
        return None if name is None else table.header.index(name)
    if settings.weight_column and settings.weight_column.isdigit():
        if not 3 <= int(settings.weight_column) <= table.width:
            raise InputError(f"{table.path}: column {settings.weight_column} cannot hold weights")
        return int(settings.weight_column) - 1
    if settings.weight_column:
        choose_weight([], settings, notes)  # refuses every name but `none`
    elif table.width > 3 and table.mostly(3, NUMBER):
        notes.warn("no header and several numbers a row, so no weights; try --weight_column=3")
    elif any(NUMBER.fullmatch(cell) for cell in table.sample(2)):
        return 2
    elif table.width > 2:
        notes.say("the third column holds no numbers, so only the first two are read")
    return None


def _edges(table: Table, places: dict[str, int]) -> Iterator[pl.DataFrame]:
    for rows in table.batches(places, required=places):
        yield _with_weights(table, rows) if "weight" in places else rows


def _with_weights(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    rows = rows.with_columns(table.numbers(rows, "weight", pl.Float32()))
    cause = "the weight {weight:g} is negative; --weight_column=none ignores weights"
    table.refuse(rows, rows["weight"] < 0, cause)
    return rows


def _read_dictionaries(table: Table, settings: ReadingSettings) -> pl.DataFrame:
    """Rows of `A B {'weight': 0.5}`, as networkx writes them."""
    edges = []
    for line, cells in table.with_layout(header=(), skipped=0).lists():
        if len(cells) < 3 or not cells[2].startswith("{"):
            raise table.error(line, "expected two nodes without spaces, then their {attributes}")
        edges.append((line, cells[0], cells[1], " ".join(cells[2:])))
    rows = pl.DataFrame(edges, ["line", "source", "target", "weight"], orient="row")
    name = pl.escape_regex(settings.weight_column or "weight")
    weights = rows["weight"].str.extract(rf"'{name}': (?:np\.\w+\()?([^,)}}]+)")
    if weights.is_null().all():
        return rows.drop("weight")
    return _with_weights(table, rows.with_columns(weights.fill_null("1")))


def _string_names(table: Table, ends: dict[str, int]) -> pl.DataFrame:
    names = {
        "source_name": ("node1", "preferredName_A"),
        "target_name": ("node2", "preferredName_B"),
    }
    rows = table.read(ends | table.locate(names))
    pairs = [aliases_of(rows, pl.col(f"{end}_name"), NAME, id=end) for end in ends]
    return pl.concat(pairs).unique(maintain_order=True)
