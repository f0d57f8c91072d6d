"""Checks of one configuration's fit. Each gives a verdict, a table and what to do about it."""

from bayeslaw.analysis.checks import answers, lack_of_fit, sampling, videos
from bayeslaw.analysis.checks.verdict import Check
from bayeslaw.fits.fit import Fit

__all__ = ["Check", "run"]


def run(fit: Fit) -> dict[str, Check]:
    """Every check that applies to this fit, by name. The same seed gives the same result."""
    of_posterior, of_prior, chances = [], [], None
    if fit.trace is not None:
        from bayeslaw.analysis.checks import priors, replicates  # these load SciPy and xarray

        summarise = replicates.Statistics(fit)
        these, chances = replicates.posterior_check(fit, summarise, new_videos=False)
        of_posterior = [sampling.convergence(fit), sampling.mixing(fit), these]
        if "p" not in fit.trace["posterior"]:  # of a user's own model, only the rows' chances are known
            of_posterior.append(replicates.posterior_check(fit, summarise, new_videos=True)[0])
            of_prior = [priors.predictive_range(fit, summarise), priors.sensitivity(fit)]
    found = [
        sampling.estimable(fit),
        *of_posterior,
        lack_of_fit.check(fit, "budget", None if fit.settings.spec.bends else chances),
        lack_of_fit.check(fit, "distance", chances),
        answers.chance(fit),
        answers.invalid(fit),
        *of_prior,
        videos.influence(fit),
        videos.clustering(fit),
    ]
    return {check.name: check for check in found if check}
