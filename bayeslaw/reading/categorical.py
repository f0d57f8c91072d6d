"""Columns as categorical text, so that each distinct value is parsed once however many rows hold it."""

import datetime
import json
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa

THREADS = 4  # for work on whole columns, during which NumPy and Arrow release the interpreter


def cell_text(value: Any) -> str:
    """What a person would see in the cell; "" when it is missing."""
    if isinstance(value, str):
        # Lone surrogates are legal in JSON, and Arrow cannot hold them.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if value is None or isinstance(value, int):
        return "" if value is None else str(value)
    if isinstance(value, list | tuple | dict | np.ndarray):
        return json.dumps(
            value, default=lambda part: part.tolist() if isinstance(part, np.ndarray) else str(part)
        )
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
    merged, distinct = pd.factorize(pd.Index(cast(Any, labels), dtype="str"))
    if len(distinct) < len(merged):
        codes = merged[codes]
    return pd.Series(pd.Categorical.from_codes(codes, distinct, validate=False), index=index)


def as_text(column: pd.Series) -> pd.Series:
    """Any column as categorical text without padding."""
    if column.dtype == object:
        seen: dict[str, int] = {}
        found = [seen.setdefault(cell_text(value).strip(), len(seen)) for value in column.tolist()]
        return from_codes(np.array(found, np.int64), list(seen), column.index)
    if isinstance(column.dtype, pd.CategoricalDtype):
        places, distinct = codes(column), column.cat.categories
    elif isinstance(column.dtype, pd.ArrowDtype):
        return as_text(column.astype(object))
    else:
        places, distinct = pd.factorize(column)
    if not isinstance(distinct.dtype, pd.StringDtype):
        distinct = pd.Index([cell_text(value) for value in distinct.array], dtype="str")
    if (places < 0).any():
        distinct = distinct.append(pd.Index([""], dtype="str"))
        places = np.where(places < 0, len(distinct) - 1, places.astype(np.int64))
    stripped = distinct.str.strip()
    if isinstance(column.dtype, pd.CategoricalDtype) and stripped.identical(column.cat.categories):
        return column
    return from_codes(places, stripped, column.index)


def constant(value: str, index: pd.Index) -> pd.Series:
    return from_codes(np.zeros(len(index), np.int8), [value], index)


def labels(column: pd.Series) -> list[str]:
    return column.cat.categories.tolist()


def codes(column: pd.Series) -> np.ndarray:
    return column.array.codes  # type: ignore[attr-defined]


def each(column: pd.Series, function: Callable[[str], Any], dtype: type = float) -> np.ndarray:
    """`function` of every row."""
    return np.array([function(label) for label in labels(column)], dtype=dtype)[codes(column)]


def relabel(column: pd.Series, function: Callable[[str], str]) -> pd.Series:
    return from_codes(codes(column), [function(label) for label in labels(column)], column.index)


def among(column: pd.Series, values: Iterable[str]) -> np.ndarray:
    wanted = column.cat.categories.isin(list(values))
    return np.full(len(column), wanted.any()) if wanted.all() or not wanted.any() else wanted[codes(column)]


def blank(column: pd.Series) -> np.ndarray:
    return among(column, [""])


def pairwise(first: pd.Series, second: pd.Series, function: Callable[[str, str], str]) -> pd.Series:
    """`function` of two columns, row by row."""
    left, right = labels(first), labels(second)
    if len(right) == 1:
        return relabel(first, lambda label: function(label, right[0]))
    rows, pairs = pd.factorize(codes(first).astype(np.int64) * len(right) + codes(second))
    texts = [function(left[pair // len(right)], right[pair % len(right)]) for pair in pairs.tolist()]
    return from_codes(rows, texts, first.index)


def stack(columns: Sequence[pd.Series]) -> pd.Series:
    """Text columns end to end."""
    starts = np.cumsum([0, *(len(column.cat.categories) for column in columns)])
    joined = np.concatenate([codes(column) + start for column, start in zip(columns, starts, strict=False)])
    names = columns[0].cat.categories.append([column.cat.categories for column in columns[1:]])
    return from_codes(joined, names, pd.RangeIndex(len(joined)))


def sort_key(columns: Sequence[pd.Series]) -> np.ndarray:
    """One integer per row that orders, and tells apart, the rows as the columns do."""
    key, size = np.zeros(len(columns[0]), np.int64), 1
    with ThreadPoolExecutor(THREADS) as pool:
        for ranks, count in filter(None, pool.map(_ranks, columns)):
            if size * count >= 2**62:
                seen, key = np.unique(key, return_inverse=True)
                size = len(seen)
            size *= count
            key *= count
            key += ranks
    return key


def _ranks(column: pd.Series) -> tuple[np.ndarray, int] | None:
    """Each row's rank among the distinct values, and their number; None if there is but one."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        places, distinct = codes(column), column.cat.categories
    elif column.isna().all():
        return None
    else:
        encoded = pa.array(column.to_numpy()).dictionary_encode()
        places, distinct = encoded.indices.to_numpy(), pd.Index(encoded.dictionary.to_numpy())
    if len(distinct) == 1:
        return None
    ranks = np.empty(len(distinct), np.int32)
    ranks[distinct.argsort()] = np.arange(len(distinct))
    return ranks[places], len(distinct)


def order(key: np.ndarray) -> np.ndarray:
    """The order that sorts a key. With the row's number in its low bits, a plain sort does it."""
    bits = len(key).bit_length()
    lost = max(0, int(key.max()).bit_length() + bits - 63)
    packed = key >> lost
    packed <<= bits
    packed |= np.arange(len(key))
    packed.sort()
    packed &= (1 << bits) - 1
    # Bits that made room are settled by a merge sort, which is quick on what is nearly in order.
    return packed.take(np.argsort(key.take(packed), kind="stable")) if lost else packed


def changes(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Entry i says whether rows i and i + 1, in this order, differ."""
    ordered = values.take(order)
    return ordered[1:] != ordered[:-1]


def respell(column: pd.Series, rarer: int = 1) -> pd.Series:
    """Give labels that differ only as typing makes them ("Short", "short.") their commonest spelling.

    A spelling is kept unless the commonest is at least `rarer` times as common.
    """
    texts = labels(column)
    folded = {
        text: unicodedata.normalize("NFKC", text).casefold().removesuffix(".") or text for text in texts
    }
    if len(set(folded.values())) == len(texts):
        return column
    counts = dict(zip(texts, np.bincount(codes(column), minlength=len(texts)), strict=True))
    commonest = {folded[text]: text for text in sorted(texts, key=lambda text: (counts[text], text))}
    usual = {text: commonest[folded[text]] for text in texts}
    return relabel(column, lambda text: usual[text] if rarer * counts[text] <= counts[usual[text]] else text)
