"""A table ready to read or paste, and its formats."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from bayeslaw.core import wording
from bayeslaw.core.files import write_text
from bayeslaw.errors import InputError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.reading.csvout import csv_text
from bayeslaw.report.escape import latex, markdown
from bayeslaw.report.marks import SIGNS, Mark, explained

CONFIG = "Configuration"
_PAGE = 40  # rows that a LaTeX float can hold
_PROSE = 60  # letters beyond which a LaTeX column wraps
_COLUMN = 50  # letters in a row that fit one column of a paper; past them, intervals go under estimates
_SCREEN = 120  # the same for the report
_LABEL = r"[A-Za-z0-9:._/-]+"
_LENGTH = r"(?=[\d.]*[1-9])\d*\.?\d+(pt|mm|cm|in|em|\\(line|column|text)width)|\\(line|column|text)width"


@dataclass(frozen=True)
class Cell:
    """A value, with its interval and the checks that cast doubt on it."""

    text: str
    interval: str = ""
    marks: tuple[Mark, ...] = ()
    strong: bool = False

    def __str__(self) -> str:
        sign = SIGNS[self.marks[0].status] if self.marks else ""
        return f"{self.text} ({self.interval}){sign}" if self.interval else self.text + sign


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """What the functions of `bayeslaw.tables` return.

    Attributes:
        name: A short title.
        caption: What it holds, in words for a reader who has never used bayeslaw.
        data: The numbers at full precision, which is what the CSV holds.
        align: "l" or "r" for each column.
    """

    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    align: str
    data: pd.DataFrame
    remarks: Sequence[str] = ()
    simulated: bool = False

    @property
    def title(self) -> str:
        return f"{self.name} (simulated data)" if self.simulated else self.name

    @property
    def crowded(self) -> bool:
        """Whether a page should put each interval under its estimate."""
        many = any(sum(bool(cell.interval) for cell in row) > 3 for row in self.rows)
        return many or sum(self._widest) > _SCREEN

    @property
    def _widest(self) -> list[int]:
        """The letters in each column's longest cell."""
        return [max((len(str(row[k])) for row in self.rows), default=0) for k in range(len(self.align))]

    @property
    def notes(self) -> list[str]:
        """The remarks, then what each mark beside a number stands for."""
        marks = explained(mark for row in self.rows for cell in row for mark in cell.marks)
        return [remark for remark in dict.fromkeys(self.remarks) if remark] + [said for _, said in marks]

    def __repr__(self) -> str:
        return "\n".join([self.title, self.to_frame().to_string(index=False), *self.notes])

    def _repr_html_(self) -> str:
        notes = "".join(f"<p><small>{escape(note)}</small></p>" for note in self.notes)
        body = f"<p><b>{escape(self.title)}</b></p>{self.to_frame().to_html(index=False)}{notes}"
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'

    def to_frame(self) -> pd.DataFrame:
        """The table as it is shown.

        Returns:
            Its cells as text. The numbers are in `data`.

        Example:
            >>> bl.tables.data(study).to_frame()["Configuration"].tolist()
            ['A', 'B']
        """
        return pd.DataFrame([list(map(str, row)) for row in self.rows], columns=list(self.header))

    def to_csv(self) -> str:
        """The numbers at full precision, without the checks' marks.

        Returns:
            CSV text. Text that a spreadsheet would run gets a leading apostrophe.

        Example:
            >>> bl.tables.accuracy(study).to_csv().splitlines()[0]
            'config,unit,budget,estimate,lower,upper,simulated'
        """
        return csv_text(self.data.assign(simulated=True) if self.simulated else self.data)

    def to_markdown(self) -> str:
        """The table as GitHub's Markdown.

        Returns:
            The title, the table and its notes.

        Example:
            >>> bl.tables.data(study).to_markdown().splitlines()[0]
            '**The data (simulated data)**'
        """
        head, *body = ([markdown(str(cell)) for cell in row] for row in [self.header, *self.rows])
        rule = [":--" if side == "l" else "--:" for side in self.align]
        lines = "\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *body])
        # A note may start with a name that would otherwise open a list.
        notes = " ".join(map(markdown, self.notes))
        return f"**{markdown(self.title)}**\n\n{lines}\n" + (f"\nNotes: {notes}\n" if notes else "")

    def to_latex(self, caption: str | None = None, label: str | None = None, width: str = "page") -> str:
        """The table as a LaTeX float that needs booktabs; past 40 rows, as a longtable.

        Args:
            caption: Plain text, which is escaped for you. The notes go under the table either way.
            label: The name to refer to it by, such as "tab:gains".
            width: "page" spans both columns of a paper and "column" one. A LaTeX length such as "8cm"
                sets another limit. With graphicx, a table that is wider shrinks to fit.

        Returns:
            LaTeX source.

        Example:
            >>> source = bl.tables.overview(study).to_latex("Gains.", "tab:gains", width="column")
            >>> "label{tab:gains}" in source
            True
        """
        if label is not None and not re.fullmatch(_LABEL, str(label)):
            raise InputError(f"label is {label!r}; it takes letters, digits and :._-/, as in 'tab:gains'")
        if width not in ("page", "column") and not re.fullmatch(_LENGTH, str(width)):
            raise InputError(
                rf"width is {width!r}; it takes 'page', 'column' or a length, as 8cm or 0.8\linewidth"
            )
        said = latex(self.caption if caption is None else str(caption))
        if self.simulated:
            said = f"{said[:-1]} (simulated data)." if said.endswith(".") else f"{said} (simulated data)"
        heading = rf"\caption{{{said}}}" + (rf"\label{{{label}}}" if label else "")
        widest = self._widest
        stacked = width != "page" and sum(widest) > _COLUMN
        head = _latex_row(self.header)
        body = [_stacked_row(row) if stacked else _latex_row(row) for row in self.rows]
        top, notes = [r"\toprule", head, r"\midrule"], latex(" ".join(self.notes))
        columns = "".join(
            r"p{0.45\linewidth}" if letters > _PROSE else side
            for side, letters in zip(self.align, widest, strict=True)
        )
        if len(body) > _PAGE:
            if width != "page":
                raise InputError(f"a table of over {_PAGE} rows runs across pages, so it takes no width")
            lines = [r"% Needs \usepackage{booktabs,longtable}", r"{\scriptsize\setlength{\tabcolsep}{3pt}"]
            lines += [rf"\begin{{longtable}}{{{columns}}}", rf"{heading} \\", *top, r"\endfirsthead"]
            lines += [*top, r"\endhead", *body, r"\bottomrule", r"\end{longtable}"]
            return "\n".join([*lines, rf"\noindent {notes}\par}}", ""])
        kind = "table*" if width == "page" or width.endswith(r"\textwidth") else "table"
        most = r"\linewidth" if width in ("page", "column") else width
        lines = [r"% Needs \usepackage{booktabs}. With graphicx, a wide table shrinks to fit."]
        lines += [
            rf"\begin{{{kind}}}",
            r"\centering\small\setlength{\tabcolsep}{4pt}",
            rf"{heading}\smallskip",
        ]
        lines += [r"\providecommand{\resizebox}[3]{#3}"]
        lines += [rf"\resizebox{{\ifdim\width>{most} {most}\else\width\fi}}{{!}}{{%"]
        lines += [rf"\begin{{tabular}}{{{columns}}}", *top, *body, r"\bottomrule", r"\end{tabular}}"]
        if notes:
            lines.append(rf"\par\smallskip\parbox{{{most}}}{{\scriptsize {notes}}}")
        return "\n".join([*lines, rf"\end{{{kind}}}", ""])

    def save(self, path: str | Path, **options: Any) -> Path:
        """Write the table to a file.

        Args:
            path: Its suffix chooses the format: .csv, .md or .tex.
            options: For .tex, the `caption`, `label` and `width` of `to_latex`.

        Returns:
            The path.

        Example:
            >>> bl.tables.overview(study).save("gains.tex", label="tab:gains").name
            'gains.tex'
        """
        writers: dict[str, Callable[..., str]] = {
            ".csv": self.to_csv,
            ".md": self.to_markdown,
            ".tex": self.to_latex,
        }
        if (suffix := Path(path).suffix.lower()) not in writers:
            raise InputError(f"{path}: a table is saved as one of: {', '.join(writers)}")
        if unused := set(options) - ({"caption", "label", "width"} if suffix == ".tex" else set()):
            raise InputError(f"{path}: a {suffix} table takes no {', '.join(sorted(unused))}")
        return write_text(path, writers[suffix](**options))


def _latex_row(cells: Iterable[object]) -> str:
    return " & ".join(latex(str(cell)) for cell in cells) + r" \\"


def _stacked_row(cells: Sequence[Cell]) -> str:
    """The row with its intervals on a second line."""
    first = _latex_row(replace(cell, interval="") for cell in cells)
    if not any(cell.interval for cell in cells):
        return first
    return f"{first}\n{_latex_row(f'({cell.interval})' if cell.interval else '' for cell in cells)}"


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
        name, caption, header, rows, align, numbers.reset_index(drop=True), remarks, study.results.simulated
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
