"""Refusing rows that cannot stand in one table, with the place and the option that settles it.

`order` sorts the rows by item, and entry i of `repeat` is about rows i and i + 1 in that order.
"""

import numpy as np
import pandas as pd

from bayeslaw.core.law import SAME
from bayeslaw.errors import InputError
from bayeslaw.reading import categorical
from bayeslaw.reading.budgets import suggest_unit
from bayeslaw.reading.items import ASKED, is_wording
from bayeslaw.reading.names import plain
from bayeslaw.reading.raw import count, quote, some
from bayeslaw.reading.tidy import Part


def present(rows: pd.DataFrame, *names: str) -> list[str]:
    return [name for name in names if name in rows]


def _where(parts: list[Part], position: int) -> str:
    for part in parts:
        if position < len(part.rows):
            break
        position -= len(part.rows)
    return f"{part.raw.origin}, {part.raw.row_word} {part.rows.index[position]}"


def check_uniform(rows: pd.DataFrame, parts: list[Part], sweep: list[str]) -> None:
    """A configuration has one law on a benchmark, so the rows that enter it must all have the same things."""
    fitted = rows["budget"].to_numpy() > 0
    units = [unit for unit in categorical.labels(rows["unit"]) if unit != "fraction"]
    for lacking, what in (
        (np.isnan(rows["distance"].to_numpy()), "no distance"),
        (np.isnan(rows["length"].to_numpy()), "no length"),
        (categorical.blank(rows["tier"]), "no tier"),
        (categorical.blank(rows["question"]), "no ids"),
        *((categorical.among(rows["unit"], [unit]), f"a count of {unit} for a budget") for unit in units),
    ):
        if lacking.all() or not lacking.any():
            continue
        scope = categorical.sort_key([rows[name] for name in sweep])
        if (bad := lacking & fitted & np.isin(scope, scope[~lacking & fitted])).any():
            first = int(bad.argmax())
            raise InputError(
                f"{_where(parts, first)}: has {what}, unlike other rows of {quote(rows['config'][first])} "
                f"({count(bad.sum(), 'such row')})"
            )


def check_durations(rows: pd.DataFrame, parts: list[Part], order: np.ndarray) -> None:
    """A column named `duration` is as often the model's running time as the video's length."""
    if not any(plain(part.raw.found.get("length", "")) == "duration" for part in parts):
        return
    same = ~categorical.blank(rows["video"])[order[1:]]
    for name in present(rows, "config", "benchmark", "video"):
        same &= ~categorical.changes(categorical.codes(rows[name]), order)
    changes = same & (np.abs(np.diff(np.log(rows["length"].to_numpy().take(order)))) > np.log(SAME))
    if 2 * changes.sum() > same.sum():
        first, second = order[changes.argmax() :][:2]
        raise InputError(
            f"{_where(parts, first)} and {_where(parts, second)}: `duration` changes from row to row of one "
            "video, as a running time would; if it is no length, give --column length=none, and if it is, "
            "--column length=duration"
        )


def check_ids(rows: pd.DataFrame, parts: list[Part], order: np.ndarray, repeat: np.ndarray) -> None:
    """Rows that share an id are repeats only if they can be shown to be the same question."""
    cause = (
        "have the same wording and no id, so they may be different questions; add a `question_id` column, "
        "or name yours with --column question=HEADING"
    )
    causes = {cause: categorical.each(rows["question"], is_wording, bool)[order[1:]]}
    for name in present(rows, ASKED, "task"):
        what = "wording" if name == ASKED else name
        cause = (
            f"share an id but differ in their {what}; give each question an id of its own or, if ids start "
            "again in each part of the file, name that part with --column benchmark=HEADING"
        )
        filled = ~categorical.blank(rows[name]).take(order)
        causes[cause] = (
            categorical.changes(categorical.codes(categorical.respell(rows[name])), order)
            & filled[1:]
            & filled[:-1]
        )
    for cause, suspect in causes.items():
        if (bad := repeat & suspect).any():
            first, second = sorted(order[bad.argmax() :][:2])
            raise InputError(
                f"{_where(parts, first)} and {_where(parts, second)}, for question "
                f"{quote(rows['question'][first])}, {cause}"
            )


def check_repeats(
    rows: pd.DataFrame, parts: list[Part], order: np.ndarray, repeat: np.ndarray, others: list[str]
) -> None:
    def differs(name: str) -> np.ndarray:
        return repeat & categorical.changes(categorical.sort_key([rows[name]]), order)

    for name, what in (("correct", "outcomes"), ("trials", "trials"), ("invalid", "replies")):
        if (conflict := differs(name)).any():
            at = int(conflict.argmax())
            first, second = sorted(order[at : at + 2])
            apart = [other for other in others if differs(other)[at]]
            fix = (
                f"they differ in {some(apart)}: name that with --column strategy=HEADING, draw=HEADING "
                f"or benchmark=HEADING{suggest_unit(apart)}"
                if apart
                else "number repeated trials in a `draw` column, or name different runs with NAME=PATH"
            )
            row = rows.iloc[int(first)]
            subject = f"question {quote(row['question'])}" if row["question"] else "the same cell"
            raise InputError(
                f"{_where(parts, first)} and {_where(parts, second)}: {subject} of {quote(row['config'])} "
                f"at budget {row['budget']:g} has different {what} "
                f"({count(conflict.sum(), 'such pair')}); {fix}"
            )
