"""Replicated answers and pointwise log-likelihoods, a few draws at a time."""

from collections.abc import Iterator, Mapping

import numpy as np
import xarray as xr
from scipy.sparse import csr_array
from scipy.special import gammaln

from bayeslaw.core.law import Array, expit
from bayeslaw.hierarchical.structure import Structure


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


def chances(
    structure: Structure, variables: Mapping[str, Array], new_videos: bool, rng: np.random.Generator
) -> Iterator[Array]:
    """Every row's chance, as (rows, a few draws). A new video has new questions, and new effects that its
    rows share. Single precision and a sparse product make this several times as fast as `logits`."""
    x = structure.matrix(structure.terms).astype(np.float32)
    loadings = {level: _loadings(structure, level) for level in structure.effects}
    for piece in pieces(structure, variables):
        logits = x @ piece["conditional"].T.astype(np.float32)
        for level, matrix in loadings.items():
            scales = piece[f"sd_{level}"].T.astype(np.float32)
            shape = (matrix.shape[1] // len(scales), *scales.shape)
            unit = (
                rng.standard_normal(shape, np.float32)
                if new_videos
                else piece[f"z_{level}"].transpose(1, 2, 0)
            )
            logits += matrix @ (unit * scales).reshape(matrix.shape[1], -1)
        yield expit(logits)


def _loadings(structure: Structure, level: str) -> csr_array:
    """The matrix that takes a level's effects, by group and then term, to the rows' log-odds."""
    z, group = structure.matrix(structure.effects[level]).astype(np.float32), structure.groups[level]
    width = z.shape[1]
    columns = group[:, None] * width + np.arange(width)
    return csr_array((z.ravel(), columns.ravel(), np.arange(0, z.size + 1, width)))


def answers(chance: Array, trials: Array, rng: np.random.Generator) -> Array:
    """Right answers, given chances of shape (rows, draws)."""
    if trials.max() == 1:
        return rng.random(chance.shape, np.float32) < chance
    return rng.binomial(trials[:, None], chance)


def replicate(
    structure: Structure, variables: Mapping[str, Array], new_videos: bool, rng: np.random.Generator
) -> Array:
    """Right answers, (draws, rows), for these videos or for new ones."""
    trials, found = structure.sample.trials, chances(structure, variables, new_videos, rng)
    return np.concatenate([answers(chance, trials, rng).T.astype(np.int32) for chance in found])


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
