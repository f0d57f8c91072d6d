# Every target sets up .venv by itself.
BIN := .venv/bin
DATA ?= ../shared/data
# A checkout of the release that the speed targets are set against.
OLD ?= ../bayeslaw-ccc7106
export PYTHON

.PHONY: demo quick test lowest lint manual notebooks reports calibration benchmarks pins

demo: .venv/.runtime
	$(BIN)/bayeslaw demo

quick: .venv/.dev
	$(BIN)/pytest -m "not slow"

test: .venv/.dev
	$(BIN)/pytest

# The quick tests on the lower bounds of pyproject.toml, in an environment of their own.
lowest: .venv-lowest/.dev
	.venv-lowest/bin/pytest -m "not slow"

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

manual: .venv/.dev
	REWRITE_MANUAL=1 $(BIN)/pytest tests/test_docs.py -k examples

notebooks: .venv/.dev
	BAYESLAW_DATA="$(realpath $(DATA))" $(BIN)/jupyter execute --inplace notebooks/*.ipynb

reports: .venv/.dev
	$(BIN)/python reports/mlvu.py $(DATA)
	$(BIN)/python reports/longvideobench.py $(DATA)
	$(BIN)/python reports/search.py $(DATA)
	$(BIN)/python reports/paper.py $(DATA)

calibration: .venv/.runtime
	$(BIN)/python reports/calibration_runs.py $(DATA)
	$(BIN)/python reports/calibration.py
	$(BIN)/python reports/ragged.py $(DATA)

benchmarks: .venv/.dev
	$(BIN)/python benchmarks/targets.py $(DATA) $(OLD)

# The last step keeps the lowest versions, and adds current tools to them.
COMPILE := uv pip compile --quiet --python-version 3.12 --all-extras --no-header --no-annotate pyproject.toml
pins:
	$(COMPILE) --universal --group dev --output-file constraints.txt
	$(COMPILE) --upgrade --resolution lowest-direct --output-file constraints-lowest.txt
	$(COMPILE) --group dev --output-file constraints-lowest.txt

$(BIN)/pip:
	@python=$$(scripts/find-python) && "$$python" -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --upgrade "pip>=25.1"
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dask,inspect]" --group dev
	@touch $@ .venv/.runtime

.venv-lowest/.dev: pyproject.toml constraints-lowest.txt
	@python=$$(scripts/find-python 3.12) && "$$python" -m venv --clear .venv-lowest
	.venv-lowest/bin/pip install --quiet --requirement constraints-lowest.txt --editable .
	@touch $@
