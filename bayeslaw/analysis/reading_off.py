"""Putting a question to curves. A question is a statistic of the curves, and a phrase for its value."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product

import numpy as np

from bayeslaw.analysis import scope, shared
from bayeslaw.analysis.answer import Answer, Phrase, ask
from bayeslaw.analysis.curve import SOURCES, Curve, Where, places
from bayeslaw.analysis.result import Result, Row
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import CLUSTERED, METHODS, Value
from bayeslaw.core.notes import remarks
from bayeslaw.errors import InputError
from bayeslaw.fits.fitted import Fitted

Read = Sequence[tuple[Curve, list[int]]]  # curves, each with the runs that a value rests on
Readouts = Callable[..., Iterable["Readout"]]  # what to read off a group's curves, which are its arguments


@dataclass(frozen=True)
class Readout:
    """One thing to read off a group's curves.

    Attributes:
        statistic: Takes the curves, one argument each.
        at: For each curve, the budgets at which it is read. By default all of it is.
        averaged: Whether its mean over benchmarks is that of their values, and not the mean curve's own.
        asked, details, tested, ceiling: As in an `Answer`.
    """

    statistic: Callable[..., Value]
    phrase: Phrase
    asked: Row = field(default_factory=dict)
    at: Sequence[Sequence[float]] = ()
    averaged: bool = False
    details: Row = field(default_factory=dict)
    tested: Callable[[Value], Value] = lambda value: value
    ceiling: Callable[[Value], Value] | None = None

    def __call__(self, curves: Sequence[Curve]) -> Answer:
        first, value = curves[0], self.statistic(*curves)
        at = self.at or [[np.nan]] * len(curves)
        points = [(curve, budget) for curve, budgets in zip(curves, at, strict=True) for budget in budgets]
        read = [(curve, curve.runs_at(*budgets)) for curve, budgets in zip(curves, at, strict=True)]
        where, beyond = first.where, value.known and any(c.outside(b) for c, b in points if self.at)
        details = self.details | {"length": np.nan, "source": where.source, "extrapolated": beyond}
        if where.stated:
            where = where.on(first.view.form)
            details["length"] = places(first.view, where)[0, 1]
            details["extrapolated"] = beyond or any(where.outside(curve.view.form) for curve in curves)
        if self.at:
            counted = [not np.isnan(curve.observed(budget)[0]) for curve, budget in points]
            details["source"] = "/".join(dict.fromkeys("answers" if yes else where.source for yes in counted))
        if len(curves) > 1:
            details["paired"] = _paired(read)
        notes = [note for curve, runs in read for note in (*curve.notes, *curve.cautions(runs))]
        if not value.known and all(curve.heights.known for curve in curves):
            notes = [*remarks(*(only_run(c, c.view.config) for c in curves if len(c.budgets) == 1))]
        elif beyond:
            notes += remarks("beyond the budgets that were run")
        return Answer(
            [curve.view for curve in curves],
            "accuracy" if where.source == "law" else "accuracy by distance" if where.stated else "curve",
            {"method": first.method, **self.asked, "distance": where.distance},
            value,
            self.phrase,
            details,
            _basis(read) if value.known else "",
            tuple(notes),
            tested=self.tested,
            ceiling=self.ceiling,
            degrees=min(_videos(curve, used) for curve, used in read) - 1,
            curves=curves,
            reread=None if self.averaged else self,
        )


class Curves:
    """Which curves a question is put to, as its arguments say."""

    def __init__(
        self,
        study: Fitted,
        distance: Numbers | None = None,
        method: Names | None = None,
        length: Numbers | None = None,
        source: str = "curve",
    ) -> None:
        arguments.choice(source, "source", SOURCES)
        stated = product(arguments.optional(distance, "distance"), arguments.optional(length, "length"))
        self.study, self.method, self.wheres = study, method, [Where(*place, source) for place in stated]
        for where in self.wheres:
            if all(reasons := [where.obstacle(fit.form) for fit in study.fits.values()]):
                raise InputError(reasons[0])
        for name in () if method is None else arguments.names(method, "method"):
            arguments.choice(name, "method", (CLUSTERED, *METHODS, scope.TRUSTED))

    def read(self, group: scope.Group, readouts: Readouts, unit: str = "") -> Iterator[Answer]:
        """Given a `unit`, a configuration in another has no curve. Without, a group must have one unit."""
        if not unit:
            shared.same_unit(group.views)
        for slot, where in enumerate(self.wheres):
            lawful = where.source == "law"
            views, notes = shared.for_curves(self.study, group.views, by_law=lawful, by_distance=where.stated)
            for method in scope.methods(views, self.method) if lawful else [CLUSTERED]:
                curves = [Curve.of(self.study, view, where, method, unit) for view in views]
                for readout in readouts(*curves):
                    answer = readout(curves)
                    yield replace(answer, notes=answer.notes + notes, slot=slot)

    def ask(self, groups: Iterable[scope.Group], readouts: Readouts, level: float) -> list[Result]:
        return ask(self.study, groups, partial(self.read, readouts=readouts), level)


def where_words(answer: Answer) -> str:
    """Such as " at 500 s"."""
    return answer.curves[0].where.words()


def asides(answer: Answer, *points: tuple[int, float], whose: str = "") -> str:
    """What follows an interval in its brackets: plain means that differ from the curve, and any guessing.

    `points` are the curves, by their places, and the budgets at which the sentence quotes them.
    """
    means, differ = [], False
    for curve, budget in ((answer.curves[side], budget) for side, budget in points):
        mean, count = curve.observed(budget) if np.isfinite(budget) else (np.nan, 0)
        if not np.isnan(mean):
            means.append(f"{mean:.1%} on {count:,.0f} questions")
            differ |= abs(mean - float(curve.at(budget).estimate)) > 1e-9
    plain = f"; {whose}plain mean{'s' * (len(means) > 1)} {wording.listing(means)}" if differ else ""
    return plain + ("; extrapolated" if answer.details["extrapolated"] else "")


def only_run(curve: Curve, name: str) -> str:
    """Why a curve has one budget."""
    at = wording.budgets(curve.budgets, curve.view.unit)
    if any(len(part.budgets) > 1 for part in curve.parts):
        return f"{name}'s benchmarks have only {at} in common"
    return f"{name} was run only at {at}"


def _videos(curve: Curve, runs: list[int]) -> float:
    return (curve.table.count(runs)[1] or np.inf) if curve.table else curve.view.sample.effective_videos


def _paired(read: Read) -> bool:
    (a, runs_a), (b, runs_b) = read
    if a.parts:
        on_benchmarks = zip(a.parts, b.parts, strict=True)
        return all(_paired([(part, part.runs.tolist()) for part in pair]) for pair in on_benchmarks)
    if a.where.source == "law":
        return a.view.paired
    return a.table is not None and a.table is b.table and len(set(a.table.group[runs_a + runs_b])) == 1


def _basis(read: Read) -> str:
    """What the numbers rest on, and why they may not be plain means."""
    table, every = read[0][0].table, [run for _, runs in read for run in runs]
    if read[0][0].where.source == "law":
        return f"the fitted law on {shared.questions([curve.view for curve, _ in read])}"
    if table is None:
        return ""
    if len(read) > 1 and not _paired(read):
        counts = [wording.counted(*curve.table.count(runs)) for curve, runs in read if curve.table]
        return f"the answers on their own questions, unpaired ({'; '.join(counts)})"
    (questions, videos), alike = table.count(every), len(set(table.item_sets[every])) == 1
    words = f"the answers on {wording.counted(questions, videos, 'shared ' * (alike and len(read) > 1))}"
    if len(every) == 2 and videos and not alike:
        words += f", of which both runs have {table.count(every, shared=True)[0]:,}"
    linked = np.flatnonzero(np.isin(table.group, table.group[every])).tolist()
    if len(set(table.item_sets[linked])) == len(set(table.group[every])):  # none of them has holes
        return words
    return (
        f"{words}. It allows for which questions each run got, by way of "
        f"{len(linked):,} runs on {table.count(linked)[0]:,} questions"
    )
