"""Logs of Inspect AI, read through its own library."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bayeslaw.errors import InputError
from bayeslaw.reading import limits
from bayeslaw.reading.formats import records
from bayeslaw.reading.names import TIMES, ColumnMap, plain
from bayeslaw.reading.raw import HarnessRun, Part, Sampling, cell_text, some
from bayeslaw.reading.values import number

# "C" is correct, not the third option. "N" is no answer and "P" partly right.
_GRADES = {"C": "1", "I": "0", "N": "0", "P": "0.5"}
_BUDGETS = {"budget", "frames", "removed"}
_FROM_METADATA = {"", "video", "question", "strategy", "tier", "choices", "benchmark", *_BUDGETS, *TIMES}
_BULKY = {"messages", "events", "store", "attachments"}


def is_log(value: Any) -> bool:
    return "task" in records.inner(value, "eval") and "version" in value


def read_log(path: Path, names: ColumnMap) -> list[Part]:
    log = _open(path)
    # A retried sample appears twice, and the last counts.
    samples = list({(sample.id, sample.epoch): sample for sample in log.samples or ()}.values())
    if not samples:
        raise InputError(f"{path}: holds no samples (its status is {log.status!r})")
    scorer = _scorer(path, samples, names)
    arguments = {key: value for key, value in log.eval.task_args.items() if value is not None}
    # A sample's `num_frames` is often its video's own total, while the task's argument is the budget.
    budget = {key: value for key, value in arguments.items() if names.meaning(key) in _BUDGETS}
    rate = number(cell_text(arguments.get("fps")), "frames")
    timed = rate > 0 and not budget
    shared = _usable({**(log.eval.metadata or {}), **arguments}, names)
    rows = {}
    for place, sample in enumerate(samples, 1):
        score, value = _scores(sample).get(scorer, (None, None))
        grade = "" if sample.error or getattr(sample, "invalidation", None) else cell_text(value)
        described = {**shared, **_usable(sample.metadata or {}, names)}
        totals = [key for key in described if names.meaning(key) in _BUDGETS and not names.named(key)]
        rows[place] = {
            **{key: at for key, at in described.items() if key not in totals or not (budget or timed)},
            **budget,
            "item": sample.id,  # the last choice for a question's id
            "epoch": sample.epoch,
            names.given.get("correct", "correct"): _GRADES.get(grade, grade),
            "invalid": int(grade == "N" or (grade == "I" and score is not None and score.answer == "")),
            "skipped": not grade,
            "prompt": sample.input if isinstance(sample.input, str) else "",
        }
    part = records.to_part(path, rows, "sample", names)
    for config in (log.eval.model_generate_config, log.plan.config):
        arguments |= config.model_dump(exclude_none=True)
    stated = {key: cell_text(value) for key, value in arguments.items() if not names.meaning(key)}
    sampling = Sampling(None, rate, ("fps",)) if timed else Sampling()
    part.run = HarnessRun(log.eval.model, log.eval.task, "", "", sampling, stated)
    part.note("repeats", len(log.samples) - len(samples), "{} that were retried counted once, as last logged")
    expected = (log.eval.dataset.samples or 0) * (log.eval.config.epochs or 1)
    message = f"is a partial run, with {len(samples):,} of the task's {expected:,} samples"
    part.note("partial", max(expected - len(samples), 0), message, "warn")
    return [part]


def _open(path: Path) -> Any:
    try:
        from inspect_ai.log import read_eval_log
    except ImportError:
        raise InputError(f"{path}: an Inspect log needs its library: pip install '.[inspect]'") from None
    try:
        limits.check_archive(path)
        kind: Any = path.suffix.lower().lstrip(".")
        return read_eval_log(path.absolute(), format=kind, exclude_fields=_BULKY)
    except Exception as error:  # the library passes on whatever its zip, JSON and schema layers raise
        cause = some([f"{type(error).__name__}: {error}"])
        raise InputError(f"{path}: is no Inspect log, or is damaged or cut off ({cause})") from None


def _scores(sample: Any) -> dict[str, tuple[Any, Any]]:
    """Each score and its value, by scorer. A dictionary's values go by "scorer.key"."""
    scores: dict[str, tuple[Any, Any]] = {}
    for scorer, score in (sample.scores or {}).items():
        if isinstance(score.value, Mapping):
            scores |= {f"{scorer}.{key}": (score, value) for key, value in score.value.items()}
        else:
            scores[scorer] = score, score.value
    return scores


def _scorer(path: Path, samples: list[Any], names: ColumnMap) -> str:
    scorers = sorted({scorer for sample in samples for scorer in _scores(sample)})
    wanted = plain(names.given.get("correct", ""))
    chosen = [scorer for scorer in scorers if not wanted or plain(scorer) == wanted]
    chosen = chosen or [scorer for scorer in scorers if wanted in map(plain, scorer.split("."))]
    if scorers and len(chosen) != 1:
        raise InputError(f"{path}: has the scorers {some(scorers, 8)}; choose with --column correct=SCORER")
    return chosen[0] if chosen else "correct"


def _usable(values: dict[str, Any], names: ColumnMap) -> dict[str, Any]:
    """Metadata may describe the question and the budget. The outcome comes only from the scorer."""
    flat = records.dotted(values, names)
    fit = {key for key in flat if names.meaning(key) in _FROM_METADATA and plain(key) != "question"}
    return {key: value for key, value in flat.items() if key in fit or names.named(key)}
