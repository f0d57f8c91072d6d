"""The pieces that several checks share."""

import numpy as np

from bayeslaw.core import wording
from bayeslaw.core.law import Array, quantity
from bayeslaw.fits.fit import Fit

SLOPES = ("alpha", "a", "e")
# "accuracy" is the law's; "curve" is the answers' own, and "accuracy by distance" the curve at a distance.
EVERYTHING = (*SLOPES, "beta", "delta", "accuracy", "accuracy by distance", "curve")
LEVEL = 0.95
# A study runs a dozen checks on each of many configurations, so 0.05 would bury the real warnings.
SURPRISING = 0.02


def adjusted(z: Array, families: Array) -> Array:
    """Each observed statistic's p-value, allowing for all the others.

    `z` is (1 + replicates, statistics), with the observed row first. Each statistic is ranked against the
    replicates' most extreme one. Taking off the log of a family's size gives families about equal say,
    so that fifty cells do not drown a single share.
    """
    _, family, sizes = np.unique(families, return_inverse=True, return_counts=True)
    surprise = z**2 / 2 - np.log(sizes[family])
    return (surprise.max(axis=1)[:, None] >= surprise[0] - 1e-9).mean(axis=0)


def grouped(fit: Fit, axis: str) -> tuple[Array, Array]:
    """Each row's budget level or distance tier, as in the paper's cells, and each one's mean value."""
    occupied = np.unique(fit.cells.places[("budget", "distance").index(axis)], return_inverse=True)[1]
    group, trials = occupied[fit.cells.of_row], fit.sample.trials
    return group, np.bincount(group, fit.sample.rows[axis] * trials) / np.bincount(group, trials)


def where(fit: Fit, budget: float = np.nan, distance: float = np.nan) -> str:
    """Such as "at 64 frames and 900 s"."""
    parts = [] if np.isnan(budget) else [wording.budgets([budget], fit.form.unit)]
    if not np.isnan(distance):
        parts.append(f"{wording.amount(distance)} s")
    return f"at {' and '.join(parts)}"


def reported(fit: Fit) -> list[tuple[str, float]]:
    """The quantities that conclusions rest on, each with its distance: α, then a and e."""
    if "e" in fit.form.terms:
        return [*(("alpha", d) for d in fit.sample.default_distances), ("a", np.nan), ("e", np.nan)]
    return [("alpha", np.nan)] if "a" in fit.form.terms else []


def values_of(fit: Fit, coefficients: Array) -> Array:
    """The `reported` quantities along a last axis, in place of the law's five coefficients."""
    return np.stack([quantity(*each)(coefficients) for each in reported(fit)], axis=-1)


def named(name: str, distance: float) -> str:
    return f"α{wording.at_distance(distance)}" if name == "alpha" else name
