"""From the typed rows of every source to the one canonical table."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bayeslaw.reading import categorical, conflicts, limits
from bayeslaw.reading.conflicts import present
from bayeslaw.reading.items import ASKED
from bayeslaw.reading.raw import count, some
from bayeslaw.reading.results import COLUMNS, OPTIONAL, Finding
from bayeslaw.reading.settings import DISPLACED, settle_runs
from bayeslaw.reading.tidy import Part

_COUNTS = ["correct", "trials", "invalid"]


def merge(parts: list[Part], length_named: bool) -> tuple[pd.DataFrame, list[Finding]]:
    """Sort the rows, count exact repeats once, and sum each item's draws. Blind rows are among them."""
    limits.check("the input", sum(len(part.rows) for part in parts), "rows")
    rows = _stack(parts)
    graded = (rows["correct"] % 1 != 0).any()
    others = sorted(set(rows.columns) - {*COLUMNS, *OPTIONAL, "draw", ASKED, DISPLACED})
    rows["tier"] = categorical.respell(rows["tier"])
    sweep = present(rows, "config", "benchmark")
    conflicts.check_uniform(rows, parts, sweep)
    findings = settle_runs(rows, sweep, np.repeat(range(len(parts)), [len(part.rows) for part in parts]))
    if rows["turn"].any():
        turns = categorical.as_text(rows["turn"])
        rows["draw"] = categorical.pairwise(rows["draw"], turns, lambda draw, turn: f"{draw}/{turn}")
    anonymous = categorical.blank(rows["question"])
    identity = present(rows, *sweep, "video", "question", "budget", "setting", "distance", "tier")
    keys = [rows[name] for name in identity]
    if anonymous.any():  # without ids, all that describes a row tells it from the others
        keys += [pd.Series(categorical.sort_key([rows[name]]) * anonymous) for name in ("length", *others)]
    item, draw = categorical.sort_key(keys), categorical.codes(rows["draw"])
    order = categorical.order(categorical.sort_key([*keys, rows["draw"]]) if draw.any() else item)

    # Comparisons are between neighbours in sorted order: entry i is about rows i and i + 1.
    same_item = ~categorical.changes(item, order)
    starts = None
    if same_item.any():
        repeat = same_item & ~categorical.changes(draw, order)
        conflicts.check_ids(rows, parts, order, repeat)
        conflicts.check_repeats(rows, parts, order, repeat, others)
        for config, number in rows["config"].iloc[order[1:][repeat]].value_counts().items():
            if number:
                message = f"{count(number, 'exact repeat')} of another row counted once"
                findings.append(Finding(str(config), "repeats", int(number), message))
        starts = np.flatnonzero(np.r_[True, ~same_item[~repeat]])
    if not length_named:
        conflicts.check_durations(rows, parts, order)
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
        table = pd.DataFrame(dict(zip(names, columns, strict=True)), copy=False)
    return (table if graded else table.astype({"correct": "int64"})), findings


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
    for name in present(rows, "config", "benchmark", "video", "question"):
        same &= ~categorical.changes(categorical.codes(rows[name]), order)

    def varies(name: str) -> bool:
        return bool((same & categorical.changes(categorical.codes(rows[name]), order)).any())

    for name in filter(varies, others):
        rows[name] = categorical.respell(rows[name])
    return list(filter(varies, others))


def _stack(parts: list[Part]) -> pd.DataFrame:
    if len(parts) == 1:
        return parts[0].rows.reset_index(drop=True)
    tables, columns = [part.rows for part in parts], {}
    for name in {name for table in tables for name in table.columns}:
        if name != DISPLACED and (COLUMNS | OPTIONAL).get(name, "str") == "str":
            pieces = [at[name] if name in at else categorical.constant("", at.index) for at in tables]
            columns[name] = categorical.stack(pieces)
        else:
            pieces = [at.get(name, at["budget"] * np.nan) for at in tables]
            columns[name] = pd.concat(pieces, ignore_index=True)
    return pd.DataFrame(columns, copy=False)
