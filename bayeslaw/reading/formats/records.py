"""JSON and JSON Lines."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import limits
from bayeslaw.reading.formats.text import decode, read_utf8
from bayeslaw.reading.raw import NotResultsError, Raw, text_table

Records = Mapping[int, dict[str, Any]]  # by line number, or by place in a list

_NOT_BRACKETS = re.compile(r'(?:"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]++)++')
_SPACE = re.compile(r"[\s\ufeff]*")


def inner(value: Any, key: str) -> dict[str, Any]:
    """The object under a key, or an empty one if there is none."""
    found = value.get(key) if isinstance(value, dict) else None
    return found if isinstance(found, dict) else {}


def load(path: Path) -> dict[int, Any]:
    """The JSON values in a file, by the line on which each starts."""
    text = decode(read_utf8(path))
    brackets = np.frombuffer(_NOT_BRACKETS.sub("", text).encode(), np.uint8)
    depth = np.cumsum(np.where(np.isin(brackets, list(b"[{")), 1, -1))
    limits.check(path, int(depth.max(initial=0)), "levels of nesting")
    limits.check(path, int((depth == 0).sum()), "rows")
    decoder = json.JSONDecoder()
    values: dict[int, Any] = {}
    line, start, end = 1, 0, 0
    while (space := _SPACE.match(text, end)) and space.end() < len(text):
        ends = text.count("\n", start, space.end()) or text.count("\r", start, space.end())
        line, start = line + (max(ends, 1) if values else ends), space.end()
        try:
            values[line], end = decoder.raw_decode(text, start)
        except ValueError as error:
            where, cause = getattr(error, "lineno", line), getattr(error, "msg", "a number is too long")
            raise InputError(f"{path}, line {where}: is not JSON, or is cut off ({cause})") from None
    return values


def find_records(path: Path, values: dict[int, Any]) -> tuple[Records, str]:
    """The file's objects, and the word for their numbers: its lines, a list, or an object's one list."""
    word = "line"
    if len(values) == 1:
        (value,) = values.values()
        if isinstance(value, dict):
            lists = [at for at in value.values() if at and isinstance(at, list) and isinstance(at[0], dict)]
            value = lists[0] if len(lists) == 1 and "qa" not in value and "doc_id" not in value else value
        if isinstance(value, list):
            values, word = dict(enumerate(value, 1)), "record"
    odd = [number for number, value in values.items() if not isinstance(value, dict)]
    if len(odd) == len(values):
        raise NotResultsError(f"{path}: holds no JSON objects, so no rows")
    if odd:
        raise InputError(f"{path}, {word} {odd[0]}: is not a JSON object")
    return values, word


def from_records(path: Path, records: Records, word: str) -> Raw:
    keys = {key for record in records.values() for key in record}
    if len(records) == 1 and len(keys) > limits.LIMITS["columns"]:
        raise NotResultsError(f"{path}: is one JSON object, not a list of rows")
    limits.check_shape(path, len(records), len(keys))
    frame = pd.DataFrame(list(records.values()), index=list(records), dtype=object)
    return Raw(text_table(frame, path), str(path), path, row_word=word)
