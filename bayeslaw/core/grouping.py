"""Numbering rows by their budget, video, question or item."""

import numpy as np
import pandas as pd

from bayeslaw.core.law import SAME, Array

MAX_LEVELS = 20  # more distinct budgets than this are a fraction per video, not a grid


def levels(values: Array) -> Array:
    """Number the values from 0 upward, with those within 1% of a level's least counted as one."""
    distinct, position = np.unique(values, return_inverse=True)
    starts = [0]
    while (following := np.searchsorted(distinct, distinct[starts[-1]] * SAME, "right")) < len(distinct):
        starts.append(int(following))
    return (np.searchsorted(starts, np.arange(len(distinct)), "right") - 1)[position]


def first_rows(group: Array) -> Array:
    """The place of each group's first row, in the order of the groups."""
    return np.unique(group, return_index=True)[1]


def greatest(values: Array, group: Array) -> Array:
    """Each group's greatest value, in the order of the groups."""
    most = np.full(group.max() + 1, values.min())
    np.maximum.at(most, group, values)
    return most


def one_per_level(values: Array) -> Array:
    """The least value of each level, in rising order."""
    distinct = np.unique(values)
    return distinct[first_rows(levels(distinct))]


def codes(rows: pd.DataFrame, *keys: str) -> Array:
    """Number the groups from 0, in the order of their keys."""
    group = np.zeros(len(rows), dtype=np.int64)
    for key in keys:  # several times as fast as a groupby on the small tables that comparisons make
        code, values = pd.factorize(rows[key], sort=True, use_na_sentinel=False)
        if len(values) > 1:
            group = np.unique(group * len(values) + code, return_inverse=True)[1] if group.any() else code
    return group


def items(rows: pd.DataFrame) -> Array:
    """Number the items: a question at one distance."""
    return codes(rows, "video", "question", "tier", "distance")


def question_counts(rows: pd.DataFrame) -> tuple[int, int]:
    """How many questions and videos. Without ids: the most answers at one budget, and no videos."""
    if rows["video"].iloc[0] == "":
        return int(rows["trials"].groupby(rows["budget"]).sum().max()), 0
    return int(codes(rows, "video", "question").max()) + 1, rows["video"].nunique()
