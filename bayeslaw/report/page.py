"""The report: one HTML file that needs no network and runs no script."""

import re
from base64 import b64encode
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from bayeslaw.analysis import checks, firmness, leaders, robustness, subgroups
from bayeslaw.analysis.result import Result, results
from bayeslaw.core import escape, wording
from bayeslaw.core.arguments import Numbers
from bayeslaw.core.files import write_text
from bayeslaw.core.grouping import codes
from bayeslaw.core.key import BENCHMARK
from bayeslaw.core.table import SIGNS, explained
from bayeslaw.design.regressions import adjustable
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import (
    decisions,
    figures,
    findings,
    methods,
    page_tables,
    selection,
    standings,
    tables,
    terms,
)
from bayeslaw.report.plots.style import colour
from bayeslaw.report.selection import Distances
from bayeslaw.version import __version__

Section = dict[str, Any]  # what the template needs for one; empty if the study has none
_SAVINGS = 8  # of more configurations against a baseline, some would seem to save by chance


def write(study: Fitted, path: str | Path, distances: Numbers | None, baseline: str | None) -> Path:
    """Write the report. α is shown at `distances`, and compared at the middle one."""
    loader = PackageLoader("bayeslaw.report", ".")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "embedded": _embedded,
        "slug": _slug,
        "explained": explained,
        "latex": escape.latex,
    }
    # Without distances in the data, α is one number, whatever was asked for.
    places = None if np.isnan(study.distance) else selection.distances(distances)
    column, by_subgroup = _subgroups(study)
    page = environment.get_template("page.html").render(
        study=study,
        version=__version__,
        title=_title(study, baseline),
        counts=_counts(study),
        # Split studies colour their figures by model, and their tables have a row for each part.
        colours={name: "" if study.splits else colour(study, name) for name in study},
        signs=SIGNS,
        decisions=_decisions(study, baseline, by_subgroup),
        distance=_distance(study, places, baseline),
        slopes=_slopes(study, places, column, by_subgroup),
        comparisons=_comparisons(study, places[len(places) // 2] if places else None),
        checks=_checks(study),
        data=tables.data(study),
        audit=terms.findings(study),
        methods=methods.paragraph(study),
    )
    return write_text(path, page)


def _title(study: Fitted, baseline: str | None) -> str:
    subject = f"What {wording.more(terms.spent(study), 'buy')}"
    if baseline is not None:
        subject = f"What beats {baseline}"
    elif rows := selection.standings(study, baseline):
        subject = f"{study.measure.capitalize()} at {standings.budget_of(rows)}"
    return subject + terms.on_benchmarks(study)


def _counts(study: Fitted) -> dict[str, int]:
    table = study.results.table
    named, video = table[table["video"] != ""], [name for name in (BENCHMARK, "video") if name in table]
    counts = {"configuration": len(selection.plain_names(study, study))}
    counts |= {column: len({key.label(column) for key in study.keys.values()}) for column in study.splits}
    if len(named):
        counts |= {
            "video": codes(named, *video).max() + 1,
            "question": codes(named, *video, "question").max() + 1,
        }
    return counts | {"answer": int(table["trials"].sum())}


def _subgroups(study: Fitted) -> tuple[str, list[Result]]:
    """The column whose subgroups the report shows, or "", and α in each."""
    swept = selection.swept(study)
    column = "task" if any(adjustable(study[name].answers, "task") for name in swept) else ""
    column = column if study.by in (None, BENCHMARK) else str(study.by)
    if not column or not swept or selection.crowded(study):
        return "", []
    return column, [row for row in results(subgroups.subgroups, study, column, swept) if not row.is_mean]


def _decisions(study: Fitted, baseline: str | None, by_subgroup: list[Result]) -> Section:
    rows, swept = selection.standings(study, baseline), selection.plain_names(study, selection.swept(study))
    by_rank = baseline is not None or selection.crowded(study)
    contests = [] if by_rank and rows else leaders.contests(study)
    rivals = [name for name in swept if name != baseline]
    more = [page_tables.leaders(study, contests)] if len(contests) > 1 else []
    if baseline in swept and 0 < len(rivals) <= _SAVINGS:
        more.append(tables.savings(study, rivals, str(baseline)))
    return {
        "ranked": decisions.of_standings(rows, baseline) if by_rank else [],
        "leaderboard": standings.table(study, rows, baseline) if rows else None,
        "budgets": page_tables.budgets(study) if swept else None,
        "statements": decisions.of_curves(study, contests, by_subgroup),
        "rule": f"Brackets hold {terms.LEVEL:.0%} intervals. {firmness.RULE}",
        "figures": figures.headline(study, baseline),
        "tables": more,
        "accuracy": tables.accuracy(study),
    }


def _distance(study: Fitted, places: Distances, baseline: str | None) -> Section:
    """What distance does to the configurations that have one budget."""
    configs = [
        name for name in study if name not in selection.swept(study) and "beta" in study[name].form.terms
    ]
    if not configs:
        return {}
    statement = findings.of_distance(study, "beta", configs)
    return {
        "axis": terms.axis(study),
        "statements": [statement] if statement else [],
        "figure": figures.of_distance(study, configs, baseline),
        "table": page_tables.by_distance(study, configs, places),
    }


def _slopes(study: Fitted, places: Distances, column: str, by_subgroup: list[Result]) -> Section:
    if not (alphas := selection.of_sweeps(study, selection.alphas(study, places))):
        return {}
    noun, middle = terms.spent(study), places[len(places) // 2] if places else None
    folded = [page_tables.subgroups(study, column, by_subgroup)] if column else []
    return {
        "buys": f"ten times the {noun} {wording.by_number(noun, 'buy', 'buys')}",
        "axis": "" if np.isnan(study.distance) else terms.axis(study),
        "outcome": terms.outcome(study),
        "example": findings.example(study, alphas),
        "statements": findings.of_the_law(study, alphas, middle),
        "table": page_tables.slopes(study, places),
        "figures": figures.of_slopes(study, column, places),
        "folded": [*folded, tables.alpha(study, places), tables.coefficients(study)],
        "paper": [
            tables.ablations(study),
            tables.cross_validation(study),
            tables.interpretability(study, middle),
        ],
    }


def _comparisons(study: Fitted, distance: float | None) -> Section:
    names = selection.plain_names(study, selection.swept(study))
    if len(names) < 2:
        return {}
    if len(names) > selection.MANY:
        return {"count": len(names) * (len(names) - 1) // 2, "table": None}
    try:
        pairs = findings.clearest(selection.greater_first(study, distance, names, "joint"))
        table = tables.comparisons(study, distance, names, simultaneous=True)
    except NotEstimableError:  # no two have a benchmark in common
        return {}
    variants = []
    if clear := [gap for gap, _ in pairs if gap["lower"] > 0 and not gap.is_mean]:
        a, b = map(str, clear[0].keys)
        variants = results(robustness.robustness, study, a, b, distance, priors=False)
    return {
        "statements": findings.of_pairs(study, pairs, variants),
        "table": table,
        "robustness": page_tables.robustness(study, variants) if variants else None,
        "figures": figures.of_pairs(study, distance),
    }


def _checks(study: Fitted) -> Section:
    verdicts = checks.table(study)
    raised = [  # failures come first
        {"level": level, "kind": check, "whom": wording.some(rows["config"].tolist(), 4)}
        | {"details": list(zip(rows["config"], rows["detail"], strict=True))}
        for (level, check), rows in verdicts[verdicts["status"] != "pass"].groupby(["status", "check"])
    ]
    tally = verdicts["status"].value_counts().to_dict()
    return {
        "tally": tally,
        "raised": raised,
        "table": tables.checks(study),
        "variance": page_tables.variance(study),
    }


def _embedded(text: str, kind: str) -> str:
    return f"data:{kind};charset=utf-8;base64,{b64encode(text.encode()).decode()}"


def _slug(title: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", title.lower().replace("α", "alpha")))[:60]
