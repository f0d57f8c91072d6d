"""The figures that a report of this study holds, drawn as SVG without pyplot."""

import re
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from matplotlib import rc_context, rcParamsDefault
from matplotlib.figure import Figure

from bayeslaw.analysis import groups
from bayeslaw.errors import NotEstimableError
from bayeslaw.report import plots, shown
from bayeslaw.report.findings import leading_pair
from bayeslaw.report.plots.budgets import TOGETHER
from bayeslaw.report.plots.svg import svg
from bayeslaw.study import Study

_FAMILIES = 3
# The user's style stays out.
_STYLE: dict[Any, Any] = {
    key: rcParamsDefault[key] for key in rcParamsDefault if not key.startswith("backend")
}
_STYLE["font.sans-serif"] = ["DejaVu Sans", "Helvetica", "Arial"]


@dataclass(frozen=True)
class Exhibit:
    """A figure, or with no `svg` the reason why there is none."""

    title: str
    caption: str
    svg: str = ""


def exhibit(title: str, caption: str, draw: Callable[..., Any]) -> Exhibit:
    with rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        figure = Figure()
        try:
            draw(ax=figure)
        except NotEstimableError as error:
            return Exhibit(title, str(error)[:1].upper() + str(error)[1:])
        return Exhibit(title, caption, svg(figure))


def headline(study: Study) -> Exhibit:
    caption = "Where the points leave the band, trust the points: they need no law."
    return exhibit("Accuracy against budget", caption, partial(plots.accuracy, study))


def estimates(study: Study, distances: list[float], at: float) -> list[Exhibit]:
    wanted = None if shown.argument(at) is None else distances
    first = study[study.configs[0]].form.unit
    few = [name for name in study if study[name].form.unit == first]
    which = f" Only configurations whose unit is {first!r} are shown." if len(few) < len(study) else ""
    if len(few) > TOGETHER:
        table = shown.preferred(shown.summary(study, (at,)).query("quantity == 'alpha'"), "config")
        ranked = table.dropna(subset="estimate").sort_values("estimate")["config"]
        order = [name for name in ranked if name in few]
        if order:
            few = [name for name in few if name in (*order[:2], *order[-2:])]
            which += " These are the configurations with the two least and the two greatest α."
    return [
        exhibit(
            "α against distance",
            "Where a line falls, frames help less as the evidence recedes. Markers only label the lines.",
            partial(plots.alpha, study, distances=wanted),
        ),
        exhibit(
            "The three kinds of interval" if study.settings.hierarchical else "The two kinds of interval",
            "All methods see the same rows. The cell bootstrap ignores videos, and can err either way.",
            partial(plots.forest, study, wanted),
        ),
        exhibit(
            "Accuracy against budget, by distance",
            f"The law at each tier's distance and, where it has δ, the median length.{which}",
            partial(plots.accuracy_by_distance, study, configs=few),
        ),
    ]


def comparisons(study: Study, distances: list[float], at: float) -> list[Exhibit]:
    distance = shown.argument(at)
    found = [
        exhibit("Every pair", "Blue: the row gains more from frames.", partial(plots.pairs, study, distance))
    ]
    if pair := leading_pair(study, at):
        caption = (
            "The pair from the findings. Where B's α may be zero the ratio has no bound, so read the gap."
        )
        draw = partial(plots.contrast, study, pair["a"], pair["b"], distances if distance else None)
        found.append(exhibit("Ratio and gap against distance", caption, draw))
    if pair and len(study) > 2 and not study.by:
        caption = "Ranks use only the questions and budgets that all configurations have."
        found.append(exhibit("Ranks", caption, partial(plots.ranks, study, distance)))
    if shown.strategies(study):
        caption = "Each strategy on its own rows. The table of comparisons has their paired gaps."
        found.append(exhibit("Sampling strategies", caption, partial(plots.strategies, study)))
    for title, sizes in list(_families(study).items())[:_FAMILIES]:
        caption = "Sizes are read from the names."
        found.append(
            exhibit(f"Across sizes: {title}", caption, partial(plots.family, study, sizes, distance))
        )
    return found


def checks(study: Study) -> list[Exhibit]:
    found = [
        exhibit(
            "Predicted against observed",
            "Points scatter around the diagonal by sampling noise too, which the bars leave out.",
            partial(plots.predicted, study),
        ),
        exhibit(
            "Leave one budget out",
            "R² is about each budget's own mean, so it is often negative where distance matters little.",
            partial(plots.cross_validation, study),
        ),
    ]
    if any(fit.trace is not None for fit in study.fits.values()):
        found[1:1] = [
            exhibit(
                "Predictive check: accuracy by budget",
                "About one point in twenty falls outside its bar by chance.",
                partial(plots.predictive, study),
            ),
            exhibit(
                "Predictive check: how questions differ",
                "The shares of questions that are right at every budget, wrong at every budget, and lost "
                "from the least budget to the greatest; then the spread of accuracy between videos.",
                partial(plots.predictive, study, "questions", new_videos=True),
            ),
        ]
    return found


def _families(study: Study) -> dict[str, dict[str, float]]:
    """Sets of configurations whose names differ only in a size such as "8B"."""
    found: dict[str, dict[str, float]] = {}
    for name, size in groups.sizes(study.configs, "").items():
        found.setdefault(re.sub(r"(?i)[\d.]+[BM](?![a-z])", "*", name, count=1), {})[name] = size
    return {title: sizes for title, sizes in found.items() if len(set(sizes.values())) > 1}
