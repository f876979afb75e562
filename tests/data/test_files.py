import bz2
import gzip
import io
import lzma
import os
import zipfile

import pytest

from tfgraph.data import files, networks
from tfgraph.data.aliases import read_aliases
from tfgraph.data.annotations import read_annotations
from tfgraph.data.domains import read_domains
from tfgraph.data.embeddings import read_embeddings
from tfgraph.data.networks import read_network
from tfgraph.data.ontology import read_ontology
from tfgraph.errors import InputError

TEXT = "".join(f"P{n}\tP{n * n + 1}\n" for n in range(3000)).encode()
READERS = [read_network, read_domains, read_annotations, read_aliases, read_ontology]


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


PACKERS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "fast bzip2": lambda data: bz2.compress(data, 1),
    "xz": lzma.compress,
    "zip": lambda data: zipped({"net.tsv": data}),
}


def text_of(path):
    return b"".join(block.data for block in files.read_blocks(path))


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
def test_archives_are_known_by_content_and_refused_when_cut_short(file, pack):
    packed = pack(TEXT)
    assert text_of(file(packed, "misnamed.txt")) == TEXT
    half = len(packed) // 2
    for damaged in (packed[:half], packed[:-4], packed[:half] + b"\xff" * 9 + packed[half + 9 :]):
        with pytest.raises(InputError, match=r"input\.txt: is cut short or damaged"):
            read_network(file(damaged))


def test_a_download_that_the_browser_unpacked(file):
    assert text_of(file(TEXT, "net.tsv.gz")) == TEXT


def test_a_zip_from_macos_has_one_file_that_counts(file):
    assert text_of(file(zipped({"a/": "", "a/n.tsv": TEXT, "__MACOSX/a/._n.tsv": "x"}))) == TEXT


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b"\r"])
@pytest.mark.parametrize("size", [1, 2, 3, 7, 64])
def test_blocks_are_whole_numbered_lines_wherever_they_are_cut(file, line_end, size):
    lines = [b"a\tb", b"", b"long line here", b"z"]
    blocks = list(files.read_blocks(file(line_end.join(lines)), size))
    numbered = [
        pair for line, data in blocks for pair in enumerate(data[:-1].split(b"\n"), start=line)
    ]
    assert numbered == list(enumerate(lines, 1))


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "is empty"),
        (gzip.compress(b""), "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0", "is binary"),
        ("A\tB\n".encode("utf-16"), "UTF-16"),
        (zipped({"a.tsv": TEXT, "b.tsv": TEXT}), "holds 2 files"),
        (zipped({"[Content_Types].xml": "", "xl/workbook.xml": ""}), "save the sheet as CSV"),
        (b"\n \n", "is empty|has no"),
        (b"# nothing but a comment\n", "has no"),
    ],
    ids=["empty", "empty gzip", "image", "UTF-16", "two files", "workbook", "blank", "comment"],
)
def test_what_is_no_text_file_gets_one_line(file, read, content, cause):
    with pytest.raises(InputError, match=rf"input\.txt.*({cause})") as error:
        read(file(content))
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("read", [*READERS, read_embeddings])
def test_what_is_no_file(tmp_path, read):
    os.mkfifo(tmp_path / "pipe")
    for name, cause in {"absent": "no such file", "": "is a folder", "pipe": "is a pipe"}.items():
        with pytest.raises(InputError, match=cause):
            read(tmp_path / name)


def test_limit_on_a_line(file):
    with pytest.raises(InputError, match="line 2: is longer than the limit of 16 MB"):
        read_network(file(b"A\tB\n" + b"x" * (30 << 20)))


def test_limit_on_expansion_stops_an_archive_early(file):
    member = gzip.compress(b"A\tB\n" * (1 << 21))
    with pytest.raises(InputError, match="expands more than the limit of 200 times"):
        text_of(file(member * 1000))  # 8 GB


def test_limit_on_size_before_and_after_unpacking(file, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", len(TEXT) - 1)
    for content in (TEXT, gzip.compress(TEXT)):
        with pytest.raises(InputError, match="holds more than the limit"):
            read_network(file(content))


def test_limit_on_rows(file, monkeypatch):
    monkeypatch.setattr(networks, "MAX_ROWS", 2999)
    with pytest.raises(InputError, match="more than the limit of 2,999 rows"):
        read_network(file(TEXT))
