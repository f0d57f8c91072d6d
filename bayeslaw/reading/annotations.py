"""A benchmark's own list of questions, as one table."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import categorical, items, scoring, sources
from bayeslaw.reading.formats import records
from bayeslaw.reading.names import Names, missing, plain
from bayeslaw.reading.raw import Raw, count
from bayeslaw.reading.results import Finding
from bayeslaw.reading.values import Numbers

TEXTS = ("video", "question", "tier", "answer", "choices", items.WORDING)
TIMES = ("distance", "length", "query_time")


def read_annotations(path: Any, length: str = "video") -> pd.DataFrame:
    """One row per item of RIVER, LongVideoBench, MLVU, LVBench or any table keyed by question or video.

    `path` is a file, a folder or list of files in the benchmark's order, or a DataFrame. The columns are
    `video`, `question`, `tier`, `answer`, `choices` and `wording` ("" when unknown), `distance`, `length` and
    `query_time` (seconds, NaN when unknown), then those that group questions. Questions without ids are
    numbered from 0. With ``length="seen"`` the length is the time of the question.
    """
    items.check_length(length)
    return load(path, Names(), length)[0]


def load(source: Any, names: Names, length: str = "video") -> tuple[pd.DataFrame, list[Finding]]:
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
        tables.append(_table(raw, names, length, first=sum(map(len, tables))))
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
        found, word = records.find_records(path, records.load(path))
    if all(isinstance(record.get("qa"), list) and "key" in record for record in found.values()):
        rows = [row for record in found.values() for row in _lvbench(record)]
        found, word = dict(enumerate(rows, 1)), "question"
    return [records.from_records(path, found, word)]


def _lvbench(video: dict[str, Any]) -> list[dict[str, Any]]:
    """LVBench has a record per video, with its questions inside."""
    minutes = records.inner(video, "video_info").get("duration_minutes")
    shared = {"video_id": video["key"], "duration_minutes": minutes, "type": video.get("type")}
    return [{**question, **shared} for question in video["qa"] if isinstance(question, dict)]


def _table(raw: Raw, names: Names, length: str, first: int) -> pd.DataFrame:
    if raw.frame.empty:
        raise InputError(f"{raw.origin}: has headings but no rows")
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
    items.read_times(raw, numbers)
    if length == "seen":
        items.use_seen_length(raw)
    frame, nothing = raw.frame, categorical.constant("", raw.frame.index)
    texts = {name: frame.get(name, nothing) for name in TEXTS}
    texts["answer"] = categorical.pairwise(
        texts["answer"], texts["choices"], lambda text, cell: scoring.key(text, cell) or text
    )
    for heading in [heading for heading in frame.columns if plain(heading) == "correct_choice"]:
        texts["answer"] = categorical.relabel(frame.pop(heading), scoring.letter_at)
    columns = {**texts, **items.groups(frame)}
    table = pd.DataFrame({name: column.astype("str") for name, column in columns.items()})
    return pd.concat([table.iloc[:, :3], frame[list(TIMES)], table.iloc[:, 3:]], axis=1)
