"""Many configurations side by side: their ranks, and a leaderboard against a baseline."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from bayeslaw.analysis import accuracy, answer, scope, shared
from bayeslaw.analysis.answer import Answer
from bayeslaw.analysis.compare import LawComparison, at_a_budget, law_basis
from bayeslaw.analysis.curve import Curve
from bayeslaw.analysis.quantities import extrapolated, obstacle, value_of
from bayeslaw.analysis.reading_off import Curves, Readout, asides
from bayeslaw.analysis.result import Result, Row, question
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import Value, tails
from bayeslaw.core.key import Key
from bayeslaw.core.law import Array
from bayeslaw.core.notes import remarks
from bayeslaw.design.regressions import Floor
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fitted import Fitted


def fields(
    study: Fitted,
    groups: Sequence[scope.Group],
    answers: Callable[[scope.Group], Iterator[Answer]],
    level: float,
) -> list[list[Answer]]:
    """The answers that stand side by side: a list for each benchmark, subgroup, distance and method."""
    alike: dict[str, list[Answer]] = {}
    for one in answer.gathered(study, groups, answers, level):
        alike.setdefault(repr((one.labels, one.asked["method"], one.asked["distance"])), []).append(one)
    return list(alike.values())


def on_common_rows(asked: LawComparison, group: scope.Group, *, alone: bool) -> Iterator[Answer]:
    """Each configuration's value, on the rows common to those that have one. A group `alone` may raise."""
    for slot, distance, method in asked.places(group):
        columns = {"method": method, "quantity": asked.of, "distance": distance}
        reasons = {view: obstacle(view, method, asked.of) for view in group.views}
        able, said = [view for view, why in reasons.items() if not why], remarks()
        try:
            if len(able) < 2:
                raise NotEstimableError(
                    f"this needs two configurations with an estimate of {asked.of}; there are {len(able)}"
                )
            common, said = shared.for_laws(asked.study, able)
            if why := wording.notes(*(obstacle(view, method, asked.of) for view in common)):
                raise NotEstimableError(f"on the rows common to all, {why}")
        except NotEstimableError as error:
            if alone:
                raise
            common, reasons = [], {view: why or str(error) for view, why in reasons.items()}
        for view in common:
            value = value_of(view, method, asked.of, distance)
            details = {"extrapolated": extrapolated(view.form, asked.of, distance)}
            notes = (*asked.notes([view], distance, method), *said)
            yield Answer([view], asked.of, columns, value, _has, details, law_basis(common), notes, slot)
        for view in (view for view, why in reasons.items() if why):
            details, notes = {"extrapolated": False}, remarks(reasons[view])
            yield Answer([view], asked.of, columns, Value.missing(), _has, details, "", notes, slot)


def _has(one: Answer, level: float) -> list[Row]:
    row, name = (
        one.value.row(level),
        wording.symbol(one.quantity) + wording.at_distance(one.asked["distance"]),
    )
    has = f"{name} of {wording.with_interval(row)}" if one.value.known else f"no {name}: {one.why}"
    return [row | {"sentence": f"{one.names[0]} has {has}"}]


def _at_budget(
    curves: Curves, budget: float | None, frames: float | None, fixed: Sequence[str], group: scope.Group
) -> Iterator[Answer]:
    """Each one's accuracy at a budget. Of those in `fixed`, one that was run at one budget stands there."""
    shared.same_unit(group.views)
    unit = group.views[0].unit
    if budget is None and frames is None:
        run = Counter(
            at for fit in curves.study.fits.values() if fit.form.unit == unit for at in fit.runs.budgets
        )
        at = float(max(run, key=lambda at: (run[at], at), default=np.nan))
    else:
        at = arguments.one(arguments.budgets(budget, frames, group.views[0].config, unit), "the budget")  # type: ignore[arg-type]

    def readouts(curve: Curve) -> list[Readout]:
        stands = curve.view.config in fixed and len(curve.budgets) == 1
        return [accuracy.at_budget(float(curve.budgets[0]) if stands else at, unit)]

    for view in group.views:
        for one in curves.read(scope.Group(group.labels, [view]), readouts):
            if one.value.known and one.curves[0].outside(
                one.asked["budget"]
            ):  # a guess should not take a rank
                ran = wording.budgets(one.curves[0].budgets, unit)
                one = replace(one, value=Value.missing(), notes=remarks(f"it was run only at {ran}"))
            yield one


def _places(draws: Array) -> tuple[Array, Array]:
    """Each one's best and worst rank in each draw, from 1 for the greatest. They differ for a tie."""
    ordered = np.sort(-draws, axis=1)
    best, worst = (
        [np.searchsorted(row, -values, side) for row, values in zip(ordered, draws, strict=True)]
        for side in ("left", "right")
    )
    return np.array(best) + 1, np.array(worst)


def _ranked(field: list[Answer]) -> tuple[list[Answer], list[Answer]]:
    """Those that have draws to rank, the greatest first, and the rest."""
    able = sorted((one for one in field if len(one.value.sound)), key=lambda one: -float(one.value.estimate))
    return able, [one for one in field if not len(one.value.sound)]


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
    groups = [
        group.through(scope.lens(study.results.table, adjust, floor))
        for group in scope.together(study, configs, by)
    ]
    if at_a_budget(budget, frames, of, adjust, floor):
        answers = partial(
            _at_budget, Curves.asked(study, distance, None, "curve", method), budget, frames, ()
        )
    else:
        answers = partial(
            on_common_rows,
            LawComparison(study, of, distance, method or scope.TRUSTED),
            alone=len(groups) == 1,
        )
    rows = []
    for able, rest in map(_ranked, fields(study, groups, answers, level)):
        ranked = []
        if able:
            best, worst = _places(Value.stack([one.value for one in able]).sound)
        for k, one in enumerate(able):
            # A tie spreads evenly over its ranks.
            share = 1 / (worst[:, k] - best[:, k] + 1) / len(best)
            steps = np.bincount(best[:, k] - 1, share, len(able) + 1) - np.bincount(
                worst[:, k], share, len(able) + 1
            )
            ranked.append(
                replace(one, phrase=partial(_ranks, scored=one.phrase, chances=steps.cumsum()[:-1].round(12)))
            )
        rows += sorted(answer.written(ranked, level), key=lambda row: row["mean_rank"]) + answer.written(
            rest, level
        )
    return rows


def _ranks(one: Answer, level: float, scored: answer.Phrase, chances: Array) -> list[Row]:
    (row,) = scored(one, level)
    likeliest = (
        f"most probably ranks {chances.argmax() + 1} of {len(chances)} (probability {chances.max():.2f})"
    )
    row |= {
        "mean_rank": chances @ np.arange(1, len(chances) + 1),
        "sentence": f"{row['sentence']}, and {likeliest}",
    }
    return [row | {f"rank_{rank}": chance for rank, chance in enumerate(chances + 0, 1)}]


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
    curves = Curves.asked(study, distance, None, "curve", method)
    groups = scope.together(study, configs, by, least=1)
    keys = {study.keys[name] for name in baselines}
    keys |= {key.on(study.mean) for key in keys}
    rows = []
    for able, rest in map(
        _ranked, fields(study, groups, partial(_at_budget, curves, budget, frames, baselines), level)
    ):
        blank = dict.fromkeys(["p_best", "rank_lower", "rank_upper", "expected"], np.nan)
        if baselines:
            blank |= dict.fromkeys(["gap", "gap_lower", "gap_upper", "p_greater", "expected_gap"], np.nan)
        standings = _standings(able, keys, level, study.settings.seed) if able else []
        if baselines and not any(one.keys[0] in keys for one in able):
            able = [
                replace(one, notes=(*one.notes, *remarks(f"{baseline} has no value here"))) for one in able
            ]
        for one, row in zip([*able, *rest], [*standings, *[{}] * len(rest)], strict=True):
            (scored,) = one.phrase(one, level)
            sentence = scored["sentence"] + row.get("sentence", "")
            rows.append(
                answer.result(
                    one,
                    scored | blank | row | {"sentence": sentence},
                    f"The {wording.percent(level)} interval",
                )
            )
    return rows


def _standings(field: list[Answer], baselines: set[Key], level: float, seed: int) -> list[Row]:
    """The columns of a leaderboard, with the words that each adds to its accuracy's sentence."""
    values = Value.stack([one.value for one in field])
    best, worst = _places(values.draws)
    p_best = ((best == 1) / worst).mean(axis=0)
    lower = np.quantile(best, tails(level)[0], axis=0, method="lower")
    upper = np.quantile(worst, tails(level)[1], axis=0, method="higher")
    rows: list[Row] = [
        {"p_best": p, "rank_lower": low, "rank_upper": high}
        | {"sentence": f", and ranks {' to '.join(map(str, dict.fromkeys([low, high])))} of {len(field)}"}
        for p, low, high in zip(p_best, lower, upper, strict=True)
    ]
    base = next((k for k, one in enumerate(field) if one.keys[0] in baselines), None)
    rivals = [k for k in range(len(field)) if k != base]
    if base is not None:
        gaps = [replace(one, value=one.value - field[base].value) for one in field]
        for k, gap in enumerate(answer.jointly(gaps, level, seed)):
            row = gap.value.widened(gap.stretch).row(level)
            rows[k] |= {"gap": row["estimate"], "gap_lower": row["lower"], "gap_upper": row["upper"]}
            if k != base:
                rows[k]["p_greater"] = gap.value.p_positive
                rows[k]["sentence"] += f". It {_against(row, field[base], len(rivals))}"
    if rivals:
        # In each draw another one wins, and by how much that one is flattered is known.
        draws, estimates = values.draws[:, rivals], values.estimate[rivals]
        optimism = max(float((draws.max(axis=1) - estimates[draws.argmax(axis=1)]).mean()), 0) * (
            len(rivals) > 1
        )
        leader = rows[rivals[0]]
        leader["expected"] = estimates[0] - optimism
        keeps = f"score {leader['expected']:.1%}"
        if base is not None:
            leader["expected_gap"] = leader["gap"] - optimism
            keeps = f"keep a gap of {wording.number(100 * leader['expected_gap'], 1)} points"
        if len(rivals) > 1:
            leader["sentence"] += (
                f". As the best of {len(rivals)} it is flattered, and on new videos should {keeps}"
            )
    return rows


def _against(gap: Row, baseline: Answer, among: int) -> str:
    by, bounds = wording.size(gap, 1, 100)
    claim = f"{'trails' if gap['estimate'] < 0 else 'leads'} {baseline.names[0]} by {by} points"
    jointly = f", for all {among} gaps at once" if among > 1 else ""
    plain = asides(baseline, (0, baseline.asked["budget"])).replace("; plain", "; that has a plain")
    return f"{f'ties with {baseline.names[0]}' if by == '0.0' else claim} ({bounds}{jointly}{plain})"
