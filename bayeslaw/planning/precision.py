"""How well a design measures α, without fitting anything.

The population law is a pooled logistic fit, so its variance is a sandwich over videos. A video's score
Σ x·(correct − p̂) varies for two reasons: its own and its questions' effects (`between`, averaged over seeded
draws of the effects), and the chance in each answer (`within`). Repeated draws shrink only the second.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtr, stdtrit

from bayeslaw.core import law, parallel
from bayeslaw.core.grouping import codes
from bayeslaw.core.law import Array
from bayeslaw.core.pooled import Pooled
from bayeslaw.core.resampling import widening
from bayeslaw.design.sample import MAX_LEVERAGE, prepare
from bayeslaw.errors import BayeslawError, InputError, NotEstimableError
from bayeslaw.planning.candidates import Budgets
from bayeslaw.planning.pool import Pool
from bayeslaw.simulation import designs
from bayeslaw.simulation.processes import Process
from bayeslaw.simulation.simulator import Simulator

MOST_ROWS = 400_000  # of the videos that stand for the rest
_ENOUGH_ROWS = 50_000
_ENOUGH_VIDEOS = 20
_CHANCES = 6_000_000  # rows times replicates
_REPLICATES = 400
_SINGULAR = 1e10


@dataclass(frozen=True, eq=False)
class Scenario:
    """One process over the pool's first videos at every candidate budget, so that designs share their luck.

    Attributes:
        rows: The design, with each row's expected outcome as `correct`. Ids are the pool's ranks.
        chances: (rows, replicates): each row's chance under fresh video and question effects.
    """

    rows: pd.DataFrame
    chances: Array

    @classmethod
    def of(
        cls, pool: Pool, questions: int, budgets: Budgets, process: Process, seed: int, effort: float = 1.0
    ) -> "Scenario":
        items = pool.take(pool.videos, questions)
        sizes = np.bincount(items["video_rank"]).cumsum() * len(budgets)
        videos = min(max(_ENOUGH_VIDEOS, int(np.searchsorted(sizes, effort * _ENOUGH_ROWS))), len(sizes))
        if sizes[videos - 1] > MOST_ROWS:
            raise InputError(
                f"{videos} videos have {sizes[videos - 1]:,} rows, over a plan's limit of {MOST_ROWS:,}; "
                "try fewer questions a video or fewer budgets"
            )
        items = pool.take(videos, questions)
        ranks = {name: items[f"{name}_rank"].map("{:08d}".format) for name in ("video", "question")}
        simulator = Simulator(designs.grid(items.assign(**ranks), budgets), {"": process})
        rows, rng = simulator.rows, np.random.default_rng([seed, 5])
        groups = [codes(rows, "video"), codes(rows, "video", "question")]
        replicates = max(4, min(_REPLICATES, round(effort**2 * _CHANCES / len(rows))))
        chances = np.empty((replicates, len(rows)), dtype=np.float32)
        for replicate in chances:
            effects = np.stack([rng.normal(size=(group.max() + 1, 4)).take(group, 0) for group in groups])
            replicate[:] = simulator.chances[""].given(effects)
        return cls(rows.assign(correct=simulator.expected[""]), chances.T)

    def restricted(self, questions: int, budgets: Budgets) -> "Scenario":
        keep = (
            self.rows["budget"].isin(budgets) & (self.rows["question"].astype(int) < questions)
        ).to_numpy()
        return Scenario(self.rows[keep], self.chances[keep])


def assess(
    scenario: Scenario, distance: float, videos: Sequence[int], draws: Sequence[int]
) -> list[dict[str, Any]]:
    """A record for each number of videos and of draws. This is the job that executors get."""
    sample = prepare(scenario.rows.assign(row=np.arange(len(scenario.rows))))
    if sample.pooled is None or "a" in sample.form.absent:
        raise NotEstimableError(f"α cannot be measured: {sample.unfit or sample.form.absent['a']}")
    x, limit, p = sample.x, sample.pooled, scenario.chances[sample.rows["row"].to_numpy()]
    count, width = len(sample.videos), x.shape[1]
    places = (sample.video[:, None] * width + np.arange(width)).ravel(), np.arange(len(x)).repeat(width)
    summed = sparse.csr_array((x.ravel(), places), shape=(count * width, len(x)))  # Σ x·… by video
    scores = (summed @ (p - sample.correct[:, None])).reshape(count, width, -1) + limit.scores[..., None]
    between = scores @ scores.swapaxes(1, 2) / p.shape[1]
    within = (summed @ (x * (p * (1 - p)).mean(axis=1)[:, None])).reshape(count, width, width)
    contrast = law.alpha(sample.to_law, distance)
    shared = {
        "alpha": float(limit.coefficients @ contrast),
        "fitted": tuple(np.unique(sample.rows["budget"]).tolist()),
    }
    records = []
    for done, wanted in enumerate(videos):
        parallel.tick(done / len(videos))
        own = np.arange(wanted) % count
        pooled = Pooled(limit.coefficients, limit.information[own], limit.scores[own])
        spread = _variances(pooled, between[own], within[own], contrast)
        # With few videos the scales are uncertain, which widens the posterior about as it does Student's t.
        reach = stdtrit(spread.videos, 0.975)
        for n in draws:
            noise = spread.within / n
            records.append(
                shared
                | {"videos": wanted, "draws": n, "effective_videos": spread.videos}
                | {
                    "se": np.sqrt(spread.between + noise),
                    "width": 2 * reach * np.sqrt(spread.reported + noise),
                }
            )
    return records


def rough_error(pool: Pool, design: pd.Series, process: Process, distance: float, seed: int) -> float:
    """α's standard error on a few videos of a design: only good for setting one process against another."""
    try:
        scenario = Scenario.of(pool, design["per_video"], design["budgets"], process, seed, effort=0.1)
        return assess(scenario, distance, [scenario.rows["video"].nunique()], [design["draws"]])[0]["se"]
    except BayeslawError:  # a far draw from a tiny pilot
        return np.nan


@dataclass(frozen=True)
class _Variances:
    """α's variance with one draw, by source. `reported` is what the interval takes `between` to be."""

    between: float = np.nan
    within: float = np.nan
    reported: float = np.nan
    videos: float = np.nan


def _variances(pooled: Pooled, between: Array, within: Array, contrast: Array) -> _Variances:
    total = pooled.information.sum(axis=0)
    if np.linalg.cond(total) > _SINGULAR or pooled.leverages.max() > MAX_LEVERAGE:
        return _Variances()
    inverse, count = np.linalg.inv(total), len(between)
    weights, all_videos = inverse @ contrast, between.sum(axis=0)
    # The interval weights (H − H_v)⁻¹(r_v − H_v·m), which is r_v through `weights` less the other videos'
    # scores through `others`. Dirichlet weights have variance (V − 1)/(V + 1) and sum to V.
    others = pooled.without @ contrast - weights
    reported = (
        weights @ all_videos @ weights + np.einsum("vk,vkl,vl->", others, all_videos - between, others)
    ) * (count / (count + 1))
    return _Variances(
        weights @ all_videos @ weights,
        weights @ within.sum(axis=0) @ weights,
        reported * widening(pooled.effective_videos) ** 2,
        pooled.effective_videos,
    )


def power(width: Array, se: Array, gap: float, correlation: float) -> Array:
    """The chance that the 95% interval of a gap between two equally precise configurations excludes zero."""
    scale = np.sqrt(2 * (1 - correlation))
    reach, spread = scale * width / 2, scale * se
    return ndtr((gap - reach) / spread) + ndtr((-gap - reach) / spread)
