"""Whether an effect of distance or length is really one of the mix of tasks."""

from functools import partial

import pandas as pd

from bayeslaw.analysis.checks.verdict import LEVEL, SURPRISING, Check
from bayeslaw.analysis.quantities import quantity
from bayeslaw.core import law, wording
from bayeslaw.core.draws import Value
from bayeslaw.core.law import Array
from bayeslaw.core.notes import MIXED_TASKS
from bayeslaw.design.regressions import adjustable
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.view import View


def distance_slope(coefficients: Array, budget: float) -> Array:
    """β at a budget. The paper's own β is at B = 1, which for frame counts is far outside the data."""
    return coefficients @ (law.design(budget, 10) - law.design(budget, 1))


def mix(fit: Fit) -> Check | None:
    """Warn when adjusting for task clearly moves β, e or δ, and by more than a standard error."""
    if fit.sample.unclustered or "beta" in fit.form.absent or not adjustable(fit.answers, "task"):
        return None
    plain, method = View.of(fit), "hierarchical" if fit.posterior else "wls-video"
    # Both sides come from one estimator, so that only the adjustment differs.
    laws = [view.draws(view.estimand, method) for view in (plain, plain.through(adjust=("task",)))]
    if not all(len(draws.values) for draws in laws):
        return None
    budget, rows = 10 ** fit.sample.centres[0], []
    for name in (term for term in ("beta", "e", "delta") if term in fit.form.terms):
        read = partial(distance_slope, budget=budget) if name == "beta" else quantity(name)
        both = Value.stack([draws.of(read) for draws in laws])
        change = both[1] - both[0]
        p = 2 * min(change.p_positive, 1 - change.p_positive)
        rows.append(
            (name, *both.estimate, *both[1].interval(LEVEL), abs(change.estimate) / both[0].sound.std(), p)
        )
    table = pd.DataFrame(
        rows, columns=["quantity", "plain", "adjusted", "lower", "upper", "standard_errors", "p"]
    )
    moved = table[(table["standard_errors"] > 1) & (table["p"] <= SURPRISING)]
    axis = "length" if fit.form.distance_is_length else "distance"
    if moved.empty:
        return Check(
            "task mix", "pass", f"Adjusting for task does not clearly move the effects of {axis}.", table
        )
    labels = {"beta": f"the slope in {axis} (β at the mean budget)", "e": "e", "delta": "δ"}
    changes = [
        f"{labels[row['quantity']]} from {wording.number(row['plain'])} to {wording.with_interval(row)}"
        for row in moved.rename(columns={"adjusted": "estimate"}).to_dict("records")
    ]
    advice = f'Tasks differ in {axis}, so quote summary(adjust="task") for any claim about it.'
    return Check(
        "task mix",
        "warn",
        f"Adjusting for task moves {wording.listing(changes)}. {advice}",
        table,
        tuple(moved["quantity"]),
        'the effect of distance or length changes with adjust="task"',
        (MIXED_TASKS,),
    )
