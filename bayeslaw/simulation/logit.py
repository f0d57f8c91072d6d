"""Answers from a hierarchical logit model whose population law is given."""

from dataclasses import dataclass

import numpy as np

from bayeslaw.core import law
from bayeslaw.core.grouping import levels
from bayeslaw.core.law import Array
from bayeslaw.design.sample import Sample
from bayeslaw.errors import NotEstimableError

_STEPS = 50  # of Newton's method, which needs under ten where there is a solution
_SETTLED = 1e-9  # in log-odds
_SINGULAR = 1e13  # a condition number at which float64 keeps three digits


@dataclass(frozen=True, eq=False)
class LogitChances:
    """Each row's chance of a right answer: `expected` over all videos, or `given` unit effects."""

    expected: Array
    logits: Array
    loadings: Array  # (video and question, rows, effects)

    def given(self, effects: Array) -> Array:
        return law.expit(self.logits + (self.loadings * effects).sum(axis=(0, 2)))

    @classmethod
    def matching(cls, x: Array, trials: Array, target: Array, loadings: Array) -> "LogitChances":
        """Those whose pooled logistic fit on `x` is that of the log-odds `target`."""
        return cls(*_solve(x, trials, target, np.sqrt((loadings**2).sum(axis=(0, 2)))), loadings)


@dataclass(frozen=True)
class Logit:
    """A process for `simulate` and `plan`: answers follow the law, and videos and questions differ.

    Args:
        a, beta, e, delta: The population law. A design with one distance has no use for `beta` and `e`,
            nor one with one length for `delta`.
        c: Its intercept. When None, it is set so that the law gives `accuracy` at the design's centre.
        accuracy: A share between 0 and 1.
        sd_video, sd_question: How much videos and questions differ, in log-odds: the scales of the intercept
            and of the slopes in log budget, log distance and their product.
        bend: Curves the population's log-odds by this times the square of the centred log budget. A negative
            value gives accuracy that rises and then falls, with its peak about α / (2·|bend|) decades above
            the middle budget. The law above remains the best straight one. It needs three budgets.

    Example:
        >>> peaked = bl.Logit(a=0.2, e=0, bend=-1.5)
        >>> bl.simulate({"A": peaked}, "mlvu").truth["a"].round(2).item()
        0.2
    """

    a: float = 1.2
    beta: float = -0.5
    e: float = -0.2
    delta: float = -0.1
    c: float | None = None
    accuracy: float = 0.5
    sd_video: tuple[float, float, float, float] = (0.6, 0.4, 0.2, 0.15)
    sd_question: tuple[float, float, float, float] = (1.5, 0.8, 0.4, 0.3)
    bend: float = 0.0

    def chances(self, sample: Sample) -> LogitChances:
        x, target = sample.x, self._straight(sample)
        if self.bend and levels(sample.rows["budget"].to_numpy()).max() >= 2:
            square = sample.centred[:, 0] ** 2
            target = bent(x, sample.trials, target, self.bend * square)
            x = np.column_stack([x, square])
        return LogitChances.matching(x, sample.trials, target, self._loadings(sample))

    def _straight(self, sample: Sample) -> Array:
        """The law's log-odds at each row."""
        coefficients = np.array([self.c or 0, self.a, self.beta, self.e, self.delta]) * sample.form.mask
        logits = law.columns(*(sample.centred + sample.centres).T) @ coefficients
        if self.c is None:
            logits += law.logit(self.accuracy) - law.columns(*sample.centres) @ coefficients
        return logits

    def _loadings(self, sample: Sample) -> Array:
        z = law.columns(*sample.centred.T)[:, :4] * sample.form.mask[:4]
        if sample.form.distance_is_length:
            z[:, 2:] = 0  # a video has one length, so it has no slope in it
        return np.stack([z * self.sd_video, z * self.sd_question])


def bent(x: Array, trials: Array, straight: Array, offsets: Array) -> Array:
    """Log-odds x·θ + offsets whose pooled logistic fit on `x` is that of the log-odds `straight`."""
    return _solve(x, trials, straight, np.zeros(len(x)), offsets)[1]


def _solve(
    x: Array, trials: Array, target: Array, sd: Array, offset: Array | float = 0.0
) -> tuple[Array, Array]:
    """Log-odds x·θ + offset whose chances, averaged over normal effects, have the pooled fit of `target`.

    Returns those averages and the log-odds.
    """
    # The trapezoid rule, whose error is below 1e-6 while nodes are under 1.4 log-odds apart.
    nodes = np.linspace(-6, 6, int(np.clip(9 * sd.max(), 25, 500)))
    spread, weights = sd[:, None] * nodes, np.exp(-(nodes**2) / 2)
    weights /= weights.sum()
    theta = np.zeros(x.shape[1])
    if np.any(offset):  # from zero, Newton's method overshoots a strong bend
        theta = np.linalg.lstsq(x, target - offset)[0]
    for _ in range(_STEPS):
        logits = x @ theta + offset
        p = law.expit(logits[:, None] + spread)
        slope = trials * ((p * (1 - p)) @ weights)
        information = x.T @ (x * slope[:, None])
        if slope.max() < _SETTLED or np.linalg.cond(information) > _SINGULAR:
            break
        step = np.linalg.solve(information, x.T @ (trials * (law.expit(target) - p @ weights)))
        if np.abs(step).max() < _SETTLED:
            return p @ weights, logits
        theta += step
    raise NotEstimableError("nearly every answer would be the same under this process")
