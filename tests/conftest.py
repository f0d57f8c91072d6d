from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.hookimpl(tryfirst=True)  # before -m chooses the tests
def pytest_collection_modifyitems(items):
    for item in items:
        if "mlvu_study" in item.fixturenames:
            item.add_marker("slow")


@pytest.fixture(scope="session")
def shared():
    """The folder of public data, which is not part of the repository."""
    if not SHARED.is_dir():
        pytest.skip("../shared/data is absent")
    return SHARED


@pytest.fixture(scope="session")
def mlvu_study(shared):
    """The default fit of the four real models."""
    import bayeslaw as bl

    return bl.fit(shared / "mlvu-frame-sweep.csv", progress=False)


@pytest.fixture(scope="session")
def answers():
    """Makes a simulated table in users' columns: `videos` of RIVER's shape at `budgets`."""
    import bayeslaw as bl
    from bayeslaw.simulation import designs

    def make(configs=None, videos=12, budgets=(0.05, 0.1, 0.3, 0.8), seed=0, design=designs.river):
        table = bl.simulate(configs, design(videos), budgets=budgets, seed=seed).results.table
        table = table.drop(columns=["config", "strategy", "unit", "invalid"]).dropna(axis=1)
        return table.rename(columns={"budget": "frames"}) if max(budgets) > 1 else table

    return make


@pytest.fixture(scope="session")
def small_study(answers):
    """Two simulated models, and an exact copy of the first."""
    import pandas as pd

    import bayeslaw as bl

    table = answers({"A": bl.Logit(a=2.0), "B": bl.Logit(a=0.9, e=-0.1, accuracy=0.55)}, videos=30)
    table = pd.concat([table, table[table["model"] == "A"].assign(model="copy")])
    return bl.fit(table.assign(task=table["video"].str[-1].astype(int) % 2), progress=False)
