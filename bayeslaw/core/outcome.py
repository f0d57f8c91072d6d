"""The outcome's distribution: right answers among a row's trials, or a sum of graded scores.

A score between 0 and 1 is one trial with a fractional outcome. The binomial's formula then still fits its
mean, but is no longer a distribution: it has no constant, and nothing can be drawn from it.
"""

import numpy as np

from bayeslaw.core.law import Array


def graded(correct: Array) -> bool:
    """Whether some outcomes lie between right and wrong."""
    return bool((correct % 1).any())


def log_constant(correct: Array, trials: Array) -> Array:
    """The part of each row's log-likelihood that does not depend on its chance."""
    from scipy.special import gammaln  # slow to import, and the paper's estimator has no use for it

    if graded(correct):
        return np.zeros(len(correct))
    return gammaln(trials + 1) - gammaln(correct + 1) - gammaln(trials - correct + 1)


def log_likelihood(logits: Array, correct: Array, trials: Array) -> Array:
    """Of each row, with the rows along the last axis of `logits`."""
    return log_constant(correct, trials) + correct * logits - trials * np.logaddexp(0, logits)


def draw(chances: Array, trials: Array, rng: np.random.Generator) -> Array:
    """Right answers, given chances of shape (rows, draws)."""
    if trials.max() == 1:
        return rng.random(chances.shape, np.float32) < chances
    return rng.binomial(trials[:, None], chances)
