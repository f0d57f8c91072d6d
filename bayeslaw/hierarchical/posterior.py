"""Sampling one configuration until its population values converge, and labelling the result."""

import time
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr
from arviz_stats.base import array_stats

from bayeslaw.core import law
from bayeslaw.core.law import Array
from bayeslaw.core.settings import Settings
from bayeslaw.hierarchical import predictive
from bayeslaw.hierarchical.convergence import GOOD_DIVERGENT, GOOD_RHAT, NEAR_RHAT, Convergence
from bayeslaw.hierarchical.fast import nuts
from bayeslaw.hierarchical.fast.layout import Layout
from bayeslaw.hierarchical.fast.sites import fit_sites
from bayeslaw.hierarchical.predictions import Predictions
from bayeslaw.hierarchical.structure import Structure

_EFFORTS = (1, 2, 4)
_Named = dict[str, tuple[list[str], Array]]  # each variable's own dimensions, and its draws


@dataclass(frozen=True, eq=False)
class Posterior:
    """A model's draws for one sample. `trace` is all that needs saving."""

    structure: Structure
    trace: xr.DataTree

    @property
    def convergence(self) -> Convergence:
        return Convergence.from_attrs(self.trace["posterior"].attrs)

    @cached_property
    def predictions(self) -> Predictions:
        return _predictions(
            self.structure, predictive.stacked(self.structure, self.trace["posterior"].to_dataset())
        )


def _predictions(structure: Structure, variables: dict[str, Array]) -> Predictions:
    chances = predictive.chances(structure, variables, False, np.random.default_rng(0))
    columns = structure.matrix(structure.terms)
    return Predictions.of(structure.sample, columns, chances, len(variables["conditional"]))


def sample_posterior(structure: Structure, settings: Settings) -> Posterior:
    """Sample until the population values converge."""
    sample, chains = structure.sample, settings.chains
    assert sample.pooled is not None
    inverse = np.linalg.inv(sample.pooled.information.sum(axis=0))
    began = time.perf_counter()
    layout = Layout(structure)
    sites, rough = fit_sites(layout)
    seconds, careful = 0.0, False
    for effort in _EFFORTS if settings.draws is None else _EFFORTS[:1]:
        variables, stats = nuts.sample(layout, sites, rough, settings, effort, careful)
        seconds += time.perf_counter() - began
        predictions = _predictions(structure, variables)
        scores = predictions.scores @ np.linalg.lstsq(predictions.columns, sample.x)[0]
        unweighted = (sample.pooled.coefficients - scores @ inverse) @ sample.to_law
        judged = [unweighted[:, sample.form.mask]]
        if "a" in sample.form.terms:
            judged.append(law.alpha(unweighted, 10 ** sample.centres[1]))
        others = [values for name, values in variables.items() if not name.startswith("z_")]
        convergence = Convergence(
            *_diagnose(judged, chains), *_diagnose(others, chains), float(stats["diverging"].mean())
        )
        # A second miss by a hair comes from the scales' long tails, and is not worth four times the wait.
        if convergence.within(GOOD_RHAT if effort == 1 else NEAR_RHAT):
            break
        careful |= convergence.divergent > GOOD_DIVERGENT
        began = time.perf_counter()

    coords = {**structure.coords, "quantity": list(sample.form.terms)}
    named: _Named = {"unweighted": (["quantity"], unweighted[:, sample.form.mask])}
    named |= {name: (dims, variables[name]) for name, dims in structure.dims.items()}
    attrs = {"sampling_time": seconds, "tuning_steps": nuts.TUNE * effort, "thinning": effort}
    attrs |= {"inference_library": "nutpie", **convergence.as_attrs()}  # type: ignore[dict-item]
    groups = {
        "posterior": _dataset(named, chains).assign_coords(coords).assign_attrs(attrs),
        "sample_stats": _dataset({name: ([], values) for name, values in stats.items()}, chains),
        "observed_data": xr.Dataset(
            {"correct": ("row", sample.correct)}, {"row": np.arange(len(sample.rows))}
        ),
    }
    posterior = Posterior(structure, xr.DataTree.from_dict(groups))
    posterior.__dict__["predictions"] = predictions  # spares the first estimand a second pass
    return posterior


def _diagnose(parts: list[Array], chains: int) -> tuple[float, float]:
    """The worst R-hat and the least bulk ESS. A lone chain is judged by its halves."""
    values = np.column_stack(parts).T
    chains = max(chains, 2)
    values = values[:, : values.shape[1] // chains * chains].reshape(len(values), chains, -1)
    return float(array_stats.rhat(values).max()), float(array_stats.ess(values).min())


def _dataset(named: _Named, chains: int) -> xr.Dataset:
    dataset = xr.Dataset(
        {
            name: (["chain", "draw", *dims], values.reshape(chains, -1, *values.shape[1:]))
            for name, (dims, values) in named.items()
        }
    )
    return dataset.assign_coords({dim: np.arange(dataset.sizes[dim]) for dim in ("chain", "draw")})
