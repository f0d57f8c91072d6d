"""A study at a glance, in a terminal or a notebook."""

from collections.abc import Sequence
from html import escape

import numpy as np
import pandas as pd

from bayeslaw.analysis import checks, scope, summary
from bayeslaw.analysis.quantities import obstacle
from bayeslaw.core import wording
from bayeslaw.core.arguments import Names
from bayeslaw.core.table import Table, wrapped
from bayeslaw.core.wording import count, printable
from bayeslaw.design.regressions import Floor
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View
from bayeslaw.report import marks, shown
from bayeslaw.report.advice import Advice, advice

_ROOMY = 8  # with more configurations, two tables would not fit a screen, so they share one
_BUDGETS = 10  # more columns of accuracy would not fit across it
_PAPER = "wls-cell"
_HEADINGS = {"hierarchical": "hierarchical", "wls-video": "video bootstrap", _PAPER: "the paper's method"}


def Block(heading: str, rows: Sequence[Sequence[str]], align: str) -> Table:
    return Table(rows[0], rows[1:], align, name=heading)


def text(
    study: Fitted,
    distances: Sequence[float] | None = None,
    adjust: Names | None = None,
    floor: Floor | None = None,
) -> str:
    blocks, notes = _contents(study, distances, adjust, floor)
    parts = [wrapped(_title(study)), *(repr(b) for b in blocks)]
    return printable("\n\n".join([*parts, "\n".join(map(wrapped, notes))]))


def html(study: Fitted) -> str:
    blocks, notes = _contents(study, None, None, None)
    parts = [f"<p><b>{escape(_title(study))}</b></p>"]
    parts += [block._repr_html_() for block in blocks]
    parts += [f"<p><small>{escape(note)}</small></p>" for note in notes]
    # These classes keep a notebook from typesetting the dollars in a user's text.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def verdicts(study: Fitted) -> str:
    """How the checks went, in a line or two. Failures are named."""
    table = checks.table(study)
    said = [f"{(table['status'] == 'pass').sum()} of {len(table)} checks pass."]
    for check, rows in table[table["status"] == "fail"].groupby("check", sort=False):
        said.append(f"“{check}” FAILS for {shown.some(rows['config'].tolist(), 4)}.")
    if len(warned := table.loc[table["status"] == "warn", "check"].value_counts()):
        some = shown.some([f"{check} ({times})" for check, times in warned.items()], 4)
        said.append(f"The report explains the warnings: {some}.")
    return printable(wrapped(" ".join(said)))


def _title(study: Fitted) -> str:
    kind = "Simulated study" if study.results.simulated else "Study"
    table = study.results.table
    named = table[table["video"] != ""]
    rows = wording.questions(named if len(named) else table)
    return f"{kind} of {count(len(study), 'configuration')}: {rows} (seed {study.settings.seed})"


def _contents(
    study: Fitted, distances: Sequence[float] | None, adjust: Names | None, floor: Floor | None
) -> tuple[list[Table], list[str]]:
    """The tables, and the notes under them."""
    advised, places = advice(study), shown.distances(study, distances or shown.argument(study.distance))
    methods = list(dict.fromkeys([study.methods[-1], _PAPER]))
    wanted = None if np.isnan(study.distance) else places
    laws = summary.summary(study, wanted, shown.LEVEL, adjust=adjust, floor=floor, method=methods)
    laws = shown.with_means_named(laws[laws["quantity"].isin(["alpha", "e"])])
    lens = scope.lens(study.results.table, adjust, floor)
    views = [View.of(fit).through(**lens) for fit in study.fits.values()]
    meaning = f"the gain in log-odds from ten times the {shown.spent(study)}{summary.taken(views[0])}"
    units = [[one for one in advised if one.unit == unit] for unit in dict.fromkeys(a.unit for a in advised)]
    if crowded := len(advised) > _ROOMY and len(places) == 1:
        blocks = [_together(study, own, laws, methods, meaning) for own in units]
    else:
        blocks = [*(_accuracies(study, own) for own in units), _slopes(study, laws, methods, meaning)]
    legend = "Give: the cheapest budget likely to be within one point of the best. "
    legend += f"Brackets: {shown.LEVEL:.0%} intervals."
    legend += " The paper is “How Well Can Your Video Model Remember?”."
    if laws["extrapolated"].any():
        legend += " * Outside the observed distances."
    return blocks, [legend, *_notes(study, views, methods[:1] if crowded else methods)]


def _curves(study: Fitted, advised: list[Advice]) -> tuple[str, list[str], list[list[str]]]:
    """A heading, the header and each row of accuracy by budget."""
    unit, blind = advised[0].unit, shown.blind(study)
    along = "the share of frames" if unit == "fraction" else unit
    scores = [
        {wording.amount(at): score for at, score in one.rows[["budget", "estimate"]].to_numpy()}
        for one in advised
    ]
    header = list(
        dict.fromkeys(map(wording.amount, sorted({at for a in advised for at in a.rows["budget"]})))
    )
    heading = f"Accuracy (%) by {along}"
    if len(header) > _BUDGETS:
        header, heading = ["least", "given", "greatest"], f"Accuracy (%) at three of the budgets, in {along}"
        for one, own in zip(advised, scores, strict=True):
            ends = one.rows["estimate"].iloc[[0, -1]].tolist()
            own.update(least=ends[0], given=one.chosen.get("estimate", np.nan), greatest=ends[1])
    if any(one.name in blind for one in advised):
        header.insert(0, "blind")
    rows = []
    for one, own in zip(advised, scores, strict=True):
        values = [blind.get(one.name) if key == "blind" else own.get(key) for key in header]
        give = wording.amount(one.chosen["budget"]) if one.chosen else "n/a"
        rows.append([*("" if value is None else wording.number(100 * value, 1) for value in values), give])
    return heading, [*header, "give"], rows


def _accuracies(study: Fitted, advised: list[Advice]) -> Table:
    heading, header, rows = _curves(study, advised)
    body = [[one.name, *row, one.verdict] for one, row in zip(advised, rows, strict=True)]
    return Block(heading, [["", *header, "at the top"], *body], f"l{'r' * len(header)}l")


def _value(row: dict) -> str:
    return "n/a" if np.isnan(row["estimate"]) else wording.with_interval(row)


def _label(row: dict) -> str:
    name = shown.alpha_name(row["distance"]) if row["quantity"] == "alpha" else "e"
    return f"{name}*" if row["extrapolated"] else name


def _slopes(study: Fitted, laws: pd.DataFrame, methods: list[str], meaning: str) -> Table:
    rows = []
    laws = pd.concat([laws.query("quantity == 'alpha'"), laws.query("quantity == 'e' and estimate.notna()")])
    for one in advice(study):
        own = laws[laws["config"] == one.name].groupby(["quantity", "distance"], sort=False, dropna=False)
        for place, (_, part) in enumerate(own):
            found = {row["method"]: row for row in part.to_dict("records")}
            values = [_value(found[method]) if method in found else "n/a" for method in methods]
            rows.append(["" if place else one.name, _label(next(iter(found.values()))), *values])
    if (laws["quantity"] == "e").any():
        meaning += f"; e, its change for ten times the {shown.axis(study)}"
    return Block(
        f"α, {meaning}", [["", "", *(_HEADINGS[name] for name in methods)], *rows], f"ll{'r' * len(methods)}"
    )


def _beside(own: dict, paper: dict) -> str:
    """The paper's estimate, whose interval takes room only where there is no other."""
    return _value(paper) if np.isnan(own["estimate"]) else wording.number(paper["estimate"])


def _together(
    study: Fitted, advised: list[Advice], laws: pd.DataFrame, methods: list[str], meaning: str
) -> Table:
    """One line for each configuration. The parts of a split one stand under its name."""
    heading, header, curves = _curves(study, advised)
    alphas = {(r["config"], r["method"]): r for r in laws.query("quantity == 'alpha'").to_dict("records")}
    names = [shown.bare(study, shown.parts(study)[one.name][0].config) for one in advised]
    rows = []
    for place, (one, curve) in enumerate(zip(advised, curves, strict=True)):
        if study.splits and (not place or names[place] != names[place - 1]):
            rows.append([names[place]])
        own, paper = (alphas.get((one.name, method), {"estimate": np.nan}) for method in (methods[0], _PAPER))
        fall = "falls" if one.falls else ""
        if one.falls and marks.hedge(one.change["p_greater"]):
            fall = "may fall"
        value = _value(own) + ("*" if own.get("extrapolated") else "")
        name = one.name.removeprefix(names[place]) or one.name
        rows.append([name, *curve, fall, value, _beside(own, paper)])
    at = wording.at_distance(laws["distance"].max())
    header = ["", *header, "then", f"α, {_HEADINGS[methods[0]]}", "paper's"]
    return Block(f"{heading}, and α{at}: {meaning}", [header, *rows], f"l{'r' * (len(header) - 4)}lrr")


def _notes(study: Fitted, views: list[View], methods: list[str]) -> list[str]:
    """What reading and fitting had to say, each once, with whom it concerns."""
    whom: dict[str, dict[str, None]] = {}
    for found in sorted(study.findings, key=lambda found: found.level != "warn"):
        message = f"warning: {found.message}" if found.level == "warn" else found.message
        whom.setdefault(message, {})[found.config] = None
    for view in views:
        if view.fit.convergence and view.fit.convergence.failure:
            whom.setdefault(f"do not use these numbers: {view.fit.convergence.failure}", {})[view.config] = (
                None
            )
            continue
        notes = [obstacle(view, method, "alpha") or view.law(method).note for method in methods]
        for note, method in dict(zip(notes[::-1], methods[::-1], strict=True)).items():
            if note:
                said = note if len(set(notes)) == 1 else f"{_HEADINGS[method]}: {note}"
                whom.setdefault(said, {})[view.config] = None
    notes = [
        f"- {note}" if "" in names or set(names) == set(study) else f"- {shown.some(list(names), 3)}: {note}"
        for note, names in whom.items()
    ]
    others = [(name, score) for name, score in shown.blind(study).items() if name not in study.fits]
    return notes + [f"- {name} scores {score:.1%} blind, with no video" for name, score in others]
