"""Whether the paper's straight law holds in budget or distance, by a score test with videos as the units.

With the pooled law's chance p for each row, Σ (correct − trials·p)·w over a video is that video's score for
adding the regressor w. The regressors tried are the square of the logarithm, and an indicator for each
budget or tier. Flipping the signs of whole videos gives the scores' distribution without assuming anything
about the dependence inside a video.
"""

import numpy as np
import pandas as pd

from bayeslaw.analysis.checks.verdict import SURPRISING, Check, adjusted, grouped, where
from bayeslaw.core.law import Array, expit
from bayeslaw.core.notes import MOST_VIDEOS, THREE_BUDGETS
from bayeslaw.core.pooled import by_group
from bayeslaw.core.streams import stream
from bayeslaw.design.sample import Sample
from bayeslaw.fits.fit import Fit

_FLIPS = 1999
_MANY_VIDEOS = 300  # past this the flipped sums are as good as normal


def check(fit: Fit, axis: str) -> Check | None:
    sample = fit.sample
    if sample.unfit or sample.pooled is None or {"budget": "a", "distance": "beta"}[axis] in fit.form.absent:
        return None
    group, values = grouped(fit, axis)
    if len(values) <= 2:
        return None
    chances = expit(sample.x @ sample.pooled.coefficients)
    square = sample.centred[:, ("budget", "distance").index(axis)] ** 2
    tried = np.column_stack([np.eye(len(values))[group], square])
    # Where videos are unknown, assume the worst: a tier's questions repeat their answers at every budget.
    repeats = len(grouped(fit, "budget")[1]) if axis == "distance" else 1

    total, scores = _scores(sample, sample.x, tried, chances, repeats)
    null = _null(scores, bool(sample.unclustered), stream(fit.settings.seed, "lack of fit"))
    error = np.linalg.norm(scores, axis=0).clip(1e-6)
    z = np.vstack([total, null]) / error
    p = adjusted(z, np.arange(len(total)) == len(values))

    answers = np.bincount(group, sample.trials)
    observed, predicted = (np.bincount(group, v) / answers for v in (sample.correct, sample.trials * chances))
    lower, upper = (predicted + np.outer([-1.96, 1.96], error[:-1] / answers)).clip(0, 1)
    table = pd.DataFrame({axis: values, "observed": observed, "predicted": predicted})
    table = table.assign(lower=lower, upper=upper, p_adjusted=p[:-1])
    worst = table.iloc[np.abs(z[0, :-1]).argmax()]
    return _verdict(fit, axis, table.sort_values(axis, ignore_index=True), worst, p.min())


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


def _verdict(fit: Fit, axis: str, table: pd.DataFrame, worst: pd.Series, p: float) -> Check:
    word = "length" if axis == "distance" and fit.form.distance_is_length else axis
    name, shape = f"fit in {axis}", f"straight line in log {word}"
    evidence = "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
    if fit.sample.unclustered:
        evidence += ", not clustered by video"
    if p > SURPRISING:
        return Check(name, "pass", f"No departure from a {shape} was found ({evidence}).", table)
    seen = (
        f"Accuracy departs from a {shape} ({evidence}): {where(fit, **{axis: worst[axis]})} it is "
        f"{worst['observed']:.1%}, against the law's {worst['predicted']:.1%}."
    )
    if axis == "distance":
        advice = f"Read e as an average trend, and check whether each {word} has its own kinds of question."
        return Check(
            name,
            "warn",
            f"{seen} {advice}",
            table,
            ("e", "beta", "accuracy", "accuracy by distance"),
            "the trend with distance or length is uneven",
            (MOST_VIDEOS,),
        )
    advice = (
        "α is an average over these budgets only. Accuracies and needed budgets follow the curve, and stand."
    )
    return Check(
        name,
        "warn",
        f"{seen} {advice}",
        table,
        ("alpha", "a", "accuracy"),
        "accuracy bends with the budget, so the law is only an average",
        (MOST_VIDEOS, THREE_BUDGETS),
    )
