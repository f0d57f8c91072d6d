"""Sampling one configuration until its population values converge."""

import time
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import xarray as xr

from bayeslaw.core import law
from bayeslaw.core.law import Array
from bayeslaw.core.settings import Settings
from bayeslaw.errors import InputError
from bayeslaw.hierarchical import forward, sampling
from bayeslaw.hierarchical.convergence import GOOD_DIVERGENT, GOOD_RHAT, NEAR_RHAT, Convergence
from bayeslaw.hierarchical.diagnostics import diagnose
from bayeslaw.hierarchical.packing import round_draws
from bayeslaw.hierarchical.predictions import Predictions, kept_step
from bayeslaw.hierarchical.structure import Structure

MAX_VALUES = 4_000_000_000  # in one posterior: 16 GB, or about a million questions under the defaults
_EFFORTS = (1, 2, 4)
_MOST_JUDGED = 100  # in a user's own model, a variable with more values than this is taken for effects


@dataclass(frozen=True, eq=False)
class Posterior:
    """A model's draws for one sample.

    `sums` are the `scores` and `variance` of its predictions, where they were saved. They spare the first
    question to a loaded study a pass over all of the draws.
    """

    structure: Structure
    trace: xr.DataTree
    sums: tuple[Array, Array] | None = None

    @property
    def convergence(self) -> Convergence:
        return Convergence.from_attrs(self.trace["posterior"].attrs)

    @property
    def own_model(self) -> bool:
        """Whether the draws are from a model of the user's own, of which only the rows' chances are known."""
        return "p" in self.trace["posterior"]

    @cached_property
    def variables(self) -> dict[str, Array]:
        """What the rows' chances are computed from, with chains end to end."""
        return forward.stacked(self.structure, self.trace["posterior"].to_dataset())

    @cached_property
    def predictions(self) -> Predictions:
        return _predictions(self.structure, self.variables, self.sums)

    @property
    def log_prior(self) -> Array | None:
        """Of θ and the scales in each draw, without constants. None under a user's own model."""
        if self.own_model:
            return None
        standard = [(self.variables[name] - mean) / sd for name, (mean, sd) in self.structure.priors.items()]
        return -0.5 * (np.hstack(standard) ** 2).sum(axis=1)


def _predictions(
    structure: Structure, variables: dict[str, Array], sums: tuple[Array, Array] | None = None
) -> Predictions:
    columns, draws = structure.sample.x if "p" in variables else structure.x, forward.count(variables)
    if sums is None:
        return Predictions.of(structure.sample, columns, forward.chances(structure, variables), draws)
    chosen = np.arange(0, draws, kept_step(len(columns), draws))
    return Predictions(columns, *sums, np.hstack(list(forward.chances(structure, variables, chosen=chosen))))


def sample_posterior(
    structure: Structure, settings: Settings, builder: sampling.Builder | None = None
) -> Posterior:
    """Sample until the population values converge. `builder` states a model of the user's own."""
    _check_size(structure, settings, builder is not None)
    sample, run = structure.sample, sampling.sampler(structure, settings, builder)
    seconds, careful = 0.0, False
    for effort in _EFFORTS if settings.draws is None else _EFFORTS[:1]:
        draws = statistics = None  # a large run must not stay in memory beside the next
        began = time.perf_counter()
        draws, statistics = run(effort, careful)
        seconds += time.perf_counter() - began
        round_draws(draws)
        predictions = _predictions(structure, forward.stacked(structure, draws))
        unweighted = _unweighted(structure, predictions)
        judged = unweighted[:, sample.form.mask]
        if "a" in sample.form.terms:
            judged = np.column_stack([judged, law.alpha(unweighted, 10 ** sample.centres[1])])
        convergence = Convergence(
            *diagnose(judged, settings.chains),
            *diagnose(_parameters(draws), settings.chains),
            float(statistics["diverging"].values.mean()),
        )
        # A second miss by a hair comes from the scales' long tails, and is not worth four times the wait.
        if convergence.within(GOOD_RHAT if effort == 1 else NEAR_RHAT):
            break
        careful |= convergence.divergent > GOOD_DIVERGENT

    assert draws is not None
    shaped = unweighted[:, sample.form.mask].reshape(settings.chains, -1, len(sample.form.terms))
    draws = draws.assign(unweighted=(["chain", "draw", "quantity"], shaped))
    draws = draws.assign_coords(quantity=list(sample.form.terms))
    groups = {
        "posterior": draws.assign_attrs(sampling_time=seconds, **convergence.as_attrs()),
        "sample_stats": statistics,
        "observed_data": xr.Dataset(
            {"correct": ("row", sample.correct)}, {"row": np.arange(len(sample.rows))}
        ),
    }
    posterior = Posterior(structure, xr.DataTree.from_dict(groups))
    vars(posterior)["predictions"] = predictions  # spares the first estimand a second pass
    return posterior


def _check_size(structure: Structure, settings: Settings, own_model: bool) -> None:
    """Refuse at once what would run for hours and then exhaust the memory."""
    effects = sum(
        (int(structure.groups[level].max()) + 1) * len(own) for level, own in structure.effects.items()
    )
    each = len(structure.sample.rows) + effects if own_model else effects
    if each * settings.total_draws > MAX_VALUES:
        raise InputError(
            f"{structure.sample.config}: {settings.total_draws:,} draws "
            f"of {each:,} values each is over the limit of "
            f"{MAX_VALUES:,}; take fewer draws or videos, or the paper's estimator alone"
        )


def _unweighted(structure: Structure, predictions: Predictions) -> Array:
    """The law that best fits each draw's chances. No random weights of videos hide how its chains mix."""
    sample = structure.sample
    assert sample.pooled is not None
    scores = predictions.scores[:, : sample.x.shape[1]]
    shift = np.linalg.solve(sample.pooled.information.sum(axis=0), scores.T).T
    return (sample.pooled.coefficients - shift) @ sample.to_law


def _parameters(draws: xr.Dataset) -> Array:
    """θ, the scales and whatever else does not belong to one video, question or row: (draws, values)."""
    count = draws.sizes["chain"] * draws.sizes["draw"]
    found = [
        values.values.reshape(count, -1)
        for name, values in draws.items()
        if not {"video", "question", "row"} & set(values.dims)
        and (name == "conditional" or values.size <= _MOST_JUDGED * count)
    ]
    return np.hstack([np.empty((count, 0)), *found])
