PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
STUDY := kmeans,kmedian,dbscan,mean_shift,fcm
# The folder of public data sets, for the tests and benchmarks that use them.
DATA ?= $(CLUSTERBOARD_DATA)

.PHONY: run test test-slow test-kills lint bench bench-selection

run: .venv/has-core
	$(BIN)/clusterboard run dataset=wdbc scaler=standard,robust,minmax algorithm=$(STUDY)

test: .venv/has-test
	@command -v chromium >/dev/null || echo "There is no chromium on PATH, so no browser test can run."
	@echo "Tests with a browser, servers or kills are in: make test-slow"
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist loadfile -m "not slow"

test-slow: .venv/has-test
	$(BIN)/pytest -q -m slow

test-kills: .venv/has-test
	CLUSTERBOARD_KILLS=20 $(BIN)/pytest -q tests/harness/test_kills*.py

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PYTHONPATH=.ci/typing $(BIN)/lint-imports --no-cache

bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(ONLY)

bench-selection: .venv/has-core
	$(if $(DATA),,$(error Set DATA to the folder that holds suite/ and tables/; see docs/score.md))
	$(BIN)/python -m benchmarks.selection "$(DATA)"

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/has-core: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

.venv/has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) ".[$*]"
	touch $@
