"""The object that users hold: fitted configurations, and every question that can be asked of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bayeslaw.analysis import accuracy, compare, curves, groups, summary
from bayeslaw.core import parallel
from bayeslaw.core.arguments import Numbers, positive
from bayeslaw.core.spec import Spec
from bayeslaw.design.audit import Audit, audit
from bayeslaw.design.sample import default_distances
from bayeslaw.design.subgroups import label, values_of
from bayeslaw.errors import BayeslawError, InputError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.reading.names import plain
from bayeslaw.reading.results import Finding

if TYPE_CHECKING:
    from bayeslaw.analysis.checks import Check


class UnknownConfigError(BayeslawError, KeyError):
    def __str__(self) -> str:
        return str(self.args[0])


@dataclass(frozen=True, eq=False, repr=False)
class Study(Fitted):
    """Fitted configurations. `bayeslaw.fit`, `bayeslaw.wls` and `bayeslaw.load` make one.

    Methods return DataFrames with equal-tailed intervals at `level`. Budgets are given as `budget=` for
    fractions and `frames=` for counts. Tables of simulated results carry a `simulated` column.
    """

    _checks: dict[str, dict[str, Check]] = field(default_factory=dict, init=False)

    def __getitem__(self, config: str) -> Fit:
        if config not in self.fits:
            raise UnknownConfigError(f"no configuration {config!r}; the study has: {', '.join(self.fits)}")
        return self.fits[config]

    def __iter__(self) -> Iterator[str]:
        return iter(self.fits)

    def __len__(self) -> int:
        return len(self.fits)

    def __repr__(self) -> str:
        from bayeslaw.report.display import text

        return text(self)

    def _repr_html_(self) -> str:
        from bayeslaw.report.display import html

        return html(self)

    @property
    def configs(self) -> list[str]:
        return list(self.fits)

    @property
    def methods(self) -> list[str]:
        """The methods that were run. The last is the one to trust most."""
        return list(next(iter(self.fits.values())).laws)

    @cached_property
    def distances(self) -> list[float]:
        """A low, the median and a high distance of the data, rounded; [NaN] when it has none."""
        return default_distances(fit.sample for fit in self.fits.values())

    @property
    def distance(self) -> float:
        """The default for comparisons: the middle of `distances`."""
        distances = self.distances
        return distances[len(distances) // 2]

    @cached_property
    def audit(self) -> Audit:
        """What `bayeslaw inspect` shows, under this study's specification."""
        return audit(self.results, {config: fit.sample for config, fit in self.fits.items()})

    @property
    def findings(self) -> tuple[Finding, ...]:
        """All that was set aside or noticed in the data."""
        return self.audit.findings

    def summary(
        self, distances: Numbers | None = None, level: float = 0.95, per: str = "tenfold"
    ) -> pd.DataFrame:
        """c, a, β, e, δ and α(D) by each method. `per="doubling"` rescales a, e and α."""
        wanted = self.distances if distances is None else positive(distances, "distances")
        return self._marked(summary.summary(self.fits.values(), wanted, level, per))

    def compare(
        self,
        a: str,
        b: str,
        distance: Numbers | None = None,
        *,
        of: str = "alpha",
        budget: Numbers | None = None,
        frames: Numbers | None = None,
        by: str | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """The ratio and gap of α (or `of="a"`, `"e"`), on the questions and budgets that A and B share.

        Given a budget, or a pair of them for A and B, the gap in accuracy there. `by` names a column,
        such as "task", and compares within each of its values.
        """
        parts = []
        for group, fits in self._subgroups([a, b], by and plain(by)):
            if budget is None and frames is None:
                table = compare.compare(self.fitter, fits, of, self._distances(distance), level)
            else:
                budgets = _budgets(fits, budget, frames)
                if len(budgets) > 2:
                    raise InputError(f"a comparison takes one budget, or one for each side, not {budgets}")
                places = _optional(distance, "distance")
                table = pd.concat(
                    [accuracy.gap(self.fitter, fits, (budgets * 2)[:2], d, level) for d in places]
                )
            parts.append(table.assign(**group))
        return self._marked(pd.concat(parts, ignore_index=True))

    def pairs(
        self,
        distance: Numbers | None = None,
        *,
        configs: Sequence[str] | None = None,
        of: str = "alpha",
        level: float = 0.95,
    ) -> pd.DataFrame:
        """`compare` for all pairs at once. In a study fitted `by` subgroup, the pairs within each."""
        sets = [self._fits(configs)]
        if self.by and configs is None:
            sets = [
                [f for f in sets[0] if f.answers[self.by].iloc[0] == v]
                for v in values_of(self.results.table, self.by)
            ]
        tables = [compare.pairs(self.fitter, fits, of, self._distances(distance), level) for fits in sets]
        return self._marked(pd.concat(tables, ignore_index=True))

    def ranks(
        self,
        distance: float | None = None,
        *,
        configs: Sequence[str] | None = None,
        of: str = "alpha",
        method: str | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """Each configuration's probability of each rank, on the rows common to all. Rank 1 gains most."""
        at = self._distances(distance)[0] if of == "alpha" else np.nan
        return self._marked(
            groups.ranks(self.fitter, self._fits(configs), self._method(method), of, at, level)
        )

    def family(
        self,
        members: str | Mapping[str, float],
        distance: float | None = None,
        *,
        of: str = "alpha",
        method: str | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """α across one family's sizes, and its trend. Give {name: size}, or a part of the names."""
        sizes = groups.sizes(self.configs, members) if isinstance(members, str) else members
        fits = {self[name]: positive(size, "a size")[0] for name, size in sizes.items()}
        at = self._distances(distance)[0] if of == "alpha" else np.nan
        return self._marked(groups.family(self.fitter, fits, self._method(method), of, at, level))

    def strategies(self, model: str, distance: Numbers | None = None, **options: Any) -> pd.DataFrame:
        """`pairs` among one model's sampling strategies."""
        configs = [name for name, fit in self.fits.items() if fit.answers["model"].iloc[0] == model]
        if len(configs) < 2:
            raise InputError(
                f"{model!r} has {len(configs)} strategies here; the study has: {', '.join(self.fits)}"
            )
        return self.pairs(distance, configs=configs, **options)

    def accuracy(
        self,
        config: str | None = None,
        *,
        budget: Numbers | None = None,
        frames: Numbers | None = None,
        distance: Numbers | None = None,
        length: float | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """Accuracy at any (B, D, T). With no D or T it is over the questions: from the answers at a budget
        that was run, and from the law at any other. The budgets default to those that were run."""
        rows, (at,) = [], _optional(length, "length")
        for fit in self._fits(config):
            unset = budget is None and frames is None
            budgets = (
                np.unique(fit.cells.table()["budget"].round(9)) if unset else _budgets([fit], budget, frames)
            )
            rows += accuracy.accuracy(fit, list(budgets), _optional(distance, "distance"), at, level)
        return self._marked(pd.DataFrame(rows))

    def gain(
        self,
        config: str | None = None,
        *,
        budget: Sequence[float] | None = None,
        frames: Sequence[float] | None = None,
        distance: Numbers | None = None,
        length: float | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """The gain in percentage points between two budgets; by default, the least and greatest fitted."""
        rows, (at,) = [], _optional(length, "length")
        for fit in self._fits(config):
            unset = budget is None and frames is None
            ends = list(fit.form.ranges["budget"]) if unset else _budgets([fit], budget, frames)
            if len(ends) != 2:
                raise InputError(f"a gain takes two budgets, such as frames=(16, 64), not {ends}")
            for place in _optional(distance, "distance"):
                rows += accuracy.gain(fit, ends[0], ends[1], place, at, level)
        return self._marked(pd.DataFrame(rows))

    def budget_for(
        self,
        target: float,
        config: str | None = None,
        *,
        distance: Numbers | None = None,
        length: float | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """The budget that the law needs for a target accuracy, and `p_never`, the chance that none does."""
        places, (at,) = _optional(distance, "distance"), _optional(length, "length")
        found = [accuracy.budget_for(fit, target, d, at, level) for fit in self._fits(config) for d in places]
        return self._marked(pd.DataFrame([row for rows in found for row in rows]))

    def match(
        self,
        a: str,
        b: str,
        *,
        budget: float | None = None,
        frames: float | None = None,
        distance: float | None = None,
        level: float = 0.95,
    ) -> pd.DataFrame:
        """The budget that A needs to match B at the given budget; by default, B's greatest."""
        fits = self._fits([a, b])
        at = (
            fits[1].answers["budget"].max()
            if budget is None and frames is None
            else _budgets(fits, budget, frames)[0]
        )
        return self._marked(curves.match(self.fitter, fits, at, _optional(distance, "distance")[0], level))

    def crossing(self, a: str, b: str, distance: float | None = None, level: float = 0.95) -> pd.DataFrame:
        """The budget at which the two laws cross: 0 or infinite where they do not within reach."""
        return self._marked(
            curves.crossing(self.fitter, self._fits([a, b]), _optional(distance, "distance")[0], level)
        )

    def check(self) -> pd.DataFrame:
        """A row per configuration and check: `status` is pass, warn or fail, and `detail` says what to do."""
        self._run_checks(self.configs)
        rows = [(config, c.name, c.status, c.detail) for config in self for c in self.checks(config).values()]
        return self._marked(pd.DataFrame(rows, columns=["config", "check", "status", "detail"]))

    def checks(self, config: str) -> dict[str, Check]:
        """One configuration's checks by name, each with the table behind its verdict."""
        self._run_checks([config])
        return self._checks[config]

    def paper(self, distance: float | None = None) -> pd.DataFrame:
        """The paper's fit statistics and ablations, its interpretability test and its failure modes."""
        from bayeslaw.analysis import paper

        return self._marked(paper.statistics(self._fits(None), self._distances(distance)[0]))

    def cells(self) -> pd.DataFrame:
        """The paper's cells, with the accuracy that its law predicts in and out of sample."""
        from bayeslaw.analysis import paper

        return self._marked(paper.cells(self._fits(None)))

    def cross_validation(self) -> pd.DataFrame:
        """The paper's leave-one-budget-out R², a row per fold."""
        from bayeslaw.analysis import paper

        return self._marked(paper.cross_validation(self._fits(None)))

    def variance_shares(self, level: float = 0.95) -> pd.DataFrame:
        """The scales as shares of the variance in log-odds."""
        from bayeslaw.analysis import effects

        return self._marked(effects.variance_shares(self._fits(None), level))

    def effects(self, config: str, of: str = "video", level: float = 0.95) -> pd.DataFrame:
        """Each video's effects, or with `of="question"` each question's, on the conditional scale."""
        from bayeslaw.analysis import effects

        return self._marked(effects.effects(self[config], of, level))

    def compare_specs(
        self, specs: Sequence[Spec | str | Path], config: str | None = None, folds: int = 5
    ) -> pd.DataFrame:
        """Specifications, this study's among them, ranked by their predictions for held-out videos."""
        from bayeslaw.analysis import heldout

        loaded = [Spec.load(spec) for spec in ([specs] if isinstance(specs, str | Spec) else specs)]
        return self._marked(heldout.compare_specs(self.fitter, self._fits(config), loaded, folds))

    def report(self, path: str | Path, distances: Numbers | None = None) -> Path:
        """Write one HTML file that works offline."""
        from bayeslaw.report.page import write

        return write(self, path, None if distances is None else positive(distances, "distances"))

    def save(self, path: str | Path) -> Path:
        """Write one netCDF file with the table, the settings, every fit and the refits made so far."""
        from bayeslaw.storage.study_file import save

        return save(self, path)

    def _run_checks(self, configs: Sequence[str]) -> None:
        from bayeslaw.analysis import checks

        fits = [fit for fit in self._fits(configs) if fit.config not in self._checks]
        shown = "Checking" if self.fitter.progress else None
        for index, found in parallel.run(checks.run, [(fit,) for fit in fits], progress=shown):
            self._checks[fits[index].config] = found

    def _marked(self, table: pd.DataFrame) -> pd.DataFrame:
        if self.results.simulated and "sentence" in table:
            table["sentence"] = "Simulated: " + table["sentence"].astype("str")
        return table.assign(simulated=True) if self.results.simulated else table

    def _fits(self, configs: str | Iterable[str] | None) -> list[Fit]:
        names = [configs] if isinstance(configs, str) else configs
        return [self[name] for name in (self.fits if names is None else names)]

    def _distances(self, distance: Numbers | None) -> list[float]:
        return [self.distance] if distance is None else positive(distance, "distance")

    def _method(self, method: str | None) -> str:
        if method is not None and method not in self.methods:
            raise InputError(f"method is {method!r}; this study has: {', '.join(self.methods)}")
        return method or self.methods[-1]

    def _subgroups(self, names: list[str], by: str | None) -> list[tuple[dict[str, str], list[Fit]]]:
        """The named configurations, whole or within each subgroup that all of them have."""
        if self.by and by in (None, self.by) and not set(names) <= set(self.fits):
            labels = {v: [label(name, v) for name in names] for v in values_of(self.results.table, self.by)}
            found = [
                ({self.by: v}, self._fits(own)) for v, own in labels.items() if set(own) <= set(self.fits)
            ]
            return found or [({}, self._fits(names))]
        fits = self._fits(names)
        if by is None:
            return [({}, fits)]
        values = sorted(set.intersection(*(set(values_of(fit.sample.rows, by)) for fit in fits)))
        if not values:
            raise InputError(f"{' and '.join(names)} have no value of {by!r} in common")
        parts = [(fit, value) for value in values for fit in fits]
        samples = [
            f.sample.restricted((f.sample.rows[by] == v).to_numpy(), self.settings.spec.terms)
            for f, v in parts
        ]
        refits = iter(
            self.fitter.fit(samples, [f.answers[f.answers[by] == v] for f, v in parts], trace=False)
        )
        return [({by: value}, [next(refits) for _ in fits]) for value in values]


def _optional(values: Numbers | None, name: str) -> Sequence[float | None]:
    return [None] if values is None else positive(values, name)


def _budgets(fits: Sequence[Fit], budget: Numbers | None, frames: Numbers | None) -> list[float]:
    if budget is not None and frames is not None:
        raise InputError("give budget= or frames=, not both")
    values = positive(budget if frames is None else frames, "budget" if frames is None else "frames")  # type: ignore[arg-type]
    for fit in fits:
        if fit.form.unit == "fraction" and (frames is not None or max(values) > 1):
            raise InputError(f"{fit.config} has budgets as fractions; give budget= a number in (0, 1]")
        if fit.form.unit == "frames" and min(values) < 1:
            raise InputError(f"{fit.config} has budgets in frames; give frames= a count")
    return values
