"""Normal priors that a specification states on the population α or e."""

from dataclasses import replace

import numpy as np

from bayeslaw.core import law, wording
from bayeslaw.core.draws import Draws
from bayeslaw.core.law import TERMS, Array
from bayeslaw.core.spec import Spec
from bayeslaw.design.sample import Sample


def stated_priors(sample: Sample, spec: Spec) -> dict[str, tuple[Array, float, float]]:
    """For each prior whose quantity the law has: that quantity's weights on the five terms, its mean and sd.

    A prior on α with no distance is about α at the mean log distance.
    """
    unit, priors = np.eye(len(TERMS)), {}
    for name, mean, sd, distance in spec.population:
        if name == "alpha" and "a" in sample.form.terms:
            priors[name] = law.alpha(unit, distance or 10 ** sample.centres[1]), mean, sd
        elif name in sample.form.terms:
            priors[name] = unit[TERMS.index(name)], mean, sd
    return priors


def with_stated_priors(draws: Draws, sample: Sample, spec: Spec, *, whole: bool) -> Draws:
    """A law's draws once each prior is taken in, as one more normal observation of its quantity.

    The priors are about the plain law of a `whole` fit, and say nothing of a subgroup or of any other law.
    """
    if not (spec.population and len(draws.values)):
        return draws
    priors = stated_priors(sample, spec) if whole else {}
    for contrast, mean, sd in priors.values():
        draws = _observed(draws, contrast, mean, sd)
    notes = [
        f"with{'' if name in priors else 'out'} the stated prior on {wording.symbol(name)}"
        for name, *_ in spec.population
    ]
    return replace(draws, note=wording.notes(draws.note, *notes))


def _observed(draws: Draws, contrast: Array, mean: float, sd: float) -> Draws:
    """The draws are shifted and drawn in. Any noise that they were given would undo their pairing."""
    covariance = np.cov(draws.values.T) @ contrast
    variance = contrast @ covariance
    kept = sd**2 / (variance + sd**2)  # of the variance

    def moved(values: Array) -> Array:
        centre = draws.values.mean(axis=0) @ contrast
        change = (1 - kept) * (mean - centre) + (kept**0.5 - 1) * (values @ contrast - centre)
        return values + np.multiply.outer(change, covariance / variance)

    point, partner = (None if values is None else moved(values) for values in (draws.point, draws.partner))
    return replace(draws, values=moved(draws.values), point=point, partner=partner)
