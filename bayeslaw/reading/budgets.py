"""A table's budgets and their unit: a fraction, frames, or anything that the user names."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from numbers import Real
from os.path import realpath
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading.names import DISPLACED, ColumnMap, plain
from bayeslaw.reading.raw import Part, quote, relabel, some
from bayeslaw.reading.settings import LABEL
from bayeslaw.reading.values import number, numbers

_SPELLINGS = {"frames": "frames", "frame": "frames", "fraction": "fraction"}
_REMOVED = re.compile(r"(?!.*(keep|kept|ret[ae]|layer)).*(compress|prun|drop|remov|spars|evict|reduc)")
_OTHER_BUDGETS = re.compile(r"token|cache|kv|fps|seconds|memory|pixels|resolution|budget|_size|keep|ratio\b")


def unit_name(text: str) -> str:
    return _SPELLINGS.get(text.strip().lower(), text.strip())


def suggest_unit(headings: Iterable[str]) -> str:
    """The end of a message, where one of these columns looks like a budget of another kind."""
    for heading in headings:
        if _REMOVED.match(name := plain(heading)):
            return f"; if {quote(heading)} is the share removed, say so with --column removed={name}"
        if _OTHER_BUDGETS.search(name):
            return f"; if {quote(heading)} is the budget, say so with --unit {name}"
    return ""


def check_direction(part: Part, name: str) -> None:
    """A share removed would turn the curve around, and its 0 would pass for a blind run."""
    if _REMOVED.match(plain(name)):
        raise InputError(
            f"{part.origin}: {quote(name)} seems to say how much was removed, so that more is less; give "
            f"--column removed={name} to take the share kept, or --column budget={name} if more is more"
        )


def give_budgets(parts: list[Part], frames: Any, budget: Any, names: ColumnMap) -> None:
    """Hand each part the budget that the user gave for the nearest path above it."""
    if not isinstance(budget, Mapping | None):
        raise InputError(f"budget is {budget!r:.60}; it takes a mapping such as {{'logs/full': 1}}")
    counts = {None: frames} if frames is not None and not isinstance(frames, Mapping) else frames
    given: dict[str | None, tuple[float, str | None]] = {}
    for values, unit in ((counts or {}, "frames"), (budget or {}, names.unit)):
        for path, value in values.items():
            amount = float(value) if isinstance(value, Real) and not isinstance(value, bool) else np.nan
            if not 0 <= amount < np.inf or (unit == "frames" and 0 < amount < 1):
                raise InputError(f"{value!r} is not a count of {unit or 'anything'}, so it is no budget")
            if amount and names.unit not in (None, unit):
                raise InputError(f"frames were given, but the unit is {names.unit}; use --budget PATH=VALUE")
            given[path and realpath(Path(path).expanduser())] = amount, names.unit or unit
    unused = {path for path in given if path}
    for part in parts:
        above = [*map(realpath, (part.path, *part.path.absolute().parents))] if part.path and given else []
        part.given = next((given[path] for path in above if path in given), None)
        unused -= set(above)
    if unused:
        raise InputError(f"a budget was given, but no results were read from {some(sorted(unused))}")
    # One count is meant for whatever records none. Only if everything does is it a correction.
    others = [part for part in parts if None in given and not part.given]
    rest = {part: names.recognised([*part.headings, *part.fields]) for part in others}
    recorded = [part for part, has in rest.items() if part.run.sampling.used or has & {"budget", "frames"}]
    lacking = any(has & {"question", "video"} for part, has in rest.items() if part not in recorded)
    for part in rest:
        if lacking and part in recorded:
            message = "kept its own budget, since the frames given are for the runs with none"
            part.note("frames-ignored", len(part.frame), f"{message}; --frames PATH=N overrides it", "warn")
        else:
            part.given = given[None]


def read_budgets(part: Part, names: ColumnMap) -> dict[str, np.ndarray | pd.Series]:
    """The columns `budget` and `unit`, and whatever may tell each row's run."""
    unit = names.unit
    if "budget" not in part.frame and "frames" not in part.frame:
        if part.run:  # settled with the rest of its sweep
            return {}
        unit = _from_outside(part, names)
    elif part.given and not part.run:
        other = numbers(part, "budget" if "budget" in part.frame else "frames", "frames") != part.given[0]
        message = f"has its own budget, which was used in place of the {part.given[0]:g} given"
        part.note("frames-ignored", other.sum(), message, "warn")
    frame, name = part.frame, "budget" if "budget" in part.frame else "frames"
    heading = part.heading_of.get(name, "")
    if removed := names.named(heading) == "removed":
        unit = unit or "kept"
    elif name == "budget" and name not in names.given:
        check_direction(part, heading)
    column, units = frame[name], _units(part, unit)
    budget = numbers(part, name, "share" if removed or (units == "fraction").any() else "frames")
    if removed:
        part.refuse(budget > 1, "the share removed, {}, is above 1; write a percentage with %", column)
        budget = (1 - budget).round(12)
    if name == "budget" and "frames" in frame:
        part.note("two-budgets", len(frame), "has budget and frames; budget is used (--unit frames swaps)")
    part.refuse(np.isnan(budget), "the budget is missing")
    part.refuse(budget < 0, f"{name} {{}} is negative", column)
    cause = "write a percentage with %, or say what it counts, as with --unit frames or --unit tokens"
    part.refuse((units == "fraction") & (budget > 1), f"budget {{}} is above 1; {cause}", column)
    cause = "is less than one frame; for fractions use --column budget=HEADING, and for a rate add --unit fps"
    part.refuse((units == "frames") & (budget > 0) & (budget < 1), f"{{}} {cause}", column)
    columns: dict[str, np.ndarray | pd.Series] = {"budget": budget, "unit": units}
    with suppress(InputError):
        columns[DISPLACED] = displaced = numbers(part, DISPLACED, "frames")
        budget[displaced == 0] = 0  # a run without frames is blind, whatever it cost
    try:
        columns["setting"] = numbers(part, "setting", "frames")
    except InputError:
        columns[LABEL] = frame["setting"]
    return columns


def _from_outside(part: Part, names: ColumnMap) -> str | None:
    """Add the budget that the user gave, or that the one unknown number in the path is. Return its unit."""
    spare = [name for name in part.fields if not names.meaning(name)]
    spare = [name for name in spare if number(part.fields[name], "frames") >= 0]
    if part.given:
        part.frame["budget"] = repr(part.given[0])
        return part.given[1]
    if len(spare) == 1 and not names.unit:
        part.frame["budget"], part.heading_of["budget"] = part.frame.pop(f".{plain(spare[0])}"), spare[0]
        return spare[0]
    lacking, path = part.lacks(f"the budget in {names.unit}", "budget"), part.path or "PATH"
    if names.unit not in (None, "frames"):
        raise InputError(f"{lacking}, or give --budget {path}=VALUE")
    cures = f"give --frames N or --frames {path}=N, or write a field in the path, as {{frames}} or {{keep}}"
    raise InputError(f"{part.lacks('the budget or frames', 'frames')}, {cures}{suggest_unit(part.headings)}")


def _units(part: Part, unit: str | None) -> pd.Series:
    frame = part.frame
    if "budget" not in frame:
        if unit not in (None, "frames"):
            raise InputError(part.lacks(f"the budget in {unit}", "budget"))
        unit = "frames"
    elif "unit" in frame and not (unit and plain(part.heading_of.get("budget", "")) == plain(unit)):
        units = relabel(unit_name, frame["unit"])
        part.refuse(units == "", "the unit is missing")
        cause = f"its unit is {{}}, and it has no column named {quote(unit)}"
        part.refuse((units != unit) & bool(unit), cause, units)
        return units
    if unit:
        return pd.Series(unit, frame.index, "str")
    counted = ("f", "frame", "frames")
    return relabel(lambda text: "frames" if text.lower().endswith(counted) else "fraction", frame["budget"])
