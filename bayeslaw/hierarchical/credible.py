"""The model's own credible intervals: an estimand's value in each of the posterior's draws.

A draw gives each row a chance, averaged over new videos and questions. The estimand's regression is fitted
to those chances, with Dirichlet weights on the videos, since their mix of tasks and lengths is a sample too.
Nothing is blended in or added, so these intervals are narrower than the answers' own where the model is
right, and biased where it is not.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bayeslaw.core.draws import Draws
from bayeslaw.core.estimand import Estimand
from bayeslaw.core.law import TERMS, Array
from bayeslaw.core.resampling import fingerprint
from bayeslaw.core.streams import stream
from bayeslaw.hierarchical.population import paired_shifts
from bayeslaw.hierarchical.posterior import Posterior
from bayeslaw.reading.names import plain

# Of a slope's information. Past this, the model answers for other rows than those that were asked about.
_MOST_UNSPANNED = 0.1
_SETTLED = 0.03  # a Newton step this small leaves about its square
_LONGEST_STEP, _MOST_STEPS = 2.0, 40
_NO_NEW_VIDEOS = (
    "not estimable: new videos were not drawn from your own model, as it was fitted by an earlier release "
    "or PyMC cannot draw from the priors of its effects"
)


def draws(estimand: Estimand, posterior: Posterior | None, seed: int, adjust: Sequence[str] = ()) -> Draws:
    """The draws of a law that has a pooled fit, with the chains end to end. `adjust` names its covariates."""
    if posterior is None:
        return Draws(note="not sampled, as the fit's law is only an intercept or cannot be estimated")
    sample = posterior.structure.sample
    fitted = pd.Index(sample.places).get_indexer(estimand.rows.index)
    if why := _obstacle(estimand, posterior, fitted, adjust):
        return Draws(note=f"not estimable: {why}")
    if (pieces := posterior.averaged_chances(fitted)) is None:
        return Draws(note=_NO_NEW_VIDEOS)
    regression, rng, solved = _Regression(estimand), stream(seed, "mix of videos"), []
    for chances in pieces:
        mix = rng.standard_exponential((len(chances), len(estimand.videos)), np.float32)
        if (coefficients := regression.solve(chances, mix[:, estimand.video])) is None:
            limit = "at or below the floor" if np.any(estimand.link.floor) else "at 0% or 100%"
            return Draws(note=f"not estimable: some of the model's draws put accuracy {limit}")
        solved.append(coefficients)
    values = estimand.reported(np.vstack(solved))
    partner = estimand.reported(paired_shifts(estimand, seed, fingerprint(sample.correct)))
    partner = np.resize(partner + values.mean(axis=0), values.shape)
    chains = posterior.draws.sizes["chain"]
    return Draws(values, partner=partner, chains=chains, note=posterior.convergence.failure)


def _obstacle(estimand: Estimand, posterior: Posterior, fitted: Array, adjust: Sequence[str]) -> str:
    """Why the model cannot speak for an estimand, or "". `fitted` places its rows in the model's sample."""
    if (fitted < 0).any():
        return "the model was not fitted to all of these rows"
    structure = posterior.structure
    terms, covariates = structure.x, {plain(name) for name in structure.spec.covariates}
    if "conditional" not in posterior.draws:  # a user wrote the fixed terms, so only the law's are assumed
        terms, covariates = structure.sample.x, set()
    if lacking := [name for name in adjust if plain(name) not in covariates]:
        return f"the model has no term for {lacking[0]}; add it with bl.Spec(covariates=…)"
    # What one more right answer in a row does to the slopes in budget, or to all values if there are none.
    moves = estimand.reported(estimand.columns @ np.linalg.inv(estimand.columns.T @ estimand.columns))
    slopes = moves[:, [TERMS.index("a"), TERMS.index("e")]]
    moves = slopes if slopes.any() else moves
    moves = np.column_stack([np.bincount(fitted, move, len(terms)) for move in moves.T if move.any()])
    unspanned = moves - terms @ np.linalg.lstsq(terms.T @ terms, terms.T @ moves)[0]
    # The worst combination, since α at one distance can lack a term that a and e mostly have.
    shares = np.linalg.eigvals(np.linalg.solve(moves.T @ moves, unspanned.T @ unspanned)).real
    if shares.max() > _MOST_UNSPANNED:
        return (
            "the model has no term that gives these rows or groups slopes of their own; "
            'use method="hierarchical", or add the terms with bl.Spec(covariates=…, fixed=…)'
        )
    return ""


class _Regression:
    """An estimand's regression, solved for many draws at once, in single precision."""

    def __init__(self, estimand: Estimand) -> None:
        assert estimand.pooled is not None
        self.link, self.start = estimand.link, estimand.pooled.coefficients
        self.columns, self.trials = estimand.columns.astype(np.float32), estimand.trials.astype(np.float32)
        self.pairs = np.triu_indices(self.columns.shape[1])
        self.products = self.columns[:, self.pairs[0]] * self.columns[:, self.pairs[1]]

    def solve(self, chances: Array, mix: Array) -> Array | None:
        """(draws, K), from chances and weights of shape (draws, rows). None if some draw has no solution."""
        coefficients, trials = self.start[None], mix * self.trials  # all draws start from the answers' fit
        information, (row, column) = np.empty((len(mix), len(self.start), len(self.start))), self.pairs
        for _ in range(_MOST_STEPS):
            accuracy, slope, weight = self.link.at(coefficients.astype(np.float32) @ self.columns.T)
            weighted = trials * weight
            information[:, row, column] = information[:, column, row] = (weighted * slope) @ self.products
            scores = (weighted * (chances - accuracy)) @ self.columns
            try:
                step = np.linalg.solve(information, scores[..., None])[..., 0]
            except np.linalg.LinAlgError:
                return None
            size = np.abs(step).max(axis=1, keepdims=True)
            coefficients = coefficients + step / np.maximum(1, size / _LONGEST_STEP)
            if size.max() < _SETTLED:
                return coefficients
        return None
