"""Writes results so that nothing is lost: whole or not at all, and never over an input."""

import contextlib
import errno
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import polars as pl

from tfgraph.data.files import PathLike
from tfgraph.errors import InputError

_SCRATCH = ".tfgraph-"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextlib.contextmanager
def atomic_path(path: PathLike) -> Iterator[Path]:
    """Yields a path at which to make a file or a folder, and moves that to `path` on success.

    The yielded path does not exist yet, and has the same name as `path`. A folder replaces an
    earlier folder whole. Missing parent folders are made.
    """
    path = Path(path)
    if path.is_fifo() or path.is_char_device() or path.match("/dev/std*"):
        yield path  # these are written to, never replaced
        return
    target = path.resolve()
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=_SCRATCH, dir=target.parent) as scratch:
            draft = Path(scratch, target.name)
            yield draft
            _flush(draft)
            _replace(target, draft)
    except OSError as error:
        # polars gives the system's message without its number.
        is_full = any(os.strerror(code) in str(error) for code in _NO_ROOM)
        if not is_full and _SCRATCH not in str(error.filename):
            raise
        raise InputError(f"{path}: cannot be written ({error.strerror or error})") from None


def refuse_overwriting_inputs(
    outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None]
) -> None:
    """Raises an error if an output is an input under any name, or is a folder that holds one."""
    sources = [Path(path) for path in inputs if path and Path(path).exists()]
    for output in (Path(path) for path in outputs if path and Path(path).exists()):
        for source in sources:
            if any(output.samefile(place) for place in (source, *source.resolve().parents)):
                raise InputError(f"{output}: would overwrite the input {source}; write elsewhere")


def write_table(
    table: pl.DataFrame | Iterable[pl.DataFrame], path: PathLike, *, header: bool = True
) -> None:
    """Writes a table, or its parts in turn, tab-separated and safe to open in a spreadsheet.

    It is gzipped if the name ends in `.gz`.
    """
    text = pl.col(pl.String, pl.Categorical, pl.Enum).cast(pl.String)
    with atomic_path(path) as draft, draft.open("wb") as file:
        for index, part in enumerate([table] if isinstance(table, pl.DataFrame) else table):
            part.with_columns(spreadsheet_safe(text)).write_csv(
                file,
                separator="\t",
                include_header=header and not index,
                compression="gzip" if draft.suffix == ".gz" else "uncompressed",
                check_extension=False,
            )


def spreadsheet_safe(text: pl.Expr) -> pl.Expr:
    """Text on one line, behind an apostrophe if a spreadsheet would run it as a formula.

    tfgraph's readers take the apostrophe off again.
    """
    text = text.str.replace_all(r"[\t\r\n]", " ")
    is_formula = text.str.contains(r"^['\s]*[=+\-@]") & ~text.str.contains(r"^-[\d.]*$")
    return pl.when(is_formula).then(text.str.replace("^", "'")).otherwise(text).replace("", None)


def _flush(draft: Path) -> None:
    """Makes sure that the content is on disk before the name is."""
    for file in filter(Path.is_file, [draft, *draft.rglob("*")]):
        with file.open("rb+") as stream:
            os.fsync(stream.fileno())


def _replace(target: Path, draft: Path) -> None:
    if not target.exists():
        draft.rename(target)
    elif target.is_dir() != draft.is_dir():
        raise InputError(f"{target}: is a {'folder' if target.is_dir() else 'file'} already")
    elif target.is_file():
        shutil.copymode(target, draft)
        draft.replace(target)
    else:
        # No system call swaps folders portably, so the earlier one steps aside until the end.
        earlier = target.rename(draft.with_name(f"{target.name}.earlier"))
        try:
            draft.rename(target)
        finally:
            if not target.exists():
                earlier.rename(target)
