"""Splitting configurations by a column that describes their questions."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from bayeslaw.core.key import Key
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


def label(config: str, value: str) -> str:
    return f"{config} [{value}]"


def split(results: Results, by: str) -> Results:
    """Make each subgroup of each configuration a configuration of its own."""
    table = results.table
    table = table.assign(
        config=[label(*pair) for pair in zip(table["config"], texts(table, by), strict=True)]
    )
    blind = results.blind
    blind = blind.assign(
        config=[label(*pair) for pair in zip(blind["config"], texts(blind, by), strict=True)]
    )
    return replace(results, blind=blind, table=table.sort_values("config", kind="stable", ignore_index=True))
