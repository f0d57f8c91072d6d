"""The law's coefficients and α(D), by every method."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from bayeslaw.core import law
from bayeslaw.core.draws import Quantity
from bayeslaw.core.law import TERMS, Form
from bayeslaw.core.wording import notes
from bayeslaw.errors import InputError
from bayeslaw.fits.fit import Fit

_PER = {"tenfold": 1.0, "doubling": law.PER_DOUBLING}
_NOTHING = dict.fromkeys(["estimate", "lower", "upper"], np.nan)


def quantity(name: str, distance: float = np.nan) -> Quantity:
    """One of the five coefficients, or α at a distance."""
    if name == "alpha":
        return partial(law.alpha, distance=distance)
    if name not in TERMS:
        raise InputError(f"quantity is {name!r}; it takes one of: alpha, {', '.join(TERMS)}")
    return lambda coefficients: coefficients[..., TERMS.index(name)]


def absence(form: Form, name: str) -> str:
    """Why this law has no such quantity, or ""."""
    why = form.absent.get("a" if name == "alpha" else name)
    return f"not in the law: {why}" if why else ""


def extrapolated(form: Form, name: str, distance: float) -> bool:
    if name == "a":  # α at 1 s
        return "e" in form.terms and bool(form.outside("distance", 1))
    return name == "alpha" and bool(form.outside("distance", distance))


def summary(fits: Iterable[Fit], distances: Sequence[float], level: float, per: str) -> pd.DataFrame:
    if per not in _PER:
        raise InputError(f"per is {per!r}; it takes one of: {', '.join(_PER)}")
    wanted = [(term, np.nan) for term in TERMS] + [("alpha", distance) for distance in distances]
    rows = []
    for fit in fits:
        for method, draws in fit.laws.items():
            for name, distance in wanted:
                absent = absence(fit.form, name)
                known = draws.estimable and not absent
                values = draws.of(quantity(name, distance)).row(level) if known else _NOTHING
                scale = _PER[per] if name in ("a", "e", "alpha") else 1
                flat = known and name == "alpha" and not np.isnan(distance) and "e" not in fit.form.terms
                rows.append(
                    {"config": fit.config, "method": method, "quantity": name, "distance": distance}
                    | {column: value * scale for column, value in values.items()}
                    | {
                        "extrapolated": known and extrapolated(fit.form, name, distance),
                        "note": absent or notes(draws.note, "α = a at every distance in this law" * flat),
                        "law": fit.form.describe(),
                    }
                )
    return pd.DataFrame(rows)
