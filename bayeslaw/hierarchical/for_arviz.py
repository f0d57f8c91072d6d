"""Predictive draws and pointwise log-likelihoods, in the groups that ArviZ reads."""

import numpy as np
import xarray as xr

from bayeslaw.core import arguments, outcome
from bayeslaw.core.law import Array
from bayeslaw.core.streams import stream
from bayeslaw.errors import NotEstimableError
from bayeslaw.hierarchical import forward, sampling
from bayeslaw.hierarchical.structure import Structure


def posterior_predictive(
    structure: Structure, trace: xr.DataTree, seed: int, new_videos: bool, draws: int | None
) -> xr.DataTree:
    _refuse_scores(structure)
    posterior = _thinned(trace, draws)
    variables = forward.stacked(structure, posterior)
    if new_videos and "p" in variables:
        raise NotEstimableError(
            f"{structure.sample.config}: new videos under your own model need that model; "
            "use pm.sample_posterior_predictive"
        )
    rng = stream(seed, "posterior predictive", bool(new_videos))
    answers = forward.replicate(structure, variables, new_videos, rng)
    return _tree(structure, posterior=posterior, posterior_predictive=_by_row(answers, posterior))


def prior_predictive(structure: Structure, trace: xr.DataTree | None, seed: int, draws: int) -> xr.DataTree:
    if trace is not None and "p" in trace["posterior"]:
        raise NotEstimableError(
            f"{structure.sample.config}: your own model's priors are not kept; use pm.sample_prior_predictive"
        )
    _refuse_scores(structure)
    rng = stream(seed, "prior predictive")
    variables = forward.prior(structure, arguments.whole(draws, "draws"), rng)
    prior, answers = (
        sampling.labelled(structure, variables, 1),
        forward.replicate(structure, variables, True, rng),
    )
    return _tree(structure, prior=prior, prior_predictive=_by_row(answers, prior))


def log_likelihood(structure: Structure, trace: xr.DataTree, draws: int | None) -> xr.DataTree:
    posterior = _thinned(trace, draws)
    pointwise = _by_row(forward.log_likelihood(structure, forward.stacked(structure, posterior)), posterior)
    pointwise.attrs["note"] = "leave-one-out on these leaves out one answer, not a video"
    priors = {name: trace[name].to_dataset() for name in {"log_prior"} & set(trace.children)}
    thinned = {name: logs.sel(draw=posterior["draw"]) for name, logs in priors.items() if logs}
    return _tree(structure, posterior=posterior, log_likelihood=pointwise, **thinned)


def _refuse_scores(structure: Structure) -> None:
    if outcome.graded(structure.sample.correct):
        raise NotEstimableError(
            f"{structure.sample.config}: the model gives the mean of graded scores and not their "
            "distribution, so it cannot make up new ones"
        )


def _thinned(trace: xr.DataTree, draws: int | None) -> xr.Dataset:
    """About `draws` evenly spaced draws over all chains; all of them for None."""
    posterior = trace["posterior"].to_dataset()
    if draws is None:
        return posterior
    each = min(-(-arguments.whole(draws, "draws") // posterior.sizes["chain"]), posterior.sizes["draw"])
    return posterior.isel(draw=np.arange(each) * posterior.sizes["draw"] // each)


def _by_row(values: Array, like: xr.Dataset) -> xr.Dataset:
    """Label (draws, rows) as `correct`, with the chains and draws of `like`."""
    shaped = values.reshape(like.sizes["chain"], like.sizes["draw"], -1)
    coords = {"chain": like["chain"], "draw": like["draw"], "row": np.arange(values.shape[1])}
    return xr.Dataset({"correct": (["chain", "draw", "row"], shaped)}, coords)


def _tree(structure: Structure, **groups: xr.Dataset) -> xr.DataTree:
    rows = structure.sample.rows.reset_index(drop=True).rename_axis("row")
    constant = xr.Dataset.from_dataframe(rows[["budget", "distance", "length", "trials"]].dropna(axis=1))
    observed = xr.Dataset.from_dataframe(rows[["correct"]])
    return xr.DataTree.from_dict({**groups, "observed_data": observed, "constant_data": constant})
