"""Warming up and running the chains of the fast back end."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from bayeslaw.core import parallel
from bayeslaw.core.law import Array
from bayeslaw.core.settings import DRAWS, Settings
from bayeslaw.core.streams import stream
from bayeslaw.hierarchical.fast import trajectories
from bayeslaw.hierarchical.fast.compiling import lanes_of
from bayeslaw.hierarchical.fast.kernel import Coordinates
from bayeslaw.hierarchical.fast.layout import Layout
from bayeslaw.hierarchical.fast.sites import Approximation
from bayeslaw.hierarchical.fast.trajectories import Chain, Draws
from bayeslaw.hierarchical.structure import Structure

# Transitions in each stage of warm-up. It can be short, since chains start near the typical set.
WINDOWS = (15, 25, 40, 20)
THINNING = 2  # a transition costs less than keeping and using its draw, and the scales need several
_LENGTH = 1.6  # of a trajectory: a quarter turn, which makes a standard normal's draws independent
_ACCEPTANCE, _CAREFUL_ACCEPTANCE = 0.75, 0.95
_NUDGE = 0.5  # for differences of the gradient, in sds: well above rounding, and where it is still linear
_ROWS_PER_CALL = 2**22  # times transitions: about 50 ms between chances to show progress and to stop


class Sampler:
    """The chains of one fit. They start apart and share only their tuning."""

    def __init__(self, structure: Structure, settings: Settings, effort: int) -> None:
        self.layout = layout = Layout(structure)
        self.approximation = found = Approximation(layout)
        self.rngs = [stream(settings.seed, "chain", effort, k) for k in range(settings.chains)]
        self.chains = [Chain(*(lanes_of(layout.size) for _ in Chain._fields)) for _ in self.rngs]
        self.works = [layout.work() for _ in self.rngs]
        for chain, rng in zip(self.chains, self.rngs, strict=True):
            chain.position[:] = rng.standard_normal(chain.position.shape)
        scales = len(layout.scales)
        root = np.zeros((len(layout.tree.prior[0]),) * 2)
        root[:scales, :scales] = np.diag(found.scales / np.sqrt(4 * found.learned + 4))
        precision = found.information + np.diag((found.magnification / layout.tree.prior[1, scales:]) ** 2)
        root[scales:, scales:] = np.linalg.cholesky(np.linalg.inv(precision))
        self.coordinates = found.coordinates(root)
        self.step = layout.size**-0.25

    def draws(self, count: int, effects: bool) -> Draws:
        """Room for `count` draws of every chain."""
        shape, wanted = (len(self.chains), count), self.layout.wanted[: None if effects else 0]
        values = [np.zeros((*shape, width)) for width in (*self.coordinates.root.shape, 4)]
        return Draws(*values, np.empty((*shape, len(wanted)), np.float32), wanted)  # type: ignore[call-arg]

    def advance(
        self, k: int, draws: Draws, part: slice, thinning: int, acceptance: float = 0.0
    ) -> tuple[float, float]:
        """Fill part of chain k's draws. Return its log density and step."""
        own = Draws(*(values[k, part] for values in draws[:-1]), draws.wanted)  # type: ignore[call-arg]
        fixed = (self.layout.rows, self.layout.tree, self.coordinates, self.works[k], self.chains[k])
        return trajectories.advance(*fixed, own, self.rngs[k], self.step, _LENGTH, thinning, acceptance)

    def advance_all(self, draws: Draws, part: slice, thinning: int, acceptance: float = 0.0) -> list[float]:
        """`advance` for every chain, on the cores that this job may use. Return their steps."""

        def one(k: int) -> float:
            return self.advance(k, draws, part, thinning, acceptance)[1]

        if parallel.cores() == 1:
            return [one(k) for k in range(len(self.chains))]
        with ThreadPoolExecutor(parallel.cores()) as pool:
            return list(pool.map(one, range(len(self.chains))))

    def evaluate(self, k: int) -> float:
        """The log density at chain k's position. Its gradient and buffers are set too."""
        return self.advance(k, self.draws(0, False), slice(0), 0)[0]

    def warm_up(self, effort: int, acceptance: float) -> None:
        scales = len(self.layout.scales)
        for window, count in enumerate(WINDOWS):
            parallel.tick(0)
            draws = self.draws(count * effort, False)
            self.step = float(np.median(self.advance_all(draws, slice(None), 1, acceptance)))
            if window == len(WINDOWS) - 1:
                return
            kept = slice(count // 3, None)
            values, slopes = (part[:, kept].reshape(-1, part.shape[2]) for part in draws[:2])
            signs = np.sign(values[:, :scales])
            size, slope = values[:, :scales] * signs, slopes[:, :scales] * signs
            root = self.coordinates.root.copy()
            # Midway between how far a scale ranges and how far it can move with all else fixed.
            sd = np.sqrt(size.std(axis=0) / slope.std(axis=0).clip(1e-12))
            root[range(scales), range(scales)] = sd.clip(
                root.diagonal()[:scales] / 4, root.diagonal()[:scales] * 4
            )
            root[scales:, scales:] = self._theta_root()
            magnification = np.sqrt(1 + size**2 @ self.layout.tree.dilution)
            centre = np.hstack([size, values[:, scales:] / magnification[:, None]]).mean(axis=0)
            self._change(self.coordinates._replace(centre=centre, root=root))

    def _theta_root(self) -> Array:
        """A root of θ's covariance with all else fixed, from differences of the first chain's gradient."""
        own = slice(len(self.layout.scales), len(self.coordinates.centre))
        position, gradient = (part.reshape(-1)[own] for part in self.chains[0][:2])
        self.evaluate(0)
        before, slope, curvature = position.copy(), gradient.astype(float), []
        for nudge in _NUDGE * np.eye(len(position)):
            position[:] = before + nudge
            self.evaluate(0)
            curvature.append((slope - gradient) / _NUDGE)
        position[:] = before
        values, vectors = np.linalg.eigh((np.array(curvature) + np.transpose(curvature)) / 2)
        return self.coordinates.root[own, own] @ np.linalg.cholesky(
            vectors / values.clip(1e-3, 1e3) @ vectors.T
        )

    def _change(self, new: Coordinates) -> None:
        """Take new coordinates, and leave each chain's scales and θ where they are."""
        old, count = self.coordinates, len(new.centre)
        for chain in self.chains:
            position = chain.position.reshape(-1)[:count]
            position[:] = np.linalg.solve(new.root, old.centre + old.root @ position - new.centre)
        self.coordinates = new


def sample(
    structure: Structure, settings: Settings, effort: int, careful: bool, effects: bool
) -> tuple[dict[str, Array], dict[str, Array]]:
    """The free variables and the sampler's statistics, with chains end to end along the first axis."""
    sampler, count, thinning = (
        Sampler(structure, settings, effort),
        settings.draws or DRAWS,
        THINNING * effort,
    )
    sampler.warm_up(effort, _CAREFUL_ACCEPTANCE if careful else _ACCEPTANCE)
    draws, at_once = (
        sampler.draws(count, effects),
        max(1, _ROWS_PER_CALL // (len(structure.sample.rows) * thinning)),
    )
    for start in range(0, count, at_once):
        parallel.tick(0.9 * start / count)
        sampler.advance_all(draws, slice(start, start + at_once), thinning)
    values, _, statistics, units = (
        part.reshape(settings.chains * count, part.shape[2]) for part in draws[:-1]
    )
    stats = {
        "diverging": statistics[:, trajectories.DIVERGING] > 0,
        "energy": statistics[:, trajectories.ENERGY],
        "n_steps": statistics[:, trajectories.STEPS].astype(int),
        "step_size": np.full(len(values), sampler.step),
        "acceptance_rate": statistics[:, trajectories.ACCEPTANCE],
    }
    return sampler.layout.variables(values, units), stats
