"""Checking what users pass, so that no argument is ignored or misread."""

import math
from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import cast

import numpy as np

from bayeslaw.errors import InputError

Numbers = float | Sequence[float]
Names = str | Sequence[str]


def number(
    value: object, name: str, low: float = -math.inf, high: float = math.inf, takes: str = ""
) -> float:
    """One finite number from `low` to `high`. `takes` says in other words what the argument takes."""
    finite = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if finite and low <= (given := float(cast(Real, value))) <= high:
        return given
    raise InputError(f"{name} is {value!r}; it takes {takes or f'a number{_range(low, high)}'}")


def whole(value: object, name: str, low: float = 1, high: float = math.inf) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high:
        return int(value)
    raise InputError(f"{name} is {value!r}; it takes a whole number{_range(low, high)}")


def share(value: object, name: str, takes: str) -> float:
    """A number strictly between 0 and 1."""
    return number(value, name, math.nextafter(0, 1), math.nextafter(1, 0), takes)


def _range(low: float, high: float) -> str:
    if low == -math.inf:
        return "" if high == math.inf else f" up to {high:,}"
    return f" from {low:,} up" if high == math.inf else f" from {low:,} to {high:,}"


def positive(values: float | Iterable[float], name: str) -> list[float]:
    """An argument that takes one positive number or several, as a list."""
    try:
        given = np.atleast_1d(np.asarray(values if np.isscalar(values) else list(values), dtype=float))  # type: ignore[arg-type]
    except (TypeError, ValueError):
        given = np.array([])
    if given.ndim != 1 or not len(given) or not (np.isfinite(given) & (given > 0)).all():
        raise InputError(f"{name} is {values!r}; it takes positive numbers")
    return given.tolist()


def optional(values: Numbers | None, name: str) -> list[float]:
    """As `positive`, with NaN for an argument that was left out."""
    return [np.nan] if values is None else positive(values, name)


def one(value: Numbers, name: str) -> float:
    given = positive(value, name)
    if len(given) > 1:
        raise InputError(f"{name} is {value!r}; it takes one positive number")
    return given[0]


def choice(value: object, name: str, known: Iterable[str]) -> str:
    known = list(known)
    if not isinstance(value, str) or value not in known:
        raise InputError(f"{name} is {value!r}; it takes one of: {', '.join(known)}")
    return value


def names(values: Names, name: str) -> list[str]:
    """An argument that takes one name or several, as a list."""
    given = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else [values]
    if not given or not all(isinstance(value, str) for value in given):
        raise InputError(f"{name} is {values!r}; it takes a name or a list of names")
    return given


def budgets(budget: Numbers | None, frames: Numbers | None, config: str, unit: str) -> list[float]:
    """The budgets that were asked for, checked against a configuration's unit; empty for none."""
    if budget is not None and frames is not None:
        raise InputError("give budget= or frames=, not both")
    if frames is not None:
        if unit != "frames":
            kind = "as fractions" if unit == "fraction" else f"in {unit}"
            raise InputError(f"{config} has budgets {kind}; give budget=, not frames=")
        values = positive(frames, "frames")
        if min(values) < 1:
            raise InputError(f"frames is {frames!r}; it takes counts of 1 or more")
        return values
    values = [] if budget is None else positive(budget, "budget")
    if unit == "fraction" and any(value > 1 for value in values):
        raise InputError(f"{config} has budgets as fractions; give budget= a number in (0, 1]")
    if unit == "frames" and any(value <= 1 for value in values):  # budget=1 would mean the whole video
        raise InputError(f"{config} has budgets in frames; give frames= a count")
    return values
