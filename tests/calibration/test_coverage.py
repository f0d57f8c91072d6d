import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import bayeslaw as bl
from bayeslaw.calibration import coverage
from bayeslaw.cli import main
from bayeslaw.simulation import designs


@pytest.mark.slow
def test_a_small_study_covers():
    design = designs.grid(designs.river(), (0.04, 0.2, 0.9))
    table = bl.calibrate((design, 20), runs=25, draws=200, progress=False)
    ours = table[table["method"].isin(["hierarchical", "clustered"])]
    assert set(ours["process"]) == {"logit", "memory", "peaked"}
    assert (ours["runs"] == 25).all()
    # Infinite intervals would cover too, so the widths are held to the rival's.
    rivals = table[table["method"] == "cr2"].merge(ours, on=["process", "quantity"], suffixes=("_cr2", ""))
    rivals = rivals[rivals["quantity"].isin(["a", "e", "alpha", "gap", "accuracy", "gain"])]
    assert len(rivals) == 18
    assert (rivals["width"] / rivals["width_cr2"]).between(0.7, 1.3).all()
    assert (ours["verdict"] != "low").all()
    assert ours["coverage"].mean() >= 0.93


@pytest.mark.slow
def test_it_notices_intervals_that_do_not_hold():
    table = bl.calibrate(
        ("river", 20),
        processes=["memory"],
        spec=bl.Spec(video=(), question=()),
        runs=100,
        draws=100,
        progress=False,
    )
    assert table.query("method == 'hierarchical' and quantity == 'alpha'")["verdict"].item() == "low"


def test_verdicts_follow_the_counts():
    labels = {"setting": "s", "process": "p", "level": 0.95, "method": "m", "simulated": True}
    rows = [
        labels | {"quantity": quantity, "run": run, "truth": float(run >= hits)}
        for quantity, hits in {"alpha": 170, "a": 184, "e": 200}.items()
        for run in range(200)
    ]
    table = coverage._summarise(pd.DataFrame(rows).assign(estimate=0.1, lower=-0.5, upper=0.5))
    assert table["coverage"].tolist() == [0.85, 0.92, 1.0]
    assert table["verdict"].tolist() == ["low", "ok", "high"]
    assert table[["width", "bias"]].iloc[-1].tolist() == [1.0, 0.1]


@pytest.mark.slow
def test_the_command_resumes(tmp_path, monkeypatch):
    command = [
        "calibrate",
        "lvomnibench",
        "--process",
        "memory",
        "--draws",
        "50",
        "--out",
        str(tmp_path),
        "--runs",
    ]
    assert main([*command, "2"]) == 0
    ran, original = [], coverage.Judge.run
    monkeypatch.setattr(coverage.Judge, "run", lambda judge, run: ran.append(run) or original(judge, run))
    assert main([*command, "3"]) == 0
    assert ran == [2]
    fresh = bl.calibrate("lvomnibench", processes=["memory"], runs=3, draws=50, progress=False)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "calibration.csv"), fresh)


def test_a_real_sweep_is_judged_against_its_own_values(answers):
    table = answers({"A": bl.Logit()}, videos=60, budgets=(8, 16, 32, 64), design=designs.mlvu)
    found = bl.calibrate((bl.read(table), 30), runs=4, draws=50, distance=500, progress=False)
    assert (set(found["process"]), set(found["simulated"])) == ({"real"}, {False})
    fitted = smf.logit("correct ~ np.log10(frames) * np.log10(length / 500)", table).fit(disp=False).params
    means = table.groupby("frames")["correct"].mean()
    truths = found.set_index(["method", "quantity"])["truth"].sort_index()
    for method in ("hierarchical", "posterior", "cr2"):
        np.testing.assert_allclose(truths[method][["alpha", "e"]], fitted.iloc[[1, 3]], atol=1e-6)
    for method in ("clustered", "cr2"):
        expected = [means[[16, 32]].mean(), 100 * (means[64] - means[8])]
        np.testing.assert_allclose(truths[method][["accuracy", "gain"]], expected, atol=1e-6)


def test_a_sweep_whose_answers_never_change_can_be_resampled(answers):
    table = answers({"A": bl.Logit()}, videos=30, budgets=(8, 16), design=designs.mlvu)
    table["correct"] = table.groupby("question")["correct"].transform("first")
    found = bl.calibrate((bl.read(table), 30), runs=2, draws=50, progress=False)
    assert found.query("method == 'hierarchical' and quantity == 'alpha'")["coverage"].item() == 1


def test_files_with_one_name_stay_apart_and_simulated_answers_say_so(tmp_path):
    results = bl.simulate(design=designs.mlvu(30), budgets=(8, 16)).results
    paths = [results.to_csv(tmp_path / folder / "results.csv") for folder in "ab"]
    table = bl.calibrate(paths, processes="real", runs=1, draws=50, progress=False)
    assert table["setting"].unique().tolist() == ["results", str(paths[1])]
    assert table["simulated"].all()
