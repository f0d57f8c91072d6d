"""The notebooks run without a network, and are committed with their outputs on the real sweep."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted(Path(__file__).parents[1].glob("notebooks/*.ipynb"))
each_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def shows_simulated(notebook):
    texts = [
        output.get("text") or output.get("data", {}).get("text/plain", "") for output in outputs(notebook)
    ]
    return any(re.search("simulated answers|Simulated study", text) for text in texts)


@each_notebook
def test_committed_outputs_are_whole_and_from_the_real_sweep(path):
    notebook = nbformat.read(path, as_version=4)
    code = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert all(cell.execution_count for cell in code), "commit it with its outputs: make notebooks"
    assert "error" not in [output.output_type for output in outputs(notebook)]
    streams = [output.get("name") for output in outputs(notebook)]
    assert "stderr" not in streams, "warnings name paths on the machine that ran it"
    assert shows_simulated(notebook) != any("bl.datasets.mlvu" in cell.source for cell in code)


@pytest.mark.slow
@each_notebook
def test_notebooks_run_away_from_the_checkout_on_simulated_answers(path, tmp_path, monkeypatch):
    monkeypatch.setenv("BAYESLAW_DATA", str(tmp_path))  # an empty folder, so nothing is downloaded
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()
    assert shows_simulated(notebook)
