"""The curve: accuracy at the budgets that were run, on one set of questions, joined by straight lines.

The paper's law can stand in for it, as a curve with many more budgets.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bayeslaw.analysis.quantities import value_of
from bayeslaw.core import law, wording
from bayeslaw.core.draws import Draws, Value
from bayeslaw.core.law import SAME, TERMS, Array, Form
from bayeslaw.core.resampling import fingerprint
from bayeslaw.core.streams import stream
from bayeslaw.design import regressions
from bayeslaw.design.grid import joining
from bayeslaw.errors import InputError
from bayeslaw.fits.view import View

SOURCES = ("curve", "law")
# In nine real sweeps, the law fitted without the top budget missed it by this much, in log-odds.
DRIFT_PER_DOUBLING = 0.2
_PLACES = 16  # the law is averaged over this many of the questions' distances and lengths
_LAW_REACH, _LAW_POINTS = 100, 41  # the law is searched this many times past the budgets that were run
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
            raise InputError(
                "the video's length stands in for the distance here, so give distance= or length=, not both"
            )
        both = float(np.nanmax([self.distance, self.length]))
        return replace(self, distance=both, length=both)

    def obstacle(self, form: Form) -> str:
        """Why the law cannot tell this place from any other, or ""."""
        if not np.isnan(self.on(form).distance) and "beta" in form.absent:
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


@dataclass(frozen=True, eq=False)
class Curve:
    """One method's draws of accuracy at some budgets. NaN, with the reason in `note`, where it has none."""

    view: View
    method: str
    where: Where
    budgets: Array
    heights: Value
    note: str = ""

    @classmethod
    def of(cls, view: View, method: str, where: Where, needed: Sequence[float] = ()) -> "Curve":
        """Any budget in `needed` that was run is on the curve, however few questions have it."""
        if where.source == "law":
            return _lawful(view, method, where)
        grid = view.grid(needed)
        if why := where.obstacle(view.form):
            return cls(view, method, where, grid.budgets, Value.missing(len(grid.budgets)), why)
        key = ("curve", where.stated, grid.thin)
        if key not in view.remembered:
            by_distance = partial(regressions.of_curve_by_distance, form=view.form)
            view.remembered[key] = (by_distance if where.stated else regressions.of_curve)(grid, view.answers)
        if (key, method) not in view.remembered:
            view.remembered[key, method] = view.draws(view.remembered[key], method)
        draws: Draws = view.remembered[key, method]
        if not draws.estimable:
            heights = Value.missing(len(grid.budgets))
        elif where.stated:
            shape, at = (len(grid.budgets), len(TERMS)), places(view, where)
            heights = draws.of(lambda laws: _averaged(laws.reshape(*laws.shape[:-1], *shape), 1, at))
        else:
            heights = draws.of(lambda accuracies: accuracies.clip(0, 1))
        return cls(view, method, where, grid.budgets, heights, wording.notes(draws.note, grid.note))

    def outside(self, budget: float) -> bool:
        """Whether a budget lies beyond those that the curve or the law rests on."""
        if self.where.source == "law":
            return bool(self.view.form.outside("budget", budget))
        return not self.budgets[0] / SAME <= budget <= self.budgets[-1] * SAME

    def source(self, budget: float) -> str:
        """Where an accuracy comes from. It is the "answers" if it can be counted in the table."""
        counted = not self.where.stated and np.isclose(self.budgets, budget, rtol=1e-6).any()
        return "answers" if counted and self.where.source == "curve" else self.where.source

    def at(self, budget: float) -> Value:
        """Accuracy at any budget. Past the curve's ends it continues along α, with honest doubt."""
        view = self.view
        if self.where.source == "law":
            if not self.heights.known or ("a" in view.form.absent and self.outside(budget)):
                return Value.missing()
            return view.law(self.method).of(lambda laws: _averaged(laws, budget, places(view, self.where)))
        nearest = self.along(np.array([budget]))[0]
        if not self.outside(budget):
            return nearest
        distance = 10 ** law.logs(places(view, self.where)[:, 0]).mean()
        both = Value.stack([nearest, value_of(view, self.method, "alpha", distance)])
        decades = np.log10(budget / np.clip(budget, self.budgets[0], self.budgets[-1]))
        rng = stream(view.fit.settings.seed, "drift", fingerprint(view.fit.sample.correct), int(decades > 0))
        drift = DRIFT_PER_DOUBLING * decades / law.PER_DOUBLING * rng.standard_normal(len(both.draws))
        logits = both.map(lambda v: law.logit(v[..., 0].clip(_EDGE, 1 - _EDGE)) + decades * v[..., 1])
        return Value(logits.estimate, logits.draws + drift).map(law.expit)

    def along(self, budgets: Array) -> Value:
        """The heights at budgets within the curve's range."""
        join = joining(self.budgets, budgets)
        return self.heights.map(lambda heights: heights @ join)

    def why_not(self, budget: float) -> str:
        """Why `at` has no value there."""
        absent = self.view.form.absent.get("a")
        if self.heights.known and absent:
            return (
                f"accuracy is known only at "
                f"{wording.budgets(self.view.grid().budgets, self.view.unit)}: {absent}"
            )
        return self.note or self.view.law(self.method).note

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
    found = np.where(np.isnan(targets + heights.sum(axis=-1)), np.nan, logs[0])
    for k, step in enumerate(np.diff(logs)):
        start, end = heights[..., k], heights[..., k + 1]
        share = np.minimum((targets - start) / np.maximum(end - start, 1e-300), 1)
        found = found + step * np.where(short, share, 0)
        short = short & (targets > end)
    return np.where(short, np.inf, found)


def places(view: View, where: Where) -> Array:
    """(D, T) pairs: the one asked for, by default at the median length, or a spread of the questions'."""
    rows, where = view.sample.rows, where.on(view.form)
    if not np.isnan(where.distance):
        return np.array(
            [[where.distance, rows["length"].median() if np.isnan(where.length) else where.length]]
        )
    logs = np.log(rows[["distance", "length"]].to_numpy())
    parts = np.array_split(logs[np.lexsort(logs.T[::-1])], min(_PLACES, len(rows)))
    found = np.exp([part.mean(axis=0) for part in parts])
    if not np.isnan(where.length):
        found[:, 1] = where.length
    return found


def _averaged(laws: Array, budget: float | Array, at: Array) -> Array:
    return sum(law.accuracy(laws, budget, *place) for place in at) / len(at)  # type: ignore[return-value]


def _lawful(view: View, method: str, where: Where) -> Curve:
    draws, (low, high) = view.law(method), view.form.ranges["budget"]
    least, most = low / _LAW_REACH, high * _LAW_REACH
    budgets = np.geomspace(
        max(least, 1) if view.unit == "frames" else least, 1 if view.unit == "fraction" else most, _LAW_POINTS
    )
    if "a" in view.form.absent:
        budgets = np.array([low])
    if why := where.obstacle(view.form) or ("" if draws.estimable else draws.note):
        return Curve(view, method, where, budgets, Value.missing(len(budgets)), why)
    heights = draws.of(lambda laws: _averaged(laws, budgets, places(view, where)))
    return Curve(view, method, where, budgets, heights, draws.note)
