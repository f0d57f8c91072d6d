"""The one canonical table that every reader produces and every estimator takes."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from bayeslaw.core.csvout import write_csv
from bayeslaw.core.notes import Note
from bayeslaw.core.wording import some

COLUMNS = {
    "config": "str",  # model, or model/strategy
    "model": "str",
    "strategy": "str",  # "" when absent
    "video": "str",  # "" only in a table of accuracies that has no ids
    "question": "str",  # unique within its video; "" as above
    "unit": "str",  # "fraction", "frames" or any other name, the same within a configuration
    "budget": "float64",
    "distance": "float64",  # seconds; NaN for a whole configuration or for none of it
    "length": "float64",  # likewise
    "tier": "str",  # "" when absent
    "correct": "int64",  # the sum of the row's scores, each from 0 to 1; float64 if any is graded
    "trials": "int64",
    "invalid": "int64",  # replies without a valid answer, counted among the wrong ones
}
# Each is present only where the input has it.
OPTIONAL = {
    "setting": "float64",  # names the row's run, perhaps in another unit; equal to `budget` where unknown
    "options": "float64",  # how many the question has; NaN where unknown
    "benchmark": "str",  # ids, units and budgets belong to one benchmark
}


@dataclass(frozen=True, eq=False)
class Results:
    """Checked answers, as `read` returns them.

    Attributes:
        table: One row per configuration, item and budget, in an order that does not depend on the input's.
            It has the columns `config`, `model`, `strategy`, `video`, `question`, `unit`, `budget`,
            `distance`, `length`, `tier`, `correct`, `trials` and `invalid`. Where the input shows them,
            `setting`, `options` and `benchmark` follow, and then any other column that describes a question.
        findings: What reading did to the rows, or noticed about them.
        simulated: Whether the answers are simulated.
        blind: The rows at budget 0, which are a baseline and not part of `table`.

    Example:
        >>> results.table[["config", "budget"]].drop_duplicates().shape
        (8, 2)
    """

    table: pd.DataFrame
    findings: tuple[Note, ...] = ()
    simulated: bool = False
    blind: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __post_init__(self) -> None:
        if self.blind.empty:
            object.__setattr__(self, "blind", self.table.iloc[:0])

    @property
    def configs(self) -> list[str]:
        """The names of the configurations."""
        return list(self.table["config"].unique())

    def to_frame(self) -> pd.DataFrame:
        """Every row in one DataFrame, which `read` turns back into these results.

        Returns:
            A copy of `table`, followed by the blind rows. Simulated results get a `simulated` column.

        Example:
            >>> bool(results.to_frame()["simulated"].all())
            True
        """
        rows = pd.concat([self.table, self.blind], ignore_index=True)
        return rows.assign(simulated=True) if self.simulated else rows

    def to_csv(self, path: str | Path) -> Path:
        """Write a CSV file that is safe in a spreadsheet, and that `read` turns back into these results.

        Args:
            path: The file to write.

        Returns:
            Its path.

        Example:
            >>> bl.read(results.to_csv("answers.csv")).configs
            ['A', 'B']
        """
        return write_csv(self.to_frame(), path)

    def __repr__(self) -> str:
        warnings = sum(finding.level == "warn" for finding in self.findings)
        answers = "simulated answers" if self.simulated else "answers"
        return (
            f"<Results: {self.table['trials'].sum():,} {answers} of {some(self.configs)}; "
            f"findings: {len(self.findings)}, of which warnings: {warnings}>"
        )
