# Every target sets up .venv by itself.
BIN := .venv/bin
DATA ?= ../shared/data
# A checkout of the release that the speed targets are set against.
OLD ?= ../bayeslaw-61e99cd
export PYTHON

.PHONY: demo quick test lint notebooks reports calibration benchmarks pins

demo: .venv/.runtime
	$(BIN)/bayeslaw demo

quick: .venv/.dev
	$(BIN)/pytest -m "not slow"

test: .venv/.dev
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

notebooks: .venv/.dev
	BAYESLAW_DATA="$(realpath $(DATA))" $(BIN)/jupyter execute --inplace notebooks/*.ipynb

reports: .venv/.dev
	$(BIN)/python reports/mlvu.py $(DATA)
	$(BIN)/python reports/longvideobench.py $(DATA)
	$(BIN)/python reports/paper.py $(DATA)

calibration: .venv/.runtime
	$(BIN)/python reports/calibration_runs.py $(DATA)
	$(BIN)/python reports/calibration.py

benchmarks: .venv/.dev
	$(BIN)/python benchmarks/targets.py $(DATA) $(OLD)

pins:
	uv pip compile --quiet --universal --python-version 3.12 --all-extras --group dev \
		--no-header --no-annotate --output-file constraints.txt pyproject.toml

$(BIN)/pip:
	@python=$$(scripts/find-python) && "$$python" -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --upgrade "pip>=25.1"
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dask,inspect]" --group dev
	@touch $@ .venv/.runtime
