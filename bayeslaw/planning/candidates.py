"""The designs that a plan compares."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from bayeslaw.core import arguments
from bayeslaw.core.law import SAME, Array
from bayeslaw.design.sample import FEW_VIDEOS
from bayeslaw.errors import InputError
from bayeslaw.fits.fit import Fit
from bayeslaw.planning.pool import Pool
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
_LADDER = [round(step * 10**power) for power in range(1, 5) for step in (1, 1.5, 2, 3, 4, 5, 6, 8)]
_MOST_BY_DEFAULT = 2_000  # videos, where no benchmark says how many there are

Budgets = tuple[float, ...]


def check(count: int, what: str) -> None:
    if count > LIMITS[what]:
        raise InputError(f"{count:,} {what} is over a plan's limit of {LIMITS[what]:,}")


def counts(values: Any, name: str, least: int = 1) -> list[int]:
    """An argument that takes one count or several, as a rising list."""
    listed = [round(value) if value % 1 == 0 else value for value in arguments.positive(values, name)]
    return sorted({arguments.whole(value, name, least, LIMITS[name]) for value in listed})


def default_videos(pool: Pool) -> list[int]:
    at_hand = min(pool.videos, LIMITS["videos"])
    most = at_hand if pool.kind in ("annotations", "shape") else max(at_hand, _MOST_BY_DEFAULT)
    return sorted({at_hand, *(count for count in _LADDER if FEW_VIDEOS <= count <= most)})


def budget_sets(budgets: Any, frames: Any, unit: str) -> list[Budgets]:
    """The sets of budgets that were given, if any."""
    if budgets is None and frames is None:
        return []
    given, name = (budgets, "budgets") if frames is None else (frames, "frames")
    given = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    nested = given and all(isinstance(one, Iterable) and not isinstance(one, str) for one in given)
    sets = [tuple(sorted(set(arguments.positive(one, name)))) for one in (given if nested else [given])]
    for one in sets:
        if unit == "fraction" and one[-1] > 1:
            raise InputError(f"budget {one[-1]:g} is above 1; give frames=, or name the unit with unit=")
        if unit == "frames" and any(value != round(value) for value in one):
            raise InputError(f"frames is {list(one)}; it takes whole numbers")
    check(len(set().union(*sets)), "budgets")
    return list(dict.fromkeys(sets))


def unit_of(budgets: Any, frames: Any, unit: str | None, pilot: Fit | None) -> str:
    if budgets is not None and frames is not None:
        raise InputError("give budgets= or frames=, not both")
    if unit is not None:
        if not isinstance(unit, str) or not (unit := plain(unit)) or unit == "calls":
            raise InputError("unit takes the name of what a budget counts, such as tokens")
        if frames is not None and unit != "frames":
            raise InputError(f"give budgets in {unit} as budgets=, not frames=")
    elif frames is not None:
        unit = "frames"
    if pilot is None:
        if budgets is None and frames is None and unit not in (None, "fraction"):
            raise InputError(f"with no pilot, give the budgets in {unit} (budgets=, --budgets)")
        return unit or "fraction"
    if unit not in (None, pilot.form.unit):
        raise InputError(f"the pilot's budgets are in another unit: {pilot.form.unit}, not {unit}")
    if unit is None and budgets is not None and pilot.form.unit == "frames":
        raise InputError("the pilot's budgets are in another unit; give frames, not budgets")
    return pilot.form.unit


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
