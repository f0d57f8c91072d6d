"""The tables that only the report and the terminal have."""

from collections.abc import Sequence
from dataclasses import replace

from bayeslaw.analysis import accuracy, effects
from bayeslaw.analysis.budgets import SURE
from bayeslaw.analysis.firmness import hedge
from bayeslaw.analysis.leaders import Contest
from bayeslaw.analysis.result import Result, results
from bayeslaw.core import wording
from bayeslaw.core.table import Cell, Table
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import cells, selection, terms
from bayeslaw.report.cells import CONFIG, PLAIN, tabled

# The methods that stand side by side, and what their columns are called.
BESIDE = {"posterior": "The model's own posterior", "wls-cell": "By the paper's method"}


def budgets(study: Fitted) -> Table:
    """The recommended budget, what it buys, and what happens at the top."""
    advised = selection.advice(study)
    why_plain, rows = cells.why_plain(study, advised), []
    for row in advised:
        give = wording.budgets([row["budget"]], row["unit"]) if row["recommended"] else "n/a"
        least = row is selection.curves(study)[row.key][0]
        rows.append(
            [
                str(row.key),
                Cell(give, strong=True),
                cells.percent(row),
                *([cells.plain(row)] if why_plain else []),
                "–" if least else cells.bounded(row, "gain", 1),
                Cell(selection.verdict(row), strong=row["trend"] == "falling"),
                cells.bounded(row, "change", 1),
            ]
        )
    header = [CONFIG, "Give it", f"{study.measure.capitalize()} (%)", *([PLAIN] if why_plain else [])]
    header += ["Gain (points)", "At the top", "Change (points)"]
    unsure = [str(row.key) for row in advised if row["p_within"] < SURE]
    remarks = [
        "B is the share of the frames that a model sees."
        if any(row["unit"] == "fraction" for row in advised)
        else "",
        "Give it: the cheapest budget that is likely to be within one point of its best.",
        f"For {wording.some(unsure, 3)} no budget is that likely, so it is the likeliest." if unsure else "",
        "Gain: what that adds to the least budget that was run.",
        "Change: past the budget named, or over the last step if it still gains.",
        why_plain,
        *cells.remarks(advised),
    ]
    numbers = [run for row in advised for run in selection.curves(study)[row.key]]
    caption = f"The cheapest budget within one point of each configuration's best {study.measure}."
    align = "ll" + "r" * (len(header) - 4) + "l"
    return tabled(study, "What to give each configuration", caption, header, rows, align, numbers, remarks)


def leaders(study: Fitted, contests: list[Contest]) -> Table:
    """Who leads and who needs less, in each benchmark and subgroup."""
    rows = []
    for contest in contests:
        lead, saving, saver = contest.lead, contest.saving, ["not clear", "–"]
        if saving and saving["lower"] > 1:
            saver = [hedge(saving["p_fewer"]) + saving.key.name, saving["factor"]]
        where = ", ".join(value for _, value in lead.labels)
        rows.append([where, *(key.name for key in lead.keys), cells.percent(lead), *saver])
    header = [", ".join(study.splits).capitalize(), "Scores highest", "Next", "Lead (points)"]
    if any(contest.saving for contest in contests):
        header += [f"Needs {wording.fewer(terms.spent(study))}", "Factor"]
    remarks = ["Each of the two is at its best budget. A lead whose interval includes zero is not clear."]
    caption = f"The two best configurations, and which needs less for the same {study.measure}."
    numbers = [row for contest in contests for row in (contest.lead, contest.saving) if row]
    rows = [row[: len(header)] for row in rows]
    return tabled(study, "Who leads", caption, header, rows, "lllrl"[: len(header)], numbers, remarks)


def by_distance(study: Fitted, configs: Sequence[str], distances: selection.Distances) -> Table | None:
    """Accuracy at some distances, for those of these configurations that have several."""
    if not (configs := [name for name in configs if "beta" in study[name].form.terms]):
        return None
    places, axis = distances or study.distances, terms.axis(study)
    scores = results(accuracy.accuracy, study, configs, distance=places)
    rows = [[str(key), *map(cells.percent, row)] for key, row in selection.by_key(scores).items()]
    header = [CONFIG, *(f"{wording.amount(at, 4)} s" for at in places)]
    name = f"{study.measure.capitalize()} (%) by {axis}"
    remarks = [f"Each run is read off its own line in the logarithm of the {axis}.", *cells.footnotes(scores)]
    return tabled(study, name, f"{name}.", header, rows, "l", scores, remarks)


def slopes(study: Fitted, distances: selection.Distances) -> Table:
    """α at the middle distance, with the posterior's and the paper's beside it."""
    ours = selection.of_sweeps(study, selection.alphas(study, distances))
    methods = [method for method in BESIDE if method in study.methods]
    others = [{row.key: row for row in selection.alphas(study, distances, method)} for method in methods]
    lines = [[row, *(beside[row.key] for beside in others)] for row in ours]
    heading, where = cells.alpha_heading(ours)
    remarks = [
        "Quote the first column.",
        where,
        *cells.legend(ours),
        "The model's own credible interval is often narrower, and is off where the model is wrong."
        if "posterior" in methods
        else "",
        "The paper's method pools answers into cells and resamples those as if they were independent, though "
        "they hold the same videos. Its intervals can be too narrow or too wide.",
    ]
    rows = [[str(line[0].key), *map(cells.estimate, line)] for line in lines]
    header, numbers = (
        [CONFIG, heading, *(BESIDE[method] for method in methods)],
        [row for line in lines for row in line],
    )
    caption = f"How fast {study.measure} grows with the budget."
    return tabled(study, "α, beside the paper's estimate", caption, header, rows, "l", numbers, remarks)


def subgroups(study: Fitted, column: str, alphas: list[Result]) -> Table:
    rows = [
        [
            str(row.key.without(column)),
            dict(row.labels)[column],
            cells.estimate(row),
            cells.bounded(row, "separate"),
        ]
        for row in alphas
    ]
    header = [CONFIG, column.capitalize(), "α, partly pooled", "α, separate"]
    caption = f"How fast {study.measure} grows with the budget, by {column}."
    return tabled(study, f"α by {column}", caption, header, rows, "ll", alphas)


def robustness(study: Fitted, variants: list[Result]) -> Table:
    places = selection.grouped_by(variants, lambda row: row.opening + wording.at_distance(row["distance"]))
    rows: list[list[Cell | str]] = []
    for place, part in places.items():
        rows += [[place.strip(": ")]] if len(places) > 1 else []
        for row in part:
            gap = replace(cells.estimate(row), cautions=())
            rows.append([row["variant"], gap, cells.bounded(row, "ratio"), cells.chance(row["p_greater"])])
    a, b = (key.without(*dict(variants[0].labels)) for key in variants[0].keys)
    remarks = [f"A is {a} and B is {b}. These intervals are for this pair alone."]
    name, caption = "The gap under other analyses", "One comparison of α, made again under other analyses."
    return tabled(study, name, caption, ["Analysis", *cells.CONTRAST], rows, "l", variants, remarks)


def variance(study: Fitted) -> Table | None:
    """None where there is no fit of our own model."""
    if study.own_model or not (fits := [fit for fit in study.fits.values() if fit.posterior]):
        return None
    table = effects.variance_shares(fits, terms.LEVEL)
    sources = {"question": "Questions", "video": "Videos", "fixed": "Fixed terms", "answer": "Chance"}
    shares = table.groupby(["config", "level"], sort=False)["share"].sum()
    rows = [
        [name, *(f"{shares[name, level]:.0%}" if (name, level) in shares else "–" for level in sources)]
        for name in table["config"].unique()
    ]
    remark = (
        f"Shares of the variance in an answer's log-odds. The fixed terms are the {terms.spent(study)}, and "
        "any distance, length or task. The more that lies with questions and videos, the more it pays to run "
        "the same ones at every budget."
    )
    caption = "Where the differences between answers come from."
    return tabled(
        study, "Why answers differ", caption, [CONFIG, *sources.values()], rows, "l", table, [remark]
    )
