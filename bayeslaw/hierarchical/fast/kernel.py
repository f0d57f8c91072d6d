"""The log density that the sampler sees, and its gradient. docs/sampler.md derives both.

The sampler's position is nearly standard normal. It is turned into the model's variables from the top
down: the scales and θ, then the videos' effects, then the questions'. The gradient goes back up the same
way. A name that starts with `d_` is the log density's derivative in what follows.

A *leaf* is one of a question's coefficients, such as its whole intercept. Its *parent* is the part that θ
and the video give it. A *line* is one effect of the videos. Where a model has effects at one level only,
that level's groups take the place of the questions, and there are no lines.
"""

from typing import Any, NamedTuple

import numpy as np

from bayeslaw.core.law import Array
from bayeslaw.hierarchical.fast.compiling import inlined, inner
from bayeslaw.hierarchical.fast.lanes import LANES, load, spread, sqrt, store, total, where_positive
from bayeslaw.hierarchical.fast.likelihood import (
    Block,
    Rows,
    add,
    back_to_offsets,
    block_likelihood,
    exp_of_minus,
    log,
)

PRECISION, PULL = range(2)  # a site's h and ν
SHIFT, STRETCH = range(2)  # a bend's A and B


class Tree(NamedTuple):
    """How θ and the videos feed the questions. The *globals* are the scales, those of lines first, and θ."""

    x: Array  # (blocks, terms that feed a leaf, LANES): each one's weight in the parent
    first_term: Array  # (leaves + 1,): those terms are sorted by leaf
    term_global: Array  # each one's place among the globals
    offset_weight: Array  # (globals, cells): for the other terms, their weight in each cell's offset
    offset_column: Array  # (globals,): and on which of its regressors; −1 for the rest
    leaf_global: Array  # (leaves,): the place of its scale, or −1 if it has none
    line_leaf: Array  # (lines,): the leaf that it feeds
    line_weight: Array  # (blocks, lines, LANES)
    video: Array  # (blocks,): the video of the first lane
    one_video: Array  # (blocks,): whether the other lanes have that video too, or the next fifteen
    prior: Array  # (2, globals): means and sds
    yardstick: Array  # (scales,): the size at which each one matters as much as an answer's own noise


class Coordinates(NamedTuple):
    """What makes the position nearly standard normal. Any values give the same posterior."""

    sites: Array  # (blocks, leaves, 2, LANES)
    bends: Array  # (blocks, leaves, turns, 2, LANES), with a turn for each leaf's scale and one for m
    rough: Array  # (turns,): the scales and the magnification m at which nothing is bent
    tempering: float  # γ, 0 or 1: whether θ and the sites widen in step with m
    knee: Array  # (scales,): the width of the softplus that keeps each levelled scale positive
    centre: Array  # (globals,)
    root: Array  # (globals, globals): before that softplus, the levelled globals are centre + root·position
    rotations: Array  # (images, leaves, leaves): a group, whose images of each question are averaged over


class Work(NamedTuple):
    """One chain's buffers."""

    block: Block
    raw: Array  # (globals,): centre + root·position
    d_raw: Array
    levelled: Array  # (globals,): asinh(scale / yardstick), and θ / m^γ
    d_levelled: Array
    globals: Array  # the scales and θ
    tempered: Array  # those over the gain: what the sites meet
    d_tempered: Array  # (globals, LANES)
    gain: Array  # (1,)
    d_log_gain: Array  # (1, LANES)
    leaf_scale: Array  # (leaves,), tempered
    d_leaf_scale: Array  # (leaves, LANES)
    turn: Array  # (turns,): each τ
    d_turn: Array  # (turns, LANES)
    from_theta: Array  # (blocks, leaves, LANES): θ's part of the parent
    parent: Array
    d_parent: Array  # once the messages are counted, it is also the derivative in `from_theta`
    root_k: Array  # √k, where k = 1 / (1 + h·s²)
    video_precision: Array  # (lines, lines, video blocks, LANES): what the answers say of two lines...
    d_video_precision: Array
    video_pull: Array  # (lines, video blocks, LANES): ...and of one, with the later lines integrated out
    d_video_pull: Array
    video_effect: Array
    d_video_effect: Array
    shift: Array  # (leaves, LANES): one block's bend
    widening: Array
    image: Array  # (images, leaves, LANES): one block's ξ, rotated
    image_unit: Array
    share: Array  # (images, LANES): of the block's density
    lot: Array  # (blocks, LANES): uniform numbers that pick the image which stands for each question
    unit: Array  # shaped like the position: each effect in units of its scale


@inlined
def _place_of_line(work: Work, line: int, v: int) -> int:
    """The position holds the globals, then the lines, then the leaves, in rows of LANES."""
    return (len(work.globals) + LANES - 1) // LANES + line * work.video_effect.shape[1] + v


@inlined
def _place_of_leaf(tree: Tree, work: Work, b: int, j: int) -> int:
    return _place_of_line(work, len(tree.line_leaf), 0) + b * len(tree.leaf_global) + j


@inlined
def _from_video(tree: Tree, values: Array, b: int) -> Any:
    """The values, (video blocks, LANES), of a block's videos."""
    v, lane = tree.video[b] // LANES, tree.video[b] % LANES
    return spread(values[v, lane]) if tree.one_video[b] else load(values, v)


@inlined
def _add_to_video(tree: Tree, values: Array, b: int, value: Any) -> None:
    v, lane = tree.video[b] // LANES, tree.video[b] % LANES
    if tree.one_video[b]:
        values[v, lane] += total(value)
    else:
        add(values, v, value)


@inlined
def _message(coordinates: Coordinates, work: Work, parent: Array, b: int, j: int) -> tuple:
    """What a leaf's site says of its parent, with its own effect integrated out: a precision and a slope."""
    h, nu = load(coordinates.sites, (b, j, PRECISION)), load(coordinates.sites, (b, j, PULL))
    root_k = load(work.root_k, (b, j))
    k = root_k * root_k
    return k * h, k * (nu - h * load(parent, (b, j)))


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
def _set_globals(tree: Tree, coordinates: Coordinates, work: Work, position: Array) -> None:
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
def _set_parents(tree: Tree, coordinates: Coordinates, work: Work) -> None:
    for b in range(len(tree.video)):
        for j in range(len(tree.leaf_global)):
            parent, s = spread(0), work.leaf_scale[j]
            for t in range(tree.first_term[j], tree.first_term[j + 1]):
                parent += load(tree.x, (b, t)) * work.tempered[tree.term_global[t]]
            store(work.from_theta, (b, j), parent)
            store(work.parent, (b, j), parent)
            store(work.root_k, (b, j), 1 / sqrt(1 + load(coordinates.sites, (b, j, PRECISION)) * (s * s)))


@inner
def _tell_videos(tree: Tree, coordinates: Coordinates, work: Work) -> None:
    """Sum the questions' messages by video."""
    for line, j in enumerate(tree.line_leaf):
        for v in range(work.video_effect.shape[1]):
            store(work.video_pull, (line, v), spread(0))
            store(work.d_video_effect, (line, v), spread(0))
            for other in range(line + 1):
                store(work.video_precision, (line, other, v), spread(0))
        for b in range(len(tree.video)):
            precision, pull = _message(coordinates, work, work.from_theta, b, j)
            weight = load(tree.line_weight, (b, line))
            _add_to_video(tree, work.video_pull[line], b, weight * pull)
            for other in range(line + 1):
                if tree.line_leaf[other] == j:
                    both = weight * load(tree.line_weight, (b, other))
                    _add_to_video(tree, work.video_precision[line, other], b, both * precision)


@inlined
def _of_line(work: Work, line: int, v: int) -> tuple:
    """A line's tempered scale, its k, and its pull given the lines before it."""
    s, pull = work.tempered[line], load(work.video_pull, (line, v))
    for other in range(line):
        pull -= load(work.video_precision, (line, other, v)) * load(work.video_effect, (other, v))
    return s, 1 / (1 + load(work.video_precision, (line, line, v)) * (s * s)), pull


@inner
def _place_videos(tree: Tree, work: Work, position: Array) -> None:
    """Integrate the lines out from the last, place them from the first, and add them to the parents."""
    lines, precision = len(tree.line_leaf), work.video_precision
    for v in range(work.video_effect.shape[1]):
        for line in range(lines - 1, 0, -1):
            variance = work.tempered[line] ** 2 / (
                1 + load(precision, (line, line, v)) * work.tempered[line] ** 2
            )
            for other in range(line):
                absorbed = 0 - variance * load(precision, (line, other, v))
                add(work.video_pull, (other, v), absorbed * load(work.video_pull, (line, v)))
                for third in range(other + 1):
                    add(precision, (other, third, v), absorbed * load(precision, (line, third, v)))
        for line in range(lines):
            at, (s, k, pull) = _place_of_line(work, line, v), _of_line(work, line, v)
            unit = s * k * pull + sqrt(k) * load(position, at)
            store(work.unit, at, unit)
            store(work.video_effect, (line, v), s * unit)
    for line, j in enumerate(tree.line_leaf):
        for b in range(len(tree.video)):
            add(
                work.parent,
                (b, j),
                load(tree.line_weight, (b, line)) * _from_video(tree, work.video_effect[line], b),
            )


@inlined
def _set_images(tree: Tree, coordinates: Coordinates, work: Work, position: Array, b: int) -> None:
    """Place a block's effects, once for each rotation, and start each image's value at its prior."""
    images, leaves, _ = work.image.shape
    at = _place_of_leaf(tree, work, b, 0)
    for m in range(images):
        store(work.block.value, m, spread(0))
    for j in range(leaves):
        s, root_k, pull = (
            work.leaf_scale[j],
            load(work.root_k, (b, j)),
            _message(coordinates, work, work.parent, b, j)[1],
        )
        shift, stretch = spread(0), spread(0)
        for t in range(len(work.turn)):
            shift += work.turn[t] * load(coordinates.bends, (b, j, t, SHIFT))
            stretch += work.turn[t] * load(coordinates.bends, (b, j, t, STRETCH))
        widening = exp_of_minus(0 - stretch)
        store(work.shift, j, shift)
        store(work.widening, j, widening)
        middle, width = s * pull + root_k * shift, root_k * widening
        for m in range(images):
            xi = spread(0)
            for i in range(leaves):
                xi += coordinates.rotations[m, j, i] * load(position, at + i)
            unit = middle + width * xi
            store(work.image, (m, j), xi)
            store(work.image_unit, (m, j), unit)
            store(work.block.coefficient, (m, j), work.gain[0] * (load(work.parent, (b, j)) + s * unit))
            add(work.block.value, m, -0.5 * unit * unit)


@inlined
def _set_shares(work: Work) -> tuple:
    """The images' largest log density, and the sum of their densities over that one."""
    values, top, whole = work.block.value, load(work.block.value, 0), spread(0)
    for m in range(1, len(values)):
        top = where_positive(load(values, m) - top, load(values, m), top)
    for m in range(len(values)):
        store(work.share, m, exp_of_minus(top - load(values, m)))
        whole += load(work.share, m)
    inverse = 1 / whole
    for m in range(len(values)):
        store(work.share, m, load(work.share, m) * inverse)
    return top, whole


@inlined
def _back_through_images(tree: Tree, coordinates: Coordinates, work: Work, gradient: Array, b: int) -> Any:
    """The reverse of `_set_images`. It returns the Jacobian."""
    images, leaves, _ = work.image.shape
    at, jacobian = _place_of_leaf(tree, work, b, 0), spread(1)
    for i in range(leaves):
        store(gradient, at + i, spread(0))
    for j in range(leaves):
        s, root_k, (precision, pull) = (
            work.leaf_scale[j],
            load(work.root_k, (b, j)),
            _message(coordinates, work, work.parent, b, j),
        )
        shift, widening = load(work.shift, j), load(work.widening, j)
        d_coefficient, d_middle, d_width, d_scale = spread(0), spread(0), spread(0), spread(0)
        for m in range(images):
            share, unit = load(work.share, m), load(work.image_unit, (m, j))
            slope = share * work.gain[0] * load(work.block.d_coefficient, (m, j))
            d_unit = s * slope - share * unit
            d_coefficient += slope
            d_scale += slope * unit
            d_middle += d_unit
            d_width += d_unit * load(work.image, (m, j))
            for i in range(leaves):
                add(gradient, at + i, coordinates.rotations[m, j, i] * (d_unit * (root_k * widening)))
        d_shift, d_stretch = d_middle * root_k, 1 + d_width * root_k * widening
        d_log_k = d_middle * s * pull + 0.5 * (d_shift * shift + d_stretch)
        store(work.d_parent, (b, j), d_coefficient - s * d_middle * precision)
        add(work.d_leaf_scale, j, d_scale + d_middle * pull - 2 * s * precision * d_log_k)
        add(work.d_log_gain, 0, d_coefficient * load(work.parent, (b, j)) + s * d_scale)
        for t in range(len(work.turn)):
            through_shift = d_shift * load(coordinates.bends, (b, j, t, SHIFT))
            add(work.d_turn, t, through_shift + d_stretch * load(coordinates.bends, (b, j, t, STRETCH)))
        jacobian *= root_k * widening
    return jacobian


@inlined
def _pick_images(tree: Tree, work: Work, b: int) -> None:
    """Let one image stand for each question, with its share as its chance."""
    left = load(work.lot, b)
    for m in range(len(work.image)):
        for j in range(work.image.shape[1]):
            at = _place_of_leaf(tree, work, b, j)
            store(work.unit, at, where_positive(left, load(work.image_unit, (m, j)), load(work.unit, at)))
        left -= load(work.share, m)


@inner
def _questions(
    rows: Rows,
    tree: Tree,
    coordinates: Coordinates,
    work: Work,
    position: Array,
    gradient: Array,
    with_value: bool,
) -> float:
    """Place the questions' effects, meet the answers, and take the gradient back as far as the parents."""
    density, several = 0.0, len(work.image) > 1
    for b in range(len(tree.video)):
        _set_images(tree, coordinates, work, position, b)
        block_likelihood(rows, b, work.block, with_value or several)
        top, whole = _set_shares(work)
        back_to_offsets(rows, b, work.block, work.share)
        jacobian = _back_through_images(tree, coordinates, work, gradient, b)
        if with_value:
            density += total(top + log(whole * jacobian))
            _pick_images(tree, work, b)
    return density


@inner
def _back_through_videos(tree: Tree, work: Work, gradient: Array) -> float:
    """The reverse of `_place_videos`. It returns the lines' prior and Jacobian."""
    lines, precision, d_precision, density = (
        len(tree.line_leaf),
        work.video_precision,
        work.d_video_precision,
        0.0,
    )
    for line, j in enumerate(tree.line_leaf):
        for b in range(len(tree.video)):
            d_effect = load(tree.line_weight, (b, line)) * load(work.d_parent, (b, j))
            _add_to_video(tree, work.d_video_effect[line], b, d_effect)
    for v in range(work.video_effect.shape[1]):
        value = spread(0)
        for line in range(lines - 1, -1, -1):
            at, (s, k, pull) = _place_of_line(work, line, v), _of_line(work, line, v)
            unit, d_effect = load(work.unit, at), load(work.d_video_effect, (line, v))
            d_unit = s * d_effect - unit
            d_pull, d_log_k = s * k * d_unit, 0.5 * (1 + d_unit * (unit + s * k * pull))
            through_k = 2 * s * k * load(precision, (line, line, v)) * d_log_k
            store(gradient, at, d_unit * sqrt(k))
            store(work.d_video_pull, (line, v), d_pull)
            store(d_precision, (line, line, v), -s * s * k * d_log_k)
            add(work.d_tempered, line, d_effect * unit + d_unit * k * pull - through_k)
            for other in range(line):
                store(d_precision, (line, other, v), 0 - d_pull * load(work.video_effect, (other, v)))
                add(work.d_video_effect, (other, v), 0 - d_pull * load(precision, (line, other, v)))
            value += log(k) - unit * unit
        density += 0.5 * total(value)
        for line in range(1, lines):
            s, k, _ = _of_line(work, line, v)
            variance, d_variance = s * s * k, spread(0)
            for other in range(line):
                absorbed, d_pull = (
                    0 - variance * load(precision, (line, other, v)),
                    load(work.d_video_pull, (other, v)),
                )
                d_absorbed = d_pull * load(work.video_pull, (line, v))
                add(work.d_video_pull, (line, v), d_pull * absorbed)
                for third in range(other + 1):
                    d_absorbed += load(d_precision, (other, third, v)) * load(precision, (line, third, v))
                    add(d_precision, (line, third, v), load(d_precision, (other, third, v)) * absorbed)
                add(d_precision, (line, other, v), 0 - d_absorbed * variance)
                d_variance -= d_absorbed * load(precision, (line, other, v))
            add(d_precision, (line, line, v), 0 - d_variance * variance * variance)
            add(work.d_tempered, line, 2 * s * k * k * d_variance)
    return density


@inner
def _back_through_messages(tree: Tree, coordinates: Coordinates, work: Work) -> None:
    """The reverse of `_tell_videos`."""
    for line, j in enumerate(tree.line_leaf):
        d_leaf_scale = spread(0)
        for b in range(len(tree.video)):
            precision, pull = _message(coordinates, work, work.from_theta, b, j)
            weight, d_precision = load(tree.line_weight, (b, line)), spread(0)
            d_pull = weight * _from_video(tree, work.d_video_pull[line], b)
            for other in range(line + 1):
                if tree.line_leaf[other] == j:
                    both = weight * load(tree.line_weight, (b, other))
                    d_precision += both * _from_video(tree, work.d_video_precision[line, other], b)
            add(work.d_parent, (b, j), 0 - d_pull * precision)
            d_leaf_scale -= 2 * work.leaf_scale[j] * precision * (d_pull * pull + d_precision * precision)
        add(work.d_leaf_scale, j, d_leaf_scale)


@inner
def _back_to_globals(tree: Tree, coordinates: Coordinates, work: Work, gradient: Array) -> float:
    """The reverse of `_set_parents` and `_set_globals`. It returns the globals' prior and Jacobian."""
    count, scales, magnification = len(work.globals), len(tree.yardstick), _magnification(tree, work)
    for j in range(len(tree.leaf_global)):
        for t in range(tree.first_term[j], tree.first_term[j + 1]):
            d_theta = spread(0)
            for b in range(len(tree.video)):
                d_theta += load(tree.x, (b, t)) * load(work.d_parent, (b, j))
            add(work.d_tempered, tree.term_global[t], d_theta)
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
        standard, d_tempered = (
            (work.globals[g] - tree.prior[0, g]) / tree.prior[1, g],
            total(load(work.d_tempered, g)),
        )
        density -= 0.5 * standard**2
        d_log_gain -= d_tempered * work.tempered[g]
        d_global = d_tempered / work.gain[0] + total(d_offset) - standard / tree.prior[1, g]
        if g < scales:
            density += np.log(np.cosh(work.levelled[g]))
            work.d_levelled[g] = d_global * tree.yardstick[g] * np.cosh(work.levelled[g]) + np.tanh(
                work.levelled[g]
            )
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


@inner
def log_density(
    rows: Rows,
    tree: Tree,
    coordinates: Coordinates,
    work: Work,
    position: Array,
    gradient: Array,
    with_value: bool,
) -> float:
    """Fill `gradient` and `work`. The value, less a constant, means something only `with_value`."""
    _set_globals(tree, coordinates, work, position)
    _set_parents(tree, coordinates, work)
    _tell_videos(tree, coordinates, work)
    _place_videos(tree, work, position)
    density = _questions(rows, tree, coordinates, work, position, gradient, with_value)
    density += _back_through_videos(tree, work, gradient)
    _back_through_messages(tree, coordinates, work)
    density += _back_to_globals(tree, coordinates, work, gradient)
    for k in range(len(work.globals), _place_of_line(work, 0, 0) * LANES):
        spare = position[k // LANES, k % LANES]  # like every lane that pads, a standard normal of its own
        gradient[k // LANES, k % LANES] = -spare
        density -= 0.5 * spare**2
    return density
