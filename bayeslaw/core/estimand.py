"""What to report: which rows, with what weights, projected on which columns, through which link."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bayeslaw.core.grouping import codes, first_rows
from bayeslaw.core.law import Array
from bayeslaw.core.pooled import LOGIT, Link, Pooled


@dataclass(frozen=True, eq=False)
class Estimand:
    """The regression that best fits the accuracy of some rows, over all videos like theirs.

    Each method has one function that turns this into draws, so a new question needs only a new estimand.

    Attributes:
        rows: The answers, indexed by their places in the configuration. A row may stand more than once.
        weights: The weight of each of a row's trials.
        columns: (rows, K). The regressors, with those of interest first.
        report: (k, values). Takes the first k coefficients to what is reported.
        link: How the regressors give accuracy.
    """

    rows: pd.DataFrame
    weights: Array
    columns: Array
    report: Array
    link: Link = LOGIT

    @cached_property
    def correct(self) -> Array:
        return self.rows["correct"].to_numpy() * self.weights

    @cached_property
    def trials(self) -> Array:
        return self.rows["trials"].to_numpy() * self.weights

    @cached_property
    def video(self) -> Array:
        """Each row's place in `videos`."""
        return codes(self.rows, "video")

    @cached_property
    def videos(self) -> list[str]:
        return self.rows["video"].iloc[first_rows(self.video)].tolist()

    @cached_property
    def pooled(self) -> Pooled | None:
        """The regression on the answers themselves; None where it has no solution."""
        return Pooled.fit(self.columns, self.correct, self.trials, self.video, self.link)

    @property
    def unsolved(self) -> str:
        """Why the regression has no solution, or ""."""
        if self.pooled is not None:
            return ""
        if np.linalg.cond(self.columns.T @ self.columns) > 1e10:
            return "its terms cannot be told apart on these rows"
        if np.any(self.link.floor):
            return "accuracy is at or below the floor on too many of these rows"
        return "the answers at some budget, or in some group, are all right or all wrong"

    def split(self, group: Array) -> Pooled:
        """`pooled`, split by other groups than videos."""
        assert self.pooled is not None
        return Pooled.split(
            self.pooled.coefficients, self.columns, self.correct, self.trials, group, self.link
        )

    def reported(self, coefficients: Array) -> Array:
        return coefficients[..., : len(self.report)] @ self.report
