"""Axes to draw on, and the furniture that all figures share. Matplotlib lays them out."""

import io
import math
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib import rc_context, rcParams
from matplotlib import style as styles
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubplotParams
from matplotlib.font_manager import FontProperties
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator
from numpy.typing import ArrayLike

from bayeslaw.core.law import Array
from bayeslaw.errors import InputError
from bayeslaw.report.plots import labels, style
from bayeslaw.report.plots.style import ink

Target = Axes | Sequence[Axes] | Array | Figure | None
Drawn = Axes | Array

_MARKS = 9  # more values than this are not a list that a reader looks for on the axis
_LETTER = 0.62  # of the font's size: a letter's usual width
_TIGHT: dict[str, Any] = {"frameon": False, "handlelength": 1.8, "handletextpad": 0.4, "columnspacing": 1}


@contextmanager
def drawing(
    target: Target, simulated: bool, titles: Collection[str] = ("",), *, across: int = 4, height: float = 0
) -> Iterator["Canvas"]:
    """A panel for each title: `height` inches tall in our style, or on the caller's axes or sized figure."""
    panels = len(titles)
    if target is None:
        from matplotlib import pyplot

        target = pyplot.figure()
    ours = isinstance(target, Figure) and np.allclose(target.get_size_inches(), rcParams["figure.figsize"])
    fonts: dict[Any, Any] = {"font.family": [*rcParams["font.family"], *style.wide_fonts()]}
    with rc_context(fonts | (style.OURS if ours else {})):
        if isinstance(target, Figure):
            if target.axes:
                raise InputError("ax is a figure that already has axes; give those axes, or an empty figure")
            if not ours:  # panels about as wide as they are tall
                across = min(across, math.ceil(math.sqrt(panels * target.bbox.width / target.bbox.height)))
            rows = math.ceil(panels / across)
            grid = target.add_gridspec(rows, math.ceil(panels / rows))
            if ours:
                height = height or {1: 3.1, 2: 2.4, 3: 1.9}.get(grid.ncols, 1.55)
                target.set(size_inches=(7.2, rows * height + 0.35 + 0.25 * simulated), facecolor=ink(0))
            target = [target.add_subplot(grid[k]) for k in range(panels)]
        axes = list(np.ravel(np.asarray(target, dtype=object)))
        if not all(isinstance(ax, Axes) for ax in axes):
            raise InputError(f"ax is {target!r}; it takes matplotlib axes or an empty figure")
        if len(axes) != panels:
            raise InputError(f"this figure has {panels} panel(s), but ax holds {len(axes)}")
        yield Canvas(axes, list(titles), ours=ours, simulated=simulated)


def svg(draw: Callable[..., object]) -> str:
    """What `draw(ax=figure)` draws, without pyplot and whatever the user's style."""
    # Text stays text, so the browser finds a font for any script. The salt gives a figure the same ids.
    settings = {"svg.fonttype": "none", "svg.hashsalt": "bayeslaw", "font.sans-serif": "DejaVu Sans, Arial"}
    with styles.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure, text = Figure(), io.StringIO()
        draw(ax=figure)
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return text.getvalue()[text.getvalue().index("<svg") :]


class Canvas:
    """The panels of one figure. It is `ours` if the style and size are."""

    def __init__(self, axes: list[Axes], titles: list[str], *, ours: bool, simulated: bool) -> None:
        self.axes, self.titles, self.ours, self.simulated = axes, titles, ours, simulated
        self.figure: Any = axes[0].figure
        self.keys: dict[str, Artist] = {}
        self.corners = [tuple(ax.get_position(original=True).p0.round(3)) for ax in axes]
        self.across = len({left for left, _ in self.corners})
        self.margin = 35.0  # points of the width that go to the y axis
        cell = axes[0].get_subplotspec()
        share = len(cell.colspan) / cell.get_gridspec().ncols if cell else axes[0].get_position().width
        self.width = share * 72 * self.figure.bbox.width / self.figure.dpi  # of a panel with its labels
        for ax in axes:
            for axis in (ax.xaxis, ax.yaxis):
                axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], min_n_ticks=3))

    def letters(self, setting: str = "xtick.labelsize") -> int:
        """About how many letters fit across a panel, at the size that this setting of the style gives."""
        return max(6, int((self.width - self.margin / self.across - 8) / (_LETTER * _size(setting))))

    def logarithmic(self, ax: Axes, values: ArrayLike, margin: float = 0.06) -> None:
        """A logarithmic x axis over `values`. It marks them if they are few."""
        marks, letters = np.unique(values), self.letters()
        spare = max(1.1, (marks[-1] / marks[0]) ** margin) if margin else 1
        low, high = marks[0] / spare, marks[-1] * spare
        ax.set_xscale("log")
        ax.set_xlim(low, high)
        if len(marks) > _MARKS:
            per_decade = letters / np.log10(high / low)
            steps = (1, 2, 5) if per_decade > 18 else (1, 3) if per_decade > 9 else (1,)
            marks = np.asarray(LogLocator(subs=steps, numticks=50).tick_values(low, high))
        kept: list[float] = []
        for at in marks[(marks >= low) & (marks <= high)]:  # without those that would touch the one before
            room = letters * math.log(at / kept[-1], high / low) if kept else math.inf
            if not kept or room > len(labels.short(at) + labels.short(kept[-1])) / 2 + 0.8:
                kept.append(at)
        labels.ticks(ax.xaxis, kept, [labels.short(at) for at in kept])

    def key(self, handle: Artist, label: str) -> None:
        self.keys.setdefault(label, handle)

    def excuse(self, ax: Axes, why: str, y: float = 0.55) -> None:
        """Say why a panel, or its row at this height, is empty."""
        spot: dict[str, Any] = {"ha": "center", "va": "center", "transform": ax.transAxes, "in_layout": False}
        text = labels.plain(why, self.letters("font.size"), 7)
        ax.text(0.5, y, text, color=ink(0.7), backgroundcolor=ink(0), size="small", **spot)

    def rows(self, ax: Axes, names: Sequence[str]) -> None:
        """Turn a y axis into a list of these names."""
        letter = _LETTER * _size("ytick.labelsize")
        texts = labels.listed(names, max(12, int(0.45 * self.width * self.across / letter)))
        self.margin = letter * max(map(labels.letters, texts))
        # A tick is slow to make, so the panels that show no names get none.
        named = self.corners[self.axes.index(ax)][0] == min(self.corners)[0]
        labels.ticks(ax.yaxis, range(len(texts) if named else 0), texts)
        ax.set_ylim(len(texts) - 0.5, -0.5)
        ax.tick_params("y", length=0, gridOn=False)

    def finish(self, x: str = "", y: str = "", note: str = "") -> Drawn:
        """Add the labels, the legend and the mark of simulation. With a `y`, the panels share its scale."""
        # A style's size for titles is meant for a whole figure.
        sized = "axes.titlesize" if len(self.axes) == 1 else "xtick.labelsize"
        titles = labels.distinct(self.titles, self.letters(sized) - 1)
        limits = np.array([ax.get_ylim() for ax in self.axes if ax.has_data()] or [(0, 1)])
        lowest = dict(sorted(self.corners, reverse=True))  # for each column, the bottom of its last panel
        for ax, (left, bottom), title in zip(self.axes, self.corners, titles, strict=True):
            if title:
                ax.set_title(title, size=_size(sized))
            if y and len(self.axes) > 1:
                ax.set_ybound(limits.min(), limits.max())
                ax.tick_params(labelleft=left == min(lowest))
            if x and bottom == lowest[left]:
                ax.set_xlabel(labels.plain(x, self.letters("axes.labelsize") + 2))
            if y and left == min(lowest):
                ax.set_ylabel(labels.plain(y, 60 if self.ours else 28))
        mark: dict[str, Any] = {"color": style.ALERT, "weight": "bold", "size": "small", "va": "top"}
        if self.simulated and self.ours:
            self.figure.suptitle("Simulated data", x=0.995, ha="right", **mark)
        elif self.simulated:  # along the right edge, where neither the caller's title nor a legend meets it
            ax = self.axes[self.corners.index(max(self.corners))]
            ax.text(1.01, 1, "Simulated data", transform=ax.transAxes, rotation=270, **mark)
        # Matplotlib's fixed margins cut the labels off a small figure. Those that the caller set are kept.
        page = self.figure.figure
        gridded = all(ax.get_subplotspec() and ax.get_in_layout() for ax in page.axes)
        untouched = gridded and vars(page.subplotpars) == vars(SubplotParams())
        if self.ours or (untouched and page.get_layout_engine() is None):
            page.set_layout_engine("constrained")
        if self.ours or self.keys:
            self._legend(note)
        return self.axes[0] if len(self.axes) == 1 else np.array(self.axes, dtype=object)

    def _legend(self, note: str) -> None:
        """It lies below the panels, and so covers no data. In a paper, the caption replaces the note."""
        filled = self.axes == self.figure.axes and self.figure.get_constrained_layout()
        whole = self.ours or (filled and len(self.axes) > 1)
        width = self.width * self.across if whole else self.width - self.margin
        room = int(width / (_LETTER * _size("legend.fontsize")))
        keys = sorted(self.keys, key=lambda label: isinstance(self.keys[label], Patch))
        texts = labels.distinct(keys, int(np.clip(room - 4, 12, 45)))
        widths = [4 + labels.letters(text) for text in texts]  # a handle takes four letters
        across = max(1, len(texts) if sum(widths) <= room else (room + 3) // max(widths))
        entries = [self.keys[label] for label in keys], texts
        layout: dict[str, Any] = _TIGHT | {"ncols": across}
        if not whole:
            ax = self.axes[self.corners.index(min(self.corners))]
            depth = 72 * (ax.bbox.y0 - ax.get_tightbbox().y0) / self.figure.dpi  # type: ignore[union-attr]
            gap = 0.3 + depth / _size("legend.fontsize")
            ax.legend(*entries, bbox_to_anchor=(0.5, 0), borderaxespad=gap, loc="upper center", **layout)
            return
        legend = self.figure.legend(*entries, loc="outside lower center", **layout)
        if self.ours:
            legend.set_title(labels.plain(note, 115, 6), prop={"size": 7.5})
            legend.get_title().set(color=ink(0.75), multialignment="center")
            inches = legend.get_window_extent().height / self.figure.dpi
            self.figure.set_figheight(self.figure.get_figheight() + inches)


def _size(setting: str) -> float:
    return FontProperties(size=rcParams[setting]).get_size_in_points()  # type: ignore[index]
