"""Names, axis labels and notes."""

import textwrap
from collections.abc import Iterable, Sequence
from os.path import commonprefix
from unicodedata import east_asian_width

import pandas as pd

from bayeslaw.core.draws import METHOD_NAMES
from bayeslaw.fits.fit import Fit
from bayeslaw.report import terms


def plain(text: str, width: int = 30, lines: int = 3) -> str:
    """A user's text, wrapped, cut in the middle if it is very long, and never read as mathematics."""
    return distinct([text], width, lines)[0]


def distinct(texts: Sequence[str], width: int = 30, lines: int = 3) -> list[str]:
    """`plain` for several texts. Those that a cut would make alike show where they first differ."""
    texts = ["".join(c if c.isprintable() else " " for c in text) for text in texts]
    cuts, written = [_cut(text, width * lines) for text in texts], []
    for text, cut in zip(texts, cuts, strict=True):
        alike = {other for other, same in zip(texts, cuts, strict=True) if same == cut}
        start = max(0, len(commonprefix(list(alike))) - 4)  # noqa: RUF071
        written.append(_wrap(cut if len(alike) == 1 else _cut(f"…{text[start:]}", len(cut)), width, lines))
    return [f"{text} #{k}" if written.count(text) > 1 else text for k, text in enumerate(written, 1)]


def _cut(text: str, room: int) -> str:
    return text if len(text) <= room else f"{text[: room // 2]}…{text[len(text) - (room - 1) // 2 :]}"


def _wrap(text: str, width: int, lines: int) -> str:
    width = max(4, width * len(text) // max(1, letters(text)))
    model, slash, strategy = text.rpartition("/")
    halves = [model + slash, strategy]
    parts = halves if max(map(len, halves)) <= width < len(text) else textwrap.wrap(text, width)
    if len(parts) > lines:
        parts = [text[start : start + width] for start in range(0, len(text), width)]
    return "\n".join(parts).replace("$", r"\$")


def letters(text: str) -> int:
    """The width of the widest line, in Latin letters."""
    return max(sum(1 + (east_asian_width(c) in "WF") for c in line) for line in text.split("\n"))


def name(fit: Fit, shown_as: str = "") -> str:
    """A configuration's name in a figure of the law, with a warning where its fit must not be used."""
    return (shown_as or fit.config) + (" (did not converge)" if fit.failed else "")


def intervals(methods: Iterable[str]) -> str:
    """Such as "95% intervals (hierarchical)"."""
    return f"95% intervals ({' or '.join(METHOD_NAMES[method] for method in dict.fromkeys(methods))})"


def budget(fits: Sequence[Fit]) -> str:
    unit, *others = {fit.form.unit for fit in fits}
    known = {"frames": "Frames", "fraction": "Share of frames, B"}
    return "Budget" if others else known.get(unit, f"Budget ({unit})")


def alpha(fits: Sequence[Fit]) -> str:
    return f"α, log-odds per 10× {terms.spent(fits)}"


def distance(fits: Sequence[Fit]) -> str:
    return "Video length (s)" if all(fit.form.distance_is_length for fit in fits) else "Distance, D (s)"


def alpha_at(rows: pd.DataFrame) -> str:
    """The α that some rows of a table hold, such as "α(9000 s) (extrapolated)"."""
    return terms.alpha_name(rows["distance"].iloc[0]) + (
        " (extrapolated)" if rows["extrapolated"].any() else ""
    )
