"""When a fit counts as converged, by rank-normalised R-hat and bulk ESS (Vehtari et al., 2021).

ArviZ has both, but importing it takes longer than a fit. A test holds these equal to its own.
"""

from dataclasses import dataclass

import numpy as np

from bayeslaw.core.law import Array

GOOD_RHAT, NEAR_RHAT, WORST_RHAT = 1.01, 1.02, 1.05
GOOD_ESS = 400
GOOD_DIVERGENT = 0.01


@dataclass(frozen=True)
class Convergence:
    """The worst R-hat and least bulk ESS of the population values, then of θ and the scales.

    The verdict rests on the population values: with two or three budgets the scales can mix badly while
    α agrees across chains.
    """

    rhat: float
    ess: float
    parameter_rhat: float
    parameter_ess: float
    divergent: float  # as a share of draws

    def within(self, rhat: float) -> bool:
        return self.rhat <= rhat and self.ess >= GOOD_ESS and self.divergent <= GOOD_DIVERGENT

    @property
    def failure(self) -> str:
        """Why the estimates must not be used, or ""."""
        return "" if self.rhat <= WORST_RHAT else f"did not converge (R-hat {self.rhat:.2f})"


def diagnose(values: Array, chains: int) -> tuple[float, float]:
    """The worst R-hat and the least ESS of (draws, quantities), whose chains lie end to end."""
    if not values.size:
        return 1.0, np.inf
    by_chain = values.T[np.ptp(values, axis=0) > 0].reshape(-1, chains, len(values) // chains)
    if not len(by_chain):
        return np.inf, 0.0  # stuck
    half = by_chain.shape[2] // 2
    halves = np.concatenate([by_chain[..., :half], by_chain[..., -half:]], axis=1)
    bulk = _normal_scores(halves)
    tails = _normal_scores(np.abs(halves - np.median(halves, axis=(1, 2), keepdims=True)))
    return float(max(_rhat(bulk).max(), _rhat(tails).max())), float(_ess(bulk).min())


def _normal_scores(values: Array) -> Array:
    """The normal quantiles of each quantity's ranks. Ties, from rejected steps, share their mean rank."""
    from scipy.special import ndtri  # slow to import, and the paper's estimator has no use for it

    flat = values.reshape(len(values), -1)
    scores, count = np.empty(flat.shape), flat.shape[1]
    by_twice_rank = ndtri((np.arange(1, 2 * count + 1) / 2 - 3 / 8) / (count + 1 / 4))
    for row, order, out in zip(flat, np.argsort(flat, axis=1), scores, strict=True):
        ordered = row[order]
        out[order] = by_twice_rank[ordered.searchsorted(ordered) + ordered.searchsorted(ordered, "right")]
    return scores.reshape(values.shape)


def _variances(values: Array) -> tuple[Array, Array]:
    """The variance within chains, and the estimate of the whole variance."""
    within, length = values.var(axis=2, ddof=1).mean(axis=1), values.shape[2]
    return within.clip(1e-300), within * (length - 1) / length + values.mean(axis=2).var(axis=1, ddof=1)


def _rhat(values: Array) -> Array:
    within, whole = _variances(values)
    return np.sqrt(whole / within)


def _ess(values: Array) -> Array:
    _, chains, length = values.shape
    spectrum = np.fft.rfft(values - values.mean(axis=2, keepdims=True), 2 * length)
    covariance = np.fft.irfft((np.abs(spectrum) ** 2).mean(axis=1))[:, :length] / length
    within, whole = _variances(values)
    correlation = 1 - (within[:, None] - covariance) / whole[:, None]
    correlation[:, 0] = 1
    # Geyer's rule: sums of neighbouring lags are positive and fall, so the rest is noise.
    pairs = correlation[:, : length - 1 : 2] + correlation[:, 1::2]
    time = 2 * np.minimum.accumulate(pairs, axis=1).clip(0).sum(axis=1) - 1
    return chains * length / np.maximum(time, 1 / np.log10(chains * length))
