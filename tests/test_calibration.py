import pandas as pd

import bayeslaw as bl
from bayeslaw.calibration import coverage
from bayeslaw.cli import main
from bayeslaw.simulation import designs


def test_a_small_study_covers():
    design = designs.grid(designs.river(), (0.04, 0.2, 0.9))
    table = bl.calibrate((design, 20), runs=25, draws=200, progress=False)
    ours = table[table["method"] == "hierarchical"]
    assert len(ours) == 2 * 9
    assert (ours["runs"] == 25).all()
    assert (ours["verdict"] != "low").all()
    assert ours["coverage"].mean() >= 0.93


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
    rows = [
        {"setting": "s", "process": "p", "method": "m", "quantity": hits, "truth": float(run >= hits)}
        for hits in (170, 184, 200)
        for run in range(200)
    ]
    table = coverage._summarise(pd.DataFrame(rows).assign(estimate=0.1, lower=-0.5, upper=0.5))
    assert table["coverage"].tolist() == [0.85, 0.92, 1.0]
    assert table["verdict"].tolist() == ["low", "ok", "high"]
    assert table[["width", "bias"]].iloc[-1].tolist() == [1.0, 0.1]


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
    ran, original = [], coverage._run
    monkeypatch.setattr(coverage, "_run", lambda setting, run: ran.append(run) or original(setting, run))
    assert main([*command, "3"]) == 0
    assert ran == [2]
    fresh = bl.calibrate("lvomnibench", processes=["memory"], runs=3, draws=50, progress=False)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "calibration.csv"), fresh)
