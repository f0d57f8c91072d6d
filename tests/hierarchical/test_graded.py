"""Scores between right and wrong."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit

import bayeslaw as bl
from bayeslaw.simulation import designs


@pytest.fixture(scope="module")
def table(answers):
    rows = answers(videos=60, budgets=(8, 16, 32), design=designs.mlvu).drop(columns="length")
    return rows.assign(correct=0.6 * rows["correct"] + np.random.default_rng(0).uniform(0, 0.4, len(rows)))


@pytest.fixture(scope="module")
def study(table):
    return bl.fit(table, progress=False)


def assert_alpha_is_a_fractional_logits(study, name):
    rows = study[name].sample.rows
    regression = sm.GLM(rows["correct"], sm.add_constant(np.log10(rows["budget"])), sm.families.Binomial())
    theirs = regression.fit(cov_type="cluster", cov_kwds={"groups": study[name].sample.video})
    ours = study.draws()["alpha"].sel(config=name).values
    assert ours.mean() == pytest.approx(theirs.params["budget"], abs=0.2 * theirs.bse["budget"])
    return ours.std() / theirs.bse["budget"]


def test_alpha_is_that_of_a_fractional_logit(study):
    assert assert_alpha_is_a_fractional_logits(study, "simulated") > 0.9


def test_textvqa_agrees_with_statsmodels(shared):
    study = bl.fit(shared / "token-pruning.csv", unit="keep", progress=False)
    assert assert_alpha_is_a_fractional_logits(study, "token-pruning [textvqa]") == pytest.approx(1, abs=0.1)


def test_pymc_and_numpy_state_one_likelihood(study):
    import pymc as pm

    fit = study["simulated"]
    ours, score = fit.log_likelihood(40), fit.sample.correct
    given = ours.drop_nodes("log_likelihood")
    theirs = pm.compute_log_likelihood(
        given, model=fit.model, progressbar=False, compile_kwargs={"mode": "FAST_COMPILE"}
    )
    np.testing.assert_allclose(ours["log_likelihood/correct"], theirs["log_likelihood/correct"], atol=1e-5)
    p = expit(fit.structure.logits(fit.posterior.variables)[0])
    np.testing.assert_allclose(
        ours["log_likelihood/correct"][0, 0], score * np.log(p) + (1 - score) * np.log1p(-p)
    )


def test_no_scores_are_made_up(study):
    for predictive in (study["simulated"].posterior_predictive, study["simulated"].prior_predictive):
        with pytest.raises(bl.NotEstimableError, match="graded scores"):
            predictive()
    ranking = study.compare_specs("intercepts", folds=2)
    assert ranking["difference"].notna().all()
    assert ranking["note"].str.contains("only the differences").all()


@pytest.mark.slow
def test_a_users_own_model_takes_scores(table, study):
    def default_model(parts):
        import pymc as pm

        with pm.Model(coords=parts.coords) as model:
            parts.observe(parts.fixed() + parts.varying("video") + parts.varying("question"))
        return model

    ours, own = (
        s["simulated"].idata["posterior/a"].values for s in (study, bl.fit(table, model=default_model))
    )
    assert own.mean() == pytest.approx(ours.mean(), abs=0.25 * ours.std())
    assert own.std() == pytest.approx(ours.std(), rel=0.15)
