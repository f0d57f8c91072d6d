import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import bayeslaw as bl
from bayeslaw.core.law import TERMS
from bayeslaw.design.runs import settle
from bayeslaw.design.sample import prepare
from bayeslaw.fits.view import View
from bayeslaw.simulation import designs


def sample_of(table):
    return prepare(bl.read(table).table)


def kinds(sample):
    return {finding.kind: finding.rows for finding in sample.findings}


@pytest.mark.parametrize(
    ("change", "terms"),
    [
        (lambda t: t, TERMS),
        (lambda t: t.drop(columns="length"), TERMS[:4]),
        (lambda t: t.assign(length=3600 + t["video"].str[-1].astype(int)), TERMS[:4]),
        (lambda t: t.assign(length=t["distance"] * 2), TERMS[:4]),
        (lambda t: t.drop(columns="distance"), TERMS[:4]),
        (lambda t: t.drop(columns=["distance", "length"]), ("c", "a")),
        (lambda t: t.assign(distance=100), ("c", "a", "delta")),
        (lambda t: t[t["budget"] == 0.1], ("c", "beta", "delta")),
    ],
)
def test_the_law_follows_the_data(answers, change, terms):
    assert sample_of(change(answers())).form.terms == terms


def test_length_stands_in_for_distance_and_says_so(answers):
    sample = sample_of(answers().drop(columns="distance"))
    assert sample.rows["distance"].equals(sample.rows["length"])
    assert "D = video length" in sample.form.describe()


@pytest.mark.parametrize(
    ("budgets", "kept"),
    [
        ((0.01, 0.03, 0.1, 0.5, 1), [0.03, 0.1, 0.5]),
        ((0.1, 0.5, 1), [0.1, 0.5, 1]),
        ((0.001, 0.002, 0.005, 0.01, 0.1, 0.2, 0.5), [0.001, 0.002, 0.005, 0.01, 0.1, 0.2, 0.5]),
        ((0.01, 0.02, 1), [0.01, 0.02, 1]),
        ((1, 2, 4, 8), [1, 2, 4, 8]),
    ],
)
def test_the_papers_range_of_budgets(answers, budgets, kept):
    table = answers(budgets=budgets)
    sample = sample_of(table)
    assert sorted(sample.rows["budget"].unique()) == kept
    assert kinds(sample).get("budget range", 0) == len(table) - len(sample.rows)


def papers_rows(table):
    rows = bl.read(table).table
    sample = prepare(rows)
    assert len(sample.rows) == len(table)
    return sample.complete(settle(rows)).rows


def test_the_papers_estimator_keeps_to_complete_questions(answers):
    table = answers()
    holed = table["video"] < "v00002"
    assert len(papers_rows(table[~(holed & (table["budget"] == 0.8))])) == (~holed).sum()


def test_a_run_that_stopped_early_costs_the_papers_estimator_only_its_budget(answers):
    table = answers()
    rows = papers_rows(table[(table["budget"] < 0.8) | (table["video"] < "v00002")])
    assert len(rows) == (table["budget"] < 0.8).sum()


def test_easier_questions_with_more_frames_are_not_read_as_a_gain(answers):
    flat = {"a": 0, "e": 0}
    easy = answers({"m": bl.Logit(**flat, accuracy=0.75)}, 60, (32, 64, 128))
    hard = answers({"m": bl.Logit(**flat, accuracy=0.35)}, 60, (8, 16, 32), seed=1)
    study = bl.fit(
        pd.concat([easy, hard.assign(video="x" + hard["video"])]), draws=150, chains=2, progress=False
    )
    alpha = study.summary(300).query("quantity == 'alpha'").set_index("method")
    assert abs(alpha.loc["hierarchical", "estimate"]) < 0.3
    assert alpha.loc["wls-video", "lower"] > 0.6  # the paper's estimator is misled, and a finding says so
    assert "uneven budgets" in kinds(study)


def test_one_budget_per_video_gives_no_budget_term(answers):
    table = answers().query("budget == 0.1")
    sample = sample_of(table.assign(budget=400 / table["length"]))
    assert "easier videos" in sample.form.absent["a"]


@pytest.mark.parametrize(
    ("correct", "reason"),
    [
        (lambda t: 1, "every answer is right"),
        (lambda t: 0, "every answer is wrong"),
        (lambda t: t["budget"] > 0.2, "separates"),
        (lambda t: t["correct"] * t["video"].isin(["v00001", "v00004", "v00007", "v00008"]), "fewer than 5"),
    ],
)
def test_degenerate_answers_are_refused_and_the_others_fitted(answers, correct, reason):
    table = answers()
    both = pd.concat([table, table.assign(model="odd", correct=correct(table) * 1)])
    summary = bl.fit(both, draws=50, chains=2, progress=False).summary()
    odd = summary[summary["config"] == "odd"]
    assert odd[["estimate", "lower", "upper"]].isna().all(axis=None)
    assert odd["note"].str.contains(reason).all()
    assert odd["note"].str.contains("accuracy").all()
    assert summary[summary["config"] != "odd"]["lower"].notna().all()


def test_few_videos(answers):
    rows = (
        bl.fit(answers(videos=4).drop(columns="length"), progress=False)
        .summary()
        .query("quantity == 'a'")
        .set_index("method")
    )
    assert rows["lower"].notna().tolist() == [True, False, False, False]
    assert "at least 5" in rows.loc["hierarchical", "note"]
    assert "few videos" in kinds(sample_of(answers(videos=8)))
    assert "few videos" not in kinds(sample_of(answers(videos=40)))


def test_a_term_that_rests_on_one_video_is_dropped(answers):
    table = answers()
    sample = sample_of(table.assign(length=np.where(table["video"] == "v00003", 9000, 4000)))
    assert sample.form.terms == TERMS[:4]
    assert "v00003" in sample.form.absent["delta"]


def test_the_pooled_fit_and_its_influence_match_statsmodels(answers):
    sample = sample_of(answers(videos=200, design=designs.mlvu, budgets=(8, 16, 64)))
    reference = sm.GLM(sample.correct, sample.x, sm.families.Binomial()).fit()
    np.testing.assert_allclose(sample.pooled.coefficients, reference.params, atol=1e-8)
    others = sample.video != 3
    without = sm.GLM(sample.correct[others], sample.x[others], sm.families.Binomial()).fit()
    np.testing.assert_allclose(sample.pooled.influence[3], reference.params - without.params, atol=1e-3)


@pytest.mark.parametrize("columns", [[], ["distance", "length"]])
def test_adjusting_for_a_task_that_one_run_lacks(answers, columns):
    table = answers(videos=60).drop(columns=columns)
    table["task"] = np.where(table["video"] < "v00020", "x", "y")
    table = table[(table["task"] == "y") | (table["budget"] < 0.8)]
    law = View.of(next(iter(bl.wls(table).fits.values()))).through(adjust=("task",)).estimand
    assert not law.unsolved
    if columns:  # the slope is then the mean of the tasks' own
        slopes, shares = [], []
        for _, rows in law.rows.assign(weight=law.weights).groupby("task"):
            x = sm.add_constant(np.log10(rows["budget"]))
            fitted = sm.GLM(rows["correct"], x, sm.families.Binomial(), var_weights=rows["weight"]).fit()
            slopes.append(fitted.params["budget"])
            shares.append(rows["weight"].sum())
        assert law.pooled.coefficients[1] == pytest.approx(np.average(slopes, weights=shares))
