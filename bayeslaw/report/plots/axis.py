"""Axes' scales and ticks. Locators and formatters stand in for `set_xticks`, which builds every tick."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from numpy.typing import ArrayLike

_MARKS = 9  # more values than this are not a list that a reader looks for on the axis


def ticks(axis: Axis, positions: ArrayLike, labels: Sequence[str]) -> None:
    axis.set_major_locator(ticker.FixedLocator(np.asarray(positions).tolist()))
    axis.set_major_formatter(ticker.FixedFormatter(labels))
    axis.set_minor_locator(ticker.NullLocator())


def percentages(axis: Axis) -> None:
    axis.set_major_formatter(lambda value, _: f"{100 * value:.3g}%")


def linear(ax: Axes, letters: int, *, percent: bool) -> None:
    """As many round numbers along the x axis as there are letters for."""
    ax.xaxis.set_major_locator(ticker.MaxNLocator(min(7, max(2, letters // 5)), steps=[1, 2, 5, 10]))
    if percent:
        percentages(ax.xaxis)


def short(value: float) -> str:
    """Such as 0.219, 4096 or, for 1.1e14 FLOPs, 110T."""
    if value >= 100_000:
        return ticker.EngFormatter(sep="").format_eng(float(f"{value:.3g}"))
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def logarithmic(ax: Axes, values: ArrayLike, letters: float, margin: float = 0.06) -> None:
    """A logarithmic x axis over `values`, with room for so many letters. It marks them if they are few."""
    marks = np.unique(values)
    spare = max(1.1, (marks[-1] / marks[0]) ** margin) if margin else 1
    low, high = marks[0] / spare, marks[-1] * spare
    ax.set_xscale("log")
    ax.set_xlim(low, high)
    if len(marks) > _MARKS:
        per_decade = letters / np.log10(high / low)
        steps = (1, 2, 5) if per_decade > 18 else (1, 3) if per_decade > 9 else (1,)
        marks = np.asarray(ticker.LogLocator(subs=steps, numticks=50).tick_values(low, high))
    kept: list[float] = []
    for at in marks[(marks >= low) & (marks <= high)]:  # without those that would touch the one before
        room = letters * math.log(at / kept[-1], high / low) if kept else math.inf
        if not kept or room > len(short(at) + short(kept[-1])) / 2 + 0.8:
            kept.append(at)
    ticks(ax.xaxis, kept, [short(at) for at in kept])
