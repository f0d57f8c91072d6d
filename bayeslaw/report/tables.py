"""Tables for a paper. Each function takes a study and returns a `Table`.

A check that fails or warns is marked beside the numbers that it affects.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from operator import itemgetter

import numpy as np
import pandas as pd

from bayeslaw.analysis import checks as checking
from bayeslaw.analysis import paper, ranking, rivals, scope
from bayeslaw.analysis.accuracy import gain
from bayeslaw.analysis.result import results
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import METHOD_NAMES
from bayeslaw.core.memo import remembered
from bayeslaw.core.table import Cell, Table
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import cells, layouts, selection, terms
from bayeslaw.report.cells import CONFIG, PLAIN, number, tabled

__all__ = ["Table", "ablations", "accuracy", "alpha", "checks", "coefficients", "comparisons"]
__all__ += ["cross_validation", "data", "interpretability", "leaderboard", "overview", "savings"]


def leaderboard(
    study: Fitted,
    *,
    budget: float | None = None,
    frames: float | None = None,
    baseline: str | None = None,
    configs: Sequence[str] | None = None,
) -> Table:
    """A paper's main table: a row per configuration, a column per benchmark, their mean, and the gap.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        budget, frames, baseline, configs: As for `Study.leaderboard`.

    Returns:
        A `Table`, with the best of each column in bold.

    Example:
        >>> bl.tables.leaderboard(study, frames=16, baseline="B").header[-1]
        'Gap to B'
    """
    rows = results(
        ranking.leaderboard, study, budget=budget, frames=frames, baseline=baseline, configs=configs
    )
    return layouts.standings(study, rows, baseline)


def overview(study: Fitted, distance: float | None = None) -> Table:
    """Each configuration's gain in points from its least to its greatest budget, and its α.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        distance: In seconds. By default, the data's median.

    Returns:
        A `Table`, which prints and saves as LaTeX, Markdown or CSV.

    Example:
        >>> bl.tables.overview(study).to_frame()["Budgets"][0]
        '8 to 64 frames'
    """
    alphas = selection.middle(selection.laws(study, selection.distances(study, distance), scope.TRUSTED))
    gains, curves = {row.key: row for row in results(gain, study)}, selection.curves(study)
    (heading, where), lines = terms.alpha_heading(alphas), []
    for row in alphas:
        change, curve = gains.get(row.key), curves.get(row.key, [])
        budgets = "each one's own"
        if change and not np.isnan(change["from"] + change["to"]):
            ends = terms.extent((run["budget"] for run in curve), lambda at: wording.amount(at, 4))
            budgets = wording.in_unit(ends, curve[0]["unit"])
        mean = curve and Cell(f"{number(100 * np.mean([run['estimate'] for run in curve]), 1)}%")
        lines.append(
            {
                CONFIG: row.key,
                "Budgets": budgets,
                study.measure.capitalize(): mean,
                PLAIN: cells.plain(*curve),
            }
            | {"Gain (points)": change and cells.estimate(change, 1), heading: cells.estimate(row)}
        )
    uneven = "Each row uses its own budgets, so rows with different budgets are not comparable."
    remarks = [terms.alpha_is(study), where, uneven if len({line["Budgets"] for line in lines}) > 1 else ""]
    remarks.append(cells.why_plain(study, chain(*curves.values())))
    numbers = alphas + [replace(row, columns={**row.columns, "quantity": "gain"}) for row in gains.values()]
    span = "from the least to the greatest budget"
    caption = f"Mean {study.measure}, and its gain in percentage points {span}."
    return tabled(study, "What a greater budget buys", lines, numbers, *remarks, caption=caption)


def alpha(study: Fitted, distances: Numbers | None = None) -> Table:
    """α at each distance, by each method.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        distances: In seconds. By default, a low, the median and a high one of the data.

    Returns:
        A `Table`, which prints and saves as LaTeX, Markdown or CSV.

    Example:
        >>> bl.tables.alpha(study, 300).header
        ['Configuration', 'Method', 'α(300 s)']
    """
    laws = selection.laws(study, selection.distances(study, distances), None)
    alphas = [row for row in laws if row["quantity"] == "alpha"]
    lines = [
        {CONFIG: key, "Method": METHOD_NAMES[method]}
        | {terms.alpha_name(row["distance"]): cells.estimate(row) for row in by_distance}
        for key, rows in selection.by_key(alphas).items()
        for method, by_distance in selection.grouped_by(rows, itemgetter("method")).items()
    ]
    caption = f"How fast {study.measure} grows with the budget, by each way of estimating it."
    return tabled(study, "α by method", lines, alphas, terms.alpha_is(study), caption=caption)


def coefficients(study: Fitted, method: str | None = None) -> Table:
    """The law's coefficients, by one method; by default, the most trusted one.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        method: One of `study.methods`, or "trusted".

    Returns:
        A `Table`, which prints and saves as LaTeX, Markdown or CSV.

    Example:
        >>> bl.tables.coefficients(study, "wls-video").header[:3]
        ['Configuration', 'c', 'a']
    """
    present = {term for fit in study.fits.values() for term in fit.form.terms}
    laws = selection.laws(study, None, method or scope.TRUSTED)
    values = [row for row in laws if row["quantity"] in present]
    lines = [
        {CONFIG: key} | {wording.symbol(row["quantity"]): cells.estimate(row) for row in rows}
        for key, rows in selection.by_key(values).items()
    ]
    remark = f"{terms.laws(study, list(study.fits.values()))}{' a is α at 1 s.' if 'e' in present else ''}"
    caption = f"Coefficients of the regression for the log-odds of {terms.outcome(study)}."
    return tabled(study, "Coefficients of the law", lines, values, remark, caption=caption)


def accuracy(study: Fitted) -> Table:
    """Accuracy at each budget that was run, and in any blind run.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.

    Returns:
        A `Table`, which prints and saves as LaTeX, Markdown or CSV.

    Example:
        >>> bl.tables.accuracy(study).to_frame()["Budget"][0]
        '8 frames'
    """
    measure = study.measure.capitalize()
    heading, lines = f"{measure} (%)", []
    curves, blind = {str(key): curve for key, curve in selection.curves(study).items()}, terms.blind(study)
    for name in curves | blind:
        if name in blind:
            lines.append({CONFIG: name, "Budget": "blind (no video)", heading: number(100 * blind[name], 1)})
        for run in curves.get(name, []):
            at = terms.budget_of([run])
            lines.append({CONFIG: name, "Budget": at, heading: cells.percent(run), PLAIN: cells.plain(run)})
    meaning = "mean score" if study.graded else "share of questions answered correctly"
    caption = f"The {meaning} at each budget."
    table = tabled(study, f"{measure} by budget", lines, list(chain(*curves.values())), caption=caption)
    unseen = [{"config": name, "budget": 0, "estimate": score} for name, score in blind.items()]
    columns = ["config", "unit", "budget", "estimate", "lower", "upper", "observed", "questions"]
    table.data = pd.DataFrame([*unseen, *table.data.to_dict("records")], columns=columns)
    return table


def comparisons(
    study: Fitted, distance: float | None = None, configs: Names | None = None, *, simultaneous: bool = False
) -> Table:
    """The gap and ratio of α for every pair, on the rows that it shares, with the greater side first.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        distance: In seconds. By default, the data's median.
        configs: The names to compare with each other. By default, all.
        simultaneous: Widens the intervals until all of them hold at once.

    Returns:
        A `Table`, which prints and saves as LaTeX, Markdown or CSV.

    Example:
        >>> bool(bl.tables.comparisons(study).data.query("quantity == 'gap'")["estimate"].min() >= 0)
        True
    """
    at = None if distance is None else arguments.one(distance, "distance")
    names = selection.plain_names(study, study) if configs is None else arguments.names(configs, "configs")
    rows = selection.greater_first(study, at, tuple(names), "joint" if simultaneous else "single")
    heading, where = terms.alpha_heading(rows)
    remark = (
        "A is the side with the greater α. Each pair is compared on the questions and budgets that it "
        "shares, so a gap need not be the difference of the separate estimates. "
        "A ratio is unknown when both α may be zero."
    )
    remarks = [terms.alpha_is(study), where, remark]
    if simultaneous and len(rows) > 2:
        remarks.append("The intervals are widened to hold for all pairs at once.")
    table = layouts.contrasts(study, f"Comparisons of {heading}", rows, *remarks)
    table.caption = f"Which of two configurations gains more from a greater budget, by {heading}."
    return table


def savings(study: Fitted, configs: Names, baseline: str) -> Table:
    """How many times less budget some configurations need than a baseline, for the same accuracy.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        configs: One configuration's name, or several.
        baseline: The one that they are set against.

    Returns:
        A row for each configuration and, where there are several, for each benchmark and their mean.

    Example:
        >>> bl.tables.savings(study, "A", "B").header[-1]
        'Times fewer frames'
    """
    names = arguments.names(configs, "configs")
    rows = [row for name in names for row in results(rivals.saving, study, name, baseline)]
    fewer = wording.fewer(terms.spent(study))
    lines = [
        {CONFIG: row.key.name, **{column.capitalize(): value for column, value in row.labels}}
        | {f"Times {fewer}": Cell(row["factor"], cautions=cells.cautions(row))}
        for row in rows
    ]
    caption = f"How many times {fewer} it takes to reach the {study.measure} of {baseline}."
    return tabled(study, "Savings", lines, rows, f"Above 1, it needs less than {baseline}.", caption=caption)


def ablations(study: Fitted) -> Table:
    """The paper's fit statistics, with R² when e or β is left out.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.

    Returns:
        A `Table`, which prints and saves as LaTeX, Markdown or CSV.

    Example:
        >>> bl.tables.ablations(study).header[2:5]
        ['R²', 'without e', 'without β']
    """
    columns = {"r2": "R²", "r2_without_e": "without e", "r2_without_beta": "without β"}
    columns |= {"pearson_r": "Pearson r", "answer_r2": "R² per answer", "majority": "Majority"}
    table = _statistics(study, None)[["config", "cells", *columns]]
    lines = [
        {CONFIG: row["config"], "Cells": number(row["cells"], 0)}
        | {columns[key]: number(row[key], 3) for key in columns}
        for row in table.to_dict("records")
    ]
    remark = (
        "A cell is the answers at one budget and similar distances and lengths. R² is weighted, over the "
        f"cells' log-odds; r is between their predicted and observed {study.measure}. e and β are the terms "
        "for distance. Majority is the score from always guessing the commoner outcome. With as many terms "
        "as cells, R² is 1 and says nothing."
    )
    caption = "How well the least-squares regression fits, with and without its terms for distance."
    return tabled(study, "Fit and ablations", lines, table, remark, caption=caption)


def cross_validation(study: Fitted) -> Table:
    """The paper's leave-one-budget-out R², pooled and by fold.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.

    Returns:
        A `Table`, which prints and saves as LaTeX, Markdown or CSV.

    Example:
        >>> bl.tables.cross_validation(study).header[1:3]
        ['R² in sample', 'Held out']
    """
    folds = paper.cross_validation(study).rename(columns={"r2": "fold_r2"})
    pooled, lines = _statistics(study, None)[["config", "r2", "cv_r2"]], []
    for name, r2, held_out in pooled.itertuples(index=False):
        scores = folds[folds["config"] == name].set_index("budget")["fold_r2"].dropna()
        worst = f" at {wording.amount(float(scores.idxmin()), 4)}" if len(scores) else ""
        lines.append(
            {CONFIG: name, "R² in sample": number(r2), "Held out": number(held_out)}
            | {"Median fold": number(scores.median()), "Worst fold": Cell(f"{number(scores.min())}{worst}")}
            | {"Negative folds": Cell(f"{(scores < 0).sum()} of {len(scores)}" if worst else "n/a")}
        )
    remark = "Each fold is fitted without one budget, and scored on that budget's cells."
    caption = "How well the least-squares regression predicts a budget that it has not seen, as R²."
    table = pooled.merge(folds[["config", "budget", "cells", "fold_r2"]], how="left")
    return tabled(study, "Leave one budget out", lines, table, remark, caption=caption)


def interpretability(study: Fitted, distance: float | None = None) -> Table:
    """The paper's test and failure modes, beside α's own interval.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        distance: In seconds. By default, the data's median.

    Returns:
        A `Table`, which prints and saves as LaTeX, Markdown or CSV.

    Example:
        >>> len(bl.tables.interpretability(study).rows)
        2
    """
    table = _statistics(study, distance)[["config", "r2", "interpretable", "failure_mode", "note"]]
    at = selection.distances(study, distance)
    slopes = {str(row.key): row for row in selection.laws(study, at, "wls-cell") if row["quantity"] == "a"}
    alphas = {str(row.key): row for row in selection.middle(selection.laws(study, at, scope.TRUSTED))}
    (heading, where), lines = terms.alpha_heading(list(alphas.values())), []
    for name, r2, passes, mode, _ in table.itertuples(index=False):
        verdict = "n/a" if np.isnan(slopes[name]["estimate"]) else "passes" if passes else "does not pass"
        slope = replace(cells.bounded(slopes[name]), cautions=cells.cautions(slopes[name]))
        lines.append(
            {CONFIG: name, "R²": number(r2), "a, cell bootstrap": slope, "Paper's test": verdict}
            | {"Paper's failure mode": mode or "none", heading: cells.estimate(alphas[name])}
        )
    remark = (
        "The paper reads α only when R² ≥ 0.20 and the cell bootstrap's interval for a excludes 0. Nothing "
        "here is withheld because of that test: the verdict is α's own 95% interval, in the last column."
    )
    caption = "Whether the least-squares regression fits well enough for its slope to be read."
    return tabled(study, "The paper's interpretability test", lines, table, remark, where, caption=caption)


def checks(study: Fitted) -> Table:
    """Every check's verdict.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.

    Returns:
        A `Table`, which prints and saves as LaTeX, Markdown or CSV.

    Example:
        >>> bl.tables.checks(study).header
        ['Configuration', 'Check', 'Status', 'Detail']
    """
    table = checking.table(study)
    headings = {"config": CONFIG, "check": "Check", "status": "Status", "detail": "Detail"}
    lines = [{headings[key]: row[key] for key in headings} for row in table.to_dict("records")]
    caption = "Checks of the statistical model against the answers."
    return tabled(study, "Checks", lines, table, caption=caption)


def data(study: Fitted) -> Table:
    """What was read and what was fitted.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.

    Returns:
        A `Table`, which prints and saves as LaTeX, Markdown or CSV.

    Example:
        >>> bl.tables.data(study).data["budgets"].tolist()
        [4, 4]
    """
    counts = {name: name.capitalize() for name in ("videos", "questions", "budgets")}
    counts |= {"rows": "Rows read", "fitted": "Rows fitted"}
    lines = [
        {CONFIG: row["config"]}
        | {counts[key]: Cell(f"{row[key]:,}" if row[key] or key == "fitted" else "no ids") for key in counts}
        for row in study.audit.overview.to_dict("records")
    ]
    caption = "How much data each configuration has, and how much of it was fitted."
    return tabled(study, "The data", lines, study.audit.overview, caption=caption)


@remembered
def _statistics(study: Fitted, distance: float | None) -> pd.DataFrame:
    return paper.paper(study, distance)
