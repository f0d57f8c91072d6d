"""A bootstrap and a posterior are both draws of an estimand, such as the law's five coefficients."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from bayeslaw.core import arguments
from bayeslaw.core.law import TERMS, Array

METHODS = ("wls-cell", "wls-video", "posterior", "hierarchical")
MODEL_METHODS = METHODS[2:]  # these need the sampler
CLUSTERED = "clustered"  # the curve's only method
METHOD_NAMES = {
    CLUSTERED: "the answers' own",
    "wls-cell": "WLS, cell bootstrap",
    "wls-video": "WLS, video bootstrap",
    "posterior": "posterior",
    "hierarchical": "hierarchical",
}

Quantity = Callable[[Array], Array]  # of coefficients whose last axis follows TERMS


@dataclass(frozen=True, eq=False)
class Value:
    """A quantity's estimate and draws. The draws' first axis is the draw; NaN marks a failed resample."""

    estimate: Array
    draws: Array

    def __sub__(self, other: "Value") -> "Value":
        return Value(self.estimate - other.estimate, self.draws - other.draws)

    def __getitem__(self, index: Any) -> "Value":
        """One part of a quantity that has several, such as one budget of a curve."""
        return self.map(lambda values: values[..., index])

    def map(self, function: Quantity) -> "Value":
        return Value(np.asarray(function(self.estimate)), function(self.draws))

    @classmethod
    def stack(cls, values: Sequence["Value"]) -> "Value":
        """Several quantities along a last axis, over the draws that all of them have."""
        count = min(len(value.draws) for value in values)
        estimates, draws = [value.estimate for value in values], [value.draws[:count] for value in values]
        return cls(np.stack(estimates, axis=-1), np.stack(draws, axis=-1))

    @classmethod
    def mean(cls, values: Sequence["Value"]) -> "Value":
        return cls.stack(values).map(lambda stacked: stacked.mean(axis=-1))

    @classmethod
    def missing(cls, *shape: int) -> "Value":
        return cls(np.full(shape, np.nan), np.empty((0, *shape)))

    @property
    def known(self) -> bool:
        return not np.isnan(self.estimate).any()

    @property
    def sound(self) -> Array:
        """The draws without the failed resamples."""
        return _sound(self.draws)

    def widened(self, factor: float) -> "Value":
        if factor == 1:
            return self
        return Value(self.estimate, self.estimate + factor * (self.draws - self.estimate))

    def share(self, holds: Quantity) -> float:
        """The probability of a condition."""
        draws = self.sound
        return float(holds(draws).mean()) if len(draws) else np.nan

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
        return self.share(lambda draws: (np.sign(draws.round(9)) + 1) / 2)


@dataclass(frozen=True, eq=False)
class Draws:
    """What one method says about one estimand. `Draws(note=why)` says that it says nothing.

    Draw k of every configuration weights the videos alike, so their differences are paired.

    Attributes:
        values: (draws, the estimand's values). Empty when there is no interval.
        point: The estimate. None where the estimate of each quantity is its median.
        partner: For `values` that come from a sampler, and so cannot pair as they stand: draws that do.
            Within each chain, a quantity's values are put in the order of its values in these.
        note: What a reader of these numbers must know.
        chains: How many chains lie end to end in `values`.
    """

    values: Array = field(default_factory=lambda: np.empty((0, len(TERMS))))
    point: Array | None = None
    partner: Array | None = None
    note: str = ""
    chains: int = 1

    @property
    def estimable(self) -> bool:
        return self.point is not None or len(self.values) > 0

    def shuffled(self, rng: np.random.Generator) -> "Draws":
        """The same draws, paired with no others."""
        if self.partner is not None:
            return replace(self, partner=rng.permutation(self.partner))
        return replace(self, values=rng.permutation(self.values))

    def of(self, quantity: Quantity) -> Value:
        """A quantity's value. The draws must be `estimable`."""
        none = self.point is not None and not len(self.values)
        draws = quantity(np.empty((0, np.asarray(self.point).size)) if none else self.values)
        estimate = np.median(draws, axis=0) if self.point is None else quantity(self.point)
        if self.partner is not None:
            by_chain = (self.chains, -1, *draws.shape[1:])
            order = np.argsort(quantity(self.partner).reshape(by_chain), axis=1, kind="stable")
            paired = np.empty(order.shape)
            np.put_along_axis(paired, order, np.sort(draws.reshape(by_chain), axis=1), axis=1)
            draws = paired.reshape(draws.shape)
        return Value(np.asarray(estimate), draws)


def most_trusted(laws: Mapping[str, Draws]) -> str:
    """The last method that has an interval; failing that, the last with an estimate, or the last of all."""
    return max(
        set(laws) - {"posterior"},
        key=lambda name: (len(laws[name].values) > 0, laws[name].estimable, METHODS.index(name)),
    )


def tails(level: float) -> list[float]:
    level = arguments.share(level, "level", "a probability such as 0.95")
    return [(1 - level) / 2, (1 + level) / 2]


def _sound(draws: Array) -> Array:
    failed = np.isnan(draws).any(axis=tuple(range(1, draws.ndim)))
    return draws[~failed] if failed.any() else draws


def quantiles(draws: Array, probabilities: list[float]) -> Array:
    """Quantiles along the first axis, without failed resamples; NaN when nothing is left."""
    draws = _sound(draws)
    if not len(draws):
        return np.full((len(probabilities), *draws.shape[1:]), np.nan)
    return np.quantile(draws, probabilities, axis=0, method="nearest" if np.isinf(draws).any() else "linear")
