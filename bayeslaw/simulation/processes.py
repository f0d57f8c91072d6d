"""What can answer a simulated question, and the checks on its values."""

from dataclasses import dataclass, fields
from numbers import Real

import numpy as np

from bayeslaw.errors import InputError
from bayeslaw.simulation.logit import Logit, LogitChances
from bayeslaw.simulation.memory import Memory, MemoryChances

Process = Logit | Memory
Chances = LogitChances | MemoryChances


@dataclass(frozen=True)
class NearCopy:
    """A process for `simulate`: a rerun of an earlier configuration, with its video and question effects.

    Args:
        of: The earlier configuration's name.
        changed: The share of questions that is answered anew. The rest keep their answers.
        process: What answers those questions. The default is the earlier configuration's process.

    Example:
        >>> configs = {"A": bl.Logit(), "rerun": bl.NearCopy("A", changed=0)}
        >>> bl.simulate(configs, "mlvu").results.table.groupby("config")["correct"].sum().nunique()
        1
    """

    of: str
    changed: float = 0.1
    process: Process | None = None


def check_share(value: object, name: str) -> None:
    if not isinstance(value, Real) or not 0 <= float(value) <= 1:
        raise InputError(f"{name} is {value!r}; it takes a share between 0 and 1")


def validate(process: Process) -> None:
    if not isinstance(process, Logit | Memory):
        raise InputError(f"{process!r} is not a bayeslaw.Logit or a bayeslaw.Memory")
    for field in fields(Logit if isinstance(process, Logit) else Memory):
        value, shape = getattr(process, field.name), np.shape(field.default)  # type: ignore[arg-type]
        numbers = np.asarray(0.0 if value is None and field.name == "c" else value, dtype=object)
        if numbers.shape != shape or not all(
            isinstance(x, Real) and np.isfinite(float(x)) for x in numbers.flat
        ):
            raise InputError(f"{field.name} is {value!r}; it takes {shape[0] if shape else 1} number(s)")
        if field.name in ("accuracy", "known", "guess", "best"):
            check_share(value, field.name)
        if field.name.startswith("sd_") and min(value) < 0:
            raise InputError(f"{field.name} is {value!r}; a scale cannot be negative")
    if isinstance(process, Logit) and process.accuracy in (0, 1):
        raise InputError(
            f"accuracy is {process.accuracy!r}; α cannot be measured when every answer is the same"
        )
    if isinstance(process, Logit) and process.c is not None and process.accuracy != Logit.accuracy:
        raise InputError("c and accuracy both set the intercept; give one of them")
