"""How results are laid out, for the tables that are not public or that serve several outputs."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from bayeslaw.analysis import accuracy, effects
from bayeslaw.analysis.budgets import SURE
from bayeslaw.analysis.firmness import hedge
from bayeslaw.analysis.leaders import Contest
from bayeslaw.analysis.result import Result, results
from bayeslaw.core import wording
from bayeslaw.core.draws import METHOD_NAMES
from bayeslaw.core.key import BENCHMARK
from bayeslaw.core.table import Cell, Table
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import cells, selection, terms
from bayeslaw.report.cells import CONFIG, PLAIN, tabled
from bayeslaw.report.selection import grouped_by

GIVE = "Give it: the cheapest budget that is likely to be within one point of its best."


def standings(study: Fitted, rows: list[Result], baseline: str | None, level: float = terms.LEVEL) -> Table:
    """A line per configuration and a column per benchmark. The `headline` has ranks and gaps."""
    by_benchmark = grouped_by(rows, _benchmark)
    columns = {
        on: {terms.keys(row)[0].without(BENCHMARK): row for row in part} for on, part in by_benchmark.items()
    }
    judged = list(grouped_by(chain(*selection.headline(rows)), _benchmark))
    fields = grouped_by(rows, lambda row: row.labels)
    measure, at, lines = f"{study.measure.capitalize()} (%)", terms.budget_of(rows), []
    for key in dict.fromkeys(key for on in [*judged, *columns] for key in columns[on]):
        line: dict[str, object] = {CONFIG: key}
        for on, column in columns.items():
            row, where = column.get(key), f" on {on}" if len(columns) > 1 else ""
            score = cells.percent(row) if row else Cell("")
            best = bool(row and score.interval and score.text == cells.percent(fields[row.labels][0]).text)
            line[on or measure] = replace(score, strong=best, interval="" if where else score.interval)
            line[PLAIN + where] = row and cells.plain(row)
            if on in judged:
                ranked = row if row and not np.isnan(row["rank_lower"]) else None
                where = where if len(judged) > 1 else ""
                ranks = ranked and terms.extent([ranked["rank_lower"], ranked["rank_upper"]])
                line[f"Rank{where}"] = ranks and Cell(ranks)
                rival = ranked if baseline not in (None, key.name) else None
                line[f"Gap to {baseline}{where}"] = rival and cells.bounded(rival, "gap", 1, 100)
        lines.append(line)
    apart = [row for row in rows if terms.budget_of([row]) != at]
    remarks = [f"{row.key} stands at its only budget, {terms.budget_of([row])}." for row in apart]
    if study.mean in columns:
        alone = ", and any rank or gap is its own" if len(judged) == 1 else ""
        remarks.append(f"The mean weighs the benchmarks equally{alone}.")
    if any(np.isnan(row["estimate"]) for row in rows):
        remarks.append(f"n/a: not run at or around {at}.")
        rows = [replace(row, notes=()) if np.isnan(row["estimate"]) else row for row in rows]
    gaps = " Gaps are in points, and their intervals hold all at once." if baseline else ""
    remarks.append(f"Ranks are {wording.percent(level)} intervals.{gaps}")
    name = f"{measure} at {at}{terms.on_benchmarks(study)}"
    return tabled(study, name, lines, rows, *remarks, caption=f"{name}, with the best in bold.", level=level)


def _benchmark(row: Result) -> str:
    return dict(row.labels).get(BENCHMARK, "")


def advice(study: Fitted) -> Table:
    """The recommended budget, what it buys, and what happens at the top."""
    advised = selection.advice(study)
    lines = [
        {
            CONFIG: row.key,
            "Give it": Cell(terms.budget_of([row]) if row["recommended"] else "n/a", strong=True),
            f"{study.measure.capitalize()} (%)": cells.percent(row),
            PLAIN: cells.plain(row),
            "Gain (points)": row is not selection.curves(study)[row.key][0] and cells.bounded(row, "gain", 1),
            "At the top": selection.verdict(row),
            "Change (points)": cells.bounded(row, "change", 1),
        }
        for row in advised
    ]
    unsure = wording.some([str(row.key) for row in advised if row["p_within"] < SURE], 3)
    fractions = any(row["unit"] == "fraction" for row in advised)
    remarks = [
        "B is the share of the frames that a model sees." if fractions else "",
        GIVE,
        unsure and f"For {unsure} no budget is that likely, so it is the likeliest.",
        "Gain: what that adds to the least budget that was run."
        * any(line["Gain (points)"] for line in lines),
        "Change: past the budget named, or over the last step if it still gains.",
    ]
    return tabled(study, "What to give each configuration", lines, advised, *remarks)


def leaders(study: Fitted, contests: list[Contest]) -> Table:
    """Who leads and who needs less, in each benchmark and subgroup."""
    lines = []
    for lead, _, saving in contests:
        clear = saving and saving["lower"] > 1
        saver = saving and (hedge(saving["p_fewer"]) + saving.key.name if clear else "not clear")
        lines.append(
            {
                ", ".join(study.splits).capitalize(): ", ".join(value for _, value in lead.labels),
                "Scores highest": lead.keys[0].name,
                "Next": lead.keys[1].name,
                "Lead (points)": cells.percent(lead),
                f"Needs {wording.fewer(terms.spent(study))}": saver,
                "Factor": saving and clear and Cell(saving["factor"]),
            }
        )
    remark = "Each of the two is at its best budget. A lead whose interval includes zero is not clear."
    return tabled(study, "Who leads", lines, [contest.lead for contest in contests], remark)


def by_distance(study: Fitted, configs: Sequence[str], distances: selection.Distances) -> Table:
    """For configurations with one budget."""
    scores = results(accuracy.accuracy, study, configs, distance=distances or study.distances)
    lines = [
        {CONFIG: key} | {f"{wording.amount(row['distance'], 4)} s": cells.percent(row) for row in rows}
        for key, rows in selection.by_key(scores).items()
    ]
    remark = f"Each run is read off its own line in the logarithm of the {terms.axis(study)}."
    return tabled(study, f"{study.measure.capitalize()} (%) by {terms.axis(study)}", lines, scores, remark)


def by_method(study: Fitted, name: str, rows: list[Result], *remarks: str) -> Table:
    """One quantity of the law, with a column for each method."""
    headings = METHOD_NAMES | {"wls-video": "video bootstrap", "wls-cell": "the paper's method"}
    lines = [
        {CONFIG: key} | {headings[row["method"]]: cells.estimate(row) for row in methods}
        for key, methods in selection.by_key(rows).items()
    ]
    return tabled(study, name, lines, rows, "Quote the first column.", *remarks)


def contrasts(
    study: Fitted, name: str, rows: list[Result], *remarks: str, level: float = terms.LEVEL
) -> Table:
    """Rows of `compare`, `pairs` or `robustness`: a line for each gap, with any ratio beside it."""
    gaps, lines = selection.gaps(rows), []
    varying = [column for column in ("method", "distance") if terms.varies(column, gaps)]
    sides = len({terms.keys(row) for row in gaps}) > 1 or not (varying or "variant" in gaps[0].columns)
    for row in gaps:
        a, b = terms.keys(row)
        lines.append(
            {
                "A": sides and a,
                "B": sides and b,
                "Analysis": row.columns.get("variant")
                or ("method" in varying and METHOD_NAMES[row["method"]]),
                "Distance": "distance" in varying and f"{wording.amount(row['distance'], 4)} s",
                "Gap, A − B": cells.estimate(row) if "of" in row.columns else cells.percent(row),
                "Ratio, A ÷ B": "ratio" in row.columns and cells.bounded(row, "ratio"),
                "P(A > B)": cells.chance(row["p_greater"]),
                "P(equivalent)": "p_equivalent" in row.columns and cells.chance(row["p_equivalent"]),
                "Only at": row.columns.get("budgets"),
            }
        )
    unpaired = any(not row["paired"] and not np.isnan(row["estimate"]) for row in gaps)
    remarks += ("" if sides else f"A is {a} and B is {b}.",)
    remarks += ("Sides with few questions in common are unpaired." * unpaired,)
    return tabled(study, name, lines, rows, *remarks, level=level)


def subgroups(study: Fitted, column: str, alphas: list[Result]) -> Table:
    lines = [
        {CONFIG: row.key.without(column), column.capitalize(): dict(row.labels)[column]}
        | {"α, partly pooled": cells.estimate(row), "α, separate": cells.bounded(row, "separate")}
        for row in alphas
    ]
    return tabled(study, f"α by {column}", lines, alphas)


def variance(study: Fitted) -> Table | None:
    """None where there is no fit of our own model."""
    if study.own_model or not (fits := [fit for fit in study.fits.values() if fit.posterior]):
        return None
    table = effects.variance_shares(replace(study, fits={fit.config: fit for fit in fits}), terms.LEVEL)
    sources = {"question": "Questions", "video": "Videos", "fixed": "Fixed terms", "answer": "Chance"}
    shares = table.groupby(["config", "level"])["share"].sum().map(lambda share: Cell(f"{share:.0%}"))
    lines = [
        {CONFIG: fit.config} | {sources[k]: shares.get((fit.config, k)) for k in sources} for fit in fits
    ]
    remark = (
        f"Shares of the variance in an answer's log-odds. The fixed terms are the {terms.spent(study)}, and "
        "any distance, length or task. The more that lies with questions and videos, the more it pays to run "
        "the same ones at every budget."
    )
    return tabled(study, "Why answers differ", lines, table, remark)
