"""From questions, assumptions and a target to a plan."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import product
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.core import parallel, wording
from bayeslaw.core.arguments import positive
from bayeslaw.core.settings import Settings
from bayeslaw.design.sample import FEW_VIDEOS, MIN_VIDEOS, Sample, prepare
from bayeslaw.errors import InputError
from bayeslaw.fits.fit import Fit
from bayeslaw.planning import assumptions, candidates, pool, precision
from bayeslaw.planning.result import Plan, Target
from bayeslaw.planning.sheet import STRATEGIES, check_strategy
from bayeslaw.simulation.processes import Process
from bayeslaw.study import Study

DEFAULT_WIDTH = 0.3
DEFAULT_POWER = 0.8
_PILOT_DRAWS = 20

Counts = int | Sequence[int] | None
Sets = Sequence[float] | Sequence[Sequence[float]] | None


def plan(
    annotations: str | Path | pd.DataFrame | None = None,
    *,
    pilot: Study | str | Path | None = None,
    config: str | None = None,
    assume: Process | None = None,
    width: float | None = None,
    gap: float | None = None,
    power: float | None = None,
    correlation: float = 0.0,
    distance: float | None = None,
    videos: Counts = None,
    questions: Counts = None,
    distances: Sequence[float] | None = None,
    budgets: Sets = None,
    frames: Sets = None,
    draws: Counts = None,
    strategy: str | None = None,
    seed: int = 0,
    executor: Executor | None = None,
) -> Plan:
    """Find the design that measures α(D) well enough with the fewest model calls.

    Args:
        annotations: A benchmark's questions. Without them the design comes from `distances`, else from the
            pilot's own questions, else from counts with no distance.
        pilot, config: A fitted study or its file, and which configuration the new answers will resemble.
        assume: A `Logit` or `Memory` process, in place of a pilot. The default is `Logit()`.
        width: The widest acceptable 95% interval for α. With no target at all, 0.3.
        gap, power: A difference in α between two configurations, and the wanted chance (0.8) of detecting it.
        correlation: Of the two configurations' estimates of α. For different models it is near 0.
        distance: The D of α(D), in seconds. The default is the questions' median.
        videos, questions: Candidate numbers of videos, and of questions per video at most.
        distances: For a design from counts, the seconds at which every question is asked.
        budgets, frames: One set of fractions or of frame counts, or a list of candidate sets.
        draws: Candidate numbers of repeated draws, which need `strategy="random"`.
        strategy: "uniform", "random" or "recency". The default is the pilot's, else uniform.
        seed: Decides which videos and questions a smaller design takes, and the run sheet's frames.
        executor: Assesses the designs. The default uses the local cores.
    """
    seed, target = Settings(seed=seed).seed, _target(width, gap, power, correlation)
    at = None if distance is None else _number(distance, "distance", 0, np.inf)
    if pilot is None:
        if config is not None:
            raise InputError("config names a configuration of the pilot, but no pilot was given")
        fit, simulated, (process, answers) = None, False, assumptions.stated(assume)
    elif assume is not None:
        raise InputError("give a pilot or stated assumptions, not both")
    else:
        fit, simulated = assumptions.pilot_fit(pilot, config)
        process, answers = assumptions.Piloted.of(fit), assumptions.describe_pilot(fit, simulated)
    strategy, repeats = _draws(strategy, draws, fit)
    sets, unit = candidates.budget_sets(budgets, frames, fit)
    caps = None if questions is None else candidates.whole(questions, "questions")
    source = _pool(annotations, distances, fit, caps, seed)
    caps = sorted({min(cap, source.most_questions) for cap in caps or (1, 2, 4, source.most_questions)})
    counts = (
        candidates.default_videos(source)
        if videos is None
        else candidates.whole(videos, "videos", MIN_VIDEOS)
    )
    candidates.check(len(sets) * len(caps), "pairs of a budget set and a number of questions")
    candidates.check(len(sets) * len(caps) * len(counts) * len(repeats), "designs")

    every_budget = tuple(sorted(set().union(*sets)))
    scenario = precision.Scenario.of(source, caps[-1], every_budget, process, seed)
    whole = prepare(scenario.rows)
    at = whole.default_distances[len(whole.default_distances) // 2] if at is None else at
    layouts = list(product(caps, sets))
    jobs = [(scenario.restricted(*layout), at, counts, repeats) for layout in layouts]
    found = dict(parallel.run(precision.assess, jobs, executor=executor))
    records = [
        {"per_video": cap, "budgets": one, **record}
        for index, (cap, one) in enumerate(layouts)
        for record in found[index]
    ]
    table = _table(pd.DataFrame(records), source, target)
    notes = [f"Questions: {source.describe()}.", f"Answers: {answers}.", *_notes(table, whole, at, target)]
    notes += assumptions.pilot_cautions(fit, whole.form) if fit else []
    if simulated or source.kind == "shape":
        table["simulated"] = True
    made = Plan(table, target, at, unit, strategy, tuple(notes), source, seed, assumed=fit is None)
    return made if fit is None else _with_pilot_error(made, fit, executor)


def _with_pilot_error(made: Plan, fit: Fit, executor: Executor | None) -> Plan:
    """Add how far the width moves between draws of the pilot's posterior."""
    design = made.table.iloc[-1] if made.recommended is None else made.recommended
    draws = np.linspace(0, fit.settings.total_draws - 1, _PILOT_DRAWS).astype(int)
    jobs = [(made.pool, design, assumptions.Piloted.of(fit, k), made.distance, made.seed) for k in draws]
    errors = pd.Series(dict(parallel.run(precision.rough_error, jobs, executor=executor))).sort_index()
    factor = float(np.exp(1.96 * errors.map(np.log).std()))
    if np.isnan(factor):
        return made
    note = (
        f"The pilot's own uncertainty could move a width by a factor of about {factor:.2f}, either way (95%)."
    )
    return replace(made, notes=(*made.notes, note), pilot_factor=factor)


def _number(value: Any, name: str, low: float, high: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        wanted = "a positive number" if high == np.inf else f"a number between {low:g} and {high:g}"
        raise InputError(f"{name} is {value!r}; it takes {wanted}")
    return float(value)


def _target(width: float | None, gap: float | None, power: float | None, correlation: float) -> Target:
    if gap is None and (power is not None or correlation):
        raise InputError("power and correlation need the gap in α to detect (gap=, --gap)")
    return Target(
        None if width is None and gap is not None else _number(_or(width, DEFAULT_WIDTH), "width", 0, np.inf),
        None if gap is None else _number(gap, "gap", 0, np.inf),
        _number(_or(power, DEFAULT_POWER), "power", 0.05, 1),
        _number(correlation, "correlation", -1, 1),
        default=width is None and gap is None,
    )


def _or(value: float | None, default: float) -> float:
    return default if value is None else value


def _draws(strategy: str | None, draws: Counts, fit: Fit | None) -> tuple[str, list[int]]:
    if strategy is None:
        piloted = fit.answers["strategy"].iloc[0].lower() if fit else ""
        strategy = piloted if piloted in STRATEGIES else "uniform"
    check_strategy(strategy)
    if draws is None:
        return strategy, [1, 2, 4] if strategy == "random" else [1]
    repeats = candidates.whole(draws, "draws")
    if repeats[-1] > 1 and strategy != "random":
        raise InputError(
            f"{strategy} sampling gives the same frames in every draw; draws need strategy random"
        )
    return strategy, repeats


def _pool(
    annotations: Any, distances: Sequence[float] | None, fit: Fit | None, caps: list[int] | None, seed: int
) -> pool.Pool:
    if annotations is not None:
        if distances is not None:
            raise InputError("distances are for a design from counts; distance= chooses the D of α(D)")
        return pool.from_annotations(annotations, seed)
    if fit and distances is None:
        own = pool.from_pilot(fit, seed)
        if caps and caps[-1] > own.most_questions:
            raise InputError(
                f"the pilot has at most {own.most_questions} question(s) a video; "
                "for more, give annotations, or distances for a design from counts"
            )
        return own
    asked = None if distances is None else positive(distances, "distances")
    candidates.check(len(asked or ()), "distances")
    return pool.from_counts(caps[-1] if caps else 4, asked)


def _table(table: pd.DataFrame, source: pool.Pool, target: Target) -> pd.DataFrame:
    """Add each design's cost and verdict, and put the cheapest first."""
    keys = list(zip(table["videos"], table["per_video"], strict=True))
    sizes = {key: source.size(*key) for key in set(keys)}
    table["questions"], items = np.array([sizes[key] for key in keys]).T
    table["calls"] = items * table["budgets"].map(len) * table["draws"]
    table["available"] = (table["videos"] <= source.videos) | (source.kind == "counts")
    table["power"] = np.nan
    if target.gap is not None:
        width, se = table[["width", "se"]].to_numpy().T
        table["power"] = precision.power(width, se, target.gap, target.correlation)
    faults = {
        "the law cannot be fitted on these videos": table["width"].isna(),
        f"worth fewer than {FEW_VIDEOS} videos": table["effective_videos"] < FEW_VIDEOS - 1e-6,
        "too few or too close budgets to show curvature": ~table["fitted"].map(candidates.shows_curvature),
    }
    table["note"] = [
        wording.notes(*(text for text, found in faults.items() if found[row])) for row in table.index
    ]
    table["meets"] = (table["note"] == "") & (target.shortfall(table) <= 1)
    # Two caps can take the same questions from a few videos.
    table = table.drop_duplicates(["videos", "questions", "budgets", "draws"])
    table = table.sort_values(["calls", "width"], kind="stable", ignore_index=True).rename_axis("design")
    design = ["videos", "per_video", "questions", "budgets", "fitted", "draws", "calls"]
    return table[[*design, "alpha", "width", "se", "power", "meets", "available", "note"]]


def _notes(table: pd.DataFrame, whole: Sample, distance: float, target: Target) -> list[str]:
    notes = []
    if target.gap is not None:
        notes.append(
            "Power is for two equally precise configurations on the same questions, whose estimates of α "
            f"correlate at {target.correlation:g}."
        )
    if "e" not in whole.form.terms:
        notes.append(f"α is the same at every distance here: {whole.form.absent['e']}.")
    elif whole.form.outside("distance", distance):
        notes.append(f"{distance:g} s lies outside the questions' distances, so α there is extrapolated.")
    if (table["budgets"] != table["fitted"]).any():
        notes.append("Budgets below 0.03 or at 1 cost calls, but the estimators set their rows aside.")
    if len({(one[0], one[-1]) for one in table["fitted"]}) > 1:
        notes.append(
            "α is a slope over the budgets run, so sets with different ranges measure different things."
        )
    if table["draws"].max() > 1:
        notes.append(
            "Repeated draws are taken as independent given the question, which is the most they can help."
        )
    return notes
