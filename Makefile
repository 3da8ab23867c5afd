PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
AIRFLOW := $(VENV)/airflow/bin/airflow

.PHONY: setup demo test test-faults test-orchestrators test-install test-mutations test-manual \
	lint docs lock

setup: $(INSTALLED)

$(INSTALLED): pyproject.toml requirements.lock
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint requirements.lock uv lief wheel
	$(BIN)/python -m ra_capnet_cli.backport_wheels $(VENV)/wheels
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode \
		--find-links $(VENV)/wheels --requirement requirements.lock --editable .
	$(BIN)/python scripts/install_spacy_model.py
	touch $@

demo: setup
	$(BIN)/python examples/demo.py

test: setup
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

test-faults: setup
	$(BIN)/python -m pytest -m faults

test-orchestrators: setup $(AIRFLOW)
	AIRFLOW=$(AIRFLOW) $(BIN)/python -m pytest -m orchestrators

test-install: setup
	$(BIN)/python -m pytest -m install --numprocesses 2

test-mutations: setup
	$(BIN)/python -m pytest -m mutations --numprocesses 2

test-manual: setup
	$(BIN)/python -m pytest -m manual --numprocesses 2

# Airflow's packages cannot be installed beside TFX.
$(AIRFLOW): | setup
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(VENV)/airflow
	$(BIN)/uv pip install --quiet --python $(VENV)/airflow 'apache-airflow==3.4.*'

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

docs: setup
	$(BIN)/mkdocs build --strict

lock:
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock
