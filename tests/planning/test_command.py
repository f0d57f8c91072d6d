import pandas as pd
import pytest

from bayeslaw.cli import main
from bayeslaw.core.csvout import write_csv

SMALL = ["--videos", "15", "30", "--questions", "3", "--budgets", "0.03", "0.15", "0.9"]


@pytest.fixture
def command(annotations, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return ["plan", str(write_csv(annotations, "questions.csv")), *SMALL]


def test_writes_the_plan_its_figure_and_the_sheet_and_keeps_answers(command, tmp_path, capsys):
    out = tmp_path / "bayeslaw-out"
    assert main([*command, "--width", "1.2", "--strategy", "uniform", "recency"]) == 0
    best = pd.read_csv(out / "plan.csv").query("meets").iloc[0]
    assert f"{best['calls']:,} model calls" in " ".join(capsys.readouterr().out.split())
    assert best["budgets"] == "0.03 0.15 0.9"
    assert (out / "plan.png").read_bytes().startswith(b"\x89PNG")
    sheet = pd.read_csv(out / "run-sheet.csv")
    assert sheet["strategy"].value_counts().to_dict() == {"uniform": best["calls"], "recency": best["calls"]}

    sheet.assign(correct=1).to_csv(out / "run-sheet.csv", index=False)
    before = {path: path.read_bytes() for path in out.iterdir()}
    assert main([*command, "--width", "5"]) == 2
    assert "has answers" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in out.iterdir()} == before


def test_with_a_pilot_and_a_missed_target_there_is_no_sheet(command, pilot, tmp_path, capsys):
    pilot.save("study.nc")
    assert main([*command, "--pilot", "study.nc", "--gap", "0.05", "--out", "o"]) == 0
    assert "No candidate meets the target" in capsys.readouterr().out
    assert {path.name for path in (tmp_path / "o").glob("[!.]*")} == {"plan.csv", "plan.png"}


def test_assumptions_can_be_stated(command, capsys):
    assert main([*command, "--assume", "memory", "--set", "known=0.5", "--set", "sd_video=1,0,0"]) == 0
    text = " ".join(capsys.readouterr().out.split())
    assert "as stated: Memory(known=0.5" in text
    assert "sd_video=(1.0, 0.0, 0.0)" in text
    assert main([*command, "--set", "known=0.5"]) == 2
    assert "with a name from: a, beta" in capsys.readouterr().err
