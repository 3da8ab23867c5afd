PYTHON ?= $(file < .python-version)
VENV := .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
AIRFLOW := $(VENV)/airflow/bin/airflow

.PHONY: setup demo test test-long test-faults test-orchestrators test-install test-mutations \
	test-manual lint docs lock

setup: $(INSTALLED)

# Any python3 can install uv, which finds the Python that TFX needs, or else downloads it.
$(INSTALLED): pyproject.toml requirements.lock .python-version
	python3 -m venv --clear build/uv
	build/uv/bin/pip install --quiet --constraint requirements.lock uv
	build/uv/bin/uv venv --quiet --clear --seed --no-project --python $(PYTHON) $(VENV)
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

test-long: setup
	$(BIN)/python -m pytest -m long --numprocesses 2 --dist loadfile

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
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal \
		--no-header --no-annotate --quiet --output-file requirements.lock
