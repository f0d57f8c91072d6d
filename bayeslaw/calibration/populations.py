"""What a calibration draws its studies from: a simulated process, or the videos of a real sweep."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.core import arguments
from bayeslaw.errors import InputError
from bayeslaw.reading.read import read
from bayeslaw.reading.results import Results
from bayeslaw.simulation import designs
from bayeslaw.simulation.processes import Logit, Memory, NearCopy, Process
from bayeslaw.simulation.simulator import Simulator

SIMULATED = ("logit", "memory", "peaked")
REAL = "real"
MLVU_SCALES: dict[str, Any] = {"sd_video": (0.7, 0.9, 0, 0), "sd_question": (5.6, 2.6, 0, 0)}  # as measured
_ENDLESS = 10**6  # trials a row, with which expected answers stand for endless videos


class Population:
    """Configurations' rows whose values are the truth, and how to draw a study of `videos` like them.

    Attributes:
        whole: The rows of the whole population.
        singles: The configurations whose own values are judged.
        pairs: Those that are compared, each with the word that its quantities start with.
    """

    def __init__(
        self, source: designs.Design, videos: int | None, process: str, budgets: Sequence[float] | None
    ) -> None:
        if arguments.choice(process, "process", (*SIMULATED, REAL)) == REAL:
            sweep = _sweep(source, budgets)
            self.simulator, self.whole, self.simulated = None, sweep.table, sweep.simulated
            self.singles = list(self.whole["config"].unique())
            self.pairs = [(a, b, "") for a, b in combinations(self.singles, 2)]
        else:
            design = designs.load(source, budgets)
            self.simulator = Simulator(design, _configs(process, design))
            rows = self.simulator.rows.assign(trials=self.simulator.rows["trials"] * _ENDLESS)
            self.whole = pd.concat(
                rows.assign(config=name, correct=rows["trials"] * expected)
                for name, expected in self.simulator.expected.items()
            )
            self.simulated, self.singles = True, ["A"]
            self.pairs = [("A", "B", ""), ("A", "twin", "twin "), ("A", "near-copy", "near-copy ")]
        self.ids = np.unique(self.whole["video"].unique())
        videos = len(self.ids) if videos is None else videos
        self.videos = arguments.whole(videos, "the number of videos to draw", 1, len(self.ids))

    def study(self, rng: np.random.Generator) -> pd.DataFrame:
        if self.simulator:
            rows = pd.concat(self.simulator.answers(rng).values())
            return rows[rows["video"].isin(rng.permutation(self.ids)[: self.videos])]
        # With replacement, so that the sweep is the population at any size. A repeat is a new video.
        drawn = pd.DataFrame({"video": pd.array(rng.choice(self.ids, self.videos), dtype="str")})
        rows = self.whole.merge(drawn.assign(copy=drawn.index.astype("str")), on="video")
        return rows.assign(video=rows["copy"]).drop(columns="copy")


def _sweep(source: designs.Design, budgets: Sequence[float] | None) -> Results:
    if budgets is not None:
        raise InputError("a real sweep has its own budgets, so it takes no budgets=")
    if isinstance(source, str) and source in designs.BUILT_IN:
        raise InputError(f"{source} is a design with no answers; give a file of results")
    table = (sweep := read(source)).table
    if (table["video"] == "").any() or ("benchmark" in table and table["benchmark"].nunique() > 1):
        raise InputError("a real sweep is resampled by video, so it needs video ids and one benchmark")
    return sweep


def _configs(process: str, design: pd.DataFrame) -> dict[str, Process | NearCopy]:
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
        a = Logit(**MLVU_SCALES if design["distance"].isna().all() else {})
        b, twin = replace(a, a=0.6, e=-0.1), replace(a, a=1.15)
        if process == "peaked":  # A's accuracy peaks between the middle budget and the top one
            a = replace(a, a=0.7, e=-0.1, bend=-1.0)
            twin = replace(a, a=0.65)
    return {"A": a, "B": b, "twin": NearCopy("A", 1.0, twin), "near-copy": NearCopy("A", 0.1)}
