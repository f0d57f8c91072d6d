"""VLMEvalKit's `<model>_<dataset>_score` tables, whose name is the only record of the run."""

import glob
import re
from pathlib import Path

import numpy as np
import pandas as pd

from bayeslaw.reading import categorical, scoring
from bayeslaw.reading.formats import benchmarks
from bayeslaw.reading.formats.benchmarks import Task
from bayeslaw.reading.items import WORDING
from bayeslaw.reading.names import plain
from bayeslaw.reading.raw import NotResultsError, NotScoredError, Raw, Run, Sampling, count
from bayeslaw.reading.values import number

_BUDGET = re.compile(r"_(?:(\d{1,6})_?frames?|(\d{1,3}(?:\.\d{1,6})?)fps)(?=_|$)")
_DATASET = re.compile(f"_(?=[A-Z]|moviechat1k)(?=(?:{benchmarks.KNOWN})(?:_|$))")
_JUDGE = r"_(?:(?i:chatgpt|gpt|o\d-|qwen|deepseek|gemini|claude|llama|glm)[^_]*|exact_matching)"
# What scoring adds to the name of a file of predictions. The spatial benchmarks write no "score".
_SCORED = re.compile(rf"(?:(?:{_JUDGE})?_score|_extract_matching|_llm_[^_]+)$")
_SUFFIXES = (".xlsx", ".tsv", ".json", ".csv")
_COLUMNS = {
    "video": ("video", "video_id", "video_path"),
    "length": ("duration",),
    "answer_end": ("clue_intervals",),
    "answer": ("answer", "ground_truth"),
    "prediction": ("prediction",),
    "choices": ("candidates", "options", "choices"),
    "correct": ("score", "hit"),
    "question": ("question_id", "qid", "id"),
}
_GROUPS = ("task_type", "question_type", "domain", "category", "sub_category", "question_category", "dim")
_MANY_GRADES = 0.1  # of the scores; a stray one is refused later, by its row


def is_table(raw: Raw, path: Path) -> bool:
    headings = set(map(plain, raw.frame.columns))
    named = _SCORED.search(path.stem) or _BUDGET.search(path.stem)
    return bool(named) and {"index", "prediction"} <= headings and not {"budget", "frames"} & headings


def is_scored_elsewhere(path: Path) -> bool:
    """Whether this is a file of bare predictions that has its score file beside it."""
    ending = "_*" if _BUDGET.search(path.stem) else "_score.*"
    return any(
        other.suffix in _SUFFIXES and _SCORED.fullmatch(other.stem.removeprefix(path.stem))
        for folder in {path.parent, path.resolve().parent}
        for other in folder.glob(glob.escape(path.stem) + ending)
    )


def adapt(raw: Raw, path: Path) -> Raw:
    raw.headings = list(raw.frame.columns)
    given = {plain(heading): raw.frame.iloc[:, place] for place, heading in enumerate(raw.headings)}
    raw.run, task = _run(path)
    if task.facts.graded:
        raise NotScoredError(f"{path}: its task grades replies, and does not score them as right or wrong")
    if "sub_dataset" in given and "score" not in given:
        raise NotResultsError(f"{path}: mixes several tasks, whose scores are in files of their own")
    columns = {ours: given[at] for ours, theirs in _COLUMNS.items() for at in theirs[::-1] if at in given}
    columns |= {name: given[name] for name in (*_GROUPS, "duration_group") if name in given}
    if "correct_choice" in given:
        columns["answer"] = categorical.relabel(given["correct_choice"], scoring.letter_at)
    if "choices" not in columns and task.facts.options:
        columns["choices"] = categorical.constant(str(task.facts.options), raw.frame.index)
    if "correct" not in columns and {"parsed_pred", "answer"} <= given.keys():
        columns["correct"] = categorical.pairwise(given["answer"], given["parsed_pred"], _video_mmmu)
    raw.frame = raw.frame[[]].assign(
        **columns, place=given["index"], asked=given.get("question", given["index"])
    )
    _leave_out_unscored(raw, given)
    _identify(raw, task)
    failed = categorical.blank(raw.frame["prediction"])
    if "correct" in raw.frame:
        score = categorical.each(raw.frame["correct"], lambda label: number(label, "count"))
        if ((score > 0) & (score != 1)).sum() > _MANY_GRADES * len(score):
            raise NotScoredError(f"{path}: its task does not score replies as right or wrong")
        failed |= score == -1
    raw.frame["skipped"] = categorical.from_codes(failed.astype(int), ["0", "1"], raw.frame.index)
    return raw


def _video_mmmu(answer: str, parsed: str) -> str:
    """Its score file holds what it parsed, and no verdict."""
    return str(int(parsed == answer or scoring.among_candidates(answer, scoring.listed(parsed))))


def _leave_out_unscored(raw: Raw, given: dict[str, pd.Series]) -> None:
    other = np.zeros(len(raw.frame), bool)
    if "task_mode" in given:  # CG-Bench asks each question again on its clue alone, and for the clue's place
        other |= categorical.among(given["task_mode"], ["clue_acc", "miou"])
    if "hit" in given:  # numerical questions get part marks, in another column
        other |= categorical.blank(given["hit"])
    message = f"left out {count(other.sum(), 'row')} that are not right-or-wrong questions on the whole video"
    raw.note("unscored", other.sum(), message, "warn")
    raw.drop(other)


def _identify(raw: Raw, task: Task) -> None:
    frame = raw.frame
    place, asked = frame.pop("place"), frame.pop("asked")
    if "question" not in frame or frame.duplicated([at for at in ("video", "question") if at in frame]).any():
        frame["question"], frame[WORDING] = place, asked
    if task.subtask:
        frame["task"] = categorical.constant(task.subtask, frame.index)
        frame["question"] = categorical.relabel(frame["question"], lambda label: f"{task.subtask}/{label}")


def _run(path: Path) -> tuple[Run, Task]:
    stem = _SCORED.sub("", path.stem)
    judge = path.stem[len(stem) :].removesuffix("_score")
    budget = [*_BUDGET.finditer(stem)][-1:]
    head, tail = (stem[: budget[0].start()], stem[budget[0].end() :]) if budget else (stem, "")
    # Both names can hold underscores. The model's is also the name of a folder above.
    folders = [folder.name for folder in path.absolute().parents[:2] if head.startswith(f"{folder.name}_")]
    known = _DATASET.search(head)
    model = head[: known.start()] if known else folders[0] if folders else head.rpartition("_")[0] or head
    task = benchmarks.look_up(head[len(model) + 1 :])
    sampling = Sampling()
    if budget:
        frames, rate = (float(text) if text else None for text in budget[0].groups())
        sampling = Sampling(frames, rate, ("name",))
    variant = (task.variant + tail).lstrip("_")
    return Run(model, task.benchmark, task.subtask, variant, sampling, settings={"judge": judge}), task
