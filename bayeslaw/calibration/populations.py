"""What a calibration draws its studies from: a simulated process, or the videos of a real sweep."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.core import arguments
from bayeslaw.core.spec import Spec
from bayeslaw.errors import InputError
from bayeslaw.reading.read import read
from bayeslaw.reading.results import Results
from bayeslaw.simulation import designs
from bayeslaw.simulation.logit import Logit
from bayeslaw.simulation.memory import Memory
from bayeslaw.simulation.processes import NearCopy, Process
from bayeslaw.simulation.simulator import Simulator

Design = str | Path | pd.DataFrame | Results
Tables = dict[str, pd.DataFrame]

SIMULATED = ("logit", "memory", "peaked")
REAL = "real"
MLVU_SCALES: dict[str, Any] = {"sd_video": (0.7, 0.9, 0, 0), "sd_question": (5.6, 2.6, 0, 0)}  # as measured
_ENDLESS = 10**6  # trials a row, with which expected answers stand for endless videos


@dataclass(frozen=True, eq=False)
class Population:
    """Configurations' rows whose values are the truth, and how to draw a study of `videos` like them.

    Attributes:
        whole: The rows of the whole population.
        singles: The configurations whose own values are judged.
        pairs: Those that are compared, each with the word that its quantities start with.
    """

    whole: Tables
    videos: int | None
    singles: list[str]
    pairs: list[tuple[str, str, str]]
    simulator: Simulator | None = None

    def study(self, rng: np.random.Generator) -> Tables:
        ids = np.unique(np.concatenate([rows["video"].unique() for rows in self.whole.values()]))
        if self.simulator:
            tables, kept = self.simulator.answers(rng), rng.permutation(ids)[: self.videos]
            return {
                name: rows[rows["video"].isin(kept)].reset_index(drop=True) for name, rows in tables.items()
            }
        # With replacement, so that the sweep is the population at any size. A repeat is a new video.
        drawn = pd.DataFrame({"video": pd.array(rng.choice(ids, self.videos or len(ids)), dtype="str")})
        drawn["copy"] = drawn.index.astype("str")
        merged = {name: rows.merge(drawn, on="video") for name, rows in self.whole.items()}
        return {
            name: rows.assign(video=rows["copy"]).drop(columns="copy")
            for name, rows in merged.items()
            if len(rows)
        }


def population(
    source: Design, videos: int | None, process: str, budgets: Sequence[float] | None, spec: Spec
) -> Population:
    if arguments.choice(process, "process", (*SIMULATED, REAL)) == REAL:
        return _real(source, videos, budgets)
    rows = designs.load(source.table if isinstance(source, Results) else source, budgets)
    arguments.whole(
        1 if videos is None else videos, "the number of videos to draw", 1, rows["video"].nunique()
    )
    simulator = Simulator(rows, _configs(process, bool(rows["distance"].isna().all())), spec.terms)
    trials = simulator.rows["trials"] * _ENDLESS
    whole = {
        name: simulator.rows.assign(config=name, trials=trials, correct=trials * expected)
        for name, expected in simulator.expected.items()
    }
    pairs = [("A", "B", ""), ("A", "twin", "twin "), ("A", "near-copy", "near-copy ")]
    return Population(whole, videos, ["A"], pairs, simulator)


def _real(source: Design, videos: int | None, budgets: Sequence[float] | None) -> Population:
    if budgets is not None:
        raise InputError("a real sweep has its own budgets, so it takes no budgets=")
    if isinstance(source, str) and source in designs.BUILT_IN:
        raise InputError(f"{source} is a design with no answers; give a file of results")
    table = read(source).table
    if (table["video"] == "").any() or ("benchmark" in table and table["benchmark"].nunique() > 1):
        raise InputError("a real sweep is resampled by video, so it needs video ids and one benchmark")
    arguments.whole(
        1 if videos is None else videos, "the number of videos to draw", 1, table["video"].nunique()
    )
    whole = {str(name): rows.reset_index(drop=True) for name, rows in table.groupby("config", sort=False)}
    return Population(whole, videos, list(whole), [(a, b, "") for a, b in combinations(whole, 2)])


def _configs(process: str, distance_is_length: bool) -> dict[str, Process | NearCopy]:
    """A, a different model, A's twin and a near-copy of A.

    The twin has A's effects, every answer drawn anew and a slightly lower α. The near-copy has a tenth of
    the questions answered anew.
    """
    a: Process
    b: Process
    twin: Process
    if process == "memory":
        a, b, twin = Memory(), Memory(known=0.35, horizon=0.2), Memory(horizon=0.7)
    else:
        a = Logit(**MLVU_SCALES if distance_is_length else {})
        b, twin = replace(a, a=0.6, e=-0.1), replace(a, a=1.15)
        if process == "peaked":  # A's accuracy peaks between the middle budget and the top one
            a = replace(a, a=0.7, e=-0.1, bend=-1.0)
            twin = replace(a, a=0.65)
    return {"A": a, "B": b, "twin": NearCopy("A", 1.0, twin), "near-copy": NearCopy("A", 0.1)}
