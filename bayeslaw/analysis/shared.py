"""The rows that configurations have in common. Every comparison of their laws rests on them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np

from bayeslaw.core import wording
from bayeslaw.core.grouping import greatest, levels
from bayeslaw.core.law import SAME, Array
from bayeslaw.core.memo import remembered
from bayeslaw.core.notes import Note, remarks
from bayeslaw.design.runs import overlap
from bayeslaw.design.sample import MIN_VIDEOS
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View

Common = tuple[list[View], tuple[Note, ...]]  # each side's view of the common rows, and what to say of them

_BY_DESIGN = 0.75  # of one side's budgets in the common range: sweeps that share fewer meet only by chance
_ENOUGH_SHARED = 0.2  # of the smaller side's swept items: with fewer, pairing gains far less than it discards


def for_laws(study: Fitted, views: Sequence[View]) -> Common:
    """The shared questions at the shared budgets; with few or no shared questions, each one's own."""
    same_unit(views)
    options, notes = _least_known(views)
    if not notes and len({_design(view, study) for view in views}) == 1 and "a" in views[0].form.terms:
        return list(views), ()  # the usual case
    items, paired = _items(study, views)
    budgets = [view.run_budgets for view in views]
    level = np.split(levels(np.concatenate(budgets)), np.cumsum(list(map(len, budgets)))[:-1])
    width = max(map(np.max, level)) + 1
    # The rows that were fitted come first. Those set aside, such as B = 1, serve where these are too few.
    fitted = [np.isin(np.arange(len(view.answers)), view.sample.places) for view in views]
    for usable in (fitted, [np.ones(len(view.answers), dtype=bool) for view in views]):
        cells = zip(items, level, usable, strict=True)
        keeps = _in_all([np.where(use, item * width + at, -1) for item, at, use in cells])
        common = np.unique(level[0][keeps[0]])
        if _meet(common, [at[use] for at, use in zip(level, usable, strict=True)]):
            whole = [use & np.isin(at, common) for at, use in zip(level, usable, strict=True)]
            fewest = min(map(_swept, items, level, whole))
            if _swept(items[0], level[0], keeps[0]) < _ENOUGH_SHARED * fewest:
                keeps, paired = whole, False
                notes += remarks("too few questions are shared at two budgets, so each side keeps its own")
            sides = list(zip(views, keeps, strict=True))
            trials = [view.answers["trials"].to_numpy()[keep] for view, keep in sides]
            even = not any(map(np.ptp, trials)) or all(np.array_equal(each, trials[0]) for each in trials)
            options |= {"once": paired and not even}
            return _sided([_on(view, keep, options) for view, keep in sides], paired=paired), notes
    if all(len(view.runs.budgets) for view in views):
        along, keeps = overlap(*(view.runs.used for view in views)), _in_all(items)
        options |= {"along": tuple(along)}
    else:  # with no curve to join, each side keeps its rows within the common range
        along = overlap(*map(np.unique, budgets))
        keeps = _in_all([np.where(np.isin(at, along), i, -1) for i, at in zip(items, budgets, strict=True)])
    if len(along) < 2 or along[-1] <= along[0] * SAME or not keeps[0].any():
        ran = [f"{view.config} has {wording.budgets(view.run_budgets, view.unit)}" for view in views]
        raise NotEstimableError(
            f"gains from {wording.noun(views[0].unit)} need two shared budgets or ranges that overlap, but "
            f"{wording.some(ran)}; compare their accuracy at a budget instead (frames= or budget=)"
        )
    joined = [v.through(keep, **options, paper_range=False) for v, keep in zip(views, keeps, strict=True)]
    notes += remarks("the budgets differ, so the curves are compared where they overlap")
    return _sided(joined, paired=paired), notes


def for_curves(study: Fitted, views: Sequence[View], *, by_law: bool, by_distance: bool) -> Common:
    """Each side at its own budgets. The table of runs allows for their questions; laws keep the shared."""
    options, notes = _least_known(views) if by_distance else ({}, ())
    if not by_law or len({_design(view, study) for view in views}) == 1:
        return [view.through(**options) for view in views], notes
    items, paired = _items(study, views)
    common = [view.through(keep, **options) for view, keep in zip(views, _in_all(items), strict=True)]
    return _sided(common, paired=paired), notes


def same_unit(views: Sequence[View]) -> None:
    if len({view.unit for view in views}) > 1:
        units = wording.some([f"{view.config} in {view.unit}" for view in views])
        raise NotEstimableError(f"budgets cannot be matched, as they are in different units: {units}")


def questions(views: Sequence[View]) -> str:
    """The questions that some views' laws rest on, in words."""
    if views[0].paired or len(views) == 1:
        return wording.counted(*views[0].counts, "shared " if len(views) > 1 else "")
    return f"their own questions, unpaired ({'; '.join(wording.counted(*view.counts) for view in views[:4])})"


def _meet(common: Array, levels_of_sides: list[Array]) -> bool:
    """Whether sweeps share these levels of budget by design."""
    low, high = max(map(np.min, levels_of_sides)), min(map(np.max, levels_of_sides))
    within = min(len(np.unique(level[(level >= low) & (level <= high)])) for level in levels_of_sides)
    return len(common) >= max(2, _BY_DESIGN * within)


def _swept(item: Array, level: Array, keep: Array) -> int:
    """How many items have kept rows at two budgets or more. A slope rests on those."""
    item, level = item[keep], level[keep]
    return len(np.unique(item[level < greatest(level, item)[item]]))


def _on(view: View, keep: Array, options: dict[str, Any]) -> View:
    """A view of these rows; the same view where they are the very rows that it fits."""
    same_rows = np.array_equal(np.flatnonzero(keep), view.sample.places)
    if same_rows and replace(view.options, **options) == view.options:
        return view
    return view.through(keep, **options, paper_range=False)


def _sided(views: list[View], *, paired: bool) -> list[View]:
    """Unpaired sides must not share their randomness, even where their ids collide."""
    return views if paired else [view.apart(side) for side, view in enumerate(views, 1)]


@remembered
def _design(view: View, study: Fitted) -> bytes:
    """Equal for views that asked the same items, as often, at the same budgets."""
    return np.concatenate([study.items_of(view), view.run_budgets, view.answers["trials"]]).tobytes()


def _items(study: Fitted, views: Sequence[View]) -> tuple[list[Array], bool]:
    """Each row's item, or failing that its question, and whether enough are shared. If not, all are 0."""
    items = [study.items_of(view) for view in views]
    videos = views[0].answers["video"]
    for ids in (items, [study.items.question[item] for item in items]):
        if videos[_in_all(ids)[0]].nunique() >= min(MIN_VIDEOS, videos.nunique()):
            return ids, True
    return [0 * item for item in items], False


def _least_known(views: Sequence[View]) -> tuple[dict[str, Any], tuple[Note, ...]]:
    """α at a true distance is not α at a video's length, so what one side lacks, all sides do without."""
    lacking = {name: [view.config for view in views if view.lacks(name)] for name in ("distance", "length")}
    unknown = [name for name, configs in lacking.items() if 0 < len(configs) < len(views)]
    reasons = [f"{name}s are left out of this comparison, as {lacking[name][0]} has none" for name in unknown]
    return {"unknown": tuple(dict.fromkeys([*views[0].options.unknown, *unknown]))}, remarks(*reasons)


def _in_all(keys: Sequence[Array]) -> list[Array]:
    """Which of each table's keys all the tables have. A negative key is in none."""
    everywhere = reduce(np.intersect1d, keys)
    return [np.isin(key, everywhere) & (key >= 0) for key in keys]
