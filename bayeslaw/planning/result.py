"""A plan: the candidate designs, the one to run, and both in words."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import ndtri

from bayeslaw.core import wording
from bayeslaw.errors import InputError
from bayeslaw.planning import sheet
from bayeslaw.planning.pool import Pool
from bayeslaw.reading.csvout import write_csv

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN = 8  # designs in the short table


@dataclass(frozen=True)
class Target:
    """The widest acceptable interval, a gap to detect with some power, or both."""

    width: float | None
    gap: float | None
    power: float
    correlation: float
    default: bool = False

    def shortfall(self, table: pd.DataFrame) -> pd.Series:
        """By what factor each design's uncertainty is too great; at most 1 where it meets the target."""
        factors = [] if self.width is None else [table["width"] / self.width]
        if self.gap is not None:
            needed = (table["width"] / 2 + ndtri(self.power) * table["se"]) * np.sqrt(
                2 - 2 * self.correlation
            )
            factors.append(needed / self.gap)
        return pd.concat(factors, axis=1).max(axis=1)

    def __str__(self) -> str:
        parts = [] if self.width is None else [f"a 95% interval no wider than {self.width:g}"]
        parts += [] if self.gap is None else [f"{self.power:.0%} power for a gap of {self.gap:g}"]
        return " and ".join(parts) + " (the default)" * self.default


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """What `bayeslaw.plan` gives.

    Attributes:
        table: A row per candidate design, cheapest first. `calls` are for one configuration.
        distance: The D of α(D); NaN when the questions have none.
        notes: The assumptions behind the table, and cautions about it.
        assumed: Whether the answers' process was stated or the default, and not a pilot's.
        pilot_factor: By what factor, either way, the pilot's uncertainty could move a width (95%).
    """

    table: pd.DataFrame
    target: Target
    distance: float
    unit: str
    strategy: str
    notes: tuple[str, ...]
    pool: Pool
    seed: int
    assumed: bool
    pilot_factor: float = np.nan

    @property
    def recommended(self) -> pd.Series | None:
        """The cheapest design that meets the target, or None. Videos that are at hand come first."""
        meeting = self.table[self.table["meets"]].sort_values("available", ascending=False, kind="stable")
        return meeting.iloc[0] if len(meeting) else None

    @property
    def quantity(self) -> str:
        return "α" if np.isnan(self.distance) else f"α({self.distance:g} s)"

    @property
    def sentence(self) -> str:
        """The recommendation, or that there is none and how near the candidates come."""
        if (best := self.recommended) is not None:
            more = "" if best["available"] else f" That is more than the {self.pool.videos:,} videos at hand."
            return f"Run {self._describe(best)}.{more}"
        sound = self.table[self.table["note"] == ""]
        if sound.empty:
            return f"No candidate can be recommended: {self.table['note'].iloc[-1]}."
        shortfall = self.target.shortfall(sound)
        nearest = sound.iloc[int(shortfall.argmin())]
        needed = max(float(f"{nearest['videos'] * shortfall.min() ** 2:.2g}"), nearest["videos"] + 1)
        return (
            f"No candidate meets the target. The nearest is design {nearest.name}, "
            f"{self._describe(nearest)}. It would take about {needed:,.0f} such videos."
        )

    def considered(self) -> pd.DataFrame:
        """The table, without designs that need more videos where the recommended one does not."""
        best = self.recommended
        return self.table[self.table["available"]] if best is not None and best["available"] else self.table

    def plot(self, ax: Axes | None = None) -> Axes:
        """Expected width against model calls."""
        from bayeslaw.planning.figure import precision_against_cost

        return precision_against_cost(self, ax)

    def to_csv(self, path: str | Path) -> Path:
        """Write the table, with each set of budgets separated by spaces."""
        spaced = {name: self.table[name].map(_spaced) for name in ("budgets", "fitted")}
        table = self.table.assign(**spaced, unit=self.unit, strategy=self.strategy, distance=self.distance)
        return write_csv(table.reset_index(), path)

    def run_sheet(
        self,
        path: str | Path | None = None,
        *,
        design: int | None = None,
        strategies: str | Sequence[str] | None = None,
        fps: float = 1.0,
    ) -> pd.DataFrame:
        """A row per model call, with its frame times and an empty `correct`.

        Args:
            path: Also write it there as CSV. A file that holds answers is never replaced.
            design: A row number of `table`. The default is the recommended design.
            strategies: Any of "uniform", "random" and "recency". The default is the plan's.
            fps: The rate of the frames from which a budget chooses.
        """
        if obstacle := self.sheet_obstacle(design):
            raise InputError(obstacle)
        row = self._design(design)
        assert row is not None
        wanted = self.strategy if strategies is None else strategies
        if path is not None:
            sheet.check_unanswered(path)
        table = sheet.build(
            self.pool.take(row["videos"], row["per_video"]),
            row["budgets"],
            self.unit,
            [wanted] if isinstance(wanted, str) else list(wanted),
            row["draws"],
            fps,
            self.seed,
        )
        if path is not None:
            sheet.write(table, path)
        return table

    def sheet_obstacle(self, design: int | None = None) -> str:
        """Why this design can have no run sheet, or ""."""
        row = self._design(design)
        if self.pool.kind in ("counts", "shape"):
            return "a run sheet needs real questions; give the benchmark's annotations"
        if row is None:
            return "no design meets the target; choose one by its number (design=, --design)"
        if not row["available"]:
            return (
                f"the design needs more than the {self.pool.videos:,} videos at hand; give more annotations"
            )
        if np.isnan(sheet.ends(self.pool.items)).any():
            return "frame times need annotations with each query_time, or with lengths and no distances"
        return ""

    def __repr__(self) -> str:
        title = f"Plan for {self.quantity} under {self.strategy} sampling. Target: {self.target}."
        notes = "\n".join(textwrap.fill(f"- {note}", 110, subsequent_indent="  ") for note in self.notes)
        legend = f"Of {len(self.table):,} candidates. Calls are for one configuration."
        return "\n\n".join([title, textwrap.fill(self.sentence, 110), f"{self._short()}\n{legend}", notes])

    def _design(self, design: int | None) -> pd.Series | None:
        if design is None:
            return self.recommended
        if isinstance(design, bool) or design not in range(len(self.table)):
            raise InputError(f"design is {design!r}; it takes a row number from 0 to {len(self.table) - 1}")
        return self.table.iloc[int(design)]

    def _describe(self, row: pd.Series) -> str:
        capped = row["per_video"] < self.pool.most_questions and self.pool.kind != "counts"
        limit = f" (at most {row['per_video']} a video)" * bool(capped)
        repeats = f", {row['draws']} draws each" * bool(row["draws"] > 1)
        power = "" if np.isnan(row["power"]) else f" and {row['power']:.0%} power"
        return (
            f"{row['questions']:,} questions on {row['videos']:,} videos{limit} at "
            f"{wording.budgets(row['budgets'], self.unit)}{repeats}: {row['calls']:,} model calls "
            f"for an expected width of {row['width']:.3f}{power}"
        )

    def _short(self) -> str:
        """The recommended design, and a spread of the others that no cheaper one beats."""
        rows, best = self.table, self.recommended
        if len(rows) > _SHOWN:
            sound = self.considered().query("note == ''")
            front = (frontier(sound) if len(sound) else rows).index
            spread = front[np.linspace(0, len(front) - 1, _SHOWN - 1).round().astype(int)]
            rows = rows[rows.index.isin([*spread, *([] if best is None else [best.name])])]
        shown = rows[["videos", "questions"]].assign(
            budgets=rows["budgets"].map(_brief),
            draws=rows["draws"],
            calls=rows["calls"].map("{:,}".format),
            width=rows["width"].map(lambda width: wording.number(width, 3)),
        )
        if self.target.gap is not None:
            shown["power"] = rows["power"].map(wording.number)
        shown[""] = rows["note"].where(~rows["meets"], "meets the target")
        if best is not None:
            shown.loc[best.name, ""] = "recommended"
        return "\n".join(line.rstrip() for line in shown.reset_index().to_string(index=False).splitlines())


def frontier(table: pd.DataFrame) -> pd.DataFrame:
    """The designs that no cheaper one beats in width."""
    return table[table["width"] <= table["width"].cummin()]


def _brief(budgets: Sequence[float]) -> str:
    return _spaced(budgets) if len(budgets) <= 5 else f"{len(budgets)}: {budgets[0]:g} to {budgets[-1]:g}"


def _spaced(budgets: Sequence[float]) -> str:
    return " ".join(f"{budget:g}" for budget in budgets)
