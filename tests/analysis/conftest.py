import numpy as np
import pandas as pd
import pytest
from scipy.special import expit


@pytest.fixture(scope="session")
def sweep():
    """Makes one model's simulated answers, three questions a video, with these log-odds at each budget."""

    def make(logits, model="A", videos=80, seed=0, shift=lambda rows: 0):
        shared, own = np.random.default_rng(99), np.random.default_rng(seed)
        lengths = np.exp(shared.uniform(np.log(20), np.log(2000), videos)).round()
        rows = pd.DataFrame({"video": np.repeat(np.arange(videos), 3), "length": np.repeat(lengths, 3)})
        ease = np.repeat(shared.normal(0, 0.6, videos), 3) + shared.normal(0, 1.2, len(rows))
        rows = rows.assign(question=rows.index, ease=ease).merge(
            pd.DataFrame({"frames": list(logits)}), how="cross"
        )
        chance = expit(rows.pop("ease") + rows["frames"].map(logits) + shift(rows))
        return rows.assign(model=model, correct=own.binomial(1, chance))

    return make


@pytest.fixture(scope="session")
def mlvu(shared):
    """The real sweep as plain pandas reads it."""
    return pd.read_csv(shared / "mlvu-frame-sweep.csv")
