"""What can answer a simulated question, and the checks on its values."""

from dataclasses import dataclass, fields

import numpy as np

from bayeslaw.core import arguments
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


def validate(process: Process, name: str = "a process") -> None:
    if not isinstance(process, Logit | Memory):
        raise InputError(f"{name} is {process!r}; it takes a bayeslaw.Logit or a bayeslaw.Memory")
    for field in fields(Logit if isinstance(process, Logit) else Memory):
        value = getattr(process, field.name)
        if isinstance(field.default, tuple):
            if np.shape(value) != np.shape(field.default):
                raise InputError(f"{field.name} is {value!r}; it takes {len(field.default)} numbers")
            for scale in value:
                arguments.number(scale, f"a scale in {field.name}", 0)
        elif field.name == "accuracy":
            arguments.share(value, "accuracy", "a share above 0 and below 1")
        elif field.name in ("known", "guess", "best"):
            arguments.number(value, field.name, 0, 1)
        elif value is not field.default:
            arguments.number(value, field.name)
    if isinstance(process, Logit) and process.c is not None and process.accuracy != Logit.accuracy:
        raise InputError("c and accuracy both set the intercept; give one of them")
