"""Splitting configurations by a column that describes their questions."""

from dataclasses import replace

import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading.results import COLUMNS, Results


def values_of(rows: pd.DataFrame, by: str) -> list[str]:
    known = [name for name in rows if name not in COLUMNS or name == "tier"]
    if by not in known:
        raise InputError(
            f"by is {by!r}; the columns that describe questions here are: {', '.join(map(str, known))}"
        )
    return sorted(rows[by].unique())


def label(config: str, value: str) -> str:
    return f"{config} [{value}]"


def split(results: Results, by: str) -> Results:
    """Make each subgroup of each configuration a configuration of its own."""
    values_of(results.table, by)
    table = results.table
    table = table.assign(config=[label(*pair) for pair in zip(table["config"], table[by], strict=True)])
    return replace(results, table=table.sort_values("config", kind="stable", ignore_index=True))
