import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit
from scipy.stats import pearsonr

import bayeslaw as bl
from bayeslaw.simulation import designs

LAW = "b + d + b:d + t"


def logged(table):
    return table.assign(
        b=np.log10(table["budget"]), d=np.log10(table["distance"]), t=np.log10(table["length"])
    )


def weighted(cells, terms=LAW):
    return smf.wls(f"logit ~ {terms}", cells, weights=cells["answers"]).fit()


def weighted_r2(cells, predicted):
    y, w = cells["logit"], cells["answers"]
    return 1 - (w * (y - predicted) ** 2).sum() / (w * (y - np.average(y, weights=w)) ** 2).sum()


@pytest.fixture(scope="module")
def study(answers):
    return bl.wls(answers({"A": bl.Logit(a=2.0)}, videos=14))


@pytest.fixture(scope="module")
def cells(study):
    return logged(study.cells().query("used"))


def test_fit_statistics_match_statsmodels(study, cells):
    row, fitted = study.paper().iloc[0], weighted(cells)
    assert row["cells"] == len(cells)
    assert row["r2"] == pytest.approx(fitted.rsquared)
    assert row["r2_without_e"] == pytest.approx(weighted(cells, "b + d + t").rsquared)
    assert row["r2_without_beta"] == pytest.approx(weighted(cells, "b + b:d + t").rsquared)
    assert row["pearson_r"] == pytest.approx(pearsonr(expit(fitted.fittedvalues), cells["accuracy"])[0])
    np.testing.assert_allclose(cells["predicted"], expit(fitted.fittedvalues))


def test_held_out_budgets_match_refits(study, cells):
    folds, predicted = study.cross_validation().set_index("budget"), []
    for budget, own in cells.groupby("budget"):
        predicted.append(weighted(cells.drop(own.index)).predict(own))
        assert folds.loc[budget, "cells"] == len(own)
        assert folds.loc[budget, "r2"] == pytest.approx(weighted_r2(own, predicted[-1]))
    predicted = pd.concat(predicted)[cells.index]
    np.testing.assert_allclose(cells["held_out"], expit(predicted))
    assert study.paper()["cv_r2"].item() == pytest.approx(weighted_r2(cells, predicted))


def test_answer_statistics_count_every_trial():
    study = bl.wls(bl.simulate(design=designs.river(8).assign(trials=3)).results)
    rows = logged(study["simulated"].sample.rows)
    single = pd.concat([rows.assign(y=(rows["correct"] > k).astype(float)) for k in range(3)])
    row = study.paper().iloc[0]
    assert row["answer_r2"] == pytest.approx(smf.ols(f"y ~ {LAW}", single).fit().rsquared)
    assert row["majority"] == pytest.approx(single["y"].value_counts(normalize=True).max())


def test_failure_modes_and_interpretability():
    quiet = {"sd_video": (0.3, 0.05, 0.05, 0.02), "sd_question": (0.5, 0.1, 0.1, 0.05)}
    configs = {
        "healthy": bl.Logit(a=1.87, e=-0.2, **quiet),
        "fading": bl.Logit(a=1.51, e=-0.6, **quiet),
        "flat": bl.Logit(a=-0.1, e=0, beta=0, accuracy=0.33, **quiet),
        "broken": bl.Logit(a=0.3, e=0, accuracy=0.044, **quiet),
    }
    table = bl.wls(bl.simulate(configs).results).paper(distance=1000).set_index("config")
    modes = {"healthy": "", "fading": "fast decay", "flat": "no response", "broken": "collapse"}
    assert table["failure_mode"].to_dict() == modes
    assert table.loc["healthy", "interpretable"]
    assert not table.loc["flat", "interpretable"]


def test_too_little_data_is_not_called_no_response():
    results = bl.simulate({"A": bl.Logit(a=0, e=0)}, designs.lvomnibench(25)).results
    row = bl.wls(results).paper().iloc[0]
    assert row["failure_mode"] == ""
    assert "too uncertain" in row["note"]


@pytest.mark.parametrize("case", ["always right", "one budget", "two budgets", "no distance"])
def test_what_cannot_be_computed_is_nan(answers, case):
    table = answers()
    table, missing = {
        "always right": (table.assign(correct=1), ["r2", "pearson_r", "answer_r2", "cv_r2"]),
        "one budget": (table.query("budget == 0.1"), ["r2_without_e", "cv_r2"]),
        "two budgets": (table.query("budget <= 0.1"), ["cv_r2"]),
        "no distance": (
            table.query("tier == 'long'").drop(columns=["distance", "length"]),
            ["r2_without_beta"],
        ),
    }[case]
    study = bl.wls(table)
    assert study.paper()[missing].isna().all(axis=None)
    assert study.cells()["answers"].sum() == len(table)
    assert len(study.cross_validation()) == table["budget"].nunique()


def test_no_real_model_passes_the_papers_test(mlvu_study):
    assert not mlvu_study.paper()["interpretable"].any()


def test_the_papers_analyses_import_nothing_heavy(answers, tmp_path):
    answers().to_csv(tmp_path / "answers.csv", index=False)
    code = (
        "import sys, bayeslaw as bl; s = bl.wls(sys.argv[1]); s.paper(); s.cells(); s.cross_validation(); "
        "s.check(); print(sorted({'pymc', 'numba', 'scipy'} & set(sys.modules)))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, tmp_path / "answers.csv"], capture_output=True, text=True
    )
    assert done.stdout.strip() == "[]", done.stderr
