"""The pooled logistic fit, and what each video contributes to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayeslaw.core.law import Array, expit


def by_group(values: Array, group: Array) -> Array:
    """Sum the rows of a matrix within groups numbered from 0."""
    return np.stack([np.bincount(group, column) for column in values.T], axis=1)


def logistic(x: Array, correct: Array, trials: Array) -> Array | None:
    """Maximum-likelihood coefficients, or None when the outcomes are separated and there are none."""
    coefficients = np.zeros(x.shape[1])
    for _ in range(30):
        p = expit(x @ coefficients)
        information = x.T @ (x * (trials * p * (1 - p))[:, None])
        if np.linalg.cond(information) > 1e13:
            return None
        step = np.linalg.solve(information, x.T @ (correct - trials * p))
        coefficients += step
        if np.abs(step).max() < 1e-9:
            return coefficients
    return None


@dataclass(frozen=True, eq=False)
class Pooled:
    """A logistic fit that ignores clustering, split by video."""

    coefficients: Array  # (K,)
    information: Array  # (videos, K, K): H_v
    scores: Array  # (videos, K): Σ (correct − trials·p̂)·x

    @classmethod
    def fit(cls, x: Array, correct: Array, trials: Array, video: Array) -> "Pooled | None":
        coefficients = logistic(x, correct, trials)
        if coefficients is None:
            return None
        p = expit(x @ coefficients)
        weighted = x * (trials * p * (1 - p))[:, None]
        information = np.stack([by_group(weighted * column[:, None], video) for column in x.T], axis=1)
        return cls(coefficients, information, by_group(x * (correct - trials * p)[:, None], video))

    @cached_property
    def leverages(self) -> Array:
        """The eigenvalues of H⁻¹H_v: each video's share of the information, by direction."""
        root = np.linalg.inv(np.linalg.cholesky(self.information.sum(0)))
        return np.linalg.eigvalsh(root @ self.information @ root.T)

    @property
    def effective_videos(self) -> float:
        """How many videos of equal weight the design is worth."""
        share = self.leverages.mean(axis=1)
        return float(1 / (share**2).sum())

    @cached_property
    def without(self) -> Array:
        """(H − H_v)⁻¹, which turns a video's score into the shift that leaving it out undoes."""
        return np.linalg.inv(self.information.sum(0) - self.information)

    @property
    def influence(self) -> Array:
        """How far each video moves the coefficients, (videos, K)."""
        return np.einsum("vkl,vl->vk", self.without, self.scores)
