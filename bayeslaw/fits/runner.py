"""Fitting many configurations, each distinct one once."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from typing import Any, Protocol

import pandas as pd

from bayeslaw.core import parallel
from bayeslaw.core.settings import Settings
from bayeslaw.design.sample import Sample, prepare
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.job import Estimates, estimates

_NAMES = ["config", "model", "strategy"]


def key(sample: Sample, settings: Settings) -> str:
    """A digest of all that decides a fit's numbers. The configuration's name does not."""
    rows = sample.rows.drop(columns=_NAMES)
    digest = hashlib.sha256(f"{settings.to_json()} {sample.form.describe()} {list(rows)}".encode())
    digest.update(pd.util.hash_pandas_object(rows, index=False).to_numpy().tobytes())
    return digest.hexdigest()[:32]


class Cache(Protocol):
    """Keeps finished estimates by their `key`."""

    def get(self, key: str, sample: Sample, settings: Settings) -> Estimates | None: ...
    def put(self, key: str, found: Estimates) -> None: ...


@dataclass(eq=False)
class Fitter:
    """How a study's fits are run."""

    settings: Settings
    executor: Executor | None = None
    progress: bool = True
    cache: Cache | None = None
    builder: Any = None
    reused: int = 0  # how many fits the cache supplied

    def fit(self, answers: Sequence[pd.DataFrame]) -> list[Fit]:
        """A fit for each configuration's rows."""
        samples = [prepare(rows, self.settings.spec.terms) for rows in answers]
        keys = [key(sample, self.settings) for sample in samples]
        wanted = dict(zip(keys, zip(samples, answers, strict=True), strict=True))
        done: dict[str, Estimates] = {}
        if self.cache:
            kept = {name: self.cache.get(name, sample, self.settings) for name, (sample, _) in wanted.items()}
            done = {name: found for name, found in kept.items() if found}
            self.reused += len(done)
        # Long jobs go first, so that the cores finish together.
        order = sorted(
            (name for name in wanted if name not in done), key=lambda name: -len(wanted[name][0].rows)
        )
        jobs = [(wanted[name][0], self.settings, wanted[name][1], self.builder) for name in order]
        if (
            self.builder and not self.executor
        ):  # PyMC compiles one model at a time, and its chains fill the cores
            results: Any = enumerate(estimates(*job) for job in jobs)
        else:
            shown = "Fitting" if self.progress and self.settings.hierarchical else None
            results = parallel.run(estimates, jobs, executor=self.executor, progress=shown)
        for index, result in results:
            done[order[index]] = result
            if self.cache:
                self.cache.put(order[index], result)
        return [
            Fit(sample, self.settings, done[name].laws, rows, done[name].posterior)
            for name, sample, rows in zip(keys, samples, answers, strict=True)
        ]
