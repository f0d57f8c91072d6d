"""What can answer a simulated question, and the checks on its values."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial

import numpy as np
from scipy.special import ndtr, ndtri

from bayeslaw.core import arguments, law
from bayeslaw.core.grouping import levels
from bayeslaw.core.law import Array
from bayeslaw.design.sample import Sample
from bayeslaw.errors import InputError, NotEstimableError

_STEPS = 50  # of Newton's method, which needs under ten where there is a solution
_SETTLED = 1e-9  # in log-odds
_SINGULAR = 1e13  # a condition number at which float64 keeps three digits


@dataclass(frozen=True, eq=False)
class Chances:
    """Each row's chance of a right answer: `expected` over all videos, or `given` unit effects."""

    expected: Array
    given: Callable[[Array], Array]  # of (video and question, rows, effects)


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

    def chances(self, sample: Sample) -> Chances:
        coefficients = np.array([self.c or 0, self.a, self.beta, self.e, self.delta]) * sample.form.mask
        x, target = sample.x, law.columns(*(sample.centred + sample.centres).T) @ coefficients
        if self.c is None:
            target += law.logit(self.accuracy) - law.columns(*sample.centres) @ coefficients
        if self.bend and levels(sample.rows["budget"].to_numpy()).max() >= 2:
            square = sample.centred[:, 0] ** 2
            target = solve(x, sample.trials, target, np.zeros(len(x)), self.bend * square)[1]
            x = np.column_stack([x, square])
        return self._matching(sample, x, target, sample.centred)

    def _matching(self, sample: Sample, x: Array, target: Array, centred: Array) -> Chances:
        """Those whose pooled logistic fit on `x` is that of the log-odds `target`."""
        z = law.columns(*centred.T)[:, :4] * sample.form.mask[:4]
        if sample.form.distance_is_length:
            z[:, 2:] = 0  # a video has one length, so it has no slope in it
        loadings = np.stack([z * self.sd_video, z * self.sd_question])
        expected, logits = solve(x, sample.trials, target, np.sqrt((loadings**2).sum(axis=(0, 2))))
        return Chances(expected, partial(self._given, logits, loadings))

    def _given(self, logits: Array, loadings: Array, effects: Array) -> Array:
        return law.expit(logits + (loadings * effects).sum(axis=(0, 2)))


def solve(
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


@dataclass(frozen=True)
class Memory:
    """A process for `simulate` and `plan` with no logit law inside.

    A question is known without the video, or needs enough frames and is forgotten past some distance.
    Otherwise the model guesses. All three vary by video and by question.

    Args:
        known: The share of questions that need no video.
        need: The typical budget needed, in decades above the design's mean log budget.
        horizon: The typical distance at which evidence is lost, in decades above the mean log distance.
        guess, best: The chance of a right answer when guessing, and when the model has what it needs.
        sd_video, sd_question: Spread of being known (a probit), of the need and of the horizon.

    Example:
        >>> bl.simulate({"A": bl.Memory(known=0.4)}, "mlvu").results.configs
        ['A']
    """

    known: float = 0.2
    need: float = 0.0
    horizon: float = 0.8
    guess: float = 0.25
    best: float = 0.97
    sd_video: tuple[float, float, float] = (0.5, 0.3, 0.4)
    sd_question: tuple[float, float, float] = (1.0, 0.6, 0.8)

    def chances(self, sample: Sample) -> Chances:
        b, d, _ = sample.centred.T
        sds = np.array([self.sd_video, self.sd_question])
        softness = np.array([1e-6, 0.15, 0.3])  # a question is known or it is not
        total = np.sqrt((sds**2).sum(axis=0) + softness**2)
        margins = np.column_stack(
            [np.full(len(b), ndtri(self.known) * total[0]), b - self.need, self.horizon - d]
        )
        given = partial(self._given, margins / softness, sds / softness)
        return Chances(self._combine(margins / total), given)

    def _given(self, margins: Array, sds: Array, effects: Array) -> Array:
        return self._combine(margins + (effects[..., :3] * sds[:, None]).sum(axis=0))

    def _combine(self, probits: Array) -> Array:
        known, seen, kept = ndtr(probits).T
        return self.guess + (self.best - self.guess) * (known + (1 - known) * seen * kept)


Process = Logit | Memory


@dataclass(frozen=True)
class NearCopy:
    """A process for `simulate`: a rerun of an earlier configuration, with its video and question effects.

    Args:
        of: The earlier configuration's name.
        changed: The share of questions that is answered anew. The rest keep their answers.
        process: What answers those questions. The default is the earlier configuration's process.

    Example:
        >>> configs = {"A": bl.Logit(), "rerun": bl.NearCopy("A", changed=0)}
        >>> bl.simulate(configs, "mlvu").results.table.groupby("config")["correct"].sum().nunique()
        1
    """

    of: str
    changed: float = 0.1
    process: Process | None = None


def checked(process: Process, name: str = "a process") -> Process:
    if not isinstance(process, Logit | Memory):
        raise InputError(f"{name} is {process!r}; it takes a bayeslaw.Logit or a bayeslaw.Memory")
    for field in fields(Logit if isinstance(process, Logit) else Memory):
        value = getattr(process, field.name)
        if isinstance(field.default, tuple):
            if np.shape(value) != np.shape(field.default):
                raise InputError(f"{field.name} is {value!r}; it takes {len(field.default)} numbers")
            for scale in value:
                arguments.number(scale, f"a scale in {field.name}", 0)
        elif field.name == "accuracy":
            arguments.share(value, "accuracy", "a share above 0 and below 1")
        elif field.name in ("known", "guess", "best"):
            arguments.number(value, field.name, 0, 1)
        elif value is not field.default:
            arguments.number(value, field.name)
    if isinstance(process, Logit) and process.c is not None and process.accuracy != Logit.accuracy:
        raise InputError("c and accuracy both set the intercept; give one of them")
    return process
