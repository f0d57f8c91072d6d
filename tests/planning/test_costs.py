"""Costs and targets in what users pay, against plain pandas."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import bayeslaw as bl
from bayeslaw.cli import main
from bayeslaw.simulation import designs
from bayeslaw.simulation.simulator import Simulator

THREE = (0.03, 0.15, 0.9)
SMALL = {"videos": 30, "questions": 3, "width": 50}


def test_frames_are_those_of_the_run_sheet(annotations):
    plan = bl.plan(annotations, budgets=THREE, strategy="random", draws=2, fps=0.5, **SMALL | {"videos": 17})
    assert plan.recommended["total_frames"] == plan.run_sheet()["frame_times"].str.split().str.len().sum()


def test_the_cheapest_design_depends_on_what_is_paid_for():
    options = {"frames": [(2, 4, 6, 8, 12, 16), (32, 90, 256)], "videos": [100, 800], "questions": 1}
    calls, frames = (bl.plan(points=15, cost=cost, **options) for cost in ("calls", "frames"))
    assert calls.recommended[["budgets", "calls"]].tolist() == [(32, 90, 256), 2400]
    assert frames.recommended[["calls", "total_frames"]].tolist() == [4800, 800 * 48]
    assert "38,400 frames in all" in frames.sentence
    ax = frames.plot(Figure().subplots())
    assert ax.lines[-1].get_xydata().tolist() == [frames.recommended[["total_frames", "gain_width"]].tolist()]


def test_a_rate_costs_its_frames():
    clips = pd.DataFrame({"video": [f"v{n}" for n in range(30)], "question": "q", "length": 100})
    plan = bl.plan(clips, budgets=(0.2, 0.5, 0.9), unit="fps", cost="frames", **SMALL)
    assert plan.table["total_frames"].item() == 30 * (20 + 50 + 90)


@pytest.mark.slow
def test_a_plan_in_tokens_goes_round_to_a_pilot_in_tokens(annotations, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    annotations.drop(columns="query_time").to_csv("questions.csv", index=False)
    command = "plan questions.csv --unit tokens --budgets 256 1024 4096 --cost tokens --points 60 --videos 30"
    for _ in range(2):  # a sheet without answers may be replaced
        assert main([*command.split(), "--questions", "3"]) == 0
    sheet = pd.read_csv("bayeslaw-out/run-sheet.csv", dtype={"video": str})
    assert f"{sheet['tokens'].sum():,} tokens in all" in " ".join(capsys.readouterr().out.split())
    assert "frame_times" not in sheet

    sheet["correct"] = np.random.default_rng(0).binomial(1, np.log2(sheet["tokens"]) / 16)
    pilot = bl.fit(bl.read(sheet, unit="tokens"), progress=False)
    plan = bl.plan(pilot=pilot, cost="tokens", **SMALL)
    assert (plan.unit, plan.recommended["total_tokens"]) == ("tokens", sheet["tokens"].sum())
    with pytest.raises(bl.InputError, match="another unit: tokens"):
        bl.plan(pilot=pilot, frames=(8, 16, 32))


def test_the_gain_and_its_width_match_repeated_studies():
    design, runs = designs.grid(designs.mlvu(200), (8, 32, 128)), 400
    simulator, rng = Simulator(design, {"A": bl.Logit()}), np.random.default_rng(0)
    curves = [simulator.answers(rng)["A"].groupby("budget")["correct"].mean() for _ in range(runs)]
    gains = np.array([100 * (curve[128] - curve[8]) for curve in curves])
    items = design[["video", "question", "length"]]
    row = bl.plan(items, videos=200, questions=100, frames=(8, 32, 128), points=20).recommended
    assert row["gain"] == pytest.approx(gains.mean(), abs=3 * gains.std() / np.sqrt(runs))
    assert row["gain_width"] == pytest.approx(2 * 1.96 * gains.std(), rel=3 / np.sqrt(2 * runs))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cost": "tokens"}, "counted in calls or frames"),
        ({"cost": "frames"}, "a cost in frames needs"),
        ({"points": 0}, "points is 0"),
        ({"points": 3, "distance": 100}, "over all questions"),
        ({"unit": "tokens"}, "give the budgets in tokens"),
        ({"unit": 3}, "unit takes"),
        ({"unit": "tokens", "frames": (8, 16)}, "not frames="),
        ({"unit": "tokens", "budgets": (8, 16), "fps": 2}, "leave to the model"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(bl.InputError, match=message):
        bl.plan(**options)
