"""Adding what the annotations know to a table of answers."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import categorical, items, scoring
from bayeslaw.reading.names import TIMES
from bayeslaw.reading.raw import Raw, UnmatchedError, count, quote, some

_EXTENSION = re.compile(r"\.(mp4|mkv|webm|avi|mov|m4v|flv)$", re.IGNORECASE)


class Joiner:
    """Joins each table to the annotations. Among logs of several benchmarks, some may have none."""

    def __init__(self, choices: list[pd.DataFrame]) -> None:
        self.choices = choices  # all annotations together, then each source apart
        self.matched: set[str] = set()
        self.unmatched: dict[str, UnmatchedError] = {}

    def __call__(self, raw: Raw) -> None:
        benchmark, errors = raw.run.benchmark if raw.run else "", []
        for known in self.choices:
            try:
                join(raw, known)
            except UnmatchedError as error:
                errors.append(error)
            else:
                self.matched.add(benchmark)
                return
        if not benchmark:
            raise errors[0]
        self.unmatched.setdefault(benchmark, errors[0])
        raw.note("annotations", len(raw.frame), "has no row in the annotations, and was read without them")

    def check(self) -> None:
        for benchmark, error in self.unmatched.items():
            if benchmark in self.matched or not self.matched:
                raise error


def join(raw: Raw, known: pd.DataFrame) -> None:
    """Fill in what the rows lack. Their own values are kept, and a row without a match is refused."""
    frame = raw.frame
    by_video = "video" in frame and (known["video"] != "").all()
    by_question = "question" in frame and (known["question"] != "").all()
    numbered = items.WORDING in frame  # its ids are only places in the harness's copy of the benchmark
    timed = bool(known[["distance", "answer_end"]].notna().any(axis=None))  # then the video alone will not do
    if numbered and (timed or not by_video) and (known[items.WORDING] != "").any():
        matched = known.iloc[_match_wording(raw, known)]
        frame["question"] = categorical.as_text(matched["question"]).array
    elif by_question and (timed or not by_video or not (numbered or _no_ids_shared(frame, known))):
        matched = known.iloc[_match(raw, known, ["video", "question"] if by_video else ["question"])]
    elif by_video:
        videos = _videos(known)
        if timed and videos is not known:
            message = "has no question ids, so the annotations' evidence times could not be matched to it"
            raw.note("evidence", len(frame), message, "warn")
        matched = videos.iloc[_match(raw, videos, ["video"])]
    else:
        key = "question" if (known["question"] != "").all() else "video"
        raise UnmatchedError(f"{raw.origin}: has no {key} ids, by which the annotations are keyed")
    _check_answers(raw, matched)
    if "answer_end" in matched:
        # With a time of their own, the rows' distance is not the one in the annotations.
        own = (
            frame["query_time"]
            if "answer_end" not in frame
            else frame["query_time"].fillna(frame["answer_end"])
        )
        measured = own.notna().to_numpy() & matched["answer_end"].notna().to_numpy()
        matched = matched.assign(distance=matched["distance"].mask(measured))
    for name in matched.columns.drop(["question", items.WORDING], errors="ignore"):
        if name in TIMES:
            theirs = matched[name].to_numpy()
            ours = frame[name].to_numpy() if name in frame else np.full(len(frame), np.nan)
            differ = (np.abs(ours - theirs) > 0.01 * np.abs(ours)).sum()
            message = f"kept its own {name} in {count(differ, 'row')} where the annotations have another"
            raw.note("annotations", differ, message, "warn")
            frame[name] = np.where(np.isnan(ours), theirs, ours)
        elif (name not in frame or categorical.blank(frame[name]).all()) and (matched[name] != "").any():
            frame[name] = categorical.as_text(matched[name]).array


def _no_ids_shared(frame: pd.DataFrame, known: pd.DataFrame) -> bool:
    return not set(categorical.labels(frame["question"])).intersection(known["question"].tolist())


def _videos(known: pd.DataFrame) -> pd.DataFrame:
    """A row per video. Where its questions disagree about its length, by rounding, the median."""
    if (known["question"] == "").all():
        return known
    return known.groupby("video", as_index=False)[["length"]].median()


def _key(column: pd.Series, name: str) -> np.ndarray:
    if name in TIMES:
        return column.to_numpy().round(2)
    if name in ("question", "benchmark"):
        return column.to_numpy(dtype=object)
    tidy = {
        "video": lambda video: _EXTENSION.sub("", re.split(r"[/\\]", video)[-1]),
        "path": lambda video: _EXTENSION.sub("", video),
        "tier": lambda tier: re.sub(r"[\s_-]", "", tier.casefold()),
    }[name]
    return categorical.each(categorical.as_text(column), tidy, object)


def _match(raw: Raw, known: pd.DataFrame, keys: list[str]) -> np.ndarray:
    """Each row's place in the annotations."""
    frame = raw.frame
    # A video is matched by its file's name, unless only folders tell the videos apart.
    videos = known["video"].drop_duplicates()
    folders = len(set(_key(videos, "video"))) < len(set(_key(videos, "path")))

    def index(table: pd.DataFrame) -> pd.MultiIndex:
        return pd.MultiIndex.from_arrays(
            [_key(table[key], "path" if key == "video" and folders else key) for key in keys]
        )

    # RIVER asks each question at four distances.
    for key in ("benchmark", "tier", "query_time", "distance"):
        if key in frame and key in known and frame[key].notna().all() and not index(known).is_unique:
            keys = [*keys, key]
    theirs, ours = index(known), index(frame)
    unique = ~theirs.duplicated(keep=False)
    cause = f"the annotations have several items for {keys[-1]} {{}}"
    if "question" in keys:
        cause += "; add a `video` or `tier` column"
    raw.refuse(ours.isin(theirs[~unique]), cause, frame[keys[-1]])
    places = theirs[unique].get_indexer(ours)
    if (absent := places < 0).any():
        lost = frame.loc[absent, keys].drop_duplicates().head(3).itertuples(index=False)
        examples = some(" ".join(map(quote, row)) for row in lost)
        example = " ".join(map(quote, known[keys].iloc[0]))
        cause = f"not in the annotations by {' and '.join(keys)}: {examples}; theirs are like {example}"
        raw.refuse(absent, cause, error=UnmatchedError if absent.all() else InputError)
    return np.flatnonzero(unique)[places]


def _match_wording(raw: Raw, known: pd.DataFrame) -> np.ndarray:
    """Find each question by its words, since the harness may hold the benchmark in another order."""
    opening: dict[str, list[int]] = defaultdict(list)
    pieces = []
    for place, (wording, choices) in enumerate(zip(known[items.WORDING], known["choices"], strict=True)):
        opening[scoring.words(wording.partition("\n")[0])].append(place)
        words, options = scoring.words(wording), list(map(scoring.words, scoring.options(choices)))
        listed = "\n" in wording.strip() and _in_order(options, f" {words} ")  # as in MLVU's dev set
        pieces.append([words] if listed else [words, *options])
    asked = dict(zip(raw.frame["question"], raw.frame[items.WORDING], strict=True))
    places: dict[str, int] = {}
    taken: set[int] = set()
    alike = 0
    for number in sorted(asked, key=lambda number: (len(number), number)):
        whole = f" {scoring.words(asked[number])} "
        lines = {scoring.words(line) for line in asked[number].split("\n")}
        lines |= {line.removeprefix("question ") for line in lines}
        fits = sorted(
            place for line in lines for place in opening.get(line, ()) if _in_order(pieces[place], whole)
        )
        fits = [place for place in fits if pieces[place][0]] or fits
        if fits := [place for place in fits if place not in taken]:
            same = [place for place in fits if str(place) == number]
            alike += len(fits) > 1 and not same
            places[number] = (same or fits)[0]
            taken.add(places[number])
    message = f"{count(alike, 'question')} worded just like another's were matched to videos in their order"
    raw.note("annotations", alike, message, "warn")
    found = categorical.each(raw.frame["question"], lambda number: places.get(number, -1), int)
    error = InputError if places else UnmatchedError
    raw.refuse(found < 0, "not in the annotations by wording: {}", raw.frame[items.WORDING], error)
    return found


def _in_order(pieces: list[str], whole: str) -> bool:
    at = 0
    for piece in filter(None, pieces):
        if (at := whole.find(f" {piece} ", at)) < 0:
            return False
        at += len(piece)
    return True


def _check_answers(raw: Raw, matched: pd.DataFrame) -> None:
    """Ids can match by chance, as row numbers do. The right answers then disagree."""
    if "answer" not in raw.frame or "answer" not in matched:
        return
    ours = categorical.each(raw.frame["answer"], scoring.key, object)
    theirs = categorical.each(categorical.as_text(matched["answer"]), scoring.key, object)
    differ = (ours != "") & (theirs != "") & (ours != theirs)
    message = f"the annotations have another right answer in {count(differ.sum(), 'row')}"
    raw.note("annotations", differ.sum(), f"{message}; unless options were shuffled, check the file", "warn")
