"""From one raw table to typed rows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import categorical, items, scoring, times, wide
from bayeslaw.reading.budgets import read_budgets
from bayeslaw.reading.names import Names, missing
from bayeslaw.reading.outcomes import NEEDS_COUNTS, leave_out_failures, outcomes
from bayeslaw.reading.raw import NotResultsError, Raw
from bayeslaw.reading.values import Numbers

_SUMS = ("total", "overall", "all", "sum", "average", "avg", "mean")


@dataclass
class Part:
    """The typed rows of one raw table. Their model is "" until the parts are named together."""

    rows: pd.DataFrame
    raw: Raw
    name: str = ""  # given by the user
    simulated: bool = False
    recorded: bool = True  # whether the table or its run's record has a budget
    frames: float | None = None  # the count that the user gave for its path


def tidy(
    raw: Raw,
    names: Names,
    *,
    join: Callable[[Raw], None] | None,
    frames: float | None,
    length: str,
    scale: float | None,
) -> Part:
    """Check one table. `join` adds annotations, and `frames` is the user's count for it."""
    raw.headings = raw.headings or list(raw.frame.columns)
    items.prefer_ids(raw, names)
    numbers = Numbers(raw, names.apply(raw))
    if not {"budget", "frames"} & set(raw.frame) and not {"correct", "accuracy", "prediction"} & set(
        names.given
    ):
        wide.melt(raw, names.unit)
    if not {"correct", "accuracy", "prediction"} & set(raw.frame):
        raise NotResultsError(missing(raw, "the outcome (correct, or prediction and answer)", "correct"))
    if not {"correct", "prediction", "trials", "question", "video"} & set(raw.frame):
        raise NotResultsError(f"{raw.origin}: the accuracy {NEEDS_COUNTS}")
    if not {"question", "video", "budget", "frames", "trials"} & set(raw.frame):
        raise NotResultsError(missing(raw, "the question's id", "question"))
    if raw.frame.empty:
        raise InputError(f"{raw.origin}: has headings but no rows")
    leave_out_failures(raw, numbers)
    if raw.frame.empty:
        return Part(pd.DataFrame(), raw)
    items.check_ids(raw)
    items.read_tier(raw)
    times.read_times(raw, numbers)
    items.mend_typing(raw)
    if join:
        join(raw)
    times.settle_distances(raw)
    if length == "seen":
        times.use_seen_length(raw)
    frame, nothing = raw.frame, categorical.constant("", raw.frame.index)
    rows = {
        **outcomes(raw, numbers, scale),
        **read_budgets(raw, numbers, frames, names.unit),
        **_options(frame),
        **_ids(raw, nothing),
        **_configuration(raw, nothing),
        **{name: frame.get(name, nothing) for name in ("distance", "length", "tier", "draw")},
        **{name: numbers.with_points(column) for name, column in items.descriptions(frame).items()},
    }
    rows |= {name: frame[name] for name in ("benchmark", items.ASKED) if name in frame}
    arrays = {name: getattr(column, "array", column) for name, column in rows.items()}
    simulated = "simulated" in frame and bool((numbers("simulated", "count") > 0).any())
    recorded = "budget" in frame or "frames" in frame or bool(raw.run and raw.run.sampling.used)
    table = pd.DataFrame(arrays, index=frame.index, copy=False)
    return Part(table, raw, simulated=simulated, recorded=recorded)


def _ids(raw: Raw, nothing: pd.Series) -> dict[str, pd.Series]:
    frame = raw.frame
    if "question" in frame:
        if "video" not in frame:
            message = (
                "has no video ids, so each question counts as its own video and intervals may be too narrow; "
                "--annotations FILE supplies them"
            )
            raw.note("no-video", len(frame), message, "warn")
        return {"video": frame.get("video", frame["question"]), "question": frame["question"]}
    if "video" in frame:
        # Without question ids, two questions with one outcome would pass for a repeated row.
        keys = ("video", "config", "model", "strategy", "budget", "frames", "distance", "tier", "draw")
        if frame.duplicated([name for name in (*keys, "benchmark", "setting") if name in frame]).any():
            raise InputError(missing(raw, "the question's id", "question"))
        raw.note("no-question", len(frame), "has no question ids, so each video has one question")
        return {"video": frame["video"], "question": frame["video"]}
    if "trials" not in frame:
        raise InputError(missing(raw, "the question's id", "question"))
    named = [frame[name] for name in ("model", "tier", "benchmark") if name in frame]
    for column in (*named, *items.descriptions(frame).values()):
        sums = categorical.each(column, lambda label: label.lower() in _SUMS, bool)
        raw.refuse(
            sums & ~sums.all(), "{} seems to sum other rows, which would count twice; remove it", column
        )
    return {"video": nothing, "question": nothing}


def _configuration(raw: Raw, nothing: pd.Series) -> dict[str, pd.Series]:
    frame = raw.frame
    model, strategy = frame.get("model", frame.get("config", nothing)), frame.get("strategy", nothing)
    if not categorical.blank(model).all():
        raw.refuse(categorical.blank(model), "the model is missing")
    if "config" in frame and "model" in frame:
        # In our own tables `config` only repeats the other two. In others it is one more distinction.
        composed = categorical.pairwise(model, strategy, joined)
        more = categorical.pairwise(
            frame["config"], composed, lambda given, ours: "" if given == ours else given
        )
        strategy = categorical.pairwise(strategy, more, joined)
    return {"model": model, "strategy": strategy}


def joined(first: str, second: str) -> str:
    return f"{first}/{second}" if first and second else first or second


def _options(frame: pd.DataFrame) -> dict[str, np.ndarray]:
    if "choices" not in frame:
        return {}
    return {"options": categorical.each(frame["choices"], scoring.number_of_options)}
