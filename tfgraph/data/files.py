"""Opens a text file, plain or compressed, and keeps it within the size limits."""

import bz2
import contextlib
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

import numpy as np
from isal import igzip, isal_zlib  # three times as fast as the standard gzip

from tfgraph.errors import InputError

PathLike = str | os.PathLike[str]
T = TypeVar("T")

MAX_BYTES = 32 << 30  # of a table, decompressed; tables are read a block at a time
MAX_DOCUMENT_BYTES = 1 << 30  # of a file that is parsed whole: OBO, GraphML, CX2
MAX_LINE_BYTES = 16 << 20
MAX_EXPANSION = 200  # real tables compress 3 to 30 times
BLOCK_BYTES = 12 << 20

_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": igzip, b"\xfd7zXZ": lzma}
_DECOMPRESSORS |= {b"BZh%d1AY" % level: bz2 for level in range(1, 10)}
_ARCHIVE_ERRORS: tuple[Any, ...] = (
    EOFError,
    OSError,
    zlib.error,
    lzma.LZMAError,
    zipfile.BadZipFile,
    isal_zlib.error,
)
_ARCHIVE_SUFFIXES = (".gz", ".bz2", ".xz", ".zip")


class Block(NamedTuple):
    """Whole lines of a file, each ended by a line feed."""

    first_line: int
    data: bytes


def error_at(path: PathLike, line: int, cause: str) -> InputError:
    return InputError(f"{path}, line {line}: {cause}")


def suffix(path: Path) -> str:
    """The extension in lower case, without that of an archive: `.sif` for `a.SIF.gz`."""
    suffixes = [part for part in map(str.lower, path.suffixes) if part not in _ARCHIVE_SUFFIXES]
    return suffixes[-1] if suffixes else ""


def require_file(path: PathLike) -> Path:
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path}: no such file")
    if not path.is_file():
        raise InputError(f"{path}: is a {'folder' if path.is_dir() else 'pipe'}, not a file")
    return path


def read_blocks(path: PathLike, size: int | None = None) -> Iterator[Block]:
    """The file as blocks of whole lines, whatever its line ends."""
    line, rest = 1, b""
    for chunk in _chunks(require_file(path), MAX_BYTES, size):
        # A carriage return at the very end may be half of a CRLF.
        end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
        if end:
            block = Block(line, _with_line_feeds(b"".join((rest, memoryview(chunk)[:end]))))
            line += int(np.count_nonzero(np.frombuffer(block.data, np.uint8) == ord("\n")))
            rest = b""
            yield block
        rest += chunk[end:]
        if len(rest) > MAX_LINE_BYTES:
            raise error_at(path, line, f"is longer than the limit of {MAX_LINE_BYTES >> 20} MB")
    if rest:
        yield Block(line, _with_line_feeds(rest + b"\n"))


def read_document(path: PathLike) -> bytes:
    """The whole file, for formats that cannot be parsed a block at a time."""
    return _with_line_feeds(b"".join(_chunks(require_file(path), MAX_DOCUMENT_BYTES)))


def read_start(path: PathLike) -> str:
    """The first few kilobytes, to tell formats apart."""
    return next(_chunks(require_file(path), MAX_BYTES, 1 << 14)).decode(errors="replace")


def ahead(items: Iterable[T]) -> Iterator[T]:
    """`items`, each made on another thread while the one before it is in use."""
    with ThreadPoolExecutor(1) as thread:
        rest = iter(items)
        coming = thread.submit(lambda: next(rest, None))
        while (item := coming.result()) is not None:
            coming = thread.submit(lambda: next(rest, None))
            yield item


def _with_line_feeds(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _chunks(path: Path, limit: int, chunk_bytes: int | None = None) -> Iterator[bytes]:
    stored, size = path.stat().st_size, 0
    too_large = InputError(f"{path}: holds more than the limit of {limit >> 30} GB of text")
    if stored > limit:
        raise too_large
    with path.open("rb") as file:
        try:
            with _decompressed(path, file) as stream:
                while chunk := stream.read(chunk_bytes or BLOCK_BYTES):
                    if b"\0" in chunk:
                        raise InputError(f"{path}: is binary or UTF-16; save it as UTF-8 text")
                    yield chunk if size else chunk.removeprefix(b"\xef\xbb\xbf")
                    size += len(chunk)
                    if size > limit:
                        raise too_large
                    if size > MAX_LINE_BYTES * 2 and size > file.tell() * MAX_EXPANSION:
                        raise InputError(
                            f"{path}: expands more than the limit of {MAX_EXPANSION} times"
                        )
        except _ARCHIVE_ERRORS as error:
            raise InputError(
                f"{path}: is cut short or damaged near byte {file.tell():,} ({error})"
            ) from None
    if not size:
        raise InputError(f"{path}: is empty")


def _decompressed(path: Path, file: IO[bytes]) -> contextlib.AbstractContextManager[IO[bytes]]:
    """Goes by content, since browsers unpack downloads without renaming them."""
    start = file.read(8)
    file.seek(0)
    for magic, module in _DECOMPRESSORS.items():
        if start.startswith(magic):
            return module.open(file)
    if not start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return contextlib.nullcontext(file)
    archive = zipfile.ZipFile(file)
    if "[Content_Types].xml" in archive.namelist() or "mimetype" in archive.namelist():
        raise InputError(f"{path}: is a spreadsheet workbook; save the sheet as CSV or TSV")
    members = [
        member.filename
        for member in archive.infolist()
        if not member.is_dir() and not Path(member.filename).name.startswith(".")  # macOS extras
    ]
    if len(members) != 1:
        names = ", ".join(members[:3]) or "nothing"
        raise InputError(f"{path}: holds {len(members)} files ({names}); unzip the one you want")
    try:
        return archive.open(members[0])
    except RuntimeError as error:  # a password, or an unsupported method
        raise InputError(f"{path}: cannot be unzipped ({error})") from None
