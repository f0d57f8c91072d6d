"""How large a budget a configuration needs: for a target, to match another, and at best."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from bayeslaw.analysis import scope
from bayeslaw.analysis.answer import Answer
from bayeslaw.analysis.contrast import points
from bayeslaw.analysis.curve import Curve
from bayeslaw.analysis.reading_off import Curves, Readout, asides, only_run, where_words
from bayeslaw.analysis.result import Result, Row, bounded, question
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import Value
from bayeslaw.fits.fitted import Fitted

SURE = 0.8  # the probability of being within the tolerance at which a cheaper budget is recommended
_TIED = 0.02  # probabilities this close differ by Monte Carlo error, so the cheaper budget wins
_EQUAL = 1e-12


@question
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
) -> list[Result]:
    """The least budget that reaches a target accuracy, searched among the budgets that were run.

    Args:
        target: An accuracy such as 0.6, or several.
        config: One configuration or several; by default, all.
        distance, length, source, by, method, level: See `Study`.

    Returns:
        A row per configuration and target. The budget is infinite where the target is not reached, and
        `p_never` is the probability of that.

    Example:
        >>> study.budget_for(0.99, "A")["note"].item()
        'not reached by 64 frames'
    """
    given = arguments.positive(target, "target")
    targets = [arguments.share(goal, "target", "an accuracy such as 0.6") for goal in given]

    def needed(goal: float, curve: Curve) -> Value:
        return curve.heights.map(partial(curve.needed, targets=np.array(goal)))

    def readouts(curve: Curve) -> Iterator[Readout]:
        for goal in targets:
            phrase = partial(_needs, goal=f"to reach {wording.percent(goal)}")
            yield Readout(partial(needed, goal), phrase, {"target": goal, "unit": curve.view.unit})

    return Curves(study, distance, method, length, source).ask(scope.each(study, config, by), readouts, level)


@question
def match(
    study: Fitted,
    a: str,
    b: str,
    *,
    budget: Numbers | None = None,
    frames: Numbers | None = None,
    distance: Numbers | None = None,
    length: Numbers | None = None,
    source: str = "curve",
    by: str | None = None,
    method: Names | None = None,
    level: float = 0.95,
) -> list[Result]:
    """The least budget at which A is as accurate as B.

    Args:
        a, b: Two configurations.
        budget, frames: B's budget; by default, its greatest.
        distance, length, source, by, method, level: See `Study`.

    Returns:
        A row for each of B's budgets, as for `budget_for`.

    Example:
        >>> study.match("A", "A", frames=16)["upper"].item()
        16.0
    """

    def readouts(mine: Curve, theirs: Curve) -> Iterator[Readout]:
        for at in arguments.budgets(budget, frames, theirs.view.config, theirs.view.unit) or (None,):
            asked = {"quantity": "match", "unit": mine.view.unit, "budget_b": at}
            yield Readout(partial(_matching, at), partial(_matches, at=at), asked)

    curves = Curves(study, distance, method, length, source)
    return curves.ask(scope.together(study, [a, b], by), readouts, level)


def _greatest(curve: Curve) -> float:
    """The greatest budget that was run, also where the law's curve goes on past it."""
    if curve.where.source != "law":
        return float(curve.budgets[-1])
    return min(part.view.answers["budget"].max() for part in curve.parts or [curve])


def _matching(at: float | None, mine: Curve, theirs: Curve) -> Value:
    target = theirs.at(at or _greatest(theirs))
    count = min(len(mine.heights.draws), len(target.draws))
    draws = mine.needed(mine.heights.draws[:count], target.draws[:count])
    return Value(mine.needed(mine.heights.estimate, target.estimate), draws)


def _matches(needed: Answer, level: float, at: float | None) -> list[Row]:
    at = at or _greatest(needed.curves[1])
    beyond = needed.details["extrapolated"] or (needed.value.known and needed.curves[1].outside(at))
    goal = f"to match {needed.names[1]} at {wording.budgets([at], needed.unit)}"
    (row,) = _needs(replace(needed, details={"extrapolated": beyond}), level, goal)
    return [row | {"budget_b": at}]


def _needs(needed: Answer, level: float, goal: str) -> list[Row]:
    """`goal` follows "needs 64 frames"."""
    row: Row = {column: float(f"{10**log:.8g}") for column, log in needed.value.row(level).items()}
    curve, name, unit = needed.curves[0], needed.names[0], needed.unit
    least, greatest, estimate = curve.budgets[0], curve.budgets[-1], row["estimate"]
    beyond = needed.details["extrapolated"] or bool(np.isfinite(estimate) and curve.outside(estimate))
    p_never = needed.value.share(np.isinf)
    row |= {"p_never": p_never, "extrapolated": beyond, "least": least, "greatest": greatest}
    if not needed.value.known:
        alone = f"{name} has no budget to give: {needed.why}"
        return [row | {"sentence": needed.refusal if len(needed.names) > 1 else alone}]
    goal, guessed = goal + where_words(needed), "; extrapolated" if beyond else ""
    if np.isinf(estimate):
        verb = "may need" if p_never < level else "needs"
        run = "run on every benchmark" if needed.is_mean else "run"
        note = f"not reached by {wording.budgets([greatest], unit)}"
        chance = "" if np.isnan(p_never) else f" ({wording.probability(p_never)}{guessed})"
        return [row | {"note": note, "sentence": f"{name} {verb} more than was {run} {goal}: {note}{chance}"}]

    def amount(budget: float) -> str:
        if np.isinf(budget):
            return f"over {wording.amount(greatest)}"
        return wording.estimated(budget, unit) + (" or less" if np.isclose(budget, least) else "")

    bounds = " to ".join(dict.fromkeys(amount(row[end]) for end in ("lower", "upper")))
    bounds = ("no interval" if np.isnan(row["lower"]) else bounds) + guessed
    needs = wording.in_unit(amount(estimate), unit)
    if np.isclose(estimate, least):
        needs = f"at most {wording.budgets([least], unit)}"
        row["note"] = "already reached at the least budget searched"
    return [row | {"sentence": f"{name} needs {needs} {goal} ({bounds})"}]


@question
def best(
    study: Fitted,
    config: Names | None = None,
    within: float = 0.01,
    *,
    distance: Numbers | None = None,
    length: Numbers | None = None,
    by: str | None = None,
    method: Names | None = None,
    level: float = 0.95,
) -> list[Result]:
    """Which of the budgets that were run to use.

    Args:
        config: One configuration or several; by default, all.
        within: The loss of accuracy that you would accept for a cheaper budget. 0.01 is one point.
        distance, length, by, method, level: See `Study`.

    Returns:
        A row per budget, with its accuracy, `p_best`, `p_within` and its `gain` in points over the least.
        `recommended` marks the cheapest budget whose `p_within` is 0.8 or more, or failing that the
        likeliest. `trend` says whether accuracy is "rising" or "falling" at the top, or "unclear". `verdict`
        has that in words, and rests on the `change` in points from the budget `change_from` to the greatest.

    Example:
        >>> int(study.best("A")["recommended"].sum())
        1
    """
    within = arguments.number(within, "within", 0, 0.999, "a fraction, such as 0.01 for one point")
    phrase, steps = partial(_advice, within=within), partial(Value.map, function=np.diff)

    def readouts(curve: Curve) -> list[Readout]:
        return [Readout(lambda curve: curve.heights, phrase, {"unit": curve.view.unit}, tested=steps)]

    return Curves(study, distance, method, length).ask(scope.each(study, config, by), readouts, level)


def _advice(advised: Answer, level: float, within: float) -> list[Row]:
    curve, heights, name = advised.curves[0], advised.value, advised.names[0]
    p_best = p_within = np.full(len(curve.budgets), np.nan)
    if heights.known:
        losses = heights.draws.max(axis=1, keepdims=True) - heights.draws
        tied = losses < _EQUAL
        p_best = (tied / tied.sum(axis=1, keepdims=True)).mean(axis=0)
        p_within = (losses <= within + _EQUAL).mean(axis=0)
    chosen = int(np.argmax(p_within >= (SURE if p_within.max() >= SURE else p_within.max() - _TIED)))
    top = _top(advised, level, chosen)
    if not heights.known:
        sentence = f"{name} has no budget to choose: {advised.why}"
    elif len(curve.budgets) == 1:
        sentence = f"{only_run(curve, name)}, so there is no budget to choose"
    else:
        budget = curve.budgets[chosen]
        near = f"within {100 * within:g} {'point' if within == 0.01 else 'points'} of its best"
        kind = "cheapest budget" if p_within[chosen] >= SURE else "budget likeliest to be"
        plain = asides(advised, (0, budget)).removeprefix("; ")
        sentence = (
            f"Give {name} {wording.budgets([budget], advised.unit)}{where_words(advised)}: it scores "
            f"{heights.estimate[chosen]:.1%}{f' ({plain})' if plain else ''}, and this is the {kind} {near} "
            f"({wording.probability(p_within[chosen])}). {top['sentence']}"
        )
    rows = []
    for k, budget in enumerate(curve.budgets):
        observed, questions = curve.observed(budget)
        row = {"budget": float(budget), **heights[k].row(level), "observed": observed, "questions": questions}
        row |= {"p_best": p_best[k], "p_within": p_within[k], "recommended": heights.known and k == chosen}
        gain = points(heights[k] - heights[0]).row(level)
        rows.append(row | bounded("gain", gain) | top | {"sentence": sentence})
    return rows


def _top(advised: Answer, level: float, chosen: int) -> Row:
    """What happens at the top of the curve, in columns and in a sentence."""
    budgets, heights = advised.curves[0].budgets, advised.value
    last, clear = len(budgets) - 1, (1 + level) / 2
    if not last or not heights.known:
        verdict = "one budget only" if heights.known else "no curve"
        blank = {"p_rising": np.nan, "trend": "unclear", "verdict": verdict, "change_from": np.nan}
        return blank | bounded("change", Value.missing().row(level)) | {"p_change": np.nan}
    peak = int(np.flatnonzero(heights.estimate >= heights.estimate.max() - _EQUAL)[-1])
    p_rising = (heights[last] - heights[last - 1]).p_positive
    # The peak was picked from these answers, so the fall from it is judged against every budget.
    if (heights[peak] - heights[last]).p_positive > 1 - (1 - clear) / last or p_rising < 1 - clear:
        trend, start = "falling", peak
    elif p_rising > clear:
        trend, start = "rising", last - 1
    else:
        trend, start = "unclear", min(chosen, last - 1)
    change = points(heights[last] - heights[start])
    since, end = (wording.budgets([budgets[k]], advised.unit) for k in (start, last))
    row = change.row(level)
    if trend == "falling":
        verdict, meaning = f"gets worse past {since}", "so it gets worse"
    elif trend == "rising":
        verdict, meaning = f"still gains at {end}", "so it was still rising"
    elif row["lower"] > 0:
        verdict, meaning = f"gains little past {since}", "with no clear gain from the last step"
    elif row["upper"] < 0:
        verdict, meaning = f"may get worse past {since}", "which may be chance, as that budget was picked"
    elif chosen > start:
        possible = f"may be as much as {wording.number(row['upper'], 1)} points"
        verdict = f"the gain past {since} is not clear, but {possible}"
        meaning = f"which is not clear but {possible}, too much to give up"
    else:
        verdict, meaning = f"no clear gain past {since}", "which is no clear change"
    top = {"p_rising": p_rising, "trend": trend, "verdict": verdict, "change_from": float(budgets[start])}
    top |= bounded("change", row) | {"p_change": change.p_positive}
    return top | {"sentence": f"From {since} to {end} it {wording.change(row)}, {meaning}"}
