"""What figures, tables and the terminal ask of a study: by the most trusted method, and each thing once."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, cast

import numpy as np
import pandas as pd

from bayeslaw.analysis import compare, quantities, scope
from bayeslaw.analysis import subgroups as pooling
from bayeslaw.analysis import summary as laws
from bayeslaw.analysis.answer import MEAN
from bayeslaw.analysis.curve import Curve, Where
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import METHOD_NAMES, most_trusted
from bayeslaw.core.grouping import items
from bayeslaw.design.splitting import label
from bayeslaw.errors import InputError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import BENCHMARK, Fitted
from bayeslaw.fits.view import View

LEVEL = 0.95
Configs = Names | None


def remembered[F: Callable[..., Any]](function: F) -> F:
    """Keep the result with the study that is the first argument."""

    @wraps(function)
    def remembering(study: Fitted, *given: Any) -> Any:
        key = (function, repr(given))  # as text, since NaN stands for no distance and equals nothing
        if key not in study.remembered:
            study.remembered[key] = function(study, *given)
        return study.remembered[key]

    return cast(F, remembering)


def fits(study: Fitted, configs: Configs = None) -> list[Fit]:
    if configs is not None and not isinstance(configs, str) and not len(configs):
        raise InputError(f"configs is empty; the study has: {', '.join(study.configs)}")
    return scope.named(study, configs)


def distances(study: Fitted, wanted: Numbers | None) -> list[float]:
    return study.distances if wanted is None else sorted(set(arguments.positive(wanted, "distances")))


def distance(study: Fitted, wanted: float | None) -> float:
    return study.distance if wanted is None else arguments.one(wanted, "distance")


def argument(value: float) -> float | None:
    """A distance as the questions take it: they want None where the data has none."""
    return None if np.isnan(value) else value


def method(fit: Fit) -> str:
    """The most trusted method that has an interval. Without ids, only the cell bootstrap does."""
    return most_trusted(fit.laws)


def obstacle(fit: Fit, method: str, of: str) -> str:
    return quantities.obstacle(View.of(fit), method, of)


def intervals(methods: Sequence[str]) -> str:
    """Such as "95% intervals (hierarchical)"."""
    return f"{LEVEL:.0%} intervals ({' or '.join(METHOD_NAMES[name] for name in dict.fromkeys(methods))})"


def alpha_name(at: float) -> str:
    return "α" if np.isnan(at) else f"α({wording.amount(at, 4)} s)"


def spent(fits: Sequence[Fit] | Fitted) -> str:
    """What the budget counts, as in "ten times the frames"."""
    every = fits.fits.values() if isinstance(fits, Fitted) else fits
    nouns = {wording.noun(fit.form.unit) for fit in every}
    return nouns.pop() if len(nouns) == 1 else "budget"


def axis(study: Fitted) -> str:
    """What D stands for."""
    return "video length" if all(fit.form.distance_is_length for fit in study.fits.values()) else "distance"


def some(names: Sequence[str], most: int = 5) -> str:
    """A list in words that stays short."""
    rest = len(names) - most + 1
    return wording.listing(names if len(names) <= most else [*names[: most - 1], f"{rest} others"])


def with_means_named(table: pd.DataFrame) -> pd.DataFrame:
    """A question's table in which a mean over benchmarks is named like them, as "A [mean]"."""
    if BENCHMARK not in table:
        return table
    names = [column for column in ("config", "a", "b") if column in table]
    own = table[BENCHMARK] != MEAN
    return table.assign(**{key: table[key].where(own, table[key] + label("", MEAN)) for key in names})


@remembered
def parts(study: Fitted) -> dict[str, list[Fit]]:
    """The fits behind each name that a table can hold: a configuration's own, or those of a mean."""
    found = {name: [fit] for name, fit in study.fits.items()}
    if BENCHMARK in study.splits:
        for name, fit in study.fits.items():
            found.setdefault(label(study.name_without(name, [BENCHMARK]), MEAN), []).append(fit)
    return found


def disagree(row: dict) -> bool:
    """Whether this is a mean over benchmarks that disagree."""
    return row.get(BENCHMARK) == MEAN and bool(row["disagree"])


def bare(study: Fitted, config: str) -> str:
    """A configuration's name without its benchmark or subgroup."""
    return study.name_without(config, study.splits)


def side_by_side(study: Fitted, among: Sequence[Fit] | None = None) -> dict[str, list[Fit]]:
    """The fits of each benchmark and subgroup, under its name; or all of them, under ""."""
    found: dict[str, list[Fit]] = {}
    for fit in study.fits.values() if among is None else among:
        found.setdefault(", ".join(study.labels[fit.config].values()), []).append(fit)
    return dict(sorted(found.items()))


def strategies(study: Fitted) -> dict[str, list[Fit]]:
    """The fits of each model that was run with several sampling strategies."""
    groups: dict[str, list[Fit]] = {}
    for name, fit in study.fits.items():
        labels = name.removeprefix(bare(study, name))
        groups.setdefault(fit.answers["model"].iloc[0] + labels, []).append(fit)
    return {model: members for model, members in groups.items() if len(members) > 1}


def curve(fit: Fit, where: Where) -> Curve:
    return Curve.of(View.of(fit), method(fit), where)


@remembered
def blind(study: Fitted) -> dict[str, float]:
    """The accuracy of each run that saw no video. Questions weigh equally, as they do on the curve."""
    found = {}
    for name, rows in study.results.blind.groupby("config", sort=False):
        sums = rows[["correct", "trials"]].groupby(items(rows) if rows["video"].iloc[0] else rows["video"])
        found[str(name)] = float((sums.sum()["correct"] / sums.sum()["trials"]).mean())
    return found


@remembered
def summary(study: Fitted, places: tuple[float, ...], method: str | None = scope.TRUSTED) -> pd.DataFrame:
    wanted = None if np.isnan(places[0]) else places
    return with_means_named(laws.summary(study, wanted, LEVEL, method=method))


def alphas(study: Fitted, at: float) -> pd.DataFrame:
    """A row for each configuration and each mean."""
    table = summary(study, (at,))
    return table[table["quantity"] == "alpha"]


@remembered
def pairs(study: Fitted, at: float, configs: tuple[str, ...], simultaneous: bool) -> pd.DataFrame:
    """The ratio and gap of every pair of these configurations, or for none named, of all."""
    found = compare.pairs(
        study, argument(at), configs=configs or None, simultaneous=simultaneous, method=scope.TRUSTED
    )
    return with_means_named(found)


@remembered
def subgroups(study: Fitted, column: str, distance: float | None) -> pd.DataFrame:
    """Each configuration's rows, with its `name` outside of the subgroup, and the `subgroup`."""
    table = pooling.subgroups(study, column, distance=distance)
    table = table[table[BENCHMARK] != MEAN] if BENCHMARK in study.splits else table
    own = f"by_{column}" if f"by_{column}" in table else column  # as for a column named like one of ours
    names = [study.name_without(name, [column]) for name in table["config"]]
    return table.assign(name=names, subgroup=table[own])
