"""Checks of one configuration's fit. Each gives a verdict, a table and what to do about it."""

from collections.abc import Sequence

import pandas as pd

from bayeslaw.analysis.checks import lack_of_fit, replies, sampling, tasks, videos
from bayeslaw.analysis.checks.verdict import Check
from bayeslaw.analysis.result import marked
from bayeslaw.analysis.scope import named
from bayeslaw.core import outcome, parallel
from bayeslaw.core.arguments import Names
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
    found = results(study, [fit.config for fit in named(study, config)])
    rows = [(name, c.name, c.status, c.detail) for name, own in found.items() for c in own.values()]
    return marked(study, pd.DataFrame(rows, columns=["config", "check", "status", "detail"]))


def run(fit: Fit) -> dict[str, Check]:
    """Every check that applies to this fit, by name. The same seed gives the same result."""
    of_posterior, graded = [], outcome.graded(fit.sample.correct)
    of_prior: list[Check | None] = []
    if fit.posterior is not None:
        from bayeslaw.analysis.checks import priors, replicates  # these load SciPy and xarray

        of_posterior = [sampling.convergence(fit), sampling.mixing(fit)]
        if not graded:
            summarise = replicates.Statistics(fit)
            of_posterior.append(replicates.posterior_check(fit, summarise, new_videos=False))
        if not graded and not fit.posterior.own_model:
            of_posterior.append(replicates.posterior_check(fit, summarise, new_videos=True))
            of_prior = [priors.predictive_range(fit, summarise)]
        of_prior += [priors.sensitivity(fit)] if not fit.posterior.own_model else []
    found = [
        sampling.estimable(fit),
        *of_posterior,
        lack_of_fit.check(fit, "budget"),
        lack_of_fit.check(fit, "distance"),
        tasks.mix(fit),
        None if graded else replies.chance(fit),
        replies.invalid(fit),
        *of_prior,
        videos.influence(fit),
        videos.clustering(fit),
    ]
    return {check.name: check for check in found if check}
