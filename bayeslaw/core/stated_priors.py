"""Priors as users write them, checked and turned into tuples that can be hashed and saved."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from bayeslaw.core import arguments
from bayeslaw.errors import InputError

SCALES = ("sd_video", "sd_question")
_NEEDS = {"alpha": "a", "e": "e"}  # the term of the law that each population prior bears on


def above_zero(value: object, name: str) -> float:
    return arguments.number(value, name, math.nextafter(0, 1), takes="a positive number")


def of_model(given: Any, terms: Sequence[str], scales: Sequence[str]) -> tuple[tuple[str, float, float], ...]:
    """(name, mean, sd) for each of `terms` and `scales` that has a prior of its own."""
    flat = {}
    for name, value in _by_name(given, "priors", ("mean", "sd")).items():
        if name not in SCALES:
            flat[name] = value
        elif isinstance(value, Mapping):
            flat |= {f"{name}[{effect}]": sd for effect, sd in value.items()}
        else:
            flat |= dict.fromkeys([scale for scale in scales if scale.startswith(name)] or [name], value)
    priors = []
    for name, value in flat.items():
        if name not in terms and name not in scales:
            raise InputError(f"priors has {name!r}; this model's names are: {', '.join([*terms, *scales])}")
        stated = value if isinstance(value, Mapping) else {"sd": value}
        mean, sd = _normal({"mean": 0, **stated}, f"the prior of {name}", ("mean", "sd"))
        if mean and name in scales:
            raise InputError(f"the prior of {name} is half-normal, so it takes an sd and no mean")
        priors.append((name, mean, sd))
    return tuple(sorted(priors))


def of_population(given: Any, terms: Collection[str]) -> tuple[tuple[str, float, float, float | None], ...]:
    """(quantity, mean, sd, distance or None) for α and e, where they have a prior."""
    priors, keys = [], ("mean", "sd", "distance")
    for name, stated in _by_name(given, "population", keys).items():
        if name not in _NEEDS:
            raise InputError(f"population has {name!r}; it takes priors on: {', '.join(_NEEDS)}")
        if _NEEDS[name] not in terms:
            raise InputError(f"population has a prior on {name}, but terms leaves out {_NEEDS[name]}")
        mean, sd = _normal(stated, f"population.{name}", keys)
        distance = stated.get("distance")
        if distance is not None:
            if name == "e":
                raise InputError("population.e takes no distance: e is the same at all of them")
            distance = above_zero(distance, "the distance in population.alpha")
        priors.append((name, mean, sd, distance))
    return tuple(sorted(priors))


def _by_name(given: Any, what: str, keys: Sequence[str]) -> Mapping[str, Any]:
    """A table as users write it, from either that or the tuples that a specification keeps."""
    if isinstance(given, Mapping):
        return given
    if isinstance(given, list | tuple) and all(
        isinstance(row, list | tuple) and len(row) == 1 + len(keys) for row in given
    ):
        return {name: dict(zip(keys, rest, strict=True)) for name, *rest in given}
    raise InputError(f"{what} is {given!r}; it takes a table of priors by name")


def _normal(stated: Any, what: str, keys: Sequence[str]) -> tuple[float, float]:
    if not isinstance(stated, Mapping) or not {"mean", "sd"} <= set(stated) <= set(keys):
        raise InputError(
            f"{what} is {stated!r}; it needs a mean and an sd, and takes only: {', '.join(keys)}"
        )
    mean = arguments.number(stated["mean"], f"the mean in {what}")
    return mean, above_zero(stated["sd"], f"the sd in {what}")
