"""One configuration's fit: its rows, each method's draws and the posterior behind them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayeslaw import version
from bayeslaw.core.check import Check
from bayeslaw.core.draws import Draws
from bayeslaw.core.law import TERMS, Array, Form
from bayeslaw.core.settings import Settings
from bayeslaw.design import regressions
from bayeslaw.design.runs import Runs, settle
from bayeslaw.design.sample import Sample
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.hierarchical.convergence import Convergence
from bayeslaw.hierarchical.structure import Structure
from bayeslaw.least_squares.cells import Cells

if TYPE_CHECKING:  # these are slow to import, and the paper's estimator needs neither
    import pymc as pm
    import xarray as xr

    from bayeslaw.hierarchical.posterior import Posterior


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """One configuration's fit, as `study[name]` gives it.

    Attributes:
        sample: The rows that were fitted (`sample.rows`), with the law's form.
        settings: The specification, seed and sampler settings.
        laws: Each method's draws of the five coefficients.
        answers: All of the configuration's rows, those set aside included.
        posterior: The hierarchical model's draws, or None where it was not sampled. A saved study keeps
            all of them but the effects of videos and questions.
        checks: Its checks by name, once they have been run.
        build: The versions that made it, as JSON.
        sampler: Samples its posterior when `idata` is asked for and is not at hand.

    Example:
        >>> study["A"].form.terms
        ('c', 'a', 'beta', 'e', 'delta')
    """

    sample: Sample
    settings: Settings
    laws: dict[str, Draws]
    answers: pd.DataFrame
    posterior: Posterior | None = None
    checks: dict[str, Check] = field(default_factory=dict)
    build: str = field(default_factory=version.build)
    sampler: Callable[[Fit], Posterior | None] | None = None

    def __repr__(self) -> str:
        return f"<Fit {self.config!r}: {self.form.describe()}; {len(self.sample.rows):,} rows>"

    @property
    def config(self) -> str:
        """The configuration's name."""
        return self.sample.config

    @property
    def form(self) -> Form:
        """Which terms its law has, and the ranges over which it was observed."""
        return self.sample.form

    @property
    def idata(self) -> xr.DataTree:
        """The posterior, for ArviZ. Population values have the paper's names; θ is `conditional`.

        A loaded study samples it again at first use. That gives the same draws on the machine and version
        that fitted it, and elsewhere others from the same posterior.

        Example:
            >>> study["A"].idata["posterior"]["alpha"].dims
            ('chain', 'draw', 'distance')
        """
        return self.sampled.trace

    @cached_property
    def sampled(self) -> Posterior:
        """The posterior with the effects of videos and questions, which is sampled now if need be."""
        at_hand = self.posterior and self.posterior.has_effects
        posterior = self.sampler(self) if self.sampler and not at_hand else self.posterior
        if posterior is None:
            why = self.sample.unclustered or "only the paper's estimator was run; use bayeslaw.fit"
            raise NotEstimableError(f"{self.config} has no posterior: {why}")
        return posterior

    @property
    def parameters(self) -> xr.Dataset:
        """The draws of θ and the scales. Unlike `idata`, a loaded study has them at hand."""
        return (self.posterior or self.sampled).draws

    @property
    def convergence(self) -> Convergence | None:
        """R-hat, effective draws and divergences; None where there is no hierarchical fit."""
        return None if self.posterior is None else self.posterior.convergence

    @property
    def failed(self) -> bool:
        """Whether the sampler ran and did not converge, so that its estimates must not be used."""
        return bool(self.convergence and self.convergence.failure)

    @cached_property
    def runs(self) -> Runs:
        """Which run each of `answers` is from."""
        return settle(self.answers)

    @cached_property
    def cells(self) -> Cells:
        """The fitted rows by budget, tier and bucket."""
        return Cells.of(self.sample, self.settings)

    @cached_property
    def structure(self) -> Structure:
        """The model's terms, laid over the rows."""
        return Structure(self.sample, self.settings.spec)

    @property
    def model(self) -> pm.Model:
        """A fresh PyMC model whose free variables are those of `idata.posterior`.

        Example:
            >>> study["A"].model.free_RVs[0].name
            'conditional'
        """
        return self.extended(None)

    def extended(self, chance: Callable[[Any], Any] | None) -> pm.Model:
        """`model` with your own link. For a whole study of your own model, see `bayeslaw.fit(model=…)`.

        Args:
            chance: From the rows' log-odds to their chances of a right answer. It runs inside the model,
                so it can add variables.

        Returns:
            A model that keeps those chances as `p`. Sample it with PyMC, and give `p` to `population`.

        Example:
            >>> import pymc as pm
            >>> "p" in study["A"].extended(lambda logits: 0.25 + 0.75 * pm.math.sigmoid(logits)).named_vars
            True
        """
        from bayeslaw.hierarchical.model import build

        return build(self.structure, chance)

    def posterior_predictive(self, new_videos: bool = False, draws: int | None = 400) -> xr.DataTree:
        """Answers as the fitted model would give them, for ArviZ's predictive plots.

        Args:
            new_videos: Whether each replicate has new videos and questions, in place of these.
            draws: About how many of the posterior's draws to use; None for all.

        Returns:
            `idata`, thinned, with a `posterior_predictive` group.

        Example:
            >>> study["A"].posterior_predictive()["posterior_predictive"]["correct"].dims
            ('chain', 'draw', 'row')
        """
        from bayeslaw.hierarchical import for_arviz

        return for_arviz.posterior_predictive(self.sampled, self.settings.seed, draws, new_videos=new_videos)

    def prior_predictive(self, draws: int = 400) -> xr.DataTree:
        """Answers as the priors alone would give them.

        Args:
            draws: How many.

        Returns:
            θ and the scales in `prior`, and the answers in `prior_predictive`.

        Example:
            >>> study["A"].prior_predictive(10)["prior_predictive"].sizes["draw"]
            10
        """
        from bayeslaw.hierarchical import for_arviz

        return for_arviz.prior_predictive(self.structure, self.posterior, self.settings.seed, draws)

    def log_likelihood(self, draws: int | None = None) -> xr.DataTree:
        """Each row's log-likelihood, for `az.loo`.

        That leaves out one answer and not a video, and is unreliable on real sweeps. To choose between
        models, use `Study.compare_specs`.

        Args:
            draws: About how many of the posterior's draws to use; None for all.

        Returns:
            `idata`, thinned, with a `log_likelihood` group.

        Example:
            >>> "log_likelihood" in study["A"].log_likelihood(40)
            True
        """
        from bayeslaw.hierarchical import for_arviz

        return for_arviz.log_likelihood(self.sampled, draws)

    def population(self, probabilities: Array | xr.DataArray) -> pd.DataFrame:
        """The paper's coefficients under your own model of `sample.rows`.

        Args:
            probabilities: Each row's chance of a right answer in each draw, with rows on the last axis.

        Returns:
            A row for each draw, and a column for each term of the law.

        Example:
            >>> fit = study["A"]
            >>> fit.population(np.full((100, len(fit.sample.rows)), 0.5)).shape
            (100, 5)
        """
        from bayeslaw.hierarchical.population import Predictions, Projection

        sample, chances = self.sample, np.asarray(probabilities, dtype=float)
        if chances.ndim < 2 or chances.shape[-1] != len(sample.rows) or chances.size == len(sample.rows):
            raise InputError(f"probabilities have shape {chances.shape}, not (draws, {len(sample.rows)})")
        if not ((chances >= 0) & (chances <= 1)).all():
            raise InputError("probabilities must lie between 0 and 1; these may be logits")
        if sample.unclustered:
            raise NotEstimableError(f"{self.config}: {sample.unclustered}")
        chances = chances.reshape(-1, len(sample.rows))
        predictions = Predictions.of(sample, sample.x, [chances.T], len(chances))
        weights = self.runs[sample.places].weights(sample.item, sample.trials)
        estimand = regressions.of_law(sample, sample.rows.set_axis(sample.places), weights)
        draws = Projection.of(estimand, sample, predictions).by_draw(self.settings.seed)
        return pd.DataFrame(draws, columns=TERMS)[list(self.form.terms)]
