"""What the report and the terminal state: who leads, who needs less, and what the paper's law says."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from bayeslaw.analysis import accuracy
from bayeslaw.analysis.firmness import FIRM, direction, hedge, trends
from bayeslaw.analysis.leaders import Contest
from bayeslaw.analysis.result import Result, results
from bayeslaw.analysis.robustness import REPORTED
from bayeslaw.core import wording
from bayeslaw.core.notes import Note
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import cells, selection, terms
from bayeslaw.report.selection import grouped_by, sound

_LISTED = 8  # budgets or subgroups: more cannot be listed in a sentence


@dataclass(frozen=True)
class Statement:
    """A claim, the numbers behind it and the cautions that bear on it."""

    claim: str
    support: str
    cautions: tuple[Note, ...] = ()


def _stated(row: Result, headline: str, more: str = "") -> Statement:
    """A headline over the result's own words."""
    return Statement(f"{row.opening}{headline}.", f"{row.claim}. {row.basis}{more}", cells.cautions(row))


def _names(row: Result) -> list[str]:
    """For a sentence that opens with the benchmark and subgroup."""
    return [str(key.without(*dict(row.labels))) for key in row.keys]


def _whom(rows: Sequence[Result], verdict: Callable[[Result], str]) -> list[tuple[str, str]]:
    """Each verdict, with the names that have it."""
    alike = grouped_by(rows, verdict)
    return [(said, wording.some([str(row.key) for row in have], 4)) for said, have in alike.items()]


def of_standings(rows: list[Result], baseline: str | None) -> list[Statement]:
    """Who beats the baseline, or else who comes first."""
    statements = []
    for field in selection.headline(rows):
        if not (leader := next((row for row in field if not np.isnan(row["expected"])), None)):
            continue
        at = f" at {terms.budget_of(field)}"
        if np.isnan(leader.columns.get("gap", np.nan)):
            doubt = ", but not clearly" if leader["rank_upper"] > 1 else ""
            claim = f"{_names(leader)[0]} scores highest{at}{doubt}"
        else:
            ahead, said = [row for row in field if row["gap_lower"] > 0], []
            for doubt, sure in sorted(grouped_by(ahead, lambda row: hedge(row["p_greater"])).items()):
                whom = wording.some([_names(row)[0] for row in sure], 4)
                said.append(f"{whom} {doubt}{'beat' if len(sure) > 1 else 'beats'} {baseline}")
            nobody = f"{'no' if leader.opening else 'No'} configuration clearly beats {baseline}"
            claim = (", and ".join(said) or nobody) + at
        statements.append(_stated(leader, claim))
    return statements


def of_curves(study: Fitted, contests: list[Contest]) -> list[Statement]:
    said = [_falls(study), _disagreement(study)]
    if len(main := [contest for contest in contests if contest.lead.is_mean] or contests) == 1:
        said += [_lead(study, main[0]), _saving(main[0].saving)]  # several go in a table
    return [statement for statement in [*said, _tasks(study)] if statement]


def _falls(study: Fitted) -> Statement | None:
    falling = [row for row in selection.advice(study) if row["trend"] == "falling"]
    if not falling:
        return None
    worst, *others = sorted(falling, key=lambda row: (hedge(row["p_change"]), row["change"]))
    also = wording.some([str(row.key) for row in others], 4)
    more = also and f" The table also shows a fall for {also}."
    if selection.many_sweeps(study):
        more += f" Among {len(selection.advice(study))} curves, a few such falls arise by chance."
    return _stated(worst, f"{_names(worst)[0]} {selection.verdict(worst)}", more)


def _disagreement(study: Fitted) -> Statement | None:
    if not (means := [row for row in selection.advice(study) if row.is_mean]):
        return None
    buys = wording.more(terms.spent(study), "buy")
    if apart := [_names(row)[0] for row in means if row["disagree"]]:
        claim = f"The benchmarks disagree on what {buys} for {wording.some(list(dict.fromkeys(apart)))}."
        return Statement(claim, "Choose a budget for each benchmark, and not from the mean.")
    claim = f"The benchmarks do not clearly disagree on what {buys}."
    support = "That holds over the budgets that all of them span. The mean weighs them equally."
    return Statement(claim, support)


def _lead(study: Fitted, contest: Contest) -> Statement:
    lead = contest.lead
    (a, b), p = _names(lead), lead["p_greater"]
    claim = f"{a} scores highest, but its lead over {b} is not clear"
    if direction(p) > 0:
        claim = f"{a} {hedge(p)}has the best score" if study.graded else f"{a} is {hedge(p)}the most accurate"
    more = " Each is at its best budget." if contest.saving else ""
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
        more += f" Given equal budgets, {'; '.join(said) or 'neither clearly leads'}."
    return _stated(lead, claim, more)


def _saving(saving: Result | None) -> Statement | None:
    if saving is None:
        return None
    unsure = saving["lower"] > 1 and hedge(saving["p_fewer"])
    claim = f"{saving.opening}{'Probably, ' if unsure else ''}{saving.claim}."
    return Statement(claim, saving.basis, cells.cautions(saving))


def _tasks(study: Fitted) -> Statement | None:
    (column, subgroups), noun = selection.by_subgroup(study), terms.spent(study)
    if not (rows := [row for row in subgroups if sound(row)]):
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


def of_the_law(study: Fitted, alphas: list[Result], distance: float | None) -> list[Statement]:
    swept = selection.swept(study)
    said = _slopes(study, trends(study, "alpha", swept, distance))
    said += of_distance(study, "beta", swept) + of_distance(study, "e", swept)
    usable = [row for row in alphas if sound(row) and not row.is_mean]
    if names := [str(row.key) for row in usable if row["method"] == "wls-cell"]:
        claim = f"The intervals for {wording.some(names)} ignore videos, and may be far off."
        why = f"They come from the paper's cell bootstrap: {study[names[0]].sample.unclustered}."
        said.append(Statement(claim, why))
    for why, whom in _whom([row for row in alphas if not sound(row) and str(row.key) in swept], _obstacle):
        said.append(Statement(f"There is no usable α for {whom}.", wording.sentence(why)))
    return said


def _obstacle(row: Result) -> str:
    return wording.notes(*(note.message for note in row.notes if note.level != "warn"))


def _allowing(rows: Sequence[Result]) -> str:
    return f" This allows for there being {len(rows)} configurations." if rows[0]["rare"] else ""


def _slopes(study: Fitted, alphas: list[Result]) -> list[Statement]:
    if not (rows := [row for row in alphas if sound(row) and not row.is_mean]):
        return []
    noun, where = terms.spent(study), ""
    if len(places := {row["distance"] for row in rows}) == 1 and "e" in study[str(rows[0].key)].form.terms:
        where = " at a distance of " if terms.axis(study) == "distance" else " on videos of "
        where += f"{wording.amount(places.pop(), 4)} s"
        where += " (extrapolated)" if any(row["extrapolated"] for row in rows) else ""

    def verb(row: Result) -> str:
        if not (side := row["side"]):
            return wording.by_number(noun, "do not clearly help", "does not clearly help")
        return hedge(row["p_greater"]) + ("help" if side > 0 else "hurt") + wording.by_number(noun, "", "s")

    rows.sort(key=lambda row: (not row["side"], -row["p_greater"]))
    first, *others = (f"{said} {names}" for said, names in _whom(rows, verb))
    support = [f"{wording.by_number(noun, 'They', 'It')} {phrase}." for phrase in others]
    rising = {row.key for row in rows if row["estimate"] > 0}
    falls = [row.key for row in selection.advice(study) if row["trend"] == "falling"]
    if hidden := wording.some([str(key) for key in falls if key in rising], 4):
        support.append(f"The line is an average over budgets, and hides the fall of {hidden}.")
    if apart := [str(row.key) for row in alphas if row.is_mean and row["disagree"]]:
        support.append(f"The benchmarks disagree behind {wording.some(apart)}.")
    return [Statement(f"Along that line, more {noun} {first}{where}.", " ".join(support) + _allowing(rows))]


def of_distance(study: Fitted, term: str, configs: Sequence[str]) -> list[Statement]:
    """How accuracy ("beta"), or what the budget buys ("e"), changes with distance."""
    if not (rows := [row for row in trends(study, term, configs) if not row.is_mean]):
        return []
    axis = terms.axis(study)
    subject, verbs = study.measure.capitalize(), ("falls", "rises")
    meaning = f"The change in log-odds for ten times the {axis}"
    if term == "e":
        subject, verbs = f"What {wording.more(terms.spent(study), 'buy')}", ("fades", "grows")
        meaning = f"e, the change in α for ten times the {axis},"
    elif any("delta" in study[name].form.terms for name in configs):
        axis += " on videos of equal length"
    axis += " within tasks" if any(row["adjusted"] for row in rows) else ""
    rows.sort(key=lambda row: row["estimate"])
    clear = [row for row in rows if row["side"]]
    clear.sort(key=lambda row: (hedge(row["p_greater"]), -abs(row["estimate"])))
    if not clear:
        ends = dict.fromkeys(str(cells.bounded(row)) for row in (rows[0], rows[-1]))
        support = f"{meaning} {'runs from' if len(ends) > 1 else 'is'} {' to '.join(ends)}.{_allowing(rows)}"
        return [Statement(f"{subject} does not clearly change with {axis}.", support)]
    (verb, names), *others = _whom(clear, lambda row: hedge(row["p_greater"]) + verbs[row["side"] > 0])
    support = f"{meaning} is {cells.bounded(clear[0])} for {clear[0].key}."
    support += "".join(f" It {said} for {whom}." for said, whom in others)
    support += " It is not clear for the rest." if len(clear) < len(rows) else ""
    support += _allowing(rows)
    return [Statement(f"{subject} {verb} with {axis} for {names}.", support, clear[0].cautions)]


def of_pairs(study: Fitted, gaps: list[Result], variants: list[Result]) -> list[Statement]:
    """`gaps` are the `clearest`, and `variants` one of them under other analyses."""
    if not gaps:
        return []
    gap, noun = gaps[0], terms.spent(study)
    (a, b), buys = _names(gap), wording.more(noun, "buy")
    claim, more = f"{a} and {b} do not clearly differ in what {buys}", ""
    if len(gaps) > 1:
        more = (
            f" It is the clearest gap; {sum(row['lower'] > 0 for row in gaps)} of {len(gaps)} pairs differ."
        )
    if gap["lower"] > 0:
        claim = f"{a} {hedge(gap['p_greater'])}gains more from {noun} than {b}"
    elif more:  # which holds in every benchmark, so it takes no opening
        return [Statement(f"No two configurations clearly differ in what {buys}.", gap.sentence + more)]
    return [_stated(gap, claim, more), *_robustness(variants)]


def _robustness(variants: list[Result]) -> list[Statement]:
    if not (others := [row for row in variants if row["variant"] != REPORTED and sound(row)]):
        return []
    lost = sorted((row for row in others if row["lower"] <= 0), key=lambda row: row["estimate"])
    a, b = others[0].keys
    kept = len(others) - len(lost)
    claim = f"The gap between {a} and {b} stays clear in {kept} of {len(others)} other analyses."
    if said := [f"{cells.bounded(row)} for “{row['variant']}”" for row in lost]:
        return [Statement(claim, f"It is {wording.some(said, 4)}.")]
    how = "They leave out each budget or task in turn, or change the law or its estimator."
    return [Statement(claim, how)]
