"""The score in each row of an lmms-eval log, in the many shapes that its tasks give it."""

import math
import re
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import scoring
from bayeslaw.reading.formats.benchmarks import Task
from bayeslaw.reading.formats.records import Records, first_text, inner
from bayeslaw.reading.raw import NotScoredError, Part, cell_text, some
from bayeslaw.reading.values import number

Scores = dict[int, float]  # by row number; a row without one is absent

_NOT_METRICS = re.compile(r"(?i)^(doc|doc_id|target|submission)$|token|format|answered|chance|_caa$|hash")
# In order of preference: beside a judge's yes or no, `score` is its grade.
_VERDICT = ("is_correct", "correct", "Correctness", "correctness", "judge_result", "acc", "rating")
_SCORE = (*_VERDICT, "accuracy", "overall", "score", "MRA:.5:.95:.05", "iou")
_CHOSEN = ("pred_answer", "parsed_pred", "pred", "response")
ANSWER = ("gt", "gold", "gt_answer", "gt-answer", "golden_choice_idx", "GT", "ground_truth", "answer")
_ROUNDING = 0.00051  # some tasks round their total to a tenth of a percent


def facts_in(record: dict[str, Any], metric: str) -> dict[str, Any]:
    score = inner(record, metric)
    return {**inner(score, "item"), **score}


def find_scores(path: Path, logs: Records, task: Task, wanted: str) -> dict[str, Scores]:
    """The metrics that score most rows, which all agree. Empty if the log holds no scores at all."""
    keys = [key for key in dict.fromkeys(key for row in logs.values() for key in row) if key]
    metrics, ranks = {}, {}
    for key in [wanted] if wanted in keys else [key for key in keys if not _NOT_METRICS.search(key)]:
        if scores := {n: score for n, row in logs.items() if (score := _score(row, key, task)) is not None}:
            # A share outranks a grade on a scale, a full metric one category's, and right or wrong a share.
            metrics[key] = scores
            ranks[key] = max(scores.values()) <= 1, len(scores), set(scores.values()) <= {0, 1}
    lettered = any(scoring.key(cell_text(row.get("target"))) for row in logs.values())
    if task.unscored or not (ranks or lettered):
        raise NotScoredError(f"{path}: its task logs no score for each reply")
    best = {key: metrics[key] for key in ranks if ranks[key] == max(ranks.values())}
    if any(scores != next(iter(best.values())) for scores in best.values()):
        error = InputError if max(ranks.values())[2] else NotScoredError
        raise error(f"{path}: the metrics {some(best)} disagree; choose with --column correct=METRIC")
    return best


def _score(record: dict[str, Any], metric: str, task: Task) -> float | None:
    value = record.get(metric)
    if not isinstance(value, dict):
        return _number(value) if isinstance(value, int | float) else None
    if value.get("total") == 0:  # the row only holds a place in another category's metric
        return None
    for key in _SCORE:
        if key in value:
            return _number(value[key])
    score = facts_in(record, metric)
    chosen, answer = next((key for key in _CHOSEN if key in score), ""), first_text(score, ANSWER)
    if not chosen or answer in ("", "None", "-1", "@"):  # a test set hides its answers
        return None
    if isinstance(score[chosen], list) and (windows := _windows(answer)):
        # The intersection over union of the first window predicted and the right one that suits it best.
        pairs = product(_windows(cell_text(score[chosen]))[:1], windows)
        spans = [(min(b, d) - max(a, c), max(b, d) - min(a, c)) for (a, b), (c, d) in pairs]
        return max((shared / union for shared, union in spans if shared > 0), default=0.0)
    if isinstance(score[chosen], list):
        return scoring.among_candidates(answer, score[chosen])
    reply = cell_text(score[chosen])
    if chosen in ("pred", "response") and not re.fullmatch(r"\w|\d+", answer):
        return None  # free text, for a judge or a similarity to grade later
    if task.rule == "contains":
        return answer in reply
    return (reply[:1] if task.rule == "initial" else reply.strip()).casefold() == answer.casefold()


def _windows(text: str) -> list[tuple[float, float]]:
    return [(float(start), float(end)) for start, end in re.findall(r"\[(\d+\.?\d*), (\d+\.?\d*)\]", text)]


def _number(value: Any) -> float | None:
    score = number(cell_text(value).strip(), "count")
    return score if math.isfinite(score) else None


def check_total(part: Part, totals: dict[str, Any], metrics: list[str], scores: pd.Series) -> None:
    """Hold the harness's own total against the scores, which are indexed by their category."""
    totals = {key.partition(",")[0]: at for key, at in totals.items() if "stderr" not in key}
    totals = {key: at for key, at in totals.items() if isinstance(at, float | int) and abs(at) <= 100}
    theirs = [totals[key] / by for key in totals if key in metrics or len(totals) == 1 for by in (1, 100)]
    ours, balanced = scores.mean(), scores.groupby(level=0).mean().mean()
    if not theirs or any(abs(total - ours) <= _ROUNDING for total in theirs):
        return
    if any(abs(total - balanced) <= _ROUNDING for total in theirs):
        message = f"the harness reports {balanced:.1%}, the mean of its categories; every question counts"
        part.note("total", len(scores), f"{message} alike here, which gives {ours:.1%}")
    else:
        message = f"its rows' mean is {ours:.4g}, but the harness's results file reports {theirs[0]:.4g}"
        part.note("total", len(scores), message, "warn")
