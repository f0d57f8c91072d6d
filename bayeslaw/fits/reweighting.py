"""The same fit under wider or narrower priors."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bayeslaw.core.law import Array
from bayeslaw.core.memo import remembered
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.runner import Fitter

if TYPE_CHECKING:
    from bayeslaw.hierarchical.posterior import Posterior

_ENOUGH = 0.25  # of the draws: with fewer effective ones, reweighting would miss what the new priors allow


@remembered
def under_scaled_priors(fit: Fit, factor: float, fitter: Fitter) -> Fit:
    """The fit with every prior's sd times `factor`: reweighted where that is sound, and else made anew."""
    settings = replace(fit.settings, spec=fit.settings.spec.scaled(factor))
    if fit.posterior and (log_prior := fit.posterior.log_prior) is not None:
        logs = (factor**-2 - 1) * log_prior
        weights = np.exp(logs - logs.max())
        if weights.sum() ** 2 / (weights**2).sum() >= _ENOUGH * len(weights):
            return Fit(fit.sample, settings, {}, fit.answers, _resampled(fit.posterior, weights))
    return Fitter(settings, progress=fitter.progress).fit([fit.answers])[0]


def _resampled(posterior: Posterior, weights: Array) -> Posterior:
    from bayeslaw.hierarchical.population import kept_step  # loads SciPy

    chosen, trace, predictions = _systematic(weights), posterior.trace.copy(), posterior.predictions
    trace["posterior"] = posterior.draws.map(
        lambda draws: draws.copy(data=draws.values.reshape(len(chosen), -1)[chosen].reshape(draws.shape)),
        keep_attrs=True,
    )
    step = kept_step(posterior.structure.sample, len(weights))
    chances = predictions.chances[:, _systematic(weights[::step])]
    variance = (chances * (1 - chances)).mean(axis=1, dtype=float)
    return replace(posterior, trace=trace, saved=(predictions.scores[chosen], variance, chances))


def _systematic(weights: Array) -> Array:
    """Each draw about as often as its weight says."""
    return np.searchsorted(weights.cumsum() / weights.sum(), (np.arange(len(weights)) + 0.5) / len(weights))
