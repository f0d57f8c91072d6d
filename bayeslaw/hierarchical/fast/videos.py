"""The kernel's middle level: each video's effects, given θ and the scales."""

from typing import Any

from bayeslaw.core.law import Array
from bayeslaw.hierarchical.fast.compiling import inlined, inner
from bayeslaw.hierarchical.fast.lanes import LANES, load, spread, sqrt, store, total
from bayeslaw.hierarchical.fast.likelihood import add, log
from bayeslaw.hierarchical.fast.state import Coordinates, Tree, Work, message, place_of_line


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


@inner
def tell_videos(tree: Tree, coordinates: Coordinates, work: Work) -> None:
    """Sum the questions' messages by video."""
    for line, j in enumerate(tree.line_leaf):
        for v in range(work.video_effect.shape[1]):
            store(work.video_pull, (line, v), spread(0))
            store(work.d_video_effect, (line, v), spread(0))
            for other in range(line + 1):
                store(work.video_precision, (line, other, v), spread(0))
        for b in range(len(tree.video)):
            precision, pull = message(coordinates, work, work.from_theta, b, j)
            weight = load(tree.line_weight, (b, line))
            _add_to_video(tree, work.video_pull[line], b, weight * pull)
            for other in range(line + 1):
                if tree.line_leaf[other] == j:
                    both = weight * load(tree.line_weight, (b, other))
                    _add_to_video(tree, work.video_precision[line, other], b, both * precision)


@inner
def place_videos(tree: Tree, work: Work, position: Array) -> None:
    """Integrate the lines out from the last, place them from the first, and add them to the parents."""
    (lines, videos, _), precision = work.video_effect.shape, work.video_precision
    for line in range(lines - 1, -1, -1):
        square = work.tempered[line] ** 2
        for v in range(videos):
            store(work.video_k, (line, v), 1 / (1 + load(precision, (line, line, v)) * square))
            store(work.given_pull, (line, v), load(work.video_pull, (line, v)))
        for other in range(line):
            for v in range(videos):
                absorbed = -square * load(work.video_k, (line, v)) * load(precision, (line, other, v))
                add(work.video_pull, (other, v), absorbed * load(work.video_pull, (line, v)))
                for third in range(other + 1):
                    add(precision, (other, third, v), absorbed * load(precision, (line, third, v)))
    for line, j in enumerate(tree.line_leaf):
        for other in range(line):
            for v in range(videos):
                explained = load(precision, (line, other, v)) * load(work.video_effect, (other, v))
                add(work.given_pull, (line, v), 0 - explained)
        s = work.tempered[line]
        for v in range(videos):
            at, k = place_of_line(work, line, v), load(work.video_k, (line, v))
            unit = s * k * load(work.given_pull, (line, v)) + sqrt(k) * load(position, at)
            store(work.unit, at, unit)
            store(work.video_effect, (line, v), s * unit)
        for b in range(len(tree.video)):
            effect = _from_video(tree, work.video_effect[line], b)
            add(work.parent, (b, j), load(tree.line_weight, (b, line)) * effect)


@inner
def back_through_videos(tree: Tree, work: Work, gradient: Array, with_value: bool) -> float:
    """The reverse of `place_videos`. It returns the lines' prior and Jacobian."""
    (lines, videos, _), density = work.video_effect.shape, 0.0
    precision, d_precision = work.video_precision, work.d_video_precision
    for line in range(lines - 1, -1, -1):
        j, s = tree.line_leaf[line], work.tempered[line]
        for b in range(len(tree.video)):
            d_effect = load(tree.line_weight, (b, line)) * load(work.d_parent, (b, j))
            _add_to_video(tree, work.d_video_effect[line], b, d_effect)
        for v in range(videos):
            at = place_of_line(work, line, v)
            k, pull = load(work.video_k, (line, v)), load(work.given_pull, (line, v))
            unit, d_effect = load(work.unit, at), load(work.d_video_effect, (line, v))
            d_unit = s * d_effect - unit
            d_log_k = 0.5 * (1 + d_unit * (unit + s * k * pull))
            through_k = 2 * s * k * load(precision, (line, line, v)) * d_log_k
            store(gradient, at, d_unit * sqrt(k))
            store(work.d_video_pull, (line, v), s * k * d_unit)
            store(d_precision, (line, line, v), -s * s * k * d_log_k)
            add(work.d_tempered, line, d_effect * unit + d_unit * k * pull - through_k)
            if with_value:
                density += 0.5 * total(log(k) - unit * unit)
        for other in range(line):
            for v in range(videos):
                d_pull = load(work.d_video_pull, (line, v))
                store(d_precision, (line, other, v), 0 - d_pull * load(work.video_effect, (other, v)))
                add(work.d_video_effect, (other, v), 0 - d_pull * load(precision, (line, other, v)))
    for line in range(1, lines):
        s = work.tempered[line]
        for other in range(line):
            for v in range(videos):
                k, d_pull = load(work.video_k, (line, v)), load(work.d_video_pull, (other, v))
                variance = s * s * k
                absorbed = 0 - variance * load(precision, (line, other, v))
                d_absorbed = d_pull * load(work.video_pull, (line, v))
                add(work.d_video_pull, (line, v), d_pull * absorbed)
                for third in range(other + 1):
                    d_absorbed += load(d_precision, (other, third, v)) * load(precision, (line, third, v))
                    add(d_precision, (line, third, v), load(d_precision, (other, third, v)) * absorbed)
                add(d_precision, (line, other, v), 0 - d_absorbed * variance)
                d_variance = 0 - d_absorbed * load(precision, (line, other, v))
                add(d_precision, (line, line, v), 0 - d_variance * variance * variance)
                add(work.d_tempered, line, 2 * s * k * k * d_variance)
    return density


@inner
def back_through_messages(tree: Tree, coordinates: Coordinates, work: Work) -> None:
    """The reverse of `tell_videos`."""
    for line, j in enumerate(tree.line_leaf):
        d_leaf_scale = spread(0)
        for b in range(len(tree.video)):
            precision, pull = message(coordinates, work, work.from_theta, b, j)
            weight, d_precision = load(tree.line_weight, (b, line)), spread(0)
            d_pull = weight * _from_video(tree, work.d_video_pull[line], b)
            for other in range(line + 1):
                if tree.line_leaf[other] == j:
                    both = weight * load(tree.line_weight, (b, other))
                    d_precision += both * _from_video(tree, work.d_video_precision[line, other], b)
            add(work.d_parent, (b, j), 0 - d_pull * precision)
            d_leaf_scale -= 2 * work.leaf_scale[j] * precision * (d_pull * pull + d_precision * precision)
        add(work.d_leaf_scale, j, d_leaf_scale)
