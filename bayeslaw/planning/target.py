"""How precise a design has to be."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from bayeslaw.errors import InputError

DEFAULT_WIDTH = 0.3  # ±0.15 tells a typical real α of 0.2 to 0.5 from zero
DEFAULT_POWER = 0.8  # the convention


@dataclass(frozen=True)
class Target:
    """The widest acceptable intervals for α and for the gain in points, and a gap in α to detect."""

    width: float | None
    points: float | None
    gap: float | None
    power: float
    correlation: float
    default: bool = False

    @classmethod
    def of(
        cls,
        width: float | None,
        points: float | None,
        gap: float | None,
        power: float | None,
        correlation: float,
    ) -> "Target":
        if gap is None and (power is not None or correlation):
            raise InputError("power and correlation need the gap in α to detect (gap=, --gap)")
        if width is None and points is None and gap is None:
            return cls(DEFAULT_WIDTH, None, None, DEFAULT_POWER, 0.0, default=True)
        return cls(
            None if width is None else number(width, "width"),
            None if points is None else number(points, "points", high=100),
            None if gap is None else number(gap, "gap"),
            DEFAULT_POWER if power is None else number(power, "power", 0.05, 1),
            number(correlation, "correlation", -1, 1),
        )

    @property
    def in_points(self) -> bool:
        """Whether only the gain matters, and not α."""
        return self.width is None and self.gap is None

    @property
    def measure(self) -> str:
        """The column by which designs are set against each other."""
        return "gain_width" if self.in_points else "width"

    def powers(self, table: pd.DataFrame) -> pd.Series:
        """The chance that the 95% interval of the gap excludes zero; NaN with no gap."""
        if self.gap is None:
            return pd.Series(np.nan, table.index)
        reach, spread = self._paired * table["width"] / 2, self._paired * table["se"]
        return ndtr((self.gap - reach) / spread) + ndtr((-self.gap - reach) / spread)

    def shortfall(self, table: pd.DataFrame) -> pd.Series:
        """By what factor each design's uncertainty is too great; at most 1 where it meets the target."""
        factors = []
        if self.width is not None:
            factors.append(table["width"] / self.width)
        if self.points is not None:
            factors.append(table["gain_width"] / self.points)
        if self.gap is not None:
            factors.append(self._paired * (table["width"] / 2 + ndtri(self.power) * table["se"]) / self.gap)
        return pd.concat(factors, axis=1).max(axis=1)

    def __str__(self) -> str:
        parts = []
        if self.width is not None:
            parts.append(f"a 95% interval no wider than {self.width:g}")
        if self.points is not None:
            parts.append(f"a 95% interval for the gain no wider than {self.points:g} points")
        if self.gap is not None:
            parts.append(f"{100 * self.power:g}% power for a gap of {self.gap:g}")
        text = " and ".join(parts)
        return f"{text} (the default)" if self.default else text

    @property
    def _paired(self) -> float:
        """The error of a gap between two equally precise configurations, over that of one."""
        return float(np.sqrt(2 - 2 * self.correlation))


def number(value: Any, name: str, low: float = 0, high: float = np.inf) -> float:
    """An argument that takes one number, strictly between two bounds."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low < float(value) < high:
        wanted = "a positive number" if high == np.inf else f"a number between {low:g} and {high:g}"
        raise InputError(f"{name} is {value!r}; it takes {wanted}")
    return float(value)
