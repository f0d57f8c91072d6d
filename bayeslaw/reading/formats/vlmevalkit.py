"""VLMEvalKit's `<model>_<dataset>_score` tables, whose name is the only record of the run."""

import ast
import json
import re
from pathlib import Path

from bayeslaw.reading import categorical, scoring
from bayeslaw.reading.items import WORDING
from bayeslaw.reading.names import plain
from bayeslaw.reading.raw import NotResultsError, Raw, Run
from bayeslaw.reading.values import number

_BUDGET = re.compile(r"_(?:([1-9]\d{0,5})_?frames?|(\d{1,3}(?:\.\d{1,6})?)fps)(?=_|$)")
_DATASET = re.compile(r"_(?=(?:Video-MME|LongVideoBench|MLVU|MVBench|TempCompass|Video_|MMBench_|CGBench_))")
_GROUPS = ("task_type", "domain", "sub_category", "question_category", "duration_group")


def is_table(raw: Raw, path: Path) -> bool:
    headings = set(map(plain, raw.frame.columns))
    named = path.stem.endswith("_score") or _BUDGET.search(path.stem)
    return bool(named) and {"index", "prediction"} <= headings and not {"budget", "frames"} & headings


def is_scored_elsewhere(path: Path) -> bool:
    """Whether this is a file of bare predictions that has its score file beside it."""
    places = (path, path.resolve())
    names = [f"{path.stem}_score{suffix}" for suffix in (".xlsx", ".tsv", ".json")]
    return any(place.with_name(name).exists() for place in places for name in names)


def adapt(raw: Raw, path: Path) -> Raw:
    given = {plain(heading): raw.frame.iloc[:, place] for place, heading in enumerate(raw.frame.columns)}
    if "sub_dataset" in given and "score" not in given:
        raise NotResultsError(f"{path}: mixes several tasks, whose scores are in files of their own")
    ours = {"video": "video", "length": "duration", "answer": "answer", "prediction": "prediction"}
    columns = {name: given[theirs] for name, theirs in ours.items() if theirs in given}
    columns |= {name: given[name] for name in _GROUPS if name in given}
    own = [given[name] for name in ("question_id", "id") if name in given]
    columns["question"] = own[0] if own else given["index"]
    if not own:
        columns[WORDING] = given.get("question", given["index"])
    if "correct_choice" in given:
        columns["answer"] = categorical.relabel(given["correct_choice"], scoring.letter_at)
    if "candidates" in given:
        columns["choices"] = categorical.relabel(given["candidates"], _json_list)
    failed = categorical.blank(given["prediction"])
    if "score" in given:
        columns["correct"] = given["score"]
        score = categorical.each(given["score"], lambda label: number(label, "count"))
        # Many other values are a judge's grades. A stray one is refused later, by its row.
        if ((score > 0) & (score != 1)).sum() > 0.1 * len(score):
            raise NotResultsError(f"{path}: its task does not score replies as right or wrong")
        failed |= score == -1
    columns["skipped"] = categorical.from_codes(failed.astype(int), ["0", "1"], raw.frame.index)
    raw.frame = raw.frame[[]].assign(**columns)
    raw.run = _run(path)
    return raw


def _json_list(cell: str) -> str:
    """The options are saved as Python writes a list."""
    try:
        return json.dumps(ast.literal_eval(cell[:10_000]))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return ""


def _run(path: Path) -> Run:
    stem = path.stem.removesuffix("_score")
    budget = [*_BUDGET.finditer(stem)][-1:]
    head, tail = (stem[: budget[0].start()], stem[budget[0].end() :]) if budget else (stem, "")
    # Both names can hold underscores. The model's is also the name of a folder above.
    folders = [folder.name for folder in path.absolute().parents[:2] if head.startswith(f"{folder.name}_")]
    known = _DATASET.search(head)
    model = head[: known.start()] if known else folders[0] if folders else head.rpartition("_")[0] or head
    task = head[len(model) + 1 :] + tail
    if budget and budget[0][2]:  # a rate is another way to sample than a count
        return Run(model, f"{task}_fps", fps=float(budget[0][2]))
    return Run(model, task, float(budget[0][1]) if budget else None)
