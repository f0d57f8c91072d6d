"""The questions whose intervals a calibration judges, asked as users ask them and of the rival."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.analysis import accuracy, budgets, compare, rivals, summary
from bayeslaw.calibration import rival
from bayeslaw.calibration.populations import Population
from bayeslaw.core import arguments, law
from bayeslaw.core.draws import METHODS
from bayeslaw.core.law import TERMS, Array
from bayeslaw.core.pooled import Pooled
from bayeslaw.core.settings import Settings
from bayeslaw.core.streams import stream
from bayeslaw.design.runs import joining
from bayeslaw.design.sample import prepare
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.runner import Fitter
from bayeslaw.fits.view import View
from bayeslaw.reading.results import Results
from bayeslaw.version import build

Regression = tuple[str, str, Pooled | None, Array]  # a quantity, what it is about, the fit and its contrast

_KEYS = ["method", "quantity", "about"]
_SIMULATED_DISTANCE = 1000.0  # where the paper reads α


def unchecked(table: pd.DataFrame, settings: Settings, *, sampled: bool = True) -> Fitted:
    """The study of some rows, with no checks. Unless `sampled`, its estimates are the answers' own."""
    fitter = Fitter(settings, progress=False)
    answers = [rows.reset_index(drop=True) for _, rows in table.groupby("config", sort=False)]
    if sampled:
        fits = fitter.fit(answers)
    else:
        fits = [Fit(prepare(rows, settings.spec.terms), settings, {}, rows) for rows in answers]
    return Fitted(Results(table), {fit.config: fit for fit in fits}, fitter)


class Judge:
    """Puts the same questions to a population and to studies that are drawn from it.

    Attributes:
        between: For each configuration, a budget halfway between its two middle ones.
        targets: For each, an accuracy halfway between its worst and its best.
        truth: The population's values. A saving with one bound only has none.
    """

    def __init__(
        self, population: Population, settings: Settings, distance: float | None, levels: Sequence[float]
    ) -> None:
        self.population, self.settings, self.levels = population, settings, levels
        whole = unchecked(population.whole, settings, sampled=False)
        usual = _SIMULATED_DISTANCE if population.simulator else whole.distance
        self.distance = usual if distance is None else arguments.one(distance, "distance")
        self.between, self.targets = {}, {}
        for name in population.singles:
            ran, heights = whole[name].runs.budgets, accuracy.accuracy(whole, name)["estimate"]
            if not len(ran):
                raise InputError(f"{name}: {whole[name].runs.remark}")
            self.between[name] = float(np.sqrt(ran[len(ran) // 2 - 1] * ran[len(ran) // 2]))
            self.targets[name] = (heights.min() + heights.max()) / 2
        answers = self._ask(whole, 0.95).query("method != 'posterior'")
        truth = answers[_KEYS].assign(truth=answers["estimate"], simulated=population.simulated).dropna()
        self.truth = pd.concat([truth, truth[truth["method"] == "hierarchical"].assign(method="posterior")])

    def digest(self) -> str:
        """Of everything that decides a run's numbers."""
        words = [build(), self.population.simulated, self.population.videos, self.distance, self.levels]
        rows = pd.util.hash_pandas_object(self.population.whole, index=False).to_numpy().tobytes()
        return hashlib.sha256(f"{words} {self.settings.to_json()}".encode() + rows).hexdigest()[:16]

    def run(self, run: int) -> list[dict[Any, Any]]:
        """One study's intervals, each beside its truth."""
        rng = stream(self.settings.seed, "calibration", run)
        study = unchecked(self.population.study(rng), replace(self.settings, seed=int(rng.integers(2**31))))
        answers = pd.concat(self._ask(study, level).assign(level=level, run=run) for level in self.levels)
        return answers.merge(self.truth, on=_KEYS).to_dict("records")

    def _ask(self, study: Fitted, level: float) -> pd.DataFrame:
        """A row per method, quantity and what it is `about`, with the estimate and its bounds."""
        tables, distance = [], None if np.isnan(self.distance) else self.distance
        regressions: list[Regression] = []
        for name in (name for name in self.between if name in study.fits):
            at = {"frames" if study[name].form.unit == "frames" else "budget": self.between[name]}
            coefficients = summary.summary(study, distance, level, config=name, method=METHODS)
            needed = budgets.budget_for(study, self.targets[name], name, level=level)
            tables += [
                coefficients[coefficients["quantity"].isin(["a", "e", "alpha"])].assign(about=name),
                accuracy.accuracy(study, name, level=level, **at).assign(quantity="accuracy", about=name),  # type: ignore[arg-type]
                accuracy.gain(study, name, level=level).assign(quantity="gain", about=name),
                needed.assign(quantity="needed budget", about=name),
            ]
            regressions += self._regressions(study[name])
        for a, b, word in (pair for pair in self.population.pairs if set(pair[:2]) <= set(study.fits)):
            with suppress(NotEstimableError):
                compared = compare.compare(study, a, b, distance, method=METHODS, level=level)
                both = pd.concat([compared, rivals.saving(study, a, b, level=level)])
                tables.append(both.assign(quantity=word + both["quantity"], about=f"{a} against {b}"))
            if len(shared := np.intersect1d(study[a].answers["budget"], study[b].answers["budget"])) > 1:
                views = (View.of(study[name]) for name in (a, b))
                one, other = (view.through(np.isin(view.answers["budget"], shared)).sample for view in views)
                contrast = law.alpha(np.vstack([one.to_law, -other.to_law]), self.distance)
                regressions.append((f"{word}gap", f"{a} against {b}", rival.logistic(one, other), contrast))
        rows = [
            {"method": rival.METHOD, "quantity": quantity, "about": about}
            | rival.interval(pooled, contrast, level)
            for quantity, about, pooled, contrast in regressions
            if pooled and contrast.any()
        ]
        return pd.concat([*tables, pd.DataFrame(rows)])[[*_KEYS, "estimate", "lower", "upper"]]

    def _regressions(self, fit: Fit) -> Iterator[Regression]:
        """The rival's, for each of a fit's quantities that is linear in a regression's coefficients."""
        name, sample, runs = fit.config, fit.sample, fit.runs
        pooled = rival.logistic(sample)
        yield from ((term, name, pooled, sample.to_law[:, TERMS.index(term)]) for term in ("a", "e"))
        yield "alpha", name, pooled, law.alpha(sample.to_law, self.distance)
        (row, run), each = runs.entries, np.eye(len(runs.budgets))
        means = rival.means(fit.answers.iloc[row], run)
        yield "accuracy", name, means, joining(runs.budgets, np.array([self.between[name]]))[:, 0]
        yield "gain", name, means, 100 * (each[-1] - each[0])
