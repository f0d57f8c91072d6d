import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy.signal import lfilter

from bayeslaw.hierarchical.convergence import diagnose


@pytest.mark.parametrize("memory", [-0.3, 0, 0.5, 0.9])
@pytest.mark.parametrize("apart", [0, 0.3])
def test_rhat_and_ess_are_arvizs(memory, apart):
    values = lfilter([1], [1, -memory], np.random.default_rng(0).standard_t(3, (5, 4, 501)))
    values[:, 0] += apart
    values[..., 1::7] = values[..., :-1:7]  # rejected steps
    rhat, ess = diagnose(values.reshape(5, -1).T, 4)
    assert rhat == pytest.approx(array_stats.rhat(values).max(), abs=1e-4)
    assert ess == pytest.approx(array_stats.ess(values).min(), rel=0.03)


def test_chains_that_never_move_have_not_converged():
    assert diagnose(np.repeat([1.0, 2.0], 50)[:, None], 2)[0] > 10
    assert diagnose(np.ones((100, 1)), 2) == (np.inf, 0)
