"""From results to a study."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bayeslaw.analysis import checks
from bayeslaw.core.settings import CHAINS, Settings
from bayeslaw.core.spec import Spec
from bayeslaw.design.splitting import describing, split
from bayeslaw.errors import InputError
from bayeslaw.fits.fitted import BENCHMARK
from bayeslaw.fits.runner import Fitter
from bayeslaw.reading.read import read
from bayeslaw.reading.results import Results
from bayeslaw.study import Study

if TYPE_CHECKING:
    from bayeslaw.storage.cache import Cache


def fit(
    results: Any,
    *more: Any,
    seed: int = 0,
    spec: Spec | str | Path | None = None,
    model: Callable[[Any], Any] | None = None,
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
    """Fit the paper's estimator and the hierarchical model to each configuration, and check the fits.

    Args:
        results: What `read` returns, or anything that it takes.
        *more: More sources for `read`.
        seed: On one machine, the same seed and rows give the same numbers.
        spec: A `Spec`, a TOML file, or the name of a shipped one, such as "straight".
        model: A function that builds your own PyMC model from a configuration's `Parts`, in place of ours.
        by: A column such as "task". Each of its values is fitted separately, as "name [value]".
        draws: Per chain. By default 250, with longer chains thinned to that until the fit converges.
        chains: How many chains the sampler runs.
        distance_edges: Inner edges, in seconds, of the paper's distance tiers.
        length_edges: The same for its length buckets.
        progress: Whether to show a bar, in a terminal or notebook.
        executor: Runs the fits. The default uses the local cores.
        cache: A folder that keeps each fit as it completes, and supplies those that have not changed.
        **reading: Options for `read`, such as `unit=`.

    Returns:
        The study. With several benchmarks, each is fitted separately, as "name [benchmark]".

    Example:
        >>> bl.fit(results, draws=50, progress=False).configs
        ['A', 'B']
    """
    from bayeslaw.storage.cache import Cache

    if model is not None and not callable(model):
        raise InputError(f"model is {model!r}; it takes a function that builds a PyMC model")
    if model is not None and cache is not None:
        raise InputError("cache= cannot tell when your own model changes, so it does not go with model=")
    settings = Settings(Spec.load(spec), seed, draws, chains, distance_edges, length_edges)  # type: ignore[arg-type]
    kept = Cache(cache) if isinstance(cache, str | Path) else cache
    study = _study(read(results, *more, **reading), Fitter(settings, executor, progress, kept, model), by)
    checks.results(study, study.configs)  # every result carries their verdicts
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
    """The paper's estimator alone, with its two bootstraps. It needs no sampler, so it is quick.

    Args:
        results: As for `fit`, and so are the other arguments.

    Returns:
        A study that answers the same questions, without the hierarchical method.

    Example:
        >>> bl.wls(results).methods
        ['wls-cell', 'wls-video']
    """
    settings = Settings(Spec.load(spec), seed, None, CHAINS, distance_edges, length_edges, False)  # type: ignore[arg-type]
    return _study(read(results, *more, **reading), Fitter(settings, executor), by)


def load(path: str | Path) -> Study:
    """Open a study that any released version saved.

    Args:
        path: The file that `Study.save` or the command line wrote, or the folder that holds `study.nc`.

    Returns:
        The study, with the numbers that it had.

    Example:
        >>> bl.load(study.save("study.nc")).configs
        ['A', 'B']
    """
    from bayeslaw.storage import study_file

    return study_file.load(path, Study)


def _study(results: Results, fitter: Fitter, by: str | None) -> Study:
    table, by = results.table, None if by is None else describing(results.table, by, "by")
    several = BENCHMARK in table and table.groupby("config")[BENCHMARK].nunique().max() > 1
    splits = tuple(column for column in dict.fromkeys([BENCHMARK if several else None, by]) if column)
    results = reduce(split, splits, results)
    fits = fitter.fit(
        [rows.reset_index(drop=True) for _, rows in results.table.groupby("config", sort=False)]
    )
    fitter.executor = None  # it may be shut down long before the study is done with
    return Study(results, {fit.config: fit for fit in fits}, fitter, splits, by, fitter.builder is not None)
