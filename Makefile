PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
INSTALLED := $(VENV)/.installed
INTEGRATIONS := .venv-integrations
NER := .venv-ner
export PATH := $(BIN):$(PATH)

.PHONY: install test test-slow test-integrations test-ner lint format docs demo bench load

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[test,lint]'
	touch $@

test: $(INSTALLED)
	$(BIN)/pytest -n auto -m "not slow" $(PYTEST_OPTIONS)

test-slow: $(INSTALLED)
	$(BIN)/pytest -n auto -m slow

# An environment of its own, so that the frameworks' pins never move those of the other tests.
$(INTEGRATIONS)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(INTEGRATIONS)
	$(INTEGRATIONS)/bin/python -m pip install --quiet --constraint constraints.txt --editable '.[integrations]'
	touch $@

test-integrations: $(INTEGRATIONS)/.installed
	PATH="$(abspath $(INTEGRATIONS))/bin:$$PATH" pytest -m integration tests/integration --ignore tests/integration/test_ner.py

# PyTorch is large, and the other tests must show that nothing else needs it.
$(NER)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(NER)
	$(NER)/bin/python -m pip install --quiet --no-compile --constraint constraints.txt --editable '.[ner]' httpx hypothesis pytest pytest-timeout trustme
	touch $@

test-ner: $(NER)/.installed
	$(NER)/bin/pytest -m integration tests/integration/test_ner.py

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(INSTALLED)
	$(BIN)/ruff check --fix --exit-zero --silent
	$(BIN)/ruff format

docs: $(INSTALLED)
	$(BIN)/python -m docs.generate

bench: $(INSTALLED)
	failed=0; for part in peers linear_matching linear_grading linear_sanitizing; do \
		$(BIN)/python -m benchmarks.$$part || failed=1; \
	done; exit $$failed

demo: $(INSTALLED)
	$(BIN)/python -m examples.demo

# Two checks run below their default sizes, to fit in a quarter of an hour on two cores.
load: $(INSTALLED)
	failed=0; for check in trials 'kills --kills 25' leftovers recorder_memory 'calls --calls 200000'; do \
		$(BIN)/python -m benchmarks.load.$$check || failed=1; \
	done; exit $$failed
