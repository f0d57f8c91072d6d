"""Axes to draw on, and the furniture that all figures share."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from bayeslaw.core.law import SAME, Array
from bayeslaw.errors import InputError
from bayeslaw.fits.fit import Fit
from bayeslaw.report import shown
from bayeslaw.report.plots import style
from bayeslaw.report.plots.style import ALERT, INK, MUTED, RULE, SHADE, SIZE, font, plain

Target = Axes | Sequence[Axes] | Array | Figure | None
Drawn = Axes | Array

WIDTH = 7.2  # inches: two columns of a paper
_LINE = 0.165  # inches for a line of text


class Canvas:
    """The panels of one figure: the caller's axes, or a grid on an empty figure or a new one."""

    def __init__(
        self,
        target: Target,
        simulated: bool,
        panels: int = 1,
        *,
        across: int = 4,
        height: float | None = None,
        share: str = "xy",
    ) -> None:
        self.simulated = simulated
        self.keys: dict[Any, tuple[Artist, str]] = {}
        self.figure: Figure | None = None  # set when the layout is ours
        rows = math.ceil(panels / across)
        self.across = math.ceil(panels / rows)
        self.share = share
        if target is None or isinstance(target, Figure):
            tall = height or {1: 3.1, 2: 2.4, 3: 1.9}.get(self.across, 1.55)
            self.figure = _figure(target, rows * tall + 0.35)
            grid = self.figure.add_gridspec(rows, self.across)
            self.axes = [self.figure.add_subplot(grid[divmod(k, self.across)]) for k in range(panels)]
        else:
            self.axes = list(np.ravel(np.asarray(target, dtype=object)))
            if len(self.axes) != panels:
                raise InputError(f"this figure has {panels} panel(s), but ax holds {len(self.axes)}")
        for ax in self.axes:
            _dress(ax)

    @property
    def letters(self) -> int:
        """How many letters fit above a panel."""
        return 84 // self.across

    def title(self, ax: Axes, text: str) -> None:
        ax.set_title(text, loc="left", color=INK, pad=5, **font(SIZE if self.across > 2 else SIZE + 1))

    def key(self, handle: Artist, label: str, identity: Any = None) -> None:
        self.keys.setdefault(identity or label, (handle, label))

    def shade(self, ax: Axes, low: float, high: float) -> None:
        """Shade what lies outside the range that was fitted."""
        left, right = ax.get_xlim()
        for start, end in ((left, low), (high, right)):
            if end > start * SAME:
                ax.axvspan(start, end, color=SHADE, lw=0, zorder=0)
                self.key(Patch(color=SHADE), "extrapolated")

    def excuse(self, ax: Axes, why: str) -> None:
        """Say why a panel has no curve."""
        ax.grid(False)
        text = plain(why, self.letters + 2, 7)
        box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.9, "pad": 2}
        place = {"ha": "center", "va": "center", "transform": ax.transAxes, "bbox": box, "in_layout": False}
        ax.text(0.5, 0.55, text, color=MUTED, **place, **font(SIZE - 1.5))  # type: ignore[arg-type]

    def finish(self, x: str = "", y: str = "", note: str = "") -> Drawn:
        """Label the outer panels, and add the legend, the note on intervals and the mark of simulation."""
        if "y" in self.share and len(self.axes) > 1:
            limits = np.array([ax.get_ylim() for ax in self.axes if ax.has_data()] or [(0, 1)])
            ends = (limits.min(), limits.max())[:: -1 if self.axes[0].yaxis_inverted() else 1]
            for ax in self.axes:
                ax.set_ylim(*ends)
        for place, ax in enumerate(self.axes):
            ours = self.figure is not None
            if not ours or place + self.across >= len(self.axes):
                ax.set_xlabel(x or ax.get_xlabel(), color=INK, **font())
            if not ours or place % self.across == 0:
                ax.set_ylabel(y or ax.get_ylabel(), color=INK, **font())
            elif "y" in self.share:
                ax.tick_params(labelleft=False)
        self._legend(note)
        if self.simulated:
            mark: dict[str, Any] = {"color": ALERT, "weight": "bold", "ha": "right", **font(SIZE - 0.5)}
            if self.figure:
                self.figure.suptitle("Simulated data", x=0.995, **mark)
                self.figure.set_figheight(self.figure.get_figheight() + _LINE)
            # Along the right edge, where neither the caller's title nor a legend can meet it.
            mark |= {"ha": "left", "va": "top", "rotation": 270}
            for ax in [] if self.figure else self.axes:
                ax.text(1.01, 1, "Simulated data", transform=ax.transAxes, **mark)
        return self.axes[0] if len(self.axes) == 1 else np.array(self.axes, dtype=object)

    def _legend(self, note: str) -> None:
        keys = sorted(self.keys.values(), key=lambda key: isinstance(key[0], Patch))
        if not keys:
            if self.figure:
                text = self.figure.supxlabel(plain(note, 115, 6), color=MUTED, **font(SIZE - 1)).get_text()
                self.figure.set_figheight(self.figure.get_figheight() + _LINE * text.count("\n"))
            return
        handles, labels = zip(*keys, strict=True)
        if self.figure is None:  # inside a panel there is room only to name the intervals
            note = next((part for part in note.rstrip(".").split(". ") if "intervals" in part), note)
        options: dict[str, Any] = {"frameon": False, "prop": font(SIZE - 0.5), "labelcolor": INK}
        options |= {
            "title": plain(note, 115 if self.figure else 30, 6),
            "title_fontproperties": font(SIZE - 1),
        }
        if self.figure is None:
            legend = self.axes[-1].legend(handles, labels, **options)
        else:
            rows = _legend_rows(labels)
            options |= {"ncols": math.ceil(len(labels) / rows), "columnspacing": 1.4}
            legend = self.figure.legend(handles, labels, loc="outside lower center", **options)
            lines = rows * max(label.count("\n") + 1 for label in labels) + options["title"].count("\n") + 1
            self.figure.set_figheight(self.figure.get_figheight() + _LINE * lines)
        legend.get_title().set(color=MUTED, multialignment="center")


def _legend_rows(labels: Sequence[str]) -> int:
    """The fewest rows with which a legend, filled column by column, fits the figure's width."""
    widths = [style.columns(label) + 8 for label in labels]
    for rows in range(1, len(labels)):
        if sum(max(part) for part in np.array_split(widths, math.ceil(len(labels) / rows))) <= 112:
            return rows
    return len(labels)


def _figure(figure: Figure | None, height: float) -> Figure:
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure()
    figure.set_size_inches(WIDTH, height)
    figure.set_layout_engine("constrained")
    return figure


def _dress(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set(color="#aab1bb", linewidth=0.7)
    ax.tick_params(color="#aab1bb", labelcolor=MUTED, labelsize=SIZE - 0.5, length=2.5, width=0.7)
    ax.grid(axis="y", color=RULE, lw=0.6)
    ax.set_axisbelow(True)
    ax.set_ymargin(0.08)
    for axis, bins in ((ax.xaxis, 5), (ax.yaxis, 6)):
        axis.set_major_locator(MaxNLocator(bins, steps=[1, 2, 5, 10]))


def log_axis(ax: Axes, low: float, high: float, most: int = 5, marks: Sequence[float] = ()) -> None:
    """A logarithmic x axis with plain numbers: `marks` if they fit, or else round ones."""
    ax.set_xscale("log")
    ax.set_xlim(low, high)
    ticks = np.unique(marks)
    letters = np.array([len(f"{tick:.3g}") for tick in ticks])
    room = np.diff(np.log(ticks)) / np.log(high / low) * 5 * most  # in letters
    crowded = (room < (letters[1:] + letters[:-1]) / 2 + 0.6).any()
    if crowded or not len(ticks):
        decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.ceil(np.log10(high)) + 1)
        for steps in ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,)):
            ticks = np.outer(decades, steps).ravel()
            if len(ticks := ticks[(ticks >= low) & (ticks <= high)]) <= most:
                break
        ticks = ticks[:: math.ceil(len(ticks) / most)] if len(ticks) else np.array([low, high])
    ax.set_xticks(ticks, [f"{float(f'{tick:.3g}'):g}" for tick in ticks])
    ax.xaxis.set_minor_locator(NullLocator())


def percent(*axes: Any) -> None:
    for axis in axes:
        axis.set_major_formatter(FuncFormatter(lambda value, _: f"{100 * value:.3g}%"))


def named_rows(ax: Axes, labels: Sequence[str]) -> None:
    """Turn the y axis into a list, read from the top."""
    ax.set_yticks(range(len(labels)), labels, **font())
    ax.set_ylim(len(labels) - 0.5, -0.5)
    ax.tick_params(axis="y", length=0, labelcolor=INK)
    ax.grid(False)
    ax.spines["left"].set_visible(False)


def rows_height(labels: Sequence[str], least: float) -> float:
    """Inches for a list whose rows are at least `least` apart."""
    return len(labels) * max(least, 0.04 + 0.14 * max(label.count("\n") + 1 for label in labels))


def budget_label(fits: Sequence[Fit]) -> str:
    units = {fit.form.unit for fit in fits}
    return "Budget" if len(units) > 1 else "Frames" if units == {"frames"} else "Share of frames, B"


def distance_label(fits: Sequence[Fit]) -> str:
    return "Video length (s)" if all(fit.form.distance_is_length for fit in fits) else "Distance, D (s)"


def extent(fits: Sequence[Fit], name: str) -> tuple[float, float]:
    """The least and greatest budget or distance that any of the fits saw."""
    ends = np.array([fit.form.ranges[name] for fit in fits])
    return float(np.nanmin(ends)), float(np.nanmax(ends))


def band(ax: Axes, fit: Fit, look: style.Look, name: str, grid: Array, quantity: Any, depth: float) -> None:
    """A quantity of the law along budget or distance, with its interval. It fades beyond the fitted range."""
    # Pairing reorders draws for comparisons, which an interval of one fit does not need.
    value = replace(fit.laws[shown.method(fit)], partner=None).of(quantity)
    lower, upper = value.interval(shown.LEVEL)
    inside = ~fit.form.outside(name, grid)
    ax.fill_between(grid, lower, upper, color=look.colour, alpha=depth / 2, lw=0)
    ax.fill_between(grid[inside], lower[inside], upper[inside], color=look.colour, alpha=depth / 2, lw=0)
    ax.plot(grid, value.estimate, color=look.colour, lw=0.9, ls=(0, (1, 2)))
    ax.plot(grid[inside], value.estimate[inside], color=look.colour, lw=1.6, ls=look.line)
