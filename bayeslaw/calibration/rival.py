"""The textbook rival: a regression with bias-reduced errors clustered by video.

The errors are CR2, and the degrees of freedom Satterthwaite's (Bell and McCaffrey, 2002). For a logistic fit
both are those of its weighted linear step.
"""

import numpy as np
import pandas as pd
from scipy.linalg import block_diag
from scipy.special import stdtrit

from bayeslaw.core.grouping import codes
from bayeslaw.core.law import Array
from bayeslaw.core.pooled import Pooled, by_group
from bayeslaw.design.sample import Sample

METHOD = "cr2"


def logistic(*samples: Sample) -> Pooled | None:
    """One regression in which each sample has its own law, and all share their videos."""
    rows = pd.concat([sample.rows for sample in samples])
    x = block_diag(*(sample.x for sample in samples))
    return Pooled.fit(x, rows["correct"].to_numpy(), rows["trials"].to_numpy(), codes(rows, "video"))


def means(rows: pd.DataFrame, run: Array) -> Pooled:
    """The linear regression on an indicator of each run, whose coefficients are the runs' plain means."""
    each, video = np.eye(run.max() + 1), codes(rows, "video")
    right, asked = (by_group(each[run] * rows[[name]].to_numpy(), video) for name in ("correct", "trials"))
    coefficients = right.sum(axis=0) / asked.sum(axis=0)
    return Pooled(coefficients, asked[:, :, None] * each, right - asked * coefficients)


def interval(pooled: Pooled, contrast: Array, level: float) -> dict[str, float]:
    """The estimate of a contrast of the coefficients, with its bounds."""
    # In coordinates where the information is the identity, a video's block has its hat matrix's eigenvalues.
    root = np.linalg.cholesky(pooled.inverse)
    hats = root.T @ pooled.information @ root
    leverages, axes = np.linalg.eigh(hats)
    rest = 1 - leverages
    inflation = (rest > 1e-9) / np.sqrt(rest.clip(1e-9))  # a pseudo-inverse, where one video fixes a term
    weights = np.einsum("vkj,vj,vlj,l->vk", axes, inflation, axes, root.T @ contrast)
    variance = (((pooled.scores @ root) * weights).sum(axis=1) ** 2).sum()
    # Under the working model, the videos' terms have the covariance diag(alone) − shared·sharedᵀ.
    shared = np.einsum("vkl,vl->vk", hats, weights)
    alone, overlap = (weights * shared).sum(axis=1), (shared**2).sum(axis=1)
    squares = (alone * (alone - 2 * overlap)).sum() + ((shared.T @ shared) ** 2).sum()
    reach = stdtrit((alone - overlap).sum() ** 2 / squares, (1 + level) / 2) * np.sqrt(variance)
    estimate = float(pooled.coefficients @ contrast)
    return {"estimate": estimate, "lower": estimate - reach, "upper": estimate + reach}
