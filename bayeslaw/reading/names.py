"""Which of a table's headings is which of our columns."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache

from bayeslaw.errors import InputError
from bayeslaw.reading.raw import Raw, quote, some

# In order of preference. Beside `question_id`, a column named `question` holds the wording.
SYNONYMS = {
    "config": "config configuration",
    "model": "model model_name model_id",
    "strategy": "strategy sampling_strategy sampling sampler frame_strategy",
    "benchmark": "benchmark",
    "video": "video_id video vid video_name clip_id clip video_path video_file video_key video_uid",
    "question": "question_id qid q_id question_uid sample_id item_id qa_id query_id question_idx question "
    "uid id doc_id item",
    "unit": "unit",
    "budget": "budget frame_budget budget_fraction frame_fraction fraction frame_ratio",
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
SECONDS = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["min", "mins", "minute", "minutes"], 60.0),
    **dict.fromkeys(["h", "hr", "hrs", "hour", "hours"], 3600.0),
    "ms": 0.001,
}
PERCENT = dict.fromkeys(["pct", "percent"], 0.01)


@lru_cache(maxsize=4096)
def plain(heading: str) -> str:
    """A heading in lower case, with underscores between its words."""
    return "_".join(re.findall(r"[^\W_]+", heading.casefold().replace("%", " pct ")))


def _squash(heading: str) -> str:
    return plain(heading).replace("_", "")


def _spellings() -> dict[str, tuple[str, int, float]]:
    """Every heading that we know: our name for it, its rank, and the factor that its unit implies."""
    known = {}
    for ours, synonyms in SYNONYMS.items():
        units = {"": 1.0, **_units(ours), **({"mmss": 1.0, "hhmmss": 1.0} if ours in TIMES else {})}
        for rank, synonym in enumerate(synonyms.split()):
            for unit, factor in units.items():
                known[_squash(synonym) + unit] = (ours, 2 * rank + 1, factor)
                known[plain(f"{synonym} {unit}")] = (ours, 2 * rank, factor)
    return known


def _units(ours: str) -> dict[str, float]:
    return SECONDS if ours in TIMES else PERCENT if ours in ("budget", "accuracy") else {}


_KNOWN = _spellings()


class Names:
    """The user's mapping of columns, on top of the usual synonyms."""

    def __init__(self, columns: Mapping[str, str | None] | None = None, unit: str | None = None) -> None:
        self.unit = unit
        self.given: dict[str, str] = {}
        self.absent: set[str] = set()  # the user says that no column holds these
        self._found: set[str] = set()
        if not isinstance(columns, Mapping | None):
            raise InputError(f"columns is {columns!r:.60}; it takes a mapping such as {{'video': 'clip'}}")
        for ours, theirs in (columns or {}).items():
            if plain(str(ours)) not in SYNONYMS:
                if plain(str(theirs)) not in SYNONYMS:
                    raise InputError(f"columns: {quote(ours)} is not one of {', '.join(SYNONYMS)}")
                ours, theirs = str(theirs), ours
            if plain(str(theirs)) == "none":
                self.absent.add(plain(str(ours)))
            else:
                self.given[plain(str(ours))] = str(theirs)
        self._mapped = {_squash(theirs): ours for ours, theirs in self.given.items()}
        if unit not in (None, "frames") and "budget" not in self.given:
            self._mapped[_squash(str(unit))] = "budget"

    def meaning(self, heading: str) -> tuple[str, int, float] | None:
        """Our name for a column, its rank (-1 if the user named it), and the factor of its unit."""
        if ours := self._mapped.get(_squash(heading)):
            return ours, -1, _units(ours).get(plain(heading).rpartition("_")[2], 1.0)
        # Video-MME has both `video_id` and `videoID`, so the exact spelling ranks first.
        return _KNOWN.get(plain(heading)) or _KNOWN.get(_squash(heading))

    def recognised(self, headings: Iterable[str]) -> set[str]:
        return {found[0] for heading in headings if (found := self.meaning(heading))}

    def apply(self, raw: Raw) -> dict[str, float]:
        """Rename the columns that are ours, and return the factor that each one's heading implies."""
        best: dict[str, tuple[int, int, float]] = {}
        others: dict[int, str] = {}
        headings = list(raw.frame.columns)
        for place, heading in enumerate(headings):
            if not (found := self.meaning(heading)) or found[0] in self.absent:
                if not found and plain(heading) and heading not in others.values():
                    others[place] = heading
                continue
            ours, rank, factor = found
            if ours not in best or rank < best[ours][0]:
                best[ours] = rank, place, factor
            elif rank == best[ours][0]:
                first, second = (raw.frame.iloc[:, at].astype("str") for at in (best[ours][1], place))
                if factor == best[ours][2] and not first.equals(second):
                    raise InputError(
                        f"{raw.origin}: two columns could be the {ours}, "
                        f"{quote(headings[best[ours][1]])} and {quote(heading)}; remove or rename one"
                    )
        self._found |= {ours for ours, (rank, _, _) in best.items() if rank < 0}
        # Beside question ids, a column such as `n` or `count` is more likely to count something else.
        if "question" in best and "trials" in best and best["trials"][0] >= 0:
            place = best["trials"][1]
            if "trials" not in _squash(headings[place]):
                others[place] = headings[best.pop("trials")[1]]
        # Naming one of two alternatives is a choice between them.
        for chosen, other in (("frames", "budget"), ("prediction", "correct"), ("accuracy", "correct")):
            if chosen in best and best[chosen][0] < 0 and other not in self.given:
                best.pop(other, None)
        if (
            "frames" in best
            and (self.unit or "budget" not in best)
            and "setting" not in {*best, *self.absent}
        ):
            caps = [at for at, heading in enumerate(headings) if plain(heading) in _CAPS]
            if caps and best["frames"][1] not in caps and not self._mapped.get(_squash(headings[caps[0]])):
                best["setting"] = 0, caps[0], 1.0
        if self.unit and "budget" in best and "frames" in best:
            by_frames = self.unit == "frames" and "budget" not in self.given
            others[best.pop("budget" if by_frames else "frames")[1]] = "displaced_budget"
        raw.found = {ours: headings[place] for ours, (_, place, _) in best.items()}
        kept = {place: ours for ours, (_, place, _) in best.items()} | others
        raw.frame = raw.frame.iloc[:, list(kept)].set_axis(list(kept.values()), axis=1)
        return {ours: factor for ours, (_, _, factor) in best.items()}

    def check_used(self) -> None:
        if unused := [quote(theirs) for ours, theirs in self.given.items() if ours not in self._found]:
            raise InputError(f"columns: no input has a column named {some(unused)}")


def missing(raw: Raw, what: str, ours: str) -> str:
    """The message for a column that a table lacks."""
    headings = some(filter(None, raw.headings or raw.frame.columns), 30) or "its headings"
    return (
        f"{raw.origin}: no column for {what} among {headings}; "
        f"name it with --column {ours}=HEADING (columns= in Python)"
    )
