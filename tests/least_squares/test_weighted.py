import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit

import bayeslaw as bl
from bayeslaw.core import resampling
from bayeslaw.simulation import designs

BUDGETS = (0.03, 0.1, 0.3, 0.8)


def regressors(cells):
    b, d, t = (np.log10(cells[name]) for name in ("budget", "distance", "length"))
    return np.column_stack([np.ones(len(b)), b, d, b * d, t])


def papers_estimate(table):
    """The paper's steps in pandas and statsmodels, for a table with at most five lengths."""
    table = table.assign(distance=table.groupby("tier")["distance"].transform("mean"))
    cells = table.groupby(["budget", "distance", "length"])["correct"].agg(["mean", "size"]).reset_index()
    cells = cells[cells["size"] >= 5]
    return (
        sm.WLS(logit(cells["mean"].clip(0.02, 0.98)), regressors(cells), cells["size"])
        .fit()
        .params.to_numpy()
    )


@pytest.fixture(params=range(3))
def table(answers, request):
    table = answers({"m": bl.Logit(a=3, accuracy=0.7)}, 14, BUDGETS, request.param)
    return table.assign(length=4000 + 500 * (table["video"].str[1:].astype(int) ** 2 % 7))


def test_equals_statsmodels(table):
    for draws in bl.wls(table)["m"].laws.values():
        np.testing.assert_allclose(draws.point, papers_estimate(table), rtol=0, atol=1e-8)


def test_a_video_resample_is_the_estimator_on_those_videos(table):
    fit = bl.wls(table, seed=5)["m"]
    counts = resampling.bootstrap(len(fit.sample.videos), 5)[0].astype(int)
    resample = pd.concat([table[table["video"] == video] for video in np.repeat(fit.sample.videos, counts)])
    np.testing.assert_allclose(fit.laws["wls-video"].values[0], papers_estimate(resample), atol=1e-8)


def test_a_cell_resample_is_the_fit_on_those_cells(table):
    fit = bl.wls(table, seed=5)["m"]
    cells = fit.cells.table().query("used")
    cells = cells.loc[cells.index.repeat(resampling.bootstrap(len(cells), 5)[0].astype(int))]
    reference = sm.WLS(cells["logit"], regressors(cells), cells["answers"]).fit()
    np.testing.assert_allclose(fit.laws["wls-cell"].values[0], reference.params, atol=1e-8)


def test_noiseless_data_gives_its_coefficients_back():
    truth = np.array([1.5, 1.2, -0.4, -0.2, -0.1])
    cells = itertools.product(BUDGETS, (20, 50, 600, 2500), (3000, 5000, 8000))
    cells = pd.DataFrame(cells, columns=["budget", "distance", "length"]).assign(trials=10**6)
    study = bl.wls(cells.assign(correct=(10**6 * expit(regressors(cells) @ truth)).round()))
    np.testing.assert_allclose(study["model"].laws["wls-cell"].point, truth, atol=1e-5)
    assert "no video or question ids" in study["model"].laws["wls-video"].note


def test_cells_follow_the_data_or_the_given_edges(answers):
    table = answers(videos=40).drop(columns="tier")
    counts = bl.wls(table).cells()[["budget", "distance", "length"]].nunique()
    assert counts.tolist() == [4, 4, 5]
    counts = (
        bl.wls(table, distance_edges=[100], length_edges=[5000, 6000])
        .cells()[["distance", "length"]]
        .nunique()
    )
    assert counts.tolist() == [2, 3]
    assert len(bl.wls(answers(videos=100, design=designs.mlvu, budgets=(8, 16, 32))).cells()) == 3 * 4


def test_a_fraction_per_video_is_binned(answers):
    table = answers(videos=60)
    assert (
        bl.wls(table.assign(budget=table["budget"] * 3600 / table["length"])).cells()["budget"].nunique()
        == 13
    )


def test_a_saturated_fit_has_no_cell_interval(answers):
    table = answers(budgets=(8, 64)).drop(columns=["distance", "length"])
    row = bl.wls(table).summary().query("quantity == 'a' and method == 'wls-cell'").iloc[0]
    assert np.isfinite(row["estimate"])
    assert np.isnan(row["lower"])
    assert row["note"].startswith("no interval")
