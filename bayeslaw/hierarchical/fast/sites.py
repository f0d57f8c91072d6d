"""Gaussian approximations of each question's likelihood, by expectation propagation.

They only shape the sampler's coordinates, so they need to be quick and near, not exact.
"""

import numpy as np
from scipy.special import ndtri

from bayeslaw.core.law import Array
from bayeslaw.hierarchical.fast.layout import Layout, Line

_SWEEPS = 40
_POINTS = 32
_BEND_POINTS = 64
_DAMPING = 0.7
_ENOUGH = 16  # effective points
_LARGEST = 15.0  # a rough scale, in log-odds
_WIDER = 1.25  # than the current approximation, so that the points reach a skewed posterior's long side


def fit_sites(layout: Layout) -> tuple[Array, Array]:
    """h, ν and the bend's A and B as (4, leaves, questions), and the rough scales that they assume."""
    spec = layout.structure.spec
    scales = dict.fromkeys(layout.lines, 0.0) | dict.fromkeys(layout.free, spec.coefficient_sd)
    scales |= dict.fromkeys(layout.scaled, min(1.0, spec.scale_sd))
    points = _normal_points(_POINTS, len(layout.leaves))
    shape = (len(layout.leaves), layout.leaves[0].size)
    offset, gradient, _ = _explore(layout, points, np.zeros(shape), np.ones(shape), np.zeros((2, *shape)))
    sites = _regress(offset, gradient, np.full((_POINTS, shape[1]), 1 / _POINTS))
    state = _Gaussian(layout)
    for _ in range(_SWEEPS):
        scales |= state.update(sites, scales)
        mean, sd = state.at_leaves(state.mean), np.sqrt(state.at_leaves(state.variance))
        offset, gradient, weight = _explore(layout, points, mean, sd, sites)
        h, slope = _regress(offset, gradient, weight)
        # Nearly deterministic answers leave a narrow wedge that few points hit. Their regression is noise,
        # and following it sends the scales to infinity.
        trust = (1 / (weight**2).sum(axis=0) / _ENOUGH).clip(max=1)
        sites += _DAMPING * trust * ([h, slope + h * mean] - sites)
    state.update(sites, scales)
    bend = _bend(layout, state, sites, np.array([[scales[line]] for line in layout.leaves]))
    return np.concatenate([sites, bend]), np.array([scales[line] for line in layout.scaled])


def _normal_points(count: int, dimensions: int) -> Array:
    """Evenly spread points with exactly the mean and covariance of a standard normal."""
    steps = np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23, 29][:dimensions])
    half = ndtri((np.arange(1, count // 2 + 1)[:, None] * steps) % 1)
    half = half @ np.linalg.inv(np.linalg.cholesky(half.T @ half / len(half))).T
    return np.vstack([half, -half]).astype(np.float32)[..., None]


def _explore(
    layout: Layout, points: Array, mean: Array, sd: Array, sites: Array
) -> tuple[Array, Array, Array]:
    """Points around each question's mean, the gradient there, and their weights under its posterior."""
    offset = _WIDER * points * sd.astype(np.float32)
    log_weight, gradient = layout.likelihoods(offset + mean.astype(np.float32))
    h, slope = sites[0].astype(np.float32), (sites[1] - sites[0] * mean).astype(np.float32)
    log_weight -= (offset * (slope - 0.5 * h * offset)).sum(axis=1)
    log_weight -= 0.5 * (_WIDER**2 - 1) * (points**2).sum(axis=1)
    # The floor keeps all the weight from falling on one point while the approximation is still far off.
    weight = np.exp(np.maximum(log_weight - log_weight.max(axis=0), -12))
    return offset, gradient, weight / weight.sum(axis=0)


def _mean(weight: Array, *factors: Array) -> Array:
    return np.einsum(f"mq,{','.join(['mjq'] * len(factors))}->jq", weight, *factors)


def _regress(offset: Array, gradient: Array, weight: Array) -> Array:
    """The gradient's downward slope in each coefficient, and its fitted value at no offset.

    By Stein's identity that slope is the moment-matched precision. Unlike a difference of variances, it
    stays accurate when the likelihood says little.
    """
    shift = _mean(weight, offset)
    centred = offset - shift
    h = np.maximum(-_mean(weight, centred, gradient) / _mean(weight, centred, centred), 0)
    return np.array([h, _mean(weight, gradient) + h * shift], dtype=float)


def _bend(layout: Layout, state: "_Gaussian", sites: Array, scale: Array) -> Array:
    """The shift and stretch per unit of log s that leave ξ knowing least about s, by least squares."""
    mean, variance, parent = map(state.at_leaves, (state.mean, state.variance, state.parent))
    sd, (h, nu) = np.sqrt(variance), sites
    offset, gradient, weight = _explore(layout, _normal_points(_BEND_POINTS, len(mean)), mean, sd, sites)
    k = 1 / (1 + h * scale**2)
    h, k, sd, slope, pull = (part.astype(np.float32) for part in (h, k, sd, nu - h * mean, mean - parent))
    unexplained = gradient - slope + h * offset
    score = k * (2 * pull + offset) * unexplained  # what the site alone leaves of the gradient in log s
    shift = sd * unexplained - offset / sd
    stretch = 1 + shift * offset / sd
    gram = np.array([[_mean(weight, f, g) for f in (shift, stretch)] for g in (shift, stretch)]).T
    right = np.array([_mean(weight, f, score) for f in (shift, stretch)]).T
    bend = -np.linalg.solve(gram + 0.01 * np.eye(2), right[..., None])[..., 0].T
    return (bend * k * scale**2 / variance).clip([[[-3]], [[-0.9]]], [[[3]], [[0.9]]])


class _Gaussian:
    """Each node's posterior mean and variance when the sites stand in for the likelihood."""

    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.mean = {line: np.zeros(line.size) for line in layout.lines}
        self.variance, self.parent = dict(self.mean), dict(self.mean)

    def at_leaves(self, values: dict[Line, Array]) -> Array:
        return np.array([values[line] for line in self.layout.leaves])

    def update(self, sites: Array, scales: dict[Line, float]) -> dict[Line, float]:
        """Pass the sites up and the moments down. Return better scales."""
        lines = self.layout.lines
        h, nu = (dict(zip(self.layout.leaves, part, strict=True)) for part in sites)
        k: dict[Line, Array] = {}
        for line in reversed(lines):
            if fed := line.target:
                # Lines that feed the same line take turns, each against the others' latest means.
                others = self.parent[fed] - line.weight * self.mean[line][line.upper]
                h[line] = np.bincount(line.upper, line.weight**2 * k[fed] * h[fed])
                nu[line] = np.bincount(line.upper, line.weight * k[fed] * (nu[fed] - h[fed] * others))
            k[line] = 1 / (1 + h[line] * scales[line] ** 2)
            if fed:
                self.mean[line] = k[line] * (self.parent[line] + scales[line] ** 2 * nu[line])
                self.parent[fed] = others + line.weight * self.mean[line][line.upper]
        self.parent = {line: np.zeros(line.size) for line in lines}
        inherited = dict(self.parent)
        better = {}
        for line in lines:
            s = scales[line]
            self.mean[line] = k[line] * (self.parent[line] + s**2 * nu[line])
            self.variance[line] = k[line] ** 2 * inherited[line] + s**2 * k[line]
            if fed := line.target:
                self.parent[fed] = self.parent[fed] + line.weight * self.mean[line][line.upper]
                inherited[fed] = inherited[fed] + line.weight**2 * self.variance[line][line.upper]
            if line.scale_at >= 0:
                # MacKay's update. The added 1 aims at the posterior's bulk, not at a mode of zero.
                learned = (1 - k[line] - (s * k[line] * h[line]) ** 2 * inherited[line]).clip(0).sum()
                seen = ((self.mean[line] - self.parent[line]) ** 2).sum() / s**2
                ratio = (seen + 1) / (learned + (s / self.layout.structure.spec.scale_sd) ** 2)
                better[line] = min(s * float(np.clip(ratio, 0.5, 2)), _LARGEST)
        return better
