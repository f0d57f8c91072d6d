"""Weighted least squares on cell logits, with the cell and video bootstraps."""

import numpy as np

from bayeslaw.core.draws import Draws
from bayeslaw.core.law import Array
from bayeslaw.core.resampling import RESAMPLES, bootstrap
from bayeslaw.least_squares.cells import MIN_ANSWERS, Cells


def solve(x: Array, y: Array, weights: Array) -> Array:
    """Coefficients for each row of weights, NaN where the cells that have weight cannot fix them."""
    weighted = (x * weights[..., None]).swapaxes(-1, -2)
    gram = weighted @ x
    spectrum = np.linalg.eigvalsh(gram)
    singular = spectrum[:, 0] <= 1e-11 * spectrum[:, -1]
    gram[singular] = np.eye(x.shape[-1])
    coefficients = np.linalg.solve(gram, weighted @ y[..., None])[..., 0]
    coefficients[singular] = np.nan
    return coefficients


def point_estimate(cells: Cells) -> Array:
    """The paper's five coefficients."""
    return _to_law(cells, solve(*cells.regression(cells.totals())))[0]


def estimate(cells: Cells, seed: int) -> dict[str, Draws]:
    """The paper's estimate, with each of its two bootstraps."""
    sample, point = cells.sample, point_estimate(cells)
    if sample.unfit or np.isnan(point).any():
        why = sample.unfit or f"not estimable: too few cells have {MIN_ANSWERS} answers or more"
        return dict.fromkeys(["wls-cell", "wls-video"], Draws(note=why))
    x, y, weights = cells.regression(cells.totals())
    used = weights[0] > 0
    small = cells.table().query("not used")["answers"]
    note = f"{len(small)} small cells ({small.sum()} answers) left out" if len(small) else ""
    by_cell = solve(x[:, used], y[:, used], weights[:, used] * bootstrap(used.sum(), seed))
    found = {"wls-cell": _checked(point, _to_law(cells, by_cell), note)}
    if sample.unclustered:
        why = sample.unclustered.replace("not estimable", "no interval")
        return found | {"wls-video": Draws(point=point, note=why)}
    totals = bootstrap(len(sample.videos), seed) @ cells.totals(by_video=True)
    return found | {"wls-video": _checked(point, _to_law(cells, solve(*cells.regression(totals))), note)}


def _to_law(cells: Cells, centred: Array) -> Array:
    return centred @ cells.sample.to_law[: centred.shape[1]]


def _checked(point: Array, values: Array, note: str) -> Draws:
    failed = int(np.isnan(values).any(axis=1).sum())
    if failed == RESAMPLES or np.nanstd(values, axis=0).max() < 1e-9:
        return Draws(point=point, note="no interval: every resample that can be fitted gives the same law")
    # A few failures barely move a percentile; many mean that the interval describes the lucky resamples.
    lost = f"{failed} of {RESAMPLES} resamples could not be fitted" if failed else ""
    return Draws(values, point, note="; ".join(filter(None, [note, lost])))
