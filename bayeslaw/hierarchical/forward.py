"""Chances, replicated answers and log-likelihoods from draws of the free variables, a few at a time."""

from collections.abc import Iterator, Mapping

import numpy as np
import xarray as xr
from scipy.special import gammaln

from bayeslaw.core.law import Array, logit
from bayeslaw.hierarchical import sampling
from bayeslaw.hierarchical.structure import Structure

# A piece should stay in the processor's cache, but hold enough draws for loops along them to pay.
_VALUES_AT_ONCE, _LEAST_DRAWS = 2**18, 16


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


def answers(chance: Array, trials: Array, rng: np.random.Generator) -> Array:
    """Right answers, given chances of shape (rows, draws)."""
    if trials.max() == 1:
        return rng.random(chance.shape, np.float32) < chance
    return rng.binomial(trials[:, None], chance)


def replicate(
    structure: Structure, variables: Mapping[str, Array], new_videos: bool, rng: np.random.Generator
) -> Array:
    """Right answers, (draws, rows), for these videos or for new ones."""
    trials, found = structure.sample.trials, chances(structure, variables, new_videos, rng)
    return np.concatenate([answers(chance, trials, rng).T.astype(np.int32) for chance in found])


def log_ways(correct: Array, trials: Array) -> Array:
    """The logarithm of the binomial coefficient."""
    return gammaln(trials + 1) - gammaln(correct + 1) - gammaln(trials - correct + 1)


def log_likelihood(structure: Structure, variables: Mapping[str, Array]) -> Array:
    """Each row's binomial log-likelihood, (draws, rows)."""
    correct, trials, predict = (
        structure.sample.correct,
        structure.sample.trials,
        structure.predictor(np.float64),
    )
    constant, values, start = log_ways(correct, trials), np.empty((count(variables), len(correct))), 0
    for piece in _pieces(structure, variables):
        logits = logit(piece["p"].astype(float)) if "p" in piece else predict(piece).T
        values[start : start + len(logits)] = constant + correct * logits - trials * np.logaddexp(0, logits)
        start += len(logits)
    return values
