"""How often each method's intervals hold the truth, over many studies drawn from one population."""

import json
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binom

from bayeslaw.calibration.judged import Judge
from bayeslaw.calibration.populations import REAL, SIMULATED, Population
from bayeslaw.core import arguments, parallel
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import tails
from bayeslaw.core.files import write_text
from bayeslaw.core.settings import Settings
from bayeslaw.core.spec import Spec
from bayeslaw.errors import InputError
from bayeslaw.reading.results import Results
from bayeslaw.simulation.designs import Design

STANDARD: Sequence[Design | tuple[Design, int]] = ("river", ("river", 20), "mlvu", "lvomnibench")
MAX_RUNS = 100_000
_ALLOWED_MISSES = 1.4  # times the nominal share, so that 95% intervals may cover 93%


def calibrate(
    design: Design | Sequence[Design | tuple[Design, int]] | Mapping[str, Any] = STANDARD,
    *,
    processes: Names | None = None,
    runs: int = 200,
    budgets: Sequence[float] | None = None,
    distance: float | None = None,
    level: Numbers = 0.95,
    spec: Spec | str | Path | None = None,
    seed: int = 0,
    draws: int = 500,
    chains: int = 1,
    cache: str | Path | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Measure how often each method's intervals hold the truth, on simulated answers or on a real sweep.

    A real sweep's videos are taken as the population. Each run draws some of them, with replacement, and is
    judged against the whole sweep. Each method is judged against its own value for the population.

    Args:
        design: What `simulate` takes, or a real sweep as `read` returns it; a list of such; or
            {name: design}. (design, n) draws n videos for each run.
        processes: "logit" is the model itself, "memory" has no logit law inside, and "peaked" rises and
            falls. "real" resamples the design's own answers. By default, that for a real sweep, and the
            other three for a design.
        runs: How many studies are drawn for each design and process.
        budgets: Ask every question at these budgets, in place of a simulated design's own.
        distance: Where α is read. By default, 1000 s when simulating and the median of a real sweep.
        level: Of the intervals. Several levels share their fits.
        spec, seed, draws, chains, executor, progress: As for `fit`.
        cache: A folder that keeps each finished run, so that the same call resumes.

    Returns:
        A row per setting, process, level, method and quantity. The method "cr2" is the rival: a regression
        with bias-reduced errors clustered by video. `verdict` is "low" where 95% intervals cover
        significantly less than 93%, and "high" where more than 95%, given a method's number of rows.

    Example:
        >>> table = bl.calibrate((results, 20), processes="real", runs=2, draws=50, progress=False)
        >>> sorted(table["method"].unique())
        ['clustered', 'cr2', 'hierarchical', 'posterior', 'wls-cell', 'wls-video']
    """
    runs = arguments.whole(runs, "runs", 1, MAX_RUNS)
    settings, levels = Settings(Spec.load(spec), seed, draws, chains), arguments.positive(level, "level")
    tails(max(levels))
    judges = {}
    for name, (source, videos) in _named(design).items():
        usual = [REAL] if isinstance(source, Results) and not source.simulated else SIMULATED
        for process in arguments.names(usual if processes is None else processes, "processes"):
            population = Population(source, videos, process, budgets)
            judges[name, process] = Judge(population, settings, distance, levels)

    digests = {key: judge.digest() for key, judge in judges.items()}
    # Run by run across the settings, so that a study that is stopped early is still balanced.
    paths = {(key, n): Path(cache or "", f"{digests[key]}-{n}.json") for n in range(runs) for key in judges}
    done = {job: rows for job, path in paths.items() if cache and (rows := _kept(path)) is not None}
    wanted, label = [job for job in paths if job not in done], "Calibrating" if progress else None
    jobs = [(judges[key], run) for key, run in wanted]
    for index, rows in parallel.run(Judge.run, jobs, executor=executor, progress=label):
        done[wanted[index]] = rows
        if cache:
            write_text(paths[wanted[index]], json.dumps(rows))
    intervals = {key: pd.DataFrame([row for run in range(runs) for row in done[key, run]]) for key in judges}
    return _summarise(pd.concat(intervals, names=["setting", "process"]).reset_index())


def _named(design: Any) -> dict[str, tuple[Design, int | None]]:
    """Each setting's design and number of videos, by its name."""
    if isinstance(design, Mapping):
        return {name: entry if _has_count(entry) else (entry, None) for name, entry in design.items()}
    named = {}
    several = isinstance(design, Sequence) and not isinstance(design, str) and not _has_count(design)
    for number, (source, videos) in _named(dict(enumerate(design if several else [design], 1))).items():
        name = Path(source).stem if isinstance(source, str | Path) else f"design {number}"
        size = "" if videos is None else f", {videos} videos"
        named[f"{source}{size}" if name + size in named else name + size] = source, videos
    return named


def _has_count(entry: Any) -> bool:
    return isinstance(entry, tuple) and len(entry) == 2 and isinstance(entry[1], Integral)


def _kept(path: Path) -> list[dict[Any, Any]] | None:
    try:
        return json.loads(path.read_text())
    except (OSError, ValueError):
        return None  # absent or damaged: it is run again


def _summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """`runs` counts those that gave an interval. Width and bias are medians, as ratios can be infinite."""
    if (rows := rows.dropna(subset="lower")).query("quantity == 'alpha'").empty:
        raise InputError("no run gave an interval for α: the design needs two budgets and five videos")
    slack = 1e-9  # an exact copy's interval is the truth itself, up to rounding
    rows = rows.assign(
        covered=rows["truth"].between(rows["lower"] - slack, rows["upper"] + slack),
        width=(rows["upper"] - rows["lower"]).fillna(np.inf),
        error=rows["estimate"] - rows["truth"],
    )
    cell = ["setting", "process", "level", "method", "quantity"]
    # A real sweep's configurations share each run's videos, so the runs are the independent units.
    by_run = rows.groupby([*cell, "run"], sort=False)["covered"].mean().groupby(cell, sort=False)
    table = rows.groupby(cell, sort=False).agg(
        truth=("truth", lambda values: values.iloc[0] if values.nunique() == 1 else np.nan),
        intervals=("covered", "size"),
        width=("width", "median"),
        bias=("error", "median"),
        simulated=("simulated", "first"),
    )
    table = table.assign(
        runs=by_run.size(), coverage=by_run.mean(), se=by_run.std(ddof=0) / np.sqrt(by_run.size())
    ).reset_index()
    coverage, level = table["coverage"], table["level"]
    independent = (coverage * (1 - coverage) / table["se"] ** 2).fillna(0)
    worth = independent.clip(table["runs"], table["intervals"]).round()
    hits = (coverage * worth).round()
    threshold = 0.05 / table.groupby(["method", "level"])["runs"].transform("size")
    low = binom.cdf(hits, worth, 1 - _ALLOWED_MISSES * (1 - level)) < threshold
    high = binom.sf(hits - 1, worth, level) < threshold
    table = table.assign(verdict=np.select([low, high], ["low", "high"], "ok"))
    return table[[*cell, "truth", "runs", "coverage", "se", "width", "bias", "verdict", "simulated"]]
