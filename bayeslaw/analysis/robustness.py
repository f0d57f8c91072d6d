"""One comparison, made again under the other analyses that a reviewer might ask for."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from bayeslaw.analysis import answer, scope, shared
from bayeslaw.analysis.answer import Answer, Row
from bayeslaw.analysis.compare import Asked, contrasts_or_blanks
from bayeslaw.analysis.contrast import difference, ratio
from bayeslaw.core import wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.grouping import MAX_LEVELS, one_per_level
from bayeslaw.design.regressions import adjustable
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.reweighting import under_scaled_priors
from bayeslaw.fits.view import View

REPORTED = "as reported"
PRIOR_FACTORS = {"priors twice as wide": 2.0, "priors half as wide": 0.5}


def robustness(
    study: Fitted,
    a: str,
    b: str,
    distance: Numbers | None = None,
    *,
    of: str = "alpha",
    by: str | None = None,
    method: Names = scope.TRUSTED,
    level: float = 0.95,
    priors: bool = True,
) -> pd.DataFrame:
    """`priors=False` leaves out the two variants that can need a new fit."""
    asked, groups = Asked.checked(study, of, distance, method), scope.together(study, [a, b], by)
    if len(groups) == 1:
        shared.for_laws(groups[0].views)  # says why, if they cannot be compared at all

    def answers(group: scope.Group) -> Iterator[Answer]:
        variants = [(name, views, asked) for name, views in _variants(group.views)]
        if priors and not study.own_model and all(view.fit.posterior for view in group.views):
            for name, factor in PRIOR_FACTORS.items():
                fits = under_scaled_priors(study, [view.fit for view in group.views], factor)
                views = [
                    View(fit, view.places, view.lens) for fit, view in zip(fits, group.views, strict=True)
                ]
                variants.append((name, views, replace(asked, method="hierarchical")))
        variants.append(("the paper's estimator", group.views, replace(asked, method="wls-cell")))
        for name, views, how in variants:
            for found in contrasts_or_blanks(study, views, how):
                place = {"variant": name} | {
                    key: value for key, value in found.place.items() if key != "quantity"
                }
                yield replace(
                    found, place=place, write=_rows, cautions=found.cautions if name == REPORTED else ()
                )

    return answer.table(study, groups, answers, level)


def _variants(views: list[View]) -> Iterator[tuple[str, list[View]]]:
    yield REPORTED, views
    with suppress(NotEstimableError):
        budgets = one_per_level(shared.for_laws(views).views[0].sample.rows["budget"].to_numpy())
        for budget in budgets if 2 < len(budgets) <= MAX_LEVELS else ():
            others = [~np.isclose(view.answers["budget"], budget, rtol=0.01) for view in views]
            yield (
                f"without {wording.budgets([budget], views[0].unit)}",
                [v.through(keep) for v, keep in zip(views, others, strict=True)],
            )
    if all(adjustable(view.answers, "task") for view in views):
        for task in sorted(set.intersection(*(set(view.answers["task"]) for view in views))):
            yield (
                f"without task {task}",
                [view.through((view.answers["task"] != task).to_numpy()) for view in views],
            )
        yield "adjusted for task", [view.through(adjust=("task",)) for view in views]
    yield "above chance", [view.through(floor="chance") for view in views]


def _rows(found: Answer, level: float) -> list[Row]:
    gap, variant, (a, b) = difference(found.value), found.place["variant"], found.names
    row, times = gap.row(level), ratio(found.value[0], found.value[1], level)
    row |= {
        "p_greater": gap.p_positive,
        "ratio": times["estimate"],
        "ratio_lower": times["lower"],
        "ratio_upper": times["upper"],
    }
    quantity = f"{wording.symbol(found.place['of'])}{wording.at_distance(found.place['distance'])}"
    words = f"the gap in {quantity}, {a} minus {b}, is {wording.with_interval(row)}"
    return [row | {"sentence": f"{variant[0].upper()}{variant[1:]}: {words if gap.known else found.note}"}]
