"""What a check of a fit returns."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

Status = Literal["pass", "warn", "fail"]


@dataclass(frozen=True, eq=False)
class Check:
    """One check of one configuration.

    Attributes:
        name: Such as "fit in budget".
        status: "pass", "warn" or "fail".
        detail: What was seen, and what to do.
        table: The numbers behind the verdict.
        affects: What a warning casts doubt on, such as "alpha", "curve" or "wls-cell".
            Empty for a pass, and for a warning that leaves all of these standing.
        caution: What a warning means for such a result, in words that follow "for this configuration,".
        needs: The conditions that a result must meet for the warning to reach it, such as "most videos".

    Example:
        >>> study.checks("A")["chance"].status
        'pass'
    """

    name: str
    status: Status
    detail: str
    table: pd.DataFrame
    affects: tuple[str, ...] = ()
    caution: str = ""
    needs: tuple[str, ...] = ()
