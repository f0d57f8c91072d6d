"""The colours and type of a figure, ours or the caller's, and how each configuration looks in it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb, to_rgba
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D

from bayeslaw.fits.fitted import Fitted

INK, MUTED, RULE, EDGE, ALERT = "#1f2733", "#5b6675", "#e4e7ec", "#aab1bb", "#a8420a"
SMALLEST = 4.5  # points: text that has to shrink to fit stops here, where print still shows it
# From Okabe and Ito's palette and Paul Tol's. The counts are coprime, so 70 pairs pass before one repeats.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#332288", "#56b4e9")
_MARKERS = "osD^vPX<>p"
_LINES = ("-", (0, (5, 1.5)), (0, (4, 1.2, 1, 1.2)))
_WIDE_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "PingFang SC", "Microsoft YaHei", "Arial Unicode MS")


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str
    line: Any
    rim: str

    @property
    def points(self) -> dict[str, Any]:
        return self.sized(5)

    def sized(self, size: float, **more: Any) -> dict[str, Any]:
        size *= 1 if self.marker in "osD" else 1.3  # pointed markers hold less ink
        shape = {"marker": self.marker, "ms": size, "mec": self.rim, "mew": size / 12}
        return {"color": self.colour, "ls": "", **shape, **more}

    @property
    def handle(self) -> Line2D:
        return Line2D([], [], **self.sized(5, ls=self.line, lw=1.5))


@dataclass(frozen=True)
class Theme:
    """Colours, and sizes of type in points. The defaults are those of a figure that we lay out."""

    colours: Sequence[str] = _COLOURS
    ink: str = INK
    muted: str = MUTED
    rule: str = RULE
    shade: str = "#eeece6"
    paper: str = "#ffffff"
    text: float = 8.5
    title: float = 8.5
    label: float = 8.5
    tick: float = 8
    legend: float = 8

    @classmethod
    def of(cls, ax: Axes) -> "Theme":
        """The caller's matplotlib style."""
        ink, paper = np.array(to_rgb(rcParams["text.color"])), np.array(to_rgb(ax.get_facecolor()))
        if not to_rgba(ax.get_facecolor())[3]:
            paper = 1 - ink.round()  # see-through, so the page is whatever the ink shows on
        colours = rcParams["axes.prop_cycle"].by_key().get("color", [rcParams["text.color"]])
        greys = [to_hex(paper + (ink - paper) * share) for share in (1, 0.65, 0.12, 0.07, 0)]
        keys = ("font.size", "axes.titlesize", "axes.labelsize", "xtick.labelsize", "legend.fontsize")
        sizes = [FontProperties(size=rcParams[key]).get_size_in_points() for key in keys]  # type: ignore[index]
        return cls([to_hex(colour) for colour in colours], *greys, *sizes)  # type: ignore[arg-type]

    def scaled(self, factor: float) -> "Theme":
        names = ("text", "title", "label", "tick", "legend")
        sizes: dict[str, Any] = {name: max(SMALLEST, factor * getattr(self, name)) for name in names}
        return replace(self, **sizes)

    def nth(self, place: int) -> Look:
        turn, colour = divmod(place, len(self.colours))
        marker, line = _MARKERS[place % len(_MARKERS)], _LINES[turn % len(_LINES)]
        return Look(self.colours[colour], marker, line, self.paper)

    def look(self, study: Fitted, config: str) -> Look:
        """It depends on the study alone, so a figure of some configurations matches one of all."""
        return self.nth(study.configs.index(config))


OURS = Theme()
nth, look = OURS.nth, OURS.look


def family() -> list[str]:
    """The user's font, then any installed one that has Chinese, Japanese and Korean."""
    return [*rcParams["font.family"], *_wide_fonts()]


def font(size: float) -> dict[str, Any]:
    return {"size": size, "family": family()}


@cache
def _wide_fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [name for name in _WIDE_FONTS if name in installed]


def measure(text: str, size: float) -> tuple[float, float]:
    """The width and height of a text in points, without kerning, which is far quicker than laying it out."""
    lines, path = text.split("\n"), font_manager.findfont(FontProperties())
    return size * max(sum(_advance(path, c) for c in line) for line in lines), size * 1.2 * len(lines)


@cache
def _advance(path: str, character: str) -> float:
    face = font_manager.get_font(path)
    if not face.get_char_index(ord(character)):
        return 1  # another font will draw it, and wide scripts are square
    face.set_size(10, 72)
    return face.load_char(ord(character)).linearHoriAdvance / 65536 / 10
