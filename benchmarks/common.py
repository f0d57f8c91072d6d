"""Inputs and stopwatches that the benchmarks share."""

import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

import arviz as az
import pandas as pd
import xarray as xr

import bayeslaw as bl
from bayeslaw.simulation import designs

BAYESLAW = [sys.executable, "-m", "bayeslaw"]
MLVU_MODEL = "Qwen2.5-VL-7B"
PARAMETERS = ["conditional", "sd_video", "sd_question"]


def mlvu(data: Path) -> bl.Results:
    """One real model's answers."""
    table = bl.read(data / "mlvu-frame-sweep.csv").table
    return bl.Results(table[table["config"] == MLVU_MODEL].reset_index(drop=True))


def river(data: Path, configs: int = 1, copies: int = 1) -> bl.Results:
    """Simulated answers on RIVER's real design, with `copies` times its videos."""
    design = designs.load(data / "river" / "Retro-Memory.json")
    design = pd.concat([design.assign(video=design["video"] + "+" * copy) for copy in range(copies)])
    processes = {f"simulated-{k + 1}": bl.Logit(a=1.2 - 0.05 * k, e=-0.2 + 0.01 * k) for k in range(configs)}
    return bl.simulate(processes, design).results


def least_ess(idata: xr.DataTree, names: Sequence[str] = PARAMETERS) -> float:
    """The least bulk ESS over θ and all scales."""
    ess = az.ess(idata["posterior"].to_dataset()[list(names)])
    return min(float(ess[name].min()) for name in names)


def timed[T](work: Callable[[], T]) -> tuple[float, T]:
    began = time.perf_counter()
    result = work()
    return time.perf_counter() - began, result


def command(*words: object, environment: Mapping[str, str] | None = None) -> tuple[float, float]:
    """A process's seconds and peak memory in GB."""
    # A small go-between, because a child's peak memory starts from its parent's.
    measure = (
        "import resource, subprocess, sys, time; began = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    line = [sys.executable, "-c", measure, *map(str, words)]
    seconds, peak = subprocess.check_output(line, env={**os.environ, **(environment or {})}).split()
    return float(seconds), int(peak) / (1e9 if sys.platform == "darwin" else 1e6)


def machine() -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in ("pymc", "nutpie", "numba", "pandas"))
    return f"{os.cpu_count()} cores ({platform.machine()}), Python {platform.python_version()}, {libraries}"


def show(*cells: object) -> None:
    """A row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
