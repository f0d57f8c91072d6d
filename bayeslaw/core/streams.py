"""Named random streams, so that no two uses of one seed share their numbers."""

import zlib

import numpy as np


def stream(seed: int, name: str, *parts: int) -> np.random.Generator:
    """The generator for one purpose. `parts` tell apart its uses, such as folds or runs."""
    return np.random.default_rng([seed, zlib.crc32(name.encode()), *parts])
