"""Measures what calibration.md shows: python reports/calibration_runs.py [DATA] [--PART ...]

The parts are --real, --simulated, --pooling, --joint and --sampler; by default, all. Each writes one CSV file.
The first two resume if stopped. --sampler adds a run with a new seed to those that were made before.
"""

import sys
from concurrent.futures import Executor, ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import page
import pandas as pd
import sbc

import bayeslaw as bl
from bayeslaw.analysis import compare, subgroups, summary
from bayeslaw.calibration.judged import unchecked
from bayeslaw.calibration.populations import MLVU_SCALES
from bayeslaw.core.csvout import write_csv
from bayeslaw.core.parallel import run as run_jobs
from bayeslaw.core.settings import Settings
from bayeslaw.core.streams import stream
from bayeslaw.fits.fitted import Fitted
from bayeslaw.simulation import designs

FOLDER = page.HERE / "calibration"
DRAWS = 250  # one chain of these a fit
CACHE = "bayeslaw-calibration/runs"


def real(pool: Executor) -> pd.DataFrame:
    sweeps = {"MLVU": page.mlvu(), "LongVideoBench": page.longvideobench()}
    settings = {f"{name}, {n} videos": (sweep, n) for name, sweep in sweeps.items() for n in (30, 100, 300)}
    return bl.calibrate(settings, runs=100, draws=DRAWS, cache=CACHE, executor=pool)


def simulated(pool: Executor) -> pd.DataFrame:
    river = bl.datasets.river(page.folder("river"))
    settings = {
        "RIVER, 91 videos": river,
        "RIVER, 20 videos": (river, 20),
        "MLVU-like, 150 videos": "mlvu",
        "LVOmniBench's size": "lvomnibench",
    }
    return bl.calibrate(settings, runs=20, level=[0.95, 0.99], draws=DRAWS, cache=CACHE, executor=pool)


def _study(table: pd.DataFrame, seed: int, *, sampled: bool = True) -> Fitted:
    return unchecked(table, Settings(seed=seed, draws=DRAWS, chains=1), sampled=sampled)


def _pooling_run(table: pd.DataFrame, run: int) -> pd.DataFrame:
    """Each task's slope on 170 videos, beside a plain estimate from the others."""
    chosen = table["video"].isin(stream(0, "pooling", run).permutation(np.unique(table["video"]))[:170])
    fitted = subgroups.subgroups(_study(table[chosen], run), "task", method="hierarchical")
    others = _study(table[~chosen].assign(length=np.nan), run, sampled=False)
    rest = summary.summary(others, by="task", method="hierarchical").query("quantity == 'alpha'")
    return (
        fitted.merge(rest, on=["config", "task"], suffixes=("", "_rest"))
        .dropna(subset="estimate")
        .assign(run=run)
    )


def pooling(pool: Executor) -> pd.DataFrame:
    table = page.mlvu().table
    jobs = [(table, run) for run in range(100)]
    rows, measured = pd.concat([one for _, one in run_jobs(_pooling_run, jobs, executor=pool)]), []
    noise = (rows["upper_rest"] - rows["lower_rest"]) / 2  # the other videos' estimate has its own error
    for kind, (estimate, lower, upper) in {
        "separate": rows[["separate", "separate_lower", "separate_upper"]].to_numpy().T,
        "partly pooled": rows[["estimate", "lower", "upper"]].to_numpy().T,
    }.items():
        miss = rows["estimate_rest"] - estimate
        covered = miss.abs() <= np.hypot(np.where(miss > 0, upper - estimate, estimate - lower), noise)
        measured.append(
            {"estimate": kind, "runs": len(jobs), "squared_error": (miss**2).mean()}
            | {"without_noise": (miss**2 - (noise / 1.96) ** 2).mean(), "coverage": covered.mean()}
            | {"se": covered.groupby(rows["run"]).mean().sem()}
        )
    return pd.DataFrame(measured)


def _joint_run(design: pd.DataFrame, process: bl.Logit, run: int) -> list[bool]:
    """Whether any of 171 pairs of alike configurations is measured to differ, one by one and jointly."""
    table = bl.simulate({f"m{k}": process for k in range(19)}, design, seed=run).results.table
    gaps = compare.pairs(_study(table, run), simultaneous=True, method="hierarchical").query(
        "quantity == 'gap'"
    )
    return [
        not gaps["p_greater"].between(0.025, 0.975).all(),
        bool((gaps["lower"] * gaps["upper"] > 0).any()),
    ]


def joint(pool: Executor) -> pd.DataFrame:
    settings = {
        "MLVU-like, 150 videos": (designs.mlvu(), bl.Logit(**MLVU_SCALES)),
        "RIVER-like, 20 videos": (designs.grid(designs.river(20), (0.05, 0.1, 0.3, 0.9)), bl.Logit()),
    }
    measured = []
    for name, setting in settings.items():
        runs = [one for _, one in run_jobs(_joint_run, [(*setting, run) for run in range(87)], executor=pool)]
        measured.append((name, len(runs), *np.mean(runs, axis=0)))
    return pd.DataFrame(measured, columns=["setting", "runs", "one_by_one", "jointly"])


def sampler(pool: Executor) -> pd.DataFrame:
    shapes = {
        "RIVER-like, 6 videos": designs.grid(designs.river(6), (0.04, 0.2, 0.9)),
        "LVOmniBench's size": designs.lvomnibench(),
    }
    earlier = pd.read_csv(FOLDER / "sampler.csv")
    seed = int(earlier["seed"].max()) + 1
    new = [
        sbc.histograms(design, 500, seed, pool).reset_index().assign(design=name, seed=seed)
        for name, design in shapes.items()
    ]
    return pd.concat([earlier, *new])


if __name__ == "__main__":
    parts = [real, simulated, pooling, joint, sampler]
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as workers:
        for part in [part for part in parts if f"--{part.__name__}" in sys.argv] or parts:
            print(f"Wrote {write_csv(part(workers), FOLDER / f'{part.__name__}.csv')}", flush=True)
