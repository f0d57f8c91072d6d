"""Numbers and lists as they read in a sentence."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.core.grouping import one_per_level, question_counts

_POWERS = ("million", "billion", "trillion", "quadrillion", "quintillion")


def listing(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def some(names: Sequence[str], most: int = 5) -> str:
    """A list in words that stays short."""
    return listing(names if len(names) <= most else [*names[: most - 1], f"{len(names) - most + 1} others"])


def count(number: int | np.integer, noun: str) -> str:
    return f"1 {noun}" if int(number) == 1 else f"{number:,} {noun}s"


def printable(text: str) -> str:
    """Names come from files, and must not move a terminal's cursor."""
    return "".join(character if character.isprintable() or character == "\n" else "?" for character in text)


def notes(*parts: str) -> str:
    """Join the notes that say something, each once."""
    return "; ".join(dict.fromkeys(filter(None, parts)))


def number(value: float, digits: int = 2) -> str:
    if np.isinf(value):
        return "∞" if value > 0 else "-∞"
    return "n/a" if np.isnan(value) else f"{round(value, digits) + 0:.{digits}f}"


def span(lower: float, upper: float, digits: int = 2) -> str:
    return "no interval" if np.isnan(lower) else f"{number(lower, digits)} to {number(upper, digits)}"


def with_interval(row: Mapping[Any, Any], digits: int = 2) -> str:
    """A row's `estimate`, with its `lower` and `upper` bounds."""
    return f"{number(row['estimate'], digits)} ({span(row['lower'], row['upper'], digits)})"


def size(row: Mapping[Any, Any], digits: int = 2, scale: float = 1) -> tuple[str, str]:
    """A gap and its bounds, for a sentence whose verb gives the sign: "loses 3.4 points (1.8 to 5.0)"."""
    sign = -scale if row["estimate"] < 0 else scale
    lower, upper = sorted([sign * row["lower"], sign * row["upper"]])
    return number(sign * row["estimate"], digits), span(lower, upper, digits)


def change(row: Mapping[Any, Any], aside: str = "") -> str:
    """A change in points, as in "loses 3.4 points (1.8 to 5.0)"."""
    by, bounds = size(row, 1)
    return f"{'loses' if row['estimate'] < 0 else 'gains'} {by} points ({bounds}{aside})"


def surely(p_positive: float, estimate: float, verb: str) -> str:
    """How probable it is that a gap has its estimate's sign, as a clause; "" without draws."""
    p = 1 - p_positive if estimate < 0 else p_positive
    return "" if np.isnan(p) else f"; {probability(p)} that it {verb}"


def amount(value: float, digits: int = 3) -> str:
    """A budget or a distance to at least `digits` figures, with no exponent."""
    if not np.isfinite(value):
        return number(value)
    if abs(value) >= 1e6:
        power = min(int(np.log10(abs(value)) // 3), len(_POWERS) + 1)
        return f"{amount(value / 1000**power, 3)} {_POWERS[power - 2]}"
    if abs(value) >= 10 ** (digits - 1):
        return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}"
    return np.format_float_positional(value, digits, fractional=False, trim="-")


def times(factor: float) -> str:
    """A factor to two figures, or three just above 1, where the second would hide which side it is on."""
    if not np.isfinite(factor) or abs(factor) >= 9.95:
        return amount(factor, 2)
    return number(factor, 2 if abs(factor) < 1.1 else 1)


def times_span(lower: float, upper: float) -> str:
    """The interval of a positive factor."""
    if np.isinf(upper):
        return f"at least {times(lower)}, no upper bound" if lower else "no bound on either side"
    if lower == 0:
        return f"at most {times(upper)}, no lower bound"
    return "no interval" if np.isnan(lower) else f"{times(lower)} to {times(upper)}"


def estimated(budget: float, unit: str) -> str:
    """A budget that was estimated, and so needs no tenths of a frame."""
    return amount(budget, 2 if unit == "frames" else 3)


def percent(share: float) -> str:
    """A level or a target as it was given: 0.995 is "99.5%"."""
    return f"{100 * share:.6g}%"


def probability(p: float) -> str:
    if p > 0.99:
        return "probability above 0.99"
    return "probability below 0.01" if p < 0.01 else f"probability {p:.2f}"


def sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:]}."


def noun(unit: str) -> str:
    """What a budget is made of. A fraction is one of frames."""
    return "frames" if unit == "fraction" else unit


def by_number(unit: str, several: str, one: str) -> str:
    """The word that goes with the unit: "fewer" frames or tokens, but "less" latency or memory."""
    return several if noun(unit).endswith("s") else one


def fewer(unit: str) -> str:
    return f"{by_number(unit, 'fewer', 'less')} {noun(unit)}"


def more(unit: str, verb: str) -> str:
    """Such as "more frames help" or "more latency helps"."""
    return f"more {noun(unit)} {by_number(unit, verb, f'{verb}s')}"


def in_unit(numbers: str, unit: str) -> str:
    if unit == "fraction":
        return f"B = {numbers}"
    if (numbers, unit) == ("1", "frames"):
        return "1 frame"
    return by_number(unit, f"{numbers} {unit}", f"{unit} = {numbers}")


def budgets(values: Iterable[float], unit: str) -> str:
    """Such as "16 and 32 frames" or "13 budgets from 0.03 to 0.9"."""
    values = np.fromiter(values, float)
    shown = [amount(value, 4) for value in (one_per_level(values) if len(values) > 1 else values)]
    if len(shown) <= 5:
        return in_unit(listing(shown), unit)
    ends = f"{shown[0]} to {shown[-1]}"
    return f"{len(shown)} budgets from {ends if unit == 'fraction' else in_unit(ends, unit)}"


def at_distance(distance: float) -> str:
    return "" if np.isnan(distance) else f" at {amount(distance, 4)} s"


def symbol(quantity: str) -> str:
    return {"alpha": "α", "beta": "β", "delta": "δ"}.get(quantity, quantity)


def counted(questions: int, videos: int, kind: str = "") -> str:
    """Such as "372 shared questions on 91 videos"."""
    return count(questions, f"{kind}question") + (
        f" on {count(videos, 'video')}" if videos else " with no ids"
    )


def questions(rows: pd.DataFrame, kind: str = "") -> str:
    return counted(*question_counts(rows), kind)
