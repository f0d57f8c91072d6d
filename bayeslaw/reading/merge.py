"""From the typed rows of every source to the one canonical table."""

import unicodedata
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayeslaw.errors import InputError
from bayeslaw.reading import categorical, limits
from bayeslaw.reading.budgets import suggest_unit
from bayeslaw.reading.caps import separate_capped
from bayeslaw.reading.raw import count, quote, some
from bayeslaw.reading.results import COLUMNS, OPTIONAL, Finding
from bayeslaw.reading.tidy import Part

_COUNTS = ["correct", "trials", "invalid"]


def merge(parts: list[Part]) -> tuple[pd.DataFrame, list[Finding]]:
    """Sort the rows, count exact repeats once, and sum each item's draws. Blind rows are among them."""
    limits.check("the input", sum(len(part.rows) for part in parts), "rows")
    rows = _stack(parts)
    others = sorted(set(rows.columns) - {*COLUMNS, *OPTIONAL, "draw"})
    rows["tier"] = _respell(rows["tier"])
    sweep = _present(rows, "config", "benchmark")
    _check_uniform(rows, parts, sweep)
    findings = []
    if _may_be_capped(rows):
        findings += separate_capped(rows, categorical.sort_key([rows[name] for name in sweep]))
    anonymous = categorical.blank(rows["question"])
    identity = _present(rows, *sweep, "video", "question", "budget", "setting", "distance", "tier")
    keys = [rows[name] for name in identity]
    if anonymous.any():  # without ids, all that describes a row tells it from the others
        keys += [pd.Series(categorical.sort_key([rows[name]]) * anonymous) for name in ("length", *others)]
    item, draw = categorical.sort_key(keys), categorical.codes(rows["draw"])
    order = categorical.order(categorical.sort_key([*keys, rows["draw"]]) if draw.any() else item)

    # Comparisons are between neighbours in sorted order: entry i is about rows i and i + 1.
    same_item = ~_changes(item, order)
    starts = None
    if same_item.any():
        repeat = same_item & ~_changes(draw, order)
        _check_repeats(rows, parts, order, repeat, others)
        for config, number in rows["config"].iloc[order[1:][repeat]].value_counts().items():
            if number:
                message = f"{count(number, 'exact repeat')} of another row counted once"
                findings.append(Finding(str(config), "repeats", int(number), message))
        starts = np.flatnonzero(np.r_[True, ~same_item[~repeat]])
    if varying := _varying(rows, order, others):
        message = f"columns that vary within a question were not kept: {some(varying, 8)}"
        findings.append(Finding("", "columns", 0, message))
    if starts is not None:
        order = order[np.r_[True, ~repeat]]
    names = [
        *COLUMNS,
        *filter(partial(_says_something, rows), OPTIONAL),
        *(name for name in others if name not in varying),
    ]
    with ThreadPoolExecutor(categorical.THREADS) as pool:
        columns = pool.map(partial(_gather, order=order, starts=starts), [rows[name] for name in names])
        return pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False), findings


def _present(rows: pd.DataFrame, *names: str) -> list[str]:
    return [name for name in names if name in rows]


def _may_be_capped(rows: pd.DataFrame) -> bool:
    """Capped rows have budgets that few rows share. A grid has none, and is spared the search."""
    if categorical.among(rows["unit"], ["fraction"]).all():
        return False
    sizes = pc.value_counts(pa.array(rows["budget"].to_numpy())).field("counts").to_numpy()
    return len(sizes) > 2 and sizes.min() < sizes.max()


def _says_something(rows: pd.DataFrame, name: str) -> bool:
    if name not in rows:
        return False
    if name == "setting":
        return bool((rows["setting"] != rows["budget"]).any())
    return bool(rows[name].notna().any() if name == "options" else not categorical.blank(rows[name]).all())


def _gather(column: pd.Series, order: np.ndarray, starts: np.ndarray | None) -> Any:
    """A column in the table's order. `starts` is where each item's draws begin, if any has several."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        rows, texts = order if starts is None else order[starts], pa.array(column.cat.categories)
        found = (
            pa.repeat(texts[0], len(rows))
            if len(texts) == 1
            else texts.take(categorical.codes(column).take(rows))
        )
        return pd.array(found, dtype="str")
    values = column.to_numpy().take(order)
    return (
        values if starts is None else (np.add if column.name in _COUNTS else np.fmax).reduceat(values, starts)
    )


def _varying(rows: pd.DataFrame, order: np.ndarray, others: list[str]) -> list[str]:
    """Those of the other columns that do not describe a question, since they change within one."""
    if not others:
        return []
    same = ~categorical.blank(rows["question"])[order[1:]]
    for name in _present(rows, "config", "benchmark", "video", "question"):
        same &= ~_changes(categorical.codes(rows[name]), order)

    def varies(name: str) -> bool:
        return bool((same & _changes(categorical.codes(rows[name]), order)).any())

    for name in filter(varies, others):
        rows[name] = _respell(rows[name])
    return list(filter(varies, others))


def _respell(column: pd.Series) -> pd.Series:
    """Give labels that differ only as typing makes them ("Short", "short.") their commonest spelling."""
    labels = categorical.labels(column)
    folded = {
        label: unicodedata.normalize("NFKC", label).casefold().removesuffix(".") or label for label in labels
    }
    if len(set(folded.values())) == len(labels):
        return column
    counts = np.bincount(categorical.codes(column), minlength=len(labels))
    commonest = {folded[label]: label for _, label in sorted(zip(counts, labels, strict=True))}
    return categorical.relabel(column, lambda label: commonest[folded[label]])


def _stack(parts: list[Part]) -> pd.DataFrame:
    if len(parts) == 1:
        return parts[0].rows.reset_index(drop=True)
    tables, columns = [part.rows for part in parts], {}
    for name in {name for table in tables for name in table.columns}:
        if (COLUMNS | OPTIONAL).get(name, "str") == "str":
            pieces = [at[name] if name in at else categorical.constant("", at.index) for at in tables]
            columns[name] = categorical.stack(pieces)
        else:
            pieces = [
                at.get(name, at["budget"] if name == "setting" else at["budget"] * np.nan) for at in tables
            ]
            columns[name] = pd.concat(pieces, ignore_index=True)
    return pd.DataFrame(columns, copy=False)


def _changes(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    ordered = values.take(order)
    return ordered[1:] != ordered[:-1]


def _where(parts: list[Part], position: int) -> str:
    for part in parts:
        if position < len(part.rows):
            break
        position -= len(part.rows)
    return f"{part.raw.origin}, {part.raw.row_word} {part.rows.index[position]}"


def _check_uniform(rows: pd.DataFrame, parts: list[Part], sweep: list[str]) -> None:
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


def _check_repeats(
    rows: pd.DataFrame, parts: list[Part], order: np.ndarray, repeat: np.ndarray, others: list[str]
) -> None:
    def differs(name: str) -> np.ndarray:
        return repeat & _changes(categorical.sort_key([rows[name]]), order)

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
