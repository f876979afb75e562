"""What every command shares: its own absl flags, help, and errors without a traceback."""

import dataclasses
import difflib
import os
import sys
import textwrap
import typing
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn, TypeVar

from absl import flags

from tfgraph.errors import InputError
from tfgraph.settings.base import Settings

S = TypeVar("S", bound=Settings)

_DEFINE: dict[type, Any] = {
    bool: flags.DEFINE_bool,
    int: flags.DEFINE_integer,
    float: flags.DEFINE_float,
    str: flags.DEFINE_string,
}


class Command:
    """A command with flags of its own, so that its help shows no others.

    Args:
        description: What `--help` prints above the flags: a summary, then an example.
    """

    def __init__(self, description: str | None) -> None:
        self.description = (description or "").strip()
        self.flags = flags.FlagValues()
        self.flags.set_gnu_getopt()

    def text(self, name: str, help: str, *, required: bool = False) -> flags.FlagHolder[Any]:
        """Defines a flag that holds a path or a name."""
        help += " Required." if required else ""
        return flags.DEFINE_string(name, None, help, self.flags, required=required)

    def texts(self, name: str, help: str, *, required: bool = False) -> flags.FlagHolder[Any]:
        """Defines a flag that holds comma-separated paths or names."""
        help += " Required." if required else ""
        return flags.DEFINE_list(name, None if required else [], help, self.flags, required)

    def settings(self, kind: type[S], **defaults: Any) -> Callable[[], S]:
        """Defines a flag for each field of `kind`; returns a function that reads them back."""
        hints = typing.get_type_hints(kind)
        readers = {
            field.name: self._define(field, hints[field.name], defaults)
            for field in dataclasses.fields(kind)
        }
        return lambda: kind(**{name: read() for name, read in readers.items()})

    def _define(
        self, field: dataclasses.Field[Any], hint: Any, defaults: dict[str, Any]
    ) -> Callable[[], Any]:
        default, help = defaults.get(field.name, field.default), field.metadata["help"]
        if field.metadata["choices"]:
            help = f"<{'|'.join(field.metadata['choices'])}> {help}"
        item = (typing.get_args(hint) or [hint])[0]  # of `item | None` or `tuple[item, ...]`
        if typing.get_origin(hint) is not tuple:
            single = _DEFINE[item](field.name, default, help, flag_values=self.flags)
            return lambda: single.value
        parser = _TupleParser(item)
        serializer: Any = flags.ListSerializer(",")
        several = flags.DEFINE(parser, field.name, list(default), help, self.flags, serializer)
        return lambda: tuple(several.value or ())

    def flagfile(self) -> str:
        """The flags in force, as `--flagfile` reads them."""
        return self.flags.flags_into_string()

    def help(self) -> str:
        lines = [self.description, "", "Flags:"]
        for name in self.flags:
            flag = self.flags[name]
            default = "" if flag.default in (None, [], "") else f" [{flag.default_as_str}]"
            text = f"--{name:<20} {flag.help}{default.replace(chr(39), '')}"
            lines += textwrap.wrap(text, 100, initial_indent="  ", subsequent_indent=" " * 25)
        return "\n".join([*lines, f"  --{'flagfile':<20} A file of further flags, one a line."])

    def run(self, main: Callable[[], None], arguments: Sequence[str] | None = None) -> None:
        """Parses `arguments` (by default the process's own) and calls `main`."""
        arguments = sys.argv[1:] if arguments is None else arguments
        if {"-h", "-help", "--help"} & set(arguments):
            print(self.help())
            return
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
        try:
            self.flags.unparse_flags()
            if extra := self.flags(["tfgraph", *arguments])[1:]:
                fail(f"only flags are accepted, as --name=value. Received: {' '.join(extra)}", 2)
            main()
        except flags.UnrecognizedFlagError as error:
            names = [f"--{name}" for name in self.flags]
            fail(f"unknown flag --{error.flagname}.{suggest(f'--{error.flagname}', names)}", 2)
        except flags.Error as error:
            fail(f"{str(error).rstrip('.')}. See --help.", 2)
        except InputError as error:
            fail(str(error))
        except OSError as error:
            fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        except KeyboardInterrupt:
            fail("interrupted", 130)


class _TupleParser(flags.ArgumentParser[list[Any]]):
    def __init__(self, item: type) -> None:
        self.item = item

    def parse(self, argument: Any) -> list[Any]:
        return [self.item(value) for value in flags.ListParser().parse(argument)]


def suggest(word: str, known: Iterable[str]) -> str:
    """A sentence that names the closest of `known`, for the end of an error."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" Did you mean {close[0]}?" if close else " See --help."


def print_notes(notes: Iterable[str]) -> None:
    """Facts go to standard output, and warnings to standard error."""
    from tfgraph.data.notes import WARNING

    for note in notes:
        print(note, file=sys.stderr if note.startswith(WARNING) else sys.stdout, flush=True)


def fail(message: str, status: int = 1) -> NoReturn:
    print("tfgraph: error:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(status)
