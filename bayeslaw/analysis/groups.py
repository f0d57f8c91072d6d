"""Several configurations on one common set of rows: their ranks, and the trend across a family's sizes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.analysis import summary
from bayeslaw.analysis.compare import obstacle, remarks, values
from bayeslaw.analysis.shared import overlap
from bayeslaw.core import wording
from bayeslaw.core.draws import Value
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.runner import Fitter

_SIZE = re.compile(r"(?<![A-Za-z\d.])(\d+(?:\.\d+)?)([BM])(?![A-Za-z])", re.IGNORECASE)


@dataclass(frozen=True)
class _Group:
    """The fits that have the quantity, refitted on their common rows, and why the others do not."""

    fits: list[Fit]
    values: list[Value]
    rows: list[dict[str, Any]]
    left_out: list[dict[str, Any]]
    common: str


def _group(
    fitter: Fitter, fits: Sequence[Fit], method: str, of: str, distance: float, level: float
) -> _Group:
    left_out = [{"config": fit.config, "note": why} for fit in fits if (why := obstacle(fit, method, of))]
    able = [fit for fit in fits if not obstacle(fit, method, of)]
    if len(able) < 2:
        raise NotEstimableError(
            f"this needs two configurations with an estimate of {of}; there are {len(able)}"
        )
    shared = overlap(able)
    able = fitter.refit(able, shared.samples)
    found = values(able, method, of, distance, shared.paired)
    rows = [
        {"config": fit.config, "method": method, "quantity": of, "distance": distance, **value.row(level)}
        | {"extrapolated": summary.extrapolated(fit.form, of, distance), "note": remarks([fit], method)}
        for fit, value in zip(able, found, strict=True)
    ]
    return _Group(able, found, rows, left_out, shared.rows)


def ranks(
    fitter: Fitter, fits: Sequence[Fit], method: str, of: str, distance: float, level: float
) -> pd.DataFrame:
    """Each configuration's probability of each rank. Rank 1 has the greatest value; ties are shared."""
    group = _group(fitter, fits, method, of, distance, level)
    draws = np.column_stack([value.draws for value in group.values])
    draws = draws[~np.isnan(draws).any(axis=1)]
    if not len(draws):
        raise NotEstimableError(f"{method} has no draws to rank: {remarks(group.fits, method)}")
    places = np.arange(draws.shape[1])
    for row, own in zip(group.rows, draws.T, strict=True):
        above, tied = (
            (test(draws, own[:, None])).sum(axis=1, keepdims=True) for test in (np.greater, np.equal)
        )
        chances = (((places >= above) & (places < above + tied)) / tied).mean(axis=0)
        row |= {"mean_rank": chances @ (places + 1)} | {f"rank_{k + 1}": chances[k] for k in places}
        best = chances.argmax()
        row["sentence"] = (
            f"{row['config']} most probably ranks {best + 1} of {len(places)}{wording.at_distance(distance)} "
            f"(probability {chances[best]:.2f}), from {group.common}."
        )
    return pd.DataFrame(sorted(group.rows, key=lambda row: row["mean_rank"]) + group.left_out)


def sizes(configs: Sequence[str], family: str) -> dict[str, float]:
    """The configurations whose name holds `family`, with the size in billions that it gives, as in "-8B"."""
    found = {}
    for name in configs:
        if family.lower() in name.lower() and (match := _SIZE.search(name)):
            found[name] = float(match[1]) / (1000 if match[2] in "Mm" else 1)
    return found


def family(
    fitter: Fitter, fits: Mapping[Fit, float], method: str, of: str, distance: float, level: float
) -> pd.DataFrame:
    """A row per member, then the least-squares trend per tenfold size."""
    size = {fit.config: value for fit, value in fits.items()}
    if len(set(size.values())) < 2:
        raise InputError(f"a family needs two sizes, but this has {size or 'none'}; give {{name: size}}")
    group = _group(fitter, sorted(fits, key=fits.__getitem__), method, of, distance, level)
    logs = np.log10([size[fit.config] for fit in group.fits])
    if np.ptp(logs) == 0:
        raise NotEstimableError("only one size in the family has an estimate")
    weights = (logs - logs.mean()) / ((logs - logs.mean()) ** 2).sum()
    trend = Value(weights @ [v.estimate for v in group.values], weights @ [v.draws for v in group.values])
    row = trend.row(level)
    sentence = (
        f"Ten times the parameters change {'α' if of == 'alpha' else of}{wording.at_distance(distance)} by "
        f"{wording.number(row['estimate'])} ({wording.span(row['lower'], row['upper'])}) across these "
        f"{len(logs)} configurations, from {group.common}."
    )
    last = group.rows[0] | {"config": "trend", "quantity": "trend", **row, "note": ""}
    last |= {"p_greater": trend.p_positive, "sentence": sentence}
    table = pd.DataFrame([*group.rows, *group.left_out, last])
    table.insert(1, "size", table["config"].map(size))
    return table
