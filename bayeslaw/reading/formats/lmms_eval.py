"""Logs of lmms-eval: `<task>.json` up to 0.2.2, and `<stamp>_samples_<task>.jsonl` since."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bayeslaw.errors import InputError
from bayeslaw.reading import limits, scoring
from bayeslaw.reading.categorical import cell_text
from bayeslaw.reading.formats import records
from bayeslaw.reading.formats.records import Records, inner
from bayeslaw.reading.items import WORDING
from bayeslaw.reading.raw import NotResultsError, Raw, Run, count, quote, some

_FRAMES = ("max_frames_num", "max_num_frames", "num_frame", "max_frame_num", "nframes", "num_frames")
_MODEL = ("pretrained", "model_version", "model_path", "model")
_HARDWARE = re.compile(r"device|batch_size|attn|flash|cache|api_key|token$|timeout|parallel|gpu|workers|url")
_REPLY = ("pred_answer", "parsed_pred")
_VERDICT = ("is_correct", "correct", "score")
_VIDEO = ("video_id", "video_name", "video", "videoID", "key", "video_path")
_GROUPS = ("task_type", "task_category", "category", "sub_category", "question_category", "duration_group")


def is_summary(value: Any) -> bool:
    return bool(inner(value, "results")) and ("configs" in value or "config" in value)


def check_summary(path: Path, summary: Any) -> None:
    """A results file is read along with its samples, and is of no use without them."""
    stamp = path.name.removesuffix("results.json")
    old = {f"{task}.json" for task in inner(summary, "results")}
    if not any(at.name.startswith(f"{stamp}samples_") or at.name in old for at in path.parent.iterdir()):
        raise NotResultsError(f"{path}: has only totals; run lmms-eval with --log_samples")


def is_samples(found: Records) -> bool:
    return any("doc_id" in row and ("filtered_resps" in row or "resps" in row) for row in found.values())


def read_samples(path: Path, found: Records, word: str, whole: Any) -> Raw:
    """`whole` is the file's first JSON value, which in the old layout holds the run's arguments."""
    stamp, marker, task = path.stem.partition("_samples_")
    summary = _summary(path.with_name(f"{stamp}_results.json" if marker else "results.json"))
    task = task or path.stem
    metric = _metric(path, found)
    latest: dict[str, int] = {}
    rows, guessed, lucky, changed = {}, 0, 0, 0
    for number, record in found.items():
        if "doc_id" not in record or (metric and metric not in record):
            raise InputError(f"{path}, {word} {number}: lacks {quote(metric or 'doc_id')} or its doc_id")
        row = rows[number] = _row(record, metric)
        if _guessed(inner(record, metric), row["prediction"]):
            guessed, lucky = guessed + 1, lucky + bool(row["correct"])
            row["correct"] = False
        # The file is opened for appending, and several GPUs pad their shares with repeats.
        if (earlier := latest.get(cell_text(record["doc_id"]))) is not None:
            changed += rows.pop(earlier).get("correct") != row.get("correct")
        latest[cell_text(record["doc_id"])] = number
    raw = records.from_records(path, rows, word)
    prompts = {doc: hash(prompt) for doc, number in latest.items() if (prompt := _prompt(found[number]))}
    raw.run = _run(summary, inner(whole, "args"), inner(whole, "model_configs"), task, prompts)
    repeats = len(found) - len(rows)
    message = (
        f"{count(repeats, 'row')} logged again counted once, as last logged; {changed} had another outcome"
    )
    raw.note("repeats", repeats, message, "warn" if changed else "note")
    message = (
        f"the harness guessed a letter in {count(guessed, 'row')} without a valid reply; all count as wrong, "
        f"so {count(lucky, 'row')} fewer are right than in its own total"
    )
    raw.note("guessed", guessed, message, "warn")
    expected = inner(inner(summary, "n-samples"), task).get("original")
    if isinstance(expected, int) and expected > len(rows):
        message = f"is a partial run, with {len(rows):,} of the task's {expected:,} questions"
        raw.note("partial", expected - len(rows), message, "warn")
    return raw


def _summary(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    limits.check(path, path.stat().st_size, "bytes")
    value: Any = next(iter(records.load(path).values()), {})
    return value if is_summary(value) else {}


def _run(
    summary: dict[str, Any], args: dict[str, Any], about: dict[str, Any], task: str, prompts: dict[str, int]
) -> Run:
    config = args or inner(summary, "config") or inner(summary, "model_configs")
    about = about or inner(inner(summary, "configs"), task)
    arguments = dict(inner(config, "model_args")) or {
        key.strip(): value.strip()
        for key, _, value in (pair.partition("=") for pair in cell_text(config.get("model_args")).split(","))
        if value
    }
    counts = [cell_text(arguments.pop(key)) for key in _FRAMES if key in arguments]
    frames = next((float(text) for text in counts if re.fullmatch(r"[1-9][0-9]{0,8}", text)), None)
    model = _first(arguments, _MODEL) or _first(summary, ["model_name"]) or _first(config, ["model"])
    settings = {key: value for key, value in arguments.items() if not _HARDWARE.search(key)}
    settings["prompt"] = about.get("lmms_eval_specific_kwargs") or about.get("model_specific_prompt_kwargs")
    settings |= {"generation_kwargs": about.get("generation_kwargs"), "gen_kwargs": config.get("gen_kwargs")}
    settings["system_instruction"] = summary.get("system_instruction")
    texts = {key: cell_text(value) for key, value in settings.items() if key not in _MODEL}
    return Run(model, cell_text(about.get("task")) or task, frames, settings=texts, prompts=prompts)


def _metric(path: Path, found: Records) -> str:
    """The key that holds the score. Forks rename it, so it is known by what it holds."""
    first = next(iter(found.values()))
    keys = [key for key in first if key not in ("doc", "doc_id", "target", "submission", "arguments")]
    for key in keys:
        if "answer" in inner(first, key) and any(name in inner(first, key) for name in _REPLY):
            return key
    scores = {key: [_verdict(record.get(key)) for record in found.values()] for key in keys}
    scored = [key for key in keys if isinstance(scores[key][0], int | float) and "token" not in key]
    binary = [key for key in scored if all(score in (0, 1, None) for score in scores[key])]
    if any(scores[key] != scores[binary[0]] for key in binary):
        raise InputError(f"{path}: the metrics {some(binary)} disagree, and only one can be the outcome")
    if not binary and (scored or not scoring.key(cell_text(first.get("target")))):
        raise NotResultsError(f"{path}: its task does not score replies as right or wrong")
    return binary[0] if binary else ""


def _verdict(score: Any) -> Any:
    return next((score[key] for key in _VERDICT if key in score), None) if isinstance(score, dict) else score


def _row(record: dict[str, Any], metric: str) -> dict[str, Any]:
    score, doc = inner(record, metric), inner(record, "doc")
    facts = {**doc, **score}
    answer = _first(score, ["answer"]) or _first(record, ["target"])
    row: dict[str, Any] = {"prediction": _text(record.get("filtered_resps", record.get("resps")))}
    row |= {key: facts[key] for key in _GROUPS if key in facts}
    row |= {"answer": answer, "length": facts.get("duration")}
    if metric:
        row["correct"] = _verdict(record[metric])
        if row["correct"] is None and "answer" in score:
            row["correct"] = _first(score, _REPLY).casefold() == answer.casefold() != ""
    question, video = _first(facts, ["id", "question_id", "uid"]), _first(facts, _VIDEO)
    if not question or re.search(r"\s", question):  # MLVU's question_id is its wording
        row[WORDING] = question or _first(doc, ["question"]) or _prompt(record)
        question = cell_text(record["doc_id"])
    elif "parsed_pred" in score and "duration_group" in facts:  # LongVideoBench
        video = video or question.rpartition("_")[0]
    elif re.fullmatch(r"\d{3}-\d", question):  # Video-MME
        video = question.partition("-")[0]
    return {**row, "question": question, "video": video}


def _guessed(score: dict[str, Any], reply: str) -> bool:
    """LongVideoBench's scorer puts a random letter in place of a reply that it cannot parse."""
    if "parsed_pred" not in score or scoring.is_error(reply) or scoring.letter(reply):
        return False
    chosen = _first(score, ["parsed_pred"])
    return bool(scoring.key(chosen)) and chosen not in re.findall(r"(?<!^)\b[A-J]\b", reply)


def _prompt(record: dict[str, Any]) -> str:
    return _text(record.get("input", record.get("arguments")))


def _text(value: Any) -> str:
    """Replies come as a string, a list of one, or a list of such lists."""
    while isinstance(value, list):
        value = value[0] if value else None
    return cell_text(value)


def _first(record: dict[str, Any], keys: Sequence[str]) -> str:
    for key in keys:
        if key in record and (text := cell_text(record[key]).strip()):
            return text
    return ""
