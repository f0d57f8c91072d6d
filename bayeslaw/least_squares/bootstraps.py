"""The two bootstraps for estimands that the paper's cells do not describe, such as the curve."""

import numpy as np

from bayeslaw.core.draws import Draws
from bayeslaw.core.estimand import Estimand
from bayeslaw.core.grouping import items
from bayeslaw.core.resampling import resampled_sums
from bayeslaw.design.sample import MIN_VIDEOS
from bayeslaw.least_squares.weighted import checked, solved


def resample(estimand: Estimand, seed: int, method: str) -> Draws:
    """The pooled regression, with videos resampled or, in place of cells, questions.

    Each resample takes one Newton step, which for accuracies is exact.
    """
    assert estimand.pooled is not None
    point = estimand.reported(estimand.pooled.coefficients)
    if method == "wls-video":
        pooled, units, note = estimand.pooled, "videos", ""
    else:
        units = "cells" if estimand.videos == [""] else "questions"
        group = items(estimand.rows) if units == "questions" else np.arange(len(estimand.rows))
        pooled, note = estimand.split(group), f"resamples {units}, as if they shared no videos"
    count, width = pooled.scores.shape
    if count < MIN_VIDEOS:
        return Draws(point=point, note=f"no interval: too few {units}")
    parts = np.hstack([pooled.information.reshape(count, -1), pooled.scores])
    sums = resampled_sums(parts, seed)
    steps = solved(sums[:, :-width].reshape(-1, width, width), sums[:, -width:])
    return checked(point, estimand.reported(pooled.coefficients + steps), note)
