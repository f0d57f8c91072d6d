"""Two whole curves against each other: where they cross, and what one saves."""

from functools import partial
from operator import itemgetter

import numpy as np

from bayeslaw.analysis import scope
from bayeslaw.analysis.answer import Answer
from bayeslaw.analysis.contrast import difference
from bayeslaw.analysis.curve import Curve, reaching
from bayeslaw.analysis.reading_off import Curves, Readout, asides, where_words
from bayeslaw.analysis.result import Result, Row, question
from bayeslaw.core import wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import Value, quantiles, tails
from bayeslaw.core.law import Array
from bayeslaw.core.wording import times, times_span
from bayeslaw.design.runs import joining, overlap
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fitted import Fitted

_TARGETS = 16  # the accuracies over which a saving is averaged
_STEPS = 8  # between budgets: the bounds of a gap's interval bend where the gap itself is straight
_EQUAL = 1e-9
_NO_RANGE = "their budgets span no common range; compare their accuracy at a budget (frames= or budget=)"


@question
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
) -> list[Result]:
    """The budget at which the lead first changes hands, within the range that both were run over.

    Args:
        a, b: Two configurations.
        distance, level, length, source, by, method: See `Study`.

    Returns:
        One row. 0 stands for below that range, and infinity for above it. The interval spans the budgets at
        which neither side clearly leads.

    Example:
        >>> study.crossing("A", "B")["method"].tolist()
        ['clustered']
    """
    groups = scope.together(study, [a, b], by)

    def gaps(mine: Curve, theirs: Curve) -> Value:
        if len(budgets := overlap(mine.budgets, theirs.budgets)) > 1:
            return difference(Value.stack([mine.along(budgets), theirs.along(budgets)]))
        if len(groups) == 1 and mine.heights.known and theirs.heights.known:
            raise NotEstimableError(f"{a} and {b} cannot cross: {_NO_RANGE}")
        return Value.missing()

    def readouts(mine: Curve, _: Curve) -> list[Readout]:
        return [Readout(gaps, _crosses, {"quantity": "crossing", "unit": mine.view.unit})]

    return Curves(study, distance, method, length, source).ask(groups, readouts, level)


def _root(budgets: Array, gap: Array) -> float:
    """Where a gap first passes zero: at 0 if it starts there or above, and at infinity if it never does."""
    return 0.0 if gap[0] >= 0 else float(10 ** reaching(budgets, gap, np.array(_EQUAL)))


def _crosses(gaps: Answer, level: float) -> list[Row]:
    """The interval runs from the least to the greatest budget at which the gap's own interval includes 0."""
    if not gaps.value.known:
        note = "" if gaps.why else _NO_RANGE
        return [Value.missing().row(level) | {"note": note, "sentence": gaps.refusal + note}]
    (a, b), unit, every = gaps.names, gaps.unit, overlap(*(curve.budgets for curve in gaps.curves))
    signs = np.sign(gaps.value.estimate) * (np.abs(gaps.value.estimate) > _EQUAL)
    crosses = signs.min() < 0 < signs.max()
    start = int(np.argmax(signs != 0)) if crosses else 0  # a tie is no lead, so none changes hands before
    budgets, gap = every[start:], gaps.value[start:]
    rising = signs[start] < 0 if crosses else gap.estimate[-1] >= gap.estimate[0]
    gap = gap if rising else gap.map(np.negative)
    steps = 1 if gaps.curves[0].where.source == "law" else _STEPS
    between_knots = np.arange((len(budgets) - 1) * steps + 1) / steps
    fine = np.exp(np.interp(between_knots, np.arange(len(budgets)), np.log(budgets)))
    low, high = quantiles(gap.draws @ joining(budgets, fine), tails(level))
    at, lower, upper = _root(budgets, gap.estimate), np.nan, np.nan
    if not np.isnan(low).any():
        backward = _root(1 / fine[::-1], -low[::-1])
        lower, upper = _root(fine, high), 1 / backward if backward else np.inf
    beyond = gaps.details["extrapolated"] or bool(crosses and any(curve.outside(at) for curve in gaps.curves))
    curves = f"The curves of {a} and {b}{where_words(gaps)}"
    span = f"between {wording.budgets(every[[0, -1]], unit)}"
    if crosses:
        since = f"under {wording.amount(budgets[0])}" if lower == 0 else wording.estimated(lower, unit)
        until = f"over {wording.amount(budgets[-1])}" if np.isinf(upper) else wording.estimated(upper, unit)
        bounds = "no interval" if np.isnan(lower) else f"{since} to {until}"
        bounds += "; extrapolated" if beyond else ""
        again = ", and they cross again" if (gap.estimate[budgets > at] < -_EQUAL).any() else ""
        sentence = f"{curves} cross at {wording.in_unit(wording.estimated(at, unit), unit)} ({bounds}), "
        sentence += f"above which {a if rising else b} leads{again}"
    elif signs.any():
        verb = "leads" if signs.all() else "leads or ties"
        sentence = f"{curves} do not cross {span}: {a if signs.max() > 0 else b} {verb}"
        sentence += "" if lower == upper else ", though not clearly everywhere"
    else:
        sentence = f"{curves} coincide {span}"
    return [{"estimate": at, "lower": lower, "upper": upper, "extrapolated": beyond, "sentence": sentence}]


@question
def saving(
    study: Fitted,
    a: str,
    b: str,
    *,
    distance: Numbers | None = None,
    length: Numbers | None = None,
    by: str | None = None,
    method: Names | None = None,
    level: float = 0.95,
) -> list[Result]:
    """How many times less budget A needs than B for the same accuracy.

    It is B's needed budget over A's, as a geometric mean over the accuracies that both curves climb to.

    Args:
        a, b: Two configurations.
        distance, length, by, method, level: See `Study`.

    Returns:
        One row. Above 1, A saves. Where the curves climb to no accuracy in common, the estimate is NaN and
        there is at most one bound. `factor` has it in words. `p_fewer` is the probability that A needs less.

    Example:
        >>> study.saving("A", "A")["estimate"].item()
        1.0
    """

    def bounds(mine: Curve, theirs: Curve) -> Value:
        if not (mine.heights.known and theirs.heights.known):
            return Value.missing(2)
        log_saving, a, b = partial(_log_saving, mine.budgets, theirs.budgets), mine.heights, theirs.heights
        return Value(log_saving(a.estimate, b.estimate), log_saving(a.draws, b.draws))

    least, most = itemgetter(0), itemgetter(1)
    readout = Readout(bounds, _saves, {"quantity": "saving"}, averaged=True, tested=least, ceiling=most)
    curves = Curves(study, distance, method, length)
    return curves.ask(scope.together(study, [a, b], by), lambda *_: [readout], level)


def _log_saving(budgets_a: Array, budgets_b: Array, a: Array, b: Array) -> Array:
    """The least and the most that log10(B's needed budget ÷ A's) can be, along a last axis.

    A target that is met at the least budget says only "this or less", so both curves must climb to it,
    and the two are then equal. Failing that, a curve that starts above the other's best does with its least
    budget what the other cannot with any at which it has climbed: one bound.
    """
    low, high = np.maximum(a[..., 0], b[..., 0]), np.minimum(a.max(axis=-1), b.max(axis=-1))
    targets = high[..., None] - (high - low).clip(0)[..., None] * (np.arange(_TARGETS) + 0.5) / _TARGETS
    needs_a = reaching(budgets_a, a[..., None, :], targets)
    needs_b = reaching(budgets_b, b[..., None, :], targets)

    def at_least(budgets: Array, ahead: Array, rival_budgets: Array, rival: Array) -> Array:
        climbed = np.where(rival > rival[..., :1] + _EQUAL, rival_budgets, 0).max(axis=-1)
        above = (climbed > 0) & (ahead[..., 0] >= rival.max(axis=-1) - _EQUAL)
        return np.where(above, np.log10(climbed.clip(1e-300) / budgets[0]), -np.inf)

    bounds = np.stack([at_least(budgets_a, a, budgets_b, b), -at_least(budgets_b, b, budgets_a, a)], axis=-1)
    return np.where((high - low > _EQUAL)[..., None], (needs_b - needs_a).mean(axis=-1)[..., None], bounds)


def _saves(logs: Answer, level: float) -> list[Row]:
    (a, b), (least, most) = logs.names, logs.value.estimate
    estimate = float(10**least) if least == most else np.nan
    lower, upper = 10 ** logs.value[0].row(level)["lower"], 10 ** logs.value[1].row(level)["upper"]
    row = {"estimate": estimate, "lower": lower, "upper": upper, "factor": _factor(estimate, lower, upper)}
    row["p_fewer"] = logs.value[0].share(lambda draws: draws > _EQUAL)
    if not logs.value.known:
        return [row | {"sentence": logs.refusal}]
    # The sentence puts the side that saves on top, so that its number is above 1.
    if estimate < 1 or (np.isnan(estimate) and np.isfinite(most)):
        with np.errstate(divide="ignore"):
            (estimate, lower, upper), a, b = 1 / np.array([estimate, upper, lower]), b, a
    fewer, same = wording.fewer(logs.unit), f"for the same {logs.measure}{where_words(logs)}"
    if not np.isnan(estimate):
        bounds = times_span(lower, upper) + asides(logs)
        sentence = f"{a} needs {times(estimate)} times {fewer} than {b} {same} ({bounds})"
        return [row | {"sentence": sentence + ("" if lower > 1 else ", so the saving is not clear")}]
    note = f"the curves climb to no {logs.measure} in common" + (" on some benchmark" if logs.is_mean else "")
    sentence = f"No saving can be stated for {a} and {b}{where_words(logs)}: {note}"
    if np.isfinite([least, most]).any() and not logs.is_mean:
        sentence = f"{a} at its least budget scores above {b} at its best, but no saving is clear"
    if lower > 1:
        sentence = f"{a} needs at least {times(lower)} times {fewer} than {b} {same}"
        sentence += f"; {note}, so that is only a bound"
    return [row | {"note": note, "sentence": sentence}]


def _factor(estimate: float, lower: float, upper: float) -> str:
    """A saving as a table's cell."""
    if not np.isnan(estimate):
        return f"{times(estimate)} ({times_span(lower, upper)})"
    if lower > 0:
        return f"at least {times(lower)}"
    return f"at most {times(upper)}" if upper < np.inf else "unknown"
