"""Fitting many samples, each at most once."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import pandas as pd

from bayeslaw.core import parallel
from bayeslaw.core.settings import Settings
from bayeslaw.design.sample import Sample
from bayeslaw.fits.fit import Estimates, Fit, estimates

if TYPE_CHECKING:
    from bayeslaw.fits.cache import Cache


def key(sample: Sample, settings: Settings) -> str:
    """A digest of all that decides a fit's numbers. The configuration's name does not."""
    digest = hashlib.sha256(f"{settings.to_json()} {sample.form.describe()}".encode())
    digest.update(sample.design_digest + sample.correct.tobytes() + sample.trials.tobytes())
    return digest.hexdigest()[:32]


@dataclass(eq=False)
class Fitter:
    """Runs fits and remembers them, so that a refit on shared rows is made once and saved with the study."""

    settings: Settings
    executor: Executor | None = None
    progress: bool = True
    cache: Cache | None = None
    done: dict[str, Estimates] = field(default_factory=dict)
    builds: dict[str, str] = field(default_factory=dict)  # of the fits that were loaded from a file
    reused: int = 0  # how many the cache supplied

    def missing(self, samples: Sequence[Sample]) -> int:
        return len({key(sample, self.settings) for sample in samples} - set(self.done))

    def fit(self, samples: Sequence[Sample], answers: Sequence[pd.DataFrame], trace: bool) -> list[Fit]:
        keys = [key(sample, self.settings) for sample in samples]
        wanted = {k: sample for k, sample in zip(keys, samples, strict=True) if k not in self.done}
        for k in list(wanted) if self.cache else ():
            found = self.cache.get(k)  # type: ignore[union-attr]
            # A refit that was kept without its trace cannot stand in for a fit that needs one.
            if found and (found[1] is not None or not trace or wanted[k].unclustered):
                self.done[k] = found
                self.reused += 1
                del wanted[k]
        order = sorted(wanted, key=lambda k: -len(wanted[k].rows))  # long jobs first, to finish together
        jobs = [(wanted[k], self.settings, trace) for k in order]
        label = "Fitting" if trace else "Refitting on shared rows"
        shown = label if self.progress and self.settings.hierarchical else None
        for index, result in parallel.run(estimates, jobs, executor=self.executor, progress=shown):
            self.done[order[index]] = result
            if self.cache:
                self.cache.put(order[index], result)
        return [
            Fit(sample, self.settings, self.done[k][0], rows, self.done[k][1])
            for k, sample, rows in zip(keys, samples, answers, strict=True)
        ]

    def refit(self, fits: Sequence[Fit], samples: Sequence[Sample]) -> list[Fit]:
        """The same configurations on other rows. Only the law's draws are kept."""
        return self.fit(samples, [fit.answers for fit in fits], trace=False)
