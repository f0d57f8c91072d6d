"""The budget to give each configuration, and what happens at the top of its curve."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.analysis import accuracy, budgets, scope
from bayeslaw.analysis.answer import MEAN, Row
from bayeslaw.core import wording
from bayeslaw.fits.fitted import BENCHMARK, Fitted
from bayeslaw.report import marks, shown


@dataclass(frozen=True, eq=False)
class Advice:
    """What `best` found for one configuration, or for its mean over benchmarks.

    Attributes:
        asked_as: The name under which questions give this row. A mean's has no benchmark.
        rows: One for each budget.
        chosen: The recommended budget's row; empty where there is no curve.
        change: The `gain` over the last stretch of the curve; empty where there is one budget.
    """

    name: str
    asked_as: str
    rows: pd.DataFrame
    chosen: Row
    change: Row

    @property
    def is_mean(self) -> bool:
        return self.name != self.asked_as

    @property
    def unit(self) -> str:
        return self.rows["unit"].iloc[0]

    @property
    def peak(self) -> Row:
        """The row of the most accurate budget."""
        return _records(self.rows)[int(np.argmax(self.rows["estimate"]))]

    @property
    def falls(self) -> bool:
        """`best` allows for the peak having been picked from the same answers, which `change` does not."""
        falling = bool(self.change) and self.chosen["trend"] == "falling"
        return falling and marks.direction(self.change["p_greater"]) < 0

    def at(self, budget: float) -> str:
        return wording.budgets([budget], self.unit)

    @property
    def verdict(self) -> str:
        """Such as "gets worse past 64 frames"."""
        if not self.chosen:
            return "no curve"
        if not self.change:
            return "one budget only"
        p, start, end = self.change["p_greater"], self.at(self.change["from"]), self.at(self.change["to"])
        if np.isnan(p):
            return f"no interval past {start}"
        if self.falls:
            return f"{marks.hedge(p)}gets worse past {start}"
        if marks.direction(p) <= 0:
            return f"no clear gain past {start}"
        if self.chosen["trend"] == "rising":
            return f"{marks.hedge(p)}still gains at {end}"
        return f"gains little past {start}"


@shown.remembered
def advice(study: Fitted) -> list[Advice]:
    """For each configuration, with any mean after its benchmarks."""
    table = budgets.best(study, level=shown.LEVEL)
    table = shown.with_means_named(table.assign(asked_as=table["config"]))
    found = [_advised(study, str(name), rows) for name, rows in table.groupby("config", sort=False)]
    places = {name: place for place, name in enumerate(study)}
    return sorted(found, key=lambda one: places[shown.parts(study)[one.name][-1].config])


def _advised(study: Fitted, name: str, rows: pd.DataFrame) -> Advice:
    asked_as, rows = rows["asked_as"].iloc[0], rows.drop(columns="asked_as")
    chosen = next((row for row in _records(rows) if row["recommended"]), {})
    found, run = Advice(name, asked_as, rows, chosen, {}), rows["budget"].tolist()
    if not chosen or len(run) < 2:
        return found
    start = found.peak["budget"] if chosen["trend"] == "falling" else chosen["budget"]
    if chosen["trend"] == "rising" or start == run[-1]:
        start = run[-2]
    return Advice(name, asked_as, rows, chosen, gain(study, found, start, run[-1]))


def gain(study: Fitted, one: Advice, start: float, end: float) -> Row:
    """The change in points between two budgets of its curve."""
    table = accuracy.gain(study, one.asked_as, method=scope.TRUSTED, **in_unit(one.unit, [start, end]))
    return _records(table[table[BENCHMARK] == MEAN] if one.is_mean else table)[0]


def in_unit(unit: str, values: list[float]) -> dict[str, Any]:
    """Budgets as a question's keyword."""
    return {"frames" if unit == "frames" else "budget": values}


def _records(table: pd.DataFrame) -> list[Row]:
    return [{str(key): value for key, value in row.items()} for row in table.to_dict("records")]
