"""Tables for a paper. Each function takes a study and returns a `Table`.

A check that fails or warns is marked beside the numbers that it affects.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bayeslaw.analysis import accuracy as curves
from bayeslaw.analysis import checks as checking
from bayeslaw.analysis import paper, rivals, scope
from bayeslaw.analysis.contrast import times
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import METHOD_NAMES
from bayeslaw.core.law import TERMS
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import marks, shown
from bayeslaw.report.rendering import CONFIG, Cell, Table, chance, estimate, number, tabled

__all__ = ["Table", "ablations", "accuracy", "alpha", "checks", "coefficients", "comparisons"]
__all__ += ["cross_validation", "data", "interpretability", "overview", "savings"]

_NOTES = 5  # under one table
# For the reader of a paper, who does not know our names for the methods.
_SOURCES = {
    "wls-cell": "resampling groups of answers (the cell bootstrap)",
    "wls-video": "resampling videos",
    "posterior": "the Bayesian model's own credible interval",
    "hierarchical": "a Bayesian logistic model that allows for differences between videos and questions",
}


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
    at = shown.distance(study, distance)
    alphas = shown.alphas(study, at)
    gains = shown.with_means_named(curves.gain(study, method=scope.TRUSTED)).drop(columns="sentence")
    gain_of, rows = {gain["config"]: gain for gain in gains.to_dict("records")}, []
    for row in alphas.to_dict("records"):
        name, fits = row["config"], shown.parts(study)[row["config"]]
        gain, unit = gain_of[name], fits[0].form.unit
        ends = " to ".join(dict.fromkeys(wording.amount(gain[end], 4) for end in ("from", "to")))
        rows.append(
            [
                Cell(name),
                Cell(
                    "each one's own"
                    if np.isnan([gain["from"], gain["to"]]).any()
                    else wording.in_unit(ends, unit)
                ),
                Cell(f"{np.mean([fit.sample.accuracy for fit in fits]):.1%}"),
                Cell("n/a")
                if gain["to"] == gain["from"]
                else estimate(gain, marks.on(study, [name], "curve", gain["method"]), 1),
                _marked(study, row),
            ]
        )
    header = [CONFIG, "Budgets", "Accuracy", "Gain (points)", shown.alpha_name(at)]
    remarks = [
        _alpha_is(study),
        "Each row uses its own budgets, so rows with different budgets are not comparable."
        if len({row[1] for row in rows}) > 1
        else "",
        *_remarks(study, alphas),
    ]
    numbers = pd.concat([alphas, gains.assign(quantity="gain")])
    caption = "Mean accuracy, and its gain in percentage points from the least to the greatest budget."
    name = "What a greater budget buys"
    return tabled(study, name, caption, header, rows, "llrrr", numbers, remarks)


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
    places = shown.distances(study, distances)
    table = shown.summary(study, tuple(places), None).query("quantity == 'alpha'")
    rows = [
        [Cell(str(config)), Cell(METHOD_NAMES[str(method)])]
        + [_marked(study, row) for row in part.to_dict("records")]
        for (config, method), part in table.groupby(["config", "method"], sort=False)
    ]
    header = [CONFIG, "Method", *map(shown.alpha_name, places)]
    remarks = [_alpha_is(study), *_remarks(study, table, named=False)]
    caption = "How fast accuracy grows with the budget, by each way of estimating it."
    return tabled(study, "α by method", caption, header, rows, "ll" + "r" * len(places), table, remarks)


def coefficients(study: Fitted, method: str | None = None) -> Table:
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
    table = shown.summary(study, (study.distance,), method or scope.TRUSTED)
    table = table[table["quantity"].isin(terms)]
    rows = [
        [Cell(str(config)), *(_marked(study, row) for row in part.to_dict("records"))]
        for config, part in table.groupby("config", sort=False)
    ]
    laws = table[table["law"] != ""].groupby("law", sort=False)["config"].unique()
    remarks = [
        f"{law} for {shown.some(list(names))}." if len(laws) > 1 else f"{law}." for law, names in laws.items()
    ]
    remarks += ["P is accuracy and B the budget."]
    if "beta" in terms and not all(fit.form.distance_is_length for fit in study.fits.values()):
        remarks.append("D is how many seconds back the evidence lies.")
    if "delta" in terms:
        remarks.append("T is the video's length in seconds.")
    remarks += [
        "Logarithms are to base 10.",
        "a is α at 1 s." if "e" in terms else "",
        *_remarks(study, table),
    ]
    header = [CONFIG, *map(wording.symbol, terms)]
    caption = "Coefficients of the regression for the log-odds of a correct answer."
    return tabled(
        study, "Coefficients of the law", caption, header, rows, "l" + "r" * len(terms), table, remarks
    )


def accuracy(study: Fitted) -> Table:
    """Accuracy at each budget that was run, on one set of questions, and in any blind run.

    Args:
        study: What `bayeslaw.fit`, `bayeslaw.wls` or `bayeslaw.load` returned.

    Returns:
        A `Table`, which prints and saves as LaTeX, Markdown or CSV.

    Example:
        >>> bl.tables.accuracy(study).to_frame()["Budget"][0]
        '8 frames'
    """
    table = shown.with_means_named(curves.accuracy(study, method=scope.TRUSTED)).assign(quantity="curve")
    rows, numbers, blind = [], [], shown.blind(study)
    records: dict[str, list[dict]] = {name: [] for name in [*table["config"].unique(), *blind]}
    for row in table.to_dict("records"):
        records[row["config"]].append(row)
    for name, own in records.items():
        if name in blind:
            rows.append([Cell(name), Cell("blind (no video)"), Cell(number(100 * blind[name], 1))])
            numbers.append(
                {"config": name, "unit": own[0]["unit"] if own else "", "budget": 0, "estimate": blind[name]}
            )
        for row in own:
            budget = Cell(wording.budgets([row["budget"]], row["unit"]))
            rows.append([Cell(name), budget, _marked(study, row, digits=1, scale=100)])
        numbers += own
    remarks = _remarks(study, table)
    table = pd.DataFrame(numbers, columns=["config", "unit", "budget", "estimate", "lower", "upper"])
    caption = "The share of questions answered correctly at each budget."
    return tabled(
        study, "Accuracy by budget", caption, [CONFIG, "Budget", "Accuracy (%)"], rows, "llr", table, remarks
    )


def comparisons(
    study: Fitted, distance: float | None = None, configs: shown.Configs = None, *, simultaneous: bool = False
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
    at = shown.distance(study, distance)
    names = () if configs is None else tuple(arguments.names(configs, "configs"))
    table = greater_first(study, at, names, simultaneous)
    rows, remarks, notes = [], [], []
    gaps, ratios = (table[table["quantity"] == name].to_dict("records") for name in ("gap", "ratio"))
    for gap, ratio in zip(gaps, ratios, strict=True):
        doubts = marks.on_pair(study, gap["a"], gap["b"], gap["method"])
        notes.append((f"{gap['a']} against {gap['b']}", marks.unmarked(gap["note"], doubts)))
        unknown = ratio["lower"] == -np.inf and ratio["upper"] == np.inf
        times = Cell("unknown") if unknown else estimate(ratio)
        rows.append(
            [Cell(gap["a"]), Cell(gap["b"]), estimate(gap, doubts), times, Cell(chance(gap["p_greater"]))]
        )
        if not gap["paired"] and not np.isnan(gap["estimate"]):
            remarks.append("Pairs with no questions in common are unpaired.")
    remarks += [
        _alpha_is(study),
        "A is the side with the greater α. Each pair is compared on the questions and budgets that it "
        "shares, so a gap need not be the difference of the separate estimates. "
        "A ratio is unknown when both α may be zero.",
        *legend(table, named=True),
        "They are widened to hold for all pairs at once." if simultaneous and len(gaps) > 1 else "",
        *_notes(notes),
    ]
    header = ["A", "B", "Gap, A − B", "Ratio, A ÷ B", "P(A > B)"]
    caption = f"Which of two configurations gains more from a greater budget, by {shown.alpha_name(at)}."
    return tabled(
        study, f"Comparisons of {shown.alpha_name(at)}", caption, header, rows, "llrrr", table, remarks
    )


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
    found = {name: rivals.saving(study, name, baseline) for name in arguments.names(configs, "configs")}
    rows = []
    for name, own in found.items():
        for row in own.to_dict("records"):
            one_sided = np.isnan(row["estimate"]) and not np.isnan(row["lower"])
            bound = f"at least {times(row['lower'])}" if row["lower"] else f"at most {times(row['upper'])}"
            labels = [Cell(row[column]) for column in study.splits if column in row]
            rows.append([Cell(name), *labels, Cell(bound) if one_sided else estimate(row)])
    table = pd.concat(found.values(), ignore_index=True).drop(columns="sentence")
    header = [CONFIG, *(column.capitalize() for column in study.splits if column in table)]
    remarks = [f"Above 1, it needs less than {baseline}.", _brackets(table["method"].tolist())]
    if "disagree" in table and table["disagree"].any():
        remarks.append("The benchmarks disagree, so their mean describes none of them well.")
    caption = f"How many times fewer {shown.spent(study)} are needed for the accuracy of {baseline}."
    header.append(f"Times fewer {shown.spent(study)}")
    return tabled(study, "Savings", caption, header, rows, "r".rjust(len(header), "l"), table, remarks)


@shown.remembered
def greater_first(study: Fitted, at: float, configs: tuple[str, ...], simultaneous: bool) -> pd.DataFrame:
    """The rows of `shown.pairs`, with the greater α as A."""
    if (table := shown.pairs(study, at, configs, simultaneous)).empty:
        raise NotEstimableError("a comparison needs two configurations")
    behind = table[(table["quantity"] == "gap") & (table["estimate"] < 0)]
    if behind.empty:
        return table
    # A ratio with an infinite bound cannot be turned over, so those pairs are compared the other way round.
    names = configs or tuple(dict.fromkeys(shown.bare(study, name) for name in study))
    turned = shown.pairs(study, at, names[::-1], simultaneous)
    others = {(row["b"], row["a"], row["quantity"]): row for row in turned.to_dict("records")}
    wanted = set(zip(behind["a"], behind["b"], strict=True))
    return pd.DataFrame(
        others[row["a"], row["b"], row["quantity"]] if (row["a"], row["b"]) in wanted else row
        for row in table.to_dict("records")
    )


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
    table = _statistics(study, study.distance)[["config", "cells", *columns]]
    rows = [
        [Cell(row["config"]), Cell(number(row["cells"], 0)), *(Cell(number(row[key], 3)) for key in columns)]
        for row in table.to_dict("records")
    ]
    remarks = [
        "A cell is the answers at one budget and similar distances and lengths. R² is weighted, over the "
        "cells' log-odds; r is between their predicted and observed accuracy. e and β are the terms for "
        "distance. Majority is the score from always guessing the commoner outcome."
    ]
    header = [CONFIG, "Cells", *columns.values()]
    caption = "How well the least-squares regression fits, with and without its terms for distance."
    return tabled(study, "Fit and ablations", caption, header, rows, "l" + "r" * 7, table, remarks)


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
    folds, pooled = (
        paper.cross_validation(study),
        _statistics(study, study.distance)[["config", "r2", "cv_r2"]],
    )
    rows = []
    for row in pooled.to_dict("records"):
        own = folds[folds["config"] == row["config"]].dropna(subset="r2").sort_values("r2")
        worst = (
            f"{number(own['r2'].iloc[0])} at {wording.amount(own['budget'].iloc[0], 4)}"
            if len(own)
            else "n/a"
        )
        negative = f"{(own['r2'] < 0).sum()} of {len(own)}" if len(own) else "n/a"
        values = [number(row["r2"]), number(row["cv_r2"]), number(own["r2"].median()), worst, negative]
        rows.append([Cell(text) for text in (row["config"], *values)])
    header = [CONFIG, "R² in sample", "Held out", "Median fold", "Worst fold", "Negative folds"]
    table = pooled.merge(
        folds[["config", "budget", "cells", "r2"]].rename(columns={"r2": "fold_r2"}), how="left"
    )
    remarks = ["Each fold is fitted without one budget, and scored on that budget's accuracies."]
    caption = "How well the least-squares regression predicts a budget that it has not seen, as R²."
    return tabled(study, "Leave one budget out", caption, header, rows, "lrrrrr", table, remarks)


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
    at = shown.distance(study, distance)
    table = _statistics(study, at)[["config", "r2", "interpretable", "failure_mode", "note"]]
    slopes = shown.summary(study, (at,), "wls-cell").query("quantity == 'a'")
    slopes, alphas = (rows[rows["config"].isin(study.configs)] for rows in (slopes, shown.alphas(study, at)))
    rows = []
    for row, a, own in zip(
        table.to_dict("records"), slopes.to_dict("records"), alphas.to_dict("records"), strict=True
    ):
        verdict = "n/a" if np.isnan(a["estimate"]) else "passes" if row["interpretable"] else "does not pass"
        rows.append(
            [
                Cell(row["config"]),
                Cell(number(row["r2"])),
                _marked(study, a | {"extrapolated": False}),
                Cell(verdict),
                Cell(row["failure_mode"] or "none"),
                _marked(study, own),
            ]
        )
    header = [
        CONFIG,
        "R²",
        "a, cell bootstrap",
        "Paper's test",
        "Paper's failure mode",
        shown.alpha_name(at),
    ]
    remarks = [
        "The paper reads α only when R² ≥ 0.20 and the cell bootstrap's interval for a excludes 0. Nothing "
        "here is withheld because of that test: the verdict is α's own interval, in the last column.",
        *_remarks(study, alphas, named=False),
    ]
    caption = "Whether the least-squares regression fits well enough for its slope to be read."
    return tabled(study, "The paper's interpretability test", caption, header, rows, "lrrllr", table, remarks)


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
    columns = ["config", "check", "status", "detail"]
    rows = [[Cell(row[key]) for key in columns] for row in table.to_dict("records")]
    return tabled(
        study,
        "Checks",
        "Checks of the statistical model against the answers.",
        [CONFIG, "Check", "Status", "Detail"],
        rows,
        "llll",
        table,
        [],
    )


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
    table = table.assign(law=[study[name].form.describe() for name in study])
    counts = ["videos", "questions", "budgets", "rows", "fitted"]
    rows = [
        [Cell(row["config"]), *(Cell(f"{row[key]:,}" if row[key] else "no ids") for key in counts)]
        for row in table.to_dict("records")
    ]
    header = [CONFIG, "Videos", "Questions", "Budgets", "Rows read", "Rows fitted"]
    return tabled(
        study,
        "The data",
        "How much data each configuration has, and how much of it was fitted.",
        header,
        rows,
        "lrrrrr",
        table,
        [],
    )


def _alpha_is(study: Fitted) -> str:
    said = f"α is the gain in the log-odds of a correct answer from ten times the {shown.spent(study)}"
    if np.isnan(study.distance):
        return f"{said}."
    if all(fit.form.distance_is_length for fit in study.fits.values()):
        return f"{said}, for a video of the stated length."
    return f"{said}, when the evidence lies the stated time back."


def _brackets(methods: Sequence[str]) -> str:
    sources = " or ".join(_SOURCES[method] for method in dict.fromkeys(methods))
    return f"In brackets: {shown.LEVEL:.0%} intervals" + (f", from {sources}." if sources else ".")


@shown.remembered
def _statistics(study: Fitted, at: float) -> pd.DataFrame:
    return paper.statistics(study, shown.argument(at))


def _marks(study: Fitted, row: dict) -> tuple[marks.Mark, ...]:
    return marks.on(study, [row["config"]], row["quantity"], row["method"])


def _marked(study: Fitted, row: dict, digits: int = 2, scale: float = 1) -> Cell:
    return estimate(row, _marks(study, row), digits, scale)


def _remarks(study: Fitted, table: pd.DataFrame, named: bool = True) -> list[str]:
    """What the intervals and stars are, and every note on the rows that no mark gives."""
    noted = table[table["note"] != ""].to_dict("records")
    notes = [(row["config"], marks.unmarked(row["note"], _marks(study, row))) for row in noted]
    return [*legend(table, named), *_notes(notes)]


def legend(table: pd.DataFrame, named: bool) -> list[str]:
    known = table.dropna(subset="estimate")
    said = [_brackets(known["method"].tolist() if named else [])] if len(known) else []
    if known["extrapolated"].any():
        said.append("*Extrapolated: outside the observed distances.")
    return said


def _notes(notes: Sequence[tuple[str, str]]) -> list[str]:
    """Each note once, from pairs of whom it concerns and the note."""
    whom: dict[str, dict[str, None]] = {}
    for name, note in notes:
        whom.setdefault(note, {})[name] = None
    said = [f"{shown.some(list(names), 3)}: {note}." for note, names in whom.items() if note]
    return said if len(said) <= _NOTES else [*said[: _NOTES - 1], "The CSV has the other rows' notes."]
