"""Which of a table's headings is which of our columns."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from bayeslaw.errors import InputError
from bayeslaw.reading.raw import Part, quote, some

# In order of preference.
SYNONYMS = {
    "config": "config configuration",
    "model": "model model_name model_id",
    "strategy": "strategy sampling_strategy sampling sampler frame_strategy",
    "benchmark": "benchmark",
    "video": "video_id video vid video_name clip_id clip video_path video_file video_key video_uid",
    "question": "question_id qid q_id question_uid sample_id item_id qa_id query_id question_idx question "
    "uid id doc_id item",
    "wording": "wording",
    "unit": "unit",
    "budget": "budget frame_budget budget_fraction frame_fraction fraction frame_ratio",
    "removed": "",  # the share of the budget that was taken away
    "frames": "frames num_frames n_frames frame_count max_frames max_frames_num max_num_frames frame_num "
    "num_frame max_frame_num num_segments number_of_frames",
    "setting": "setting frame_cap",
    "distance": "distance temporal_distance dist",
    "query_time": "query_time question_time",
    "answer_end": "answer_end evidence_end answer_end_time evidence_end_time time_reference clue_intervals "
    "evidence_window evidence_time evidence_timestamp needle_time evidence_start",
    "length": "length video_length video_duration duration",
    "tier": "tier distance_tier",
    "draw": "draw epoch repeat repetition rep seed",
    "correct": "correct is_correct n_correct num_correct correctness hit score outcome qa_acc",
    "accuracy": "accuracy acc",
    "trials": "trials n_trials num_trials n total count n_questions num_questions questions answers",
    "invalid": "invalid",
    "prediction": "prediction pred pred_answer predicted predicted_answer model_prediction model_answer "
    "response reply model_output output",
    "answer": "answer correct_answer correct_option gt gt_answer ground_truth gold target label",
    "choices": "choices candidates options num_options n_options num_choices n_choices",
    "skipped": "skipped",
    "simulated": "simulated",
}
_CAPS = ("max_frames", "max_frames_num", "max_num_frames")  # beside the frames seen, these are the setting
TIMES = ("distance", "length", "query_time", "answer_end")
_TIME_UNITS = {"s sec secs second seconds": 1, "min mins minute minutes": 60, "h hr hrs hour hours": 3600}
SECONDS = {name: float(size) for names, size in _TIME_UNITS.items() for name in names.split()} | {"ms": 0.001}
_UNITS = dict.fromkeys(TIMES, SECONDS | {"mmss": 1.0, "hhmmss": 1.0})
_UNITS |= {ours: {"pct": 0.01, "percent": 0.01} for ours in ("budget", "removed", "accuracy")}
DISPLACED = "_displaced"  # the budget that a table would have had without `unit=`


@lru_cache(maxsize=4096)
def plain(heading: str) -> str:
    """A heading in lower case, with underscores between its words."""
    return "_".join(re.findall(r"[^\W_]+", heading.casefold().replace("%", " pct ")))


def _squash(heading: str) -> str:
    return plain(heading).replace("_", "")


def implied_factor(ours: str, heading: str) -> float:
    """What a heading such as "Length (min)" multiplies its numbers by."""
    units = _UNITS.get(ours, {})
    ending = _KNOWN.get(_squash(heading), ("", 0, plain(heading).rpartition("_")[2]))[2]
    return units.get(ending, 1.0)


# Video-MME has both `video_id` and `videoID`, so the exact spelling ranks before the one without gaps.
_KNOWN = {
    spell(f"{synonym} {unit}"): (ours, 2 * rank + (spell is _squash), unit)
    for ours, synonyms in SYNONYMS.items()
    for rank, synonym in enumerate(synonyms.split())
    for unit in ("", *_UNITS.get(ours, ()))
    for spell in (_squash, plain)
}


class ColumnMap:
    """The user's mapping of columns, on top of the usual synonyms."""

    def __init__(self, columns: Mapping[str, str | None] | None = None, unit: str | None = None) -> None:
        self.unit = unit
        self.given: dict[str, str] = {}
        self.absent: set[str] = set()  # the user says that no column holds these
        self.used: set[str] = set()
        if not isinstance(columns, Mapping | None):
            raise InputError(f"columns is {columns!r:.60}; it takes a mapping such as {{'video': 'clip'}}")
        for ours, theirs in (columns or {}).items():
            if plain(str(ours)) not in SYNONYMS:
                raise InputError(f"columns: {quote(ours)} is not one of {', '.join(SYNONYMS)}")
            if plain(str(theirs)) == "none":
                self.absent.add(plain(str(ours)))
            else:
                self.given[plain(str(ours))] = str(theirs)
        self._named = {_squash(theirs): ours for ours, theirs in self.given.items()}
        if unit not in (None, "frames") and "budget" not in self.given:
            self._named.setdefault(_squash(str(unit)), "budget")

    def named(self, heading: str) -> str:
        """What the user says that this heading is, if anything."""
        return self._named.get(_squash(heading), "")

    def _ranked(self, heading: str) -> tuple[str, int]:
        if ours := self.named(heading):
            return ours, -1
        return (_KNOWN.get(plain(heading)) or _KNOWN.get(_squash(heading), ("", 0, "")))[:2]

    def meaning(self, heading: str) -> str:
        """Our name for a column, or "" if it is none of ours."""
        return self._ranked(heading)[0]

    def recognised(self, headings: Iterable[str]) -> set[str]:
        return {self.meaning(heading) for heading in headings} - {""}

    def rename(self, part: Part) -> None:
        """Give our columns our names. The others get their plain heading, behind a dot."""
        headings = list(part.frame.columns)
        best: dict[str, int] = {}
        for at in sorted(range(len(headings)), key=lambda at: self._ranked(headings[at])[1]):
            ours = self.meaning(heading := headings[at])
            if ours and ours not in self.absent and (first := best.setdefault(ours, at)) != at:
                rival = headings[first]
                alike = implied_factor(ours, rival) == implied_factor(ours, heading)
                tied = alike and self._ranked(rival) == self._ranked(heading)
                if tied and not part.frame.iloc[:, first].equals(part.frame.iloc[:, at]):
                    both = f"{quote(rival)} and {quote(heading)}; remove or rename one"
                    raise InputError(f"{part.origin}: two columns could be the {ours}, {both}")
        self.used |= {self.named(headings[at]) for at in best.values()}
        self._choose(best, headings)
        part.heading_of = {ours: headings[at] for ours, at in best.items()}
        for at, heading in enumerate(headings):
            if at not in best.values() and plain(heading):
                best.setdefault(f".{plain(heading)}", at)
        part.frame = part.frame.iloc[:, list(best.values())].set_axis(list(best), axis=1)

    def _choose(self, best: dict[str, int], headings: list[str]) -> None:
        """Settle columns that are alternatives. `best` has the place of each column that is ours."""
        named = {ours for ours, at in best.items() if self.named(headings[at])}
        # Beside question ids, a column such as `n` or `count` is more likely to count something else.
        loose = "trials" in best.keys() - named and "trials" not in _squash(headings[best["trials"]])
        if loose and "question" in best:
            del best["trials"]
        for chosen, other in (("frames", "budget"), ("prediction", "correct"), ("accuracy", "correct")):
            if chosen in named and other not in named:
                best.pop(other, None)
        if "removed" in best:
            best["budget"] = best.pop("removed")
        caps = [at for at, name in enumerate(headings) if plain(name) in _CAPS and at not in best.values()]
        if caps and (self.unit or "budget" not in best) and not {"setting", "frames"} & self.absent:
            best.setdefault("setting", caps[0])
        if (self.unit or "removed" in named) and {"budget", "frames"} <= best.keys():
            by_frames = self.unit == "frames" and "budget" not in named
            best[DISPLACED] = best.pop("budget" if by_frames else "frames")

    def check_used(self) -> None:
        if unused := [quote(theirs) for ours, theirs in self.given.items() if ours not in self.used]:
            raise InputError(f"columns: no input has a column named {some(unused)}")
