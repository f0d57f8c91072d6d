"""The run sheet: which frames each model call sees."""

import hashlib
import json
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from bayeslaw.core.arguments import positive
from bayeslaw.core.law import Array
from bayeslaw.errors import InputError
from bayeslaw.planning.pool import ITEM
from bayeslaw.reading.csvout import write_csv

STRATEGIES = ("uniform", "random", "recency")
EXCEL_CELL = 32_767  # characters
LIMITS = {
    "rows": 1_000_000,
    "frame times": 50_000_000,
    "frames before one question": 2_000_000,
    "characters in one cell": 131_072,  # the most that Python's csv module reads
}
_MOST_FPS = 240  # times are written to the millisecond
_COLUMNS = ["video", "question", "tier", "strategy", "budget", "distance", "length", "draw", "frame_times"]


class LongCellWarning(UserWarning):
    """A run sheet has cells that Excel cannot hold."""


def check_strategy(strategy: str) -> None:
    if strategy not in STRATEGIES:
        raise InputError(f"strategy is {strategy!r}; it takes one of: {', '.join(STRATEGIES)}")


def ends(items: pd.DataFrame) -> Array:
    """The second at which each item's frames end; NaN when unknown. With no times, the video's end."""
    asked = items["query_time"].fillna(items["length"].where(items["distance"].isna())).to_numpy()
    return np.where(np.isnan(asked), np.nan, np.fmin(asked, items["length"].to_numpy()))


def choose(strategy: str, available: int, count: int, key: Sequence[object]) -> Array:
    """The places of `count` frames among those available, rising. Random ones depend on `key` alone."""
    if strategy == "uniform":
        return (2 * np.arange(count) + 1) * available // (2 * count)  # the middles of equal parts
    if strategy == "recency":
        return np.arange(available - count, available)
    digest = hashlib.blake2b(json.dumps(key).encode(), digest_size=16).digest()
    return np.sort(np.random.default_rng(int.from_bytes(digest)).choice(available, count, replace=False))


def build(
    items: pd.DataFrame,
    budgets: Sequence[float],
    unit: str,
    strategies: Sequence[str],
    draws: int,
    fps: float,
    seed: int,
) -> pd.DataFrame:
    """A row per item, strategy, budget and draw. Only random sampling is drawn more than once."""
    for strategy in strategies or [""]:
        check_strategy(strategy)
    if not np.isscalar(fps) or (rate := positive(fps, "fps")[0]) > _MOST_FPS:  # type: ignore[arg-type]
        raise InputError(f"fps is {fps!r}; it takes one number up to {_MOST_FPS}")
    runs = [
        (name, draw + 1)
        for name in dict.fromkeys(strategies)
        for draw in range(draws if name == "random" else 1)
    ]
    _check(len(items) * len(budgets) * len(runs), "rows")
    before = np.maximum(np.ceil((ends(items) * rate).round(6)), 1)
    _check(int(before.max()), "frames before one question")
    available = before.astype(int)[:, None]
    wanted = np.floor(available * np.array(budgets) + 0.5 + 1e-9) if unit == "fraction" else np.array(budgets)
    counts = np.clip(wanted, 1, available).astype(int)
    _check(int(counts.sum()) * len(runs), "frame times")
    # Each time is formatted once, and not once for every row that has it.
    labels = np.array(
        [f"{k / rate:.3f}".rstrip("0").rstrip(".") for k in range(available.max())], dtype=object
    )
    rows = []
    described = items[[*ITEM, "length"]].itertuples(index=False)
    for (video, question, tier, distance, length), (total,), own in zip(
        described, available, counts, strict=True
    ):
        for strategy, draw in runs:
            for budget, count in zip(budgets, own, strict=True):
                key = [seed, video, question, tier, float(distance), float(budget), draw]
                times = " ".join(labels[choose(strategy, total, count, key)].tolist())
                _check(len(times), "characters in one cell")
                rows.append((video, question, tier, strategy, budget, distance, length, draw, times))
    table = pd.DataFrame(rows, columns=_COLUMNS).assign(correct=np.nan)
    return table.astype({"budget": int}).rename(columns={"budget": "frames"}) if unit == "frames" else table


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
        untouched = "correct" in old and not (
            old.drop(columns=[*_COLUMNS, "frames"], errors="ignore") != ""
        ).any(axis=None)
    except (ValueError, OSError):
        untouched = False
    if not untouched:
        raise InputError(f"{path}: has answers in it, or is not a run sheet; move it or write elsewhere")


def write(table: pd.DataFrame, path: str | Path) -> None:
    write_csv(table, path)
    # Cutting or splitting a cell would quietly change the frames of anyone who reads it with a script.
    if long := int((table["frame_times"].str.len() > EXCEL_CELL).sum()):
        message = (
            f"{path}: {long:,} frame_times are longer than the {EXCEL_CELL:,} characters that "
            "Excel holds in a cell; fill the sheet with a script, or lower the fps"
        )
        warnings.warn(message, LongCellWarning, stacklevel=3)
