"""A bootstrap and a posterior are both draws of the law's five coefficients."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from bayeslaw.core.law import TERMS, Array
from bayeslaw.errors import InputError

METHODS = ("wls-cell", "wls-video", "hierarchical")

Quantity = Callable[[Array], Array]  # of coefficients whose last axis follows TERMS


@dataclass(frozen=True, eq=False)
class Value:
    """A quantity's estimate and draws. The draws' first axis is the draw; NaN marks a failed resample."""

    estimate: Array
    draws: Array

    def __sub__(self, other: "Value") -> "Value":
        return Value(self.estimate - other.estimate, self.draws - other.draws)

    def interval(self, level: float) -> tuple[Array, Array]:
        """The equal-tailed interval."""
        lower, upper = quantiles(self.draws, tails(level))
        return lower, upper

    def row(self, level: float) -> dict[str, float]:
        lower, upper = self.interval(level)
        return {"estimate": float(self.estimate), "lower": float(lower), "upper": float(upper)}

    @property
    def p_positive(self) -> float:
        """The share of draws above zero, with ties counting half."""
        draws = self.draws[~np.isnan(self.draws)]
        return float((np.sign(draws).mean() + 1) / 2) if len(draws) else np.nan


@dataclass(frozen=True, eq=False)
class Draws:
    """What one method says about one configuration. `Draws(note=why)` says that it says nothing.

    Attributes:
        values: (draws, 5). Empty when there is no interval.
        point: The estimate. None for a posterior, whose estimate of each quantity is its median.
        partner: For a posterior, the model-free draws under the same video weights.
        note: What a reader of these numbers must know.
    """

    values: Array = field(default_factory=lambda: np.empty((0, len(TERMS))))
    point: Array | None = None
    partner: Array | None = None
    note: str = ""

    @property
    def estimable(self) -> bool:
        return self.point is not None or len(self.values) > 0

    def of(self, quantity: Quantity) -> Value:
        """A quantity's value. Its draws are ordered so that they pair with another configuration's."""
        draws = quantity(self.values)
        estimate = quantiles(draws, [0.5])[0] if self.point is None else quantity(self.point)
        if self.partner is not None:
            # Separate fits have independent noise. Taking the ranks of the model-free draws gives them
            # the dependence that shared videos and questions create, and changes no interval of their own.
            ranks = np.argsort(np.argsort(quantity(self.partner), axis=0, kind="stable"), axis=0)
            draws = np.take_along_axis(np.sort(draws, axis=0), ranks, axis=0)
        return Value(estimate, draws)


def tails(level: float) -> list[float]:
    if not 0 < level < 1:
        raise InputError(f"level is {level!r}; it takes a probability such as 0.95")
    return [(1 - level) / 2, (1 + level) / 2]


def quantiles(draws: Array, probabilities: list[float]) -> Array:
    """Quantiles along the first axis, without failed resamples; NaN when nothing is left."""
    draws = draws[~np.isnan(draws).any(axis=tuple(range(1, draws.ndim)))]
    if not len(draws):
        return np.full((len(probabilities), *draws.shape[1:]), np.nan)
    return np.quantile(draws, probabilities, axis=0, method="nearest" if np.isinf(draws).any() else "linear")
