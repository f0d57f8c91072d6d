"""Axes to draw on, and the furniture that all figures share."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from bayeslaw.core.law import SAME, Array
from bayeslaw.errors import InputError
from bayeslaw.fits.fit import Fit
from bayeslaw.report.plots import axis, labels, legends, margins
from bayeslaw.report.plots.labels import plain
from bayeslaw.report.plots.style import ALERT, EDGE, OURS, SMALLEST, Theme, family, font, measure

Target = Axes | Sequence[Axes] | Array | Figure | None
Drawn = Axes | Array

WIDTH = 7.2  # inches: two columns of a paper
_LETTER = 0.72  # of the font's size: a letter's width, with its share of the margins
_LINES = 11  # lines of text that a caller's panel must have room for, or else its text shrinks
_NOTE = 115  # letters in a line of the note


class Canvas:
    """The panels of one figure.

    Attributes:
        figure: Set when the style and size are ours. It is None on the caller's axes, and on a figure to
            which the caller gave a size.
        room: The width and height of a panel with its labels, in points.
    """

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
        self.simulated, self.share = simulated, share
        self.keys: dict[Any, tuple[Artist, str]] = {}
        self.figure: Figure | None = None
        self.listed = 0.0  # points of a panel's width that go to names down its y axis
        if target is None or isinstance(target, Figure):
            self.axes = self._fill(target, panels, across, height)
        else:
            self.axes = list(np.ravel(np.asarray(target, dtype=object)))
            if not all(isinstance(ax, Axes) for ax in self.axes):
                raise InputError(f"ax is {target!r}; it takes matplotlib axes or an empty figure")
            if len(self.axes) != panels:
                raise InputError(f"this figure has {panels} panel(s), but ax holds {len(self.axes)}")
        self.room = _room(self.axes[0])
        self.theme = OURS if self.figure else Theme.of(self.axes[0])
        self.cramped = not self.figure and min(self.room) < _LINES * self.theme.tick
        if self.cramped:
            self.theme = self.theme.scaled(min(self.room) / (_LINES * self.theme.tick))
        for ax in self.axes:
            self._dress(ax)

    def _fill(self, figure: Figure | None, panels: int, across: int, height: float | None) -> list[Axes]:
        if figure is None:
            from matplotlib import pyplot

            figure = pyplot.figure()
        if figure.axes:
            raise InputError("ax is a figure that already has axes; give those axes, or an empty figure")
        sized = not np.allclose(figure.get_size_inches(), rcParams["figure.figsize"])
        if sized:  # panels about as wide as they are tall
            across = min(
                across, math.ceil(math.sqrt(panels * figure.get_figwidth() / figure.get_figheight()))
            )
        rows = math.ceil(panels / across)
        across = math.ceil(panels / rows)
        if not sized:
            self.figure = figure
            figure.set_size_inches(
                WIDTH, rows * (height or {1: 3.1, 2: 2.4, 3: 1.9}.get(across, 1.55)) + 0.35
            )
        figure.set_layout_engine("constrained")
        grid = figure.add_gridspec(rows, across)
        return [figure.add_subplot(grid[divmod(k, across)]) for k in range(panels)]

    def _dress(self, ax: Axes) -> None:
        ax.set_ymargin(0.08)
        ax.xaxis.set_major_locator(MaxNLocator(min(5, self.marks), steps=[1, 2, 5, 10]))
        ax.yaxis.set_major_locator(MaxNLocator(6 if self.figure else "auto", steps=[1, 2, 5, 10]))
        if self.cramped:
            ax.tick_params(labelsize=self.theme.tick)
            for one in (ax.xaxis, ax.yaxis):
                one.label.set_fontsize(self.theme.label)
        if self.figure:
            ax.spines[["top", "right"]].set_visible(False)
            ax.spines[["left", "bottom"]].set(color=EDGE, linewidth=0.7)
            ax.tick_params(color=EDGE, labelcolor=OURS.muted, labelsize=OURS.tick, length=2.5, width=0.7)
            ax.grid(axis="y", color=OURS.rule, lw=0.6)
            ax.set_axisbelow(True)

    def letters(self, size: float | None = None) -> int:
        """How many letters fit across a panel; by default, those of its title."""
        return int(self.room[0] / (_LETTER * (size or self._title_size)))

    @property
    def _title_size(self) -> float:
        # A panel that is one of many has no room for a title meant for a whole figure.
        return max(SMALLEST, min(self.theme.title, self.room[0] / 13))

    @property
    def marks(self) -> int:
        """How many numbers fit along a panel's x axis."""
        letters = self.letters(self.theme.tick) - (0 if self.figure else 4)  # theirs may have a y axis each
        return int(np.clip(round(letters / 5.5), 2, 9))

    def title(self, ax: Axes, text: str) -> None:
        ours: dict[str, Any] = {"loc": "left", "color": OURS.ink, "pad": 5, "y": 1} if self.figure else {}
        size = min(self._title_size, 0.85 * self.room[0] / max(1, measure(text, 1)[0]))
        ax.set_title(text, **ours, **font(max(SMALLEST, size)))

    def titles(self, fits: Sequence[Fit]) -> None:
        """Name each panel for its configuration."""
        names = labels.names(fits, self.letters(), 3 if self.figure else 2)
        for ax, fit in zip(self.axes, fits, strict=True):
            self.title(ax, names[fit])

    def key(self, handle: Artist, label: str, identity: Any = None) -> None:
        self.keys.setdefault(identity or label, (handle, label))

    def shade(self, ax: Axes, low: float, high: float) -> None:
        """Shade what lies outside the range that was fitted."""
        left, right = ax.get_xlim()
        for start, end in ((left, low), (high, right)):
            if end > start * SAME:
                ax.axvspan(start, end, color=self.theme.shade, lw=0, zorder=0)
                self.key(Patch(color=self.theme.shade), "extrapolated")

    def excuse(self, ax: Axes, why: str) -> None:
        """Say why a panel has no curve."""
        ax.grid(False)
        size = 0.82 * min(self.theme.text, self._title_size)
        box = {"facecolor": self.theme.paper, "edgecolor": "none", "alpha": 0.9, "pad": 2}
        place: dict[str, Any] = {"ha": "center", "va": "center", "transform": ax.transAxes, "bbox": box}
        text = plain(why, self.letters(size) - 3, 7)
        ax.text(0.5, 0.55, text, color=self.theme.muted, in_layout=False, **place, **font(size))

    def rows(self, count: int, written: Callable[[int, int], Sequence[str]], ax: Axes | None = None) -> None:
        """Turn each y axis, or that of `ax`, into a list. `written(width, lines)` gives its labels."""
        size, width, lines = self.theme.text, 30, 3
        if not self.figure:
            pitch = 0.55 * self.room[1] / count  # the rest goes to the title, the x axis and the legend
            room = 0.55 * self.room[0] * (1 if ax else len({_corner(one)[0] for one in self.axes}))
            whole = room / (_LETTER * max(map(labels.columns, written(width, 1))))
            # A name shrinks by up to a quarter before it is wrapped or cut.
            size = max(SMALLEST, min(self.theme.tick, pitch, max(whole, 0.75 * self.theme.tick)))
            width = int(np.clip(round(room / (_LETTER * size)), 12, width))
            lines = int(np.clip(pitch / (1.2 * size), 1, 3))
        texts = written(width, lines)
        self.listed = max(measure(text, size)[0] for text in texts)
        for one in [ax] if ax else self.axes:
            axis.ticks(one.yaxis, range(count), texts)
            one.set_ylim(count - 0.5, -0.5)
            one.tick_params(
                "y", length=0, labelsize=size, labelcolor=self.theme.ink, labelfontfamily=family()
            )
            one.grid(False)
            if self.figure:
                one.spines["left"].set_visible(False)

    def label(self, ax: Axes, x: str = "", y: str = "") -> None:
        for one, text, room in (
            (ax.xaxis, x, 1.1 * (self.room[0] - self.listed)),
            (ax.yaxis, y, 0.75 * self.room[1]),
        ):
            if text and self.figure:
                one.set_label_text(plain(text, 60), color=OURS.ink, **font(OURS.label))
            elif text:
                width = max(12, int(room / (_LETTER * self.theme.label)))
                one.set_label_text(plain(text, width, 4), family=family())

    def finish(self, x: str = "", y: str = "", note: str = "") -> Drawn:
        """Label the outer panels, and add the legend and the mark of simulation.

        The note on what is drawn goes only under our own figures: in a paper, the caption says it.
        """
        if "y" in self.share and len(self.axes) > 1:
            limits = np.array([ax.get_ylim() for ax in self.axes if ax.has_data()] or [(0, 1)])
            ends = (limits.min(), limits.max())[:: -1 if self.axes[0].yaxis_inverted() else 1]
            for ax in self.axes:
                ax.set_ylim(*ends)
        corners = [_corner(ax) for ax in self.axes]
        lowest = dict(sorted(corners, reverse=True))  # for each column, the bottom of its last panel
        for ax, (left, bottom) in zip(self.axes, corners, strict=True):
            first = left == min(lowest)
            self.label(ax, x if bottom == lowest[left] else "", y if first else "")
            if not first and "y" in self.share:
                ax.tick_params(labelleft=False)
        keys = sorted(self.keys.values(), key=lambda key: isinstance(key[0], Patch))
        handles, texts = [key[0] for key in keys], [key[1] for key in keys]
        if self.figure:
            self._finish_ours(self.figure, handles, texts, plain(note, _NOTE, 6))
        else:
            self._finish_theirs(handles, texts, len(lowest))
        return self.axes[0] if len(self.axes) == 1 else np.array(self.axes, dtype=object)

    def _finish_ours(self, figure: Figure, handles: list[Artist], texts: list[str], note: str) -> None:
        if handles:
            more = legends.under_figure(figure, handles, texts, note, OURS)
        else:
            figure.supxlabel(note, color=OURS.muted, **font(OURS.text - 1))
            more = measure(note, OURS.text - 1)[1]
        if self.simulated:
            figure.suptitle(
                "Simulated data", x=0.995, ha="right", color=ALERT, weight="bold", **font(OURS.tick)
            )
            more += 1.5 * OURS.tick
        figure.set_figheight(figure.get_figheight() + more / 72)

    def _finish_theirs(self, handles: list[Artist], texts: list[str], across: int) -> None:
        last = min(self.axes, key=lambda ax: _corner(ax)[::-1])
        figure: Any = last.figure
        if self.simulated:  # along the right edge, where neither the caller's title nor a legend can meet it
            ax = max(self.axes, key=_corner)
            size = max(SMALLEST, min(self.theme.tick, self.room[1] / 22))
            mark: dict[str, Any] = {"color": ALERT, "weight": "bold", "va": "top", "rotation": 270}
            ax.text(1.01, 1, "Simulated data", transform=ax.transAxes, **mark, **font(size))
        if handles:
            whole = across * self.room[0] > 0.99 * 72 * figure.bbox.width / figure.dpi
            width = across * self.room[0] if whole else 0.85 * self.room[0]
            height = self.room[1] * math.ceil(len(self.axes) / across)
            legends.under_axes(last, self.axes, handles, texts, self.theme, (width, height), whole)
        margins.make_room(figure)


def _corner(ax: Axes) -> tuple[float, float]:
    """Its left and bottom, rounded so that panels in line agree."""
    box = ax.get_position(original=True)
    return round(box.x0, 3), round(box.y0, 3)


def _room(ax: Axes) -> tuple[float, float]:
    figure: Any = ax.figure
    width, height = 72 * figure.bbox.size / figure.dpi
    if (cell := ax.get_subplotspec()) is None:
        return width * ax.get_position().width, height * ax.get_position().height
    share = np.array(cell.get_position(figure).size)
    spanned = np.array([len(cell.colspan), len(cell.rowspan)]) / cell.get_gridspec().get_geometry()[::-1]
    # Columns of unequal width, or a grid within a grid, can leave less than an equal share.
    wide, tall = np.minimum(spanned, 1.6 * share)
    return width * wide, height * tall


def rows_height(texts: Sequence[str], least: float) -> float:
    """Inches for a list whose rows are at least `least` apart."""
    return len(texts) * max(least, 0.04 + 0.14 * max(text.count("\n") + 1 for text in texts))
