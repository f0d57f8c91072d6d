"""What a study holds. The stages that answer questions take this, and `Study` adds the methods."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from bayeslaw.core import outcome
from bayeslaw.core.key import BENCHMARK, Key, Labels
from bayeslaw.core.law import Array
from bayeslaw.core.memo import remembered
from bayeslaw.core.notes import Note
from bayeslaw.core.settings import Settings
from bayeslaw.design.audit import Audit, audited
from bayeslaw.design.items import Items, match
from bayeslaw.design.run_table import RunTable
from bayeslaw.design.sample import default_distances
from bayeslaw.design.splitting import key_of
from bayeslaw.errors import UnknownConfigError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.runner import Fitter
from bayeslaw.fits.view import View
from bayeslaw.reading.results import Results


@dataclass(frozen=True, eq=False, repr=False)
class Fitted:
    """Results, and a fit for each of their configurations.

    Attributes:
        splits: The columns whose values were fitted apart: "benchmark", then the user's `by`.
        own_model: Whether the user's PyMC model was fitted in place of ours.
    """

    results: Results
    fits: Mapping[str, Fit]
    fitter: Fitter
    splits: tuple[str, ...] = ()
    by: str | None = None
    own_model: bool = False

    def __getitem__(self, config: str) -> Fit:
        if not isinstance(config, str) or config not in self.fits:
            raise UnknownConfigError(f"no configuration {config!r}; the study has: {', '.join(self.fits)}")
        return self.fits[config]

    def __iter__(self) -> Iterator[str]:
        return iter(self.fits)

    def __len__(self) -> int:
        return len(self.fits)

    @property
    def configs(self) -> list[str]:
        """The names of the fitted configurations."""
        return list(self.fits)

    @property
    def settings(self) -> Settings:
        """The specification, seed and sampler settings."""
        return self.fitter.settings

    @property
    def methods(self) -> list[str]:
        """The methods that were run. The last is the one to trust most."""
        return list(next(iter(self.fits.values())).laws)

    @property
    def distances(self) -> list[float]:
        """A low, the median and a high distance of the data, rounded; [NaN] when it has none."""
        return self.distances_on(None)

    @property
    def distance(self) -> float:
        """The default for comparisons: the middle of `distances`."""
        return self.distances[len(self.distances) // 2]

    @cached_property
    def audit(self) -> Audit:
        """What `bayeslaw inspect` shows, under this study's specification."""
        return audited(self.results, {config: (fit.sample, fit.runs) for config, fit in self.fits.items()})

    @property
    def findings(self) -> tuple[Note, ...]:
        """All that was set aside or noticed in the data."""
        return self.audit.findings

    @cached_property
    def keys(self) -> dict[str, Key]:
        """Each configuration's key, by its name."""
        return {config: key_of(fit.answers, self.splits) for config, fit in self.fits.items()}

    @cached_property
    def mean(self) -> str:
        """What stands for the benchmark in a mean over them. No real one has that name."""
        taken, name = set(self.results.table.get(BENCHMARK, ())), "mean"
        while name in taken:
            name += " of all"
        return name

    @cached_property
    def graded(self) -> bool:
        """Whether some answers have scores between right and wrong."""
        return outcome.graded(self.results.table["correct"].to_numpy())

    @property
    def measure(self) -> str:
        """The word for a mean outcome."""
        return "score" if self.graded else "accuracy"

    @cached_property
    def benchmarks(self) -> dict[str, str]:
        """Each configuration's benchmark; empty unless the study has several."""
        tables = {name: fit.answers for name, fit in self.fits.items()}
        named = {name: rows[BENCHMARK].iloc[0] for name, rows in tables.items() if BENCHMARK in rows}
        return named if len(set(named.values()) - {""}) > 1 or BENCHMARK in self.splits else {}

    def labels(self, config: str) -> Labels:
        """The benchmark and subgroup that a configuration lies in, whether or not its name says so."""
        key = self.keys[config]
        return (key.on(self.benchmarks[config]) if self.benchmarks else key).labels

    @remembered
    def distances_on(self, benchmark: str | None) -> list[float]:
        """As `distances`, for one benchmark; for None, over all."""
        fits = [fit for name, fit in self.fits.items() if benchmark in (None, self.benchmarks.get(name))]
        return default_distances(fit.sample for fit in fits)

    @cached_property
    def items(self) -> Items:
        identity = [BENCHMARK] * bool(self.benchmarks) + ["video", "question"]
        return match({config: fit.answers for config, fit in self.fits.items()}, identity)

    def items_of(self, view: View) -> Array:
        """The item of each of a view's rows."""
        return self.items.of_rows[view.config][view.places]

    @remembered
    def run_table(self, labels: Labels, subgroup: Labels) -> RunTable:
        """The table of all runs that have these labels, on the questions of a subgroup."""
        views = [View.of(fit) for config, fit in self.fits.items() if self.labels(config) == labels]
        for column, value in subgroup:
            views = [view.subgroups(column)[value] for view in views if value in view.subgroups(column)]
        sweeps = {view.config: (view.answers, view.runs, self.items_of(view)) for view in views}
        return RunTable.of(sweeps, self.items.question)
