"""One configuration's fit: its rows, each method's draws and the posterior behind them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayeslaw.core.draws import Draws
from bayeslaw.core.law import TERMS, Array, Form
from bayeslaw.core.settings import Settings
from bayeslaw.design.sample import Sample
from bayeslaw.errors import NotEstimableError
from bayeslaw.hierarchical.convergence import Convergence
from bayeslaw.hierarchical.population import from_posterior, from_probabilities
from bayeslaw.hierarchical.structure import Structure
from bayeslaw.least_squares.cells import Cells
from bayeslaw.least_squares.estimate import estimate

if TYPE_CHECKING:  # these are slow to import, and the paper's estimator needs neither
    import pymc as pm
    import xarray as xr

Estimates = tuple[dict[str, Draws], "xr.DataTree | None"]


def estimates(sample: Sample, settings: Settings, keep_trace: bool = True) -> Estimates:
    """Run every method on a sample. This is the job that executors get."""
    laws = estimate(Cells.of(sample, settings), settings.seed)
    if not settings.hierarchical:
        return laws, None
    if sample.unclustered:
        return laws | {"hierarchical": Draws(note=sample.unclustered)}, None
    from bayeslaw.hierarchical.posterior import sample_posterior

    posterior = sample_posterior(Structure(sample, settings.spec), settings)
    draws, trace = from_posterior(posterior, settings.seed)
    return laws | {"hierarchical": draws}, trace if keep_trace else None


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """What `study[name]` gives.

    Attributes:
        sample: The rows that were fitted (`sample.rows`), with the law's form.
        settings: The specification, seed and sampler settings.
        laws: Each method's draws of the five coefficients.
        answers: All of the configuration's rows, those set aside included.
        trace: As `idata`, or None where there is no hierarchical fit.
    """

    sample: Sample
    settings: Settings
    laws: dict[str, Draws]
    answers: pd.DataFrame
    trace: xr.DataTree | None = None

    def __repr__(self) -> str:
        return f"<Fit {self.config!r}: {self.form.describe()}; {len(self.sample.rows):,} rows>"

    @property
    def config(self) -> str:
        return self.sample.config

    @property
    def form(self) -> Form:
        return self.sample.form

    @property
    def idata(self) -> xr.DataTree:
        """The posterior, for ArviZ. Population values have the paper's names; θ is `conditional`."""
        if self.trace is None:
            why = self.sample.unclustered or "only the paper's estimator was run; use bayeslaw.fit"
            raise NotEstimableError(f"{self.config}: {why}")
        return self.trace

    @property
    def convergence(self) -> Convergence | None:
        return None if self.trace is None else Convergence.from_attrs(self.trace["posterior"].attrs)

    @cached_property
    def cells(self) -> Cells:
        return Cells.of(self.sample, self.settings)

    @cached_property
    def structure(self) -> Structure:
        return Structure(self.sample, self.settings.spec)

    @property
    def model(self) -> pm.Model:
        """A fresh PyMC model whose free variables are those of `idata.posterior`."""
        return self.extended(None)

    def extended(self, chance: Callable[[Any], Any] | None) -> pm.Model:
        """`model`, with each row's chance of a right answer computed by `chance(logits)` and kept as `p`.

        `chance` runs inside the model, so it can add variables. Sample the result with PyMC, and give its
        `p` to `population`.
        """
        from bayeslaw.hierarchical.model import build

        return build(self.structure, chance)

    def posterior_predictive(self, new_videos: bool = False, draws: int | None = 400) -> xr.DataTree:
        """`idata`, thinned to about `draws` draws, with replicated answers for these videos or new ones."""
        from bayeslaw.hierarchical import for_arviz

        return for_arviz.posterior_predictive(
            self.structure, self.idata, self.settings.seed, new_videos, draws
        )

    def prior_predictive(self, draws: int = 400) -> xr.DataTree:
        """θ and the scales from the prior, with the answers that they imply."""
        from bayeslaw.hierarchical import for_arviz

        return for_arviz.prior_predictive(self.structure, self.trace, self.settings.seed, draws)

    def log_likelihood(self, draws: int | None = None) -> xr.DataTree:
        """`idata` with each row's log-likelihood, for `az.loo`.

        That leaves out one answer, not a video: the question's other answers still inform its effects.
        """
        from bayeslaw.hierarchical import for_arviz

        return for_arviz.log_likelihood(self.structure, self.idata, draws)

    def population(self, probabilities: Array | xr.DataArray) -> pd.DataFrame:
        """Draws of c, a, β, e and δ under your own model of `sample.rows`, from its (..., rows) chances."""
        chances = np.asarray(probabilities, dtype=float)
        draws = from_probabilities(self.sample, chances.reshape(-1, chances.shape[-1]), self.settings.seed)
        return pd.DataFrame(draws.values, columns=TERMS)[list(self.form.terms)]
