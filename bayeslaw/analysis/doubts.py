"""Which checks cast doubt on which results."""

from collections.abc import Sequence

from bayeslaw.analysis import checks
from bayeslaw.analysis.result import phrases
from bayeslaw.core import notes
from bayeslaw.core.grouping import levels
from bayeslaw.core.notes import Note
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View


def doubts(study: Fitted, view: View, quantity: str, method: str) -> list[Note]:
    if view.config not in study.cautions:
        checks.results(study, [view.config])
    met = {
        notes.MODEL: method in ("hierarchical", "posterior")
        and quantity not in ("curve", "accuracy by distance"),
        notes.MOST_VIDEOS: 2 * len(view.sample.videos) >= len(view.fit.sample.videos),
        notes.THREE_BUDGETS: view.whole or levels(view.sample.rows["budget"].to_numpy()).max() > 1,
        notes.MIXED_TASKS: "task" in view.answers
        and "task" not in view.lens.adjust
        and view.answers["task"].nunique() > 1,
    }
    traits = {quantity, method, *(condition for condition, holds in met.items() if holds)}
    return [note for note in study.cautions[view.config] if note.reaches(traits)]


def cautions(study: Fitted, views: Sequence[View], quantity: str, method: str) -> tuple[str, ...]:
    return tuple(phrases(note for view in views for note in doubts(study, view, quantity, method)))
