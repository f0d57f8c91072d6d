"""How a report shows the doubts that `analysis.doubts` finds, and how sure a finding must be."""

from collections.abc import Iterable, Sequence

from bayeslaw.analysis import doubts, shared
from bayeslaw.core.notes import Note as Mark
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View
from bayeslaw.report import shown

# A report makes dozens of statements, so at 95% one or two of its facts would be wrong.
FIRM = 0.99
PROBABLY = "probably "
RULE = (
    f"Brackets hold {shown.LEVEL:.0%} intervals. A finding is stated as fact only if it also holds at "
    f"{FIRM:.0%}, and as “probably” if it holds at {shown.LEVEL:.0%} alone."
)


def direction(p_positive: float, level: float = shown.LEVEL) -> int:
    """1 or −1 where a quantity's interval at this level lies above or below zero, and otherwise 0."""
    tail = (1 - level) / 2
    return 1 if p_positive > 1 - tail else -1 if p_positive < tail else 0


def hedge(p_positive: float) -> str:
    """What goes before the verb of a finding that has a `direction`."""
    return "" if direction(p_positive, FIRM) else PROBABLY


def on(study: Fitted, names: Iterable[str], quantity: str, method: str) -> tuple[Mark, ...]:
    """The marks for a quantity of these configurations, or of their means over benchmarks."""
    views = [View.of(fit) for name in names for fit in shown.parts(study)[name]]
    return _of(study, views, quantity, method)


def on_pair(study: Fitted, a: str, b: str, method: str) -> tuple[Mark, ...]:
    """The marks for a comparison of α, which rests on the shared rows alone."""
    marks = on(study, [a, b], "alpha", method)
    if not marks or a not in study.fits:
        return marks
    try:
        return _of(study, shared.for_laws([View.of(study[a]), View.of(study[b])]).views, "alpha", method)
    except NotEstimableError:
        return ()


def _of(study: Fitted, views: Sequence[View], quantity: str, method: str) -> tuple[Mark, ...]:
    found = [doubt for view in views for doubt in doubts.doubts(study, view, quantity, method)]
    return tuple(sorted(found, key=lambda mark: mark.level != "fail"))


def unmarked(note: str, marks: Iterable[Mark]) -> str:
    """A row's note without the cautions that its marks already give."""
    meanings = {mark.message for mark in marks}
    return "; ".join(part for part in note.split("; ") if not any(said in part for said in meanings))
