"""A benchmark's own list of questions, and what it adds to a table of answers."""

import re
import warnings
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import items, scoring, sources
from bayeslaw.reading.names import TIMES, ColumnMap
from bayeslaw.reading.raw import Part, each, quote, relabel, some

_COLUMNS = ("video", "question", "tier", *TIMES, "answer", "choices", "wording")
_EXTENSION = r"(?i)\.(mp4|mkv|webm|avi|mov|m4v|flv)$"


class UnmatchedError(InputError):
    """Annotations that match none of a table's rows, and so may be another benchmark's."""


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
    part = Part(pd.DataFrame(), "the annotations")
    part.frame = _load(path, ColumnMap())[0]
    items.settle_distances(part, length)
    for finding in part.findings:
        if finding.kind in ("no-evidence", "zero-distance"):
            warnings.warn(f"{part.origin}: {finding.message}", stacklevel=2)
    table = part.frame.drop(columns="answer_end").reset_index(drop=True)
    return table.rename(columns=lambda name: name.lstrip("."))


def _load(source: Any, names: ColumnMap) -> tuple[pd.DataFrame, list[Part]]:
    """The annotations, and the tables that they came from."""
    parts = []
    for _, given in sources.flatten(source):
        if not isinstance(given, Path):
            parts.append(sources.from_frame(given, "annotations"))
            continue
        for tables in (sources.read_file(path, names) for path in sources.files(given)):
            parts += [at for at in tables if names.recognised(at.headings) & {"video", "question"}] or tables
    if not parts:
        raise InputError(f"{source}: holds no annotations")
    pieces: list[pd.DataFrame] = []
    for part in parts:
        pieces.append(_table(part, names, first=sum(map(len, pieces))))
    table = pd.concat(pieces, ignore_index=True)
    table = table.fillna({name: "" for name in table if name not in TIMES})
    parts[0].note("repeats", table.duplicated().sum(), "{} that repeat another exactly counted once")
    return table.drop_duplicates(ignore_index=True), parts


def _table(part: Part, names: ColumnMap, first: int) -> pd.DataFrame:
    if part.frame.empty:
        raise InputError(f"{part.origin}: has headings but no rows")
    if part.row_word == "question" and "key" in part.frame:  # LVBench lists questions under a video's key
        ours = {"key": "video", "video_info.duration_minutes": "duration_min"}
        part.frame = part.frame.rename(columns=ours).filter(regex=r"^(?!video_info\.)")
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


class Joiner:
    """Joins each table to the annotations. Among logs of several benchmarks, some may have none."""

    def __init__(self, source: Any, names: ColumnMap) -> None:
        given = [at for _, at in sources.flatten(source)]
        together, self.parts = _load(given, names)
        self.choices = [together, *(_load(at, names)[0] for at in given if len(given) > 1)]
        self.files = {part.path.resolve() for part in self.parts if part.path}
        self.matched: set[str] = set()
        self.unmatched: dict[str, UnmatchedError] = {}

    def holds(self, part: Part) -> bool:
        """Whether a table that was found in a folder of results is the annotations."""
        return bool(part.path and part.path != part.source and part.path.resolve() in self.files)

    def __call__(self, part: Part) -> None:
        errors = []
        for known in self.choices:
            try:
                _join(part, known)
            except UnmatchedError as error:
                errors.append(error)
            else:
                self.matched.add(part.run.benchmark)
                return
        if not part.run.benchmark:
            raise errors[0]
        self.unmatched.setdefault(part.run.benchmark, errors[0])
        part.note("annotations", len(part.frame), "has no row in the annotations, and was read without them")

    def check(self) -> None:
        for benchmark, error in self.unmatched.items():
            if benchmark in self.matched or not self.matched:
                raise error


def _join(part: Part, known: pd.DataFrame) -> None:
    """Fill in what the rows lack. Their own values are kept, and a row without a match is refused."""
    frame = part.frame
    by_video = "video" in frame and (known["video"] != "").all()
    by_question = "question" in frame and (known["question"] != "").all()
    timed = bool(known[["distance", "answer_end"]].notna().any(axis=None))  # then the video alone will not do
    numbered = part.numbered and "wording" in frame
    same_ids = by_question and not numbered and frame["question"].isin(known["question"]).any()
    if numbered and (timed or not by_video) and (known["wording"] != "").any():
        matched = known.iloc[_match_wording(part, known)]
        frame["question"], part.numbered = matched["question"].array, False
    elif by_question and (timed or not by_video or same_ids):
        matched = known.iloc[_match(part, known, ["video", "question"] if by_video else ["question"])]
    elif by_video:
        if (known["question"] != "").any():  # a video's questions may disagree on its length, by rounding
            known = known.groupby("video", as_index=False)[["length"]].median()
            message = "has no question ids, so the annotations' evidence times could not be matched to it"
            part.note("evidence", len(frame) * timed, message, "warn")
        matched = known.iloc[_match(part, known, ["video"])]
    else:
        key = "question" if (known["question"] != "").all() else "video"
        raise UnmatchedError(part.lacks(f"the {key} ids, by which the annotations are keyed,", key))
    _fill(part, matched.set_axis(frame.index))


def _fill(part: Part, matched: pd.DataFrame) -> None:
    frame = part.frame
    if "answer" in matched:
        # Ids can match by chance, as row numbers do. The right answers then disagree.
        ours, theirs = relabel(scoring.key, part.text("answer")), relabel(scoring.key, matched["answer"])
        message = "the annotations have another right answer in {}; were the options shuffled?"
        part.note("annotations", ((ours != "") & (theirs != "") & (ours != theirs)).sum(), message, "warn")
        # With a time of their own, the rows' distance is not the one in the annotations.
        measured = frame[["query_time", "answer_end"]].notna().any(axis=1) & matched["answer_end"].notna()
        matched["distance"] = matched["distance"].mask(measured)
    for name in matched.columns.drop(["question", "wording"], errors="ignore"):
        if name in TIMES:
            differ = ((frame[name] - matched[name]).abs() > 0.01 * frame[name].abs()).sum()
            part.note("annotations", differ, f"kept its own {name} in {{}} where theirs differs", "warn")
            frame[name] = np.where(frame[name].isna(), matched[name], frame[name])
        elif (part.text(name) == "").all() and (matched[name] != "").any():
            frame[name] = matched[name].array


def _key(column: pd.Series, name: str) -> pd.Series:
    if name in TIMES:
        return column.round(2)
    if name == "tier":
        return column.str.casefold().str.replace(r"[\s_-]", "", regex=True)
    if name in ("video", "path"):
        column = column.str.replace(_EXTENSION, "", regex=True)
    return column.str.replace(r".*[/\\]", "", regex=True) if name == "video" else column


def _match(part: Part, known: pd.DataFrame, keys: list[str]) -> np.ndarray:
    """Each row's place in the annotations."""
    frame = part.frame
    # A video is matched by its file's name, unless only folders tell the videos apart.
    videos = known["video"].drop_duplicates()
    kinds = {"video": "path"} if _key(videos, "video").nunique() < _key(videos, "path").nunique() else {}

    def index(table: pd.DataFrame) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays([_key(table[key], kinds.get(key, key)) for key in keys])

    # RIVER asks each question at four distances.
    for key in ("benchmark", "tier", "query_time", "distance"):
        if key in frame and key in known and frame[key].notna().all() and not index(known).is_unique:
            keys = [*keys, key]
    theirs, ours = index(known), index(frame)
    unique = ~theirs.duplicated(keep=False)
    cause = f"the annotations have several items for {keys[-1]} {{}}; add a `video` or `tier` column"
    part.refuse(ours.isin(theirs[~unique]), cause, frame[keys[-1]])
    places = theirs[unique].get_indexer(ours)
    if (absent := places < 0).any():
        lost = frame.loc[absent, keys].drop_duplicates().head(3).itertuples(index=False)
        examples = some(" ".join(map(quote, row)) for row in lost)
        example = " ".join(map(quote, known[keys].iloc[0]))
        cause = f"not in the annotations by {' and '.join(keys)}: {examples}; theirs are like {example}"
        _refuse_unmatched(part, absent, cause)
    return np.flatnonzero(unique)[places]


def _match_wording(part: Part, known: pd.DataFrame) -> np.ndarray:
    """Find each question by its words, since the harness may hold the benchmark in another order."""
    opening = defaultdict(list)  # by its first line, each item's place and the pieces of its text
    for at, (wording, choices) in enumerate(zip(known["wording"], known["choices"], strict=True)):
        first, _, rest = wording.strip().partition("\n")
        pieces = filter(None, map(scoring.words, scoring.options(choices) or rest.split("\n")))
        opening[scoring.words(first)].append((at, ".*".join(f" {re.escape(text)}(?= )" for text in pieces)))
    texts = part.frame["wording"] + "\n" + part.text("choices")
    asked = dict(zip(part.frame["question"], texts, strict=True))
    places: dict[str, int] = {}
    free, alike = set(range(len(known))), 0
    for number in sorted(asked, key=lambda number: (len(number), number)):
        lines = [scoring.words(line) for line in asked[number].split("\n")]
        starts = {start for line in lines for start in (line, line.removeprefix("question ")) if start}
        items = [item for start in starts for item in opening[start]]
        if fits := sorted({at for at, rest in items if re.search(rest, f" {' '.join(lines)} ")} & free):
            same = [at for at in fits if str(at) == number]
            alike += len(fits) > 1 and not same
            places[number] = (same or fits)[0]
            free.remove(places[number])
    part.note("annotations", alike, "{} worded just like another were matched in their order", "warn")
    rows = each(lambda number: places.get(number, -1), part.frame["question"], int)
    example = quote(part.frame["wording"].iloc[rows.argmin()])
    _refuse_unmatched(part, rows < 0, f"not in the annotations by wording: {example}")
    return rows


def _refuse_unmatched(part: Part, absent: np.ndarray, cause: str) -> None:
    if absent.all():
        raise UnmatchedError(f"{part.origin}: {cause}")
    part.refuse(absent, cause)
