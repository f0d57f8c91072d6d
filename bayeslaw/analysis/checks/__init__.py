"""Checks of one configuration's fit. Each gives a verdict, a table and what to do about it."""

import pandas as pd

from bayeslaw.analysis.checks import lack_of_fit, model, replicates, replies, verdict, videos
from bayeslaw.analysis.result import marked
from bayeslaw.analysis.scope import named
from bayeslaw.core import outcome, parallel
from bayeslaw.core.arguments import Names
from bayeslaw.core.check import Check
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted


def complete[S: Fitted](study: S) -> S:
    """Run the checks of the fits that have none, as those of an earlier format."""
    unchecked = [fit for fit in study.fits.values() if not fit.checks]
    for index, checks in parallel.run(run, [(fit,) for fit in unchecked]):
        unchecked[index].checks.update(checks)
    return study


def table(study: Fitted, config: Names | None = None) -> pd.DataFrame:
    """Every check's verdict.

    Args:
        config: One configuration or several; by default, all.

    Returns:
        A row per configuration and check. `status` is pass, warn or fail, and `detail` says what to do.

    Example:
        >>> "fit in budget" in study.check()["check"].tolist()
        True
    """
    rows = [
        (fit.config, c.name, c.status, c.detail) for fit in named(study, config) for c in fit.checks.values()
    ]
    return marked(study, pd.DataFrame(rows, columns=["config", "check", "status", "detail"]))


def run(fit: Fit) -> dict[str, Check]:
    """Every check that applies to this fit, by name. The same seed gives the same result."""
    checks = [model.estimable(fit)]
    if fit.convergence:
        checks += [model.convergence(fit.convergence), model.mixing(fit.convergence)]
        checks += [model.departure(fit), model.sensitivity(fit)] if verdict.reported(fit) else []
    if not outcome.graded(fit.sample.correct):  # scores cannot be made up, and have no level of chance
        checks += [*replicates.checks(fit), replies.chance(fit)]
    checks += [replies.invalid(fit), lack_of_fit.check(fit, "budget"), lack_of_fit.check(fit, "distance")]
    checks += [lack_of_fit.task_mix(fit), videos.influence(fit), videos.clustering(fit)]
    return {check.name: check for check in checks if check}
