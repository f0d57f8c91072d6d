"""Logs of lmms-eval: `<task>.json` up to 0.2.2, and a `samples` file of JSON Lines since."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from bayeslaw.errors import InputError
from bayeslaw.reading import limits, scoring, values
from bayeslaw.reading.categorical import cell_text
from bayeslaw.reading.formats import benchmarks, lmms_scores, lmms_wrappers, records
from bayeslaw.reading.formats.benchmarks import Task
from bayeslaw.reading.formats.records import Records, first_text, inner
from bayeslaw.reading.items import WORDING
from bayeslaw.reading.names import Names, plain
from bayeslaw.reading.raw import NotResultsError, Raw, Run, Sampling, count

# A samples file's name, and that of its results file.
_LAYOUTS = {
    r"samples_(?P<task>.+)_(?P<stamp>\d{8}_\d{4,6}|\d{4}-\d\d-\d\dT[\d.-]+)": "results_{stamp}.json",
    r"(?P<stamp>.+?)_samples_(?P<task>.+)": "{stamp}_results.json",
    r"(?P<stamp>)(?P<task>.*)": "results.json",
}
_MODEL = ("pretrained", "model_version", "model_path", "model")
_HARDWARE = re.compile(r"device|batch_size|attn|flash|cache|api_key|token$|timeout|parallel|gpu|workers|url")
# The names that tasks give to what they log, in order of preference.
_QUESTION = ("id", "question_id", "uid", "qid", "QID", "question_key", "sample_id", "idx")
_VIDEO = (
    "video_id",
    "video_uid",
    "video_name",
    "video",
    "videoID",
    "VideoID",
    "scene_name",
    "scene_id",
    "video_path",
)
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
    if not any(_parts(at)[0].name == path.name for at in beside):
        raise NotResultsError(f"{path}: has only totals; run lmms-eval with --log_samples")


def is_samples(found: Records) -> bool:
    return any("doc_id" in row and ("filtered_resps" in row or "resps" in row) for row in found.values())


def read_samples(path: Path, found: Records, word: str, whole: Any, names: Names) -> Raw:
    """`whole` is the file's first JSON value, which in the old layout holds the run's arguments."""
    beside, name, stamp = _parts(path)
    summary = _summary(beside)
    about = inner(whole, "model_configs") or inner(inner(summary, "configs"), name)
    name = cell_text(about.get("task")) or name
    group = next((group for group in inner(summary, "group_subtasks") if name.startswith(f"{group}_")), "")
    task = benchmarks.look_up(name, group)
    for number, record in found.items():
        if "doc_id" not in record:
            raise InputError(f"{path}, {word} {number}: has no doc_id")
    # The file is opened for appending, and several GPUs pad their shares with repeats.
    last = {cell_text(record["doc_id"]): number for number, record in found.items()}
    metrics = lmms_scores.find_verdicts(path, found, task.facts, names.given.get("correct"))
    metric, logged = next(iter(metrics.items()), ("", {}))
    kept = [number for number in sorted(last.values()) if number in logged or not metric]
    rows = {number: _row(found[number], metric, task, names) for number in kept}
    _identify(rows, found, task)
    _count_options(rows, found, task)
    guessed = [n for n in kept if _guessed(inner(found[n], metric), rows[n]["prediction"])]
    if metric:
        outcome = metric if metric == names.given.get("correct") else "correct"
        for number, row in rows.items():
            row[outcome] = int(logged[number])
        for number in guessed:
            rows[number][outcome] = 0
    raw = records.from_records(path, rows, word)

    old = any("doc" in record for record in found.values())
    run = _run(summary, inner(whole, "args"), about, task, old, stamp)
    prompts = {f"{task.subtask}/{doc}": hash(text) for doc, n in last.items() if (text := _prompt(found[n]))}
    raw.run = replace(run, prompts=prompts)
    _note_rows(raw, found, last, logged, inner(inner(summary, "n-samples"), name).get("original"))
    lucky = int(sum(logged[number] for number in guessed))
    message = (
        f"the harness guessed a letter in {count(len(guessed), 'row')} without a valid reply; all count "
        f"as wrong, so {count(lucky, 'row')} fewer are right than in its own total"
    )
    raw.note("guessed", len(guessed), message, "warn")
    if not metric:
        raw.note("rescored", len(kept), "logs no verdicts, so its replies were scored against its targets")
    elif len(kept) == len(last):
        verdicts = {key: {number: logged[number] for number in kept} for key in metrics}
        groups = [first_text(row, _GROUPS) for row in rows.values()]
        lmms_scores.check_total(raw, inner(inner(summary, "results"), name), verdicts, groups)
    return raw


def _note_rows(raw: Raw, found: Records, last: dict[str, int], logged: dict[int, float], size: Any) -> None:
    """Account for the rows that were logged twice, had no verdict, or fall short of the task's `size`."""
    repeats = len(found) - len(last)
    changed = sum(logged.get(n) != logged.get(last[cell_text(row["doc_id"])]) for n, row in found.items())
    message = (
        f"{count(repeats, 'row')} logged again counted once, as last logged; {changed} had another outcome"
    )
    raw.note("repeats", repeats, message, "warn" if changed else "note")
    unscored = len(last) - len(raw.frame)
    message = f"left out {count(unscored, 'row')} that its task does not score as right or wrong"
    raw.note("unscored", unscored, message, "warn")
    if isinstance(size, int) and size > len(last):
        message = f"is a partial run, with {len(last):,} of the task's {size:,} questions"
        raw.note("partial", size - len(last), message, "warn")


def _parts(path: Path) -> tuple[Path, str, str]:
    """A samples file's results file, task and time stamp."""
    found, beside = next(
        (found, beside)
        for layout, beside in _LAYOUTS.items()
        if (found := re.fullmatch(layout, path.stem, re.DOTALL))
    )
    return path.with_name(beside.format(stamp=found["stamp"])), found["task"], found["stamp"]


def _summary(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    limits.check(path, path.stat().st_size, "bytes")
    value: Any = next(iter(records.load(path).values()), {})
    return value if is_summary(value) else {}


def _run(
    summary: dict[str, Any], args: dict[str, Any], about: dict[str, Any], task: Task, old: bool, stamp: str
) -> Run:
    config = args or inner(summary, "config") or inner(summary, "model_configs")
    pairs = (pair.partition("=") for pair in cell_text(config.get("model_args")).split(","))
    given = inner(config, "model_args") or {key.strip(): value.strip() for key, _, value in pairs if value}
    arguments = {key: cell_text(value) for key, value in given.items()}
    wrapper = first_text(config, ["model"])
    simple = old or ".simple." in cell_text(config.get("model_backend"))
    day = re.match(r"(20\d{6})?", stamp.replace("-", ""))
    sampling = lmms_wrappers.sampling(wrapper, arguments, simple, day[0] if day else "")
    prompt = about.get("lmms_eval_specific_kwargs") or about.get("model_specific_prompt_kwargs")
    variant = task.variant
    if variant == "no_visual":
        idle = sampling.ignored | {key: arguments[key] for key in sampling.used}
        variant, sampling = "", Sampling(0, None, ("no_visual",), idle)
    elif re.search(r"(^|_)i$", variant):  # the task hands over images, and the wrapper sees no video
        own = inner(about, "dataset_kwargs") or inner(about, "lmms_eval_specific_kwargs")
        frames = values.number(first_text(inner(own, "default") or own, ["max_num_frames"]), "frames")
        sampling = Sampling(frames, None, ("max_num_frames",)) if frames >= 1 else Sampling()
    settings = {
        key: value for key, value in arguments.items() if not _HARDWARE.search(key) and key not in _MODEL
    }
    others = {
        "prompt": prompt,
        "generation_kwargs": about.get("generation_kwargs"),
        "gen_kwargs": config.get("gen_kwargs"),
        "system_instruction": summary.get("system_instruction"),
    }
    settings |= {key: cell_text(value) for key, value in others.items()}
    model = first_text(arguments, _MODEL) or first_text(summary, ["model_name"]) or wrapper
    named = {plain(key): value for key, value in arguments.items()}
    return Run(model, task.benchmark, task.subtask, variant, sampling, named, settings)


def _row(record: dict[str, Any], metric: str, task: Task, names: Names) -> dict[str, Any]:
    score, doc = lmms_scores.facts_in(record, metric), inner(record, "doc")
    facts = {**doc, **score}
    question = first_text(facts, [key for key in _QUESTION if key != task.facts.video])
    video = first_text(facts, [task.facts.video, *_VIDEO]) or first_text(doc, ["key"])
    if "parsed_pred" in score and "duration_group" in facts:  # LongVideoBench
        video = video or question.rpartition("_")[0]
    elif re.fullmatch(r"\d{3}-\d", question):  # Video-MME
        video = question.partition("-")[0]
    row = {key: facts[key] for key in _GROUPS if key in facts}
    row |= {key: facts[key] for ours, key in names.given.items() if key in facts and ours != "correct"}
    if task.subtask:
        row = {"task_type": row.get("task"), **row, "task": task.subtask}
    if evidence := first_text(facts, _EVIDENCE):
        row["answer_end"] = evidence
    return row | {
        "question": question,
        WORDING: first_text(facts, ["question"]),
        "video": video,
        "length": first_text(facts, _LENGTH),
        "choices": first_text(facts, _CHOICES),
        "prediction": _text(record.get("filtered_resps", record.get("resps"))),
        "answer": first_text(score, lmms_scores.ANSWER) or first_text(record, ["target"]),
    }


def _identify(rows: dict[int, dict[str, Any]], found: Records, task: Task) -> None:
    """Fall back on the rows' places where the task's ids are missing, shared, or, as in MLVU, wording."""
    ids = {(row["video"], row["question"]) for row in rows.values()}
    numbered = len(ids) < len(rows) or not all(re.fullmatch(r"\S+", question) for _, question in ids)
    for number, row in rows.items():
        wording = row.pop(WORDING)
        if numbered:
            own = row["question"] if " " in row["question"] else wording
            row[WORDING] = own or _prompt(found[number])
            place = cell_text(found[number]["doc_id"])
            row["question"] = f"{task.subtask}/{place}" if task.subtask else place
        elif task.subtask and row["question"].isdecimal():  # each subtask may count from 0
            row["question"] = f"{task.subtask}/{row['question']}"


def _count_options(rows: dict[int, dict[str, Any]], found: Records, task: Task) -> None:
    """Where a row does not list its options, the benchmark's fixed number or else the prompt shows them."""
    fixed = None if "option" in task.variant else task.facts.options
    listed = {number: fixed or scoring.number_of_options(_prompt(found[number])) for number in rows}
    keys = {number: scoring.key(row["answer"]) for number, row in rows.items()}
    if not any(key and ord(key) - ord("A") >= listed[number] for number, key in keys.items()):
        for number, row in rows.items():
            row["choices"] = row["choices"] or listed[number]


def _guessed(score: dict[str, Any], reply: str) -> bool:
    """LongVideoBench's scorer puts a random letter in place of a reply that it cannot parse."""
    if (
        not {"parsed_pred", "duration_group"} <= score.keys()
        or scoring.is_error(reply)
        or scoring.letter(reply)
    ):
        return False
    chosen = first_text(score, ["parsed_pred"])
    return bool(scoring.key(chosen)) and chosen not in re.findall(r"(?<!^)\b[A-J]\b", reply)


def _prompt(record: dict[str, Any]) -> str:
    return _text(record.get("input", record.get("arguments")))


def _text(value: Any) -> str:
    """Replies come as a string, a list of one, or a list of such lists."""
    while isinstance(value, list):
        value = value[0] if value else None
    return cell_text(value)
