from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import pandas as pd
import pytest
from matplotlib.figure import Figure

import bayeslaw as bl

THREE = (0.03, 0.15, 0.9)
SMALL = {"videos": [20, 100], "questions": 1, "budgets": THREE}


@pytest.fixture(scope="module")
def plan(annotations):
    return bl.plan(annotations, width=0.9, gap=1.0)


def test_recommends_the_cheapest_that_meets_both_targets(plan):
    table, best = plan.table, plan.recommended
    meeting = table[(table["width"] <= 0.9) & (table["power"] >= 0.8) & (table["note"] == "")]
    assert 0 < len(meeting) < len(table)
    assert table.index[table["meets"]].equals(meeting.index)
    assert best["calls"] == meeting["calls"].min()
    assert f"{best['calls']:,} model calls" in plan.sentence


def test_default_candidates_stay_within_the_benchmark_and_count_its_calls(plan, annotations):
    largest = plan.table.iloc[-1]
    assert (largest["videos"], largest["questions"], largest["calls"]) == (30, 60, len(annotations) * 13)
    assert {len(budgets) for budgets in plan.table["budgets"]} == {3, 5, 13}
    assert set(plan.table["draws"]) == {1}


def test_defaults_are_named_as_assumptions():
    text = " ".join(repr(bl.plan(**SMALL)).split())
    assert "no wider than 0.3 (the default)" in text
    assert "default assumptions" in text
    assert "sd_question=(1.5, 0.8, 0.4, 0.3)" in text


def test_says_when_nothing_meets_the_target_and_what_would():
    plan = bl.plan(width=0.1, **SMALL)
    assert plan.recommended is None
    assert plan.sentence.startswith("No candidate meets the target")
    needed = int(plan.sentence.split("about ")[1].split()[0].replace(",", ""))
    assert bl.plan(**SMALL | {"videos": needed}).table["width"].item() == pytest.approx(0.1, rel=0.05)


@pytest.mark.parametrize(
    "budgets", [(0.03, 0.9), (0.03, 0.8, 0.9), (0.3, 0.4, 0.5), (0.01, 0.02, 0.03, 0.04, 0.9, 1)]
)
def test_never_recommends_budgets_that_hide_curvature(budgets):
    plan = bl.plan(width=50, **SMALL | {"budgets": budgets})
    assert plan.recommended is None
    assert "curvature" in plan.sentence


def test_never_recommends_too_few_videos():
    plan = bl.plan(width=50, **SMALL | {"videos": [5, 9, 10]})
    assert plan.recommended["videos"] == 10


def test_a_pilot_supplies_questions_budgets_and_strategy_and_is_marked_simulated(pilot, tmp_path):
    plan = bl.plan(pilot=pilot.save(tmp_path / "study.nc"), width=0.3, videos=[30, 1000])
    assert plan.strategy == "random"
    assert set(plan.table["draws"]) == {1, 2, 4}
    assert set().union(*plan.table["budgets"]) == {0.03, 0.1, 0.3, 0.9}
    assert "more than the 30 videos at hand" in plan.sentence
    assert plan.table["simulated"].all()
    assert "simulated pilot" in repr(plan)
    assert "Simulated data" in [text.get_text() for text in plan.plot(Figure().subplots()).texts]
    with pytest.raises(bl.InputError, match="videos at hand"):
        plan.run_sheet()


def test_a_distance_beyond_the_questions_is_named():
    assert any(
        "9000 s lies outside" in note for note in bl.plan(distances=[20, 300], distance=9000, **SMALL).notes
    )


def test_the_order_of_annotations_and_the_executor_change_nothing(annotations):
    options = {"videos": [15, 30], "questions": [1, 3], "budgets": THREE}
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        other = bl.plan(annotations[::-1], executor=executor, **options)
    pd.testing.assert_frame_equal(bl.plan(annotations, **options).table, other.table, check_exact=True)


def test_plot_shows_every_design_and_the_recommended_one(plan):
    ax = Figure().subplots()
    assert plan.plot(ax) is ax
    points = {tuple(point) for line in ax.lines for point in line.get_xydata()}
    assert points >= set(zip(plan.table["calls"], plan.table["width"], strict=True))
    assert ax.lines[-1].get_xydata().tolist() == [plan.recommended[["calls", "width"]].tolist()]


def test_on_river_three_budgets_do_nearly_as_well_as_thirteen(shared):
    table = bl.plan(shared / "river" / "Retro-Memory.json", videos=91, questions=14, distance=1000).table
    assert table["calls"].tolist() == [4464, 7440, 19344]
    assert 1 < table["width"][0] / table["width"][2] < 1.3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"width": 0}, "width is 0"),
        ({"width": float("nan")}, "width is nan"),
        ({"distance": [1, 2]}, "distance is"),
        ({"power": 0.9}, "need the gap"),
        ({"gap": 1, "power": 80}, "power is 80"),
        ({"gap": 1, "correlation": 1}, "correlation is 1"),
        ({"videos": 4}, "whole number from 5"),
        ({"videos": 10**9}, "to 20,000"),
        ({"questions": 1.5}, "whole number"),
        ({"videos": range(10, 2000)}, "designs is over"),
        ({"questions": 1000, "distances": [1, 2, 3]}, "rows, over"),
        ({"draws": 2}, "same frames in every draw"),
        ({"strategy": "best"}, "one of: uniform"),
        ({"budgets": [8, 16, 32]}, "above 1"),
        ({"budgets": 0.5}, "at least two"),
        ({"budgets": []}, "positive numbers"),
        ({"frames": [0.5, 2]}, "whole numbers"),
        ({"budgets": THREE, "frames": [8, 16]}, "not both"),
        ({"assume": "logit"}, "takes a bayeslaw.Logit"),
        ({"assume": bl.Logit(accuracy=60)}, "accuracy is 60"),
        ({"assume": bl.Logit(sd_video=1)}, "takes 4 numbers"),
        ({"config": "A"}, "no pilot"),
        ({"pilot": 3}, "pilot is a int"),
        ({"seed": -1}, "seed is -1"),
        ({"annotations": "nowhere.json"}, "nowhere.json"),
        ({"annotations": "river", "distances": [10]}, "from counts"),
        ({"annotations": pd.DataFrame({"video": ["a", "b"], "question": "q"})}, "at least 5"),
        ({"annotations": pd.DataFrame({"video": list("abcde"), "length": [1, 2, 3, 4, None]})}, "no length"),
    ],
)
def test_bad_input_is_refused_in_one_line(options, message):
    with pytest.raises(bl.InputError, match=message) as caught:
        bl.plan(**options)
    assert "\n" not in str(caught.value)


def test_pilots_that_cannot_serve_are_refused(pilot):
    with pytest.raises(bl.InputError, match="another unit"):
        bl.plan(pilot=pilot, frames=[8, 16, 32])
    with pytest.raises(bl.InputError, match="not both"):
        bl.plan(pilot=pilot, assume=bl.Logit())
    with pytest.raises(bl.NotEstimableError, match=r"use bayeslaw\.fit"):
        bl.plan(pilot=bl.wls(pilot.results))
    with pytest.raises(bl.InputError, match="A, B"):
        bl.plan(pilot=bl.wls(bl.simulate({"A": bl.Logit(), "B": bl.Logit()}, "lvomnibench").results))
    with pytest.raises(bl.InputError, match="no varying budget slope"):
        bl.plan(pilot=bl.fit(pilot.results, spec="intercepts", draws=300, chains=2, progress=False))


def test_a_pilot_under_the_users_own_model_is_refused(pilot, monkeypatch):
    monkeypatch.setattr(type(pilot["A/random"].posterior), "own_model", True)
    with pytest.raises(bl.InputError, match="your own model"):
        bl.plan(pilot=pilot)
