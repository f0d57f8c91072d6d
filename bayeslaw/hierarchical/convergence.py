"""When a fit counts as converged."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

GOOD_RHAT, NEAR_RHAT, WORST_RHAT = 1.01, 1.02, 1.05
GOOD_ESS = 400
GOOD_DIVERGENT = 0.01


@dataclass(frozen=True)
class Convergence:
    """The worst R-hat and least bulk ESS of the population values, then of θ and the scales.

    The verdict rests on the population values: with two or three budgets the scales can mix badly while
    α agrees across chains.
    """

    rhat: float
    ess: float
    parameter_rhat: float
    parameter_ess: float
    divergent: float  # as a share of draws

    def within(self, rhat: float) -> bool:
        return self.rhat <= rhat and self.ess >= GOOD_ESS and self.divergent <= GOOD_DIVERGENT

    @property
    def reached(self) -> bool:
        return self.within(GOOD_RHAT)

    @property
    def failure(self) -> str:
        """Why the estimates must not be used, or ""."""
        return "" if self.rhat <= WORST_RHAT else f"did not converge (R-hat {self.rhat:.2f})"

    def as_attrs(self) -> dict[str, float]:
        return asdict(self)

    @classmethod
    def from_attrs(cls, attrs: Mapping[Any, Any]) -> "Convergence":
        return cls(*(float(attrs[field.name]) for field in fields(cls)))
