"""Which configurations, method and distances a figure or table shows."""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, cast
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from bayeslaw.analysis import quantities
from bayeslaw.analysis.curve import Curve, Where
from bayeslaw.core import wording
from bayeslaw.core.arguments import Numbers, positive
from bayeslaw.core.draws import METHOD_NAMES, most_trusted
from bayeslaw.design.subgroups import label
from bayeslaw.errors import InputError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.view import View
from bayeslaw.study import Study

LEVEL = 0.95
Configs = str | Sequence[str] | None


def _remembered[F: Callable[..., Any]](function: F) -> F:
    """Cache for as long as the first argument, a study or a fit, lives."""
    known: WeakKeyDictionary[Any, dict[str, Any]] = WeakKeyDictionary()

    @wraps(function)
    def remembering(owner: Any, *arguments: Any) -> Any:
        own, key = known.setdefault(owner, {}), repr(arguments)
        if key not in own:
            own[key] = function(owner, *arguments)
        return own[key]

    return cast(F, remembering)


def fits(study: Study, configs: Configs = None) -> list[Fit]:
    names = study.configs if configs is None else [configs] if isinstance(configs, str) else list(configs)
    if not names:
        raise InputError(f"configs is empty; the study has: {', '.join(study.configs)}")
    return [study[name] for name in names]


def distances(study: Study, wanted: Numbers | None) -> list[float]:
    return study.distances if wanted is None else sorted(set(positive(wanted, "distances")))


def distance(study: Study, wanted: float | None) -> float:
    return study.distance if wanted is None else positive(wanted, "distance")[0]


def argument(value: float) -> float | None:
    """A distance as `Study`'s methods take it: they want None where the data has none."""
    return None if np.isnan(value) else value


def method(fit: Fit) -> str:
    """The most trusted method that has an interval. Without ids, only the cell bootstrap does."""
    return most_trusted(fit.laws)


def obstacle(fit: Fit, method: str, of: str) -> str:
    return quantities.obstacle(View.of(fit), method, of)


def preferred(table: pd.DataFrame, *keys: str) -> pd.DataFrame:
    """As `method`, for a table with a row per method: one row for each value of the keys."""
    worth = table["lower"].notna().astype(int) + table["estimate"].notna()
    groups = worth[::-1].groupby([table[key] for key in keys], dropna=False, sort=False)
    return table.loc[sorted(groups.idxmax())]


def intervals(methods: Sequence[str]) -> str:
    """Such as "95% intervals (hierarchical)"."""
    return f"{LEVEL:.0%} intervals ({' or '.join(METHOD_NAMES[name] for name in dict.fromkeys(methods))})"


def lacking(what: str, why: str) -> str:
    """Why a figure cannot be drawn, from one configuration's note."""
    return (
        f"no configuration has {what}: {why.removeprefix('not in the law: ').removeprefix('not estimable: ')}"
    )


def alpha_name(at: float) -> str:
    return "α" if np.isnan(at) else f"α({at:g} s)"


@_remembered
def observed(fit: Fit) -> pd.DataFrame:
    """Accuracy at each budget that was run, those set aside included: budget, estimate, lower, upper."""
    curve = Curve.of(View.of(fit), method(fit), Where())
    lower, upper = curve.heights.interval(LEVEL)
    return pd.DataFrame(
        {"budget": curve.budgets, "estimate": curve.heights.estimate, "lower": lower, "upper": upper}
    )


def gain(study: Study, config: str) -> dict[Any, Any]:
    """The gain in points from the least to the greatest budget; empty where there is one budget."""
    row = study.gain(config, method="trusted").to_dict("records")[0]
    return row if row["to"] > row["from"] else {}


@_remembered
def summary(study: Study, places: tuple[float, ...]) -> pd.DataFrame:
    return study.summary(None if np.isnan(places[0]) else places, LEVEL)


def pooled(cells: pd.DataFrame) -> pd.DataFrame:
    """The accuracy of some cells together, by budget."""
    sums = cells.assign(right=cells["accuracy"] * cells["answers"]).groupby(cells["budget"].round(9))
    return (sums["right"].sum() / sums["answers"].sum()).rename("estimate").reset_index()


def subgroups(study: Study) -> dict[str, list[str]]:
    """The sets of configurations that are compared with each other: all, or those of each subgroup."""
    if not study.by:
        return {"": study.configs}
    return {
        value: [name for name, fit in study.fits.items() if fit.answers[study.by].iloc[0] == value]
        for value in sorted(set(study.results.table[study.by]))
    }


def some(names: Sequence[str], most: int = 5) -> str:
    """A list in words that stays short."""
    rest = len(names) - most + 1
    return wording.listing(names if len(names) <= most else [*names[: most - 1], f"{rest} others"])


def strategies(study: Study) -> dict[str, list[Fit]]:
    """The fits of each model that was run with several sampling strategies."""
    groups: dict[str, list[Fit]] = {}
    for fit in study.fits.values():
        model = fit.answers["model"].iloc[0]
        groups.setdefault(label(model, fit.answers[study.by].iloc[0]) if study.by else model, []).append(fit)
    return {model: members for model, members in groups.items() if len(members) > 1}


@_remembered
def pairs(study: Study, at: float, configs: tuple[str, ...] = ()) -> pd.DataFrame:
    """The ratio and gap of every pair, by the most trusted method that has them."""
    return preferred(study.pairs(argument(at), configs=configs or None), "a", "b", "quantity")
