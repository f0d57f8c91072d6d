"""A quantity of the law, drawn with its interval."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from bayeslaw.core.law import Array
from bayeslaw.fits.fit import Fit
from bayeslaw.report import shown
from bayeslaw.report.plots.style import Look


def extent(fits: Sequence[Fit], name: str) -> tuple[float, float]:
    """The least and greatest budget or distance that any of the fits saw."""
    ends = np.array([fit.form.ranges[name] for fit in fits])
    return float(np.nanmin(ends)), float(np.nanmax(ends))


def band(ax: Axes, fit: Fit, look: Look, name: str, grid: Array, quantity: Any, depth: float) -> Array:
    """Draw it along budget or distance, fading beyond the fitted range, and return its estimates."""
    # Pairing reorders draws for comparisons, which an interval of one fit does not need.
    value = replace(fit.laws[shown.method(fit)], partner=None).of(quantity)
    lower, upper = value.interval(shown.LEVEL)
    inside = ~fit.form.outside(name, grid)
    if not inside.all():
        depth /= 2
        ax.fill_between(grid, lower, upper, color=look.colour, alpha=depth, lw=0)
        ax.plot(grid, value.estimate, color=look.colour, lw=0.9, ls=(0, (1, 2)), marker="")
    ax.fill_between(grid[inside], lower[inside], upper[inside], color=look.colour, alpha=depth, lw=0)
    ax.plot(grid[inside], value.estimate[inside], color=look.colour, lw=1.6, ls=look.line, marker="")
    return value.estimate
