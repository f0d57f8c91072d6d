"""Tables for a paper. Each function takes a study and returns a `Table`.

A check that fails or warns is marked beside the numbers that it affects.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bayeslaw.core import wording
from bayeslaw.core.arguments import Numbers
from bayeslaw.core.draws import METHOD_NAMES
from bayeslaw.core.law import TERMS
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.report import shown
from bayeslaw.report.flags import flags
from bayeslaw.report.table import Cell, Table, estimate, number, spent
from bayeslaw.study import Study

__all__ = ["Table", "ablations", "accuracy", "alpha", "checks", "coefficients", "comparisons"]
__all__ += ["cross_validation", "data", "interpretability", "overview"]

_CONFIG = "Configuration"
# For the reader of a paper, who does not know our names for the methods.
_SOURCES = {
    "wls-cell": "resampling groups of answers (the cell bootstrap)",
    "wls-video": "resampling videos",
    "hierarchical": "a Bayesian logistic model that allows for differences between videos and questions",
}


def overview(study: Study, distance: float | None = None) -> Table:
    """Each configuration's gain in points from its least to its greatest fitted budget, and its α.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        distance: In seconds. By default, the data's median.

    Returns:
        A `Table`, which prints and saves as LaTeX, Markdown or CSV.

    Example:
        >>> bl.tables.overview(study).to_frame()["Budgets"][0]
        '8 to 64 frames'
    """
    at = shown.distance(study, distance)
    alphas = shown.preferred(_summary(study, [at], "alpha"), "config")
    rows, gains = [], []
    for row in alphas.to_dict("records"):
        fit, gain = study[row["config"]], shown.gain(study, row["config"])
        gains += [gain | {"quantity": "gain"}] if gain else []
        low, high = fit.form.ranges["budget"]
        budgets = f"{_budget(low)} to {_budget(high)}" if gain else _budget(low)
        if fit.form.unit != "fraction":
            budgets += f" {fit.form.unit}"
        doubts = flags(study, fit.config, "accuracy") if gain.get("source") == "law" else ()
        rows.append(
            [
                Cell(fit.config),
                Cell(budgets),
                Cell(f"{fit.sample.accuracy:.1%}"),
                estimate(gain, doubts, 1) if gain else Cell("n/a"),
                estimate(row, flags(study, fit.config, "alpha", row["method"])),
            ]
        )
    header = [_CONFIG, "Budgets", "Accuracy", "Gain (points)", shown.alpha_name(at)]
    remarks = [
        _alpha_is(study),
        "Each row uses its own budgets, so rows with different budgets are not comparable."
        if len({row[1] for row in rows}) > 1
        else "",
        *_remarks(alphas),
    ]
    numbers = pd.concat([alphas, pd.DataFrame(gains).drop(columns="sentence", errors="ignore")])
    caption = "Mean accuracy, and its gain in percentage points from the least to the greatest budget."
    name = "What frames buy" if spent(study.fits.values()) == "frames" else "What a greater budget buys"
    return _table(study, name, caption, header, rows, "llrrr", numbers, remarks)


def alpha(study: Study, distances: Numbers | None = None) -> Table:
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
    places = shown.distances(study, distances)
    table = _summary(study, places, "alpha")
    rows = [
        [Cell(str(config)), Cell(METHOD_NAMES[str(method)])]
        + [estimate(row, flags(study, str(config), "alpha", str(method))) for row in part.to_dict("records")]
        for (config, method), part in table.groupby(["config", "method"], sort=False)
    ]
    header = [_CONFIG, "Method", *map(shown.alpha_name, places)]
    remarks = [_alpha_is(study), *_remarks(table, named=False)]
    caption = "How fast accuracy grows with the budget, by each way of estimating it."
    return _table(study, "α by method", caption, header, rows, "ll" + "r" * len(places), table, remarks)


def coefficients(study: Study, method: str | None = None) -> Table:
    """The law's coefficients, by one method; by default, the most trusted one.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        method: One of `study.methods`.

    Returns:
        A `Table`, which prints and saves as LaTeX, Markdown or CSV.

    Example:
        >>> bl.tables.coefficients(study, "wls-video").header[:3]
        ['Configuration', 'c', 'a']
    """
    if method is not None and method not in study.methods:
        raise InputError(f"method is {method!r}; this study has: {', '.join(study.methods)}")
    terms = [term for term in TERMS if any(term in fit.form.terms for fit in study.fits.values())]
    table = _summary(study, study.distances, *terms)
    table = table[table["method"] == (method or table["config"].map(lambda c: shown.method(study[c])))]
    rows = [
        [Cell(str(config))]
        + [
            estimate(r, flags(study, str(config), r["quantity"], r["method"]))
            for r in part.to_dict("records")
        ]
        for config, part in table.groupby("config", sort=False)
    ]
    laws = table.groupby("law", sort=False)["config"].unique()
    remarks = [
        f"{law} for {shown.some(list(names))}." if len(laws) > 1 else f"{law}." for law, names in laws.items()
    ]
    remarks += ["P is accuracy and B the budget."]
    if "beta" in terms and not all(fit.form.distance_is_length for fit in study.fits.values()):
        remarks.append("D is how many seconds back the evidence lies.")
    if "delta" in terms:
        remarks.append("T is the video's length in seconds.")
    remarks += ["Logarithms are to base 10.", "a is α at 1 s." if "e" in terms else "", *_remarks(table)]
    header = [_CONFIG, *({"beta": "β", "delta": "δ"}.get(term, term) for term in terms)]
    caption = "Coefficients of the regression for the log-odds of a correct answer."
    return _table(
        study, "Coefficients of the law", caption, header, rows, "l" + "r" * len(terms), table, remarks
    )


def accuracy(study: Study) -> Table:
    """Observed accuracy at each budget that was run.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.

    Returns:
        A `Table`, which prints and saves as LaTeX, Markdown or CSV.

    Example:
        >>> bl.tables.accuracy(study).to_frame()["Budget"][0]
        '8 frames'
    """
    parts = [shown.observed(f).assign(config=f.config, unit=f.form.unit) for f in study.fits.values()]
    table = pd.concat(parts, ignore_index=True)[["config", "unit", "budget", "estimate", "lower", "upper"]]
    rows = [
        [Cell(row["config"]), Cell(wording.budgets([row["budget"]], row["unit"])), estimate(row, (), 1, 100)]
        for row in table.to_dict("records")
    ]
    remarks = [_brackets([shown.method(f) for f in study.fits.values()])]
    caption = "The share of questions answered correctly at each budget."
    return _table(
        study, "Accuracy by budget", caption, [_CONFIG, "Budget", "Accuracy (%)"], rows, "llr", table, remarks
    )


def comparisons(study: Study, distance: float | None = None, configs: shown.Configs = None) -> Table:
    """The gap and ratio of α for every pair, on the rows that it shares, with the greater side first.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.
        distance: In seconds. By default, the data's median.
        configs: The names to compare with each other. By default, all.

    Returns:
        A `Table`, which prints and saves as LaTeX, Markdown or CSV.

    Example:
        >>> bool(bl.tables.comparisons(study).data.query("quantity == 'gap'")["estimate"].min() >= 0)
        True
    """
    at = shown.distance(study, distance)
    table = _greater_first(study, at, configs)
    rows, remarks = [], []
    gaps, ratios = (table[table["quantity"] == name].to_dict("records") for name in ("gap", "ratio"))
    for gap, ratio in zip(gaps, ratios, strict=True):
        doubts, p = flags(study, [gap["a"], gap["b"]], "alpha", gap["method"]), gap["p_greater"]
        chance = "> 0.99" if p > 0.99 else "< 0.01" if p < 0.01 else number(p)
        unknown = ratio["lower"] == -np.inf and ratio["upper"] == np.inf
        times = Cell("unknown") if unknown else estimate(ratio, doubts)
        rows.append([Cell(gap["a"]), Cell(gap["b"]), estimate(gap, doubts), times, Cell(chance)])
        if not gap["paired"] and not np.isnan(gap["estimate"]):
            remarks.append("Pairs with no questions in common are unpaired.")
    remarks += [
        _alpha_is(study),
        "A is the side with the greater α. Each pair is compared on the questions and budgets that it "
        "shares, so a gap need not be the difference of the separate estimates. "
        "A ratio is unknown when both α may be zero.",
        *_remarks(table.assign(config=table["a"] + " against " + table["b"])),
    ]
    header = ["A", "B", "Gap, A − B", "Ratio, A ÷ B", "P(A > B)"]
    caption = f"Which of two configurations gains more from a greater budget, by {shown.alpha_name(at)}."
    return _table(
        study, f"Comparisons of {shown.alpha_name(at)}", caption, header, rows, "llrrr", table, remarks
    )


def _greater_first(study: Study, at: float, configs: shown.Configs) -> pd.DataFrame:
    """The rows of every pair, with the greater α as A."""
    groups = (
        shown.subgroups(study) if configs is None else {"": [f.config for f in shown.fits(study, configs)]}
    )
    sets = [tuple(names) for names in groups.values() if len(names) > 1]
    if not sets:
        raise NotEstimableError("a comparison needs two configurations")
    table = shown.pairs(study, at) if configs is None else shown.pairs(study, at, sets[0])
    behind = table[(table["quantity"] == "gap") & (table["estimate"] < 0)]
    if behind.empty:
        return table
    # A ratio with an infinite bound cannot be turned over, so those pairs are compared the other way round.
    turned = pd.concat([shown.pairs(study, at, names[::-1]) for names in sets])
    others = {(row["b"], row["a"], row["quantity"]): row for row in turned.to_dict("records")}
    wanted = set(zip(behind["a"], behind["b"], strict=True))
    return pd.DataFrame(
        others[row["a"], row["b"], row["quantity"]] if (row["a"], row["b"]) in wanted else row
        for row in table.to_dict("records")
    )


def ablations(study: Study) -> Table:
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
    table = study.paper()[["config", "cells", *columns]]
    rows = [
        [Cell(row["config"]), Cell(number(row["cells"], 0)), *(Cell(number(row[key], 3)) for key in columns)]
        for row in table.to_dict("records")
    ]
    remarks = [
        "A cell is the answers at one budget and similar distances and lengths. R² is weighted, over the "
        "cells' log-odds; r is between their predicted and observed accuracy. e and β are the terms for "
        "distance. Majority is the score from always guessing the commoner outcome."
    ]
    header = [_CONFIG, "Cells", *columns.values()]
    caption = "How well the least-squares regression fits, with and without its terms for distance."
    return _table(study, "Fit and ablations", caption, header, rows, "l" + "r" * 7, table, remarks)


def cross_validation(study: Study) -> Table:
    """The paper's leave-one-budget-out R², pooled and by fold.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.

    Returns:
        A `Table`, which prints and saves as LaTeX, Markdown or CSV.

    Example:
        >>> bl.tables.cross_validation(study).header[1:3]
        ['R² in sample', 'Held out']
    """
    folds, pooled = study.cross_validation(), study.paper()[["config", "r2", "cv_r2"]]
    rows = []
    for row in pooled.to_dict("records"):
        own = folds[folds["config"] == row["config"]].dropna(subset="r2").sort_values("r2")
        worst = f"{number(own['r2'].iloc[0])} at {_budget(own['budget'].iloc[0])}" if len(own) else "n/a"
        negative = f"{(own['r2'] < 0).sum()} of {len(own)}" if len(own) else "n/a"
        values = [number(row["r2"]), number(row["cv_r2"]), number(own["r2"].median()), worst, negative]
        rows.append([Cell(text) for text in (row["config"], *values)])
    header = [_CONFIG, "R² in sample", "Held out", "Median fold", "Worst fold", "Negative folds"]
    table = pooled.merge(
        folds[["config", "budget", "cells", "r2"]].rename(columns={"r2": "fold_r2"}), how="left"
    )
    remarks = ["Each fold is fitted without one budget, and scored on that budget's accuracies."]
    caption = "How well the least-squares regression predicts a budget that it has not seen, as R²."
    return _table(study, "Leave one budget out", caption, header, rows, "lrrrrr", table, remarks)


def interpretability(study: Study, distance: float | None = None) -> Table:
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
    at = shown.distance(study, distance)
    table = study.paper(shown.argument(at))[["config", "r2", "interpretable", "failure_mode", "note"]]
    slopes = _summary(study, [at], "a").query("method == 'wls-cell'").to_dict("records")
    alphas = shown.preferred(_summary(study, [at], "alpha"), "config")
    rows = []
    for row, a, own in zip(table.to_dict("records"), slopes, alphas.to_dict("records"), strict=True):
        verdict = "n/a" if np.isnan(a["estimate"]) else "passes" if row["interpretable"] else "does not pass"
        rows.append(
            [
                Cell(row["config"]),
                Cell(number(row["r2"])),
                estimate(a | {"extrapolated": False}, flags(study, row["config"], "a", "wls-cell")),
                Cell(verdict),
                Cell(row["failure_mode"] or "none"),
                estimate(own, flags(study, row["config"], "alpha", own["method"])),
            ]
        )
    header = [
        _CONFIG,
        "R²",
        "a, cell bootstrap",
        "Paper's test",
        "Paper's failure mode",
        shown.alpha_name(at),
    ]
    remarks = [
        "The paper reads α only when R² ≥ 0.20 and the cell bootstrap's interval for a excludes 0. Nothing "
        "here is withheld because of that test: the verdict is α's own interval, in the last column.",
        *_remarks(alphas, named=False),
    ]
    caption = "Whether the least-squares regression fits well enough for its slope to be read."
    return _table(study, "The paper's interpretability test", caption, header, rows, "lrrllr", table, remarks)


def checks(study: Study) -> Table:
    """Every check's verdict.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.

    Returns:
        A `Table`, which prints and saves as LaTeX, Markdown or CSV.

    Example:
        >>> bl.tables.checks(study).header
        ['Configuration', 'Check', 'Status', 'Detail']
    """
    table = study.check()
    columns = ["config", "check", "status", "detail"]
    rows = [[Cell(row[key]) for key in columns] for row in table.to_dict("records")]
    return _table(
        study,
        "Checks",
        "Checks of the statistical model against the answers.",
        [_CONFIG, "Check", "Status", "Detail"],
        rows,
        "llll",
        table,
        [],
    )


def data(study: Study) -> Table:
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
    table = table.assign(law=[study[name].form.describe() for name in study])
    counts = ["videos", "questions", "budgets", "rows", "fitted"]
    rows = [
        [Cell(row["config"]), *(Cell(f"{row[key]:,}" if row[key] else "no ids") for key in counts)]
        for row in table.to_dict("records")
    ]
    header = [_CONFIG, "Videos", "Questions", "Budgets", "Rows read", "Rows fitted"]
    return _table(
        study,
        "The data",
        "How much data each configuration has, and how much of it was fitted.",
        header,
        rows,
        "lrrrrr",
        table,
        [],
    )


def _table(
    study: Study,
    name: str,
    caption: str,
    header: Sequence[str],
    rows: Sequence[Sequence[Cell]],
    align: str,
    numbers: pd.DataFrame,
    remarks: Sequence[str],
) -> Table:
    return Table(
        name, caption, header, rows, align, numbers.reset_index(drop=True), remarks, study.results.simulated
    )


def _budget(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def _alpha_is(study: Study) -> str:
    said = (
        f"α is the gain in the log-odds of a correct answer from ten times the {spent(study.fits.values())}"
    )
    if np.isnan(study.distance):
        return f"{said}."
    if all(fit.form.distance_is_length for fit in study.fits.values()):
        return f"{said}, for a video of the stated length."
    return f"{said}, when the evidence lies the stated time back."


def _brackets(methods: Sequence[str]) -> str:
    sources = " or ".join(_SOURCES[method] for method in dict.fromkeys(methods))
    return f"In brackets: {shown.LEVEL:.0%} intervals" + (f", from {sources}." if sources else ".")


def _summary(study: Study, distances: Sequence[float], *quantities: str) -> pd.DataFrame:
    table = shown.summary(study, tuple(distances))
    return table[table["quantity"].isin(quantities)]


def _remarks(table: pd.DataFrame, named: bool = True) -> list[str]:
    """What the intervals and stars are, and every note on the rows, each once."""
    known = table.dropna(subset="estimate")
    said = [_brackets(known["method"].tolist() if named else [])] if len(known) else []
    if known["extrapolated"].any():
        said.append("*Extrapolated: outside the observed distances.")
    noted = table[table["note"] != ""].groupby("note", sort=False)["config"].unique()
    notes = [f"{shown.some(list(names), 3)}: {note}." for note, names in noted.items()]
    return said + (notes if len(notes) <= 8 else [*notes[:7], "The CSV has the other rows' notes."])
