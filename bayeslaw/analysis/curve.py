"""The curve: each run's accuracy in its benchmark's table of runs, joined by straight lines in log budget.

The paper's law can stand in for it, as a curve with many more budgets.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from bayeslaw.core import law, wording
from bayeslaw.core.draws import CLUSTERED, Value
from bayeslaw.core.law import SAME, Array, Form
from bayeslaw.core.memo import remembered
from bayeslaw.core.notes import Note, remarks
from bayeslaw.core.resampling import fingerprint
from bayeslaw.core.streams import stream
from bayeslaw.design import accuracies
from bayeslaw.design.run_table import RunTable
from bayeslaw.design.runs import joining, overlap
from bayeslaw.design.sample import MIN_VIDEOS
from bayeslaw.errors import InputError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View

SOURCES = ("curve", "law")
INDEPENDENT = "the interval takes the answers as independent"
# In nine real sweeps, the law fitted without the top budget missed it by this much, in log-odds.
DRIFT_PER_DOUBLING = 0.2
_PLACES = 16  # the law is averaged over this many of the questions' distances and lengths
_LAW_REACH, _LAW_POINTS = 100, 41  # the law is searched this many times past the budgets that were run
_NOWHERE = np.array([np.nan])  # the budgets of a curve that has no runs
_EDGE = 1e-4  # keeps the log-odds of a perfect score finite


@dataclass(frozen=True)
class Where:
    """Which curve is meant: its distance and length, NaN for all of the questions, and its source."""

    distance: float = np.nan
    length: float = np.nan
    source: str = "curve"

    @property
    def stated(self) -> bool:
        return not (np.isnan(self.distance) and np.isnan(self.length))

    def on(self, form: Form) -> "Where":
        """The same place in a law's own terms: where D = T, either one gives both."""
        if not form.distance_is_length or not self.stated:
            return self
        if abs(self.distance - self.length) > 0:
            why = "the video's length stands in for the distance here"
            raise InputError(f"{why}, so give distance= or length=, not both")
        both = float(np.nanmax([self.distance, self.length]))
        return replace(self, distance=both, length=both)

    def obstacle(self, form: Form) -> str:
        """Why these rows cannot tell this place from any other, or ""."""
        at_distance = self.stated if form.distance_is_length else not np.isnan(self.distance)
        if at_distance and "beta" in form.absent:
            return f"accuracy cannot be given at a distance: {form.absent['beta']}"
        if not np.isnan(self.length) and not form.distance_is_length and "delta" in form.absent:
            return f"accuracy cannot be given at a length: {form.absent['delta']}"
        return ""

    def outside(self, form: Form) -> bool:
        return bool(form.outside("distance", self.distance) | form.outside("length", self.length))

    def words(self) -> str:
        if np.isnan(self.length):
            return wording.at_distance(self.distance)
        distance = "" if self.distance == self.length else wording.at_distance(self.distance)
        return f"{distance} on videos of {wording.amount(self.length, 4)} s"


OVERALL = Where()


@dataclass(frozen=True, eq=False)
class Curve:
    """Draws of accuracy at some budgets. NaN, with the reason in `notes`, where there are none.

    Attributes:
        table, runs: The table that it comes from, and each budget's run in it. The law's curve has none.
        exact: Accuracy at any budget, for the law, which the straight lines only approximate.
        parts: For a mean over benchmarks, their curves.
    """

    view: View
    method: str
    where: Where
    budgets: Array
    heights: Value
    notes: tuple[Note, ...] = ()
    table: RunTable | None = None
    runs: Array = field(default_factory=lambda: np.empty(0, dtype=int))
    exact: Callable[[float], Value] | None = None
    parts: Sequence["Curve"] = ()

    @classmethod
    def of(
        cls, study: Fitted, view: View, where: Where = OVERALL, method: str = CLUSTERED, unit: str = ""
    ) -> "Curve":
        """The answers' own curve, or with `where.source` "law" that of one of the law's methods."""
        if unit not in ("", view.unit):
            return cls.missing(view, method, where, f"{view.config} has budgets in {view.unit}, not {unit}")
        if where.source == "law":
            return _of_law(view, method, where)
        return _of_runs(study, view, where.distance, where.length)

    @classmethod
    def missing(cls, view: View, method: str, where: Where, why: str, budgets: Array = _NOWHERE) -> "Curve":
        return cls(view, method, where, budgets, Value.missing(len(budgets)), remarks(why))

    @classmethod
    def mean(cls, parts: Sequence["Curve"]) -> "Curve":
        """The mean over benchmarks, on the budgets that all of them span."""
        budgets, first = overlap(*(part.budgets for part in parts)), parts[0]
        heights = Value.mean([part.along(budgets) for part in parts])
        return cls(first.view, first.method, first.where, budgets, heights, parts=parts)

    def cut(self, budgets: Array) -> "Curve":
        """The curve at other budgets within its range."""
        return replace(self, budgets=budgets, heights=self.along(budgets), table=None)

    def along(self, budgets: Array) -> Value:
        """The heights at budgets within the curve's range."""
        join = joining(self.budgets, budgets)
        return self.heights.map(lambda heights: heights @ join)

    @remembered
    def at(self, budget: float) -> Value:
        """Accuracy at any budget. Past the curve's ends it continues at its mean slope, with honest doubt."""
        if self.parts:
            return Value.mean([part.at(budget) for part in self.parts])
        if self.exact:
            return self.exact(budget)
        if not self.outside(budget):
            return self.along(np.array([budget]))[0]
        if len(self.budgets) < 2 or not self.heights.known:
            return Value.missing()
        logs, end = np.log10(self.budgets), -1 if budget > self.budgets[-1] else 0
        decades, centred = np.log10(budget) - logs[end], logs - logs.mean()
        weights = np.eye(len(logs))[end] + decades * centred / (centred @ centred)
        logits = self.heights.map(lambda heights: law.logit(heights.clip(_EDGE, 1 - _EDGE)) @ weights)
        rng = stream(self.view.fit.settings.seed, "drift", fingerprint(self.heights.estimate), -end)
        drift = DRIFT_PER_DOUBLING * decades / law.PER_DOUBLING * rng.standard_normal(len(logits.draws))
        return Value(logits.estimate, logits.draws + drift).map(law.expit)

    def outside(self, budget: float) -> bool:
        """Whether a budget lies beyond those that the curve or the law rests on."""
        if self.where.source == "law":
            return any(bool(part.view.form.outside("budget", budget)) for part in self.parts or [self])
        return not self.budgets[0] / SAME <= budget <= self.budgets[-1] * SAME

    @remembered
    def runs_at(self, *budgets: float) -> list[int]:
        """The runs that accuracies at these budgets are read from; for NaN, or beyond the ends, all."""
        if self.table is None or any(map(self.outside, budgets)):
            return self.runs.tolist()
        return self.runs[joining(self.budgets, np.array(budgets)).any(axis=1)].tolist()

    @remembered
    def observed(self, budget: float) -> tuple[float, float]:
        """The plain mean of the run at a budget, and its number of questions. NaN where none was made."""
        if self.parts:
            means, counts = np.transpose([part.observed(budget) for part in self.parts])
            return means.mean(), counts.sum()
        runs = self.runs_at(budget)
        if self.table is None or self.where.stated or self.outside(budget) or len(runs) > 1:
            return np.nan, np.nan
        return self.table.observed[runs[0]], self.table.count(runs)[0]

    def cautions(self, runs: Sequence[int]) -> tuple[Note, ...]:
        """What the design leaves in doubt about some of the curve's runs."""
        if (table := self.table) is None:
            return ()
        uneven: dict[str, list[float]] = {}
        for run in runs:
            uneven.setdefault(table.unevenness(run), []).append(table.budgets[run])
        doubts = [
            f"the run at {wording.budgets(at, self.view.unit)} {how}, so its accuracy on those is inferred"
            for how, at in uneven.items()
            if how
        ]
        if not table.clustered[runs].all():
            why = f"are under {MIN_VIDEOS} videos" if table.count(runs)[1] else "are no ids"
            doubts.append(f"there {why}, so {INDEPENDENT}")
        elif len(set(table.group[runs])) > 1:
            why = "the budgets have different questions"
            doubts.append(f"{why}, so they compare only if those were drawn at random")
        return remarks(*doubts, config=self.view.config, level="warn")

    def needed(self, heights: Array, targets: Array) -> Array:
        """`reaching` on this curve's budgets. The law is straight in log-odds, so it is searched there."""
        if self.where.source == "law":
            heights, targets = (law.logit(np.clip(p, 1e-12, 1 - 1e-12)) for p in (heights, targets))
        return reaching(self.budgets, heights, targets)


def reaching(budgets: Array, heights: Array, targets: Array) -> Array:
    """log10 of the budget at which each curve first reaches its target; infinite where it never does.

    A curve that starts above its target reaches it at the least budget, since nothing less was run.
    """
    logs, targets = np.log10(budgets), np.asarray(targets) - 1e-12  # a curve reaches its own heights
    short = targets > heights[..., 0]
    reached = np.where(np.isnan(targets + heights.sum(axis=-1)), np.nan, logs[0])
    for k, step in enumerate(np.diff(logs)):
        start, end = heights[..., k], heights[..., k + 1]
        share = np.minimum((targets - start) / np.maximum(end - start, 1e-300), 1)
        reached = reached + step * np.where(short, share, 0)
        short = short & (targets > end)
    return np.where(short, np.inf, reached)


def places(view: View, where: Where) -> Array:
    """(D, T) pairs: the one asked for, by default at the median length, or a spread of the questions'."""
    rows, where = view.sample.rows, where.on(view.form)
    if not np.isnan(where.distance):
        length = rows["length"].median() if np.isnan(where.length) else where.length
        return np.array([[where.distance, length]])
    logs = np.log(rows[["distance", "length"]].to_numpy())
    parts = np.array_split(logs[np.lexsort(logs.T[::-1])], min(_PLACES, len(rows)))
    spread = np.exp([part.mean(axis=0) for part in parts])
    if not np.isnan(where.length):
        spread[:, 1] = where.length
    return spread


@remembered
def _of_runs(study: Fitted, view: View, distance: float, length: float) -> Curve:
    table, seed = study.run_table(study.labels(view.config), view.subgroup), study.settings.seed
    runs, where = table.runs_of[view.config], Where(distance, length)
    if not len(budgets := table.budgets[runs]):
        return Curve.missing(view, CLUSTERED, where, view.runs.remark)
    if why := where.stated and where.obstacle(view.form):
        return Curve.missing(view, CLUSTERED, where, why, budgets)
    if where.stated:
        heights = accuracies.at(table, runs, _regressors(view, where), seed)
    else:
        heights = accuracies.overall(table, seed)[runs]
    return Curve(view, CLUSTERED, where, budgets, heights, remarks(view.runs.remark), table, runs)


def _regressors(view: View, where: Where) -> dict[str, Array]:
    """The columns in which each run has a slope, and their values at the places that are meant."""
    form, (distance, length) = view.form, places(view, where).T
    if form.distance_is_length or "beta" in form.absent:
        return {"length": length}
    return {"distance": distance} | ({"length": length} if "delta" in form.terms else {})


def _of_law(view: View, method: str, where: Where) -> Curve:
    draws, (low, high), flat = view.law(method), view.form.ranges["budget"], "a" in view.form.absent
    least = max(low / _LAW_REACH, 1) if view.unit == "frames" else low / _LAW_REACH
    most = 1 if view.unit == "fraction" else high * _LAW_REACH
    budgets = np.array([low]) if flat else np.geomspace(least, most, _LAW_POINTS)
    if why := where.obstacle(view.form) or ("" if draws.estimable else draws.note):
        return Curve.missing(view, method, where, why, budgets)
    at = places(view, where)

    def exact(budget: float | Array) -> Value:
        if flat and view.form.outside("budget", budget).any():
            return Value.missing()
        return draws.of(lambda laws: np.mean([law.accuracy(laws, budget, *place) for place in at], axis=0))

    return Curve(view, method, where, budgets, exact(budgets), remarks(draws.note), exact=exact)
