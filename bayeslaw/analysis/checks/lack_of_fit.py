"""Whether the paper's law is a fair summary: straight in budget and distance, and not an effect of tasks.

Straightness has a score test. With the pooled law's chance p for each row, Σ (correct − trials·p)·w over a
video is that video's score for adding the regressor w. The regressors tried are the square of the logarithm,
and an indicator for each budget or tier. Flipping the signs of whole videos gives the scores' distribution
without assuming anything about the dependence inside a video.
"""

import numpy as np
import pandas as pd

from bayeslaw.analysis.checks.verdict import LEVEL, SURPRISING, adjusted, grouped, where
from bayeslaw.core import law, outcome, wording
from bayeslaw.core.check import Check
from bayeslaw.core.draws import Quantity, Value
from bayeslaw.core.law import Array, expit, quantity
from bayeslaw.core.notes import MIXED_TASKS, MOST_VIDEOS, THREE_BUDGETS
from bayeslaw.core.pooled import by_group
from bayeslaw.core.streams import stream
from bayeslaw.design.regressions import adjustable
from bayeslaw.design.sample import Sample
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.view import View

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

    total, scores = _scores(sample, tried, chances, repeats)
    null = _null(scores, stream(fit.settings.seed, "lack of fit"), normal=bool(sample.unclustered))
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


def _scores(sample: Sample, tried: Array, chances: Array, repeats: int) -> tuple[Array, Array]:
    """The score for each tried regressor, and independent parts whose squares sum to its variance."""
    variance, residual = sample.trials * chances * (1 - chances), sample.correct - sample.trials * chances
    # Only what the model's own regressors cannot absorb is evidence against it.
    x, weighted = sample.x, sample.x.T * variance
    tried = tried - x @ np.linalg.lstsq(weighted @ x, weighted @ tried)[0]
    if sample.unclustered:
        return residual @ tried, tried * np.sqrt(repeats * variance)[:, None]
    return residual @ tried, by_group(tried * residual[:, None], sample.video)


def _null(scores: Array, rng: np.random.Generator, *, normal: bool) -> Array:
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
    measure = "the score" if outcome.graded(fit.sample.correct) else "accuracy"
    miss = f"it is {worst['observed']:.1%}, against the law's {worst['predicted']:.1%}"
    seen = f"{measure.capitalize()} departs from a {shape} ({evidence}): {where(fit, **{axis: worst[axis]})}"
    if axis == "distance":
        advice = f"Read e as an average trend, and check whether each {word} has its own kinds of question."
        affects = "e", "beta", "accuracy", "accuracy by distance"
        caution = "the trend with distance or length is uneven"
        return Check(name, "warn", f"{seen} {miss}. {advice}", table, affects, caution, (MOST_VIDEOS,))
    advice = "α is an average over these budgets only. Gains and needed budgets follow the curve, and stand."
    caution = f"{measure} bends with the budget, so the law is only an average"
    needs = MOST_VIDEOS, THREE_BUDGETS
    return Check(name, "warn", f"{seen} {miss}. {advice}", table, ("alpha", "a", "accuracy"), caution, needs)


def within_data(sample: Sample, name: str, distance: float = np.nan) -> Quantity:
    """A quantity of the law, with β at the mean budget. The paper's is at B = 1, far below frame counts."""
    if name != "beta":
        return quantity(name, distance)
    budget = 10 ** sample.centres[0]
    return lambda coefficients: coefficients @ (law.design(budget, 10) - law.design(budget, 1))


def task_mix(fit: Fit) -> Check | None:
    """Warn when adjusting for task clearly moves β, e or δ, and by more than a standard error."""
    if fit.sample.unclustered or "beta" in fit.form.absent or not adjustable(fit.answers, "task"):
        return None
    plain, method = View.of(fit), "hierarchical" if fit.posterior else "wls-video"
    # Both sides come from one estimator, so that only the adjustment differs.
    laws = [view.draws(view.estimand, method) for view in (plain, plain.through(adjust=("task",)))]
    if not all(len(draws.values) for draws in laws):
        return None
    rows = []
    for name in (term for term in ("beta", "e", "delta") if term in fit.form.terms):
        both = Value.stack([draws.of(within_data(fit.sample, name)) for draws in laws])
        change = both[1] - both[0]
        p = 2 * min(change.p_positive, 1 - change.p_positive)
        size = abs(change.estimate) / both[0].sound.std()
        rows.append((name, *both.estimate, *both[1].interval(LEVEL), size, p))
    columns = ["quantity", "plain", "adjusted", "lower", "upper", "standard_errors", "p"]
    table = pd.DataFrame(rows, columns=columns)
    moved = table[(table["standard_errors"] > 1) & (table["p"] <= SURPRISING)]
    axis = "length" if fit.form.distance_is_length else "distance"
    if moved.empty:
        detail = f"Adjusting for task does not clearly move the effects of {axis}."
        return Check("task mix", "pass", detail, table)
    labels = {"beta": f"the slope in {axis} (β at the mean budget)", "e": "e", "delta": "δ"}
    changes = [
        f"{labels[row['quantity']]} from {wording.number(row['plain'])} to {wording.with_interval(row)}"
        for row in moved.rename(columns={"adjusted": "estimate"}).to_dict("records")
    ]
    advice = f'Tasks differ in {axis}, so quote summary(adjust="task") for any claim about it.'
    detail = f"Adjusting for task moves {wording.listing(changes)}. {advice}"
    caution = 'the effect of distance or length changes with adjust="task"'
    return Check("task mix", "warn", detail, table, tuple(moved["quantity"]), caution, (MIXED_TASKS,))
