"""JSON and JSON Lines."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import limits
from bayeslaw.reading.categorical import cell_text
from bayeslaw.reading.formats.text import decode, read_utf8
from bayeslaw.reading.names import Names
from bayeslaw.reading.raw import NotResultsError, Raw, text_table

Records = Mapping[int, dict[str, Any]]  # by line number, or by place in a list

_NOT_BRACKETS = re.compile(r'(?:"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]++)++')
_SPACE = re.compile(r"[\s\ufeff]*")


def inner(value: Any, key: str) -> dict[str, Any]:
    """The object under a key, or an empty one if there is none."""
    found = value.get(key) if isinstance(value, dict) else None
    return found if isinstance(found, dict) else {}


def first_text(record: Mapping[str, Any], keys: Sequence[str]) -> str:
    """The value of the first of these keys that has one."""
    for key in keys:
        if key in record and (text := cell_text(record[key]).strip()):
            return text
    return ""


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


def find_records(path: Path, values: dict[int, Any]) -> list[tuple[Records, str, str]]:
    """The file's lists of objects: its lines, its one list, or every list in its one object.

    Each comes with the word for its numbers, and with its key if the file has other lists.
    """
    if len(values) != 1:
        return [(_objects(path, values, "line"), "line", "")]
    (value,) = values.values()
    lists = {"": value} if isinstance(value, list) else {}
    if isinstance(value, dict) and not {"qa", "questions", "doc_id"} & value.keys():
        lists = {key: at for key, at in value.items() if _is_table(at)}
    if not lists:
        return [(_objects(path, values, "line"), "line", "")]
    several = isinstance(value, dict) and sum(at == [] or _is_table(at) for at in value.values()) > 1
    return [
        (_objects(path, dict(enumerate(rows, 1)), "record"), "record", key if several else "")
        for key, rows in lists.items()
    ]


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def unnest(found: Records, word: str, names: Names) -> tuple[Records, str]:
    """Where each record is a video with a list of questions, or a question with a list of answers, those."""
    first = next(iter(found.values()))
    if names.recognised(first) & {"correct", "prediction"}:
        return found, word
    for record in found.values():
        nested = [key for key, value in record.items() if _is_table(value)]
        keys = [
            key for key in nested if names.recognised(record[key][0]) & {"question", "correct", "prediction"}
        ]
        if keys:
            break
    else:
        return found, word
    rows = []
    for record in found.values():
        outer = {key: value for key, value in record.items() if key not in keys}
        ids = [key for key in outer if names.recognised([key]) == {"question"}]
        of_video = {key: value for key, value in outer.items() if key not in ids}
        if ids and "video" not in names.recognised(outer):
            of_video["video"] = outer[ids[0]]
        for row in (row for key in keys if _is_table(record.get(key)) for row in record[key]):
            row = row if isinstance(row, dict) else {}
            rows.append({**(of_video if "question" in names.recognised(row) else outer), **row})
    return dict(enumerate(rows, 1)), "question"


def _objects(path: Path, values: dict[int, Any], word: str) -> Records:
    odd = [number for number, value in values.items() if not isinstance(value, dict)]
    if len(odd) == len(values):
        raise NotResultsError(f"{path}: holds no JSON objects, so no rows")
    if odd:
        raise InputError(f"{path}, {word} {odd[0]}: is not a JSON object")
    return values


def from_records(path: Path, records: Records, word: str) -> Raw:
    keys = {key for record in records.values() for key in record}
    if len(records) == 1 and len(keys) > limits.LIMITS["columns"]:
        raise NotResultsError(f"{path}: is one JSON object, not a list of rows")
    limits.check_shape(path, len(records), len(keys))
    frame = pd.DataFrame(list(records.values()), index=list(records), dtype=object)
    return Raw(text_table(frame, path), str(path), path, row_word=word)
