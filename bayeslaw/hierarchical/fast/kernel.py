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
from bayeslaw.hierarchical.fast.lanes import LANES, load, spread, sqrt, store, total
from bayeslaw.hierarchical.fast.likelihood import Block, Rows, add, block_likelihood, log

PRECISION, PULL, SHIFT, STRETCH = range(4)  # a site's h and ν, and its bend's A and B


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
    dilution: Array  # (scales,): what each one's square adds to the square of θ's magnification


class Coordinates(NamedTuple):
    """What makes the position nearly standard normal. Any values give the same posterior."""

    sites: Array  # (blocks, leaves, 4, LANES)
    rough: Array  # (leaves,): the scale at which the bend does nothing
    centre: Array  # (globals,)
    root: Array  # (globals, globals): the scales and the diluted θ are centre + root·position


class Work(NamedTuple):
    """One chain's buffers."""

    block: Block
    globals: Array  # (globals,): the signed scales and θ
    d_globals: Array
    d_globals_by_lane: Array  # (globals, LANES)
    leaf_scale: Array  # (leaves,)
    turn: Array  # (leaves,): the bend's τ
    d_leaf_scale: Array  # (leaves, LANES)
    d_turn: Array
    parent: Array  # (blocks, leaves, LANES)
    d_parent: Array
    root_k: Array  # √k, where k = 1 / (1 + h·s²)
    passed_pull: Array  # (blocks, lines, LANES): what each question tells a line
    video_precision: Array  # (lines, video blocks, LANES): the sum of what a video's questions tell it
    d_video_precision: Array
    video_pull: Array
    d_video_pull: Array
    video_effect: Array
    d_video_effect: Array
    unit: Array  # shaped like the position: each effect in units of its signed scale


@inlined
def _place_of_line(tree: Tree, work: Work, line: int, v: int) -> int:
    """The position holds the globals, then the lines, then the leaves, in rows of LANES."""
    return (len(work.globals) + LANES - 1) // LANES + line * work.video_effect.shape[1] + v


@inlined
def _place_of_leaf(tree: Tree, work: Work, b: int, j: int) -> int:
    return _place_of_line(tree, work, len(tree.line_leaf), 0) + b * len(tree.leaf_global) + j


@inlined
def _from_video(tree: Tree, values: Array, line: int, b: int) -> Any:
    v, lane = tree.video[b] // LANES, tree.video[b] % LANES
    return spread(values[line, v, lane]) if tree.one_video[b] else load(values, (line, v))


@inlined
def _add_to_video(tree: Tree, values: Array, line: int, b: int, value: Any) -> None:
    v, lane = tree.video[b] // LANES, tree.video[b] % LANES
    if tree.one_video[b]:
        values[line, v, lane] += total(value)
    else:
        add(values, (line, v), value)


@inlined
def _message(coordinates: Coordinates, work: Work, b: int, j: int) -> tuple:
    """What a leaf's site says of its parent, with its own effect integrated out: a precision and a slope."""
    h, nu = load(coordinates.sites, (b, j, PRECISION)), load(coordinates.sites, (b, j, PULL))
    root_k = load(work.root_k, (b, j))
    k = root_k * root_k
    return k * h, k * (nu - h * load(work.parent, (b, j)))


@inlined
def _magnification(tree: Tree, work: Work) -> float:
    """How many times θ exceeds the population's coefficients, which the answers pin down."""
    square = 1.0
    for g in range(len(tree.dilution)):
        square += tree.dilution[g] * work.globals[g] ** 2
    return np.sqrt(square)


@inner
def _set_globals(tree: Tree, coordinates: Coordinates, work: Work, position: Array) -> None:
    count, offset = len(work.globals), work.block.offset
    for g in range(count):
        value = coordinates.centre[g]
        for k in range(g + 1):
            value += coordinates.root[g, k] * position[k // LANES, k % LANES]
        work.globals[g] = value
        store(work.d_globals_by_lane, g, spread(0))
    magnification = _magnification(tree, work)
    for g in range(len(tree.dilution), count):
        work.globals[g] *= magnification
    for cell in range(len(offset)):
        for j in range(offset.shape[1]):
            offset[cell, j] = 0
            store(work.block.d_offset, (cell, j), spread(0))
    for g in range(count):
        if tree.offset_column[g] >= 0:
            for cell in range(len(offset)):
                offset[cell, tree.offset_column[g]] += tree.offset_weight[g, cell] * work.globals[g]
    for j in range(len(tree.leaf_global)):
        s = work.globals[tree.leaf_global[j]] if tree.leaf_global[j] >= 0 else 0.0
        work.leaf_scale[j] = s
        work.turn[j] = (s**2 - coordinates.rough[j] ** 2) / (s**2 + coordinates.rough[j] ** 2)
        store(work.d_leaf_scale, j, spread(0))
        store(work.d_turn, j, spread(0))


@inner
def _set_parents(tree: Tree, coordinates: Coordinates, work: Work) -> None:
    for b in range(len(tree.video)):
        for j in range(len(tree.leaf_global)):
            parent, s = spread(0), work.leaf_scale[j]
            for t in range(tree.first_term[j], tree.first_term[j + 1]):
                parent += load(tree.x, (b, t)) * work.globals[tree.term_global[t]]
            store(work.parent, (b, j), parent)
            store(work.root_k, (b, j), 1 / sqrt(1 + load(coordinates.sites, (b, j, PRECISION)) * (s * s)))


@inner
def _add_line(tree: Tree, coordinates: Coordinates, work: Work, position: Array, line: int) -> None:
    """Place one effect of the videos, given θ and the lines before it, and add it to the parents."""
    j, s = tree.line_leaf[line], work.globals[line]
    for v in range(work.video_effect.shape[1]):
        store(work.video_precision, (line, v), spread(0))
        store(work.video_pull, (line, v), spread(0))
        store(work.d_video_effect, (line, v), spread(0))
    for b in range(len(tree.video)):
        weight, (precision, pull) = load(tree.line_weight, (b, line)), _message(coordinates, work, b, j)
        store(work.passed_pull, (b, line), weight * pull)
        _add_to_video(tree, work.video_precision, line, b, weight * weight * precision)
        _add_to_video(tree, work.video_pull, line, b, weight * pull)
    for v in range(work.video_effect.shape[1]):
        at = _place_of_line(tree, work, line, v)
        k = 1 / (1 + load(work.video_precision, (line, v)) * (s * s))
        unit = s * k * load(work.video_pull, (line, v)) + sqrt(k) * load(position, at)
        store(work.unit, at, unit)
        store(work.video_effect, (line, v), s * unit)
    for b in range(len(tree.video)):
        add(
            work.parent,
            (b, j),
            load(tree.line_weight, (b, line)) * _from_video(tree, work.video_effect, line, b),
        )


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
    sites, density = coordinates.sites, 0.0
    for b in range(len(tree.video)):
        for j in range(len(tree.leaf_global)):
            at, s, (_, pull) = (
                _place_of_leaf(tree, work, b, j),
                work.leaf_scale[j],
                _message(coordinates, work, b, j),
            )
            xi = load(position, at)
            zeta = xi + work.turn[j] * (load(sites, (b, j, SHIFT)) + load(sites, (b, j, STRETCH)) * xi)
            unit = s * pull + load(work.root_k, (b, j)) * zeta
            store(work.unit, at, unit)
            store(work.block.coefficient, j, load(work.parent, (b, j)) + s * unit)
        value = block_likelihood(rows, b, work.block, with_value)
        for j in range(len(tree.leaf_global)):
            at, s = _place_of_leaf(tree, work, b, j), work.leaf_scale[j]
            precision, pull = _message(coordinates, work, b, j)
            unit, root_k = load(work.unit, at), load(work.root_k, (b, j))
            shift, stretch = load(sites, (b, j, SHIFT)), load(sites, (b, j, STRETCH))
            widening = 1 + work.turn[j] * stretch
            d_coefficient = load(work.block.d_coefficient, j)
            d_unit = s * d_coefficient - unit
            d_log_k = 0.5 * (1 + d_unit * (unit + s * pull))
            store(gradient, at, d_unit * root_k * widening)
            store(work.d_parent, (b, j), d_coefficient - s * d_unit * precision)
            add(work.d_leaf_scale, j, d_coefficient * unit + d_unit * pull - 2 * s * precision * d_log_k)
            add(work.d_turn, j, d_unit * root_k * (shift + stretch * load(position, at)) + stretch / widening)
            if with_value:
                value += log(root_k * widening) - 0.5 * unit * unit
        if with_value:
            density += total(value)
    return density


@inner
def _back_through_line(
    tree: Tree, coordinates: Coordinates, work: Work, gradient: Array, line: int, with_value: bool
) -> float:
    """The reverse of `_add_line`. It returns the line's prior and Jacobian."""
    j, s, density = tree.line_leaf[line], work.globals[line], 0.0
    for b in range(len(tree.video)):
        d_effect = load(tree.line_weight, (b, line)) * load(work.d_parent, (b, j))
        _add_to_video(tree, work.d_video_effect, line, b, d_effect)
    for v in range(work.video_effect.shape[1]):
        at, precision = _place_of_line(tree, work, line, v), load(work.video_precision, (line, v))
        k = 1 / (1 + precision * (s * s))
        unit, pull = load(work.unit, at), k * load(work.video_pull, (line, v))
        d_effect = load(work.d_video_effect, (line, v))
        d_unit = s * d_effect - unit
        d_log_k = 0.5 * (1 + d_unit * (unit + s * pull))
        store(gradient, at, d_unit * sqrt(k))
        store(work.d_video_pull, (line, v), s * k * d_unit)
        store(work.d_video_precision, (line, v), -s * s * k * d_log_k)
        add(work.d_globals_by_lane, line, d_effect * unit + d_unit * pull - 2 * s * k * precision * d_log_k)
        if with_value:
            density += 0.5 * total(log(k) - unit * unit)
    d_leaf_scale = spread(0)
    for b in range(len(tree.video)):
        weight, (precision, _) = load(tree.line_weight, (b, line)), _message(coordinates, work, b, j)
        d_pull = _from_video(tree, work.d_video_pull, line, b)
        d_precision = _from_video(tree, work.d_video_precision, line, b)
        d_log_k = d_pull * load(work.passed_pull, (b, line)) + d_precision * weight * weight * precision
        add(work.d_parent, (b, j), 0 - d_pull * weight * precision)
        d_leaf_scale -= 2 * work.leaf_scale[j] * precision * d_log_k
    add(work.d_leaf_scale, j, d_leaf_scale)
    return density


@inner
def _back_to_globals(tree: Tree, coordinates: Coordinates, work: Work, gradient: Array) -> float:
    """The reverse of `_set_parents` and `_set_globals`. It returns the globals' prior and Jacobian."""
    count, scales, d_globals = len(work.globals), len(tree.dilution), work.d_globals
    for j in range(len(tree.leaf_global)):
        for t in range(tree.first_term[j], tree.first_term[j + 1]):
            d_theta = spread(0)
            for b in range(len(tree.video)):
                d_theta += load(tree.x, (b, t)) * load(work.d_parent, (b, j))
            add(work.d_globals_by_lane, tree.term_global[t], d_theta)
        if tree.leaf_global[j] >= 0:
            s, rough = work.leaf_scale[j], coordinates.rough[j]
            through_turn = 4 * s * (rough / (s**2 + rough**2)) ** 2 * load(work.d_turn, j)
            add(work.d_globals_by_lane, tree.leaf_global[j], load(work.d_leaf_scale, j) + through_turn)
    magnification = _magnification(tree, work)
    density, d_log_magnification = (count - scales) * np.log(magnification), float(count - scales)
    for g in range(count):
        d_global = load(work.d_globals_by_lane, g)
        if tree.offset_column[g] >= 0:
            for cell in range(len(work.block.offset)):
                d_global += tree.offset_weight[g, cell] * load(
                    work.block.d_offset, (cell, tree.offset_column[g])
                )
        standard = (work.globals[g] - tree.prior[0, g]) / tree.prior[1, g]
        density -= 0.5 * standard**2
        d_globals[g] = total(d_global) - standard / tree.prior[1, g]
        if g >= scales:
            d_log_magnification += d_globals[g] * work.globals[g]
    for g in range(scales):
        d_globals[g] += d_log_magnification * tree.dilution[g] * work.globals[g] / magnification**2
    for k in range(count):
        slope = 0.0
        for g in range(k, count):
            slope += coordinates.root[g, k] * d_globals[g] * (1.0 if g < scales else magnification)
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
    for line in range(len(tree.line_leaf)):
        _add_line(tree, coordinates, work, position, line)
    density = _questions(rows, tree, coordinates, work, position, gradient, with_value)
    for line in range(len(tree.line_leaf) - 1, -1, -1):
        density += _back_through_line(tree, coordinates, work, gradient, line, with_value)
    density += _back_to_globals(tree, coordinates, work, gradient)
    for k in range(len(work.globals), _place_of_line(tree, work, 0, 0) * LANES):
        spare = position[k // LANES, k % LANES]  # like every lane that pads, a standard normal of its own
        gradient[k // LANES, k % LANES] = -spare
        density -= 0.5 * spare**2
    return density
