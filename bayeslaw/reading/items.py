"""What a row says about its question: ids, times and descriptions. Results and annotations share this."""

import re

import numpy as np
import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import categorical, scoring
from bayeslaw.reading.names import SYNONYMS, Names, plain
from bayeslaw.reading.raw import Raw, count, some
from bayeslaw.reading.values import MISSING, Numbers

LENGTHS = ("video", "seen")
WORDING = "wording"  # the column by which a question is found where its id is only a row number
_SPREADSHEET_ERRORS = ("#NAME?", "#REF!", "#VALUE!", "#N/A")
_NOT_DESCRIPTIONS = re.compile(r"frame_times|prompt|input|index|unnamed_\d+|wording")
_LONGEST_DESCRIPTION = 100
_MOST_GROUPS = 50


def check_length(length: str) -> None:
    if length not in LENGTHS:
        raise InputError(f"length must be 'video' or 'seen', not {length!r}")


def separate_wording(raw: Raw, names: Names) -> bool:
    """Rename a `question` column that holds the wording, and say whether that leaves no ids."""
    headings = [at for at in raw.frame.columns if (found := names.meaning(at)) and found[0] == "question"]
    worded = [heading for heading in headings if plain(heading) == "question"]
    if len(worded) != 1 or plain(names.given.get("question", "")) == "question" or WORDING in raw.frame:
        return False
    if len(headings) == 1 and "choices" not in names.recognised(raw.frame.columns):
        return False
    if len(headings) == 1 and not any(" " in label for label in categorical.labels(raw.frame[worded[0]])):
        return False
    raw.frame = raw.frame.rename(columns={worded[0]: WORDING})
    return len(headings) == 1


def check_ids(raw: Raw) -> None:
    """Refuse missing ids. An id column that is empty throughout is as good as absent."""
    for name in ("video", "question"):
        if name not in raw.frame:
            continue
        column = raw.frame[name]
        empty = categorical.blank(column)
        if empty.all():
            del raw.frame[name]
            continue
        raw.refuse(empty, f"the {name} id is missing")
        cause = f"the {name} id is the spreadsheet error {{}}; import the column as text"
        raw.refuse(categorical.among(column, _SPREADSHEET_ERRORS), cause, column)
        ids = column.cat.categories
        if len(odd := ids[ids.str.lower().isin(MISSING)]):
            rows = categorical.among(column, odd).sum()
            message = f"the {name} id {some(odd)} in {count(rows, 'row')} was kept, but may mean 'missing'"
            raw.note("odd-id", rows, message, "warn")


def read_tier(raw: Raw) -> None:
    """RIVER writes the tier after an @, as in the question type "Retro-Memory@short"."""
    for heading in sorted(raw.frame.columns, key=lambda heading: heading != "tier"):
        if plain(heading) not in ("tier", "question_type"):
            continue
        if all(
            re.fullmatch(r"[A-Za-z][\w -]*[A-Za-z]@[A-Za-z][\w -]+", label)
            for label in categorical.labels(raw.frame[heading])
        ):
            tiers = categorical.relabel(raw.frame.pop(heading), lambda label: label.rpartition("@")[2])
            if "tier" not in raw.frame:
                raw.frame["tier"] = tiers.array


def read_times(raw: Raw, numbers: Numbers) -> None:
    """Turn `distance`, `length` and `query_time` into seconds, with NaN where they are unknown."""
    if "length" in raw.frame:
        classes = {label.lower() for label in categorical.labels(raw.frame["length"])}
        if classes != {""} and classes <= {"short", "medium", "long", ""}:  # Video-MME's `duration`
            raw.frame = raw.frame.rename(columns={"length": "duration_class"})
    asked = numbers("query_time", "time")
    distance = numbers.positive("distance", "time")
    if "answer_end" in raw.frame and (np.isnan(distance) & ~np.isnan(asked)).any():
        _window_ends(raw)
        # Rounded, or the same item would have two distances that differ in their last digit.
        distance = np.where(np.isnan(distance), (asked - numbers("answer_end", "time")).round(6), distance)
        cause = "query_time {} is not after answer_end, so the distance is not positive"
        raw.refuse(distance <= 0, cause, raw.frame["query_time"])
    length = numbers.positive("length", "time")
    late = (asked > length).sum()
    raw.note("late", late, f"{count(late, 'row')} asked after the video's end, and kept")
    for name, values in {"distance": distance, "length": length, "query_time": asked}.items():
        raw.frame[name] = pd.Series(values, raw.frame.index, copy=False)


def _window_ends(raw: Raw) -> None:
    """Replace a window [start, end] by its second number, from which RIVER measures its distances."""
    column = raw.frame["answer_end"]
    windows = {label: pair for label in categorical.labels(column) if len(pair := _window(label)) == 2}
    backwards = categorical.among(
        column, [label for label, (start, end) in windows.items() if start > end]
    ).sum()
    message = (
        f"{count(backwards, 'row')} had the evidence's end before its start; the end was used as written"
    )
    raw.note("reversed", backwards, message)
    ends = categorical.relabel(column, lambda label: repr(windows[label][1]) if label in windows else label)
    raw.frame["answer_end"] = ends.array


def _window(label: str) -> list[float]:
    try:
        return [float(end) for end in scoring.options(label)] if label.startswith("[") else []
    except ValueError:
        return []


def use_seen_length(raw: Raw) -> None:
    """Take the part of the video before the question as its length."""
    asked = raw.frame["query_time"].to_numpy()
    raw.refuse(~(asked > 0), "the length 'seen' needs a positive query_time, from the table or annotations")
    raw.frame["length"] = asked


def descriptions(frame: pd.DataFrame) -> dict[str, pd.Series]:
    """The other columns that are short enough to name a group of questions."""
    return {
        plain(heading): column
        for heading in frame.columns
        if plain(heading) not in SYNONYMS
        and not _NOT_DESCRIPTIONS.fullmatch(plain(heading))
        and 0 < (column := frame[heading]).cat.categories.str.len().max() <= _LONGEST_DESCRIPTION
    }


def groups(frame: pd.DataFrame) -> dict[str, pd.Series]:
    """The descriptions with few values. A benchmark's file has many others, such as paths and view counts."""
    found = descriptions(frame).items()
    return {name: column for name, column in found if len(column.cat.categories) <= _MOST_GROUPS}
