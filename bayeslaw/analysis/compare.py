"""What a larger budget buys one configuration against another, on the rows that they share."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, product

import numpy as np
import pandas as pd

from bayeslaw.analysis import accuracy, answer, scope, shared
from bayeslaw.analysis.answer import Answer, Row
from bayeslaw.analysis.contrast import Subject, contrast, difference
from bayeslaw.analysis.doubts import cautions
from bayeslaw.analysis.quantities import NAMES, extrapolated, flat, obstacle, quantity, value_of
from bayeslaw.analysis.summary import taken
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import Value
from bayeslaw.design.regressions import Floor
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View


@dataclass(frozen=True)
class Asked:
    """Which of the law's quantities is compared, and how."""

    of: str
    distances: Sequence[float]
    method: Names | None = None
    rope: float | None = None
    note: str = ""

    @classmethod
    def checked(
        cls, study: Fitted, of: str, distance: Numbers | None, method: Names | None, rope: float | None = None
    ) -> "Asked":
        distances = scope.distances(study, distance)
        rope = None if rope is None else arguments.one(rope, "rope")
        if arguments.choice(of, "of", NAMES) == "alpha":
            return cls(of, distances, method, rope)
        return cls(
            of,
            [np.nan],
            method,
            rope,
            "" if distance is None else f"{wording.symbol(of)} is the same at every distance",
        )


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
) -> pd.DataFrame:
    groups, asked = scope.together(study, [a, b], by), Asked.checked(study, of, distance, method, rope)
    if budget is None and frames is None:
        if length is not None or source != "curve":
            raise InputError("length= and source= go with a comparison of accuracy, at frames= or budget=")
        lens = scope.lens(study.results.table, adjust, floor)
        # One subgroup that cannot be compared should not cost the others.
        laws = contrasts if len(groups) == 1 else contrasts_or_blanks
        return answer.table(study, groups, lambda group: laws(study, group.through(lens).views, asked), level)
    if of != "alpha" or adjust is not None or floor is not None:
        raise InputError("frames= and budget= compare accuracy, which takes no of=, adjust= or floor=")
    if asked.rope is not None and asked.rope >= 1:
        raise InputError(f"rope is {rope!r}; for accuracy it takes a fraction, such as 0.01 for one point")
    wheres = accuracy.wheres(groups, distance, length, source)

    def gaps(group: scope.Group) -> Iterator[Answer]:
        shared.same_unit(group.views)
        budgets = arguments.budgets(budget, frames, group.views[0].config, group.views[0].unit)
        if len(budgets) > 2:
            raise InputError(f"a comparison takes one budget, or one for each side, not {budgets}")
        return accuracy.gaps(study, group.views, [budgets[0], budgets[-1]], wheres, method, asked.rope)

    return answer.table(study, groups, gaps, level)


def pairs(
    study: Fitted,
    distance: Numbers | None = None,
    *,
    configs: Sequence[str] | None = None,
    of: str = "alpha",
    adjust: Names | None = None,
    floor: Floor | None = None,
    rope: float | None = None,
    simultaneous: bool = False,
    by: str | None = None,
    method: Names | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    asked, lens = (
        Asked.checked(study, of, distance, method, rope),
        scope.lens(study.results.table, adjust, floor),
    )

    def answers(group: scope.Group) -> Iterator[Answer]:
        for pair in combinations(group.through(lens).views, 2):
            yield from contrasts_or_blanks(study, pair, asked)

    if len(scope.named(study, configs)) < 2:
        return pd.DataFrame(
            columns=[
                "a",
                "b",
                "method",
                "quantity",
                "of",
                "distance",
                "estimate",
                "lower",
                "upper",
                "p_greater",
                "paired",
                "note",
                "sentence",
            ]
        )
    return answer.table(study, scope.together(study, configs, by), answers, level, simultaneous)


def strategies(study: Fitted, model: str, distance: Numbers | None = None, **options: object) -> pd.DataFrame:
    own = [
        name
        for name, fit in study.fits.items()
        if fit.answers["model"].iloc[0] == model or name.startswith(f"{model}/")
    ]
    configs = list(dict.fromkeys(study.name_without(name, study.splits) for name in own))
    if len(configs) < 2:
        raise InputError(
            f"{model!r} has {len(configs)} strategies here; the study has: {', '.join(study.fits)}"
        )
    return pairs(study, distance, configs=configs, **options)  # type: ignore[arg-type]


def contrasts(study: Fitted, views: Sequence[View], asked: Asked) -> list[Answer]:
    """The ratio and gap of two configurations, at each distance and by each method."""
    common, found = shared.for_laws(views), []
    for blank in _blanks(views, asked, ""):
        method, distance = blank.place["method"], blank.place["distance"]
        details = {
            "extrapolated": any(extrapolated(v.form, asked.of, distance) for v in common.views),
            "paired": common.paired,
        }
        reasons = [
            f"{view.config}: {why}" for view in common.views if (why := obstacle(view, method, asked.of))
        ]
        if reasons:
            found.append(replace(blank, details=details, note=f"on the rows that they share, {reasons[0]}"))
            continue
        value = Value.stack(
            common.coupled([value_of(view, method, asked.of, distance) for view in common.views])
        )
        notes = [f"{view.config}: {note}" for view in common.views if (note := view.law(method).note)]
        notes += [flat(view.form, asked.of, distance) for view in common.views]
        found.append(
            replace(
                blank,
                value=value,
                degrees=min(view.sample.effective_videos for view in common.views) - 1,
                details=details,
                basis=f"{common.basis}{taken(common.views[0])}",
                note=wording.notes(*notes, common.note, asked.note),
                cautions=(
                    *_decided_by_one_budget(common.views, value, asked.of, distance),
                    *cautions(study, common.views, asked.of, method),
                ),
            )
        )
    return found


def contrasts_or_blanks(study: Fitted, views: Sequence[View], asked: Asked) -> list[Answer]:
    try:
        return contrasts(study, views, asked)
    except NotEstimableError as error:
        return _blanks(views, asked, str(error))


def _blanks(views: Sequence[View], asked: Asked, why: str) -> list[Answer]:
    return [
        Answer(
            (views[0].config, views[1].config),
            {"method": method, "quantity": "", "of": asked.of, "distance": distance},
            Value.missing(2),
            partial(_rows, rope=asked.rope),
            {"extrapolated": False, "paired": False},
            note=why,
            unit=views[0].unit,
            claim=difference,
        )
        for distance, method in product(asked.distances, scope.methods(views, asked.method, law=True))
    ]


def _decided_by_one_budget(views: Sequence[View], pair: Value, of: str, distance: float) -> list[str]:
    """A caution if a clear gap changes its sign when one budget is left out."""
    gap, read = difference(pair), quantity(of, distance)
    if not abs(2 * gap.p_positive - 1) > 0.95:
        return []
    first, second = (view.without_each_budget for view in views)
    flips = [
        at
        for (at, a), b in zip(first.items(), second.values(), strict=False)
        if read(a - b) * gap.estimate < 0
    ]
    without = " or ".join(wording.budgets([budget], views[0].unit) for budget in flips)
    return [f"the gap changes sign without the runs at {without}"] if flips else []


def _rows(found: Answer, level: float, rope: float | None) -> list[Row]:
    a, b = found.names
    where = wording.at_distance(found.place["distance"])
    if found.details["extrapolated"]:
        where += " (extrapolated)"
    subject = Subject(a, b, found.place["of"], where, wording.noun(found.unit))
    rows = contrast(found.value, level, subject, rope, found.stretch)
    if found.value.known:
        return rows
    return [row | {"sentence": f"{a} and {b} were not compared: {found.note}"} for row in rows]
