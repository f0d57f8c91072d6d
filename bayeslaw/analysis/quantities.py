"""The law's named quantities: its five coefficients, and α at a distance."""

from functools import partial

import numpy as np

from bayeslaw.core import arguments, law
from bayeslaw.core.draws import Quantity, Value
from bayeslaw.core.law import TERMS, Form
from bayeslaw.fits.view import View

NAMES = ("alpha", *TERMS)


def quantity(name: str, distance: float = np.nan) -> Quantity:
    if arguments.choice(name, "of", NAMES) == "alpha":
        return partial(law.alpha, distance=distance)
    return lambda coefficients: coefficients[..., TERMS.index(name)]


def absence(form: Form, name: str) -> str:
    """Why this law has no such quantity, or ""."""
    why = form.absent.get("a" if name == "alpha" else name)
    return f"not in the law: {why}" if why else ""


def obstacle(view: View, method: str, name: str) -> str:
    """Why a method has no value of this quantity, or ""."""
    return absence(view.form, name) or ("" if view.law(method).estimable else view.law(method).note)


def value_of(view: View, method: str, name: str, distance: float = np.nan) -> Value:
    """The quantity's draws; missing where there is an `obstacle`."""
    return Value.missing() if obstacle(view, method, name) else view.law(method).of(quantity(name, distance))


def extrapolated(form: Form, name: str, distance: float) -> bool:
    if name == "a":  # α at 1 s
        return "e" in form.terms and bool(form.outside("distance", 1))
    return name == "alpha" and bool(form.outside("distance", distance))


def flat(form: Form, name: str, distance: float) -> str:
    """A note for an α that was asked for at a distance and does not depend on it."""
    asked = name == "alpha" and not np.isnan(distance)
    return "α = a at every distance in this law" if asked and "e" not in form.terms else ""
