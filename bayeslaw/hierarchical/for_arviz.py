"""Predictive draws and pointwise log-likelihoods, in the groups that ArviZ reads."""

from collections.abc import Iterable

import numpy as np
import xarray as xr

from bayeslaw.core import arguments, outcome
from bayeslaw.core.law import Array
from bayeslaw.core.streams import stream
from bayeslaw.errors import NotEstimableError
from bayeslaw.hierarchical import forward, sampling
from bayeslaw.hierarchical.posterior import Posterior
from bayeslaw.hierarchical.structure import Structure


def posterior_predictive(
    posterior: Posterior, seed: int, draws: int | None, *, new_videos: bool
) -> xr.DataTree:
    structure, (chosen, groups) = posterior.structure, _thinned(posterior, draws)
    rng, chances = stream(seed, "posterior predictive", bool(new_videos)), posterior.chances(chosen)
    if new_videos:
        _refuse_own_model(posterior, "pm.sample_posterior_predictive")
        chances = forward.chances(structure, posterior.parameters, chosen, rng)
    answers = _by_row(_answers(structure, chances, rng), groups["posterior"])
    return _tree(structure, **groups, posterior_predictive=answers)


def prior_predictive(structure: Structure, posterior: Posterior | None, seed: int, draws: int) -> xr.DataTree:
    _refuse_own_model(posterior, "pm.sample_prior_predictive")
    rng = stream(seed, "prior predictive")
    parameters = forward.prior(structure, arguments.whole(draws, "draws"), rng)
    prior = sampling.labelled(structure, parameters, 1)
    chances = forward.chances(structure, parameters, new=rng)
    return _tree(structure, prior=prior, prior_predictive=_by_row(_answers(structure, chances, rng), prior))


def log_likelihood(posterior: Posterior, draws: int | None) -> xr.DataTree:
    sample, (chosen, groups) = posterior.structure.sample, _thinned(posterior, draws)
    logs = [
        outcome.log_likelihood(logits, sample.correct, sample.trials) for logits in posterior.logits(chosen)
    ]
    pointwise = _by_row(logs, groups["posterior"])
    pointwise.attrs["note"] = "leave-one-out on these leaves out one answer, not a video"
    return _tree(posterior.structure, **groups, log_likelihood=pointwise)


def _refuse_own_model(posterior: Posterior | None, cure: str) -> None:
    if posterior and posterior.own_model:
        config = posterior.structure.sample.config
        raise NotEstimableError(f"{config}: this needs your own model, which is not kept; use {cure}")


def _answers(structure: Structure, chances: Iterable[Array], rng: np.random.Generator) -> list[Array]:
    if outcome.graded(structure.sample.correct):
        raise NotEstimableError(
            f"{structure.sample.config}: the model gives the mean of graded scores and not their "
            "distribution, so it cannot make up new ones"
        )
    return [outcome.draw(some, structure.sample.trials, rng).T.astype(np.int32) for some in chances]


def _thinned(posterior: Posterior, draws: int | None) -> tuple[Array, dict[str, xr.Dataset]]:
    """About `draws` evenly spaced draws over all chains, or all for None: their numbers, and their groups."""
    chains, length = posterior.draws.sizes["chain"], posterior.draws.sizes["draw"]
    each = length if draws is None else min(-(-arguments.whole(draws, "draws") // chains), length)
    kept = np.arange(each) * length // each
    groups = {"posterior": posterior.draws, "log_prior": posterior.log_priors}
    chosen = np.add.outer(np.arange(chains) * length, kept).ravel()
    return chosen, {name: group.isel(draw=kept) for name, group in groups.items() if group}


def _by_row(pieces: list[Array], like: xr.Dataset) -> xr.Dataset:
    """Label pieces of (a few draws, rows) as `correct`, with the chains and draws of `like`."""
    values = np.vstack(pieces).reshape(like.sizes["chain"], like.sizes["draw"], -1)
    coords = {"chain": like["chain"], "draw": like["draw"], "row": np.arange(values.shape[2])}
    return xr.Dataset({"correct": (["chain", "draw", "row"], values)}, coords)


def _tree(structure: Structure, **groups: xr.Dataset) -> xr.DataTree:
    rows = structure.sample.rows.reset_index(drop=True).rename_axis("row")
    constant = xr.Dataset.from_dataframe(rows[["budget", "distance", "length", "trials"]].dropna(axis=1))
    observed = xr.Dataset.from_dataframe(rows[["correct"]])
    return xr.DataTree.from_dict({**groups, "observed_data": observed, "constant_data": constant})
