"""Columns as categorical text, so that each distinct value is parsed once however many rows hold it."""

import datetime
import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd


def cell_text(value: Any) -> str:
    """What a person would see in the cell; "" when it is missing."""
    if isinstance(value, str):
        # Lone surrogates are legal in JSON, and Arrow cannot hold them.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, list | tuple | dict | np.ndarray):
        return json.dumps(value.tolist() if isinstance(value, np.ndarray) else value, default=str)
    if pd.isna(value):
        return ""
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    if isinstance(value, float | np.floating):
        # A whole number is an id or a count that a spreadsheet or a missing value turned into a float.
        return str(value).removesuffix(".0")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def from_codes(codes: np.ndarray, labels: Sequence[str] | pd.Index, index: pd.Index) -> pd.Series:
    """The column whose row i is `labels[codes[i]]`. Labels may repeat."""
    merged, distinct = pd.factorize(pd.Index(labels, dtype="str"))
    if len(distinct) < len(merged):
        codes = merged[codes]
    return pd.Series(pd.Categorical.from_codes(codes, distinct, validate=False), index=index)


def as_text(column: pd.Series) -> pd.Series:
    """Any column as categorical text without padding."""
    if column.dtype == object:
        column = pd.Series([cell_text(value) for value in column], index=column.index, dtype="str")
    if isinstance(column.dtype, pd.CategoricalDtype):
        codes, distinct = column.cat.codes.to_numpy(), column.cat.categories
    elif isinstance(column.dtype, pd.ArrowDtype):
        return as_text(column.astype(object))
    else:
        codes, distinct = pd.factorize(column)
    if not isinstance(distinct.dtype, pd.StringDtype):
        distinct = pd.Index([cell_text(value) for value in distinct.array], dtype="str")
    if (codes < 0).any():
        distinct = distinct.append(pd.Index([""], dtype="str"))
        codes = np.where(codes < 0, len(distinct) - 1, codes.astype(np.int64))
    return from_codes(codes, distinct.str.strip(), column.index)


def constant(value: str, index: pd.Index) -> pd.Series:
    return from_codes(np.zeros(len(index), np.int8), [value], index)


def labels(column: pd.Series) -> list[str]:
    return column.cat.categories.tolist()


def codes(column: pd.Series) -> np.ndarray:
    return column.cat.codes.to_numpy()


def each(column: pd.Series, function: Callable[[str], Any], dtype: type = float) -> np.ndarray:
    """`function` of every row."""
    return np.array([function(label) for label in labels(column)], dtype=dtype)[codes(column)]


def relabel(column: pd.Series, function: Callable[[str], str]) -> pd.Series:
    return from_codes(codes(column), [function(label) for label in labels(column)], column.index)


def among(column: pd.Series, values: Iterable[str]) -> np.ndarray:
    return column.cat.categories.isin(list(values))[codes(column)]


def blank(column: pd.Series) -> np.ndarray:
    return among(column, [""])


def pairwise(first: pd.Series, second: pd.Series, function: Callable[[str, str], str]) -> pd.Series:
    """`function` of two columns, row by row."""
    left, right = labels(first), labels(second)
    rows, pairs = pd.factorize(codes(first).astype(np.int64) * len(right) + codes(second))
    texts = [function(left[pair // len(right)], right[pair % len(right)]) for pair in pairs.tolist()]
    return from_codes(rows, texts, first.index)


def stack(columns: Sequence[pd.Series]) -> pd.Series:
    """Text columns end to end."""
    starts = np.cumsum([0, *(len(column.cat.categories) for column in columns)])
    joined = np.concatenate([codes(column) + start for column, start in zip(columns, starts, strict=False)])
    names = columns[0].cat.categories.append([column.cat.categories for column in columns[1:]])
    return from_codes(joined, names, pd.RangeIndex(len(joined)))


def sort_key(columns: Iterable[pd.Series]) -> np.ndarray:
    """One integer per row that orders, and tells apart, the rows as the columns do."""
    key, size = np.zeros(1, np.int64), 1
    for column in columns:
        if isinstance(column.dtype, pd.CategoricalDtype):
            count = len(column.cat.categories)
            ranks = np.argsort(column.cat.categories.argsort())[codes(column)]
        else:
            ranks, distinct = pd.factorize(column.to_numpy(), sort=True, use_na_sentinel=False)
            count = len(distinct)
        if size * count >= 2**62:
            seen, key = np.unique(key, return_inverse=True)
            size = len(seen)
        key, size = key * count + ranks, size * count
    return key
