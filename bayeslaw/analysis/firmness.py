"""How sure a finding must be for a report to state it, and which of the law's trends are."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bayeslaw.analysis import answer, scope
from bayeslaw.analysis.answer import Answer
from bayeslaw.analysis.checks.lack_of_fit import within_data
from bayeslaw.analysis.result import Result, Row
from bayeslaw.design.regressions import adjustable
from bayeslaw.fits.fitted import Fitted

CLEAR = 0.95
FIRM = 0.99  # a report makes dozens of statements, so at 95% one or two of its facts would be wrong
RULE = (
    f"A finding is stated as fact only if it holds at {FIRM:.0%}, and as “probably” if only at {CLEAR:.0%}."
)
_FEW = 8  # a trend that is clear in fewer than one of this many configurations is too often chance


def direction(p_positive: float, level: float = CLEAR) -> int:
    """1 or −1 where a quantity's interval at this level lies above or below zero, and otherwise 0."""
    tail = (1 - level) / 2
    return 1 if p_positive > 1 - tail else -1 if p_positive < tail else 0


def hedge(p_positive: float) -> str:
    """What goes before the verb of a finding that has a `direction`."""
    return "" if direction(p_positive, FIRM) else "probably "


def trends(study: Fitted, term: str, configs: Sequence[str], distance: float | None = None) -> list[Result]:
    """For each configuration with an interval by the trusted method: "alpha", "e", or the mean "beta".

    The last two are `adjusted` for task where there are tasks.
    """

    def answers(group: scope.Group) -> Iterator[Answer]:
        (plain,), method = group.views, scope.trusted(group.views)
        if plain.fit.failed or plain.obstacle(method, term):
            return
        adjusted = term != "alpha" and adjustable(plain.answers, "task")
        view = plain.through(adjust=("task",)) if adjusted else plain
        if len(view.law(method).values):
            (at,) = scope.distances(study, group, distance).values()
            before, after = (v.law(method).of(within_data(plain.sample, term, at)) for v in (plain, view))
            details = {"adjusted": adjusted, "turned": bool(before.estimate * after.estimate <= 0)}
            details["extrapolated"] = view.form.extrapolates(term, at)
            yield Answer([view], term, {"method": method, "distance": at}, after, _row, details)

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
