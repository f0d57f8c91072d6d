"""The verdict in each row of an lmms-eval log, in the many shapes that its tasks give it."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from bayeslaw.errors import InputError
from bayeslaw.reading import scoring
from bayeslaw.reading.categorical import cell_text
from bayeslaw.reading.formats.benchmarks import Benchmark
from bayeslaw.reading.formats.records import Records, first_text, inner
from bayeslaw.reading.raw import NotScoredError, Raw, some
from bayeslaw.reading.values import number

Verdicts = dict[int, float]  # by row number; a row without one is absent

_NOT_METRICS = frozenset(
    ["doc", "doc_id", "target", "submission", "arguments", "resps", "filtered_resps", "input"]
)
_NOT_ACCURACY = re.compile(r"token|format|answered|chance|_caa$|mra$|anls|iou|hash", re.IGNORECASE)
# In order of preference: beside a judge's yes or no, `score` is its grade.
_VERDICT = (
    "is_correct",
    "correct",
    "Correctness",
    "correctness",
    "judge_result",
    "acc",
    "rating",
    "accuracy",
)
_VERDICT_OR_GRADE = (*_VERDICT, "overall", "score")
_CHOSEN = ("pred_answer", "parsed_pred", "pred", "response")
ANSWER = ("gt", "gold", "gt_answer", "gt-answer", "golden_choice_idx", "GT", "ground_truth", "answer")
_ROUNDING = 0.00051  # some tasks round their total to a tenth of a percent


def facts_in(record: dict[str, Any], metric: str) -> dict[str, Any]:
    score = inner(record, metric)
    return {**inner(score, "item"), **score}


def find_verdicts(path: Path, found: Records, facts: Benchmark, wanted: str | None) -> dict[str, Verdicts]:
    """The metrics that say right or wrong, which all agree. Empty if the log holds no scores at all."""
    if facts.graded:
        raise NotScoredError(f"{path}: its task does not log each reply as right or wrong")
    keys = dict.fromkeys(key for record in found.values() for key in record if key not in _NOT_METRICS)
    names = [wanted] if wanted in keys else [key for key in keys if not _NOT_ACCURACY.search(key)]
    scores = {
        key: {n: score for n, row in found.items() if (score := _score(row, key, facts)) is not None}
        for key in names
        if key
    }
    scores = {key: rows for key, rows in scores.items() if rows}
    binary = {key: rows for key, rows in scores.items() if set(rows.values()) <= {0, 1}}
    lettered = {n for n, row in found.items() if scoring.alone(cell_text(row.get("target")))}
    if not binary:  # a task may give part marks to its numerical questions only
        choices = {key: {n: rows[n] for n in rows if n in lettered} for key, rows in scores.items()}
        binary = {key: rows for key, rows in choices.items() if rows and set(rows.values()) <= {0, 1}}
    if not binary:
        if scores or not any(scoring.key(cell_text(row.get("target"))) for row in found.values()):
            raise NotScoredError(f"{path}: its task does not score replies as right or wrong")
        return {}
    fullest = max(binary.values(), key=len)
    whole = {key: rows for key, rows in binary.items() if len(rows) == len(fullest)}
    if any(rows != fullest for rows in whole.values()):
        raise InputError(f"{path}: the metrics {some(whole)} disagree; choose with --column correct=METRIC")
    return whole


def _score(record: dict[str, Any], metric: str, facts: Benchmark) -> float | None:
    value = record.get(metric)
    if not isinstance(value, dict):
        return float(value) if isinstance(value, bool | float) or value in (0, 1) else None
    if value.get("total") == 0:  # the row only holds a place in another category's metric
        return None
    for key in _VERDICT_OR_GRADE:
        if key in value:
            return _number(value[key])
    score = facts_in(record, metric)
    chosen, answer = next((key for key in _CHOSEN if key in score), ""), first_text(score, ANSWER)
    if not chosen or answer in ("", "None", "-1", "@"):  # a test set hides its answers
        return None
    if isinstance(score[chosen], list):
        return scoring.among_candidates(answer, score[chosen])
    reply = cell_text(score[chosen])
    if chosen in ("pred", "response") and not re.fullmatch(r"\w|\d+", answer):
        return None  # free text, for a judge or a similarity to grade later
    if facts.rule == "contains":
        return answer in reply
    return (reply[:1] if facts.rule == "initial" else reply.strip()).casefold() == answer.casefold()


def _number(value: Any) -> float | None:
    found = number(cell_text(value).strip(), "count")
    return None if math.isnan(found) else found


def check_total(
    raw: Raw, totals: dict[str, Any], metrics: dict[str, Verdicts], groups: Sequence[Any]
) -> None:
    """Hold the verdicts against the harness's own accuracy. `groups` has each verdict's category."""
    numbers = {
        key.partition(",")[0]: value
        for key, value in totals.items()
        if isinstance(value, float | int) and abs(value) <= 100 and "stderr" not in key
    }
    theirs = [numbers[key] for key in metrics if key in numbers] or (
        list(numbers.values()) if len(numbers) == 1 else []
    )
    if not theirs:
        return
    verdicts = list(next(iter(metrics.values())).values())
    by_group = defaultdict(list)
    for group, verdict in zip(groups, verdicts, strict=True):
        by_group[group].append(verdict)

    def reproduced(share: float) -> bool:
        return any(abs(total / scale - share) <= _ROUNDING for total in theirs for scale in (1, 100))

    ours, balanced = fmean(verdicts), fmean(map(fmean, by_group.values()))
    if reproduced(ours):
        return
    if reproduced(balanced):
        message = (
            f"the harness reports {balanced:.1%}, the mean of its categories; "
            f"every question counts alike here, which gives {ours:.1%}"
        )
        raw.note("total", len(verdicts), message)
    else:
        message = f"its rows score {ours:.1%}, but the harness's results file reports {theirs[0]:.4g}"
        raw.note("total", len(verdicts), message, "warn")
