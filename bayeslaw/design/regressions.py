"""The law as an estimand: plain, adjusted or above chance."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bayeslaw.core.estimand import Estimand
from bayeslaw.core.law import Array
from bayeslaw.core.pooled import Link
from bayeslaw.design.sample import MIN_VIDEOS, Sample
from bayeslaw.errors import InputError

Floor = float | str  # an accuracy, or "chance"

ASSUMED_CHANCE = 0.25  # most video benchmarks have four options
_MOST_CODES = 12  # numbers with no more distinct values than this are taken as labels
_MOST_VALUES = 60  # each costs two regressors


def chance(rows: pd.DataFrame) -> Array:
    """Each row's accuracy from guessing."""
    known = 1 / rows["options"] if "options" in rows else pd.Series(np.nan, rows.index)
    return known.fillna(known.mean() if known.notna().any() else ASSUMED_CHANCE).to_numpy()


def chance_is_known(rows: pd.DataFrame) -> bool:
    return "options" in rows and bool(rows["options"].notna().any())


def adjustable(rows: pd.DataFrame, column: str) -> bool:
    """Whether the rows have a column of labels that divides their videos into groups worth adjusting for."""
    if column not in rows:
        return False
    videos = rows["video"].groupby(rows[column]).nunique()
    return 2 <= (videos >= MIN_VIDEOS).sum() <= _MOST_VALUES


def of_law(
    sample: Sample, rows: pd.DataFrame, weights: Array, adjust: Sequence[str] = (), floor: Floor = 0.0
) -> Estimand:
    """c, a, β, e and δ on a sample, whose rows are `rows` with these weights.

    Adjusting gives each value of a column an intercept and a budget slope. They are centred, so that α is
    their mean over the questions.
    """
    answers = rows["trials"].to_numpy() * weights
    columns = sample.x if np.array_equal(answers, sample.trials) else sample.regressors(answers)
    if adjust:
        parts = np.column_stack([_regressors(rows, name) for name in adjust])
        basis = _basis(parts - np.average(parts, axis=0, weights=answers))
        slopes = [basis * sample.centred[:, :1]] if "a" in sample.form.terms else []
        controls = range(len(sample.form.terms), columns.shape[1])
        columns = np.column_stack([columns, basis, *slopes])
        for control in reversed(controls):  # it repeats the groups, if they are what got different budgets
            others = np.delete(columns, control, axis=1)
            rest = columns[:, control] - others @ np.linalg.lstsq(others, columns[:, control])[0]
            columns = others if rest.std() < 0.01 * columns[:, control].std() else columns
    link = Link(chance(rows) if floor == "chance" else float(floor))
    return Estimand(rows, weights, columns, sample.to_law[: len(sample.form.terms)], link)


def _regressors(rows: pd.DataFrame, name: str) -> Array:
    """A column of numbers as it is, and one of labels as an indicator for each."""
    code, values = pd.factorize(rows[name], sort=True)
    numbers = pd.to_numeric(pd.Series(values), errors="coerce").to_numpy(float)
    blank = np.asarray(values == "")
    if len(values) > _MOST_CODES and np.isfinite(numbers[~blank]).all():
        known = np.where(blank, np.nanmean(numbers), numbers)[code]
        return np.column_stack([(known - known.mean()) / max(known.std(), 1e-12), blank[code]])
    # A value on a few videos has no slope of its own to speak of, so those share one.
    videos = rows["video"].groupby(code).nunique().to_numpy()
    rare = (videos < MIN_VIDEOS) & (rows["video"].iloc[0] != "")
    if (~rare).sum() > _MOST_VALUES or (rare.all() and len(values) > 1):
        raise InputError(
            f"adjust is {name!r}, which has {len(values):,} values; it takes numbers, "
            f"or up to {_MOST_VALUES} labels of which some have {MIN_VIDEOS} videos or more"
        )
    if rows["video"][rare[code]].nunique() < MIN_VIDEOS:
        code = np.where(rare[code], videos.argmax(), code)
    return np.equal.outer(code, np.flatnonzero(~rare)).astype(float)


def _basis(columns: Array) -> Array:
    """Columns of unit variance with the same span, and none that repeats the others."""
    sizes, directions = np.linalg.eigh(columns.T @ columns / len(columns))
    kept = sizes > 1e-9
    return columns @ directions[:, kept] / np.sqrt(sizes[kept])
