"""A fit seen through some of its rows. Comparisons, subgroups and adjustments are views, and none refits."""

from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.core import notes, wording
from bayeslaw.core.draws import METHODS, MODEL_METHODS, Draws, Value
from bayeslaw.core.estimand import Estimand
from bayeslaw.core.grouping import MAX_LEVELS, first_rows, levels, question_counts
from bayeslaw.core.key import Labels
from bayeslaw.core.law import TERMS, Array, Form, quantity
from bayeslaw.core.memo import remembered
from bayeslaw.core.resampling import fingerprint
from bayeslaw.core.streams import stream
from bayeslaw.design import regressions
from bayeslaw.design.runs import Runs, joining
from bayeslaw.design.sample import MIN_VIDEOS, Sample, paper_notes, prepare
from bayeslaw.design.splitting import texts
from bayeslaw.fits.fit import Fit
from bayeslaw.hierarchical.population_prior import with_stated_priors
from bayeslaw.least_squares.bootstraps import resample
from bayeslaw.least_squares.cells import Cells
from bayeslaw.least_squares.weighted import estimate


@dataclass(frozen=True)
class LawOptions:
    """How the law is taken from a view's rows.

    Attributes:
        paper_range: Whether fractions outside the paper's range are set aside.
        unknown: Which of "distance" and "length" to treat as unknown.
        once: Whether a row counts once for the paper's estimator too, however many trials it has.
        along: If given, the law is fitted to the curve at these budgets, and not to those that were run.
        adjust: Columns that get intercepts and budget slopes of their own.
        floor: The accuracy from which the law rises.
    """

    paper_range: bool = True
    unknown: tuple[str, ...] = ()
    once: bool = False
    along: tuple[float, ...] = ()
    adjust: tuple[str, ...] = ()
    floor: regressions.Floor = 0.0


@dataclass(eq=False)
class View:
    """Some of a fit's answers, by their `places`, and each method's draws of the law on them.

    Attributes:
        subgroup: The columns and values that chose the rows, where `by=` did.
        side: In a comparison with no shared questions, its place from 1. Its draws then pair with no other's.
    """

    fit: Fit
    places: Array
    options: LawOptions = LawOptions()
    subgroup: Labels = ()
    side: int = 0

    @staticmethod
    @remembered
    def of(fit: Fit) -> "View":
        """The whole fit."""
        return View(fit, np.arange(len(fit.answers)))

    def through(self, keep: Array | None = None, **options: Any) -> "View":
        """The view of those of `answers` for which `keep` holds, with any changes to its options."""
        changed = replace(self.options, **options) if options else self.options
        places = self.places if keep is None else self.places[keep]
        if len(places) == len(self.places) and changed == self.options:
            return self
        return self._with(places.tobytes(), changed, self.side)

    @remembered
    def _with(self, places: bytes, options: LawOptions, side: int) -> "View":
        """Pairs often share the same rows, and the view then brings what was computed on them."""
        return replace(self, places=np.frombuffer(places, self.places.dtype), options=options, side=side)

    @remembered
    def subgroups(self, column: str) -> dict[str, "View"]:
        """The view of each value of a column."""
        rows = self.answers.groupby(texts(self.answers, column)).indices
        return {
            str(value): replace(self, places=self.places[at], subgroup=(*self.subgroup, (column, str(value))))
            for value, at in rows.items()
        }

    def apart(self, side: int) -> "View":
        view = copy(self)  # keeps what has been computed
        view.side = side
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
        return len(self.places) == len(self.fit.answers) and self.options == LawOptions()

    @property
    def paired(self) -> bool:
        return not self.side and self.fit.sample.has_ids

    @property
    def methods(self) -> tuple[str, ...]:
        return METHODS if self.fit.settings.hierarchical else METHODS[:2]

    @cached_property
    def answers(self) -> pd.DataFrame:
        """The view's rows, indexed by their places in the fit."""
        rows = self.fit.answers
        return rows if len(self.places) == len(rows) else rows.iloc[self.places]

    @cached_property
    def runs(self) -> Runs:
        return self.fit.runs[self.places]

    @property
    def run_budgets(self) -> Array:
        """The budget of each row's run; failing runs, the row's own."""
        runs = self.runs
        return runs.budgets[runs.first] if len(runs.budgets) else self.answers["budget"].to_numpy()

    @remembered
    def lacks(self, column: str) -> bool:
        return bool(self.answers[column].isna().all())

    @cached_property
    def _weighted(self) -> tuple[pd.DataFrame, Array]:
        """The rows from which the law's sample is selected, and the weight of each one's trials."""
        rows, along = self.answers, np.array(self.options.along)
        once = 1 / rows["trials"].to_numpy() if self.fit.sample.has_ids else np.ones(len(rows))
        if not len(along):
            return rows, once if self.options.once else np.ones(len(rows))
        row, run = self.runs.entries
        shares = joining(self.runs.used, along)[np.unique(run, return_inverse=True)[1]]
        entry, knot = np.nonzero(shares)
        return rows.iloc[row[entry]].assign(budget=along[knot]), once[row[entry]] * shares[entry, knot]

    @cached_property
    def sample(self) -> Sample:
        """The rows of the law, and its form."""
        plain = replace(self.options, adjust=(), floor=0.0) == LawOptions()
        if plain and len(self.places) == len(self.fit.answers):
            return self.fit.sample
        rows, weights = self._weighted
        rows = rows.assign(correct=rows["correct"] * weights, trials=rows["trials"] * weights)
        rows = rows.assign(**dict.fromkeys(self.options.unknown, np.nan))
        return prepare(rows, self.fit.settings.spec.terms, paper_range=self.options.paper_range)

    @cached_property
    def cells(self) -> Cells:
        """The paper's cells."""
        sample = self.sample if self.options.along else self.sample.complete(self.runs[self.sample.places])
        return Cells.of(sample, self.fit.settings)

    @cached_property
    def estimand(self) -> Estimand:
        """The law on these rows."""
        (rows, weights), kept = self._weighted, self.sample.places
        rows, weights = rows.iloc[kept], weights[kept]
        if self.sample.has_ids and not self.options.along:
            weights = self.runs[kept].weights(self.sample.item, rows["trials"].to_numpy())
        return regressions.of_law(self.sample, rows, weights, self.options.adjust, self.options.floor)

    @cached_property
    def counts(self) -> tuple[int, int]:
        """The questions and videos that the law rests on."""
        return question_counts(self.sample.rows)

    @cached_property
    def law_budgets(self) -> str:
        """The budgets that the law rests on, in words."""
        budgets = self.options.along or np.unique(self.run_budgets[self.sample.places])
        return wording.budgets(budgets, self.unit)

    @property
    def taken(self) -> str:
        """How its law differs from the paper's, as words that follow a comma; "" for not at all."""
        adjust, floor = self.options.adjust, self.options.floor
        words = f", adjusted for {wording.listing(adjust)}" if adjust else ""
        if floor == "chance":
            assumed = "" if regressions.chance_is_known(self.answers) else " (assuming four options)"
            return f"{words}, above chance{assumed}"
        return f"{words}, above a floor of {wording.percent(float(floor))}" if floor else words

    @cached_property
    def conditions(self) -> set[str]:
        """Which of the conditions that a check's warning may need it meets."""
        tasks = self.answers["task"].nunique() if "task" in self.answers else 1
        met = {
            notes.MOST_VIDEOS: 2 * len(self.sample.videos) >= len(self.fit.sample.videos),
            notes.THREE_BUDGETS: levels(self.sample.rows["budget"].to_numpy()).max() > 1,
            notes.MIXED_TASKS: tasks > 1 and "task" not in self.options.adjust,
        }
        return {condition for condition, holds in met.items() if holds}

    def law(self, method: str) -> Draws:
        """A method's draws of the law's five coefficients."""
        draws = self.fit.laws[method] if self.whole and method in self.fit.laws else self._law(method)
        return draws.shuffled(stream(self.fit.settings.seed, "unpaired", self.side)) if self.side else draws

    def obstacle(self, method: str, name: str) -> str:
        """Why a method has no value of one of the law's quantities, or ""."""
        return self.form.absence(name) or ("" if self.law(method).estimable else self.law(method).note)

    def value(self, method: str, name: str, distance: float = np.nan) -> Value:
        """The quantity's draws; missing where there is an `obstacle`."""
        if self.obstacle(method, name):
            return Value.missing()
        return self.law(method).of(quantity(name, distance))

    @remembered
    def _law(self, method: str) -> Draws:
        sample, settings = self.sample, self.fit.settings
        plain = not (self.options.adjust or self.options.floor)
        if plain and method not in MODEL_METHODS:
            draws = estimate(self.cells, settings.seed, method)
            differences = [note.message for note in paper_notes(sample, self.cells.sample)]
            return replace(draws, note=wording.notes(draws.note, *differences))
        if why := sample.unfit if method == "wls-cell" else sample.unclustered:
            return Draws(note=f"not estimable: {why}")
        draws = self.draws(self.estimand, method)
        if method not in MODEL_METHODS:
            pooled = "a pooled regression, as the paper's cells cannot do this"
            return replace(draws, note=wording.notes(draws.note, pooled))
        return with_stated_priors(draws, sample, settings.spec, whole=self.whole)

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
        from bayeslaw.hierarchical import credible, population  # these load SciPy

        posterior = self.fit.posterior
        if method == "posterior":
            return credible.draws(estimand, posterior, seed, self.options.adjust)
        predictions = posterior.predictions if posterior else None
        projection = population.Projection.of(estimand, self.fit.sample, predictions)
        draws = projection.draws(seed, fingerprint(self.fit.sample.correct))
        unsampled = "not sampled, as the law is only an intercept: this interval is the answers' own"
        return replace(draws, note=self.fit.convergence.failure if self.fit.convergence else unsampled)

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
