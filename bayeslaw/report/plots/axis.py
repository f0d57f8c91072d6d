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
    per_letter = np.log(high / low) / (5 * most)  # a number and its gap take about five letters
    few = 0 < len(np.unique(marks)) <= _MARKS
    places = _spaced(np.unique(marks), per_letter) if few else _round(low, high, most, per_letter)
    ticks(ax.xaxis, places, [_written(at) for at in places])


def _written(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def _spaced(places: Array, per_letter: float) -> Array:
    """Without those whose label would touch the one before."""
    kept = list(places[:1])
    for at in places[1:]:
        if np.log(at / kept[-1]) / per_letter >= (len(_written(at)) + len(_written(kept[-1]))) / 2 + 0.6:
            kept.append(at)
    return np.array(kept)


def _round(low: float, high: float, most: int, per_letter: float) -> Array:
    decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    best = np.array([low, high])
    for steps in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        places = np.outer(decades, steps).ravel()
        places = places[(places >= low) & (places <= high)]
        if len(places) < 2:  # one number does not show a scale
            break
        best = places
        if len(_spaced(places, per_letter)) == len(places) <= most:
            break
    return _spaced(best[:: math.ceil(len(best) / most)], per_letter)


def percent(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:.3g}%"))
