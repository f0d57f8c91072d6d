"""Results as the cells of a table, and the remarks that go under it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from bayeslaw.analysis.result import Result, frame
from bayeslaw.core import wording
from bayeslaw.core.draws import METHOD_NAMES
from bayeslaw.core.notes import Note, grouped
from bayeslaw.core.table import Cell, Table
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import terms

CONFIG = "Configuration"
PLAIN = "Plain mean"
_REMARKS = 4  # of the results' own, under one table
# For the reader of a paper, who does not know our names for the methods.
_SOURCES = {
    "clustered": "the answers themselves",
    "wls-cell": "resampling groups of answers (the cell bootstrap)",
    "wls-video": "resampling videos",
    "posterior": "a Bayesian logistic model's own posterior",
    "hierarchical": "a Bayesian logistic model's posterior, recentred on these videos and adjusted to the "
    "spread between them",
}


def tabled(
    study: Fitted,
    name: str,
    lines: Sequence[Mapping[str, object]],
    numbers: pd.DataFrame | Sequence[Result],
    *remarks: str,
    caption: str = "",
    level: float = terms.LEVEL,
) -> Table:
    """A table of lines that map headings to values. Cells align right, and an empty column is left out.

    Results bring their own remarks: on plain means, on the intervals, and whatever they have to say.
    """
    columns = {heading: [line.get(heading) for line in lines] for heading in dict.fromkeys(chain(*lines))}
    columns = {heading: values for heading, values in columns.items() if any(values)}
    align = "".join("r" if Cell in map(type, values) else "l" for values in columns.values())
    rows = [[line.get(heading) or "" for heading in columns] for line in lines]
    if not isinstance(numbers, pd.DataFrame):
        bracketed = any(isinstance(cell, Cell) and "(" in str(cell) for row in rows for cell in row)
        remarks += (why_plain(study, numbers), _legend(numbers, level) * bracketed, *_remarks(numbers))
        # In a table, a mean over benchmarks is named like them.
        numbers = frame(study, [replace(row, claim="", is_mean=False) for row in numbers])
    caption, simulated = caption or f"{name}.", study.results.simulated
    return Table(list(columns), rows, align, name, caption, numbers, remarks, simulated=simulated)


def number(value: float, digits: int = 2) -> Cell:
    return Cell(wording.number(value, digits).replace("-", "−"))


def chance(p: float) -> Cell:
    return Cell("> 0.99") if p > 0.99 else Cell("< 0.01") if p < 0.01 else number(p)


def bounded(row: Result, column: str = "estimate", digits: int = 2, scale: float = 1) -> Cell:
    """A column's value and interval."""
    prefix = "" if column == "estimate" else f"{column}_"
    value, lower, upper = (scale * row[name] for name in (column, f"{prefix}lower", f"{prefix}upper"))
    if lower == -np.inf and upper == np.inf:
        return Cell("unknown")
    span = "" if np.isnan(value) else wording.span(lower, upper, digits).replace("-", "−")
    return replace(number(value, digits), interval=span)


def estimate(row: Result, digits: int = 2, scale: float = 1) -> Cell:
    """A result with its cautions. A star marks an extrapolation."""
    cell = bounded(row, "estimate", digits, scale)
    star = "*" if row.columns.get("extrapolated") and cell.interval else ""
    return replace(cell, text=cell.text + star, cautions=cautions(row))


def percent(row: Result) -> Cell:
    return estimate(row, 1, 100)


def cautions(row: Result) -> tuple[Note, ...]:
    """Each one says whom it concerns, so that it can stand apart from its result."""
    return tuple(replace(note, config=note.config or _whom(row)) for note in row.cautions)


def plain(*runs: Result) -> Cell | None:
    """The cell under `PLAIN`, for one run or the mean of several. None where it is the estimate too."""
    if not any(abs(run["estimate"] - run["observed"]) > 1e-9 for run in runs if "observed" in run.columns):
        return None
    mean = number(100 * float(np.mean([run["observed"] for run in runs])), 1)
    return Cell(f"{mean} on {terms.extent(run['questions'] for run in runs)}")


def why_plain(study: Fitted, rows: Iterable[Result]) -> str:
    why = f"The runs had different questions, so each {study.measure} allows for how hard its run's were."
    return f"{why} A plain mean is the run's own, on that many." if any(map(plain, rows)) else ""


def _whom(row: Result) -> str:
    return " against ".join(map(str, terms.keys(row)))


def _legend(rows: Sequence[Result], level: float) -> str:
    """What the brackets and stars mean. A table of several methods names them itself."""
    known = [row for row in rows if not np.isnan(row["lower"])]
    sources = " or ".join(dict.fromkeys(_SOURCES[row["method"]] for row in known))
    several = terms.varies("method", known)
    star = " *Extrapolated: outside the data." * any(row.columns.get("extrapolated") for row in known)
    return f"In brackets: {wording.percent(level)} intervals{'' if several else f', from {sources}'}.{star}"


def _remarks(rows: Sequence[Result]) -> list[str]:
    """What the results have to say, other than their cautions: each thing once, with whom it concerns."""
    noted = [(replace(note, config=note.config or _whom(row)), row) for row in rows for note in row.remarks]
    everyone, said = {_whom(row) for row in rows}, []
    for note, names in grouped(note for note, _ in noted):
        methods = dict.fromkeys(row["method"] for other, row in noted if other.message == note.message)
        whom = wording.some(names, 3) if len(names) < len(everyone) or len(names) == 1 else "All"
        if len(methods) < len({row["method"] for row in rows}):
            whom += f" ({'; '.join(METHOD_NAMES.get(method, method) for method in methods)})"
        said.append(f"{whom}: {note.message}.")
    return said if len(said) <= _REMARKS else [*said[: _REMARKS - 1], "The CSV has the other rows' notes."]
