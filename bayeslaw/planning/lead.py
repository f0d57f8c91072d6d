"""How well a design measures one configuration's lead over another at one budget.

The lead is a mean of the items' differences, so it needs no law: only their variance, and how alike they are
within a video.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from bayeslaw.core.law import SAME
from bayeslaw.core.pooled import by_group
from bayeslaw.design.sample import FEW_VIDEOS, MIN_VIDEOS
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.planning.candidates import LIMITS
from bayeslaw.planning.goal import Goal
from bayeslaw.planning.pilot import Pilot
from bayeslaw.planning.pool import Pool

# The means over the pairs of four models on MLVU, at 16 and 32 frames.
USUAL_CORRELATION, USUAL_WITHIN_VIDEO = 0.35, 0.02

# The variance of an item's difference, the correlation of two in one video, and their origin in words.
Differences = tuple[float, float, str]


def assumed(correlation: float | None, variance: float = 0.25) -> Differences:
    """Between two configurations whose own answers have `variance`, which is greatest at 50% right."""
    correlation = USUAL_CORRELATION if correlation is None else correlation
    words = (
        f"the two configurations' answers are assumed to correlate at {correlation:g}. Different models "
        "do at about 0.35, and two settings of one model at about 0.8, which takes far fewer questions"
    )
    return 2 * (1 - correlation) * variance, USUAL_WITHIN_VIDEO, words


def observed(pilot: Pilot, budget: float, correlation: float | None) -> Differences:
    """The average over the pilot's other runs at the budget that share questions with its own."""
    config = pilot.fit.config
    table = pilot.study.run_table(pilot.study.labels(config), ())
    runs = np.flatnonzero(np.isclose(table.budgets, budget, rtol=SAME - 1)).tolist()
    if not len(base := np.intersect1d(runs, table.runs_of[config])[:1]) or not table.clustered[base]:
        raise InputError(f"{pilot} has no run at {budget:g} with ids for {MIN_VIDEOS} videos or more")
    # A plan has one draw, so what a pilot's repeats average away is added back. It is less for grades.
    luck = table.scores * (1 - table.scores) * (table.items[["trials"]].to_numpy() > 1)
    rivals = [run for run in runs if run != base and table.count([run, *base], shared=True)[1] >= FEW_VIDEOS]
    if correlation is not None or not rivals:
        asked = table.asked[:, base]
        return assumed(correlation, table.scores[:, base][asked].var() + luck[:, base][asked].mean())
    both = table.asked[:, rivals] & table.asked[:, base]
    gaps = both * (table.scores[:, rivals] - table.scores[:, base])
    gaps = both * (gaps - gaps.sum(axis=0) / both.sum(axis=0))
    variances = (gaps**2 + both * (luck[:, rivals] + luck[:, base])).sum(axis=0) / both.sum(axis=0)
    sizes, variance = by_group(both, table.video), max(variances.mean(), 1e-12)
    together, pairs = (by_group(gaps, table.video) ** 2).sum() - (gaps**2).sum(), (sizes**2 - sizes).sum()
    within = np.clip(together / pairs / variance, 0, 1) if pairs else USUAL_WITHIN_VIDEO
    words = f"the two differ as much as {pilot} and its rival"
    if len(rivals) > 1:
        least, most = variances.min() / variance, variances.max() / variance
        words += f"s on average. One rival alone would give {least:.2f} to {most:.2f} times the questions"
    return variances.mean(), within, words


def assess(pool: Pool, variance: float, within_video: float, counts: list[int], goal: Goal) -> pd.DataFrame:
    """The lead's standard error and its interval's width, in points, for these numbers of videos.

    With no `counts`, for the usual ones and the fewest that meets the goal.
    """
    if not variance:
        raise NotEstimableError("the pilot's answers at that budget never differ; plan without it")
    videos = np.array(counts or range(MIN_VIDEOS, LIMITS["videos"] + 1))
    sizes = pool.items.groupby("video_rank")["video"].transform("size").to_numpy()
    items, squares = pool.totals(np.ones(len(sizes)), videos), pool.totals(sizes, videos)
    se = 100 * np.sqrt(variance * (items + within_video * (squares - items))) / items
    worth = items**2 / squares
    table = pd.DataFrame({"videos": videos, "draws": 1, "effective_videos": worth, "se": se})
    table["width"] = 2 * stdtrit(worth - 1, 0.975) * se
    fewest = videos[(videos >= FEW_VIDEOS) & (goal.shortfall(table) <= 1)][:1]
    return table[np.isin(videos, counts or [*pool.video_counts(), *fewest])].reset_index(drop=True)
