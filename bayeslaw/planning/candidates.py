"""The designs that a plan compares."""

from typing import Any

import numpy as np
from pandas.api.types import is_list_like

from bayeslaw.core import arguments
from bayeslaw.core.law import SAME, Array
from bayeslaw.errors import InputError
from bayeslaw.fits.fit import Fit
from bayeslaw.reading.names import plain

LIMITS = {
    "videos": 20_000,
    "questions": 1_000,
    "draws": 100,
    "distances": 20,
    "budgets": 40,
    "pairs of a budget set and a number of questions": 50,
    "designs": 2_000,
}
LEAST_SPAN = 4  # the greatest budget over the least: two doublings, the fewest that can bend

Budgets = tuple[float, ...]


def check(count: int, what: str) -> None:
    if count > LIMITS[what]:
        raise InputError(f"{count:,} {what} is over a plan's limit of {LIMITS[what]:,}")


def counts(values: Any, name: str, least: int = 1) -> list[int]:
    """An argument that takes one count or several, as a rising list; empty for None."""
    if values is None:
        return []
    listed = [round(value) if value % 1 == 0 else value for value in arguments.positive(values, name)]
    return sorted({arguments.whole(value, name, least, LIMITS[name]) for value in listed})


def budget_sets(budgets: Any, frames: Any, unit: Any, pilot: Fit | None) -> tuple[list[Budgets], str]:
    """The sets of budgets that were given, if any, and their unit."""
    if budgets is not None and frames is not None:
        raise InputError("give budgets= or frames=, not both")
    if unit is not None and (not isinstance(unit, str) or (unit := plain(unit)) in ("", "calls")):
        raise InputError("unit takes the name of what a budget counts, such as tokens")
    if frames is not None and unit not in (None, "frames"):
        raise InputError(f"give budgets in {unit} as budgets=, not frames=")
    given, name, stated = (budgets, "budgets", unit) if frames is None else (frames, "frames", "frames")
    unit = pilot.form.unit if pilot else stated or "fraction"
    if stated not in (None, unit):
        raise InputError(f"the pilot's budgets are in another unit: {unit}, not {stated}")
    if given is None:
        if not pilot and unit != "fraction":
            raise InputError(f"with no pilot, give the budgets in {unit} (budgets=, --budgets)")
        return [], unit
    if unit == "frames" and not stated:
        raise InputError("the pilot's budgets are in another unit; give frames, not budgets")
    given = list(given) if is_list_like(given) else [given]
    nested = given if given and all(map(is_list_like, given)) else [given]
    sets = [tuple(sorted(set(arguments.positive(one, name)))) for one in nested]
    for one in sets:
        if unit == "fraction" and one[-1] > 1:
            raise InputError(f"budget {one[-1]:g} is above 1; give frames=, or name the unit with unit=")
        if unit == "frames" and any(value != round(value) for value in one):
            raise InputError(f"frames is {list(one)}; it takes whole numbers")
    check(len(set().union(*sets)), "budgets")
    return list(dict.fromkeys(sets)), unit


def default_sets(known: Array, best: float | None) -> list[Budgets]:
    """Three, five and all of the pilot's or the paper's budgets. They share a range, on which α depends.

    Each has the pilot's best budget: without it, a study would miss the peak that the pilot found.
    """
    if len(known) == 2:
        middle = float(np.sqrt(known.prod()))
        known = np.unique([*known, round(middle) if (known % 1 == 0).all() else float(f"{middle:.3g}")])
    sets = []
    for count in (3, 5):
        ideal = np.geomspace(known[0], known[-1], count)
        nearest = np.abs(np.log(ideal[:, None] / known)).round(9).argmin(axis=1)
        sets.append(tuple(np.unique(known[nearest]).tolist()))
    sets.append(tuple(known.tolist()))
    return list(dict.fromkeys(one if best is None else _with(one, best) for one in sets))


def _with(budgets: Budgets, best: float) -> Budgets:
    """The set with `best` in place of its nearest inner budget, or beside it if curvature needs that one."""
    if includes(budgets, best):
        return budgets
    nearest = min(budgets[1:-1], key=lambda budget: abs(np.log(budget / best)), default=None)
    swapped = tuple(sorted({*budgets, best} - {nearest}))  # type: ignore[type-var]
    return swapped if shows_curvature(swapped) else tuple(sorted({*budgets, best}))


def includes(budgets: Budgets, budget: float | None) -> bool:
    return budget is not None and any(budget / SAME <= one <= budget * SAME for one in budgets)


def shows_curvature(budgets: Budgets) -> bool:
    """Whether budgets span a factor of four, with one in the middle half of that span on a log scale."""
    span = budgets[-1] / budgets[0]
    positions = np.log(np.divide(budgets, budgets[0])) / np.log(span)
    return bool(span * SAME >= LEAST_SPAN and (np.abs(positions - 0.5) <= 0.25 + 1e-9).any())
