"""The pooled logistic fit, and what each video contributes to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayeslaw.core.law import Array, expit

MAX_LEVERAGE = 0.99  # past this, a term rests on one video
_SMALL_LEVERAGE = 0.5  # a trace below this needs no eigenvalues to rule that out
_MOST_STEPS = 60  # the logit link takes under ten; one with a floor converges only linearly


def by_group(values: Array, group: Array) -> Array:
    """Sum the rows of a matrix within groups numbered from 0."""
    return np.stack([np.bincount(group, column) for column in values.T], axis=1)


@dataclass(frozen=True, eq=False)
class Link:
    """How a linear predictor gives accuracy: floor + (1 − floor)·logistic."""

    floor: Array | float = 0.0

    def at(self, predictor: Array) -> tuple[Array, Array, Array]:
        """Accuracy, its slope in the predictor, and the weight of a residual in the score."""
        above = expit(predictor)
        if not np.any(self.floor):
            return above, above * (1 - above), np.ones(predictor.shape[-1], predictor.dtype)
        accuracy = self.floor + (1 - self.floor) * above
        return accuracy, (1 - self.floor) * above * (1 - above), above / accuracy


LOGIT = Link()


def logistic(x: Array, correct: Array, trials: Array, link: Link = LOGIT) -> Array | None:
    """Maximum-likelihood coefficients, or None when the outcomes are separated and there are none."""
    coefficients = np.zeros(x.shape[1])
    for _ in range(_MOST_STEPS):
        accuracy, slope, weight = link.at(x @ coefficients)
        information = x.T @ (x * (trials * slope * weight)[:, None])
        if np.linalg.cond(information) > 1e13:
            return None
        step = np.linalg.solve(information, x.T @ ((correct - trials * accuracy) * weight))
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
    def fit(
        cls, x: Array, correct: Array, trials: Array, video: Array, link: Link = LOGIT
    ) -> "Pooled | None":
        coefficients = logistic(x, correct, trials, link)
        return None if coefficients is None else cls.split(coefficients, x, correct, trials, video, link)

    @classmethod
    def split(
        cls, coefficients: Array, x: Array, correct: Array, trials: Array, group: Array, link: Link
    ) -> "Pooled":
        """A fit that is already made, split by any groups."""
        accuracy, slope, weight = link.at(x @ coefficients)
        weighted = x * (trials * slope * weight)[:, None]
        information = np.empty((group.max() + 1, x.shape[1], x.shape[1]))
        for k, column in enumerate(x.T):
            information[:, k, k:] = information[:, k:, k] = by_group(weighted[:, k:] * column[:, None], group)
        residual = correct - trials * accuracy
        if np.any(link.floor):
            # Above a floor, a law that misses the answers has another curvature than the expected one. The
            # groups keep their shares of the expected, since their own curvatures can be negative.
            expected = information.sum(axis=0)
            weight_slope = link.floor * slope / (1 - link.floor) / accuracy**2
            observed = expected - x.T @ (x * (residual * weight_slope)[:, None])
            change = np.linalg.cholesky(observed) @ np.linalg.inv(np.linalg.cholesky(expected))
            information = change @ information @ change.T
        return cls(coefficients, information, by_group(x * (residual * weight)[:, None], group))

    @cached_property
    def inverse(self) -> Array:
        """H⁻¹."""
        return np.linalg.inv(self.information.sum(axis=0))

    @cached_property
    def shares(self) -> Array:
        """The trace of H⁻¹H_v for each video. They sum to K."""
        return np.einsum("kl,vkl->v", self.inverse, self.information)

    @property
    def leverage(self) -> Array:
        """Each video's greatest share of the information in any direction; only a bound where it is small."""
        found, large = self.shares.copy(), self.shares > _SMALL_LEVERAGE
        root = np.linalg.cholesky(self.inverse)
        found[large] = np.linalg.eigvalsh(root.T @ self.information[large] @ root)[:, -1]
        return found

    @property
    def effective_videos(self) -> float:
        """How many videos of equal weight the design is worth."""
        return float(self.shares.sum() ** 2 / (self.shares**2).sum())

    @cached_property
    def without(self) -> Array:
        """(H − H_v)⁻¹, which turns a video's score into the shift that leaving it out undoes.

        A video that alone fixes some term cannot be left out, so it gets H⁻¹.
        """
        removable = (self.leverage <= MAX_LEVERAGE)[:, None, None]
        return np.linalg.inv(self.information.sum(0) - np.where(removable, self.information, 0))

    @property
    def influence(self) -> Array:
        """How far each video moves the coefficients, (videos, K)."""
        return np.einsum("vkl,vl->vk", self.without, self.scores)
