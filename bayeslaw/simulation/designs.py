"""Designs: which questions are asked at which budgets, with no answers yet."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from bayeslaw.core.arguments import positive
from bayeslaw.core.law import Array
from bayeslaw.errors import InputError
from bayeslaw.reading.annotations import read_annotations
from bayeslaw.reading.raw import NotResultsError
from bayeslaw.reading.read import read
from bayeslaw.reading.results import Results

Design = str | Path | pd.DataFrame | Results

RIVER_BUDGETS = (0.03, 0.05, 0.07, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.6, 0.75, 0.9)
_RIVER_TIERS = {"short": (15, 30), "medium": (30, 60), "long": (300, 900), "very long": (1800, 3600)}
_SHAPE_SEED = 0  # a built-in design is a constant, whatever the seed of its answers
_COLUMNS = ["video", "question", "tier", "distance", "length"]


def grid(items: pd.DataFrame, budgets: Sequence[float]) -> pd.DataFrame:
    """Ask every item at every budget. Budgets above 1 are counts: of frames, or in the items' own unit."""
    budgets = positive(budgets, "budgets")
    rows = _complete(items)[_COLUMNS].drop_duplicates()
    rows = rows.merge(pd.DataFrame({"budget": np.unique(budgets)}), how="cross")
    unit = items["unit"].iloc[0] if "unit" in items else "fraction"
    if unit in ("fraction", "frames"):
        unit = "frames" if max(budgets) > 1 else "fraction"
    return rows.assign(unit=unit, trials=1)


def river(videos: int = 91) -> pd.DataFrame:
    """Shaped like RIVER: about four questions a video, each at four distances and 13 budgets."""
    rng = np.random.default_rng(_SHAPE_SEED)
    questions = _questions(1 + rng.poisson(3.1, videos), _log_uniform(rng, 3600, 8400, videos))
    tiers = [
        questions.assign(tier=tier, distance=rng.uniform(*span, len(questions)).round(1))
        for tier, span in _RIVER_TIERS.items()
    ]
    return grid(pd.concat(tiers), RIVER_BUDGETS)


def mlvu(videos: int = 150) -> pd.DataFrame:
    """Shaped like MLVU: most videos have one question and a few have many; D is the video's length."""
    rng = np.random.default_rng(_SHAPE_SEED)
    counts = np.where(rng.random(videos) < 0.7, 1, 1 + rng.geometric(0.3, videos))
    lengths = np.exp(rng.normal(np.log(550), 0.7, videos)).clip(180, 7200).round()
    return grid(_questions(counts, lengths), (16, 32, 64, 128))


def lvomnibench(videos: int = 50) -> pd.DataFrame:
    """The size of the paper's LVOmniBench study: 60 questions at five budgets; D is the video's length."""
    counts = 1 + (np.arange(videos) % 5 == 0)
    lengths = _log_uniform(np.random.default_rng(_SHAPE_SEED), 600, 5400, videos)
    return grid(_questions(counts, lengths), (0.05, 0.1, 0.2, 0.5, 1.0))


BUILT_IN = {"river": river, "mlvu": mlvu, "lvomnibench": lvomnibench}


def load(source: Design, budgets: Sequence[float] | None = None) -> pd.DataFrame:
    """A built-in design by name, a file of annotations or results, or a table of items."""
    if isinstance(source, pd.DataFrame | Results):
        rows = _complete(source.table if isinstance(source, Results) else source)
    elif not isinstance(source, str | Path):
        raise InputError(f"design is a {type(source).__name__}; it takes a name, a file or a table")
    elif str(source) in BUILT_IN:
        rows = BUILT_IN[str(source)]()
    elif Path(source).exists():
        try:
            rows = read(source).table
        except InputError as error:
            if budgets is None and not isinstance(error, NotResultsError):
                raise  # read as annotations, it would lose its budgets
            rows = read_annotations(source)
    else:
        raise InputError(f"{source}: no such file, and not one of: {', '.join(BUILT_IN)}")
    if "frames" in rows and "budget" not in rows:
        rows = rows.assign(budget=rows["frames"].astype(float), unit="frames")
    if budgets is not None or "budget" not in rows:
        return grid(rows, RIVER_BUDGETS if budgets is None else budgets)
    unit = rows.get("unit", "frames" if rows["budget"].max() > 1 else "fraction")
    rows = rows[[*_COLUMNS, "budget"]].assign(unit=unit, trials=rows.get("trials", 1))
    return rows.drop_duplicates([*_COLUMNS, "budget"], ignore_index=True)


def _complete(items: pd.DataFrame) -> pd.DataFrame:
    if missing := [name for name in ("video", "question") if name not in items]:
        raise InputError(f"a design needs a {missing[0]} column; this one has: {', '.join(map(str, items))}")
    if items.empty:
        raise InputError("the design has no rows")
    items = items.assign(tier=items.get("tier", "")).astype(dict.fromkeys(_COLUMNS[:3], "str"))
    times = items.reindex(columns=["distance", "length"]).astype(float)
    return items.assign(distance=times["distance"], length=times["length"])


def _questions(counts: Array, lengths: Array) -> pd.DataFrame:
    video = np.repeat(np.arange(len(counts)), counts)
    videos, questions = [f"v{n:05d}" for n in video], [f"q{n:06d}" for n in range(len(video))]
    return pd.DataFrame({"video": videos, "question": questions, "length": lengths[video]})


def _log_uniform(rng: np.random.Generator, low: float, high: float, count: int) -> Array:
    return np.exp(rng.uniform(np.log(low), np.log(high), count)).round()
