"""Budgets at which two configurations meet, read from their paired gap along a grid of budgets."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.analysis import accuracy, shared
from bayeslaw.core import wording
from bayeslaw.core.draws import Value
from bayeslaw.core.law import Array
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.runner import Fitter

_POINTS = 161
_REACH = 100  # the grid goes this many times past the budgets that were run


def match(
    fitter: Fitter, fits: Sequence[Fit], budget: float, distance: float | None, level: float
) -> pd.DataFrame:
    """The least budget at which A's law reaches B's accuracy at `budget`."""
    shared.same_unit(fits)
    answers = accuracy.answers_at(fits[1], budget) if distance is None else None
    (a, b), paired, rows_used = accuracy.on_shared_questions(fitter, fits, [None, answers])
    assert isinstance(a, Fit)
    goal = accuracy.predicted(b, budget, distance) if isinstance(b, Fit) else accuracy.observed(fits[1], b)
    grid, unit = _grid([a]), a.form.unit
    own = _along(a, grid, distance)
    rows = []
    for method, target in goal.values.items():
        mine, theirs = shared.coupled([own.values[method], target], paired, fitter.settings.seed)
        gap = Value(mine.estimate - theirs.estimate, (mine.draws.T - theirs.draws).T)
        low, high = gap.interval(level)
        found = [_first(grid, curve) for curve in (gap.estimate, high, low)]
        draws = gap.draws[~np.isnan(gap.draws).any(axis=-1)] if gap.draws.size else gap.draws
        never = float((draws < 0).mean(axis=0).min()) if draws.size else np.nan
        claim = f"needs {_budget(found[0], unit)}" if found[0] < np.inf else "is not expected"
        words = f"{a.config} {claim} to match {fits[1].config} at {_budget(budget, unit)}"
        far = goal.extrapolated or accuracy.outside(a, found[0], distance)
        note = wording.notes(own.notes[method], goal.notes[method])
        row = _row(fits, method, "match", distance, found, far, note, words, rows_used, level)
        rows.append(row | {"p_never": never})
    return pd.DataFrame(rows)


def crossing(fitter: Fitter, fits: Sequence[Fit], distance: float | None, level: float) -> pd.DataFrame:
    """The budget at which two laws give the same accuracy. The interval is where the gap's includes 0."""
    common = shared.overlap(fits)
    fits = fitter.refit(fits, common.samples)
    grid = _grid(fits)
    sides = [_along(fit, grid, distance) for fit in fits]
    rows = []
    for method in fits[0].laws:
        a, b = shared.coupled([side.values[method] for side in sides], common.paired, fitter.settings.seed)
        found, words = [np.nan] * 3, ""
        if np.isfinite(a.estimate + b.estimate).all():
            gap, centre = a - b, np.searchsorted(grid, np.sqrt(np.prod(fits[0].form.ranges["budget"])))
            rising = gap.estimate[centre + 1] >= gap.estimate[centre]
            low, high = gap.interval(level)
            curves = (gap.estimate, high, low) if rising else (-gap.estimate, -low, -high)
            found = _hull(grid, *curves)
            ahead = fits[0 if rising else 1].config
            words = f"The curves of {fits[0].config} and {fits[1].config} " + (
                f"cross at {_budget(found[0], fits[0].form.unit)}, above which {ahead} leads"
                if 0 < found[0] < np.inf
                else "do not cross within reach"
            )
        far = accuracy.outside(fits[0], found[0], distance)
        note = wording.notes(*(side.notes[method] for side in sides))
        rows.append(_row(fits, method, "crossing", distance, found, far, note, words, common.rows, level))
    return pd.DataFrame(rows)


def _grid(fits: Sequence[Fit]) -> Array:
    low, high = fits[0].form.ranges["budget"]
    fraction = fits[0].form.unit == "fraction"
    return np.geomspace(max(low / _REACH, 0 if fraction else 1), 1 if fraction else high * _REACH, _POINTS)


def _along(fit: Fit, grid: Array, distance: float | None) -> accuracy.Accuracy:
    at = accuracy.curve(fit, distance)
    return accuracy.lawful(fit, lambda coefficients: at(coefficients, grid), None, distance)


def _first(grid: Array, curve: Array) -> float:
    """Where a curve first reaches 0: at 0 if it starts there, and at infinity if it never does."""
    if np.isnan(curve).any():
        return np.nan
    if not (curve >= 0).any():
        return np.inf
    k = int((curve >= 0).argmax())
    return float(10 ** np.interp(0, curve[k - 1 : k + 1], np.log10(grid[k - 1 : k + 1]))) if k else 0.0


def _hull(grid: Array, middle: Array, high: Array, low: Array) -> list[float]:
    """A rising gap's root, and the least and greatest budgets at which its interval includes 0."""
    with np.errstate(divide="ignore"):
        last = float(1 / np.float64(_first(1 / grid[::-1], -np.flip(low))))
    return [_first(grid, middle), _first(grid, high), last]


def _budget(value: float, unit: str) -> str:
    return wording.budgets([float(f"{value:.3g}")], unit) if value > 0 else "next to no frames"


def _row(
    fits: Sequence[Fit],
    method: str,
    name: str,
    distance: float | None,
    found: list[float],
    far: bool,
    note: str,
    words: str,
    rows_used: str,
    level: float,
) -> dict[str, Any]:
    estimate, lower, upper = found
    bounds = "no interval" if np.isnan(lower) else f"{lower:.3g} to {upper:.3g}".replace("inf", "∞")
    sentence = (
        f"{words}{wording.at_distance(distance or np.nan)} ({bounds}{'; extrapolated' * far}). "
        f"{level:.0%} interval, from the fitted law on {rows_used}."
    )
    return (
        {"a": fits[0].config, "b": fits[1].config, "method": method, "quantity": name}
        | {"distance": distance or np.nan, "estimate": estimate, "lower": lower, "upper": upper}
        | {"extrapolated": far, "note": note}
        | {"sentence": f"Not estimable: {note}." if np.isnan(estimate) else sentence}
    )
