"""The tables that only the report has."""

import numpy as np
import pandas as pd

from bayeslaw.analysis import effects
from bayeslaw.analysis.budgets import SURE
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import marks, shown, tables
from bayeslaw.report.advice import Advice, advice, gain
from bayeslaw.report.decisions import contests, factor
from bayeslaw.report.rendering import CONFIG, Cell, Table, chance, estimate, tabled


def budgets(study: Fitted) -> Table:
    """The recommended budget, what it buys, and what happens at the top."""
    advised = advice(study)
    header = [CONFIG, "Give it", "Accuracy (%)", "Gain (points)", "At the top", "Change (points)"]
    remarks = [
        "Give it: the cheapest budget that is likely to be within one point of its best.",
        "Gain: what that adds to the least budget that was run.",
        "Change: past the budget named, or over the last step if it still gains.",
    ]
    if any(one.unit == "fraction" for one in advised):
        remarks.insert(0, "B is the share of the frames that a model sees.")
    if unsure := [one.name for one in advised if one.chosen and one.chosen["p_within"] < SURE]:
        remarks.append(f"For {shown.some(unsure, 3)} no budget is that likely, so it is the likeliest.")
    notes: dict[str, list[str]] = {}
    for one in advised:
        first = one.rows.iloc[0]
        if note := marks.unmarked(first["note"], marks.on(study, [one.name], "curve", first["method"])):
            notes.setdefault(note, []).append(one.name)
    remarks += [f"{shown.some(names, 3)}: {note}." for note, names in list(notes.items())[:6]]
    numbers = pd.concat([one.rows for one in advised]).drop(columns="sentence")
    name = "What to give each configuration"
    caption = "The cheapest budget within one point of each configuration's best accuracy."
    rows = [_advice_row(study, one) for one in advised]
    return tabled(study, name, caption, header, rows, "llrrlr", numbers, remarks)


def _advice_row(study: Fitted, one: Advice) -> list[Cell]:
    if not one.chosen:
        return [Cell(one.name), Cell("n/a"), Cell("n/a"), Cell("n/a"), Cell(one.verdict), Cell("n/a")]
    doubts = marks.on(study, [one.name], "curve", one.chosen["method"])
    least, chosen = one.rows["budget"].iloc[0], one.chosen["budget"]
    return [
        Cell(one.name),
        Cell(one.at(chosen), cautions=doubts, strong=True),
        estimate(one.chosen, digits=1, scale=100),
        estimate(gain(study, one, least, chosen), digits=1) if chosen > least else Cell("–"),
        Cell(one.verdict, strong=one.falls),
        estimate(one.change, digits=1) if one.change else Cell("–"),
    ]


def leaders(study: Fitted) -> Table | None:
    """Who leads and who needs less in each subgroup; None where one sentence says it."""
    if len(found := contests(study)) < 2:
        return None
    rows, numbers = [], []
    for contest in found:
        lead, saving = contest.leads[-1], contest.savings[-1]
        a, b, saver = (
            shown.bare(study, shown.parts(study)[one.name][0].config)
            for one in (contest.first, contest.second, contest.saver)
        )
        saves = marks.direction(saving["p_fewer"]) > 0
        fewer = f"{marks.hedge(saving['p_fewer'])}{saver}" if saves else "not clear"
        gap = estimate(lead, digits=1, scale=100)
        where = Cell(contest.where or contest.first.unit)
        rows.append([where, Cell(a), Cell(b), gap, Cell(fewer), Cell(factor(saving) if saves else "–")])
        numbers += [lead, saving]
    header = [", ".join(study.splits).capitalize() or "Unit", "Scores highest", "Next", "Lead (points)"]
    header += [f"Needs fewer {shown.spent(study)}", "Times fewer"]
    remarks = ["Each of the two is at its best budget. A lead whose interval includes zero is not clear."]
    caption = "The two most accurate configurations, and which needs less for the same accuracy."
    data = pd.DataFrame(numbers).drop(columns="sentence")
    return tabled(study, "Who leads", caption, header, rows, "lllrlr", data, remarks)


def slopes(study: Fitted, distances: list[float]) -> Table:
    """α at the middle distance, with the paper's estimate beside it."""
    at = distances[len(distances) // 2]
    ours = shown.alphas(study, at)
    papers = shown.summary(study, (at,), "wls-cell").query("quantity == 'alpha'")
    paper_of = {row["config"]: row for row in papers.to_dict("records")}
    rows = [
        [
            Cell(row["config"]),
            estimate(row, marks.on(study, [row["config"]], "alpha", row["method"])),
            estimate(paper_of[row["config"]]) if row["config"] in paper_of else Cell("n/a"),
        ]
        for row in ours.to_dict("records")
    ]
    remarks = [
        "The paper's method pools answers into cells and resamples those as if they were independent, though "
        "they hold the same videos. Its intervals can be too narrow or too wide, so quote the first column.",
        *tables.legend(ours, named=True),
    ]
    header = [CONFIG, shown.alpha_name(at), "By the paper's method"]
    caption = "How fast accuracy grows with the budget."
    return tabled(
        study,
        "α, beside the paper's estimate",
        caption,
        header,
        rows,
        "lrr",
        pd.concat([ours, papers]),
        remarks,
    )


def subgroups(study: Fitted, column: str) -> Table:
    table = shown.subgroups(study, column, None)
    rows = []
    for row in table.to_dict("records"):
        alone = {"estimate": row["separate"], "lower": row["separate_lower"], "upper": row["separate_upper"]}
        rows.append([Cell(row["name"]), Cell(row["subgroup"]), estimate(row), estimate(alone)])
    header = [CONFIG, column.capitalize(), "α, partly pooled", "α, separate"]
    caption = f"How fast accuracy grows with the budget, by {column}."
    numbers = table.drop(columns=["sentence", "name", "subgroup"])
    return tabled(study, f"α by {column}", caption, header, rows, "llrr", numbers, [])


def robustness(study: Fitted, table: pd.DataFrame) -> Table | None:
    if table.empty:
        return None
    rows = []
    for row in table.to_dict("records"):
        ratio = {"estimate": row["ratio"], "lower": row["ratio_lower"], "upper": row["ratio_upper"]}
        times = Cell("unknown") if row["ratio_lower"] == -np.inf == -row["ratio_upper"] else estimate(ratio)
        rows.append([Cell(row["variant"]), estimate(row), times, Cell(chance(row["p_greater"]))])
    remarks = [
        f"A is {table['a'].iloc[0]} and B is {table['b'].iloc[0]}. These intervals are for this pair alone. "
        "study.robustness also varies the priors."
    ]
    header = ["Analysis", "Gap, A − B", "Ratio, A ÷ B", "P(A > B)"]
    caption = "One comparison of α, made again under other analyses."
    numbers = table.drop(columns="sentence")
    return tabled(
        study, "The clearest gap under other analyses", caption, header, rows, "lrrr", numbers, remarks
    )


def variance(study: Fitted) -> Table | None:
    """None where there is no fit of our own model."""
    if study.own_model or all(fit.posterior is None for fit in study.fits.values()):
        return None
    table = effects.variance_shares([fit for fit in study.fits.values() if fit.posterior], shown.LEVEL)
    sources = {"question": "Questions", "video": "Videos", "fixed": "Fixed terms", "answer": "Chance"}
    shares = table.groupby(["config", "level"], sort=False)["share"].sum()
    rows = [
        [Cell(name), *(Cell(f"{shares[name, k]:.0%}" if (name, k) in shares else "–") for k in sources)]
        for name in table["config"].unique()
    ]
    remarks = [
        f"Shares of the variance in an answer's log-odds. The fixed terms are the {shown.spent(study)}, and "
        "any distance, length or task. The more that lies with questions and videos, the more it pays to run "
        "the same ones at every budget."
    ]
    caption = "Where the differences between answers come from."
    return tabled(
        study, "Why answers differ", caption, [CONFIG, *sources.values()], rows, "lrrrr", table, remarks
    )
