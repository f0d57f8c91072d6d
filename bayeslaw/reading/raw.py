"""A table as a reader found it, with what is needed to say where a fault is.

Every cell is text until its column's meaning is known. Each distinct text is then parsed once.
"""

import datetime
import json
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.core.notes import Level, Note
from bayeslaw.core.wording import count
from bayeslaw.errors import InputError
from bayeslaw.reading import limits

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
        columns = {at: _as_text(self.frame.iloc[:, at]).array for at in range(len(self.headings))}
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


def cell_text(value: Any) -> str:
    """What a person would see in the cell; "" when it is missing."""
    if isinstance(value, str):
        # Lone surrogates are legal in JSON, and Arrow cannot hold them.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, list | tuple | dict | np.ndarray):
        return json.dumps(value, default=lambda part: part.tolist() if hasattr(part, "tolist") else str(part))
    if pd.isna(value):
        return ""
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    if isinstance(value, float | np.floating):
        # A whole number is an id or a count that a spreadsheet or a missing value turned into a float.
        return str(value).removesuffix(".0")
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _as_text(column: pd.Series) -> pd.Series:
    if column.dtype == object or isinstance(column.dtype, pd.ArrowDtype):
        column = pd.Series([cell_text(value) for value in column.tolist()], column.index, "str")
    elif not isinstance(column.dtype, pd.StringDtype):
        column = relabel(cell_text, column)
    column = column.astype("str").fillna("").str.strip()
    # macOS writes an accent in a file's name as a second character.
    return column if column.str.isascii().all() else column.str.normalize("NFC").str.replace("\xa0", " ")


def each(function: Callable[[str], Any], column: pd.Series, dtype: type = float) -> np.ndarray:
    codes, distinct = pd.factorize(column)
    return np.array([function(text) for text in distinct.tolist()], dtype)[codes]


def relabel(function: Callable[..., str], *columns: pd.Series) -> pd.Series:
    """`function` of these columns, row by row, as text."""
    key = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        codes, distinct = pd.factorize(column, use_na_sentinel=False)
        key = key * len(distinct) + codes
    codes, keys = pd.factorize(key)
    example = np.empty(len(keys), np.int64)
    example[codes] = np.arange(len(codes))
    texts = pd.array(list(map(function, *(column.array[example] for column in columns))), "str")
    return pd.Series(texts.take(codes), columns[0].index)


def joined(first: str, second: str) -> str:
    return f"{first}/{second}" if first and second else first or second


def respell(column: pd.Series, rarer: int = 1) -> pd.Series:
    """Give labels that differ only as typing makes them ("Short", "short.") their commonest spelling.

    A spelling is kept unless the commonest is at least `rarer` times as common, or it stands only once.
    """
    counts = column.value_counts().to_dict()
    folded = {text: unicodedata.normalize("NFKC", str(text)).casefold().removesuffix(".") for text in counts}
    commonest = {folded[text]: text for text in sorted(counts, key=lambda text: (counts[text], text)) if text}
    usual = {text: commonest[folded[text]] for text in counts if text}
    least = {text: rarer * number if number > 1 else min(rarer, 2) for text, number in counts.items()}
    strays = {text: to for text, to in usual.items() if text != to and least[text] <= counts[to]}
    return column.replace(strays) if strays else column


def quote(value: object) -> str:
    text = cell_text(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def some(values: Iterable[object], most: int = 3) -> str:
    """The first few values, and how many follow."""
    every = list(values)
    first = ", ".join(" ".join(str(value).split())[:200] for value in every[:most])
    return first if len(every) <= most else f"{first} and {len(every) - most:,} more"
