"""The probability of all of a video's answers, with its own and its questions' effects integrated out.

Drawing effects from their prior would almost never land where hundreds of answers put them. So each
row's likelihood is approximated by a Gaussian in its log-odds, which gives a normal for the video's
effects and, given those, one for each question's. Importance sampling from heavier-tailed versions,
with each question integrated on its own, then estimates the exact integral without bias.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import gammaln, logsumexp

from bayeslaw.core import outcome
from bayeslaw.core.law import Array, expit, logit
from bayeslaw.core.spec import LEVELS
from bayeslaw.hierarchical.structure import Structure

_VIDEO_POINTS, _QUESTION_POINTS = 4, 16  # for each draw, and then for each of those
_DEGREES = 5  # of the proposals' Student's t: tails heavy enough for one-sided likelihoods
_SWEEPS = 12  # each halves what is left to correct
_SURE = 80  # log-odds beyond which exp would overflow single precision, and a miss has no weight anyway
_ROWS_AT_ONCE = 4000  # so that the points' log-odds stay in the processor's cache
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(12)  # enough, as they only shape the proposal


def log_marginal(
    structure: Structure, keep: Array, draws: Mapping[str, Array], rng: np.random.Generator
) -> tuple[Array, Array]:
    """For each video with rows in `keep`, in order: its log probability averaged over `draws` of θ and
    the scales, and the Monte Carlo error of that."""
    sample, theta, effects = structure.sample, draws["conditional"], structure.effects
    rows = np.flatnonzero(keep)[np.argsort(sample.question[keep], kind="stable")]
    varying = [term for level in LEVELS for term in effects.get(level, [])]
    columns = structure.matrix(varying + structure.terms)
    scales = np.hstack([theta[:, :0], *(draws[f"sd_{level}"] for level in LEVELS if level in effects)])
    starts = _starts(sample.video[rows])
    cuts = starts[_starts(starts // _ROWS_AT_ONCE)][1:]
    estimates = []
    for part in np.split(rows, cuts):
        z, x = np.hsplit(columns[part], [len(varying)])
        outcomes = (values[part] for values in (sample.correct, sample.trials, sample.video, sample.question))
        videos = _Videos(x, z, len(effects.get("video", [])), *outcomes)
        sites = videos.sites(theta.mean(axis=0), scales.mean(axis=0))
        estimates.append([videos.estimate(sites, *draw, rng) for draw in zip(theta, scales, strict=True)])
    values = np.hstack(estimates)
    mean = logsumexp(values, axis=0) - np.log(len(values))
    return mean, np.exp(values - mean).std(axis=0) / np.sqrt(len(values))


def _starts(group: Array) -> Array:
    return np.flatnonzero(np.diff(group, prepend=-1))


@dataclass(frozen=True)
class _Normal:
    """Unit effects: a video's are u ~ N(mean, root·rootᵀ), and a question's lie around shift + pull·u."""

    mean: Array
    root: Array
    shift: Array
    pull: Array
    question_root: Array


class _Videos:
    """Whole videos' rows, sorted by question. The first `split` columns of `z` vary by video."""

    def __init__(
        self, x: Array, z: Array, split: int, correct: Array, trials: Array, video: Array, question: Array
    ) -> None:
        self.x, self.z, self.correct, self.trials = x, z, correct, trials
        self.v, self.q = slice(split), slice(split, None)
        self.video, self.question = (np.unique(group, return_inverse=True)[1] for group in (video, question))
        self.first_row = _starts(self.question)
        self.owner = self.video[self.first_row]
        self.first_question = _starts(self.owner)
        width = z.shape[1] - split
        places = self.question[:, None] * width + np.arange(width)
        loadings = z[:, self.q].astype(np.float32).ravel(), places.ravel(), np.arange(len(z) + 1) * width
        self.to_rows = csr_array(loadings, shape=(len(z), len(self.owner) * width))
        by_question = self.question, np.arange(len(z))
        self.sum_right, self.sum_asked = (
            csr_array((v.astype(np.float32), by_question)) for v in (correct, trials)
        )
        self.constant = np.bincount(self.video, outcome.log_constant(correct, trials))

    def sites(self, theta: Array, scales: Array) -> tuple[Array, Array, Array]:
        """Variational Gaussian stand-ins for the rows' likelihoods. Poor ones cost precision only."""
        p = (self.correct + 0.5) / (self.trials + 1)
        h = self.trials * p * (1 - p)
        nu, weights, z = h * logit(p), _WEIGHTS / _WEIGHTS.sum(), self.z * scales
        fixed = self.x @ theta
        for _ in range(_SWEEPS):
            normal = self._normal(self._summed(h, nu, fixed[:, None]), np.ones(1), scales)
            by_question = z[:, None, self.q]
            through = z[:, None, self.v] + by_question @ normal.pull[self.question]
            mean = by_question @ normal.shift[self.question] + through @ normal.mean[self.video]
            mean = fixed + mean[:, 0, 0]
            spread = np.dstack(
                [through @ normal.root[self.video], by_question @ normal.question_root[self.question]]
            )
            p = expit(mean[:, None] + np.linalg.norm(spread, axis=2) * _NODES)
            curvature = self.trials * ((p * (1 - p)) @ weights)
            nu = (nu + self.correct - self.trials * (p @ weights) + curvature * mean) / 2
            h = (h + curvature) / 2
        return self._summed(h, nu, self.x)

    def _summed(self, h: Array, nu: Array, x: Array) -> tuple[Array, Array, Array]:
        """Σ h·z·zᵀ, Σ h·z·xᵀ and Σ ν·z, by question."""
        factors = (h[:, None] * self.z, h[:, None] * x, nu[:, None])
        zz, zx, z = (np.add.reduceat(self.z[..., None] * f[:, None], self.first_row) for f in factors)
        return zz, zx, z

    def _normal(self, sites: tuple[Array, Array, Array], theta: Array, scales: Array) -> _Normal:
        v, q, (zz, zx, z) = self.v, self.q, sites
        precision, linear = zz * np.outer(scales, scales), (z - zx @ theta[:, None]) * scales[:, None]
        within = np.linalg.inv(np.eye(len(scales[q])) + precision[:, q, q])
        shift, pull = within @ linear[:, q], -within @ precision[:, q, v]
        passed = np.add.reduceat(precision[:, v, v] + precision[:, v, q] @ pull, self.first_question)
        between = np.linalg.inv(np.eye(len(scales[v])) + passed)
        mean = between @ np.add.reduceat(linear[:, v] - precision[:, v, q] @ shift, self.first_question)
        return _Normal(mean, np.linalg.cholesky(between), shift, pull, np.linalg.cholesky(within))

    def estimate(
        self, sites: tuple[Array, Array, Array], theta: Array, scales: Array, rng: np.random.Generator
    ) -> Array:
        """The log of an unbiased estimate of each video's probability under one draw."""
        normal = self._normal(sites, theta, scales)
        step, density = _propose(normal.root, _VIDEO_POINTS, rng)
        u = normal.mean + step
        step, inner_density = _propose(normal.question_root, _VIDEO_POINTS * _QUESTION_POINTS, rng)
        w = (normal.shift + normal.pull @ u[self.owner]).repeat(_QUESTION_POINTS, axis=2) + step
        upper = (self.x @ theta)[:, None] + ((self.z * scales)[:, None, self.v] @ u[self.video])[:, 0]
        logits = self.to_rows @ (w * scales[self.q, None]).astype(np.float32).reshape(-1, w.shape[2])
        logits += upper.astype(np.float32).repeat(_QUESTION_POINTS, axis=1)
        softplus = np.log1p(np.exp(logits.clip(-_SURE, _SURE, out=logits)))
        inner = self.sum_right @ logits - self.sum_asked @ softplus
        inner = (inner - (w**2).sum(axis=1) / 2 - inner_density).reshape(len(w), _VIDEO_POINTS, -1)
        outer = np.add.reduceat(_log_mean(inner), self.first_question) - (u**2).sum(axis=1) / 2 - density
        return self.constant + _log_mean(outer)


def _propose(root: Array, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """Antithetic steps from Student's t, (groups, k, count), and their log density plus k/2·log 2π."""
    groups, k, _ = root.shape
    half = rng.standard_normal((groups, k, count // 2))
    half /= np.sqrt(rng.chisquare(_DEGREES, (groups, 1, count // 2)) / _DEGREES)
    unit = np.stack([half, -half], axis=3).reshape(groups, k, count)
    constant = gammaln((_DEGREES + k) / 2) - gammaln(_DEGREES / 2) - k / 2 * np.log(_DEGREES / 2)
    density = constant - (_DEGREES + k) / 2 * np.log1p((unit**2).sum(axis=1) / _DEGREES)
    return root @ unit, density - np.log(np.diagonal(root, axis1=1, axis2=2)).sum(axis=1, keepdims=True)


def _log_mean(values: Array) -> Array:
    top = values.max(axis=-1)
    return top + np.log(np.exp(values - top[..., None]).mean(axis=-1))
