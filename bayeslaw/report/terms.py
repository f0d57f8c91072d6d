"""What figures, tables, the report and the terminal call things."""

from collections.abc import Sequence

import numpy as np

from bayeslaw.core import wording
from bayeslaw.core.grouping import items
from bayeslaw.core.key import Key
from bayeslaw.core.memo import remembered
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted

LEVEL = 0.95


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


def strategies(study: Fitted) -> dict[str, list[Fit]]:
    """The fits of each model that was run with several sampling strategies."""
    groups: dict[str, list[Fit]] = {}
    for name, fit in study.fits.items():
        groups.setdefault(str(Key(fit.answers["model"].iloc[0], study.keys[name].labels)), []).append(fit)
    return {model: members for model, members in groups.items() if len(members) > 1}


@remembered
def blind(study: Fitted) -> dict[str, float]:
    """The accuracy of each run that saw no video. Questions weigh equally, as they do on the curve."""
    scores = {}
    for name, rows in study.results.blind.groupby("config", sort=False):
        sums = (
            rows[["correct", "trials"]].groupby(items(rows) if rows["video"].iloc[0] else rows["video"]).sum()
        )
        scores[str(name)] = float((sums["correct"] / sums["trials"]).mean())
    return scores
