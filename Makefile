# Each target sets up what it needs: a virtual environment with the versions in constraints.txt.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.installed

.PHONY: run test lint bench results

run: $(READY)
	$(BIN)/cpg run $(TASK)

test: $(READY)
	$(BIN)/pytest -q -n auto --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(READY)
	$(BIN)/pip install -q -c constraints.txt clingo nltk
	$(BIN)/python benchmarks/run.py --write

results: $(READY)
	$(BIN)/python benchmarks/results.py $(SWAP)

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -c constraints.txt -e '.[dev,dask]'
	touch $@
