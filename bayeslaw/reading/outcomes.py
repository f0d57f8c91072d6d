"""From a table's outcome columns to each row's score, trials and invalid replies."""

import re

import numpy as np

from bayeslaw.reading import scoring
from bayeslaw.reading.names import ColumnMap, implied_factor
from bayeslaw.reading.raw import NotScoredError, Part, each, quote, relabel, some
from bayeslaw.reading.values import TRUTH, number, numbers

NEEDS_COUNTS = "has no count beside it; add a `trials` column with the number of answers"
_AFRESH = "--column correct=none scores the replies afresh"
_GRADE = re.compile(r"judge|score|rating|grade|correct(ness)?$|verdict|(?<![a-z])(m?iou|mra|f1|acc)")
_MOST_TRIALS = 10**9


def leave_out_failures(part: Part) -> None:
    """Drop the rows on which the model was never run, since they say nothing about it."""
    failed = (numbers(part, "skipped", "count") > 0) | each(scoring.is_error, part.text("prediction"), bool)
    right = each(lambda text: number(text, "score") == 1, part.text("correct")[failed], bool).sum()
    scored = f"; {right:,} of them had been scored as right" if right else ""
    part.drop(failed, "failed", f"left out {{}} that the harness skipped or failed on{scored}")


def read_outcomes(part: Part, names: ColumnMap, scale: float | None) -> dict[str, np.ndarray]:
    """The columns `correct`, `trials` and `invalid`. The file's own scores outrank its replies."""
    frame = part.frame
    trials = numbers(part, "trials", "count") if "trials" in frame else np.ones(len(frame))
    cause = f"trials {{}} is not a whole number from 1 to {_MOST_TRIALS:,}"
    part.refuse((trials % 1 != 0) | (trials < 1) | (trials > _MOST_TRIALS), cause, frame.get("trials"))
    name = "correct" if "correct" in frame else "accuracy"
    if name == "accuracy" and {"accuracy", "trials"} <= set(frame) and not scale:
        correct = np.round(_accuracy(part) * trials)
        part.note("accuracy", len(frame), "accuracies were rounded to whole numbers of correct answers")
    else:
        correct = _scores(part, name, trials, scale)
    invalid = np.zeros(len(frame))
    replies = "prediction" in frame and "answer" in frame
    if replies and (trials == 1).all():
        correct, invalid = _with_replies(part, correct, names)
    elif name not in frame:
        part.refuse(replies & (trials > 1), "one prediction cannot stand for {} trials", frame.get("trials"))
        cures = "or its scores with --column correct=HEADING, or give --annotations FILE"
        raise NotScoredError(f"{part.lacks('the right answer to its predictions', 'answer')}, {cures}")
    part.refuse(np.isnan(correct), f"{name} is empty; fill it in or remove the row")
    if "invalid" in frame:
        invalid = np.nan_to_num(numbers(part, "invalid", "count"))
        wrong = np.round(trials - correct / (scale or 1), 6)
        bad = (invalid % 1 != 0) | (invalid < 0) | (invalid > wrong)
        part.refuse(bad, "invalid {} is not a count within the wrong replies", frame["invalid"])
    return {"correct": correct, "trials": trials.astype(np.int64), "invalid": invalid.astype(np.int64)}


def _scores(part: Part, name: str, trials: np.ndarray, scale: float | None) -> np.ndarray:
    """Each row's sum of scores, or NaN. The user's scale is applied later, by `apply_scale`."""
    frame, column = part.frame, part.text(name)
    scores, greatest = numbers(part, name, "score"), scale or 1
    if name == "accuracy":
        scores = scores * trials
    if part.run.scale:
        scores, greatest = scores / part.run.scale, 1
    elif not scale and "trials" not in frame and np.isin(scores, (0, 100)).all():
        scores = scores / 100
    how = "give the greatest possible score with --scale N"
    if part.run and not scale and (scores > 1).mean() > 0.1:
        raise NotScoredError(f"{part.origin}: its task grades replies on a scale that is not known; {how}")
    bad = (scores < 0) | (scores > greatest * trials)
    if "trials" in frame and name == "correct":
        part.refuse(bad, "correct {} is not a count within trials", column)
        greatest_mean = greatest if scale or {"question", "video"} & set(frame) else 100  # a percentage
        if scale != 1 and "invalid" not in frame and (scores <= greatest_mean).all():
            cause = "could be a mean or a sum; give --column accuracy=HEADING, or --scale 1 for a sum"
            part.refuse((scores % 1 > 0) & (trials > 1), f"correct {{}} {cause}", column)
    elif name == "accuracy" and not {"question", "trials"} & set(frame):
        part.refuse(scores % 1 > 0, f"accuracy {{}} {NEEDS_COUNTS}", column)
    cause = f"is not between 0 and {scale or 1:g}; {how} or, for a count, --column trials=HEADING"
    part.refuse(bad, f"{name} {{}} {cause}", column)
    return scores


def apply_scale(parts: list[Part], scale: float) -> None:
    """Divide grades by the user's scale. A benchmark that is right or wrong may stand beside graded ones."""
    scored = [part for part in parts if {"correct", "accuracy"} & set(part.frame) and not part.run.scale]
    benchmarks = {part: part.rows["benchmark"].replace("", part.run.benchmark) for part in scored}
    graded = {name for at in scored for name in benchmarks[at][at.rows["correct"] > at.rows["trials"]]}
    for part in scored:
        part.rows["correct"] /= np.where(benchmarks[part].isin(graded) | (not (graded or part.run)), scale, 1)


def _accuracy(part: Part) -> np.ndarray:
    column, share = part.frame["accuracy"], numbers(part, "accuracy", "share")
    percent = implied_factor("accuracy", part.heading_of.get("accuracy", "")) != 1
    bare = ~column.str.contains("%").to_numpy() & (not percent)
    if (share[bare] > 1).any():
        cause = "accuracy {} could be a fraction or, like the others, a percentage; write it with %"
        part.refuse(bare & (share > 0) & (share <= 1), cause, column)
        share = np.where(bare, share / 100, share)
    part.refuse((share < 0) | (share > 1), "accuracy {} is not between 0 and 100%", column)
    return share


def _with_replies(part: Part, scores: np.ndarray, names: ColumnMap) -> tuple[np.ndarray, np.ndarray]:
    """Hold the scores against the replies and fill in those that are missing. Also mark invalid replies."""
    replies, answers, choices = map(part.text, ("prediction", "answer", "choices"))
    keys, chosen = relabel(scoring.key, answers, choices), relabel(scoring.choice, replies, choices)
    unread = ~chosen.between("A", max("E", keys.max())).to_numpy()
    lettered, right, empty = (keys != "").to_numpy(), (chosen == keys).to_numpy(), (replies == "").to_numpy()
    unscored = np.isnan(scores)
    if (contradicts := lettered & ~unread & (right == 1 - scores)).any():
        cause = f"has no score, and the scores of other rows contradict their replies; {_AFRESH}"
        part.refuse(unscored, cause)
        first = int(contradicts.argmax())
        example = f"{quote(replies.iloc[first])} for {quote(answers.iloc[first])}"
        message = f"the score contradicts the reply in {{}}, as {part.row_word} {replies.index[first]} has "
        message += f"{example}; the scores were kept, and {_AFRESH}"
        part.note("contradicted", contradicts.sum(), message, "warn")
    if unscored.all():
        if (answers == "").mean() > 0.5:
            raise NotScoredError(f"{part.origin}: most right answers are missing; give --annotations FILE")
        part.refuse(answers == "", "the right answer is missing")
        part.refuse(empty & empty.all(), "every prediction is empty")
        if not lettered.all():
            right = np.where(lettered, right, _same_words(part, ~lettered, unread, names))
        scores = right.astype(float)
    else:
        filled = unscored & lettered & (not empty.all())
        part.note("rescored", filled.sum(), "the replies of {} without a score were scored")
        scores = np.where(filled, right, scores)
    return scores, np.where(lettered, unread, empty) & (scores == 0) & (not empty.all())


def _same_words(part: Part, worded: np.ndarray, unread: np.ndarray, names: ColumnMap) -> np.ndarray:
    """The last resort, where the right answer is no option and the file holds no verdict."""
    answers = part.frame["answer"]
    if part.run.scale:
        raise NotScoredError(f"{part.origin}: its task is graded by a judge, whose scores are not here")
    if "correct" not in names.absent and (verdicts := likely_scores(part)):
        cure = f"name one with --column correct={verdicts[0]}, or match words with --column correct=none"
        raise NotScoredError(f"{part.origin}: {some(verdicts)} may hold its verdicts; {cure}")
    if unread[worded].mean() < 0.5:
        cause = "the prediction is a letter but the answer {} is not; give --column choices=HEADING"
        part.refuse(worded & ~unread, cause, answers)
    part.note("exact-match", worded.sum(), "{} had no option as answer, so only the same words count", "warn")
    return (relabel(scoring.words, part.frame["prediction"]) == relabel(scoring.words, answers)).to_numpy()


def likely_scores(part: Part) -> list[str]:
    """The other columns that hold true and false, or numbers under a name such as `rating`."""
    likely = []
    for name in part.frame.filter(regex=r"^\.").columns:
        texts = {text.lower() for text in part.frame[name].unique()} - {""}
        numeric = _GRADE.search(name) and any(number(text, "score") >= 0 for text in texts)
        if numeric or (len(texts) > 1 and texts <= {*TRUTH, "0", "1"}):
            likely.append(name[1:])
    return sorted(likely, key=lambda name: not _GRADE.search(name))
