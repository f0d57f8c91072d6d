"""One configuration against another: in what a larger budget buys, or in accuracy at a budget."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np

from bayeslaw.analysis import accuracy, answer, scope, shared
from bayeslaw.analysis.answer import Answer
from bayeslaw.analysis.contrast import contrast, difference
from bayeslaw.analysis.reading_off import Curves
from bayeslaw.analysis.result import Result, question, results
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import Value
from bayeslaw.core.law import QUANTITIES, quantity
from bayeslaw.core.notes import Note, remarks
from bayeslaw.design.regressions import Floor
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View


@dataclass(frozen=True)
class LawComparison:
    """Which of the law's quantities is compared, and how."""

    study: Fitted
    of: str
    distance: Numbers | None
    method: Names | None
    rope: float | None = None

    def __post_init__(self) -> None:
        arguments.choice(self.of, "of", QUANTITIES)
        arguments.optional(self.distance, "distance")
        if self.rope is not None:
            arguments.one(self.rope, "rope")

    def cases(self, group: scope.Group) -> Iterator[tuple[int, float, str]]:
        """Each slot, its distance and a method."""
        distances = scope.distances(self.study, group, self.distance) if self.of == "alpha" else {0: np.nan}
        for (slot, distance), method in product(distances.items(), scope.methods(group.views, self.method)):
            yield slot, distance, method

    def notes(self, views: Sequence[View], distance: float, method: str) -> tuple[Note, ...]:
        of_laws = [note for view in views for note in remarks(view.law(method).note, config=view.config)]
        unused = self.of != "alpha" and self.distance is not None
        same = f"{wording.symbol(self.of)} is the same at every distance" if unused else ""
        return (*of_laws, *remarks(*(view.form.flatness(self.of, distance) for view in views), same))

    def contrasts(self, group: scope.Group) -> Iterator[Answer]:
        """The ratio and gap of two configurations; NaN, with the reason, if they cannot be compared."""
        views, of_rows, refusal = group.views, tuple[Note, ...](), ""
        try:
            views, of_rows = shared.for_laws(self.study, views)
        except NotEstimableError as error:
            refusal = str(error)
        for slot, distance, method in self.cases(group):
            asked = {"method": method, "quantity": "", "of": self.of, "distance": distance}
            details = {"extrapolated": False, "paired": views[0].paired and not refusal, "budgets": ""}
            phrase = partial(contrast, rope=self.rope)
            unknown = Value.missing(2)
            blank = Answer(views, self.of, asked, unknown, phrase, details, slot=slot, tested=difference)
            obstacles = ((view.config, view.obstacle(method, self.of)) for view in views)
            reasons = (f"on the rows that they share, {config}: {why}" for config, why in obstacles if why)
            if why := refusal or next(reasons, ""):
                yield replace(blank, notes=remarks(why))
                continue
            value = Value.stack([view.value(method, self.of, distance) for view in views])
            fewer = any(view.law_budgets != views[0].law_budgets for view in group.views)
            details["extrapolated"] = any(view.form.extrapolates(self.of, distance) for view in views)
            yield replace(
                blank,
                value=value,
                details=details | {"budgets": views[0].law_budgets if fewer else ""},
                degrees=min(view.sample.effective_videos for view in views) - 1,
                basis=law_basis(views),
                notes=(
                    *self.notes(views, distance, method),
                    *of_rows,
                    *self._fragility(views, value, distance),
                ),
            )

    def _fragility(self, views: Sequence[View], pair: Value, distance: float) -> tuple[Note, ...]:
        """A caution if a clear gap changes its sign when one budget is left out."""
        gap, read = difference(pair), quantity(self.of, distance)
        if not abs(2 * gap.p_positive - 1) > 0.95:
            return ()
        first, second = (view.without_each_budget for view in views)
        without = zip(first, first.values(), second.values(), strict=False)
        flips = [at for at, a, b in without if read(a - b) * gap.estimate < 0]
        runs = " or ".join(wording.budgets([at], views[0].unit) for at in flips)
        return remarks(runs and f"the gap changes sign without the runs at {runs}", level="warn")


def law_basis(views: Sequence[View]) -> str:
    return f"{shared.questions(views)} at {views[0].law_budgets}{views[0].taken}"


def _gaps(
    curves: Curves, views: list[View], budget: Numbers | None, frames: Numbers | None, rope: float | None
) -> Callable[[scope.Group], Iterator[Answer]]:
    """Gaps in accuracy between any two of these views."""
    if rope is not None:
        arguments.share(rope, "rope", "a fraction of accuracy, such as 0.01 for one point")
    unit, budgets = scope.budgets(views, budget, frames)
    if len(budgets) > 2:
        raise InputError(f"a comparison takes one budget, or one for each side, not {budgets}")
    readouts = partial(accuracy.gap, [budgets[0], budgets[-1]], rope)
    return partial(curves.read, readouts=readouts, unit=unit)


@question
def compare(
    study: Fitted,
    a: str,
    b: str,
    distance: Numbers | None = None,
    *,
    of: str = "alpha",
    budget: Numbers | None = None,
    frames: Numbers | None = None,
    length: Numbers | None = None,
    source: str = "curve",
    adjust: Names | None = None,
    floor: Floor | None = None,
    rope: float | None = None,
    by: str | None = None,
    method: Names | None = None,
    level: float = 0.95,
) -> list[Result]:
    """The ratio and gap of α, on the questions and budgets that A and B share; or their gap in accuracy.

    Args:
        a, b: Two configurations.
        distance: For α, by default the data's median.
        of: "alpha", or a coefficient such as "e".
        budget, frames: Compare accuracy at this budget, or at one for each side, in place of α.
        length, source: For accuracy only. See `Study`.
        adjust, floor: For α and the coefficients only. See `Study`.
        rope: A gap too small to matter. Adds `p_equivalent`, the probability that the gap is smaller.
        by, method, level: See `Study`.

    Returns:
        A row per method and `quantity`, "ratio" and "gap"; or one for the "accuracy_gap", as a fraction.
        `p_greater` is the probability that A's is the greater. An unbounded side is infinite. `budgets`
        names the shared budgets if a side has others too.

    Example:
        >>> study.compare("A", "B", 100, method="trusted")["quantity"].tolist()
        ['ratio', 'gap']
    """
    groups = scope.together(study, [a, b], by)
    if scope.at_a_budget(budget, frames, of, adjust, floor):
        shared.same_unit(groups[0].views)
        curves = Curves(study, distance, method, length, source)
        return answer.ask(study, groups, _gaps(curves, groups[0].views, budget, frames, rope), level)
    if length is not None or source != "curve":
        raise InputError("length= and source= go with a comparison of accuracy, at frames= or budget=")
    asked = LawComparison(study, of, distance, method, rope)
    groups = [group.through(scope.lens(study.results.table, adjust, floor)) for group in groups]
    if len(groups) == 1:  # of several, one that cannot be compared should not cost the others
        shared.for_laws(study, groups[0].views)
    return answer.ask(study, groups, asked.contrasts, level)


@question
def pairs(
    study: Fitted,
    distance: Numbers | None = None,
    *,
    configs: Sequence[str] | None = None,
    of: str = "alpha",
    budget: float | None = None,
    frames: float | None = None,
    adjust: Names | None = None,
    floor: Floor | None = None,
    rope: float | None = None,
    simultaneous: bool = False,
    by: str | None = None,
    method: Names | None = None,
    level: float = 0.95,
) -> list[Result]:
    """`compare` for every pair of configurations.

    Args:
        configs: By default, all.
        simultaneous: Widens a method's intervals until all hold at once, with probability `level`.
        distance, of, budget, frames, adjust, floor, rope, by, method, level: As for `compare`.

    Returns:
        The rows of `compare`. A pair that cannot be compared has NaN, and the reason in `note`.

    Example:
        >>> study.pairs(frames=16, simultaneous=True)[["a", "b"]].values[0].tolist()
        ['A', 'B']
    """
    lens, views = scope.lens(study.results.table, adjust, floor), scope.views(study, configs)
    if scope.at_a_budget(budget, frames, of, adjust, floor):
        compared = _gaps(Curves(study, distance, method), views, budget, frames, rope)
    else:
        compared = LawComparison(study, of, distance, method, rope).contrasts
    if len({study.keys[view.config].name for view in views}) < 2 and not (configs or ())[1:]:
        return []
    groups = [
        scope.Group(group.labels, list(pair))
        for group in scope.together(study, configs, by)
        for pair in combinations(group.through(lens).views, 2)
    ]
    return answer.ask(study, groups, compared, level, joint=simultaneous)


@question
def strategies(study: Fitted, model: str, distance: Numbers | None = None, **options: Any) -> list[Result]:
    """`pairs` among one model's sampling strategies.

    Args:
        model: The name before the "/" in "model/strategy".
        distance, **options: As for `pairs`.

    Returns:
        The rows of `pairs`.

    Example:
        >>> two = bl.simulate({"M/random": bl.Logit(), "M/uniform": bl.Logit()}, "lvomnibench")
        >>> bl.wls(two.results).strategies("M")["b"].iloc[0]
        'M/uniform'
    """
    names = [key.name for key in study.keys.values() if key.name == model or key.name.startswith(f"{model}/")]
    if len(configs := list(dict.fromkeys(names))) < 2:
        known = ", ".join(study.fits)
        raise InputError(f"{model!r} has {len(configs)} strategies here; the study has: {known}")
    return results(pairs, study, distance, configs=configs, **options)
