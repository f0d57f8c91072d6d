"""From one table of text to typed rows."""

import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import items, scoring, wide
from bayeslaw.reading.annotations import Joiner
from bayeslaw.reading.budgets import read_budgets
from bayeslaw.reading.names import ColumnMap, plain
from bayeslaw.reading.outcomes import NEEDS_COUNTS, leave_out_failures, likely_scores, read_outcomes
from bayeslaw.reading.raw import NotResultsError, NotScoredError, Part, each, joined, relabel, some
from bayeslaw.reading.values import number

_OUTCOMES = {"correct", "accuracy", "prediction"}
_SUMS = ("total", "overall", "all", "sum", "average", "avg", "mean")


def tidy(part: Part, names: ColumnMap, join: Joiner | None, length: str, scale: float | None) -> None:
    """Check one table, and fill in its `rows`. `join` adds annotations."""
    _add_fields(part, names)
    items.name_columns(part, names)
    if not {"budget", "frames"} & set(part.frame) and not _OUTCOMES & set(names.given):
        wide.melt(part, names.unit)
    _choose_ids(part, names)
    _check_is_results(part)
    leave_out_failures(part)
    if part.frame.empty:
        return
    items.check_ids(part)
    items.read_tier(part)
    _refuse_sums(part)
    items.read_times(part)
    items.mend_typing(part)
    if join:
        join(part)
    items.settle_distances(part, length)
    rows = {**read_outcomes(part, names, scale), **read_budgets(part, names), **_configuration(part)}
    described, unfit = items.descriptions(part, names)
    rows |= {name: part.text(name) for name in ("distance", "length", "tier", "draw", "benchmark", "wording")}
    rows |= _ids(part)
    if "choices" in part.frame:
        rows["options"] = each(scoring.number_of_options, part.frame["choices"])
    if unfit and not part.run:
        message = f"columns that were not used, and are too long or no group of questions: {some(unfit, 8)}"
        part.note("columns", len(part.frame), message)
    arrays = {name: getattr(column, "array", column) for name, column in (described | rows).items()}
    part.rows = pd.DataFrame(arrays, part.frame.index, copy=False)


def _add_fields(part: Part, names: ColumnMap) -> None:
    """The fields of the path are columns, and so are those of a run's arguments that the user names."""
    arguments = part.run.arguments
    if part.run.sampling.frames != 0:
        named = [key for key in arguments if names.named(key) and plain(key) != "fps"]
        part.frame = part.frame.assign(**{key: arguments.pop(key) for key in named})
    for name, text in part.fields.items():
        ours = names.meaning(name)
        rivals = [at for at in part.frame.columns if ours and names.meaning(at) == ours]
        if part.run and not ours:
            arguments[name] = text
        if ours not in ("video", "question") or all((part.frame[at] == "").all() for at in rivals):
            part.frame = part.frame.drop(columns=rivals).assign(**{name: text})
            message = f"the path's {{{name}}} was used in place of {some(rivals)}"
            part.note("fields", len(part.frame) * bool(rivals), message)


def _choose_ids(part: Part, names: ColumnMap) -> None:
    frame = part.frame
    runs = [frame[name].array for name in items.RUN_COLUMNS if name in frame]
    if names.named("row") == "draw" and "draw" not in frame:
        frame["draw"] = [f"{part.origin}/{at}" for at in range(len(frame))]
        names.used.add("draw")
    if names.named("row") == "question" and not names.named(part.heading_of.get("question", "")):
        frame["question"] = frame.groupby(runs or [0] * len(frame)).cumcount().astype("str").array
        part.numbered = True
        names.used.add("question")
    elif "wording" in frame and "question" not in frame:
        frame["question"] = frame["wording"]
    elif runs and "wording" in frame and not (part.run or names.named(part.heading_of["question"])):
        # An id that never recurs, although the table has several runs of each question, only numbers rows.
        recurs = frame.groupby(runs).ngroup().groupby(frame["wording"].array).nunique() > 1
        if frame["question"].is_unique and recurs.mean() > 0.5:
            frame["question"] = frame["wording"]


def _check_is_results(part: Part) -> None:
    has = set(part.frame)
    if not _OUTCOMES & has:
        lacking = part.lacks("the outcome (correct, or prediction and answer)", "correct")
        if has & {"question", "video"} and (likely := likely_scores(part)):
            raise NotScoredError(f"{lacking}, as in --column correct={likely[0]}")
        raise NotResultsError(lacking)
    if not {"correct", "prediction", "trials", "question", "video"} & has:
        raise NotResultsError(f"{part.origin}: the accuracy {NEEDS_COUNTS}")
    if not {"question", "video", "budget", "frames", "trials"} & has:
        raise (NotScoredError if len(part.frame) > 1 else NotResultsError)(_lacks_ids(part))
    if part.frame.empty:
        raise InputError(f"{part.origin}: has headings but no rows")


def _refuse_sums(part: Part) -> None:
    """A row such as "Total" would count answers twice. An id of that name may have one answer's outcome."""
    ids = part.frame.filter(["video", "question"])
    labels = ids if ids.size else part.frame.filter(regex=r"^(\.|(model|tier|benchmark|answer|prediction)$)")
    summed = each(lambda text: 0 < number(text, "score") != 1, part.text("correct"), bool) | ids.empty
    for _, column in labels.items() if summed.any() else ():
        sums = column.str.lower().isin(_SUMS)
        part.refuse(sums & summed & bool(not sums.all()), "{} seems to sum other rows; remove it", column)


def _lacks_ids(part: Part) -> str:
    return f"{part.lacks("the question's id", 'question')}, or number the rows with --column question=row"


def _ids(part: Part) -> dict[str, pd.Series]:
    frame = part.frame
    if "question" in frame:
        message = "has no video ids, so each question counts as its own video and intervals may be too narrow"
        message += "; --annotations FILE or --column video=HEADING supplies them"
        part.note("no-video", len(frame) * ("video" not in frame), message, "warn")
        return {"video": frame.get("video", frame["question"]), "question": frame["question"]}
    if "video" in frame:
        # Without question ids, two questions with one outcome would pass for a repeated row.
        if frame.filter(["video", "distance", "tier", *items.RUN_COLUMNS]).duplicated().any():
            raise InputError(_lacks_ids(part))
        part.note("no-question", len(frame), "has no question ids, so each video has one question")
        return {"video": frame["video"], "question": frame["video"]}
    if "trials" not in frame:
        raise InputError(_lacks_ids(part))
    return {"video": part.text("video"), "question": part.text("question")}


def _configuration(part: Part) -> dict[str, pd.Series]:
    model, strategy = part.text("model" if "model" in part.frame else "config"), part.text("strategy")
    part.refuse((model == "") & bool((model != "").any()), "the model is missing")
    if "config" in part.frame and "model" in part.frame:
        # In our own tables `config` only repeats the other two. In others it is one more distinction.
        config = part.frame["config"]
        strategy = relabel(joined, strategy, config.mask(config == relabel(joined, model, strategy), ""))
    return {"model": model, "strategy": strategy}
