"""How far intervals must stretch to hold all at once."""

from collections.abc import Sequence

import numpy as np

from bayeslaw.core.law import Array
from bayeslaw.core.resampling import LEAST_DEGREES, WEIGHTINGS
from bayeslaw.core.streams import stream

_FOR_CORRELATIONS = 1000  # draws: they fix each correlation within 0.03
_AT_ONCE = 500  # values, so that thousands of pairs need no more memory than a few


def stretches(draws: Sequence[Array], degrees: Array, level: float, seed: int) -> Array:
    """For each value's paired draws, the factor by which its own interval widens.

    It comes from the greatest of normal errors that are correlated as the values are, so it rests on no far
    tail of any draws. Each value's spread is estimated on its own, so that bound is turned into Student's.
    """
    from scipy.special import ndtr, stdtrit  # slow to import

    count = min(_FOR_CORRELATIONS, *map(len, draws))
    errors = np.column_stack([own[:count] for own in draws]).astype(np.float32)
    errors = np.nan_to_num(errors - np.nanmean(errors, axis=0))
    errors /= np.linalg.norm(errors, axis=0).clip(1e-30)
    normal = stream(seed, "joint").standard_normal((WEIGHTINGS, count), np.float32)
    parts = np.array_split(errors, -(-len(draws) // _AT_ONCE), axis=1)
    greatest = np.max([np.abs(normal @ part).max(axis=1) for part in parts], axis=0)
    degrees, single = degrees.clip(LEAST_DEGREES, 1e6), (1 + level) / 2
    joint = max(float(ndtr(float(np.quantile(greatest, level)))), single) if len(draws) > 1 else single
    return stdtrit(degrees, joint) / stdtrit(degrees, single)
