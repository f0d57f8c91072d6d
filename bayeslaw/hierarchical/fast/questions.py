"""The kernel's lowest level: each question's effects, given all above them."""

from typing import Any

from bayeslaw.core.law import Array
from bayeslaw.hierarchical.fast.compiling import inlined
from bayeslaw.hierarchical.fast.lanes import load, spread, store, total, where_positive
from bayeslaw.hierarchical.fast.likelihood import (
    Rows,
    Shape,
    add,
    back_to_offsets,
    block_likelihood,
    exp_of_minus,
    log,
)
from bayeslaw.hierarchical.fast.state import SHIFT, STRETCH, Coordinates, Tree, Work, message, place_of_leaf


@inlined
def _set_images(
    tree: Tree, coordinates: Coordinates, work: Work, position: Array, b: int, shape: Shape
) -> None:
    """Place a block's effects, once for each rotation, and start each image's value at its prior."""
    images, leaves = shape
    at = place_of_leaf(tree, work, b, 0)
    for m in range(images):
        store(work.block.value, m, spread(0))
    for j in range(leaves):
        s, root_k = work.leaf_scale[j], load(work.root_k, (b, j))
        _, pull = message(coordinates, work, work.parent, b, j)
        shift, stretch = spread(0), spread(0)
        for t in range(leaves + 1):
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
def _set_shares(work: Work, images: int) -> tuple:
    """The images' largest log density, and the sum of their densities over that one."""
    values, top, whole = work.block.value, load(work.block.value, 0), spread(0)
    for m in range(1, images):
        top = where_positive(load(values, m) - top, load(values, m), top)
    for m in range(images):
        store(work.share, m, exp_of_minus(top - load(values, m)))
        whole += load(work.share, m)
    inverse = 1 / whole
    for m in range(images):
        store(work.share, m, load(work.share, m) * inverse)
    return top, whole


@inlined
def _back_through_images(
    tree: Tree, coordinates: Coordinates, work: Work, gradient: Array, b: int, shape: Shape
) -> Any:
    """The reverse of `_set_images`. It returns the Jacobian."""
    images, leaves = shape
    at, jacobian = place_of_leaf(tree, work, b, 0), spread(1)
    for i in range(leaves):
        store(gradient, at + i, spread(0))
    for j in range(leaves):
        s, root_k = work.leaf_scale[j], load(work.root_k, (b, j))
        precision, pull = message(coordinates, work, work.parent, b, j)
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
        for t in range(leaves + 1):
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
            at = place_of_leaf(tree, work, b, j)
            store(work.unit, at, where_positive(left, load(work.image_unit, (m, j)), load(work.unit, at)))
        left -= load(work.share, m)


@inlined
def meet_answers(
    rows: Rows,
    tree: Tree,
    coordinates: Coordinates,
    work: Work,
    position: Array,
    gradient: Array,
    with_value: bool,
    shape: Shape,
) -> float:
    """Place the questions' effects, meet the answers, and take the gradient back as far as the parents."""
    density, several = 0.0, shape[0] > 1
    for b in range(len(tree.video)):
        _set_images(tree, coordinates, work, position, b, shape)
        block_likelihood(rows, b, work.block, with_value or several, shape)
        top, whole = _set_shares(work, shape[0])
        back_to_offsets(rows, b, work.block, work.share, shape)
        jacobian = _back_through_images(tree, coordinates, work, gradient, b, shape)
        if with_value:
            density += total(top + log(whole * jacobian))
            _pick_images(tree, work, b)
    return density
