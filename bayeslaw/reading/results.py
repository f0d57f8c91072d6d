"""The one canonical table that every reader produces and every estimator takes."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import pandas as pd

from bayeslaw.reading.csvout import write_csv

COLUMNS = {
    "config": "str",  # model, or model/strategy
    "model": "str",
    "strategy": "str",  # "" when absent
    "video": "str",  # "" only in a table of accuracies that has no ids
    "question": "str",  # unique within its video; "" as above
    "unit": "str",  # "fraction" or "frames", the same within a configuration
    "budget": "float64",
    "distance": "float64",  # seconds; NaN for a whole configuration or for none of it
    "length": "float64",  # likewise
    "tier": "str",  # "" when absent
    "correct": "int64",
    "trials": "int64",
    "invalid": "int64",  # replies without a valid answer, counted among the wrong ones
}


@dataclass(frozen=True)
class Finding:
    """Something that reading or selecting did to the rows, or noticed about them."""

    config: str  # "" when it concerns all of them
    kind: str
    rows: int
    message: str
    level: Literal["note", "warn"] = "note"


@dataclass(frozen=True, eq=False)
class Results:
    """Checked answers, one row per configuration, item and budget.

    `table` has `COLUMNS`, then any other column that describes a question (such as `task`) as text.
    Its row order does not depend on the order of the input.
    """

    table: pd.DataFrame
    findings: tuple[Finding, ...] = ()
    simulated: bool = False

    @property
    def configs(self) -> list[str]:
        return list(self.table["config"].unique())

    def to_frame(self) -> pd.DataFrame:
        """The table, with a `simulated` column if it is, so that the mark travels with it."""
        return self.table.assign(simulated=True) if self.simulated else self.table.copy()

    def to_csv(self, path: str | Path) -> Path:
        """Write a file that is safe in a spreadsheet and that `read` turns back into this table."""
        return write_csv(self.to_frame(), path)

    def __repr__(self) -> str:
        configs = self.configs
        names = ", ".join(configs[:4]) + (f" and {len(configs) - 4} more" if len(configs) > 4 else "")
        warnings = sum(finding.level == "warn" for finding in self.findings)
        return (
            f"<Results: {self.table['trials'].sum():,} {'simulated ' * self.simulated}answers of {names}; "
            f"findings: {len(self.findings)}, of which warnings: {warnings}>"
        )
