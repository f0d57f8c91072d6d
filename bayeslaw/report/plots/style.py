"""How a configuration looks, and how its name is written, in every figure."""

import textwrap
from dataclasses import dataclass
from functools import cache
from typing import Any
from unicodedata import east_asian_width

from matplotlib import font_manager, rcParams
from matplotlib.lines import Line2D

from bayeslaw.fits.fit import Fit
from bayeslaw.report import shown
from bayeslaw.study import Study

INK, MUTED, RULE, SHADE, ALERT = "#1f2733", "#5b6675", "#e4e7ec", "#eeece6", "#a8420a"
SIZE = 8.5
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

    @property
    def points(self) -> dict[str, Any]:
        return self.sized(5)

    def sized(self, size: float, **more: Any) -> dict[str, Any]:
        size *= 1 if self.marker in "osD" else 1.3  # pointed markers hold less ink
        return {
            "color": self.colour,
            "marker": self.marker,
            "ms": size,
            "mec": "white",
            "mew": size / 12,
            "ls": "",
            **more,
        }

    @property
    def handle(self) -> Line2D:
        return Line2D([], [], **self.sized(5, ls=self.line, lw=1.5))


def nth(place: int) -> Look:
    turn, colour = divmod(place, len(_COLOURS))
    return Look(_COLOURS[colour], _MARKERS[place % len(_MARKERS)], _LINES[turn % len(_LINES)])


def look(study: Study, config: str) -> Look:
    """It depends on the study alone, so a figure of some configurations matches one of all."""
    return nth(study.configs.index(config))


def columns(text: str) -> int:
    """The width of the widest line, in Latin letters."""
    return max(sum(1 + (east_asian_width(c) in "WF") for c in line) for line in text.split("\n"))


def plain(text: str, width: int = 30, lines: int = 3) -> str:
    """A user's text, wrapped, cut in the middle if it is very long, and never read as mathematics."""
    text = "".join(c if c.isprintable() else " " for c in text)
    width = max(4, width * len(text) // max(1, columns(text)))
    if len(text) > width * lines:
        half = (width * lines - 1) // 2
        text = f"{text[:half]}…{text[-half:]}"
    head, slash, tail = text.rpartition("/")
    halves = [head + slash, tail]
    parts = halves if max(map(len, halves)) <= width < len(text) else textwrap.wrap(text, width)
    if len(parts) > lines:
        parts = [text[start : start + width] for start in range(0, len(text), width)]
    return "\n".join(parts).replace("$", r"\$")


def name(fit: Fit, width: int = 30) -> str:
    """The configuration's name, with a warning where its estimates must not be used."""
    failed = shown.method(fit) == "hierarchical" and fit.convergence and fit.convergence.failure
    return plain(fit.config, width) + "\n(did not converge)" * bool(failed)


def font(size: float = SIZE) -> dict[str, Any]:
    """The user's font, then any installed one that has Chinese, Japanese and Korean."""
    return {"size": size, "family": [*rcParams["font.family"], *_wide_fonts()]}


@cache
def _wide_fonts() -> list[str]:
    installed = set(font_manager.get_font_names())
    return [family for family in _WIDE_FONTS if family in installed]
