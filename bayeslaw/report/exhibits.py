"""The figures that a report of this study holds, drawn as SVG without pyplot."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from bayeslaw.analysis import groups
from bayeslaw.core import wording
from bayeslaw.design.regressions import adjustable
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View
from bayeslaw.report import plots, shown
from bayeslaw.report.plots.canvas import svg
from bayeslaw.report.plots.selection import TOGETHER

_FAMILIES = 3
_FEW = 4  # the pairs of this many configurations read better as a table
_PANELS = 24  # past this many configurations, only the accuracy figure gives each a panel


@dataclass(frozen=True)
class Exhibit:
    """A figure, or with no `svg` the reason why there is none."""

    title: str
    caption: str
    svg: str = ""


def exhibit(title: str, caption: str, draw: Callable[..., Any]) -> Exhibit:
    try:
        return Exhibit(title, caption, svg(draw))
    except NotEstimableError as error:
        return Exhibit(title, wording.sentence(str(error)))


def headline(study: Fitted) -> Exhibit:
    caption = "Each curve keeps the same questions throughout, so its steps are surer than its bars suggest."
    if not all(View.of(fit).grid().fixed for fit in study.fits.values()):
        caption = "The budgets may have different questions, which can also move a curve."
    return exhibit("Accuracy against budget", caption, partial(plots.accuracy, study))


def subgroups(study: Fitted, column: str) -> list[Exhibit]:
    if not column or len({study.name_without(name, [column]) for name in study}) > _PANELS:
        return []
    caption = (
        f"A separate estimate uses one {column} alone, and is noisy. Partial pooling draws it toward the "
        "others, as far as the answers support. Quote the pooled one."
    )
    return [exhibit(f"α by {column}", caption, partial(plots.subgroups, study, column))]


def by_distance(study: Fitted, distances: list[float]) -> list[Exhibit]:
    """None for a study that is split by subgroup, whose figures would each fill several screens."""
    fits = [fit for fit in study.fits.values() if "e" in fit.form.terms]
    if study.by or not 0 < len(fits) <= _PANELS:
        return []
    caption = f"Where a line falls, more {shown.spent(study)} help less as the {shown.axis(study)} grows."
    if any(adjustable(fit.answers, "task") for fit in fits):
        caption += " These lines are not adjusted for task, unlike the findings above."
    draw = partial(plots.alpha, study, distances=distances)
    found = [exhibit(f"α against {shown.axis(study)}", caption, draw)]
    measured = [fit for fit in fits if not fit.form.distance_is_length]
    if 0 < len(measured) <= TOGETHER and len({fit.form.unit for fit in measured}) == 1:
        draw = partial(plots.accuracy_by_distance, study, configs=[fit.config for fit in measured])
        caption = "The panels also differ in the length of their videos, which each line follows."
        found.append(exhibit("Accuracy against budget, by distance", caption, draw))
    return found


def comparisons(study: Fitted, at: float, every_pair: bool) -> list[Exhibit]:
    distance, found = shown.argument(at), []
    if study.splits:
        return []
    if not every_pair:
        caption = "Ranks use only the questions and budgets that all configurations have."
        found.append(exhibit("Ranks", caption, partial(plots.ranks, study, distance)))
    elif len(study) > _FEW:
        draw = partial(plots.pairs, study, distance, simultaneous=True)
        found.append(exhibit("Every pair", f"Blue: the row gains more from {shown.spent(study)}.", draw))
    if 0 < len(shown.strategies(study)) <= _PANELS and distance:
        caption = "Each strategy on its own rows. The table of comparisons has their paired gaps."
        found.append(exhibit("Sampling strategies", caption, partial(plots.strategies, study)))
    for title, sizes in list(_families(study).items())[:_FAMILIES]:
        draw = partial(plots.family, study, sizes, distance)
        found.append(exhibit(f"Across sizes: {title}", "Sizes are read from the names.", draw))
    return found


def _families(study: Fitted) -> dict[str, dict[str, float]]:
    """Sets of configurations whose names differ only in a size such as "8B"."""
    found: dict[str, dict[str, float]] = {}
    for name, size in groups.sizes(study.configs, "").items():
        found.setdefault(re.sub(r"(?i)[\d.]+[BM](?![a-z])", "*", name, count=1), {})[name] = size
    return {title: sizes for title, sizes in found.items() if len(set(sizes.values())) > 1}
