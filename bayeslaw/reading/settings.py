"""Which run each row belongs to, where its budget does not show it. Nothing depends on the order of rows.

A budget may be capped by a short video, or be a cost that is measured for each row. `setting` then names the
run. Where the input does not tell, it equals the budget, and the table of runs settles the rest.
"""

import math

import numpy as np
import pandas as pd

from bayeslaw.core.grouping import MAX_LEVELS
from bayeslaw.core.notes import Note
from bayeslaw.core.wording import count
from bayeslaw.reading.names import DISPLACED

LABEL = "setting_label"  # a `setting` column that holds no numbers


def settle_runs(rows: pd.DataFrame) -> list[Note]:
    """Fill in `setting`, and give a `_turn` to each row that a short video has at one budget."""
    clues = rows.reindex(columns=["budget", "setting", DISPLACED, LABEL, "correct", "invalid", "_part"])
    clues["item"] = rows.groupby(["_question", "distance", "tier"], dropna=False, sort=False).ngroup()
    clues["draw"] = pd.factorize(rows["draw"])[0]
    clues, sweeps = clues[rows["budget"] > 0], rows["_sweep"][rows["budget"] > 0]
    of_item, of_sweep = (clues.groupby(by)["budget"].transform("nunique") for by in (clues["item"], sweeps))
    # Unless some question has every budget, they were measured for each row or capped by short videos.
    clues["measured"] = ~(of_item == of_sweep).groupby(sweeps).transform("any")
    clues["stated"] = clues[["setting", DISPLACED]].notna().any(axis=1).groupby(sweeps).transform("any")
    setting, turn, findings = rows["budget"].to_numpy().copy(), np.zeros(len(rows), np.int64), []
    for _, sweep in clues[clues["measured"] | clues["stated"]].groupby(sweeps):
        if (known := _setting(sweep)) is not None:
            setting[sweep.index] = known
            continue
        first = rows.iloc[sweep.index[0]]
        if sweep["stated"].all():
            message = "its column of settings or other budgets does not tell its runs apart, and was not used"
            findings.append(Note(first["config"], "columns", 0, message))
        if sweep["measured"].all() and first["unit"] != "fraction" and first["question"]:
            turn[sweep.index] = _turns(sweep)
        if short := int(np.count_nonzero(turn[sweep.index])):
            message = f"{count(short, 'further row')} of short videos at one budget counted as trials"
            findings.append(Note(first["config"], "caps", short, f"{message}; `setting` can name their runs"))
    rows["setting"], rows["_turn"] = setting, turn
    return findings


def _setting(rows: pd.DataFrame) -> pd.Series | None:
    """The runs of one sweep, from the first clue that tells them apart."""
    if rows["setting"].notna().any() and _tells_runs(rows, "setting"):
        in_other_unit = (rows["setting"] - rows["budget"]).abs().max() > 0
        return rows["setting"].fillna(rows[DISPLACED if in_other_unit else "budget"]).fillna(rows["budget"])
    if rows[DISPLACED].notna().all() and _tells_runs(rows, DISPLACED) and _is_nominal(rows):
        return rows[DISPLACED]
    for name in (LABEL, "_part"):
        if rows["measured"].all() and _holds_whole_runs(rows, name):
            return rows.groupby(name)["budget"].transform(_nominal)
    return None


def _most_per_item(rows: pd.DataFrame, name: str) -> int:
    return int(rows.groupby("item")[name].nunique(dropna=False).max())


def _tells_runs(rows: pd.DataFrame, name: str) -> bool:
    """A column that stays the same while a question's budget changes says something else."""
    return _most_per_item(rows, name) > 1 or not rows.duplicated(["item", "draw"]).any()


def _is_nominal(rows: pd.DataFrame) -> bool:
    """Whether the displaced budget was asked for, and is neither measured nor a second thing swept."""
    values = rows[DISPLACED].nunique()
    if not rows.duplicated(["item", "draw", DISPLACED]).any():
        return values <= max(MAX_LEVELS, _most_per_item(rows, DISPLACED))
    return values == _most_per_item(rows, DISPLACED) and bool(rows["measured"].all())


def _holds_whole_runs(rows: pd.DataFrame, name: str) -> bool:
    """Whether each group asks its questions once, and some question is in all of the groups."""
    once = not rows.duplicated(["item", "draw", name]).any()
    return once and 1 < rows[name].nunique() == _most_per_item(rows, name)


def _nominal(budgets: pd.Series) -> float:
    """A run's cap, if that is its commonest budget, and otherwise its mean."""
    counts = budgets.value_counts()
    if counts.loc[budgets.max()] == counts.max() > 1 or len(counts) == 1:
        return budgets.max()
    return math.fsum(budgets) / len(budgets)


def _turns(rows: pd.DataFrame) -> np.ndarray:
    """Number the rows of one question and budget, where they stand for runs and are not repeats."""
    answers = rows.groupby(["item", "draw"])["budget"]
    size, greatest = answers.transform("size"), rows["budget"] == answers.transform("max")
    by_outcome = rows.sort_values(["correct", "invalid"])
    turn = by_outcome.groupby(["item", "draw", "budget"]).cumcount().reindex(rows.index)
    # Even the longest video may be short of the greatest caps, but it has one row at each of the others.
    plain = ~((turn > 0) & ~greatest).groupby(rows["item"]).transform("any")
    runs = max([_most_per_item(rows, "budget"), *size[plain & ~greatest].unique()])
    return np.where(size <= runs, turn, 0)
