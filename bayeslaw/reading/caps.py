"""Tables whose budget is min(cap, what the video has), with no column for the cap.

A short video then has a row for each cap at one budget. These are answers of different runs, not repeats.
"""

import numpy as np
import pandas as pd

from bayeslaw.reading import categorical
from bayeslaw.reading.raw import count, some
from bayeslaw.reading.results import Finding

_ITEM = ("video", "question", "distance", "tier", "draw")


def separate_capped(rows: pd.DataFrame, scope: np.ndarray) -> list[Finding]:
    """Give such rows their `setting` or, where their order does not show it, a `draw` each.

    `scope` numbers the sweeps: a configuration on one benchmark.
    """
    budget = rows["budget"].to_numpy()
    setting = rows["setting"].to_numpy().copy() if "setting" in rows else budget.copy()
    open_ = (setting == budget) & ~categorical.blank(rows["question"])
    open_ &= ~categorical.among(rows["unit"], ["fraction"])
    item = categorical.sort_key([rows[name] for name in _ITEM])
    turn, findings = np.zeros(len(rows), np.int64), []
    for at in pd.Series(scope).groupby(scope).indices.values():
        if not open_[at].all():
            continue
        seen = pd.Series(budget[at])
        groups = seen.groupby(item[at])
        most, place = groups.transform("max").to_numpy(), groups.cumcount().to_numpy()
        size = groups.transform("size").to_numpy()
        fullest = np.lexsort((size, most))[-1]
        caps = seen[item[at] == item[at][fullest]].to_numpy()  # in the file's order
        below = seen[seen < most]
        # Budgets that are all on the grid show no cap: there, a second row is a repeat.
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
        again = seen.groupby([item[at], seen]).cumcount().to_numpy()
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
