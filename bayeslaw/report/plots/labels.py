"""Names and axis labels as text that fits."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from unicodedata import east_asian_width

from bayeslaw.fits.fit import Fit
from bayeslaw.report import shown


def columns(text: str) -> int:
    """The width of the widest line, in Latin letters."""
    return max(sum(1 + (east_asian_width(c) in "WF") for c in line) for line in text.split("\n"))


def plain(text: str, width: int = 30, lines: int = 3) -> str:
    """A user's text, wrapped, cut in the middle if it is very long, and never read as mathematics."""
    return distinct([text], width, lines)[0]


def distinct(texts: Sequence[str], width: int = 30, lines: int = 3) -> list[str]:
    """`plain` for several texts. Those that a cut would make alike keep the part where they differ."""
    texts = ["".join(c if c.isprintable() else " " for c in text) for text in texts]
    widths = [max(4, width * len(text) // max(1, columns(text))) for text in texts]
    cuts = [_cut(text, own * lines) for text, own in zip(texts, widths, strict=True)]
    for places in _alike(cuts):
        group = [texts[place] for place in places]
        start = _agree(group)
        end = _agree([text[start:][::-1] for text in group])
        for place in places:
            cuts[place] = _around(texts[place], start, len(texts[place]) - end, widths[place] * lines)
    wrapped = [_wrap(cut, own, lines) for cut, own in zip(cuts, widths, strict=True)]
    for places in _alike(wrapped):  # they differ in more places than there is room for
        for count, place in enumerate(places, 1):
            wrapped[place] += f" #{count}"
    return wrapped


def _alike(texts: Sequence[str]) -> list[list[int]]:
    places = defaultdict(list)
    for place, text in enumerate(texts):
        places[text].append(place)
    return [group for group in places.values() if len(group) > 1]


def _agree(texts: Sequence[str]) -> int:
    """For how many letters all the texts start alike."""
    differing = (k for k, letters in enumerate(zip(*texts, strict=False)) if len(set(letters)) > 1)
    return next(differing, min(map(len, texts)))


def _cut(text: str, room: int) -> str:
    if len(text) <= room:
        return text
    return f"{text[: room // 2]}…{text[len(text) - (room - 1) // 2 :]}"


def _around(text: str, start: int, end: int, room: int) -> str:
    """The text cut to `room`, keeping what lies from `start` to `end`."""
    core = _cut(text[start:end], room - 2)
    before = (room - len(core) + 1) // 2
    return _cut(text[:start], before) + core + _cut(text[end:], room - len(core) - before)


def _wrap(text: str, width: int, lines: int) -> str:
    head, slash, tail = text.rpartition("/")
    halves = [head + slash, tail]
    parts = halves if max(map(len, halves)) <= width < len(text) else textwrap.wrap(text, width)
    if len(parts) > lines:
        parts = [text[start : start + width] for start in range(0, len(text), width)]
    return "\n".join(parts).replace("$", r"\$")


def names(fits: Sequence[Fit], width: int = 30, lines: int = 3, without: str = "") -> dict[Fit, str]:
    """Each configuration's name, less the ending `without`, and a warning where it must not be used."""
    found = dict(
        zip(fits, distinct([f.config.removesuffix(without) for f in fits], width, lines), strict=True)
    )
    for fit in fits:
        if shown.method(fit) == "hierarchical" and fit.failed:
            found[fit] += "\n(did not converge)" if lines > 1 else " (did not converge)"
    return found


def budget(fits: Sequence[Fit]) -> str:
    units = {fit.form.unit for fit in fits}
    if len(units) > 1:
        return "Budget"
    (unit,) = units
    return {"frames": "Frames", "fraction": "Share of frames, B"}.get(unit, f"Budget ({unit})")


def alpha(fits: Sequence[Fit]) -> str:
    return f"α, log-odds per 10× {shown.spent(fits)}"


def distance(fits: Sequence[Fit]) -> str:
    return "Video length (s)" if all(fit.form.distance_is_length for fit in fits) else "Distance, D (s)"
