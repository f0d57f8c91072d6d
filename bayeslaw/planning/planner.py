"""From questions, assumptions and a target to a plan."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.core import parallel, wording
from bayeslaw.core.arguments import positive
from bayeslaw.core.settings import Settings
from bayeslaw.design.sample import MIN_VIDEOS, Sample, prepare
from bayeslaw.errors import InputError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.planning import assumptions, candidates, costs, pool, precision
from bayeslaw.planning.pilot import Piloted, best_budget, cautions, describe, pilot_fit
from bayeslaw.planning.result import Plan
from bayeslaw.planning.sheet import STRATEGIES, check_fps, check_strategy
from bayeslaw.planning.table import judged, with_costs
from bayeslaw.planning.target import Target, number
from bayeslaw.simulation.processes import Process

_PILOT_DRAWS = 20  # give the spread of a width to a sixth of itself, which is enough for a caution

Counts = int | Sequence[int] | None
Sets = Sequence[float] | Sequence[Sequence[float]] | None


def plan(
    annotations: str | Path | pd.DataFrame | None = None,
    *,
    pilot: Fitted | str | Path | None = None,
    config: str | None = None,
    assume: Process | None = None,
    width: float | None = None,
    points: float | None = None,
    gap: float | None = None,
    power: float | None = None,
    correlation: float = 0.0,
    distance: float | None = None,
    cost: str = "calls",
    videos: Counts = None,
    questions: Counts = None,
    distances: Sequence[float] | None = None,
    budgets: Sets = None,
    frames: Sets = None,
    unit: str | None = None,
    draws: Counts = None,
    strategy: str | None = None,
    fps: float | None = None,
    seed: int = 0,
    executor: Executor | None = None,
) -> Plan:
    """Find the cheapest design that measures α(D), or the gain in accuracy, well enough.

    Args:
        annotations: A benchmark's questions. Without them the design comes from `distances`, else from the
            pilot's own questions, else from counts with no distance. Where the questions have a `task`,
            every design keeps the mix of tasks.
        pilot, config: A fitted study or its file, and which configuration the new answers will resemble.
        assume: A `Logit` or `Memory` process, in place of a pilot. The default is `Logit()`.
        width: The widest acceptable 95% interval for α. With no target at all, 0.3.
        points: The widest acceptable 95% interval, in points of accuracy, for the gain from the least budget
            to the greatest. 4 means ±2.
        gap, power: A difference in α between two configurations, and the wanted chance (0.8) of detecting it.
        correlation: Of the two configurations' estimates of α. For different models it is near 0.
        distance: The D of α(D), in seconds. The default is the questions' median.
        cost: What to make least: "calls", or the total of the budgets, such as "frames" or "tokens".
        videos, questions: Candidate numbers of videos, and of questions per video at most.
        distances: For a design from counts, the seconds at which every question is asked.
        budgets, frames: One set of fractions or of frame counts, or a list of candidate sets.
        unit: What `budgets` count if they are not fractions, such as "tokens". The default is the pilot's.
        draws: Candidate numbers of repeated draws, which need `strategy="random"`.
        strategy: "uniform", "random" or "recency". The default is the pilot's, else uniform.
        fps: The rate of the frames from which a budget chooses. The default is 1 a second.
        seed: Decides which videos and questions a smaller design takes, and the run sheet's frames.
        executor: Assesses the designs. The default uses the local cores.

    Returns:
        A `Plan`, with a `table` of designs, the `recommended` one and its `run_sheet()`.

    Example:
        >>> plan = bl.plan(frames=[8, 32, 128], videos=[100, 400], questions=1, points=15, cost="frames")
        >>> print(*plan.recommended[["videos", "calls", "total_frames"]])
        400 1200 67200
    """
    seed, target = Settings(seed=seed).seed, Target.of(width, points, gap, power, correlation)
    at = None if distance is None else number(distance, "distance")
    if at is not None and target.in_points:
        raise InputError("distance is the D of α(D), but points is a target for the gain over all questions")
    fit, simulated, process, answers = _answers(pilot, config, assume)
    strategy, repeats = _draws(strategy, draws, fit)
    sets, unit = candidates.budget_sets(budgets, frames, unit, fit)
    fps = 1.0 if fps is None else check_fps(fps, unit)
    caps = None if questions is None else candidates.whole(questions, "questions")
    source = _pool(annotations, distances, fit, caps, seed)
    costs.check(cost, source.items, unit)
    caps = sorted({min(cap, source.most_questions) for cap in caps or (1, 2, 4, source.most_questions)})
    candidates.check(len(sets) * len(caps), "pairs of a budget set and a number of questions")
    pools = _capped(source, caps)
    wanted = None if videos is None else candidates.whole(videos, "videos", MIN_VIDEOS)
    counts = {cap: wanted or candidates.default_videos(own) for cap, own in pools.items()}
    candidates.check(len(sets) * sum(map(len, counts.values())) * len(repeats), "designs")

    every_budget = tuple(sorted(set().union(*sets)))
    setups = [(own, every_budget, unit, process, seed) for own in pools.values()]
    scenarios = {list(pools)[index]: made for index, made in parallel.run(precision.Scenario.of, setups)}
    whole = prepare(scenarios[max(pools)].rows)
    at = whole.default_distances[len(whole.default_distances) // 2] if at is None else at
    layouts = list(product(pools, sets))
    jobs = [(scenarios[cap].restricted(one), at, counts[cap], repeats) for cap, one in layouts]
    found = dict(parallel.run(precision.assess, jobs, executor=executor))
    records = [
        {"per_video": cap, "budgets": one, **record}
        for index, (cap, one) in enumerate(layouts)
        for record in found[index]
    ]
    best = best_budget(fit) if fit else None
    table = judged(with_costs(pd.DataFrame(records), pools, unit, fps), target, cost, unit, best)
    if simulated or source.kind == "shape":
        table["simulated"] = True

    notes = [f"Questions: {source.describe()}.", f"Answers: {answers}."]
    notes += _mix_notes(source, caps, pools) + _notes(table, whole, at, target)
    if best is not None:
        where = wording.budgets([best], unit)
        if any(candidates.includes(one, best) for one in sets):
            notes.append(f"The pilot answered best at {where}.")
        else:
            notes.append(f"The pilot answered best at {where}, which these budgets skip.")
    if unit == "fraction" and table[costs.column("frames")].notna().all():
        notes.append(f"A budget is a share of the frames before the question, taken at {fps:g} a second.")
    if fit:
        notes += cautions(fit, whole.form)
    made = Plan(table, target, at, unit, cost, strategy, fps, tuple(notes), source, seed, assumed=fit is None)
    return made if fit is None else _with_pilot_error(made, fit, executor)


def _answers(
    pilot: Fitted | str | Path | None, config: str | None, assume: Process | None
) -> tuple[Fit | None, bool, Process, str]:
    """The pilot's fit and whether it is simulated, the process, and the process in words."""
    if pilot is None:
        if config is not None:
            raise InputError("config names a configuration of the pilot, but no pilot was given")
        return None, False, *assumptions.stated(assume)
    if assume is not None:
        raise InputError("give a pilot or stated assumptions, not both")
    fit, simulated = pilot_fit(pilot, config)
    return fit, simulated, Piloted.of(fit), describe(fit, simulated)


def _with_pilot_error(made: Plan, fit: Fit, executor: Executor | None) -> Plan:
    """Add how far the width moves between draws of the pilot's posterior."""
    design = made.table.iloc[-1] if made.recommended is None else made.recommended
    own = made.pool.capped(design["per_video"])
    places = np.arange(_PILOT_DRAWS) / _PILOT_DRAWS
    rest = (made.distance, made.seed, made.target.measure)
    jobs = [(own, design, made.unit, Piloted.of(fit, place), *rest) for place in places]
    widths = pd.Series(dict(parallel.run(precision.rough_width, jobs, executor=executor))).sort_index()
    factor = float(np.exp(1.96 * widths.map(np.log).std()))
    if np.isnan(factor):
        return made
    note = (
        f"The pilot's own uncertainty could move a width by a factor of about {factor:.2f}, either way (95%)."
    )
    return replace(made, notes=(*made.notes, note), pilot_factor=factor)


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


def _capped(source: pool.Pool, caps: list[int]) -> dict[int, pool.Pool]:
    """The pool for each number of questions a video that can keep the mix of tasks."""
    pools = {cap: own for cap in caps if (own := source.capped(cap)).videos >= MIN_VIDEOS}
    if not pools:
        raise InputError(f"with at most {caps[-1]} question(s) a video, no design keeps the mix of tasks")
    return pools


def _mix_notes(source: pool.Pool, caps: list[int], pools: dict[int, pool.Pool]) -> list[str]:
    if not source.has_tasks:
        return []
    text = f"Every design keeps the mix of questions from the {source.items['task'].nunique()} tasks."
    cap = caps[0]
    if (videos := pools[cap].videos if cap in pools else 0) < source.videos:
        text += f" With at most {cap} from each video, that allows only {videos:,} videos."
    return [text]


def _notes(table: pd.DataFrame, whole: Sample, distance: float, target: Target) -> list[str]:
    notes = []
    if target.gap is not None:
        notes.append(
            "Power is for two equally precise configurations on the same questions, whose estimates of α "
            f"correlate at {target.correlation:g}."
        )
    if target.points is not None:
        notes.append("The gain is from the least fitted budget to the greatest, over all the questions.")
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
