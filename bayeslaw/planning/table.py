"""The table of designs: what each costs, and whether it can be recommended."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from bayeslaw.core import wording
from bayeslaw.core.law import Array
from bayeslaw.design.sample import FEW_VIDEOS
from bayeslaw.errors import InputError
from bayeslaw.planning import candidates, sheet
from bayeslaw.planning.goal import Goal
from bayeslaw.planning.pool import Pool

_COLUMNS = (
    *("videos", "per_video", "questions", "budgets", "fitted", "draws", "calls", "total"),
    *("alpha", "width", "se", "gain", "gain_width", "power", "meets", "available", "note"),
)


def currency(unit: str) -> str:
    """What budgets in this unit add up to. Shares and rates of a video's frames add up to frames."""
    return "frames" if unit in ("fraction", "fps") else unit


def cost_column(cost: str) -> str:
    return "calls" if cost == "calls" else f"total_{cost}"


def check_cost(cost: str, items: pd.DataFrame, unit: str) -> None:
    if cost not in ("calls", currency(unit)):
        raise InputError(f"cost is {cost!r}; these budgets can be counted in calls or {currency(unit)}")
    if cost != "calls" and np.isnan(_item_costs(items, [1], unit, 1)).any():
        raise InputError(f"a cost in frames needs {sheet.NEEDED_TIMES}")


def _item_costs(items: pd.DataFrame, budgets: Sequence[float], unit: str, fps: float) -> Array:
    """What one draw of each item costs over all the budgets. NaN where that needs a time that is unknown."""
    if unit == "fraction":
        return sheet.frame_counts(sheet.frames_before(items, fps)[:, None], np.array(budgets), unit).sum(
            axis=1
        )
    if unit == "fps":
        return np.sum([sheet.frames_before(items, rate) for rate in budgets], axis=0)
    return np.full(len(items), float(sum(budgets)))


def with_costs(
    designs: pd.DataFrame, pool: Pool, budgets: candidates.Budgets, unit: str, fps: float
) -> pd.DataFrame:
    """Add each design's questions, its calls, the total of its budgets and whether its videos are at hand."""
    videos, draws = designs["videos"].to_numpy(), designs["draws"]
    first = ~pool.items.duplicated(["video", "question"]).to_numpy()
    total = pool.totals(_item_costs(pool.items, budgets, unit, fps), videos) * draws
    return designs.assign(
        budgets=pd.Series([budgets] * len(designs)),
        questions=pool.totals(first, videos).astype(int),
        calls=pool.totals(np.ones(len(first)), videos).astype(int) * len(budgets) * draws,
        total=total.astype(int) if (total % 1 == 0).all() else total,
        available=(videos <= pool.videos) | (pool.kind == "counts"),
    )


def judged(table: pd.DataFrame, goal: Goal, cost: str, unit: str, best_budget: float | None) -> pd.DataFrame:
    """Add each design's verdict, and put the cheapest first. `best_budget` is a pilot's."""
    faults = {
        "the law cannot be fitted on these videos": table["width"].isna(),
        f"worth fewer than {FEW_VIDEOS} videos": table["effective_videos"] < FEW_VIDEOS - 1e-6,
    }
    if not goal.lead:
        bends = table["fitted"].map(candidates.shows_curvature)
        faults["too few or too close budgets to show curvature"] = ~bends
        has_best = table["fitted"].map(lambda budgets: candidates.includes(budgets, best_budget))
        if (has_best & bends).any():  # where the user's own sets leave no choice, the plan only says so
            faults["skips the pilot's best budget"] = ~has_best
    notes = [wording.notes(*(text for text, rows in faults.items() if rows[row])) for row in table.index]
    table = table.assign(note=notes, power=goal.powers(table))
    table["meets"] = (table["note"] == "") & (goal.shortfall(table) <= 1)
    # Two caps can take the same questions from a few videos.
    table = table.drop_duplicates(["videos", "questions", "budgets", "draws"]).filter(_COLUMNS)
    table = table.rename(columns={"total": cost_column(currency(unit))})
    table = table.sort_values([cost_column(cost), goal.measure], kind="stable", ignore_index=True)
    return table.rename_axis("design")


def frontier(table: pd.DataFrame, measure: str) -> pd.DataFrame:
    """The designs that no cheaper one beats in width."""
    return table[table[measure] <= table[measure].cummin()]
