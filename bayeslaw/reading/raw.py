"""A table as a reader found it, with what is needed to say where a fault is."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from bayeslaw.errors import InputError
from bayeslaw.reading import categorical, limits
from bayeslaw.reading.results import Finding


class NotResultsError(InputError):
    """A sound file that holds something else. The search of a folder passes over it."""


class NotScoredError(NotResultsError):
    """Replies to a task that has no right or wrong. Passing over them is reported, with the reason."""


class NoAnswerError(InputError):
    """Replies without the right answers. Only one of several tables in a file is passed over for this."""


class UnmatchedError(InputError):
    """Annotations that match none of a table's rows, and so may be another benchmark's."""


@dataclass(frozen=True)
class Sampling:
    """How a run chose its frames."""

    frames: float | None = None  # their count or, with a rate, their cap
    rate: float | None = None  # frames a second
    used: tuple[str, ...] = ()  # the arguments that said so; none if these are defaults
    ignored: dict[str, str] = field(default_factory=dict)  # those that look like a budget, and did nothing
    note: str = ""


@dataclass(frozen=True)
class Run:
    """What a harness recorded about one run."""

    model: str = ""
    benchmark: str = ""
    subtask: str = ""
    variant: str = ""  # the same questions put in another way, as with subtitles
    sampling: Sampling = field(default_factory=Sampling)
    arguments: dict[str, str] = field(default_factory=dict)  # of which `unit=` may name one
    settings: dict[str, str] = field(default_factory=dict)  # what should stay the same across a sweep
    prompts: dict[str, int] = field(default_factory=dict)  # a hash for each question


@dataclass
class Raw:
    """Rows from one file, sheet or DataFrame. The index holds the row numbers that its owner sees."""

    frame: pd.DataFrame
    origin: str
    path: Path | None = None
    sheet: str = ""  # set only where a file has several tables
    row_word: str = "row"
    semicolons: bool = False  # a sign that "1.234" may be a thousand
    run: Run | None = None
    findings: list[Finding] = field(default_factory=list)
    headings: list[str] = field(default_factory=list)  # as the file has them
    found: dict[str, str] = field(default_factory=dict)  # the heading of each column that is ours

    def note(
        self, kind: str, rows: int | np.integer, message: str, level: Literal["note", "warn"] = "note"
    ) -> None:
        """Record a finding, unless it concerns no rows."""
        if rows:
            self.findings.append(Finding("", kind, int(rows), f"{self.origin}: {message}", level))

    def refuse(
        self,
        bad: np.ndarray,
        cause: str,
        shown: pd.Series | None = None,
        error: type[InputError] = InputError,
    ) -> None:
        """Raise if any row is bad. `{}` in the cause stands for the first such row's value in `shown`."""
        if bad.any():
            if shown is not None:
                cause = cause.replace("{}", quote(shown.iloc[int(bad.argmax())]))
            numbers = self.frame.index[bad].unique()
            word = f"{self.row_word}s" if len(numbers) > 1 else self.row_word
            raise error(f"{self.origin}, {word} {some(numbers)}: {cause}")

    def drop(self, unwanted: np.ndarray) -> None:
        if unwanted.any():
            self.frame = self.frame[~unwanted].copy()
            for name in self.frame.select_dtypes("category"):
                self.frame[name] = self.frame[name].cat.remove_unused_categories()


def text_table(frame: pd.DataFrame, origin: object) -> pd.DataFrame:
    """Every column as categorical text, under a heading that is text."""
    limits.check_shape(origin, *frame.shape)
    columns = {place: categorical.as_text(frame.iloc[:, place]).array for place in range(frame.shape[1])}
    headings = [categorical.cell_text(heading).strip() for heading in frame.columns]
    return pd.DataFrame(columns, index=frame.index, copy=False).set_axis(headings, axis=1)


def quote(value: object) -> str:
    text = categorical.cell_text(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def some(values: Iterable[object], most: int = 3) -> str:
    """The first few values, and how many follow."""
    found = list(values)
    first = ", ".join(" ".join(str(value).split())[:120] for value in found[:most])
    return first if len(found) <= most else f"{first} and {len(found) - most:,} more"


def count(number: int | np.integer, noun: str) -> str:
    return f"1 {noun}" if int(number) == 1 else f"{number:,} {noun}s"
