"""Gaussian approximations of each question's likelihood, by expectation propagation.

They only shape the sampler's coordinates, so they need to be quick and near, not exact.
"""

import numpy as np
from scipy.special import ndtri

from bayeslaw.core import parallel
from bayeslaw.core.law import Array, expit, logit
from bayeslaw.hierarchical.fast.compiling import lanes_of
from bayeslaw.hierarchical.fast.lanes import LANES
from bayeslaw.hierarchical.fast.layout import Layout

_SWEEPS = 8  # gives scales near enough to start from; warm-up finds them better than more sweeps would
_MOST_SWEEPS, _SETTLED = 60, 0.05  # in sds; many answers a question take longer to settle
_LATER_SWEEPS = 4  # from sites that are already near
_POINTS, _BEND_POINTS = 32, 64  # for each question; the bend rests on higher moments
_DAMPING = 0.7  # all questions move at once, and full steps would overshoot
_ENOUGH = 16  # effective points, below which a question's weights are not trusted
_LARGEST = 15.0  # a rough scale, in log-odds; answers that ask for more are as good as deterministic
_WIDER = 1.25  # than the current approximation, so that the points reach a skewed posterior's long side
_MOST_SHIFT, _MOST_STRETCH = 3, 0.9  # larger bends are noise in the regression
_RIDGE = 0.01  # keeps a bend small where the likelihood says nothing
_NEWTON_STEPS = 25  # from zero, each gains at least 1 in log-odds; most fits stop after four


class Approximation:
    """A Gaussian posterior of the effects, for one value of θ and the scales.

    Attributes:
        sites: h and ν, as (2, leaves, lanes).
        scales: The rough scales.
        learned: For each scale, how many of its effects the answers determine.
        diluted: θ over its magnification: about the population's coefficients.
    """

    def __init__(self, layout: Layout, tempered: bool) -> None:
        self.layout, self._tempered, tree = layout, tempered, layout.tree
        self._x, self._weight = (
            part.swapaxes(0, 1).reshape(-1, layout.blocks * LANES) for part in (tree.x, tree.line_weight)
        )
        self.scales = tree.prior[1, : len(layout.scales)].clip(max=1)
        self.learned = np.ones(len(self.scales))
        self._pooled, self.information = _pooled(layout)
        self.diluted = self._with_prior()
        shape = (len(layout.leaves), layout.blocks * LANES)
        self.sites, self._from_videos = np.zeros((2, *shape)), np.zeros(self._weight.shape)
        self.mean, self.variance, self.parent = np.zeros(shape), np.ones(shape), np.zeros(shape)
        if layout.leaves:
            self._points = _normal_points(_POINTS, len(layout.leaves))
            if () in layout.leaves:
                accuracy = (layout.right + 0.5) / (layout.asked + 1)
                self.mean[layout.leaves.index(()), layout.lane] = logit(accuracy)
            offset, gradient, weight = self._explore(self._points)
            h, _ = _regress(offset, gradient, np.full_like(weight, 1 / _POINTS))
            self.sites = np.array([h, h * self.mean])
            self._sweep(_SWEEPS, with_scales=True)

    def _sweep(self, least: int, with_scales: bool) -> None:
        """Improve the sites at least that many times, and then until the leaves' means have settled."""
        for sweep in range(_MOST_SWEEPS):
            before, better = self.mean, self._update()
            if with_scales:
                self.scales = better
                self.diluted = self._with_prior()
            self._improve_sites()
            if sweep + 1 >= least and ((self.mean - before) ** 2 / self.variance).mean() < _SETTLED**2:
                break

    def levelled(self) -> tuple[Array, Array]:
        """A first guess at the levelled globals' mean, and at a root of their covariance."""
        tree, count = self.layout.tree, len(self.scales)
        centre = np.concatenate([np.arcsinh(self.scales / tree.yardstick), self.diluted * self._untempered])
        root = np.zeros((len(centre), len(centre)))
        root[:count, :count] = np.diag(np.tanh(centre[:count]) / np.sqrt(2 * self.learned + 2))
        precision = self.information + np.diag((self.magnification / tree.prior[1, count:]) ** 2)
        root[count:, count:] = np.linalg.cholesky(np.linalg.inv(precision)) * self._untempered
        return centre, root

    def move_to(self, levelled: Array) -> None:
        """Fit the sites again, at these levelled globals."""
        self.scales = self.layout.tree.yardstick * np.sinh(levelled[: len(self.scales)].clip(1e-6))
        self.diluted = levelled[len(self.scales) :] / self._untempered
        if self.layout.leaves:
            self._sweep(_LATER_SWEEPS, with_scales=False)

    def for_kernel(self) -> tuple[Array, Array, Array]:
        """The sites, the bends and the sizes at which nothing is bent, as in `Coordinates`."""
        layout, leaves = self.layout, len(self.layout.leaves)
        sites, bends = lanes_of(layout.blocks, leaves, 2), lanes_of(layout.blocks, leaves, leaves + 1, 2)
        if leaves:
            self._update()
            sites[:] = self.sites.reshape(2, leaves, layout.blocks, LANES).transpose(2, 1, 0, 3)
            bends[:] = self._bends().reshape(layout.blocks, LANES, 2, leaves, -1).transpose(0, 3, 4, 2, 1)
        rough = np.where(self._leaf_scales > 0, self._leaf_scales, 1.0)  # a leaf with no scale never turns
        return sites, bends, np.append(rough, self.magnification)

    @property
    def magnification(self) -> float:
        return float(np.sqrt(1 + ((self.scales / self.layout.tree.yardstick) ** 2).sum()))

    @property
    def _untempered(self) -> float:
        """The levelled θ over the diluted one."""
        return 1.0 if self._tempered else self.magnification

    @property
    def _leaf_scales(self) -> Array:
        return np.append(self.scales, 0.0)[self.layout.tree.leaf_global]

    def _with_prior(self) -> Array:
        mean, sd = self.layout.tree.prior[:, len(self.scales) :] / self.magnification
        return np.linalg.solve(
            self.information + np.diag(sd**-2), self.information @ self._pooled + mean / sd**2
        )

    def _update(self) -> Array:
        """Set each leaf's moments from the sites. Return better scales."""
        tree, video, (h, nu) = self.layout.tree, self.layout.video_of_lane, self.sites
        theta = (self.magnification * self.diluted)[tree.term_global - len(self.scales)]
        for j, own in enumerate(map(slice, tree.first_term, tree.first_term[1:])):
            self.parent[j] = theta[own] @ self._x[own] + self._from_videos[tree.line_leaf == j].sum(axis=0)
        s = self._leaf_scales[:, None]
        k, inherited, seen = 1 / (1 + h * s**2), np.zeros(h.shape), np.zeros(len(self.scales))
        # Lines that feed the same leaf take turns, each against the others' latest means.
        for line, (j, weight) in enumerate(zip(tree.line_leaf, self._weight, strict=True)):
            scale, others = self.scales[line], self.parent[j] - self._from_videos[line]
            video_k = 1 / (1 + scale**2 * np.bincount(video, weight**2 * k[j] * h[j]))
            unit = scale * video_k * np.bincount(video, weight * k[j] * (nu[j] - h[j] * others))
            self._from_videos[line] = weight * scale * unit[video]
            self.parent[j] = others + self._from_videos[line]
            inherited[j] += (weight * scale) ** 2 * video_k[video]
            seen[line], self.learned[line] = unit @ unit, (1 - video_k).sum()
        self.mean, self.variance = k * (self.parent + s**2 * nu), k**2 * inherited + s**2 * k + 1e-12
        scaled = tree.leaf_global >= 0
        seen[tree.leaf_global[scaled]] = ((s * k * (nu - h * self.parent)) ** 2).sum(axis=1)[scaled]
        self.learned[tree.leaf_global[scaled]] = (
            (1 - k - (s * k * h) ** 2 * inherited).clip(0).sum(axis=1)[scaled]
        )
        # MacKay's update. The added 1 aims at the posterior's bulk, not at a mode of zero.
        ratio = (seen + 1) / (self.learned + (self.scales / tree.prior[1, : len(seen)]) ** 2)
        return (self.scales * ratio.clip(0.5, 2)).clip(max=_LARGEST)

    def _improve_sites(self) -> None:
        parallel.tick(0)
        offset, gradient, weight = self._explore(self._points)
        # Where few points have weight, the approximation is far off or the answers leave a narrow wedge.
        # Their regression would be noise, so it leans on equal weights: a Newton step on the mean gradient.
        trust = (1 / (weight**2).sum(axis=0) / _ENOUGH).clip(max=1)
        h, slope = _regress(offset, gradient, trust * weight + (1 - trust) / _POINTS)
        old_slope = self.sites[1] - self.sites[0] * self.mean
        from_prior = (1 / self.variance - self.sites[0]).clip(1e-6)
        move = _DAMPING * self._newton(gradient, from_prior, slope - old_slope)
        h = self.sites[0] + _DAMPING * (h - self.sites[0])
        self.sites = np.array([h, old_slope + (h + from_prior) * move + h * self.mean])

    def _newton(self, gradient: Array, from_prior: Array, slope: Array) -> Array:
        """How far each leaf's mean should move. A question's leaves can be nearly collinear, and moving
        each as if the others stood still would overshoot."""
        curvature = -(gradient.T @ self._points) / (_POINTS * _WIDER * np.sqrt(self.variance).T[:, None])
        curvature = (curvature + curvature.swapaxes(1, 2)) / 2
        own = np.arange(len(slope))
        # The regression is noisy, and a little more on the diagonal keeps it positive definite.
        curvature[:, own, own] = 1.02 * curvature[:, own, own].clip(0) + from_prior.T
        move = np.linalg.solve(curvature, slope.T[..., None])[..., 0].T
        reach = np.abs(move) / (np.sqrt(self.variance) + 1)  # the slope says little of what lies further off
        return move / reach.max(axis=0).clip(1)

    def _explore(self, points: Array) -> tuple[Array, Array, Array]:
        """Points around each question's mean, the gradient there, and their weights under its posterior."""
        h, slope = self.sites[0], self.sites[1] - self.sites[0] * self.mean
        mean, sd, h, slope = np.array([self.mean, _WIDER * np.sqrt(self.variance), h, slope], np.float32)
        offset = points[..., None] * sd
        log_weight, gradient = self.layout.likelihoods(offset + mean, self.magnification * self.diluted)
        log_weight -= points @ (sd * slope) + points**2 @ (0.5 * (_WIDER**2 - 1 - h * sd**2))
        # The floor keeps all the weight from falling on one point while the approximation is still far off.
        weight = np.exp(np.maximum(log_weight - log_weight.max(axis=0), -12))
        return offset, gradient, weight / weight.sum(axis=0)

    def _bends(self) -> Array:
        """The shifts and stretches per turn that leave ξ knowing least about the scales, by least squares."""
        scale, (h, nu) = self._leaf_scales[:, None], self.sites
        offset, gradient, weight = self._explore(_normal_points(_BEND_POINTS, len(h)))
        k, sd, slope = 1 / (1 + h * scale**2), np.sqrt(self.variance), nu - h * self.mean
        h, k, sd, slope, mean, parent = np.array([h, k, sd, slope, self.mean, self.parent], np.float32)
        unexplained = gradient - slope + h * offset
        # What the sites alone leave of the gradient in each log scale, and in the log gain.
        of_scales = k * (2 * (mean - parent) + offset) * unexplained
        of_gain = (gradient * (mean + offset)).sum(axis=1, keepdims=True)
        if not self._tempered:
            of_gain[:] = 0
        shift = sd * unexplained - offset / sd
        moves, scores = np.hstack([shift, 1 + shift * offset / sd]), np.hstack([of_scales, of_gain])
        scores -= _mean(weight, scores)
        weighted = (moves * weight[:, None]).T
        gram = weighted @ moves.transpose(2, 0, 1) + _RIDGE * np.eye(moves.shape[1])
        bends = -np.linalg.solve(gram, weighted @ scores.transpose(2, 0, 1))
        most = np.repeat([_MOST_SHIFT, _MOST_STRETCH], len(h))[:, None]
        return np.where(np.tile(scale > 0, (2, 1)), np.nan_to_num(bends).clip(-most, most), 0)


def _pooled(layout: Layout) -> tuple[Array, Array]:
    """A logistic fit with no effects, and its information. A light ridge keeps it finite."""
    x, sample = layout.structure.x, layout.structure.sample
    coefficients, ridge = np.zeros(x.shape[1]), 0.1
    for _ in range(_NEWTON_STEPS):
        p = expit(x @ coefficients)
        information = (x.T * (sample.trials * p * (1 - p))) @ x + ridge * np.eye(len(coefficients))
        slope = (sample.correct - sample.trials * p) @ x - ridge * coefficients
        step = np.linalg.solve(information, slope)
        coefficients += step
        if slope @ step < 1:  # within its own standard errors
            break
    return coefficients, information


def _normal_points(count: int, dimensions: int) -> Array:
    """Evenly spread points with exactly the mean and covariance of a standard normal."""
    steps = np.sqrt([2, 3, 5, 7][:dimensions])
    half = ndtri((np.arange(1, count // 2 + 1)[:, None] * steps) % 1)
    half = half @ np.linalg.inv(np.linalg.cholesky(half.T @ half / len(half))).T
    return np.vstack([half, -half]).astype(np.float32)


def _mean(weight: Array, *factors: Array) -> Array:
    return np.einsum(f"mq,{','.join(['mjq'] * len(factors))}->jq", weight, *factors)


def _regress(offset: Array, gradient: Array, weight: Array) -> Array:
    """The gradient's downward slope in each coefficient, and its fitted value at no offset.

    By Stein's identity that slope is the moment-matched precision. Unlike a difference of variances, it
    stays accurate when the likelihood says little.
    """
    shift = _mean(weight, offset)
    centred = offset - shift
    h = np.maximum(-_mean(weight, centred, gradient) / _mean(weight, centred, centred), 0)
    return np.array([h, _mean(weight, gradient) + h * shift], dtype=float)
