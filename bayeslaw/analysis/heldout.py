"""Specifications compared by how well they predict whole videos that they were not fitted to."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from bayeslaw.analysis import scope
from bayeslaw.analysis.result import marked
from bayeslaw.core import arguments, outcome, parallel, wording
from bayeslaw.core.arguments import Names
from bayeslaw.core.law import Array
from bayeslaw.core.settings import Settings
from bayeslaw.core.spec import Spec
from bayeslaw.core.streams import stream
from bayeslaw.design.sample import prepare
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.hierarchical.convergence import diagnose
from bayeslaw.hierarchical.structure import Structure

_CHAINS, _DRAWS = 2, 60  # enough to notice bad mixing
_THINNING = 3  # neighbouring draws add little to the average, and integrating one costs more than drawing it
_ROUGH_RHAT = 1.1  # from chains this short, anything less is noise
_GRADED = "graded scores have no probability, so read only the differences"
_COLUMNS = ["config", "spec", "elpd", "se", "difference", "difference_se", "mcse", "videos", "note"]


def compare_specs(
    study: Fitted,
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
        A row per configuration and specification, best first. `elpd` sums each held-out video's log
        predictive probability. `difference` is from the best, and its standard error is paired by video.
        `mcse` is the part of that error that integration adds.

    Example:
        >>> sorted(study.compare_specs("intercepts", "A", folds=2)["spec"])
        ['default', 'intercepts']
    """
    if study.own_model:
        raise NotEstimableError(
            "held-out videos can rank specifications, but not a model "
            "of your own; fit without model= to rank those"
        )
    fitter, fits = study.fitter, scope.named(study, config)
    loaded = map(Spec.load, specs if isinstance(specs, Iterable) and not isinstance(specs, str) else [specs])
    named, seed = _named([fitter.settings.spec, *loaded]), fitter.settings.seed
    usable = [fit for fit in fits if not fit.sample.unclustered]
    most = min((len(fit.sample.videos) for fit in usable), default=np.inf)
    folds = arguments.whole(folds, "folds", 2, most)
    jobs, targets, scores = [], [], {}
    for fit in usable:
        count, answers = len(fit.sample.videos), fit.answers.iloc[fit.sample.places]
        fold = stream(seed, "folds").permutation(count) % folds
        scores[fit.config] = np.empty((len(named), 3, count))
        for k, spec in enumerate(named.values()):
            # On the fit's own rows, which an earlier release may have selected by other rules.
            structure = Structure(prepare(answers, spec.terms, paper_range=False), spec)
            jobs += [(structure, fold == f, seed, f) for f in range(folds)]
            targets += [(scores[fit.config][k], fold == f) for f in range(folds)]
    shown = "Predicting held-out videos" if fitter.progress else None
    for index, result in parallel.run(_predict, jobs, executor=fitter.executor, progress=shown):
        target, held = targets[index]
        target[:, held] = result
    rows = [row for fit in fits for row in _ranked(fit, list(named), scores.get(fit.config))]
    return marked(study, pd.DataFrame(rows, columns=_COLUMNS))


def _named(specs: Sequence[Spec]) -> dict[str, Spec]:
    """Each distinct specification once, under a name of its own."""
    named: dict[str, Spec] = {}
    for spec in specs:
        if (bare := replace(spec, name="")) not in named.values():
            named[f"{spec.name} ({len(named) + 1})" if spec.name in named else spec.name] = bare
    return named


def _ranked(fit: Fit, names: list[str], scores: Array | None) -> list[dict]:
    if scores is None:
        return [{"config": fit.config, "spec": s, "videos": 0, "note": fit.sample.unclustered} for s in names]
    elpd, errors, rhats = scores.swapaxes(0, 1)
    order, count = np.argsort(-elpd.sum(axis=1), kind="stable"), elpd.shape[1]
    rows, graded = [], _GRADED if outcome.graded(fit.sample.correct) else ""
    for k in order:
        difference = elpd[k] - elpd[order[0]]
        totals = [total for v in (elpd[k], difference) for total in (v.sum(), np.sqrt(count) * v.std(ddof=1))]
        rhat = rhats[k].max()
        note = f"θ or the scales mixed badly (R-hat {rhat:.2f})" if rhat > _ROUGH_RHAT else ""
        values = fit.config, names[k], *totals, np.linalg.norm(errors[k]), count, wording.notes(note, graded)
        rows.append(dict(zip(_COLUMNS, values, strict=True)))
    return rows


def _predict(structure: Structure, held: Array, seed: int, fold: int) -> Array:
    """For each held-out video: its log predictive probability, that number's error, and the fit's R-hat."""
    from bayeslaw.hierarchical import marginal, sampling  # these load xarray and SciPy

    out, rng = held[structure.sample.video], stream(seed, "held-out videos", fold)
    short = Settings(structure.spec, int(rng.integers(2**62)), _DRAWS, _CHAINS)
    draws, _ = sampling.sample(structure.on_rows(~out), short, effects=False)
    variables = sampling.stacked(draws, structure.priors)
    rhat, _ = diagnose(np.hstack(list(variables.values())), _CHAINS)
    thinned = {name: values[::_THINNING] for name, values in variables.items()}
    elpd, error = marginal.log_marginal(structure, out, thinned, rng)
    return np.array([elpd, error, np.full(len(elpd), rhat)])
