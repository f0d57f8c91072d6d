"""The arrays that the kernel reads and writes. A name that starts with `d_` is the log density's derivative.

A *leaf* is one of a question's coefficients, such as its whole intercept. Its *parent* is the part that θ
and the video give it. A *line* is one effect of the videos. Where a model has effects at one level only,
that level's groups take the place of the questions, and there are no lines.
"""

from typing import NamedTuple

from bayeslaw.core.law import Array
from bayeslaw.hierarchical.fast.compiling import inlined
from bayeslaw.hierarchical.fast.lanes import LANES, load
from bayeslaw.hierarchical.fast.likelihood import Block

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
    gain: Array  # (1,): (m / its rough value)^γ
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
    video_k: Array
    given_pull: Array  # the pull, given the effects of the earlier lines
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
def place_of_line(work: Work, line: int, v: int) -> int:
    """The position holds the globals, then the lines, then the leaves, in rows of LANES."""
    return (len(work.globals) + LANES - 1) // LANES + line * work.video_effect.shape[1] + v


@inlined
def place_of_leaf(tree: Tree, work: Work, b: int, j: int) -> int:
    return place_of_line(work, len(tree.line_leaf), 0) + b * len(tree.leaf_global) + j


@inlined
def message(coordinates: Coordinates, work: Work, parent: Array, b: int, j: int) -> tuple:
    """What a leaf's site says of its parent, with its own effect integrated out: a precision and a slope."""
    h, nu = load(coordinates.sites, (b, j, PRECISION)), load(coordinates.sites, (b, j, PULL))
    root_k = load(work.root_k, (b, j))
    k = root_k * root_k
    return k * h, k * (nu - h * load(parent, (b, j)))
