"""CSV that a spreadsheet opens without running any of it, and that reads back unchanged."""

import re
from pathlib import Path

import pandas as pd

from bayeslaw.core.files import write_text

# Text that a spreadsheet would take for a formula gets an apostrophe. So does such text behind
# apostrophes of its own, which makes the escape reversible.
_FORMULA = r"'*[=+\-@\t\r]"


def _escape(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and re.match(_FORMULA, value) else value


def unescape(texts: pd.Series) -> pd.Series:
    return texts.str.replace(f"^'({_FORMULA})", r"\1", regex=True)


def csv_text(frame: pd.DataFrame) -> str:
    """The table as CSV, without its index."""
    safe = frame.copy()
    for place, dtype in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(dtype):
            safe.isetitem(place, frame.iloc[:, place].map(_escape).array)
    # With CRLF between rows, a lone carriage return in a cell is quoted too.
    return safe.rename(columns=_escape).to_csv(index=False, lineterminator="\r\n")


def write_csv(frame: pd.DataFrame, path: str | Path) -> Path:
    """Write the table atomically, as UTF-8."""
    return write_text(path, csv_text(frame))
