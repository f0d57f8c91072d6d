"""What a table of results holds, and what in it deserves a second look before fitting."""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from bayeslaw.core.grouping import MAX_LEVELS, codes, items, levels
from bayeslaw.core.law import SAME
from bayeslaw.core.wording import printable
from bayeslaw.design import splitting
from bayeslaw.design.sample import Sample, prepare
from bayeslaw.reading.raw import count, some
from bayeslaw.reading.results import Finding, Results
from bayeslaw.reading.runs import SAME_RUN

_PARTIAL = 0.9  # of the items of the fullest budget
MANY_INVALID = 0.05
_TELLING = 20  # disagreements that two unrelated runs would have, below which agreement shows nothing
_BINS = 5  # where budgets are too many to list


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """`overview` has a row per configuration, and `accuracy` one per configuration and budget.

    Both describe all rows that were read; `fitted` counts those that the estimators keep. Each benchmark of
    a configuration counts as a configuration. `budget` is the setting where short videos saw less. Where
    there are more than 20 budgets, it is the mean of each of five groups. `blind` has the accuracy at 0.
    """

    overview: pd.DataFrame
    accuracy: pd.DataFrame
    findings: tuple[Finding, ...]
    simulated: bool = False
    blind: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __repr__(self) -> str:
        lines = ["These answers are simulated.", ""] if self.simulated else []
        for row in self.overview.to_dict("records"):
            sizes = [count(row["rows"], "row"), count(row["budgets"], "budget")]
            ids = f"{count(row['questions'], 'question')} on {count(row['videos'], 'video')}"
            sizes.append(ids if row["videos"] else "no ids")
            if row["fitted"] < row["rows"]:
                sizes.append(f"{count(row['fitted'], 'row')} fitted")
            lines += [row["config"], f"  {', '.join(sizes)}", _wrap(f"law: {row['law']}")]
            lines += [*self._accuracies(row["config"], row["unit"]), *self._findings(row["config"]), ""]
        # A configuration that was split by benchmark has findings under its own name too.
        shown = {"", *self.overview["config"]}
        for config in dict.fromkeys(at.config for at in self.findings if at.config not in shown):
            lines += [config, *self._findings(config), ""]
        if general := self._findings(""):
            lines += ["All configurations", *general]
        return printable("\n".join(lines).rstrip())

    def _accuracies(self, config: str, unit: str) -> list[str]:
        rows = self.accuracy[self.accuracy["config"] == config]
        capped = "seen" in rows and rows["seen"].notna().any()
        heading = "budget" if unit == "fraction" else unit
        width = max(8, len(heading))
        lines = [f"  {heading:>{width}}  accuracy   answers{'  mean seen' if capped else ''}"]
        for at in (*self.blind.to_dict("records"), *rows.to_dict("records")):
            if at["config"] == config:
                budget = _shown(at["budget"]) if at["budget"] else "blind"
                seen = f"  {_shown(at['seen']):>9}" if capped and at["budget"] else ""
                lines.append(f"  {budget:>{width}}  {at['accuracy']:>8.1%}  {at['answers']:>8,}{seen}")
        return lines

    def _findings(self, config: str) -> list[str]:
        found = sorted((at for at in self.findings if at.config == config), key=lambda at: at.level != "warn")
        return [_wrap(f"{'warning' if at.level == 'warn' else 'note'}: {at.message}") for at in found]


def _shown(budget: float) -> str:
    return f"{budget:.0f}" if budget >= 1000 else f"{budget:.4g}"


def _wrap(text: str) -> str:
    return textwrap.fill(
        text,
        100,
        initial_indent="  ",
        subsequent_indent="    ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def audit(results: Results, samples: Mapping[str, Sample] | None = None) -> Audit:
    """Describe each configuration, and gather everything that deserves a second look.

    Args:
        results: What `read` returned.
        samples: The rows that a study fitted, by configuration. By default they are selected afresh.

    Returns:
        An audit, which prints as `bayeslaw inspect` does and holds the same numbers as tables.

    Example:
        >>> audit(results).overview[["config", "budgets"]].to_numpy().tolist()
        [['A', 4], ['B', 4]]
    """
    overview, accuracy, findings = [], [], list(results.findings)
    samples, table, blind = samples or {}, results.table, results.blind
    if "benchmark" in table and table.groupby("config")["benchmark"].nunique().max() > 1:
        table, blind = (splitting.split(Results(rows), "benchmark").table for rows in (table, blind))
    for name, rows in table.groupby("config", sort=False):
        config = str(name)
        sample = samples[config] if config in samples else prepare(rows)
        level = levels(rows.get("setting", rows["budget"]).to_numpy())
        has_ids, grid = sample.has_ids, level.max() < MAX_LEVELS
        overview.append(
            {
                "config": config,
                "rows": len(rows),
                "videos": rows["video"].nunique() if has_ids else 0,
                "questions": codes(rows, "video", "question").max() + 1 if has_ids else 0,
                "budgets": level.max() + 1,
                "law": sample.form.describe(),
                "unit": rows["unit"].iloc[0],
                "fitted": len(sample.rows),
            }
        )
        accuracy.append(_accuracy(rows, level if grid else level * _BINS // (level.max() + 1)))
        findings += _invalid(config, rows)
        item = items(rows)
        findings += _lengths(config, rows, item) if has_ids else []
        if has_ids and grid:
            shares = np.full((item.max() + 1, level.max() + 1), np.nan)
            shares[item, level] = rows["correct"] / rows["trials"]
            budgets = [_shown(budget) for budget in accuracy[-1]["budget"]]
            findings += _holes(config, shares, budgets)
            if "setting" in rows:  # a short video saw the same frames under both caps, so it should agree
                capped = (rows["budget"] < rows["setting"]).to_numpy()
                shares[item[capped], level[capped]] = np.nan
            findings += _twins(config, shares, budgets)
        findings += sample.findings
    findings += _spellings(results.configs)
    baselines = [_accuracy(rows, np.zeros(len(rows))) for _, rows in blind.groupby("config")]
    by_budget = pd.concat(accuracy, ignore_index=True)
    at_zero = pd.concat(baselines, ignore_index=True) if baselines else by_budget.iloc[:0]
    return Audit(pd.DataFrame(overview), by_budget, tuple(findings), results.simulated, at_zero)


def _accuracy(rows: pd.DataFrame, level: np.ndarray) -> pd.DataFrame:
    groups = rows.groupby(level)
    capped = "setting" in rows and (rows["setting"] != rows["budget"]).any()
    answers, budget = groups["trials"].sum(), groups["setting" if capped else "budget"]
    found = pd.DataFrame(
        {
            "config": rows["config"].iloc[0],
            "budget": budget.min().where(budget.min() == budget.max(), budget.mean()),
            "accuracy": groups["correct"].sum() / answers,
            "answers": answers,
        }
    )
    return found.assign(seen=groups["budget"].mean()) if capped else found


def _invalid(config: str, rows: pd.DataFrame) -> list[Finding]:
    invalid, answers = int(rows["invalid"].sum()), int(rows["trials"].sum())
    message = (
        f"{invalid:,} of {answers:,} replies ({invalid / answers:.1%}) chose no option and count as wrong"
    )
    many = invalid > MANY_INVALID * answers
    return [Finding(config, "invalid", invalid, message, "warn" if many else "note")] if invalid else []


def _lengths(config: str, rows: pd.DataFrame, item: np.ndarray) -> list[Finding]:
    lengths = rows["length"].groupby(item)
    number = int((lengths.max() > SAME * lengths.min()).sum())
    message = (
        f"the length changes with the budget for {count(number, 'item')}; "
        "if its column holds something else, such as running time, give --column length=none"
    )
    return [Finding(config, "lengths", number, message, "warn")] if number else []


def _holes(config: str, shares: np.ndarray, budgets: list[str]) -> list[Finding]:
    """`shares` holds each item's accuracy at each budget, with NaN where it was not asked."""
    asked = (~np.isnan(shares)).sum(axis=0)
    findings = []
    if holes := int(shares.size - asked.sum()):
        where = some(
            (f"{len(shares) - n:,} at {at}" for at, n in zip(budgets, asked, strict=True) if n < len(shares)),
            6,
        )
        message = (
            f"the grid of {len(shares):,} items by {len(budgets)} budgets has {count(holes, 'hole')}: {where}"
        )
        findings.append(Finding(config, "holes", holes, message))
    if asked.max() >= _PARTIAL * len(shares):  # otherwise no budget was meant to have every item
        for budget, number in zip(budgets, asked, strict=True):
            if number < _PARTIAL * asked.max():
                message = (
                    f"budget {budget} looks like a partial run, with {number:,} of {len(shares):,} items"
                )
                findings.append(Finding(config, "partial", int(len(shares) - number), message, "warn"))
    return findings


def _twins(config: str, shares: np.ndarray, budgets: list[str]) -> list[Finding]:
    """Budgets with nearly the same outcomes, as when a setting was ignored or a folder misnamed."""
    findings = []
    for second in range(1, len(budgets)):
        for first in reversed(range(second)):
            pair = shares[:, [first, second]]
            pair = pair[~np.isnan(pair).any(axis=1)]
            if not len(pair):
                continue
            differ, (one, other) = int((pair[:, 0] != pair[:, 1]).sum()), pair.mean(axis=0)
            unrelated = len(pair) * (one * (1 - other) + other * (1 - one))
            # Scaled so that a model that is nearly always right does not agree with itself by default.
            if unrelated >= _TELLING and differ <= 2 * (1 - SAME_RUN) * unrelated:
                message = (
                    f"budgets {budgets[first]} and {budgets[second]} differ in {differ:,} of {len(pair):,} "
                    "outcomes: they may be one run under two labels, which would flatten α"
                )
                findings.append(Finding(config, "identical-runs", len(pair), message, "warn"))
                break
    return findings


def _spellings(configs: list[str]) -> list[Finding]:
    names = pd.Series(configs)
    alike = names[names.str.casefold().duplicated(keep=False)]
    message = f"these names differ only in letter case, and are fitted apart: {some(alike, 6)}"
    return [Finding("", "names", 0, message, "warn")] if len(alike) else []
