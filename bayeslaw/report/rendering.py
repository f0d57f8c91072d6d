"""Numbers as cells of a table."""

from collections.abc import Sequence

import pandas as pd

from bayeslaw.core import wording
from bayeslaw.core.notes import Note as Mark
from bayeslaw.core.table import Cell, Table
from bayeslaw.fits.fitted import Fitted

CONFIG = "Configuration"


def tabled(
    study: Fitted,
    name: str,
    caption: str,
    header: Sequence[str],
    rows: Sequence[Sequence[Cell]],
    align: str,
    numbers: pd.DataFrame,
    remarks: Sequence[str],
) -> Table:
    return Table(
        header,
        rows,
        align,
        name=name,
        caption=caption,
        data=numbers,
        remarks=remarks,
        simulated=study.results.simulated,
    )


def chance(p: float) -> str:
    return "> 0.99" if p > 0.99 else "< 0.01" if p < 0.01 else number(p)


def number(value: float, digits: int = 2) -> str:
    return wording.number(value, digits).replace("-", "−")


def estimate(row: dict, marks: tuple[Mark, ...] = (), digits: int = 2, scale: float = 1) -> Cell:
    """A row's estimate and interval. A star marks an extrapolation."""
    if pd.isna(row["estimate"]):
        return Cell("n/a")
    span = wording.span(scale * row["lower"], scale * row["upper"], digits).replace("-", "−")
    star = "*" if row.get("extrapolated") else ""
    return Cell(number(scale * row["estimate"], digits) + star, span, marks)
