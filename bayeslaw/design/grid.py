"""One fixed set of questions, with an answer to each at every budget of a curve."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bayeslaw.core import wording
from bayeslaw.core.grouping import MAX_LEVELS, items, levels
from bayeslaw.core.law import SAME, Array

_MOST = 0.5  # of the items: with fewer, a budget costs itself and not the other questions
_BINS = 6  # where no two questions share their budgets


@dataclass(frozen=True, eq=False)
class Grid:
    """Entries that say which row stands for which item at which budget.

    Attributes:
        budgets: The curve's budgets, rising.
        row, item, knot: For each entry, its row, that row's item and its place in `budgets`.
        weight: For each entry, the weight of one trial. An item's trials at one budget weigh 1 together.
        thin: Budgets that were run on too few of the questions to be on the curve.
        fixed: Whether every budget has the same items.
        note: What a reader must know about these rows.
    """

    budgets: Array
    row: Array
    item: Array
    knot: Array
    weight: Array
    thin: tuple[float, ...] = ()
    fixed: bool = True
    note: str = ""

    def only(self, keep: Array) -> "Grid":
        """The entries for which `keep` holds."""
        used, knot = np.unique(self.knot[keep], return_inverse=True)
        entries = self.row[keep], self.item[keep], knot, self.weight[keep]
        return Grid(self.budgets[used], *entries, self.thin, self.fixed, self.note)

    def along(self, budgets: Array) -> "Grid":
        """The grid at other budgets within its range: each item's answers, joined by straight lines."""
        shares = joining(self.budgets, budgets)[self.knot]
        entry, knot = np.nonzero(shares)
        entries = self.row[entry], self.item[entry], knot, self.weight[entry] * shares[entry, knot]
        return Grid(budgets, *entries, self.thin, self.fixed, self.note)


def joining(knots: Array, budgets: Array | Sequence[float]) -> Array:
    """The matrix that takes heights at `knots` to the straight lines between them, in log budget."""
    wanted = np.asarray(budgets, dtype=float)
    nearest = knots[np.abs(np.log(wanted[:, None] / knots)).argmin(axis=1)]
    wanted = np.where(np.isclose(wanted, nearest, rtol=1e-6), nearest, wanted)
    return np.array([np.interp(np.log(wanted), np.log(knots), unit) for unit in np.eye(len(knots))])


def grid(rows: pd.DataFrame, needed: Sequence[float] = ()) -> Grid:
    """The grid of one configuration's rows. Any of the budgets `needed` that was run is on it."""
    budget = rows["budget"].to_numpy()
    if "setting" in rows:
        budget = rows["setting"].fillna(rows["budget"]).to_numpy()
    item, level = items(rows), levels(budget)
    if rows["video"].iloc[0] == "":  # each row stands for many questions, and none can be followed
        return replace(_unfixed(budget, item), note="")
    row, note = np.arange(len(rows)), ""
    if (exhausted := capped(rows, item, level)).any():
        row, level = _held(level, exhausted)
        note = "a video too short for a budget counts there with all that it has"
    elif _own_budgets(item, level):
        level = pd.Series(level).groupby(item).rank(method="dense").to_numpy(int) - 1
        return _by_rank(rows, budget, item, level)
    used, knot = np.unique(level, return_inverse=True)
    found = _entries(rows, _typical(budget, levels(budget))[used], row, item[row], knot)
    return _complete(replace(found, note=note), needed, rows["unit"].iloc[0]) or _unfixed(budget, item)


def capped(rows: pd.DataFrame, item: Array, level: Array) -> Array:
    """Which rows hold all the frames of a video that is too short for the next budget.

    Such a row is its item's last, at a budget that no item passes through.
    """
    last = level == pd.Series(level).groupby(item).transform("max").to_numpy()
    passed = np.append(np.unique(level[~last]), level.max())
    between = last & ~np.isin(level, passed)
    if not between.any() or len(passed) > MAX_LEVELS:
        return np.zeros(len(level), dtype=bool)
    budget, length = rows["budget"].to_numpy(), rows["length"].to_numpy()
    one_a_second = (np.abs(budget - length)[between] <= 1).all()
    # Videos that each have budgets of their own also stop between other videos' budgets.
    below = np.bincount(item[~last], minlength=item.max() + 1)[item] == np.searchsorted(passed, level)
    if below[last].mean() < _MOST or not (one_a_second or len(np.unique(level[between])) >= 3):
        return np.zeros(len(level), dtype=bool)
    # One that stops exactly at a budget is a hole, unless it is as short as the capped ones there would be.
    rate = np.median((budget / length)[between])
    return between | (last & (level < level.max()) & ~(budget < rate * length / SAME - 1))


def _held(level: Array, exhausted: Array) -> tuple[Array, Array]:
    """Rows and levels, with each exhausted row standing at every greater budget."""
    knots, short = np.unique(level[~exhausted]), np.flatnonzero(exhausted)
    entry, knot = np.nonzero(knots >= level[short, None])
    return np.append(np.flatnonzero(~exhausted), short[entry]), np.append(level[~exhausted], knots[knot])


def _own_budgets(item: Array, level: Array) -> bool:
    """Whether videos have budgets of their own, such as a share of their length, and not a common grid."""
    each = np.median(np.bincount(item))
    return bool(each >= 2 and level.max() >= 2 * each and np.bincount(level).max() < _MOST * (item.max() + 1))


def _by_rank(rows: pd.DataFrame, budget: Array, item: Array, rank: Array) -> Grid:
    """Each item's least budget, its second, and so on, placed at their geometric means."""
    counts = pd.Series(rank).groupby(item).transform("max").to_numpy()
    row = np.flatnonzero(counts == np.bincount(counts).argmax())
    found = _entries(rows, _typical(budget[row], rank[row]), row, item[row], rank[row])
    note = "each video has budgets of its own, and those shown are their geometric means"
    return replace(found, note=wording.notes(note, _left_out(len(np.unique(item[row])), item.max() + 1)))


def _typical(budget: Array, level: Array) -> Array:
    """Each level's budget: the one that it has, or a rounded geometric mean."""
    groups = pd.Series(budget).groupby(level)
    means = [float(f"{mean:.3g}") for mean in np.exp(np.bincount(level, np.log(budget)) / np.bincount(level))]
    return np.where(groups.max() <= groups.min() * SAME, groups.median(), means)


def _entries(rows: pd.DataFrame, budgets: Array, row: Array, item: Array, knot: Array) -> Grid:
    cell = np.unique(item * len(budgets) + knot, return_inverse=True)[1]
    return Grid(budgets, row, item, knot, 1 / np.bincount(cell, rows["trials"].to_numpy()[row])[cell])


def _complete(found: Grid, needed: Sequence[float], unit: str) -> Grid | None:
    """Keep the items that have every budget, first giving up any budgets that most items lack."""
    if len(found.budgets) > MAX_LEVELS and len(found.row) < _MOST * len(found.budgets) * (
        found.item.max() + 1
    ):
        return None
    asked = np.zeros((found.item.max() + 1, len(found.budgets)), dtype=bool)
    asked[found.item, found.knot] = True
    wanted = np.array([any(low / SAME <= at <= low * SAME for at in needed) for low in found.budgets])
    # Those that were asked for set which items count.
    eligible, kept = asked[:, wanted].all(axis=1), np.ones(len(wanted), dtype=bool)
    thinnest = [k for k in np.argsort(asked[eligible].sum(axis=0), kind="stable") if not wanted[k]]
    while thinnest and kept.sum() > 2 and asked[:, kept].all(axis=1).sum() < _MOST * eligible.sum():
        kept[thinnest.pop(0)] = False
    complete = asked[:, kept].all(axis=1)
    if not complete.any() or complete.sum() < _MOST * asked[:, kept].sum(axis=0).min():
        return None
    thin = found.budgets[~kept]
    few = (
        f"few questions were run at {wording.budgets(thin, unit)}, so the curve leaves that out"
        if len(thin)
        else ""
    )
    note = wording.notes(found.note, _left_out(int(complete.sum()), len(complete)), few)
    return replace(found.only(complete[found.item] & kept[found.knot]), thin=tuple(thin), note=note)


def _left_out(kept: int, total: int) -> str:
    return f"on the {kept:,} of {total:,} questions that were run at every budget" if kept < total else ""


def _unfixed(budget: Array, item: Array) -> Grid:
    """Every row at its own budget, where no set of questions runs through them."""
    level = levels(budget)
    if level.max() >= MAX_LEVELS:
        level = np.unique(level * _BINS // (level.max() + 1), return_inverse=True)[1]
    note = (
        "the budgets have different questions, so their accuracies are "
        "comparable only if those were assigned at random"
    )
    row = np.arange(len(budget))
    return Grid(_typical(budget, level), row, item, level, np.ones(len(row)), fixed=False, note=note)
