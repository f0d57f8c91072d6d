"""The one table, as text, HTML, Markdown, LaTeX and CSV."""

import re
import textwrap
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from html import escape
from pathlib import Path
from typing import Any

import pandas as pd

from bayeslaw.core import wording
from bayeslaw.core.csvout import csv_text
from bayeslaw.core.escape import latex, markdown
from bayeslaw.core.files import write_text
from bayeslaw.core.notes import Note, grouped
from bayeslaw.errors import InputError

SIGNS = {"fail": "‡", "warn": "†"}
_TERMINAL = 100  # letters in a line
_PARAGRAPH = textwrap.TextWrapper(_TERMINAL, "", "  ", break_on_hyphens=False, break_long_words=False)
_PAGE = 40  # rows that a LaTeX float can hold
_PROSE = 60  # letters beyond which a column wraps
_COLUMN = 50  # letters in a row that fit one column of a paper; past them, intervals go under estimates
_SCREEN = 120  # the same for the report
_LABEL = r"[A-Za-z0-9:._/-]+"
_LENGTH = r"(?=[\d.]*[1-9])\d*\.?\d+(pt|mm|cm|in|em|\\(line|column|text)width)|\\(line|column|text)width"


@dataclass(frozen=True)
class Cell:
    """A value, with its interval and the warnings and failures that bear on it. `strong` makes it bold."""

    text: str
    interval: str = ""
    cautions: tuple[Note, ...] = ()
    strong: bool = False

    @property
    def level(self) -> str:
        """That of its gravest caution, or ""."""
        return next((level for level in SIGNS if any(note.level == level for note in self.cautions)), "")

    @property
    def suffix(self) -> str:
        return (f" ({self.interval})" if self.interval else "") + SIGNS.get(self.level, "")

    def __str__(self) -> str:
        return self.text + self.suffix


class Table:
    """Rows of text under a header. The functions of `bayeslaw.tables` return one.

    Attributes:
        rows: Lists of cells, which may be given as text.
        align: "l" or "r" for each column. Those that are not given are "r".
        name: A short title.
        caption: What it holds, in words for a reader who has never used bayeslaw.
        data: The numbers at full precision, which is what the CSV holds.
        remarks: Sentences that go under it.
    """

    def __init__(
        self,
        header: Sequence[str],
        rows: Iterable[Sequence[object]],
        align: str = "l",
        name: str = "",
        caption: str = "",
        data: pd.DataFrame | None = None,
        remarks: Iterable[str] = (),
        *,
        simulated: bool = False,
    ) -> None:
        self.header, self.align = list(header), align.ljust(len(header), "r")
        self.rows = [[cell if isinstance(cell, Cell) else Cell(str(cell)) for cell in row] for row in rows]
        self.name, self.caption, self.simulated = name, caption, simulated
        self.data = self.to_frame() if data is None else data.reset_index(drop=True)
        self.remarks = [remark for remark in dict.fromkeys(remarks) if remark]

    @property
    def title(self) -> str:
        return f"{self.name} (simulated data)" if self.simulated else self.name

    @property
    def notes(self) -> list[str]:
        """The remarks, then what each mark beside a number stands for."""
        cautions = (note for row in self.rows for cell in row for note in cell.cautions)
        return [*self.remarks, *(words for _, words in explained(cautions))]

    @property
    def _widest(self) -> list[int]:
        """The letters in each column's longest cell."""
        return [max((len(str(row[k])) for row in self.rows), default=0) for k in range(len(self.header))]

    def lines(self) -> list[str]:
        """The header and rows as aligned text. Marks hang to the right, so that numbers stay in line."""
        columns = []
        for side, heading, *cells in zip(self.align, self.header, *self.rows, strict=True):
            cells = [Cell(heading), *cells]
            hang = " " if any(cell.level for cell in cells) else ""
            texts = [str(cell) + ("" if cell.level else hang) for cell in cells]
            pad, width = str.ljust if side == "l" else str.rjust, max(map(len, texts))
            columns.append([pad(text, width) for text in texts])
        return [_line(*texts) for texts in zip(*columns, strict=True)]

    def __repr__(self) -> str:
        title = [wrapped(self.title)] if self.title else []
        return "\n".join([*title, *self.lines(), *map(wrapped, self.notes)])

    def to_html(self, names: Collection[str] = ()) -> str:
        """The <table> element alone. Cells that hold one of the `names` are set apart, and may wrap."""
        many = any(sum(bool(cell.interval) for cell in row) > 3 for row in self.rows)
        widest = self._widest
        kinds = [side + " prose" * (n > _PROSE) for side, n in zip(self.align, widest, strict=True)]
        head = [
            f'<th scope="col" class="{k}">{escape(t)}</th>' for k, t in zip(kinds, self.header, strict=True)
        ]
        lines = ['<table class="crowded">' if many or sum(widest) > _SCREEN else "<table>"]
        lines.append(f"<thead><tr>{' '.join(head)}</tr></thead><tbody>")
        for above, row in zip([[], *self.rows], self.rows, strict=False):
            texts = [_html(cell, names) for cell in row]
            cells = [f'<td class="{k}">{text}</td>' for k, text in zip(kinds, texts, strict=False)]
            opening = '<tr class="again">' if above[:1] == row[:1] else "<tr>"
            lines.append(f"{opening}{' '.join(cells)}</tr>")
        return "\n".join([*lines, "</tbody></table>"])

    def _repr_html_(self) -> str:
        notes = "".join(f"<p><small>{escape(note)}</small></p>" for note in self.notes)
        body = f"<p><b>{escape(self.title)}</b></p>{self.to_html()}{notes}"
        # These classes keep a notebook from typesetting the dollars in a user's text.
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'

    def to_frame(self) -> pd.DataFrame:
        """The table as it is shown.

        Returns:
            Its cells as text. The numbers are in `data`.

        Example:
            >>> bl.tables.data(study).to_frame()["Configuration"].tolist()
            ['A', 'B']
        """
        return pd.DataFrame([list(map(str, row)) for row in self.rows], columns=self.header)

    def to_csv(self) -> str:
        """The numbers at full precision, without the checks' marks.

        Returns:
            CSV text. Text that a spreadsheet would run gets a leading apostrophe.

        Example:
            >>> bl.tables.accuracy(study).to_csv().splitlines()[0]
            'config,unit,budget,estimate,lower,upper,observed,questions,simulated'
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
        head = [markdown(text) for text in self.header]
        body = [[_styled(cell, markdown, "**", "**") for cell in row] for row in self.rows]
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
        head = _latex_row(map(Cell, self.header))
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
        writers: dict[str, Callable[..., str]] = {".csv": self.to_csv, ".md": self.to_markdown}
        writers[".tex"] = self.to_latex
        if (suffix := Path(path).suffix.lower()) not in writers:
            raise InputError(f"{path}: a table is saved as one of: {', '.join(writers)}")
        if unused := set(options) - ({"caption", "label", "width"} if suffix == ".tex" else set()):
            raise InputError(f"{path}: a {suffix} table takes no {', '.join(sorted(unused))}")
        return write_text(path, writers[suffix](**options))


def wrapped(text: str) -> str:
    """A paragraph for a terminal."""
    return _plain(_PARAGRAPH.fill(text))


def _line(*texts: str) -> str:
    """A last cell of prose goes on under itself."""
    start, last = "".join(f"{text}  " for text in texts[:-1]), texts[-1].rstrip()
    if len(last) <= _PROSE // 2:
        return _plain(start + last).rstrip()
    lines = textwrap.wrap(last, max(_TERMINAL - len(start), _PROSE // 2))
    return _plain(start + f"\n{' ' * len(start)}".join(lines))


def _plain(text: str) -> str:
    """With minus signs that any console shows, and that paste as numbers."""
    return wording.printable(text).replace("−", "-")


def explained(cautions: Iterable[Note]) -> list[tuple[Note, str]]:
    """One caution of each kind, failures first, with its mark and whom it concerns in a sentence."""
    said = []
    for note, names in grouped(cautions):
        words = f"For {wording.some(names, 3)}, {note.message}." if names else wording.sentence(note.message)
        said.append((note, f"{SIGNS[note.level]} {words}"))
    return said


def _styled(cell: Cell, escaped: Callable[[str], str], bold: str, end: str) -> str:
    text = escaped(cell.text)
    return (f"{bold}{text}{end}" if cell.strong else text) + escaped(cell.suffix)


def _html(cell: Cell, names: Collection[str]) -> str:
    text = f"<strong>{escape(cell.text)}</strong>" if cell.strong else escape(cell.text)
    if cell.text in names:
        text = f"<bdi>{text}</bdi>"
    if cell.interval:
        text += f' <span class="interval">({escape(cell.interval)})</span>'
    if cell.level:
        hint = escape(" ".join(words for _, words in explained(cell.cautions)))
        text += f'<abbr class="mark {cell.level}" title="{hint}">{SIGNS[cell.level]}</abbr>'
    return text


def _latex_row(cells: Iterable[Cell]) -> str:
    return " & ".join(_styled(cell, latex, r"\textbf{", "}") for cell in cells) + r" \\"


def _stacked_row(cells: Sequence[Cell]) -> str:
    """The row with its intervals on a second line."""
    first = _latex_row(replace(cell, interval="") for cell in cells)
    if not any(cell.interval for cell in cells):
        return first
    return f"{first}\n{_latex_row(Cell(cell.interval and f'({cell.interval})') for cell in cells)}"
