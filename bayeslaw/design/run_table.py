"""One benchmark's table of runs by items. Every number about the curve comes from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bayeslaw.core import wording
from bayeslaw.core.grouping import first_rows
from bayeslaw.core.law import Array
from bayeslaw.core.memo import remembered
from bayeslaw.core.pooled import by_group
from bayeslaw.core.resampling import fingerprint
from bayeslaw.design.runs import Runs
from bayeslaw.design.sample import MIN_VIDEOS

_EXPECTED = 8  # questions of a task: chance would not leave a run with none of so many
_UNEVEN = 4.0  # standard errors, which ignore that holes come in whole videos


@dataclass(frozen=True, eq=False)
class Sweep:
    """One configuration's rows, with each one's runs, and its item and question as all sweeps number them."""

    config: str
    rows: pd.DataFrame
    runs: Runs
    item: Array
    question: Array


@dataclass(frozen=True, eq=False)
class RunTable:
    """Each run's mean score on each item, with holes.

    Attributes:
        scores: (items, runs). Zero in a hole.
        asked: The same shape. False in a hole.
        items: Each item's `video`, `question` as a number, `distance`, `length`, `task`, and `weight`,
            which is 1 unless it is a row of many questions with no ids.
        budgets: Each run's budget.
        runs_of: Each configuration's runs, by rising budget.
        salts: A number for each run, which only the same run of an exact copy shares.
    """

    scores: Array
    asked: Array
    items: pd.DataFrame
    budgets: Array
    runs_of: dict[str, Array]
    salts: list[int]

    @classmethod
    def of(cls, sweeps: Sequence[Sweep]) -> "RunTable":
        item = np.unique(np.concatenate([sweep.item for sweep in sweeps]), return_inverse=True)[1]
        columns = sweeps[0].rows.columns.intersection(["video", "distance", "length", "task", "trials"])
        rows = pd.concat([sweep.rows[columns] for sweep in sweeps], ignore_index=True)
        items = rows.iloc[first_rows(item)].reset_index(drop=True)
        items[["distance", "length"]] = rows[["distance", "length"]].groupby(item).first()
        items["question"] = np.concatenate([sweep.question for sweep in sweeps])[first_rows(item)]
        items["weight"] = items["trials"].where(items["video"] == "", 1)
        budgets: list[float] = []
        tables, runs_of, salts = [], {}, []
        ends = np.cumsum([len(sweep.item) for sweep in sweeps])
        for sweep, its_items in zip(sweeps, np.split(item, ends[:-1]), strict=True):
            used = sweep.runs.used
            tables.append(sweep.runs.table(sweep.rows, its_items, len(items)))
            runs_of[sweep.config] = len(budgets) + np.arange(len(used))
            budgets += used.tolist()
            answers = fingerprint(sweep.rows["correct"].to_numpy() / sweep.rows["trials"].to_numpy())
            salts += [answers + k for k in range(len(used))]
        scores, trials = map(np.hstack, zip(*tables, strict=True))
        return cls(scores, trials > 0, items, np.array(budgets), runs_of, salts)

    @cached_property
    def weight(self) -> Array:
        return self.items["weight"].to_numpy(float)

    @cached_property
    def video(self) -> Array:
        """Each item's video, numbered from 0."""
        return pd.factorize(self.items["video"], sort=True)[0]

    @cached_property
    def sizes(self) -> Array:
        """How many items each run has."""
        return self.weight @ self.asked

    @cached_property
    def observed(self) -> Array:
        """Each run's plain mean."""
        return self.weight @ self.scores / self.sizes

    @cached_property
    def clustered(self) -> Array:
        """Which runs have enough videos for an interval that respects them."""
        return np.array([self.count([run])[1] >= MIN_VIDEOS for run in range(len(self.budgets))], dtype=bool)

    @cached_property
    def group(self) -> Array:
        """A number for each run, equal for those that items link, directly or by way of other runs."""
        # A gap that rested on under five videos would be noise that no interval could show.
        by_item, by_video = self.asked.astype(np.float32), by_group(self.asked * 1.0, self.video).clip(max=1)
        shared = np.minimum(by_item.T @ by_item, by_video.T @ by_video)
        linked = shared >= np.minimum(MIN_VIDEOS, np.minimum.outer(shared.diagonal(), shared.diagonal()))
        group = np.arange(len(linked))
        while len(group) and (group != (least := np.where(linked, group, len(group)).min(axis=1))).any():
            group = least
        return np.unique(group, return_inverse=True)[1]

    def count(self, runs: Sequence[int], *, shared: bool = False) -> tuple[int, int]:
        """The questions and videos of any of these runs, or of all of them. Without ids, no videos."""
        return self._count(tuple(runs), shared)

    @remembered
    def _count(self, runs: tuple[int, ...], shared: bool) -> tuple[int, int]:
        asked = self.asked[:, runs].all(axis=1) if shared else self.asked[:, runs].any(axis=1)
        if self._unnamed[asked].any():
            return int(self.sizes[list(runs)].max()), 0  # the runs may well have had the same questions
        questions, videos = (np.bincount(group[asked]) for group in (self._question, self.video))
        return int(np.count_nonzero(questions)), int(np.count_nonzero(videos))

    @cached_property
    def _unnamed(self) -> Array:
        return (self.items["video"] == "").to_numpy()

    @cached_property
    def _question(self) -> Array:
        return self.items["question"].to_numpy()

    @cached_property
    def item_sets(self) -> Array:
        """A number for each run, equal for those that have the same items."""
        return pd.factorize(pd.Series([column.tobytes() for column in self.asked.T]))[0]

    @remembered
    def unevenness(self, run: int) -> str:
        """How a run's holes are not random, or ""."""
        others = (self.group == self.group[run]) & (np.arange(len(self.group)) != run)
        judged = self.asked[:, others].any(axis=1)
        has = self.asked[judged, run]
        if has.all() or not has.any():
            return ""
        if "task" in self.items:
            task, names = pd.factorize(self.items["task"][judged], sort=True)
            lacking = (np.bincount(task, has) == 0) & (np.bincount(task) * has.mean() >= _EXPECTED)
            if lacking.any():
                return f"has no questions of {wording.some(names[lacking].astype(str).tolist(), 4)}"
        asked, scores = self.asked[judged][:, others], self.scores[judged][:, others]
        ease = np.average(scores - self.observed[others], axis=1, weights=asked)
        gap = ease[~has].mean() - ease[has].mean()
        if abs(gap) <= _UNEVEN * ease.std() * np.sqrt(1 / has.sum() + 1 / (~has).sum()) + 1e-9:
            return ""
        return f"lacks questions that are {'easier' if gap > 0 else 'harder'} than its own"
