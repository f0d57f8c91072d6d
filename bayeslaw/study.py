"""The object that users hold: every question that they can ask, and none of the logic."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from bayeslaw.analysis import (
    accuracy,
    budgets,
    checks,
    compare,
    groups,
    paper,
    rivals,
    robustness,
    subgroups,
    summary,
)
from bayeslaw.analysis.answer import marked
from bayeslaw.analysis.checks import Check
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.spec import Spec
from bayeslaw.fits.fitted import Fitted
from bayeslaw.report import display

if TYPE_CHECKING:
    import xarray as xr


class Study(Fitted):
    """Fitted configurations. `bayeslaw.fit`, `bayeslaw.wls` and `bayeslaw.load` make one.

    Questions return DataFrames with `estimate`, `lower`, `upper` and `note`, and most add a `sentence`.
    A budget is given as `frames=` for frame counts, and as `budget=` for fractions and any other unit.
    These arguments mean the same in every question:

    - `by`: a column such as "task". The question is answered within each of its values.
    - `method`: "wls-cell", "wls-video", "hierarchical", a list of them, or "trusted" for the one to quote.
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
        return display.text(self)

    def _repr_html_(self) -> str:
        return display.html(self)

    def accuracy(
        self,
        config: Names | None = None,
        *,
        budget: Numbers | None = None,
        frames: Numbers | None = None,
        distance: Numbers | None = None,
        length: Numbers | None = None,
        source: str = "curve",
        by: str | None = None,
        method: Names | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """Accuracy at any budget, on one set of questions.

        Args:
            config: One configuration or several; by default, all.
            budget, frames: By default, the budgets that were run.
            distance, length, source, by, method, level: See `Study`.

        Returns:
            A row per configuration, budget and method. Beyond the budgets run it is `extrapolated`, and wide.

        Example:
            >>> study.accuracy("A", frames=[8, 12], method="trusted")["source"].tolist()
            ['answers', 'curve']
        """
        return accuracy.accuracy(
            self,
            config,
            budget=budget,
            frames=frames,
            distance=distance,
            length=length,
            source=source,
            by=by,
            method=method,
            level=level,
        )

    def gain(
        self,
        config: Names | None = None,
        *,
        budget: Sequence[float] | None = None,
        frames: Sequence[float] | None = None,
        distance: Numbers | None = None,
        length: Numbers | None = None,
        source: str = "curve",
        by: str | None = None,
        method: Names | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """The change in accuracy from one budget to another, in percentage points.

        Args:
            config: One configuration or several; by default, all.
            budget, frames: Two budgets; by default, the least and the greatest that were run.
            distance, length, source, by, method, level: See `Study`.

        Returns:
            A row per configuration and method. `p_greater` is the probability of a gain.

        Example:
            >>> study.gain("A", frames=(8, 32), method="trusted")[["from", "to"]].values.tolist()
            [[8.0, 32.0]]
        """
        return accuracy.gain(
            self,
            config,
            budget=budget,
            frames=frames,
            distance=distance,
            length=length,
            source=source,
            by=by,
            method=method,
            level=level,
        )

    def best(
        self,
        config: Names | None = None,
        within: float = 0.01,
        *,
        distance: Numbers | None = None,
        length: Numbers | None = None,
        by: str | None = None,
        method: Names = "trusted",
        level: float = 0.95,
    ) -> pd.DataFrame:
        """Which of the budgets that were run to use.

        Args:
            config: One configuration or several; by default, all.
            within: The loss of accuracy that you would accept for a cheaper budget. 0.01 is one point.
            distance, length, by, method, level: See `Study`.

        Returns:
            A row per budget, with its accuracy, `p_best` and `p_within`. `recommended` marks the cheapest
            budget whose `p_within` is 0.8 or more, or failing that the likeliest. `trend` says whether
            accuracy is "rising" or "falling" at the top, or "unclear".

        Example:
            >>> int(study.best("A")["recommended"].sum())
            1
        """
        return budgets.best(
            self, config, within, distance=distance, length=length, by=by, method=method, level=level
        )

    def budget_for(
        self,
        target: Numbers,
        config: Names | None = None,
        *,
        distance: Numbers | None = None,
        length: Numbers | None = None,
        source: str = "curve",
        by: str | None = None,
        method: Names | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """The least budget that reaches a target accuracy, searched among the budgets that were run.

        Args:
            target: An accuracy such as 0.6, or several.
            config: One configuration or several; by default, all.
            distance, length, source, by, method, level: See `Study`.

        Returns:
            A row per configuration and method. The budget is infinite where the target is not reached,
            and `p_never` is the probability of that.

        Example:
            >>> study.budget_for(0.99, "A", method="trusted")["note"].item()
            'not reached by 64 frames'
        """
        return budgets.budget_for(
            self,
            target,
            config,
            distance=distance,
            length=length,
            source=source,
            by=by,
            method=method,
            level=level,
        )

    def match(
        self,
        a: str,
        b: str,
        *,
        budget: Numbers | None = None,
        frames: Numbers | None = None,
        distance: Numbers | None = None,
        length: Numbers | None = None,
        source: str = "curve",
        by: str | None = None,
        method: Names | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """The least budget at which A is as accurate as B, on the questions that they share.

        Args:
            a, b: Two configurations.
            budget, frames: B's budget; by default, its greatest.
            distance, length, source, by, method, level: See `Study`.

        Returns:
            A row per method, as for `budget_for`.

        Example:
            >>> study.match("A", "A", frames=16, method="trusted")["upper"].item()
            16.0
        """
        return rivals.match(
            self,
            a,
            b,
            budget=budget,
            frames=frames,
            distance=distance,
            length=length,
            source=source,
            by=by,
            method=method,
            level=level,
        )

    def saving(
        self,
        a: str,
        b: str,
        *,
        distance: Numbers | None = None,
        length: Numbers | None = None,
        by: str | None = None,
        method: Names = "trusted",
        level: float = 0.95,
    ) -> pd.DataFrame:
        """How many times less budget A needs than B for the same accuracy.

        It is B's needed budget over A's, as a geometric mean over the accuracies that both curves reach.

        Args:
            a, b: Two configurations.
            distance, length, by, method, level: See `Study`.

        Returns:
            One row. Above 1, A saves. Where the curves share no accuracy, the estimate is NaN and there is
            one bound only. `p_fewer` is the probability that A needs less.

        Example:
            >>> study.saving("A", "A")["estimate"].item()
            1.0
        """
        return rivals.saving(self, a, b, distance=distance, length=length, by=by, method=method, level=level)

    def crossing(
        self,
        a: str,
        b: str,
        distance: Numbers | None = None,
        level: float = 0.95,
        *,
        length: Numbers | None = None,
        source: str = "curve",
        by: str | None = None,
        method: Names | None = None,
    ) -> pd.DataFrame:
        """The budget at which two curves first cross, within the range that both were run over.

        Args:
            a, b: Two configurations.
            distance, level, length, source, by, method: See `Study`.

        Returns:
            A row per method. 0 stands for below that range, and infinity for above it. The interval spans
            the budgets at which neither side clearly leads.

        Example:
            >>> study.crossing("A", "B")["method"].tolist()
            ['wls-cell', 'wls-video', 'hierarchical']
        """
        return rivals.crossing(
            self, a, b, distance, level, length=length, source=source, by=by, method=method
        )

    def summary(
        self,
        distances: Numbers | None = None,
        level: float = 0.95,
        per: str = "tenfold",
        *,
        config: Names | None = None,
        adjust: Names | None = None,
        floor: float | str | None = None,
        by: str | None = None,
        method: Names | None = None,
    ) -> pd.DataFrame:
        """The paper's law: c, a, β, e, δ, and α at some distances.

        Args:
            distances: Where to give α; by default, a low, the median and a high distance of the data.
            per: "doubling" gives a, e and α for twice the budget, and not ten times.
            config: One configuration or several; by default, all.
            level, adjust, floor, by, method: See `Study`.

        Returns:
            A row per configuration, method, `quantity` and distance. What is not estimable is NaN, with the
            reason in `note`.

        Example:
            >>> study.summary(100, config="A", method="trusted")["quantity"].tolist()
            ['c', 'a', 'beta', 'e', 'delta', 'alpha']
        """
        return summary.summary(
            self, distances, level, per, config=config, adjust=adjust, floor=floor, by=by, method=method
        )

    def compare(
        self,
        a: str,
        b: str,
        distance: Numbers | None = None,
        *,
        of: str = "alpha",
        budget: Numbers | None = None,
        frames: Numbers | None = None,
        length: Numbers | None = None,
        source: str = "curve",
        adjust: Names | None = None,
        floor: float | str | None = None,
        rope: float | None = None,
        by: str | None = None,
        method: Names | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """The ratio and gap of α, on the questions and budgets that A and B share; or their gap in accuracy.

        Args:
            a, b: Two configurations.
            distance: For α, by default the data's median.
            of: "alpha", or a coefficient such as "e".
            budget, frames: Compare accuracy at this budget, or at one for each side, in place of α.
            length, source: For accuracy only. See `Study`.
            adjust, floor: For α and the coefficients only. See `Study`.
            rope: A gap too small to matter. Adds `p_equivalent`, the probability that the gap is smaller.
            by, method, level: See `Study`.

        Returns:
            A row per method and `quantity`: "ratio" and "gap", or "accuracy_gap" as a fraction. `p_greater`
            is the probability that A's is the greater. An unbounded side is infinite.

        Example:
            >>> study.compare("A", "B", 100, method="trusted")["quantity"].tolist()
            ['ratio', 'gap']
        """
        return compare.compare(
            self,
            a,
            b,
            distance,
            of=of,
            budget=budget,
            frames=frames,
            length=length,
            source=source,
            adjust=adjust,
            floor=floor,
            rope=rope,
            by=by,
            method=method,
            level=level,
        )

    def pairs(
        self,
        distance: Numbers | None = None,
        *,
        configs: Sequence[str] | None = None,
        of: str = "alpha",
        adjust: Names | None = None,
        floor: float | str | None = None,
        rope: float | None = None,
        simultaneous: bool = False,
        by: str | None = None,
        method: Names | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """`compare` for every pair of configurations.

        Args:
            configs: By default, all.
            simultaneous: Widens a method's intervals until all hold at once, with probability `level`.
            distance, of, adjust, floor, rope, by, method, level: As for `compare`.

        Returns:
            The rows of `compare`. A pair that cannot be compared has NaN, and the reason in `note`.

        Example:
            >>> study.pairs(simultaneous=True, method="trusted")[["a", "b"]].values[0].tolist()
            ['A', 'B']
        """
        return compare.pairs(
            self,
            distance,
            configs=configs,
            of=of,
            adjust=adjust,
            floor=floor,
            rope=rope,
            simultaneous=simultaneous,
            by=by,
            method=method,
            level=level,
        )

    def strategies(self, model: str, distance: Numbers | None = None, **options: Any) -> pd.DataFrame:
        """`pairs` among one model's sampling strategies.

        Args:
            model: The name before the "/" in "model/strategy".
            distance, **options: As for `pairs`.

        Returns:
            The rows of `pairs`.

        Example:
            >>> two = bl.simulate({"M/random": bl.Logit(), "M/uniform": bl.Logit()}, "lvomnibench")
            >>> bl.wls(two.results).strategies("M")["b"].iloc[0]
            'M/uniform'
        """
        return compare.strategies(self, model, distance, **options)

    def ranks(
        self,
        distance: Numbers | None = None,
        *,
        configs: Sequence[str] | None = None,
        of: str = "alpha",
        adjust: Names | None = None,
        floor: float | str | None = None,
        by: str | None = None,
        method: Names | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """Each configuration's probability of each rank in α, on the rows common to all.

        Args:
            configs: By default, all.
            distance, of, adjust, floor, by, level: As for `compare`.
            method: By default, the last of `methods`.

        Returns:
            A row per configuration, with `mean_rank`, `rank_1`, `rank_2` and so on. Rank 1 gains most.

        Example:
            >>> round(float(study.ranks()["rank_1"].sum()), 6)
            1.0
        """
        return groups.ranks(
            self,
            distance,
            configs=configs,
            of=of,
            adjust=adjust,
            floor=floor,
            by=by,
            method=method,
            level=level,
        )

    def family(
        self,
        members: str | Mapping[str, float],
        distance: Numbers | None = None,
        *,
        of: str = "alpha",
        by: str | None = None,
        method: Names | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """α across one family's sizes, and its trend for ten times the parameters.

        Args:
            members: {name: size}, or the family's name, as in "Qwen3-VL" for "Qwen3-VL-8B".
            distance, of, by, method, level: As for `ranks`.

        Returns:
            A row per member, and one for the "trend".

        Example:
            >>> study.family({"A": 2, "B": 8})["config"].tolist()
            ['A', 'B', 'trend']
        """
        return groups.family(self, members, distance, of=of, by=by, method=method, level=level)

    def subgroups(
        self,
        column: str,
        config: Names | None = None,
        *,
        distance: Numbers | None = None,
        simultaneous: bool = False,
        by: str | None = None,
        method: Names = "trusted",
        level: float = 0.95,
    ) -> pd.DataFrame:
        """Which tasks, or other subgroups, need a larger budget: α in each, partly pooled with the others.

        Args:
            column: A column that describes questions, such as "task".
            config: Which configurations to show. All of them inform the pooling.
            distance: By default, α is over each subgroup's own questions.
            simultaneous: As for `pairs`.
            by, method, level: See `Study`.

        Returns:
            A row per configuration and value. `separate`, with its own bounds, is the value without pooling.

        Example:
            >>> "separate" in study.subgroups("task")
            True
        """
        return subgroups.subgroups(
            self,
            column,
            config,
            distance=distance,
            simultaneous=simultaneous,
            by=by,
            method=method,
            level=level,
        )

    def robustness(
        self,
        a: str,
        b: str,
        distance: Numbers | None = None,
        *,
        of: str = "alpha",
        by: str | None = None,
        method: Names = "trusted",
        level: float = 0.95,
    ) -> pd.DataFrame:
        """`compare` again under the other analyses that a reviewer might ask for.

        Each budget and each task is left out in turn. Then the law is adjusted for task, taken above chance,
        given wider and narrower priors, and fitted by the paper's estimator.

        Args:
            a, b, distance, of, by, method, level: As for `compare`.

        Returns:
            A row per `variant`, with the gap, and the ratio in `ratio`, `ratio_lower` and `ratio_upper`.

        Example:
            >>> study.robustness("A", "B")["variant"].tolist()[:2]
            ['as reported', 'without 8 frames']
        """
        return robustness.robustness(self, a, b, distance, of=of, by=by, method=method, level=level)

    def draws(
        self,
        distance: Numbers | None = None,
        *,
        adjust: Names | None = None,
        floor: float | str | None = None,
        method: str | None = None,
    ) -> xr.Dataset:
        """The draws behind `summary`, paired across configurations, for your own quantities and for ArviZ.

        Each configuration is on its own budgets, whereas `compare` keeps those that both sides have.

        Args:
            distance: For α, by default the data's median. A list adds a `distance` dimension.
            adjust, floor: See `Study`.
            method: By default, the last of `methods`.

        Returns:
            `alpha` and the coefficients, by config, chain and draw. What is not estimable is NaN.

        Example:
            >>> study.draws(distance=500)["alpha"].dims
            ('config', 'chain', 'draw')
        """
        return summary.draws(self, distance, adjust=adjust, floor=floor, method=method)

    def check(self, config: Names | None = None) -> pd.DataFrame:
        """Every check's verdict.

        Args:
            config: One configuration or several; by default, all.

        Returns:
            A row per configuration and check. `status` is pass, warn or fail, and `detail` says what to do.

        Example:
            >>> "fit in budget" in study.check()["check"].tolist()
            True
        """
        return checks.table(self, config)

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
        return checks.results(self, [self[config].config])[config]

    def paper(self, distance: float | None = None) -> pd.DataFrame:
        """The paper's fit statistics and ablations, its interpretability test and its failure modes.

        Args:
            distance: Where failure modes are judged; by default, the data's median.

        Returns:
            A row per configuration.

        Example:
            >>> bool(study.paper()["r2"].between(0, 1).all())
            True
        """
        return paper.statistics(self, distance)

    def cells(self) -> pd.DataFrame:
        """The paper's cells.

        Returns:
            A row per cell, with its accuracy and what the law predicts with and without its budget.

        Example:
            >>> study.cells().columns[-3:].tolist()
            ['predicted', 'held_out', 'simulated']
        """
        return paper.cells(self)

    def cross_validation(self) -> pd.DataFrame:
        """The paper's leave-one-budget-out R².

        Returns:
            A row per configuration and budget left out.

        Example:
            >>> len(study.cross_validation())
            8
        """
        return paper.cross_validation(self)

    def variance_shares(self, level: float = 0.95) -> pd.DataFrame:
        """How much of the variance in log-odds comes from the law, the videos, the questions and chance.

        Args:
            level: See `Study`.

        Returns:
            A row per configuration, `level` and `term`. A configuration's shares sum to 1.

        Example:
            >>> study.variance_shares().groupby("config")["share"].sum().round(6).tolist()
            [1.0, 1.0]
        """
        from bayeslaw.analysis import effects

        return marked(self, effects.variance_shares(self.fits.values(), level))

    def effects(self, config: str, of: str = "video", level: float = 0.95) -> pd.DataFrame:
        """How each video or question departs from the rest, in the log-odds of one typical question.

        Args:
            config: A configuration's name.
            of: "video" or "question".
            level: See `Study`.

        Returns:
            A row per video or question, and term.

        Example:
            >>> study.effects("A")["term"].iloc[0]
            'intercept'
        """
        from bayeslaw.analysis import effects

        return marked(self, effects.effects(self[config], of, level))

    def compare_specs(
        self,
        specs: Spec | str | Path | Sequence[Spec | str | Path],
        config: Names | None = None,
        folds: int = 5,
    ) -> pd.DataFrame:
        """Rank specifications, this study's among them, by how well they predict videos that they never saw.

        Args:
            specs: One or several, each as for `bayeslaw.fit`.
            config: One configuration or several; by default, all.
            folds: How many parts the videos are split into. Each costs a fit per specification.

        Returns:
            A row per configuration and specification, best first.

        Example:
            >>> sorted(study.compare_specs("intercepts", "A", folds=2)["spec"])
            ['default', 'intercepts']
        """
        from bayeslaw.analysis import heldout

        return heldout.of_study(self, specs, config, folds)

    def report(self, path: str | Path, distances: Numbers | None = None) -> Path:
        """Write one HTML file that works offline.

        Args:
            path: The file to write.
            distances: As for `summary`.

        Returns:
            Its path.

        Example:
            >>> study.report("report.html").name
            'report.html'
        """
        from bayeslaw.report.page import write

        return write(self, path, distances)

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
