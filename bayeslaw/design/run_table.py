"""One benchmark's table of runs by items. Every number about the curve comes from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bayeslaw.core import wording
from bayeslaw.core.grouping import codes
from bayeslaw.core.law import Array
from bayeslaw.core.memo import remembered
from bayeslaw.core.pooled import by_group
from bayeslaw.core.resampling import fingerprint
from bayeslaw.design.runs import Runs
from bayeslaw.design.sample import MIN_VIDEOS

_EXPECTED = 8  # questions of a task: chance would not leave a run with none of so many
_UNEVEN = 4.0  # standard errors, which ignore that holes come in whole videos


@dataclass(frozen=True, eq=False)
class RunTable:
    """Each run's mean score on each item, with holes.

    Attributes:
        scores: (items, runs). Zero in a hole.
        asked: The same shape. False in a hole.
        items: Each item's `video`, `distance`, `length`, `task` and `trials`.
        video: Each item's video as a number. `question` is the same for its question.
        weight: 1 for each item, unless it is a row of many questions with no ids.
        budgets: Each run's budget.
        runs_of: Each configuration's runs, by rising budget.
        salts: A number for each run, which only the same run of an exact copy shares.
    """

    scores: Array
    asked: Array
    items: pd.DataFrame
    video: Array
    question: Array
    weight: Array
    budgets: Array
    runs_of: dict[str, Array]
    salts: list[int]

    @classmethod
    def of(cls, sweeps: Mapping[str, tuple[pd.DataFrame, Runs, Array]], question: Array) -> "RunTable":
        """From each configuration's rows, their runs and their items. `question` has each item's."""
        answers, _, numbers = zip(*sweeps.values(), strict=True)
        used, first, item = np.unique(np.concatenate(numbers), return_index=True, return_inverse=True)
        columns = answers[0].columns.intersection(["video", "distance", "length", "task", "trials"])
        every = pd.concat([rows[columns] for rows in answers], ignore_index=True)
        items = every.iloc[first].reset_index(drop=True)
        items[["distance", "length"]] = every[["distance", "length"]].groupby(item).first()
        tables, budgets, runs_of, salts = [], np.empty(0), {}, []
        for config, (rows, runs, its_items) in sweeps.items():
            tables.append(runs.table(rows, np.searchsorted(used, its_items), len(items)))
            runs_of[config] = len(budgets) + np.arange(len(runs.used))
            budgets = np.r_[budgets, runs.used]
            salt = fingerprint(rows["correct"].to_numpy() / rows["trials"].to_numpy())
            salts += [salt + k for k in range(len(runs.used))]
        scores, trials = map(np.hstack, zip(*tables, strict=True))
        video, weight = codes(items, "video"), np.where(items["video"] == "", items["trials"], 1.0)
        return cls(scores, trials > 0, items, video, question[used], weight, budgets, runs_of, salts)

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
        questions, videos = (np.bincount(group[asked]) for group in (self.question, self.video))
        return int(np.count_nonzero(questions)), int(np.count_nonzero(videos))

    @cached_property
    def _unnamed(self) -> Array:
        return (self.items["video"] == "").to_numpy()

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
