"""Checks of one configuration's fit. Each gives a verdict, a table and what to do about it."""

from collections.abc import Sequence

import pandas as pd

from bayeslaw.analysis.checks import lack_of_fit, model, replicates, replies, videos
from bayeslaw.analysis.result import marked
from bayeslaw.analysis.scope import named
from bayeslaw.core import outcome, parallel
from bayeslaw.core.arguments import Names
from bayeslaw.core.check import Check
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted

__all__ = ["Check", "results", "run", "table"]


def results(study: Fitted, configs: Sequence[str]) -> dict[str, dict[str, Check]]:
    """These configurations' checks by name. Each is run once, and leaves its cautions with the study."""
    unchecked = [study[config] for config in dict.fromkeys(configs) if not study[config].checks]
    shown = "Checking" if study.fitter.progress and study.settings.hierarchical else None
    for index, checks in parallel.run(run, [(fit,) for fit in unchecked], progress=shown):
        unchecked[index].checks.update(checks)
    for config in configs:
        checks = study[config].checks
        study.cautions[config] = tuple(check._note(config) for check in checks.values() if check.caution)
    return {config: study[config].checks for config in configs}


def table(study: Fitted, config: Names | None = None) -> pd.DataFrame:
    by_config = results(study, [fit.config for fit in named(study, config)])
    rows = [(name, c.name, c.status, c.detail) for name, checks in by_config.items() for c in checks.values()]
    return marked(study, pd.DataFrame(rows, columns=["config", "check", "status", "detail"]))


def run(fit: Fit) -> dict[str, Check]:
    """Every check that applies to this fit, by name. The same seed gives the same result."""
    checks = [model.estimable(fit), *model.checks(fit)]
    if not outcome.graded(fit.sample.correct):  # scores cannot be made up, and have no level of chance
        checks += [*replicates.checks(fit), replies.chance(fit)]
    checks += [replies.invalid(fit), lack_of_fit.check(fit, "budget"), lack_of_fit.check(fit, "distance")]
    checks += [lack_of_fit.task_mix(fit), videos.influence(fit), videos.clustering(fit)]
    return {check.name: check for check in checks if check}
