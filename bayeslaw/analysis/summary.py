"""The law's coefficients and α(D), by every method."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayeslaw.analysis import answer, scope
from bayeslaw.analysis.answer import Answer, Row
from bayeslaw.analysis.doubts import cautions
from bayeslaw.analysis.quantities import extrapolated, flat, obstacle, value_of
from bayeslaw.core import arguments, law, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import Value
from bayeslaw.core.key import BENCHMARK
from bayeslaw.core.law import TERMS
from bayeslaw.design.regressions import Floor, chance_is_known
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View

if TYPE_CHECKING:
    import xarray as xr

_PER = {"tenfold": 1.0, "doubling": law.PER_DOUBLING}
_CHAINS = 4  # the draws are independent, and ArviZ wants chains to compare


def summary(
    study: Fitted,
    distances: Numbers | None = None,
    level: float = 0.95,
    per: str = "tenfold",
    *,
    config: Names | None = None,
    adjust: Names | None = None,
    floor: Floor | None = None,
    by: str | None = None,
    method: Names | None = None,
) -> pd.DataFrame:
    factor, lens = _PER[arguments.choice(per, "per", _PER)], scope.lens(study.results.table, adjust, floor)
    places = study.distances if distances is None else arguments.positive(distances, "distances")
    wanted = [(term, np.nan) for term in TERMS] + [("alpha", distance) for distance in places]

    def answers(group: scope.Group) -> Iterator[Answer]:
        view = group.views[0].through(**lens)
        described = f"{view.form.describe()}{taken(view)}"
        for name in scope.methods([view], method, law=True):
            for quantity, distance in wanted:
                value, why = value_of(view, name, quantity, distance), obstacle(view, name, quantity)
                scale = factor if quantity in ("a", "e", "alpha") else 1
                yield Answer(
                    (view.config,),
                    {"method": name, "quantity": quantity, "distance": distance},
                    Value(value.estimate * scale, value.draws * scale),
                    interval,
                    {
                        "extrapolated": not why and extrapolated(view.form, quantity, distance),
                        "law": described,
                    },
                    note=why or wording.notes(view.law(name).note, flat(view.form, quantity, distance)),
                    cautions=() if why else cautions(study, [view], quantity, name),
                )

    table = answer.table(study, scope.each(study, config, by), answers, level)
    table.insert(
        list(table).index("law"), "note", table.pop("note")
    )  # estimates.csv keeps its order of columns
    return table


def interval(found: Answer, level: float) -> list[Row]:
    return [found.value.row(level)]


def taken(view: View) -> str:
    """How a view's law differs from the paper's, as words that follow a comma; "" for not at all."""
    words = ""
    if view.lens.adjust:
        words += f", adjusted for {wording.listing(view.lens.adjust)}"
    if view.lens.floor == "chance":
        words += (
            ", above chance" if chance_is_known(view.answers) else ", above chance (assuming four options)"
        )
    elif view.lens.floor:
        words += f", above a floor of {wording.percent(float(view.lens.floor))}"
    return words


def draws(
    study: Fitted,
    distance: Numbers | None = None,
    *,
    adjust: Names | None = None,
    floor: Floor | None = None,
    method: str | None = None,
) -> xr.Dataset:
    import xarray as xr

    lens, places = scope.lens(study.results.table, adjust, floor), scope.distances(study, distance)
    views = [View.of(fit).through(**lens) for fit in study.fits.values()]
    name = study.methods[-1] if method is None else arguments.choice(method, "method", study.methods)
    count = min((len(view.law(name).values) for view in views if len(view.law(name).values)), default=0)
    if not count:
        raise NotEstimableError(f"{name} has no draws for any configuration: {views[0].law(name).note}")
    count -= count % _CHAINS

    def of(quantity: str, at: float, view: View) -> law.Array:
        value = value_of(view, name, quantity, at)
        value = Value(value.estimate, value.draws[:count] if len(value.draws) else np.full(count, np.nan))
        if BENCHMARK in view.answers:
            value = answer.apart(value, view.answers[BENCHMARK].iloc[0], study.settings.seed)
        return value.draws.reshape(_CHAINS, -1)

    dims = ["config", "chain", "draw"]
    terms = [term for term in TERMS if any(term in view.form.terms for view in views)]
    found = xr.Dataset(
        {
            "alpha": (
                [*dims, "distance"],
                np.stack([list(map(partial(of, "alpha", at), views)) for at in places], axis=-1),
            )
        }
        | {term: (dims, np.array([of(term, np.nan, view) for view in views])) for term in terms},
        {
            "config": study.configs,
            "chain": range(_CHAINS),
            "draw": range(count // _CHAINS),
            "distance": places,
        },
        {"method": name, "simulated": int(study.results.simulated)},
    )
    return found if np.ndim(distance) else found.squeeze("distance")  # type: ignore[arg-type]
