import numpy as np
import pytest
from scipy import special

from bayeslaw.core import law

RNG = np.random.default_rng(0)
COEFFICIENTS = RNG.normal(size=(50, 5))


def test_alpha_is_the_papers():
    # StreamingVLM: a = 1.87 and α(1000) = 1.26 give α(23) = 1.59, and 0.38 per doubling.
    coefficients = np.array([0, 1.87, 0, (1.26 - 1.87) / 3, 0])
    assert law.alpha(coefficients, 23) == pytest.approx(1.59, abs=0.005)
    assert law.alpha(coefficients, 1000) * law.PER_DOUBLING == pytest.approx(0.38, abs=0.005)


def test_alpha_is_the_change_in_log_odds_per_tenfold_budget():
    low, high = (special.logit(law.accuracy(COEFFICIENTS, budget, 40, 900)) for budget in (0.05, 0.5))
    np.testing.assert_allclose(high - low, law.alpha(COEFFICIENTS, 40), atol=1e-6)


def test_uncentring_keeps_predictions():
    logs, centre = RNG.normal(size=(3, 20)), RNG.normal(size=3)
    centred = COEFFICIENTS @ law.columns(*(logs - centre[:, None])).T
    np.testing.assert_allclose(COEFFICIENTS @ law.uncentring(*centre) @ law.columns(*logs).T, centred)
