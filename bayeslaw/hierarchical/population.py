"""Population values: any estimand, projected from the one posterior.

θ describes one typical question, and an estimand describes accuracy averaged over questions. One Newton
step from its pooled fit θ̂ gets from a draw's chances p to that average:

    r_v = Σ_{i∈v} n·(p_i − p̂_i)·x        m = H⁻¹ Σ r_v        u_v = (H − H_v)⁻¹·(r_v − H_v·m)

θ̂ + m is the value on these videos, and its spread over the draws is the uncertainty *within* them. The mean
of Σ u_v·u_vᵀ is the uncertainty *between* videos: about which ones were sampled.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from bayeslaw.core.draws import Draws
from bayeslaw.core.estimand import Estimand
from bayeslaw.core.law import Array
from bayeslaw.core.pooled import Pooled
from bayeslaw.core.resampling import WEIGHTINGS, fingerprint, reweighted, student_scales
from bayeslaw.core.streams import stream
from bayeslaw.design.sample import Sample
from bayeslaw.hierarchical.predictions import Predictions

_LEAST_DEGREES = 2  # below this, Student's t has tails that no one could use
_FLOATS_AT_ONCE = 2**22


@dataclass(frozen=True, eq=False)
class Projection:
    """An estimand's coefficients of interest under a posterior.

    Attributes:
        shifts: (posterior draws, k). The part of m that the model's own fixed terms account for.
        completion: The covariance of the rest of m.
        between: The covariance that sampling the videos adds.
        one_answer: The covariance that one more changed answer would add.
    """

    estimand: Estimand
    pooled: Pooled
    shifts: Array
    completion: Array
    between: Array
    one_answer: Array

    @classmethod
    def of(cls, estimand: Estimand, sample: Sample, predictions: Predictions | None) -> "Projection":
        """The predictions are of `sample`. A row that is not in it has none, and speaks for itself."""
        fitted = pd.Index(sample.places).get_indexer(estimand.rows.index)
        pooled, k = estimand.pooled, len(estimand.report)
        assert pooled is not None
        accuracy, _, weight = estimand.link.at(estimand.columns @ pooled.coefficients)
        loadings = estimand.columns * (estimand.weights * weight)[:, None]
        moves = loadings @ pooled.inverse[:, :k]  # what one more right answer in a row does
        trials = estimand.rows["trials"].to_numpy()
        chances = (estimand.rows["correct"].to_numpy() / trials).astype(np.float32)[:, None]
        shifts, completion = np.zeros((2, k)), np.zeros((k, k))
        if predictions is not None and (inside := fitted >= 0).any():
            shifts, completion = _within(
                predictions, fitted[inside], sample.trials, moves[inside], estimand.observed
            )
            chances = np.where(inside[:, None], predictions.chances[fitted], chances)
        residuals = chances - accuracy.astype(np.float32)[:, None]
        between = _between(pooled, estimand.video, loadings * trials[:, None], residuals, k)
        # A changed answer falls on a row that bears on the coefficient, as at one budget of a curve.
        rows = np.count_nonzero(estimand.columns[:, 0])
        return cls(estimand, pooled, shifts, completion, between, moves.T @ moves / rows)

    @property
    def centre(self) -> Array:
        return self.pooled.coefficients[: len(self.between)] + self.shifts.mean(axis=0)

    @property
    def within(self) -> Array:
        return np.atleast_2d(np.cov(self.shifts.T)) + self.completion

    def draws(self, seed: int, salt: int) -> Draws:
        """Draws that pair with those of any other configuration on the same videos.

        Separate posteriors have independent noise. So the draws are the answers' own under shared video
        weights, moved as little as possible to have the posterior's mean and covariance. `salt` is equal
        for exact copies, whose gap is then zero.
        """
        estimand, k = self.estimand, len(self.between)
        total = self.within + self.between
        if estimand.observed:
            total += self.one_answer  # answers that all agree at a budget leave no other doubt
        paired = reweighted(estimand.videos, self.pooled.influence[:, :k], seed)
        # Weights are positive, so two runs that differ in one answer would differ in every draw. The slack
        # is one more changed answer, and twice the Monte Carlo variance of the posterior's mean.
        slack = self.one_answer + 2 * np.atleast_2d(np.cov(self.shifts.T)) / len(self.shifts)
        rng = stream(seed, "slack", salt, fingerprint(estimand.correct))
        paired = paired + rng.standard_normal((WEIGHTINGS, k)) @ _root(slack)
        # Without a posterior, answers that never change with the budget leave `total` singular.
        share = np.trace(np.linalg.lstsq(total, self.between)[0]) / k
        values = self.centre + _moved(paired, total) * self._tails(share, WEIGHTINGS, seed)
        return Draws(estimand.reported(values), estimand.reported(self.centre))

    def by_draw(self, seed: int) -> Array:
        """The reported values in each of the posterior's own draws, for use beside its other variables."""
        noise = stream(seed, "between videos").standard_normal(self.shifts.shape)
        noise = noise @ _root(self.between + self.completion) * self._tails(1, len(noise), seed)
        return self.estimand.reported(self.centre + self.shifts - self.shifts.mean(axis=0) + noise)

    def _tails(self, share: float, count: int, seed: int) -> Array:
        """Student's tails, since a `share` of the variance is itself estimated from the videos."""
        degrees = max(self.pooled.effective_videos - 1, _LEAST_DEGREES) / max(share, 0.01)
        return student_scales(float(f"{degrees:.2g}"), count, seed)[:, None]


def _within(
    predictions: Predictions, fitted: Array, trials: Array, moves: Array, observed: bool
) -> tuple[Array, Array]:
    """m in each draw as far as the model's fixed terms span it, and the covariance of the rest.

    Had the model a term for the rest, with a flat prior, that term's score would have a posterior mean of
    zero and a variance of Σ n·p·(1 − p)·x·xᵀ. Using those spares a refit.
    """
    count, fixed = len(predictions.variance), predictions.columns
    moves = np.column_stack([np.bincount(fitted, column, count) for column in moves.T])
    variance = predictions.variance * trials
    shifts = np.zeros((2, moves.shape[1]))
    if not observed:
        weighted = fixed.T * variance
        spanned = np.linalg.lstsq(weighted @ fixed, weighted @ moves, rcond=1e-10)[0]
        shifts, moves = -predictions.scores @ spanned, moves - fixed @ spanned
    return shifts, moves.T @ (moves * variance[:, None])


def _between(pooled: Pooled, video: Array, loadings: Array, residuals: Array, k: int) -> Array:
    """The covariance that sampling the videos adds, from each row's p − p̂ in some draws.

    A video pulls the fit toward itself, which hides some of its score. Its mean score, which comes from its
    answers, gets the jackknife's full correction for that. The draws' scatter around it comes from the model,
    and gets half of the correction, which is enough to make it unbiased.
    """
    (videos, width), count = pooled.scores.shape, residuals.shape[1]
    row, column = np.nonzero(loadings)
    entries = loadings[row, column].astype(np.float32), (video[row] * width + column, row)
    summing = csr_array(entries, (videos * width, len(video)))
    information, without = pooled.information.astype(np.float32), pooled.without[:, :k].astype(np.float32)
    inverse = pooled.inverse.astype(np.float32)

    def moves(values: Array) -> tuple[Array, Array]:
        """Each video's shift of the coefficients in each draw, with and without the correction: (k, all)."""
        scores = (summing @ values).reshape(videos, width, -1)
        scores -= (information.reshape(-1, width) @ (inverse @ scores.sum(axis=0))).reshape(scores.shape)
        full, none = ((matrix @ scores).swapaxes(0, 1).reshape(k, -1) for matrix in (without, inverse[:k]))
        return full, none

    mean = residuals.mean(axis=1, keepdims=True)
    shifts, scatter = moves(mean)[0].astype(float), np.zeros((k, k))
    step = max(1, _FLOATS_AT_ONCE // (videos * width))
    for start in range(0, count if count > 1 else 0, step):
        full, none = moves(residuals[:, start : start + step] - mean)
        scatter += full @ none.T / count
    scatter = _root((scatter + scatter.T) / 2)  # squaring its root rids it of any negative direction
    return (shifts @ shifts.T + scatter @ scatter) * videos / (videos + 1)


def _root(covariance: Array) -> Array:
    """The symmetric square root, which a singular covariance has too."""
    sizes, directions = np.linalg.eigh(covariance)
    return directions * np.sqrt(sizes.clip(0)) @ directions.T


def _moved(draws: Array, covariance: Array) -> Array:
    """The nearest linear image of the draws that has mean zero and this covariance, whatever the units."""
    lower = np.linalg.cholesky(np.atleast_2d(np.cov(draws.T)))
    inverse = np.linalg.inv(lower)
    return (draws - draws.mean(axis=0)) @ (inverse.T @ _root(inverse @ covariance @ inverse.T) @ lower.T)
