"""The method "hierarchical": the posterior, recentred on these videos and adjusted to their spread.

θ describes one typical question, and an estimand describes accuracy averaged over questions. One Newton
step from its pooled fit θ̂ gets from a draw's chances p to that average:

    r_v = Σ_{i∈v} n·(p_i − p̂_i)·x        m = H⁻¹ Σ r_v        u_v = (H − H_v)⁻¹·(r_v − H_v·m)

θ̂ + m is the value on these videos, and its spread over the draws is the uncertainty *within* them. The mean
of Σ u_v·u_vᵀ is the uncertainty *between* videos: about which ones were sampled.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from bayeslaw.core.draws import Draws
from bayeslaw.core.estimand import Estimand
from bayeslaw.core.law import Array
from bayeslaw.core.pooled import Pooled
from bayeslaw.core.resampling import LEAST_DEGREES, WEIGHTINGS, fingerprint, reweighted, student_scales
from bayeslaw.core.streams import stream
from bayeslaw.design.sample import Sample

# At this many effective videos, the model's variance and the answers' own weigh equally. On real sweeps the
# model's is off by up to a fifth, and that is about the sampling error of the answers' own at this size.
_EVEN_TRUST = 80
_RIDGE = 1e-3  # of one answer's variance: it keeps the variance invertible where answers all agree
_FLOATS_AT_ONCE = 2**22
# Draws of every row's chance only serve an average over videos, so many videos need few of them.
_KEPT_BY_VIDEO, _KEPT_BY_ROW, _LEAST_KEPT = 2**14, 2**20, 32


@dataclass(frozen=True, eq=False)
class Predictions:
    """A posterior's chances p for the rows of a sample, cut down to what estimands need.

    Attributes:
        columns: (rows, P). The regressors for which the model has a fixed term.
        scores: (draws, P). Σ (correct − trials·p)·columns in every draw, with chains end to end.
        variance: (rows,). The mean of p·(1 − p) over the draws.
        chances: (rows, a few draws). p in evenly spaced draws, to the half precision in which it is saved.
    """

    columns: Array
    scores: Array
    variance: Array
    chances: Array

    def __post_init__(self) -> None:
        # Sums over another order in memory would differ in their last bits, as after loading.
        object.__setattr__(self, "chances", np.ascontiguousarray(self.chances, np.float32))

    @classmethod
    def of(cls, sample: Sample, columns: Array, pieces: Iterable[Array], draws: int) -> "Predictions":
        """From the chances in all `draws` draws, which come in pieces of (rows, a few draws)."""
        room = min(_KEPT_BY_VIDEO // len(sample.videos), _KEPT_BY_ROW // len(sample.rows))
        step = max(1, draws // max(_LEAST_KEPT, room))
        correct, trials = (values.astype(np.float32)[:, None] for values in (sample.correct, sample.trials))
        narrow, variance, scores, kept, start = columns.astype(np.float32), np.zeros(len(columns)), [], [], 0
        for p in pieces:
            scores.append((correct - trials * p).T @ narrow)
            variance += (p * (1 - p)).sum(axis=1)
            kept.append(p[:, -start % step :: step].astype(np.float16))
            start += p.shape[1]
        return cls(columns, np.vstack(scores, dtype=float), variance / draws, np.hstack(kept))


@dataclass(frozen=True, eq=False)
class Projection:
    """An estimand's coefficients of interest under a posterior.

    Attributes:
        shifts: (posterior draws, k). The part of m that the model's own fixed terms account for.
        completion: The covariance of the rest of m.
        between: The covariance that sampling the videos adds.
        estimated: The share of the variance that is estimated from the spread between the videos.
    """

    estimand: Estimand
    pooled: Pooled
    shifts: Array
    completion: Array
    between: Array
    estimated: float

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
        accuracy, spread = accuracy.astype(np.float32)[:, None], loadings * trials[:, None]
        empirical = _between(pooled, estimand.video, spread, chances - accuracy, k)
        if predictions is None or not (inside := fitted >= 0).any():
            return cls(estimand, pooled, np.zeros((2, k)), np.zeros((k, k)), empirical, 1.0)

        chances = np.where(inside[:, None], predictions.chances[fitted], chances)
        between = _between(pooled, estimand.video, spread, chances - accuracy, k)
        moves = np.column_stack(
            [np.bincount(fitted[inside], each, len(sample.rows)) for each in moves[inside].T]
        )
        variance = predictions.variance * sample.trials
        flat = moves.T @ (moves * variance[:, None])  # the covariance of m if no prior held it
        shifts, completion = _within(predictions, variance, moves)
        # The model steadies a variance that few videos would estimate badly. Many videos know better.
        trust = 1 - model_weight(pooled.effective_videos)
        modelled = flat + between + _RIDGE * _one_answer(estimand)
        change = _moving(modelled, (1 - trust) * modelled + trust * empirical)
        share = np.trace(np.linalg.solve(modelled, between)) / k
        shifts = shifts.mean(axis=0) + (shifts - shifts.mean(axis=0)) @ change
        parts = change.T @ completion @ change, change.T @ between @ change
        return cls(estimand, pooled, shifts, *parts, (1 - trust) * share + trust)

    @property
    def centre(self) -> Array:
        return self.pooled.coefficients[: len(self.between)] + self.shifts.mean(axis=0)

    def draws(self, seed: int, salt: int) -> Draws:
        """Draws that pair with those of any other configuration on the same videos.

        Separate posteriors have independent noise. So the draws are the answers' own under shared video
        weights, moved as little as possible to have the posterior's mean and covariance.
        """
        estimand, spread = self.estimand, np.atleast_2d(np.cov(self.shifts.T))
        # The slack is twice the Monte Carlo variance of the posterior's mean, which two fits do not share.
        paired = paired_shifts(estimand, seed, salt, 2 * spread / len(self.shifts))
        total = spread + self.completion + self.between
        moved = (paired - paired.mean(axis=0)) @ _moving(np.atleast_2d(np.cov(paired.T)), total)
        values = self.centre + moved * self._tails(self.estimated, WEIGHTINGS, seed)
        return Draws(estimand.reported(values), estimand.reported(self.centre))

    def by_draw(self, seed: int) -> Array:
        """The reported values in each of the posterior's own draws, for use beside its other variables."""
        noise = stream(seed, "between videos").standard_normal(self.shifts.shape)
        noise = noise @ _root(self.between + self.completion) * self._tails(1, len(noise), seed)
        return self.estimand.reported(self.centre + self.shifts - self.shifts.mean(axis=0) + noise)

    def _tails(self, share: float, count: int, seed: int) -> Array:
        """Student's tails, since a `share` of the variance is itself estimated from the videos."""
        degrees = max(self.pooled.effective_videos - 1, LEAST_DEGREES) / max(share, 0.01)
        return student_scales(float(f"{degrees:.2g}"), count, seed)[:, None]


def model_weight(effective_videos: float) -> float:
    """The model's weight in the variance of a "hierarchical" interval. The answers' own has the rest."""
    return 1 / (1 + (effective_videos / _EVEN_TRUST) ** 2)


def paired_shifts(estimand: Estimand, seed: int, salt: int, slack: Array | float = 0.0) -> Array:
    """How the answers' own coefficients move under video weights that all configurations share.

    Weights are positive, so two runs that differ in one answer would differ in every draw. Noise of one more
    changed answer prevents that, with any further covariance in `slack`. Exact copies have equal `salt`.
    """
    assert estimand.pooled is not None
    k, rng = len(estimand.report), stream(seed, "slack", salt, fingerprint(estimand.correct))
    noise = rng.standard_normal((WEIGHTINGS, k)) @ _root(_one_answer(estimand) + slack)
    return reweighted(estimand.videos, estimand.pooled.influence[:, :k], seed) + noise


def _one_answer(estimand: Estimand) -> Array:
    """The covariance that one more changed answer would add."""
    assert estimand.pooled is not None
    weight = estimand.link.at(estimand.columns @ estimand.pooled.coefficients)[2] * estimand.weights
    moves = estimand.columns * weight[:, None] @ estimand.pooled.inverse[:, : len(estimand.report)]
    return moves.T @ moves / len(moves)


def _within(predictions: Predictions, variance: Array, moves: Array) -> tuple[Array, Array]:
    """m in each draw as far as the model's fixed terms span it, and the covariance of the rest.

    Had the model a term for the rest, with a flat prior, that term's score would have a posterior mean of
    zero and a variance of Σ n·p·(1 − p)·x·xᵀ. Using those spares a refit.
    """
    fixed = predictions.columns
    weighted = fixed.T * variance
    spanned = np.linalg.lstsq(weighted @ fixed, weighted @ moves, rcond=1e-10)[0]
    rest = moves - fixed @ spanned
    return -predictions.scores @ spanned, rest.T @ (rest * variance[:, None])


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


def _moving(before: Array, after: Array) -> Array:
    """The matrix that changes draws' covariance from one to the other and moves them least, in any units."""
    lower = np.linalg.cholesky(before)
    inverse = np.linalg.inv(lower)
    return inverse.T @ _root(inverse @ after @ inverse.T) @ lower.T
