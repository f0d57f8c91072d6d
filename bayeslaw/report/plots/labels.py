"""Ticks, names, axis labels and notes."""

import textwrap
from collections.abc import Iterable, Sequence
from os.path import commonprefix
from unicodedata import east_asian_width

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axis import Axis
from numpy.typing import ArrayLike

from bayeslaw.core import wording
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import terms


def ticks(axis: Axis, positions: ArrayLike, texts: Sequence[str]) -> None:
    """It stands in for `set_xticks`, which builds every tick."""
    axis.set_major_locator(ticker.FixedLocator(np.asarray(positions).tolist()))
    axis.set_major_formatter(ticker.FixedFormatter(texts))
    axis.set_minor_locator(ticker.NullLocator())


def percentages(axis: Axis) -> None:
    axis.set_major_formatter(lambda value, _: f"{100 * value:.3g}%")


def short(value: float) -> str:
    """Such as 0.219, 4096 or, for 1.1e14 FLOPs, 110T."""
    if value >= 100_000:
        return ticker.EngFormatter(sep="").format_eng(float(f"{value:.3g}"))
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def plain(text: str, width: int = 30, lines: int = 3) -> str:
    """A user's text, wrapped, cut in the middle if it is very long, and never read as mathematics."""
    return distinct([text], width, lines)[0]


def distinct(texts: Sequence[str], width: int = 30, lines: int = 3) -> list[str]:
    """`plain` for several texts. Those that a cut would make alike show where they first differ."""
    texts = [wording.printable(text).replace("\n", " ") for text in texts]
    cuts, written = [_cut(text, width * lines) for text in texts], []
    for text, cut in zip(texts, cuts, strict=True):
        alike = {other for other, same in zip(texts, cuts, strict=True) if same == cut}
        start = max(0, len(commonprefix(list(alike))) - 4)  # noqa: RUF071
        written.append(_wrap(cut if len(alike) == 1 else _cut(f"…{text[start:]}", len(cut)), width, lines))
    return [f"{one} #{k}" if one and written.count(one) > 1 else one for k, one in enumerate(written, 1)]


def listed(names: Sequence[str], width: int = 46) -> list[str]:
    """Names down an axis. In a long list, each keeps to one line."""
    return distinct(names, min(width, 32), 2) if len(names) <= 20 else distinct(names, width, 1)


def height(names: Sequence[str], pitch: float) -> float:
    """Inches for a list of these names, whose rows are at least `pitch` apart, and for its x axis."""
    return 0.55 + len(names) * max(pitch, *(0.15 * (text.count("\n") + 1) for text in listed(names)))


def _cut(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[: room // 2]}…{text[len(text) - (room - 1) // 2 :]}"


def _wrap(text: str, width: int, lines: int) -> str:
    width = max(4, width * len(text) // max(1, letters(text)))
    parts = textwrap.wrap(text, width)
    if len(parts) > lines:
        parts = [text[start : start + width] for start in range(0, len(text), width)]
    return "\n".join(parts).replace("$", r"\$")


def letters(text: str) -> int:
    """The width of the widest line, in Latin letters."""
    return max(sum(1 + (east_asian_width(c) in "WF") for c in line) for line in text.split("\n"))


def name(fit: Fit | None, text: str) -> str:
    """A name, with a warning if its number comes from a fit that must not be used."""
    return f"{text} (did not converge)" if fit and fit.failed else text


def intervals(rows: pd.DataFrame) -> str:
    """Such as "95% intervals (hierarchical)"."""
    names = " or ".join(rows.dropna(subset="lower")["interval"].unique())
    return f"95% intervals ({names})" if names else "no intervals"


def budget(*units: str) -> str:
    known = {"frames": "Frames", "fraction": "Share of frames, B"}
    return "Budget" if len(set(units)) > 1 else known.get(units[0], f"Budget ({units[0]})")


def alpha(fits: Sequence[Fit] | Fitted) -> str:
    return f"α, log-odds per 10× {terms.spent(fits)}"


def distance(fits: Sequence[Fit]) -> str:
    return "Video length (s)" if all(fit.form.distance_is_length for fit in fits) else "Distance, D (s)"


def alpha_at(rows: pd.DataFrame) -> str:
    """The α that some rows of a table hold, such as "α(9000 s) (extrapolated)"."""
    return terms.alpha_name(rows["distance"].iloc[0]) + " (extrapolated)" * bool(rows["extrapolated"].any())


def under(rows: pd.DataFrame, title: str) -> str:
    """A title for a panel's rows, after their benchmark or subgroup if they have one."""
    return ": ".join(filter(None, [rows["panel"].iloc[0], title]))


def pairing(table: pd.DataFrame) -> str:
    paired = table.dropna(subset="estimate")["paired"]
    if paired.all():
        return "on shared questions and budgets"
    return f"on shared budgets, unpaired{' where few questions are shared' if paired.any() else ''}"


def left_out(why: str, names: Iterable[str], drawn: Iterable[str]) -> str:
    """A sentence that names the configurations which are not drawn, if there are any."""
    missing = sorted(set(names) - set(drawn))
    return f" {why}: {wording.some(missing, 3)}." if missing else ""
