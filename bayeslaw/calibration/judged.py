"""The questions whose intervals a calibration judges, asked as users ask them and of the rival."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayeslaw.analysis import accuracy, budgets, compare, rivals, summary
from bayeslaw.calibration import rival
from bayeslaw.calibration.populations import Population, Tables
from bayeslaw.core import law
from bayeslaw.core.draws import METHODS
from bayeslaw.core.law import TERMS, Array
from bayeslaw.core.pooled import Pooled
from bayeslaw.core.settings import Settings
from bayeslaw.design.runs import joining
from bayeslaw.design.sample import prepare
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.runner import Fitter
from bayeslaw.fits.view import View
from bayeslaw.reading.results import Results

KEYS = ["method", "quantity", "about"]


def unchecked(tables: Tables, settings: Settings, *, sampled: bool = True) -> Fitted:
    """The study of some rows, with no checks. Unless `sampled`, its estimates are the answers' own."""
    fitter = Fitter(settings, progress=False)
    if sampled:
        fits = fitter.fit(list(tables.values()))
    else:
        fits = [Fit(prepare(rows, settings.spec.terms), settings, {}, rows) for rows in tables.values()]
    named = dict(zip(tables, fits, strict=True))
    return Fitted(Results(pd.concat(tables.values())), named, fitter)


@dataclass(frozen=True)
class Questions:
    """Where each question is put. The population decides, so that every run is asked the same.

    Attributes:
        between: For each configuration, a budget halfway between its two middle ones.
        targets: For each, an accuracy halfway between its worst and its best.
    """

    distance: float
    between: dict[str, float]
    targets: dict[str, float]
    pairs: Sequence[tuple[str, str, str]]

    @classmethod
    def of(cls, population: Population, truth: Fitted, distance: float) -> "Questions":
        between, targets = {}, {}
        for name in population.singles:
            ran, heights = truth[name].runs.budgets, accuracy.accuracy(truth, name)["estimate"]
            if not len(ran):
                raise InputError(f"{name}: {truth[name].runs.remark}")
            between[name] = float(np.sqrt(ran[len(ran) // 2 - 1] * ran[len(ran) // 2]))
            targets[name] = (heights.min() + heights.max()) / 2
        return cls(distance, between, targets, population.pairs)

    def ask(self, study: Fitted, level: float) -> pd.DataFrame:
        """A row per method, quantity and what it is `about`, with the estimate and its bounds."""
        tables, distance = [], None if np.isnan(self.distance) else self.distance
        for name in (name for name in self.between if name in study.fits):
            at = {"frames" if study[name].form.unit == "frames" else "budget": self.between[name]}
            coefficients = summary.summary(study, distance, level, config=name, method=METHODS)
            tables += [
                coefficients[coefficients["quantity"].isin(["a", "e", "alpha"])].assign(about=name),
                accuracy.accuracy(study, name, level=level, **at).assign(quantity="accuracy", about=name),  # type: ignore[arg-type]
                accuracy.gain(study, name, level=level).assign(quantity="gain", about=name),
                budgets.budget_for(study, self.targets[name], name, level=level).assign(
                    quantity="needed budget", about=name
                ),
            ]
        for a, b, word in (pair for pair in self.pairs if set(pair[:2]) <= set(study.fits)):
            with suppress(NotEstimableError):
                compared = compare.compare(study, a, b, distance, method=METHODS, level=level)
                both = pd.concat([compared, rivals.saving(study, a, b, level=level)])
                tables.append(both.assign(quantity=word + both["quantity"], about=f"{a} against {b}"))
        rows = [
            {"method": rival.METHOD, "quantity": quantity, "about": about}
            | rival.interval(pooled, contrast, level)
            for quantity, about, pooled, contrast in self._regressions(study)
            if pooled and contrast.any()
        ]
        return pd.concat([*tables, pd.DataFrame(rows)], ignore_index=True)[
            [*KEYS, "estimate", "lower", "upper"]
        ]

    def _regressions(self, study: Fitted) -> Iterator[tuple[str, str, Pooled | None, Array]]:
        """The rival's fit and contrast for each quantity that is linear in a regression's coefficients."""
        for name in (name for name in self.between if name in study.fits):
            sample, runs = study[name].sample, study[name].runs
            pooled = rival.logistic(sample)
            yield from ((term, name, pooled, sample.to_law[:, TERMS.index(term)]) for term in ("a", "e"))
            yield "alpha", name, pooled, law.alpha(sample.to_law, self.distance)
            (row, run), each = runs.entries, np.eye(len(runs.budgets))
            means = rival.means(study[name].answers.iloc[row], run)
            yield "accuracy", name, means, joining(runs.budgets, np.array([self.between[name]]))[:, 0]
            yield "gain", name, means, 100 * (each[-1] - each[0])
        for a, b, word in (pair for pair in self.pairs if set(pair[:2]) <= set(study.fits)):
            if len(shared := np.intersect1d(study[a].answers["budget"], study[b].answers["budget"])) > 1:
                views = (View.of(study[name]) for name in (a, b))
                one, other = (view.through(np.isin(view.answers["budget"], shared)).sample for view in views)
                contrast = law.alpha(np.vstack([one.to_law, -other.to_law]), self.distance)
                yield f"{word}gap", f"{a} against {b}", rival.logistic(one, other), contrast
