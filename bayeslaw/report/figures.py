"""Which figures a report of this study holds, drawn as SVG."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from bayeslaw.analysis.family import sizes
from bayeslaw.core import wording
from bayeslaw.design.regressions import adjustable
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import plots, selection, terms
from bayeslaw.report.plots.canvas import svg
from bayeslaw.report.plots.selection import TOGETHER

_FAMILIES = 3
_FEW = 4  # the pairs of this many configurations read better as a table
_PANELS = 24  # more take several screens


@dataclass(frozen=True)
class Picture:
    """A figure, or with no `svg` the reason why there is none."""

    title: str
    caption: str
    svg: str = ""


def drawn(
    title: str, caption: str, plot: Callable[..., object], *arguments: object, **options: object
) -> Picture:
    try:
        return Picture(title, caption, svg(partial(plot, *arguments, **options)))
    except NotEstimableError as error:
        return Picture(title, wording.sentence(str(error)))


def headline(study: Fitted, baseline: str | None) -> list[Picture]:
    pictures, configs = [], None
    if selection.standings(study, baseline):
        title = "The leaderboard" if baseline is None else f"Gaps to {baseline}"
        pictures.append(drawn(title, "", plots.leaderboard, study, baseline=baseline))
    caption = "Where the budgets share their questions, a curve's steps are surer than its bars suggest."
    if selection.crowded(study):
        configs = selection.foremost(study, baseline, TOGETHER)
        caption = f"Only {TOGETHER} are shown: the top of the leaderboard, and any baseline."
    if {*selection.plain_names(study, selection.swept(study))} & {
        *(configs or selection.plain_names(study, study))
    }:
        pictures.append(
            drawn(f"{study.measure.capitalize()} against budget", caption, plots.accuracy, study, configs)
        )
    return pictures


def of_distance(study: Fitted, configs: Sequence[str], baseline: str | None) -> Picture:
    """For configurations with one budget."""
    first = selection.foremost(study, baseline, TOGETHER)
    shown = [name for name in configs if study.keys[name].name in first] or list(configs)[:TOGETHER]
    caption = "The table has the other configurations." if len(shown) < len(configs) else ""
    title = f"{study.measure.capitalize()} against {terms.axis(study)}"
    return drawn(title, caption, plots.accuracy_by_distance, study, configs=shown)


def of_slopes(study: Fitted, column: str, distances: selection.Distances) -> list[Picture]:
    pictures, axis, swept = [], terms.axis(study), selection.swept(study)
    if column and len({study.keys[name].without(column) for name in swept}) <= _PANELS:
        caption = (
            f"A separate estimate uses one {column} alone, and is noisy. Partial pooling draws it toward the "
            "others, as far as the answers support. Quote the pooled one."
        )
        pictures.append(drawn(f"α by {column}", caption, plots.subgroups, study, column, swept))
    fits = [fit for fit in study.fits.values() if "e" in fit.form.terms]
    if study.by or not 0 < len(fits) <= _PANELS:
        return pictures
    caption = f"Where a line falls, {wording.more(terms.spent(study), 'help')} less as the {axis} grows."
    if any(adjustable(fit.answers, "task") for fit in fits):
        caption += " These lines are not adjusted for task, unlike the findings above."
    pictures.append(drawn(f"α against {axis}", caption, plots.alpha, study, swept, distances))
    measured = [fit for fit in fits if not fit.form.distance_is_length]
    if 0 < len(measured) <= TOGETHER and len({fit.form.unit for fit in measured}) == 1:
        title = f"{study.measure.capitalize()} against budget, by distance"
        caption = "The panels also differ in the length of their videos, which each line follows."
        pictures.append(
            drawn(title, caption, plots.accuracy_by_distance, study, configs=[f.config for f in measured])
        )
    return pictures


def of_pairs(study: Fitted, distance: float | None) -> list[Picture]:
    pictures, swept = [], selection.swept(study)
    if study.splits:
        return []
    if len(swept) > _FEW:
        caption = f"Blue: the row gains more from {terms.spent(study)}."
        pictures.append(drawn("Every pair", caption, plots.pairs, study, distance, swept, simultaneous=True))
    if terms.strategies(study) and any("e" in fit.form.terms for fit in study.fits.values()):
        caption = "Each strategy on its own rows. The table of comparisons has their paired gaps."
        pictures.append(drawn("Sampling strategies", caption, plots.strategies, study))
    # A family's names differ only in a size such as "8B".
    families = selection.grouped_by(
        sizes(swept, "").items(), lambda member: re.sub(r"(?i)[\d.]+[BM](?![a-z])", "*", member[0], count=1)
    )
    for title in [title for title in families if len({size for _, size in families[title]}) > 1][:_FAMILIES]:
        members = dict(families[title])
        pictures.append(
            drawn(
                f"Across sizes: {title}",
                "Sizes are read from the names.",
                plots.family,
                study,
                members,
                distance,
            )
        )
    return pictures
