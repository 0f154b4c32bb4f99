PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# pip compiles the bytecode of every install but an editable one, and each process would start slower.
BYTECODE := $(BIN)/python -m compileall -q schemas service stan_models worker

.PHONY: demo test install

demo: $(VENV)/.installed
	$(BIN)/peerlens demo

install: $(VENV)/.installed

test: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/peerlens compile
	$(BIN)/pytest --numprocesses 3 --dist loadfile $(PYTEST_ARGS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	$(BYTECODE)
	touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	$(BYTECODE)
	touch $@ $(VENV)/.installed
