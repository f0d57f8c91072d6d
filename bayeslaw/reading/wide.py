"""Tables with one column per budget."""

import re

import numpy as np
import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import categorical
from bayeslaw.reading.raw import Raw, count, some
from bayeslaw.reading.values import MISSING, number

_HEADING = re.compile(
    r"(?P<outcome>(?:is_)?correct|acc(?:uracy)?|score|pred(?:iction)?)?[\s_@=(-]*"
    r"(?:(?:n|num|max)?_?(?P<before>frames?|f)|(?P<budget>budget|b))?[\s_@=-]*"
    r"(?P<value>\d{0,6}[.,]?\d{1,18})[\s_-]*(?:(?P<percent>%|pct)|(?P<after>frames?|f)(?:_\w+)?)?\)?"
)


def budget_in(heading: str, unit: str | None) -> tuple[float, str | None] | None:
    """The budget that a heading such as "16f" or "10%" names, and its unit.

    That is "" for a bare number, and None where the number may be no budget at all, as in "acc224".
    """
    text = heading.lower()
    if unit not in (None, "frames", "fraction"):
        text = text.replace(str(unit).lower(), "").strip(" _-")
    if not (found := _HEADING.fullmatch(text)):
        return None
    value = number(found["value"].replace(",", "."), "share", factor=0.01 if found["percent"] else 1)
    if found["percent"] or found["before"] or found["after"]:
        return value, "fraction" if found["percent"] else "frames"
    return value, unit or (None if found["outcome"] and not found["budget"] and value > 1 else "")


def melt(raw: Raw, unit: str | None) -> None:
    """Give each budget's cell a row of its own, if the table has two or more such columns."""
    budgets = {heading: found for heading in raw.frame if (found := budget_in(str(heading), unit))}
    if len(budgets) < 2:
        return
    if any(own is None for _, own in budgets.values()):
        raise InputError(
            f"{raw.origin}: what are the numbers in the headings {some(budgets, 8)}? If they are budgets, "
            "say so with --unit frames, --unit pixels or another name (unit= in Python); if not, choose one "
            "outcome with --column correct=HEADING"
        )
    if len({value for value, _ in budgets.values()}) < len(budgets):
        raise InputError(
            f"{raw.origin}: the columns {some(budgets, 8)} name a budget twice; keep one of each"
        )
    frames = max(value for value, _ in budgets.values()) > 1
    units = [own or ("frames" if frames else "fraction") for _, own in budgets.values()]
    values = categorical.stack([raw.frame[heading] for heading in budgets])
    outcome = _outcome(raw, values)
    rows = len(raw.frame)
    which = np.repeat(np.arange(len(budgets)), rows)
    frame = raw.frame.drop(columns=[*budgets, "correct", "accuracy", "prediction"], errors="ignore")
    frame = frame.iloc[np.tile(np.arange(rows), len(budgets))].copy()
    amounts = [repr(value) for value, _ in budgets.values()]
    frame["budget"] = categorical.from_codes(which, amounts, frame.index).array
    frame["unit"] = categorical.from_codes(which, units, frame.index).array
    frame[outcome] = values.array
    raw.frame = frame
    raw.note("wide", len(frame), f"the columns {some(budgets, 8)} were read as budgets, in {units[0]}")
    empty = categorical.each(values, lambda label: label.lower() in MISSING, bool)
    raw.note("empty-cells", empty.sum(), f"{count(empty.sum(), 'empty cell')} taken as not run", "warn")
    raw.drop(empty)


def _outcome(raw: Raw, values: pd.Series) -> str:
    """What the cells hold."""
    filled = [label for label in categorical.labels(values) if label.lower() not in MISSING]
    counts = np.array([number(label, "count") for label in filled])
    if filled and np.isnan(counts).mean() > 0.5 and np.isnan([number(at, "share") for at in filled]).any():
        return "prediction"
    if "question" in raw.frame or "video" in raw.frame:
        return "correct"
    if "trials" in raw.frame and (counts % 1 == 0).all():
        if (counts > 100).any():
            return "correct"
        if categorical.labels(raw.frame["trials"]) != ["100"]:
            raise InputError(
                f"{raw.origin}: the cells could be counts or percentages; write percentages with %, "
                "or give each budget a row with `correct` and `trials`"
            )
    return "accuracy"
