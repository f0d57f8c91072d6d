"""From the typed rows of every source to the one canonical table."""

import numpy as np
import pandas as pd

from bayeslaw.data import cells, limits
from bayeslaw.data.raw import count, quote, some
from bayeslaw.data.results import COLUMNS, Finding
from bayeslaw.data.tidy import Part
from bayeslaw.errors import InputError

_COUNTS = ["correct", "trials", "invalid"]


def merge(parts: list[Part]) -> tuple[pd.DataFrame, list[Finding]]:
    """Sort the rows, count exact repeats once, and sum each item's draws."""
    limits.check("the input", sum(len(part.rows) for part in parts), "rows")
    rows = _stack(parts)
    others = sorted(set(rows.columns) - {*COLUMNS, "draw"})
    _check_uniform(rows, parts)
    question = cells.sort_key(rows[name] for name in ("config", "video", "question"))
    anonymous = cells.blank(rows["question"])
    keys = [rows[name] for name in ("config", "video", "question", "budget", "distance", "tier")]
    if anonymous.any():  # without ids, all that describes a row tells it from the others
        keys += [pd.Series(cells.sort_key([rows[name]]) * anonymous) for name in ("length", *others)]
    item, draw = cells.sort_key(keys), cells.sort_key([rows["draw"]])
    order = np.lexsort((draw, item)) if draw.any() else np.argsort(item, kind="stable")

    # Comparisons are between neighbours in sorted order: entry i is about rows i and i + 1.
    same_item = ~_changes(item, order)
    same_question = ~_changes(question, order) & ~anonymous[order][1:]
    repeat = same_item & ~_changes(draw, order)
    varying = [name for name in others if (same_question & _changes(cells.codes(rows[name]), order)).any()]
    findings = []
    if repeat.any():
        _check_repeats(rows, parts, order, repeat, others)
        for config, number in rows["config"].iloc[order[1:][repeat]].value_counts().items():
            if number:
                message = f"{count(number, 'exact repeat')} of another row counted once"
                findings.append(Finding(str(config), "repeats", int(number), message))
    if varying:
        message = f"columns that vary within a question were not kept: {some(varying, 8)}"
        findings.append(Finding("", "columns", 0, message))

    kept = order[np.r_[True, ~repeat]]
    starts = np.flatnonzero(np.r_[True, ~same_item[~repeat]])
    table = {}
    for name in [*COLUMNS, *(name for name in others if name not in varying)]:
        column = rows[name]
        if name in _COUNTS:
            table[name] = np.add.reduceat(column.to_numpy()[kept], starts)
        elif COLUMNS.get(name) == "float64":
            table[name] = np.maximum.reduceat(column.to_numpy()[kept], starts)
        else:
            table[name] = column.cat.categories.array.take(cells.codes(column)[kept[starts]])
    return pd.DataFrame(table, copy=False), findings


def _stack(parts: list[Part]) -> pd.DataFrame:
    if len(parts) == 1:
        return parts[0].rows.reset_index(drop=True)
    columns = {}
    for name in {name for part in parts for name in part.rows.columns}:
        pieces = [part.rows.get(name, cells.constant("", part.rows.index)) for part in parts]
        text = COLUMNS.get(name, "str") == "str"
        columns[name] = cells.stack(pieces) if text else pd.concat(pieces, ignore_index=True)
    return pd.DataFrame(columns, copy=False)


def _changes(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    ordered = values[order]
    return ordered[1:] != ordered[:-1]


def _where(parts: list[Part], position: int) -> str:
    for part in parts:
        if position < len(part.rows):
            break
        position -= len(part.rows)
    return f"{part.raw.origin}, {part.raw.row_word} {part.rows.index[position]}"


def _check_uniform(rows: pd.DataFrame, parts: list[Part]) -> None:
    """A configuration has one law, so its rows must all have the same things."""
    config = cells.codes(rows["config"])
    for lacking, what in (
        (np.isnan(rows["distance"].to_numpy()), "no distance"),
        (np.isnan(rows["length"].to_numpy()), "no length"),
        (cells.blank(rows["tier"]), "no tier"),
        (cells.blank(rows["question"]), "no ids"),
        (cells.among(rows["unit"], ["frames"]), "a count of frames for a budget"),
    ):
        if lacking.any() and (bad := lacking & np.isin(config, config[~lacking])).any():
            first = int(bad.argmax())
            raise InputError(
                f"{_where(parts, first)}: has {what}, unlike other rows of {quote(rows['config'][first])} "
                f"({count(bad.sum(), 'such row')})"
            )


def _check_repeats(
    rows: pd.DataFrame, parts: list[Part], order: np.ndarray, repeat: np.ndarray, others: list[str]
) -> None:
    def differs(name: str) -> np.ndarray:
        return repeat & _changes(cells.sort_key([rows[name]]), order)

    for name, what in (("correct", "outcomes"), ("trials", "trials"), ("invalid", "replies")):
        if (conflict := differs(name)).any():
            at = int(conflict.argmax())
            first, second = order[at : at + 2]
            apart = [other for other in others if differs(other)[at]]
            fix = (
                f"they differ in {some(apart)}: name that with --column strategy=HEADING or draw=HEADING"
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
