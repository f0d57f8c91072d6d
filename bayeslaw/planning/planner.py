"""From questions, assumptions and a target to a plan."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from bayeslaw.core import arguments, parallel, wording
from bayeslaw.core.grouping import levels
from bayeslaw.core.settings import Settings
from bayeslaw.design.sample import MIN_VIDEOS, Sample, prepare
from bayeslaw.errors import InputError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.planning import candidates, pool, precision
from bayeslaw.planning import lead as leads
from bayeslaw.planning.goal import Goal
from bayeslaw.planning.pilot import Pilot
from bayeslaw.planning.result import Plan
from bayeslaw.planning.sheet import STRATEGIES, check_fps
from bayeslaw.planning.table import check_cost, judged, with_costs
from bayeslaw.simulation.designs import RIVER_BUDGETS
from bayeslaw.simulation.processes import Logit, Process, checked

_PILOT_DRAWS = 20  # give the spread of a width to a sixth of itself, which is enough for a caution

Counts = int | Sequence[int] | None
Sets = float | Sequence[float] | Sequence[Sequence[float]] | None


def plan(
    annotations: str | Path | pd.DataFrame | None = None,
    *,
    pilot: Fitted | str | Path | None = None,
    config: str | None = None,
    assume: Process | None = None,
    width: float | None = None,
    points: float | None = None,
    gap: float | None = None,
    lead: float | None = None,
    power: float | None = None,
    correlation: float | None = None,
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
    """Find the cheapest design that measures α(D), the gain in accuracy, or a lead at one budget well enough.

    Args:
        annotations: A benchmark's questions. Without them the design comes from `distances`, else from the
            pilot's own questions, else from counts with no distance. Where the questions name their tasks,
            every design keeps the mix.
        pilot, config: A fitted study or its file, and which configuration the new answers will resemble.
        assume: A `Logit` or `Memory` process, in place of a pilot. The default is `Logit()`.
        width: The widest acceptable 95% interval for α. With no target at all, 0.3.
        points: The widest acceptable 95% interval, in points of accuracy, for the gain from the least budget
            to the greatest. 4 means ±2.
        gap, power: A difference in α between two configurations, and the wanted chance (0.8) of detecting it.
        lead: A difference in accuracy at one budget, in points, to detect with that `power`.
        correlation: Of the two configurations' estimates. For α the default is 0. For a lead it is the
            pilot's, else 0.35.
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
    seed, goal = Settings(seed=seed).seed, Goal(width, points, gap, lead, power, correlation)
    if distance is not None and (lead or goal.in_points):
        raise InputError("distance is the D of α(D), but this target is over all questions")
    if pilot is None and config is not None:
        raise InputError("config names a configuration of the pilot, but no pilot was given")
    if pilot is not None and assume is not None:
        raise InputError("give a pilot or stated assumptions, not both")
    piloted = None if pilot is None else Pilot.load(pilot, config)
    fit = piloted.fit if piloted else None
    sets, unit = candidates.budget_sets(budgets, frames, unit, fit)
    strategy, repeats = _draws(strategy, draws, fit)
    fps = 1.0 if fps is None else check_fps(fps, unit)
    caps, wanted = candidates.counts(questions, "questions"), candidates.counts(videos, "videos", MIN_VIDEOS)
    if annotations is not None:
        if distances is not None:
            raise InputError("distances are for a design from counts; distance= chooses the D of α(D)")
        source = pool.from_annotations(annotations, seed)
    elif fit and distances is None:
        source = pool.from_pilot(fit, caps, seed)
    else:
        source = pool.from_counts(max(caps, default=4), distances)
    check_cost(cost, source.items, unit)
    pools, asked = source.by_cap(caps)

    best, at = None, np.nan
    if lead:
        if assume is not None or (draws is not None and repeats != [1]):
            raise InputError("a plan for a lead takes no assume and no draws; give a pilot, or correlation")
        if [len(one) for one in sets] != [1]:
            raise InputError("a lead is at one budget; give it, as in frames=16 or budgets=0.25")
        variance, within, answers = (
            leads.observed(piloted, sets[0][0], correlation) if piloted else leads.assumed(correlation)
        )
        assessed = {(cap, sets[0]): leads.assess(pools[cap], variance, within, wanted, goal) for cap in pools}
        notes = ["Power is for one comparison, chosen beforehand, of two runs on the same questions."]
    else:
        process, answers = (piloted.process(), f"like those of {piloted}") if piloted else _stated(assume)
        known = np.array(fit.form.ranges["budget"] if fit else RIVER_BUDGETS)
        if piloted and len(piloted.curve) > 1:
            known = piloted.curve.index.to_numpy()
            best = known[piloted.curve.argmax()]
        sets = sets or candidates.default_sets(known, best)
        if any(levels(np.array(one)).max() == 0 for one in sets):
            raise InputError("α and the gain need at least two budgets that differ; for one, give lead=")
        counts = {cap: wanted or capped.video_counts() for cap, capped in pools.items()}
        candidates.check(len(sets) * len(pools), "pairs of a budget set and a number of questions")
        candidates.check(len(sets) * sum(map(len, counts.values())) * len(repeats), "designs")
        every_budget = tuple(sorted(set().union(*sets)))
        setups = [(capped, every_budget, unit, process, seed) for capped in pools.values()]
        scenarios = {list(pools)[index]: made for index, made in parallel.run(precision.Scenario.of, setups)}
        whole = prepare(scenarios[max(pools)].rows)
        median = whole.default_distances[len(whole.default_distances) // 2]
        at = median if distance is None else arguments.one(distance, "distance")
        layouts = list(product(pools, sets))
        jobs = [(scenarios[cap].restricted(one), at, counts[cap], repeats) for cap, one in layouts]
        tables = dict(parallel.run(precision.assess, jobs, executor=executor))
        assessed = {layout: tables[index] for index, layout in enumerate(layouts)}
        notes = _law_notes(pd.concat(assessed.values()), sets, whole, at, goal, best)
        notes += piloted.cautions(whole.form) if piloted else []

    costed = [
        with_costs(designs, pools[cap], one, unit, fps).assign(per_video=cap)
        for (cap, one), designs in assessed.items()
    ]
    table = judged(pd.concat(costed, ignore_index=True), goal, cost, unit, best)
    if (piloted and piloted.study.results.simulated) or source.kind == "shape":
        table["simulated"] = True
    if unit == "fraction" and table["total_frames"].notna().all():
        notes.append(f"A budget is a share of the frames before the question, taken at {fps:g} a second.")
    notes = [asked, f"Answers: {answers}.", *notes]
    made = Plan(table, goal, at, unit, cost, strategy, fps, tuple(notes), source, seed, assumed=fit is None)
    return _with_pilot_error(made, piloted, executor) if piloted and not lead else made


def _stated(assume: Process | None) -> tuple[Process, str]:
    if assume is None:
        return Logit(), f"no pilot, so the default assumptions, which may not fit your model: {Logit()}"
    return checked(assume, "assume"), f"as stated: {assume}"


def _with_pilot_error(made: Plan, pilot: Pilot, executor: Executor | None) -> Plan:
    """Add how far the width moves between draws of the pilot's posterior."""
    design = made.table.iloc[-1] if made.recommended is None else made.recommended
    capped, rest = made.pool.capped(design["per_video"]), (made.distance, made.seed, made.goal.measure)
    processes = [pilot.process(draw / _PILOT_DRAWS) for draw in range(_PILOT_DRAWS)]
    jobs = [(capped, design, made.unit, process, *rest) for process in processes]
    widths = pd.Series(dict(parallel.run(precision.rough_width, jobs, executor=executor))).sort_index()
    factor = float(np.exp(1.96 * widths.map(np.log).std()))
    if np.isnan(factor):
        return made
    note = f"The pilot's own uncertainty could move a width by a factor of {factor:.2f}, either way (95%)."
    return replace(made, notes=(*made.notes, note), pilot_factor=factor)


def _draws(strategy: str | None, draws: Counts, fit: Fit | None) -> tuple[str, list[int]]:
    if strategy is None:
        ran = fit.answers["strategy"].iloc[0].lower() if fit else ""
        strategy = ran if ran in STRATEGIES else "uniform"
    arguments.choice(strategy, "strategy", STRATEGIES)
    repeats = candidates.counts(draws, "draws") or ([1, 2, 4] if strategy == "random" else [1])
    if repeats[-1] > 1 and strategy != "random":
        raise InputError(f"{strategy} sampling gives the same frames in every draw; use strategy random")
    return strategy, repeats


def _law_notes(
    table: pd.DataFrame,
    sets: list[candidates.Budgets],
    whole: Sample,
    distance: float,
    goal: Goal,
    best: float | None,
) -> list[str]:
    notes = []
    if goal.gap:
        notes.append(
            "Power is for two equally precise configurations on the same questions, whose estimates of α "
            f"correlate at {goal.correlation or 0:g}."
        )
    if goal.points:
        notes.append("The gain is from the least fitted budget to the greatest, over all the questions.")
    if "e" not in whole.form.terms:
        notes.append(f"α is the same at every distance here: {whole.form.absent['e']}.")
    elif whole.form.outside("distance", distance):
        notes.append(f"{distance:g} s lies outside the questions' distances, so α there is extrapolated.")
    if set(table["fitted"]) != set(sets):
        notes.append("Budgets below 0.03 or at 1 cost calls, but the estimators set their rows aside.")
    if len({(one[0], one[-1]) for one in table["fitted"]}) > 1:
        notes.append("α is a slope over the budgets run, so sets with different ranges differ in α.")
    if table["draws"].max() > 1:
        notes.append("Draws are taken as independent given the question, which is the most they can help.")
    if best is not None:
        skipped = "" if any(candidates.includes(one, best) for one in sets) else ", which these budgets skip"
        notes.append(f"The pilot answered best at {wording.budgets([best], whole.form.unit)}{skipped}.")
    return notes
