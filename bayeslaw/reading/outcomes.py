"""From a table's outcome columns to counts of correct, invalid and all replies."""

import numpy as np
import pandas as pd

from bayeslaw.reading import categorical, scoring
from bayeslaw.reading.names import missing
from bayeslaw.reading.raw import NoAnswerError, Raw, count, quote
from bayeslaw.reading.values import Numbers, number

NEEDS_COUNTS = "has no count beside it; add a `trials` column with the number of answers"
_MOST_TRIALS = 10**9


def leave_out_failures(raw: Raw, numbers: Numbers) -> None:
    """Drop the rows on which the model was never run, since they say nothing about it."""
    failed = numbers("skipped", "count") > 0 if "skipped" in raw.frame else np.zeros(len(raw.frame), bool)
    if "prediction" in raw.frame:
        failed |= categorical.each(raw.frame["prediction"], scoring.is_error, bool)
    message = f"left out {count(failed.sum(), 'row')} that the harness skipped or failed on"
    if failed.any() and "correct" in raw.frame:
        right = categorical.each(raw.frame["correct"], lambda label: number(label, "count") == 1, bool)
        message += f"; {(failed & right).sum():,} of them had been scored as right"
    raw.note("failed", failed.sum(), message, "warn")
    raw.drop(failed)


def outcomes(raw: Raw, numbers: Numbers, scale: float | None) -> dict[str, np.ndarray]:
    """The columns `correct`, `trials` and `invalid`."""
    frame = raw.frame
    trials = (
        _whole(raw, numbers, "trials", 1, _MOST_TRIALS)
        if "trials" in frame
        else np.ones(len(frame), np.int64)
    )
    invalid = np.zeros(len(frame), np.int64)
    replies = "prediction" in frame and "answer" in frame
    verdict = _verdicts(raw, numbers, trials, scale)
    if verdict is not None:
        correct = verdict
        if replies and "invalid" not in frame:
            keys, chosen, unread = _options(frame)
            lettered = ~categorical.blank(keys)
            invalid = unread & lettered & (correct == 0)
            _note_contradictions(
                raw, lettered & ~unread & (trials == 1) & (_same(chosen, keys) == 1 - correct)
            )
    elif replies:
        raw.refuse(trials > 1, "one prediction cannot stand for {} trials", frame.get("trials"))
        correct, invalid = _score(raw)
    elif "accuracy" in frame:
        correct = _from_accuracy(raw, numbers, trials)
    else:
        lacking = missing(raw, "the right answer to its predictions", "answer")
        raise NoAnswerError(f"{lacking}, or give --annotations FILE")
    if "invalid" in frame:
        invalid = _whole(raw, numbers, "invalid", 0, np.round(trials - correct, 6))
    return {"correct": correct.astype(float), "trials": trials.astype(int), "invalid": invalid.astype(int)}


def _verdicts(raw: Raw, numbers: Numbers, trials: np.ndarray, scale: float | None) -> np.ndarray | None:
    """The file's own scores, which outrank its replies. Some tools give each answer 0 or 100 percent."""
    frame = raw.frame
    name = "correct" if "correct" in frame else "accuracy"
    if name not in frame or (name == "accuracy" and "trials" in frame):
        return None
    if "prediction" in frame and "answer" in frame and categorical.blank(frame[name]).all():
        return None
    scores, column = numbers(name, "score"), frame[name]
    raw.refuse(np.isnan(scores), f"{name} is empty; fill it in or remove the row")
    if scale:
        scores = scores / scale
    elif "trials" not in frame and np.isin(scores, (0, 100)).all():
        scores = scores / 100
    if "trials" in frame:
        raw.refuse((scores < 0) | (scores > trials), f"{name} {{}} is not a count within trials", column)
        if not scale and "invalid" not in frame and scores.max() <= 1:
            cause = "could be a mean or a sum; give --column accuracy=HEADING, or --scale 1 for a sum"
            raw.refuse((scores % 1 != 0) & (trials > 1), f"{name} {{}} {cause}", column)
    else:
        if name == "accuracy" and "question" not in frame:
            raw.refuse(scores % 1 != 0, f"accuracy {{}} {NEEDS_COUNTS}", column)
        cause = "give the greatest possible score with --scale N (scale= in Python); a count needs `trials`"
        raw.refuse(
            (scores < 0) | (scores > 1), f"{name} {{}} is not between 0 and {scale or 1:g}; {cause}", column
        )
    return scores


def _note_contradictions(raw: Raw, contradicts: np.ndarray) -> None:
    if contradicts.any():
        first = int(contradicts.argmax())
        reply, answer = (quote(raw.frame[name].iloc[first]) for name in ("prediction", "answer"))
        message = (
            f"the score contradicts the reply in {count(contradicts.sum(), 'row')}, as in {raw.row_word} "
            f"{raw.frame.index[first]}, where the reply is {reply} and the answer {answer}; the scores were "
            "kept, and --column correct=none scores the replies afresh"
        )
        raw.note("contradicted", contradicts.sum(), message, "warn")


def _whole(raw: Raw, numbers: Numbers, name: str, least: int, most: np.ndarray | int) -> np.ndarray:
    values = numbers(name, "count")
    if name == "invalid":
        values = np.nan_to_num(values)
    raw.refuse(np.isnan(values), f"{name} is empty; fill it in or remove the row")
    cause = {
        "trials": f"is not a whole number from 1 to {_MOST_TRIALS:,}",
        "invalid": "is not a count within the wrong replies",
    }[name]
    bad = (values != np.floor(values)) | (values < least) | (values > most)
    raw.refuse(bad, f"{name} {{}} {cause}", raw.frame[name])
    return values


def _from_accuracy(raw: Raw, numbers: Numbers, trials: np.ndarray) -> np.ndarray:
    column = raw.frame["accuracy"]
    share = numbers("accuracy", "share")
    raw.refuse(np.isnan(share), "accuracy is empty; fill it in or remove the row")
    bare = ~categorical.each(column, lambda label: "%" in label, bool) & (
        numbers.factors.get("accuracy", 1) == 1
    )
    if (share[bare] > 1).any():
        cause = "accuracy {} could be a fraction or, like the others, a percentage; write it with %"
        raw.refuse(bare & (share > 0) & (share <= 1), cause, column)
        share = np.where(bare, share / 100, share)
    raw.refuse((share < 0) | (share > 1), "accuracy {} is not between 0 and 100%", column)
    raw.note("accuracy", len(share), "accuracies were rounded to whole numbers of correct answers")
    return np.round(share * trials)


def _score(raw: Raw) -> tuple[np.ndarray, np.ndarray]:
    replies, answers = raw.frame["prediction"], raw.frame["answer"]
    raw.refuse(categorical.blank(answers), "the right answer is missing")
    if categorical.blank(replies).all():
        raw.refuse(categorical.blank(replies), "every prediction is empty")
    keys, chosen, invalid = _options(raw.frame)
    worded = categorical.blank(keys)
    correct = _same(chosen, keys)
    if worded.any():
        if (~invalid[worded]).mean() > 0.5:
            cause = "the prediction is a letter but the answer {} is not; give the answer's letter"
            raw.refuse(worded & ~invalid, cause, answers)
        same = _same(categorical.relabel(replies, scoring.words), categorical.relabel(answers, scoring.words))
        correct, invalid = (
            np.where(worded, same, correct),
            np.where(worded, categorical.blank(replies), invalid),
        )
        message = f"{count(worded.sum(), 'row')} had no option letter as answer, so only the same words count"
        raw.note("exact-match", worded.sum(), message, "warn")
    return correct & ~invalid, invalid


def _options(frame: pd.DataFrame) -> tuple[pd.Series, pd.Series, np.ndarray]:
    """The right and the chosen letters, and which replies chose none that exists."""
    choices = frame.get("choices", categorical.constant("", frame.index))
    keys = categorical.pairwise(frame["answer"], choices, scoring.key)
    chosen = categorical.pairwise(frame["prediction"], choices, _choose)
    last = max("E", *categorical.labels(keys))
    return keys, chosen, categorical.each(chosen, lambda option: not "A" <= option <= last, bool)


def _choose(reply: str, choices: str) -> str:
    return scoring.alone(reply) or scoring.place(reply, choices) or scoring.letter(reply)


def _same(first: pd.Series, second: pd.Series) -> np.ndarray:
    return second.cat.categories.get_indexer(first.cat.categories)[
        categorical.codes(first)
    ] == categorical.codes(second)
