"""A result: one row of a question's table, with its claim, basis and notes kept apart until printed."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Concatenate

import pandas as pd

from bayeslaw.core import notes, wording
from bayeslaw.core.key import BENCHMARK, Key, Labels
from bayeslaw.core.notes import Note
from bayeslaw.fits.fitted import Fitted

Row = dict[str, Any]


@dataclass(frozen=True)
class Result:
    """One row of a question's table.

    Attributes:
        keys: The configuration that it is about, or the two that it compares. `str(key)` names a mean over
            benchmarks like one of them, as "A [mean]".
        columns: What was asked and what was found, such as `method` and `estimate`.
        claim: The finding in words, with no full stop. It leaves out the `labels`.
        basis: A sentence that says what it rests on.
        notes: Why it is missing, how it was made, and the cautions that bear on it.
        labels: The benchmark and subgroup that it lies in.
        is_mean: Whether it is the mean over benchmarks.
    """

    keys: tuple[Key, ...]
    columns: Mapping[str, Any] = field(default_factory=dict)
    claim: str = ""
    basis: str = ""
    notes: tuple[Note, ...] = ()
    labels: Labels = ()
    is_mean: bool = False

    def __getitem__(self, column: str) -> Any:
        return self.columns[column]

    @property
    def key(self) -> Key:
        return self.keys[0]

    @property
    def cautions(self) -> tuple[Note, ...]:
        return tuple(note for note in self.notes if note.level != "note")

    @property
    def remarks(self) -> tuple[Note, ...]:
        return tuple(note for note in self.notes if note.level == "note")

    @property
    def opening(self) -> str:
        """Such as "On MLVU, task count: "."""
        benchmark = dict(self.labels).get(BENCHMARK)
        parts = [f"{column} {value or '(blank)'}" for column, value in self.labels if column != BENCHMARK]
        if benchmark is not None:
            name = benchmark or "the unnamed benchmark"
            parts.insert(0, "average over the benchmarks" if self.is_mean else name)
        return f"{'In' if benchmark is None else 'On'} {', '.join(parts)}: " if parts else ""

    @property
    def caution(self) -> str:
        """The cautions as one sentence, or ""."""
        return f"Caution: {'; '.join(phrases(self.cautions))}." if self.cautions else ""

    @property
    def sentence(self) -> str:
        return " ".join(filter(None, [f"{self.opening}{self.claim}.", self.basis, self.caution]))

    def row(self) -> Row:
        names = [str(key.without(BENCHMARK) if self.is_mean else key) for key in self.keys]
        row = dict(zip(["config"] if len(names) == 1 else "ab", names, strict=True)) | dict(self.columns)
        row["note"] = wording.notes(*phrases(self.remarks), *phrases(self.cautions))
        if self.claim:
            row["sentence"] = self.sentence
        return row | {f"by_{column}" if column in row else column: value for column, value in self.labels}


def phrases(given: Iterable[Note]) -> list[str]:
    """Notes in words, each once. Those about the same configurations share a phrase."""
    by_whom: dict[str, list[str]] = {}
    for note, configs in notes.grouped(given):
        by_whom.setdefault(wording.some(configs), []).append(note.message)
    general = by_whom.pop("", [])
    return general + [f"for {whom}, {', and '.join(messages)}" for whom, messages in by_whom.items()]


def bounded(name: str, row: Mapping[str, float]) -> Row:
    """A second estimate in a row, as the columns `name`, `name_lower` and `name_upper`."""
    return {name: row["estimate"], f"{name}_lower": row["lower"], f"{name}_upper": row["upper"]}


def frame(study: Fitted, rows: Iterable[Result]) -> pd.DataFrame:
    """Results as the table that users get."""
    table = pd.DataFrame([result.row() for result in rows])
    if table.empty:  # all pairs of one configuration
        columns = ["a", "b", "method", "quantity", "estimate", "lower", "upper", "note", "sentence"]
        table = pd.DataFrame(columns=columns)
    return marked(study, table)


def marked(study: Fitted, table: pd.DataFrame) -> pd.DataFrame:
    """A table that says so if its answers are simulated."""
    if not study.results.simulated:
        return table
    if "sentence" in table:
        table = table.assign(sentence="Simulated: " + table["sentence"].astype("str"))
    return table.assign(simulated=True)


def question[**P](
    function: Callable[Concatenate[Fitted, P], list[Result]],
) -> Callable[Concatenate[Fitted, P], pd.DataFrame]:
    """Make a function that finds results into a method of `Study` that gives their table."""

    @wraps(function)
    def tabulated(study: Fitted, /, *arguments: P.args, **options: P.kwargs) -> pd.DataFrame:
        return frame(study, function(study, *arguments, **options))

    tabulated.__signature__ = inspect.signature(function).replace(return_annotation=pd.DataFrame)  # type: ignore[attr-defined]
    return tabulated


def results[**P](asked: Callable[P, pd.DataFrame], *arguments: P.args, **options: P.kwargs) -> list[Result]:
    """A question's results themselves, for the report and the terminal to select from."""
    return inspect.unwrap(asked)(*arguments, **options)
