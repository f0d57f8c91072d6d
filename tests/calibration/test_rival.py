"""The rival's interval against its definition, in matrices of all the rows."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import linalg, stats

from bayeslaw.calibration import rival
from bayeslaw.core.pooled import Pooled


@pytest.mark.parametrize("linear", [False, True])
def test_it_is_bell_and_mccaffreys_interval(linear):
    rng = np.random.default_rng(0)
    video = np.repeat(np.arange(14), rng.integers(1, 25, 14))
    x = np.column_stack([np.ones(len(video)), rng.normal(size=len(video)), rng.normal(size=14)[video]])
    run = rng.integers(3, size=len(video))
    x = np.eye(3)[run] if linear else x
    y, contrast = rng.integers(2, size=len(video)), np.array([0, 1, -0.7])
    model = sm.GLM(y, x, sm.families.Gaussian() if linear else sm.families.Binomial()).fit()
    sd = np.sqrt(model.family.variance(model.mu))
    weighted, residuals = x * sd[:, None], (y - model.mu) / sd
    solver = np.linalg.pinv(weighted)
    maker = np.eye(len(y)) - weighted @ solver
    columns = np.zeros((len(y), 14))
    for v in range(14):
        rows = video == v
        columns[rows, v] = linalg.inv(linalg.sqrtm(maker[np.ix_(rows, rows)])) @ (contrast @ solver)[rows]
    sizes = np.linalg.eigvalsh(columns.T @ maker @ columns)
    reach = stats.t.ppf(0.95, sizes.sum() ** 2 / (sizes**2).sum()) * np.linalg.norm(residuals @ columns)
    table = pd.DataFrame({"video": video, "correct": y, "trials": 1})
    pooled = rival.means(table, run) if linear else Pooled.fit(x, y, np.ones(len(y)), video)
    ours = rival.interval(pooled, contrast, 0.9)
    assert list(ours.values()) == pytest.approx(model.params @ contrast + reach * np.array([0, -1, 1]))


def test_a_paired_difference_of_equal_videos_is_students_test():
    scores = np.random.default_rng(0).random((2, 12))
    tables = [pd.DataFrame({"video": range(12), "correct": row, "trials": 1}) for row in scores]
    ours = rival.interval(rival.means(pd.concat(tables), np.repeat([0, 1], 12)), [1, -1], 0.95)
    assert (ours["lower"], ours["upper"]) == pytest.approx(stats.ttest_rel(*scores).confidence_interval())
