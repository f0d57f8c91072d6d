import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pandas as pd
import pytest

import bayeslaw as bl
from bayeslaw.cli import main
from bayeslaw.core import parallel

CLUSTER = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
QUICK = {"draws": 300, "chains": 2, "progress": False}


@pytest.fixture(scope="module")
def table(answers):
    return answers({f"m{k}": bl.Logit(a=0.5 * k) for k in range(6)})


def test_jobs_share_the_cores(monkeypatch):
    monkeypatch.setattr(parallel, "available_cores", lambda: 8)
    for jobs, share in ((1, 8), (3, 2), (20, 1)):
        assert {found for _, found in parallel.run(parallel.cores, [()] * jobs)} == {share}


def test_a_failure_stops_the_other_jobs(monkeypatch):
    monkeypatch.setattr(parallel, "available_cores", lambda: 2)
    started, outcome = threading.Event(), []

    def job(fails):
        if fails:
            started.wait(10)
            raise ValueError("no")
        started.set()
        for _ in range(1000):
            parallel.tick(0)
            threading.Event().wait(0.01)
        outcome.append("ran to its end")

    with pytest.raises(ValueError, match="no"):
        list(parallel.run(job, [(True,), (False,)]))
    assert not outcome


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a limit on address space")
def test_jobs_with_little_memory_left_raise_and_never_hang():
    script = """
import os, resource
from bayeslaw.core import parallel
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
for spare in range(8 * 2**20, 9 * 2**20, 4096):  # about a thread's stack
    resource.setrlimit(resource.RLIMIT_AS, (used + spare, resource.RLIM_INFINITY))
    try:
        list(parallel.run(int, [()]))
    except MemoryError:
        continue
    os._exit(1)
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=120).returncode == 0


@pytest.mark.parametrize(
    "error",
    [MemoryError(), RuntimeError("can't start new thread"), ImportError("x.so: failed to map segment")],
)
def test_the_command_says_in_one_line_that_it_ran_out(error, monkeypatch, capsys):
    def run(*_, **__):
        try:
            raise error
        except Exception:
            raise OSError("could not load a library") from None

    monkeypatch.setattr("bayeslaw.planning.planner.plan", run)
    assert main(["plan"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "out of memory or threads" in line


@pytest.mark.slow
def test_processes_give_the_local_numbers(table):
    two = table[table["model"] < "m2"]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        remote = bl.fit(two, executor=pool, **QUICK)
    pd.testing.assert_frame_equal(remote.summary(), bl.fit(two, **QUICK).summary(), check_exact=True)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_dask_cluster_that_loses_a_worker_gives_the_local_numbers(table, tmp_path):
    distributed = pytest.importorskip("distributed")
    table.to_csv(tmp_path / "results.csv", index=False)
    command = ["fit", str(tmp_path / "results.csv"), "--draws", "300", "--chains", "2", "--out"]
    with distributed.LocalCluster(**CLUSTER) as cluster, distributed.Client(cluster) as client:
        pids, killed, over = client.run(os.getpid), [], threading.Event()

        def kill_a_busy_worker():
            while not killed and not over.wait(0.02):
                if any((tmp_path / "dask").glob(".finished-fits/*.nc")):
                    for worker in [worker for worker, tasks in client.processing().items() if tasks][:1]:
                        os.kill(pids[worker], signal.SIGKILL)
                        killed.append(worker)

        killer = threading.Thread(target=kill_a_busy_worker)
        killer.start()
        try:
            main([*command, str(tmp_path / "dask"), "--scheduler", cluster.scheduler_address])
        finally:
            over.set()
            killer.join()
    assert killed
    local = bl.fit(tmp_path / "results.csv", **QUICK)
    pd.testing.assert_frame_equal(bl.load(tmp_path / "dask").summary(), local.summary(), check_exact=True)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_planning_and_calibration_on_a_dask_cluster_give_the_local_files(tmp_path):
    distributed = pytest.importorskip("distributed")
    commands = {"plan.csv": ["plan"], "calibration.csv": ["calibrate", "lvomnibench", "--runs", "2"]}
    with distributed.LocalCluster(**CLUSTER) as cluster:
        for name, command in commands.items():
            main([*command, "--out", str(tmp_path / "dask"), "--scheduler", cluster.scheduler_address])
            main([*command, "--out", str(tmp_path / "local")])
            assert (tmp_path / "dask" / name).read_text() == (tmp_path / "local" / name).read_text()


def test_a_later_question_does_not_need_the_executor(table):
    uneven = table[(table["model"] == "m0") | ((table["model"] == "m1") & (table["budget"] < 0.8))]
    with ThreadPoolExecutor(1) as pool:
        study = bl.fit(uneven, executor=pool, **QUICK)
    assert study.compare("m0", "m1")["estimate"].notna().all()
