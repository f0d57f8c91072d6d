"""How precise a design has to be."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from bayeslaw.core import arguments, wording
from bayeslaw.errors import InputError

DEFAULT_WIDTH = 0.3  # ±0.15 tells a typical real α of 0.2 to 0.5 from zero
DEFAULT_POWER = 0.8  # the convention


@dataclass
class Goal:
    """The widest acceptable intervals for α and the gain, and a gap in α or a lead in points to detect."""

    width: float | None
    points: float | None
    gap: float | None
    lead: float | None
    power: float | None
    correlation: float | None

    def __post_init__(self) -> None:
        for name, low, high in (
            ("width", 0, np.inf),
            ("points", 0, 100),
            ("gap", 0, np.inf),
            ("lead", 0, 100),
            ("power", 0.05, 1),
            ("correlation", -1, 1),
        ):
            if (value := getattr(self, name)) is not None:
                takes = f"a number between {low} and {high}" if high < np.inf else "a positive number"
                arguments.number(value, name, np.nextafter(low, 1), np.nextafter(high, 0), takes)
        if not self.difference and (self.power or self.correlation):
            raise InputError("power and correlation need the gap in α or the lead to detect (gap=, lead=)")
        if self.lead and (self.width or self.points or self.gap):
            raise InputError("a lead is at one budget, where there is no α and no gain; plan for it alone")
        self.default = not (self.width or self.points or self.difference)
        self.width = DEFAULT_WIDTH if self.default else self.width

    @property
    def difference(self) -> float | None:
        """What is to be detected."""
        return self.gap or self.lead

    @property
    def in_points(self) -> bool:
        """Whether only the gain matters."""
        return not (self.width or self.difference)

    @property
    def measure(self) -> str:
        """The column by which designs are set against each other."""
        return "gain_width" if self.in_points else "width"

    def powers(self, table: pd.DataFrame) -> pd.Series:
        """The chance that the 95% interval of the difference excludes zero; NaN with none to detect."""
        difference = (self.difference or np.nan) / self._pairing
        return sum(ndtr((sign * difference - table["width"] / 2) / table["se"]) for sign in (1, -1))  # type: ignore[return-value]

    def detectable(self, table: pd.DataFrame) -> pd.Series:
        """The least difference that each design detects with the wanted power."""
        return self._pairing * (table["width"] / 2 + ndtri(self.power or DEFAULT_POWER) * table["se"])

    def shortfall(self, table: pd.DataFrame) -> pd.Series:
        """By what factor each design's uncertainty is too great; at most 1 where it meets the target."""
        factors = []
        if self.width:
            factors.append(table["width"] / self.width)
        if self.points:
            factors.append(table["gain_width"] / self.points)
        if self.difference:
            factors.append(self.detectable(table) / self.difference)
        return pd.concat(factors, axis=1).max(axis=1)

    def __str__(self) -> str:
        parts, power = [], wording.percent(self.power or DEFAULT_POWER)
        if self.width:
            parts.append(f"a 95% interval no wider than {self.width:g}{' (the default)' * self.default}")
        if self.points:
            parts.append(f"a 95% interval for the gain no wider than {self.points:g} points")
        if self.gap:
            parts.append(f"{power} power for a gap of {self.gap:g}")
        if self.lead:
            parts.append(f"{power} power for a lead of {self.lead:g} points")
        return " and ".join(parts)

    @property
    def _pairing(self) -> float:
        """A difference's error over the table's, which is one configuration's for α and paired for a lead."""
        return 1.0 if self.lead else float(np.sqrt(2 - 2 * (self.correlation or 0)))
