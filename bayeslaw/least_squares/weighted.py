"""Weighted least squares on cell logits, with the cell and video bootstraps."""

import numpy as np

from bayeslaw.core.draws import Draws
from bayeslaw.core.law import Array
from bayeslaw.core.resampling import RESAMPLES, bootstrap, resampled_sums
from bayeslaw.core.wording import notes
from bayeslaw.least_squares.cells import CLIP, MIN_ANSWERS, Cells

_NOTABLE = 5  # failed resamples: a fifth of those beyond one bound of a 95% interval
_SPARE_CELLS = 2  # beyond one a term: with fewer, the resamples are a handful of exact fits


def solve(x: Array, y: Array, weights: Array) -> Array:
    """Coefficients for each row of weights, NaN where the cells that have weight cannot fix them."""
    weighted = (x * weights[..., None]).swapaxes(-1, -2)
    return solved(weighted @ x, (weighted @ y[..., None])[..., 0])


def solved(gram: Array, right: Array) -> Array:
    """The solution of each system, NaN where it is singular."""
    spectrum = np.linalg.eigvalsh(gram)
    singular = spectrum[:, 0] <= 1e-11 * spectrum[:, -1]
    gram[singular] = np.eye(gram.shape[-1])
    coefficients = np.linalg.solve(gram, right[..., None])[..., 0]
    coefficients[singular] = np.nan
    return coefficients


def estimate(cells: Cells, seed: int, method: str) -> Draws:
    """The paper's estimate, with one of its two bootstraps."""
    sample, totals = cells.sample, cells.totals()
    x, y, weights = cells.regression(totals)
    point, used = _to_law(cells, solve(x, y, weights))[0], weights[0] > 0
    if sample.unfit or np.isnan(point).any():
        why = sample.unfit or f"too few cells have {MIN_ANSWERS} answers or more"
        return Draws(note=f"not estimable: {why}")
    note = _remarks(totals[0, 0], totals[1, 0], used)
    if method == "wls-video":
        if sample.unclustered:
            return Draws(point=point, note=notes(note, f"no interval: {sample.unclustered}"))
        resampled = cells.regression(
            np.array([resampled_sums(own, seed) for own in cells.totals(by_video=True)])
        )
    elif used.sum() < x.shape[-1] + _SPARE_CELLS:
        why = f"no interval: {used.sum()} cells are too few to resample for {x.shape[-1]} terms"
        return Draws(point=point, note=notes(note, why))
    else:
        resampled = x[:, used], y[:, used], weights[:, used] * bootstrap(used.sum(), seed)
    return checked(point, _to_law(cells, solve(*resampled)), note)


def _remarks(answers: Array, correct: Array, used: Array) -> str:
    """Which cells were left out, and which the clip changed."""
    found = []
    if not used.all():
        found.append(f"{(~used).sum()} small cells ({answers[~used].sum():.0f} answers) left out")
    if clipped := (np.abs(correct / answers - 0.5)[used] > 0.5 - CLIP + 1e-9).sum():
        found.append(
            f"in {clipped} of {used.sum()} cells, accuracy was clipped to {CLIP:.0%} or {1 - CLIP:.0%}, "
            "which pulls the slopes toward zero"
        )
    return notes(*found)


def _to_law(cells: Cells, centred: Array) -> Array:
    return centred @ cells.sample.to_law[: centred.shape[1]]


def checked(point: Array, values: Array, note: str) -> Draws:
    """A bootstrap's draws, with its failed resamples counted."""
    failed = int(np.isnan(values).any(axis=1).sum())
    if failed == RESAMPLES or np.nanstd(values, axis=0).max() < 1e-9:
        return Draws(
            point=point, note=notes(note, "no interval: every resample that can be fitted gives the same")
        )
    # A few failures barely move a percentile; many mean that the interval describes the lucky resamples.
    lost = f"{failed} of {RESAMPLES} resamples could not be fitted" if failed >= _NOTABLE else ""
    return Draws(values, point, note=notes(note, lost))
