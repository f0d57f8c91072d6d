"""One comparison, made again under the other analyses that a reviewer might ask for."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bayeslaw.analysis import answer, scope, shared
from bayeslaw.analysis.answer import Answer
from bayeslaw.analysis.compare import LawComparison
from bayeslaw.analysis.contrast import difference, ratio
from bayeslaw.analysis.result import Result, Row, bounded, question
from bayeslaw.core import wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.grouping import MAX_LEVELS, one_per_level
from bayeslaw.core.memo import remembered
from bayeslaw.design.regressions import adjustable
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.runner import Fitter
from bayeslaw.fits.view import View

REPORTED = "as reported"
PRIOR_FACTORS = {"priors twice as wide": 2.0, "priors half as wide": 0.5}


@question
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
) -> list[Result]:
    """`compare` again under the other analyses that a reviewer might ask for.

    Each budget and each task is left out in turn. Then the law is adjusted for task, taken above chance,
    given wider and narrower priors, and fitted by the paper's estimator.

    Args:
        a, b, distance, of, by, method, level: As for `compare`.
        priors: Whether to vary the priors too, which fits each configuration twice more.

    Returns:
        A row per `variant`, with the gap, and the ratio in `ratio`, `ratio_lower` and `ratio_upper`.

    Example:
        >>> study.robustness("A", "B")["variant"].tolist()[:2]
        ['as reported', 'without 8 frames']
    """
    asked, groups = LawComparison(study, of, distance, method), scope.together(study, [a, b], by)
    if len(groups) == 1:
        shared.for_laws(study, groups[0].views)  # says why, if they cannot be compared at all

    def answers(group: scope.Group) -> Iterator[Answer]:
        variants = [(name, views, asked) for name, views in _variants(study, group.views)]
        if priors and not study.own_model and all(view.fit.posterior for view in group.views):
            for name, factor in PRIOR_FACTORS.items():
                fits = [_refitted(view.fit, factor, study.fitter) for view in group.views]
                views = [replace(view, fit=fit) for fit, view in zip(fits, group.views, strict=True)]
                variants.append((name, views, replace(asked, method="hierarchical")))
        variants.append(("the paper's estimator", group.views, replace(asked, method="wls-cell")))
        for name, views, how in variants:
            for pair in how.contrasts(scope.Group(group.labels, views)):
                columns = {column: value for column, value in pair.asked.items() if column != "quantity"}
                yield replace(pair, asked={"variant": name} | columns, phrase=_gap)

    return answer.ask(study, groups, answers, level)


@remembered
def _refitted(fit: Fit, factor: float, fitter: Fitter) -> Fit:
    """With every prior's sd times `factor`. Reweighted draws would miss what wider priors allow."""
    settings = replace(fit.settings, spec=fit.settings.spec.scaled(factor))
    return Fitter(settings, progress=fitter.progress).fit([fit.answers])[0]


def _variants(study: Fitted, views: list[View]) -> Iterator[tuple[str, list[View]]]:
    yield REPORTED, views
    with suppress(NotEstimableError):
        common = shared.for_laws(study, views)[0][0]
        budgets = () if common.options.along else one_per_level(common.run_budgets[common.sample.places])
        for budget in budgets if 2 < len(budgets) <= MAX_LEVELS else ():
            others = [~np.isclose(view.run_budgets, budget, rtol=0.01) for view in views]
            kept = [view.through(keep) for view, keep in zip(views, others, strict=True)]
            yield f"without {wording.budgets([budget], views[0].unit)}", kept
    if all(adjustable(view.answers, "task") for view in views):
        for task in sorted(set.intersection(*(set(view.answers["task"]) for view in views))):
            kept = [view.through((view.answers["task"] != task).to_numpy()) for view in views]
            yield f"without task {task}", kept
        yield "adjusted for task", [view.through(adjust=("task",)) for view in views]
    yield "above chance", [view.through(floor="chance") for view in views]


def _gap(pair: Answer, level: float) -> list[Row]:
    gap, variant, (a, b) = difference(pair.value), pair.asked["variant"], pair.names
    row = gap.row(level) | {"p_greater": gap.p_positive}
    row |= bounded("ratio", ratio(pair.value[0], pair.value[1], level))
    words = f"the gap in {pair.subject}, {a} minus {b}, is {wording.with_interval(row)}"
    return [row | {"sentence": f"{variant[0].upper()}{variant[1:]}: {words if gap.known else pair.why}"}]
