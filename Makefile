PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
INSTALLED := $(VENV)/.installed
export PATH := $(BIN):$(PATH)

.PHONY: install test test-slow lint format demo

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[test,lint]'
	touch $@

test: $(INSTALLED)
	$(BIN)/pytest -n auto -m "not slow"

test-slow: $(INSTALLED)
	$(BIN)/pytest -n auto -m slow

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(INSTALLED)
	$(BIN)/ruff check --fix --exit-zero --silent
	$(BIN)/ruff format

demo: $(INSTALLED)
	$(BIN)/python -m examples.demo
