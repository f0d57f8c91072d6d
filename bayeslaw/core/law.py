"""The budget law, written once for every estimator.

    logit P(correct) = c + a·log B + β·log D + e·log B·log D + δ·log T        α(D) = a + e·log D

Logarithms are to base 10. Coefficients are arrays whose last axis follows `TERMS`, with zero for a term
that the fitted form lacks, so that one function serves an estimate and a stack of draws alike.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

TERMS = ("c", "a", "beta", "e", "delta")
QUANTITIES = ("alpha", *TERMS)
SAME = 1.01  # values within this ratio count as one: real lengths differ by rounding
PER_DOUBLING = float(np.log10(2))

_WRITTEN = {"c": "c", "a": "a·log B", "beta": "β·log D", "e": "e·log B·log D", "delta": "δ·log T"}


def expit(x: ArrayLike) -> Array:
    # SciPy has this, but importing it would double the start-up time of the paper's estimator.
    return 0.5 * (1 + np.tanh(np.multiply(x, 0.5)))


def logit(p: ArrayLike) -> Array:
    return np.log(p) - np.log1p(np.negative(p))


def logs(values: ArrayLike) -> Array:
    """Base-10 logarithms, with 0 for an unknown value, whose term is absent."""
    return np.nan_to_num(np.log10(np.asarray(values, dtype=float)), nan=0.0)


def columns(b: ArrayLike, d: ArrayLike, t: ArrayLike) -> Array:
    """The five regressors, from the logarithms of budget, distance and length."""
    return np.stack(np.broadcast_arrays(1.0, b, d, np.multiply(b, d), t), axis=-1)


def design(budget: ArrayLike, distance: ArrayLike = np.nan, length: ArrayLike = np.nan) -> Array:
    """The five regressors at the given budgets, distances and lengths."""
    return columns(logs(budget), logs(distance), logs(length))


def uncentring(b: float, d: float, t: float) -> Array:
    """The matrix M for which `centred @ M` gives the paper's coefficients, given the logs' centres."""
    matrix = np.eye(len(TERMS))
    matrix[1:, 0] = -b, -d, b * d, -t
    matrix[3, 1:3] = -d, -b
    return matrix


def alpha(coefficients: Array, distance: ArrayLike = np.nan) -> Array:
    """What ten times the frames buy, in log-odds, at a distance."""
    return coefficients @ (design(10, distance) - design(1, distance)).T


def quantity(name: str, distance: float = np.nan) -> Callable[[Array], Array]:
    """One of `QUANTITIES`, as a function of the coefficients."""
    return lambda laws: alpha(laws, distance) if name == "alpha" else laws[..., TERMS.index(name)]


def accuracy(
    coefficients: Array, budget: ArrayLike, distance: ArrayLike = np.nan, length: ArrayLike = np.nan
) -> Array:
    """The chance of a right answer."""
    return expit(coefficients @ design(budget, distance, length).T)


@dataclass(frozen=True)
class Form:
    """Which terms a configuration's law has, and the ranges over which it was observed."""

    unit: str
    ranges: Mapping[str, tuple[float, float]]  # of budget, distance and length; NaN when unknown
    absent: Mapping[str, str] = field(default_factory=dict)  # term: why it is left out
    distance_is_length: bool = False

    @property
    def terms(self) -> tuple[str, ...]:
        return tuple(term for term in TERMS if term not in self.absent)

    @property
    def mask(self) -> Array:
        return np.isin(TERMS, self.terms)

    def outside(self, name: str, value: ArrayLike) -> Array:
        """Whether a budget, distance or length lies beyond what was observed."""
        low, high = self.ranges[name]
        return np.less(value, low / SAME) | np.greater(value, high * SAME)

    def absence(self, name: str) -> str:
        """Why this law has no such quantity, or ""."""
        why = self.absent.get("a" if name == "alpha" else name)
        return f"not in the law: {why}" if why else ""

    def extrapolates(self, name: str, distance: float) -> bool:
        if name == "a":  # α at 1 s
            return "e" in self.terms and bool(self.outside("distance", 1))
        return name == "alpha" and bool(self.outside("distance", distance))

    def flatness(self, name: str, distance: float) -> str:
        """A note for an α that was asked for at a distance and does not depend on it."""
        asked = name == "alpha" and not np.isnan(distance)
        return "α = a at every distance in this law" if asked and "e" not in self.terms else ""

    def describe(self) -> str:
        remarks = []
        if self.unit != "fraction" and "a" in self.terms:
            remarks.append(f"B in {self.unit}")
        if self.distance_is_length and "beta" in self.terms:
            remarks.append("D = video length")
        formula = "logit P = " + " + ".join(_WRITTEN[term] for term in self.terms)
        return f"{formula} ({', '.join(remarks)})" if remarks else formula
