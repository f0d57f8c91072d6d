"""How well a design measures one configuration's lead over another at one budget.

The lead is a mean of the items' differences, so it needs no law: only their variance, and how alike they are
within a video.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from bayeslaw.core import wording
from bayeslaw.core.law import SAME, Array
from bayeslaw.design.sample import FEW_VIDEOS
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.planning.goal import Goal
from bayeslaw.planning.pool import ITEM, Pool

# The means over the pairs of four models on MLVU, at 16 and 32 frames.
USUAL_CORRELATION, USUAL_WITHIN_VIDEO = 0.35, 0.02


@dataclass(frozen=True)
class Differences:
    """The `variance` of an item's difference, the correlation of two in one video, and their origin."""

    variance: float
    within_video: float
    description: str

    @classmethod
    def assumed(cls, correlation: float | None, variance: float = 0.25) -> "Differences":
        """Between two configurations whose own answers have `variance`, which is greatest at 50% right."""
        correlation = USUAL_CORRELATION if correlation is None else correlation
        words = (
            f"the two configurations' answers are assumed to correlate at {correlation:g}. Different models "
            "do at about 0.35, and two settings of one model at about 0.8, which takes far fewer questions"
        )
        return cls(2 * (1 - correlation) * variance, USUAL_WITHIN_VIDEO, words)

    @classmethod
    def of(cls, study: Fitted, fit: Fit, budget: float, correlation: float | None) -> "Differences":
        """The average over the pilot's other configurations that answered `fit`'s questions at the budget."""
        scores, unit = _scores(fit, budget), fit.form.unit
        if scores.empty:
            ran = wording.budgets(fit.runs.budgets, unit)
            raise InputError(f"{fit.config} was not run at {wording.budgets([budget], unit)}, but at {ran}")
        if not fit.sample.has_ids:
            raise InputError(f"{fit.config} has no question ids, so it cannot show how answers differ")
        pairs = {
            name: _scores(rival, budget).join(scores.add_suffix("_base"), how="inner")
            for name, rival in study.fits.items()
            if rival is not fit and rival.form.unit == unit
            if study.keys[name].labels == study.keys[fit.config].labels
        }
        pairs = {name: pair for name, pair in pairs.items() if len(pair.index.unique("video")) >= FEW_VIDEOS}
        pilot = "simulated pilot" if study.results.simulated else "pilot"
        if pairs and correlation is None:
            differences = cls._between(pd.concat(pairs, names=["rival"]), f"{pilot}'s {fit.config}")
        else:
            differences = cls.assumed(correlation, scores["score"].to_numpy().var() + scores["luck"].mean())
        if not differences.variance:
            raise NotEstimableError("the pilot's answers at that budget never differ; plan without it")
        return differences

    @classmethod
    def _between(cls, pairs: pd.DataFrame, baseline: str) -> "Differences":
        gaps = pairs["score"] - pairs["score_base"]
        gaps -= gaps.groupby("rival").transform("mean")
        squares = gaps**2 + pairs["luck"] + pairs["luck_base"]
        videos = gaps.groupby(["rival", "video"]).agg(["sum", "size"])
        alike = (videos["size"] * (videos["size"] - 1)).sum() * squares.mean()
        within = ((videos["sum"] ** 2).sum() - (gaps**2).sum()) / alike if alike else USUAL_WITHIN_VIDEO
        shares = squares.groupby("rival").mean() / squares.mean()
        words = f"the two differ as the {baseline} and {shares.index[0]} do"
        if len(shares) > 1:
            words = (
                f"the two differ as the {baseline} does from its {len(shares)} rivals on average. "
                f"One rival would take {shares.min():.2f} to {shares.max():.2f} times the questions"
            )
        return cls(squares.mean(), float(np.clip(within, 0, 1)), words)

    def assess(self, pool: Pool, videos: Array) -> pd.DataFrame:
        """For each number of videos, the lead's standard error and the width of its interval, in points."""
        sizes = pool.items.groupby("video_rank")["video"].transform("size").to_numpy()
        items, squares = pool.totals(np.ones(len(sizes)), videos), pool.totals(sizes, videos)
        se = 100 * np.sqrt(self.variance * (items + self.within_video * (squares - items))) / items
        worth = items**2 / squares
        width = 2 * stdtrit(worth - 1, 0.975) * se
        return pd.DataFrame(
            {"videos": videos, "draws": 1, "effective_videos": worth, "se": se, "width": width}
        )

    def fewest(self, pool: Pool, goal: Goal, most: int) -> list[int]:
        """The fewest videos that meet the goal, if up to `most` do."""
        table = self.assess(pool, np.arange(FEW_VIDEOS, most + 1))
        return table["videos"][goal.shortfall(table) <= 1][:1].tolist()


def _scores(fit: Fit, budget: float) -> pd.DataFrame:
    """Each item's mean `score` at a budget, and the variance of one draw that its repeats average away."""
    row, run = fit.runs.entries
    at_budget = np.isclose(fit.runs.budgets[run], budget, rtol=SAME - 1)
    rows = fit.answers.iloc[row[at_budget]].fillna({"distance": 0})
    sums = rows.groupby(ITEM)[["correct", "trials"]].sum()
    score = sums["correct"] / sums["trials"]
    # For graded scores this is the most that it can be.
    return pd.DataFrame({"score": score, "luck": score * (1 - score) * (sums["trials"] > 1)})
