"""Checking what users pass, so that no argument is ignored or misread."""

from collections.abc import Iterable, Sequence

import numpy as np

from bayeslaw.errors import InputError

Numbers = float | Sequence[float]


def positive(values: float | Iterable[float], name: str) -> list[float]:
    """An argument that takes one positive number or several, as a list."""
    try:
        found = np.atleast_1d(np.asarray(values if np.isscalar(values) else list(values), dtype=float))  # type: ignore[arg-type]
    except (TypeError, ValueError):
        found = np.array([])
    if found.ndim != 1 or not len(found) or not (np.isfinite(found) & (found > 0)).all():
        raise InputError(f"{name} is {values!r}; it takes positive numbers")
    return found.tolist()
