"""The model's own credible intervals, and priors on population values."""

import arviz as az
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit

import bayeslaw as bl
from bayeslaw.core.law import TERMS
from bayeslaw.core.streams import stream
from bayeslaw.hierarchical.forward import logistic_normal
from bayeslaw.simulation import designs

BOUNDS = ["estimate", "lower", "upper"]
NODES = np.linspace(-7, 7, 281)
WEIGHTS = np.exp(-(NODES**2) / 2) / np.exp(-(NODES**2) / 2).sum()


def alpha(study, method, distance=500, **options):
    return study.summary(distance, method=method, **options).query("quantity == 'alpha'")


def width(rows):
    return (rows["upper"] - rows["lower"]).to_numpy()


def default_model(parts):
    import pymc as pm

    with pm.Model(coords=parts.coords) as model:
        parts.observe(parts.fixed() + parts.varying("video") + parts.varying("question"))
    return model


@pytest.fixture(scope="module")
def table(answers):
    """Two near-copies, with tasks that differ in nothing and a column that the model has no term for."""
    configs = {"A": bl.Logit(sd_question=(4, 2, 0, 0)), "B": bl.NearCopy("A", 0.1)}
    rows = answers(configs, videos=120, budgets=(8, 16, 32), design=designs.mlvu)
    video = pd.factorize(rows["video"], sort=True)[0]
    return rows.assign(task=video % 2, genre=video % 3)


@pytest.fixture(scope="module")
def study(table):
    return bl.fit(table, progress=False)


def test_the_logistic_normal_integral_holds_at_any_variance():
    mean, sd = np.meshgrid(np.linspace(-30, 30, 121), [0, 0.3, 1, 3, 6, 12])
    exact = expit(mean[..., None] + sd[..., None] * NODES) @ WEIGHTS
    np.testing.assert_allclose(logistic_normal(mean, sd**2), exact, atol=2e-4)


def test_each_draw_is_a_regression_on_an_independent_quadrature(small_study):
    fit = small_study["A"]
    rows, draws = fit.sample.rows, fit.idata["posterior"].to_dataset().stack(sample=["chain", "draw"])
    logs = np.log10(rows[["budget", "distance", "length"]].to_numpy())
    (b, d, t), (cb, cd, _) = logs.T, (logs - logs.mean(axis=0)).T
    z = {"intercept": 1, "budget": cb, "distance": cd, "budget:distance": cb * cd}
    mix = stream(0, "mix of videos").standard_exponential((1000, 30), np.float32)
    for k in (0, 333, 999):
        draw = draws.isel(sample=k)
        variance = sum(
            (z[term] * scale) ** 2
            for level in ("video", "question")
            for term, scale in draw[f"sd_{level}"].to_series().items()
        )
        mean = fit.structure.x @ draw["conditional"].values
        chances = expit(mean[:, None] + np.sqrt(variance)[:, None] * NODES) @ WEIGHTS
        weights = mix[k][pd.factorize(rows["video"], sort=True)[0]]
        x = sm.add_constant(np.column_stack([b, d, b * d, t]))
        law = sm.GLM(chances, x, sm.families.Binomial(), var_weights=weights).fit().params
        for term, value in zip(TERMS, law, strict=True):
            assert abs(draw[term] - value) < 0.01 * draws[term].std()


def test_idata_the_summary_and_the_paired_draws_hold_the_same_values(study):
    held = study["A"].idata["posterior"]["alpha"].isel(distance=1)
    at = float(held["distance"])
    row = alpha(study, "posterior", at, config="A")[BOUNDS].squeeze()
    np.testing.assert_allclose(row.astype(float), held.quantile([0.5, 0.025, 0.975]))
    paired = study.draws(at, method="posterior")["alpha"].sel(config="A")
    np.testing.assert_allclose(np.sort(paired), np.sort(held))  # chain by chain


@pytest.mark.filterwarnings("ignore:DataTree.ds is deprecated")  # raised inside az.psense
def test_arviz_can_scale_the_priors(study):
    assert 0 < az.psense(study["A"].idata, var_names=["e"])["e"] < 0.2
    assert len(az.psense_summary(study["A"].log_likelihood(400), var_names=["a", "e"])) == 2


def test_gaps_are_paired(study, small_study):
    gaps = study.compare("A", "B", 500).query("quantity == 'gap'").set_index("method")
    assert width(gaps.loc[["posterior"]]) < 0.7 * width(alpha(study, "posterior")).min()
    assert width(gaps.loc[["posterior"]]) == pytest.approx(width(gaps.loc[["hierarchical"]]), rel=0.25)
    copy = small_study.compare("A", "copy", method="posterior").query("quantity == 'gap'")
    assert (copy[BOUNDS] == 0).all(axis=None)


def test_it_moves_when_the_model_does(answers):
    rows = answers({"A": bl.Logit(sd_video=(1, 3, 0, 0))}, videos=60)
    full, rigid = (bl.fit(rows, spec=spec, progress=False) for spec in ("default", "intercepts"))
    assert width(alpha(rigid, "posterior")) < 0.6 * width(alpha(full, "posterior"))


def test_it_is_missing_where_the_model_has_no_term(study):
    for asked in ({"by": "genre"}, {"adjust": "genre"}, {"by": "task"}):  # a task has no e of its own
        rows = alpha(study, "posterior", **asked)
        assert rows["estimate"].isna().all()
        assert rows["note"].str.contains("has no term").all()
    for asked in ({"adjust": "task"}, {"floor": 0.1}):
        ours, usual = (alpha(study, method, **asked) for method in ("posterior", "hierarchical"))
        assert (abs(ours["estimate"].to_numpy() - usual["estimate"]) < width(usual) / 4).all()
    assert study.subgroups("task", method="posterior")["estimate"].notna().all()


def test_holes_and_repeats_are_weighted_as_in_the_default_method(table):
    rows, rng = table.query("model == 'A'"), np.random.default_rng(0)
    rows = rows[(rng.random(len(rows)) < 0.4) | (rows["frames"] < 32)]
    trials = rng.choice([1, 2], len(rows))
    study = bl.fit(rows.assign(trials=trials, correct=rows["correct"] * trials), progress=False)
    ours, usual = (alpha(study, method) for method in ("posterior", "hierarchical"))
    assert abs(ours["estimate"].item() - usual["estimate"].item()) < width(usual) / 4


@pytest.mark.slow
def test_a_users_own_copy_of_the_default_model_agrees(table, tmp_path):
    rows = table.query("model == 'A'")
    ours, own = (bl.fit(rows, model=model, draws=500, progress=False) for model in (None, default_model))
    first, second = (
        az.summary(study["A"].idata, var_names=[*TERMS[:4], "alpha"], round_to="none")
        for study in (ours, own)
    )
    for moment in ("mean", "sd"):
        error = np.hypot(first[f"mcse_{moment}"], second[f"mcse_{moment}"])
        assert (np.abs(first[moment] - second[moment]) < 4 * error).all()
    loaded = bl.load(own.save(tmp_path / "own.nc"))
    before, after = (alpha(study, "posterior", adjust="task")[BOUNDS] for study in (own, loaded))
    np.testing.assert_allclose(after, before, atol=1e-3)
    assert set(loaded["A"].idata["log_prior"]) == {"conditional", "sd_video", "sd_question"}


@pytest.fixture(scope="module")
def with_prior(table):
    spec = bl.Spec(population={"alpha": {"mean": 2, "sd": 0.1, "distance": 500}})
    return bl.fit(table, spec=spec, progress=False)


@pytest.mark.parametrize("method", ["posterior", "hierarchical"])
def test_a_population_prior_is_one_more_normal_observation(study, with_prior, method):
    before, after = (s.draws(500, method=method)["alpha"].values[0] for s in (study, with_prior))
    precision = 1 / before.var().item() + 0.1**-2
    assert after.std() == pytest.approx(precision**-0.5, rel=0.01)
    assert after.mean() == pytest.approx((before.mean() / before.var() + 2 / 0.1**2) / precision, abs=0.01)
    plain, stated = (
        s.compare("A", "B", 500, method=method).query("quantity == 'gap'") for s in (study, with_prior)
    )
    assert width(stated) < width(plain)


@pytest.mark.parametrize("asked", [{"by": "task"}, {"floor": 0.1}, {"adjust": "task"}])
def test_a_population_prior_bears_on_no_other_estimand(study, with_prior, asked):
    plain, stated = (alpha(s, "hierarchical", **asked) for s in (study, with_prior))
    np.testing.assert_array_equal(stated[BOUNDS], plain[BOUNDS])
    assert stated["note"].str.contains("without the stated prior").all()
