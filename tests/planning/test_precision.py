"""Predictions against full fits, against repeated simulation and against arithmetic."""

import numpy as np
import pytest

import bayeslaw as bl
from bayeslaw.core import law
from bayeslaw.core.pooled import logistic
from bayeslaw.design.sample import prepare
from bayeslaw.planning.pilot import Pilot
from bayeslaw.simulation import designs
from bayeslaw.simulation.simulator import Simulator

THREE = (0.03, 0.15, 0.9)
WITHIN = 0.15
ALL = {"videos": 30, "questions": 3, "distance": 100}


def widths(study, distance):
    rows = study.summary(distance).query("method == 'hierarchical' and quantity == 'alpha'")
    return rows["upper"] - rows["lower"]


@pytest.mark.parametrize(("process", "draws"), [(bl.Logit(), 1), (bl.Memory(), 3)])
def test_width_is_within_15_percent_of_full_fits(annotations, process, draws):
    plan = bl.plan(annotations, assume=process, budgets=THREE, draws=draws, strategy="random", **ALL)
    design = designs.grid(annotations, THREE).assign(trials=draws)
    results = bl.simulate({f"run {n}": process for n in range(8)}, design, shared=0).results
    fitted = widths(bl.fit(results, draws=250, chains=2, progress=False), 100).mean()
    assert plan.table["width"].item() == pytest.approx(fitted, rel=WITHIN)


def test_pilot_predicts_its_own_width_and_alpha(pilot):
    plan = bl.plan(pilot=pilot, budgets=(0.03, 0.1, 0.3, 0.9), draws=1, **ALL)
    row = plan.table.iloc[0]
    assert 1 + WITHIN < plan.pilot_factor < 2  # 30 videos cannot promise 15%
    assert row["width"] == pytest.approx(widths(pilot, 100).item(), rel=WITHIN)
    assert row["alpha"] == pytest.approx(law.alpha(pilot["A/random"].laws["hierarchical"].values, 100).mean())


@pytest.mark.slow
def test_real_pilot_gives_the_clustered_standard_error(shared):
    table = bl.read(shared / "mlvu-frame-sweep.csv").table.query("config == 'Qwen2.5-VL-7B'")
    study = bl.fit(table, draws=200, chains=2, progress=False)
    row = bl.plan(pilot=study, videos=1122, questions=20, frames=(16, 32, 64, 128), distance=500).table.iloc[
        0
    ]
    assert row["calls"] == 8680
    assert row["se"] == pytest.approx(0.044, rel=WITHIN)  # of a pooled logistic fit, clustered by video
    assert row["width"] == pytest.approx(widths(study, 500).item(), rel=WITHIN)


def test_without_effects_the_error_is_that_of_logistic_regression():
    flat = bl.Logit(a=0, sd_video=(0,) * 4, sd_question=(0,) * 4)
    table = bl.plan(
        assume=flat, videos=500, questions=2, frames=(1, 10, 100), draws=[1, 4], strategy="random"
    ).table
    # 1,000 questions at centred log budgets of -1, 0 and 1, each with information 1/4.
    assert table["se"].tolist() == pytest.approx([500**-0.5, 2000**-0.5])
    assert table["width"].tolist() == pytest.approx(2 * 1.96 * table["se"], rel=0.005)


def test_error_and_power_match_repeated_studies():
    design, gap, runs = designs.grid(designs.mlvu(200), (8, 32, 128)), 0.4, 300
    simulator = Simulator(design, {"A": bl.Logit(a=0.6 + gap, e=0), "B": bl.Logit(a=0.6, e=0)})
    sample, rng = prepare(simulator.rows), np.random.default_rng(0)
    laws = [
        [
            logistic(sample.x, rows["correct"].to_numpy(), sample.trials)
            for rows in simulator.answers(rng, 0).values()
        ]
        for _ in range(runs)
    ]
    alphas = law.alpha(np.array(laws) @ sample.to_law, 500)
    options = {"videos": 200, "questions": 100, "frames": (8, 32, 128), "distance": 500, "gap": gap}
    items = design[["video", "question", "length"]]
    row = bl.plan(items, assume=bl.Logit(a=0.6 + gap / 2, e=0), **options).table.iloc[0]
    assert row["se"] == pytest.approx(alphas.std(axis=0).mean(), rel=3 / np.sqrt(4 * runs))
    detected = np.abs(alphas[:, 0] - alphas[:, 1]) > np.sqrt(2) * row["width"] / 2
    assert row["power"] == pytest.approx(detected.mean(), abs=3 * np.sqrt(0.25 / runs))


def test_power_rises_with_correlation_and_is_the_test_size_at_no_gap():
    def power(**target):
        return bl.plan(videos=400, questions=1, budgets=THREE, **target).table["power"].item()

    assert power(gap=1e-6) == pytest.approx(0.05, abs=0.003)
    assert power(gap=0.2, correlation=0.75) == pytest.approx(power(gap=0.4))


def test_draws_help_less_than_new_videos():
    table = bl.plan(videos=[50, 200], questions=2, budgets=THREE, draws=[1, 4], strategy="random").table
    se = table.set_index(["videos", "draws"])["se"]
    assert se[200, 1] == pytest.approx(se[50, 1] / 2, rel=0.02)
    assert 1.1 * se[200, 1] < se[50, 4] < se[50, 1]


def test_budgets_that_the_estimators_set_aside_cost_calls_and_buy_nothing():
    plan = bl.plan(videos=50, questions=1, budgets=[THREE, (0.01, *THREE, 1)])
    assert plan.table["calls"].tolist() == [150, 250]
    assert plan.table["fitted"].tolist() == [THREE, THREE]
    assert plan.table["width"][0] == pytest.approx(plan.table["width"][1])
    assert any("set their rows aside" in note for note in plan.notes)


def test_alpha_depends_on_the_range_of_budgets_and_the_plan_says_so():
    plan = bl.plan(assume=bl.Memory(need=-1), videos=50, questions=1, frames=[(1, 2, 4), (64, 128, 256)])
    alpha = plan.table.set_index("budgets")["alpha"].to_dict()
    assert alpha[1, 2, 4] > 2 * alpha[64, 128, 256]
    assert any("different ranges" in note for note in plan.notes)


def test_a_design_with_one_distance_gets_the_pilots_alpha_there(pilot, monkeypatch):
    # With the pilot's bends taken out, α is the same on any budgets.
    monkeypatch.setattr(Pilot, "curve", 0 * Pilot.load(pilot, None).curve + 0.5)
    distance = 1000
    plan = bl.plan(pilot=pilot, distances=[distance], videos=50, questions=1, budgets=THREE, draws=1)
    expected = law.alpha(pilot["A/random"].laws["hierarchical"].values, distance).mean()
    assert plan.table["alpha"].item() == pytest.approx(expected)
    assert any("extrapolated to distances" in note for note in plan.notes)


def test_a_pilots_process_does_not_move_with_the_design(pilot, annotations):
    process = Pilot.load(pilot, None).process()

    def shifts(budgets):
        rows = designs.grid(annotations, budgets).assign(config="", correct=0.5)
        given, effects = process.chances(prepare(rows)).given, np.full((2, len(rows), 4), 0.3)
        return (law.logit(given(effects)) - law.logit(given(0 * effects)))[rows["budget"] == 0.1]

    np.testing.assert_allclose(shifts((0.03, 0.05, 0.1)), shifts((0.1, 0.3, 0.9)))
