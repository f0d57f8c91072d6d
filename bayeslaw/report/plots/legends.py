"""Legends, which lie below the panels so that they can cover no data."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.transforms import Bbox, ScaledTranslation, blended_transform_factory

from bayeslaw.report.plots.style import SMALLEST, Theme, font, measure

# In units of the font's size, and tighter than matplotlib's, since a column of a paper has little room.
_SPACING = {"handlelength": 1.8, "handletextpad": 0.4, "columnspacing": 1.0, "labelspacing": 0.3}
_SPACING |= {"borderpad": 0.2, "borderaxespad": 0.2}
_KEY = _SPACING["handlelength"] + _SPACING["handletextpad"] + _SPACING["columnspacing"]
_MOST_HEIGHT = 0.33  # of a caller's panel, past which the legend's text shrinks


def under_figure(
    figure: Figure, handles: Sequence[Artist], labels: Sequence[str], note: str, theme: Theme
) -> float:
    """Add a legend headed by the note, and return its height in points."""
    count, _, height = _grid(labels, 0.95 * 72 * figure.get_figwidth() / theme.legend)
    options: dict[str, Any] = {"frameon": False, "prop": font(theme.legend), "labelcolor": theme.ink}
    options |= {"title": note, "title_fontproperties": font(theme.text - 1), "ncols": count, **_SPACING}
    options |= {"labelspacing": 0.5, "columnspacing": 1.2}
    legend = figure.legend(handles, labels, loc="outside lower center", **options)
    legend.get_title().set(color=theme.muted, multialignment="center")
    return 1.15 * height * theme.legend + measure(note, theme.text - 1)[1]


def under_axes(
    ax: Axes,
    panels: Sequence[Axes],
    handles: Sequence[Artist],
    labels: Sequence[str],
    theme: Theme,
    room: tuple[float, float],
    whole: bool,
) -> None:
    """Add a legend to `ax`, under the panels and within `room` points. `whole` centres it on the figure."""
    size = theme.legend
    while True:
        count, width, height = _grid(labels, room[0] / size)
        if size <= SMALLEST or (width * size <= room[0] and height * size <= _MOST_HEIGHT * room[1]):
            break
        size -= 0.5
    figure: Any = ax.figure
    boxes = [(panel.bbox, panel.xaxis.get_tightbbox()) for panel in panels]
    depth = max([0, *(panel.y0 - below.y0 for panel, below in boxes if below)]) / figure.dpi
    lowered = ax.transAxes + ScaledTranslation(0, -depth, figure.dpi_scale_trans)
    anchor = blended_transform_factory(figure.transSubfigure if whole else ax.transAxes, lowered)
    options: dict[str, Any] = {"bbox_to_anchor": (0.5, 0), "bbox_transform": anchor, "ncols": count}
    options |= {"prop": font(size), "markerscale": min(1, size / 8), "frameon": False, **_SPACING}
    legend = ax.legend(handles, labels, loc="upper center", **options)
    legend.get_tightbbox = partial(_claim, legend, ax, whole)  # type: ignore[method-assign]


def _claim(legend: Legend, ax: Axes, whole: bool, renderer: Any = None) -> Bbox:
    """The room that a layout must leave. Width that lies under the neighbours would squeeze this panel."""
    box = legend.get_window_extent(renderer)
    if whole and len(ax.figure.axes) > 1:
        return Bbox([[ax.bbox.x0, box.y0], [ax.bbox.x1, box.y1]])
    return box


def _grid(labels: Sequence[str], room: float) -> tuple[int, float, float]:
    """The most columns that fit in `room`, and the legend's width and height; all in font sizes."""
    sizes = np.array([measure(label, 1) for label in labels]) + np.array([_KEY, _SPACING["labelspacing"]])
    for most in range(min(len(labels), max(1, int(room / _KEY))), 0, -1):
        parts = np.array_split(sizes, math.ceil(len(labels) / math.ceil(len(labels) / most)))
        if (width := sum(part[:, 0].max() for part in parts)) <= room:
            break
    return len(parts), width, max(part[:, 1].sum() for part in parts)
