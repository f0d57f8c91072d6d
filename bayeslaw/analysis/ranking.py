"""Many configurations side by side: their ranks, a leaderboard against a baseline, and a family's trend."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from bayeslaw.analysis import accuracy, answer, scope, shared
from bayeslaw.analysis.answer import Answer
from bayeslaw.analysis.compare import LawComparison, law_basis
from bayeslaw.analysis.curve import Curve
from bayeslaw.analysis.reading_off import Curves, Readout, asides
from bayeslaw.analysis.result import Result, Row, bounded, question
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import Value, tails
from bayeslaw.core.key import Key
from bayeslaw.core.law import SAME, Array
from bayeslaw.core.notes import remarks
from bayeslaw.design.regressions import Floor
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View

# From a field, each answer with the columns that it gains and the `sentence` that goes on from its own.
Standings = Callable[[list[Answer]], list[tuple[Answer, Row]]]

_SIZE = re.compile(r"(?<![A-Za-z\d.])(\d+(?:\.\d+)?)([BM])(?![A-Za-z])", re.IGNORECASE)


def _on_common_rows(asked: LawComparison, group: scope.Group, *, alone: bool) -> Iterator[Answer]:
    """Each configuration's value, on the rows common to those that have one. A group `alone` may raise."""
    for slot, distance, method in asked.cases(group):
        columns = {"method": method, "quantity": asked.of, "distance": distance}
        reasons = {view: view.obstacle(method, asked.of) for view in group.views}
        able, of_rows = [view for view, why in reasons.items() if not why], remarks()
        try:
            if len(able) < 2:
                needs = f"two configurations with an estimate of {asked.of}"
                raise NotEstimableError(f"this needs {needs}; there are {len(able)}")
            common, of_rows = shared.for_laws(asked.study, able)
            if why := wording.notes(*(view.obstacle(method, asked.of) for view in common)):
                raise NotEstimableError(f"on the rows common to all, {why}")
        except NotEstimableError as error:
            if alone:
                raise
            common, reasons = [], {view: why or str(error) for view, why in reasons.items()}
        basis = law_basis(common) if common else ""
        for view in common:
            value = view.value(method, asked.of, distance)
            details = {"extrapolated": view.form.extrapolates(asked.of, distance)}
            notes = (*asked.notes([view], distance, method), *of_rows)
            yield Answer([view], asked.of, columns, value, _has, details, basis, notes, slot)
        for view in (view for view, why in reasons.items() if why):
            details, notes = {"extrapolated": False}, remarks(reasons[view])
            yield Answer([view], asked.of, columns, Value.missing(), _has, details, "", notes, slot)


def _has(entry: Answer, level: float) -> list[Row]:
    row, name = entry.value.row(level), entry.subject
    has = f"{name} of {wording.with_interval(row)}" if entry.value.known else f"no {name}: {entry.why}"
    return [row | {"sentence": f"{entry.names[0]} has {has}"}]


def _at_budget(
    curves: Curves,
    everyone: list[View],
    budget: float | None,
    frames: float | None,
    group: scope.Group,
    fixed: Sequence[str] = (),
) -> Iterator[Answer]:
    """Each one's accuracy at a budget. Of those in `fixed`, one that was run at one budget stands there."""
    unit, asked = scope.budgets(group.views if budget is frames is None else everyone, budget, frames)
    at = arguments.one(asked, "the budget") if asked else _usual_budget(everyone, group.views, unit)

    def readouts(curve: Curve) -> list[Readout]:
        stands = curve.view.config in fixed and len(curve.budgets) == 1 and curve.heights.known
        return [accuracy.at_budget(float(curve.budgets[0]) if stands else at, unit)]

    for view in group.views:
        for entry in curves.read(scope.Group(group.labels, [view]), readouts, unit):
            (curve,) = entry.curves
            if entry.value.known and curve.outside(entry.asked["budget"]):  # a guess should not take a rank
                ran = wording.budgets(curve.budgets, unit)
                entry = replace(entry, value=Value.missing(), notes=remarks(f"it was run only at {ran}"))
            yield entry


def _usual_budget(everyone: list[View], here: list[View], unit: str) -> float:
    """Of the budgets that some `here` span, the one that most were run at, and then that most span."""

    def spanning(views: list[View], at: float) -> int:
        swept = [view.fit.runs.budgets for view in views if view.unit == unit]
        return sum(run[0] / SAME <= at <= run[-1] * SAME for run in swept if len(run))

    runs = Counter(at for view in everyone if view.unit == unit for at in view.fit.runs.budgets.tolist())
    spanned = [at for at in runs if spanning(here, at)]
    return max(spanned, key=lambda at: (runs[at], spanning(everyone, at), at), default=np.nan)


def _rank_range(draws: Array) -> tuple[Array, Array]:
    """Each one's best and worst rank in each draw, from 1 for the greatest. They differ for a tie."""
    table = pd.DataFrame(-draws)
    return table.rank(axis=1, method="min").to_numpy(int), table.rank(axis=1, method="max").to_numpy(int)


def _ranked(entries: list[Answer], level: float, standings: Standings, blank: Row) -> list[Result]:
    """Each field's rows with their standings, the greatest first. Those with no draws to rank come last."""

    def phrase(scored: answer.Phrase, standing: Row, entry: Answer, level: float) -> list[Row]:
        (row,) = scored(entry, level)
        return [row | blank | standing | {"sentence": row["sentence"] + standing.get("sentence", "")}]

    placed = []
    for field in answer.fields(entries):
        able = [entry for entry in field if len(entry.value.sound)]
        able.sort(key=lambda entry: -float(entry.value.estimate))
        placed += standings(able) if able else []
        placed += [(entry, {}) for entry in field if not len(entry.value.sound)]
    entries = [replace(entry, phrase=partial(phrase, entry.phrase, standing)) for entry, standing in placed]
    return answer.written(entries, level)


@question
def ranks(
    study: Fitted,
    distance: Numbers | None = None,
    *,
    configs: Sequence[str] | None = None,
    of: str = "alpha",
    budget: float | None = None,
    frames: float | None = None,
    adjust: Names | None = None,
    floor: Floor | None = None,
    by: str | None = None,
    method: Names = scope.TRUSTED,
    level: float = 0.95,
) -> list[Result]:
    """Each configuration's probability of each rank: in α on the rows common to all, or in accuracy.

    Args:
        configs: By default, all.
        budget, frames: Rank by accuracy at this budget, in place of α.
        distance, of, adjust, floor, by, method, level: As for `compare`.

    Returns:
        A row per configuration, with `mean_rank`, `rank_1`, `rank_2` and so on. Rank 1 has the greatest
        value, and ties are shared.

    Example:
        >>> round(float(study.ranks(frames=16)["rank_1"].sum()), 6)
        1.0
    """
    lens = scope.lens(study.results.table, adjust, floor)
    groups = [group.through(lens) for group in scope.together(study, configs, by)]
    if scope.at_a_budget(budget, frames, of, adjust, floor):
        curves = Curves(study, distance, method)
        answers = partial(_at_budget, curves, scope.views(study, configs), budget, frames)
    else:
        asked = LawComparison(study, of, distance, method or scope.TRUSTED)
        answers = partial(_on_common_rows, asked, alone=len(groups) == 1)
    return _ranked(answer.gathered(study, groups, answers, level), level, _rank_chances, {})


def _rank_chances(field: list[Answer]) -> list[tuple[Answer, Row]]:
    """Each one's probability of each rank, in the order of their means. A tie spreads over its ranks."""
    best, worst = _rank_range(Value.stack([entry.value for entry in field]).sound)
    placed, count = [], len(field)
    for entry, first, last in zip(field, best.T, worst.T, strict=True):
        share = 1 / (last - first + 1) / len(first)
        steps = np.bincount(first - 1, share, count + 1) - np.bincount(last, share, count + 1)
        chances = steps.cumsum()[:-1].round(12) + 0
        likeliest = f"{chances.argmax() + 1} of {count} (probability {chances.max():.2f})"
        row = {"mean_rank": chances @ (np.arange(count) + 1)}
        row |= {f"rank_{rank}": chance for rank, chance in enumerate(chances, 1)}
        placed.append((entry, row | {"sentence": f", and most probably ranks {likeliest}"}))
    return sorted(placed, key=lambda pair: pair[1]["mean_rank"])


@question
def leaderboard(
    study: Fitted,
    *,
    budget: float | None = None,
    frames: float | None = None,
    baseline: str | None = None,
    configs: Sequence[str] | None = None,
    distance: float | None = None,
    by: str | None = None,
    method: Names | None = None,
    level: float = 0.95,
) -> list[Result]:
    """Every configuration's accuracy at one budget, its rank, and its gap to a baseline.

    Args:
        budget, frames: By default, the budget that most configurations were run at.
        baseline: A configuration's name. If it was run at one budget only, it stands at that one.
        configs: By default, all.
        distance, by, method, level: See `Study`.

    Returns:
        A row per configuration, the best first, with `p_best` and the interval of its rank. With a baseline,
        the intervals of each benchmark's `gap`s hold at once. The leader, which is never the baseline, is
        flattered by having been picked: `expected` and `expected_gap` are what it should keep on new videos.
        All are fractions. One that was not run around this budget has NaN.

    Example:
        >>> study.leaderboard(frames=16, baseline="B").set_index("config").loc["B", "gap"].item()
        0.0
    """
    baselines = [] if baseline is None else [fit.config for fit in scope.named(study, [baseline])]
    if configs is not None and baseline is not None:
        configs = list(dict.fromkeys([*arguments.names(configs, "configs"), baseline]))
    curves = Curves(study, distance, method)
    groups = scope.together(study, configs, by, least=1)
    keys = {study.keys[name] for name in baselines}
    keys |= {key.on(study.mean) for key in keys}
    answers = partial(_at_budget, curves, scope.views(study, configs), budget, frames, fixed=baselines)
    blank = dict.fromkeys(["p_best", "rank_lower", "rank_upper", "expected"], np.nan)
    if baselines:
        blank |= dict.fromkeys(["gap", "gap_lower", "gap_upper", "p_greater", "expected_gap"], np.nan)

    def standings(field: list[Answer]) -> list[tuple[Answer, Row]]:
        base = next((k for k, entry in enumerate(field) if entry.keys[0] in keys), None)
        if baselines and base is None:
            lacking = remarks(f"{baseline} has no value here")
            field = [replace(entry, notes=entry.notes + lacking) for entry in field]
        return list(zip(field, _standings(field, base, level, study.settings.seed), strict=True))

    return _ranked(answer.gathered(study, groups, answers, level), level, standings, blank)


def _standings(field: list[Answer], base: int | None, level: float, seed: int) -> list[Row]:
    """The columns of a leaderboard whose baseline is at `base`."""
    values = Value.stack([entry.value for entry in field])
    best, worst = _rank_range(values.draws)
    p_best = ((best == 1) / worst).mean(axis=0)
    lower = np.quantile(best, tails(level)[0], axis=0, method="lower")
    upper = np.quantile(worst, tails(level)[1], axis=0, method="higher")
    rows: list[Row] = [
        {"p_best": p, "rank_lower": low, "rank_upper": high}
        | {"sentence": f", and ranks {' to '.join(map(str, dict.fromkeys([low, high])))} of {len(field)}"}
        for p, low, high in zip(p_best, lower, upper, strict=True)
    ]
    rivals = [k for k in range(len(field)) if k != base]
    if base is not None:
        gaps = [replace(entry, value=entry.value - field[base].value) for entry in field]
        for k, gap in enumerate(answer.jointly(gaps, level, seed)):
            row = gap.value.widened(gap.stretch).row(level)
            rows[k] |= bounded("gap", row)
            if k != base:
                rows[k]["p_greater"] = gap.value.p_positive
                rows[k]["sentence"] += f". It {_against(row, field[base], len(rivals))}"
    if rivals:
        # In each draw another one wins, and by how much that one is flattered is known.
        draws, estimates = values.draws[:, rivals], values.estimate[rivals]
        flattery = draws.max(axis=1) - estimates[draws.argmax(axis=1)]
        optimism = max(float(flattery.mean()), 0) if len(rivals) > 1 else 0
        leader = rows[rivals[0]]
        leader["expected"] = estimates[0] - optimism
        keeps = f"score {leader['expected']:.1%}"
        if base is not None:
            leader["expected_gap"] = leader["gap"] - optimism
            keeps = f"keep a gap of {wording.number(100 * leader['expected_gap'], 1)} points"
        if round(optimism, 3):
            flattered = f"As the best of {len(rivals)} it is flattered"
            leader["sentence"] += f". {flattered}, and on new videos should {keeps}"
    return rows


def _against(gap: Row, baseline: Answer, among: int) -> str:
    by, bounds = wording.size(gap, 1, 100)
    claim = f"{'trails' if gap['estimate'] < 0 else 'leads'} {baseline.names[0]} by {by} points"
    jointly = f", for {'both' if among == 2 else f'all {among}'} gaps at once" if among > 1 else ""
    plain = asides(baseline, (0, baseline.asked["budget"]), whose=f"{baseline.names[0]}'s ")
    return f"{f'ties with {baseline.names[0]}' if by == '0.0' else claim} ({bounds}{jointly}{plain})"


def _sizes(names: Iterable[str], family: str) -> dict[str, float]:
    """The configurations of a family, with the size in billions that each name gives, as in "-8B".

    The family's name must stand whole: "InternVL3" takes in neither InternVL3.5 nor "InternVL3Pro".
    """
    pattern = re.escape(family)
    if family[-1:].isalnum():
        pattern = rf"(?<![A-Za-z\d]){pattern}(?![A-Za-z\d]|\.\d)"
    matches = {name: _SIZE.search(name) for name in names if re.search(pattern, name, re.IGNORECASE)}
    return {name: float(size[1]) / (1000 if size[2] in "Mm" else 1) for name, size in matches.items() if size}


@question
def family(
    study: Fitted,
    members: str | Mapping[str, float],
    distance: Numbers | None = None,
    *,
    of: str = "alpha",
    by: str | None = None,
    method: Names = scope.TRUSTED,
    level: float = 0.95,
) -> list[Result]:
    """α across one family's sizes, and its trend for ten times the parameters.

    Args:
        members: {name: size}, or the family's name, as in "Qwen3-VL" for "Qwen3-VL-8B".
        distance, of, by, method, level: As for `ranks`.

    Returns:
        A row per member, and one for the "trend".

    Example:
        >>> study.family({"A": 2, "B": 8})["config"].tolist()
        ['A', 'B', 'trend']
    """
    if isinstance(members, str):
        members = _sizes((key.name for key in study.keys.values()), members)
    if not isinstance(members, Mapping):
        raise InputError(f"members is {members!r}; it takes a family's name, or {{name: size}}")
    given = {name: arguments.one(size, "a size") for name, size in members.items()}
    if len(set(given.values())) < 2:
        raise InputError(f"a family needs two sizes, but this has {given or 'none'}; give {{name: size}}")
    size = {study.keys[fit.config]: given[name] for name in given for fit in scope.named(study, name)}
    size |= {key.on(study.mean): value for key, value in size.items()}
    groups = scope.together(study, sorted(given, key=given.__getitem__), by)
    asked, every = LawComparison(study, of, distance, method or scope.TRUSTED), []
    answers = partial(_on_common_rows, asked, alone=len(groups) == 1)
    for field in answer.fields(answer.gathered(study, groups, answers, level)):
        every += [replace(member, asked={"size": size[member.keys[0]]} | member.asked) for member in field]
        able = [member for member in field if member.value.known]
        logs = np.log10([size[member.keys[0]] for member in able])
        if len(set(logs)) > 1:
            weights = (logs - logs.mean()) / ((logs - logs.mean()) ** 2).sum()
            slope = Value.stack([member.value for member in able]).map(partial(np.dot, b=weights))
            notes = tuple(note for member in able for note in member.notes)
            phrase = partial(_trend, count=len(able))
            every.append(replace(able[0], keys=(Key("trend"),), value=slope, notes=notes, phrase=phrase))
        elif len(groups) == 1:
            raise NotEstimableError("only one size in the family has an estimate")
    return answer.written(every, level)


def _trend(slope: Answer, level: float, count: int) -> list[Row]:
    row: Row = slope.value.row(level)
    sentence = f"Ten times the parameters change {slope.subject} by {wording.with_interval(row)}"
    row |= {"size": np.nan, "quantity": "trend", "p_greater": slope.value.p_positive}
    return [row | {"sentence": f"{sentence} across these {count} configurations"}]
