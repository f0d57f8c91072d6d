"""Which fits, rows, distances and methods a question is put to."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import METHODS, most_trusted
from bayeslaw.core.key import BENCHMARK, Labels
from bayeslaw.core.law import QUANTITIES
from bayeslaw.design.regressions import Floor
from bayeslaw.design.splitting import describing
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View

TRUSTED = "trusted"


@dataclass(frozen=True)
class Group:
    """Views that a question takes together, and the benchmark or subgroup that they lie in."""

    labels: Labels
    views: list[View]

    def through(self, options: dict[str, Any]) -> "Group":
        return Group(self.labels, [view.through(**options) for view in self.views])


def named(study: Fitted, configs: Names | None) -> list[Fit]:
    """The fits of these names. In a study that is split, a name without its labels stands for every part."""
    if configs is None:
        return list(study.fits.values())
    return [fit for name in arguments.names(configs, "config") for fit in _parts(study, name)]


def views(study: Fitted, configs: Names | None) -> list[View]:
    return [View.of(fit) for fit in named(study, configs)]


def _parts(study: Fitted, name: str) -> list[Fit]:
    if name in study.fits:
        return [study[name]]
    parts = [
        study[config]
        for config, key in study.keys.items()
        if name in (key.name, *(str(key.without(column)) for column in study.splits))
    ]
    return parts or [study[name]]  # which refuses the name


def each(study: Fitted, configs: Names | None, by: str | None) -> list[Group]:
    """A group for every configuration, or for every subgroup of each."""
    groups = [Group(study.labels(view.config), [view]) for view in views(study, configs)]
    return divided(study, groups, by, least=1)


def together(study: Fitted, configs: Names | None, by: str | None, least: int = 2) -> list[Group]:
    """The configurations side by side, within each benchmark and subgroup that `least` of them have."""
    fits = named(study, configs)
    if len(fits) < least:
        raise NotEstimableError(f"this needs two configurations, and there is only {fits[0].config}")
    labels = [study.labels(fit.config) for fit in fits]
    if study.splits and configs is not None and set(configs) <= set(study.fits):  # named in full, to cross
        labels = [tuple(label for label in labels[0] if all(label in other for other in labels))] * len(fits)
    groups = [
        Group(common, [View.of(fit) for fit, has in zip(fits, labels, strict=True) if has == common])
        for common in sorted(set(labels))
        if labels.count(common) >= least
    ]
    if not groups:
        names, columns = wording.some([fit.config for fit in fits]), " and ".join(dict(labels[0]))
        raise NotEstimableError(f"no two of {names} share a {columns}")
    return divided(study, groups, by, least)


def divided(study: Fitted, groups: list[Group], by: str | None, least: int) -> list[Group]:
    """Each group split by a column's values, where at least `least` of its views have the value."""
    if by is None or (column := describing(study.results.table, by, "by")) in dict(groups[0].labels):
        return groups
    parts = []
    for group in groups:
        subgroups = [view.subgroups(column) for view in group.views]
        for value in sorted(set().union(*subgroups)):
            if len(views := [by_value[value] for by_value in subgroups if value in by_value]) >= least:
                parts.append(Group((*group.labels, (column, value)), views))
    if not parts:
        raise InputError(f"by is {by!r}, but these configurations have no value of it in common")
    return parts


def lens(table: pd.DataFrame, adjust: Names | None, floor: Floor | None) -> dict[str, Any]:
    """The options for a view's law that `adjust=` and `floor=` ask for."""
    columns = [] if adjust is None else arguments.names(adjust, "adjust")
    if floor and floor != "chance":
        arguments.share(floor, "floor", 'an accuracy such as 0.25, or "chance"')
    adjusted = tuple(dict.fromkeys(describing(table, name, "adjust") for name in columns))
    return {"adjust": adjusted, "floor": floor or 0.0}


def at_a_budget(
    budget: Numbers | None, frames: Numbers | None, of: str, adjust: Names | None, floor: Floor | None
) -> bool:
    """Whether a question is about accuracy, and not about the law."""
    if budget is None and frames is None:
        return False
    if arguments.choice(of, "of", QUANTITIES) != "alpha" or adjust is not None or floor is not None:
        raise InputError("frames= and budget= compare accuracy, which takes no of=, adjust= or floor=")
    return True


def budgets(views: Sequence[View], budget: Numbers | None, frames: Numbers | None) -> tuple[str, list[float]]:
    """The commonest of the views' units that the budgets asked for can be in, and those budgets."""
    refusals, configs = [], {view.unit: view.config for view in reversed(views)}
    for unit, _ in Counter(view.unit for view in views).most_common():
        try:
            return unit, arguments.budgets(budget, frames, configs[unit], unit)
        except InputError as refusal:
            refusals.append(refusal)
    raise refusals[0]


def trusted(views: Iterable[View]) -> str:
    """The most trusted method that serves all of them."""
    return min((most_trusted(view.fit.laws) for view in views), key=METHODS.index)


def methods(views: Sequence[View], method: Names | None) -> list[str]:
    """The law's methods that were asked for: by default all that were run, the trusted one first."""
    run = views[0].methods
    asked = [TRUSTED, *reversed(run)] if method is None else arguments.names(method, "method")
    asked = [arguments.choice(name, "method", (*run, TRUSTED)) for name in asked]
    return list(dict.fromkeys(trusted(views) if name == TRUSTED else name for name in asked))


def distances(
    study: Fitted, group: Group, asked: Numbers | None, *, spread: bool = False
) -> dict[int, float]:
    """Where α is given: by default at the benchmark's median distance, or at a `spread` around it.

    The keys say which distances of different benchmarks are averaged.
    """
    if asked is not None:
        return dict(enumerate(arguments.positive(asked, "distances" if spread else "distance")))
    usual = study.distances_on(dict(group.labels).get(BENCHMARK))
    return {k: at for k, at in enumerate(usual, -(len(usual) // 2)) if spread or k == 0}
