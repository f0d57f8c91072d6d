"""Running every method on one configuration. This is the job that executors get."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayeslaw.core import law
from bayeslaw.core.draws import Draws
from bayeslaw.core.settings import Settings
from bayeslaw.design.sample import Sample
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.view import View
from bayeslaw.hierarchical.population_prior import with_stated_priors
from bayeslaw.hierarchical.structure import Structure

if TYPE_CHECKING:
    from bayeslaw.hierarchical.posterior import Posterior


@dataclass(frozen=True, eq=False)
class Estimates:
    """What fitting adds to a configuration's rows."""

    laws: dict[str, Draws]
    posterior: Posterior | None


def estimates(sample: Sample, settings: Settings, answers: pd.DataFrame, builder: Any = None) -> Estimates:
    """`sample` is selected from `answers`. `builder` makes the user's own model in place of ours."""
    posterior = None
    if settings.hierarchical and not sample.unclustered:
        from bayeslaw.hierarchical.posterior import sample_posterior

        posterior = sample_posterior(Structure(sample, settings.spec), settings, builder)
    view = View.of(Fit(sample, settings, {}, answers, posterior))
    if posterior is not None:
        _add_population_values(posterior, view)
    return Estimates({method: view.law(method) for method in view.methods}, posterior)


def _add_population_values(posterior: Posterior, view: View) -> None:
    """Put the paper's coefficients and α beside the model's own variables, for ArviZ."""
    sample, settings, dataset = view.sample, view.fit.settings, posterior.trace["posterior"].to_dataset()
    draws = with_stated_priors(Draws(view.projection(view.estimand).by_draw(settings.seed)), sample, settings)
    values, dims = draws.values.reshape(dataset.sizes["chain"], dataset.sizes["draw"], -1), ["chain", "draw"]
    added: dict[str, Any] = {term: (dims, values[..., law.TERMS.index(term)]) for term in sample.form.terms}
    if "a" in added and np.isnan(sample.default_distances[0]):
        added["alpha"] = added["a"]
    elif "a" in added:
        added["alpha"] = ([*dims, "distance"], law.alpha(values, sample.default_distances))
        added["distance"] = sample.default_distances
    posterior.trace["posterior"] = dataset.assign(added)
