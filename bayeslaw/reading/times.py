"""When a question is asked, where its evidence ends, and the distance between the two."""

import re

import numpy as np
import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import categorical
from bayeslaw.reading.names import TIMES
from bayeslaw.reading.raw import Raw, count, quote
from bayeslaw.reading.values import MISSING, Numbers

LENGTHS = ("video", "seen")
_CLASS = re.compile(r"\D*|[<>≤≥].*|\d+ ?[a-z]* ?[-~–] ?\d.*")  # such as short, <1min or 1-2min
_TIME = r"\d[\d:.]*"
_WINDOW = re.compile(rf"({_TIME}) ?[-–~] ?({_TIME}|None)")
_DIGITS = 6  # or one item would have two distances that differ in their last digit
_IGNORE = "--column answer_end=none fits them all without evidence times"


def check_length(length: str) -> None:
    if length not in LENGTHS:
        raise InputError(f"length must be 'video' or 'seen', not {length!r}")


def read_times(raw: Raw, numbers: Numbers) -> None:
    """Turn the times into seconds, with NaN where they are unknown. `answer_end` stays absent if it is."""
    if "length" in raw.frame:
        labels = categorical.labels(raw.frame["length"])
        if all(map(_CLASS.fullmatch, labels)) and {label.lower() for label in labels} - MISSING:
            raw.frame = raw.frame.rename(columns={"length": "duration_class"})
    found = {"length": numbers.positive("length", "time")}
    found |= {name: numbers(name, "time") for name in ("distance", "query_time")}
    if "answer_end" in raw.frame:
        _window_ends(raw)
        found["answer_end"] = numbers("answer_end", "time")
        between = (found["query_time"] - found["answer_end"]).round(_DIGITS)
        found["distance"] = np.where(np.isnan(found["distance"]), between, found["distance"])
    late = (found["query_time"] > found["length"]).sum()
    raw.note("late", late, f"{count(late, 'row')} asked after the video's end, and kept")
    for name in TIMES:
        if name in found:
            raw.frame[name] = pd.Series(found[name], raw.frame.index, copy=False)


def _window_ends(raw: Raw) -> None:
    """Replace a window by its second time, from which RIVER measures, and several windows by the last."""
    column = raw.frame["answer_end"]
    ends, backwards = {}, []
    for label in categorical.labels(column):
        if window := _WINDOW.fullmatch(label):
            ends[label] = window[1] if window[2].lower() in MISSING else window[2]
        elif re.fullmatch(r"[\[(][\d\s.,\[\]()]*", label):
            times = [float(time) for time in re.findall(r"\d+(?:\.\d+)?", label)]
            ends[label] = repr(times[1] if len(times) == 2 else max(times)) if times else ""
            if len(times) == 2 and times[0] > times[1]:
                backwards.append(label)
    rows = categorical.among(column, backwards).sum()
    message = f"{count(rows, 'row')} had the evidence's end before its start; the end was used as written"
    raw.note("reversed", rows, message)
    raw.frame["answer_end"] = categorical.relabel(column, lambda label: ends.get(label, label)).array


def settle_distances(raw: Raw) -> None:
    """Measure the distances that are still unknown, and set aside the rows that have none above 0."""
    frame = raw.frame
    distance = frame["distance"].to_numpy()
    if "answer_end" in frame and frame["answer_end"].notna().any():
        asked, end = frame["query_time"].to_numpy(), frame["answer_end"].to_numpy()
        at_end = np.isnan(distance) & np.isnan(asked) & ~np.isnan(end)
        asked = np.where(at_end, frame["length"], asked)
        frame["distance"] = distance = np.where(np.isnan(distance), (asked - end).round(_DIGITS), distance)
        if np.isnan(distance).all():
            message = (
                f"has evidence times in {quote(raw.found.get('answer_end', 'answer_end'))}, but they give no "
                "distance without the question's time or the video's length; --annotations FILE can add those"
            )
            raw.note("evidence", len(frame), message, "warn")
            return
        message = "has evidence times but no question times, so questions are asked at the video's end"
        raw.note("evidence", at_end.sum(), message)
        unknown = np.isnan(distance) & np.isnan(end)
        message = f"set aside {count(unknown.sum(), 'row')} without an evidence time; {_IGNORE}"
        raw.note("no-evidence", unknown.sum(), message, "warn")
        raw.drop(unknown)
    near = raw.frame["distance"].to_numpy() <= 0
    if near.all():
        raw.refuse(near, f"no distance is above 0, and the law takes its logarithm; {_IGNORE}")
    message = (
        f"set aside {count(near.sum(), 'row')} whose evidence does not end before the question, "
        "since the law takes the distance's logarithm"
    )
    raw.note("zero-distance", near.sum(), message, "warn")
    raw.drop(near)


def use_seen_length(raw: Raw) -> None:
    """Take the part of the video before the question as its length."""
    asked = raw.frame["query_time"].to_numpy()
    raw.refuse(~(asked > 0), "the length 'seen' needs a positive query_time, from the table or annotations")
    raw.frame["length"] = asked
    raw.found.pop("length", None)
