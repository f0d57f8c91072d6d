"""Which run each of a configuration's rows belongs to. Nothing here depends on the order of the rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from bayeslaw.core.grouping import MAX_LEVELS, greatest, items, levels
from bayeslaw.core.law import SAME, Array

NO_RUNS = "the rows' budgets do not show which run each is from, so there is no curve; add a `setting` column"
_COMMON = 0.05  # of the rows: a budget that has this many is a run, even if it is the last of all its items
_FILLED = 0.75  # of the rows of the run below
_LUMP = 0.2  # of the rows between two runs


@dataclass(frozen=True, eq=False)
class Runs:
    """A configuration's runs on one benchmark. With no `budgets`, they could not be told apart.

    Attributes:
        budgets: Each run's place on the axis, rising.
        first: Each row's run.
        last: The greatest run that each row stands for. It is greater where a video has no more frames.
        remark: What a reader must know about these runs.
    """

    budgets: Array
    first: Array
    last: Array
    remark: str = ""

    def __getitem__(self, rows: Array) -> "Runs":
        return replace(self, first=self.first[rows], last=self.last[rows])

    @cached_property
    def entries(self) -> tuple[Array, Array]:
        """A row and a run, for each run that each row stands for."""
        counts = (self.last - self.first + 1) * bool(len(self.budgets))
        row = np.repeat(np.arange(len(counts)), counts)
        return row, self.first[row] + np.arange(len(row)) - (counts.cumsum() - counts)[row]

    @cached_property
    def used(self) -> Array:
        """The budgets of the runs that these rows have."""
        return self.budgets[np.unique(self.entries[1])]

    def table(self, rows: pd.DataFrame, item: Array, count: int) -> tuple[Array, Array]:
        """The mean score and the trials of each of `count` items in each run that is `used`; 0 in a hole."""
        row, run = self.entries
        used, run = np.unique(run, return_inverse=True)
        correct, trials = (
            np.bincount(run * count + item[row], rows[name].to_numpy()[row], len(used) * count)
            for name in ("correct", "trials")
        )
        return (correct / trials.clip(1)).reshape(-1, count).T, trials.reshape(-1, count).T

    def weights(self, item: Array, trials: Array) -> Array:
        """The weight of a row's trials in the law: an item's repeats count once, and runs weigh equally."""
        weights = 1 / trials
        if len(self.budgets):
            cell = np.unique(item * len(self.budgets) + self.first, return_inverse=True)[1]
            weights, (row, run) = 1 / np.bincount(cell, trials)[cell], self.entries
            weights /= np.bincount(run, (weights * trials)[row])[self.first]
        return np.round(weights * trials.sum() / (weights @ trials), 9)  # exactly 1 on a full grid

    def complete(self, item: Array, among: Array | None = None) -> Array:
        """Which rows are of items that have every run. Given `among`, only those runs count or are kept."""
        row, run = self.entries
        asked = np.zeros((item.max() + 1, run.max() + 1), dtype=bool)
        asked[item[row], run] = True
        among = asked.any(axis=0) if among is None else among
        return asked[:, among].all(axis=1)[item] & among[self.first]


def settle(rows: pd.DataFrame) -> Runs:
    """The runs by their `setting`, else by their budgets, else by the rank of each budget in its question."""
    budget = rows["budget"].to_numpy()
    label = rows["setting"].to_numpy() if "setting" in rows else budget
    names, named = np.unique(label, return_inverse=True)
    if len(names) <= MAX_LEVELS and (label != budget).all() and levels(names).max() < named.max():
        return _placed(rows, label, named)  # ids such as dates differ by under 1%, and are still not one run
    if rows["video"].iloc[0] == "" or ((label > budget).any() and _capped(rows, label)):
        return _placed(rows, label, levels(label))
    if grid := _on_grid(rows, label):
        return grid
    if (run := _by_rank(label, items(rows))) is not None:
        remark = "each question has budgets of its own, and those shown are the runs' geometric means"
        return replace(_placed(rows, label, run, typical=True), remark=remark)
    nowhere = np.zeros(len(rows), dtype=int)
    return Runs(np.empty(0), nowhere, nowhere, NO_RUNS)


def joining(knots: Array, budgets: Array) -> Array:
    """The matrix that takes heights at `knots` to the straight lines between them, in log budget."""
    nearest = knots[np.abs(np.log(budgets[:, None] / knots)).argmin(axis=1)]
    budgets = np.where(np.abs(budgets / nearest - 1) < 1e-6, nearest, budgets)
    return np.array([np.interp(np.log(budgets), np.log(knots), unit) for unit in np.eye(len(knots))])


def overlap(*budgets: Array) -> Array:
    """Every budget of several curves that lies within the range of all."""
    if not all(map(len, budgets)):
        return np.empty(0)
    every = np.unique(np.concatenate(budgets))
    return every[(every >= max(run[0] for run in budgets)) & (every <= min(run[-1] for run in budgets))]


def _capped(rows: pd.DataFrame, label: Array) -> bool:
    """Whether the labels are caps on the budgets, and not ids or budgets in another unit."""
    budget = rows["budget"].to_numpy()
    if rows["unit"].iloc[0] == "frames":  # all videos may be short of a lone cap
        reached = (budget * SAME >= label).any() or np.ptp(label) == 0 < np.ptp(budget)
    else:
        reached = (budget == label).mean() > 0.25
    rising = budget[label == label.max()].max() >= budget[label == label.min()].max()
    return bool(reached and rising and (budget <= label * SAME).all())


def _placed(rows: pd.DataFrame, label: Array, run: Array, *, typical: bool = False) -> Runs:
    """Runs at their caps if they have them, and else at the typical budget of their rows."""
    budget, on_axis = rows["budget"].to_numpy(), greatest(label, run)
    if typical or not _capped(rows, label):
        most, means = greatest(budget, run), np.exp(np.bincount(run, np.log(budget)) / np.bincount(run))
        on_axis = np.where(np.isclose(most, means, rtol=1e-9), most, [float(f"{at:.4g}") for at in means])
    budgets, order = np.unique(on_axis, return_inverse=True)
    return Runs(budgets, order[run], order[run])


def _on_grid(rows: pd.DataFrame, label: Array) -> Runs | None:
    """The runs where most rows have one of a few values. The others are short videos' last rows."""
    level, length = levels(label), rows["length"].to_numpy()
    one_a_second = np.abs(label - length) <= 1
    is_run = np.bincount(level, ~one_a_second) >= _COMMON * len(level)
    item = np.arange(len(rows)) if is_run.all() else items(rows)  # slow, and a plain grid has no use for it
    is_last = level == greatest(level, item)[item]
    is_run[level[~is_last]] = is_run[-1] = True
    is_run |= _stopped_early(level, is_run, one_a_second | _exhausted(label, length, ~is_run[level]))
    on_run, count = is_run[level], is_run.sum()
    values = np.unique(label[on_run])
    # Logged costs run into each other, and a sweep with many budgets fills most of its table.
    separate = (values[1:] > values[:-1] * SAME).sum() + 1 == count
    few = count <= MAX_LEVELS or 2 * on_run.sum() >= count * (item.max() + 1)
    if on_run.mean() < 0.5 or not (separate and few):
        return None
    runs = _placed(rows, label, np.searchsorted(np.flatnonzero(is_run), level))
    if on_run.all():
        return runs
    last = np.where(is_last & _exhausted(label, length, ~on_run), len(runs.budgets) - 1, runs.first)
    return replace(runs, last=last, remark="a video too short for a budget counts there with all that it has")


def _exhausted(label: Array, length: Array, short: Array) -> Array:
    """A length shows that a video has no more frames only if one rate gives the short ones all theirs."""
    most = length * (np.median((label / length)[short]) if short.any() else np.nan)
    return (label >= most / SAME - 1) & (label <= most * SAME + 1).all()


def _stopped_early(level: Array, is_run: Array, explained: Array) -> Array:
    """Which levels between runs are small runs too.

    Short videos fill up the next greater run, or scatter over many values, or have lengths that show it.
    """
    size, run = np.bincount(level), np.searchsorted(np.flatnonzero(is_run), np.arange(len(is_run)))
    filled = np.bincount(run, size) >= _FILLED * np.r_[0, size[is_run][:-1]]
    lumped = np.bincount(level, ~explained) > _LUMP * np.bincount(run, size * ~is_run)[run]
    return lumped & ~filled[run]


def _by_rank(label: Array, item: Array) -> Array | None:
    """Each item's least budget is the first run, and so on. An item that lacks some needs runs far apart."""
    rank = pd.Series(label).groupby(item).rank(method="dense").to_numpy(int) - 1
    complete = greatest(rank, item)[item] == rank.max()
    if complete.all():
        return rank
    least, most = pd.Series(label[complete]).groupby(rank[complete]).agg(["min", "max"]).to_numpy().T
    if (least[1:] <= most[:-1]).any():
        return None
    nearest = np.searchsorted(np.sqrt(least[1:] * most[:-1]), label)
    # A few complete items may lie apart by chance. Then no item may have two of its budgets in one run.
    apart = len(set(zip(item, nearest, strict=True))) == len(set(zip(item, rank, strict=True)))
    return np.maximum(nearest, rank) if apart or complete.mean() >= 0.25 else None
