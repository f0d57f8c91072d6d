"""The paper's cells: one per budget, distance tier and length bucket."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.core import law
from bayeslaw.core.grouping import MAX_LEVELS, codes, levels
from bayeslaw.core.law import Array
from bayeslaw.core.settings import Settings
from bayeslaw.design.sample import Sample

MIN_ANSWERS = 5
CLIP = 0.02
_BUDGET_BINS, _TIERS, _BUCKETS = 13, 4, 5
_AXES = ("budget", "distance", "length")


@dataclass(frozen=True, eq=False)
class Cells:
    """Each row's cell, and each cell's budget level, tier and bucket, all numbered from 0."""

    sample: Sample
    of_row: Array
    places: Array  # (3, cells)

    @classmethod
    def of(cls, sample: Sample, settings: Settings) -> "Cells":
        rows, terms = sample.rows, sample.form.terms
        budget, distance, length = (rows[name].to_numpy() for name in _AXES)
        level = levels(budget)
        groups = np.zeros((3, len(rows)), dtype=int)
        groups[0] = level if level.max() < MAX_LEVELS else _split(budget, sample.trials, _BUDGET_BINS)
        if "beta" in terms:
            edges = settings.distance_edges or (
                settings.length_edges if sample.form.distance_is_length else None
            )
            named = edges is None and rows["tier"].nunique() > 1
            groups[1] = codes(rows, "tier") if named else _split(distance, sample.trials, _TIERS, edges)
        if "delta" in terms:
            groups[2] = _split(length, sample.trials, _BUCKETS, settings.length_edges)
        shape = tuple(groups.max(axis=1) + 1)
        flat, of_row = np.unique(np.ravel_multi_index(tuple(groups), shape), return_inverse=True)
        return cls(sample, of_row, np.array(np.unravel_index(flat, shape)))

    def totals(self, by_video: bool = False) -> Array:
        """Answers, right answers, and the sums of B, D and T over answers: (5, videos or 1, cells)."""
        sample, count = self.sample, self.places.shape[1]
        group, groups = (sample.video, len(sample.videos)) if by_video else (0, 1)
        summed: list[Any] = [
            sample.trials,
            sample.correct,
            *(sample.rows[name] * sample.trials for name in _AXES),
        ]
        flat = [np.bincount(group * count + self.of_row, values, groups * count) for values in summed]
        return np.reshape(flat, (len(summed), groups, count))

    def means(self, totals: Array) -> Array:
        """Each cell's B, D and T: the mean of its whole budget level, tier and bucket."""
        means = []
        for place, total in zip(self.places, totals[2:], strict=True):
            member = np.equal.outer(place, np.arange(place.max() + 1))
            answers = totals[0] @ member
            means.append(np.where(answers > 0, (total @ member) / answers.clip(1), np.nan)[:, place])
        return np.array(means)

    def regression(self, totals: Array) -> tuple[Array, Array, Array]:
        """Centred regressors, clipped logits and weights, each with a first axis of resamples."""
        answers, correct = totals[:2]
        centred = law.logs(self.means(totals)) - self.sample.centres[:, None, None]
        logits = law.logit((correct / answers.clip(1)).clip(CLIP, 1 - CLIP))
        return law.columns(*centred)[..., self.sample.form.mask], logits, answers * (answers >= MIN_ANSWERS)

    def table(self) -> pd.DataFrame:
        """A row per cell. Those with too few answers have `used` false."""
        totals = self.totals()
        _, logits, weights = self.regression(totals)
        answers, correct = totals[:2, 0]
        table = pd.DataFrame(dict(zip(_AXES, self.means(totals)[:, 0], strict=True)))
        return table.assign(
            answers=answers.astype(int), accuracy=correct / answers, logit=logits[0], used=weights[0] > 0
        )


def _split(values: Array, weights: Array, most: int, edges: tuple[float, ...] | None = None) -> Array:
    """Up to `most` groups of about equal size that keep equal values together, or those between edges."""
    if edges is not None:
        return np.searchsorted(edges, values, "right")
    level = levels(values)
    if level.max() < most:
        return level
    size = np.bincount(level, weights)
    return (most * (size.cumsum() - size / 2) / size.sum()).astype(int)[level]
