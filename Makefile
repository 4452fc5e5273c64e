BIN := .venv/bin
PYTHON ?= $(or $(wildcard $(BIN)/python),python3)
# Passed through the environment, so that any characters in the path stay as they are.
export CIRPLANT_COLLECTION := $(or $(value PHOTOS),sample)
# The tests start many processes, and each would otherwise compile the source again.
PYTEST := env -u CIRPLANT_COLLECTION -u PYTHONDONTWRITEBYTECODE $(BIN)/pytest -n auto --dist loadgroup

.PHONY: run test quick lint new-enough

run: .venv/installed
	$(BIN)/cirplant serve --open

test: .venv/installed-dev
	$(PYTEST) $(ARGS)

quick: .venv/installed-dev
	$(PYTEST) --quick $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

.venv/installed: requirements.txt pyproject.toml | new-enough
	$(PYTHON) .dev/make_environment.py
	touch $@

.venv/installed-dev: requirements.txt pyproject.toml | new-enough
	$(PYTHON) .dev/make_environment.py dev
	touch $@ .venv/installed

new-enough:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "cirplant needs Python 3.11 or newer. Name one with PYTHON=...")'
