"""Which fits, rows and methods a question is put to."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import pandas as pd

from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import METHODS, most_trusted
from bayeslaw.design.regressions import Floor
from bayeslaw.design.splitting import describing, texts
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View

TRUSTED = "trusted"


@dataclass(frozen=True)
class Group:
    """Views that a question takes together, and the benchmark or subgroup that they lie in."""

    labels: dict[str, str]
    views: list[View]

    def through(self, lens: dict[str, Any]) -> "Group":
        return Group(self.labels, [view.through(**lens) for view in self.views])


def named(study: Fitted, configs: Names | None) -> list[Fit]:
    """The fits of these names. In a study that is split, a name without its labels stands for every part."""
    if configs is None:
        return list(study.fits.values())
    return [fit for name in arguments.names(configs, "config") for fit in _parts(study, name)]


def _parts(study: Fitted, name: str) -> list[Fit]:
    if name in study.fits:
        return [study[name]]
    bare = [study.splits, *([column] for column in study.splits)]
    found = [
        study[config] for config in study if any(study.name_without(config, some) == name for some in bare)
    ]
    return found or [study[name]]


def each(study: Fitted, configs: Names | None, by: str | None) -> list[Group]:
    """A group for every configuration, or for every subgroup of each."""
    groups = [Group(study.labels[fit.config], [View.of(fit)]) for fit in named(study, configs)]
    return divided(study, groups, by, least=1)


def together(study: Fitted, configs: Sequence[str] | None, by: str | None) -> list[Group]:
    """The configurations side by side, within each benchmark and subgroup that at least two of them have."""
    fits = named(study, configs)
    if len(fits) < 2:
        raise NotEstimableError(f"this needs two configurations, and there is only {fits[0].config}")
    labels = [study.labels[fit.config] for fit in fits]
    if configs is not None and set(configs) <= set(study.fits):
        common = {
            column: value
            for column, value in labels[0].items()
            if all(own[column] == value for own in labels)
        }
        return divided(study, [Group(common, [View.of(fit) for fit in fits])], by, least=2)
    found: dict[tuple[str, ...], Group] = {}
    for fit, own in zip(fits, labels, strict=True):
        found.setdefault(tuple(own.values()), Group(own, [])).views.append(View.of(fit))
    groups = [group for _, group in sorted(found.items()) if len(group.views) > 1]
    if not groups:
        raise NotEstimableError(
            f"no two of {wording.listing([fit.config for fit in fits])} share a {' and '.join(study.splits)}"
        )
    return divided(study, groups, by, least=2)


def divided(study: Fitted, groups: list[Group], by: str | None, least: int) -> list[Group]:
    """Each group split by a column's values, where at least `least` of its views have the value."""
    if by is None or (column := describing(study.results.table, by, "by")) in study.splits:
        return groups
    found = []
    for group in groups:
        values = [texts(view.answers, column).to_numpy() for view in group.views]
        for value in sorted(set().union(*values)):
            views = [
                view.through(own == value)
                for view, own in zip(group.views, values, strict=True)
                if value in own
            ]
            if len(views) >= least:
                found.append(Group(group.labels | {column: value}, views))
    if not found:
        raise InputError(f"by is {by!r}, but these configurations have no value of it in common")
    return found


def lens(table: pd.DataFrame, adjust: Names | None, floor: Floor | None) -> dict[str, Any]:
    """The changes to a view's lens that `adjust=` and `floor=` ask for."""
    columns = [] if adjust is None else arguments.names(adjust, "adjust")
    if floor is not None and floor != "chance" and not (isinstance(floor, Real) and 0 <= float(floor) < 1):
        raise InputError(f'floor is {floor!r}; it takes an accuracy such as 0.25, or "chance"')
    adjusted = tuple(dict.fromkeys(describing(table, name, "adjust") for name in columns))
    return {"adjust": adjusted, "floor": floor or 0.0}


def methods(views: Sequence[View], method: Names | None, *, law: bool = False) -> list[str]:
    """The methods that were asked for: by default all that were run."""
    run = views[0].methods
    if method is None:
        return [name for name in run if law or name != "posterior"]
    asked = [arguments.choice(name, "method", (*run, TRUSTED)) for name in arguments.names(method, "method")]
    return list(dict.fromkeys(_trusted(views) if name == TRUSTED else name for name in asked))


def _trusted(views: Sequence[View]) -> str:
    return min((most_trusted(view.fit.laws) for view in views), key=METHODS.index)


def distances(study: Fitted, distance: Numbers | None) -> list[float]:
    """Where α is compared: by default at the data's median."""
    return [study.distance] if distance is None else arguments.positive(distance, "distance")
