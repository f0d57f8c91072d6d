"""A benchmark's own list of questions, as one table."""

import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import items, scoring, sources
from bayeslaw.reading.formats import records, tables
from bayeslaw.reading.names import TIMES, ColumnMap
from bayeslaw.reading.raw import Part, relabel

_COLUMNS = ("video", "question", "tier", *TIMES, "answer", "choices", "wording")


def read_annotations(path: Any, length: str = "video") -> pd.DataFrame:
    """Read a benchmark's own list of questions.

    Args:
        path: The file of RIVER, LongVideoBench, MLVU or LVBench, or any table keyed by question or video.
            It may be a folder or a list of files in the benchmark's order, or a DataFrame.
        length: `"video"`, or `"seen"` to take the time of the question as the video's length.

    Returns:
        One row per item. `video`, `question`, `tier`, `answer`, `choices` and `wording` are "" where unknown.
        `distance`, `length` and `query_time` are seconds, or NaN. The columns that group questions follow.
        Questions without ids are numbered from 0. Items whose evidence time is missing, or not before the
        question, are left out with a warning.

    Example:
        >>> items = pd.DataFrame({"video": ["a"], "question": ["1"], "length": [600], "evidence_end": [420]})
        >>> read_annotations(items)["distance"].tolist()
        [180.0]
    """
    items.check_length(length)
    part = Part(pd.DataFrame(), "the annotations")
    part.frame = load(path, ColumnMap())[0]
    items.settle_distances(part, length)
    for finding in part.findings:
        if finding.kind in ("no-evidence", "zero-distance"):
            warnings.warn(f"{part.origin}: {finding.message}", stacklevel=2)
    table = part.frame.drop(columns="answer_end").reset_index(drop=True)
    return table.rename(columns=lambda name: name.lstrip("."))


def load(source: Any, names: ColumnMap) -> tuple[pd.DataFrame, list[Part]]:
    """The annotations, and the tables that they came from."""
    parts = []
    for _, given in sources.flatten(source):
        if not isinstance(given, Path):
            parts.append(sources.from_frame(given, "annotations"))
        else:
            parts += [part for path in sources.files(given) for part in _read_file(path, names)]
    if not parts:
        raise InputError(f"{source}: holds no annotations")
    pieces: list[pd.DataFrame] = []
    for part in parts:
        pieces.append(_table(part, names, first=sum(map(len, pieces))))
    table = pd.concat(pieces, ignore_index=True)
    table = table.fillna({name: "" for name in table if name not in TIMES})
    parts[0].note("repeats", table.duplicated().sum(), "{} that repeat another exactly counted once")
    return table.drop_duplicates(ignore_index=True), parts


def _read_file(path: Path, names: ColumnMap) -> list[Part]:
    with sources.opening(path):
        if path.suffix.lower() not in sources.JSON:
            sheets = tables.read_tables(path, names)
            return [at for at in sheets if names.recognised(at.headings) & {"video", "question"}] or sheets
        lists = records.find_records(path, records.load(path), names)
    parts = []
    for rows, word, _ in lists:
        if all(isinstance(row.get("qa"), list) and "key" in row for row in rows.values()):
            rows = {number: _lvbench(row) for number, row in rows.items()}
        parts.append(records.to_part(path, *records.unnest(rows, word, names), names))
    return parts


def _lvbench(video: dict[str, Any]) -> dict[str, Any]:
    minutes = records.inner(video, "video_info").get("duration_minutes")
    return {"video": video["key"], "duration_min": minutes, "type": video.get("type"), "qa": video["qa"]}


def _table(part: Part, names: ColumnMap, first: int) -> pd.DataFrame:
    if part.frame.empty:
        raise InputError(f"{part.origin}: has headings but no rows")
    items.name_columns(part, names)
    if "wording" in part.frame and "question" not in part.frame:
        places = [str(first + at) for at in range(len(part.frame))]
        part.frame["question"] = places if "choices" in part.frame else part.frame["wording"]
    items.check_ids(part)
    if "video" not in part.frame and "question" not in part.frame:
        raise InputError(part.lacks("the question's or video's id", "question"))
    items.read_tier(part)
    items.read_times(part)
    table = pd.DataFrame({name: part.text(name) for name in _COLUMNS})
    keys = relabel(scoring.key, table["answer"], table["choices"])
    table["answer"] = keys.where(keys != "", table["answer"])
    if ".correct_choice" in part.frame:
        table["answer"] = relabel(scoring.letter_at, part.frame.pop(".correct_choice"))
    # A benchmark's file has many columns that group nothing, such as paths and view counts.
    described = items.descriptions(part, names)[0]
    groups = [f".{name}" for name, column in described.items() if column.nunique() <= items.MOST_GROUPS]
    return table.join(part.frame.filter([*groups, "benchmark"]))
