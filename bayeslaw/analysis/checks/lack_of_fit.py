"""Lack of fit in budget or distance, by a score test with videos as the units.

With each row's posterior mean chance p, Σ (correct − trials·p)·w over a video is that video's score for
adding the regressor w, with its effects integrated out. The regressors tried are the next power of the
logarithm, and an indicator for each budget or tier. Flipping the signs of whole videos gives the scores'
distribution without assuming anything about the dependence inside a video.
"""

import numpy as np
import pandas as pd

from bayeslaw.analysis.checks.verdict import SURPRISING, Check, adjusted, grouped, where
from bayeslaw.core.law import Array, expit
from bayeslaw.core.pooled import by_group, logistic
from bayeslaw.design.sample import Sample
from bayeslaw.fits.fit import Fit

_FLIPS = 1999
_MANY_VIDEOS = 300  # past this the flipped sums are as good as normal


def check(fit: Fit, axis: str, chances: Array | None) -> Check | None:
    """Judge the hierarchical model by its mean `chances`, or without them the pooled straight law."""
    sample = fit.sample
    if sample.unfit or {"budget": "a", "distance": "beta"}[axis] in fit.form.absent:
        return None
    curved = chances is not None and axis == "budget" and "budget:budget" in fit.structure.terms
    group, values = grouped(fit, axis)
    if len(values) <= 2 + curved:
        return None
    x = sample.x if chances is None else fit.structure.matrix(fit.structure.terms)
    coefficients = logistic(x, sample.correct, sample.trials)
    if coefficients is None:  # the curve separates the answers, and so passes through them all
        return None
    averaged = expit(x @ coefficients)
    tried = np.column_stack([np.eye(len(values))[group], fit.structure.factors[axis] ** (2 + curved)])
    # Where videos are unknown, assume the worst: a tier's questions repeat their answers at every budget.
    repeats = len(grouped(fit, "budget")[1]) if axis == "distance" else 1

    total, scores = _scores(sample, x, tried, averaged if chances is None else chances, repeats)
    null = _null(scores, bool(sample.unclustered), np.random.default_rng([fit.settings.seed, 4]))
    z = np.vstack([total, null]) / np.linalg.norm(scores, axis=0).clip(1e-6)
    p = adjusted(z, np.arange(len(total)) == len(values))

    # The table shows the averaged law. A video's own effects would soak up most of a miss between videos.
    total, scores = _scores(sample, x, tried[:, :-1], averaged, repeats)
    error, answers = np.linalg.norm(scores, axis=0).clip(1e-6), np.bincount(group, sample.trials)
    observed, predicted = (
        np.bincount(group, v) / answers for v in (sample.correct, sample.trials * averaged)
    )
    lower, upper = (predicted + np.outer([-1.96, 1.96], error / answers)).clip(0, 1)
    table = pd.DataFrame({axis: values, "observed": observed, "predicted": predicted})
    table = table.assign(lower=lower, upper=upper, p_adjusted=p[:-1])
    worst = table.iloc[np.abs(total / error).argmax()]
    return _verdict(fit, axis, curved, table.sort_values(axis, ignore_index=True), worst, p)


def _scores(sample: Sample, x: Array, tried: Array, chances: Array, repeats: int) -> tuple[Array, Array]:
    """The score for each tried regressor, and independent parts whose squares sum to its variance."""
    variance, residual = sample.trials * chances * (1 - chances), sample.correct - sample.trials * chances
    # Only what the model's own regressors cannot absorb is evidence against it.
    weighted = x.T * variance
    tried = tried - x @ np.linalg.lstsq(weighted @ x, weighted @ tried)[0]
    if sample.unclustered:
        return residual @ tried, tried * np.sqrt(repeats * variance)[:, None]
    return residual @ tried, by_group(tried * residual[:, None], sample.video)


def _null(scores: Array, normal: bool, rng: np.random.Generator) -> Array:
    """Sums of the scores as they would be if the model held."""
    if normal or len(scores) > _MANY_VIDEOS:
        root = np.linalg.qr(scores, mode="r")
        return rng.standard_normal((_FLIPS, len(root))) @ root
    return rng.choice([-1.0, 1.0], (_FLIPS, len(scores))) @ scores


def _verdict(fit: Fit, axis: str, curved: bool, table: pd.DataFrame, worst: pd.Series, p: Array) -> Check:
    name, shape = f"fit in {axis}", f"{'curve' if curved else 'straight line'} in log {axis}"
    evidence = "p < 0.001" if p.min() < 0.001 else f"p = {p.min():.2g}"
    evidence += ", not clustered by video" * bool(fit.sample.unclustered)
    if p.min() > SURPRISING:
        return Check(name, "pass", f"No departure from a {shape} was found ({evidence}).", table)
    seen = (
        f"Accuracy departs from a {shape} ({evidence}): {where(fit, **{axis: worst[axis]})} it is "
        f"{worst['observed']:.1%}, against a fitted {worst['predicted']:.1%}."
    )
    if axis == "distance":
        advice = "Read e as an average trend, and check whether the tiers hold different kinds of question."
        return Check(name, "warn", f"{seen} {advice}", table, ("e", "accuracy"))
    advice = "α is an average over these budgets only: quote observed accuracies and do not extrapolate"
    if not curved and p[-1] <= SURPRISING:
        advice += ', or fit spec="curved"'
    return Check(name, "warn", f"{seen} {advice}.", table, ("alpha", "a", "accuracy"))
