"""Whether the budget helps, and whether that or accuracy changes with distance once tasks are allowed for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from bayeslaw.analysis import answer, scope
from bayeslaw.analysis.answer import Answer
from bayeslaw.analysis.checks.lack_of_fit import distance_slope
from bayeslaw.analysis.firmness import CLEAR, direction
from bayeslaw.analysis.result import Result, Row
from bayeslaw.core.law import quantity
from bayeslaw.design.regressions import adjustable
from bayeslaw.fits.fitted import Fitted

_FEW = 8  # a trend that is clear in fewer than one of this many configurations is too often chance


def slopes(study: Fitted, distance: float | None, configs: Sequence[str]) -> list[Result]:
    """α by the trusted method, for each configuration that has an interval for it."""

    def answers(group: scope.Group) -> Iterator[Answer]:
        (view,), method = group.views, scope.trusted(group.views)
        (at,) = scope.distances(study, group, distance).values()
        if len((alpha := view.value(method, "alpha", at)).draws):
            details = {"extrapolated": view.form.extrapolates("alpha", at), "turned": False}
            yield Answer([view], "alpha", {"method": method, "distance": at}, alpha, _row, details)

    return _sided(answer.ask(study, scope.each(study, configs, None), answers, CLEAR))


def trends(study: Fitted, term: str, configs: Sequence[str]) -> list[Result]:
    """The same for "e", or for "beta" at the mean budget, `adjusted` for task where there are tasks."""

    def answers(group: scope.Group) -> Iterator[Answer]:
        (plain,), method = group.views, scope.trusted(group.views)
        if plain.fit.failed or plain.obstacle(method, term):
            return
        view = plain.through(adjust=("task",)) if adjustable(plain.answers, "task") else plain
        if len(view.law(method).values):
            at_mean = partial(distance_slope, budget=10 ** plain.sample.centres[0])
            before, after = (
                v.law(method).of(at_mean if term == "beta" else quantity(term)) for v in (plain, view)
            )
            details = {"adjusted": view is not plain, "turned": bool(before.estimate * after.estimate <= 0)}
            yield Answer([view], term, {"method": method}, after, _row, details)

    return _sided(answer.ask(study, scope.each(study, configs, None), answers, CLEAR))


def _row(trend: Answer, level: float) -> list[Row]:
    return [trend.value.row(level) | {"p_greater": trend.value.p_positive}]


def _sided(rows: list[Result]) -> list[Result]:
    """Each with its `side`: 1 or −1 if it is clear, and adjusting has not turned its sign.

    Where few are clear, they are `rare`, and must also hold when the number of all is allowed for.
    """

    def sides(level: float) -> list[int]:
        return [0 if row["turned"] else direction(row["p_greater"], level) for row in rows]

    rare = len(rows) > _FEW * max(sum(map(abs, sides(CLEAR))), 1)
    return [
        replace(row, columns={**row.columns, "side": side, "rare": rare})
        for row, side in zip(rows, sides(1 - (1 - CLEAR) / len(rows) if rare else CLEAR), strict=True)
    ]
