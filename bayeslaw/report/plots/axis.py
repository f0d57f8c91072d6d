"""Axes' scales and ticks. Locators and formatters stand in for `set_xticks`, which builds every tick."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FixedFormatter, FixedLocator, FuncFormatter, NullLocator


def ticks(axis: Axis, places: Any, labels: Sequence[str]) -> None:
    axis.set_major_locator(FixedLocator(places))
    axis.set_major_formatter(FixedFormatter(labels))
    axis.set_minor_locator(NullLocator())


def log_axis(ax: Axes, low: float, high: float, most: int = 5, marks: Sequence[float] = ()) -> None:
    """A logarithmic x axis with plain numbers: `marks` or every other one if they fit, or else round ones."""
    ax.set_xscale("log")
    ax.set_xlim(low, high)
    choices = [np.unique(marks), np.unique(marks)[::2]] if len(marks) else []
    decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    for steps in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        round_ones = np.outer(decades, steps).ravel()
        round_ones = round_ones[(round_ones >= low) & (round_ones <= high)]
        if 0 < len(round_ones) <= most:
            choices.append(round_ones)
    choices.append(
        round_ones[:: math.ceil(len(round_ones) / most)] if len(round_ones) else np.array([low, high])
    )
    for places in choices:
        labels = [f"{at:.0f}" if at >= 100 else f"{at:.3g}" for at in places]
        letters = np.array([len(label) for label in labels])
        room = np.diff(np.log(places)) / np.log(high / low) * 5 * most  # in letters
        if (room >= (letters[1:] + letters[:-1]) / 2 + 0.6).all():
            break
    ticks(ax.xaxis, places, labels)


def percent(*axes: Axis) -> None:
    for axis in axes:
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:.3g}%"))
