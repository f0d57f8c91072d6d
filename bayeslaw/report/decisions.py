"""What a reader can act on, in points and budgets: who leads, who needs less, and which tasks need more."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayeslaw.analysis import compare, rivals, scope
from bayeslaw.analysis.answer import MEAN
from bayeslaw.analysis.contrast import times
from bayeslaw.analysis.curve import Curve, Where
from bayeslaw.core import wording
from bayeslaw.design.regressions import adjustable
from bayeslaw.design.splitting import texts
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fitted import BENCHMARK, Fitted
from bayeslaw.fits.view import View
from bayeslaw.report import marks, shown
from bayeslaw.report.advice import Advice, advice, in_unit
from bayeslaw.report.marks import Mark, direction, hedge
from bayeslaw.report.rendering import estimate

_LISTED = 8  # budgets or subgroups: more cannot be listed in a sentence


@dataclass(frozen=True)
class Statement:
    """A claim, the numbers behind it and the checks that bear on it."""

    claim: str
    support: str
    marks: tuple[Mark, ...] = ()


@dataclass(frozen=True, eq=False)
class Contest:
    """The two most accurate configurations of a benchmark or subgroup, each at its best budget.

    Attributes:
        where: The benchmark or subgroup, or "".
        leads, savings: The rows of `compare` and `saving`. For a mean, those of each benchmark come first.
        saver, spender: The same two, with the one that needs less first.
    """

    where: str
    first: Advice
    second: Advice
    leads: list[dict]
    savings: list[dict]
    saver: Advice
    spender: Advice


def decisions(study: Fitted) -> list[Statement]:
    found = [_falls(study), _disagreement(study)]
    if len(every := contests(study)) == 1:  # several go in a table
        found += [_lead(study, every[0]), _saving(study, every[0])]
    return [statement for statement in [*found, _tasks(study), _blind(study)] if statement]


def _sound(study: Fitted) -> list[Advice]:
    """An interval from chains that disagree supports no claim."""
    parts = shown.parts(study)
    return [one for one in advice(study) if one.chosen and not any(fit.failed for fit in parts[one.name])]


def _marks(study: Fitted, *advised: Advice) -> tuple[Mark, ...]:
    return tuple(
        mark for one in advised for mark in marks.on(study, [one.name], "curve", one.chosen["method"])
    )


def _falls(study: Fitted) -> Statement | None:
    falling = [one for one in _sound(study) if one.falls]
    if not falling:
        return None
    falling.sort(key=lambda one: (bool(hedge(one.change["p_greater"])), one.change["estimate"]))
    worst, others = falling[0], [one.name for one in falling[1:]]
    support = f"Its accuracy changes by {estimate(worst.change, digits=1)} points from there to "
    support += f"{worst.at(worst.change['to'])}."
    if others:
        support += f" The table also shows a fall for {shown.some(others, 4)}."
    return Statement(f"{worst.name} {worst.verdict}.", support, _marks(study, worst))


def _disagreement(study: Fitted) -> Statement | None:
    means = [one for one in _sound(study) if one.is_mean]
    if not means:
        return None
    noun = shown.spent(study)
    if names := [one.asked_as for one in means if shown.disagree(one.chosen)]:
        claim = f"The benchmarks disagree on what more {noun} buy for {shown.some(names)}."
        return Statement(claim, "Choose a budget for each benchmark, and not from the mean.")
    claim = f"The benchmarks do not clearly disagree on what more {noun} buy."
    return Statement(
        claim, "That holds over the budgets that all of them span. The mean weighs them equally."
    )


@shown.remembered
def contests(study: Fitted) -> list[Contest]:
    """One for each subgroup. Over several benchmarks, that of their mean if there is one."""
    fields: dict[tuple[str, str], list[Advice]] = {}
    for one in _sound(study):
        labels = study.labels[shown.parts(study)[one.name][0].config]
        where = ", ".join((labels | {BENCHMARK: MEAN} if one.is_mean else labels).values())
        fields.setdefault((where, one.unit), []).append(one)
    fields = {key: field for key, field in fields.items() if len(field) > 1}
    if study.splits == (BENCHMARK,):
        fields = {key: field for key, field in fields.items() if field[0].is_mean} or fields
    found = []
    for (where, _), field in sorted(fields.items()):
        first, second = sorted(field, key=lambda one: -one.peak["estimate"])[:2]
        with suppress(NotEstimableError):
            leads = _gaps(study, first, second, [first.peak["budget"], second.peak["budget"]])
            sides, savings = (first, second), _savings(study, first, second)
            if savings[-1]["estimate"] < 1 or savings[-1]["upper"] < 1:
                sides, savings = (second, first), _savings(study, second, first)
            found.append(Contest(where, first, second, leads, savings, *sides))
    return found


def _gaps(study: Fitted, a: Advice, b: Advice, budgets: list[float]) -> list[dict]:
    asked = in_unit(a.unit, budgets)
    return compare.compare(study, a.asked_as, b.asked_as, method=scope.TRUSTED, **asked).to_dict("records")


def _savings(study: Fitted, a: Advice, b: Advice) -> list[dict]:
    return rivals.saving(study, a.asked_as, b.asked_as).to_dict("records")


def _opening(contest: Contest) -> str:
    if contest.first.is_mean:
        return "On average over the benchmarks, "
    return f"In {contest.where}, " if contest.where else ""


def _by_benchmark(rows: list[dict], values: list[str]) -> str:
    """The answers under a mean, which is the last row."""
    if len(rows) == 1:
        return ""
    each = "; ".join(f"{row[BENCHMARK]}, {value}" for row, value in zip(rows[:-1], values, strict=False))
    verdict = "disagree, so quote each one" if shown.disagree(rows[-1]) else "do not clearly disagree"
    return f" By benchmark: {each}. They {verdict}."


def _lead(study: Fitted, contest: Contest) -> Statement:
    first, second, lead = contest.first, contest.second, contest.leads[-1]
    a, b, p = first.asked_as, second.asked_as, lead["p_greater"]
    if direction(p) > 0:
        claim = f"{a} is {hedge(p)}the most accurate."
    elif np.isnan(p):
        claim = f"{a} scores highest, but these answers give no interval for its lead."
    else:
        claim = f"{a} scores highest, but its lead over {b} is not clear."
    scores = [f"{one.peak['estimate']:.1%} at {one.at(one.peak['budget'])}" for one in (first, second)]
    gaps = [str(estimate(row, digits=1, scale=100)) for row in contest.leads]
    support = f"At their best, it scores {scores[0]} and {b} {scores[1]}: a lead of {gaps[-1]} points."
    support += _by_benchmark(contest.leads, gaps)
    if not np.isnan(p):
        support += _at_equal_budgets(study, first, second)
    return Statement(_opening(contest) + claim, support, _marks(study, first, second))


def _at_equal_budgets(study: Fitted, first: Advice, second: Advice) -> str:
    budgets = np.intersect1d(first.rows["budget"], second.rows["budget"]).tolist()
    if not 1 < len(budgets) <= _LISTED:
        return ""
    leading: dict[str, list[float]] = {}
    for budget in budgets:
        p = _gaps(study, first, second, [budget])[-1]["p_greater"]
        if side := direction(p):
            leader = first if side > 0 else second
            leading.setdefault(f"{leader.asked_as} {hedge(p)}leads", []).append(budget)
    said = [f"{who} at {wording.budgets(where, first.unit)}" for who, where in leading.items()]
    return f" Given equal budgets, {'; '.join(said) or 'neither clearly leads'}."


def factor(row: dict) -> str:
    """A saving in words. Where the curves share no accuracy, it has one bound only."""
    lower, upper = row["lower"], row["upper"]
    if not np.isnan(row["estimate"]):
        bounds = "no interval" if np.isnan(lower) else f"{times(lower)} to {times(upper)}"
        return f"{times(row['estimate'])} ({bounds})"
    if lower > 0:
        return f"at least {times(lower)}"
    return f"at most {times(upper)}" if upper < np.inf else "unknown"


def _saving(study: Fitted, contest: Contest) -> Statement | None:
    if min(len(contest.first.rows), len(contest.second.rows)) < 2 or np.isnan(contest.savings[-1]["p_fewer"]):
        return None
    row, a, b = contest.savings[-1], contest.saver.asked_as, contest.spender.asked_as
    noun = wording.noun(contest.first.unit)
    if direction(row["p_fewer"]) > 0:
        least = f"at least {times(row['lower'])}" if np.isnan(row["estimate"]) else times(row["estimate"])
        claim = f"{a} {hedge(row['p_fewer'])}needs {least} times fewer {noun} than {b} for the same accuracy."
    else:
        claim = f"{a} does not clearly need fewer {noun} than {b} for the same accuracy."
    if np.isnan(row["estimate"]):
        support = f"The factor is {factor(row)}. Curves that share no accuracy give one bound only."
    else:
        support = f"The factor is {factor(row)}, averaged over the accuracies that both reach."
    support += _by_benchmark(contest.savings, [factor(own) for own in contest.savings])
    return Statement(_opening(contest) + claim, support, _marks(study, contest.first, contest.second))


@shown.remembered
def subgroup_column(study: Fitted) -> str:
    """The column whose subgroups a report shows, or ""."""
    if study.by not in (None, BENCHMARK):
        return study.by
    return "task" if any(adjustable(fit.answers, "task") for fit in study.fits.values()) else ""


def _tasks(study: Fitted) -> Statement | None:
    if not (column := subgroup_column(study)):
        return None
    table = shown.subgroups(study, column, None).dropna(subset="p_greater")
    table = table[[not study[name].failed for name in table["config"]]]
    if table.empty:
        return None
    noun, several = shown.spent(study), table["name"].nunique() > 1
    firm = table["p_greater"].map(lambda p: direction(p, marks.FIRM))
    helped, hurt = (_by_subgroup(table[firm == side]) for side in (1, -1))
    rest = [value for value in table["subgroup"].unique() if value not in helped and value not in hurt]
    if helped:
        claim = f"By {column}, more {noun} help on {shown.some(list(helped), _LISTED)}"
        claim += ", for at least one configuration." if several else "."
        support = [_steepest(study, column, table[firm == 1])]
    else:
        claim, support = f"No single {column} firmly gains from more {noun}.", []
    if helped and several:
        support.insert(
            0,
            "On " + "; on ".join(f"{on} they help {who}" for on, who in list(helped.items())[:_LISTED]) + ".",
        )
    if hurt:
        support.append(f"They hurt {shown.some([f'{who} on {on}' for on, who in hurt.items()], _LISTED)}.")
    if rest:
        support.append(f"There is no firm gain on {shown.some(rest, _LISTED)}.")
    return Statement(claim, " ".join(support))


def _by_subgroup(rows: pd.DataFrame) -> dict[str, str]:
    """The configurations in each subgroup, as words. The subgroup with the most comes first."""
    names = sorted(rows.groupby("subgroup")["name"], key=lambda group: -len(group[1]))
    return {str(value): shown.some(own.tolist(), 3) for value, own in names}


def _steepest(study: Fitted, column: str, rows: pd.DataFrame) -> str:
    row = rows.to_dict("records")[int(np.argmax(rows["estimate"]))]
    whole = View.of(study[row["config"]])
    view = whole.through((texts(whole.answers, column) == row["subgroup"]).to_numpy())
    curve = Curve.of(view, row["method"], Where())
    gain = estimate((curve.heights[-1] - curve.heights[0]).row(shown.LEVEL), digits=1, scale=100)
    ends = " to ".join(wording.budgets([curve.budgets[end]], view.unit) for end in (0, -1))
    return f"The steepest is {row['name']} on {row['subgroup']}: {gain} points from {ends}."


def _blind(study: Fitted) -> Statement | None:
    if not (scores := shown.blind(study)):
        return None
    ends = " to ".join(dict.fromkeys(f"{end(scores.values()):.1%}" for end in (min, max)))
    return Statement(f"With no video at all, accuracy is {ends}.", "The figure shows this blind baseline.")
