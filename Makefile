PYTHON ?= python3
BIN := .venv/bin
TESTS ?= not slow

.PHONY: demo test lint bench

demo: .venv/has-oddrows
	$(BIN)/oddrows detect examples/orders.csv

test: .venv/has-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 -m "$(TESTS)"

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-bench
	$(BIN)/python -m benchmarks.speed $(DATA)

.venv/has-oddrows: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/has-%: .venv/has-oddrows
	$(BIN)/pip install --quiet --editable ".[$*]"
	touch $@
