"""The model, as PyMC states it. The sampler's fused log density is held equal to this by a test."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pymc as pm

from bayeslaw.hierarchical.structure import Structure


def build(structure: Structure, chance: Callable[[Any], Any] | None = None) -> pm.Model:
    """The non-centred binomial-logit model, with `correct` observed. See `Fit.extended` for `chance`."""
    sample, spec = structure.sample, structure.spec
    with pm.Model(coords={**structure.coords, "row": np.arange(len(sample.rows))}) as model:
        theta = pm.Normal("conditional", 0, spec.coefficient_sd, dims="term")
        logits = pm.Data("x", structure.matrix(structure.terms), dims=("row", "term")) @ theta
        for level, terms in structure.effects.items():
            scale = pm.HalfNormal(f"sd_{level}", spec.scale_sd, dims=f"{level}_term")
            unit = pm.Normal(f"z_{level}", 0, 1, dims=(level, f"{level}_term"))
            group = pm.Data(f"{level}_index", structure.groups[level], dims="row")
            x = pm.Data(f"x_{level}", structure.matrix(terms), dims=("row", f"{level}_term"))
            logits = logits + ((unit * scale)[group] * x).sum(axis=1)
        trials = pm.Data("trials", sample.trials, dims="row")
        link = {"p": pm.Deterministic("p", chance(logits), dims="row")} if chance else {"logit_p": logits}
        pm.Binomial("correct", n=trials, **link, observed=sample.correct, dims="row")
    return model
