"""Splitting configurations by a column that describes their questions."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from bayeslaw.core.key import BENCHMARK, Key
from bayeslaw.errors import InputError
from bayeslaw.reading.names import plain
from bayeslaw.reading.raw import joined, relabel
from bayeslaw.reading.results import COLUMNS, Results


def describing(rows: pd.DataFrame, column: object, argument: str) -> str:
    """The table's name for a column that describes questions, as an argument gives it."""
    known = [str(name) for name in rows if name not in (*COLUMNS, "setting")]
    if (rows["tier"] != "").any():
        known.insert(0, "tier")
    if not isinstance(column, str) or plain(column) not in known:
        have = f"those here are: {', '.join(known)}" if known else "this table has none"
        raise InputError(f"{argument} is {column!r}; it takes a column that describes questions, and {have}")
    return plain(column)


def texts(rows: pd.DataFrame, column: str) -> pd.Series:
    """A describing column as the labels of its subgroups."""
    return rows[column].map("{:g}".format) if rows[column].dtype == float else rows[column]


def key_of(rows: pd.DataFrame, splits: Sequence[str]) -> Key:
    """The key of one configuration's rows, in a study that was split by these columns."""
    name = joined(rows["model"].iloc[0], rows["strategy"].iloc[0])
    return Key(name, tuple((column, texts(rows[:1], column).iloc[0]) for column in splits))


def splits_of(table: pd.DataFrame, by: str | None) -> tuple[str, ...]:
    """The columns whose values are fitted apart: the benchmark, if a configuration has several, and `by`."""
    several = BENCHMARK in table and table.groupby("config")[BENCHMARK].nunique().max() > 1
    columns = [BENCHMARK] * bool(several) + ([] if by is None else [describing(table, by, "by")])
    return tuple(dict.fromkeys(columns))


def split(results: Results, splits: Sequence[str]) -> Results:
    """Make each subgroup of each configuration a configuration of its own."""

    def name(config: str, *labels: str) -> str:
        return str(Key(config, tuple(zip(splits, labels, strict=True))))

    table, blind = (
        rows.assign(config=relabel(name, rows["config"], *(texts(rows, column) for column in splits)))
        for rows in (results.table, results.blind)
    )
    table = table.sort_values("config", kind="stable", ignore_index=True) if splits else table
    return replace(results, table=table, blind=blind)
