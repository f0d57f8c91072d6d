"""A table's budgets and their unit: a fraction, frames, or anything that the user names."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import categorical
from bayeslaw.reading.names import missing, plain
from bayeslaw.reading.raw import Raw, count, quote
from bayeslaw.reading.settings import DISPLACED, LABEL
from bayeslaw.reading.values import Numbers

_SPELLINGS = {"frames": "frames", "frame": "frames", "fraction": "fraction"}
_OTHER_BUDGETS = re.compile(r"token|cache|kv|fps|seconds|memory|pixels|resolution|budget|_size")


def unit_name(text: str) -> str:
    return _SPELLINGS.get(text.strip().lower(), text.strip())


def suggest_unit(headings: list[str]) -> str:
    """The end of a message, where one of these columns looks like a budget of another kind."""
    for heading in headings:
        if _OTHER_BUDGETS.search(plain(heading)):
            return (
                f"; if {quote(heading)} is the budget, say so with --unit {plain(heading)} (unit= in Python)"
            )
    return ""


def read_budgets(
    raw: Raw, numbers: Numbers, frames: float | None, unit: str | None
) -> dict[str, np.ndarray | pd.Series]:
    """The columns `budget`, `unit` and perhaps `setting`. `frames` and `unit` are the user's options."""
    if "budget" not in raw.frame and "frames" not in raw.frame:
        return {} if raw.run else _given(raw, frames, unit)  # a run's is settled with the rest of its sweep
    budget, units = _from_columns(raw, numbers, unit)
    if frames is not None and not raw.run:
        other = (~categorical.among(units, ["frames"]) | (budget != frames)).sum()
        message = f"has its own budget, which was used in place of the {count(int(frames), 'frame')} given"
        raw.note("frames-ignored", other, message, "warn")
    return {"budget": budget, "unit": units, **_setting(raw, numbers)}


def _from_columns(raw: Raw, numbers: Numbers, unit: str | None) -> tuple[np.ndarray, pd.Series]:
    frame = raw.frame
    name = "budget" if "budget" in frame else "frames"
    column, units = frame[name], _units(raw, unit)
    budget = numbers(name, "share" if categorical.among(units, ["fraction"]).any() else "frames")
    if name == "budget" and "frames" in frame:
        unknown = np.isnan(budget)
        both = (~unknown & ~categorical.blank(frame["frames"])).sum()
        raw.note("two-budgets", both, "has budget and frames; budget is used (--unit frames swaps)")
        if unknown.any():
            budget = np.where(unknown, numbers("frames", "frames"), budget)
            units = categorical.pairwise(units, column, lambda own, cell: own if cell else "frames")
    raw.refuse(np.isnan(budget), "the budget is missing")
    raw.refuse(budget < 0, f"{name} {{}} is negative", column)
    cause = (
        "budget {} is above 1; write a percentage with %, or say what it counts, "
        "as with --unit frames or --unit tokens (unit= in Python)"
    )
    raw.refuse(categorical.among(units, ["fraction"]) & (budget > 1), cause, column)
    cause = (
        "{} is less than one frame; for fractions use --column budget=HEADING, and for a rate add --unit fps"
    )
    raw.refuse(categorical.among(units, ["frames"]) & (budget > 0) & (budget < 1), cause, column)
    return budget, units


def _units(raw: Raw, unit: str | None) -> pd.Series:
    frame = raw.frame
    if "budget" not in frame:
        if unit not in (None, "frames"):
            raise InputError(missing(raw, f"the budget in {unit}", "budget"))
        return categorical.constant("frames", frame.index)
    if "unit" in frame and not (unit and plain(raw.found.get("budget", "")) == plain(unit)):
        units = categorical.relabel(frame["unit"], unit_name)
        raw.refuse(categorical.blank(units), "the unit is missing")
        if unit:
            cause = f"its unit is {{}}, and it has no column named {quote(unit)}"
            raw.refuse(~categorical.among(units, [unit]), cause, units)
        return units
    if unit:
        return categorical.constant(unit, frame.index)
    counted = ("f", "frame", "frames")
    return categorical.relabel(
        frame["budget"], lambda label: "frames" if label.lower().endswith(counted) else "fraction"
    )


def _setting(raw: Raw, numbers: Numbers) -> dict[str, np.ndarray | pd.Series]:
    """What may tell each row's run. A `setting` that holds no numbers is a label."""
    clues: dict[str, np.ndarray | pd.Series] = {}
    with suppress(InputError):
        if DISPLACED in raw.frame:
            clues[DISPLACED] = numbers(DISPLACED, "share")
    if "setting" in raw.frame:
        try:
            clues["setting"] = numbers("setting", "frames")
        except InputError:
            clues[LABEL] = raw.frame["setting"]
    return clues


def _given(raw: Raw, frames: float | None, unit: str | None) -> dict[str, np.ndarray | pd.Series]:
    if unit not in (None, "frames") and frames != 0:
        raise InputError(missing(raw, f"the budget in {unit}", "budget"))
    if frames is None:
        how = f"--frames N or --frames {raw.path or 'PATH'}=N (frames= in Python)"
        lacking = missing(raw, "the budget or frames", "frames")
        raise InputError(f"{lacking}, or give {how}{suggest_unit(raw.headings)}")
    units = categorical.constant(unit or "frames", raw.frame.index)
    return {"budget": np.full(len(raw.frame), frames), "unit": units}
