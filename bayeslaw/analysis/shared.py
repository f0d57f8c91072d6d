"""The rows that configurations have in common. Every comparison rests on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from bayeslaw.analysis.answer import apart, overlap_of
from bayeslaw.core import wording
from bayeslaw.core.draws import Value
from bayeslaw.core.grouping import levels
from bayeslaw.core.key import BENCHMARK
from bayeslaw.core.law import SAME, Array
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.view import View

# Two tables of one benchmark may round their seconds differently, or take them from different sources.
_SECONDS, _SHARE = 1.0, 0.02
_MOST = 0.5


@dataclass(frozen=True)
class Overlap:
    """Each configuration's view of the common rows, and those rows in words."""

    views: list[View]
    paired: bool
    basis: str
    note: str = ""

    def coupled(self, values: Sequence[Value]) -> list[Value]:
        """Values whose draws can be set against each other. Unpaired ones must not share their randomness."""
        if not self.paired:
            values = [
                apart(value, f"side {k}", self.views[0].fit.settings.seed) for k, value in enumerate(values)
            ]
        count = min(len(value.draws) for value in values)
        return [Value(value.estimate, value.draws[:count]) for value in values]


def for_laws(views: Sequence[View]) -> Overlap:
    """The shared questions at the shared budgets; with no shared questions, each one's own."""
    same_unit(views)
    if len({_design(view) for view in views}) == 1 and "a" in views[0].form.terms:  # the usual case
        return _described(views, views[0].sample.has_ids)
    ids, paired = _items(views)
    lens, note = _least_known(views)
    # The rows that were fitted come first. Those set aside, such as B = 1, serve where these are too few.
    for fitted in (True, False):
        usable = [np.isin(np.arange(len(view.answers)), view.sample.places) | (not fitted) for view in views]
        budgets = [view.answers["budget"].to_numpy() for view in views]
        level = _cut(levels(np.concatenate(budgets)), budgets)
        width = max(own.max() for own in level) + 1
        keeps = _in_all(
            [np.where(use, i * width + at, -1) for i, at, use in zip(ids, level, usable, strict=True)]
        )
        if len(np.unique(level[0][keeps[0]])) > 1:
            repeats = [
                view.answers["trials"].to_numpy()[keep] for view, keep in zip(views, keeps, strict=True)
            ]
            even = all(np.ptp(own) == 0 for own in repeats) or all(
                np.array_equal(own, repeats[0]) for own in repeats
            )
            changes = lens | {"paper_range": False, "equal": paired and not even}
            return _described(
                [_on(view, keep, changes) for view, keep in zip(views, keeps, strict=True)], paired, note
            )
    common = for_curves(views)
    along = overlap_of([view.grid().budgets for view in common.views])
    if len(along) < 2 or along[-1] <= along[0] * SAME or not all(view.grid().fixed for view in common.views):
        ran = [f"{view.config} has {wording.budgets(view.answers['budget'], view.unit)}" for view in views]
        raise NotEstimableError(
            f"gains from {wording.noun(views[0].unit)} need two shared budgets or ranges that overlap, but "
            f"{wording.listing(ran)}; compare their accuracy at a budget instead (frames= or budget=)"
        )
    joined = [view.through(**lens, paper_range=False, along=tuple(along)) for view in common.views]
    return _described(
        joined,
        paired,
        wording.notes(note, "the budgets differ, so the curves are compared where they overlap"),
    )


def for_curves(views: Sequence[View], needed: Sequence[float] = (), by_distance: bool = False) -> Overlap:
    """The shared questions that every side's curve has, each side at its own budgets."""
    same_unit(views)
    lens, note = _least_known(views) if by_distance else ({}, "")
    if len({_design(view) for view in views}) == 1:
        paired = views[0].sample.has_ids
    else:
        ids, paired = _items(views)
        if paired:
            views = _on_shared(views, ids, needed)
    views = [view.through(**lens) for view in views]
    return Overlap(
        views, paired, _questions([view.answers.iloc[view.grid(needed).row] for view in views], paired), note
    )


def _on_shared(views: Sequence[View], ids: list[Array], needed: Sequence[float]) -> list[View]:
    keeps = _in_all(ids)
    views, ids = (
        [v.through(keep) for v, keep in zip(views, keeps, strict=True)],
        [i[keep] for i, keep in zip(ids, keeps, strict=True)],
    )
    whole = reduce(np.intersect1d, [own[view.grid(needed).row] for view, own in zip(views, ids, strict=True)])
    if not len(whole):
        raise NotEstimableError(
            f"no question was run at every budget of {wording.listing([v.config for v in views])}"
        )
    return [view.through(np.isin(own, whole)) for view, own in zip(views, ids, strict=True)]


def same_unit(views: Sequence[View]) -> None:
    if len({view.unit for view in views}) > 1:
        units = wording.listing([f"{view.config} in {view.unit}" for view in views])
        raise NotEstimableError(f"budgets cannot be matched, as they are in different units: {units}")


def _on(view: View, keep: Array, changes: dict) -> View:
    """A view of these rows; the same view where they are the very rows that it fits."""
    unchanged = not changes["equal"] and changes.get("unknown", view.lens.unknown) == view.lens.unknown
    if unchanged and np.array_equal(np.flatnonzero(keep), view.sample.places):
        return view
    return view.through(keep, **changes)


def _design(view: View) -> bytes:
    """Equal for views that asked the same questions, as often, at the same budgets."""
    if "design" not in view.remembered:
        columns = [*_identity(view.answers), "tier", "budget", "distance", "length", "trials"]
        view.remembered["design"] = (
            pd.util.hash_pandas_object(view.answers[columns], index=False).to_numpy().tobytes()
        )
    return view.remembered["design"]


def _identity(rows: pd.DataFrame) -> list[str]:
    return [name for name in (BENCHMARK, "video", "question") if name in rows]


def _items(views: Sequence[View]) -> tuple[list[Array], bool]:
    """Each row's item as a number, and whether any is shared. If none is, all are 0."""
    tables = [view.answers for view in views]
    unpaired = [np.zeros(len(table), dtype=int) for table in tables], False
    if not all(view.fit.sample.has_ids for view in views):
        return unpaired
    for view in views:
        if "questions" not in view.remembered:
            view.remembered["questions"] = pd.util.hash_pandas_object(
                view.answers[_identity(view.answers)], index=False
            ).to_numpy()
    question = pd.factorize(np.concatenate([view.remembered["questions"] for view in views]))[0]
    shared = np.concatenate(_in_all(_cut(question, tables)))
    length, distance = (np.concatenate([table[name] for table in tables]) for name in ("length", "distance"))
    # Ids such as 0, 1, 2 collide between benchmarks. Their videos' lengths then give them away.
    spread = pd.Series(length[shared]).groupby(question[shared]).agg(["min", "max"])
    if not shared.any() or _far(spread["min"], spread["max"]).mean() > _MOST:
        return unpaired
    finer = []
    if all((table["tier"] != "").all() for table in tables):
        tier = pd.factorize(pd.concat([table["tier"] for table in tables]))[0]
        finer.append(question * (tier.max() + 1) + tier)
    if not np.isnan(distance).any():
        order = np.lexsort([distance, question])
        starts = np.r_[
            True, (np.diff(question[order]) != 0) | _far(distance[order][:-1], distance[order][1:])
        ]
        finer.append(np.cumsum(starts)[np.argsort(order)])
    for item in finer:
        if len(np.unique(question[np.concatenate(_in_all(_cut(item, tables)))])) >= _MOST * len(spread):
            return _cut(item, tables), True
    return _cut(question, tables), True


def _far(less: Array | pd.Series, more: Array | pd.Series) -> Array:
    return np.asarray(more - less > np.maximum(_SECONDS, _SHARE * more))


def _least_known(views: Sequence[View]) -> tuple[dict, str]:
    """α at a true distance is not α at a video's length, so what one side lacks, all sides do without."""
    lacking = {
        name: [view.config for view in views if view.answers[name].isna().all()]
        for name in ("distance", "length")
    }
    unknown = tuple(name for name, configs in lacking.items() if 0 < len(configs) < len(views))
    notes = [f"{name}s are left out of this comparison, as {lacking[name][0]} has none" for name in unknown]
    return {"unknown": tuple(dict.fromkeys(views[0].lens.unknown + unknown))}, wording.notes(*notes)


def _cut(values: Array, tables: Sequence) -> list[Array]:
    return np.split(values, np.cumsum([len(table) for table in tables])[:-1])


def _in_all(keys: Sequence[Array]) -> list[Array]:
    """Which of each table's keys all the tables have. A negative key is in none."""
    everywhere = reduce(np.intersect1d, keys)
    return [np.isin(own, everywhere) & (own >= 0) for own in keys]


def _described(views: Sequence[View], paired: bool, note: str = "") -> Overlap:
    first = views[0]
    if (
        not paired or "basis" not in first.remembered
    ):  # all pairs of many configurations ask for the same words
        where = wording.budgets(first.sample.rows["budget"].unique(), first.unit)
        basis = f"{_questions([view.sample.rows for view in views], paired)} at {where}"
        if not paired:
            return Overlap(list(views), paired, basis, note)
        first.remembered["basis"] = basis
    return Overlap(list(views), paired, first.remembered["basis"], note)


def _questions(tables: Sequence[pd.DataFrame], paired: bool) -> str:
    if paired:
        return wording.questions(tables[0], "shared ")
    return f"their own questions, unpaired ({'; '.join(wording.questions(table) for table in tables[:4])})"
