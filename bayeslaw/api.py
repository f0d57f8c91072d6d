"""From results to a study."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bayeslaw.core.settings import CHAINS, Settings
from bayeslaw.core.spec import Spec
from bayeslaw.design.sample import prepare
from bayeslaw.design.subgroups import split
from bayeslaw.fits.runner import Fitter
from bayeslaw.reading.names import plain
from bayeslaw.reading.read import read
from bayeslaw.reading.results import Results
from bayeslaw.study import Study

if TYPE_CHECKING:
    from bayeslaw.fits.cache import Cache


def fit(
    results: Any,
    *more: Any,
    seed: int = 0,
    spec: Spec | str | Path | None = None,
    by: str | None = None,
    draws: int | None = None,
    chains: int = CHAINS,
    distance_edges: Sequence[float] | None = None,
    length_edges: Sequence[float] | None = None,
    progress: bool = True,
    executor: Executor | None = None,
    cache: str | Path | Cache | None = None,
    **reading: Any,
) -> Study:
    """Fit the paper's estimator and the hierarchical model to each configuration.

    Args:
        results: What `read` returns, or anything that it takes; `reading` goes to `read`.
        seed: On one machine, the same seed and rows give the same numbers.
        spec: A `Spec`, a TOML file, or the name of a shipped one.
        by: A column such as "task". Each of its values is fitted separately.
        draws: Per chain. By default 500, with longer chains thinned to that until the fit converges.
        distance_edges, length_edges: Inner edges, in seconds, of the paper's tiers and length buckets.
        executor: Runs the fits. The default uses the local cores.
        cache: A folder that keeps each fit as it completes, and supplies those that have not changed.
    """
    from bayeslaw.fits.cache import Cache

    settings = Settings(Spec.load(spec), seed, draws, chains, distance_edges, length_edges)  # type: ignore[arg-type]
    kept = Cache(cache) if isinstance(cache, str | Path) else cache
    study = _study(read(results, *more, **reading), Fitter(settings, executor, progress, kept), by)
    study.fitter.executor = None  # it may be shut down long before a comparison needs a refit
    return study


def wls(
    results: Any,
    *more: Any,
    seed: int = 0,
    spec: Spec | str | Path | None = None,
    by: str | None = None,
    distance_edges: Sequence[float] | None = None,
    length_edges: Sequence[float] | None = None,
    executor: Executor | None = None,
    **reading: Any,
) -> Study:
    """The paper's estimator alone, with its two bootstraps. It never imports PyMC. Arguments as for `fit`."""
    settings = Settings(Spec.load(spec), seed, None, CHAINS, distance_edges, length_edges, False)  # type: ignore[arg-type]
    study = _study(read(results, *more, **reading), Fitter(settings, executor), by)
    study.fitter.executor = None
    return study


def _study(results: Results, fitter: Fitter, by: str | None) -> Study:
    by = None if by is None else plain(by)
    results = results if by is None else split(results, by)
    answers = [rows.reset_index(drop=True) for _, rows in results.table.groupby("config", sort=False)]
    fits = fitter.fit([prepare(rows, fitter.settings.spec.terms) for rows in answers], answers, trace=True)
    return Study(results, {fit.config: fit for fit in fits}, fitter, by)
