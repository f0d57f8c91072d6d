"""Which checks cast doubt on which results."""

from collections.abc import Sequence

from bayeslaw.analysis import checks
from bayeslaw.core import wording
from bayeslaw.core.grouping import levels
from bayeslaw.fits.fitted import Doubt, Fitted
from bayeslaw.fits.view import View

# What each check's warning means for a number, after "for this configuration, …".
_MEANINGS = {
    "convergence": "the sampler did not converge well",
    "predictive, these videos": "the model does not reproduce the answers",
    "predictive, new videos": "the model does not reproduce the answers",
    "fit in budget": "accuracy bends with the budget, so the law is only an average",
    "fit in distance": "the trend with distance or length is uneven",
    "task mix": 'the effect of distance or length changes with adjust="task"',
    "chance": "accuracy is below chance at some budget, or nowhere clearly above it",
    "invalid replies": "many replies chose no option",
    "prior predictive": "the priors do not allow for these answers",
    "prior sensitivity": "the priors move the interval",
    "influential videos": "one video moves α by more than a standard error",
    "clustering": "the cell bootstrap's interval ignores videos and is too narrow",
}
_OF_ALL_VIDEOS = {"fit in budget", "fit in distance", "influential videos"}  # these say little of a subgroup
_OF_THE_CURVE = {"curve", "accuracy by distance"}
_OF_THE_MODEL = {
    "convergence",
    "predictive, these videos",
    "predictive, new videos",
    "prior predictive",
    "prior sensitivity",
}


def doubts(study: Fitted, view: View, quantity: str, method: str) -> list[Doubt]:
    """The checks that bear on a quantity of `checks.verdict.EVERYTHING`, by a method on a view's rows."""
    if view.config not in study.doubts:
        checks.results(study, [view.config])
    return [
        doubt
        for doubt in study.doubts[view.config]
        if doubt.check in _MEANINGS
        and {quantity, method} & set(doubt.affects)
        and _applies(doubt, view, quantity, method)
    ]


def meaning(doubt: Doubt) -> str:
    return _MEANINGS[doubt.check]


def cautions(study: Fitted, views: Sequence[View], quantity: str, method: str) -> tuple[str, ...]:
    """The doubts about several configurations' values, in words, each once."""
    found: dict[str, dict[str, None]] = {}
    for view in views:
        for doubt in doubts(study, view, quantity, method):
            found.setdefault(meaning(doubt), {})[view.config] = None
    grouped: dict[str, list[str]] = {}
    for words, names in found.items():
        grouped.setdefault(wording.listing(list(names)), []).append(words)
    return tuple(f"for {names}, {', and '.join(words)}" for names, words in grouped.items())


def _applies(doubt: Doubt, view: View, quantity: str, method: str) -> bool:
    if (
        doubt.check in _OF_ALL_VIDEOS
        and not view.whole
        and 2 * len(view.sample.videos) < len(view.fit.sample.videos)
    ):
        return False
    if doubt.check == "fit in budget":  # a line through two budgets misses neither
        return view.whole or levels(view.sample.rows["budget"].to_numpy()).max() > 1
    if doubt.check == "task mix":
        return view.whole or ("task" not in view.lens.adjust and view.answers["task"].nunique() > 1)
    if doubt.check in _OF_THE_MODEL:  # the curve is the answers' own, and only its width is the model's
        return method == "hierarchical" and (doubt.status == "fail" or quantity not in _OF_THE_CURVE)
    return True
