"""A model's draws for one configuration, sampled until its population values converge."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, fields
from functools import cached_property, partial

import numpy as np
import xarray as xr

from bayeslaw.core import law
from bayeslaw.core.law import Array
from bayeslaw.core.settings import Settings
from bayeslaw.errors import InputError
from bayeslaw.hierarchical import forward, sampling
from bayeslaw.hierarchical.convergence import GOOD_DIVERGENT, GOOD_RHAT, NEAR_RHAT, Convergence, diagnose
from bayeslaw.hierarchical.packing import rounded
from bayeslaw.hierarchical.population import Predictions, model_weight
from bayeslaw.hierarchical.structure import Structure

MAX_VALUES = 4_000_000_000  # in one posterior: 16 GB, or about a million questions under the defaults
_EFFORTS = (1, 2, 4)
_ADDED = (*law.TERMS, "alpha", "distance", "unweighted", "quantity", "p_new")  # to a model's own variables


@dataclass(frozen=True, eq=False)
class Posterior:
    """A model's draws for one sample. All that differs under a user's own model is settled here.

    Given the `saved` scores, variance and chances of its predictions, `trace` needs no effects.
    """

    structure: Structure
    trace: xr.DataTree
    saved: Sequence[Array] | None = None

    @property
    def draws(self) -> xr.Dataset:
        return self.trace["posterior"].to_dataset()

    @property
    def convergence(self) -> Convergence:
        attrs = self.trace["posterior"].attrs
        return Convergence(*(float(attrs[field.name]) for field in fields(Convergence)))

    @property
    def weight(self) -> float:
        """The model's weight in the variance of the law's "hierarchical" interval, from 0 to 1."""
        return model_weight(self.structure.sample.effective_videos)

    @property
    def own_model(self) -> bool:
        """Whether the model is the user's own, which is known by the rows' chances, `p` and `p_new`."""
        return "p" in self.trace["posterior"]

    @property
    def has_effects(self) -> bool:
        return self.own_model or set(self.structure.dims) <= set(self.draws)

    @cached_property
    def variables(self) -> dict[str, Array]:
        """What the rows' chances are computed from, with chains end to end."""
        return sampling.stacked(self.draws, ["p"] if self.own_model else self.structure.dims)

    @property
    def parameters(self) -> dict[str, Array]:
        """θ and the scales, with chains end to end."""
        return sampling.stacked(self.draws, self.structure.priors)

    def chances(self, chosen: Array | None = None) -> Iterator[Array]:
        """Every row's chance, as (rows, a few draws), in all draws or in those `chosen`."""
        if self.own_model:
            return (piece["p"].T.copy() for piece in forward.pieces(self.structure, self.variables, chosen))
        return forward.chances(self.structure, self.variables, chosen)

    def logits(self, chosen: Array) -> Iterator[Array]:
        """Every row's log-odds in double precision, as (a few draws, rows)."""
        for piece in forward.pieces(self.structure, self.variables, chosen):
            yield law.logit(piece["p"].astype(float)) if self.own_model else self.structure.logits(piece)

    def averaged_chances(self, rows: Array) -> Iterator[Array] | None:
        """Some rows' chances over new videos and questions, as (a few draws, rows); None if unknown."""
        if not self.own_model:
            return forward.averaged_chances(self.structure, self.parameters, rows)
        return (chain[:, rows] for chain in self.draws["p_new"].values) if "p_new" in self.draws else None

    @cached_property
    def predictions(self) -> Predictions:
        columns = self.structure.sample.x if self.own_model else self.structure.x
        if self.saved is not None:
            return Predictions(columns, *self.saved)
        return Predictions.of(self.structure.sample, columns, self.chances(), forward.count(self.variables))

    @property
    def log_priors(self) -> xr.Dataset:
        """Of θ and the scales in each draw, without constants; or of a user's own model's parameters."""
        if self.own_model:
            return self.trace["log_prior"].to_dataset() if "log_prior" in self.trace else xr.Dataset()
        standard = {
            name: (self.draws[name] - mean) / sd for name, (mean, sd) in self.structure.priors.items()
        }
        return -(xr.Dataset(standard) ** 2) / 2

    @property
    def log_prior(self) -> Array | None:
        """Their sum in each draw; None where there are none."""
        return _side_by_side(logs).sum(axis=1) if (logs := self.log_priors) else None


def sample_posterior(
    structure: Structure, settings: Settings, builder: sampling.Builder | None = None
) -> Posterior:
    """Sample until the population values converge. `builder` states a model of the user's own."""
    sample, own = structure.sample, None
    _check_size(structure, settings, chances=2 * len(sample.rows) if builder else 0)
    if builder is not None:
        from bayeslaw.hierarchical.plain import OwnModel  # each back end is slow to import

        own = OwnModel(structure, settings, builder)
    run = own.sample if own else partial(sampling.sample, structure, settings)
    seconds, careful, efforts = 0.0, False, _EFFORTS if settings.draws is None else _EFFORTS[:1]
    for effort in efforts:
        draws = groups = posterior = None  # a large run must not stay in memory beside the next
        began = time.perf_counter()
        draws, statistics = run(effort=effort, careful=careful)
        seconds += time.perf_counter() - began
        groups = {"posterior": rounded(draws), "sample_stats": statistics}
        posterior = Posterior(structure, xr.DataTree.from_dict(groups))
        unweighted = _unweighted(posterior)
        judged = [unweighted[:, sample.form.mask], law.alpha(unweighted, 10 ** sample.centres[1])]
        parameters = _side_by_side(draws[own.parameters if own else list(structure.priors)])
        convergence = Convergence(
            *diagnose(np.column_stack(judged), settings.chains),
            *diagnose(parameters, settings.chains),
            float(statistics["diverging"].values.mean()),
        )
        # A second miss by a hair comes from the scales' long tails, and is not worth four times the wait.
        if effort == efforts[-1] or convergence.within(GOOD_RHAT if effort == 1 else NEAR_RHAT):
            break
        careful |= convergence.divergent > GOOD_DIVERGENT

    assert posterior is not None
    trace, shaped = posterior.trace, judged[0].reshape(settings.chains, -1, len(sample.form.terms))
    draws = posterior.draws
    if own:
        trace["log_prior"] = _making_room(own.log_prior(draws))
        draws = _making_room(draws).assign(rounded(own.new_videos(draws)))
    draws = draws.assign(unweighted=(["chain", "draw", "quantity"], shaped))
    draws = draws.assign_coords(quantity=list(sample.form.terms))
    trace["posterior"] = draws.assign_attrs(sampling_time=seconds, **asdict(convergence))
    trace["observed_data"] = sample.rows[["correct"]].rename_axis("row").to_xarray()
    return posterior


def _making_room(draws: xr.Dataset) -> xr.Dataset:
    """A user's `beta` becomes `own_beta`, so that the law's does not replace it."""
    return draws.rename({name: f"own_{name}" for name in _ADDED if name in draws or name in draws.dims})


def _check_size(structure: Structure, settings: Settings, chances: int) -> None:
    """Refuse at once what would run for hours and then exhaust the memory."""
    each = chances + sum(len(structure.ids[level]) * len(terms) for level, terms in structure.effects.items())
    if each * settings.total_draws > MAX_VALUES:
        raise InputError(
            f"{structure.sample.config}: {settings.total_draws:,} draws of {each:,} values each is over the "
            f"limit of {MAX_VALUES:,}; take fewer draws or videos, or the paper's estimator alone"
        )


def _unweighted(posterior: Posterior) -> Array:
    """The law that best fits each draw's chances. No random weights of videos hide how its chains mix."""
    sample = posterior.structure.sample
    assert sample.pooled is not None
    scores = posterior.predictions.scores[:, : sample.x.shape[1]]
    return (sample.pooled.coefficients - scores @ sample.pooled.inverse) @ sample.to_law


def _side_by_side(draws: xr.Dataset) -> Array:
    """All of the variables' values, as (draws, values)."""
    columns = [values.reshape(len(values), -1) for values in sampling.stacked(draws, draws).values()]
    return np.hstack(columns) if columns else np.empty((0, 0))
