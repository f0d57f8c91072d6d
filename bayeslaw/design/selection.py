"""Which of a configuration's rows the estimators see."""

import numpy as np
import pandas as pd

from bayeslaw.core.grouping import MAX_LEVELS, items, levels
from bayeslaw.core.law import Array
from bayeslaw.design.grid import capped
from bayeslaw.reading.results import Finding

PAPER_RANGE = (0.03, 1.0)


def select(rows: pd.DataFrame, paper_range: bool = True) -> tuple[Array, list[Finding]]:
    """The places of the rows in the paper's range of budgets and, in a grid, of complete questions."""
    places, findings = np.arange(len(rows)), []
    rules = [("budget range", _in_paper_range, "note"), ("incomplete grid", _in_grid, "warn")]
    for kind, rule, level in rules if paper_range else rules[1:]:
        keep, why = rule(rows)
        if not keep.all():
            count = int((~keep).sum())
            message = f"{count:,} of {len(rows):,} rows set aside: {why}"
            findings.append(Finding(rows["config"].iloc[0], kind, count, message, level))  # type: ignore[arg-type]
            rows, places = rows[keep], places[keep]
    return places, findings


def _in_paper_range(rows: pd.DataFrame) -> tuple[Array, str]:
    budget = rows["budget"].to_numpy()
    keep = (budget >= PAPER_RANGE[0]) & (budget < PAPER_RANGE[1])
    if rows["unit"].iloc[0] != "fraction" or keep.mean() < 0.5 or levels(budget[keep]).max() < 2:
        keep[:] = True
    return keep, "the paper fits budgets from 0.03 up to, but not including, 1"


def _in_grid(rows: pd.DataFrame) -> tuple[Array, str]:
    everything = np.ones(len(rows), dtype=bool)
    level = levels(rows["budget"].to_numpy())
    if rows["video"].iloc[0] == "" or level.max() >= MAX_LEVELS:
        return everything, ""
    item = items(rows)
    if capped(rows, item, level).any():  # short videos are not holes
        return everything, ""
    asked = np.zeros((item.max() + 1, level.max() + 1), dtype=bool)
    asked[item, level] = True
    complete = asked.all(axis=1)[item]
    if complete.mean() >= 0.5:
        return complete, "their questions were not asked at every budget"
    # A run that stopped early should cost its own budget, not most of the questions.
    common = asked.mean(axis=0) >= 0.5
    rectangle = asked[:, common].all(axis=1)[item] & common[level]
    if common.sum() >= 2 and rectangle.mean() >= 0.75:
        return rectangle, "few questions were asked at their budget, or their questions lack other budgets"
    return everything, ""
