"""Random weights on videos and cells, made so that configurations share them."""

import hashlib
import zlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from bayeslaw.core.law import Array
from bayeslaw.core.pooled import by_group
from bayeslaw.core.streams import stream

RESAMPLES = 1000  # as in the paper
WEIGHTINGS = 4000  # twenty draws lie beyond each bound of a 99% interval
LEAST_DEGREES = 2  # below this, Student's t has tails that no one could use
_MOST_WEIGHTED = 4096  # videos with weights of their own, at 16 kB each; enough to pair a gap within 1%
_FOR_CORRELATIONS = 1000  # draws: they fix each correlation within 0.03
_AT_ONCE = 500  # values, so that thousands of pairs need no more memory than a few
_RESAMPLES_AT_ONCE = 50  # a product with all the counts would first copy them to eight times their size


def reweighted(videos: Sequence[str], shifts: Array, seed: int) -> Array:
    """Σ (g − 1)·shift over the videos, for each of many sets of Bayesian-bootstrap weights g with mean 1.

    Before it is normalised, a video's weight depends only on the seed, the draw and the video's id.
    """
    if len(videos) > _MOST_WEIGHTED:  # videos then share weights at random, which changes no variance
        group = np.array([zlib.crc32(video.encode()) % _MOST_WEIGHTED for video in videos])
        used, group = np.unique(group, return_inverse=True)
        videos, shifts = [str(number) for number in used], by_group(shifts, group)
    return _excess_weights(tuple(videos), seed) @ shifts.astype(np.float32)


@lru_cache(maxsize=1)  # configurations and budgets ask for the same weights one after another
def _excess_weights(videos: tuple[str, ...], seed: int) -> Array:
    weights = np.stack([_weights(video, seed) for video in videos])
    weights /= weights.mean(axis=0, dtype=float).astype(np.float32)
    weights -= 1
    return weights.T


@lru_cache(maxsize=_MOST_WEIGHTED)  # subgroups ask for the same videos again
def _weights(video: str, seed: int) -> Array:
    key = int.from_bytes(hashlib.blake2b(f"{seed}:{video}".encode(), digest_size=16).digest())
    return np.random.default_rng(key).standard_exponential(WEIGHTINGS, dtype=np.float32)


@lru_cache(maxsize=256)
def student_scales(degrees: float, count: int, seed: int) -> Array:
    """Factors that turn normal draws into Student's t. Draw k has the same rank at any degrees of freedom."""
    # The quantiles of log(χ² ÷ degrees), from its density. SciPy has them, but is slow to import.
    logs = np.linspace(-20, 7, 20_000) * np.sqrt(2 / degrees)
    density = np.exp(degrees / 2 * (logs - np.expm1(logs)))
    below = (density.cumsum() - density / 2) / density.sum()
    ranks = stream(seed, "student").permutation(count)
    return np.exp(-np.interp(1 - (ranks + 0.5) / count, below, logs) / 2)


def widening(effective_videos: float) -> float:
    """Student's t over the normal, at 95%: the spread between videos is itself estimated from them."""
    from scipy.special import ndtri, stdtrit  # slow to import, and the paper's estimator has no use for it

    return float(stdtrit(max(effective_videos - 1, LEAST_DEGREES), 0.975) / ndtri(0.975))


@lru_cache(maxsize=2)  # every budget asks for those of the questions, then of the videos
def bootstrap(count: int, seed: int) -> Array:
    """How often each of `count` units is drawn, (resamples, count). The same units get the same counts."""
    rng = np.random.default_rng([seed, count])  # unnamed, so that the paper's intervals never move
    counts = np.empty((RESAMPLES, count), dtype=np.uint8)
    for row in counts:
        row[:] = np.bincount(rng.integers(count, size=count), minlength=count)
    counts.flags.writeable = False
    return counts


def resampled_sums(values: Array, seed: int) -> Array:
    """The sum of a matrix's rows in each bootstrap resample of them."""
    counts = bootstrap(len(values), seed)
    return np.vstack([some @ values for some in np.split(counts, RESAMPLES // _RESAMPLES_AT_ONCE)])


def stretches(draws: Sequence[Array], degrees: Array, level: float, seed: int) -> Array:
    """For each value's paired draws, the factor by which its own interval widens.

    It comes from the greatest of normal errors that are correlated as the values are, so it rests on no far
    tail of any draws. Each value's spread is estimated on its own, so that bound is turned into Student's.
    """
    from scipy.special import ndtr, stdtrit  # slow to import

    count = min(_FOR_CORRELATIONS, *map(len, draws))
    errors = np.column_stack([each[:count] for each in draws]).astype(np.float32)
    errors = np.nan_to_num(errors - np.nanmean(errors, axis=0))
    errors /= np.linalg.norm(errors, axis=0).clip(1e-30)
    errors = np.linalg.qr(errors, mode="r") if len(draws) < count else errors  # the same correlations, sooner
    normal = stream(seed, "joint").standard_normal((WEIGHTINGS, len(errors)), np.float32)
    parts = np.array_split(errors, -(-len(draws) // _AT_ONCE), axis=1)
    greatest = np.max([np.abs(normal @ part).max(axis=1) for part in parts], axis=0)
    degrees, single = degrees.clip(LEAST_DEGREES, 1e6), (1 + level) / 2
    joint = max(float(ndtr(float(np.quantile(greatest, level)))), single) if len(draws) > 1 else single
    return stdtrit(degrees, joint) / stdtrit(degrees, single)


def fingerprint(*arrays: Array) -> int:
    """A number that equal arrays share. As part of a stream, it gives an exact copy the same noise."""
    digest = hashlib.blake2b(digest_size=16)
    for array in arrays:
        digest.update(np.ascontiguousarray(array, dtype=float).tobytes())
    return int.from_bytes(digest.digest())
