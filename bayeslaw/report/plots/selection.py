"""Which configurations and distances a figure shows, and in which panels."""

from collections.abc import Sequence

import pandas as pd

from bayeslaw.analysis import scope, summary
from bayeslaw.core.arguments import Numbers
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted

TOGETHER = 6  # more curves than this hide each other's bands


def side_by_side(study: Fitted, fits: Sequence[Fit]) -> dict[str, list[Fit]]:
    """The fits of each benchmark and subgroup, under its name; or all of them, under ""."""
    panels: dict[str, list[Fit]] = {}
    for fit in fits:
        panels.setdefault(", ".join(value for _, value in study.keys[fit.config].labels), []).append(fit)
    return dict(sorted(panels.items()))


def models(study: Fitted) -> list[str]:
    """The configurations' names without their benchmarks or subgroups."""
    return list(dict.fromkeys(key.name for key in study.keys.values()))


def alphas(study: Fitted, fit: Fit, distances: Numbers | None) -> pd.DataFrame:
    """One fit's α at some distances, by the trusted method."""
    table = summary.summary(study, distances, config=fit.config, method=scope.TRUSTED)
    return table[table["quantity"] == "alpha"]
