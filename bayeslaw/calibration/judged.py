"""The questions whose intervals a calibration judges, asked as users ask them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bayeslaw.analysis import accuracy, budgets, compare, rivals, summary
from bayeslaw.calibration.populations import Population, Tables
from bayeslaw.core.settings import Settings
from bayeslaw.design.sample import prepare
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.job import estimates
from bayeslaw.fits.runner import Fitter
from bayeslaw.reading.results import Results

MODEL_FREE = "model-free"  # the hierarchical method's formula, with the answers in place of a posterior
KEYS = ["method", "quantity", "about"]


def studies(tables: Tables, settings: Settings, sampled: bool = True) -> tuple[Fitted, Fitted]:
    """The study of some rows, unchecked, and the same without its posteriors."""
    fits, bare = {}, {}
    for name, rows in tables.items():
        sample = prepare(rows, settings.spec.terms)
        bare[name] = Fit(sample, settings, {}, rows)
        found = estimates(sample, settings, rows) if sampled else None
        fits[name] = replace(bare[name], laws=found.laws, posterior=found.posterior) if found else bare[name]
    results, fitter = Results(pd.concat(tables.values())), Fitter(settings, progress=False)
    whole = Fitted(results, fits, fitter, cautions=dict.fromkeys(tables, ()))
    return whole, replace(whole, fits=bare)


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
    rivals: Sequence[tuple[str, str, str]]

    @classmethod
    def of(cls, population: Population, truth: Fitted, distance: float) -> "Questions":
        between, targets = {}, {}
        for name in population.singles:
            run = truth[name].runs.budgets
            between[name] = float(np.sqrt(run[len(run) // 2 - 1] * run[len(run) // 2]))
            heights = accuracy.accuracy(truth, name, method="hierarchical")["estimate"]
            targets[name] = (heights.min() + heights.max()) / 2
        return cls(distance, between, targets, population.rivals)

    def ask(self, study: Fitted, methods: Sequence[str], level: float) -> pd.DataFrame:
        """A row per method, quantity and what it is `about`, with the estimate and its bounds."""
        found, distance = [], None if np.isnan(self.distance) else self.distance
        for name in (name for name in self.between if name in study.fits):
            at = {"frames" if study[name].form.unit == "frames" else "budget": self.between[name]}
            law = summary.summary(study, distance, level, config=name, method=methods)
            tables = {
                "accuracy": accuracy.accuracy(study, name, method=methods, level=level, **at),  # type: ignore[arg-type]
                "needed budget": budgets.budget_for(
                    study, self.targets[name], name, method=methods, level=level
                ),
            }
            found.append(law[law["quantity"].isin(["a", "e", "alpha"])].assign(about=name))
            found += [table.assign(quantity=quantity, about=name) for quantity, table in tables.items()]
        for a, b, word in (pair for pair in self.rivals if set(pair[:2]) <= set(study.fits)):
            with suppress(NotEstimableError):
                saving = rivals.saving(study, a, b, method=methods, level=level)
                both = pd.concat(
                    [compare.compare(study, a, b, distance, method=methods, level=level), saving]
                )
                found.append(both.assign(quantity=word + both["quantity"], about=f"{a} against {b}"))
        return pd.concat([table[[*KEYS, "estimate", "lower", "upper"]] for table in found], ignore_index=True)
