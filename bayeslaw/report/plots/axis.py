"""Axes' scales and ticks. Locators and formatters stand in for `set_xticks`, which builds every tick."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import EngFormatter, FixedFormatter, FixedLocator, FuncFormatter, NullLocator
from numpy.typing import ArrayLike

_MARKS = 9  # more values than this are not a list that a reader looks for on the axis


def ticks(axis: Axis, positions: ArrayLike, labels: Sequence[str]) -> None:
    axis.set_major_locator(FixedLocator(np.asarray(positions).tolist()))
    axis.set_major_formatter(FixedFormatter(labels))
    axis.set_minor_locator(NullLocator())


def percent(axis: Axis) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:.3g}%"))


def short(value: float) -> str:
    """Such as 0.219, 4096 or, for 1.1e14 FLOPs, 110T."""
    if value >= 100_000:
        return EngFormatter(sep="").format_eng(float(f"{value:.3g}"))
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def logarithmic(ax: Axes, values: ArrayLike, letters: float, margin: float = 0.06) -> None:
    """A logarithmic x axis over `values`, with room for so many letters. It marks them if they are few."""
    marks = np.unique(values)
    spare = max(1.1, (marks[-1] / marks[0]) ** margin) if margin else 1
    low, high = marks[0] / spare, marks[-1] * spare
    ax.set_xscale("log")
    ax.set_xlim(low, high)
    per_letter = np.log(high / low) / letters
    if len(marks) > _MARKS:
        marks = _round(low, high, per_letter)
    spaced = _spaced(marks.tolist(), per_letter)
    ticks(ax.xaxis, spaced, [short(at) for at in spaced])


def _spaced(marks: list[float], per_letter: float) -> list[float]:
    """Without those whose label would touch the one before."""
    kept = marks[:1]
    for at in marks[1:]:
        if np.log(at / kept[-1]) / per_letter >= (len(short(at)) + len(short(kept[-1]))) / 2 + 0.8:
            kept.append(at)
    return kept


def _round(low: float, high: float, per_letter: float) -> np.ndarray:
    """The finest round numbers that all have room, and at least two, since one does not show a scale."""
    decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
    best = np.array([low, high])
    for steps in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
        marks = np.outer(decades, steps).ravel()
        marks = marks[(marks >= low) & (marks <= high)]
        best = marks if len(marks) > 1 else best
        if len(_spaced(marks.tolist(), per_letter)) == len(marks) <= _MARKS:
            break
    return best
