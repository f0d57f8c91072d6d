"""Accuracy at a budget, its gain between two, and the gap between two configurations."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from bayeslaw.analysis import scope
from bayeslaw.analysis.answer import Answer
from bayeslaw.analysis.contrast import difference, equivalence, points
from bayeslaw.analysis.curve import Curve
from bayeslaw.analysis.reading_off import Curves, Readout, asides, where_words
from bayeslaw.analysis.result import Result, Row, question
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import Value
from bayeslaw.errors import InputError
from bayeslaw.fits.fitted import Fitted


@question
def accuracy(
    study: Fitted,
    config: Names | None = None,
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
    """Accuracy at any budget. Where runs have holes, it allows for which questions each one got.

    Args:
        config: One configuration or several; by default, all.
        budget, frames: By default, the budgets that were run.
        distance, length, source, by, method, level: See `Study`.

    Returns:
        A row per configuration and budget. `observed` is the run's plain mean, on its own `questions`.
        Beyond the budgets that were run, a row is `extrapolated`, and wide.

    Example:
        >>> study.accuracy("A", frames=[8, 12])["source"].tolist()
        ['answers', 'curve']
    """

    def readouts(curve: Curve) -> Iterator[Readout]:
        asked = arguments.budgets(budget, frames, curve.view.config, curve.view.unit)
        # With no runs to give it at, the law has accuracy at the ends of its range.
        run = curve.view.runs.used.tolist() or curve.view.form.ranges["budget"]
        return (at_budget(float(at), curve.view.unit) for at in asked or run)

    return Curves(study, distance, method, length, source).ask(scope.each(study, config, by), readouts, level)


def at_budget(budget: float, unit: str) -> Readout:
    return Readout(lambda curve: curve.at(budget), _scores, {"budget": budget, "unit": unit}, [[budget]])


def _scores(scored: Answer, level: float) -> list[Row]:
    row, budget, name = scored.value.row(level), scored.asked["budget"], scored.names[0]
    observed, questions = scored.curves[0].observed(budget)
    at = wording.budgets([budget], scored.asked["unit"]) + where_words(scored)
    bounds = wording.span(100 * row["lower"], 100 * row["upper"], 1)
    sentence = f"{name} has no {scored.measure} at {at}: {scored.why}"
    if scored.value.known:
        sentence = f"{name} scores {row['estimate']:.1%} at {at} ({bounds}{asides(scored, (0, budget))})"
    return [row | {"observed": observed, "questions": questions, "sentence": sentence}]


@question
def gain(
    study: Fitted,
    config: Names | None = None,
    *,
    budget: Sequence[float] | None = None,
    frames: Sequence[float] | None = None,
    distance: Numbers | None = None,
    length: Numbers | None = None,
    source: str = "curve",
    by: str | None = None,
    method: Names | None = None,
    level: float = 0.95,
) -> list[Result]:
    """The change in accuracy from one budget to another, in percentage points.

    Args:
        config: One configuration or several; by default, all.
        budget, frames: Two budgets; by default, the least and the greatest that were run.
        distance, length, source, by, method, level: See `Study`.

    Returns:
        A row per configuration. `p_greater` is the probability of a gain.

    Example:
        >>> study.gain("A", frames=(8, 32))[["from", "to"]].values.tolist()
        [[8.0, 32.0]]
    """

    def change(start: float, end: float, curve: Curve) -> Value:
        if len(curve.budgets) == 1:
            return Value.missing()
        return points(difference(Value.stack([curve.at(end), curve.at(start)])))

    def readouts(curve: Curve) -> Iterator[Readout]:
        view = curve.view
        asked = arguments.budgets(budget, frames, view.config, view.unit)
        if len(asked) not in (0, 2):
            raise InputError(f"a gain takes two budgets, such as frames=(16, 64), not {asked}")
        run = view.form.ranges["budget"] if source == "law" or not len(view.runs.used) else view.runs.used
        start, end = asked or (float(run[0]), float(run[-1]))
        ends = {"from": start, "to": end}
        yield Readout(partial(change, start, end), _gains, at=[[start, end]], averaged=True, details=ends)

    return Curves(study, distance, method, length, source).ask(scope.each(study, config, by), readouts, level)


def _gains(change: Answer, level: float) -> list[Row]:
    row, name = change.value.row(level), change.names[0]
    ends = [change.details[end] for end in ("from", "to")]
    sentence = f"{name} has no gain to give: {change.why}"
    if change.value.known:
        between = "the least budget to the greatest"
        if not np.isnan(ends).any():
            between = " to ".join(wording.budgets([end], change.unit) for end in ends)
        quoted = [] if change.is_mean else [(0, end) for end in ends]
        changes = wording.change(row, asides(change, *quoted))
        sentence = f"From {between}{where_words(change)}, {name} {changes}"
    return [row | {"p_greater": change.value.p_positive, "sentence": sentence}]


def gap(budgets: Sequence[float], rope: float | None, a: Curve, b: Curve) -> list[Readout]:
    """A's accuracy at its budget less B's at its own. A side that was run at one budget stands there."""
    sides = zip((a, b), budgets, strict=True)
    at = [float(curve.budgets[0]) if len(curve.budgets) == 1 else budget for curve, budget in sides]

    def both(a: Curve, b: Curve) -> Value:
        return Value.stack([a.at(at[0]), b.at(at[1])])

    asked = {"quantity": "accuracy_gap", "budget_a": at[0], "budget_b": at[1]}
    return [Readout(both, partial(_leads, rope=rope), asked, [[at[0]], [at[1]]], tested=difference)]


def _leads(pair: Answer, level: float, rope: float | None) -> list[Row]:
    lead, at = difference(pair.value), (pair.asked["budget_a"], pair.asked["budget_b"])
    row, p = lead.widened(pair.stretch).row(level), lead.p_positive
    a, b = (f"{name} at {wording.budgets([x], pair.unit)}" for name, x in zip(pair.names, at, strict=True))
    columns, within = equivalence(lead, rope, f"{100 * (rope or 0):g} points")
    sentence = pair.refusal
    if lead.known:
        verb, (by, bounds) = "trails" if row["estimate"] < 0 else "leads", wording.size(row, 1, 100)
        claim = f"{verb} {b}{where_words(pair)} by {by} points"
        # The probability is for this pair alone.
        chance = wording.surely(p, row["estimate"], verb) if pair.stretch == 1 else ""
        if by == "0.0":
            claim, chance = f"ties with {b}{where_words(pair)}", ""
        sentence = f"{a} {claim} ({bounds}{chance}{within}{asides(pair, *enumerate(at))})"
    return [row | {"p_greater": p, **columns, "sentence": sentence}]
