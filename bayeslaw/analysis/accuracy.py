"""Accuracy at a budget: from the answers where that budget was run, and from the law elsewhere."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.analysis import shared
from bayeslaw.analysis.contrast import probability
from bayeslaw.core import law, resampling, wording
from bayeslaw.core.draws import Value
from bayeslaw.core.grouping import codes, items, levels
from bayeslaw.core.law import SAME, Array
from bayeslaw.design.sample import MIN_VIDEOS
from bayeslaw.errors import InputError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.runner import Fitter

NOTHING = Value(np.array(np.nan), np.empty(0))
_PLACES = 64  # the law is averaged over this many of a sample's distances and lengths


@dataclass(frozen=True)
class Accuracy:
    """One configuration's accuracy at one budget, by each method."""

    values: dict[str, Value]
    notes: dict[str, str]
    source: str  # "answers" or "law"
    extrapolated: bool


def answers_at(fit: Fit, budget: float) -> pd.DataFrame | None:
    """The rows at a budget, if it was run on most of the questions."""
    rows = fit.answers
    near = rows["budget"].between(budget / SAME, budget * SAME).to_numpy()
    return rows[near] if near.any() and near.sum() >= 0.5 * (items(rows).max() + 1) else None


def observed(fit: Fit, rows: pd.DataFrame) -> Accuracy:
    """The share of right answers. Each method weights videos as it does for the law, so that gaps pair."""
    values, notes, seed = {}, {}, fit.settings.seed
    mean = rows["correct"].sum() / rows["trials"].sum()
    for method in fit.laws:
        group = items(rows) if method == "wls-cell" else codes(rows, "video")
        correct, trials = (np.bincount(group, rows[name]) for name in ("correct", "trials"))
        unit = "cells" if not fit.sample.has_ids else "questions" if method == "wls-cell" else "videos"
        notes[method] = f"resamples {unit}, as if they shared no videos" * (method == "wls-cell")
        if len(trials) < MIN_VIDEOS or mean in (0, 1):
            draws = np.empty(0)
            notes[method] = f"no interval: {'all answers agree' if mean in (0, 1) else f'too few {unit}'}"
        elif method == "hierarchical":
            weights = resampling.dirichlet(sorted(rows["video"].unique()), fit.settings.total_draws, seed)
            excess = resampling.widening(trials.sum() ** 2 / (trials**2).sum()) * (weights - 1)
            draws = mean + excess @ ((correct - trials * mean) / (trials.sum() - trials))
            # One more changed answer: otherwise runs that differ in a single answer differ in every draw.
            draws = (draws + resampling.noise(correct, draws.shape, seed) / trials.sum()).clip(0, 1)
        else:
            counts = resampling.bootstrap(len(trials), seed)
            draws = (counts @ correct) / (counts @ trials)
        values[method] = Value(np.array(mean), draws)
    return Accuracy(values, notes, "answers", False)


def curve(fit: Fit, distance: float | None, length: float | None = None) -> Callable[[Array, Any], Array]:
    """The law's accuracy as a function of coefficients and budgets: at a distance, or over the questions."""
    places = where(fit, distance, length)

    def at(coefficients: Array, budgets: Any) -> Array:
        return sum(law.accuracy(coefficients, budgets, *place) for place in places) / len(places)  # type: ignore[return-value]

    return at


def where(fit: Fit, distance: float | None, length: float | None) -> Array:
    """(D, T) pairs: the one asked for, by default at the median length, or a spread of the sample's."""
    rows = fit.sample.rows
    if distance is None and length is not None and fit.form.distance_is_length:
        distance = length
    if distance is not None:
        usual = distance if fit.form.distance_is_length else rows["length"].median()
        return np.array([[distance, usual if length is None else length]])
    ordered = rows.sort_values(["distance", "length"])[["distance", "length"]].to_numpy()
    places = np.array(
        [part.mean(axis=0) for part in np.array_split(np.log(ordered), min(_PLACES, len(rows)))]
    )
    return (
        np.exp(places) if length is None else np.column_stack([np.exp(places[:, 0]), [length] * len(places)])
    )


def outside(fit: Fit, budget: Any, distance: float | None, length: float | None = None) -> bool:
    asked = {"budget": budget, "distance": distance, "length": length}
    return any(fit.form.outside(name, value).any() for name, value in asked.items() if value is not None)


def lawful(
    fit: Fit,
    function: Callable[[Array], Array],
    budget: Any,
    distance: float | None,
    length: float | None = None,
) -> Accuracy:
    """A function of the law by each method, or why there is none."""
    flat = "a" not in fit.form.terms and (budget is None or fit.form.outside("budget", budget).any())
    values, notes = {}, {}
    for method, draws in fit.laws.items():
        values[method] = draws.of(function) if draws.estimable and not flat else NOTHING
        notes[method] = f"no budget term: {fit.form.absent['a']}" if flat else draws.note
    return Accuracy(values, notes, "law", outside(fit, budget, distance, length))


def predicted(fit: Fit, budget: float, distance: float | None, length: float | None = None) -> Accuracy:
    at = curve(fit, distance, length)
    return lawful(fit, lambda coefficients: at(coefficients, budget), budget, distance, length)


def accuracy(
    fit: Fit, budgets: Sequence[float], distances: Sequence[float | None], length: float | None, level: float
) -> list[dict[str, Any]]:
    rows = []
    for budget, distance in product(budgets, distances):
        answers = answers_at(fit, budget) if distance is None and length is None else None
        found = predicted(fit, budget, distance, length) if answers is None else observed(fit, answers)
        place = {"budget": budget, **_place(fit, distance, length), "source": found.source}
        rows += _rows(fit, found, place, level)
    return rows


def gain(
    fit: Fit, low: float, high: float, distance: float | None, length: float | None, level: float
) -> list[dict]:
    """The change in accuracy from one budget to another, in percentage points."""
    ends = [
        answers_at(fit, budget) if distance is None and length is None else None for budget in (low, high)
    ]
    if ends[0] is not None and ends[1] is not None:
        keeps, paired = shared.common([ends[0], ends[1]], by_budget=False)
        before, after = (observed(fit, rows[keep]) for rows, keep in zip(ends, keeps, strict=True))  # type: ignore[index]
        gaps = {m: _gap([after, before], m, paired, fit.settings.seed) for m in fit.laws}
        found = Accuracy(
            gaps, {m: wording.notes(before.notes[m], after.notes[m]) for m in gaps}, "answers", False
        )
    else:
        at = curve(fit, distance, length)
        found = lawful(fit, lambda c: at(c, high) - at(c, low), [low, high], distance, length)
    place = {"from": low, "to": high, **_place(fit, distance, length), "source": found.source}
    rows = _rows(fit, found, place, level, scale=100)
    for row, value in zip(rows, found.values.values(), strict=True):
        row["p_greater"] = value.p_positive
        row["sentence"] = (
            f"From {wording.budgets([low], fit.form.unit)} to {wording.budgets([high], fit.form.unit)}"
            f"{wording.at_distance(row['distance'])}, {fit.config} gains "
            f"{wording.number(row['estimate'], 1)} points ({wording.span(row['lower'], row['upper'], 1)}), "
            f"by its {_source(found)}."
        )
    return rows


def budget_for(
    fit: Fit, target: float, distance: float | None, length: float | None, level: float
) -> list[dict]:
    """The least budget at which the law reaches a target accuracy; infinite where none does."""
    if not 0 < target < 1:
        raise InputError(f"target is {target!r}; it takes an accuracy such as 0.6")
    distance = distance or float(fit.sample.rows["distance"].median())
    (place,) = where(fit, distance, length)
    least, most = fit.form.ranges["budget"][0], 1.0 if fit.form.unit == "fraction" else np.inf

    def needed(coefficients: Array) -> Array:
        budget = law.budget_for(coefficients, target, *place)
        # Where frames do not help, the least budget run is as good as any.
        enough = np.isinf(budget) & (law.accuracy(coefficients, least, *place) >= target)
        budget = np.where(enough, least, np.where(budget > most, np.inf, budget))
        return np.where(np.isnan(coefficients[..., 0]), np.nan, budget)

    found = lawful(fit, needed, None, distance, length)
    rows = _rows(fit, found, {"target": target, **_place(fit, distance, length)}, level)
    for row, value in zip(rows, found.values.values(), strict=True):
        draws = value.draws[~np.isnan(value.draws)]
        row["extrapolated"] |= bool(fit.form.outside("budget", row["estimate"]))
        row["p_never"] = np.isinf(draws).mean() if len(draws) else np.nan
    return rows


def gap(
    fitter: Fitter, fits: Sequence[Fit], budgets: Sequence[float], distance: float | None, level: float
) -> pd.DataFrame:
    """A's accuracy at its budget less B's at its own, on the questions that they share."""
    shared.same_unit(fits)
    ran = [fit.answers["budget"].to_numpy() for fit in fits]
    # A baseline that was run at one budget stands at that budget.
    budgets = [run[0] if levels(run).max() == 0 else budget for run, budget in zip(ran, budgets, strict=True)]
    answers = [answers_at(fit, b) if distance is None else None for fit, b in zip(fits, budgets, strict=True)]
    sides, paired, rows_used = on_shared_questions(fitter, fits, answers)
    found = [
        predicted(side, budget, distance) if isinstance(side, Fit) else observed(fit, side)
        for fit, side, budget in zip(fits, sides, budgets, strict=True)
    ]
    a, b = (
        f"{fit.config} at {wording.budgets([at], fit.form.unit)}"
        for fit, at in zip(fits, budgets, strict=True)
    )
    sources = " against the ".join(dict.fromkeys(map(_source, found)))
    rows = []
    for method in fits[0].laws:
        value = _gap(found, method, paired, fitter.settings.seed)
        row, p = value.row(level), value.p_positive
        note = wording.notes(*(side.notes[method] for side in found))
        sentence = (
            f"{a} {'trails' if row['estimate'] < 0 else 'leads'} {b}"
            f"{wording.at_distance(distance or np.nan)} by "
            f"{wording.number(100 * abs(row['estimate']), 1)} points "
            f"({wording.span(100 * row['lower'], 100 * row['upper'], 1, 'gap ')}"
            f"{'' if np.isnan(p) else f'; {probability(p)} that it leads'}). "
            f"{level:.0%} interval, from the {sources} on {rows_used}."
        )
        rows.append(
            {"a": fits[0].config, "b": fits[1].config, "method": method, "quantity": "accuracy_gap"}
            | {
                "budget_a": budgets[0],
                "budget_b": budgets[1],
                "distance": distance or np.nan,
                **row,
                "p_greater": p,
            }
            | {"source": "/".join(dict.fromkeys(side.source for side in found)), "paired": paired}
            | {"extrapolated": any(side.extrapolated for side in found), "note": note}
            | {
                "sentence": f"{a} and {b} were not compared: {note}."
                if np.isnan(row["estimate"])
                else sentence
            }
        )
    return pd.DataFrame(rows)


def on_shared_questions(
    fitter: Fitter, fits: Sequence[Fit], answers: Sequence[pd.DataFrame | None]
) -> tuple[list[Fit | pd.DataFrame], bool, str]:
    """Each side on the shared questions: its `answers` if given, or else its law over all its budgets."""
    tables = [fit.sample.rows if rows is None else rows for fit, rows in zip(fits, answers, strict=True)]
    keeps, paired = shared.common(tables, by_budget=False)
    sides: list[Fit | pd.DataFrame] = []
    for fit, rows, keep in zip(fits, answers, keeps, strict=True):
        if rows is None:
            sides += fitter.refit([fit], [fit.sample.restricted(keep, fit.settings.spec.terms)])
        else:
            sides.append(rows[keep])
    return sides, paired, shared.describe([t[keep] for t, keep in zip(tables, keeps, strict=True)], paired)


def _gap(sides: Sequence[Accuracy], method: str, paired: bool, seed: int) -> Value:
    a, b = shared.coupled([side.values[method] for side in sides], paired, seed)
    return a - b


def _source(found: Accuracy) -> str:
    return "answers" if found.source == "answers" else "fitted law" + " (extrapolated)" * found.extrapolated


def _place(fit: Fit, distance: float | None, length: float | None) -> dict[str, float]:
    if distance is None:
        return {"distance": np.nan, "length": length or np.nan}
    return dict(zip(["distance", "length"], where(fit, distance, length)[0], strict=True))


def _rows(
    fit: Fit, found: Accuracy, place: dict[str, Any], level: float, scale: float = 1
) -> list[dict[str, Any]]:
    return [
        {"config": fit.config, "method": method, **place}
        | {column: scale * number for column, number in value.row(level).items()}
        | {"extrapolated": found.extrapolated, "note": found.notes[method]}
        for method, value in found.values.items()
    ]
