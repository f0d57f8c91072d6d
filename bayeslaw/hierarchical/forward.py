"""The built-in model's chances from draws of its free variables, a few draws at a time."""

from collections.abc import Iterator, Mapping

import numpy as np

from bayeslaw.core.law import Array, expit
from bayeslaw.hierarchical.structure import Structure

type Variables = Mapping[str, Array]  # with chains end to end along the first axis

# A piece should stay in the processor's cache, but hold enough draws for loops along them to pay.
_VALUES_AT_ONCE, _LEAST_DRAWS = 2**18, 16
_PROBITS = ((0.252202, 0.907931), (0.585225, 0.577787), (0.162573, 0.364038))  # weights and slopes


def count(variables: Variables) -> int:
    return len(next(iter(variables.values())))


def pieces(
    structure: Structure, variables: Variables, chosen: Array | None = None
) -> Iterator[dict[str, Array]]:
    """All of the draws, or those `chosen`."""
    step = _LEAST_DRAWS * max(1, _VALUES_AT_ONCE // _LEAST_DRAWS // len(structure.sample.rows))
    for start in range(0, count(variables) if chosen is None else len(chosen), step):
        some = slice(start, start + step) if chosen is None else chosen[start : start + step]
        yield {name: values[some] for name, values in variables.items()}


def prior(structure: Structure, draws: int, rng: np.random.Generator) -> dict[str, Array]:
    """θ and the scales from their priors."""
    normal = {name: rng.normal(mean, sd, (draws, len(sd))) for name, (mean, sd) in structure.priors.items()}
    return {name: values if name == "conditional" else np.abs(values) for name, values in normal.items()}


def new_effects(structure: Structure, draws: int, rng: np.random.Generator) -> dict[str, Array]:
    """The effects of new videos, with new questions, in units of their scales."""
    effects = {}
    for level, terms in structure.effects.items():
        shape = structure.groups[level].max() + 1, len(terms), draws
        effects[f"z_{level}"] = rng.standard_normal(shape, np.float32).transpose(2, 0, 1)
    return effects


def chances(
    structure: Structure,
    variables: Variables,
    chosen: Array | None = None,
    new: np.random.Generator | None = None,
) -> Iterator[Array]:
    """Every row's chance in single precision, as (rows, a few draws). `new` draws new videos for each."""
    predict = structure.predictor(np.float32)
    for piece in pieces(structure, variables, chosen):
        yield expit(predict(piece | (new_effects(structure, count(piece), new) if new else {})))


def averaged_chances(structure: Structure, parameters: Variables, rows: Array) -> Iterator[Array]:
    """Some rows' chances over new videos and questions, as (a few draws, rows), from θ and the scales."""
    varying = [term for terms in structure.effects.values() for term in terms]
    x, z = np.vsplit(structure.matrix(structure.terms + varying)[rows].T, [len(structure.terms)])
    x, squares = np.ascontiguousarray(x, np.float32), np.ascontiguousarray(z**2, np.float32)
    for piece in pieces(structure, parameters):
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
