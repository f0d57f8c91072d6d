"""Tables whose budget is min(cap, what the video has), with no column for the cap.

A short video then has a row for each cap at one budget. These are answers of different runs, not repeats.
"""

import numpy as np
import pandas as pd

from bayeslaw.reading import categorical
from bayeslaw.reading.raw import count, some
from bayeslaw.reading.results import Finding

_ITEM = ("video", "question", "distance", "tier", "draw")


def separate_capped(rows: pd.DataFrame, sweep: list[str]) -> list[Finding]:
    """Give such rows their `setting` or, where their order does not show it, a `draw` each.

    `sweep` names the columns that tell one sweep from another.
    """
    budget = rows["budget"].to_numpy()
    candidates = ~categorical.among(rows["unit"], ["fraction"]) & ~categorical.blank(rows["question"])
    video, question = categorical.codes(rows["video"]), categorical.codes(rows["question"])
    if not candidates.any() or _on_grid(budget, video, question):
        return []
    setting = rows["setting"].to_numpy().copy() if "setting" in rows else budget.copy()
    candidates &= setting == budget
    turn, findings = np.zeros(len(rows), np.int64), []
    for found in rows.groupby(sweep).indices.values():
        at = np.asarray(found)
        if not candidates[at].all() or _on_grid(budget[at], video[at], question[at]):
            continue
        item = categorical.sort_key([rows[name].iloc[at] for name in _ITEM])
        seen = pd.Series(budget[at])
        groups = seen.groupby(item)
        most, place = groups.transform("max").to_numpy(), groups.cumcount().to_numpy()
        size = groups.transform("size").to_numpy()
        fullest = np.lexsort((size, most))[-1]
        caps = seen[item == item[fullest]].to_numpy()  # in the file's order
        below = seen[seen < most]
        if len(set(caps)) < len(caps) or below.empty or not below.isin(caps).all() or seen.isin(caps).all():
            continue
        config, listed = rows["config"].iloc[at[0]], some((f"{cap:g}" for cap in np.sort(caps)), 8)
        if (size == len(caps)).all() and (seen == np.minimum(caps[place], most)).all():
            setting[at] = caps[place]
            short = int((setting[at] > seen).sum())
            message = (
                f"the budgets are caps of {listed}, which {count(short, 'row')} of short videos stay under"
            )
            findings.append(Finding(config, "caps", short, message))
            continue
        again = seen.groupby([item, seen]).cumcount().to_numpy()
        runs = len(caps) - np.searchsorted(np.sort(caps), most)
        turn[at] = np.where((seen == most) & (again < runs), again, 0)
        if short := int(np.count_nonzero(turn[at])):
            message = (
                f"the budgets seem to be caps of {listed}, so {count(short, 'further row')} of short videos "
                "at one budget counted as trials; a `setting` column would give each its cap"
            )
            findings.append(Finding(config, "caps", short, message))
    if (setting != budget).any():
        rows["setting"] = setting
    if turn.any():
        turns = categorical.as_text(pd.Series(turn, rows.index))
        rows["draw"] = categorical.pairwise(rows["draw"], turns, lambda draw, turn: f"{draw}/{turn}").array
    return findings


def _on_grid(budget: np.ndarray, video: np.ndarray, question: np.ndarray) -> bool:
    """Whether the question that saw most has every budget. If so, a second row is a repeat."""
    top = budget.argmax()
    grid = np.unique(budget[(video == video[top]) & (question == question[top])])
    return bool(np.isin(budget, grid).all())
