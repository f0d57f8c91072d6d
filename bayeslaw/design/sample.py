"""One configuration's rows as both estimators see them, with the law that they can identify."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from bayeslaw.core import law
from bayeslaw.core.grouping import codes, first_rows, greatest, items, levels
from bayeslaw.core.law import SAME, TERMS, Array, Form
from bayeslaw.core.notes import Note
from bayeslaw.core.pooled import MAX_LEVERAGE, Pooled
from bayeslaw.design.runs import Runs

MIN_VIDEOS = 5
FEW_VIDEOS = 10
PAPER_RANGE = (0.03, 1.0)
_UNEVEN = 0.1  # of the spread of log budgets: a prompt's own tokens differ by less
_ENOUGH_COMPLETE = 1 / 3  # of the rows: with fewer, the paper's cells would be too small to use
# In the order in which they are given up. The interaction goes with either of its factors.
_DISPENSABLE = (("delta",), ("e",), ("delta", "e"), ("beta", "e"), ("a", "e"), TERMS[2:], TERMS[1:])


@dataclass(frozen=True, eq=False)
class Sample:
    """The rows that are fitted. Where D = T, their `distance` holds the length.

    `places` are their positions among the rows that they were selected from.
    """

    rows: pd.DataFrame
    form: Form
    findings: tuple[Note, ...] = ()
    places: Array = field(default_factory=lambda: np.empty(0, dtype=int))

    @cached_property
    def config(self) -> str:
        return self.rows["config"].iloc[0]

    @cached_property
    def has_ids(self) -> bool:
        return self.rows["video"].iloc[0] != ""

    @property
    def correct(self) -> Array:
        return self.rows["correct"].to_numpy()

    @property
    def trials(self) -> Array:
        return self.rows["trials"].to_numpy()

    @property
    def accuracy(self) -> float:
        return float(self.correct.sum() / self.trials.sum())

    @cached_property
    def video(self) -> Array:
        """Each row's place in `videos`."""
        return codes(self.rows, "video")

    @cached_property
    def question(self) -> Array:
        """Each row's question, numbered from 0 by video and id."""
        return codes(self.rows, "video", "question")

    @cached_property
    def item(self) -> Array:
        """Each row's item, a question at one distance, numbered from 0."""
        return items(self.rows)

    @cached_property
    def videos(self) -> list[str]:
        return self.rows["video"].iloc[first_rows(self.video)].tolist()

    @cached_property
    def default_distances(self) -> list[float]:
        return default_distances([self])

    @cached_property
    def centres(self) -> Array:
        """The mean logarithms of budget, distance and length."""
        return np.average(self._logs, axis=0, weights=self.trials)

    @cached_property
    def centred(self) -> Array:
        """Centred log budget, distance and length, (rows, 3)."""
        return self._logs - self.centres

    @cached_property
    def _logs(self) -> Array:
        columns = [self.rows[name].to_numpy() for name in ("budget", "distance", "length")]
        return law.logs(np.transpose(columns))

    def regressors(self, weights: Array) -> Array:
        """The law's centred regressors, then controls for which questions got which budgets, if they differ.

        With a question's mean budget held fixed, `a` and `e` come from changes within questions.
        """
        x = law.columns(*self.centred.T)
        if "a" not in self.form.terms or not self.has_ids:
            return x[:, self.form.mask]
        group = self.item if varies_within(x[:, 1], self.item) else self.video
        known = x[:, self.form.mask & ~np.isin(TERMS, ["a", "e"])]
        width = known.shape[1]
        for column in x[:, self.form.mask & np.isin(TERMS, ["a", "e"])].T:
            mean = (np.bincount(group, column * weights) / np.bincount(group, weights))[group]
            rest = mean - known @ np.linalg.lstsq(known, mean)[0]
            if rest.std() > 0.01 * column.std():
                known = np.column_stack([known, rest])
        return np.column_stack([x[:, self.form.mask], known[:, width:]])

    @cached_property
    def x(self) -> Array:
        """The model's regressors, for which every answer counts."""
        return self.regressors(self.trials)

    @property
    def controls(self) -> Array:
        return self.x[:, len(self.form.terms) :]

    def complete(self, runs: Runs) -> "Sample":
        """The rows for the paper's estimator, which has no controls: where it can, complete questions."""
        if not self.has_ids or not len(runs.budgets) or (keep := runs.complete(self.item)).all():
            return self
        # A run that stopped early should cost its own budget, not most of the questions.
        common = np.bincount(runs.entries[1]) >= (self.item.max() + 1) / 2
        if keep.mean() < 0.5 and common.sum() >= 2:
            fuller = runs.complete(self.item, common)
            keep = fuller if fuller.mean() >= 0.5 else keep
        if keep.mean() < _ENOUGH_COMPLETE:
            return self
        return Sample(self.rows[keep].reset_index(drop=True), self.form, places=self.places[keep])

    @cached_property
    def to_law(self) -> Array:
        """The matrix that takes coefficients of `x` to the paper's five."""
        matrix = law.uncentring(*self.centres)[self.form.mask]
        return np.vstack([matrix, np.zeros((self.controls.shape[1], len(TERMS)))])

    @cached_property
    def pooled(self) -> Pooled | None:
        return Pooled.fit(self.x, self.correct, self.trials, self.video)

    @cached_property
    def effective_videos(self) -> float:
        """How many videos of equal weight the design is worth; infinite where videos are unknown."""
        return self.pooled.effective_videos if self.pooled and self.has_ids else np.inf

    @cached_property
    def unfit(self) -> str:
        """Why no estimator can fit these rows, or ""."""
        rarer = self.trials - self.correct if self.accuracy > 0.5 else self.correct
        if self.accuracy in (0, 1):
            why = f"every answer is {'right' if self.accuracy else 'wrong'}"
        elif self.pooled is None:
            why = "budget, distance or length separates right from wrong answers"
        elif np.count_nonzero(np.bincount(self.video, rarer)) < MIN_VIDEOS <= len(self.videos):
            kind = "wrong" if self.accuracy > 0.5 else "right"
            why = f"fewer than {MIN_VIDEOS} videos have a {kind} answer"
        else:
            return ""
        return f"{why} (accuracy {self.accuracy:.1%})"

    @property
    def unclustered(self) -> str:
        """Why no method that respects videos can fit these rows, or ""."""
        if self.unfit:
            return self.unfit
        if not self.has_ids:
            return "the table has no video or question ids, so answers cannot be clustered"
        few = f"{len(self.videos)} video(s), and at least {MIN_VIDEOS} are needed"
        return f"{few} (accuracy {self.accuracy:.1%})" if len(self.videos) < MIN_VIDEOS else ""


def paper_notes(sample: Sample, complete: Sample) -> list[Note]:
    """Where the paper's estimator, on the rows of `complete`, weighs the answers unlike the law."""
    notes, aside = [], len(sample.rows) - len(complete.rows)
    if aside:
        rows = f"{aside:,} of {len(sample.rows):,} rows"
        text = f"the paper's estimator keeps to complete questions, and sets aside {rows}"
        notes.append(Note(sample.config, "incomplete grid", aside, text))
    if complete.controls.std(axis=0).max(initial=0) > _UNEVEN * complete.centred[:, 0].std():
        text = "questions got different budgets, which the paper's estimator ignores, so it may be biased"
        notes.append(Note(sample.config, "uneven budgets", 0, text, "warn"))
    if complete.has_ids and complete.trials.max() >= 2 * complete.trials.min() >= 2:
        text = "the paper's estimator weighs questions by their repeats, whereas elsewhere each counts once"
        notes.append(Note(sample.config, "uneven repeats", 0, text))
    return notes


def default_distances(samples: Iterable[Sample]) -> list[float]:
    """A low, the median and a high distance, rounded; [NaN] when there are no distances."""
    distances = pd.concat([sample.rows["distance"] for sample in samples]).dropna()
    if distances.empty:
        return [np.nan]
    low, high = distances.min() / SAME, distances.max() * SAME
    usual = set()
    for value in distances.quantile([0.1, 0.5, 0.9], interpolation="nearest"):
        rounded = float(f"{value:.2g}")
        usual.add(rounded if low <= rounded <= high else float(f"{value:.3g}"))
    return sorted(usual)


def varies_within(logs: Array, group: Array, tolerance: float = np.log10(SAME)) -> bool:
    """Whether logarithms differ inside any group; by default, whether values differ by over 1%."""
    return bool((greatest(logs, group)[group] - logs).max() > tolerance)


def prepare(rows: pd.DataFrame, terms: Collection[str] = TERMS, *, paper_range: bool = True) -> Sample:
    """Select one configuration's rows and give them those of `terms` that they can identify."""
    places, config = np.flatnonzero(_in_paper_range(rows) | (not paper_range)), rows["config"].iloc[0]
    aside = len(rows) - len(places)
    why = "the paper fits budgets from 0.03 up to, but not including, 1"
    text = f"{aside:,} of {len(rows):,} rows set aside: {why}"
    notes = [Note(config, "budget range", aside, text)] if aside else []
    rows = rows.iloc[places].reset_index(drop=True)
    video = codes(rows, "video")
    distance_is_length = bool(rows["distance"].isna().all() and rows["length"].notna().all())
    rows = rows.assign(length=_snap(rows["length"], video))
    rows = rows.assign(distance=rows["length"] if distance_is_length else _snap(rows["distance"], video))
    ranges = {name: (rows[name].min(), rows[name].max()) for name in ("budget", "distance", "length")}
    absent = {term: "the specification leaves it out" for term in TERMS if term not in terms}
    absent |= _unidentified(rows, video, distance_is_length=distance_is_length)
    sample = Sample(rows, Form(rows["unit"].iloc[0], ranges, absent, distance_is_length), places=places)
    sample, dropped = _without_fragile_terms(sample)
    notes += [Note(config, kind, 0, text, "warn") for kind, text in dropped + _cautions(sample)]
    object.__setattr__(sample, "findings", tuple(notes))  # keeps what has been computed
    return sample


def _in_paper_range(rows: pd.DataFrame) -> Array:
    budget = rows["budget"].to_numpy()
    keep = (budget >= PAPER_RANGE[0]) & (budget < PAPER_RANGE[1])
    return keep | (rows["unit"].iloc[0] != "fraction" or keep.mean() < 0.5 or levels(budget[keep]).max() < 2)


def _snap(values: pd.Series, video: Array) -> pd.Series:
    """Give a video one value where its values differ only by rounding."""
    if values.isna().all():
        return values
    groups = values.groupby(video)
    least = groups.transform("min")
    return least.where(groups.transform("max") <= least * SAME, values)


def _unidentified(rows: pd.DataFrame, video: Array, *, distance_is_length: bool) -> dict[str, str]:
    budget, distance, length = (rows[name].to_numpy() for name in ("budget", "distance", "length"))
    absent: dict[str, str] = {}
    if np.isnan(distance[0]):
        absent |= dict.fromkeys(["beta", "e"], "the table has no distances or lengths")
    elif levels(distance).max() == 0:
        absent |= dict.fromkeys(["beta", "e"], "there is one distance")
    if np.isnan(length[0]):
        absent["delta"] = "the table has no lengths"
    elif distance_is_length:
        absent["delta"] = "the video's length stands in for the distance"
    elif levels(length).max() == 0:
        absent["delta"] = "there is one length"
    elif "beta" not in absent and abs(np.corrcoef(np.log(distance), np.log(length))[0, 1]) > 0.99:
        absent["delta"] = "length and distance move together"
    if levels(budget).max() == 0:
        absent |= dict.fromkeys(["a", "e"], "there is one budget")
    elif rows["video"].iloc[0] != "" and not varies_within(np.log10(budget), video):
        why = "each video was run at one budget, so a larger budget cannot be told from easier videos"
        absent |= dict.fromkeys(["a", "e"], why)
    return absent


def _without_fragile_terms(sample: Sample) -> tuple[Sample, list[tuple[str, str]]]:
    """Give up as little as needed for the design to have full rank and to rest on no single video."""
    why = _fragility(sample)
    for terms in _DISPENSABLE if why else ():
        dropped = [term for term in terms if term in sample.form.terms]
        form = replace(sample.form, absent={**sample.form.absent, **dict.fromkeys(dropped, f"it {why}")})
        if dropped and not _fragility(smaller := replace(sample, form=form)):
            return smaller, [("dropped term", f"{' and '.join(dropped)} left out of the law: it {why}")]
    return sample, []


def _fragility(sample: Sample) -> str:
    if np.linalg.cond(sample.x.T @ sample.x) > 1e10:
        return "cannot be told apart from the other terms"
    if len(sample.videos) < MIN_VIDEOS:
        return ""
    # A lone video that is always right separates the fit; the design alone then shows what rests on it.
    pooled = sample.pooled or Pooled.fit(sample.x, sample.trials / 2, sample.trials, sample.video)
    if pooled and pooled.leverage.max() > MAX_LEVERAGE:
        return f"rests on one video, {sample.videos[pooled.leverage.argmax()]!r}"
    return ""


def _cautions(sample: Sample) -> list[tuple[str, str]]:
    if sample.unclustered:
        return [("not estimable", f"not estimable: {sample.unclustered}")]
    cautions = []
    if sample.effective_videos < FEW_VIDEOS - 1e-6:
        text = f"the design is worth {sample.effective_videos:.1f} videos; intervals are rough below 10"
        cautions.append(("few videos", text))
    if "a" in sample.form.terms and not varies_within(sample.centred[:, 0], sample.item):
        text = "each question was asked at one budget: α holds only if budgets were assigned at random"
        cautions.append(("uneven budgets", text))
    return cautions
