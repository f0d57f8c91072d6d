"""The process that a plan assumes when it has no pilot."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from bayeslaw.errors import InputError
from bayeslaw.simulation.logit import Logit
from bayeslaw.simulation.memory import Memory
from bayeslaw.simulation.processes import Process, validate


def stated(process: Process | None) -> tuple[Process, str]:
    """The process, checked, and a sentence that names it."""
    if process is None:
        return (
            Logit(),
            f"no pilot, so the default assumptions, which may not fit your model: {_named(Logit())}",
        )
    if not isinstance(process, Logit | Memory):
        raise InputError(f"assume is {process!r}; it takes a bayeslaw.Logit or a bayeslaw.Memory")
    validate(process)
    return process, f"as stated: {_named(process)}"


def parse(kind: str, settings: Sequence[str]) -> Process:
    """A process from its name and texts such as "accuracy=0.4"."""
    maker: Any = {"logit": Logit, "memory": Memory}[kind]
    known, values = [field.name for field in fields(maker)], {}
    for text in settings:
        name, _, given = text.partition("=")
        try:
            numbers = tuple(map(float, given.split(",")))
        except ValueError:
            numbers = ()
        if name not in known or not numbers:
            raise InputError(f"{text!r} is not NAME=NUMBER with a name from: {', '.join(known)}")
        if name in values:
            raise InputError(f"{name} is set twice")
        values[name] = numbers if len(numbers) > 1 else numbers[0]
    return maker(**values)


def _named(process: Process) -> str:
    values = [(field.name, getattr(process, field.name)) for field in fields(process)]
    return f"{type(process).__name__}({', '.join(f'{k}={v}' for k, v in values if v is not None)})"
