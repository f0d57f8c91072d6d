"""What a design costs besides its calls: frames, or whatever its budgets count."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bayeslaw.core.law import Array
from bayeslaw.errors import InputError
from bayeslaw.planning import sheet

CALLS = "calls"


def currency(unit: str) -> str:
    """What budgets in this unit add up to. Shares and rates of a video's frames add up to frames."""
    return "frames" if unit in ("fraction", "fps") else unit


def column(cost: str) -> str:
    """The column of a plan's table that holds a cost."""
    return CALLS if cost == CALLS else f"total_{cost}"


def of_items(items: pd.DataFrame, budgets: Sequence[float], unit: str, fps: float) -> Array:
    """What one draw of each item costs over all the budgets. NaN where that needs a time that is unknown."""
    if unit == "fraction":
        return sheet.frame_counts(sheet.frames_before(items, fps), budgets, unit).sum(axis=1)
    if unit == "fps":
        return sum((sheet.frames_before(items, rate) for rate in budgets), np.zeros(len(items)))
    return np.full(len(items), float(sum(budgets)))


def check(cost: str, items: pd.DataFrame, unit: str) -> None:
    if cost not in (CALLS, currency(unit)):
        raise InputError(f"cost is {cost!r}; these budgets can be counted in {CALLS} or {currency(unit)}")
    if cost != CALLS and np.isnan(of_items(items, [1], unit, 1)).any():
        raise InputError(f"a cost in frames needs {sheet.NEEDED_TIMES}")
