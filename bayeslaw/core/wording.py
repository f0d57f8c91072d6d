"""Numbers and lists as they read in a sentence."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from bayeslaw.core.grouping import codes, levels


def listing(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def notes(*parts: str) -> str:
    """Join the notes that say something, each once."""
    return "; ".join(dict.fromkeys(filter(None, parts)))


def number(value: float, digits: int = 2) -> str:
    if np.isinf(value):
        return "∞" if value > 0 else "-∞"
    return "n/a" if np.isnan(value) else f"{round(value, digits) + 0:.{digits}f}"


def span(lower: float, upper: float, digits: int = 2, of: str = "") -> str:
    return "no interval" if np.isnan(lower) else f"{of}{number(lower, digits)} to {number(upper, digits)}"


def budgets(values: Iterable[float], unit: str) -> str:
    """Such as "16 and 32 frames" or "13 budgets from 0.03 to 0.9"."""
    values = np.unique(list(values))
    shown = [f"{value:.4g}" for value in values[np.unique(levels(values), return_index=True)[1]]]
    if len(shown) > 5:
        return f"{len(shown)} budgets from {shown[0]} to {shown[-1]}" + " frames" * (unit == "frames")
    return f"{listing(shown)} frames" if unit == "frames" else f"B = {listing(shown)}"


def at_distance(distance: float) -> str:
    return "" if np.isnan(distance) else f" at {distance:g} s"


def questions(rows: pd.DataFrame, kind: str = "") -> str:
    """Such as "372 shared questions on 91 videos"."""
    if rows["video"].iloc[0] == "":
        return f"{len(rows):,} {kind}cells"
    count = codes(rows, "video", "question").max() + 1
    return f"{count:,} {kind}questions on {rows['video'].nunique():,} videos"
