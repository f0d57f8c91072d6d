"""Our matplotlib style, and how each configuration looks in a figure."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.colors import to_hex, to_rgb, to_rgba
from matplotlib.lines import Line2D
from matplotlib.rcsetup import cycler

ALERT = "#a8420a"
# From Okabe and Ito's palette and Paul Tol's. The counts are coprime, so 70 pairs pass before one repeats.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#332288", "#56b4e9")
_MARKERS = "osD^vPX<>p"
_LINES = ("-", (0, (5, 1.5)), (0, (4, 1.2, 1, 1.2)))
_WIDE_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "Arial Unicode MS")
_TICKS = {"color": "#aab1bb", "labelcolor": "#4b5563", "labelsize": 8, "major.size": 2.5}

OURS: dict[Any, Any] = {
    "font.size": 8.5,
    "text.color": "#1f2733",
    "legend.fontsize": 8,
    "grid.color": "#e4e7ec",
    "axes.prop_cycle": cycler("color", _COLOURS),
    "axes.facecolor": "white",
    "axes.edgecolor": "#aab1bb",
    "axes.labelcolor": "#1f2733",
    "axes.labelsize": 8.5,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # finding a place for each title is slow
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.ymargin": 0.08,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    **{f"{axis}tick.{name}": value for axis in "xy" for name, value in _TICKS.items()},
}


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str
    line: Any

    def points(self, size: float = 5, **more: Any) -> dict[str, Any]:
        size *= 1 if self.marker in "osD" else 1.3  # pointed markers hold less ink
        edge = {"mec": ink(0), "mew": 0.4}
        return {"color": self.colour, "ls": "", "marker": self.marker, "ms": size} | edge | more

    def handle(self) -> Line2D:
        return Line2D([], [], **self.points(ls=self.line, lw=1.5))


def nth(index: int) -> Look:
    """A look from the colour cycle of the style in force."""
    colours = rcParams["axes.prop_cycle"].by_key().get("color", [ink()])
    turn, colour = divmod(index, len(colours))
    return Look(to_hex(colours[colour]), _MARKERS[index % len(_MARKERS)], _LINES[turn % len(_LINES)])


def ink(share: float = 1) -> str:
    """A grey of the style in force, from the background's colour at 0 to the text's at 1."""
    text, background = np.array(to_rgb(rcParams["text.color"])), to_rgba(rcParams["axes.facecolor"])
    paper = np.array(background[:3]) if background[3] else 1 - text.round()
    return to_hex(paper + share * (text - paper))


@cache
def wide_fonts() -> list[str]:
    """The installed fonts that have Chinese, Japanese and Korean."""
    installed = set(font_manager.get_font_names())
    return [name for name in _WIDE_FONTS if name in installed]
