from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import expit
from statsmodels.stats.proportion import proportion_confint

import bayeslaw as bl
from bayeslaw.analysis import checks
from bayeslaw.analysis.checks import lack_of_fit, model
from bayeslaw.analysis.checks.verdict import adjusted
from bayeslaw.core.settings import Settings
from bayeslaw.design.sample import prepare
from bayeslaw.fits.fit import Fit
from bayeslaw.hierarchical.convergence import Convergence
from bayeslaw.simulation import designs
from bayeslaw.simulation.simulator import Simulator

OF_POSTERIOR = {"convergence", "parameter mixing", "predictive, these videos", "predictive, new videos"}
OF_POSTERIOR |= {"prior predictive", "prior sensitivity", "posterior against answers"}
OF_ANSWERS = {"chance", "invalid replies"}
OF_LAW = {"fit in budget", "fit in distance", "influential videos", "clustering"}
ALL = OF_POSTERIOR | OF_ANSWERS | OF_LAW


def checked(table, **options):
    (fit,) = bl.fit(table, **{"draws": 200, "chains": 2, "progress": False} | options).fits.values()
    return checks.run(fit)


def wls_checks(table):
    (fit,) = bl.wls(table).fits.values()
    return checks.run(fit)


def with_logits(table, logits):
    """Answers anew, with questions that differ in ease."""
    rng = np.random.default_rng(0)
    ease = rng.normal(size=len(table))[pd.factorize(table["question"])[0]]
    return table.assign(correct=rng.binomial(1, expit(ease + logits)))


def test_the_table_has_every_check_once(small_study):
    table = small_study.check()
    assert set(table["check"]) == ALL | {"task mix"}
    assert len(table) == (len(ALL) + 1) * len(small_study)
    assert table["detail"].str.endswith(".").all()
    assert (table["status"] == "pass").mean() > 0.85


def test_checks_repeat_exactly_across_threads(small_study):
    with ThreadPoolExecutor(2) as pool:
        for again in pool.map(checks.run, [small_study["A"], small_study["copy"]]):
            for name, check in small_study.checks("A").items():
                assert again[name].detail == check.detail
                pd.testing.assert_frame_equal(again[name].table, check.table)


def test_observed_statistics_match_pandas(small_study):
    rows, table = small_study["A"].sample.rows, small_study.checks("A")["predictive, new videos"].table
    items = rows.pivot_table("correct", ["question", "tier"], "budget")
    expected = {
        "budget": rows.groupby("budget")["correct"].mean(),
        "distance": rows.groupby("tier")["correct"].mean(),
        "cell": rows.groupby(["budget", "tier"])["correct"].mean(),
        "video spread": rows.groupby("video")["correct"].mean().std(ddof=0),
        "always right": (items == 1).all(axis=1).mean(),
        "always wrong": (items == 0).all(axis=1).mean(),
        "lost": (items[0.8] < items[0.05]).mean(),
    }
    assert set(table["statistic"]) == set(expected)
    for name, own in table.groupby("statistic"):
        np.testing.assert_allclose(own["observed"], expected[name])
    distances = rows.groupby("tier")["distance"].mean()
    np.testing.assert_allclose(table.query("statistic == 'distance'")["distance"], distances)


def test_new_videos_are_less_certain_than_these(small_study):
    these, new = (small_study.checks("A")[f"predictive, {w} videos"].table for w in ("these", "new"))
    wider = (new["upper"] - new["lower"]) > (these["upper"] - these["lower"])
    assert wider[these["statistic"].isin(["budget", "distance"])].all()


def test_adjusted_p_values_are_uniform_however_many_statistics():
    rng, families = np.random.default_rng(0), np.repeat([0, 1, 2], [30, 4, 1])
    least = np.array([adjusted(rng.normal(size=(100, 35)), families).min() for _ in range(2000)])
    assert np.mean(least <= 0.05) == pytest.approx(0.05, abs=0.015)


def test_answers_with_no_logit_law_fail_the_predictive_check():
    check = checked(bl.simulate({"A": bl.Memory()}, "river").results)["predictive, new videos"]
    assert check.status == "warn"


def test_missing_slopes_cast_doubt_on_alpha(answers):
    table = answers({"A": bl.Logit(sd_question=(1.5, 4, 0, 0))}, videos=40)
    check = checked(table, spec="intercepts")["predictive, these videos"]
    assert check.status == "warn"
    assert "alpha" in check.affects


def test_a_curve_is_flagged_though_the_model_follows_it(answers):
    table = answers(videos=25, budgets=(0.04, 0.1, 0.2, 0.4, 0.9))
    table = with_logits(table, 1 - 3 * (np.log10(table["budget"]) + 0.6) ** 2)
    found = checked(table)
    law = found["fit in budget"]
    assert (law.status, found["predictive, these videos"].status) == ("warn", "pass")
    assert "curve" not in law.affects
    assert not law.table["observed"].between(law.table["lower"], law.table["upper"]).all()
    assert wls_checks(table)["fit in budget"].status == "warn"


def test_a_bend_in_distance_is_flagged(answers):
    table = answers(videos=25)
    found = checked(with_logits(table, 1.2 * (table["tier"] == "long")))
    assert found["fit in distance"].status == "warn"
    assert found["fit in distance"].table["distance"].is_monotonic_increasing


def test_lack_of_fit_is_rare_when_videos_differ_greatly():
    # With D = T, a test that took the answers for independent would warn in most of these runs.
    simulator = Simulator(designs.mlvu(60), {"A": bl.Logit(sd_video=(3, 0.4, 0, 0))})
    warned = []
    for seed in range(60):
        rows = simulator.answers(np.random.default_rng(seed))["A"]
        fit = Fit(prepare(rows), Settings(hierarchical=False), {}, rows)
        warned.append([lack_of_fit.check(fit, axis).status == "warn" for axis in ("budget", "distance")])
    assert np.mean(warned, axis=0).max() < 0.1


@pytest.mark.slow
def test_internvl_is_flagged_on_the_real_sweep(mlvu_study):
    check = mlvu_study.checks("InternVL3.5-8B")["fit in budget"]
    top = check.table.iloc[-1]
    assert check.status == "warn"
    assert top["budget"] == 128
    assert top["observed"] < top["lower"]
    assert mlvu_study.checks("LLaVA-NeXT-Video-7B")["fit in budget"].status == "pass"


@pytest.mark.parametrize(
    ("accuracy", "words"), [(0.05, "below chance"), (0.25, "not clearly above"), (0.5, ", above chance")]
)
def test_chance(answers, accuracy, words):
    table = answers(videos=20)
    check = wls_checks(table.assign(correct=np.arange(len(table)) % 101 < 101 * accuracy))["chance"]
    assert check.status == ("pass" if accuracy == 0.5 else "warn")
    assert words in check.detail
    assert "four options" in check.detail


def test_chance_intervals_match_statsmodels(answers):
    table = answers(videos=200, budgets=(0.1, 0.5))
    robust = sm.OLS(table["correct"], np.ones(len(table))).fit(
        cov_type="cluster", cov_kwds={"groups": pd.factorize(table["video"])[0]}, use_t=True
    )
    found = wls_checks(table)["chance"].table.loc[0, ["lower", "upper"]]
    np.testing.assert_allclose(found, robust.conf_int().iloc[0], atol=2e-4)
    totals = pd.DataFrame({"budget": [0.1, 0.5], "correct": [12, 30], "trials": 50})
    found = wls_checks(totals)["chance"].table.loc[1, ["lower", "upper"]]
    np.testing.assert_allclose(found, proportion_confint(12, 50, method="wilson"))


@pytest.mark.parametrize(("where", "status"), [("few", "pass"), ("one budget", "warn"), ("most", "fail")])
def test_invalid_replies(answers, where, status):
    table = answers(videos=20)
    position = np.arange(len(table))
    invalid = {
        "few": position % 101 == 0,
        "one budget": (table["budget"] == 0.8) & (position % 7 == 0),
        "most": position % 5 > 0,
    }[where]
    check = wls_checks(table.assign(correct=table["correct"] * ~invalid, invalid=1 * invalid))[
        "invalid replies"
    ]
    assert check.status == status
    assert check.table["invalid"].sum() == invalid.sum()


def test_priors_that_rule_out_the_answers_are_flagged(answers):
    table = answers({"A": bl.Logit(a=2.5, accuracy=0.75)})
    found = checked(table, spec=bl.Spec(coefficient_sd=0.1, scale_sd=0.2))
    assert found["prior predictive"].status == found["prior sensitivity"].status == "warn"
    assert "alpha" in found["prior sensitivity"].affects


@pytest.mark.parametrize(
    "stated",
    [
        {"priors": {"budget": {"mean": -3, "sd": 0.1}}},  # so far off that power-scaling is all noise
        {"priors": {"budget": {"mean": 1.5, "sd": 0.01}}},
        {"population": {"alpha": {"mean": 1.2, "sd": 0.02}}},
    ],
)
def test_a_prior_that_decides_the_answer_marks_alpha(answers, stated):
    study = bl.fit(answers(videos=100, design=designs.mlvu), spec=bl.Spec(**stated), progress=False)
    assert study.checks("simulated")["prior sensitivity"].status == "warn"
    alpha = study.summary(500).query("quantity == 'alpha'").set_index("method")["note"]
    assert set(alpha.index[alpha.str.contains("the priors move")]) == {"posterior", "hierarchical"}


def test_too_few_draws_to_judge_the_priors_is_no_pass(answers):
    spec = bl.Spec(priors={"bend": 0.01, "bend:distance": 0.01})  # these add noise, and hardly bear on α
    check = checked(answers(videos=20, design=designs.mlvu), spec=spec, draws=10)["prior sensitivity"]
    assert check.table["mcse"].max() > 0.2
    assert check.status == "warn"


@pytest.mark.parametrize(
    ("process", "spec", "column", "bounds"),
    [
        (bl.Memory(), "default", "shift", (0.75, np.inf)),
        (bl.Logit(sd_video=(1, 3, 0, 0)), "intercepts", "width_ratio", (0, 0.8)),
    ],
)
def test_a_posterior_that_departs_from_the_answers_is_marked(process, spec, column, bounds):
    study = bl.fit(bl.simulate({"A": process}, "river").results, spec=spec, chains=2, progress=False)
    check = study.checks("A")["posterior against answers"]
    assert check.table[column].abs().between(*bounds).any()
    summary = study.summary(100)
    assert set(summary["method"][summary["note"].str.contains("departs from the answers")]) == {"posterior"}


def test_power_scaling_predicts_a_refit(answers):
    table = answers({"A": bl.Logit(a=2.5)}, videos=30, design=designs.lvomnibench).drop(columns="length")
    # Raising a normal prior to a power divides its variance by it.
    specs = [
        bl.Spec(coefficient_sd=0.7 / power**0.5, scale_sd=1 / power**0.5) for power in (0.5**0.5, 1, 2**0.5)
    ]
    fits = [bl.fit(table, spec=spec, draws=2000, progress=False)["A"] for spec in specs]
    weaker, _, stronger = (fit.idata["posterior/a"].mean().item() for fit in fits)
    row = checks.run(fits[1])["prior sensitivity"].table.iloc[0]
    assert row["shift"] < -0.2
    assert row["shift"] == pytest.approx((stronger - weaker) / row["sd"], abs=0.08)


def test_an_influential_video_is_named_with_the_shift_of_a_refit(answers):
    table = answers({"A": bl.Logit(a=1, e=0, sd_video=(0.3, 0, 0, 0), sd_question=(0.5, 0, 0, 0))}, videos=30)
    odd = table["video"] == table["video"].mode()[0]
    table.loc[odd, "correct"] = 1 * (table["budget"] < 0.2)
    study = bl.wls(table)
    check, sample = study.checks("A")["influential videos"], study["A"].sample
    top = check.table.iloc[0]
    assert (check.status, top["video"]) == ("warn", table["video"][odd].iloc[0])

    def alpha(rows):
        b, d, t = np.log10(rows[["budget", "distance", "length"]].to_numpy().T)
        x = sm.add_constant(np.column_stack([b, b * d, d, t]))
        return sm.Logit(rows["correct"].to_numpy(), x).fit(disp=0).params[1:3] @ [
            1,
            np.log10(top["distance"]),
        ]

    refit = alpha(sample.rows[sample.rows["video"] != top["video"]]) - alpha(sample.rows)
    assert top["shift"] == pytest.approx(refit, rel=0.1)


def test_clustering_shows_the_summarys_widths_and_warns_when_cells_are_far_too_sure(small_study):
    summary = small_study.summary().query("config == 'A' and quantity == 'e'").set_index("method")
    widths = summary["upper"] - summary["lower"]
    table = small_study.checks("A")["clustering"].table.query("quantity == 'e'").set_index("method")
    np.testing.assert_allclose(table["ratio"][widths.index], widths / widths["wls-cell"])
    process = bl.Logit(sd_video=(0.5, 4, 0, 0))
    check = wls_checks(bl.simulate({"A": process}, designs.river(30).assign(trials=5, length=3600)).results)
    assert (check["clustering"].status, check["clustering"].affects) == ("warn", ("wls-cell",))


@pytest.mark.parametrize(
    ("change", "statuses"),
    [
        ({}, ("pass", "pass")),
        ({"rhat": 1.03}, ("warn", "pass")),
        ({"ess": 90}, ("warn", "pass")),
        ({"divergent": 0.05}, ("warn", "pass")),
        ({"rhat": 1.2}, ("fail", "pass")),
        ({"parameter_rhat": 2.0}, ("pass", "warn")),
    ],
)
def test_convergence_rests_on_the_population_values(change, statuses):
    chains = replace(Convergence(1.0, 900, 1.0, 900, 0), **change)
    assert (model.convergence(chains).status, model.mixing(chains).status) == statuses


CASES = {
    "one budget": (
        lambda t: t.query("budget == 0.1"),
        ALL - {"fit in budget", "prior sensitivity", "posterior against answers", "influential videos"},
    ),
    "two budgets": (lambda t: t.query("budget <= 0.1"), ALL - {"fit in budget"}),
    "no distance": (
        lambda t: t.query("tier == 'long'").drop(columns=["distance", "length", "tier"]),
        ALL - {"fit in distance"},
    ),
    "one answer a question": (
        lambda t: t.query("budget == 0.1 and tier == 'long'").drop(columns=["distance", "length", "tier"]),
        OF_ANSWERS,  # a law that is only an intercept is not sampled
    ),
    "trials": (lambda t: t.assign(trials=3, correct=2 * t["correct"] + t.index % 3 // 2), ALL),
    "graded": (
        lambda t: t.assign(correct=0.2 + 0.7 * t["correct"]),
        ALL - {"chance", "prior predictive", "predictive, these videos", "predictive, new videos"},
    ),
    "a fraction per video": (lambda t: t.assign(budget=t["budget"] * 3600 / t["length"]), ALL),
    "no ids": (
        lambda t: t.groupby(["budget", "tier"], as_index=False).agg(
            distance=("distance", "mean"), correct=("correct", "sum"), trials=("trials", "sum")
        ),
        {"estimable"} | OF_ANSWERS | OF_LAW - {"influential videos"},
    ),
    "three videos": (
        lambda t: t[t["video"] < "v00003"].assign(trials=5, correct=4 * t["correct"]),
        {"estimable"} | OF_ANSWERS | OF_LAW - {"influential videos"},
    ),
    "always right": (lambda t: t.assign(correct=1), {"estimable"} | OF_ANSWERS),
    "always wrong": (lambda t: t.assign(correct=0), {"estimable"} | OF_ANSWERS),
}


@pytest.mark.parametrize("case", CASES)
def test_checks_that_do_not_apply_are_left_out(answers, case):
    change, expected = CASES[case]
    table = change(answers())
    found = checked(table, draws=40)
    assert set(found) == expected
    assert not any("nan" in check.detail.split() or "nan%" in check.detail for check in found.values())
    assert all(len(check.table) for check in found.values())
    if "estimable" in expected:
        assert found["estimable"].status == "fail"
        assert "Not estimable: " in found["estimable"].detail
    assert set(wls_checks(table)) - {"estimable"} == expected - OF_POSTERIOR - {"estimable"}
