"""A plan: the candidate designs, the one to run, and both in words."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayeslaw.core import arguments, wording
from bayeslaw.core.csvout import write_csv
from bayeslaw.core.table import Table, wrapped
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.planning import sheet
from bayeslaw.planning.goal import Goal
from bayeslaw.planning.pool import Pool
from bayeslaw.planning.table import cost_column, currency, frontier

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SHOWN = 8  # designs in the short table


class NoSheetError(InputError):
    """The plan is sound, but its design has no questions to list."""


@dataclass(frozen=True, eq=False, repr=False)
class Plan:
    """What `bayeslaw.plan` gives.

    Attributes:
        table: A row per candidate design, cheapest first. Costs are for one configuration.
        distance: The D of α(D); NaN when the questions have none.
        cost: What the table is sorted by: "calls", or the total of the budgets, such as "frames".
        notes: The assumptions behind the table, and cautions about it.
        assumed: Whether the answers' process was stated or the default, and not a pilot's.
        pilot_factor: By what factor, either way, the pilot's uncertainty could move a width (95%).

    Example:
        >>> plan = bl.plan(budgets=[0.05, 0.2, 0.8], videos=[50, 500], questions=1, width=0.8)
        >>> plan.table["meets"].tolist()
        [False, True]
    """

    table: pd.DataFrame
    goal: Goal
    distance: float
    unit: str
    cost: str
    strategy: str
    fps: float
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
        """What the target is about, in words."""
        if self.goal.lead:
            return f"the lead at {wording.budgets(self.table['budgets'][0], self.unit)}"
        if self.goal.in_points:
            return "the gain in accuracy"
        return "α" if np.isnan(self.distance) else f"α({self.distance:g} s)"

    @property
    def sentence(self) -> str:
        """The recommendation, or that there is none and how near the candidates come."""
        if (best := self.recommended) is not None:
            if best["available"]:
                return f"Run {self._describe(best)}."
            at_hand = self.pool.capped(best["per_video"]).videos
            text = f"Run {self._describe(best)}. That is more than the {at_hand:,} videos at hand."
            if self.goal.lead and (least := self.goal.detectable(self.table[self.table["available"]])).any():
                questions = self.table["questions"].at[least.idxmin()]
                text += f" With {questions:,} of your questions, a lead must be {least.min():.1f} points."
            return text
        sound = self.table[self.table["note"] == ""]
        if sound.empty:
            return f"No candidate can be recommended: {self.table['note'].iloc[-1]}."
        shortfall = self.goal.shortfall(sound)
        nearest = sound.iloc[int(shortfall.argmin())]
        needed = max(float(f"{nearest['videos'] * shortfall.min() ** 2:.2g}"), nearest["videos"] + 1)
        return (
            f"No candidate meets the target. The nearest is design {nearest.name}, "
            f"{self._describe(nearest)}. It would take about {needed:,.0f} such videos."
        )

    def _considered(self) -> pd.DataFrame:
        """The table, without designs that need more videos where the recommended one does not."""
        best = self.recommended
        return self.table[self.table["available"]] if best is not None and best["available"] else self.table

    def plot(self, ax: Axes | Figure | None = None) -> Axes:
        """Draw each design's expected width against its cost, and join the best of each set of budgets.

        Args:
            ax: Where to draw. The default is a new figure.

        Returns:
            The axes.

        Example:
            >>> from matplotlib.figure import Figure
            >>> plan = bl.plan(frames=[8, 32, 128], videos=[50, 500], questions=1)
            >>> plan.plot(Figure().subplots()).get_xlabel()
            'Model calls for one configuration'
        """
        from matplotlib import ticker

        from bayeslaw.report.plots import canvas, style

        goal, cost, measure = self.goal, cost_column(self.cost), self.goal.measure
        if (table := self._considered().dropna(subset=measure)).empty:
            raise NotEstimableError(self.sentence)
        with canvas.drawing(ax, "simulated" in table, height=3.5) as drawn:
            ax = drawn.axes[0]
            for number, budgets in enumerate(sorted(set(table["budgets"]), key=lambda one: (len(one), one))):
                rows, look = table[table["budgets"].isin([budgets])], style.nth(number)
                front = frontier(rows, measure)
                ax.plot(rows[cost], rows[measure], **look.points(3.5, alpha=0.25, mew=0))
                ax.plot(front[cost], front[measure], **look.points(4, ls=look.line, lw=1.4))
                drawn.key(look.handle(), wording.budgets(budgets, self.unit))
            if wanted := goal.points if goal.in_points else goal.width:
                drawn.key(ax.axhline(wanted, color=style.ink(0.7), lw=0.9, ls="--"), "target width")
            if (best := self.recommended) is not None:
                (ring,) = ax.plot(best[cost], best[measure], "o", ms=11, mew=1.4, mfc="none", c=style.ink())
                drawn.key(ring, f"recommended: {best[cost]:,.0f} {self.cost}")
            drawn.logarithmic(ax, table[cost])
            ax.set_yscale("log")
            ax.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 1.5, 2, 3, 5, 7)))
            ax.yaxis.set_major_formatter("{x:g}")
            ax.yaxis.set_minor_locator(ticker.NullLocator())
            paid = "Model calls" if self.cost == "calls" else f"Total {self.cost}"
            in_points = f"the {'lead' if goal.lead else 'gain'} (points)"
            of = in_points if goal.lead or goal.in_points else self.quantity
            basis = "assumed answers, with no pilot" if self.assumed else "the pilot"
            note = f"Expected from {basis}. Lines join the best designs at each cost."
            drawn.finish(f"{paid} for one configuration", f"Width of the 95% interval for {of}", note)
        return ax

    def to_csv(self, path: str | Path) -> Path:
        """Write the table, with each set of budgets separated by spaces.

        Args:
            path: The file.

        Returns:
            Its path.

        Example:
            >>> bl.plan(frames=[8, 32, 128], videos=50, questions=1).to_csv("plan.csv").name
            'plan.csv'
        """
        spaced = {name: self.table[name].map(_spaced) for name in ("budgets", "fitted") if name in self.table}
        table = self.table.assign(**spaced, unit=self.unit, strategy=self.strategy, distance=self.distance)
        return write_csv(table.reset_index(), path)

    def run_sheet(
        self,
        path: str | Path | None = None,
        *,
        design: int | None = None,
        strategies: str | Sequence[str] | None = None,
        fps: float | None = None,
    ) -> pd.DataFrame:
        """A row per model call, with its frame times and an empty `correct`.

        Args:
            path: Also write it there as CSV. A file that holds answers is never replaced.
            design: A row number of `table`. The default is the recommended design.
            strategies: Any of "uniform", "random" and "recency". The default is the plan's.
            fps: The rate of the frames from which a budget chooses. The default is the plan's.

        Returns:
            The sheet. It has frame times if budgets are frames or fractions, and the questions have times.

        Example:
            >>> clips = pd.DataFrame({"video": [f"v{n}" for n in range(30)], "question": "q", "length": 64})
            >>> bl.plan(clips, frames=[2, 8, 32], videos=30, width=3).run_sheet()["frame_times"][0]
            '16 48'
        """
        row = self.recommended
        if design is not None:
            row = self.table.iloc[arguments.whole(design, "design", 0, len(self.table) - 1)]
        if self.pool.kind in ("counts", "shape"):
            raise NoSheetError("a run sheet needs real questions; give the benchmark's annotations")
        if row is None:
            raise NoSheetError("no design meets the target; choose one by its number (design=, --design)")
        pool = self.pool.capped(row["per_video"])
        if not row["available"]:
            raise NoSheetError(f"the design needs more than the {pool.videos:,} videos at hand")
        if path is not None:
            sheet.check_unanswered(path)
        wanted = self.strategy if strategies is None else strategies
        rate = self.fps if fps is None else sheet.check_fps(fps, self.unit)
        table = sheet.build(pool.take(row["videos"]), row, self.unit, wanted, rate, self.seed)
        if path is not None:
            sheet.write(table, path)
        return table

    def __repr__(self) -> str:
        title = f"Plan for {self.quantity} under {self.strategy} sampling. Target: {self.goal}."
        notes = "\n".join(wrapped(f"- {note}") for note in self.notes)
        return "\n\n".join([wrapped(title), wrapped(self.sentence), repr(self._short()), notes])

    def _describe(self, row: pd.Series) -> str:
        text = f"{row['questions']:,} questions on {row['videos']:,} videos"
        if row["per_video"] < self.pool.most_questions and self.pool.kind != "counts":
            text += f" (at most {row['per_video']} a video)"
        text += f" at {wording.budgets(row['budgets'], self.unit)}"
        if row["draws"] > 1:
            text += f", {row['draws']} draws each"
        text += f": {row['calls']:,} model calls"
        if not np.isnan(total := row[cost_column(currency(self.unit))]):
            text += f" and {total:,.0f} {currency(self.unit)} in all,"
        gets = []
        if self.goal.width or self.goal.gap:
            gets.append(f"an expected width of {row['width']:.3f}")
        if self.goal.points:
            gets.append(f"an interval for the gain about {row['gain_width']:.1f} points wide")
        if self.goal.difference:
            gets.append(f"{row['power']:.0%} power")
        return f"{text} for {wording.listing(gets)}"

    def _short(self) -> Table:
        """The recommended design, and a spread of the others that no cheaper one beats."""
        rows, chosen = self.table, [] if self.recommended is None else [self.recommended.name]
        if len(rows) > _SHOWN:
            sound = self._considered().query("note == ''")
            front = (frontier(sound, self.goal.measure) if len(sound) else rows).index
            spread = front[np.linspace(0, len(front) - 1, _SHOWN - 1).round().astype(int)]
            rows = rows[rows.index.isin([*spread, *chosen])]
        rows, count = rows.reset_index().dropna(axis=1, how="all"), "{:,.0f}".format
        total = cost_column(currency(self.unit))
        width = _points if self.goal.lead else partial(wording.number, digits=3)
        formats: dict[str, Callable[..., str]] = dict.fromkeys(["design", "videos", "questions"], count)
        formats |= {"budgets": _brief, "draws": count, "calls": count, total: count}
        formats |= {"width": width, "gain_width": _points, "power": wording.number}
        columns = {name.replace("_", " "): rows[name].map(formats[name]) for name in formats if name in rows}
        verdicts = rows["note"].mask(rows["meets"], "meets the target")
        columns[""] = verdicts.mask(rows["design"].isin(chosen), "recommended")
        header = ["α width" if name == "width" and not self.goal.lead else name for name in columns]
        remark = f"Of {wording.count(len(self.table), 'candidate')}. Costs are for one configuration."
        align = "r" * (len(header) - 1) + "l"
        return Table(header, zip(*columns.values(), strict=True), align, remarks=[remark])


def _points(width: float) -> str:
    return f"{wording.number(width, 1)} points"


def _brief(budgets: Sequence[float]) -> str:
    return _spaced(budgets) if len(budgets) <= 5 else f"{len(budgets)}: {budgets[0]:g} to {budgets[-1]:g}"


def _spaced(budgets: Sequence[float]) -> str:
    return " ".join(f"{budget:g}" for budget in budgets)
