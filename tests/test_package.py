"""The public names, the manual's code, and what a bare import costs."""

import importlib
import pkgutil
import subprocess
import sys
from pathlib import Path

import keras
import pytest

import tfgraph
from tfgraph.cli.main import COMMANDS, TRAINERS
from tfgraph.import_hooks import SAVED_CLASSES

ROOT = Path(__file__).parent.parent


def test_the_public_names():
    names = [f"tfgraph.{name}" for name in tfgraph.__all__ if getattr(tfgraph, name)]
    for module in (tfgraph.layers, tfgraph.models):
        names += [f"{module.__name__}.{name}" for name in sorted(module.__all__)]
    assert names == (ROOT / "tests/public_names.txt").read_text().split()


def test_every_saved_class_can_be_found_after_a_bare_import():
    for module in pkgutil.walk_packages(tfgraph.__path__, "tfgraph."):
        if module.name != "tfgraph.__main__":
            importlib.import_module(module.name)
    registered = {name for name in keras.saving.get_custom_objects() if name.startswith("tfgraph>")}
    assert registered == {f"tfgraph>{name}" for names in SAVED_CLASSES.values() for name in names}
    for module, names in SAVED_CLASSES.items():
        assert all(hasattr(importlib.import_module(module), name) for name in names)


def test_no_help_loads_tensorflow():
    commands = [[name] for name in COMMANDS if name != "train"] + [["train", t] for t in TRAINERS]
    script = f"""
import sys
from tfgraph.cli.main import main
for words in {commands}:
    main([*words, "--help"])
assert "tensorflow" not in sys.modules
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert printed.count("Flags:") == len(commands)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["predcit"], "Did you mean predict?"),
        (["predict", "--netwrok=x"], "Did you mean --network?"),
        (["train", "function", "--train=x", "--output=y", "--conv=gin"], "one of gcn, sage, gat"),
    ],
)
def test_a_slip_gets_one_line(cli, words, message):
    status, _, error = cli(*words)
    assert status and message in error and error.count("\n") == 1
