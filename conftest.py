"""What the docstrings' examples may use without making it."""

import numpy as np
import pandas as pd
import pytest

import bayeslaw as bl
from bayeslaw.simulation import designs


@pytest.fixture(scope="session")
def example_names():
    processes = {"A": bl.Logit(a=1.9), "B": bl.Logit(a=0.8, e=-0.1, accuracy=0.55)}
    table = bl.simulate(processes, designs.river(24), budgets=(8, 16, 32, 64)).results.table
    task = np.array(["count", "order"])[pd.factorize(table["video"])[0] % 2]
    results = bl.read(table.assign(task=task, simulated=True))
    return {"bl": bl, "np": np, "pd": pd, "results": results, "study": bl.fit(results, progress=False)}


@pytest.fixture(autouse=True)
def _examples(request, doctest_namespace):
    if not isinstance(request.node, pytest.DoctestItem):
        yield
        return
    from matplotlib import pyplot

    request.getfixturevalue("monkeypatch").chdir(request.getfixturevalue("tmp_path"))
    doctest_namespace.update(request.getfixturevalue("example_names"))
    yield
    pyplot.close("all")
