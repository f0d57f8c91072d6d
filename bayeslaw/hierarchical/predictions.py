"""What a posterior says about its rows, cut down to what estimands need. Any model can supply it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bayeslaw.core.law import Array
from bayeslaw.design.sample import Sample

# Draws of every row's chance only serve an average over videos, so many videos need few of them.
_KEPT_BY_VIDEO, _KEPT_BY_ROW, _LEAST_KEPT = 2**14, 2**20, 32


@dataclass(frozen=True, eq=False)
class Predictions:
    """A posterior's chances p for the rows of a sample.

    Attributes:
        columns: (rows, P). The regressors for which the model has a fixed term.
        scores: (draws, P). Σ (correct − trials·p)·columns in every draw, with chains end to end.
        variance: (rows,). The mean of p·(1 − p) over the draws.
        chances: (rows, a few draws). p in evenly spaced draws, to the half precision in which it is saved.
    """

    columns: Array
    scores: Array
    variance: Array
    chances: Array

    def __post_init__(self) -> None:
        # Sums over another order in memory would differ in their last bits, as after loading.
        object.__setattr__(self, "chances", np.ascontiguousarray(self.chances, np.float32))

    @classmethod
    def of(cls, sample: Sample, columns: Array, pieces: Iterable[Array], draws: int) -> "Predictions":
        """From the chances in all `draws` draws, which come in pieces of (rows, a few draws)."""
        step = kept_step(sample, draws)
        correct, trials = (values.astype(np.float32)[:, None] for values in (sample.correct, sample.trials))
        narrow, variance, scores, kept, start = columns.astype(np.float32), np.zeros(len(columns)), [], [], 0
        for p in pieces:
            scores.append((correct - trials * p).T @ narrow)
            variance += (p * (1 - p)).sum(axis=1)
            kept.append(p[:, -start % step :: step].astype(np.float16))
            start += p.shape[1]
        return cls(columns, np.vstack(scores, dtype=float), variance / draws, np.hstack(kept))


def kept_step(sample: Sample, draws: int) -> int:
    """How far apart the draws in `Predictions.chances` lie."""
    kept = min(_KEPT_BY_VIDEO // len(sample.videos), _KEPT_BY_ROW // len(sample.rows))
    return max(1, draws // max(_LEAST_KEPT, kept))
