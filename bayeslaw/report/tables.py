"""Tables for a paper. Each function takes a study and returns a `Table`.

A check that fails or warns is marked beside the numbers that it affects.
"""

from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter

import numpy as np
import pandas as pd

from bayeslaw.analysis import checks as checking
from bayeslaw.analysis import paper, ranking, rivals, scope
from bayeslaw.analysis.accuracy import gain
from bayeslaw.analysis.result import frame, results
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import METHOD_NAMES
from bayeslaw.core.law import TERMS
from bayeslaw.core.memo import remembered
from bayeslaw.core.table import Cell, Table
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import cells, selection, standings, terms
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
    return standings.table(study, rows, baseline)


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
    alphas = selection.alphas(study, None if distance is None else (arguments.one(distance, "distance"),))
    gains, curves = {row.key: row for row in results(gain, study)}, selection.curves(study)
    why_plain = cells.why_plain(study, (row for curve in curves.values() for row in curve))
    units, rows = {study.keys[name].name: fit.form.unit for name, fit in study.fits.items()}, []
    for row in alphas:
        change, curve = gains.get(row.key), curves.get(row.key, [])
        ends = [change["from"], change["to"]] if change else [np.nan]
        span = " to ".join(dict.fromkeys(wording.amount(end, 4) for end in ends))
        mean = np.mean([run["estimate"] for run in curve] or np.nan)
        rows.append(
            [
                str(row.key),
                "each one's own" if np.isnan(ends).any() else wording.in_unit(span, units[row.key.name]),
                "n/a" if np.isnan(mean) else f"{mean:.1%}",
                *([cells.plain(*curve) if curve else ""] if why_plain else []),
                cells.estimate(change, 1) if change else "n/a",
                cells.estimate(row),
            ]
        )
    heading, where = cells.alpha_heading(alphas)
    header = [
        CONFIG,
        "Budgets",
        study.measure.capitalize(),
        *([PLAIN] if why_plain else []),
        "Gain (points)",
        heading,
    ]
    uneven = "Each row uses its own budgets, so rows with different budgets are not comparable."
    remarks = [terms.alpha_is(study), where, uneven if len({row[1] for row in rows}) > 1 else "", why_plain]
    remarks += [f"The gain's interval is from {cells.SOURCES['clustered']}.", *cells.footnotes(alphas)]
    numbers = [
        *alphas,
        *(replace(row, columns={**row.columns, "quantity": "gain"}) for row in gains.values()),
    ]
    caption = (
        f"Mean {study.measure}, and its gain in percentage points from the least to the greatest budget."
    )
    return tabled(study, "What a greater budget buys", caption, header, rows, "ll", numbers, remarks)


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
    alphas = [
        row
        for row in selection.laws(study, selection.distances(distances), None)
        if row["quantity"] == "alpha"
    ]
    alphas = selection.of_sweeps(study, alphas) or alphas
    parts = [
        ([str(key), METHOD_NAMES[method]], by_distance)
        for key, rows in selection.by_key(alphas).items()
        for method, by_distance in selection.grouped_by(rows, itemgetter("method")).items()
    ]
    headings = {tuple(terms.alpha_name(row["distance"]) for row in part) for _, part in parts}
    if len(headings) == 1:
        header = [CONFIG, "Method", *headings.pop()]
        rows = [[*names, *map(cells.estimate, part)] for names, part in parts]
    else:  # each benchmark has its own distances
        header = [CONFIG, "Method", "Of", "Estimate"]
        rows = [
            [*names, terms.alpha_name(row["distance"]), cells.estimate(row)]
            for names, part in parts
            for row in part
        ]
    caption = f"How fast {study.measure} grows with the budget, by each way of estimating it."
    return tabled(
        study,
        "α by method",
        caption,
        header,
        rows,
        "ll",
        alphas,
        [terms.alpha_is(study), *cells.footnotes(alphas)],
    )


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
    method = arguments.choice(
        scope.TRUSTED if method is None else method, "method", [*study.methods, scope.TRUSTED]
    )
    forms = [fit.form for fit in study.fits.values()]
    present = [term for term in TERMS if any(term in form.terms for form in forms)]
    values = [row for row in selection.laws(study, None, method) if row["quantity"] in present]
    by_key = selection.by_key(values)
    laws = selection.grouped_by(
        [key for key in by_key if by_key[key][0]["law"]], lambda key: by_key[key][0]["law"]
    )
    remarks = [
        f"{law} for {wording.some([str(key) for key in keys])}." if len(laws) > 1 else f"{law}."
        for law, keys in laws.items()
    ]
    remarks += [terms.symbols(study), "a is α at 1 s." if "e" in present else "", *cells.footnotes(values)]
    rows = [[str(key), *map(cells.estimate, row)] for key, row in by_key.items()]
    caption = f"Coefficients of the regression for the log-odds of {terms.outcome(study)}."
    header = [CONFIG, *map(wording.symbol, present)]
    return tabled(study, "Coefficients of the law", caption, header, rows, "l", values, remarks)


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
    curves = {str(key): curve for key, curve in selection.curves(study).items()}
    runs, blind = [row for curve in curves.values() for row in curve], terms.blind(study)
    why_plain, rows, numbers = cells.why_plain(study, runs), [], []
    for name in curves | blind:
        curve = curves.get(name, [])
        if name in blind:
            rows.append([Cell(name), "blind (no video)", number(100 * blind[name], 1), ""])
            numbers.append(
                {
                    "config": name,
                    "unit": curve[0]["unit"] if curve else "",
                    "budget": 0,
                    "estimate": blind[name],
                }
            )
        for row in curve:
            budget = "n/a" if np.isnan(row["budget"]) else wording.budgets([row["budget"]], row["unit"])
            rows.append([name, budget, cells.percent(row), cells.plain(row)])
            numbers.append({**row.columns, "config": name})
    columns = ["config", "unit", "budget", "estimate", "lower", "upper", "observed", "questions"]
    header = [CONFIG, "Budget", f"{study.measure.capitalize()} (%)", *([PLAIN] if why_plain else [])]
    caption = "The mean score" if study.graded else "The share of questions answered correctly"
    return tabled(
        study,
        f"{study.measure.capitalize()} by budget",
        f"{caption} at each budget.",
        header,
        [row[: len(header)] for row in rows],
        "ll",
        pd.DataFrame(numbers, columns=columns),
        [why_plain, *cells.footnotes(runs)],
    )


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
    names = (
        selection.plain_names(study, study) if configs is None else tuple(arguments.names(configs, "configs"))
    )
    pairs = selection.greater_first(study, at, names, "joint" if simultaneous else "single")
    gaps = [gap for gap, _ in pairs]
    (heading, where), fewer = cells.alpha_heading(gaps), any(gap["budgets"] for gap in gaps)
    rows = [
        [
            *map(str, gap.keys),
            *([gap["budgets"] or "all of both"] if fewer else []),
            *cells.contrast(gap, ratio),
        ]
        for gap, ratio in pairs
    ]
    unpaired = any(not gap["paired"] and not np.isnan(gap["estimate"]) for gap in gaps)
    remarks = [
        "Pairs with no questions in common are unpaired." if unpaired else "",
        terms.alpha_is(study),
        where,
        "A is the side with the greater α. Each pair is compared on the questions and budgets that it "
        "shares, so a gap need not be the difference of the separate estimates. "
        "A ratio is unknown when both α may be zero.",
        *cells.legend(gaps),
        "They are widened to hold for all pairs at once." if simultaneous and len(gaps) > 1 else "",
        *cells.remarks(gaps),
    ]
    labels = ["A", "B", *(["Compared at"] if fewer else [])]
    caption = f"Which of two configurations gains more from a greater budget, by {heading}."
    numbers = [row for gap, ratio in pairs for row in (ratio, gap)]
    name = f"Comparisons of {heading}"
    return tabled(study, name, caption, labels + cells.CONTRAST, rows, "l" * len(labels), numbers, remarks)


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
    saved = [
        row
        for name in arguments.names(configs, "configs")
        for row in results(rivals.saving, study, name, baseline)
    ]
    columns, fewer = [column for column, _ in saved[0].labels], wording.fewer(terms.spent(study))
    rows = [
        [
            str(row.key.without(*columns)),
            *(dict(row.labels).get(column, "") for column in columns),
            Cell(row["factor"], cautions=cells.attributed(row, row.cautions)),
        ]
        for row in saved
    ]
    header = [CONFIG, *map(str.capitalize, columns), f"Times {fewer}"]
    remarks = [f"Above 1, it needs less than {baseline}.", *cells.footnotes(saved)]
    caption = f"How many times {fewer} it takes to reach the {study.measure} of {baseline}."
    numbers = frame(study, saved).drop(columns="sentence")
    return tabled(study, "Savings", caption, header, rows, "l" * (len(header) - 1), numbers, remarks)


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
    rows = [
        [row["config"], number(row["cells"], 0), *(number(row[key], 3) for key in columns)]
        for row in table.to_dict("records")
    ]
    remark = (
        "A cell is the answers at one budget and similar distances and lengths. R² is weighted, over the "
        f"cells' log-odds; r is between their predicted and observed {study.measure}. e and β are the terms "
        "for distance. Majority is the score from always guessing the commoner outcome."
    )
    caption = "How well the least-squares regression fits, with and without its terms for distance."
    return tabled(
        study, "Fit and ablations", caption, [CONFIG, "Cells", *columns.values()], rows, "l", table, [remark]
    )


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
    folds, pooled = paper.cross_validation(study), _statistics(study, None)[["config", "r2", "cv_r2"]]
    rows = []
    for row in pooled.to_dict("records"):
        scores = folds[folds["config"] == row["config"]].set_index("budget")["r2"].dropna()
        worst = negative = "n/a"
        if len(scores):
            worst = f"{number(scores.min())} at {wording.amount(float(scores.idxmin()), 4)}"
            negative = f"{(scores < 0).sum()} of {len(scores)}"
        rows.append(
            [row["config"], *map(number, (row["r2"], row["cv_r2"], scores.median())), worst, negative]
        )
    header = [CONFIG, "R² in sample", "Held out", "Median fold", "Worst fold", "Negative folds"]
    table = pooled.merge(
        folds[["config", "budget", "cells", "r2"]].rename(columns={"r2": "fold_r2"}), how="left"
    )
    remarks = ["Each fold is fitted without one budget, and scored on that budget's cells."]
    caption = "How well the least-squares regression predicts a budget that it has not seen, as R²."
    return tabled(study, "Leave one budget out", caption, header, rows, "l", table, remarks)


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
    at = selection.distances(distance)
    slopes = {str(row.key): row for row in selection.laws(study, at, "wls-cell") if row["quantity"] == "a"}
    alphas = {str(row.key): row for row in selection.alphas(study, at) if not row.is_mean}
    rows = []
    for name, r2, passes, mode, _ in table.itertuples(index=False):
        verdict = "n/a" if np.isnan(slopes[name]["estimate"]) else "passes" if passes else "does not pass"
        rows.append(
            [
                name,
                number(r2),
                cells.bounded(slopes[name]),
                verdict,
                mode or "none",
                cells.estimate(alphas[name]),
            ]
        )
    heading, where = cells.alpha_heading(list(alphas.values()))
    header = [CONFIG, "R²", "a, cell bootstrap", "Paper's test", "Paper's failure mode", heading]
    remarks = [
        "The paper reads α only when R² ≥ 0.20 and the cell bootstrap's interval for a excludes 0. Nothing "
        "here is withheld because of that test: the verdict is α's own interval, in the last column.",
        where,
        *cells.remarks(list(alphas.values())),
    ]
    caption = "Whether the least-squares regression fits well enough for its slope to be read."
    return tabled(study, "The paper's interpretability test", caption, header, rows, "lrrll", table, remarks)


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
    rows = table[["config", "check", "status", "detail"]].to_numpy().tolist()
    caption = "Checks of the statistical model against the answers."
    return tabled(study, "Checks", caption, [CONFIG, "Check", "Status", "Detail"], rows, "llll", table)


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
    table = study.audit.overview
    counts = ["videos", "questions", "budgets", "rows", "fitted"]
    rows = [
        [row["config"], *(f"{row[key]:,}" if row[key] else "no ids" for key in counts)]
        for row in table.to_dict("records")
    ]
    header = [CONFIG, "Videos", "Questions", "Budgets", "Rows read", "Rows fitted"]
    caption = "How much data each configuration has, and how much of it was fitted."
    return tabled(study, "The data", caption, header, rows, "l", table)


@remembered
def _statistics(study: Fitted, distance: float | None) -> pd.DataFrame:
    return paper.paper(study, distance)
