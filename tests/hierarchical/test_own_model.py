"""A PyMC model of the user's own, in a full study."""

import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayeslaw as bl
from bayeslaw.simulation import designs

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def table(answers):
    return answers(videos=40, budgets=(8, 16, 32), design=designs.mlvu)


def test_the_example_compares_checks_and_reloads_without_its_builder(table, tmp_path):
    builder = runpy.run_path(Path(__file__).parents[2] / "examples" / "heavy_tails.py")["heavy_tails"]
    study, usual = bl.fit(table, model=builder, progress=False), bl.fit(table, progress=False)
    ours, theirs = (
        s.summary(500).query("method == 'hierarchical' and quantity == 'alpha'") for s in (study, usual)
    )
    bounds = ["estimate", "lower", "upper"]
    np.testing.assert_allclose(ours[bounds], theirs[bounds], atol=0.1 * np.ptp(theirs[bounds].to_numpy()))

    loaded = bl.load(study.save(tmp_path / "study.nc"))
    pd.testing.assert_frame_equal(loaded.summary(500), study.summary(500))
    fit, checks = loaded["simulated"], set(loaded.check()["check"])
    assert set(usual.check()["check"]) - checks == {
        "predictive, new videos",
        "prior predictive",
    }
    np.testing.assert_array_equal(fit.posterior.predictions.columns, fit.sample.x)
    p, correct = fit.idata["posterior/p"].values, fit.sample.correct
    np.testing.assert_allclose(
        fit.log_likelihood()["log_likelihood/correct"], np.log(np.where(correct, p, 1 - p)), atol=1e-5
    )
    assert fit.posterior_predictive()["posterior_predictive/correct"].mean() == pytest.approx(
        correct.mean(), abs=0.01
    )
    for needs_the_model in (
        lambda: fit.posterior_predictive(True),
        fit.prior_predictive,
        loaded.variance_shares,
    ):
        with pytest.raises(bl.NotEstimableError, match="your own model"):
            needs_the_model()


def inside(state):
    def builder(parts):
        import pymc as pm

        with pm.Model(coords=parts.coords) as model:
            state(pm, parts)
        return model

    return builder


def with_logits_as_p(pm, parts):
    pm.Bernoulli("correct", logit_p=pm.Deterministic("p", parts.fixed()), observed=parts.rows["correct"])


def with_one_p(pm, parts):
    pm.Bernoulli("correct", pm.Beta("p", 1, 1), observed=parts.rows["correct"])


@pytest.mark.parametrize(
    ("builder", "message"),
    [
        (lambda parts: None, "must return its pm.Model"),
        (inside(lambda pm, parts: parts.fixed()), "no variable p"),
        (inside(lambda pm, parts: pm.Deterministic("p", parts.fixed())), "does not observe"),
        (inside(with_one_p), "one value for each"),
        (inside(with_logits_as_p), "may hold logits"),
        (inside(lambda pm, parts: parts.varying("task")), "video, question"),
        (inside(lambda pm, parts: parts.observe()), "either logits or p"),
    ],
)
def test_a_builder_that_breaks_the_contract_is_told_how(table, builder, message):
    with pytest.raises(bl.InputError, match=message):
        bl.fit(table, model=builder, draws=10, chains=1, progress=False)


def test_variables_named_like_the_laws_terms_are_kept(table, tmp_path):
    def state(pm, parts):
        alpha, beta = pm.Normal("alpha", 100, 1), pm.Normal("beta", 0, 1, shape=2)
        parts.observe(alpha - 100 + beta[0] + beta[1] * parts.regressors["budget"].to_numpy())

    study = bl.fit(table, model=inside(state), draws=20, chains=1, progress=False)
    for each in (study, bl.load(study.save(tmp_path / "study.nc"))):
        idata = each["simulated"].idata
        assert set(idata["log_prior"]) == {"own_alpha", "own_beta"}
        assert idata["posterior/own_alpha"].mean() == pytest.approx(100, abs=4)
        assert idata["posterior/own_beta"].shape == (1, 20, 2)
        assert abs(idata["posterior/alpha"]).max() < 10
