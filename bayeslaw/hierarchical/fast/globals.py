"""The kernel's top level: the scales and θ."""

import numpy as np

from bayeslaw.core.law import Array
from bayeslaw.hierarchical.fast.compiling import inlined, inner
from bayeslaw.hierarchical.fast.lanes import LANES, load, spread, sqrt, store, total
from bayeslaw.hierarchical.fast.likelihood import add
from bayeslaw.hierarchical.fast.state import PRECISION, Coordinates, Tree, Work


@inlined
def _magnification(tree: Tree, work: Work) -> float:
    """m: about how many times θ exceeds the population's coefficients, which the answers pin down."""
    square = 1.0
    for g in range(len(tree.yardstick)):
        square += (work.globals[g] / tree.yardstick[g]) ** 2
    return np.sqrt(square)


@inlined
def _turn(size: float, rough: float) -> tuple[float, float]:
    """τ = tanh log(size / rough), and its derivative."""
    return (size**2 - rough**2) / (size**2 + rough**2), 4 * size * (rough / (size**2 + rough**2)) ** 2


@inner
def set_globals(tree: Tree, coordinates: Coordinates, work: Work, position: Array) -> None:
    """Place the scales and θ, and what depends on them alone. Clear the sums of their derivatives."""
    count, scales, offset = len(work.globals), len(tree.yardstick), work.block.offset
    for g in range(count):
        value = coordinates.centre[g]
        for k in range(g + 1):
            value += coordinates.root[g, k] * position[k // LANES, k % LANES]
        work.raw[g] = work.levelled[g] = value
    for g in range(scales):
        work.levelled[g] = coordinates.knee[g] * np.logaddexp(0.0, work.raw[g] / coordinates.knee[g])
        work.globals[g] = tree.yardstick[g] * np.sinh(work.levelled[g])
    magnification = _magnification(tree, work)
    for g in range(scales, count):
        work.globals[g] = magnification**coordinates.tempering * work.levelled[g]
    work.gain[0] = (magnification / coordinates.rough[-1]) ** coordinates.tempering
    store(work.d_log_gain, 0, spread(0))
    for g in range(count):
        work.tempered[g] = work.globals[g] / work.gain[0]
        store(work.d_tempered, g, spread(0))
    for j in range(len(tree.leaf_global)):
        work.leaf_scale[j] = work.tempered[tree.leaf_global[j]] if tree.leaf_global[j] >= 0 else 0.0
        store(work.d_leaf_scale, j, spread(0))
    for t in range(len(work.turn)):
        size = work.leaf_scale[t] if t < len(work.leaf_scale) else magnification
        work.turn[t] = _turn(size, coordinates.rough[t])[0]
        store(work.d_turn, t, spread(0))
    for cell in range(len(offset)):
        for j in range(offset.shape[1]):
            offset[cell, j] = 0
            store(work.block.d_offset, (cell, j), spread(0))
    for g in range(count):
        if tree.offset_column[g] >= 0:
            for cell in range(len(offset)):
                offset[cell, tree.offset_column[g]] += tree.offset_weight[g, cell] * work.globals[g]


@inner
def set_parents(tree: Tree, coordinates: Coordinates, work: Work) -> None:
    """Start each leaf's parent at what θ gives it."""
    for b in range(len(tree.video)):
        for j in range(len(tree.leaf_global)):
            parent, s = spread(0), work.leaf_scale[j]
            for t in range(tree.first_term[j], tree.first_term[j + 1]):
                parent += load(tree.x, (b, t)) * work.tempered[tree.term_global[t]]
            store(work.from_theta, (b, j), parent)
            store(work.parent, (b, j), parent)
            store(work.root_k, (b, j), 1 / sqrt(1 + load(coordinates.sites, (b, j, PRECISION)) * (s * s)))


@inner
def back_through_parents(tree: Tree, work: Work) -> None:
    """The reverse of `set_parents`, but for √k, whose derivative is counted where it is used."""
    for j in range(len(tree.leaf_global)):
        for t in range(tree.first_term[j], tree.first_term[j + 1]):
            d_theta = spread(0)
            for b in range(len(tree.video)):
                d_theta += load(tree.x, (b, t)) * load(work.d_parent, (b, j))
            add(work.d_tempered, tree.term_global[t], d_theta)


@inner
def back_to_globals(tree: Tree, coordinates: Coordinates, work: Work, gradient: Array) -> float:
    """The reverse of `set_globals`. It returns the globals' prior and Jacobian."""
    count, scales, magnification = len(work.globals), len(tree.yardstick), _magnification(tree, work)
    for j in range(len(tree.leaf_global)):
        if tree.leaf_global[j] >= 0:
            through_turn = _turn(work.leaf_scale[j], coordinates.rough[j])[1] * load(work.d_turn, j)
            add(work.d_tempered, tree.leaf_global[j], load(work.d_leaf_scale, j) + through_turn)

    density = (count - scales) * coordinates.tempering * np.log(magnification)
    d_log_gain = count - scales + total(load(work.d_log_gain, 0))
    through_turn = _turn(magnification, coordinates.rough[-1])[1] * load(work.d_turn, len(work.turn) - 1)
    d_log_magnification = magnification * total(through_turn)
    for g in range(count):
        d_offset, column = spread(0), tree.offset_column[g]
        if column >= 0:
            for cell in range(len(work.block.offset)):
                d_offset += tree.offset_weight[g, cell] * load(work.block.d_offset, (cell, column))
        standard = (work.globals[g] - tree.prior[0, g]) / tree.prior[1, g]
        d_tempered = total(load(work.d_tempered, g))
        density -= 0.5 * standard**2
        d_log_gain -= d_tempered * work.tempered[g]
        d_global = d_tempered / work.gain[0] + total(d_offset) - standard / tree.prior[1, g]
        if g < scales:
            cosh = np.cosh(work.levelled[g])
            density += np.log(cosh)
            work.d_levelled[g] = d_global * tree.yardstick[g] * cosh + np.tanh(work.levelled[g])
        else:
            work.d_levelled[g] = d_global * magnification**coordinates.tempering
            d_log_gain += d_global * work.globals[g]
    d_log_magnification += coordinates.tempering * d_log_gain
    for g in range(scales):
        work.d_levelled[g] += d_log_magnification * np.sinh(2 * work.levelled[g]) / (2 * magnification**2)

    for g in range(count):
        work.d_raw[g] = work.d_levelled[g]
        if g < scales:
            log_slope = -np.logaddexp(0.0, -work.raw[g] / coordinates.knee[g])
            work.d_raw[g] = work.d_levelled[g] * np.exp(log_slope) - np.expm1(log_slope) / coordinates.knee[g]
            density += log_slope
    for k in range(count):
        slope = 0.0
        for g in range(k, count):
            slope += coordinates.root[g, k] * work.d_raw[g]
        gradient[k // LANES, k % LANES] = slope
    return density
