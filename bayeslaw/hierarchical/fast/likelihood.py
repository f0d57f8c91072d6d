"""The binomial likelihood of a block of sixteen questions, and its gradient."""

from typing import Any, NamedTuple

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from bayeslaw.core.law import Array
from bayeslaw.hierarchical.fast.compiling import entry, inlined
from bayeslaw.hierarchical.fast.lanes import (
    exponent,
    floor,
    load,
    magnitude,
    spread,
    store,
    two_to,
    where_positive,
)

CORRECT, TRIALS, REGRESSORS = range(3)
Shape = tuple[int, int]  # of `Block.coefficient`; passed apart, so that it can be a constant


class Rows(NamedTuple):
    """The answers. A *strip* is one row of each question in a block; a lane with no row has no trials.

    A row's log-odds are its question's coefficients times their regressors, plus an offset: the
    coefficients of the strip's *cell*, such as its budget, times the offset's regressors.
    """

    strips: Array  # (strips, 2 + coefficients + offset regressors, LANES)
    first_strip: Array  # (blocks + 1,)
    cell: Array  # (strips,)


class Block(NamedTuple):
    """What the likelihood of one block reads and writes, besides its rows."""

    coefficient: Array  # (points, coefficients, LANES): the likelihood is taken at several points
    d_coefficient: Array
    value: Array  # (points, LANES)
    residual: Array  # (most strips in a block, points, LANES): correct − trials·p
    offset: Array  # (cells, offset regressors)
    d_offset: Array  # (cells, offset regressors, LANES), summed over the blocks so far


def _series(function: Any, degree: int) -> tuple:
    fitted = Chebyshev.interpolate(function, degree, domain=[0, 1])
    return tuple(fitted.convert(kind=Polynomial).coef[::-1].astype(np.float32))


# Library exp and log take one number at a time. On [0, 1] these are good to single precision.
_HALF_TO = _series(lambda x: 0.5**x, 5)
_LOG1P_OVER_X = _series(lambda x: np.log1p(x) / x, 8)
_LOG_2 = np.log(2)
_MOST_HALVINGS = 60  # smaller chances change nothing, and their products are slow subnormal numbers


@inlined
def _horner(series: tuple, x: Any) -> Any:
    value = spread(series[0])
    for k in range(1, len(series)):
        value = value * x + series[k]
    return value


@inlined
def exp_of_minus(x: Any) -> Any:
    halvings = x * (1 / _LOG_2)
    halvings = where_positive(_MOST_HALVINGS - halvings, halvings, _MOST_HALVINGS)
    whole = floor(halvings)
    return _horner(_HALF_TO, halvings - whole) * two_to(0 - whole)


@inlined
def _log1p(x: Any) -> Any:
    return x * _horner(_LOG1P_OVER_X, x)


@inlined
def log(x: Any) -> Any:
    whole = exponent(x)
    return whole * _LOG_2 + _log1p(x * two_to(0 - whole) - 1)


@inlined
def add(array: Array, index: Any, value: Any) -> None:
    store(array, index, load(array, index) + value)


@inlined
def block_likelihood(rows: Rows, b: int, block: Block, with_value: bool, shape: Shape) -> None:
    """Add each point's log-likelihood, less its constant, to `block.value`, and set its gradient."""
    strips, first, (points, count) = rows.strips, rows.first_strip[b], shape
    for r in range(first, rows.first_strip[b + 1]):
        cell, offset = rows.cell[r], spread(0)
        for j in range(block.offset.shape[1]):
            offset += load(strips, (r, REGRESSORS + count + j)) * block.offset[cell, j]
        correct, trials = load(strips, (r, CORRECT)), load(strips, (r, TRIALS))
        for m in range(points):
            logit = offset
            for j in range(count):
                logit += load(strips, (r, REGRESSORS + j)) * load(block.coefficient, (m, j))
            # Working from the less likely outcome keeps small chances exact.
            odds = exp_of_minus(magnitude(logit))
            unlikely = where_positive(logit, trials - correct, correct)
            shortfall = trials * odds / (1 + odds) - unlikely
            store(block.residual, (r - first, m), where_positive(logit, shortfall, 0 - shortfall))
            if with_value:
                add(block.value, m, 0 - unlikely * magnitude(logit) - trials * _log1p(odds))
    for m in range(points):
        for j in range(count):
            slope = spread(0)
            for r in range(first, rows.first_strip[b + 1]):
                slope += load(strips, (r, REGRESSORS + j)) * load(block.residual, (r - first, m))
            store(block.d_coefficient, (m, j), slope)


@inlined
def back_to_offsets(rows: Rows, b: int, block: Block, shares: Array, shape: Shape) -> None:
    """Add the block's gradient in the offsets, with each point counted by its share."""
    first, (points, count) = rows.first_strip[b], shape
    for r in range(first, rows.first_strip[b + 1]):
        residual = spread(0)
        for m in range(points):
            residual += load(shares, m) * load(block.residual, (r - first, m))
        for j in range(block.offset.shape[1]):
            add(block.d_offset, (rows.cell[r], j), load(rows.strips, (r, REGRESSORS + count + j)) * residual)


@entry
def likelihoods(rows: Rows, block: Block, coefficients: Array, values: Array, gradients: Array) -> None:
    """Every question's log-likelihood and gradient at a stack of (coefficients, blocks, LANES)."""
    points, count, blocks, _ = coefficients.shape
    for b in range(blocks):
        for m in range(points):
            store(block.value, m, spread(0))
            for j in range(count):
                store(block.coefficient, (m, j), load(coefficients, (m, j, b)))
        block_likelihood(rows, b, block, True, (points, count))
        for m in range(points):
            store(values, (m, b), load(block.value, m))
            for j in range(count):
                store(gradients, (m, j, b), load(block.d_coefficient, (m, j)))
