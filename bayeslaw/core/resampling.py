"""Random weights on videos and cells, made so that configurations share them."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from bayeslaw.core.law import Array

RESAMPLES = 1000


def dirichlet(videos: Sequence[str], draws: int, seed: int) -> Array:
    """Bayesian-bootstrap weights with mean 1, (draws, videos).

    Before it is normalised, a video's weight depends only on the seed, the draw and the video's id.
    """
    return _dirichlet(tuple(videos), draws, seed)


@lru_cache(maxsize=1)  # configurations and budgets ask for the same weights one after another
def _dirichlet(videos: tuple[str, ...], draws: int, seed: int) -> Array:
    weights = np.empty((len(videos), draws), dtype=np.float32)
    for row, video in zip(weights, videos, strict=True):
        key = int.from_bytes(hashlib.blake2b(f"{seed}:{video}".encode(), digest_size=16).digest())
        np.random.default_rng(key).standard_exponential(dtype=np.float32, out=row)
    weights /= weights.mean(axis=0, dtype=float)
    weights.flags.writeable = False
    return weights.T


def widening(effective_videos: float) -> float:
    """Student's t over the normal, at 95%: the spread between videos is itself estimated from them."""
    from scipy.special import ndtri, stdtrit  # slow to import, and the paper's estimator has no use for it

    return float(stdtrit(max(effective_videos - 1, 2), 0.975) / ndtri(0.975))


@lru_cache(maxsize=2)  # every budget asks for those of the questions, then of the videos
def bootstrap(count: int, seed: int) -> Array:
    """How often each of `count` units is drawn, (resamples, count). The same units get the same counts."""
    rng = np.random.default_rng([seed, count])
    counts = np.empty((RESAMPLES, count), dtype=np.uint8)
    for row in counts:
        row[:] = np.bincount(rng.integers(count, size=count), minlength=count)
    counts.flags.writeable = False
    return counts


def noise(correct: Array, shape: tuple[int, ...], seed: int) -> Array:
    """Standard normal noise that an exact copy of these answers shares, and that nothing else does."""
    key = int.from_bytes(hashlib.blake2b(correct.astype(float).tobytes(), digest_size=16).digest())
    return np.random.default_rng([seed, key]).standard_normal(shape)
