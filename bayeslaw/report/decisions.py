"""What a reader can act on, in points and budgets: who leads, who needs less, and which tasks need more."""

from dataclasses import dataclass

import numpy as np

from bayeslaw.analysis import accuracy
from bayeslaw.analysis.firmness import FIRM, direction, hedge
from bayeslaw.analysis.leaders import Contest
from bayeslaw.analysis.result import Result, results
from bayeslaw.core import wording
from bayeslaw.core.notes import Note
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import cells, selection, terms
from bayeslaw.report.selection import grouped_by

_LISTED = 8  # budgets or subgroups: more cannot be listed in a sentence


@dataclass(frozen=True)
class Statement:
    """A claim, the numbers behind it and the cautions that bear on it."""

    claim: str
    support: str
    cautions: tuple[Note, ...] = ()


def stated(row: Result, claim: str, support: str) -> Statement:
    return Statement(f"{row.opening}{claim}.", support.strip(), cells.cautions(row))


def names(row: Result) -> list[str]:
    """For a sentence that opens with the benchmark and subgroup."""
    return [str(key.without(*dict(row.labels))) for key in row.keys]


def of_standings(rows: list[Result], baseline: str | None) -> list[Statement]:
    """Who beats the baseline, or else who comes first."""
    statements = []
    for field in selection.headline(rows):
        if not (leader := next((row for row in field if not np.isnan(row["expected"])), None)):
            continue
        at = f" at {terms.budget_of(field)}"
        if np.isnan(leader.columns.get("gap", np.nan)):
            doubt = ", but not clearly" if leader["rank_upper"] > 1 else ""
            claim = f"{names(leader)[0]} scores highest{at}{doubt}"
        else:
            ahead, said = [row for row in field if row["gap_lower"] > 0], []
            for doubt, sure in sorted(grouped_by(ahead, lambda row: hedge(row["p_greater"])).items()):
                whom = wording.some([names(row)[0] for row in sure], 4)
                said.append(f"{whom} {doubt}{'beat' if len(sure) > 1 else 'beats'} {baseline}")
            nobody = f"{'no' if leader.opening else 'No'} configuration clearly beats {baseline}"
            claim = (", and ".join(said) or nobody) + at
        statements.append(stated(leader, claim, f"{leader.claim}. {leader.basis}"))
    return statements


def of_curves(study: Fitted, contests: list[Contest]) -> list[Statement]:
    said = [_falls(study), _disagreement(study)]
    if len(main := [contest for contest in contests if contest.lead.is_mean] or contests) == 1:
        said += [_lead(study, main[0]), _saving(main[0].saving)]  # several go in a table
    return [statement for statement in [*said, _tasks(study), _blind(study)] if statement]


def _falls(study: Fitted) -> Statement | None:
    falling = [row for row in selection.advice(study) if row["trend"] == "falling"]
    if not falling:
        return None
    worst, *others = sorted(falling, key=lambda row: (hedge(row["p_change"]), row["change"]))
    end = terms.budget_of(selection.curves(study)[worst.key][-1:])
    change = cells.bounded(worst, "change", 1)
    support = f"Its {study.measure} changes by {change} points from there to {end}."
    if others:
        support += f" The table also shows a fall for {wording.some([str(row.key) for row in others], 4)}."
    if selection.many_sweeps(study):
        support += f" Among {len(selection.advice(study))} curves, a few such falls arise by chance."
    return stated(worst, f"{names(worst)[0]} {selection.verdict(worst)}", support)


def _disagreement(study: Fitted) -> Statement | None:
    if not (means := [row for row in selection.advice(study) if row.is_mean]):
        return None
    buys = wording.more(terms.spent(study), "buy")
    if apart := [names(row)[0] for row in means if row["disagree"]]:
        claim = f"The benchmarks disagree on what {buys} for {wording.some(list(dict.fromkeys(apart)))}."
        return Statement(claim, "Choose a budget for each benchmark, and not from the mean.")
    claim = f"The benchmarks do not clearly disagree on what {buys}."
    support = "That holds over the budgets that all of them span. The mean weighs them equally."
    return Statement(claim, support)


def _lead(study: Fitted, contest: Contest) -> Statement:
    lead = contest.lead
    (a, b), p = names(lead), lead["p_greater"]
    claim = f"{a} scores highest, but its lead over {b} is not clear"
    if direction(p) > 0:
        claim = f"{a} {hedge(p)}has the best score" if study.graded else f"{a} is {hedge(p)}the most accurate"
    support = f"{'At their best, ' if contest.saving else ''}{lead.claim}. {lead.basis}"
    if 1 < len(contest.at_equal_budgets) <= _LISTED:
        clear = [row for row in contest.at_equal_budgets if direction(row["p_greater"])]
        leading = grouped_by(
            clear, lambda row: f"{a if row['estimate'] > 0 else b} {hedge(row['p_greater'])}leads"
        )
        unit = selection.curves(study)[lead.key][0]["unit"]
        said = [
            f"{who} at {wording.budgets([row['budget_a'] for row in rows], unit)}"
            for who, rows in leading.items()
        ]
        support += f" Given equal budgets, {'; '.join(said) or 'neither clearly leads'}."
    return stated(lead, claim, support)


def _saving(saving: Result | None) -> Statement | None:
    if saving is None:
        return None
    unsure = saving["lower"] > 1 and hedge(saving["p_fewer"])
    return stated(saving, f"Probably, {saving.claim}" if unsure else saving.claim, saving.basis)


def _tasks(study: Fitted) -> Statement | None:
    (column, subgroups), noun = selection.by_subgroup(study), terms.spent(study)
    if not (rows := [row for row in subgroups if selection.sound(row)]):
        return None
    sides = grouped_by(rows, lambda row: direction(row["p_greater"], FIRM))
    helped, hurt = (_by_subgroup(sides.get(side, []), column) for side in (1, -1))
    claim, support = f"No single {column} firmly gains from more {noun}.", []
    if helped:
        several = len({row.key.without(column) for row in rows}) > 1
        claim = f"By {column}, {wording.more(noun, 'help')} on {wording.some(list(helped), _LISTED)}"
        claim += ", for at least one configuration." if several else "."
        each = [f"on {on} for {who}" for on, who in list(helped.items())[:_LISTED]]
        support = [f"The gain is firm {'; '.join(each)}."] if several else []
        steepest = max(sides[1], key=lambda row: row["estimate"])
        gains = results(accuracy.gain, study, str(steepest.key), by=column)
        support += [
            f"It is steepest on {row.labels[-1][1]}. {row.claim}."
            for row in gains
            if row.labels == steepest.labels
        ]
    if hurt:
        support.append(f"There is a firm loss {'; '.join(f'on {on} for {who}' for on, who in hurt.items())}.")
    if rest := [on for on in _by_subgroup(rows, column) if on not in helped | hurt]:
        support.append(f"There is no firm gain on {wording.some(rest, _LISTED)}.")
    return Statement(claim, " ".join(support))


def _by_subgroup(rows: list[Result], column: str) -> dict[str, str]:
    """The configurations in each subgroup, as words. The subgroup with the most comes first."""
    subgroups = grouped_by(rows, lambda row: dict(row.labels)[column])
    ordered = sorted(subgroups, key=lambda on: (-len(subgroups[on]), on))
    return {on: wording.some([str(row.key.without(column)) for row in subgroups[on]], 3) for on in ordered}


def _blind(study: Fitted) -> Statement | None:
    if not (scores := terms.blind(study)):
        return None
    ends = terms.extent(scores.values(), "{:.1%}".format)
    claim = f"With no video at all, the {study.measure} is {ends}."
    return Statement(claim, "The figure shows this blind baseline.")
