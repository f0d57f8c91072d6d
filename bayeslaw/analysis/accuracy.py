"""Accuracy at a budget, its gain between two, and the gap between two configurations."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd

from bayeslaw.analysis import answer, scope, shared
from bayeslaw.analysis.answer import Answer, Row
from bayeslaw.analysis.contrast import difference, equivalence
from bayeslaw.analysis.curve import SOURCES, Curve, Where, places
from bayeslaw.analysis.doubts import cautions
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import Value
from bayeslaw.errors import InputError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View


def wheres(
    groups: Sequence[scope.Group], distance: Numbers | None, length: Numbers | None, source: str
) -> list[Where]:
    """The places that were asked for. One that no configuration can tell from another is refused."""
    arguments.choice(source, "source", SOURCES)
    asked = product(arguments.optional(distance, "distance"), arguments.optional(length, "length"))
    found = [Where(*place, source) for place in asked]
    for where in found:
        reasons = [where.obstacle(view.fit.form) for group in groups for view in group.views]
        if all(reasons):
            raise InputError(reasons[0])
    return found


def about(study: Fitted, curves: Sequence[Curve], place: Row, value: Value, write: answer.Writer) -> Answer:
    """An answer that is read from some curves, with what they rest on."""
    first, views = curves[0], [curve.view for curve in curves]
    where = first.where.on(first.view.form)
    kind = "accuracy" if where.source == "law" else "accuracy by distance" if where.stated else "curve"
    length = where.length if np.isnan(where.distance) else places(first.view, where)[0, 1]
    return Answer(
        tuple(view.config for view in views),
        {"method": first.method, **place, "distance": where.distance},
        value,
        write,
        {"length": length, "source": where.source, "extrapolated": any(where.outside(v.form) for v in views)},
        note=wording.notes(*(curve.note for curve in curves)),
        cautions=cautions(study, views, kind, first.method) if value.known else (),
        unit=first.view.unit,
        asked=repr(first.where),
    )


def basis(source: str, questions: str) -> str:
    return f"the {'fitted law' if source == 'law' else 'answers'} on {questions}"


def own_questions(view: View, needed: Sequence[float] = ()) -> str:
    grid = view.grid(needed)
    if ("questions", grid.thin) not in view.remembered:
        view.remembered["questions", grid.thin] = wording.questions(view.answers.iloc[grid.row])
    return view.remembered["questions", grid.thin]


def _at(found: Answer, curves: Sequence[Curve], budgets: Sequence[float], questions: str) -> Answer:
    """The answer, marked with where its accuracies come from."""
    sides = list(zip(curves, budgets, strict=True))
    beyond = any(curve.outside(budget) for curve, budget in sides)
    source = "/".join(dict.fromkeys(curve.source(budget) for curve, budget in sides))
    details = found.details | {"source": source, "extrapolated": found.details["extrapolated"] or beyond}
    if not found.value.known:
        why = [curve.why_not(budget) for curve, budget in sides if not curve.at(budget).known]
        return replace(found, details=details, note=wording.notes(*why))
    note = wording.notes(found.note, "beyond the budgets that were run" if beyond else "")
    return replace(found, details=details, note=note, basis=basis(curves[0].where.source, questions))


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
) -> pd.DataFrame:
    groups = scope.each(study, config, by)
    asked = wheres(groups, distance, length, source)

    def answers(group: scope.Group) -> Iterator[Answer]:
        (view,) = group.views
        needed = arguments.budgets(budget, frames, view.config, view.unit)
        grid, methods = view.grid(needed), scope.methods([view], method)
        curves = {(where, name): Curve.of(view, name, where, needed) for where in asked for name in methods}
        for at, ((where, _), curve) in product(needed or sorted([*grid.budgets, *grid.thin]), curves.items()):
            place, write = {"budget": float(at), "unit": view.unit}, partial(_accuracy_rows, where=where)
            if at in grid.thin and source == "curve":
                why = (
                    "too few questions were run at this budget to set it beside "
                    "the others; ask for it by name to see them"
                )
                yield replace(about(study, [curve], place, Value.missing(), write), note=why)
            else:
                yield _at(
                    about(study, [curve], place, curve.at(at), write),
                    [curve],
                    [at],
                    own_questions(view, needed),
                )

    return answer.table(study, groups, answers, level)


def _accuracy_rows(found: Answer, level: float, where: Where) -> list[Row]:
    row, at = found.value.row(level), f"{wording.budgets([found.place['budget']], found.unit)}{where.words()}"
    if not found.value.known:
        return [row | {"sentence": f"{found.names[0]} has no accuracy at {at}: {found.note}"}]
    bounds = wording.span(100 * row["lower"], 100 * row["upper"], 1)
    return [
        row | {"sentence": f"{found.names[0]} scores {row['estimate']:.1%} at {at} ({bounds}{beyond(found)})"}
    ]


def beyond(found: Answer) -> str:
    return "; extrapolated" if found.details["extrapolated"] else ""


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
) -> pd.DataFrame:
    groups = scope.each(study, config, by)
    asked = wheres(groups, distance, length, source)

    def answers(group: scope.Group) -> Iterator[Answer]:
        (view,) = group.views
        needed = arguments.budgets(budget, frames, view.config, view.unit)
        ends = needed or list(view.form.ranges["budget"] if source == "law" else view.grid().budgets[[0, -1]])
        if len(ends) != 2:
            raise InputError(f"a gain takes two budgets, such as frames=(16, 64), not {ends}")
        for where, name in product(asked, scope.methods([view], method)):
            curve = Curve.of(view, name, where, needed)
            value = Value.stack([curve.at(end) for end in ends]).map(lambda v: 100 * (v[..., 1] - v[..., 0]))
            found = about(study, [curve], {}, value, partial(_gain_rows, where=where))
            found = replace(found, details={"from": float(ends[0]), "to": float(ends[1])} | found.details)
            yield _at(found, [curve, curve], ends, own_questions(view, needed))

    return answer.table(study, groups, answers, level)


def _gain_rows(found: Answer, level: float, where: Where) -> list[Row]:
    row, ends = found.value.row(level), [found.details[end] for end in ("from", "to")]
    if not found.value.known:
        sentence = f"{found.names[0]} has no gain to give: {found.note}"
    else:
        between = (
            "the least budget to the greatest"
            if np.isnan(ends).any()
            else " to ".join(wording.budgets([end], found.unit) for end in ends)
        )
        verb, (by, bounds) = "loses" if row["estimate"] < 0 else "gains", wording.size(row, 1)
        sentence = (
            f"From {between}{where.words()}, {found.names[0]} {verb} {by} points ({bounds}{beyond(found)})"
        )
    return [row | {"p_greater": found.value.p_positive, "sentence": sentence}]


def gaps(
    study: Fitted,
    views: Sequence[View],
    budgets: Sequence[float],
    asked: Sequence[Where],
    method: Names | None,
    rope: float | None,
) -> Iterator[Answer]:
    """A's accuracy at its budget less B's at its own, on the questions that they share."""
    # A baseline that was run at one budget stands at that budget.
    budgets = [
        run[0] if len(run := view.grid(budgets).budgets) == 1 else at
        for view, at in zip(views, budgets, strict=True)
    ]
    for where in asked:
        common = shared.for_curves(views, budgets, where.stated)
        for name in scope.methods(views, method):
            curves = [Curve.of(view, name, where, budgets) for view in common.views]
            value = Value.stack(
                common.coupled([curve.at(at) for curve, at in zip(curves, budgets, strict=True)])
            )
            found = about(
                study, curves, {"quantity": "accuracy_gap"}, value, partial(_gap_rows, where=where, rope=rope)
            )
            details = {
                "budget_a": float(budgets[0]),
                "budget_b": float(budgets[1]),
                "paired": common.paired,
            } | found.details
            found = replace(
                found, details=details, claim=difference, note=wording.notes(found.note, common.note)
            )
            yield _at(found, curves, budgets, common.basis)


def _gap_rows(found: Answer, level: float, where: Where, rope: float | None) -> list[Row]:
    gap = difference(found.value)
    row, p = gap.widened(found.stretch).row(level), gap.p_positive
    a, b = (
        name
        if np.isnan(at := found.details[f"budget_{side}"])
        else f"{name} at {wording.budgets([at], found.unit)}"
        for name, side in zip(found.names, "ab", strict=True)
    )
    columns, within = equivalence(gap, rope, f"{100 * (rope or 0):g} points")
    verb, (by, bounds) = "trails" if row["estimate"] < 0 else "leads", wording.size(row, 1, 100)
    lead = f"ties with {b}{where.words()}" if by == "0.0" else f"{verb} {b}{where.words()} by {by} points"
    chance = wording.surely(p, row["estimate"], verb)
    sentence = f"{a} {lead} ({bounds}{chance}{within}{beyond(found)})"
    return [
        row
        | {
            "p_greater": p,
            **columns,
            "sentence": sentence if gap.known else f"{a} and {b} were not compared: {found.note}",
        }
    ]
