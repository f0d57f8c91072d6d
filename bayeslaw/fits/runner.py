"""Fitting many configurations, each distinct one once."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

import numpy as np
import pandas as pd

from bayeslaw.core import parallel
from bayeslaw.core.key import BENCHMARK
from bayeslaw.core.settings import Settings
from bayeslaw.design.sample import Sample, prepare
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.job import Checker, fitted
from bayeslaw.fits.view import View
from bayeslaw.hierarchical.structure import Structure
from bayeslaw.version import build

if TYPE_CHECKING:
    from bayeslaw.hierarchical.sampling import Builder


class Store(Protocol):
    """Keeps finished fits by their `digest`."""

    def get(self, digest: str, answers: pd.DataFrame, settings: Settings) -> Fit | None: ...
    def put(self, digest: str, fit: Fit) -> None: ...


def digest(answers: pd.DataFrame, settings: Settings) -> str:
    """Of all that decides a fit's numbers. Names do not, nor columns that only other configurations fill."""
    columns = dict(answers.items()) | {"correct": answers["correct"].astype(float)}
    columns.setdefault("setting", answers["budget"])
    hashed = hashlib.sha256(settings.to_json().encode())
    for name in sorted(columns.keys() - {"config", "model", "strategy", BENCHMARK}, key=str):
        codes, values = pd.factorize(columns[name])
        if values.tolist() not in ([], [""]):
            hashed.update(f"{name} {values.tolist()}".encode() + codes.tobytes())
    return hashed.hexdigest()[:32]


def laid_over(sample: Sample, answers: pd.DataFrame) -> Sample:
    """The same selection from `answers`, which may have another name and more columns."""
    seen = {name: sample.rows[name].to_numpy() for name in ("distance", "length")}
    rows = answers.iloc[sample.places].reset_index(drop=True).assign(**seen)
    findings = tuple(replace(note, config=rows["config"].iloc[0]) for note in sample.findings)
    return replace(sample, rows=rows, findings=findings)


@dataclass(eq=False)
class Fitter:
    """How a study's fits are run. `check` runs in each fit's job, so that a kept fit has its checks."""

    settings: Settings
    executor: Executor | None = None
    progress: bool = True
    cache: Store | None = None
    builder: Builder | None = None
    check: Checker | None = None
    reused: int = 0  # how many fits were not run again

    def fit(self, answers: Sequence[pd.DataFrame], earlier: Iterable[Fit] = ()) -> list[Fit]:
        """A fit for each configuration's rows. Those of `earlier` fits serve where nothing has changed."""
        digests = [digest(rows, self.settings) for rows in answers]
        wanted = dict(zip(digests, answers, strict=True))
        known = {digest(fit.answers, fit.settings): fit for fit in earlier}
        done = {name: fit for name in wanted if name in known and (fit := _current(known[name]))}
        for name, rows in wanted.items():
            if name not in done and self.cache and (fit := self.cache.get(name, rows, self.settings)):
                done[name] = fit
        self.reused += sum(name in done for name in digests)
        # Long jobs go first, so that the cores finish together.
        order = sorted((name for name in wanted if name not in done), key=lambda name: -len(wanted[name]))
        for index, fit in self._run([wanted[name] for name in order]):
            done[order[index]] = fit
            if self.cache and fit.posterior:  # any other is as quick to fit again
                self.cache.put(order[index], fit)
        return [_named(done[name], rows) for name, rows in zip(digests, answers, strict=True)]

    def _run(self, answers: list[pd.DataFrame]) -> Iterable[tuple[int, Fit]]:
        jobs = [(rows, self.settings, self.builder, self.check) for rows in answers]
        if self.builder and not self.executor:
            # PyMC compiles one model at a time, and its chains fill the cores.
            return enumerate(fitted(*job) for job in jobs)
        label = "Fitting" if self.progress and self.settings.hierarchical else None
        return parallel.run(fitted, jobs, executor=self.executor, progress=label)


def _current(fit: Fit) -> Fit | None:
    """An earlier fit as this build would give it, or None if this build would fit other rows or terms.

    Another build's draws need not pair with this one's, so they are taken from its posterior again.
    """
    if fit.build == build():
        return fit
    sample = prepare(fit.answers, fit.settings.spec.terms)
    if sample.form.terms != fit.form.terms or not np.array_equal(sample.places, fit.sample.places):
        return None
    view = View.of(replace(fit, laws={}))
    return replace(fit, laws={method: view.law(method) for method in view.methods})


def _named(fit: Fit, answers: pd.DataFrame) -> Fit:
    if fit.answers is answers:
        return fit
    sample = laid_over(fit.sample, answers)
    posterior = fit.posterior and replace(fit.posterior, structure=Structure(sample, fit.settings.spec))
    return replace(fit, sample=sample, answers=answers, posterior=posterior)
