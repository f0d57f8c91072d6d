"""What a study holds. The stages that answer questions take this, and `Study` adds the methods."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from bayeslaw.core.key import BENCHMARK, Key
from bayeslaw.core.notes import Note
from bayeslaw.core.settings import Settings
from bayeslaw.design.audit import Audit, audit
from bayeslaw.design.sample import default_distances
from bayeslaw.design.splitting import key_of, label, texts
from bayeslaw.errors import UnknownConfigError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.runner import Fitter
from bayeslaw.reading.results import Results


@dataclass(frozen=True, eq=False, repr=False)
class Fitted:
    """Results, and a fit for each of their configurations.

    Attributes:
        splits: The columns whose values were fitted apart: "benchmark", then the user's `by`.
        own_model: Whether the user's PyMC model was fitted in place of ours.
        cautions: For each configuration that has been checked, the notes of the checks that it did not pass.
        remembered: What the stages have worked out about this study and will need again.
    """

    results: Results
    fits: Mapping[str, Fit]
    fitter: Fitter
    splits: tuple[str, ...] = ()
    by: str | None = None
    own_model: bool = False
    cautions: dict[str, tuple[Note, ...]] = field(default_factory=dict)
    remembered: dict[Any, Any] = field(default_factory=dict, init=False)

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

    @cached_property
    def distances(self) -> list[float]:
        """A low, the median and a high distance of the data, rounded; [NaN] when it has none."""
        return default_distances(fit.sample for fit in self.fits.values())

    @property
    def distance(self) -> float:
        """The default for comparisons: the middle of `distances`."""
        return self.distances[len(self.distances) // 2]

    @cached_property
    def audit(self) -> Audit:
        """What `bayeslaw inspect` shows, under this study's specification."""
        return audit(self.results, {config: fit.sample for config, fit in self.fits.items()})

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
        return bool((self.results.table["correct"] % 1).any())

    @property
    def measure(self) -> str:
        """The word for a mean outcome."""
        return "score" if self.graded else "accuracy"

    @cached_property
    def labels(self) -> dict[str, dict[str, str]]:
        """Each configuration's value of each column in `splits`."""
        return {
            config: {column: texts(fit.answers[:1], column).iloc[0] for column in self.splits}
            for config, fit in self.fits.items()
        }

    def name_without(self, config: str, columns: Collection[str]) -> str:
        """A configuration's name without the labels that some of `splits` gave it."""
        labels = self.labels[config]
        name = config.removesuffix("".join(label("", value) for value in labels.values()))
        return name + "".join(label("", value) for column, value in labels.items() if column not in columns)
