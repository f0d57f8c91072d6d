"""Chances, replicated answers and log-likelihoods from draws of the free variables, a few at a time."""

from collections.abc import Iterator, Mapping

import numpy as np
import xarray as xr

from bayeslaw.core import outcome
from bayeslaw.core.law import Array, logit
from bayeslaw.hierarchical import sampling
from bayeslaw.hierarchical.structure import Structure

# A piece should stay in the processor's cache, but hold enough draws for loops along them to pay.
_VALUES_AT_ONCE, _LEAST_DRAWS = 2**18, 16
_PROBITS = ((0.252202, 0.907931), (0.585225, 0.577787), (0.162573, 0.364038))  # weights and slopes


def stacked(structure: Structure, dataset: xr.Dataset) -> dict[str, Array]:
    """The model's free variables with chains end to end; of a user's own model, just `p`."""
    return sampling.stacked(dataset, ["p"] if "p" in dataset else structure.dims)


def count(variables: Mapping[str, Array]) -> int:
    return len(next(iter(variables.values())))


def _pieces(
    structure: Structure, variables: Mapping[str, Array], chosen: Array | None = None
) -> Iterator[dict[str, Array]]:
    step = _LEAST_DRAWS * max(1, _VALUES_AT_ONCE // _LEAST_DRAWS // len(structure.sample.rows))
    for start in range(0, count(variables) if chosen is None else len(chosen), step):
        own = slice(start, start + step) if chosen is None else chosen[start : start + step]
        yield {name: values[own] for name, values in variables.items()}


def prior(structure: Structure, draws: int, rng: np.random.Generator) -> dict[str, Array]:
    """θ and the scales from their priors."""
    found = {name: rng.normal(mean, sd, (draws, len(sd))) for name, (mean, sd) in structure.priors.items()}
    return {name: values if name == "conditional" else np.abs(values) for name, values in found.items()}


def new_effects(structure: Structure, draws: int, rng: np.random.Generator) -> dict[str, Array]:
    """The effects of new videos, with new questions, in units of their scales."""
    shapes = {
        level: (structure.groups[level].max() + 1, len(own), draws)
        for level, own in structure.effects.items()
    }
    return {
        f"z_{level}": rng.standard_normal(shape, np.float32).transpose(2, 0, 1)
        for level, shape in shapes.items()
    }


def chances(
    structure: Structure,
    variables: Mapping[str, Array],
    new_videos: bool = False,
    rng: np.random.Generator | None = None,
    chosen: Array | None = None,
) -> Iterator[Array]:
    """Every row's chance in single precision, as (rows, a few draws). New videos need `rng`.

    `chosen` numbers the draws to use; by default, all.
    """
    if "p" in variables:
        yield from (piece["p"].T.copy() for piece in _pieces(structure, variables, chosen))
        return
    predict = structure.predictor(np.float32)
    for piece in _pieces(structure, variables, chosen):
        if new_videos:
            assert rng is not None
            piece |= new_effects(structure, count(piece), rng)
        values = predict(piece)
        values *= 0.5  # the logistic function, in place
        np.tanh(values, out=values)
        values *= 0.5
        values += 0.5
        yield values


def averaged_chances(structure: Structure, variables: Mapping[str, Array], rows: Array) -> Iterator[Array]:
    """Some rows' chances over new videos and questions, as (a few draws, rows), from θ and the scales."""
    scaled = [(level, term) for level, terms in structure.effects.items() for term in terms]
    squares = structure.matrix([term for _, term in scaled]).reshape(len(structure.x), -1)[rows] ** 2
    x, squares = (np.ascontiguousarray(matrix.T, np.float32) for matrix in (structure.x[rows], squares))
    for piece in _pieces(structure, {name: variables[name] for name in structure.priors}):
        theta, scales = np.hsplit(np.hstack(list(piece.values()), dtype=np.float32), [len(x)])
        yield logistic_normal(theta @ x, scales**2 @ squares)


def logistic_normal(mean: Array, variance: Array) -> Array:
    """The mean of the logistic function over normal log-odds, within 0.0002 however wide they are.

    The logistic is nearly a mixture of three normal distribution functions, and each of those has an exact
    mean. Quadrature would need dozens of points at the variances of real questions.
    """
    chances = np.full_like(mean, 0.5)
    for weight, slope in _PROBITS:
        z = (mean / np.sqrt(variance + slope**-2)).clip(-6, 6)
        square = z * z
        # 2·Φ(z) − 1, several times as fast as by SciPy
        chances += weight / 2 * np.tanh(z * (0.797372 + square * (0.0371703 - 0.0003795 * square)))
    return chances


def replicate(
    structure: Structure, variables: Mapping[str, Array], new_videos: bool, rng: np.random.Generator
) -> Array:
    """Right answers, (draws, rows), for these videos or for new ones."""
    trials, found = structure.sample.trials, chances(structure, variables, new_videos, rng)
    return np.concatenate([outcome.draw(chance, trials, rng).T.astype(np.int32) for chance in found])


def log_likelihood(structure: Structure, variables: Mapping[str, Array]) -> Array:
    """Each row's log-likelihood, (draws, rows)."""
    sample, predict = structure.sample, structure.predictor(np.float64)
    logits = (
        logit(piece["p"].astype(float)) if "p" in piece else predict(piece).T
        for piece in _pieces(structure, variables)
    )
    return np.vstack([outcome.log_likelihood(some, sample.correct, sample.trials) for some in logits])
