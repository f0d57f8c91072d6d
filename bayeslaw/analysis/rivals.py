"""Two curves against each other: where one matches the other, where they cross, and what one saves."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from bayeslaw.analysis import answer, scope, shared
from bayeslaw.analysis.accuracy import about, basis, beyond, wheres
from bayeslaw.analysis.answer import Answer, Row
from bayeslaw.analysis.budgets import needed_rows, searched
from bayeslaw.analysis.contrast import times
from bayeslaw.analysis.curve import Curve, Where, reaching
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import Value, quantiles, tails
from bayeslaw.core.law import Array
from bayeslaw.design.grid import joining
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fitted import Fitted

_TARGETS = 16  # the accuracies over which a saving is averaged
_TOUCHING = 0.001  # curves that come within a tenth of a point share that accuracy
_STEPS = 8  # between budgets: the bounds of a gap's interval bend where the gap itself is straight

Reader = Callable[[list[Curve], shared.Overlap, float], Answer]


def _asked_of_both(
    study: Fitted,
    groups: Sequence[scope.Group],
    asked: Sequence[Where],
    method: Names | None,
    level: float,
    read: Reader,
    budgets: Callable[[scope.Group], list[float]] = lambda _: [],
) -> pd.DataFrame:
    """`read` of both curves on their shared questions, at each place, for each budget that was asked for."""

    def answers(group: scope.Group) -> Iterator[Answer]:
        needed, methods = budgets(group), scope.methods(group.views, method)
        for where in asked:
            common = shared.for_curves(group.views, needed, where.stated)
            for budget, name in product(needed or [np.nan], methods):
                found = read([Curve.of(view, name, where, needed) for view in common.views], common, budget)
                details = found.details | {"paired": common.paired}
                note = wording.notes(found.note, common.note)
                yield replace(found, details=details, note=note, basis=basis(where.source, common.basis))

    return answer.table(study, groups, answers, level)


def match(
    study: Fitted,
    a: str,
    b: str,
    *,
    budget: Numbers | None = None,
    frames: Numbers | None = None,
    distance: Numbers | None = None,
    length: Numbers | None = None,
    source: str = "curve",
    by: str | None = None,
    method: Names | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    def read(curves: list[Curve], common: shared.Overlap, asked: float) -> Answer:
        mine, theirs = curves
        at = theirs.view.grid().budgets[-1] if np.isnan(asked) else asked
        heights, target = common.coupled([mine.heights, theirs.at(at)])
        value = Value(
            mine.needed(heights.estimate, target.estimate), mine.needed(heights.draws, target.draws)
        )
        found = about(
            study,
            curves,
            {"quantity": "match", "unit": mine.view.unit},
            value,
            partial(_match_rows, where=mine.where),
        )
        details = found.details | {
            "budget_b": float(at),
            "extrapolated": found.details["extrapolated"] or theirs.outside(at),
        }
        note = found.note if target.known else theirs.why_not(at)
        return searched(replace(found, details=details, note=note, asked=f"{found.asked} {asked}"), mine, "")

    def budgets(group: scope.Group) -> list[float]:
        return arguments.budgets(budget, frames, group.views[1].config, group.views[1].unit)

    groups = scope.together(study, [a, b], by)
    return _asked_of_both(
        study, groups, wheres(groups, distance, length, source), method, level, read, budgets
    )


def _match_rows(found: Answer, level: float, where: Where) -> list[Row]:
    budget = found.details["budget_b"]
    at = "its greatest budget" if np.isnan(budget) else wording.budgets([budget], found.unit)
    return needed_rows(found, level, f"to match {found.names[1]} at {at}{where.words()}")


def crossing(
    study: Fitted,
    a: str,
    b: str,
    distance: Numbers | None = None,
    level: float = 0.95,
    *,
    length: Numbers | None = None,
    source: str = "curve",
    by: str | None = None,
    method: Names | None = None,
) -> pd.DataFrame:
    groups = scope.together(study, [a, b], by)

    def read(curves: list[Curve], common: shared.Overlap, _: float) -> Answer:
        budgets = answer.overlap_of([curve.budgets for curve in curves])
        place, write = (
            {"quantity": "crossing", "unit": curves[0].view.unit},
            partial(_crossing_rows, where=curves[0].where),
        )
        if len(budgets) < 2:
            why = (
                "their budgets span no common range; compare their accuracy "
                "at a budget instead (frames= or budget=)"
            )
            if len(groups) == 1:
                raise NotEstimableError(f"{a} and {b} cannot cross: {why}")
            return replace(about(study, curves, place, Value.missing(), write), note=why)
        mine, theirs = common.coupled([curve.along(budgets) for curve in curves])
        found = replace(about(study, curves, place, mine - theirs, write), budgets=budgets)
        if found.value.known and 0 < (at := _root(budgets, _oriented(found.value)[0].estimate)) < np.inf:
            outside = found.details["extrapolated"] or any(curve.outside(at) for curve in curves)
            found = replace(found, details=found.details | {"extrapolated": outside})
        return found

    return _asked_of_both(study, groups, wheres(groups, distance, length, source), method, level, read)


def _oriented(gap: Value) -> tuple[Value, bool]:
    """The gap or its negative, whichever rises through zero, and whether that is the gap."""
    first = gap.estimate[0]
    rising = first < 0 if (gap.estimate * first < 0).any() else gap.estimate[-1] >= first
    return (gap if rising else gap.map(np.negative)), bool(rising)


def _root(budgets: Array, gap: Array) -> float:
    """Where a gap first reaches zero: at 0 if it starts there or above, and at infinity if it never does."""
    return 0.0 if gap[0] >= 0 else float(10 ** reaching(budgets, gap, np.array(0.0)))


def _crossing_rows(found: Answer, level: float, where: Where) -> list[Row]:
    """The interval runs from the least to the greatest budget at which the gap's own interval includes 0."""
    if not found.value.known:
        return [Value.missing().row(level) | {"sentence": f"Not estimable: {found.note}"}]
    budgets, (gap, rising), (a, b) = np.asarray(found.budgets), _oriented(found.value), found.names
    steps = 1 if where.source == "law" else _STEPS
    fine = np.exp(
        np.interp(np.arange((len(budgets) - 1) * steps + 1) / steps, np.arange(len(budgets)), np.log(budgets))
    )
    low, high = quantiles(gap.draws @ joining(budgets, fine), tails(level))
    at, lower, upper = _root(budgets, gap.estimate), np.nan, np.nan
    if not np.isnan(low).any():
        backward = _root(1 / fine[::-1], -low[::-1])
        lower, upper = _root(fine, high), 1 / backward if backward else np.inf
    between = (
        f"between {wording.amount(budgets[0])} and {wording.in_unit(wording.amount(budgets[-1]), found.unit)}"
    )
    if found.unit == "fraction":
        between = f"between B = {wording.amount(budgets[0])} and {wording.amount(budgets[-1])}"
    curves = f"The curves of {a} and {b}{where.words()}"
    if 0 < at < np.inf:
        ends = [f"under {wording.amount(budgets[0])}" if lower == 0 else wording.estimated(lower, found.unit)]
        ends.append(
            f"over {wording.amount(budgets[-1])}" if np.isinf(upper) else wording.estimated(upper, found.unit)
        )
        bounds = "no interval" if np.isnan(lower) else " to ".join(ends)
        again = ", and they cross again" if (gap.estimate[budgets > at] < 0).any() else ""
        sentence = (
            f"{curves} cross at {wording.in_unit(wording.estimated(at, found.unit), found.unit)} ({bounds}"
            f"{beyond(found)}), above which {a if rising else b} leads{again}"
        )
    elif not gap.estimate.any():
        sentence = f"{curves} coincide {between}"
    else:
        sure = "" if lower == upper else ", though not clearly everywhere"
        sentence = (
            f"{curves} do not cross {between}: {a if found.value.estimate.sum() > 0 else b} leads{sure}"
        )
    return [{"estimate": at, "lower": lower, "upper": upper, "sentence": sentence}]


def saving(
    study: Fitted,
    a: str,
    b: str,
    *,
    distance: Numbers | None = None,
    length: Numbers | None = None,
    by: str | None = None,
    method: Names = scope.TRUSTED,
    level: float = 0.95,
) -> pd.DataFrame:
    def read(curves: list[Curve], common: shared.Overlap, _: float) -> Answer:
        mine, theirs = common.coupled([curve.heights for curve in curves])
        bounds = partial(_log_saving, curves[0].budgets, curves[1].budgets)
        value = Value(bounds(mine.estimate, theirs.estimate), bounds(mine.draws, theirs.draws))
        found = about(
            study, curves, {"quantity": "saving"}, value, partial(_saving_rows, where=curves[0].where)
        )
        return replace(found, claim=lambda value: value[0], ceiling=lambda value: value[1])

    groups = scope.together(study, [a, b], by)
    return _asked_of_both(study, groups, wheres(groups, distance, length, "curve"), method, level, read)


def _log_saving(budgets_a: Array, budgets_b: Array, a: Array, b: Array) -> Array:
    """The least and the most that log10(B's needed budget ÷ A's) can be, along a last axis.

    It is averaged over the accuracies that both curves pass through, and the two are then equal. Where one
    curve starts above the other's best, its least budget does what the other's greatest cannot: one bound.
    """
    low, high = np.maximum(a[..., 0], b[..., 0]), np.minimum(a.max(axis=-1), b.max(axis=-1))
    targets = high[..., None] - (high - low).clip(0)[..., None] * (np.arange(_TARGETS) + 0.5) / _TARGETS
    found = (
        reaching(budgets_b, b[..., None, :], targets) - reaching(budgets_a, a[..., None, :], targets)
    ).mean(axis=-1)
    apart, ahead = low - high > _TOUCHING, a[..., 0] > b[..., 0]
    bound = np.where(ahead, np.log10(budgets_b[-1] / budgets_a[0]), np.log10(budgets_b[0] / budgets_a[-1]))
    one_sided = np.stack([np.where(ahead, bound, -np.inf), np.where(ahead, np.inf, bound)], axis=-1)
    return np.where(apart[..., None], one_sided, found[..., None])


def _saving_rows(found: Answer, level: float, where: Where) -> list[Row]:
    (a, b), (least, most) = found.names, found.value.estimate
    estimate = 10**least if least == most else np.nan
    lower, upper = 10 ** found.value[0].row(level)["lower"], 10 ** found.value[1].row(level)["upper"]
    row = {"estimate": float(estimate), "lower": float(lower), "upper": float(upper)}
    row["p_fewer"] = found.value[0].share(lambda logs: logs > 1e-9)
    noun, same = wording.noun(found.unit), f"for the same accuracy{where.words()}"

    if not found.value.known:
        return [row | {"sentence": f"Not estimable: {found.note}"}]
    if np.isnan(estimate):
        if np.isinf(least) and np.isinf(most):
            sentence = (
                f"{a} is ahead of {b} on some benchmarks and behind on others, by amounts with no bound"
            )
        else:
            (ahead, behind), bound = ((a, b), lower) if np.isinf(most) else ((b, a), 1 / upper)
            sentence = f"{ahead} at its least budget scores above {behind} at its best, "
            if bound > 1:
                sentence += f"so it needs at least {times(bound)} times fewer {noun} {same}"
            else:
                sentence += "but no saving is clear"
        return [
            row | {"note": "the curves share no accuracy, so there is one bound only", "sentence": sentence}
        ]
    # The sentence puts the side that saves on top, so that its number is above 1.
    fewer = estimate >= 1
    with np.errstate(divide="ignore"):
        factor, low, high = (estimate, lower, upper) if fewer else 1 / np.array([estimate, upper, lower])
    if np.isnan(low):
        bounds = "no interval"
    elif low == 0:
        bounds = "no bound on either side" if np.isinf(high) else f"at most {times(high)}, no lower bound"
    else:
        bounds = (
            f"at least {times(low)}, no upper bound" if np.isinf(high) else f"{times(low)} to {times(high)}"
        )
    unclear = "" if low > 1 or np.isnan(low) else ", so the saving is not clear"
    sentence = (
        f"{a if fewer else b} needs {times(factor)} times fewer {noun} than "
        f"{b if fewer else a} {same} ({bounds}{beyond(found)}){unclear}"
    )
    return [row | {"sentence": sentence}]
