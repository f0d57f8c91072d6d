"""Specifications compared by how well they predict whole videos that they were not fitted to."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats

from bayeslaw.analysis.checks.marginal import log_marginal
from bayeslaw.core import parallel
from bayeslaw.core.law import Array
from bayeslaw.core.settings import Settings
from bayeslaw.core.spec import Spec
from bayeslaw.design.sample import Sample, prepare
from bayeslaw.errors import InputError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.runner import Fitter
from bayeslaw.hierarchical.fast import nuts
from bayeslaw.hierarchical.fast.layout import Layout
from bayeslaw.hierarchical.fast.sites import fit_sites
from bayeslaw.hierarchical.structure import Structure

_CHAINS, _DRAWS, _THINNING = 2, 192, 3
_ROUGH_RHAT = 1.1
_COLUMNS = ["config", "spec", "elpd", "se", "difference", "difference_se", "mcse", "videos", "note"]


def compare_specs(fitter: Fitter, fits: Iterable[Fit], specs: Sequence[Spec], folds: int) -> pd.DataFrame:
    """A row per configuration and specification, best first, with the study's own among them.

    `elpd` sums each held-out video's log predictive probability. `difference` is from the best, and its
    standard error is paired by video. `mcse` is the part of that error that integration adds.
    """
    fits, named, seed = list(fits), _named([fitter.settings.spec, *specs]), fitter.settings.seed
    usable = [fit for fit in fits if not fit.sample.unclustered]
    most = min((len(fit.sample.videos) for fit in usable), default=np.inf)
    if not isinstance(folds, Integral) or not 2 <= folds <= most:
        raise InputError(f"folds is {folds!r}; it takes a whole number from 2 to the number of videos")
    jobs, places, found = [], [], {}
    for fit in usable:
        count = len(fit.sample.videos)
        fold = np.random.default_rng([seed, 6]).permutation(count) % folds
        found[fit.config] = np.empty((len(named), 3, count))
        for k, spec in enumerate(named.values()):
            sample = (
                fit.sample if spec.terms == fitter.settings.spec.terms else prepare(fit.answers, spec.terms)
            )
            jobs += [(sample, spec, fold == f, seed, f) for f in range(folds)]
            places += [(found[fit.config][k], fold == f) for f in range(folds)]
    shown = "Predicting held-out videos" if fitter.progress else None
    for index, result in parallel.run(_predict, jobs, executor=fitter.executor, progress=shown):
        target, held = places[index]
        target[:, held] = result
    rows = []
    for fit in fits:
        if fit.config in found:
            rows += _ranked(fit.config, list(named), found[fit.config])
        else:
            blank = {"config": fit.config, "videos": 0, "note": fit.sample.unclustered}
            rows += [blank | {"spec": name} for name in named]
    return pd.DataFrame(rows, columns=_COLUMNS)


def _named(specs: Sequence[Spec]) -> dict[str, Spec]:
    """Each distinct specification once, under a name of its own."""
    found: dict[str, Spec] = {}
    for spec in specs:
        if (bare := replace(spec, name="")) not in found.values():
            found[f"{spec.name} ({len(found) + 1})" if spec.name in found else spec.name] = bare
    return found


def _ranked(config: str, names: list[str], found: Array) -> list[dict]:
    elpd, errors, rhats = found.swapaxes(0, 1)
    order, count = np.argsort(-elpd.sum(axis=1), kind="stable"), elpd.shape[1]
    rows = []
    for k in order:
        difference = elpd[k] - elpd[order[0]]
        totals = [total for v in (elpd[k], difference) for total in (v.sum(), np.sqrt(count) * v.std(ddof=1))]
        note = f"θ or the scales mixed badly (R-hat {rhats[k].max():.2f})" * bool(
            rhats[k].max() > _ROUGH_RHAT
        )
        values = [config, names[k], *totals, np.linalg.norm(errors[k]), count, note]
        rows.append(dict(zip(_COLUMNS, values, strict=True)))
    return rows


@dataclass(frozen=True, eq=False, kw_only=True)
class _Training(Sample):
    """Some of a sample's rows with the whole sample's regressors, so that θ carries over to the rest."""

    whole: Sample
    kept: Array

    @cached_property
    def centres(self) -> Array:
        return self.whole.centres

    @cached_property
    def controls(self) -> Array:
        return self.whole.controls[self.kept]


def _predict(sample: Sample, spec: Spec, held: Array, seed: int, fold: int) -> Array:
    """For each held-out video: its log predictive probability, that number's error, and the fit's R-hat."""
    out = held[sample.video]
    trained = Structure(_Training(sample.rows[~out], sample.form, whole=sample, kept=~out), spec)
    layout, rng = Layout(trained), np.random.default_rng([seed, 7, fold])
    short = Settings(spec, int(rng.integers(2**62)), _DRAWS, _CHAINS)
    variables, _ = nuts.sample(layout, *fit_sites(layout), short)
    variables = {name: values for name, values in variables.items() if not name.startswith("z_")}
    rhat = array_stats.rhat(np.column_stack(list(variables.values())).T.reshape(-1, _CHAINS, _DRAWS)).max()
    thinned = {name: values[::_THINNING] for name, values in variables.items()}
    elpd, error = log_marginal(Structure(sample, spec), out, trained.terms, trained.effects, thinned, rng)
    return np.array([elpd, error, np.full(len(elpd), rhat)])
