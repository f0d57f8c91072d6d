"""The ratio and gap of two quantities, in numbers and in words: from draws, or from published estimates."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np
import pandas as pd

from bayeslaw.analysis.answer import Answer
from bayeslaw.analysis.result import Row
from bayeslaw.core import wording
from bayeslaw.core.draws import Value, quantiles, tails
from bayeslaw.core.key import Key
from bayeslaw.core.law import Array
from bayeslaw.core.streams import stream
from bayeslaw.core.wording import number, percent, probability, size, span, surely, symbol, times, times_span
from bayeslaw.errors import InputError

_DRAWS = 400_000  # of a published estimate


def ratio(a: Value, b: Value, level: float) -> dict[str, float]:
    """A ÷ B from quantiles of the angle of (A, B), which keeps the side that is known when B may be 0.

    A positive A over a B at or below zero counts as infinite.
    Any other A over a B that may be zero has no bound.
    """
    top, bottom = float(a.estimate), float(b.estimate)
    a_low, (b_low, b_high) = a.interval(level)[0], b.interval(level)
    # A loss is compared with a loss, and so is an A that may be one with a B that surely is.
    sign = -1 if (top <= 0 and bottom < 0) or (a_low <= 0 and b_high < 0) else 1
    centre = np.arctan2(sign * top, sign * bottom)
    turn = np.arctan2(sign * a.draws, sign * b.draws) - centre
    angles = np.append(centre, centre + quantiles((turn + np.pi) % (2 * np.pi) - np.pi, tails(level)))
    unbounded = np.abs(angles) >= np.pi / 2
    estimate, lower, upper = np.where(unbounded, np.copysign(np.inf, angles), np.tan(angles))
    if a_low <= 0 and b_low <= 0 <= b_high:
        lower, upper = -np.inf, np.inf
    return {"estimate": float(estimate), "lower": float(lower), "upper": float(upper)}


def difference(pair: Value) -> Value:
    """A less B, from a value that holds both."""
    return pair[0] - pair[1]


def points(change: Value) -> Value:
    return change.map(lambda fraction: 100 * fraction)


def equivalence(gap: Value, rope: float | None, size: str) -> tuple[dict[str, float], str]:
    """The column and the words for the probability that a gap is too small to matter."""
    if rope is None:
        return {}, ""
    p = gap.share(lambda draws: np.abs(draws) < rope)
    return {"p_equivalent": p}, "" if np.isnan(p) else f"; {probability(p)} that the gap is under {size}"


def contrast(pair: Answer, level: float, rope: float | None = None) -> list[Row]:
    """A row for the ratio and one for the gap. Any `stretch` widens the intervals, and no probability."""
    (a, b), gap, wide = pair.names, difference(pair.value), pair.value.widened(pair.stretch)
    quotient, apart, p = ratio(wide[0], wide[1], level), difference(wide).row(level), gap.p_positive
    columns, within = equivalence(gap, rope, f"{rope or 0:g}")
    ratio_words = gap_words = pair.refusal
    if gap.known:
        where = wording.at_distance(pair.asked["distance"]) + " (extrapolated)" * pair.details["extrapolated"]
        side, (by, bounds) = "lower" if apart["estimate"] < 0 else "higher", size(apart)
        # The probability is for this pair alone.
        bounds += (surely(p, apart["estimate"], f"is {side}") if pair.stretch == 1 else "") + within
        gap_words = f"{symbol(pair.quantity)}{where} is {by} {side} for {a} than for {b} ({bounds})"
        ratio_words = _ratio_words(quotient, pair, wide[0].interval(level)[0], where)
    return [
        {"quantity": "ratio", **quotient, "p_greater": p, **columns, "sentence": ratio_words},
        {"quantity": "gap", **apart, "p_greater": p, **columns, "sentence": gap_words},
    ]


def _ratio_words(quotient: dict[str, float], pair: Answer, least_of_a: Array, where: str) -> str:
    """A ratio says that A gains only where A's own interval says so."""
    (a, b), name, gains = pair.names, symbol(pair.quantity) + where, f"from {wording.noun(pair.unit)}{where}"
    (estimate, lower, upper), (top, bottom) = quotient.values(), pair.value.estimate
    if lower == -np.inf and upper == np.inf:
        return f"{b}'s {name} may be zero and {a}'s is not clearly positive, so their ratio is unknown"
    if pair.quantity not in ("alpha", "a") or top <= 0 or lower < 0 or least_of_a <= 0:
        if np.isinf(estimate):
            return f"{b} shows no positive {name}, so read its gap to {a} and not the ratio"
        if estimate < 0:
            return f"{a}'s and {b}'s {name} have opposite signs, so read their gap and not the ratio"
        return f"{a}'s {name} is {number(estimate)} times {b}'s ({span(lower, upper)})"
    if lower == np.inf:
        return f"{a} gains {gains} and {b} does not, so the ratio is infinite"
    if bottom <= 0:
        least = "" if np.isnan(lower) else f", and gains at least {times(lower)} times as much"
        return f"{a} gains {gains} where {b} may gain nothing{least}"
    claim = f"{a} gains {times(estimate)} times as much from {wording.noun(pair.unit)} as {b}{where}"
    return f"{claim} ({times_span(lower, upper)})"


def compare_published(
    a: Sequence[float],
    b: Sequence[float],
    *,
    names: tuple[str, str] = ("A", "B"),
    level: float = 0.95,
    correlation: float = 0.0,
) -> pd.DataFrame:
    """Compare two published values of α, each given as (estimate, lower, upper) at `level`.

    Each is taken to be normal on either side of its estimate, with the spread that its bound on that side
    implies. The result is no better than those intervals, and its `assumptions` column says so.

    Args:
        a, b: The two values.
        names: What the sentences call them.
        level: The level of the published intervals, and of the result's.
        correlation: Between the two estimates.

    Returns:
        A row for the ratio and one for the gap.

    Example:
        >>> bl.compare_published((1.26, 1.06, 1.58), (0.17, 0.04, 0.34))["lower"].round(1).tolist()
        [3.6, 0.8]
    """
    if isinstance(names, str) or len(names) != 2:
        raise InputError(f"names is {names!r}; it takes two names")
    if not -1 <= correlation <= 1:
        raise InputError(f"correlation is {correlation!r}; it takes a number from -1 to 1")
    first, second = stream(0, "published").standard_normal((2, _DRAWS))
    second = correlation * first + np.sqrt(1 - correlation**2) * second
    z = NormalDist().inv_cdf(tails(level)[1])
    value, keys = Value.stack([_split(a, first / z), _split(b, second / z)]), [Key(str(n)) for n in names]
    pair = Answer([], "alpha", {"distance": np.nan}, value, contrast, {"extrapolated": False})
    rows = contrast(replace(pair, keys=tuple(keys), unit="frames"), level)
    related = f"correlate at {correlation:g}" if correlation else "are independent"
    assumptions = (
        f"each published {percent(level)} interval holds and is normal on either side of its estimate, "
        f"that the two {related}, and that both were measured on the same questions and budgets"
    )
    table = pd.DataFrame(rows).assign(assumptions=assumptions)
    table.insert(0, "method", "published")
    return table.assign(sentence=table["sentence"] + f". This assumes that {assumptions}.")


def _split(published: Sequence[float], scores: Array) -> Value:
    three = len(published) == 3 and np.isfinite(published).all()
    if not three or not published[1] < published[0] < published[2]:
        raise InputError(f"{tuple(published)} is not (estimate, lower, upper) with the estimate inside")
    estimate, lower, upper = published
    spread = np.where(scores < 0, estimate - lower, upper - estimate)
    return Value(np.array(estimate), estimate + scores * spread)
