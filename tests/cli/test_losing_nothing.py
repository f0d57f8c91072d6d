"""What happens to a folder of outputs when commands collide, fail or are cut short."""

import ctypes
import os
import resource
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from threading import Event

import pandas as pd
import pytest

import bayeslaw as bl
from bayeslaw.cli import main
from bayeslaw.storage import folder

BAYESLAW = [sys.executable, "-m", "bayeslaw"]
QUICK = ["--out", "out", "--draws", "20", "--chains", "2"]
FINISHED = (0, 3)  # so few draws need not converge


@pytest.fixture
def table(answers, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(bl.__file__).parents[1]))
    monkeypatch.chdir(tmp_path)
    table = answers({"A": bl.Logit(a=2), "B": bl.Logit()})
    table.to_csv("both.csv", index=False)
    for name, rows in table.groupby("model"):
        rows.to_csv(f"{name}.csv", index=False)
    return table


@pytest.fixture
def short_report(monkeypatch):
    from bayeslaw.core.files import write_text

    monkeypatch.setattr(
        bl.Study, "report", lambda self, path, distances, **options: write_text(path, str(self.configs))
    )


def contents(place):
    return {
        path.name: path.read_bytes()
        for path in Path(place).iterdir()
        if path.is_file() and path.name != folder.LOCK
    }


def test_the_demo_writes_nothing_if_its_answers_cannot_be_written(tmp_path):
    (tmp_path / "simulated-results.csv").mkdir()
    assert main(["demo", "--out", str(tmp_path)]) == 2
    assert not contents(tmp_path)


def test_what_a_new_study_lacks(table):
    old = bl.wls(first := table[table["model"] == "A"].assign(task="count"))
    assert folder.lacks(bl.wls(table.assign(task="count").iloc[::-1]), old) is None
    assert folder.lacks(old, bl.wls(first[first["budget"] > 0.05])) is None
    assert "has B" in folder.lacks(old, bl.wls(table))
    flipped = first.assign(correct=first["correct"].mask(first.index == 0, 1 - first["correct"]))
    for rows in (first.iloc[1:], flipped, first.drop(columns="task")):
        assert "rows" in folder.lacks(bl.wls(rows), old)
    assert "settings" in folder.lacks(bl.wls(first, seed=1), old)


@pytest.mark.slow
@pytest.mark.usefixtures("table", "short_report")
def test_an_earlier_study_is_kept_unless_the_new_one_holds_it(capsys):
    assert main(["fit", "A.csv", *QUICK]) in FINISHED
    before = contents("out")
    assert main(["fit", "B.csv", *QUICK]) in FINISHED
    assert (
        f"has A, which the new one lacks, so it is kept in {Path('out/earlier-1')}" in capsys.readouterr().out
    )
    assert contents("out/earlier-1") == before
    assert main(["fit", "both.csv", *QUICK]) in FINISHED
    assert not Path("out/earlier-2").exists()
    Path("out/study.nc").write_text("from the future")
    assert main(["fit", "both.csv", *QUICK]) in FINISHED
    assert Path("out/earlier-2/study.nc").read_text() == "from the future"


@pytest.mark.slow
@pytest.mark.usefixtures("table")
def test_two_fits_into_one_folder_both_survive():
    with folder.locked(Path("out"), pytest.fail):
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        running = [subprocess.Popen([*BAYESLAW, "fit", name, *QUICK], **pipes) for name in ("A.csv", "B.csv")]
        said = [process.stderr.readline() for process in running]
    for process, line in zip(running, said, strict=True):
        process.communicate()
        assert process.returncode in FINISHED
        assert "waiting" in line
    assert sorted(bl.load("out").configs + bl.load("out/earlier-1").configs) == ["A", "B"]


def test_compare_never_writes_the_study_and_never_waits(table):
    uneven = table[(table["model"] == "A") | (table["video"] != table["video"].iloc[0])]
    path = bl.wls(uneven).save("out/study.nc")
    before = path.stat()
    with folder.locked(Path("out"), pytest.fail):
        assert main(["compare", "out", "A", "B"]) == 0
    assert (path.stat().st_ino, path.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@pytest.mark.usefixtures("short_report")
def test_a_report_waits_for_the_fit_that_is_writing(table, monkeypatch):
    bl.wls("A.csv").save("out/study.nc")
    waiting, locked = Event(), folder.locked
    monkeypatch.setattr(folder, "locked", lambda place, tell: locked(place, waiting.set))
    with ThreadPoolExecutor(1) as aside, locked(Path("out"), pytest.fail):
        status = aside.submit(main, ["report", "out"])
        assert waiting.wait(30)
        bl.wls("B.csv").save("out/study.nc")
    assert (status.result(), Path("out/report.html").read_text()) == (0, "['B']")


@pytest.mark.parametrize(
    "command",
    [
        "fit in --out in --wls-only",
        "fit in/estimates.csv --out in",
        "fit C=in/estimates.csv --out link",
        "compare in A B --csv in/study.nc",
        "compare in --csv link/study.nc",
        "report in/study.html --out in/study.html",
        "plan in/plan.csv --out in",
    ],
)
def test_no_output_replaces_an_input_or_a_study(table, capsys, command):
    shutil.copy(bl.wls(table).save("in/study.nc"), "in/study.html")
    for name in ("estimates.csv", "plan.csv"):
        shutil.copy("A.csv", Path("in", name))
    Path("link").symlink_to("in")
    before = contents("in")
    assert main(command.split()) == 2
    assert "which this would replace" in capsys.readouterr().err
    assert contents("in") == before


@pytest.mark.usefixtures("table")
def test_our_own_estimates_among_the_inputs_are_replaced_and_partial_files_cleared():
    Path("in").mkdir()
    shutil.copy("A.csv", "in")
    (left := Path("in", f".{'0a' * 16}.part")).write_text("half")
    (theirs := Path("in", ".download.part")).write_text("half")
    for _ in range(2):
        assert main(["fit", "in", "--out", "in", "--wls-only"]) == 0
    assert (left.exists(), theirs.exists()) == (False, True)


@pytest.mark.slow
@pytest.mark.usefixtures("table")
def test_a_failed_write_is_one_line_and_changes_nothing():
    assert main(["fit", "A.csv", "--draws", "500", *QUICK[:2]]) in FINISHED
    before = contents("out")
    # Room for the report and for one fit, and not for a study of two.
    limit = int(1.3 * len(before["study.nc"]))
    assert len(before["report.html"]) < limit
    done = subprocess.run(
        [*BAYESLAW, "fit", "both.csv", "--draws", "500", *QUICK[:2]],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert (done.returncode, done.stderr) == (
        2,
        "bayeslaw: out/study.nc: cannot be written (File too large)\n",
    )
    assert contents("out") == before


@pytest.mark.parametrize("command", ["fit both.csv --wls-only --out out", "inspect both.csv"])
@pytest.mark.usefixtures("table")
def test_a_closed_pipe_stops_nothing(command):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*BAYESLAW, *command.split()], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
    assert command.startswith("inspect") or set(pd.read_csv("out/estimates.csv")["config"]) == {"A", "B"}


def obey_permissions():
    """Root writes anywhere, until it gives up that capability."""
    drop_from_bounding_set, override_permissions = 24, 1
    if os.getuid() == 0 and ctypes.CDLL(None).prctl(drop_from_bounding_set, override_permissions, 0, 0, 0):
        raise PermissionError


@pytest.mark.slow
@pytest.mark.usefixtures("table")
def test_fit_runs_with_a_read_only_installation_and_home(tmp_path):
    root, frozen = Path(bl.__file__).parents[1], tmp_path / "frozen"
    for name in ("bayeslaw", "models"):
        shutil.copytree(root / name, frozen / name, ignore=shutil.ignore_patterns("__pycache__"))
    places = [frozen, *frozen.glob("**/")]
    for place in places:
        place.chmod(0o555)
    (tmp_path / "tmp").mkdir()
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": frozen,
        "PYTHONPATH": frozen,
        "TMPDIR": tmp_path / "tmp",
    }
    done = subprocess.run(
        [*BAYESLAW, "fit", "A.csv", *QUICK],
        env=environment,
        capture_output=True,
        text=True,
        preexec_fn=obey_permissions,
    )
    left = list((tmp_path / "tmp").iterdir())
    plain = "import bayeslaw.hierarchical, pytensor.tensor as pt; x = pt.scalar(); (2 * x).eval({x: 1.0})"
    compiled = subprocess.run([sys.executable, "-c", plain], env=environment, preexec_fn=obey_permissions)
    for place in places:
        place.chmod(0o755)
    assert compiled.returncode == 0
    assert done.returncode in FINISHED, done.stderr
    assert not any(frozen.rglob("__pycache__"))
    assert not left
    assert bl.load("out").configs == ["A"]


@pytest.mark.usefixtures("table")
def test_wls_only_uses_the_scheduler(monkeypatch):
    class Counting(ThreadPoolExecutor):
        jobs = 0

        def submit(self, *job):
            self.jobs += 1
            return super().submit(*job)

    with Counting(1) as cluster:
        monkeypatch.setattr("bayeslaw.cli._executor", lambda address: nullcontext(cluster))
        assert main(["fit", "both.csv", "--wls-only", "--scheduler", "mock"]) == 0
    assert cluster.jobs == 2


def test_a_study_under_the_users_own_model_is_kept(small_study):
    assert folder.lacks(small_study, small_study) is None
    assert "your own" in folder.lacks(small_study, replace(small_study, own_model=True))
