"""The log density that the sampler sees, and its gradient. docs/sampler.md derives both.

The sampler's position is nearly standard normal. It is turned into the model's variables from the top
down: the scales and θ, then the videos' effects, then the questions'. The gradient goes back up the same way.
"""

from bayeslaw.core.law import Array
from bayeslaw.hierarchical.fast.compiling import inner
from bayeslaw.hierarchical.fast.globals import back_through_parents, back_to_globals, set_globals, set_parents
from bayeslaw.hierarchical.fast.lanes import LANES
from bayeslaw.hierarchical.fast.likelihood import Rows
from bayeslaw.hierarchical.fast.questions import meet_answers
from bayeslaw.hierarchical.fast.state import Coordinates, Tree, Work, place_of_line
from bayeslaw.hierarchical.fast.videos import (
    back_through_messages,
    back_through_videos,
    place_videos,
    tell_videos,
)

_USUAL = 4, 2  # the images and leaves of real sweeps, where a question has one distance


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
    set_globals(tree, coordinates, work, position)
    set_parents(tree, coordinates, work)
    tell_videos(tree, coordinates, work)
    place_videos(tree, work, position)
    shape = work.image.shape[:2]
    if shape == _USUAL:  # as a constant, it lets the compiler unroll the innermost loops
        density = meet_answers(rows, tree, coordinates, work, position, gradient, with_value, _USUAL)
    else:
        density = meet_answers(rows, tree, coordinates, work, position, gradient, with_value, shape)
    density += back_through_videos(tree, work, gradient, with_value)
    back_through_messages(tree, coordinates, work)
    back_through_parents(tree, work)
    density += back_to_globals(tree, coordinates, work, gradient)
    for k in range(len(work.globals), place_of_line(work, 0, 0) * LANES):
        spare = position[k // LANES, k % LANES]  # like every lane that pads, a standard normal of its own
        gradient[k // LANES, k % LANES] = -spare
        density -= 0.5 * spare**2
    return density
