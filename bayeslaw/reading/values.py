"""Numbers, times and truth values as people write them."""

import math
import re
import unicodedata

import numpy as np

from bayeslaw.reading.names import SECONDS, TIMES, implied_factor
from bayeslaw.reading.raw import Part, each

MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "-", "–", "—"])
# Spreadsheets write TRUE and FALSE in their user's language.
TRUTH = {
    **dict.fromkeys(["true", "t", "yes", "y", "correct", "right", "pass", "✓", "✔"], 1.0),
    **dict.fromkeys(["wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar"], 1.0),
    **dict.fromkeys(["false", "f", "no", "n", "incorrect", "wrong", "fail", "✗", "✘"], 0.0),
    **dict.fromkeys(["falsch", "faux", "falso", "onwaar"], 0.0),
}
_SUFFIXES = {"time": SECONDS, "share": {"%": 0.01}, "score": {"%": 0.01}, "count": {}}
_SUFFIXES["frames"] = {"f": 1.0, "frame": 1.0, "frames": 1.0}
_FAULTS = {"time": "neither seconds nor mm:ss", "score": "neither right nor wrong (as 1 or no) nor a score"}
_NUMBER = re.compile(r"([+-]?[\d.,][\d.,'’\s]{0,40}?(?:e[+-]?\d{1,3})?)\s?([a-z%]*)")
_CLOCK = re.compile(r"(?:(\d{1,6}):)?(\d{1,6}):([0-5]\d(?:[.,]\d+)?)")
_EITHER = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"  # a thousand, or three decimals
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?:[.,'’\s]\d{3})+")


def _decimal_mark(digits: str) -> str:
    """The decimal mark that a number proves, or "" if it proves none."""
    marks = [character for character in digits if character in ".,"]
    if not marks or re.fullmatch(_EITHER, digits):
        return ""
    return marks[-1] if marks.count(marks[-1]) == 1 else {".": ",", ",": "."}[marks[-1]]


def number(text: str, kind: str, mark: str = ".", factor: float = 1.0) -> float:
    """One value, or NaN. `factor` applies where the value names no unit of its own."""
    if mark == "." and factor == 1 and "_" not in text:
        try:
            return float(text)
        except ValueError:
            pass
    text = unicodedata.normalize("NFKC", text).lower()
    if kind in ("count", "score") and text in TRUTH:
        return TRUTH[text]
    if kind == "time" and (clock := _CLOCK.fullmatch(text)):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
    if kind == "share" and (ratio := re.fullmatch(r"(\d{1,9}) ?/ ?([1-9]\d{0,8})", text)):
        return int(ratio[1]) / int(ratio[2])
    match = _NUMBER.fullmatch(text)
    if not match or (match[2] and match[2] not in _SUFFIXES[kind]):
        return math.nan
    whole, _, decimals = match[1].strip().partition(_decimal_mark(match[1].strip()) or mark)
    if _GROUPED.fullmatch(whole):
        whole = re.sub(r"[.,'’\s]", "", whole)
    try:
        value = float(f"{whole}.{decimals}" if decimals else whole)
    except ValueError:
        return math.nan
    factor = _SUFFIXES[kind].get(match[2], factor)
    # Rounded so that 7% and 0.07 are the same budget.
    return value if factor == 1 else float(f"{value * factor:.15g}")


def find_decimal_mark(part: Part) -> None:
    """A table's numbers share one mark, which a value such as 1,234 does not show by itself."""
    measures = [part.frame[at] for at in ("budget", "accuracy", "correct", *TIMES) if at in part.frame]
    if part.marks != "." or any(column.str.contains(",", regex=False).any() for column in measures):
        matches = (_NUMBER.fullmatch(text.lower()) for column in measures for text in column.unique())
        part.marks = "".join({_decimal_mark(match[1].strip()) for match in matches if match}) or ".,"


def numbers(part: Part, name: str, kind: str) -> np.ndarray:
    """A column's values, with NaN where it is empty or absent. Anything else is refused."""
    if name not in part.frame:
        return np.full(len(part.frame), np.nan)
    column, mark = part.frame[name], part.marks[0]
    if (len(part.marks) > 1 or kind == "share") and (unclear := column.str.match(rf"{_EITHER}\D*$")).any():
        comma = "," in column[unclear].iloc[0]
        cause = "could have a decimal mark or a thousands mark; save it with other than three decimals"
        part.refuse(unclear & (kind in ("time", "score")), f"{name} {{}} {cause}", column)
        mark = "," if comma == (kind == "share") else "."  # a share is no thousand, and a count is whole
    factor = implied_factor(name, part.heading_of.get(name, name))
    values = each(lambda text: number(text, kind, mark, factor), column)
    if not (finite := np.isfinite(values)).all():
        written = ~column.str.lower().isin(MISSING)
        part.refuse(~finite & written, f"{name} {{}} is {_FAULTS.get(kind, 'not a number')}", column)
    # A spreadsheet takes a typed 12:30 for hours and minutes, and saves 12:30:00.
    if kind == "time" and not (values % 60 > 0).any() and column.str.fullmatch(r"(\d+:\d+:[\d.,]+)?").all():
        cause = f"{name} {{}} may be mm:ss that a spreadsheet took for hours; give it in seconds"
        part.refuse(values > 3 * 3600, cause, column)
    return values
