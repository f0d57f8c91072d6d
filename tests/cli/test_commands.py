import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest

import bayeslaw as bl
from bayeslaw.cli import main
from bayeslaw.core.wording import with_interval

BAYESLAW = [sys.executable, "-m", "bayeslaw"]
QUICK = ["--draws", "150", "--chains", "2"]


@pytest.fixture
def results(answers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = answers({"A": bl.Logit(a=2), "B": bl.Logit()})
    table.to_csv("results.csv", index=False)
    return table


@pytest.mark.slow
def test_fit_compare_report_and_a_new_model(results, tmp_path, capsys):
    assert main(["fit", "results.csv", "--out", "out", "--distance", "5", "--distance", "100", *QUICK]) == 0
    assert re.search(r"(?s)α\(5 s\).*\*Extrapolated.*α\(100 s\)", capsys.readouterr().out)
    assert sorted(path.name for path in tmp_path.glob("out/[!.]*")) == [
        "estimates.csv",
        "report.html",
        "study.nc",
    ]
    written = pd.read_csv("out/estimates.csv")
    assert written["estimate"].tolist() == pytest.approx(
        bl.load("out").summary([5, 100])["estimate"].tolist()
    )

    assert main(["compare", "out/study.nc", "A", "B", "--distance", "100", "--csv", "gap.csv"]) == 0
    said, written = " ".join(capsys.readouterr().out.split()), pd.read_csv("gap.csv")
    assert written["quantity"].tolist()[-3:] == ["ratio", "gap", "saving"]
    assert all(
        sentence.partition(". The")[0].partition(". This")[0] in said
        for sentence in written["sentence"].iloc[[0, 1, -1]]
    )
    assert main(["best", "out", "--within", "0.02", "--csv", "best.csv"]) == 0
    assert (
        pd.read_csv("best.csv")["p_within"].tolist() == bl.load("out").best(within=0.02)["p_within"].tolist()
    )
    assert (
        main(["compare", "out", "A", "B", "--robustness"]) == main(["compare", "out", "--simultaneous"]) == 0
    )
    assert main(["compare", "out", "A", "B", "--budget", "0.1"]) == main(["compare", "out"]) == 0
    assert "most probably ranks" in capsys.readouterr().out
    assert main(["report", "out", "--out", "again.html"]) == 0
    assert (tmp_path / "again.html").stat().st_size > 10_000

    results.query("model == 'A'").drop(columns="model").iloc[16:].to_csv("more.csv", index=False)
    assert main(["fit", "results.csv", "C=more.csv", "--out", "out", *QUICK]) == 0
    assert "Reused 2 of 3 fits" in capsys.readouterr().out


def test_questions_print_what_the_study_answers(results, capsys):
    study = bl.wls(results.assign(task=pd.factorize(results["video"])[0] % 2))
    study.save("study.nc")

    def said(command):
        assert main([*command.split(), "--csv", "out.csv"]) == 0
        return " ".join(capsys.readouterr().out.split())

    text = said("leaderboard study.nc --budget 0.1 --baseline B --level 0.9")
    board = study.leaderboard(budget=0.1, baseline="B", level=0.9)
    assert pd.read_csv("out.csv")["gap_lower"].tolist() == pytest.approx(board["gap_lower"].tolist())
    assert "90% intervals" in text and "95%" not in text
    assert all(
        with_interval(100 * row, 1) in text for _, row in board[["estimate", "lower", "upper"]].iterrows()
    )
    assert all(f"A [{task}] " in said("leaderboard study.nc --by task") for task in "01")
    for options, scale, digits in (({}, 1, 2), ({"budget": 0.1}, 100, 1)):
        gap = study.pairs(method="trusted", **options).iloc[-1][["estimate", "lower", "upper"]]
        command = "compare study.nc" + " --budget 0.1" * bool(options)
        assert f"A B {with_interval(scale * gap, digits)}" in said(command)
    assert said("compare study.nc A B").count("shared questions on 12 videos at") == 1
    assert main(["report", "study.nc", "--baseline", "B"]) == 0
    assert "<h1>What beats B" in Path("report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fit missing.csv", "missing.csv"),
        ("fit results.csv --spec wiggly", "curved"),
        ("fit results.csv --seed -1", "seed"),
        ("fit results.csv --baseline C", "one of: A, B"),
        ("fit results.csv --column video", "OURS=THEIRS"),
        ("fit results.csv --out results.csv/out", "cannot be written"),
        ("fit results.csv --wls-only --chains 2", "--chains sets the sampler"),
        ("best study.nc --csv results.csv", "would be lost"),
        ("compare results.csv A B", "not a bayeslaw study"),
        ("report missing.nc", "no such file"),
        ("calibrate nowhere", "river"),
    ],
)
def test_refused_input_is_one_line_and_status_2(results, capsys, arguments, cause):
    assert main(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.slow
def test_a_fit_that_did_not_converge_is_status_3(results, capsys):
    assert main(["fit", "results.csv", "--draws", "10", "--chains", "2"]) == 3
    assert "did not converge" in capsys.readouterr().out
    assert bl.load("bayeslaw-out").check().query("check == 'convergence'")["status"].eq("fail").any()


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"pymc", "pandas", "numpy"}),
        (["fit", "results.csv", "--wls-only"], {"pymc", "numba", "xarray", "scipy", "matplotlib"}),
        (["inspect", "results.csv"], {"pymc", "numba", "xarray", "scipy", "matplotlib"}),
    ],
)
def test_light_commands_import_nothing_heavy(results, arguments, unwanted):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *BAYESLAW[1:], *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0
    assert not unwanted & {line.split("|")[-1].strip() for line in done.stderr.splitlines()}


@pytest.mark.slow
def test_cold_and_warm_caches_give_the_same_numbers(results, tmp_path):
    script = (
        "import bayeslaw as bl;"
        "print(bl.fit('results.csv', draws=50, chains=2, progress=False).summary().to_csv(), end='')"
    )
    environment = {**os.environ, "NUMBA_CACHE_DIR": str(tmp_path / "numba")}
    cold, warm = (
        subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) for _ in "cw"
    )
    assert any((tmp_path / "numba").rglob("*.nbc"))
    assert cold == warm == bl.fit("results.csv", draws=50, chains=2, progress=False).summary().to_csv()


@pytest.fixture
def interruptible():
    """A test run that a shell put in the background ignores SIGINT, and so would its children."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("interruptible")
def test_ctrl_c_in_a_finaliser_is_not_lost(monkeypatch):
    class Unlucky:
        def __del__(self):
            raise KeyboardInterrupt

    def run(*arguments, **options):
        Unlucky()
        for _ in range(1000):
            time.sleep(0.01)
        return 0

    monkeypatch.setattr("bayeslaw.api.fit", run)
    assert main(["demo"]) == 130


@pytest.mark.usefixtures("interruptible")
@pytest.mark.slow
def test_ctrl_c_harms_nothing_and_the_command_resumes(answers, tmp_path, capsys):
    answers({f"m{k}": bl.Logit() for k in range(8)}, videos=20).to_csv(tmp_path / "results.csv", index=False)
    (tmp_path / "estimates.csv").write_text("earlier")
    command = ["fit", str(tmp_path / "results.csv"), "--out", str(tmp_path)]
    with subprocess.Popen([*BAYESLAW, *command], stderr=subprocess.PIPE, text=True) as running:
        while running.poll() is None and not any(tmp_path.glob(".finished-fits/*.nc")):
            time.sleep(0.02)
        running.send_signal(signal.SIGINT)
        assert "Traceback" not in running.stderr.read()
    assert running.returncode == 130
    assert (tmp_path / "estimates.csv").read_text() == "earlier"
    kept = len(list(tmp_path.glob(".finished-fits/*.nc")))
    assert main(command) == 0
    assert f"Reused {kept} of 8 fits" in capsys.readouterr().out


@pytest.mark.slow
def test_the_demo(tmp_path, capsys):
    assert main(["demo", "--out", str(tmp_path)]) == 0
    assert "Simulated study of 3 configurations" in capsys.readouterr().out
    assert bl.read(tmp_path / "simulated-results.csv").simulated


@pytest.mark.slow
def test_a_folder_of_real_logs_becomes_a_report(shared, tmp_path):
    logs = shared / "lmms-eval-longvideobench"
    assert main(["fit", str(logs), "--annotations", str(logs / "lvb_val.json"), "--out", str(tmp_path)]) == 0
    study = bl.load(tmp_path)
    accuracy = study.accuracy()
    assert dict(zip(accuracy["budget"], accuracy["estimate"].round(3), strict=True)) == {
        16: 0.623,
        24: 0.616,
        32: 0.609,
    }
    assert "1,337 questions on 753 videos" in repr(study)


def test_a_fit_shows_the_audits_warnings(results):
    table = results[results["model"] == "A"]
    twice = pd.concat([table, table[table["budget"] == 0.3].assign(budget=0.5)])
    (warning,) = (
        found
        for found in bl.audit(bl.read(twice)).findings
        if found.level == "warn" and "0.5" in found.message
    )
    assert warning.message in " ".join(repr(bl.wls(twice)).split())
