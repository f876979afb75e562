"""Works out from a table's first lines its separator, its header and where its rows start."""

import collections
import csv
import dataclasses
import io
import itertools
import re
import statistics
from collections.abc import Iterable, Sequence

Row = list[str]

SPREADSHEET_ERRORS = ("#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#NUM!")
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|[+-]?inf|nan|n/?a|null", re.I)

_SEPARATORS = "\t;, |"
_SAMPLE_ROWS = 200
_TITLE_ROWS = 10
_HEADER_WORDS = (
    "source|target|src|dst|from|to|node|vertex|protein|prot|gene|interactor|partner|bait|prey|user|"
    "item|id|name|symbol|entry|accession|uniprot|string|locus|orf|query|alias|weight|score|"
    "combined|confidence|domain|pfam|interpro|go|ontology|term|annotation|evidence|label|class|"
    "split|interaction|type|participant|relation|ligand|receptor|kinase|substrate|regulator"
)
_UNIT_OR_RULE = re.compile(r"\(.*\)|\[.*\]|[-=_:]{2,}|")
_COLUMN_NAME = re.compile(rf"({_HEADER_WORDS})(s?({_HEADER_WORDS}))*s?[ab12]?(id|name)?|v[12]")


@dataclasses.dataclass(frozen=True)
class Layout:
    """How a table is laid out.

    Attributes:
        separator: A space stands for any run of spaces and tabs.
        header: The column names as written; empty if there are none.
        skipped: The lines before the first row: comments, titles and the header.
        sample: The first rows.
    """

    separator: str
    header: tuple[str, ...]
    skipped: int
    sample: list[Row]


def plain(name: str) -> str:
    """A column name without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.lower())


def is_comment(text: str) -> bool:
    return text.startswith(("#", "!")) and not text.startswith(SPREADSHEET_ERRORS)


def find_layout(start: bytes, names: Iterable[str] = ()) -> Layout:
    """The layout of the table that begins with `start`. `names` are expected in its header."""
    lines, comments = _first_lines(start)
    if not lines:
        return Layout("\t", (), start.count(b"\n"), [])
    separator = _separator(list(lines.values()))
    numbers, rows = list(lines), [split_line(line, separator) for line in lines.values()]

    # STRING, BioGRID and NCBI write the header as a comment.
    remark = split_line(re.sub("[#!]+ *", "", comments[numbers[0] - 1], count=1), separator)
    is_header = len(remark) >= max(2, usual_width(rows)) and any(map(_is_column_name, remark))
    commented = Layout(separator, tuple(remark), numbers[0] - 1, rows)
    if is_header and separator == "\t":  # words between spaces or commas may be mere prose
        return commented

    first = _named_header(rows, separator, {plain(name) for name in names})
    if first is None:
        first = _count_titles(rows, numbers, separator)
        if not _differs_from_body(rows[first], rows[first + 1 :]):
            bare = Layout(separator, (), numbers[first] - 1, rows[first:])
            return commented if is_header and first == 0 else bare
    header, body = rows[first], rows[first + 1 :]
    if [all(map(_UNIT_OR_RULE.fullmatch, row)) for row in body[:2]] == [True, False]:
        first, body = first + 1, body[1:]
    if all(len(row) == len(header) + 1 for row in body) and _are_row_numbers(body):
        header = ["", *header]  # R leaves them out of the header
    return Layout(separator, tuple(header), numbers[first], body)


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest length of `rows`; the greatest, if several are as common."""
    return max(statistics.multimode(map(len, rows)), default=0)


def _first_lines(start: bytes) -> tuple[dict[int, str], dict[int, str]]:
    """The first lines that hold something, by line number: (rows, comments)."""
    lines: dict[int, str] = {}
    comments: dict[int, str] = {}
    comment = ""
    for number, data in enumerate(io.BytesIO(start), 1):
        line = data.decode(errors="replace").rstrip("\n")
        if is_comment(line.lstrip(' \t"')):
            comment = line.lstrip()
        elif line.strip(_SEPARATORS + '"'):
            lines[number], comments[number - 1], comment = line, comment, ""
            if len(lines) == _SAMPLE_ROWS:
                break
    return lines, comments


def split_line(line: str, separator: str) -> Row:
    """The cells of a line, up to the last that holds something."""
    if separator == " ":
        line = " ".join(line.split())
    if '"' not in line:
        cells = line.split(separator)
    elif separator == "\t" or len(line) > csv.field_size_limit():
        cells = [re.sub(r'^"(.*)"$', r"\1", cell.strip()) for cell in line.split(separator)]
    else:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _separator(lines: Sequence[str]) -> str:
    if 2 * sum("\t" in line.strip() for line in lines) >= len(lines):
        return "\t"
    if all(re.fullmatch(r"\s*([^\s,;]+\s+){2,}-?\d+,\d+\s*", line) for line in lines[-2:]):
        return " "  # the commas are decimal

    unquoted = [re.sub(r'"[^"]*"', "x", line).strip() for line in lines]

    def fit(separator: str) -> tuple[bool, bool, bool]:
        """Whether it splits nearly all lines alike, most lines at all, and the first line."""
        counts = [len(line.split(None if separator == " " else separator)) for line in unquoted]
        usual, times = collections.Counter(counts[::-1]).most_common(1)[0]
        alike = usual > 1 and times >= 0.9 * len(lines)
        return alike, 2 * counts.count(1) <= len(lines), counts[0] > 1

    # An id, a space and a list: `P1 PF00069;PF00433`.
    starts_with_word = all(re.match(r"[^\s,;]+ +[^\s,;]", line) for line in unquoted[-5:])
    if starts_with_word and ("{" in unquoted[-1] or not (fit(";")[0] or fit(",")[0])):
        return " "
    marks = [mark for mark in ";," if fit(mark)[1]]
    return max(marks or "\t |", key=fit)


def _is_column_name(cell: str) -> bool:
    if len(cell) > 60 or re.search(r"[|;]|:\S|\d{3}", cell):
        return False
    words = re.findall(r"[A-Za-z][a-z]+|[A-Z]+", cell) if re.search("[ _.]", cell) else []
    return any(_COLUMN_NAME.fullmatch(plain(word)) for word in [cell, *words])


def _named_header(rows: Sequence[Row], separator: str, names: set[str]) -> int | None:
    """The place of the row that holds column names which we know, below any title."""

    def known(row: Row) -> int:
        return sum(plain(cell) in names or _is_column_name(cell) for cell in row)

    found, width = None, usual_width(rows[_TITLE_ROWS:] or rows[-1:])
    for place, row in enumerate(rows[:_TITLE_ROWS]):
        below = [other for other in rows[place + 1 :] if other != row]  # `cat` repeats headers
        is_header = (
            known(row) >= min(2, width, len(row))
            and len(row) >= max(width - 1, min(2, width))
            and not any(NUMBER.fullmatch(cell) or re.search(r"\w:\d", cell) for cell in row)
            and not _has_accession(row)
            and (not below or known(row) > known(below[-1]))
            and not _recurs(row, below)
        )
        is_prose = any(" " in cell or cell.endswith(":") for cell in row[:2])
        spans_columns = len(row) < width or "" in row
        may_be_title = spans_columns or is_prose or (separator == " " and place < 2)
        if is_header and (found is None or known(row) >= known(rows[found])):
            found = place
        elif found is not None or not may_be_title or _has_accession(row[:1]):
            break
    return found


def _has_accession(row: Row) -> bool:
    return any(re.fullmatch(r"\S*\d{3}\S*", cell) for cell in row[:2])


def _count_titles(rows: Sequence[Row], numbers: Sequence[int], separator: str) -> int:
    """How many of the first rows are titles: prose in one cell, or set off by an empty line."""
    titles, width = 0, usual_width(rows)
    for place, row in enumerate(rows[: min(_TITLE_ROWS, len(rows) - 1)]):
        if width == 1 or (len(row) > 1 and (separator != " " or _has_accession(row[:1]))):
            break
        is_prose = " " in row[0] or row[0].startswith("sep=")
        is_set_off = numbers[place + 1] > numbers[place] + 1
        if is_prose or (
            is_set_off and (len(row) != width or _differs_from_body(row, rows[place + 1 :]))
        ):
            titles = place + 1
    return titles


def _differs_from_body(row: Row, body: Sequence[Row]) -> bool:
    """Whether an unfamiliar first row is a header: words above numbers, accessions or symbols."""
    if not row[0]:  # pandas and R leave the column of row names unnamed
        return all(other[0] for other in body) and (len(row) > 3 or _are_row_numbers(body))
    if not body or _recurs(row, body):
        return False
    if any(NUMBER.fullmatch(cell) for cell in row):
        return False
    columns = list(itertools.zip_longest(*body, fillvalue=""))[: len(row)]
    if any(all(map(NUMBER.fullmatch, column)) for column in columns):
        return not any(re.search(r"\d\d", cell) for cell in row[:2])
    if _are_words_above_symbols(row, body):
        return True
    return not any(re.search(r"\d\d", cell) for cell in row) and any(
        all(re.search(r"\d{3}", cell) for cell in column) and (place > 0 or len(row) == 1)
        for place, column in enumerate(columns[:2])
        if len(body) >= 3
    )


def _are_words_above_symbols(row: Row, body: Sequence[Row]) -> bool:
    """`Cause` and `Effect` above ids in capitals, as a human's `EGFR` and `C1orf43` are."""
    ids = [cell for other in body for cell in other[:2]]
    if len(ids) < 10 or len(row) < 2 or any(re.search("[a-z]", i.replace("orf", "")) for i in ids):
        return False
    words = [cell for cell in row[:2] if re.fullmatch(r"\D*[a-z]\D*", cell)]
    return len(words) == 2 or any(map(_is_column_name, words))


def _recurs(row: Row, body: Sequence[Row]) -> bool:
    """Whether one of the first two cells is also a value, as ids are and column names are not."""

    def ids(row: Row) -> set[str]:
        # With nothing else to go by, `geneA` above `geneC` is an id.
        return {cell[:-1] if len(row) == 2 and len(cell) > 4 else cell for cell in row[:2] if cell}

    return any(ids(row) & ids(other) for other in body if other != row)


def _are_row_numbers(body: Sequence[Row]) -> bool:
    """Whether the first column counts upwards."""
    numbers = [int(row[0]) if re.fullmatch(r"[0-9]{1,9}", row[0]) else -1 for row in body]
    return min(numbers, default=-1) >= 0 and all(a < b for a, b in itertools.pairwise(numbers))
