"""How often each method's intervals hold the truth, measured on simulated studies."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binom

from bayeslaw.analysis.contrast import ratio
from bayeslaw.analysis.quantities import absence, quantity
from bayeslaw.core import parallel
from bayeslaw.core.arguments import positive
from bayeslaw.core.draws import METHODS, Draws
from bayeslaw.core.files import write_text
from bayeslaw.core.law import Array
from bayeslaw.core.settings import Settings
from bayeslaw.core.spec import Spec
from bayeslaw.design.sample import Sample, prepare
from bayeslaw.errors import InputError
from bayeslaw.fits import cache
from bayeslaw.fits.estimates import estimates
from bayeslaw.least_squares.cells import Cells
from bayeslaw.least_squares.estimate import point_estimate
from bayeslaw.simulation import designs
from bayeslaw.simulation.logit import Logit
from bayeslaw.simulation.memory import Memory
from bayeslaw.simulation.processes import NearCopy, Process
from bayeslaw.simulation.simulator import Simulator

Design = str | Path | pd.DataFrame
STANDARD: Sequence[Design | tuple[Design, int]] = ("river", ("river", 20), "mlvu", "lvomnibench")
PROCESSES = ("logit", "memory")
LEVEL, FLOOR = 0.95, 0.93
MAX_RUNS = 100_000
# A is set against a different model, against its twin (the same effects, every answer drawn anew, a
# slightly lower α) and against a near-copy (a tenth of the questions answered anew).
_RIVALS = {"B": "", "twin": "twin ", "near-copy": "near-copy "}
_MLVU_SCALES: dict[str, Any] = {"sd_video": (0.7, 0.9, 0, 0), "sd_question": (5.6, 2.6, 0, 0)}


@dataclass(frozen=True, eq=False)
class _Setting:
    name: str
    process: str
    simulator: Simulator
    videos: int | None
    distance: float
    settings: Settings
    truths: dict[str, dict[str, Array]]  # by method, then configuration


def calibrate(
    design: Design | Sequence[Design | tuple[Design, int]] | Mapping[str, Any] = STANDARD,
    *,
    processes: Sequence[str] = PROCESSES,
    runs: int = 200,
    budgets: Sequence[float] | None = None,
    distance: float = 1000,
    spec: Spec | str | Path | None = None,
    seed: int = 0,
    draws: int = 500,
    chains: int = 1,
    cache: str | Path | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> pd.DataFrame:
    """Coverage, width and bias of the three methods' 95% intervals. All data are simulated.

    Each method is judged against its own large-sample value. `verdict` is "low" where coverage is
    significantly below 93%, and "high" where significantly above 95%, allowing for a method's number of rows.

    Args:
        design: What `simulate` takes, a list of such, or {name: design}. (design, n) draws n of its videos
            for each run.
        processes: "logit" is the model itself, and "memory" has no logit law inside.
        cache: A folder that keeps each finished run, so that the same call resumes.
    """
    if not 1 <= runs <= MAX_RUNS:
        raise InputError(f"runs is {runs}; it takes a number from 1 to {MAX_RUNS:,}")
    settings, at = Settings(Spec.load(spec), seed, draws, chains), positive(distance, "distance")[0]
    if not isinstance(design, Mapping):
        entries = [design] if isinstance(design, str | Path | pd.DataFrame) or _has_count(design) else design
        design = {_name(entry, k): entry for k, entry in enumerate(entries)}
    prepared = [
        _setting(name, entry, budgets, p, at, settings) for name, entry in design.items() for p in processes
    ]
    digests = [_digest(setting) for setting in prepared]
    # Run by run across the settings, so that a study that is stopped early is still balanced.
    jobs = {
        (k, run): Path(cache or "", f"{digests[k]}-{run}.json")
        for run in range(runs)
        for k in range(len(prepared))
    }
    found = {job: rows for job, path in jobs.items() if cache and (rows := _kept(path)) is not None}
    wanted = [job for job in jobs if job not in found]
    work = [(prepared[k], run) for k, run in wanted]
    for index, rows in parallel.run(
        _run, work, executor=executor, progress="Calibrating" if progress else None
    ):
        found[wanted[index]] = rows
        if cache:
            write_text(jobs[wanted[index]], json.dumps(rows))
    labels = [{"setting": setting.name, "process": setting.process} for setting in prepared]
    return _summarise(pd.DataFrame([labels[k] | row for k, run in sorted(found) for row in found[k, run]]))


def _has_count(entry: Any) -> bool:
    return isinstance(entry, tuple) and len(entry) == 2 and isinstance(entry[1], int)


def _name(entry: Any, place: int) -> str:
    source, videos = entry if _has_count(entry) else (entry, None)
    name = f"design {place + 1}" if isinstance(source, pd.DataFrame) else Path(source).stem
    return name if videos is None else f"{name}, {videos} videos"


def _configs(process: str, distance_is_length: bool) -> dict[str, Process | NearCopy]:
    a: Process
    if process == "logit":
        a = Logit(**_MLVU_SCALES if distance_is_length else {})
        b, twin = replace(a, a=0.6, e=-0.1), replace(a, a=1.15)
    elif process == "memory":
        a, b, twin = Memory(), Memory(known=0.35, horizon=0.2), Memory(horizon=0.7)  # type: ignore[assignment]
    else:
        raise InputError(f"process is {process!r}; it takes one of: {', '.join(PROCESSES)}")
    return {"A": a, "B": b, "twin": NearCopy("A", 1.0, twin), "near-copy": NearCopy("A", 0.1)}


def _setting(
    name: str, entry: Any, budgets: Sequence[float] | None, process: str, distance: float, settings: Settings
) -> _Setting:
    source, videos = entry if _has_count(entry) else (entry, None)
    rows = designs.load(source, budgets)
    if videos is not None and not 1 <= videos <= rows["video"].nunique():
        raise InputError(
            f"{name}: the design has {rows['video'].nunique()} videos, so {videos} cannot be drawn"
        )
    simulator = Simulator(rows, _configs(process, bool(rows["distance"].isna().all())), settings.spec.terms)
    paper = {c: point_estimate(Cells.of(simulator.limit(c), settings)) for c in simulator.configs}
    truths = dict(
        zip(METHODS, [paper, paper, {c: simulator.truth(c) for c in simulator.configs}], strict=True)
    )
    return _Setting(name, process, simulator, videos, distance, settings, truths)


def _digest(setting: _Setting) -> str:
    words = [cache.build(), setting.process, setting.videos, setting.distance, setting.settings.to_json()]
    digest = hashlib.sha256(repr(words).encode())
    digest.update(pd.util.hash_pandas_object(setting.simulator.rows, index=False).to_numpy().tobytes())
    return digest.hexdigest()[:16]


def _kept(path: Path) -> list[dict[str, Any]] | None:
    try:
        return json.loads(path.read_text())
    except (OSError, ValueError):
        return None  # absent or damaged: it is run again


def _fits(setting: _Setting, run: int) -> dict[str, tuple[Sample, dict[str, Draws]]]:
    rng = np.random.default_rng([setting.settings.seed, run])
    tables, videos = setting.simulator.answers(rng), setting.simulator.rows["video"]
    keep = videos.isin(rng.permutation(np.unique(videos))[: setting.videos])
    settings = replace(setting.settings, seed=int(rng.integers(2**31)))
    samples = {name: prepare(rows[keep], settings.spec.terms) for name, rows in tables.items()}
    return {
        name: (sample, estimates(sample, settings, tables[name][keep].reset_index(drop=True)).laws)
        for name, sample in samples.items()
    }


def _run(setting: _Setting, run: int) -> list[dict[str, Any]]:
    fits, rows = _fits(setting, run), []
    alpha = quantity("alpha", setting.distance)
    for method, truth in setting.truths.items():
        draws = {name: laws[method] for name, (_, laws) in fits.items() if laws[method].estimable}
        if "A" not in draws or absence(fits["A"][0].form, "alpha"):
            continue
        found = {}
        for name in ("a", "e", "alpha"):
            if not absence(fits["A"][0].form, name):
                of = quantity(name, setting.distance)
                found[name] = draws["A"].of(of).row(LEVEL), of(truth["A"])
        for rival in (rival for rival in _RIVALS if rival in draws):
            a, b = draws["A"].of(alpha), draws[rival].of(alpha)
            if len(a.draws) == len(b.draws):
                found[f"{_RIVALS[rival]}gap"] = (a - b).row(LEVEL), alpha(truth["A"] - truth[rival])
                found[f"{_RIVALS[rival]}ratio"] = ratio(a, b, LEVEL), alpha(truth["A"]) / alpha(truth[rival])
        rows += [{"method": method, "quantity": k, **row, "truth": float(t)} for k, (row, t) in found.items()]
    return rows


def _summarise(rows: pd.DataFrame) -> pd.DataFrame:
    """`runs` counts those that gave an interval. Width and bias are medians, as ratios can be infinite."""
    if rows.empty or (rows := rows.dropna(subset="lower")).empty:
        raise InputError("no run gave an interval for α: the design needs two budgets and five videos")
    slack = 1e-9  # an exact copy's interval is the truth itself, up to rounding
    rows = rows.assign(
        covered=rows["truth"].between(rows["lower"] - slack, rows["upper"] + slack),
        width=rows["upper"] - rows["lower"],
        error=rows["estimate"] - rows["truth"],
    )
    table = (
        rows.groupby(["setting", "process", "method", "quantity"], sort=False)
        .agg(
            truth=("truth", "first"),
            runs=("covered", "size"),
            coverage=("covered", "mean"),
            width=("width", "median"),
            bias=("error", "median"),
        )
        .reset_index()
    )
    runs, hits = table["runs"], (table["coverage"] * table["runs"]).round()
    threshold = 0.05 / table.groupby("method")["runs"].transform("size")
    low, high = binom.cdf(hits, runs, FLOOR) < threshold, binom.sf(hits - 1, runs, LEVEL) < threshold
    table.insert(7, "se", np.sqrt(table["coverage"] * (1 - table["coverage"]) / runs))
    return table.assign(verdict=np.select([low, high], ["low", "high"], "ok"), simulated=True)
