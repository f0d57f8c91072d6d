"""Axes to draw on, and the furniture that all figures share. Matplotlib lays them out."""

import io
import math
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from matplotlib import rc_context, rcParams
from matplotlib import style as styles
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubplotParams
from matplotlib.font_manager import FontProperties
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from bayeslaw.core.law import SAME, Array
from bayeslaw.errors import InputError
from bayeslaw.report.plots import axis, labels, style
from bayeslaw.report.plots.style import ink

Target = Axes | Sequence[Axes] | Array | Figure | None
Drawn = Axes | Array

_WIDTH = 7.2  # inches: two columns of a paper
_LETTER = 0.62  # of the font's size: a letter's usual width
_LINE = 0.16  # inches for a line of the legend or the note


@contextmanager
def drawing(
    target: Target, simulated: bool, panels: int = 1, *, across: int = 4, height: float | None = None
) -> Iterator["Canvas"]:
    """Panels `height` inches tall in our style, or the caller's axes or sized figure in theirs."""
    if target is None:
        from matplotlib import pyplot

        target = pyplot.figure()
    ours = isinstance(target, Figure) and np.allclose(target.get_size_inches(), rcParams["figure.figsize"])
    settings: dict[Any, Any] = {"font.family": [*rcParams["font.family"], *style.wide_fonts()]}
    with rc_context(settings | (style.OURS if ours else {})):
        if isinstance(target, Figure):
            if not ours:  # panels about as wide as they are tall
                across = min(across, math.ceil(math.sqrt(panels * target.bbox.width / target.bbox.height)))
            rows = math.ceil(panels / across)
            across = math.ceil(panels / rows)
            axes = _fill(target, panels, rows, across)
            if ours:
                height = height or {1: 3.1, 2: 2.4, 3: 1.9}.get(across, 1.55)
                target.set(size_inches=(_WIDTH, rows * height + 0.35), facecolor=ink(0))
        else:
            axes = list(np.ravel(np.asarray(target, dtype=object)))
            if not all(isinstance(ax, Axes) for ax in axes):
                raise InputError(f"ax is {target!r}; it takes matplotlib axes or an empty figure")
            if len(axes) != panels:
                raise InputError(f"this figure has {panels} panel(s), but ax holds {len(axes)}")
        yield Canvas(axes, ours=ours, simulated=simulated)


def _fill(figure: Figure, panels: int, rows: int, across: int) -> list[Axes]:
    if figure.axes:
        raise InputError("ax is a figure that already has axes; give those axes, or an empty figure")
    figure.set_layout_engine("constrained")
    grid = figure.add_gridspec(rows, across)
    return [figure.add_subplot(grid[divmod(k, across)]) for k in range(panels)]


def svg(draw: Callable[..., object]) -> str:
    """What `draw(ax=figure)` draws, without pyplot and whatever the user's style."""
    # Text stays text, so the browser finds a font for any script. The salt gives a figure the same ids.
    settings = {"svg.fonttype": "none", "svg.hashsalt": "bayeslaw"}
    with styles.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure, text = Figure(), io.StringIO()
        draw(ax=figure)
        figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return text.getvalue()[text.getvalue().index("<svg") :]


class Canvas:
    """The panels of one figure. It is `ours` if the style and size are."""

    def __init__(self, axes: list[Axes], *, ours: bool, simulated: bool) -> None:
        self.axes, self.ours, self.simulated = axes, ours, simulated
        self.figure: Any = axes[0].figure
        self.keys: dict[str, Artist] = {}
        self.corners = [tuple(ax.get_position(original=True).p0.round(3)) for ax in axes]
        self.across = len({left for left, _ in self.corners})
        self.margin = 35.0  # points of the width that go to the y axis
        cell = axes[0].get_subplotspec()
        share = len(cell.colspan) / cell.get_gridspec().ncols if cell else axes[0].get_position().width
        self.width = share * 72 * self.figure.bbox.width / self.figure.dpi  # of a panel with its labels
        for ax in axes:
            ax.set_ymargin(0.08)
            ax.xaxis.set_major_locator(MaxNLocator(min(5, max(2, self.letters() // 6)), steps=[1, 2, 5, 10]))
            ax.yaxis.set_major_locator(MaxNLocator(7 if ours else "auto", steps=[1, 2, 5, 10]))

    def letters(self, setting: str = "xtick.labelsize") -> int:
        """About how many letters fit across a panel, at the size that this setting of the style gives."""
        return max(6, int((self.width - self.margin / self.across - 8) / (_LETTER * _size(setting))))

    def titles(self, texts: Sequence[str]) -> None:
        """Name the panels. A style's size for titles is meant for a whole figure."""
        setting = "axes.titlesize" if len(self.axes) == 1 else "xtick.labelsize"
        for ax, text in zip(self.axes, labels.distinct(texts, self.letters(setting) - 1), strict=True):
            ax.set_title(text, size=_size(setting))

    def key(self, handle: Artist, label: str) -> None:
        self.keys.setdefault(label, handle)

    def shade(self, ax: Axes, low: float, high: float) -> None:
        """Shade what lies outside the range that was fitted."""
        left, right = ax.get_xlim()
        for start, end in ((left, low), (high, right)):
            if end > start * SAME:
                self.key(ax.axvspan(start, end, color=ink(0.08), lw=0, zorder=0), "extrapolated")

    def excuse(self, ax: Axes, why: str) -> None:
        """Say why a panel has no curve."""
        spot: dict[str, Any] = {"ha": "center", "va": "center", "transform": ax.transAxes, "in_layout": False}
        text = labels.plain(why, self.letters("font.size"), 7)
        ax.text(0.5, 0.55, text, color=ink(0.7), backgroundcolor=ink(0), size="small", **spot)

    def rows(self, names: Sequence[str], axes: Sequence[Axes] = ()) -> None:
        """Turn each y axis, or those of `axes`, into a list of these names."""
        letter = _LETTER * _size("ytick.labelsize")
        texts = _listed(names, max(12, int(0.45 * self.width * self.across / letter)))
        self.margin = letter * max(map(labels.letters, texts))
        for ax in axes or self.axes:
            ax.grid(False)
            ax.tick_params("y", length=0)
            ax.set_ylim(len(texts) - 0.5, -0.5)
            # A tick is slow to make, so the panels without names get none.
            named = self.corners[self.axes.index(ax)][0] == min(self.corners)[0]
            axis.ticks(ax.yaxis, range(len(texts) if named else 0), texts)
            ax.xaxis.set_major_locator(MaxNLocator(min(6, max(2, self.letters() // 5)), steps=[1, 2, 5, 10]))
            if self.ours:
                ax.spines["left"].set_visible(False)

    def finish(self, x: str = "", y: str = "", note: str = "", *, share_y: bool = True) -> Drawn:
        """Label the outer panels, and add the legend and the mark of simulation.

        The note on what is drawn goes only under our own figures: in a paper, the caption says it.
        """
        limits = np.array([ax.get_ylim() for ax in self.axes if ax.has_data()] or [(0, 1)])
        lowest = dict(sorted(self.corners, reverse=True))  # for each column, the bottom of its last panel
        for ax, (left, bottom) in zip(self.axes, self.corners, strict=True):
            if share_y and len(self.axes) > 1:
                ax.set_ybound(limits.min(), limits.max())
                ax.tick_params(labelleft=left == min(lowest))
            if x and bottom == lowest[left]:
                ax.set_xlabel(labels.plain(x, self.letters("axes.labelsize") + 4))
            if y and left == min(lowest):
                ax.set_ylabel(labels.plain(y, 60 if self.ours else 28))
            ax.get_xticklabels(), ax.get_yticklabels()  # ticks take the style in force when they are made
        if self.ours:
            self._finish_ours(textwrap.fill(note, 115).replace("$", r"\$"))
        else:
            self._finish_theirs()
        return self.axes[0] if len(self.axes) == 1 else np.array(self.axes, dtype=object)

    def _legend(self, width: float) -> dict[str, Any]:
        """The options of a legend that is at most `width` points wide."""
        room = int(width / (_LETTER * _size("legend.fontsize")))
        keys = sorted(self.keys, key=lambda label: isinstance(self.keys[label], Patch))
        texts = labels.distinct(keys, min(45, max(12, room - 4)))
        rows = math.ceil(len(texts) / max(1, (room + 3) // (4 + max(map(labels.letters, texts)))))
        if sum(4 + labels.letters(text) for text in texts) <= room:
            rows = 1
        spacing = {"handlelength": 1.8, "handletextpad": 0.4, "columnspacing": 1, "labelspacing": 0.4}
        entries = {"handles": [self.keys[label] for label in keys], "labels": texts}
        return entries | spacing | {"ncols": math.ceil(len(texts) / rows), "frameon": False, "borderpad": 0}

    def _finish_ours(self, note: str) -> None:
        lines = note.count("\n") + 1 + self.simulated
        if self.keys:
            options = self._legend(72 * _WIDTH)
            legend = self.figure.legend(loc="outside lower center", title=note, **options)
            legend.get_title().set(color=ink(0.75), size=7.5, multialignment="center")
            lines += math.ceil(sum(text.count("\n") + 1 for text in options["labels"]) / options["ncols"])
        else:
            self.figure.supxlabel(note, color=ink(0.75), size=7.5)
        if self.simulated:
            self.figure.suptitle(
                "Simulated data", x=0.995, ha="right", color=style.ALERT, weight="bold", size=8
            )
        self.figure.set_figheight(self.figure.get_figheight() + _LINE * lines)

    def _finish_theirs(self) -> None:
        page = self.figure.figure
        # Matplotlib's fixed margins cut the labels off a small figure. Those that the caller set are kept.
        untouched = all(ax.get_subplotspec() and ax.get_in_layout() for ax in page.axes)
        if page.get_layout_engine() is None and untouched and vars(page.subplotpars) == vars(SubplotParams()):
            page.set_layout_engine("constrained")
        if self.simulated:  # along the right edge, where neither the caller's title nor a legend can meet it
            ax = self.axes[self.corners.index(max(self.corners))]
            mark: dict[str, Any] = {"color": style.ALERT, "weight": "bold", "size": "x-small", "va": "top"}
            ax.text(1.01, 1, "Simulated data", transform=ax.transAxes, rotation=270, **mark)
        whole = self.axes == self.figure.axes and isinstance(
            page.get_layout_engine(), ConstrainedLayoutEngine
        )
        if self.keys and whole and len(self.axes) > 1:
            self.figure.legend(loc="outside lower center", **self._legend(self.width * self.across))
        elif self.keys:
            ax = self.axes[self.corners.index(min(self.corners))]
            lines = max([0, *(label.get_text().count("\n") for label in ax.get_xticklabels())]) + 1
            depth = lines * _size("xtick.labelsize") + (ax.get_xlabel().count("\n") + 1) * _size(
                "axes.labelsize"
            )
            below = {
                "bbox_to_anchor": (0.5, 0),
                "borderaxespad": (1.2 * depth + 12) / _size("legend.fontsize"),
            }
            ax.legend(loc="upper center", **below, **self._legend(self.width - self.margin))


def _size(setting: str) -> float:
    return FontProperties(size=rcParams[setting]).get_size_in_points()  # type: ignore[index]


def _listed(names: Sequence[str], width: int = 46) -> list[str]:
    return labels.distinct(names, min(width, 32), 2) if len(names) <= 20 else labels.distinct(names, width, 1)


def rows_height(names: Sequence[str], pitch: float) -> float:
    """Inches for a list of these names, whose rows are at least `pitch` apart, and for its x axis."""
    return 0.45 + len(names) * max(pitch, *(0.15 * (text.count("\n") + 1) for text in _listed(names)))
