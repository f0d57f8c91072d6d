"""The paper's further analyses of its least-squares fit: R², ablations, held-out budgets, failure modes."""

import numpy as np
import pandas as pd

from bayeslaw.analysis.result import marked
from bayeslaw.core import arguments, law
from bayeslaw.core.draws import most_trusted
from bayeslaw.core.law import Array, quantity
from bayeslaw.core.wording import at_distance, more, notes
from bayeslaw.design.regressions import chance
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View
from bayeslaw.least_squares.weighted import solve

MOSTLY_INVALID = 0.5
_INTERPRETABLE_R2 = 0.20
_SMALL_ALPHA = 0.5  # about 12 points for ten times the frames
_LEVEL = 0.95


class _Regression:
    """One configuration's cells, with the logits that the law predicts in and out of sample."""

    def __init__(self, fit: Fit) -> None:
        cells = View.of(fit).cells
        self.fit, self.table, self.level = fit, cells.table(), cells.places[0]
        x, y, weights = cells.regression(cells.totals())
        self.x, self.y = x[0], y[0]
        self.weights = weights[0] * fit.laws["wls-cell"].estimable
        self.predicted = self.x @ solve(x, y, self.weights[None])[0]
        kept = np.not_equal.outer(np.arange(self.level.max() + 1), self.level)
        self.held_out = (self.x * solve(x, y, self.weights * kept)[self.level]).sum(axis=1)

    def r2(self, predicted: Array, among: Array | bool = True) -> float:
        keep = among & (self.weights > 0) & ~np.isnan(predicted)
        return _r2(self.y[keep], predicted[keep], self.weights[keep])

    def r2_without(self, term: str) -> float:
        if term in self.fit.form.absent or not self.weights.any():
            return np.nan
        # In the paper's own coordinates: with e kept, dropping a centred β would be another model.
        x = law.design(*self.table[["budget", "distance", "length"]].to_numpy().T)
        x = x[:, self.fit.form.mask & np.not_equal(law.TERMS, term)]
        return self.r2(_projected(x, self.y, self.weights))

    @property
    def pearson_r(self) -> float:
        pair = np.array([self.table["accuracy"], law.expit(self.predicted)])[:, self.weights > 0]
        return float(np.corrcoef(pair)[0, 1]) if pair.size and pair.std(axis=1).min() > 1e-9 else np.nan


def _projected(x: Array, y: Array, weights: Array) -> Array:
    root = np.sqrt(weights)
    return x @ np.linalg.lstsq(x * root[:, None], y * root)[0]


def _r2(y: Array, predicted: Array, weights: Array) -> float:
    if not len(y) or np.ptp(y) < 1e-9:
        return np.nan
    return float(1 - weights @ (y - predicted) ** 2 / (weights @ (y - np.average(y, weights=weights)) ** 2))


def _answer_r2(fit: Fit) -> float:
    """The R² of a linear probability model of single answers; a row with several trials counts each."""
    sample, p = fit.sample, fit.sample.accuracy
    if p in (0, 1):
        return np.nan
    fitted = _projected(sample.x[:, : len(fit.form.terms)], sample.correct / sample.trials, sample.trials)
    return float(np.average((fitted - p) ** 2, weights=sample.trials) / (p * (1 - p)))


def _failure_mode(fit: Fit, distance: float) -> tuple[str, str]:
    """The label and a note. The paper names the modes and gives no rules, so these are ours."""
    sample = fit.sample
    invalid = sample.rows["invalid"].sum() / sample.trials.sum()
    if invalid >= MOSTLY_INVALID or sample.accuracy < chance(sample.rows).mean() / 2:
        return "collapse", f"accuracy is {sample.accuracy:.1%}, and {invalid:.0%} of replies are invalid"
    draws = fit.laws[most_trusted(fit.laws)]
    if not len(draws.values) or "a" in fit.form.absent or fit.failed:
        return "", ""
    lower, upper = draws.of(quantity("alpha", distance)).interval(_LEVEL)
    if lower > 0:
        return "", ""
    helped = [d for d in sample.default_distances if draws.of(quantity("alpha", d)).interval(_LEVEL)[0] > 0]
    beyond = ", beyond the data" if fit.form.extrapolates("alpha", distance) else ""
    helps, there = more(fit.form.unit, "help"), at_distance(distance)
    if helped and helped[0] < distance and draws.of(quantity("e")).interval(_LEVEL)[1] < 0:
        return "fast decay", f"{helps}{at_distance(helped[0])} but not clearly{there}{beyond}"
    if upper >= _SMALL_ALPHA:
        return "", f"α{there} is too uncertain to tell whether {helps}"
    return ("", "") if helped else ("no response", f"α{there} is at most {upper:.2f}{beyond}")


def paper(study: Fitted, distance: float | None = None) -> pd.DataFrame:
    """The paper's fit statistics and ablations, its interpretability test and its failure modes.

    Args:
        distance: Where failure modes are judged; by default, the data's median.

    Returns:
        A row per configuration.

    Example:
        >>> bool(study.paper()["r2"].between(0, 1).all())
        True
    """
    distance, rows = study.distance if distance is None else arguments.one(distance, "distance"), []
    for fit in study.fits.values():
        regression, draws = _Regression(fit), fit.laws["wls-cell"]
        r2, count = regression.r2(regression.predicted), int(regression.table["used"].sum())
        lower, upper = draws.of(quantity("a")).interval(_LEVEL) if draws.estimable else (0, 0)
        (mode, why), absent = _failure_mode(fit, distance), fit.form.absence("a")
        exact = "as many terms as cells, so R² says nothing" if count == len(fit.form.terms) else ""
        rows.append(
            {
                "config": fit.config,
                "cells": count,
                "r2": r2,
                "r2_without_e": regression.r2_without("e"),
                "r2_without_beta": regression.r2_without("beta"),
                "pearson_r": regression.pearson_r,
                "answer_r2": _answer_r2(fit),
                "majority": max(fit.sample.accuracy, 1 - fit.sample.accuracy),
                "cv_r2": regression.r2(regression.held_out),
                "interpretable": bool(r2 >= _INTERPRETABLE_R2 and (lower > 0 or upper < 0)),
                "failure_mode": mode,
                "note": notes(why, draws.note, absent and f"a is {absent}", exact),
            }
        )
    return marked(study, pd.DataFrame(rows))


def cells(study: Fitted) -> pd.DataFrame:
    """The paper's cells.

    Returns:
        A row per cell, with its accuracy and what the law predicts with and without its budget.

    Example:
        >>> study.cells().columns[-3:].tolist()
        ['predicted', 'held_out', 'simulated']
    """
    tables = []
    for fit in study.fits.values():
        regression = _Regression(fit)
        predicted, held_out = law.expit([regression.predicted, regression.held_out])
        table = regression.table.assign(predicted=predicted, held_out=held_out)
        table.insert(0, "config", fit.config)
        tables.append(table)
    return marked(study, pd.concat(tables, ignore_index=True))


def cross_validation(study: Fitted) -> pd.DataFrame:
    """The paper's leave-one-budget-out R².

    Returns:
        A row per configuration and budget left out.

    Example:
        >>> len(study.cross_validation())
        8
    """
    rows = []
    for fit in study.fits.values():
        regression = _Regression(fit)
        for level, fold in regression.table.groupby(regression.level):
            r2 = regression.r2(regression.held_out, regression.level == level)
            rows.append((fit.config, fold["budget"].iloc[0], int(fold["used"].sum()), r2))
    return marked(study, pd.DataFrame(rows, columns=["config", "budget", "cells", "r2"]))
