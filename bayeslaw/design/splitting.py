"""Splitting configurations by a column that describes their questions."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from bayeslaw.core.grouping import codes, first_rows
from bayeslaw.core.key import BENCHMARK, Key
from bayeslaw.errors import InputError
from bayeslaw.reading.names import plain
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
    first = rows[:1]
    name = "/".join(filter(None, [first["model"].iloc[0], first["strategy"].iloc[0]]))
    return Key(name, tuple((column, texts(first, column).iloc[0]) for column in splits))


def splits_of(table: pd.DataFrame, by: str | None) -> tuple[str, ...]:
    """The columns whose values are fitted apart: the benchmark, if a configuration has several, and `by`."""
    several = BENCHMARK in table and table.groupby("config")[BENCHMARK].nunique().max() > 1
    columns = [BENCHMARK] * bool(several) + ([] if by is None else [describing(table, by, "by")])
    return tuple(dict.fromkeys(columns))


def split(results: Results, by: str) -> Results:
    """Make each subgroup of each configuration a configuration of its own."""

    def renamed(rows: pd.DataFrame) -> pd.DataFrame:
        group = codes(rows, "config", by)
        first = rows.iloc[first_rows(group)]
        labelled = zip(first["config"], texts(first, by), strict=True)
        names = [str(Key(name, ((by, value),))) for name, value in labelled]
        return rows.assign(config=pd.array(names, dtype="str").take(group))

    table = renamed(results.table).sort_values("config", kind="stable", ignore_index=True)
    return replace(results, table=table, blind=renamed(results.blind))
