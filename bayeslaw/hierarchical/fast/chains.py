"""Warming up and running the chains of the fast back end."""

from functools import partial

import numpy as np

from bayeslaw.core import parallel
from bayeslaw.core.law import Array
from bayeslaw.core.settings import DRAWS, Settings
from bayeslaw.core.streams import stream
from bayeslaw.hierarchical.fast import trajectories
from bayeslaw.hierarchical.fast.compiling import lanes_of
from bayeslaw.hierarchical.fast.layout import Layout
from bayeslaw.hierarchical.fast.sites import Approximation
from bayeslaw.hierarchical.fast.state import Coordinates
from bayeslaw.hierarchical.fast.trajectories import Chain, Draws
from bayeslaw.hierarchical.structure import Structure

WINDOWS = (15, 25, 45, 20)  # transitions in each stage of warm-up; chains start near the typical set
_REFIT_AFTER = 1  # the window by which the scales have been found, so that the sites are worth fitting again
THINNING = 2  # the scales need a few transitions for each draw, and keeping a draw has its own cost
_LENGTH = 1.7  # of a trajectory: about a quarter turn, which makes a standard normal's draws independent
_ACCEPTANCE, _CAREFUL_ACCEPTANCE = 0.75, 0.95  # near the cheapest per effective draw; and after divergences
_KNEE = 0.5  # in sds: makes a half-normal most nearly normal
_LEAST_SCALE = 1e-3  # in knees; a half-normal has less than a thousandth of its draws below that
_KEPT_VARIANCE = 0.05  # of the last window's, so that a short window cannot shrink a direction to nothing
_NUDGE = 0.5  # for differences of the gradient, in sds: well above rounding, and where it is still linear
_LEAST_CURVATURE, _MOST_MEASURES = 0.05, 6  # a flatter direction widens by stages, lest noise fling it out
_ROWS_PER_CALL = 2**21  # times transitions: about 0.1 s between chances to show progress and to stop
# Where this share of questions is always right or always wrong, their likelihoods are far from Gaussian.
# Real sweeps of a few budgets have 70% or more, and RIVER's 52 answers a question give 2%.
_ONE_SIDED = 0.25
_FEW_ANSWERS = 24  # a question; with more, the rest are pinned down too tightly to widen with the scales
_IMAGES = 4  # more gain less than they cost


class Sampler:
    """The chains of one fit. They start apart and share only their tuning."""

    def __init__(self, structure: Structure, settings: Settings, effort: int) -> None:
        self.layout = layout = Layout(structure)
        one_sided = ((layout.right == 0) | (layout.right == layout.asked)).mean()
        skewed = bool(one_sided >= _ONE_SIDED and layout.asked.mean() <= _FEW_ANSWERS)
        rotations = _rotations(len(layout.leaves), min(_IMAGES, 2 ** len(layout.leaves)) if skewed else 1)
        self.approximation = found = Approximation(layout, tempered=skewed)
        centre, root = found.levelled()
        knee = _KNEE * root.diagonal()[: len(layout.scales)]
        self.coordinates = Coordinates(*found.for_kernel(), float(skewed), knee, centre, root, rotations)
        self.steps = np.full(settings.chains, layout.size**-0.25)  # errors in energy add up over dimensions
        self.rngs = [stream(settings.seed, "chain", effort, k) for k in range(settings.chains)]
        self.chains = [Chain(*(lanes_of(layout.size) for _ in Chain._fields)) for _ in self.rngs]
        self.works = [layout.work(len(rotations)) for _ in self.rngs]
        for chain, rng in zip(self.chains, self.rngs, strict=True):
            chain.position[:] = rng.standard_normal(chain.position.shape)

    def draws(self, count: int, effects: bool) -> Draws:
        """Room for `count` draws of every chain."""
        shape, size = (len(self.chains), count), len(self.coordinates.centre)
        wanted = self.layout.wanted if effects else self.layout.wanted[:0]
        return Draws(
            globals=np.zeros((*shape, size)),
            levelled=np.zeros((*shape, size)),
            statistics=np.zeros((*shape, trajectories.STATISTICS)),
            units=np.empty((*shape, len(wanted)), np.float32),
            wanted=wanted,
        )

    def advance(self, k: int, draws: Draws, part: slice, thinning: int, acceptance: float = 0.0) -> float:
        """Fill part of chain k's draws. Return its log density."""
        own = Draws._make([*(values[k, part] for values in draws[:-1]), draws.wanted])
        fixed = (self.layout.rows, self.layout.tree, self.coordinates, self.works[k], self.chains[k])
        density, self.steps[k] = trajectories.advance(
            *fixed, own, self.rngs[k], self.steps[k], _LENGTH, thinning, acceptance
        )
        return density

    def evaluate(self, k: int) -> float:
        """The log density at chain k's position. Its gradient and buffers are set too."""
        return self.advance(k, self.draws(0, False), slice(0), 0)

    def run(self, count: int, thinning: int, effects: bool = False, acceptance: float = 0.0) -> Draws:
        """Draws of every chain, on the cores that this job may use. An `acceptance` tunes the step."""
        draws, chains = self.draws(count, effects), range(len(self.chains))
        at_once = max(1, _ROWS_PER_CALL // (len(self.layout.structure.sample.rows) * thinning))
        advance = partial(self.advance, draws=draws, thinning=thinning, acceptance=acceptance)

        with parallel.Threads(parallel.cores()) as pool:
            for start in range(0, count, at_once):
                parallel.tick(0 if acceptance else 0.9 * start / count)
                list(pool.map(partial(advance, part=slice(start, start + at_once)), chains))
        if acceptance:
            self.steps[:] = np.exp(np.log(draws.statistics[:, count // 2 :, trajectories.STEP]).mean())
        return draws

    def warm_up(self, effort: int, acceptance: float) -> None:
        # The first guess ignores clustering, and with many answers a question it is far too narrow.
        for _ in range(_MOST_MEASURES):
            if self._measure_theta():
                break
        for window, count in enumerate(WINDOWS):
            levelled = self.run(count * effort, 1, acceptance=acceptance).levelled
            settled = levelled[:, levelled.shape[1] // 3 :].reshape(-1, levelled.shape[2])
            if window < len(WINDOWS) - 1:
                self._measure_theta()
                self._learn_globals(settled, levelled[:, -1])
            if window == _REFIT_AFTER:
                self.approximation.move_to(settled.mean(axis=0))
                sites, bends, rough = self.approximation.for_kernel()
                self.coordinates = self.coordinates._replace(sites=sites, bends=bends, rough=rough)

    def _learn_globals(self, levelled: Array, latest: Array) -> None:
        """Standardise the globals by these draws, and leave each chain's `latest` values as they are."""
        old, own = self.coordinates, slice(len(self.layout.scales))
        knee = (_KNEE * levelled[:, own].std(axis=0)).clip(old.knee / 4)
        raw = _before_softplus(levelled, knee)
        centre, root = raw.mean(axis=0), old.root.copy()
        spread = (raw - centre)[:, own]
        kept = _KEPT_VARIANCE * old.root[own, own] @ old.root[own, own].T
        root[own, own] = np.linalg.cholesky(spread.T @ spread / len(spread) + kept)
        self.coordinates = old._replace(knee=knee, centre=centre, root=root)
        for chain, values in zip(self.chains, _before_softplus(latest, knee), strict=True):
            chain.position.reshape(-1)[: len(root)] = np.linalg.solve(root, values - centre)

    def _measure_theta(self) -> bool:
        """Standardise θ by differences of the gradient. Return whether it nearly was already.

        θ has too many terms to learn its covariance from a few draws. Where outcomes are rare, the curvature
        at one chain's position can be far from typical, so all chains are asked.
        """
        own = slice(len(self.layout.scales), len(self.coordinates.centre))
        curvature = np.mean([self._curvature(k, own) for k in range(len(self.chains))], axis=0)
        values, vectors = np.linalg.eigh((curvature + curvature.T) / 2)
        root = self.coordinates.root[own, own]
        root[:] = root @ np.linalg.cholesky(vectors / values.clip(_LEAST_CURVATURE) @ vectors.T)
        return bool(values.min() > _LEAST_CURVATURE)

    def _curvature(self, k: int, own: slice) -> Array:
        position, gradient = (
            self.chains[k].position.reshape(-1)[own],
            self.chains[k].gradient.reshape(-1)[own],
        )
        self.evaluate(k)
        before, slope, curvature = position.copy(), gradient.astype(float), []
        for nudge in _NUDGE * np.eye(len(position)):
            position[:] = before + nudge
            self.evaluate(k)
            curvature.append((slope - gradient) / _NUDGE)
        position[:] = before
        return np.array(curvature)


def _before_softplus(levelled: Array, knee: Array) -> Array:
    # A chain that starts far from the answers can fling a scale towards zero. This brings it back.
    raw, scales = levelled.copy(), levelled[:, : len(knee)].clip(_LEAST_SCALE * knee)
    raw[:, : len(knee)] = scales + knee * np.log(-np.expm1(-scales / knee))
    return raw


def _rotations(leaves: int, count: int) -> Array:
    """Turns by whole multiples of 1/count of a circle, in each pair of leaves. An odd leaf changes sign."""
    found = np.zeros((count, leaves, leaves), np.float32)
    for m, angle in enumerate(2 * np.pi * np.arange(count) / count):
        np.fill_diagonal(found[m], (-1) ** m)
        for j in range(0, leaves - 1, 2):
            found[m, j : j + 2, j : j + 2] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    return found


def sample(
    structure: Structure, settings: Settings, effort: int, careful: bool, effects: bool
) -> tuple[dict[str, Array], dict[str, Array]]:
    """The free variables and the sampler's statistics, with chains end to end along the first axis."""
    sampler, count = Sampler(structure, settings, effort), settings.draws or DRAWS
    sampler.warm_up(effort, _CAREFUL_ACCEPTANCE if careful else _ACCEPTANCE)
    draws = sampler.run(count, THINNING * effort, effects)
    values, statistics, units = (
        part.reshape(settings.chains * count, part.shape[2])
        for part in (draws.globals, draws.statistics, draws.units)
    )
    stats = {
        "diverging": statistics[:, trajectories.DIVERGING] > 0,
        "energy": statistics[:, trajectories.ENERGY],
        "n_steps": statistics[:, trajectories.STEPS].astype(int),
        "step_size": statistics[:, trajectories.STEP],
        "acceptance_rate": statistics[:, trajectories.ACCEPTANCE],
    }
    return sampler.layout.variables(values, units), stats
