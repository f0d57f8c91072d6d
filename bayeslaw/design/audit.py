"""What a table of results holds, and what in it deserves a second look before fitting."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.core import outcome, wording
from bayeslaw.core.grouping import items, question_counts
from bayeslaw.core.law import SAME, Array
from bayeslaw.core.notes import Note
from bayeslaw.core.table import Table, wrapped
from bayeslaw.core.wording import count
from bayeslaw.design.runs import Runs, settle
from bayeslaw.design.sample import Sample, paper_notes, prepare
from bayeslaw.design.splitting import split, splits_of
from bayeslaw.reading.raw import some
from bayeslaw.reading.results import Results
from bayeslaw.reading.runs import SAME_RUN

MANY_INVALID = 0.05
_PARTIAL = 0.9  # of the items of the fullest budget
_TELLING = 20  # disagreements that two unrelated runs would have, below which agreement shows nothing
_OVERVIEW = ["config", "rows", "videos", "questions", "budgets", "law", "unit", "fitted"]
_COLUMNS = ["config", "budget", "accuracy", "answers"]


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """`overview` has a row per configuration, and `accuracy` each run's plain mean.

    Both describe all rows that were read; `fitted` counts those that the law keeps. Each benchmark of a
    configuration counts as a configuration. Where a run's rows differ in their budgets, `seen` is their mean.
    `blind` has the accuracy at budget 0.
    """

    overview: pd.DataFrame
    accuracy: pd.DataFrame
    findings: tuple[Note, ...]
    simulated: bool
    blind: pd.DataFrame
    measure: str

    def __repr__(self) -> str:
        blocks = ["These answers are simulated."] if self.simulated else []
        described, runs = {}, [*self.blind.to_dict("records"), *self.accuracy.to_dict("records")]
        for row in self.overview.to_dict("records"):
            asked = f"{count(row['questions'], 'question')} on {count(row['videos'], 'video')}"
            sizes = [count(row["rows"], "row"), count(row["budgets"], "budget")]
            sizes.append(asked if row["videos"] else "no ids")
            if row["fitted"] < row["rows"]:
                sizes.append(f"{count(row['fitted'], 'row')} fitted")
            table = self._table([run for run in runs if run["config"] == row["config"]], row["unit"])
            described[row["config"]] = [", ".join(sizes), wrapped(f"law: {row['law']}"), *table]
        # A configuration that was split by benchmark has findings under its own name too.
        for note in sorted(self.findings, key=lambda note: (not note.config, note.level != "warn")):
            line = wrapped(f"{'warning' if note.level == 'warn' else 'note'}: {note.message}")
            described.setdefault(note.config, []).append(line)
        for config, lines in described.items():
            blocks.append(f"{config or 'All configurations'}\n{textwrap.indent('\n'.join(lines), '  ')}")
        return wording.printable("\n\n".join(blocks))

    def _table(self, runs: list[dict[Any, Any]], unit: str) -> list[str]:
        header = ["budget" if unit == "fraction" else unit, self.measure, "answers"]
        header += ["mean seen"] if any(run.get("seen", 0) > 0 for run in runs) else []
        rows = []
        for run in runs:
            budget = wording.amount(run["budget"], 4) if run["budget"] else "blind"
            seen = wording.amount(run["seen"], 4) if run.get("seen", 0) > 0 else ""
            rows.append([budget, f"{run['accuracy']:.1%}", f"{run['answers']:,.0f}", seen][: len(header)])
        return Table(header, rows, "r").lines() if rows else []


def audit(results: Results) -> Audit:
    """Describe each configuration, and gather everything that deserves a second look.

    Args:
        results: What `read` returned.

    Returns:
        An audit, which prints as `bayeslaw inspect` does and holds the same numbers as tables.

    Example:
        >>> audit(results).overview[["config", "budgets"]].to_numpy().tolist()
        [['A', 4], ['B', 4]]
    """
    return audited(split(results, splits_of(results.table, None)), {})


def audited(results: Results, fitted: Mapping[str, tuple[Sample, Runs]]) -> Audit:
    """`fitted` has the samples and runs that a study has settled already, by configuration."""
    overview, accuracy, blind, findings = [], [], [], list(results.findings)
    for name, rows in results.table.groupby("config", sort=False):
        config = str(name)
        sample, runs = fitted.get(config) or (prepare(rows), settle(rows))
        questions, videos = question_counts(rows)
        budgets, item = len(runs.budgets) or rows["budget"].nunique(), items(rows)
        sizes = (len(rows), videos, questions if videos else 0, budgets)
        overview.append((config, *sizes, sample.form.describe(), sample.form.unit, len(sample.rows)))
        findings += _invalid(config, rows)
        if len(runs.budgets):
            accuracy += _accuracy(config, rows, runs, item)
            findings += _holes(config, rows, runs, item) + _twins(config, rows, runs, item) if videos else []
        else:
            findings.append(Note(config, "no runs", len(rows), runs.remark, "warn"))
        findings += _lengths(config, rows, item) if videos and rows["length"].notna().any() else []
        findings += [*sample.findings, *paper_notes(sample, sample.complete(runs[sample.places]))]
    findings += _spellings(results.configs)
    for name, rows in results.blind.groupby("config"):
        runs = Runs(np.zeros(1), *np.zeros((2, len(rows)), dtype=int))
        blind += _accuracy(str(name), rows, runs, items(rows))
    by_run, at_zero = (pd.DataFrame(each or dict.fromkeys(_COLUMNS, ())) for each in (accuracy, blind))
    described = pd.DataFrame(overview, columns=_OVERVIEW)
    measure = "score" if outcome.graded(results.table["correct"].to_numpy()) else "accuracy"
    return Audit(described, by_run, tuple(findings), results.simulated, at_zero, measure)


def _accuracy(config: str, rows: pd.DataFrame, runs: Runs, item: Array) -> list[dict[str, Any]]:
    """Each run's plain mean, in which an item's repeats count once. Without ids, every answer counts."""
    scores, trials = runs.table(rows, item, item.max() + 1)
    means = np.average(scores, axis=0, weights=trials > 0 if rows["video"].iloc[0] else trials)
    columns = [[config] * len(means), runs.budgets, means, trials.sum(axis=0).astype(int)]
    row, run = runs.entries
    if ((budget := rows["budget"].to_numpy()[row]) != runs.budgets[run]).any():
        columns.append(np.bincount(run, budget) / np.bincount(run))
    return [dict(zip([*_COLUMNS, "seen"], values, strict=False)) for values in zip(*columns, strict=True)]


def _invalid(config: str, rows: pd.DataFrame) -> list[Note]:
    invalid, answers = int(rows["invalid"].sum()), int(rows["trials"].sum())
    share = f"{invalid:,} of {answers:,} replies ({invalid / answers:.1%})"
    message = f"{share} chose no option and count as wrong"
    many = invalid > MANY_INVALID * answers
    return [Note(config, "invalid", invalid, message, "warn" if many else "note")] if invalid else []


def _lengths(config: str, rows: pd.DataFrame, item: Array) -> list[Note]:
    lengths = rows["length"].groupby(item)
    number = int((lengths.max() > SAME * lengths.min()).sum())
    message = (
        f"the length changes with the budget for {count(number, 'item')}; "
        "if its column holds something else, such as running time, give --column length=none"
    )
    return [Note(config, "lengths", number, message, "warn")] if number else []


def _holes(config: str, rows: pd.DataFrame, runs: Runs, item: Array) -> list[Note]:
    total, findings = int(item.max()) + 1, []
    sizes = np.count_nonzero(runs.table(rows, item, total)[1], axis=0).tolist()
    asked = {wording.amount(budget, 4): size for budget, size in zip(runs.budgets, sizes, strict=True)}
    if holes := total * len(sizes) - sum(sizes):
        where = some((f"{total - size:,} at {budget}" for budget, size in asked.items() if size < total), 6)
        message = f"the grid of {total:,} items by {len(asked)} budgets has {count(holes, 'hole')}: {where}"
        findings.append(Note(config, "holes", holes, message))
    for budget, size in asked.items():
        # Unless one run has nearly every item, none was meant to.
        if size < _PARTIAL * max(sizes) and max(sizes) >= _PARTIAL * total:
            message = f"budget {budget} looks like a partial run, with {size:,} of {total:,} items"
            findings.append(Note(config, "partial", total - size, message, "warn"))
    return findings


def _twins(config: str, rows: pd.DataFrame, runs: Runs, item: Array) -> list[Note]:
    """Budgets with nearly the same outcomes, as when a setting was ignored or a folder misnamed."""
    scores, trials = runs.table(rows, item, item.max() + 1)
    findings, judged, (row, run) = [], trials > 0, runs.entries
    if rows["unit"].iloc[0] == "frames":  # a short video saw the same frames under both caps
        short = rows["budget"].to_numpy()[row] * SAME < runs.budgets[run]
        judged[item[row[short]], run[short]] = False
    for second in range(1, len(runs.budgets)):
        for first in reversed(range(second)):
            one, other = scores[judged[:, first] & judged[:, second]][:, [first, second]].T
            differ = int((one != other).sum())
            unrelated = one.sum() + other.sum() - 2 * one.sum() * other.sum() / max(len(one), 1)
            # Scaled so that a model that is nearly always right does not agree with itself by default.
            if unrelated >= _TELLING and differ <= 2 * (1 - SAME_RUN) * unrelated:
                both = " and ".join(wording.amount(runs.budgets[run], 4) for run in (first, second))
                message = (
                    f"budgets {both} differ in {differ:,} of {len(one):,} "
                    "outcomes: they may be one run under two labels, which would flatten α"
                )
                findings.append(Note(config, "identical-runs", len(one), message, "warn"))
                break
    return findings


def _spellings(configs: list[str]) -> list[Note]:
    names = pd.Series(configs)
    alike = names[names.str.casefold().duplicated(keep=False)]
    message = f"these names differ only in letter case, and are fitted apart: {some(alike, 6)}"
    return [Note("", "names", 0, message, "warn")] if len(alike) else []
