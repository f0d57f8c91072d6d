"""How large a budget one configuration needs: for a target accuracy, and at best."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from bayeslaw.analysis import answer, scope
from bayeslaw.analysis.accuracy import about, basis, beyond, own_questions, wheres
from bayeslaw.analysis.answer import Answer, Row
from bayeslaw.analysis.curve import Curve, Where
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import Value
from bayeslaw.errors import InputError
from bayeslaw.fits.fitted import Fitted

SURE = 0.8  # the probability of being within the tolerance at which a cheaper budget is recommended
_TIED = 0.02  # probabilities this close differ by Monte Carlo error, so the cheaper budget wins


def budget_for(
    study: Fitted,
    target: Numbers,
    config: Names | None = None,
    *,
    distance: Numbers | None = None,
    length: Numbers | None = None,
    source: str = "curve",
    by: str | None = None,
    method: Names | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    if max(targets := arguments.positive(target, "target")) >= 1:
        raise InputError(f"target is {target!r}; it takes an accuracy such as 0.6")
    groups = scope.each(study, config, by)
    asked = wheres(groups, distance, length, source)

    def answers(group: scope.Group) -> Iterator[Answer]:
        (view,) = group.views
        for goal, where, name in product(targets, asked, scope.methods([view], method)):
            curve = Curve.of(view, name, where)
            value = curve.heights.map(partial(curve.needed, targets=np.array(goal)))
            write = partial(needed_rows, goal=f"to reach {wording.percent(goal)}{where.words()}")
            found = about(study, [curve], {"target": goal, "unit": view.unit}, value, write)
            yield searched(found, curve, own_questions(view))

    return answer.table(study, groups, answers, level)


def searched(found: Answer, curve: Curve, questions: str) -> Answer:
    """An answer that is a budget on a curve, with the range that was searched."""
    budget = 10 ** float(found.value.estimate)
    outside = found.details["extrapolated"] or bool(np.isfinite(budget) and curve.outside(budget))
    details = found.details | {
        "extrapolated": outside,
        "least": curve.budgets[0],
        "greatest": curve.budgets[-1],
    }
    return replace(found, details=details, basis=basis(curve.where.source, questions))


def needed_rows(found: Answer, level: float, goal: str) -> list[Row]:
    """`goal` follows "needs 64 frames"."""
    row = {column: float(f"{10**log:.8g}") for column, log in found.value.row(level).items()}
    row["p_never"] = found.value.share(np.isinf)
    name, least, greatest = found.names[0], found.details["least"], found.details["greatest"]
    top = "the greatest budget" if np.isnan(greatest) else wording.budgets([greatest], found.unit)

    def amount(budget: float) -> str:
        if np.isinf(budget):
            return "more than was run" if np.isnan(greatest) else f"over {wording.amount(greatest)}"
        text = wording.estimated(budget, found.unit)
        return f"{text} or less" if np.isclose(budget, least) else text

    bounds = (
        "no interval"
        if np.isnan(row["lower"])
        else " to ".join(dict.fromkeys(amount(row[end]) for end in ("lower", "upper")))
    )
    if not found.value.known:
        return [row | {"sentence": f"Not estimable: {found.note}"}]
    if np.isinf(row["estimate"]):
        chance = "" if np.isnan(row["p_never"]) else f" ({wording.probability(row['p_never'])})"
        return [
            row
            | {
                "note": f"not reached by {top}",
                "sentence": (
                    f"{name} {'may need' if row['p_never'] < level else 'needs'} more "
                    f"than was run {goal}: not reached by {top}{chance}"
                ),
            }
        ]
    at_least = np.isclose(row["estimate"], least)
    needs = (
        f"at most {wording.budgets([least], found.unit)}"
        if at_least
        else wording.in_unit(amount(row["estimate"]), found.unit)
    )
    note = "already reached at the least budget searched" if at_least else ""
    return [row | {"note": note, "sentence": f"{name} needs {needs} {goal} ({bounds}{beyond(found)})"}]


def best(
    study: Fitted,
    config: Names | None = None,
    within: float = 0.01,
    *,
    distance: Numbers | None = None,
    length: Numbers | None = None,
    by: str | None = None,
    method: Names = scope.TRUSTED,
    level: float = 0.95,
) -> pd.DataFrame:
    if isinstance(within, str) or np.ndim(within) or not 0 <= within < 1:
        raise InputError(f"within is {within!r}; it takes a fraction, such as 0.01 for one point of accuracy")
    groups = scope.each(study, config, by)
    asked = wheres(groups, distance, length, "curve")

    def answers(group: scope.Group) -> Iterator[Answer]:
        (view,) = group.views
        for where, name in product(asked, scope.methods([view], method)):
            curve = Curve.of(view, name, where)
            found = about(
                study,
                [curve],
                {"unit": view.unit},
                curve.heights,
                partial(_best_rows, within=within, where=where),
            )
            yield replace(
                found, budgets=curve.budgets, basis=basis("curve", own_questions(view)), claim=_steps
            )

    return answer.table(study, groups, answers, level)


def _steps(heights: Value) -> Value:
    return heights.map(np.diff)


def _best_rows(found: Answer, level: float, within: float, where: Where) -> list[Row]:
    budgets, heights = np.asarray(found.budgets), found.value
    losses = heights.map(lambda each: each.max(axis=-1, keepdims=True) - each)
    draws, top = losses.sound, int(np.argmax(heights.estimate))
    p_best = p_within = np.full(len(budgets), np.nan)
    chosen = int(np.argmax(losses.estimate <= within + 1e-12))
    if len(draws):
        tied = draws < 1e-12
        p_best, p_within = (
            (tied / tied.sum(axis=1, keepdims=True)).mean(axis=0),
            (draws <= within + 1e-12).mean(axis=0),
        )
        chosen = int(np.argmax(p_within >= (SURE if p_within.max() >= SURE else p_within.max() - _TIED)))
    rising = heights[-1] - heights[-2] if len(budgets) > 1 else Value.missing()
    # The best budget was picked from these answers, so the fall from it is judged against every budget.
    clear = (1 + level) / 2
    falls = (heights[top] - heights[-1]).p_positive > 1 - (1 - clear) / max(len(budgets) - 1, 1)
    trend = "rising" if rising.p_positive > clear else "unclear"
    if falls or rising.p_positive < 1 - clear:
        trend = "falling"
    sentence = (
        _advice(found, level, within, where, chosen, p_within[chosen], trend)
        if heights.known
        else f"Not estimable: {found.note}"
    )
    return [
        {"budget": float(budget), **heights[k].row(level), "p_best": p_best[k], "p_within": p_within[k]}
        | {
            "recommended": heights.known and k == chosen,
            "p_rising": rising.p_positive,
            "trend": trend,
            "sentence": sentence,
        }
        for k, budget in enumerate(budgets)
    ]


def _advice(
    found: Answer, level: float, within: float, where: Where, chosen: int, p: float, trend: str
) -> str:
    budgets, heights = np.asarray(found.budgets), found.value
    at = [wording.budgets([budget], found.unit) for budget in budgets]
    if len(budgets) == 1:
        return f"{found.names[0]} was run only at {at[0]}, so there is no budget to choose"
    points = f"{100 * within:g} point" if within == 0.01 else f"{100 * within:g} points"
    chance = "" if np.isnan(p) else f" ({wording.probability(p)})"
    reason = (
        f"the cheapest budget within {points} of its best"
        if not p < SURE
        else f"the budget likeliest to be within {points} of its best"
    )
    start = int(np.argmax(heights.estimate)) if trend == "falling" else len(budgets) - 2
    change = (heights[-1] - heights[start]).row(level)
    by, bounds = wording.size(change, 1, 100)
    ends = (
        f"From {at[start]} to {at[-1]} it "
        f"{'loses' if change['estimate'] < 0 else 'gains'} {by} points ({bounds})"
    )
    verdict = {
        "falling": "so it gets worse",
        "rising": "so it was still rising",
        "unclear": "which is no clear change",
    }
    return (
        f"Give {found.names[0]} {at[chosen]}{where.words()}: it scores "
        f"{heights.estimate[chosen]:.1%}, and this is {reason}{chance}. "
        f"{ends}, {verdict[trend]}"
    )
