"""A study at a glance, and the answers to its questions, as text for a terminal."""

from collections.abc import Sequence
from dataclasses import replace
from html import escape
from itertools import groupby

import numpy as np

from bayeslaw.analysis import checks, scope
from bayeslaw.analysis.firmness import hedge
from bayeslaw.analysis.result import Result
from bayeslaw.core import wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.table import Cell, Table, wrapped
from bayeslaw.design.regressions import Floor
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View
from bayeslaw.report import cells, findings, layouts, selection, terms
from bayeslaw.report.cells import CONFIG, tabled
from bayeslaw.report.selection import MANY, grouped_by

Part = Table | str

_ROOMY = 8  # with more configurations, e and the verdicts in full would not fit a screen
_BUDGETS = 10  # more columns of accuracy would not fit across it
_WITH_THE_LAW = ("incomplete grid", "uneven repeats")  # its table has these notes


def text(parts: Sequence[Part]) -> str:
    """A note that several tables share stands under the first."""
    blocks, said = [], set()
    for part in parts:
        if isinstance(part, str):
            blocks.append("\n".join(map(wrapped, part.splitlines())))
        else:
            notes = [wrapped(note) for note in part.notes if note not in said]
            blocks.append("\n".join([wrapped(part.title), *part.lines(), *notes]))
            said.update(part.notes)
    return "\n\n".join(filter(None, blocks))


def html(parts: Sequence[Part]) -> str:
    style = 'class="tex2jax_ignore mathjax_ignore" style="white-space: pre-line"'
    return "".join(
        f"<p {style}>{escape(part)}</p>" if isinstance(part, str) else part._repr_html_() for part in parts
    )


def summary(
    study: Fitted,
    distances: Numbers | None = None,
    adjust: Names | None = None,
    floor: Floor | None = None,
    baseline: str | None = None,
) -> list[Part]:
    """What `bayeslaw fit` prints."""
    places, swept = selection.distances(study, distances), selection.swept(study)
    kind = "Simulated study" if study.results.simulated else "Study"
    parts: list[Part] = [f"{kind} of {terms.contents(study)} (seed {study.settings.seed})"]
    first = selection.foremost(study, baseline, MANY)
    if rows := selection.standings(study, baseline):
        table = layouts.standings(study, [row for row in rows if row.key.name in first], baseline)
        parts += [verdict(rows, baseline), table]
    if rows and selection.crowded(study):
        unranked = len({row.key.name for row in rows if np.isnan(row["estimate"])})
        parts.append(f"Only {MANY} are shown. The report and `bayeslaw leaderboard` have them all.")
        parts += [f"{unranked} were not run at this budget, and have no rank."] if unranked else []
    elif swept or not all(map(selection.sound, rows)) or not rows:
        by_unit = grouped_by(selection.curves(study).values(), lambda curve: curve[0]["unit"])
        parts += [_curves(study, curves) for curves in by_unit.values()]
        parts += _laws(study, places, adjust, floor) if swept else []
    if unswept := selection.by_distance_alone(study):
        shown = [name for name in unswept if study.keys[name].name in first][:_ROOMY] or unswept[:_ROOMY]
        parts.append(layouts.by_distance(study, shown, places))
    said = " ".join(note for part in parts if isinstance(part, Table) for note in part.notes)
    return [*parts, _notes(study, said)]


def _curves(study: Fitted, curves: list[list[Result]]) -> Table:
    """Accuracy by budget, for curves in one unit."""
    runs = [run for curve in curves for run in curve]
    advice = {row.key: row for row in selection.advice(study)}
    budgets = dict.fromkeys(wording.amount(at) for at in sorted({run["budget"] for run in runs}))
    lines: list[dict[str, object]] = []
    for curve in curves:
        key, by_budget = curve[0].key, {wording.amount(run["budget"]): run for run in curve}
        at = {budget: by_budget.get(budget) for budget in budgets}
        advised, blind = advice.get(key), terms.blind(study).get(str(key))
        if len(budgets) > _BUDGETS:
            at = {"least": curve[0], "given": advised, "greatest": curve[-1]}
        line: dict[str, object] = {CONFIG: key, "blind": blind is not None and cells.number(100 * blind, 1)}
        line |= {budget: run and replace(cells.percent(run), interval="") for budget, run in at.items()}
        line["give it"] = advised and advised["recommended"] and Cell(wording.amount(advised["budget"]))
        line["at the top"] = advised and selection.verdict(advised)
        if advised and len(curves) > _ROOMY:
            trend = advised["trend"]
            line["at the top"] = trend != "unclear" and hedge(advised["p_change"]) + trend
        lines.append(line)
        if any((plain := {budget: run and cells.plain(run) for budget, run in at.items()}).values()):
            lines.append({CONFIG: "  plain mean", **plain})
    unit = runs[0]["unit"]
    name = f"{study.measure.capitalize()} (%) by {'the share of frames' if unit == 'fraction' else unit}"
    return tabled(study, name, lines, runs, layouts.GIVE if advice else "")


def _laws(
    study: Fitted, distances: selection.Distances, adjust: Names | None, floor: Floor | None
) -> list[Table]:
    """α at each distance, and then e."""
    rows = selection.side_by_side(study, distances, adjust, floor)
    view = View.of(study[selection.swept(study)[0]])
    taken = view.through(**scope.lens(study.results.table, adjust, floor)).taken
    alphas = [[row for row in rows if row["distance"] == at] for at in distances or ()]
    tables = []
    for part in alphas or [selection.middle(rows)]:
        heading, where = terms.alpha_heading(part)
        name = f"{heading}, the gain in log-odds from ten times the {terms.spent(study)}{taken}"
        tables.append(layouts.by_method(study, name, part, where, f"The paper is “{terms.PAPER}”."))
    changes = [row for row in rows if row["quantity"] == "e"]
    if len(study) <= _ROOMY and any(map(selection.sound, changes)):
        name = f"e, the change in α for ten times the {terms.axis(study)}"
        tables.append(layouts.by_method(study, name, changes))
    return tables


def _notes(study: Fitted, said: str) -> str:
    """What reading and the design had to say, other than what the tables have `said`."""
    lines = []
    for notes, more in terms.findings(study):
        if notes[0][0].kind in _WITH_THE_LAW or all(note.message in said for note, _ in notes + more):
            continue
        lines += [
            f"- {whom}: {'' if note.level == 'note' else 'warning: '}{note.message}" for note, whom in notes
        ]
        lines[-1] += f" (and {len(more)} more like it, which `bayeslaw inspect` lists)" if more else ""
    return "\n".join(lines)


def checked(study: Fitted) -> str:
    """How the checks went, in a line or two. Failures are named."""
    table = checks.table(study)
    said = [f"{(table['status'] == 'pass').sum()} of {len(table)} checks pass."]
    for check, rows in table[table["status"] == "fail"].groupby("check", sort=False):
        said.append(f"“{check}” FAILS for {wording.some(rows['config'].tolist(), 4)}.")
    if len(warned := table.loc[table["status"] == "warn", "check"].value_counts()):
        some = wording.some([f"{check} ({times})" for check, times in warned.items()], 4)
        said.append(f"The report explains the warnings: {some}.")
    return wrapped(" ".join(said))


def verdict(rows: list[Result], baseline: str | None) -> str:
    """What a leaderboard comes to."""
    return "\n".join(f"{said.claim} {said.support}" for said in findings.of_standings(rows, baseline))


def sentences(study: Fitted, rows: Sequence[Result]) -> str:
    """A line for each claim. What several in a row rest on, and any caution, is said once, after the last."""
    lines: list[str] = []
    simulated = "Simulated: " if study.results.simulated else ""
    for ending, alike in groupby(rows, lambda row: (row.basis, row.caution)):
        lines += dict.fromkeys(f"{simulated}{row.opening}{row.claim}." for row in alike)
        lines[-1] = " ".join(filter(None, [lines[-1], *ending]))
    return "\n".join(lines)


def best(study: Fitted, rows: list[Result], within: float, level: float) -> list[Part]:
    """The advice, then the numbers for each budget."""
    legend = "P(best) is the probability that a budget scores highest, and P(within) that it is at most "
    legend += f"{100 * within:g} {'point' if within == 0.01 else 'points'} below the best."
    parts: list[Part] = []
    for curve in grouped_by(rows, lambda row: (row.keys, row.labels, str(row["distance"]))).values():
        lines = [
            {
                "Budget": Cell(terms.budget_of([row])),
                f"{study.measure.capitalize()} (%)": cells.percent(row),
                cells.PLAIN: cells.plain(row),
                "P(best)": cells.chance(row["p_best"]),
                "P(within)": cells.chance(row["p_within"]),
                "": row["recommended"] and "recommended",
            }
            for row in curve
        ]
        table = tabled(study, str(terms.keys(curve[0])[0]), lines, curve, legend, level=level)
        parts += [sentences(study, curve), table]
    return parts
