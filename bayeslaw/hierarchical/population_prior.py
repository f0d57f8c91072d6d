"""Normal priors that a specification states on the population α or e."""

from dataclasses import replace

import numpy as np

from bayeslaw.core import law, wording
from bayeslaw.core.draws import Draws
from bayeslaw.core.law import TERMS
from bayeslaw.core.resampling import fingerprint
from bayeslaw.core.settings import Settings
from bayeslaw.core.streams import stream
from bayeslaw.design.sample import Sample


def with_stated_priors(draws: Draws, sample: Sample, settings: Settings) -> Draws:
    """The law's draws once each prior is taken in, as one more normal observation of its quantity.

    A prior on α with no distance is about α at the mean log distance.
    """
    for name, mean, sd, distance in settings.spec.population:
        if ("a" if name == "alpha" else name) in sample.form.absent:
            draws = replace(
                draws, note=wording.notes(draws.note, f"the law has no {wording.symbol(name)} for its prior")
            )
            continue
        unit, values = np.eye(len(TERMS)), draws.values
        contrast = (
            law.alpha(unit, distance or 10 ** sample.centres[1])
            if name == "alpha"
            else unit[TERMS.index(name)]
        )
        covariance = np.cov(values.T) @ contrast
        gain = covariance / (contrast @ covariance + sd**2)
        # Each draw is moved toward a draw of the prior, which leaves it the posterior's spread.
        noise = stream(settings.seed, f"prior on {name}", fingerprint(sample.correct)).standard_normal(
            len(values)
        )
        draws = Draws(
            values + np.outer(mean + sd * (noise - noise.mean()) - values @ contrast, gain),
            None if draws.point is None else draws.point + (mean - draws.point @ contrast) * gain,
            note=wording.notes(draws.note, f"with a stated prior on {wording.symbol(name)}"),
        )
    return draws
