"""Answers from a model that needs enough frames and forgets."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from bayeslaw.core.law import Array
from bayeslaw.design.sample import Sample


@dataclass(frozen=True)
class Memory:
    """A process for `simulate` and `plan` with no logit law inside.

    A question is known without the video, or needs enough frames and is forgotten past some distance.
    Otherwise the model guesses. All three vary by video and by question.

    Args:
        known: The share of questions that need no video.
        need: The typical budget needed, in decades above the design's mean log budget.
        horizon: The typical distance at which evidence is lost, in decades above the mean log distance.
        guess, best: The chance of a right answer when guessing, and when the model has what it needs.
        sd_video, sd_question: Spread of being known (a probit), of the need and of the horizon.

    Example:
        >>> bl.simulate({"A": bl.Memory(known=0.4)}, "mlvu").results.configs
        ['A']
    """

    known: float = 0.2
    need: float = 0.0
    horizon: float = 0.8
    guess: float = 0.25
    best: float = 0.97
    sd_video: tuple[float, float, float] = (0.5, 0.3, 0.4)
    sd_question: tuple[float, float, float] = (1.0, 0.6, 0.8)

    def chances(self, sample: Sample) -> "MemoryChances":
        b, d, _ = sample.centred.T
        sds = np.array([self.sd_video, self.sd_question])
        softness = np.array([1e-6, 0.15, 0.3])  # a question is known or it is not
        total = np.sqrt((sds**2).sum(axis=0) + softness**2)
        margins = np.column_stack(
            [np.full(len(b), ndtri(self.known) * total[0]), b - self.need, self.horizon - d]
        )
        return MemoryChances(self._combine(ndtr(margins / total)), self, margins / softness, sds / softness)

    def _combine(self, gates: Array) -> Array:
        known, seen, kept = gates.T
        return self.guess + (self.best - self.guess) * (known + (1 - known) * seen * kept)


@dataclass(frozen=True, eq=False)
class MemoryChances:
    """Each row's chance of a right answer: `expected` over all videos, or `given` unit effects."""

    expected: Array
    process: Memory
    margins: Array
    sds: Array

    def given(self, effects: Array) -> Array:
        return self.process._combine(ndtr(self.margins + (effects[..., :3] * self.sds[:, None]).sum(axis=0)))
