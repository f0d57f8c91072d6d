from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logsumexp
from scipy.stats import binom, norm

import bayeslaw as bl
from bayeslaw.design.sample import prepare
from bayeslaw.hierarchical import marginal
from bayeslaw.hierarchical.structure import Structure
from bayeslaw.simulation import designs


def structure_of(design, spec, process=None):
    return Structure(
        prepare(bl.simulate({"A": process or bl.Logit()}, design).results.table, spec.terms), spec
    )


def integrated(structure, draw):
    draws = {name: np.tile(values, (128, 1)) for name, values in draw.items()}
    keep, rng = np.ones(len(structure.sample.rows), dtype=bool), np.random.default_rng(0)
    return marginal.log_marginal(structure, keep, draws, rng)


def assert_agrees(found, error, expected):
    assert error.max() < 0.1
    assert (np.abs(found - expected) < 4 * error + 0.005).all()


@pytest.mark.parametrize(("sd", "trials"), [(1.5, 1), (6.0, 1), (1.5, 10)])
def test_integral_matches_a_grid_for_videos_with_hundreds_of_rows(sd, trials, monkeypatch):
    monkeypatch.setattr(marginal, "_ROWS_AT_ONCE", 500)
    spec = bl.Spec(terms=("c", "a"), bends=False, video=("intercept",), question=("intercept", "budget"))
    process = bl.Logit(sd_question=(sd, 0.8, 0, 0))
    structure = structure_of(designs.river(5).assign(trials=trials), spec, process)
    sample, b = structure.sample, structure.factors["budget"]
    assert np.bincount(sample.video).max() > 200

    # A question's likelihood on a grid of its total intercept and slope, then sums for both levels.
    intercepts, slopes, u = np.linspace(-36, 36, 1441), np.linspace(-4, 4, 41), np.linspace(-4, 4, 81)
    given_video = np.zeros((5, len(u)))
    for question in np.unique(sample.question):
        own = sample.question == question
        budgets, level = np.unique(b[own], return_inverse=True)
        right, asked = (np.bincount(level, values[own]) for values in (sample.correct, sample.trials))
        logits = 0.2 + intercepts[:, None, None] + (1.0 + slopes[:, None]) * budgets
        ways = (binom.logpmf(sample.correct[own], trials, 0.5) + trials * np.log(2)).sum()
        grid = ways + logits @ right - np.logaddexp(0, logits) @ asked
        by_intercept = logsumexp(grid + norm.logpdf(slopes, 0, 0.8), axis=1) + np.log(0.2)
        prior = norm.logpdf(intercepts, u[:, None], sd)
        given_video[sample.video[own][0]] += logsumexp(by_intercept + prior, axis=1) + np.log(0.05)
    expected = logsumexp(given_video + norm.logpdf(u, 0, 0.6), axis=1) + np.log(0.1)
    draw = {"conditional": [0.2, 1.0], "sd_video": [0.6], "sd_question": [sd, 0.8]}
    assert_agrees(*integrated(structure, draw), expected)


@pytest.mark.parametrize(
    "spec", [bl.Spec(), bl.Spec(video=()), bl.Spec(question=()), bl.Spec(video=(), question=())]
)
def test_integral_matches_plain_monte_carlo_on_small_videos(spec):
    design = designs.river(6).query("budget in (0.05, 0.9) and tier in ('short', 'long')")
    design = design[design.groupby("video")["question"].rank(method="dense") <= 2]
    structure, rng, count = structure_of(design, spec), np.random.default_rng(1), 100_000
    draw = {"conditional": np.linspace(0.5, -0.5, len(structure.terms))}
    draw |= {f"sd_{level}": [1.2, 0.8, 0.4, 0.3] for level in structure.effects}
    draws = {name: np.tile(values, (count, 1)) for name, values in draw.items()}
    for level in structure.effects:
        draws[f"z_{level}"] = rng.normal(size=(count, len(structure.coords[level]), 4))
    sample, p = structure.sample, expit(structure.logits(draws))
    chances = np.where(sample.correct, p, 1 - p)
    expected = [np.log(chances[:, sample.video == video].prod(axis=1).mean()) for video in range(6)]
    assert_agrees(*integrated(structure, draw), expected)


def test_varying_slopes_beat_intercepts(answers):
    process = bl.Logit(sd_question=(1.5, 3.0, 0, 0))
    table = answers({"A": process}, 120, (0.03, 0.06, 0.12, 0.25, 0.5, 0.9), design=designs.mlvu)
    best, other = bl.wls(table).compare_specs(["intercepts", "default"], folds=2).itertuples()
    assert (best.spec, best.difference, other.spec) == ("default", 0, "intercepts")
    assert other.difference == pytest.approx(other.elpd - best.elpd)
    assert other.difference < -2 * other.difference_se < -2 * other.mcse


def test_a_curve_wins_on_curved_answers(answers):
    table, rng = answers(videos=80, design=designs.mlvu), np.random.default_rng(0)
    ease = rng.normal(size=len(table))[pd.factorize(table["question"])[0]]
    table["correct"] = rng.binomial(1, expit(1.5 + ease - 6 * (np.log10(table["budget"]) + 0.7) ** 2))
    best, other = bl.wls(table, spec="straight").compare_specs("curved", folds=2).itertuples()
    assert best.spec == "curved"
    assert other.difference < -2 * other.difference_se


def test_any_executor_gives_the_same_table_and_unfit_configurations_say_why(answers):
    table = answers(videos=15, design=designs.lvomnibench)
    study = bl.wls(pd.concat([table, table.assign(model="perfect", correct=1)]))
    specs = [bl.Spec(terms=("c", "a"))]
    found = study.compare_specs(specs, folds=2)
    with ThreadPoolExecutor(1) as pool:
        other = replace(study, fitter=replace(study.fitter, executor=pool)).compare_specs(specs, folds=2)
    pd.testing.assert_frame_equal(found, other)
    assert set(found["spec"]) == {"default", "default (2)"}
    assert found.query("config == 'perfect'")["note"].str.contains("every answer is right").all()
    assert found.query("config == 'simulated'")["elpd"].between(-len(table), 0).all()
    for folds in (1, 16, 2.5):
        with pytest.raises(bl.InputError, match="folds"):
            study.compare_specs(specs, folds=folds)
