"""Numbers, times and truth values as people write them."""

import math
import re
import unicodedata
from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayeslaw.reading import categorical
from bayeslaw.reading.names import SECONDS, TIMES
from bayeslaw.reading.raw import Raw

MISSING = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "-", "–", "—"])
# Spreadsheets write TRUE and FALSE in their user's language.
TRUTH = {
    **dict.fromkeys(["true", "t", "yes", "y", "correct", "right", "pass", "✓", "✔"], 1.0),
    **dict.fromkeys(["wahr", "vrai", "verdadero", "vero", "verdadeiro", "waar"], 1.0),
    **dict.fromkeys(["false", "f", "no", "n", "incorrect", "wrong", "fail", "✗", "✘"], 0.0),
    **dict.fromkeys(["falsch", "faux", "falso", "onwaar"], 0.0),
}
_SUFFIXES = {
    "time": SECONDS,
    "share": {"%": 0.01},
    "frames": {"f": 1.0, "frame": 1.0, "frames": 1.0},
    "count": {},
    "score": {"%": 0.01},
}
_FAULTS = {
    "time": "neither seconds nor mm:ss",
    "correct": "neither right nor wrong (1 or 0, true or false, yes or no)",
}
_NUMBER = re.compile(r"([+-]?[\d.,][\d.,'’\s]{0,40}?(?:e[+-]?\d{1,3})?)\s?([a-z%]*)")
_CLOCK = re.compile(r"(?:(\d{1,6}):)?(\d{1,6}):([0-5]\d(?:[.,]\d+)?)")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # a thousand, or three decimals
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}(?:[.,'’\s]\d{3})+")


def _digits(label: str) -> str:
    found = _NUMBER.fullmatch(label.lower())
    return found[1].strip() if found else ""


def _decimal_mark(digits: str) -> str:
    """The decimal mark that a number proves, or "" if it proves none."""
    marks = [character for character in digits if character in ".,"]
    if not marks or _EITHER.fullmatch(digits):
        return ""
    return marks[-1] if marks.count(marks[-1]) == 1 else {".": ",", ",": "."}[marks[-1]]


def _marks(columns: Iterable[pd.Series]) -> set[str]:
    return {_decimal_mark(_digits(label)) for column in columns for label in categorical.labels(column)} - {
        ""
    }


def number(label: str, kind: str, mark: str = "", factor: float = 1.0) -> float:
    """One value, or NaN. `factor` applies where the value names no unit of its own."""
    label = unicodedata.normalize("NFKC", label).lower()
    if kind in ("count", "score") and label in TRUTH:
        return TRUTH[label]
    if kind == "time" and (clock := _CLOCK.fullmatch(label)):
        return 3600 * int(clock[1] or 0) + 60 * int(clock[2]) + float(clock[3].replace(",", "."))
    if kind == "share" and (ratio := re.fullmatch(r"(\d{1,9}) ?/ ?([1-9]\d{0,8})", label)):
        return int(ratio[1]) / int(ratio[2])
    found = _NUMBER.fullmatch(label)
    if not found or (found[2] and found[2] not in _SUFFIXES[kind]):
        return math.nan
    digits = found[1].strip()
    whole, _, decimals = digits.partition(_decimal_mark(digits) or mark or ".")
    if _GROUPED.fullmatch(whole):
        whole = re.sub(r"[.,'’\s]", "", whole)
    try:
        value = float(f"{whole}.{decimals}" if decimals else whole)
    except ValueError:
        return math.nan
    factor = _SUFFIXES[kind].get(found[2], factor)
    # Rounded so that 7% and 0.07 are the same budget.
    return value if factor == 1 else float(f"{value * factor:.15g}")


class Numbers:
    """Reads the numeric columns of one table, which share a decimal mark."""

    def __init__(self, raw: Raw, factors: Mapping[str, float]) -> None:
        self.raw, self.factors = raw, factors
        self.measures = [raw.frame[name] for name in ("budget", "accuracy", *TIMES) if name in raw.frame]
        commas = any(at.cat.categories.str.fullmatch(r"[\d.]+,\d+ ?%?").any() for at in self.measures)
        self.points = not (commas or raw.semicolons)  # a point is then a decimal mark wherever it stands

    def __call__(self, name: str, kind: str) -> np.ndarray:
        """A column's values, with NaN where it is empty or absent. Anything else is refused."""
        if name not in self.raw.frame:
            return np.full(len(self.raw.frame), np.nan)
        column = self.raw.frame[name]
        values = self._plain(name)
        if values is None:
            mark, factor = self._mark(name, kind), self.factors.get(name, 1.0)
            values = categorical.each(column, lambda label: number(label, kind, mark, factor))
            if kind == "time":
                self._check_clock(name, values)
        if not np.isfinite(values).all():
            written = categorical.each(column, lambda label: label.lower() not in MISSING, bool)
            fault = _FAULTS.get(name) or _FAULTS.get(kind, "not a number")
            self.raw.refuse(~np.isfinite(values) & written, f"{name} {{}} is {fault}", column)
        return values

    def positive(self, name: str, kind: str) -> np.ndarray:
        values = self(name, kind)
        self.raw.refuse(values <= 0, f"{name} {{}} is not positive", self.raw.frame.get(name))
        return values

    def with_points(self, column: pd.Series) -> pd.Series:
        """A column that stays text, with its decimal commas, if it has any, as points."""
        texts = column.cat.categories
        if not texts.str.contains(",", regex=False).any() or _marks([column]) != {","}:
            return column
        if not texts.str.fullmatch(r"(-?\d+(,\d+)?)?").all():
            return column
        return categorical.relabel(column, lambda label: label.replace(",", "."))

    def _plain(self, name: str) -> np.ndarray | None:
        """The quick way, for a column that a program wrote."""
        if not self.points or self.factors.get(name, 1.0) != 1:
            return None
        column = self.raw.frame[name]
        texts = pa.array(column.cat.categories)
        try:
            distinct = pc.if_else(pc.equal(texts, ""), "nan", texts).cast(pa.float64())
        except pa.ArrowInvalid:
            return None
        return distinct.to_numpy()[categorical.codes(column)]

    def _mark(self, name: str, kind: str) -> str:
        """The decimal mark, where a value such as 1,234 needs it to be known."""
        column = self.raw.frame[name]
        unclear = [label for label in categorical.labels(column) if _EITHER.fullmatch(_digits(label))]
        if not unclear:
            return ""
        used = {"," if "," in label else "." for label in unclear}
        if (kind == "share" or (kind == "score" and "trials" not in self.raw.frame)) and len(
            used
        ) == 1:  # never as much as a thousand
            return used.pop()
        marks = _marks([column]) or _marks(self.measures)
        if len(marks) == 1:
            return marks.pop()
        if used == {"."} and not self.raw.semicolons:
            return "."
        if kind in ("count", "frames", "score") and len(used) == 1:  # never has decimals
            return "." if used == {","} else ","
        cause = f"{name} {{}} could have a decimal mark or a thousands mark; save it without thousands marks"
        self.raw.refuse(
            categorical.among(column, unclear), f"{cause} and with other than three decimals", column
        )
        return ""

    def _check_clock(self, name: str, values: np.ndarray) -> None:
        """A spreadsheet takes a typed 12:30 for hours and minutes, and saves 12:30:00."""
        column = self.raw.frame[name]
        clocks = [_CLOCK.fullmatch(label) for label in categorical.labels(column) if label]
        if all(clock and clock[1] for clock in clocks) and not (values % 60 > 0).any():
            cause = f"{name} {{}} may be mm:ss that a spreadsheet took for hours; give it in seconds"
            self.raw.refuse(values > 3 * 3600, cause, column)
