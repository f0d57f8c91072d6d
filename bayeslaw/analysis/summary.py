"""The law's coefficients and α(D), and the draws behind them."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from bayeslaw.analysis import answer, scope
from bayeslaw.analysis.answer import Answer
from bayeslaw.analysis.curve import Curve
from bayeslaw.analysis.reading_off import Curves
from bayeslaw.analysis.result import Result, question
from bayeslaw.core import arguments, law
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import CLUSTERED, Value
from bayeslaw.core.law import TERMS, Array
from bayeslaw.core.notes import remarks
from bayeslaw.design.regressions import Floor
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fitted import Fitted

if TYPE_CHECKING:
    import xarray as xr

_PER = {"tenfold": 1.0, "doubling": law.PER_DOUBLING}


@question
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
) -> list[Result]:
    """The paper's law: c, a, β, e, δ, and α at some distances.

    Args:
        distances: Where to give α; by default, a low, the median and a high distance of the benchmark.
        per: "doubling" gives a, e and α for twice the budget, and not ten times.
        config: One configuration or several; by default, all.
        level, adjust, floor, by, method: See `Study`.

    Returns:
        A row per configuration, method, `quantity` and distance. What is not estimable is NaN, with the
        reason in `note`.

    Example:
        >>> study.summary(100, config="A", method="trusted")["quantity"].tolist()
        ['c', 'a', 'beta', 'e', 'delta', 'alpha']
    """
    factor, lens = _PER[arguments.choice(per, "per", _PER)], scope.lens(study.results.table, adjust, floor)

    def answers(group: scope.Group) -> Iterator[Answer]:
        (view,) = group.through(lens).views
        alphas = [("alpha", *at) for at in scope.distances(study, group, distances, spread=True).items()]
        for name in scope.methods([view], method):
            for quantity, slot, distance in [(term, 0, np.nan) for term in TERMS] + alphas:
                why, scale = view.obstacle(name, quantity), factor if quantity in ("a", "e", "alpha") else 1
                beyond = not why and view.form.extrapolates(quantity, distance)
                yield Answer(
                    [view],
                    quantity,
                    {"method": name, "quantity": quantity, "distance": distance},
                    view.value(name, quantity, distance).map(partial(np.multiply, scale)),
                    lambda term, level: [term.value.row(level)],
                    # The empty `note` holds its place among the columns of estimates.csv.
                    {"extrapolated": beyond, "note": "", "law": f"{view.form.describe()}{view.taken}"},
                    notes=remarks(why)
                    or remarks(view.law(name).note, view.form.flatness(quantity, distance)),
                    slot=slot,
                )

    return answer.ask(study, scope.each(study, config, by), answers, level)


def draws(
    study: Fitted,
    distance: Numbers | None = None,
    *,
    budget: Numbers | None = None,
    frames: Numbers | None = None,
    adjust: Names | None = None,
    floor: Floor | None = None,
    method: str = scope.TRUSTED,
) -> xr.Dataset:
    """The draws behind `summary` or `accuracy`, paired across configurations, for your own quantities.

    For α, each configuration is on its own budgets, whereas `compare` keeps those that both sides have.

    Args:
        distance: For α, by default the data's median. A list adds a `distance` dimension.
        budget, frames: Give `accuracy` at this budget, in place of the law. A list adds a `budget` dimension.
        adjust, floor, method: See `Study`.

    Returns:
        `alpha` and the coefficients, or `accuracy`, by config, chain and draw. What is not estimable is NaN.
        There is one chain, unless the method is "posterior", whose chains are the sampler's.

    Example:
        >>> study.draws(distance=500)["alpha"].dims
        ('config', 'chain', 'draw')
    """
    import xarray as xr

    lens = scope.lens(study.results.table, adjust, floor)
    views, chains = [view.through(**lens) for view in scope.views(study, None)], 1
    if scope.at_a_budget(budget, frames, "alpha", adjust, floor):
        unit, points = scope.budgets(views, budget, frames)
        where, *others = Curves(study, distance, method).wheres
        if others:
            raise InputError(f"distance is {distance!r}; with a budget it takes one positive number")
        axis, asked, method = "budget", frames if budget is None else budget, CLUSTERED
        curves = [Curve.of(study, view, where, unit=unit) for view in views]
        values = {"accuracy": [[curve.at(at) for at in points] for curve in curves]}
        why = "none was run around that budget"
    else:
        able = [view for view in views if len(view.law(scope.trusted([view])).values)]
        axis, asked, (method,) = "distance", distance, scope.methods(able or views, [method or scope.TRUSTED])
        points = [study.distance] if distance is None else arguments.positive(distance, "distance")
        values = {"alpha": [[view.value(method, "alpha", at) for at in points] for view in views]}
        for term in (term for term in TERMS if any(term in view.form.terms for view in views)):
            values[term] = [[view.value(method, term)] for view in views]
        chains, why = max(view.law(method).chains for view in views), views[0].law(method).note
    count = max(len(value.draws) for rows in values.values() for row in rows for value in row)
    if not count:
        raise NotEstimableError(f"{method} has no draws for any configuration: {why}")

    def shaped(value: Value) -> Array:
        return (value.draws if len(value.draws) else np.full(count, np.nan)).reshape(chains, -1)

    variables, dims = {}, ["config", "chain", "draw"]
    for name, rows in values.items():
        array = np.array([np.stack(list(map(shaped, row)), axis=-1) for row in rows])
        variables[name] = (dims, array[..., 0]) if name in TERMS else ([*dims, axis], array)
    coords = {"config": study.configs, "chain": range(chains), "draw": range(count // chains), axis: points}
    dataset = xr.Dataset(variables, coords, {"method": method, "simulated": int(study.results.simulated)})
    return dataset if np.ndim(asked) else dataset.squeeze(axis)  # type: ignore[arg-type]
