"""Every cell is text until its column's meaning is known. Each distinct text is then parsed once."""

import datetime
import json
import unicodedata
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd


def cell_text(value: Any) -> str:
    """What a person would see in the cell; "" when it is missing."""
    if isinstance(value, str):
        # Lone surrogates are legal in JSON, and Arrow cannot hold them.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, list | tuple | dict | np.ndarray):
        return json.dumps(value, default=lambda part: part.tolist() if hasattr(part, "tolist") else str(part))
    if pd.isna(value):
        return ""
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    if isinstance(value, float | np.floating):
        # A whole number is an id or a count that a spreadsheet or a missing value turned into a float.
        return str(value).removesuffix(".0")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def as_text(column: pd.Series) -> pd.Series:
    if column.dtype == object or isinstance(column.dtype, pd.ArrowDtype):
        column = pd.Series([cell_text(value) for value in column.tolist()], column.index, "str")
    elif not isinstance(column.dtype, pd.StringDtype):
        column = relabel(cell_text, column)
    column = column.astype("str").fillna("").str.strip()
    # macOS writes an accent in a file's name as a second character.
    return column if column.str.isascii().all() else column.str.normalize("NFC").str.replace("\xa0", " ")


def each(function: Callable[[str], Any], column: pd.Series, dtype: type = float) -> np.ndarray:
    codes, distinct = pd.factorize(column)
    return np.array([function(text) for text in distinct.tolist()], dtype)[codes]


def relabel(function: Callable[..., str], *columns: pd.Series) -> pd.Series:
    """`function` of these columns, row by row, as text."""
    key = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        key = key * len(distinct) + codes
    _, first, codes = np.unique(key, return_index=True, return_inverse=True)
    texts = pd.array(list(map(function, *(column.array[first] for column in columns))), "str")
    return pd.Series(texts.take(codes), columns[0].index)


def joined(first: str, second: str) -> str:
    return f"{first}/{second}" if first and second else first or second


def respell(column: pd.Series, rarer: int = 1) -> pd.Series:
    """Give labels that differ only as typing makes them ("Short", "short.") their commonest spelling.

    A spelling is kept unless the commonest is at least `rarer` times as common.
    """
    counts = column.value_counts().to_dict()
    folded = {text: unicodedata.normalize("NFKC", str(text)).casefold().removesuffix(".") for text in counts}
    commonest = {folded[text]: text for text in sorted(counts, key=lambda text: (counts[text], text)) if text}
    usual = {text: commonest[folded[text]] for text in counts if text}
    strays = {text: to for text, to in usual.items() if text != to and rarer * counts[text] <= counts[to]}
    return column.replace(strays) if strays else column
