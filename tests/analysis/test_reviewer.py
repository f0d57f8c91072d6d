"""Adjusting, floors, pooling, benchmarks, robustness, joint intervals and draws."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit, logit
from statsmodels.tools.numdiff import approx_hess

import bayeslaw as bl
from bayeslaw.analysis import subgroups
from bayeslaw.core.pooled import Link, Pooled
from bayeslaw.core.resampling import stretches

BEST = {"method": "trusted"}
RISING = {8: -1.0, 16: -0.4, 32: 0.2, 64: 0.6}
INTERN, QWEN = "InternVL3.5-8B", "Qwen2.5-VL-7B"


class Floored(sm.families.links.Logit):
    def __call__(self, p):
        return logit(np.clip((p - 0.25) / 0.75, 1e-3, 1 - 1e-9))

    def inverse(self, z):
        return 0.25 + 0.75 * expit(z)

    def inverse_deriv(self, z):
        return 0.75 * expit(z) * expit(-z)

    def deriv(self, p):
        return 0.75 / np.clip((p - 0.25) * (1 - p), 1e-9, None)

    def deriv2(self, p):
        return -0.75 * (1.25 - 2 * p) / ((p - 0.25) * (1 - p)) ** 2


def regression(rows, adjust=None, link=None):
    """α at 500 s and e, each with its clustered standard error, from statsmodels."""
    b, d = np.log10(rows["frames"].to_numpy()), np.log10(rows["length"].to_numpy() / 500)
    columns = [np.ones(len(b)), b, d, b * d]
    if adjust:
        values = pd.get_dummies(rows[[adjust]], drop_first=True, dtype=float).to_numpy(float)
        columns += [*(values - values.mean(axis=0)).T, *((values - values.mean(axis=0)).T * b)]
    model = sm.GLM(rows["correct"].to_numpy(), np.column_stack(columns), sm.families.Binomial(link))
    fit = model.fit(
        np.zeros(len(columns)), cov_type="cluster", cov_kwds={"groups": pd.factorize(rows["video"])[0]}
    )
    return {"alpha": (fit.params[1], fit.bse[1]), "e": (fit.params[3], fit.bse[3])}


def assert_like(table, reference):
    """Within a third of a standard error, and 15% of its width."""
    for quantity, (estimate, error) in reference.items():
        found = table[table["quantity"] == quantity].iloc[0]
        assert found["estimate"] == pytest.approx(estimate, abs=error / 3)
        assert (found["upper"] - found["lower"]) / 3.92 == pytest.approx(error, rel=0.15)


@pytest.fixture(scope="module")
def table(sweep):
    """Long videos are mostly of a hard task, and length itself does nothing."""

    def task(rows):
        return np.where(np.log(rows["length"]) + 2 * np.sin(rows["video"]) > 5.3, "hard", "easy")

    def shift(rows):
        return np.where(task(rows) == "hard", -0.6, 1.2)

    runs = [
        sweep(RISING, "A", 300, 0, shift),
        sweep(RISING | {16: -0.9, 32: -1.1, 64: 1.9}, "B", 300, 1, shift),
    ]
    return pd.concat(runs).assign(task=task, difficulty=lambda rows: np.cos(rows["question"]).round(3))


@pytest.fixture(scope="module")
def study(table):
    return bl.fit(table, progress=False)


@pytest.mark.parametrize("column", ["task", "difficulty"])
def test_adjusting_matches_a_direct_regression(study, table, column):
    assert_like(
        study.summary(500, config="A", adjust=column), regression(table.query("model == 'A'"), column)
    )


def test_a_check_says_when_the_mix_of_tasks_makes_the_effect_of_length(study):
    check = study.checks("A")["task mix"]
    beta = check.table.set_index("quantity").loc["beta"]
    assert check.status == "warn"
    assert beta["plain"] < beta["lower"] < 0 < beta["upper"]
    notes = [
        study.summary(config="A", adjust=adjust, **BEST).query("quantity == 'beta'")["note"].item()
        for adjust in (None, "task")
    ]
    assert ['adjust="task"' in note for note in notes] == [True, False]


@pytest.mark.slow
@pytest.mark.parametrize("config", [INTERN, "LLaVA-NeXT-Video-7B", QWEN, "Qwen3-VL-8B"])
def test_real_answers_adjusted_and_above_chance_match_direct_regressions(mlvu_study, mlvu, config):
    rows = mlvu[mlvu["model"] == config]
    assert_like(mlvu_study.summary(500, config=config, adjust="task"), regression(rows, "task"))
    assert_like(mlvu_study.summary(500, config=config, floor=0.25), regression(rows, link=Floored()))


@pytest.mark.slow
@pytest.mark.parametrize("spec", ["default", "straight"])
@pytest.mark.parametrize(
    "where", ["frames <= 32", "frames >= 64", "task == 'count'", "question.str[-1] < '3'"]
)
def test_any_rows_are_projected_as_a_regression_on_them_would_be(mlvu_fits, mlvu, spec, where):
    from bayeslaw.fits.view import View

    view = View.of(mlvu_fits[spec])
    keep = view.answers.rename(columns={"budget": "frames"}).eval(where).to_numpy()
    found = (
        view.through(keep).law("hierarchical").of(lambda laws: laws[..., 1] + laws[..., 3] * np.log10(500))
    )
    reference = regression(mlvu[mlvu["model"] == INTERN].query(where))["alpha"]
    assert_like(pd.DataFrame([found.row(0.95) | {"quantity": "alpha"}]), {"alpha": reference})


@pytest.fixture(scope="module")
def mlvu_fits(mlvu_study, mlvu):
    straight = bl.fit(mlvu[mlvu["model"] == INTERN], spec="straight", progress=False)
    return {"default": mlvu_study[INTERN], "straight": straight[INTERN]}


def test_above_a_floor_the_curvature_is_that_of_the_likelihood_where_the_law_misses():
    x = np.column_stack([np.ones(40), np.tile([0.0, 1, 2, 3], 10)])
    correct, trials = np.tile([45.0, 25, 30, 90], 10), np.full(40, 100.0)
    pooled = Pooled.fit(x, correct, trials, np.arange(40) // 4, Link(0.25))

    def log_likelihood(coefficients):
        accuracy = Floored().inverse(x @ coefficients)
        return correct @ np.log(accuracy) + (trials - correct) @ np.log1p(-accuracy)

    curvature = -approx_hess(pooled.coefficients, log_likelihood)
    np.testing.assert_allclose(pooled.information.sum(axis=0), curvature, rtol=1e-3)


def test_a_floor_of_chance_takes_the_options(sweep):
    study = bl.wls(sweep({k: v + 2.5 for k, v in RISING.items()}, videos=200).assign(options=2))
    chance, half = (study.summary(floor=floor)["estimate"] for floor in ("chance", 0.5))
    np.testing.assert_allclose(chance, half)
    assert chance.iloc[-1] > study.summary()["estimate"].iloc[-1]


def test_one_budget_that_decides_the_sign_is_named(study, table):
    assert (
        "changes sign without the runs at 64 frames"
        in study.compare("B", "A", 500, **BEST)["sentence"].iloc[-1]
    )
    found = study.robustness("B", "A", 500).set_index("variant")
    assert found.index.tolist() == [
        "as reported",
        *(f"without {frames} frames" for frames in RISING),
        *("without task easy", "without task hard", "adjusted for task", "above chance"),
        *("priors twice as wide", "priors half as wide", "the paper's estimator"),
    ]
    a, b = (regression(table.query("model == @name and frames < 64"))["alpha"] for name in "AB")
    assert found.loc["without 64 frames", "estimate"] == pytest.approx(b[0] - a[0], abs=a[1] / 3)
    assert found.loc["as reported", "estimate"] == study.compare("B", "A", 500, **BEST)["estimate"].iloc[-1]


def test_other_priors_are_fitted_anew(sweep):
    rows = pd.concat([sweep(RISING, "A", 20), sweep(dict.fromkeys(RISING, 0.0), "B", 20)])
    spec, quick = bl.Spec(coefficient_sd=0.3), {"draws": 100, "chains": 2, "progress": False}
    found = bl.fit(rows, spec=spec, **quick).robustness("A", "B").set_index("variant")["estimate"]
    direct = bl.fit(rows, spec=spec.scaled(2), **quick).compare("A", "B", **BEST)["estimate"].iloc[-1]
    assert found["priors twice as wide"] == pytest.approx(direct)
    assert found["priors half as wide"] < found["as reported"] < direct


def test_a_prior_on_the_population_alpha_is_one_more_observation(sweep):
    rows, prior = sweep(RISING), {"alpha": {"mean": 0.2, "sd": 0.15, "distance": 300}}
    plain, stated = (
        bl.fit(rows, spec=spec, progress=False).draws(300)["alpha"].values
        for spec in (None, bl.Spec(population=prior))
    )
    precision = 1 / plain.var() + 1 / 0.15**2
    assert stated.std() == pytest.approx(precision**-0.5, rel=0.05)
    assert stated.mean() == pytest.approx((plain.mean() / plain.var() + 0.2 / 0.15**2) / precision, abs=0.02)


def test_the_probability_of_equivalence_is_the_share_of_draws(study):
    alpha = study.draws(500)["alpha"]
    gap = (alpha.sel(config="B") - alpha.sel(config="A")).values
    found = study.compare("B", "A", 500, rope=0.6, **BEST).iloc[-1]
    assert found["p_equivalent"] == pytest.approx((np.abs(gap) < 0.6).mean())
    np.testing.assert_allclose(found[["lower", "upper"]].astype(float), np.quantile(gap, [0.025, 0.975]))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Dataset.to_array:FutureWarning")  # ArviZ's own call
def test_arviz_takes_the_draws(study):
    import arviz as az
    from matplotlib import pyplot

    assert "alpha[B]" in az.summary(study.draws(500)).index
    az.plot_forest(study.draws([100, 500]), var_names=["alpha"], combined=True)
    pyplot.close("all")


def test_joint_intervals_of_alike_configurations_are_tukeys(sweep):
    from scipy.stats import studentized_range

    study = bl.wls(pd.concat([sweep(RISING, f"m{k}", 300, k) for k in range(6)]))
    single, joint = (study.pairs(simultaneous=on, **BEST).query("quantity == 'gap'") for on in (False, True))
    stretch = (joint["upper"] - joint["lower"]) / (single["upper"] - single["lower"])
    assert stretch.mean() == pytest.approx(studentized_range.ppf(0.95, 6, np.inf) / 2**0.5 / 1.96, rel=0.05)
    pd.testing.assert_series_equal(joint["p_greater"], single["p_greater"])


def test_subgroups_lie_between_their_own_estimates_and_the_rest(sweep):
    rows = sweep(RISING, videos=120).assign(task=lambda rows: rows["video"] % 8)
    found = bl.fit(rows, progress=False).subgroups("task")
    assert found["task"].tolist() == list("01234567")
    assert found["estimate"].std() < 0.6 * found["separate"].std()  # the tasks do not truly differ
    assert ((found["upper"] - found["lower"]) < (found["separate_upper"] - found["separate_lower"])).all()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*(BLAS|object mode|Cannot cache)")
def test_pooling_matches_plain_pymc():
    import pymc as pm

    rng, (config, task) = np.random.default_rng(0), np.divmod(np.arange(15), 5)
    covariance = 0.03 * np.eye(15) + 0.02 * np.equal.outer(task, task)
    seen = rng.multivariate_normal(
        0.3 * config + rng.normal(0, 0.3, 5)[task] + rng.normal(0, 0.2, 15), covariance
    )
    with pm.Model():
        sd = pm.HalfNormal("sd", subgroups.SCALE_SD, shape=3)
        parts = [
            pm.Normal(f"z{k}", shape=size)[group] * sd[k]
            for k, (size, group) in enumerate([(3, config), (5, task), (15, np.arange(15))])
        ]
        alpha = pm.Deterministic("alpha", pm.Normal("mean", 0, subgroups.MEAN_SD) + sum(parts))
        pm.MvNormal("seen", alpha, covariance, observed=seen)
        theirs = pm.sample(4000, chains=2, random_seed=0, target_accept=0.95, progressbar=False)["posterior"][
            "alpha"
        ]
    ours = subgroups.pool(seen, covariance, config, task, rng)
    np.testing.assert_allclose(ours.estimate, theirs.mean(["chain", "draw"]), atol=0.02)
    np.testing.assert_allclose(ours.draws.std(axis=0), theirs.std(["chain", "draw"]), rtol=0.07)


@pytest.fixture(scope="module")
def benchmarks(sweep):
    """Ids collide, grids differ, and frames help on one benchmark and hurt on the other."""
    logits = {"up": RISING, "down": {16: 0.8, 32: 0.2, 128: -0.9}}
    runs = [sweep(own, "A", seed=len(name)).assign(benchmark=name) for name, own in logits.items()]
    table = pd.concat([*runs, *(run.assign(model="half", frames=run["frames"] // 2) for run in runs)])
    return bl.wls(table), runs


def test_each_benchmark_has_its_answer_beside_their_mean(benchmarks):
    study, runs = benchmarks
    found = study.summary(300, config="A", **BEST).query("quantity == 'alpha'").set_index("benchmark")
    alone = [bl.wls(run).summary(300, **BEST)["estimate"].iloc[-1] for run in runs]
    np.testing.assert_allclose(found["estimate"][["up", "down", "mean"]], [*alone, np.mean(alone)])
    widths = found["upper"] - found["lower"]
    assert widths["mean"] == pytest.approx(np.hypot(widths["up"], widths["down"]) / 2, rel=0.1)
    assert found["disagree"].all()


def test_every_question_names_its_benchmark_and_has_a_mean(benchmarks):
    study, _ = benchmarks
    tables = [
        study.accuracy(),
        study.gain(),
        study.best(),
        study.budget_for(0.5),
        study.ranks(),
        study.pairs(),
    ]
    tables += [
        question("half", "A") for question in (study.saving, study.match, study.crossing, study.robustness)
    ]
    for found in [*tables, study.compare("half", "A"), study.compare("half", "A", frames=32)]:
        assert set(found["benchmark"]) == {"up", "down", "mean"}
        starts = found["benchmark"].replace("mean", "average over the benchmarks").radd("On ")
        assert all(
            sentence.startswith(start) for sentence, start in zip(found["sentence"], starts, strict=True)
        )
    saving = study.saving("half", "A").set_index("benchmark")["estimate"]
    assert saving["up"] == pytest.approx(2)
    assert saving[["down", "mean"]].isna().all()  # a curve that only falls climbs to nothing


def test_a_mean_is_over_the_benchmarks_that_all_beside_it_have(sweep):
    runs = {("A", "x"): 0, ("A", "y"): 0, ("A", "easy"): 4, ("B", "x"): 0.5, ("B", "y"): 0.5}
    rows = pd.concat(
        sweep(RISING, model, seed=k, shift=lambda _, by=by: by).assign(benchmark=on)
        for k, ((model, on), by) in enumerate(runs.items())
    )
    study, plain = bl.wls(rows), rows.pivot_table("correct", ["model", "frames"], "benchmark")
    means = study.accuracy().query("benchmark == 'mean'")
    np.testing.assert_allclose(means["estimate"], plain[["x", "y"]].mean(axis=1))
    assert means["sentence"].str.contains("x and y, weighted equally").all()
    alone = study.accuracy("A").query("benchmark == 'mean'")
    np.testing.assert_allclose(alone["estimate"], plain.loc["A"].mean(axis=1))
    halfway = plain.loc["A"].mean(axis=1)[[16, 32]].mean()
    assert study.budget_for(halfway, "A")["estimate"].iloc[-1] == pytest.approx(np.sqrt(16 * 32))


def test_benchmarks_that_share_videos_share_their_weights(sweep):
    rows = pd.concat([sweep(RISING), sweep(RISING, "B", seed=1)])
    study = bl.wls(pd.concat([rows.assign(benchmark=name) for name in ("plain", "subtitles")]))
    for found in (
        study.compare("A", "B", frames=16),
        study.compare("A", "B", **BEST).query("quantity == 'gap'"),
    ):
        np.testing.assert_allclose(found["upper"], found["upper"].iloc[0])


def test_each_benchmark_has_its_own_default_distance(sweep):
    short, long = (sweep(RISING).assign(length=lambda rows, k=k: k * rows["length"]) for k in (1, 500))
    found = bl.wls(pd.concat([short.assign(benchmark="short"), long.assign(benchmark="long")])).summary(
        **BEST
    )
    found = found.query("quantity == 'alpha'")
    alone = bl.wls(short).summary(**BEST).query("quantity == 'alpha'")
    columns = ["distance", "estimate"]
    np.testing.assert_allclose(found.query("benchmark == 'short'")[columns], alone[columns])
    assert not found["extrapolated"].any()
    assert len(found.query("benchmark == 'mean' and estimate.notna()")) == 3


def test_a_mean_needs_two_benchmarks_with_an_estimate(sweep, tmp_path):
    rows = sweep(RISING)
    study = bl.wls(
        pd.concat([rows.assign(benchmark="whole"), rows.query("frames == 8").assign(benchmark="thin")])
    )
    found = study.summary(300, **BEST).query("benchmark == 'mean'").set_index("quantity")
    assert found["estimate"].notna().to_dict() == {
        "c": True,
        "a": False,
        "beta": True,
        "e": False,
        "delta": False,
        "alpha": False,
    }
    assert "no estimate on thin" in study.report(tmp_path / "report.html").read_text()


def test_independent_values_with_their_own_spreads_stretch_as_sidak_says():
    from scipy.stats import t

    draws = list(np.random.default_rng(0).normal(size=(40, 4000)))
    expected = t.ppf((1 + 0.95 ** (1 / 40)) / 2, 12) / t.ppf(0.975, 12)
    np.testing.assert_allclose(stretches(draws, np.full(40, 12), 0.95, 0), expected, rtol=0.03)
    assert stretches(draws[:1], np.array([12]), 0.95, 0) == 1
