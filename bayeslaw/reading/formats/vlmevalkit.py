"""VLMEvalKit's `<model>_<dataset>_score` tables, whose name is the only record of the run."""

import re
from pathlib import Path

import pandas as pd

from bayeslaw.reading import scoring
from bayeslaw.reading.formats import benchmarks
from bayeslaw.reading.formats.benchmarks import Task
from bayeslaw.reading.names import ColumnMap, plain
from bayeslaw.reading.raw import HarnessRun, NotResultsError, NotScoredError, Part, Sampling, relabel

_BUDGET = re.compile(r"_(?:(\d{1,6})_?frames?|(\d{1,3}(?:\.\d{1,6})?)fps)(?=_|$)")
_DATASET = re.compile(f"_(?=[A-Z]|moviechat1k)(?=(?:{benchmarks.KNOWN})(?:_|$))")
_JUDGE = r"_(?:(?i:chatgpt|gpt|o\d-|qwen|deepseek|gemini|claude|llama|glm)[^_]*|exact_matching)"
# What scoring adds to the name of a file of predictions. The spatial benchmarks write no "score".
_SCORED = re.compile(rf"(?:(?:{_JUDGE})?_score|_extract_matching|_llm_[^_]+)$")
_COLUMNS = {
    "video": ("video", "video_id", "video_path"),
    "length": ("duration",),
    "answer_end": ("clue_intervals",),
    "answer": ("answer", "ground_truth"),
    "prediction": ("prediction",),
    "choices": ("candidates", "options", "choices"),
    "question_id": ("question_id", "qid", "id"),
    "wording": ("question",),
}
_GROUPS = re.compile(r"(task|question)_type|domain|(sub_|question_)?category|dim|duration_group")
_SCORES = ("score", "hit", "mra_5_95_05", "f1")  # a numerical question has its part marks in another column


def _is_table(part: Part) -> bool:
    headings = set(map(plain, part.headings))
    return {"index", "prediction"} <= headings and not {"budget", "frames"} & headings


def copies(parts: list[Part]) -> list[Part]:
    """The tables that others repeat: bare predictions beside their scores, and scores in a second format."""
    stems = {at: (at.name, at.path.resolve().with_suffix("")) for at in parts if at.path and _is_table(at)}
    scored = [(name, stem) for name, stem in stems.values() if _SCORED.search(stem.name)]
    bare = {(name, stem.with_name(_SCORED.sub("", stem.name))) for name, stem in scored}
    one_each = {(stem, *part.text("correct")): part for part, stem in stems.items() if stem not in bare}
    return [part for part in stems if part not in one_each.values()]


def adapt(part: Part, path: Path, names: ColumnMap) -> Part:
    """Give one of VLMEvalKit's tables our headings. Any other table is left as it is."""
    if not (_is_table(part) and (_SCORED.search(path.stem) or _BUDGET.search(path.stem))):
        return part
    part.run, task = _run(path)
    part.frame = part.frame.rename(columns=plain).loc[:, lambda frame: ~frame.columns.duplicated()]
    if task.unscored:
        raise NotScoredError(f"{path}: its task logs no score for each reply")
    if "sub_dataset" in part.frame and "score" not in part.frame:
        raise NotResultsError(f"{path}: mixes several tasks, whose scores are in files of their own")
    # CG-Bench asks each question again on its clue alone, and for the clue's place.
    other = part.text("task_mode").isin(["clue_acc", "miou"]) | (part.frame["index"] == "")
    part.drop(other, "unscored", "left out {} without a question on the whole video")
    given = part.frame
    columns = {ours: given[at] for ours, theirs in _COLUMNS.items() for at in theirs[::-1] if at in given}
    columns |= {at: given[at] for at in given.columns if _GROUPS.fullmatch(at) or names.named(at)}
    part.frame = frame = pd.DataFrame(columns)
    if "correct_choice" in given:
        frame["answer"] = relabel(scoring.letter_at, given["correct_choice"])
    if "choices" not in frame and task.options:
        frame["choices"] = str(task.options)
    if scores := [given[name] for name in _SCORES if name in given]:
        frame["correct"] = relabel(_verdict, *scores)
        frame["skipped"] = frame["correct"].isin(["-1", "-1.0"]).astype("str")
    elif {"parsed_pred", "answer"} <= set(given):
        frame["correct"] = relabel(_video_mmmu, given["answer"], given["parsed_pred"])
    if "question_id" not in frame or frame.filter(["video", "question_id"]).duplicated().any():
        frame["question_id"], part.numbered = given["index"].str.removesuffix(".0"), True
    if task.subtask:
        frame["task"], frame["question_id"] = task.subtask, f"{task.subtask}/" + frame["question_id"]
    return part


def _verdict(*scores: str) -> str:
    """The first score that a row has. MovieChat's is its judge's reply, as in {'pred': 'yes', 'score': 4}."""
    score = next(filter(None, scores), "")
    return match[1] if (match := re.search(r"(?i)pred\W+(yes|no)\b", score)) else score


def _video_mmmu(answer: str, parsed: str) -> str:
    """Its score file holds what it parsed, and no verdict."""
    return str(int(parsed == answer or scoring.among_candidates(answer, scoring.listed(parsed))))


def _run(path: Path) -> tuple[HarnessRun, Task]:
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
    named = (model, task.benchmark, task.subtask, variant)
    return HarnessRun(*named, sampling, {"judge": judge}, task.scale), task
