"""The object that users hold: every question that they can ask, and none of the logic."""

from pathlib import Path

from bayeslaw.analysis import checks
from bayeslaw.analysis.accuracy import accuracy, gain
from bayeslaw.analysis.budgets import best, budget_for, match
from bayeslaw.analysis.compare import compare, pairs, strategies
from bayeslaw.analysis.effects import effects, variance_shares
from bayeslaw.analysis.heldout import compare_specs
from bayeslaw.analysis.paper import cells, cross_validation, paper
from bayeslaw.analysis.ranking import family, leaderboard, ranks
from bayeslaw.analysis.rivals import crossing, saving
from bayeslaw.analysis.robustness import robustness
from bayeslaw.analysis.subgroups import subgroups
from bayeslaw.analysis.summary import draws, summary
from bayeslaw.core.arguments import Numbers
from bayeslaw.core.check import Check
from bayeslaw.fits.fitted import Fitted


class Study(Fitted):
    """Fitted configurations. `bayeslaw.fit`, `bayeslaw.wls` and `bayeslaw.load` make one.

    Questions return DataFrames with `estimate`, `lower`, `upper` and `note`, and most add a `sentence`.
    A budget is given as `frames=` for frame counts, and as `budget=` for fractions and any other unit.
    These arguments mean the same in every question:

    - `by`: a column such as "task". The question is answered within each of its values.
    - `method`: for the law, "hierarchical", "posterior", "wls-video", "wls-cell", a list of them, or
      "trusted" for the one to quote, whose row comes first. The curve's one method is "clustered".
    - `level`: the probability of the equal-tailed interval.
    - `distance`, `length`: seconds, as one number or a list. Without them, accuracy is over all questions.
    - `source`: "curve" follows the answers, and "law" is the paper's straight line.
    - `adjust`: columns that get their own intercept and budget slope, so that their mix explains nothing.
    - `floor`: an accuracy, or "chance". The law then describes the accuracy above it.

    With several benchmarks, every question gives each one's answer, their "mean", and whether they
    `disagree`. Tables of simulated results carry a `simulated` column.

    Example:
        >>> study.configs
        ['A', 'B']
    """

    def __repr__(self) -> str:
        from bayeslaw.report import terminal

        return terminal.text(terminal.summary(self))

    def _repr_html_(self) -> str:
        from bayeslaw.report import terminal

        return terminal.html(terminal.summary(self))

    accuracy = accuracy
    gain = gain
    best = best
    budget_for = budget_for
    match = match
    saving = saving
    crossing = crossing
    compare = compare
    pairs = pairs
    strategies = strategies
    ranks = ranks
    leaderboard = leaderboard
    family = family
    summary = summary
    draws = draws
    subgroups = subgroups
    robustness = robustness
    paper = paper
    cells = cells
    cross_validation = cross_validation
    effects = effects
    variance_shares = variance_shares
    compare_specs = compare_specs
    check = checks.table

    def checks(self, config: str) -> dict[str, Check]:
        """One configuration's checks, each with the table behind its verdict.

        Args:
            config: Its name.

        Returns:
            The checks by name.

        Example:
            >>> len(study.checks("A")["fit in budget"].table)
            4
        """
        return self[config].checks

    def report(
        self, path: str | Path, distances: Numbers | None = None, *, baseline: str | None = None
    ) -> Path:
        """Write one HTML file that works offline.

        Args:
            path: The file to write.
            distances: As for `summary`.
            baseline: A configuration's name. The report then opens with the others' gaps to it.

        Returns:
            Its path.

        Example:
            >>> study.report("report.html").name
            'report.html'
        """
        from bayeslaw.report.page import write

        return write(self, path, distances, baseline)

    def save(self, path: str | Path) -> Path:
        """Write one netCDF file with the answers, the settings and every fit, for `bayeslaw.load`.

        Args:
            path: The file to write.

        Returns:
            Its path.

        Example:
            >>> study.save("study.nc").name
            'study.nc'
        """
        from bayeslaw.storage.study_file import save

        return save(self, path)
