"""Running every method on one configuration. This is the job that executors get."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayeslaw.core import law, parallel
from bayeslaw.core.check import Check
from bayeslaw.core.settings import Settings
from bayeslaw.design.sample import prepare
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.view import View

if TYPE_CHECKING:
    from bayeslaw.hierarchical.posterior import Posterior
    from bayeslaw.hierarchical.sampling import Builder


type Checker = Callable[[Fit], dict[str, Check]]


def fitted(answers: pd.DataFrame, settings: Settings, builder: Builder | None, check: Checker | None) -> Fit:
    """`builder` makes the user's own model in place of ours."""
    sample = prepare(answers, settings.spec.terms)
    fit = Fit(sample, settings, {}, answers, sampler=sampled)
    # A law that is only an intercept leaves the model nothing to say. A user's own cannot be sampled later.
    if builder or sample.form.terms != ("c",):
        fit = _with_posterior(fit, builder)
    else:
        add_posterior(fit)
    fit.checks.update(check(fit) if check else {})
    return fit


def sampled(fit: Fit) -> Posterior | None:
    """A fit's posterior, from a job like its own: sums depend on the number of BLAS threads."""
    ((_, again),) = parallel.run(_with_posterior, [(fit, None)])
    return again.posterior


def _with_posterior(fit: Fit, builder: Builder | None) -> Fit:
    if fit.settings.hierarchical and not fit.sample.unclustered:
        from bayeslaw.hierarchical.posterior import sample_posterior

        posterior = sample_posterior(fit.structure, fit.settings, builder)
        fit = Fit(fit.sample, fit.settings, {}, fit.answers, posterior, sampler=sampled)
    add_posterior(fit)
    return fit


def add_posterior(fit: Fit) -> None:
    """Give a fit the laws that it lacks, and put the posterior's beside the model's variables, for ArviZ."""
    view, sample = View.of(fit), fit.sample
    laws = {method: view.law(method) for method in view.methods}
    fit.laws.clear()
    fit.laws.update(laws)
    if fit.posterior is None or not len(values := laws["posterior"].values):
        return
    trace, dims = fit.posterior.trace, ["chain", "draw"]
    values = values.reshape(laws["posterior"].chains, -1, len(law.TERMS))
    added: dict[str, Any] = {term: (dims, values[..., law.TERMS.index(term)]) for term in sample.form.terms}
    if "a" in added and np.isnan(sample.default_distances[0]):
        added["alpha"] = added["a"]
    elif "a" in added:
        added["alpha"] = ([*dims, "distance"], law.alpha(values, sample.default_distances))
        added["distance"] = sample.default_distances
    trace["posterior"] = fit.posterior.draws.assign(added)
    trace["log_prior"] = fit.posterior.log_priors
