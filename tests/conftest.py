from pathlib import Path

import pytest

SHARED = Path(__file__).parents[2] / "shared" / "data"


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
