"""Replicated answers and pointwise log-likelihoods, a few draws at a time."""

from collections.abc import Iterator, Mapping

import numpy as np
import xarray as xr
from scipy.special import gammaln

from bayeslaw.hierarchical.structure import Structure
from bayeslaw.law import Array, expit


def stacked(structure: Structure, dataset: xr.Dataset) -> dict[str, Array]:
    """The model's free variables with chains end to end."""
    return {name: dataset[name].values.reshape(-1, *dataset[name].shape[2:]) for name in structure.dims}


def thinned(dataset: xr.Dataset, draws: int | None) -> xr.Dataset:
    """About `draws` evenly spaced draws over all chains; all of them for None."""
    total = dataset.sizes["chain"] * dataset.sizes["draw"]
    return dataset.isel(draw=slice(None, None, max(1, total // (draws or total))))


def pieces(structure: Structure, variables: Mapping[str, Array]) -> Iterator[dict[str, Array]]:
    """Split draws so that a piece's logits stay small."""
    step = max(1, 2**20 // len(structure.sample.rows))
    for start in range(0, len(variables["conditional"]), step):
        yield {name: values[start : start + step] for name, values in variables.items()}


def prior(structure: Structure, draws: int, rng: np.random.Generator) -> dict[str, Array]:
    """θ and the scales from their priors. `replicate` adds the effects."""
    spec = structure.spec
    found = {"conditional": rng.normal(0, spec.coefficient_sd, (draws, len(structure.terms)))}
    for level, terms in structure.effects.items():
        found[f"sd_{level}"] = np.abs(rng.normal(0, spec.scale_sd, (draws, len(terms))))
    return found


def replicate(
    structure: Structure, variables: Mapping[str, Array], new_videos: bool, rng: np.random.Generator
) -> Array:
    """Right answers, (draws, rows). A new video has new effects, shared by its rows, and new questions."""
    trials, replicates = structure.sample.trials, []
    for piece in pieces(structure, variables):
        for level, terms in structure.effects.items() if new_videos else ():
            shape = (len(piece["conditional"]), structure.groups[level].max() + 1, len(terms))
            piece[f"z_{level}"] = rng.standard_normal(shape, dtype=np.float32)
        p = expit(structure.logits(piece))
        correct = rng.random(p.shape) < p if trials.max() == 1 else rng.binomial(trials, p)
        replicates.append(correct.astype(np.int32))
    return np.concatenate(replicates)


def log_likelihood(structure: Structure, variables: Mapping[str, Array]) -> Array:
    """Each row's binomial log-likelihood, (draws, rows)."""
    correct, trials = structure.sample.correct, structure.sample.trials
    constant = gammaln(trials + 1) - gammaln(correct + 1) - gammaln(trials - correct + 1)
    values, start = np.empty((len(variables["conditional"]), len(correct))), 0
    for piece in pieces(structure, variables):
        logits = structure.logits(piece)
        values[start : start + len(logits)] = constant + correct * logits - trials * np.logaddexp(0, logits)
        start += len(logits)
    return values


def by_row(values: Array, like: xr.Dataset) -> xr.Dataset:
    """Label (draws, rows) as `correct`, with the chains and draws of `like`."""
    shaped = values.reshape(like.sizes["chain"], like.sizes["draw"], -1)
    coords = {"chain": like["chain"], "draw": like["draw"], "row": np.arange(values.shape[1])}
    return xr.Dataset({"correct": (["chain", "draw", "row"], shaped)}, coords)
