"""Hamiltonian Monte Carlo for a position that is nearly standard normal."""

from typing import Any, NamedTuple

import numpy as np

from bayeslaw.core.law import Array
from bayeslaw.hierarchical.fast.compiling import entry, inner
from bayeslaw.hierarchical.fast.kernel import log_density
from bayeslaw.hierarchical.fast.lanes import LANES, load, store, total
from bayeslaw.hierarchical.fast.likelihood import Rows
from bayeslaw.hierarchical.fast.state import Coordinates, Tree, Work

STATISTICS = 5
ACCEPTANCE, DIVERGING, ENERGY, STEPS, STEP = range(STATISTICS)
_DIVERGENT = 1000  # an error in energy that shows an unstable step, as in Stan
_LEARNING = 0.4  # moves the step tenfold in ten rejections, yet its mean over a window is steady
_MOST_STEPS = 128  # bounds the cost where the step has to be tiny


class Chain(NamedTuple):
    """Each array is shaped like the position."""

    position: Array
    gradient: Array
    proposal: Array
    proposal_gradient: Array
    momentum: Array


class Draws(NamedTuple):
    """What is kept of each draw."""

    globals: Array  # (draws, globals)
    levelled: Array
    statistics: Array  # (draws, STATISTICS), over the transitions since the last draw
    units: Array  # (draws, effects wanted)
    wanted: Array  # their places in the flattened position


@inner
def _copy(source: Array, target: Array) -> None:
    for i in range(len(source)):
        store(target, i, load(source, i))


@inner
def _kinetic(momentum: Array) -> float:
    energy = 0.0
    for i in range(len(momentum)):
        energy += 0.5 * total(load(momentum, i) * load(momentum, i))
    return energy


@inner
def _move(chain: Chain, kick: float, angle: float) -> None:
    """Kick by what the density adds to a standard normal, then follow that normal's exact rotation."""
    cos, sin = np.cos(angle), np.sin(angle)
    for i in range(len(chain.proposal)):
        x = load(chain.proposal, i)
        p = load(chain.momentum, i) + kick * (load(chain.proposal_gradient, i) + x)
        store(chain.proposal, i, cos * x + sin * p)
        store(chain.momentum, i, cos * p - sin * x)


@inner
def _trajectory(
    rows: Rows, tree: Tree, coordinates: Coordinates, work: Work, chain: Chain, step: float, steps: int
) -> float:
    """The log density at the proposal."""
    _copy(chain.position, chain.proposal)
    _copy(chain.gradient, chain.proposal_gradient)
    density = 0.0
    for n in range(steps):
        _move(chain, step if n else step / 2, step)
        last = n == steps - 1
        density = log_density(rows, tree, coordinates, work, chain.proposal, chain.proposal_gradient, last)
    _move(chain, step / 2, 0.0)
    return density


@entry
def advance(
    rows: Rows,
    tree: Tree,
    coordinates: Coordinates,
    work: Work,
    chain: Chain,
    draws: Draws,
    rng: Any,
    step: float,
    length: float,
    thinning: int,
    acceptance: float,
) -> tuple[float, float]:
    """Fill `draws`, with `thinning` transitions before each. Return the last log density, and the step.

    An `acceptance` above zero is for warm-up: the step then moves towards one that is accepted that often.
    """
    with_value = len(chain.position) > 0  # always, but a literal would compile the density twice
    density = log_density(rows, tree, coordinates, work, chain.position, chain.gradient, with_value)
    for d in range(len(draws.globals)):
        statistics, accepted = draws.statistics[d], False
        for b in range(len(work.lot)):
            for lane in range(LANES):
                work.lot[b, lane] = 1 - rng.random()
        for _ in range(thinning):
            for i in range(len(chain.momentum)):
                for lane in range(LANES):
                    chain.momentum[i, lane] = rng.standard_normal()
            # Varied steps get through narrow places, and varied lengths cannot resonate.
            own = step * (0.6 + 0.6 * rng.random())
            steps = min(int(length * (0.6 + 0.8 * rng.random()) / own) + 1, _MOST_STEPS)
            energy = _kinetic(chain.momentum) - density
            proposed = _trajectory(rows, tree, coordinates, work, chain, own, steps)
            error = _kinetic(chain.momentum) - proposed - energy
            diverged = not abs(error) < np.inf or error > _DIVERGENT
            chance = 0.0 if diverged else np.exp(min(-error, 0.0))
            accepted = rng.random() < chance
            if accepted:
                density, energy = proposed, energy + error
                _copy(chain.proposal, chain.position)
                _copy(chain.proposal_gradient, chain.gradient)
            if acceptance:
                step = min(step * np.exp(_LEARNING * (chance - acceptance)), length)
            statistics[ACCEPTANCE] += chance / thinning
            statistics[DIVERGING] = diverged
            statistics[ENERGY] = energy
            statistics[STEPS] += steps
            statistics[STEP] = step
        if not accepted:  # the buffers hold the proposal
            log_density(rows, tree, coordinates, work, chain.position, chain.gradient, with_value)
        for g in range(len(work.globals)):
            draws.globals[d, g], draws.levelled[d, g] = work.globals[g], work.levelled[g]
        unit = work.unit.reshape(-1)
        for k in range(len(draws.wanted)):
            draws.units[d, k] = unit[draws.wanted[k]]
    return density, step
