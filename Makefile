PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BIOME := npx --yes @biomejs/biome@2.6.12

.PHONY: run test lint bench faults wheel browser

# make run ARGS="--backend http://localhost:8001"
run: $(VENV)/.installed
	$(BIN)/threadfold $(ARGS)

# make test ARGS="tests/fold -x"
test: browser
	$(BIN)/python -m chat_app.launch.build
	$(BIN)/python -m pytest $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/pyright --pythonpath $(BIN)/python
	$(BIN)/lint-imports --no-logo
	$(BIOME) ci --error-on-warnings

bench: browser
	$(BIN)/python -m benchmarks $(ARGS)

faults: $(VENV)/.installed-dev
	$(BIN)/python -m tests.faults 10000

wheel: $(BIN)/python
	$(BIN)/python -m pip wheel --no-deps --wheel-dir dist .

browser: $(VENV)/.installed-dev
	$(BIN)/python -m tests.support.chromium

$(BIN)/python:
	$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Threadfold needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ $(VENV)/.installed
