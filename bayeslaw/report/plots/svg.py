"""One of our own figures as a small SVG, quickly.

Most of matplotlib's time goes on its layout engine and on five artists for every tick. Nobody edits these
figures after we draw them, so margins are set in one pass and each panel's ticks are one artist.
"""

import io
import re
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.transforms import IdentityTransform

from bayeslaw.report.plots.style import EDGE, OURS, measure

_PAD = 3.5  # points between neighbouring things


class _Renderer(RendererSVG):
    """It writes no groups, and leaves the exact width of text to the browser."""

    def open_group(self, s: str, gid: str | None = None) -> None:
        pass

    def close_group(self, s: str) -> None:
        pass

    def get_text_width_height_descent(self, s: str, prop: FontProperties, ismath: Any) -> tuple[float, ...]:  # type: ignore[override]
        size = prop.get_size_in_points()
        return measure(s, size)[0], 0.97 * size, 0.21 * size  # DejaVu Sans, from "l" down to "p"


class _Scale:
    """An axis's ticks in view, and the points that they and its label take beside the panel."""

    def __init__(self, axis: Axis, side: int) -> None:
        self.axis, self.options = axis, axis.get_tick_params()
        low, high = sorted(axis.get_view_interval())
        places, slack = axis.get_majorticklocs(), 1e-9 * (high - low)
        texts = axis.get_major_formatter().format_ticks(list(places))
        self.ticks = [
            (at, t) for at, t in zip(places, texts, strict=True) if low - slack <= at <= high + slack
        ]
        self.top = bool(side and self.options.get("labeltop"))
        self.named = self.top or self.options.get("labelbottom" if side else "labelleft", True)
        self.gap = self.options["length"] + _PAD
        sizes = [measure(text, self.options["labelsize"])[side] for _, text in self.ticks if self.named]
        self.depth = self.gap + max(sizes, default=0)
        label = axis.get_label_text()
        self.label = measure(label, OURS.label)[1] + _PAD if label else 0


class _Scales(Artist):
    """A panel's grid, ticks and axis labels."""

    zorder = 0.5  # above shading and below data

    def __init__(self, ax: Axes) -> None:
        super().__init__()
        self.ax, self.x, self.y = ax, _Scale(ax.xaxis, 1), _Scale(ax.yaxis, 0)
        ax.xaxis.set_visible(False)
        ax.yaxis.set_visible(False)
        ax.add_artist(self)

    def draw(self, renderer: Any) -> None:
        ax, x, y = self.ax, self.x, self.y
        left, bottom, right, top = ax.bbox.extents
        xs = ax.get_xaxis_transform().transform(np.reshape([(at, 0) for at, _ in x.ticks], (-1, 2)))[:, 0]
        ys = ax.get_yaxis_transform().transform(np.reshape([(0, at) for at, _ in y.ticks], (-1, 2)))[:, 1]
        if y.options["gridOn"]:
            _strokes(renderer, [(left, at, right, at) for at in ys], OURS.rule)
        marks = [(at, bottom, at, bottom - x.options["length"]) for at in xs]
        _strokes(renderer, marks + [(left, at, left - y.options["length"], at) for at in ys], EDGE)
        level, side = (top + x.gap, "bottom") if x.top else (bottom - x.gap, "top")
        self._write(renderer, x, [(at, level) for at in xs], ha="center", va=side)
        self._write(renderer, y, [(left - y.gap, at) for at in ys], ha="right", va="center_baseline")
        below = _PAD if x.top else x.depth + _PAD
        places = ((left + right) / 2, bottom - below), (left - y.depth - _PAD, (bottom + top) / 2)
        for scale, place in zip((x, y), places, strict=True):
            scale.axis.label.set(position=place, transform=IdentityTransform())
            scale.axis.label.draw(renderer)

    def _write(self, renderer: Any, scale: _Scale, places: list[tuple[float, float]], **align: Any) -> None:
        if not scale.named:
            return
        pen = Text(size=scale.options["labelsize"], color=scale.options["labelcolor"], **align)
        pen.set_figure(self.ax.figure)
        for place, (_, text) in zip(places, scale.ticks, strict=True):
            pen.set_position(place)
            pen.set_text(text)
            pen.draw(renderer)


def _strokes(renderer: Any, lines: list[Any], colour: str) -> None:
    if lines:
        pen = renderer.new_gc()
        pen.set_foreground(colour)
        pen.set_linewidth(0.65)
        codes = np.tile([Path.MOVETO, Path.LINETO], len(lines))
        renderer.draw_path(pen, Path(np.reshape(lines, (-1, 2)), codes), IdentityTransform())


def _arrange(figure: Figure, renderer: _Renderer) -> None:
    """Give the panels equal sizes, and each row and column the margins that its text needs."""
    figure.set_layout_engine("none")
    rows, across = figure.axes[0].get_gridspec().get_geometry()  # type: ignore[union-attr]
    lefts, tops, bottoms = np.zeros(across), np.zeros(rows), np.zeros(rows)
    for place, ax in enumerate(figure.axes):
        (row, column), scales, title = divmod(place, across), _Scales(ax), ax.get_title("left")
        x, y = scales.x, scales.y
        above = x.depth if x.top else 0
        if title and above:
            ax.set_title(title, loc="left", y=1, pad=above + _PAD, color=OURS.ink, size=OURS.title)
        lefts[column] = max(lefts[column], y.depth + y.label + _PAD)
        tops[row] = max(tops[row], above + _PAD + (measure(title, OURS.title)[1] + _PAD if title else _PAD))
        bottoms[row] = max(bottoms[row], x.depth - above + x.label + _PAD)
    foot = sum(legend.get_window_extent(renderer).height + _PAD for legend in figure.legends)
    if note := figure.get_supxlabel():
        foot += measure(note, OURS.text - 1)[1] + _PAD
    head = 1.5 * OURS.tick if figure.get_suptitle() else 0
    page = figure.bbox.size
    for text in figure.texts:
        text.set_y((page[1] - _PAD if text.get_text() == figure.get_suptitle() else _PAD) / page[1])
    right = 3.5 * _PAD  # for half of the last number on an x axis
    width = (page[0] - lefts.sum() - right * across) / across
    height = (page[1] - head - foot - tops.sum() - bottoms.sum()) / rows
    for place, ax in enumerate(figure.axes):
        row, column = divmod(place, across)
        left = lefts[: column + 1].sum() + column * (width + right)
        bottom = page[1] - head - tops[: row + 1].sum() - bottoms[:row].sum() - (row + 1) * height
        ax.set_position((left / page[0], bottom / page[1], width / page[0], height / page[1]))


def svg(figure: Figure) -> str:
    """Draw a figure that `Canvas` laid out. It cannot be drawn again afterwards."""
    figure.set_dpi(72)
    text = io.StringIO()
    # Text stays text, so the browser finds a font for any script. The salt gives a figure the same ids.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "bayeslaw"}):
        renderer = _Renderer(
            *figure.bbox.size, text, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
        _arrange(figure, renderer)
        figure.draw(renderer)
        renderer.finalize()
    return _shrunk(text.getvalue()[text.getvalue().index("<svg") :])


def _shrunk(source: str) -> str:
    """Write each style once, and places to a hundredth of a point. Only tags change, never text."""
    styles: dict[str, int] = {}

    def style(found: re.Match[str]) -> str:
        return f' class="s{styles.setdefault(found[1], len(styles))}"'

    def tag(found: re.Match[str]) -> str:
        text = re.sub(r' style="([^"]*)"', style, found[1])
        text = re.sub(r' transform="rotate\(-0 [^"]*"', "", text)
        return re.sub(r"(\.\d\d)\d+|\n", r"\1", text)

    head, body = source.split(">", 1)
    body = re.sub(r"(<[^>]*>)(?:\n *)?", tag, body)
    sheet = "".join(f".s{number}{{{rule}}}" for rule, number in styles.items())
    return f"{head}><style>{sheet}</style>{body}"
