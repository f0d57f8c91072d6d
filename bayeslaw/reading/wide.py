"""Tables with one column per budget."""

import re

import numpy as np
import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading.names import plain
from bayeslaw.reading.raw import Part, some
from bayeslaw.reading.values import MISSING, number

_HEADING = re.compile(
    r"(?P<outcome>(?:is_)?correct|acc(?:uracy)?|score|pred(?:iction)?)?[\s_@=(-]*"
    r"(?:(?:n|num|max)?_?(?P<before>frames?|f)|(?P<budget>budget|b))?[\s_@=-]*"
    r"(?P<value>\d{0,6}[.,]?\d{1,18})[\s_-]*(?:(?P<percent>%|pct)|(?P<after>frames?|f)(?:_\w+)?)?\)?"
)


def _budget_in(heading: str, unit: str | None) -> tuple[float, str | None] | None:
    """The budget that a heading such as "16f" or "10%" names, and its unit.

    That is "" for a bare number, and None where the number may be no budget at all, as in "acc224".
    """
    text = heading.lower()
    if unit not in (None, "frames", "fraction"):
        text = text.replace(str(unit).lower(), "").strip(" _-")
    if not (match := _HEADING.fullmatch(text)):
        return None
    value = number(match["value"].replace(",", "."), "share", factor=0.01 if match["percent"] else 1)
    if match["percent"] or match["before"] or match["after"]:
        return value, "fraction" if match["percent"] else "frames"
    return value, unit or (None if match["outcome"] and not match["budget"] and value > 1 else "")


def melt(part: Part, unit: str | None) -> None:
    """Give each budget's cell a row of its own, if the table has two or more such columns."""
    budgets = {name: budget for name in part.headings if (budget := _budget_in(name, unit))}
    if len(budgets) < 2:
        return
    if any(stated is None for _, stated in budgets.values()):
        cure = "if budgets, say so with --unit frames or --unit pixels; if not, give --column correct=HEADING"
        raise InputError(f"{part.origin}: what are the numbers in the headings {some(budgets, 8)}? {cure}")
    if len({value for value, _ in budgets.values()}) < len(budgets):
        raise InputError(f"{part.origin}: {some(budgets, 8)} name a budget twice; keep one column for each")
    frames = max(value for value, _ in budgets.values()) > 1
    units = [stated or ("frames" if frames else "fraction") for _, stated in budgets.values()]
    names = [f".{plain(heading)}" for heading in budgets]
    cells = pd.concat([part.frame[name] for name in names])
    others = part.frame.drop(columns=[*names, "correct", "accuracy", "prediction"], errors="ignore")
    rows = zip(budgets.values(), units, strict=True)
    part.frame = pd.concat([others.assign(budget=repr(value), unit=unit) for (value, _), unit in rows])
    part.frame[_outcome(part, cells)] = cells.array
    part.note("wide", len(cells), f"the columns {some(budgets, 8)} were read as budgets, in {units[0]}")
    part.drop(cells.str.lower().isin(MISSING), "empty-cells", "took {} with an empty cell as not run")


def _outcome(part: Part, values: pd.Series) -> str:
    """What the cells hold."""
    filled = [label for label in values.unique() if label.lower() not in MISSING]
    counts = np.array([number(label, "count") for label in filled])
    if filled and np.isnan(counts).mean() > 0.5 and np.isnan([number(at, "share") for at in filled]).any():
        return "prediction"
    if "question" in part.frame or "video" in part.frame:
        return "correct"
    if "trials" in part.frame and (counts % 1 == 0).all():
        if (counts > 100).any():
            return "correct"
        if (part.frame["trials"] != "100").any():
            cure = "write percentages with %, or give each budget a row with `correct` and `trials`"
            raise InputError(f"{part.origin}: the cells could be counts or percentages; {cure}")
    return "accuracy"
