"""How well a design measures α and the gain in accuracy, without fitting anything.

The population law is a pooled logistic fit, so its variance is a sandwich over videos. A video's score
Σ x·(correct − p̂) varies for two reasons: its own and its questions' effects (`between`, averaged over seeded
draws of the effects), and the chance in each answer (`within`). Repeated draws shrink only the second.
The gain is a mean over questions, which is the same sandwich with one coefficient.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import repeat

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import stdtrit

from bayeslaw.core import law, parallel
from bayeslaw.core.law import Array
from bayeslaw.core.pooled import Pooled
from bayeslaw.core.resampling import widening
from bayeslaw.core.streams import stream
from bayeslaw.design.sample import MAX_LEVERAGE, Sample, prepare
from bayeslaw.errors import BayeslawError, InputError, NotEstimableError
from bayeslaw.planning.candidates import Budgets
from bayeslaw.planning.pool import Pool
from bayeslaw.simulation import designs
from bayeslaw.simulation.processes import Process
from bayeslaw.simulation.simulator import Simulator

MOST_ROWS = 400_000  # of the videos that stand for the rest
# Videos beyond these add little to an average over videos.
_ENOUGH_ROWS = 50_000
_ENOUGH_VIDEOS = 20
# Draws of the effects: 24 MB of chances at most, and enough to hold a width's Monte Carlo error near 1%.
_CHANCES = 6_000_000  # rows times replicates
_REPLICATES = 400
_SINGULAR = 1e10  # the condition number at which `prepare` gives up a term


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
        cls, pool: Pool, budgets: Budgets, unit: str, process: Process, seed: int, effort: float = 1.0
    ) -> "Scenario":
        sizes = np.bincount(pool.items["video_rank"]).cumsum() * len(budgets)
        videos = min(max(_ENOUGH_VIDEOS, int(np.searchsorted(sizes, effort * _ENOUGH_ROWS))), len(sizes))
        if sizes[videos - 1] > MOST_ROWS:
            raise InputError(
                f"{videos} videos have {sizes[videos - 1]:,} rows, over a plan's limit of {MOST_ROWS:,}; "
                "try fewer questions a video or fewer budgets"
            )
        items = pool.take(videos)
        ranks = {name: items[f"{name}_rank"].map("{:08d}".format) for name in ("video", "question")}
        simulator = Simulator(designs.grid(items.assign(**ranks, unit=unit), budgets), {"": process})
        rows, rng = simulator.rows, stream(seed, "effects in a plan")
        replicates = max(4, min(_REPLICATES, round(effort**2 * _CHANCES / len(rows))))
        chances = np.empty((replicates, len(rows)), dtype=np.float32)
        for replicate in chances:
            replicate[:] = simulator.chances[""].given(simulator.effects(rng))
        return cls(rows.assign(correct=simulator.expected[""]), chances.T)

    def restricted(self, budgets: Budgets) -> "Scenario":
        keep = self.rows["budget"].isin(budgets).to_numpy()
        return Scenario(self.rows[keep], self.chances[keep])


def assess(scenario: Scenario, distance: float, videos: Sequence[int], draws: Sequence[int]) -> pd.DataFrame:
    """A row for each number of videos and of draws. This is the job that executors get."""
    sample = prepare(scenario.rows.assign(row=np.arange(len(scenario.rows))))
    if sample.pooled is None or "a" in sample.form.absent:
        raise NotEstimableError(f"α cannot be measured: {sample.unfit or sample.form.absent['a']}")
    chances = scenario.chances[sample.rows["row"].to_numpy()]
    alpha = _Sandwich.of(sample, sample.x, sample.pooled, chances, law.alpha(sample.to_law, distance))
    gain = _gain(sample, chances)
    fitted = tuple(np.unique(sample.rows["budget"]).tolist())
    records: list[tuple] = []
    for done, count in enumerate(videos):
        parallel.tick(done / len(videos))
        (se, width, worth), gain_width = alpha.errors(count, draws), gain.errors(count, draws)[1]
        records += zip(repeat(count), draws, repeat(worth), se, width, gain_width, repeat(fitted))
    columns = ["videos", "draws", "effective_videos", "se", "width", "gain_width", "fitted"]
    return pd.DataFrame(records, columns=columns).assign(alpha=alpha.value, gain=gain.value)


def rough_width(
    pool: Pool, design: pd.Series, unit: str, process: Process, distance: float, seed: int, measure: str
) -> float:
    """A width on a few videos of a design: only good for setting one process against another."""
    try:
        scenario = Scenario.of(pool, design["budgets"], unit, process, seed, effort=0.1)
        return assess(scenario, distance, [scenario.rows["video"].nunique()], [design["draws"]])[measure][0]
    except BayeslawError:  # a far draw from a tiny pilot
        return np.nan


@dataclass(frozen=True, eq=False)
class _Sandwich:
    """A contrast of a pooled fit, with each video's variance of its score by source, (videos, K, K)."""

    pooled: Pooled
    between: Array
    within: Array
    contrast: Array

    @classmethod
    def of(cls, sample: Sample, x: Array, pooled: Pooled, chances: Array, contrast: Array) -> "_Sandwich":
        """For the scores Σ x·correct, whose expectations less their fitted values are `pooled.scores`."""
        count, width = len(sample.videos), x.shape[1]
        entries = (sample.video[:, None] * width + np.arange(width)).ravel(), np.arange(len(x)).repeat(width)
        summed = sparse.csr_array((x.ravel(), entries), shape=(count * width, len(x)))  # Σ x·… by video
        scores = (summed @ (chances - sample.correct[:, None])).reshape(count, width, -1)
        scores += pooled.scores[..., None]
        between = scores @ scores.swapaxes(1, 2) / chances.shape[1]
        within = summed @ (x * (chances * (1 - chances)).mean(axis=1)[:, None])
        return cls(pooled, between, within.reshape(count, width, width), contrast)

    @property
    def value(self) -> float:
        return float(self.pooled.coefficients @ self.contrast)

    def errors(self, videos: int, draws: Sequence[int]) -> tuple[Array, Array, float]:
        """The standard error and the interval's width for each number of draws, and the videos' worth."""
        taken = np.arange(videos) % len(self.between)
        pooled = Pooled(self.pooled.coefficients, self.pooled.information[taken], self.pooled.scores[taken])
        if np.linalg.cond(pooled.information.sum(axis=0)) > _SINGULAR or pooled.leverage.max() > MAX_LEVERAGE:
            return np.full(len(draws), np.nan), np.full(len(draws), np.nan), np.nan
        weights, total = pooled.inverse @ self.contrast, self.between[taken].sum(axis=0)
        between = weights @ total @ weights
        within = weights @ self.within[taken].sum(axis=0) @ weights / np.array(draws)
        # The interval weights (H − H_v)⁻¹(r_v − H_v·m), which is r_v through `weights` less the other videos'
        # scores through `others`. Dirichlet weights have variance (V − 1)/(V + 1) and sum to V.
        others, worth = pooled.without @ self.contrast - weights, pooled.effective_videos
        reported = between + np.einsum("vk,vkl,vl->", others, total - self.between[taken], others)
        reported *= videos / (videos + 1) * widening(worth) ** 2
        # With few videos the scales are uncertain, which widens the posterior about as it does Student's t.
        return np.sqrt(between + within), 2 * stdtrit(worth, 0.975) * np.sqrt(reported + within), worth


def _gain(sample: Sample, chances: Array) -> _Sandwich:
    """The gain in points from the least budget to the greatest, over all the questions."""
    budget = sample.rows["budget"].to_numpy()
    sign = (budget == budget.max()).astype(float) - (budget == budget.min())
    gained, asked = np.bincount(sample.video, sign * sample.correct), np.bincount(sample.video, sign > 0)
    mean = gained.sum() / asked.sum()
    pooled = Pooled(np.array([mean]), asked[:, None, None], (gained - mean * asked)[:, None])
    return _Sandwich.of(sample, sign[:, None], pooled, chances, np.array([100.0]))
