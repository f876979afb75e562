# Each target sets up whatever it needs, in a virtual environment of its own.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test lint wheel-check

$(VENV)/installed: setup.py pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --editable ".[test]"
	touch $@

demo: $(VENV)/installed
	$(BIN)/tfgraph demo

test: $(VENV)/installed
	$(BIN)/pytest --quiet --numprocesses=2 --dist=loadfile

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel-check: $(VENV)/installed
	UV=$(abspath $(BIN))/uv PYTHON=$(abspath $(BIN))/python bash .ci/check-wheel $(URL)
