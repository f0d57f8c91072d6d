import numpy as np
import pandas as pd
import pytest

import bayeslaw as bl


@pytest.fixture(scope="session")
def annotations():
    """30 made-up videos with 1 to 3 questions, each asked at two distances. Ids are awkward on purpose."""
    rng = np.random.default_rng(0)
    names = ["=SUM(A1)", "-x1", "007", "7", 'a,"b"', *(f"v{n}" for n in range(25))]
    rows = [
        (video, f"q{q}", tier, distance, length, distance + 30.5 + 10 * q)
        for n, (video, length) in enumerate(zip(names, rng.uniform(400, 900, 30).round(), strict=True))
        for q in range(1 + n % 3)
        for tier, distance in (("near", 20.0 + n), ("far", 200.0 + n))
    ]
    return pd.DataFrame(rows, columns=["video", "question", "tier", "distance", "length", "query_time"])


@pytest.fixture(scope="session")
def pilot(annotations):
    """A full fit of simulated answers to `annotations`."""
    process = bl.Logit(sd_question=(2.5, 1.5, 0.4, 0.3))
    results = bl.simulate({"A/random": process}, annotations, budgets=(0.03, 0.1, 0.3, 0.9)).results
    return bl.fit(results, draws=400, chains=2, progress=False)
