"""A benchmark's own list of questions, as one table."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import categorical, items, scoring, sources, times
from bayeslaw.reading.formats import records
from bayeslaw.reading.names import TIMES, Names, missing, plain
from bayeslaw.reading.raw import Raw, count
from bayeslaw.reading.results import Finding
from bayeslaw.reading.values import Numbers

TEXTS = ("video", "question", "tier", "answer", "choices", items.WORDING)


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
    times.check_length(length)
    raw = Raw(load(path, Names())[0], "the annotations")
    times.settle_distances(raw)
    if length == "seen":
        times.use_seen_length(raw)
    for finding in raw.findings:
        if finding.kind in ("no-evidence", "zero-distance"):
            warnings.warn(finding.message, stacklevel=2)
    return raw.frame.drop(columns="answer_end").reset_index(drop=True)


def load(source: Any, names: Names) -> tuple[pd.DataFrame, list[Finding]]:
    """The annotations, and what was odd about them."""
    raws = []
    for _, found in sources.flatten(source):
        if isinstance(found, pd.DataFrame):
            raws.append(sources.from_frame(found, "annotations"))
        else:
            raws += [raw for path in sources.files(found) for raw in _read_file(path, names)]
    if not raws:
        raise InputError(f"{source}: holds no annotations")
    tables: list[pd.DataFrame] = []
    for raw in raws:
        tables.append(_table(raw, names, first=sum(map(len, tables))))
    table = pd.concat(tables, ignore_index=True)
    table = table.fillna({name: "" for name in table if name not in TIMES})
    repeated = table.duplicated()
    raws[0].note("repeats", repeated.sum(), f"{count(repeated.sum(), 'exact repeat')} counted once")
    return table[~repeated].reset_index(drop=True), [finding for raw in raws for finding in raw.findings]


def _read_file(path: Path, names: Names) -> list[Raw]:
    with sources.opening(path):
        if path.suffix.lower() not in sources.JSON:
            tables = sources.read_tables(path, names)
            keyed = [raw for raw in tables if names.recognised(raw.frame.columns) & {"video", "question"}]
            return keyed or tables
        lists = records.find_records(path, records.load(path))
    tables = []
    for found, word, _ in lists:
        if all(isinstance(record.get("qa"), list) and "key" in record for record in found.values()):
            found = {number: _lvbench(record) for number, record in found.items()}
        tables.append(records.from_records(path, *records.unnest(found, word, names)))
    return tables


def _lvbench(video: dict[str, Any]) -> dict[str, Any]:
    minutes = records.inner(video, "video_info").get("duration_minutes")
    return {
        "video_id": video["key"],
        "duration_minutes": minutes,
        "type": video.get("type"),
        "qa": video["qa"],
    }


def _table(raw: Raw, names: Names, first: int) -> pd.DataFrame:
    if raw.frame.empty:
        raise InputError(f"{raw.origin}: has headings but no rows")
    raw.headings = list(raw.frame.columns)
    numbered = items.separate_wording(raw, names)
    numbers = Numbers(raw, names.apply(raw))
    if numbered:
        places = np.arange(len(raw.frame))
        raw.frame["question"] = categorical.from_codes(
            places, list(map(str, first + places)), raw.frame.index
        )
    items.check_ids(raw)
    if "video" not in raw.frame and "question" not in raw.frame:
        raise InputError(missing(raw, "the question's or video's id", "question"))
    items.read_tier(raw)
    times.read_times(raw, numbers)
    frame, nothing = raw.frame, categorical.constant("", raw.frame.index)
    texts = {name: frame.get(name, nothing) for name in TEXTS}
    texts["answer"] = categorical.pairwise(
        texts["answer"], texts["choices"], lambda text, cell: scoring.key(text, cell) or text
    )
    for heading in [heading for heading in frame.columns if plain(heading) == "correct_choice"]:
        texts["answer"] = categorical.relabel(frame.pop(heading), scoring.letter_at)
    columns = {**texts, **items.groups(frame)}
    if "benchmark" in frame:
        columns["benchmark"] = frame["benchmark"]
    table = pd.DataFrame({name: column.astype("str") for name, column in columns.items()})
    return pd.concat([table.iloc[:, :3], frame.reindex(columns=list(TIMES)), table.iloc[:, 3:]], axis=1)
