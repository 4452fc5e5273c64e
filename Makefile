BIN := .venv/bin
PYTHON ?= $(or $(wildcard $(BIN)/python),python3)
# Passed through the environment, so that any characters in the path stay as they are.
export CIRPLANT_COLLECTION := $(or $(value PHOTOS),sample)
# The tests start many processes, and each would otherwise compile the source again.
PYTEST := env -u CIRPLANT_COLLECTION -u PYTHONDONTWRITEBYTECODE $(BIN)/pytest -n auto --dist loadgroup

.PHONY: run test test-all quick lint supported-python

run: .venv/installed
	$(BIN)/cirplant serve --open

test: .venv/installed-dev
	$(PYTEST) --usual $(ARGS)

test-all: .venv/installed-dev
	$(PYTEST) $(ARGS)

quick: .venv/installed-dev
	$(PYTEST) --quick $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

.venv/installed: requirements.txt pyproject.toml | supported-python
	$(PYTHON) .dev/make_environment.py
	touch $@

.venv/installed-dev: requirements.txt pyproject.toml | supported-python
	$(PYTHON) .dev/make_environment.py dev
	touch $@ .venv/installed

supported-python:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15) and "cirplant needs Python 3.11 to 3.14, and this is %d.%d. Name another, as in PYTHON=python3.13" % sys.version_info[:2])'
