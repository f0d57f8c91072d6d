"""Which rows of different configurations are the same item: one question at one distance."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayeslaw.core.grouping import codes, first_rows
from bayeslaw.core.law import Array

# Two tables of one benchmark may round their seconds differently, or take them from different sources.
_SECONDS, _SHARE = 1.0, 0.02


@dataclass(frozen=True, eq=False)
class Items:
    """Items numbered alike for all configurations.

    Attributes:
        of_rows: For each configuration, each row's item. A row without ids is an item of its own.
        question: Each item's question.
    """

    of_rows: dict[str, Array]
    question: Array


def match(tables: Mapping[str, pd.DataFrame], identity: list[str]) -> Items:
    """Match by the columns in `identity` and, where a question is asked at several, by tier or distance."""
    sizes = [len(table) for table in tables.values()]
    columns = [*identity, "tier", "distance", "length"]
    rows = pd.concat([table[columns] for table in tables.values()], ignore_index=True)
    rows = rows.assign(table=np.repeat(np.arange(len(sizes)), sizes))
    rows["alone"] = np.where(rows["video"] == "", rows.index, -1)
    rows["id"] = codes(rows, *identity, "alone")
    rows["family"] = _families(rows)[rows["table"]]
    rows["id"] = item = question = codes(rows, "family", "id")
    rows["asked"] = codes(rows, "table", "id", "tier", "distance")
    distances = rows.groupby(["table", "id"])["asked"].transform("nunique")
    if distances.max() > 1:
        named = (rows["tier"] != "")[rows["alone"] < 0].all()
        near = codes(rows, "tier") if named else _near(question, rows["distance"].fillna(0).to_numpy())
        rows["near"] = np.where(distances.groupby(question).transform("max") > 1, near, 0)
        # One table's own items stay apart, however near they lie.
        rows["nth"] = rows.groupby(["table", "id", "near"])["asked"].rank(method="dense")
        item = codes(rows, "id", "near", "nth")
    parts = np.split(item, np.cumsum(sizes)[:-1])
    return Items(dict(zip(tables, parts, strict=True)), question[first_rows(item)])


def _families(rows: pd.DataFrame) -> Array:
    """Number the tables by whose ids they share. Ids such as 0, 1, 2 collide, and lengths give that away."""
    known: list[Array] = []  # for each family, the length of each question's video
    family = []
    question, length = rows["id"].to_numpy(), rows["length"].to_numpy()
    for table in rows.groupby("table").indices.values():
        lengths = np.full(question.max() + 1, np.nan)
        np.fmax.at(lengths, question[table], length[table])
        agree = [2 * _far(lengths, other).sum() <= (~np.isnan(lengths + other)).sum() for other in known]
        family.append([*agree, True].index(True))
        if family[-1] == len(known):
            known.append(lengths)
        known[family[-1]] = np.fmax(known[family[-1]], lengths)
    return np.array(family)


def _near(question: Array, distance: Array) -> Array:
    """Number the groups of a question's distances that differ only by rounding."""
    order = np.lexsort([distance, question])
    starts = (np.diff(question[order]) != 0) | _far(distance[order][:-1], distance[order][1:])
    return np.cumsum(np.r_[0, starts])[np.argsort(order)]


def _far(one: Array, other: Array) -> Array:
    return np.abs(one - other) > np.maximum(_SECONDS, _SHARE * np.maximum(one, other))
