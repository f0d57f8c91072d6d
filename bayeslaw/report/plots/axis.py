"""Axes' scales and ticks. Locators and formatters stand in for `set_xticks`, which builds every tick."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedFormatter, FixedLocator, FuncFormatter, NullLocator

from bayeslaw.core.law import Array

_MARKS = 9  # more values than this are not a list that a reader looks for on the axis


def ticks(axis: Axis, places: Any, labels: Sequence[str]) -> None:
    axis.set_major_locator(FixedLocator(places))
    axis.set_major_formatter(FixedFormatter(labels))
    axis.set_minor_locator(NullLocator())


def log_axis(ax: Axes, low: float, high: float, most: int = 5, marks: Sequence[float] = ()) -> None:
    """A logarithmic x axis with plain numbers: a few `marks`, or else about `most` round ones."""
    ax.set_xscale("log")
    ax.set_xlim(low, high)
    places = np.unique(marks)
    if not 0 < len(places) <= _MARKS:
        places = _round(low, high, most)
    kept: list[tuple[float, str]] = []
    for at in places:
        label = f"{at:.0f}" if at >= 100 else f"{at:.3g}"
        room = np.log(at / kept[-1][0]) / np.log(high / low) * 5 * most if kept else np.inf  # in letters
        if not kept or room >= (len(label) + len(kept[-1][1])) / 2 + 0.6:
            kept.append((at, label))
    ticks(ax.xaxis, [at for at, _ in kept], [label for _, label in kept])


def _round(low: float, high: float, most: int) -> Array:
    decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    for steps in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        places = np.outer(decades, steps).ravel()
        if len(places := places[(places >= low) & (places <= high)]) <= most:
            break
    return places[:: math.ceil(len(places) / most)] if len(places) else np.array([low, high])


def percent(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:.3g}%"))
