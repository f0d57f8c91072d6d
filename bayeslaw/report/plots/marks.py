"""The three ways in which figures draw a table: as curves, as a list of intervals, and as a matrix."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D

from bayeslaw.core.law import Array
from bayeslaw.report.plots import labels, style
from bayeslaw.report.plots.canvas import Canvas, Drawn, Target, drawing
from bayeslaw.report.plots.selection import TOGETHER
from bayeslaw.report.plots.style import ink

BOUNDS = ["lower", "estimate", "upper"]
_NUDGE = 0.005  # of the axis, between points at one budget, so that their bars do not hide each other
# Columns that are marked beside an estimate, where they have a value.
_BESIDE = {
    "plain": ("x", "plain mean"),
    "plain_gap": ("x", "gap between plain means"),
    "expected": ("d", "leader's expected value on new videos"),
    "blind": ("|", "blind (no video)"),
}


def curves(
    canvas: Canvas, ax: Axes, lines: pd.DataFrame, points: pd.DataFrame, along: Any, margin: float = 0.06
) -> None:
    """Each configuration's line with its band, and its points with their bars, against the column `x`.

    The axis is logarithmic, and covers the values `along`. A line fades where it is `extrapolated`.
    """
    canvas.logarithmic(ax, along, margin)
    (left, right), members = ax.get_xlim(), pd.concat([lines, points]).drop_duplicates("config")
    count, inside = len(members), lines[~lines["extrapolated"]].dropna(subset="estimate")
    for k, (config, label, index) in enumerate(members[["config", "row", "look"]].to_numpy()):
        line, solid, dots = (rows[rows["config"] == config] for rows in (lines, inside, points))
        look, aside = style.nth(index), (k - (count - 1) / 2) * (len(dots) > 0 and count <= TOGETHER)
        nudge, known = (right / left) ** (_NUDGE * aside), line.dropna(subset="estimate")
        parts = [(solid, 1.6, look.line)] + [(known, 0.9, ":")] * (len(solid) < len(known))
        for rows, width, dashes in parts:
            x, depth = nudge * rows["x"].to_numpy(), (0.17 if count <= TOGETHER else 0.06) / len(parts)
            ax.fill_between(x, rows["lower"], rows["upper"], color=look.colour, alpha=depth, lw=0)
            ax.plot(x, rows["estimate"], color=look.colour, lw=width, ls=dashes, marker="")
        ax.vlines(nudge * dots["x"], dots["lower"], dots["upper"], color=look.colour, lw=0.9)
        if points.empty and count > 1:  # staggered, so that lines which coincide still show their markers
            dots = solid[1 + k % 6 :: 6]
        ax.plot(nudge * dots["x"], dots["estimate"], **look.points(), zorder=3)
        _beside(canvas, ax, dots, look.colour, x=nudge * dots["x"])
        missing = known.empty and not line.empty
        if missing and count == 1:
            canvas.excuse(ax, line["note"].iloc[0])
        if label:
            canvas.key(look.handle(), label + " (no line)" * missing)
    low, high = (inside["x"].min(), inside["x"].max()) if len(inside) else (right, right)
    for start, end in ((left, low), (high, right)):
        if lines["x"][lines["extrapolated"]].between(start, end, "neither").any():
            canvas.key(ax.axvspan(start, end, color=ink(0.08), lw=0, zorder=0), "extrapolated")


def _beside(canvas: Canvas, ax: Axes, rows: pd.DataFrame, colour: str, x: Any = None, y: Any = None) -> None:
    for column, (marker, label) in _BESIDE.items():
        if column in rows and rows[column].notna().any():
            spots = (rows[column], y) if x is None else (x, rows[column])
            mark: dict[str, Any] = {"marker": marker, "ms": 6, "mew": 0.8, "mfc": "none", "ls": ""}
            ax.plot(*spots, color=colour, zorder=4, **mark)
            canvas.key(Line2D([], [], color=ink(), **mark), label)


def listing(
    target: Target,
    table: pd.DataFrame,
    x: str,
    note: str,
    *,
    simulated: bool,
    kinds: Mapping[str, Mapping[str, Any]] | None = None,
    null: float = np.nan,
    percent: bool = False,
    across: int = 4,
) -> Drawn:
    """A table's `BOUNDS` on one scale, by its columns `panel`, `row`, `look` and `kind`, the legend's label.

    `kinds` may give each kind a style. A vertical line marks `null`.
    """
    titles, names = table["panel"].unique(), table["row"].unique().tolist()
    shared = table.groupby(["panel", "row"])["kind"]
    among = shared.transform("size")
    shift = (shared.cumcount() - (among - 1) / 2) * 0.78 / among.clip(2.2)
    table = table.assign(y=pd.Index(names).get_indexer(pd.Index(table["row"])) + shift)
    ends = np.ma.masked_invalid(np.append(table.filter([*BOUNDS, *_BESIDE]), null))
    margin = 0.05 * ends.ptp() + 1e-3
    height = labels.height(names, 0.13 * max(2, among.max()) if len(names) < 9 else 0.1 * among.max())
    with drawing(target, simulated, titles, across=across, height=height) as canvas:
        for ax, (_, panel) in zip(canvas.axes, table.groupby("panel", sort=False), strict=True):
            canvas.rows(ax, names)
            if percent:
                labels.percentages(ax.xaxis)
            ax.set_xlim(ends.min() - margin, ends.max() + margin)
            ax.axvline(null, color=ink(0.7), lw=0.7)
            edge = ax.get_yaxis_transform()
            ax.hlines(np.arange(len(names) - 1) + 0.5, 0, 1, transform=edge, color=ink(0.12), lw=0.6)
            for _, rows in panel.groupby(["kind", "look"], sort=False):
                kind, look = rows["kind"].iloc[0], style.nth(rows["look"].iloc[0])
                stroke = look.points(4.5, ls="-", lw=1.1)
                if kinds:
                    stroke |= {"mec": "auto", "mew": 1, "mfc": ink(0), **kinds[kind]}
                # One broken line is far quicker than a line for each interval.
                broken = np.column_stack([rows[BOUNDS], np.full(len(rows), np.nan)]).ravel()
                ax.plot(broken, rows["y"].repeat(4), markevery=(1, 4), **stroke)
                _beside(canvas, ax, rows, ink(0.8), y=rows["y"])
                if kind:
                    stroke["color"] = ink() if kinds else look.colour
                    canvas.key(Line2D([], [], **stroke), kind)
            for y in panel["y"][panel["extrapolated"]].round().unique():
                canvas.key(ax.axhspan(y - 0.5, y + 0.5, color=ink(0.08), lw=0, zorder=0), "extrapolated")
            for name in set(panel["row"]) - set(panel.dropna(subset="estimate")["row"]):
                canvas.excuse(ax, "no estimate", 1 - (names.index(name) + 0.5) / len(names))
        return canvas.finish(x, note=note)


def matrix(canvas: Canvas, ax: Axes, shades: Array, texts: Array, strong: Array) -> None:
    """Cells in the first colour where shades are up to 1, and in the second where they are down to −1."""
    poles = [style.nth(1).colour, ink(0.04), style.nth(0).colour]
    colours = LinearSegmentedColormap.from_list("", poles, 255)
    edges, room = np.arange(len(texts) + 1) - 0.5, canvas.letters() / len(texts)
    # Never the full colour, so that the text on it can be read.
    ax.pcolormesh(edges, edges, 0.6 * shades, cmap=colours, vmin=-1, vmax=1, edgecolors=ink(0), lw=1)
    labels.ticks(ax.xaxis, range(len(texts)), [str(k + 1) for k in range(len(texts))])
    ax.spines[:].set_visible(False)
    ax.tick_params("x", length=0)
    widest = max(map(labels.letters, texts.ravel()))
    font: dict[str, Any] = {"ha": "center", "va": "center", "size": "small" if room > widest else "x-small"}
    for i, j in np.argwhere((texts != "") & (room > 0.8 * widest)):  # in a smaller cell, its colour has to do
        weight, colour = ("bold", ink()) if strong[i, j] else ("normal", ink(0.75))
        ax.text(j, i, texts[i, j], weight=weight, color=colour, in_layout=False, **font)
