"""The table of designs: what each costs, and whether it can be recommended."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from bayeslaw.core import wording
from bayeslaw.design.sample import FEW_VIDEOS
from bayeslaw.planning import candidates, costs
from bayeslaw.planning.pool import Pool
from bayeslaw.planning.target import Target


def with_costs(table: pd.DataFrame, pools: Mapping[int, Pool], unit: str, fps: float) -> pd.DataFrame:
    """Add each design's questions, its calls, the total of its budgets and whether its videos are at hand."""
    parts = []
    for _, rows in table.groupby(["per_video", "budgets"], sort=False):
        pool, budgets, videos = pools[rows["per_video"].iloc[0]], rows["budgets"].iloc[0], rows["videos"]
        first = ~pool.items.duplicated(["video", "question"]).to_numpy()
        spent = pool.totals(costs.of_items(pool.items, budgets, unit, fps), videos) * rows["draws"]
        if (spent % 1 == 0).all():
            spent = spent.astype(int)
        columns = {
            "questions": pool.totals(first, videos).astype(int),
            "calls": pool.totals(np.ones(len(first)), videos).astype(int) * len(budgets) * rows["draws"],
            costs.column(costs.currency(unit)): spent,
            "available": (videos <= pool.videos) | (pool.kind == "counts"),
        }
        parts.append(rows.assign(**columns))
    return pd.concat(parts)


def judged(table: pd.DataFrame, target: Target, cost: str, unit: str, best: float | None) -> pd.DataFrame:
    """Add each design's verdict, and put the cheapest first. `best` is a pilot's best budget."""
    faults = {
        "the law cannot be fitted on these videos": table["width"].isna(),
        f"worth fewer than {FEW_VIDEOS} videos": table["effective_videos"] < FEW_VIDEOS - 1e-6,
        "too few or too close budgets to show curvature": ~table["fitted"].map(candidates.shows_curvature),
    }
    if best is not None:
        skips = ~table["fitted"].map(lambda budgets: candidates.includes(budgets, best))
        # Where the user's own sets leave no choice, the plan only says so.
        if (~skips & table["fitted"].map(candidates.shows_curvature)).any():
            faults["skips the pilot's best budget"] = skips
    notes = [wording.notes(*(text for text, found in faults.items() if found[row])) for row in table.index]
    table = table.assign(note=notes, power=target.powers(table))
    table["meets"] = (table["note"] == "") & (target.shortfall(table) <= 1)
    # Two caps can take the same questions from a few videos.
    table = table.sort_index().drop_duplicates(["videos", "questions", "budgets", "draws"])
    table = table.sort_values([costs.column(cost), target.measure], kind="stable", ignore_index=True)
    design = ["videos", "per_video", "questions", "budgets", "fitted", "draws"]
    paid = [costs.CALLS, costs.column(costs.currency(unit))]
    precision = ["alpha", "width", "se", "gain", "gain_width", "power"]
    return table[[*design, *paid, *precision, "meets", "available", "note"]].rename_axis("design")


def frontier(table: pd.DataFrame, measure: str) -> pd.DataFrame:
    """The designs that no cheaper one beats in width."""
    return table[table[measure] <= table[measure].cummin()]
