"""Results as the cells of a table, and the remarks that go under it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from bayeslaw.analysis.result import Result, frame
from bayeslaw.core import wording
from bayeslaw.core.notes import Note, grouped
from bayeslaw.core.table import Cell, Table
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report.terms import LEVEL, alpha_name

CONFIG = "Configuration"
CONTRAST = ["Gap, A − B", "Ratio, A ÷ B", "P(A > B)"]
PLAIN = "Plain mean (questions)"
_REMARKS = 5  # under one table
# For the reader of a paper, who does not know our names for the methods.
SOURCES = {
    "clustered": "the answers themselves, clustered by video",
    "wls-cell": "resampling groups of answers (the cell bootstrap)",
    "wls-video": "resampling videos",
    "posterior": "a Bayesian logistic model's own posterior",
    "hierarchical": "a Bayesian logistic model's posterior, recentred on these videos and adjusted to the "
    "spread between them",
}


def tabled(
    study: Fitted,
    name: str,
    caption: str,
    header: Sequence[str],
    rows: Iterable[Sequence[object]],
    align: str,
    numbers: pd.DataFrame | Sequence[Result],
    remarks: Iterable[str] = (),
) -> Table:
    if not isinstance(numbers, pd.DataFrame):  # in a table, a mean over benchmarks is named like them
        named = [replace(row, claim="", is_mean=False) for row in numbers]
        numbers = frame(study, named)
    simulated = study.results.simulated
    return Table(
        header, rows, align, name=name, caption=caption, data=numbers, remarks=remarks, simulated=simulated
    )


def chance(p: float) -> str:
    return "> 0.99" if p > 0.99 else "< 0.01" if p < 0.01 else number(p)


def number(value: float, digits: int = 2) -> str:
    return wording.number(value, digits).replace("-", "−")


def bounded(row: Result, column: str = "estimate", digits: int = 2, scale: float = 1) -> Cell:
    """A column's value and interval."""
    prefix = "" if column == "estimate" else f"{column}_"
    value, lower, upper = (scale * row[name] for name in (column, f"{prefix}lower", f"{prefix}upper"))
    if np.isnan(value):
        return Cell("n/a")
    if lower == -np.inf and upper == np.inf:
        return Cell("unknown")
    return Cell(number(value, digits), wording.span(lower, upper, digits).replace("-", "−"))


def estimate(row: Result, digits: int = 2, scale: float = 1) -> Cell:
    """A result with its cautions. A star marks an extrapolation."""
    cell = bounded(row, "estimate", digits, scale)
    star = "*" if row.columns.get("extrapolated") and cell.interval else ""
    return replace(cell, text=cell.text + star, cautions=attributed(row, row.cautions))


def percent(row: Result) -> Cell:
    return estimate(row, 1, 100)


def contrast(gap: Result, ratio: Result) -> list[Cell]:
    """The cells under `CONTRAST`."""
    return [estimate(gap), bounded(ratio), Cell(chance(gap["p_greater"]))]


def attributed(row: Result, notes: Iterable[Note]) -> tuple[Note, ...]:
    """Notes that say whom they concern, so that they can stand apart from their result."""
    return tuple(replace(note, config=note.config or " against ".join(map(str, row.keys))) for note in notes)


def why_plain(study: Fitted, rows: Iterable[Result]) -> str:
    """Why some of these accuracies are not their runs' plain means, or "" if all of them are."""
    if not any(abs(row["estimate"] - row["observed"]) > 1e-9 for row in rows):
        return ""
    return (
        f"The runs had different questions, so each {study.measure} allows for how hard its run's were. "
        "The plain mean is on the run's own questions."
    )


def plain(*rows: Result) -> Cell:
    """The cell under `PLAIN`, for one run or for the mean of several."""
    if np.isnan(mean := np.mean([row["observed"] for row in rows])):
        return Cell("")
    return Cell(number(100 * mean, 1), extent(row["questions"] for row in rows))


def extent(counts: Iterable[float]) -> str:
    """Such as "300" or "250 to 1,000"."""
    ordered = sorted(counts)
    return " to ".join(dict.fromkeys(f"{count:,.0f}" for count in (ordered[0], ordered[-1])))


def alpha_heading(rows: Sequence[Result]) -> tuple[str, str]:
    """What to call a column of α, and a remark on where it is taken if that differs between rows."""
    places = {row.labels[:1]: row["distance"] for row in rows if not np.isnan(row["distance"])}
    if len(set(places.values())) < 2:
        return alpha_name(next(iter(places.values()), np.nan)), ""
    each = [f"{labels[0][1]}{wording.at_distance(at)}" for labels, at in places.items()]
    return "α", f"α is at each benchmark's median distance: {wording.listing(each)}."


def legend(rows: Sequence[Result], level: float = LEVEL) -> list[str]:
    """What the brackets and stars mean. A table of several methods names them itself."""
    if not (known := [row for row in rows if not np.isnan(row["estimate"])]):
        return []
    methods = list(dict.fromkeys(row["method"] for row in known))
    several = len({(row.keys, row["method"]) for row in known}) > len({row.keys for row in known})
    source = "" if several else f", from {' or '.join(SOURCES[method] for method in methods)}"
    beyond = any(row.columns.get("extrapolated") for row in known)
    return [
        f"In brackets: {wording.percent(level)} intervals{source}.",
        "*Extrapolated: outside the data." if beyond else "",
    ]


def remarks(rows: Sequence[Result]) -> list[str]:
    """What the results have to say, other than their cautions: each thing once, with whom it concerns."""
    notes = grouped(note for row in rows for note in attributed(row, row.remarks))
    everyone = len({row.keys for row in rows})
    said = [
        wording.sentence(note.message)
        if len(names) == everyone > 1
        else f"{wording.some(names, 3)}: {note.message}."
        for note, names in notes
    ]
    return said if len(said) <= _REMARKS else [*said[: _REMARKS - 1], "The CSV has the other rows' notes."]


def footnotes(rows: Sequence[Result]) -> list[str]:
    return [*legend(rows), *remarks(rows)]
