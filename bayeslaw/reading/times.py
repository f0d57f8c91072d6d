"""When a question is asked, where its evidence ends, and the distance between the two."""

import re

import numpy as np

from bayeslaw.errors import InputError
from bayeslaw.reading.cells import relabel
from bayeslaw.reading.raw import Part
from bayeslaw.reading.values import MISSING, numbers

_CLASS = re.compile(r"\D*|[<>≤≥].*|\d+ ?[a-z]* ?[-~–] ?\d.*")  # such as short, <1min or 1-2min
_WINDOW = re.compile(r"(\d[\d:.]*|None) ?[-–~] ?(\d[\d:.]*|None)")
_DIGITS = 6  # or one item would have two distances that differ in their last digit
_IGNORE = "--column answer_end=none fits them all without evidence times"


def check_length(length: str) -> None:
    if length not in ("video", "seen"):
        raise InputError(f"length must be 'video' or 'seen', not {length!r}")


def read_times(part: Part) -> None:
    """Turn the times into seconds, with NaN where they are unknown."""
    labels = part.text("length").unique()
    if all(map(_CLASS.fullmatch, labels)) and {label.lower() for label in labels} - MISSING:
        part.frame = part.frame.rename(columns={"length": ".duration_class"})
    frame, lengths = part.frame, numbers(part, "length", "time")
    part.refuse(lengths <= 0, "length {} is not positive", frame.get("length"))
    frame["length"] = lengths
    if "video" in frame and 0 < np.isnan(lengths).sum() < len(lengths):
        videos = frame.groupby([part.text("benchmark"), "video"])["length"]
        frame["length"] = np.where(np.isnan(lengths), videos.transform("median"), lengths)
    if "answer_end" in frame:
        windows = frame["answer_end"].str.extract(r"^[\[(]+(\d+\.?\d*), ?(\d+\.?\d*)[\])]+$").astype(float)
        message = "{} had the evidence's end before its start; the end was used as written"
        part.note("reversed", (windows[0] > windows[1]).sum(), message)
        frame["answer_end"] = relabel(_window_end, frame["answer_end"])
    for name in ("distance", "query_time", "answer_end"):
        frame[name] = numbers(part, name, "time")
    between = (frame["query_time"] - frame["answer_end"]).round(_DIGITS)
    frame["distance"] = np.where(frame["distance"].isna(), between, frame["distance"])
    late = (frame["query_time"] > frame["length"]).sum()
    part.note("late", late, "{} asked after the video's end, and kept")


def _window_end(label: str) -> str:
    """A window's second time, from which RIVER measures, or the last time of several windows."""
    if window := _WINDOW.fullmatch(label):
        return window[1] if window[2] == "None" else window[2]
    if not re.fullmatch(r"[\[(][\d\s.,\[\]()]*", label):
        return label
    times = [float(time) for time in re.findall(r"\d+(?:\.\d+)?", label)]
    return repr(times[1] if len(times) == 2 else max(times)) if times else ""


def settle(part: Part, length: str) -> None:
    """Measure the distances that are still unknown, and set aside the rows that have none above 0."""
    frame = part.frame
    if frame["answer_end"].notna().any():
        at_end = frame["distance"].isna() & frame["query_time"].isna() & frame["answer_end"].notna()
        to_end = (frame["length"] - frame["answer_end"]).round(_DIGITS)
        asked = (frame["query_time"] - frame["answer_end"]).round(_DIGITS)
        frame["distance"] = np.select([at_end, frame["distance"].isna()], [to_end, asked], frame["distance"])
        if frame["distance"].isna().all():
            message = "has evidence times, but no question times or lengths; --annotations FILE can add those"
            part.note("evidence", len(frame), message, "warn")
        else:
            message = "has evidence times but no question times, so questions are asked at the video's end"
            part.note("evidence", at_end.sum(), message)
            unknown = frame["distance"].isna() & frame["answer_end"].isna()
            part.drop(unknown, "no-evidence", f"set aside {{}} without an evidence time; {_IGNORE}")
    near = part.frame["distance"] <= 0
    part.refuse(near & bool(near.all()), f"no distance is above 0, as the law needs; {_IGNORE}")
    why = "whose evidence does not end before the question, since the law takes the distance's logarithm"
    part.drop(near, "zero-distance", f"set aside {{}} {why}")
    if length == "seen":
        part.frame["length"] = asked = part.frame["query_time"]
        part.refuse(~(asked > 0), "the length 'seen' needs a positive query_time, which annotations can add")
        part.heading_of.pop("length", None)
