"""The notebooks run, with the real sampler, and are committed with their outputs."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = sorted(Path(__file__).parents[1].glob("notebooks/*.ipynb"))


@pytest.mark.slow
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebooks_run_away_from_the_checkout(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    assert any(cell.get("outputs") for cell in notebook.cells), "commit it with its outputs"
    streams = [output.get("name") for cell in notebook.cells for output in cell.get("outputs", [])]
    assert "stderr" not in streams, "warnings name paths on the machine that ran it"
    NotebookClient(notebook, timeout=900, resources={"metadata": {"path": tmp_path}}).execute()
