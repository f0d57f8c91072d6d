"""Putting a question to curves. A question is a statistic of the curves, and a phrase for its value."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product

import numpy as np

from bayeslaw.analysis import scope, shared
from bayeslaw.analysis.answer import Answer, Phrase
from bayeslaw.analysis.curve import SOURCES, Curve, Where, places
from bayeslaw.analysis.result import Row
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import CLUSTERED, METHODS, Value
from bayeslaw.core.notes import remarks
from bayeslaw.errors import InputError
from bayeslaw.fits.fitted import Fitted


@dataclass(frozen=True)
class Readout:
    """One thing to read off a group's curves.

    Attributes:
        statistic: Takes the curves, one argument each.
        asked: The columns that say what it is.
        at: For each curve, the budgets at which it is read. By default all of it is.
        averaged: Whether its mean over benchmarks is that of their values, and not the mean curve's own.
        tested, ceiling: As in an `Answer`.
    """

    statistic: Callable[..., Value]
    phrase: Phrase
    asked: Row = field(default_factory=dict)
    at: Sequence[Sequence[float]] = ()
    averaged: bool = False
    tested: Callable[[Value], Value] = lambda value: value
    ceiling: Callable[[Value], Value] | None = None

    def __call__(self, curves: Sequence[Curve]) -> Answer:
        first, value = curves[0], self.statistic(*curves)
        at = self.at or [[np.nan]] * len(curves)
        points = [(curve, budget) for curve, budgets in zip(curves, at, strict=True) for budget in budgets]
        runs = [
            sorted({run for b in budgets for run in c.runs_at(b)})
            for c, budgets in zip(curves, at, strict=True)
        ]
        where, beyond = first.where, any(curve.outside(budget) for curve, budget in points if self.at)
        details = {"length": np.nan, "source": where.source, "extrapolated": beyond}
        if where.stated:
            where = where.on(first.view.form)
            details["length"] = places(first.view, where)[0, 1]
            details["extrapolated"] = beyond or any(where.outside(curve.view.form) for curve in curves)
        if self.at:
            counted = [not np.isnan(curve.observed(budget)[0]) for curve, budget in points]
            details["source"] = "/".join(dict.fromkeys("answers" if yes else where.source for yes in counted))
        if len(curves) > 1:
            details["paired"] = _paired(curves, runs)
        notes = [
            note
            for curve, used in zip(curves, runs, strict=True)
            for note in (*curve.notes, *curve.cautions(used))
        ]
        if not value.known and all(curve.heights.known for curve in curves):
            only = [curve for curve in curves if len(curve.budgets) == 1]
            notes = [*remarks(*(_only_run(curve) for curve in only))]
        elif beyond:
            notes += remarks("beyond the budgets that were run")
        return Answer(
            [curve.view for curve in curves],
            "accuracy" if where.source == "law" else "accuracy by distance" if where.stated else "curve",
            {"method": first.method, **self.asked, "distance": where.distance},
            value,
            self.phrase,
            details,
            _basis(curves, runs) if value.known else "",
            tuple(notes),
            slot=(repr(first.where), () if self.averaged else repr(self.at)),
            tested=self.tested,
            ceiling=self.ceiling,
            degrees=min(_videos(curve, used) for curve, used in zip(curves, runs, strict=True)) - 1,
            curves=curves,
            reread=None if self.averaged else self,
        )


@dataclass(frozen=True)
class Curves:
    """Which curves a question is put to, as its arguments say."""

    study: Fitted
    wheres: list[Where]
    method: Names | None

    @classmethod
    def asked(
        cls,
        study: Fitted,
        distance: Numbers | None,
        length: Numbers | None,
        source: str,
        method: Names | None,
    ) -> "Curves":
        arguments.choice(source, "source", SOURCES)
        stated = product(arguments.optional(distance, "distance"), arguments.optional(length, "length"))
        wheres = [Where(*place, source) for place in stated]
        for where in wheres:
            if all(reasons := [where.obstacle(fit.form) for fit in study.fits.values()]):
                raise InputError(reasons[0])
        for name in () if method is None else arguments.names(method, "method"):
            arguments.choice(name, "method", (CLUSTERED, *METHODS, scope.TRUSTED))
        return cls(study, wheres, method)

    def read(self, group: scope.Group, readouts: Callable[..., Iterable[Readout]]) -> Iterator[Answer]:
        """The answers to the readouts that a function of the group's curves gives."""
        shared.same_unit(group.views)
        for where in self.wheres:
            lawful = where.source == "law"
            views, said = shared.for_curves(self.study, group.views, by_law=lawful, by_distance=where.stated)
            for method in scope.methods(views, self.method) if lawful else [CLUSTERED]:
                curves = [Curve.of(self.study, view, where, method) for view in views]
                for readout in readouts(*curves):
                    answer = readout(curves)
                    yield replace(answer, notes=answer.notes + said)


def place(answer: Answer) -> str:
    """Such as " at 500 s"."""
    return answer.curves[0].where.words()


def asides(answer: Answer, *points: tuple[int, float]) -> str:
    """What follows an interval in its brackets: plain means that differ from the curve, and any guessing.

    `points` are the curves, by their places, and the budgets at which the sentence quotes them.
    """
    means, differ = [], False
    for curve, budget in ((answer.curves[side], budget) for side, budget in points):
        mean, count = curve.observed(budget) if np.isfinite(budget) else (np.nan, 0)
        if not np.isnan(mean):
            means.append(f"{mean:.1%} on {count:,.0f} questions")
            differ |= abs(mean - float(curve.at(budget).estimate)) > 1e-9
    plain = f"; plain {'means' if len(means) > 1 else 'mean'} {wording.listing(means)}" if differ else ""
    return plain + ("; extrapolated" if answer.details["extrapolated"] else "")


def _only_run(curve: Curve) -> str:
    return f"{curve.view.config} was run only at {wording.budgets(curve.budgets, curve.view.unit)}"


def _videos(curve: Curve, runs: list[int]) -> float:
    return (curve.table.count(runs)[1] or np.inf) if curve.table else curve.view.sample.effective_videos


def _paired(curves: Sequence[Curve], runs: list[list[int]]) -> bool:
    if curves[0].parts:
        return all(
            _paired(side, [part.runs.tolist() for part in side])
            for side in zip(*(c.parts for c in curves), strict=True)
        )
    table = curves[0].table
    if curves[0].where.source == "law":
        return curves[0].view.paired
    return table is not None and table is curves[1].table and len(set(table.group[runs[0] + runs[1]])) == 1


def _basis(curves: Sequence[Curve], runs: list[list[int]]) -> str:
    """What the numbers rest on, and why they may not be plain means."""
    table, shared_word = curves[0].table, "shared " * (len(curves) > 1)
    if curves[0].where.source == "law":
        return f"the fitted law on {shared.questions([curve.view for curve in curves])}"
    if table is None:
        return ""
    if len(curves) > 1 and not _paired(curves, runs):
        counts = [
            wording.counted(*c.table.count(used)) for c, used in zip(curves, runs, strict=True) if c.table
        ]
        return f"the answers on their own questions, unpaired ({'; '.join(counts)})"
    every = [run for used in runs for run in used]
    if len(set(table.item_sets[every])) == 1:
        words = f"the answers on {wording.counted(*table.count(every), shared_word)}"
    else:
        words = f"the answers on {wording.counted(*table.count(every))}"
        words += f", of which both runs have {table.count(every, shared=True)[0]:,}" * (len(every) == 2)
    linked = np.flatnonzero(np.isin(table.group, table.group[every])).tolist()
    if len(set(table.item_sets[linked])) == len(set(table.group[every])):  # none of them has holes
        return words
    return (
        f"{words}. It allows for which questions each run got, by way of "
        f"{len(linked):,} runs on {table.count(linked)[0]:,} questions"
    )
