"""A fit seen through some of its rows. Comparisons, subgroups and adjustments are views, and none refits."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayeslaw.core import wording
from bayeslaw.core.draws import METHODS, MODEL_METHODS, Draws
from bayeslaw.core.estimand import Estimand
from bayeslaw.core.grouping import MAX_LEVELS, first_rows, levels
from bayeslaw.core.law import TERMS, Array, Form
from bayeslaw.core.resampling import fingerprint
from bayeslaw.design import regressions
from bayeslaw.design.grid import Grid, grid
from bayeslaw.design.sample import MIN_VIDEOS, Sample, prepare
from bayeslaw.fits.fit import Fit
from bayeslaw.hierarchical.population_prior import with_stated_priors
from bayeslaw.least_squares.bootstraps import resample
from bayeslaw.least_squares.cells import Cells
from bayeslaw.least_squares.weighted import estimate

if TYPE_CHECKING:
    from bayeslaw.hierarchical.population import Projection

_KEPT_ROWS = 6  # times a fit's own: how many rows its remembered views may hold together


@dataclass(frozen=True)
class Lens:
    """How the law is taken from a view's rows.

    Attributes:
        paper_range: Whether fractions outside the paper's range are set aside.
        unknown: Which of "distance" and "length" to treat as unknown.
        equal: Whether a row counts once, however many trials it has.
        along: If given, the law is fitted to the curve at these budgets, and not to those that were run.
        adjust: Columns that get intercepts and budget slopes of their own.
        floor: The accuracy from which the law rises.
    """

    paper_range: bool = True
    unknown: tuple[str, ...] = ()
    equal: bool = False
    along: tuple[float, ...] = ()
    adjust: tuple[str, ...] = ()
    floor: regressions.Floor = 0.0


@dataclass(frozen=True, eq=False)
class View:
    """Some of a fit's answers, by their `places`, and each method's draws of the estimands on them."""

    fit: Fit
    places: Array
    lens: Lens
    remembered: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, fit: Fit) -> "View":
        """The whole fit."""
        return cls._kept(fit, np.arange(len(fit.answers)), Lens())

    def through(self, keep: Array | None = None, **lens: Any) -> "View":
        """The view of those of `answers` for which `keep` holds, with any changes to the lens."""
        return self._kept(
            self.fit, self.places if keep is None else self.places[keep], replace(self.lens, **lens)
        )

    @classmethod
    def _kept(cls, fit: Fit, places: Array, lens: Lens) -> "View":
        key = (places.tobytes(), lens)
        view = fit.views[key] = fit.views.pop(key, None) or cls(fit, places, lens)  # the latest stands last
        while sum(len(kept.places) for kept in fit.views.values()) > _KEPT_ROWS * len(fit.answers):
            del fit.views[next(key for key, kept in fit.views.items() if not kept.whole)]
        return view

    @property
    def config(self) -> str:
        return self.fit.config

    @property
    def unit(self) -> str:
        return self.fit.form.unit

    @property
    def form(self) -> Form:
        return self.sample.form

    @property
    def whole(self) -> bool:
        return len(self.places) == len(self.fit.answers) and self.lens == Lens()

    @property
    def methods(self) -> tuple[str, ...]:
        return METHODS if self.fit.settings.hierarchical else METHODS[:2]

    @cached_property
    def answers(self) -> pd.DataFrame:
        """The view's rows, indexed by their places in the fit."""
        rows = self.fit.answers
        return rows if len(self.places) == len(rows) else rows.iloc[self.places]

    def grid(self, needed: Sequence[float] = ()) -> Grid:
        """The rows of the curve. A budget that few questions have is on it only if it is `needed`."""
        if "grid" not in self.remembered:
            self.remembered["grid"] = grid(self.answers)
        usual = self.remembered["grid"]
        thin = [budget for budget in usual.thin if np.isclose(budget, needed, rtol=1e-3).any()]
        return grid(self.answers, thin) if thin else usual

    @cached_property
    def _weighted(self) -> tuple[pd.DataFrame, Array]:
        """The rows from which the law's sample is selected, and the weight of each one's trials."""
        rows = self.answers
        if self.lens.along:
            joined = self.grid().along(np.array(self.lens.along))
            return rows.iloc[joined.row].assign(budget=joined.budgets[joined.knot]), joined.weight
        return rows, 1 / rows["trials"].to_numpy() if self.lens.equal else np.ones(len(rows))

    @cached_property
    def sample(self) -> Sample:
        """The rows of the law, and its form."""
        if len(self.places) == len(self.fit.answers) and replace(self.lens, adjust=(), floor=0.0) == Lens():
            return self.fit.sample
        rows, weights = self._weighted
        rows = rows.assign(correct=rows["correct"] * weights, trials=rows["trials"] * weights)
        rows = rows.assign(**dict.fromkeys(self.lens.unknown, np.nan))
        return prepare(rows, self.fit.settings.spec.terms, self.lens.paper_range)

    @cached_property
    def estimand(self) -> Estimand:
        """The law on these rows."""
        (rows, weights), kept = self._weighted, self.sample.places
        return regressions.of_law(
            self.sample, rows.iloc[kept], weights[kept], self.lens.adjust, self.lens.floor
        )

    def law(self, method: str) -> Draws:
        """A method's draws of the law's five coefficients."""
        if self.whole and method in self.fit.laws:
            return self.fit.laws[method]
        if method not in self.remembered:
            self.remembered[method] = self._law(method)
        return self.remembered[method]

    def _law(self, method: str) -> Draws:
        sample, settings = self.sample, self.fit.settings
        plain = not (self.lens.adjust or self.lens.floor)
        if plain and method not in MODEL_METHODS:
            return estimate(Cells.of(sample, settings), settings.seed, method)
        if why := sample.unfit if method == "wls-cell" else sample.unclustered:
            return Draws(note=f"not estimable: {why}")
        found = self.draws(self.estimand, method)
        if method not in MODEL_METHODS:
            return replace(
                found,
                note=wording.notes(found.note, "a pooled regression, as the paper's cells cannot do this"),
            )
        return with_stated_priors(found, sample, settings.spec, whole=self.whole)

    def draws(self, estimand: Estimand, method: str) -> Draws:
        """A method's draws of any estimand on these rows."""
        if estimand.pooled is None:
            return Draws(note=f"not estimable: {estimand.unsolved}")
        point, seed = estimand.reported(estimand.pooled.coefficients), self.fit.settings.seed
        if estimand.correct.sum() in (0, estimand.trials.sum()):
            return Draws(point=point, note="no interval: all answers agree")
        if method not in MODEL_METHODS:
            return resample(estimand, seed, method)
        if len(estimand.videos) < MIN_VIDEOS:
            return Draws(point=point, note="no interval: too few videos")
        if method == "posterior":
            from bayeslaw.hierarchical import credible  # loads SciPy and xarray

            return credible.draws(estimand, self.fit.posterior, seed, self.lens.adjust)
        found = self.projection(estimand).draws(seed, fingerprint(self.fit.sample.correct))
        unsampled = "not sampled, as the law is only an intercept: this interval is the answers' own"
        return replace(found, note=self.fit.convergence.failure if self.fit.convergence else unsampled)

    def projection(self, estimand: Estimand) -> "Projection":
        from bayeslaw.hierarchical.population import Projection  # loads SciPy

        posterior = self.fit.posterior
        return Projection.of(estimand, self.fit.sample, posterior.predictions if posterior else None)

    @cached_property
    def without_each_budget(self) -> dict[float, Array]:
        """Roughly, the law's five coefficients when one budget is left out; empty under three budgets."""
        budget = self.sample.rows["budget"].to_numpy()
        level = levels(budget)
        if not 2 <= level.max() < MAX_LEVELS or self.estimand.pooled is None:
            return {}
        split = self.estimand.split(level)
        laws = self.estimand.reported(split.coefficients - split.influence).reshape(-1, len(TERMS))
        return dict(zip(budget[first_rows(level)].tolist(), laws, strict=True))
