"""The run sheet: which frames each model call sees."""

import hashlib
import json
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from bayeslaw.core import arguments
from bayeslaw.core.csvout import write_csv
from bayeslaw.core.law import Array
from bayeslaw.errors import InputError
from bayeslaw.planning.pool import ITEM

STRATEGIES = ("uniform", "random", "recency")
EXCEL_CELL = 32_767  # characters
LIMITS = {
    "rows": 1_000_000,
    "frame times": 50_000_000,
    "frames before one question": 2_000_000,
    "characters in one cell": 131_072,  # the most that Python's csv module reads
}
_MOST_FPS = 240  # times are written to the millisecond
TIMED_UNITS = ("fraction", "frames")  # in any other, only the model's own code knows which frames it takes
NEEDED_TIMES = "annotations with each query_time, or with lengths and no distances"
_COLUMNS = ["video", "question", "task", "tier", "strategy", "budget", "distance", "length", "draw"]
_COLUMNS += ["frame_times"]


class LongCellWarning(UserWarning):
    """A run sheet has cells that Excel cannot hold."""


def check_fps(fps: float, unit: str) -> float:
    if unit not in TIMED_UNITS:
        raise InputError(f"fps is for choosing frames, which budgets in {unit} leave to the model")
    takes = f"one number above 0, up to {_MOST_FPS}"
    return arguments.number(fps, "fps", np.nextafter(0, 1), _MOST_FPS, takes)


def frames_before(items: pd.DataFrame, fps: float) -> Array:
    """How many frames each item can choose from; NaN when unknown. With no times, the whole video's."""
    asked = items["query_time"].fillna(items["length"].where(items["distance"].isna())).to_numpy()
    end = np.where(np.isnan(asked), np.nan, np.fmin(asked, items["length"].to_numpy()))
    return np.maximum(np.ceil((end * fps).round(6)), 1)


def frame_counts(available: Array, budgets: Array, unit: str) -> Array:
    """How many of the available frames each budget takes."""
    wanted = np.floor(available * budgets + 0.5 + 1e-9) if unit == "fraction" else budgets
    return np.clip(wanted, 1, available)


def choose(strategy: str, available: int, count: int, key: Sequence[object]) -> Array:
    """The positions of `count` frames among those available, rising. Random ones depend on `key` alone."""
    if strategy == "uniform":
        return (2 * np.arange(count) + 1) * available // (2 * count)  # the middles of equal parts
    if strategy == "recency":
        return np.arange(available - count, available)
    digest = hashlib.blake2b(json.dumps(key).encode(), digest_size=16).digest()
    return np.sort(np.random.default_rng(int.from_bytes(digest)).choice(available, count, replace=False))


def build(
    items: pd.DataFrame, design: pd.Series, unit: str, strategies: arguments.Names, fps: float, seed: int
) -> pd.DataFrame:
    """A row per item, strategy, draw and budget. Only random sampling is drawn more than once."""
    calls = [
        (arguments.choice(strategy, "strategy", STRATEGIES), draw + 1, budget)
        for strategy in dict.fromkeys(
            [strategies] if isinstance(strategies, str) else list(strategies) or [""]
        )
        for draw in range(design["draws"] if strategy == "random" else 1)
        for budget in design["budgets"]
    ]
    _check(len(items) * len(calls), "rows")
    table = items.merge(pd.DataFrame(calls, columns=["strategy", "draw", "budget"]), how="cross")
    if unit in TIMED_UNITS and not np.isnan(frames_before(items, fps)).any():
        table["frame_times"] = _frame_times(table, unit, fps, seed)
    if (items["task"] == "").all():
        table = table.drop(columns="task")
    if unit != "fraction" and (table["budget"] % 1 == 0).all():
        table = table.astype({"budget": int})
    table = table.filter(_COLUMNS).assign(correct=np.nan)
    return table if unit == "fraction" else table.rename(columns={"budget": unit})


def _frame_times(calls: pd.DataFrame, unit: str, fps: float, seed: int) -> list[str]:
    """The seconds that each call sees."""
    available = frames_before(calls, fps)
    _check(most := int(available.max()), "frames before one question")
    counts = frame_counts(available, calls["budget"].to_numpy(), unit).astype(int)
    _check(int(counts.sum()), "frame times")
    # Each time is formatted once, and not once for every row that has it.
    labels = np.array([f"{k / fps:.3f}".rstrip("0").rstrip(".") for k in range(most)], dtype=object)
    columns = [calls[name].tolist() for name in ("strategy", *ITEM, "budget", "draw")]
    cells = []
    for total, count, strategy, *call in zip(available.astype(int), counts, *columns, strict=True):
        cells.append(" ".join(labels[choose(strategy, total, count, [seed, *call])].tolist()))
        _check(len(cells[-1]), "characters in one cell")
    return cells


def _check(count: int, what: str) -> None:
    if count > LIMITS[what]:
        raise InputError(
            f"{count:,} {what} is over a run sheet's limit of {LIMITS[what]:,}; lower the fps or the design"
        )


def check_unanswered(path: str | Path) -> None:
    """Refuse to replace anything but a run sheet that nobody has begun to fill."""
    if not Path(path).is_file() or not Path(path).stat().st_size:
        return
    try:
        old = pd.read_csv(path, dtype=str, keep_default_na=False, usecols=lambda name: name != "frame_times")
        budget = old.columns[list(old).index("strategy") + 1]  # named for its unit
        added = old.drop(columns=[*_COLUMNS, budget], errors="ignore")
        untouched = "correct" in added and not (added != "").any(axis=None)
    except (ValueError, IndexError, OSError):
        untouched = False
    if not untouched:
        raise InputError(f"{path}: has answers in it, or is not a run sheet; move it or write elsewhere")


def write(table: pd.DataFrame, path: str | Path) -> None:
    write_csv(table, path)
    # Cutting or splitting a cell would quietly change the frames of anyone who reads it with a script.
    if "frame_times" in table and (long := int((table["frame_times"].str.len() > EXCEL_CELL).sum())):
        message = (
            f"{path}: {long:,} frame_times are longer than the {EXCEL_CELL:,} characters that "
            "Excel holds in a cell; fill the sheet with a script, or lower the fps"
        )
        warnings.warn(message, LongCellWarning, stacklevel=3)
