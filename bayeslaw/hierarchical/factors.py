"""The centred variables whose products are a model's regressors."""

import numpy as np
import pandas as pd

from bayeslaw.core.grouping import MAX_LEVELS, levels
from bayeslaw.core.law import Array
from bayeslaw.core.spec import VARIABLES, Spec
from bayeslaw.design.sample import MIN_VIDEOS, Sample
from bayeslaw.errors import InputError
from bayeslaw.reading.names import plain

CONTROLS = ("assignment", "assignment×distance")
_OWN_LEVEL = 0.02  # the share of answers from which a budget counts as one that was run, not a stray value
_GRID = 0.8  # the share of answers that such budgets must hold; short of it, knots lie at the quartiles
# The root mean square of all bends together, per unit of their prior sd. By default that is 2.5 in
# log-odds, about three times the largest bend in real sweeps, however many budgets there are.
_BEND_SIZE = 0.5
_LEAST_QUESTIONS = 20  # with fewer, a value's own slope is mostly prior, and only widens α's interval
_MOST_VALUES = 20  # above any benchmark's number of tasks; a column of ids must not become a term each


def families(sample: Sample, spec: Spec) -> dict[str, dict[str, Array]]:
    """For each name that a term can use, its factors' values by row. Most names have one factor."""
    found = {name: {name: values} for name, values in zip(VARIABLES, sample.centred.T, strict=True)}
    found |= {CONTROLS[k]: {CONTROLS[k]: values} for k, values in enumerate(sample.controls.T)}
    found["bend"] = _bends(sample) if spec.bends else {}
    return found | {name: _covariate(sample, name) for name in spec.covariates}


def _bends(sample: Sample) -> dict[str, Array]:
    """Contrasts that let the curve turn at each inner budget, orthogonal to its level and its slope."""
    level = levels(sample.rows["budget"].to_numpy())
    share = np.bincount(level, sample.trials) / sample.trials.sum()
    budget = np.bincount(level, sample.centred[:, 0]) / np.bincount(level)
    run = np.flatnonzero(share >= _OWN_LEVEL)
    if share[run].sum() >= _GRID and len(run) <= MAX_LEVELS:
        knots = run[1:-1]
    else:
        knots = np.setdiff1d(np.searchsorted(share.cumsum(), [0.25, 0.5, 0.75]), [0, len(share) - 1])
    if not len(knots):
        return {}
    shapes = np.column_stack([np.ones(len(budget)), budget, np.abs(budget[:, None] - budget[knots])])
    root = np.sqrt(share)[:, None]
    contrasts, triangle = np.linalg.qr(root * shapes)
    contrasts *= np.sign(triangle.diagonal()) / root  # libraries differ in sign, and saved draws must not
    return {
        f"bend[{k + 1}]": _BEND_SIZE / len(knots) ** 0.5 * c[level] for k, c in enumerate(contrasts.T[2:])
    }


def _covariate(sample: Sample, name: str) -> dict[str, Array]:
    """Numbers in standard deviations from their mean, or a centred indicator for each value of text."""
    column = sample.rows.get(name, sample.rows.get(plain(name)))
    if column is None:
        if name == "task":
            return {}
        raise InputError(f"covariates has {name!r}, but the columns are: {', '.join(sample.rows.columns)}")
    code, distinct = pd.factorize(column.astype(str).where(column.notna(), ""), sort=True)
    numbers = pd.to_numeric(pd.Series(distinct), errors="coerce").to_numpy(float)
    known = np.isfinite(numbers)
    if name != "task" and known.any() and (known | (distinct == "")).all():  # tasks may be numbered
        if known.sum() == 1:
            return {}
        mean = np.average(numbers[code][known[code]], weights=sample.trials[known[code]])
        values = np.where(known, numbers - mean, 0)[code]
        return {name: values / np.sqrt(np.average(values**2, weights=sample.trials))}
    indicators = {f"{name}[{distinct[k]}]": code == k for k in _with_own_terms(sample, code)}
    return {label: own - np.average(own, weights=sample.trials) for label, own in indicators.items()}


def _with_own_terms(sample: Sample, code: Array) -> Array:
    """The values that have enough questions. They are measured against the rest taken together, which
    the commonest value joins if it would otherwise be too small."""
    questions, videos = (
        np.bincount(np.unique(group * len(code) + code) % len(code))
        for group in (sample.question, sample.video)
    )
    order = np.argsort(-questions, kind="stable")
    kept = order[(questions[order] >= _LEAST_QUESTIONS) & (videos[order] >= MIN_VIDEOS)][:_MOST_VALUES]
    if questions.sum() - questions[kept].sum() < _LEAST_QUESTIONS:
        kept = kept[1:]
    return np.sort(kept)
