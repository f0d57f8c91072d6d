"""A study at a glance, and the answers to its questions, as text for a terminal."""

from collections.abc import Sequence
from dataclasses import replace
from html import escape
from itertools import groupby
from operator import itemgetter

import numpy as np

from bayeslaw.analysis import checks, scope
from bayeslaw.analysis import summary as law
from bayeslaw.analysis.result import Result, results
from bayeslaw.core import wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import METHOD_NAMES
from bayeslaw.core.key import Key
from bayeslaw.core.table import Cell, Table, wrapped
from bayeslaw.design.regressions import Floor
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View
from bayeslaw.report import cells, decisions, page_tables, selection, standings, terms
from bayeslaw.report.selection import grouped_by

Part = Table | str
Line = Sequence[object]

_ROOMY = 8  # with more configurations, e would not fit a screen
_BUDGETS = 10  # more columns of accuracy would not fit across it
_ALIKE = 3  # of more notes of one kind, one stands for all
_HEADINGS = METHOD_NAMES | {"wls-video": "video bootstrap", "wls-cell": "the paper's method"}
_ALPHA = "α is the gain in log-odds from ten times the budget."


def text(parts: Sequence[Part]) -> str:
    printed = [
        "\n".join(map(wrapped, part.splitlines())) if isinstance(part, str) else repr(part) for part in parts
    ]
    return "\n\n".join(filter(None, printed))


def html(parts: Sequence[Part]) -> str:
    body = "".join(
        "".join(f"<p>{escape(line)}</p>" for line in part.splitlines())
        if isinstance(part, str)
        else part._repr_html_()
        for part in parts
    )
    return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def summary(
    study: Fitted,
    distances: Numbers | None = None,
    adjust: Names | None = None,
    floor: Floor | None = None,
    baseline: str | None = None,
) -> list[Part]:
    """What `bayeslaw fit` prints."""
    table, names = study.results.table, selection.plain_names(study, study)
    questions = wording.questions(named if len(named := table[table["video"] != ""]) else table)
    title = f"{'Simulated study' if study.results.simulated else 'Study'} of {len(names)} configuration"
    title += f"{'s' * (len(names) > 1)}{terms.on_benchmarks(study)}: {questions} (seed {study.settings.seed})"
    parts: list[Part] = [title]
    places = None if np.isnan(study.distance) else selection.distances(distances)
    if rows := selection.standings(study, baseline):
        parts += leaderboard(
            study, rows, baseline, terms.LEVEL, selection.foremost(study, baseline, selection.MANY)
        )
    if selection.crowded(study):
        rest = (
            f"These are {selection.MANY} of the {len(names)}. `bayeslaw leaderboard` and the report have all"
        )
        return [
            *parts,
            f"{rest}, and `bayeslaw best` the budget to give each." if selection.swept(study) else f"{rest}.",
            _notes(study),
        ]
    curves = list(selection.curves(study).values())
    if selection.swept(study) or not rows or any(np.isnan(row["estimate"]) for row in rows):
        parts += [
            _curves(study, alike) for alike in grouped_by(curves, lambda curve: curve[0]["unit"]).values()
        ]
    if selection.swept(study):
        parts.append(_slopes(study, places, adjust, floor))
    elif by_distance := page_tables.by_distance(study, study.configs, places):
        parts.append(by_distance)
    return [*parts, _notes(study)]


def _placed(study: Fitted, key: Key) -> tuple[str, str]:
    """The subgroup that a configuration's line stands under, or "", and its name there."""
    if study.by is None or len(study) <= _ROOMY:
        return "", str(key)
    return f"{study.by} {key.label(study.by)}", str(key.without(study.by))


def _under_headings(lines: Sequence[tuple[str, Line]]) -> list[Line]:
    rows: list[Line] = []
    for heading, part in grouped_by(lines, itemgetter(0)).items():
        rows += [[heading]] if heading else []
        rows += [[f"  {line[0]}" if heading else line[0], *line[1:]] for _, line in part]
    return rows


def _curves(study: Fitted, curves: list[list[Result]]) -> Table:
    """Accuracy by budget, for curves in one unit."""
    unit, blind, advice = (
        curves[0][0]["unit"],
        terms.blind(study),
        {row.key: row for row in selection.advice(study)},
    )
    runs = [row for curve in curves for row in curve]
    budgets = sorted({row["budget"] for row in runs if not np.isnan(row["budget"])})
    header = list(dict.fromkeys(map(wording.amount, budgets)))
    name = f"{study.measure.capitalize()} (%) by {'the share of frames' if unit == 'fraction' else unit}"
    if len(header) > _BUDGETS:
        header, name = ["least", "given", "greatest"], f"{name}, at three of the budgets"
    header = ["blind"] * any(str(row.key) in blind for row in runs) + header
    lines: list[tuple[str, Line]] = []
    for curve in curves:
        key = curve[0].key
        (heading, label), advised = _placed(study, key), advice.get(key)
        at = {wording.amount(row["budget"]): row for row in curve}
        at |= {"least": curve[0], "given": advised or curve[0], "greatest": curve[-1]}
        scores: dict[str, Cell | str] = {
            column: replace(cells.percent(row), interval="") for column, row in at.items()
        }
        scores["blind"] = cells.number(100 * blind[str(key)], 1) if str(key) in blind else ""
        top = ["", ""]
        if advised:
            top = [
                wording.amount(advised["budget"]) if advised["recommended"] else "n/a",
                selection.verdict(advised),
            ]
        lines.append((heading, [label, *(scores.get(column, "") for column in header), *top]))
        if cells.why_plain(study, curve):
            plain = [cells.plain(at[column]) if column in at else Cell("") for column in header]
            lines.append((heading, ["  plain mean", *(cell.text for cell in plain), "", ""]))
            lines.append((heading, ["  questions", *(cell.interval for cell in plain), "", ""]))
    give = "Give: the cheapest budget likely to be within one point of the best." if advice else ""
    header = ["", *header, *(["give", "at the top"] if advice else ["", ""])]
    remarks = [give, cells.why_plain(study, runs), *cells.remarks(runs)]
    return Table(header, _under_headings(lines), f"l{'r' * (len(header) - 2)}l", name=name, remarks=remarks)


def _slopes(
    study: Fitted, distances: selection.Distances, adjust: Names | None, floor: Floor | None
) -> Table:
    """α and e by the default method, with the posterior and the paper's beside it."""
    methods = list(
        dict.fromkeys([study.methods[-1], *(name for name in page_tables.BESIDE if name in study.methods)])
    )
    laws = results(
        law.summary,
        study,
        distances,
        config=selection.swept(study),
        adjust=adjust,
        floor=floor,
        method=methods,
    )
    columns = []
    for rows in grouped_by(laws, itemgetter("method")).values():
        alphas = [row for row in rows if row["quantity"] == "alpha"] if distances else selection.middle(rows)
        columns.append(alphas + [row for row in rows if row["quantity"] == "e" and len(study) <= _ROOMY])
    lines: list[tuple[str, Line]] = []
    shown: list[Result] = []
    for line in zip(*columns, strict=True):
        row = line[0]
        if row["quantity"] == "alpha" or any(not np.isnan(one["estimate"]) for one in line):
            quantity = terms.alpha_name(row["distance"]) if row["quantity"] == "alpha" else "e"
            subgroup, label = _placed(study, row.key)
            lines.append((", ".join(filter(None, [quantity, subgroup])), [label, *map(cells.estimate, line)]))
            shown += line
    taken = (
        View.of(study[selection.swept(study)[0]])
        .through(**scope.lens(study.results.table, adjust, floor))
        .taken
    )
    name = f"α, the gain in log-odds from ten times the {terms.spent(study)}{taken}"
    if any(row["quantity"] == "e" for row in shown):
        name += f"; e, its change for ten times the {terms.axis(study)}"
    legend = [
        *cells.legend(shown),
        "Quote the first column. The paper is “How Well Can Your Video Model Remember?”.",
    ]
    header = ["", *(_HEADINGS[method] for method in methods)]
    return Table(
        header,
        _under_headings(lines),
        name=name,
        remarks=[" ".join(filter(None, legend)), *cells.remarks(shown)],
    )


def _notes(study: Fitted) -> str:
    """What reading and the design had to say."""
    lines = []
    for alike in terms.findings(study):
        for note, whom in alike if len(alike) <= _ALIKE else alike[:1]:
            lines.append(
                f"- {whom and f'{whom}: '}{'' if note.level == 'note' else 'warning: '}{note.message}"
            )
        if len(alike) > _ALIKE:
            lines[-1] += f" (and {len(alike) - 1} more like it, which `bayeslaw inspect` lists)"
    others = [(name, score) for name, score in terms.blind(study).items() if name not in study.fits]
    return "\n".join(lines + [f"- {name} scores {score:.1%} blind, with no video" for name, score in others])


def verdicts(study: Fitted) -> str:
    """How the checks went, in a line or two. Failures are named."""
    table = checks.table(study)
    said = [f"{(table['status'] == 'pass').sum()} of {len(table)} checks pass."]
    for check, rows in table[table["status"] == "fail"].groupby("check", sort=False):
        said.append(f"“{check}” FAILS for {wording.some(rows['config'].tolist(), 4)}.")
    if len(warned := table.loc[table["status"] == "warn", "check"].value_counts()):
        some = wording.some([f"{check} ({times})" for check, times in warned.items()], 4)
        said.append(f"The report explains the warnings: {some}.")
    return wrapped(" ".join(said))


def leaderboard(
    study: Fitted, rows: list[Result], baseline: str | None, level: float, only: Sequence[str] = ()
) -> list[Part]:
    """The verdict and then the table, with all configurations or `only` some."""
    said = [f"{statement.claim} {statement.support}" for statement in decisions.of_standings(rows, baseline)]
    return [
        "\n".join(said),
        standings.table(study, [row for row in rows if not only or row.key.name in only], baseline, level),
    ]


def sentences(study: Fitted, rows: Sequence[Result]) -> str:
    """A line for each claim. What several in a row rest on, and any caution, is said once, after the last."""
    lines: list[str] = []
    for ending, alike in groupby((row for row in rows if row.claim), lambda row: (row.basis, row.caution)):
        lines += dict.fromkeys(
            f"{'Simulated: ' * study.results.simulated}{row.opening}{row.claim}." for row in alike
        )
        lines[-1] = " ".join(filter(None, [lines[-1], *ending]))
    return "\n".join(lines)


def best(study: Fitted, rows: list[Result], within: float) -> list[Part]:
    """The advice, then the numbers for each budget."""
    parts: list[Part] = []
    for curve in grouped_by(rows, lambda row: (row.keys, row.labels, str(row["distance"]))).values():
        unit, why_plain = curve[0]["unit"], cells.why_plain(study, curve)
        header = ["budget" if unit == "fraction" else unit, f"{study.measure} (%)"]
        header += [*([cells.PLAIN.lower()] if why_plain else []), "P(best)", "P(within)", ""]
        lines = [
            [wording.amount(row["budget"], 4), cells.bounded(row, "estimate", 1, 100)]
            + ([cells.plain(row)] if why_plain else [])
            + [
                cells.chance(row["p_best"]),
                cells.chance(row["p_within"]),
                "recommended" if row["recommended"] else "",
            ]
            for row in curve
        ]
        parts.append(Table(header, lines, "r", name=sentences(study, curve), remarks=cells.remarks(curve)))
    legend = "P(best) is the probability that a budget scores highest, and P(within) that it is at "
    return [
        *parts,
        f"{legend}most {100 * within:g} {'point' if within == 0.01 else 'points'} below the best.",
    ]


def comparison(study: Fitted, rows: list[Result]) -> list[Part]:
    """The trusted method's sentences, and where there are several methods, each one's numbers."""
    parts: list[Part] = []
    for place in grouped_by(rows, lambda row: (row.labels, str(row["distance"]))).values():
        parts.append(sentences(study, [row for row in place if row["method"] == place[0]["method"]]))
        if known := [pair for pair in selection.contrasts(place) if not np.isnan(pair[0]["estimate"])]:
            lines = [
                [METHOD_NAMES[gap["method"]], *cells.contrast(replace(gap, notes=()), ratio)]
                for gap, ratio in known
            ]
            # The sentences have the first method's cautions.
            notes = [
                replace(
                    gap,
                    keys=(Key(METHOD_NAMES[gap["method"]]),),
                    notes=tuple(
                        replace(n, level="note", config="") for n in gap.notes if n not in place[0].cautions
                    ),
                )
                for gap, _ in selection.contrasts(place)
            ]
            parts.append(Table(["", *cells.CONTRAST], lines, remarks=cells.remarks(notes)))
    if any(isinstance(part, Table) for part in parts):
        a, b = decisions.names(rows[0])
        parts.append(f"A is {a} and B is {b}. Quote the first method. {_ALPHA}")
    return parts


def pairs(study: Fitted, rows: list[Result], level: float, *, simultaneous: bool) -> Table:
    """The gap of each pair, by the method that comes first."""
    by_pair = grouped_by(
        (row for row in rows if row["quantity"] != "ratio"),
        lambda row: (row.keys, row.labels, str(row["distance"])),
    )
    gaps = [methods[0] for methods in by_pair.values()]
    of, chances = gaps[0].columns.get("of"), {"p_greater": "P(A > B)", "p_equivalent": "P(equivalent)"}
    chances = {column: heading for column, heading in chances.items() if column in gaps[0].columns}
    lines: list[tuple[str, Line]] = [
        (
            f"{row.opening}{wording.at_distance(row['distance']).strip()}".removesuffix(": "),
            [*decisions.names(row), cells.estimate(row) if of else cells.percent(row)]
            + [cells.chance(row[column]) for column in chances]
            + [f"at {row['budgets']}" if row.columns.get("budgets") else ""],
        )
        for row in gaps
    ]
    name = f"The gap in points of {study.measure},"
    if of:
        name = f"The gap in {wording.symbol(of)}, on the questions and budgets that each pair shares,"
    name += f" with {wording.percent(level)} intervals"
    name += " that hold jointly. Each probability is for its own pair alone." if simultaneous else "."
    beyond = "*Extrapolated: outside the data." if any(row["extrapolated"] for row in gaps) else ""
    header, remarks = (
        ["A", "B", cells.CONTRAST[0], *chances.values(), ""],
        [_ALPHA if of else "", beyond, *cells.remarks(gaps)],
    )
    align = f"llr{'r' * len(chances)}l"
    return Table(
        header, _under_headings(lines), align, name=name, remarks=remarks, simulated=study.results.simulated
    )
