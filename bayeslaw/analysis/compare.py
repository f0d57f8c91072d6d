"""What frames buy one configuration against another, on the rows that they share."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.analysis import summary
from bayeslaw.analysis.contrast import contrast
from bayeslaw.analysis.shared import Overlap, coupled, overlap
from bayeslaw.core import wording
from bayeslaw.core.draws import Value
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.runner import Fitter

COLUMNS = ["a", "b", "method", "quantity", "of", "distance", "estimate", "lower", "upper", "p_greater"]
COLUMNS += ["extrapolated", "paired", "sentence", "note"]


def compare(
    fitter: Fitter, fits: Sequence[Fit], of: str, distances: Sequence[float], level: float
) -> pd.DataFrame:
    """The ratio and gap of two configurations, by every method."""
    shared = overlap(fits)
    return pd.DataFrame(
        _rows(fitter.refit(fits, shared.samples), shared, of, distances, level), columns=COLUMNS
    )


def pairs(
    fitter: Fitter, fits: Sequence[Fit], of: str, distances: Sequence[float], level: float
) -> pd.DataFrame:
    """`compare` for every pair. A pair that cannot be compared has NaN and the reason."""
    plans: dict[tuple[int, int], Overlap | str] = {}
    everywhere, needed = None, 0
    for i, j in combinations(range(len(fits)), 2):
        try:
            plans[i, j] = plan = overlap([fits[i], fits[j]])
        except NotEstimableError as error:
            plans[i, j] = str(error)
            continue
        needed += plan.samples[0] is not fits[i].sample or plan.samples[1] is not fits[j].sample
    # When each run lacks a few rows of its own, every pair needs two refits; one common set needs one each.
    if needed > len(fits) and fitter.missing(_samples(plans)) > 2 * len(fits):
        with suppress(NotEstimableError):
            everywhere = overlap(fits)
    if everywhere and everywhere.paired:
        rows = f"{everywhere.rows}, common to all {len(fits)}"
        plans = {
            (i, j): Overlap([everywhere.samples[i], everywhere.samples[j]], True, rows) for i, j in plans
        }
    owners = [fits[k] for pair, plan in plans.items() if isinstance(plan, Overlap) for k in pair]
    refits, found = iter(fitter.refit(owners, _samples(plans))), []
    for (i, j), planned in plans.items():
        if isinstance(planned, Overlap):
            found += _rows([next(refits), next(refits)], planned, of, distances, level)
        else:
            places = _places([fits[i], fits[j]], of, distances)
            found += [row for place in places for row in _blank(place | {"paired": False}, planned)]
    return pd.DataFrame(found, columns=COLUMNS)


def _samples(plans: dict[Any, Overlap | str]) -> list:
    return [sample for plan in plans.values() if isinstance(plan, Overlap) for sample in plan.samples]


def values(fits: Sequence[Fit], method: str, of: str, distance: float, paired: bool) -> list[Value]:
    """One quantity of several fits, with draws that can be set against each other."""
    for fit in fits:
        if why := obstacle(fit, method, of):
            raise NotEstimableError(f"{fit.config}: {why}")
    found = [fit.laws[method].of(summary.quantity(of, distance)) for fit in fits]
    return coupled(found, paired, fits[0].settings.seed)


def obstacle(fit: Fit, method: str, of: str) -> str:
    """Why a fit has no value of this quantity, or ""."""
    return summary.absence(fit.form, of) or ("" if fit.laws[method].estimable else fit.laws[method].note)


def remarks(fits: Sequence[Fit], method: str) -> str:
    return wording.notes(*(f"{fit.config}: {note}" for fit in fits if (note := fit.laws[method].note)))


def _places(fits: Sequence[Fit], of: str, distances: Sequence[float]) -> list[dict[str, Any]]:
    summary.quantity(of)  # refuses an unknown name
    return [
        {"a": fits[0].config, "b": fits[1].config, "method": method, "of": of, "distance": distance}
        | {"extrapolated": any(summary.extrapolated(fit.form, of, distance) for fit in fits)}
        for distance in (distances if of == "alpha" else [np.nan])
        for method in fits[0].laws
    ]


def _blank(place: dict[str, Any], why: str) -> list[dict[str, Any]]:
    sentence = f"{place['a']} and {place['b']} were not compared. {why[0].upper()}{why[1:]}."
    return [place | {"quantity": name, "sentence": sentence, "note": why} for name in ("ratio", "gap")]


def _rows(
    fits: Sequence[Fit], shared: Overlap, of: str, distances: Sequence[float], level: float
) -> list[dict[str, Any]]:
    rows = []
    for place in _places(fits, of, distances):
        place["paired"] = shared.paired
        try:
            a, b = values(fits, place["method"], of, place["distance"], shared.paired)
        except NotEstimableError as error:
            rows += _blank(place, f"on the rows that they share, {error}")
            continue
        where = wording.at_distance(place["distance"]) + " (extrapolated)" * place["extrapolated"]
        note = remarks(fits, place["method"])
        for row in contrast(a, b, level, (place["a"], place["b"]), of, where):
            row["sentence"] += f". {level:.0%} interval, from {shared.rows}."
            rows.append(place | row | {"note": note})
    return rows
