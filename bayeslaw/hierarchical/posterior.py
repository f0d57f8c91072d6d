"""Sampling one configuration until its population values converge."""

import time
from collections.abc import Iterator, Sequence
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
from bayeslaw.hierarchical.packing import rounded
from bayeslaw.hierarchical.population import model_weight
from bayeslaw.hierarchical.predictions import Predictions
from bayeslaw.hierarchical.structure import Structure

MAX_VALUES = 4_000_000_000  # in one posterior: 16 GB, or about a million questions under the defaults
_EFFORTS = (1, 2, 4)


@dataclass(frozen=True, eq=False)
class Posterior:
    """A model's draws for one sample.

    Given the `saved` scores, variance and chances of its predictions, `trace` needs no effects.
    """

    structure: Structure
    trace: xr.DataTree
    saved: Sequence[Array] | None = None

    @property
    def convergence(self) -> Convergence:
        return Convergence.from_attrs(self.trace["posterior"].attrs)

    @property
    def own_model(self) -> bool:
        """Whether the draws are from a model of the user's own, of which only the rows' chances are known."""
        return "p" in self.trace["posterior"]

    @property
    def has_effects(self) -> bool:
        return self.own_model or all(
            f"z_{level}" in self.trace["posterior"] for level in self.structure.effects
        )

    @cached_property
    def variables(self) -> dict[str, Array]:
        """What the rows' chances are computed from, with chains end to end."""
        return forward.stacked(self.structure, self.trace["posterior"].to_dataset())

    @cached_property
    def predictions(self) -> Predictions:
        return _predictions(self.structure, self.variables, self.saved)

    @property
    def chains(self) -> int:
        return self.trace["posterior"].sizes["chain"]

    @property
    def weight(self) -> float:
        """The model's weight in the variance of the law's "hierarchical" interval, from 0 to 1."""
        return model_weight(self.structure.sample.effective_videos)

    @property
    def fixed_regressors(self) -> Array:
        """Those for which the model is known to have a fixed term, (rows, terms)."""
        return self.structure.x if "conditional" in self.trace["posterior"] else self.structure.sample.x

    @property
    def knows_new_videos(self) -> bool:
        return not self.own_model or "p_new" in self.trace["posterior"]

    def averaged_chances(self, rows: Array) -> Iterator[Array]:
        """Some rows' chances over new videos and questions, as (a few draws, rows)."""
        draws = self.trace["posterior"].to_dataset()
        if self.own_model:
            return (chain[:, rows] for chain in draws["p_new"].values)
        return forward.averaged_chances(self.structure, sampling.stacked(draws, self.structure.priors), rows)

    @property
    def log_priors(self) -> xr.Dataset:
        """Of θ and the scales in each draw, without constants; or of a user's own model's parameters."""
        if self.own_model:
            return self.trace["log_prior"].to_dataset() if "log_prior" in self.trace else xr.Dataset()
        draws, priors = self.trace["posterior"], self.structure.priors
        return xr.Dataset(
            {name: -(((draws[name] - mean) / sd) ** 2) / 2 for name, (mean, sd) in priors.items()}
        )

    @property
    def log_prior(self) -> Array | None:
        """Their sum in each draw; None where there are none."""
        logs = self.log_priors
        return _side_by_side(logs).sum(axis=1) if logs else None


def _predictions(
    structure: Structure, variables: dict[str, Array], saved: Sequence[Array] | None = None
) -> Predictions:
    columns, draws = structure.sample.x if "p" in variables else structure.x, forward.count(variables)
    if saved is None:
        return Predictions.of(structure.sample, columns, forward.chances(structure, variables), draws)
    return Predictions(columns, *saved)


def sample_posterior(
    structure: Structure, settings: Settings, builder: sampling.Builder | None = None
) -> Posterior:
    """Sample until the population values converge. `builder` states a model of the user's own."""
    _check_size(structure, settings, builder is not None)
    sample, own = structure.sample, None
    if builder is not None:
        from bayeslaw.hierarchical.plain import OwnModel  # each back end is slow to import

        own = OwnModel(structure, settings, builder)
    run = own.sample if own else sampling.sampler(structure, settings)
    seconds, careful = 0.0, False
    for effort in _EFFORTS if settings.draws is None else _EFFORTS[:1]:
        draws = statistics = None  # a large run must not stay in memory beside the next
        began = time.perf_counter()
        draws, statistics = run(effort, careful)
        seconds += time.perf_counter() - began
        draws = rounded(draws)
        predictions = _predictions(structure, forward.stacked(structure, draws))
        unweighted = _unweighted(structure, predictions)
        judged = unweighted[:, sample.form.mask]
        if "a" in sample.form.terms:
            judged = np.column_stack([judged, law.alpha(unweighted, 10 ** sample.centres[1])])
        convergence = Convergence(
            *diagnose(judged, settings.chains),
            *diagnose(
                _side_by_side(draws[own.parameters if own else list(structure.priors)]), settings.chains
            ),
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
        "posterior": (own.with_new_videos(draws) if own else draws).assign_attrs(
            sampling_time=seconds, **convergence.as_attrs()
        ),
        "sample_stats": statistics,
        "observed_data": xr.Dataset(
            {"correct": ("row", sample.correct)}, {"row": np.arange(len(sample.rows))}
        ),
    }
    if own:
        groups["log_prior"] = own.log_prior(draws)
    posterior = Posterior(structure, xr.DataTree.from_dict(groups))
    vars(posterior)["predictions"] = predictions  # spares the first estimand a second pass
    return posterior


def _check_size(structure: Structure, settings: Settings, own_model: bool) -> None:
    """Refuse at once what would run for hours and then exhaust the memory."""
    effects = sum(
        (int(structure.groups[level].max()) + 1) * len(own) for level, own in structure.effects.items()
    )
    each = 2 * len(structure.sample.rows) + effects if own_model else effects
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


def _side_by_side(draws: xr.Dataset) -> Array:
    """All of the variables' values, as (draws, values)."""
    columns = [values.reshape(len(values), -1) for values in sampling.stacked(draws, draws).values()]
    return np.hstack(columns) if columns else np.empty((0, 0))
