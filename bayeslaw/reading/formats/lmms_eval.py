"""Logs of lmms-eval: `<task>.json` up to 0.2.2, and a `samples` file of JSON Lines since."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import scoring, values
from bayeslaw.reading.formats import benchmarks, lmms_scores, lmms_wrappers, records
from bayeslaw.reading.formats.benchmarks import Task
from bayeslaw.reading.formats.records import Records, first_text, inner
from bayeslaw.reading.names import ColumnMap
from bayeslaw.reading.raw import HarnessRun, NotResultsError, Part, Sampling, cell_text

type Json = dict[str, Any]

# A samples file's name, and that of its results file.
_LAYOUTS = {
    r"samples_(?P<task>.+)_(?P<stamp>\d{8}_\d{4,6}|\d{4}-\d\d-\d\dT[\d.-]+)": "results_{stamp}.json",
    r"(?P<stamp>.+?)_samples_(?P<task>.+)": "{stamp}_results.json",
    r"(?P<stamp>)(?P<task>.*)": "results.json",
}
_MODEL = ("pretrained", "model_version", "model_path", "model")
_OWN_FRAMES = re.compile(r"\w+_(i|multiimage)|lemonade|mmsi_video_(sc|u50)")  # the wrapper sees no video
# The names that tasks give to what they log, in order of preference.
_QUESTION = ("id", "question_id", "uid", "qid", "QID", "question_key", "sample_id", "idx")
_VIDEO = ("video_id", "video_uid", "video_name", "video", "videoID", "VideoID")
_SCENE = ("scene_name", "scene_id", "video_path")
_LENGTH = ("duration", "video_duration", "length")
_EVIDENCE = ("time_reference", "clue_intervals")
_CHOICES = ("options", "candidates", "choices")
_GROUPS = (
    *("task_type", "task", "task_category", "question_category", "question_type", "category", "sub_category"),
    *("subcategory", "duration_group", "domain", "subdomain", "discipline", "capability", "dim", "aspect"),
    *("reason_type", "qa_type", "difficulty", "level"),
)


def is_summary(value: Any) -> bool:
    return bool(inner(value, "results")) and ("configs" in value or "config" in value)


def check_summary(path: Path, summary: Any) -> None:
    """A results file is read along with its samples, and is of no use without them."""
    old = {f"{task}.json" for task in inner(summary, "results")}
    beside = (at for at in path.parent.iterdir() if "samples_" in at.name or at.name in old)
    if not any(_companion(at)[0].name == path.name for at in beside):
        raise NotResultsError(f"{path}: has only totals; run lmms-eval with --log_samples")


def is_samples(logs: Records) -> bool:
    return any("doc_id" in row and ("filtered_resps" in row or "resps" in row) for row in logs.values())


def read_samples(path: Path, logs: Records, word: str, whole: Any, names: ColumnMap) -> Part:
    """`whole` is the file's first JSON value, which in the old layout holds the run's arguments."""
    beside, name = _companion(path)
    summary = _summary(beside)
    about = inner(whole, "model_configs") or inner(inner(summary, "configs"), name)
    name = cell_text(about.get("task")) or name
    group = next((group for group in inner(summary, "group_subtasks") if name.startswith(f"{group}_")), "")
    task = benchmarks.look_up(name, group)
    if unnumbered := [number for number, record in logs.items() if "doc_id" not in record]:
        raise InputError(f"{path}, {word} {unnumbered[0]}: has no doc_id")
    # The file is opened for appending, and several GPUs pad their shares with repeats.
    last = {cell_text(record["doc_id"]): number for number, record in logs.items()}
    wanted = names.given.get("correct", "")
    inside = "." in wanted and any(wanted in records.dotted(row, names) for row in logs.values())
    metrics = {} if inside else lmms_scores.find_scores(path, logs, task, wanted)
    metric, scores = next(iter(metrics.items()), ("", {}))
    kept = [number for number in sorted(last.values()) if number in scores or not metric]
    rows = {number: _row(logs[number], metric, task, names) for number in kept}
    numbered = _identify(rows, logs, task)
    _count_options(rows, task)
    guessed = {n for n in kept if metric and _guessed(inner(logs[n], metric), rows[n], task)}
    for n in kept if metric else ():
        rows[n][metric if metric == wanted else "correct"] = float(scores[n]) * (n not in guessed)
    part = records.to_part(path, rows, word, names)
    old = any("doc" in record for record in logs.values())
    part.run, part.numbered = _run(summary, inner(whole, "args"), about, task, old=old), numbered

    changed = sum(scores.get(n) != scores.get(last[cell_text(row["doc_id"])]) for n, row in logs.items())
    message = f"{{}} logged again counted once, as last logged; {changed} had another outcome"
    part.note("repeats", len(logs) - len(last), message, "warn" if changed else "note")
    part.note("unscored", len(last) - len(kept), "left out {} that its task does not score", "warn")
    if isinstance(size := inner(inner(summary, "n-samples"), name).get("original"), int):
        message = f"is a partial run, with {len(last):,} of the task's {size:,} questions"
        part.note("partial", max(size - len(last), 0), message, "warn")
    lucky = f"all count as wrong, where its own total has {sum(scores[n] for n in guessed):.0f} of them right"
    part.note("guessed", len(guessed), f"the harness guessed a letter in {{}} without one; {lucky}", "warn")
    if not metric and not inside:
        part.note("rescored", len(kept), "logs no verdicts, so its replies were scored against its targets")
    elif metric and len(kept) == len(last):
        by_group = pd.Series([float(scores[n]) for n in kept], [first_text(rows[n], _GROUPS) for n in kept])
        lmms_scores.check_total(part, inner(inner(summary, "results"), name), [*metrics], by_group)
    return part


def _companion(path: Path) -> tuple[Path, str]:
    """A samples file's results file and task."""
    matches = ((re.fullmatch(layout, path.stem, re.DOTALL), name) for layout, name in _LAYOUTS.items())
    match, name = next((match, name) for match, name in matches if match)
    return path.with_name(name.format(stamp=match["stamp"])), match["task"]


def _summary(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    value: Any = next(iter(records.load(path).values()), {})
    return value if is_summary(value) else {}


def _run(summary: Json, args: Json, about: Json, task: Task, *, old: bool) -> HarnessRun:
    config = args or inner(summary, "config") or inner(summary, "model_configs")
    pairs = (pair.partition("=") for pair in cell_text(config.get("model_args")).split(","))
    given = inner(config, "model_args") or {key.strip(): value.strip() for key, _, value in pairs if value}
    arguments = {key: cell_text(value) for key, value in given.items()}
    wrapper, backend = first_text(config, ["model"]), first_text(config, ["model_backend"])
    simple = old or ".simple." in backend or inner(config, "resolved_cli_args").get("force_simple") is True
    sampling = lmms_wrappers.sampling(wrapper, arguments, simple=simple)
    prompt = inner(about, "lmms_eval_specific_kwargs") or inner(about, "model_specific_prompt_kwargs")
    of_task = inner(about, "dataset_kwargs") | (inner(prompt, wrapper) or prompt | inner(prompt, "default"))
    stated = {f"task.{key}": value for key, value in of_task.items() if not isinstance(value, dict)}
    variant = task.variant
    if variant == "no_visual":
        variant, sampling = "", Sampling(0, None, ("no_visual",))
    elif sampled := re.fullmatch(r"(\d{1,6})_frames?", variant):  # its videos were sampled beforehand
        variant, sampling = "", Sampling(float(sampled[1]), None, ("task",))
    elif _OWN_FRAMES.fullmatch(f"{task.benchmark}_{variant}".strip("_")):
        keys = ("task.max_num_frames", "task.num_frames", "task.max_frame")
        default = "16" if task.benchmark == "longvideobench" else ""
        frames = values.number(first_text(stated, keys) or default, "frames")
        sampling = Sampling(frames, None, keys) if frames >= 1 else Sampling()
        variant = "frames" if task.benchmark == "mmsi_video" else variant
    model = first_text(arguments, _MODEL) or first_text(summary, ["model_name"]) or wrapper
    others = {"generation_kwargs": about, "gen_kwargs": config, "system_instruction": summary}
    stated |= {key: holder[key] for key, holder in others.items() if holder.get(key)} | arguments
    stated = {key: cell_text(value) for key, value in stated.items() if key not in _MODEL}
    run = HarnessRun(model, task.benchmark, task.subtask, variant, sampling, stated, task.scale)
    run.versioned = bool(old or backend or summary.get("lmms_eval_version"))
    return run


def _row(record: Json, metric: str, task: Task, names: ColumnMap) -> Json:
    score, doc = lmms_scores.facts_in(record, metric), inner(record, "doc")
    facts = {**doc, **score}
    question = first_text(facts, [key for key in _QUESTION if key != task.video])
    video = first_text(facts, [task.video, *_VIDEO, *_SCENE]) or first_text(doc, ["key"])
    if "parsed_pred" in score and "duration_group" in facts:  # LongVideoBench
        video = video or question.rpartition("_")[0]
    elif re.fullmatch(r"\d{3}-\d", question) and (task.benchmark == "videomme" or not video):
        video = first_text(facts, ["video_id"]) or question.partition("-")[0]  # `videoID` is YouTube's name
    tokens = counts if isinstance(counts := _first(record.get("token_counts")), dict) else {}
    row = {key: facts[key] for key in _GROUPS if key in facts}
    if names.given or names.unit:
        nameable = records.dotted(record, names) | tokens | facts
        row |= {key: at for key, at in nameable.items() if names.named(key) and key != metric}
    if task.subtask:
        row = {"task_type": row.get("task"), **row, "task": task.subtask}
    answer = first_text(score, lmms_scores.ANSWER) or first_text(record, ["target"])
    return row | {
        "question_id": question,
        "wording": first_text(facts, ["question"]),
        "video": video,
        "length": first_text(facts, _LENGTH),
        "answer_end": first_text(facts, _EVIDENCE),
        "choices": first_text(facts, _CHOICES),
        "prediction": cell_text(_first(record.get("filtered_resps", record.get("resps")))),
        "answer": scoring.letter_at(answer) if task.rule == "index" else answer,
        "prompt": cell_text(_first(record.get("input", record.get("arguments")))),
        "prompt_size": tokens.get("input_tokens") or None,
    }


def _identify(rows: dict[int, Json], logs: Records, task: Task) -> bool:
    """Fall back on the rows' places where the task's ids are missing, shared, or, as in MLVU, wording."""
    ids = {(row["video"], row["question_id"]) for row in rows.values()}
    numbered = len(ids) < len(rows) or not all(re.fullmatch(r"\S+", question) for _, question in ids)
    for number, row in rows.items():
        if numbered:
            asked = row["question_id"] if " " in row["question_id"] else row["wording"]
            row["wording"] = asked or row["prompt"]
            row["question_id"] = cell_text(logs[number]["doc_id"])
        if task.subtask and row["question_id"].isdecimal():  # each subtask may count from 0
            row["question_id"] = f"{task.subtask}/{row['question_id']}"
    return numbered


def _count_options(rows: dict[int, Json], task: Task) -> None:
    """Where a row does not list its options, the benchmark's fixed number or else the prompt shows them."""
    fixed = None if "option" in task.variant else task.options
    listed = [(row, fixed or scoring.number_of_options(row["prompt"])) for row in rows.values()]
    if not any(ord(scoring.key(row["answer"]) or "A") - ord("A") >= options for row, options in listed):
        for row, options in listed:
            row["choices"] = row["choices"] or options


def _guessed(score: Json, row: Json, task: Task) -> bool:
    """Whether the scorer drew a letter at random, since the reply holds no option's letter or words."""
    reply = row["prediction"]
    guesses = task.guesses or {"parsed_pred", "duration_group"} <= score.keys()
    if not guesses or "ppl" in task.variant or not scoring.key(row["answer"]) or scoring.is_error(reply):
        return False
    chosen = scoring.alone(scoring.letter_at(first_text(score, ["parsed_pred", "pred"]))) or "[A-J]"
    options = re.findall(rf"^\(?{chosen}[.)] (.{{4,}})$", row["prompt"], re.MULTILINE)
    quoted = any(scoring.words(option) in scoring.words(reply) for option in options)
    return not (scoring.letter(reply) or quoted or re.search(rf"(?<!^)\b(?!I ){chosen}\b", reply))


def _first(value: Any) -> Any:
    """Replies come as a string, a list of one, or a list of such lists."""
    return _first(value[0] if value else None) if isinstance(value, list) else value
