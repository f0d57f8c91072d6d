"""The curve, and every question about budgets that is put to it."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit
from scipy.stats import binomtest

import bayeslaw as bl
from bayeslaw.analysis.curve import reaching
from bayeslaw.core import law

BEST = {"method": "trusted"}
PEAKED = {8: -1.0, 16: 0.0, 32: 1.2, 64: 0.2}
RISING = {8: -1.5, 16: -0.7, 32: 0.1, 64: 1.0}
INTERN, LLAVA, QWEN = "InternVL3.5-8B", "LLaVA-NeXT-Video-7B", "Qwen2.5-VL-7B"


@pytest.fixture(scope="module")
def table(sweep):
    peaked, rising = sweep(PEAKED, "peaked"), sweep(RISING, "rising", seed=1)
    half = rising.assign(model="half", frames=rising["frames"] // 2)
    return pd.concat([peaked, rising, half, sweep(dict.fromkeys(RISING, -4.0), "poor", seed=2)])


@pytest.fixture(scope="module")
def study(table):
    return bl.fit(table, progress=False)


@pytest.fixture(scope="module")
def means(table):
    return table.groupby(["model", "frames"])["correct"].mean()


def test_it_passes_through_the_answers_and_needs_no_sampler(study, table, means):
    found = study.accuracy()
    pd.testing.assert_frame_equal(found, bl.wls(table).accuracy())
    assert found["method"].tolist() == ["clustered"] * len(means)
    np.testing.assert_allclose(
        found["estimate"], means.loc[list(zip(found["config"], found["budget"], strict=True))]
    )
    assert (found["source"] == "answers").all()


def test_it_has_no_jumps(study, means):
    found = study.accuracy("peaked", frames=[31.9, 32, 32.1, np.sqrt(32 * 64), 63.9, 64.1, 66], **BEST)[
        "estimate"
    ]
    np.testing.assert_allclose(found[:3], means["peaked", 32], atol=0.002)
    assert found[3] == pytest.approx(means["peaked"][[32, 64]].mean())
    np.testing.assert_allclose(found[4:], means["peaked", 64], atol=0.005)


def test_beyond_the_budgets_run_it_follows_its_mean_slope_and_widens(study, means):
    found = study.accuracy("rising", frames=[64, 128, 256], **BEST)
    widths = (logit(found["upper"]) - logit(found["lower"])) / 3.92
    assert found["extrapolated"].tolist() == [False, True, True]
    assert widths[1] ** 2 - widths[0] ** 2 > 0.2**2 * 0.8
    assert widths[2] ** 2 - widths[0] ** 2 > 0.4**2 * 0.8
    alpha = np.polyfit(np.log10(list(RISING)), logit(means["rising"]), 1)[0]
    assert logit(found["estimate"][1]) == pytest.approx(
        logit(means["rising", 64]) + alpha * np.log10(2), abs=1e-3
    )


def test_at_a_distance_it_is_a_regression_for_each_budget(study, table):
    rows = table[table["model"] == "peaked"]
    for frames in PEAKED:
        fitted = smf.logit("correct ~ np.log10(length)", rows[rows["frames"] == frames]).fit(disp=False)
        found = study.accuracy("peaked", frames=frames, distance=[50, 900])
        expected = fitted.predict(pd.DataFrame({"length": [50, 900]}))
        np.testing.assert_allclose(found["estimate"], expected, atol=1e-6)


def test_a_gain_matches_a_clustered_regression(study, table):
    wide = (
        table[table["model"] == "peaked"]
        .pivot_table("correct", ["video", "question"], "frames")
        .reset_index()
    )
    wide["gain"] = 100 * (wide[64] - wide[32])
    reference = smf.ols("gain ~ 1", wide).fit(cov_type="cluster", cov_kwds={"groups": wide["video"]})
    found = study.gain("peaked", frames=(32, 64), **BEST).iloc[0]
    assert found["estimate"] == pytest.approx(reference.params.iloc[0])
    assert (found["upper"] - found["lower"]) / 3.92 == pytest.approx(reference.bse.iloc[0], rel=0.15)
    assert "loses" in found["sentence"]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 20), min_size=1, max_size=6), st.integers(0, 20))
def test_reaching_finds_the_first_budget_at_the_target(heights, target):
    budgets, heights = 2.0 ** np.arange(len(heights)), np.array(heights) / 20
    fine = np.linspace(0, len(heights) - 1, 600 * (len(heights) - 1) + 1)
    enough = fine[np.interp(fine, np.arange(len(heights)), heights) >= target / 20 - 1e-9]
    expected = enough[0] * np.log10(2) if len(enough) else np.inf
    assert reaching(budgets, heights, np.array(target / 20)) == pytest.approx(expected, abs=1e-3)


def test_searches_stay_within_the_budgets_run(study, means):
    halfway = means["rising"][[16, 32]].mean()
    found = study.budget_for([0.01, halfway, 0.99], "rising", **BEST)
    np.testing.assert_allclose(found["estimate"], [8, np.sqrt(16 * 32), np.inf])
    assert found["p_never"].tolist() == [0, 0, 1]
    assert "at most 8 frames" in found["sentence"][0]
    assert "not reached by 64 frames" in found["sentence"][2]


@pytest.mark.parametrize("frames", PEAKED)
def test_a_model_matches_itself_at_no_more_than_its_own_budget(study, frames):
    assert (study.match("peaked", "peaked", frames=frames)["upper"] <= frames).all()


def test_best_finds_a_peak_and_a_curve_that_still_rises(study):
    found = study.best(["peaked", "rising"])
    assert found[found["recommended"]][["config", "budget", "trend"]].values.tolist() == [
        ["peaked", 32, "falling"],
        ["rising", 64, "rising"],
    ]
    np.testing.assert_allclose(found.groupby("config")["p_best"].sum(), 1)
    assert study.best("rising", within=0.6).query("recommended")["budget"].item() == 8


def test_a_copy_at_half_the_frames_saves_two_times(study):
    for method in study.methods:
        found = study.saving("half", "rising", method=method).iloc[0]
        np.testing.assert_allclose(found[["estimate", "lower", "upper"]].astype(float), 2, rtol=0.02)
    mirrored = study.saving("rising", "half").iloc[0]
    assert mirrored["estimate"] == pytest.approx(0.5)
    assert mirrored["sentence"].startswith("half needs 2.0 times fewer frames than rising")


def test_a_curve_that_starts_above_the_peak_that_another_climbs_to_has_one_bound(sweep):
    above = {frames: logit + 5 for frames, logit in RISING.items()}
    flat = dict.fromkeys(RISING, -1.0)
    study = bl.wls(
        pd.concat(
            [
                sweep(above, "above"),
                sweep(RISING, "rising"),
                sweep(PEAKED | {64: -2.5}, "peaked"),
                sweep(flat, "flat"),
            ]
        )
    )
    found = study.saving("above", "rising").iloc[0]
    assert (np.isnan(found["estimate"]), found["lower"], found["upper"]) == (True, pytest.approx(8), np.inf)
    assert "at least 8.0 times fewer" in found["sentence"]
    assert study.saving("rising", "above").iloc[0][["lower", "upper"]].tolist() == [0, pytest.approx(1 / 8)]
    assert study.saving("above", "peaked")["lower"].item() == pytest.approx(4)
    assert study.saving("above", "flat").iloc[0][["lower", "upper"]].tolist() == [0, np.inf]


def test_falling_curves_have_no_saving(sweep):
    rows = sweep({4: -1, 8: 0, 16: 1, 32: 0.5, 64: -0.2, 128: -1}, videos=200)
    found = (
        bl.wls(pd.concat([rows, rows[rows["frames"] >= 32].assign(model="copy")])).saving("A", "copy").iloc[0]
    )
    assert np.isnan(found["estimate"])
    assert found["sentence"].startswith("No saving can be stated")


def test_a_tie_is_no_lead_and_a_fall_starts_after_the_last_peak(sweep):
    a, b = {8: 20, 16: 20, 32: 20, 64: 0, 128: -2}, {8: 20, 16: 1, 32: 1, 64: 1, 128: 1}
    study = bl.wls(pd.concat([sweep(a), sweep(b, "B", seed=1)]))
    crossing = study.crossing("A", "B").iloc[0]
    assert 32 < crossing["lower"] < crossing["estimate"] < crossing["upper"] < 64
    assert study.best("A")["verdict"].iloc[0] == "gets worse past 32 frames"
    tie = study.compare("A", "B", frames=8, rope=0.001).iloc[0]
    assert "ties with" in tie["sentence"]
    assert tie["lower"] < -0.01 and tie["p_equivalent"] < 0.8


@pytest.mark.parametrize(("right", "level"), [(60, 0.95), (59, 0.95), (56, 0.8), (0, 0.99), (3, 0.95)])
def test_near_the_ends_no_interval_is_narrower_than_the_exact_binomial(right, level):
    rows = pd.DataFrame({"question": range(60), "frames": 8})
    found = (
        bl.wls(rows.assign(video=rows.index % 12, correct=rows.index < right)).accuracy(level=level).iloc[0]
    )
    exact = binomtest(right, 60).proportion_ci(level)
    assert exact.low - 0.03 < found["lower"] <= exact.low + 1e-3
    assert exact.high - 1e-3 <= found["upper"] < exact.high + 0.03


def test_a_new_question_is_one_statistic_and_one_phrase(table, means):
    from bayeslaw.analysis import reading_off, result, scope

    area = reading_off.Readout(
        lambda curve: curve.heights.map(lambda heights: np.trapezoid(heights, np.log2(curve.budgets))),
        lambda one, level: [one.value.row(level) | {"sentence": f"{one.names[0]} has an area"}],
    )
    study = bl.wls(pd.concat([table.assign(benchmark=name) for name in "xy"]))
    rows = reading_off.Curves(study).ask(scope.each(study, "poor", None), lambda _: [area], 0.9)
    found = result.frame(study, rows)
    assert found["benchmark"].tolist() == ["x", "y", "mean"]
    np.testing.assert_allclose(found["estimate"], np.trapezoid(means["poor"]))
    assert found["sentence"].str.contains("below chance").all()


def test_curves_cross_where_the_answers_do(study, means):
    gap = means["rising"] - means["peaked"]
    found = study.crossing("rising", "peaked", **BEST).iloc[0]
    assert found["estimate"] == pytest.approx(32 * 2 ** (gap[32] / (gap[32] - gap[64])))
    assert found["lower"] < found["estimate"] < found["upper"]
    assert "above which rising leads" in found["sentence"]
    assert (
        "do not cross between 8 and 64 frames" in study.crossing("peaked", "poor", **BEST)["sentence"].item()
    )


def test_the_law_can_stand_in_for_the_curve(small_study):
    a, b = (small_study[name].laws["wls-video"].point for name in "AB")
    asked = {"distance": 100, "length": 5000, "source": "law", "method": "wls-video"}

    def solved(coefficients, target):
        return 10 ** (
            (logit(target) - coefficients @ law.design(1, 100, 5000)) / law.alpha(coefficients, 100)
        )

    low, high = small_study.accuracy("A", budget=[0.07, 1], **asked).to_dict("records")
    assert low["estimate"] == pytest.approx(law.accuracy(a, 0.07, 100, 5000))
    assert (low["extrapolated"], high["extrapolated"]) == (False, True)
    gain = small_study.gain("A", budget=(0.07, 1), **asked)["estimate"].item()
    assert gain == pytest.approx(100 * (high["estimate"] - low["estimate"]))
    assert small_study.budget_for(low["estimate"], "A", **asked)["estimate"].item() == pytest.approx(0.07)
    match = small_study.match("A", "B", budget=0.1, **asked)["estimate"].item()
    assert match == pytest.approx(solved(a, law.accuracy(b, 0.1, 100, 5000)), rel=1e-3)
    assert small_study.crossing("A", "B", **asked)["estimate"].item() == pytest.approx(
        solved(a - b, 0.5), rel=1e-3
    )
    same = small_study.crossing("A", "copy").iloc[-1]
    assert (same["lower"], same["upper"]) == (0, np.inf)


def test_any_unit_is_named_in_the_sentences(table):
    study = bl.wls(table.rename(columns={"frames": "tokens"}), unit="tokens")
    tables = [study.best(), study.saving("half", "rising"), study.compare("rising", "peaked"), study.gain()]
    tables += [study.match("half", "rising", budget=16), study.crossing("rising", "peaked"), study.accuracy()]
    for found in tables:
        assert found["sentence"].str.contains("tokens").all()
        assert not found["sentence"].str.contains("frames").any()


@pytest.mark.slow
def test_the_real_sweep(mlvu_study):
    def bounds(table):
        return table.iloc[0][["estimate", "lower", "upper"]].tolist()

    assert mlvu_study.match(INTERN, INTERN, frames=64, **BEST)["estimate"].item() == 64
    assert mlvu_study.gain(INTERN, frames=(64, 128), **BEST)["estimate"].item() == pytest.approx(
        100 * (1426 - 1499) / 2170
    )
    # The references are plain percentile intervals from resampling the videos.
    np.testing.assert_allclose(bounds(mlvu_study.budget_for(0.65, QWEN, **BEST)), [79, 43, 105], rtol=0.1)
    np.testing.assert_allclose(
        bounds(mlvu_study.match(QWEN, INTERN, frames=32, **BEST)), [92, 68, 127], rtol=0.1
    )
    np.testing.assert_allclose(bounds(mlvu_study.saving(INTERN, QWEN)), [2.8, 1.8, 4.1], rtol=0.05)
    best = mlvu_study.best().set_index(["config", "budget"])
    assert best.loc[(INTERN, 64), "p_best"] > 0.99
    assert best.loc[(LLAVA, 16), "p_within"] == pytest.approx(0.56, abs=0.05)
