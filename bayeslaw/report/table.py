"""A table ready to read or paste, and its formats."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

import pandas as pd

from bayeslaw.core import wording
from bayeslaw.core.files import write_text
from bayeslaw.errors import InputError
from bayeslaw.reading.csvout import csv_text
from bayeslaw.report.escape import latex, markdown
from bayeslaw.report.flags import MARKS, Flag
from bayeslaw.report.shown import some

_PAGE = 40  # rows that a LaTeX float can hold
_PROSE = 60  # letters beyond which a LaTeX column wraps


@dataclass(frozen=True)
class Cell:
    """A value, with its interval and the checks that cast doubt on it."""

    text: str
    interval: str = ""
    flags: tuple[Flag, ...] = ()

    def __str__(self) -> str:
        marks = "".join(dict.fromkeys(MARKS[flag.status] for flag in self.flags))
        return f"{self.text} ({self.interval}){marks}" if self.interval else self.text + marks


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """What the functions of `bayeslaw.tables` return.

    Attributes:
        data: The numbers at full precision, which is what the CSV holds.
        align: "l" or "r" for each column.
    """

    name: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    align: str
    data: pd.DataFrame
    remarks: Sequence[str] = ()
    simulated: bool = False

    @property
    def title(self) -> str:
        return self.name + " (simulated data)" * self.simulated

    @property
    def crowded(self) -> bool:
        """Whether a page should put each interval under its estimate."""
        return any(sum(bool(cell.interval) for cell in row) > 3 for row in self.rows)

    @property
    def notes(self) -> list[str]:
        """The remarks, then what each mark beside a number stands for."""
        doubts: dict[tuple[str, str], dict[str, None]] = {}
        for flag in (flag for row in self.rows for cell in row for flag in cell.flags):
            doubts.setdefault((flag.status, flag.check), {})[flag.config] = None
        return [remark for remark in dict.fromkeys(self.remarks) if remark] + [
            f"{MARKS[status]}The check “{check}” {status}s for {some(list(configs))}."
            for (status, check), configs in sorted(doubts.items())
        ]

    def __repr__(self) -> str:
        return "\n".join([self.title, self.to_frame().to_string(index=False), *self.notes])

    def _repr_html_(self) -> str:
        notes = "".join(f"<p><small>{escape(note)}</small></p>" for note in self.notes)
        body = f"<p><b>{escape(self.title)}</b></p>{self.to_frame().to_html(index=False)}{notes}"
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'

    def to_frame(self) -> pd.DataFrame:
        """The table as it is shown, as text."""
        return pd.DataFrame([list(map(str, row)) for row in self.rows], columns=list(self.header))

    def to_csv(self) -> str:
        return csv_text(self.data.assign(simulated=True) if self.simulated else self.data)

    def to_markdown(self) -> str:
        head, *body = ([markdown(str(cell)) for cell in row] for row in [self.header, *self.rows])
        rule = [":--" if side == "l" else "--:" for side in self.align]
        lines = "\n".join(f"| {' | '.join(row)} |" for row in [head, rule, *body])
        # A note may start with a name that would otherwise open a list.
        notes = " ".join(map(markdown, self.notes))
        return "\n\n".join([f"**{markdown(self.title)}**", lines, *[f"Notes: {notes}"] * bool(notes)]) + "\n"

    def to_latex(self) -> str:
        """A float that needs booktabs; past 40 rows, a longtable."""
        head, *body = (
            " & ".join(latex(str(cell)) for cell in row) + r" \\" for row in [self.header, *self.rows]
        )
        caption = latex(" ".join([f"{self.title}.", *self.notes]))
        widest = [max((len(str(row[k])) for row in self.rows), default=0) for k in range(len(self.align))]
        columns = "".join(
            r"p{0.45\linewidth}" if width > _PROSE else side
            for side, width in zip(self.align, widest, strict=True)
        )
        if len(body) > _PAGE:
            lines = [r"% Needs \usepackage{booktabs,longtable}", r"{\scriptsize\setlength{\tabcolsep}{3pt}"]
            lines += [rf"\begin{{longtable}}{{{columns}}}", rf"\caption{{{caption}}} \\"]
            lines += [
                r"\toprule",
                head,
                r"\midrule",
                r"\endfirsthead",
                r"\toprule",
                head,
                r"\midrule",
                r"\endhead",
            ]
            return "\n".join([*lines, *body, r"\bottomrule", r"\end{longtable}}", ""])
        lines = [r"% Needs \usepackage{booktabs}. With graphicx, a wide table shrinks to fit."]
        lines += [r"\begin{table*}", r"\centering\small", rf"\caption{{{caption}}}\smallskip"]
        lines += [r"\providecommand{\resizebox}[3]{#3}"]
        lines += [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"]
        lines += [rf"\begin{{tabular}}{{{columns}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
        return "\n".join([*lines, r"\end{tabular}}", r"\end{table*}", ""])

    def save(self, path: str | Path) -> Path:
        """Write CSV, Markdown or LaTeX, as the suffix says: .csv, .md or .tex."""
        writers = {".csv": self.to_csv, ".md": self.to_markdown, ".tex": self.to_latex}
        if (suffix := Path(path).suffix.lower()) not in writers:
            raise InputError(f"{path}: a table is saved as one of: {', '.join(writers)}")
        return write_text(path, writers[suffix]())


def number(value: float, digits: int = 2) -> str:
    return wording.number(value, digits).replace("-", "−")


def estimate(row: dict, flags: tuple[Flag, ...] = (), digits: int = 2, scale: float = 1) -> Cell:
    """A row's estimate and interval. A star marks an extrapolation."""
    if pd.isna(row["estimate"]):
        return Cell("n/a")
    span = wording.span(scale * row["lower"], scale * row["upper"], digits).replace("-", "−")
    return Cell(number(scale * row["estimate"], digits) + "*" * bool(row.get("extrapolated")), span, flags)
