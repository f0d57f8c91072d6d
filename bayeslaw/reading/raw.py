"""A table as a reader found it, with what is needed to say where a fault is."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from bayeslaw.core.notes import Level, Note
from bayeslaw.core.wording import count
from bayeslaw.errors import InputError
from bayeslaw.reading import limits
from bayeslaw.reading.cells import as_text, cell_text

type Mask = np.ndarray | pd.Series  # true for some of a table's rows


class NotResultsError(InputError):
    """A sound file that holds something else. The search of a folder passes over it."""


class NotScoredError(NotResultsError):
    """Replies that cannot be scored as they stand. Passing over them is a warning, with the reason."""


@dataclass(frozen=True)
class Sampling:
    """How a run chose its frames."""

    frames: float | None = None  # their count or, with a rate, their cap
    rate: float | None = None  # frames a second
    used: tuple[str, ...] = ()  # the arguments that said so; none if these are defaults
    note: str = ""


@dataclass
class HarnessRun:
    """What a harness recorded about one run. It is empty for a table of the user's own."""

    model: str = ""
    benchmark: str = ""
    subtask: str = ""
    variant: str = ""  # the rest of the task's name, as in `w_subtitle`
    sampling: Sampling = field(default_factory=Sampling)
    arguments: dict[str, str] = field(default_factory=dict)  # the model's and the task's
    scale: float | None = None  # the greatest score of a graded task
    versioned: bool = True  # whether the log shows which version of its wrapper ran

    def __bool__(self) -> bool:
        return bool(self.model or self.benchmark)


@dataclass(eq=False)
class Part:
    """Rows from one file, sheet or DataFrame. The index holds the row numbers that their owner sees."""

    frame: pd.DataFrame  # as text
    origin: str
    path: Path | None = None
    sheet: str = ""  # set only where a file has several tables
    row_word: str = "row"
    run: HarnessRun = field(default_factory=HarnessRun)
    numbered: bool = False  # its question ids are only places in a list
    source: Path | None = None  # the path that the user gave
    name: str = ""  # given by the user, as are the next two
    given: tuple[float, str | None] | None = None  # a budget and its unit
    fields: dict[str, str] = field(default_factory=dict)  # of its path
    headings: list[str] = field(default_factory=list)  # as the file has them
    heading_of: dict[str, str] = field(default_factory=dict)  # each column that is ours
    marks: str = "."  # the decimal marks that its numbers may have
    rows: pd.DataFrame = field(default_factory=pd.DataFrame)  # typed, once it has been checked
    findings: list[Note] = field(default_factory=list)

    def __post_init__(self) -> None:
        limits.check_shape(self.origin, *self.frame.shape)
        self.headings = [cell_text(heading).strip() for heading in self.frame.columns]
        columns = {at: as_text(self.frame.iloc[:, at]).array for at in range(len(self.headings))}
        self.frame = pd.DataFrame(columns, self.frame.index).set_axis(self.headings, axis=1)

    def text(self, name: str) -> pd.Series:
        """A column, which is blank if the table lacks it."""
        return self.frame[name] if name in self.frame else pd.Series("", self.frame.index, "str")

    def note(self, kind: str, rows: int | np.integer, message: str, level: Level = "note") -> None:
        """Record a finding, unless it concerns no rows. `{}` in the message stands for their count."""
        if rows:
            self.findings.append(Note("", kind, int(rows), message.replace("{}", count(rows, "row")), level))

    def refuse(self, bad: Mask, cause: str, shown: pd.Series | None = None) -> None:
        """Raise if any row is bad. `{}` in the cause stands for the first such row's value in `shown`."""
        if (bad := np.asarray(bad)).any():
            if shown is not None:
                cause = cause.replace("{}", quote(shown.iloc[int(bad.argmax())]))
            numbers = self.frame.index[bad].unique()
            word = f"{self.row_word}s" if len(numbers) > 1 else self.row_word
            raise InputError(f"{self.origin}, {word} {some(numbers)}: {cause}")

    def drop(self, unwanted: Mask, kind: str, why: str, level: Level = "warn") -> None:
        """Leave rows out, and count them."""
        if (unwanted := np.asarray(unwanted)).any():
            self.note(kind, unwanted.sum(), why, level)
            self.frame = self.frame[~unwanted]

    def lacks(self, what: str, ours: str) -> str:
        """The message for a missing column."""
        among = some(filter(None, self.headings), 30) or "its own"
        return f"{self.origin}: no column for {what} among {among}; name it with --column {ours}=HEADING"


def quote(value: object) -> str:
    text = cell_text(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def some(values: Iterable[object], most: int = 3) -> str:
    """The first few values, and how many follow."""
    every = list(values)
    first = ", ".join(" ".join(str(value).split())[:200] for value in every[:most])
    return first if len(every) <= most else f"{first} and {len(every) - most:,} more"
