"""The ratio and gap of two quantities, in numbers and in words."""

from typing import Any

import numpy as np

from bayeslaw.core.draws import Value, quantiles, tails
from bayeslaw.core.wording import number, span


def ratio(a: Value, b: Value, level: float) -> dict[str, float]:
    """A ÷ B from quantiles of the angle of (A, B), which keeps the side that is known when B may be 0.

    A positive A over a B at or below zero counts as infinite. When both may be zero, no side is bounded.
    """
    top, bottom = float(a.estimate), float(b.estimate)
    (a_low, a_high), (b_low, b_high) = a.interval(level), b.interval(level)
    # Over a B that is surely negative, a loss is compared with a loss.
    sign = -1 if top <= 0 and b_high < 0 else 1
    centre = np.arctan2(sign * top, sign * bottom)
    turn = np.arctan2(sign * a.draws, sign * b.draws) - centre
    angles = np.append(centre, centre + quantiles((turn + np.pi) % (2 * np.pi) - np.pi, tails(level)))
    estimate, lower, upper = np.where(
        np.abs(angles) >= np.pi / 2, np.copysign(np.inf, angles), np.tan(angles)
    )
    if a_low <= 0 <= a_high and b_low <= 0 <= b_high:
        lower, upper = -np.inf, np.inf
    return {"estimate": float(estimate), "lower": float(lower), "upper": float(upper)}


def contrast(
    a: Value, b: Value, level: float, names: tuple[str, str], of: str, where: str
) -> list[dict[str, Any]]:
    """A row for the ratio and one for the gap. `where` is a phrase such as " at 1000 s"."""
    gap = a - b
    times, apart, p = ratio(a, b, level), gap.row(level), gap.p_positive
    symbol = "α" if of == "alpha" else of
    chance = "" if np.isnan(p) else f"; {probability(p)} that it is the greater"
    side = "lower" if apart["estimate"] < 0 else "higher"
    gap_words = (
        f"{symbol}{where} is {number(abs(apart['estimate']))} {side} "
        f"for {names[0]} than for {names[1]} ({span(apart['lower'], apart['upper'], of='gap ')}{chance})"
    )
    ratio_words = _ratio_words(times, float(a.estimate), float(b.estimate), names, of, where)
    return [
        {"quantity": "ratio", **times, "p_greater": p, "sentence": ratio_words},
        {"quantity": "gap", **apart, "p_greater": p, "sentence": gap_words},
    ]


def probability(p: float) -> str:
    return "probability " + ("above 0.99" if p > 0.99 else "below 0.01" if p < 0.01 else f"{p:.2f}")


def _ratio_words(
    times: dict[str, float], top: float, bottom: float, names: tuple[str, str], of: str, where: str
) -> str:
    (a, b), (estimate, lower, upper) = names, times.values()
    symbol = "α" if of == "alpha" else of
    if lower == -np.inf and upper == np.inf:
        return f"Neither {a}'s nor {b}'s {symbol}{where} is clearly away from zero, so their ratio is unknown"
    bounds = span(_two(lower), _two(upper))
    if of == "e" or top <= 0 or lower < 0:
        if np.isinf(estimate):
            return f"{b} shows no positive {symbol}{where}, so read its gap to {a} and not the ratio"
        return f"{a}'s {symbol}{where} is {number(estimate)} times {b}'s ({bounds})"
    if lower == np.inf:
        return f"{a} gains from frames{where} and {b} does not, so the ratio is infinite"
    if bottom <= 0:
        least = "" if np.isnan(lower) else f", and gains at least {_two(lower):g} times as much"
        return f"{a} gains from frames{where} where {b} may gain nothing{least}"
    claim = f"{a} gains {_two(estimate):g} times as much from frames as {b}{where}"
    if np.isnan(lower):
        return f"{claim} (no interval)"
    most = "no upper bound" if upper == np.inf else f"at most {_two(upper):g}"
    return f"{claim}, and at least {_two(lower):g} times ({most})"


def _two(value: float) -> float:
    """To two significant digits, or three near 1, where the second would hide which side it is on."""
    return float(f"{value:.{3 if 1 <= value < 2 else 2}g}")
