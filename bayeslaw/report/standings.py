"""A leaderboard's results as a table."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from bayeslaw.analysis.result import Result
from bayeslaw.core import wording
from bayeslaw.core.key import BENCHMARK
from bayeslaw.core.table import Cell, Table
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import cells, terms
from bayeslaw.report.selection import grouped_by


def budget_of(rows: list[Result]) -> str:
    """The budget that they were compared at, in words. A baseline may stand at another."""
    commonest = max(grouped_by(rows, lambda row: row["budget"]).values(), key=len)[0]
    return wording.budgets([commonest["budget"]], commonest["unit"])


def table(study: Fitted, rows: list[Result], baseline: str | None, level: float = terms.LEVEL) -> Table:
    """A line per configuration and a column per benchmark. Any mean has the rank and gap."""
    columns = grouped_by(rows, lambda row: dict(row.labels).get(BENCHMARK, ""))
    judged = [study.mean] if any(row.is_mean for row in rows) else list(columns)
    by_place = {(row.key.without(BENCHMARK), on): row for on, column in columns.items() for row in column}
    keys = dict.fromkeys(row.key.without(BENCHMARK) for row in columns[judged[0]] + rows)
    tops = {
        labels: cells.percent(field[0]).text
        for labels, field in grouped_by(rows, lambda row: row.labels).items()
    }
    why_plain, measure, at = cells.why_plain(study, rows), study.measure.capitalize(), budget_of(rows)

    def score(row: Result) -> Cell:
        cell = cells.percent(row)
        best = bool(cell.interval) and cell.text == tops[row.labels]
        return replace(cell, strong=best, interval=cell.interval if len(columns) == 1 else "")

    parts: list[tuple[str, str, Callable[[Result], Cell]]] = []  # a heading, its benchmark, and its cells
    for on in columns:
        parts.append((on or f"{measure} (%)", on, score))
        parts += (
            [(f"Plain mean on {on} (questions)" if on else cells.PLAIN, on, cells.plain)] if why_plain else []
        )
    for on in judged:
        where = f" on {on}" if len(judged) > 1 else ""
        parts += [(f"Rank{where}", on, _rank)] + (
            [(f"Gap to {baseline}{where}", on, _gap)] if baseline else []
        )
    lines = [
        [str(key), *(cell(by_place[key, on]) if (key, on) in by_place else "" for _, on, cell in parts)]
        for key in keys
    ]
    elsewhere = [
        f"{row.key} stands at {budget_of([row])}, its only budget." for row in rows if budget_of([row]) != at
    ]
    remarks = [why_plain, *elsewhere, *cells.legend(rows, level), "A rank is such an interval too."]
    remarks += ["Gaps are in points, and their intervals hold all at once."] if baseline else []
    if judged == [study.mean]:
        over = next(row for row in rows if row.is_mean).basis
        remarks.append(
            f"Ranks and gaps are of the mean. {over}" if baseline else f"Ranks are of the mean. {over}"
        )
    name, header = f"{measure} (%) at {at}", [cells.CONFIG, *(heading for heading, _, _ in parts)]
    caption = f"{name}{terms.on_benchmarks(study)}, with the best in bold."
    return cells.tabled(study, name, caption, header, lines, "l", rows, [*remarks, *cells.remarks(rows)])


def _rank(row: Result) -> Cell:
    return Cell("" if np.isnan(row["rank_lower"]) else cells.extent([row["rank_lower"], row["rank_upper"]]))


def _gap(row: Result) -> Cell:
    """The baseline's own gap has no probability."""
    return Cell("–") if np.isnan(row["p_greater"]) else cells.bounded(row, "gap", 1, 100)
