"""From results to a study."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bayeslaw.analysis import checks
from bayeslaw.core.spec import Spec
from bayeslaw.design.splitting import describing, split, splits_of
from bayeslaw.errors import InputError
from bayeslaw.fits.runner import Fitter
from bayeslaw.storage.extension import Inputs, gather
from bayeslaw.study import Study

if TYPE_CHECKING:
    from bayeslaw.storage.cache import Cache


def fit(
    results: Any,
    *more: Any,
    seed: int | None = None,
    spec: Spec | str | Path | None = None,
    model: Callable[[Any], Any] | None = None,
    by: str | None = None,
    draws: int | None = None,
    chains: int | None = None,
    distance_edges: Sequence[float] | None = None,
    length_edges: Sequence[float] | None = None,
    progress: bool = True,
    executor: Executor | None = None,
    cache: str | Path | Cache | None = None,
    **reading: Any,
) -> Study:
    """Fit the paper's estimator and the hierarchical model to each configuration, and check the fits.

    Args:
        results: What `read` returns, or anything that it takes. A study, its file or its folder can be among
            the sources. Then only what is new is fitted, and arguments that are left out keep its values.
        *more: More sources.
        seed: 0 by default. On one machine, the same seed and rows give the same numbers.
        spec: A `Spec`, a TOML file, or the name of a shipped one, such as "straight".
        model: A function that builds your own PyMC model from a configuration's `Parts`, in place of ours.
        by: A column such as "task". Each of its values is fitted separately, as "name [value]".
        draws: Per chain. By default 250, with longer chains thinned to that until the fit converges.
        chains: How many chains the sampler runs; 4 by default.
        distance_edges: Inner edges, in seconds, of the paper's distance tiers.
        length_edges: The same for its length buckets.
        progress: Whether to show a bar, in a terminal or notebook.
        executor: Runs the fits. The default uses the local cores.
        cache: A folder that keeps each fit as it completes, and supplies those that have not changed.
        **reading: Options for `read`, such as `unit=`. They leave a study's own rows as they are.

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
    inputs = gather(results, *more, **reading)
    if model is None and any(study.own_model for study in inputs.studies):
        raise InputError(
            "the study was fitted with your own model, which it does not keep; give model= again"
        )
    edges = {"distance_edges": distance_edges, "length_edges": length_edges}
    settings = inputs.settings(spec=spec, seed=seed, draws=draws, chains=chains, hierarchical=True, **edges)
    kept = Cache(Path(cache)) if isinstance(cache, str | Path) else cache
    return _study(inputs, Fitter(settings, executor, progress, kept, model, checks.run), by)


def wls(
    results: Any,
    *more: Any,
    seed: int | None = None,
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
    inputs = gather(results, *more, **reading)
    edges = {"distance_edges": distance_edges, "length_edges": length_edges}
    settings = inputs.settings(spec=spec, seed=seed, hierarchical=False, **edges)
    return _study(inputs, Fitter(settings, executor), by)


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

    return checks.complete(study_file.load(path, Study))


def _study(inputs: Inputs, fitter: Fitter, by: str | None) -> Study:
    table = inputs.results.table
    by = inputs.studies[0].by if by is None and inputs.studies else by
    splits = splits_of(table, by)
    by = None if by is None else describing(table, by, "by")
    results = split(inputs.results, splits)
    answers = [rows.reset_index(drop=True) for _, rows in results.table.groupby("config", sort=False)]
    # Nothing tells whether a user's own model is the one that it was, so it is fitted to everything.
    earlier = [] if fitter.builder else [fit for study in inputs.studies for fit in study.fits.values()]
    fits = fitter.fit(answers, earlier)
    fitter.executor = None  # it may be shut down long before the study is done with
    named = {fit.config: fit for fit in fits}
    return checks.complete(Study(results, named, fitter, splits, by, fitter.builder is not None))
