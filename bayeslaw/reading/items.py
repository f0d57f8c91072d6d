"""What a row of results or annotations says about its question: its ids, tier, times and descriptions."""

import re

import numpy as np
import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading.names import SYNONYMS, ColumnMap, plain
from bayeslaw.reading.raw import Part, each, quote, relabel, respell, some
from bayeslaw.reading.values import MISSING, find_decimal_mark, numbers

RUN_COLUMNS = ("config", "model", "strategy", "benchmark", "budget", "frames", "setting", "draw")
_SPREADSHEET_ERRORS = ("#NAME?", "#REF!", "#VALUE!", "#N/A")
_NOT_DESCRIPTIONS = re.compile(r"prompt(_size)?|input|index|unnamed_\d+")
_EVERYDAY = ("label", "target", "output", "clip", "item", "n", "total", "count", "questions", "answers")
_LONGEST_DESCRIPTION = 100
MOST_GROUPS = 50
_STRAY = 4  # times rarer than another spelling: a slip of typing, and no group of its own
_CLASS = re.compile(r"\D*|[<>≤≥].*|\d+ ?[a-z]* ?[-~–] ?\d.*")  # such as short, <1min or 1-2min
_WINDOW = re.compile(r"(\d[\d:.]*|None) ?[-–~] ?(\d[\d:.]*|None)")
_DIGITS = 6  # or one item would have two distances that differ in their last digit
_IGNORE = "--column answer_end=none fits them all without evidence times"


def is_wording(label: str) -> bool:
    return label.count(" ") > 1 or label.endswith(("?", "？"))


def name_columns(part: Part, names: ColumnMap) -> None:
    """Rename a table's columns. A `question` that holds sentences is the wording, which any id outranks."""
    for at, heading in enumerate(part.frame.columns):
        if plain(heading) == "question" and not names.named(heading):
            sentences = each(is_wording, part.frame.iloc[:, at].drop_duplicates().head(1000), bool)
            if 2 * sentences.sum() > len(sentences):
                part.frame = part.frame.rename(columns={heading: "wording"})
    names.rename(part)
    find_decimal_mark(part)


def check_ids(part: Part) -> None:
    """Refuse missing ids. An id column that is empty throughout is as good as absent."""
    for name in ("video", "question"):
        column = part.text(name)
        if (empty := column == "").all():
            part.frame = part.frame.drop(columns=name, errors="ignore")
            continue
        part.refuse(empty, f"the {name} id is missing")
        ids = pd.Series(column.unique())
        if len(odd := ids[ids.str.lower().isin(MISSING) | ids.isin(_SPREADSHEET_ERRORS)]):
            cause = f"the {name} id is the spreadsheet error {{}}; import the column as text"
            part.refuse(column.isin(_SPREADSHEET_ERRORS), cause, column)
            message = f"the {name} id {some(odd)} in {{}} was kept, but may mean 'missing'"
            part.note("odd-id", column.isin(odd).sum(), message, "warn")
        if ids.str.fullmatch(r"\d+\.0").all():  # numbers that became floats
            part.frame[name] = column.str.removesuffix(".0")


def mend_typing(part: Part) -> None:
    """A few rows of "Qwen." among those of "qwen" would otherwise be a model, or a task, of their own."""
    for name in part.frame.filter(regex=r"^(\.|(config|model|strategy|benchmark)$)").columns:
        column = part.frame[name]
        if column.nunique() <= MOST_GROUPS and (mended := respell(column, _STRAY)) is not column:
            strays = column[column != mended]
            message = f"the {name.lstrip('.')} {some(map(quote, strays.unique()))} got its usual spelling"
            part.note("spelling", len(strays), message)
            part.frame[name] = mended


def read_tier(part: Part) -> None:
    """RIVER writes the tier after an @, as in the question type "Retro-Memory@short"."""
    for name in part.frame.columns.intersection(["tier", ".question_type"]).sort_values(ascending=False):
        if part.frame[name].str.fullmatch(r"[A-Za-z][\w -]*[A-Za-z]@[A-Za-z][\w -]+").all():
            tiers = part.frame.pop(name).str.replace(".*@", "", regex=True)
            part.frame["tier"] = part.frame.get("tier", tiers)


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
    if not re.fullmatch(r'[\[(][\d\s.,"\[\]()]*', label):
        return label
    times = [float(time) for time in re.findall(r"\d+(?:\.\d+)?", label)]
    return repr(times[1] if len(times) == 2 else max(times)) if times else ""


def settle_distances(part: Part, length: str) -> None:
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
    elif length != "video":
        raise InputError(f"length must be 'video' or 'seen', not {length!r}")


def descriptions(part: Part, names: ColumnMap) -> tuple[dict[str, pd.Series], list[str]]:
    """The other columns that can name a group of questions, and the names of those that cannot."""
    others = {name[1:]: part.frame[name] for name in part.frame.columns if name.startswith(".")}
    if not {"prediction", "answer"} <= set(part.frame):  # one without the other may be just an everyday word
        alone = {plain(part.heading_of.get(ours, "")): ours for ours in ("prediction", "answer")}
        others |= {name: part.frame[ours] for name, ours in alone.items() if name in _EVERYDAY}
    kept, unfit = {}, []
    for name, column in others.items():
        if name == "frame_times" or not (longest := column.str.len().max()):  # a run sheet has the first
            continue
        taken = (names.meaning(name) or name in SYNONYMS) and name not in _EVERYDAY
        if taken or longest > _LONGEST_DESCRIPTION or _NOT_DESCRIPTIONS.fullmatch(name):
            unfit.append(name)
        else:
            commas = part.marks != "." or column.str.fullmatch(r"-?(0,\d+|\d+,\d\d?)").any()
            numeric = commas and column.str.fullmatch(r"(-?\d+(,\d+)?)?").all()
            kept[name] = column.str.replace(",", ".") if numeric else column
    return kept, unfit
