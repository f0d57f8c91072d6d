"""What the paper's law says of a study, in plain sentences."""

from collections.abc import Callable, Sequence

import numpy as np

from bayeslaw.analysis.firmness import hedge
from bayeslaw.analysis.result import Result
from bayeslaw.analysis.robustness import REPORTED
from bayeslaw.analysis.trends import slopes, trends
from bayeslaw.core import law, wording
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import cells, selection, terms
from bayeslaw.report.decisions import Statement
from bayeslaw.report.selection import grouped_by, sound


def of_the_law(study: Fitted, alphas: list[Result], distance: float | None) -> list[Statement]:
    swept = selection.swept(study)
    said = _slopes(study, slopes(study, distance, swept))
    said += of_distance(study, "beta", swept) + of_distance(study, "e", swept)
    usable = [row for row in alphas if sound(row) and not row.is_mean]
    if names := [str(row.key) for row in usable if row["method"] == "wls-cell"]:
        claim = f"The intervals for {wording.some(names)} ignore videos, and may be far off."
        why = f"They come from the paper's cell bootstrap: {study[names[0]].sample.unclustered}."
        said.append(Statement(claim, why))
    for why, whom in _whom([row for row in alphas if not sound(row) and str(row.key) in swept], _obstacle):
        said.append(Statement(f"There is no usable α for {whom}.", wording.sentence(why)))
    return said


def example(study: Fitted, alphas: list[Result]) -> str:
    """One configuration's α turned into points."""
    if not (row := max(filter(sound, alphas), key=lambda row: abs(row["estimate"]), default=None)):
        return ""
    after = law.expit(np.array(row["estimate"]))
    return (
        f"For example, {row.key}’s α of {cells.number(row['estimate'])} would take its {study.measure} "
        f"from 50% to {after:.0%} with ten times the {terms.spent(study)}."
    )


def _whom(rows: Sequence[Result], verdict: Callable[[Result], str]) -> list[tuple[str, str]]:
    """Each verdict, with the names that have it."""
    alike = grouped_by(rows, verdict)
    return [(said, wording.some([str(row.key) for row in have], 4)) for said, have in alike.items()]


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
    (a, b), buys = gap.keys, wording.more(noun, "buy")
    if gap["lower"] > 0:
        claim = f"{a} {hedge(gap['p_greater'])}gains more from {noun} than {b}."
    elif len(gaps) > 1:
        claim = f"No two configurations clearly differ in what {buys}."
    else:
        claim = f"{a} and {b} do not clearly differ in what {buys}."
    support = f"At the {gap['budgets']} that they share, the" if gap["budgets"] else "The"
    support += f" α of {a} less that of {b} is {cells.bounded(gap)}"
    bounded = 0 < gap["ratio_lower"] <= gap["ratio_upper"] < np.inf
    support += f", and their ratio is {cells.bounded(gap, 'ratio')}." if bounded else "."
    if len(gaps) > 1:
        differ = sum(row["lower"] > 0 for row in gaps)
        support += f" That is the clearest gap. {differ} of the {len(gaps)} pairs differ,"
        support += " by intervals that are widened to hold for all pairs at once."
    return [Statement(claim, support, cells.cautions(gap)), *_robustness(variants)]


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
