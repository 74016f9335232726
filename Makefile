PYTHON ?= python3
BIN = .venv/bin

.PHONY: hover test lint docs translations wheel install

hover: .venv/.installed
	$(BIN)/flightdeck run hover

test: .venv/.installed-dev
	$(BIN)/python -m compileall -q flightdeck  # or, where Python may not cache, every flight compiles it
	$(BIN)/pytest -n auto --dist worksteal

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[docs]'
	$(BIN)/mkdocs build --strict

translations: .venv/.installed-dev
	PYTHONPATH=tests $(BIN)/python -m language.catalogue

wheel:
	$(PYTHON) tests/installed.py

install: .venv/.installed

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@ .venv/.installed
