"""JSON and JSON Lines."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import limits
from bayeslaw.reading.formats.tables import read_text
from bayeslaw.reading.names import ColumnMap
from bayeslaw.reading.raw import HarnessRun, NotResultsError, Part, cell_text

Records = Mapping[int, dict[str, Any]]  # by line number, or by place in a list

_NOT_BRACKETS = re.compile(r'(?:"(?:[^"\\]++|\\.)*+"?|[^"\[\]{}]++)++')
_OMNI_BULK = ("model_answer_raw", "timestamp", "skip_reason", "eval_mode", "has_audio_track")
_SPACE = re.compile(r"[\s\ufeff]*")


def inner(value: Any, key: str) -> dict[str, Any]:
    """The object under a key, or an empty one if there is none."""
    member = value.get(key) if isinstance(value, dict) else None
    return member if isinstance(member, dict) else {}


def first_text(record: Mapping[str, Any], keys: Sequence[str]) -> str:
    """The value of the first of these keys that has one."""
    return next((text for key in keys if key in record and (text := cell_text(record[key]).strip())), "")


def dotted(record: Mapping[str, Any], names: ColumnMap, prefix: str = "") -> dict[str, Any]:
    """An object's values, with those of the objects in it under names such as `annotation.video`."""
    flat: dict[str, Any] = {}
    for key, value in record.items():
        nested = isinstance(value, dict) and names.meaning(prefix + key) != "choices"
        flat |= dotted(value, names, f"{prefix}{key}.") if nested else {prefix + key: value}
    return flat


def load(path: Path) -> dict[int, Any]:
    """The JSON values in a file, by the line on which each starts."""
    text = read_text(path)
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


def find_records(path: Path, values: dict[int, Any], names: ColumnMap) -> list[tuple[Records, str, str]]:
    """The file's rows: its lines, its one list, or the lists at any depth in its one object.

    Each set comes with the word for its numbers, and with its key if the file has other lists beside it.
    """
    whole = next(iter(values.values())) if len(values) == 1 else None
    if isinstance(whole, list):
        return [(_objects(path, dict(enumerate(whole, 1)), "record"), "record", "")]
    if isinstance(whole, dict) and not {"qa", "questions", "doc_id"} & whole.keys():
        depth = max((at for at in range(1, 10) if names.named(f"key{at}")), default=0)
        lists = dict(_walk(whole, (), {}, depth, names))
        if depth or (len(lists) > 1 and (names.named("row") == "question" or max(map(len, lists)) > 1)):
            # The keys above each row become the columns key1, key2 and so on.
            above = {keys: {f"key{at}": key for at, key in enumerate(keys, 1)} for keys in lists}
            lists = {("",): [above[keys] | row for keys in lists for row in lists[keys]]} if lists else {}
        if lists:
            several = len(lists) > 1 or [] in whole.values()
            return [(dict(enumerate(rows, 1)), "record", keys[0] * several) for keys, rows in lists.items()]
        if len(whole) > 1 and all(isinstance(value, dict) for value in whole.values()):
            raise NotResultsError(f"{path}: has no list; if its keys are ids, give --column question=key1")
    return [(_objects(path, values, "line"), "line", "")]


def _walk(
    value: Any, keys: tuple[str, ...], named: dict[str, Any], depth: int, names: ColumnMap
) -> Iterator[tuple[tuple[str, ...], list[dict[str, Any]]]]:
    """Each list of rows under a value. Rows get what the user names in the objects around them.

    An object under the deepest key that the user names is a row itself, unless it holds such lists.
    """
    if _is_table(value):
        yield keys, [named | row if isinstance(row, dict) else {} for row in value]
    elif isinstance(value, dict):
        around = {key: at for key, at in dotted(value, names).items() if names.named(key)}
        below = [at for key in value for at in _walk(value[key], (*keys, key), named | around, depth, names)]
        yield from below or ([(keys, [named | value])] if 0 < depth == len(keys) else [])


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def unnest(records: Records, word: str, names: ColumnMap) -> tuple[Records, str]:
    """Where each record is a video with a list of questions, or a question with a list of answers, those."""
    firsts = {key: at[0] for record in records.values() for key, at in record.items() if _is_table(at)}
    keys = [key for key in firsts if names.recognised(firsts[key]) & {"question", "correct", "prediction"}]
    if not keys or names.recognised(next(iter(records.values()))) & {"correct", "prediction"}:
        return records, word
    rows = []
    for record in records.values():
        outer = {key: value for key, value in record.items() if key not in keys}
        ids = [key for key in outer if names.meaning(key) == "question"]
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


def to_part(path: Path, records: Records, word: str, names: ColumnMap) -> Part:
    rows = [dotted(record, names) for record in records.values()]
    keys = {key for row in rows for key in row}
    if len(keys) > limits.LIMITS["columns"] and not names.recognised(keys) & {"correct", "prediction"}:
        raise NotResultsError(f"{path}: is not a list of rows")
    limits.check_shape(path, len(rows), len(keys))
    return Part(pd.DataFrame(rows, list(records), dtype=object), str(path), path, row_word=word)


def read_lvomnibench(path: Path, records: Records, word: str, names: ColumnMap) -> Part:
    """LVOmniBench's `final_predictions.json`, which records neither the model nor the frame count."""
    rows = {}
    for number, record in records.items():
        rows[number] = row = {key: value for key, value in record.items() if key not in _OMNI_BULK}
        row["skipped"] = row.get("skipped") or row.get("model_prediction") is None
        if "question_id" not in row and "id" not in row and "question" in row:
            # Its place in the list would change with the number of workers that finished.
            row["wording"] = unicodedata.normalize("NFKC", cell_text(row.pop("question"))).strip()
            asked = cell_text([row["wording"], record.get("options")])
            row["question_id"] = hashlib.sha256(asked.encode()).hexdigest()[:12]
    part = to_part(path, rows, word, names)
    part.run, part.numbered = HarnessRun(benchmark="LVOmniBench"), "wording" in part.frame
    return part
