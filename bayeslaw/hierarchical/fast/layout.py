"""A structure's terms and rows, arranged as the kernel reads them."""

import numpy as np
import pandas as pd

from bayeslaw.core.grouping import first_rows, levels
from bayeslaw.core.law import Array
from bayeslaw.hierarchical.fast.compiling import lanes_of
from bayeslaw.hierarchical.fast.lanes import LANES
from bayeslaw.hierarchical.fast.likelihood import REGRESSORS, Block, Rows, likelihoods
from bayeslaw.hierarchical.fast.state import Tree, Work
from bayeslaw.hierarchical.structure import Structure
from bayeslaw.hierarchical.terms import FIXED, Term

# Averaging logistic(η + e) over a normal e of variance v gives nearly logistic(η / √(1 + 0.346·v)).
_DILUTION = (16 * np.sqrt(3) / (15 * np.pi)) ** 2
_STRIP_COST = 8  # the work on a strip besides its offset, in offset regressors


class Layout:
    """Questions lie along the lanes in blocks, and each term goes where it is cheapest.

    A factor that is constant within a question moves out of the rows and into the weight with which its
    term feeds a leaf. A fixed term that fits no leaf is an offset on the rows.

    Attributes:
        scales: The terms that vary, in the order of their scales among the globals.
        leaves: The factors of each leaf.
        lane: For each question, its place along all blocks' lanes.
        video_of_lane: For each of those places, the video's place along its own lanes.
        wanted: The places in the flattened position of each level's effects, by group and then term.
        size: The position's rows.
        right, asked: Each question's right answers, and all of them.
    """

    def __init__(self, structure: Structure) -> None:
        self.structure = structure
        lowest = list(structure.effects)[-1] if structure.effects else "question"
        self._group = structure.groups[lowest]
        self._first_row = first_rows(self._group)
        self._varies = _varying(structure, self._group)
        self.scales = [term for term in structure.all_terms if term.level != FIXED]
        self._globals = self.scales + structure.at(FIXED)
        self.leaves = list(dict.fromkeys(self._inside(term) for term in self.scales))
        lines = [term for term in self.scales if term.level != lowest]

        video = structure.groups["video"][self._first_row] if lines else np.arange(len(self._first_row))
        self.lane, video_place, block_video, one_video = _blocks(video, np.bincount(self._group))
        self.blocks, self._video_blocks = len(block_video), -(-len(video_place) // LANES)
        self.video_of_lane = (block_video[:, None] + np.outer(~one_video, np.arange(LANES))).ravel()
        self.right, self.asked = (
            np.bincount(self._group, v) for v in (structure.sample.correct, structure.sample.trials)
        )
        self.rows, offset_weight, offset_column = self._rows()

        feeding = [[t for t in structure.at(FIXED) if self._inside(t) == leaf] for leaf in self.leaves]
        terms = [term for own in feeding for term in own]
        own_scale = {term.factors: self._globals.index(term) for term in structure.at(lowest)}
        squares = [
            np.average(structure.product(t.factors) ** 2, weights=structure.sample.trials)
            for t in self.scales
        ]
        self.tree = Tree(
            x=self._weights(terms),
            first_term=_whole(np.cumsum([0, *map(len, feeding)])),
            term_global=_whole([self._globals.index(term) for term in terms]),
            offset_weight=offset_weight,
            offset_column=offset_column,
            leaf_global=_whole([own_scale.get(leaf, -1) for leaf in self.leaves]),
            line_leaf=_whole([self.leaves.index(self._inside(term)) for term in lines]),
            line_weight=self._weights(lines),
            video=_whole(block_video),
            one_video=one_video,
            prior=np.array([[t.mean for t in self._globals], [t.sd for t in self._globals]]),
            yardstick=(_DILUTION * np.array(squares)) ** -0.5,
        )

        first_line = -(-len(self._globals) // LANES)
        first_leaf = first_line + len(lines) * self._video_blocks
        self.size = first_leaf + self.blocks * len(self.leaves)
        block, lane = np.divmod(self.lane[:, None], LANES)
        own = _whole([self.leaves.index(term.factors) for term in structure.at(lowest)])
        of_lines = (first_line + np.arange(len(lines)) * self._video_blocks) * LANES + video_place[:, None]
        of_leaves = (first_leaf + block * len(self.leaves) + own) * LANES + lane
        self.wanted = np.concatenate([of_lines.ravel(), of_leaves.ravel()]).astype(np.uint32)

    def _inside(self, term: Term) -> tuple[str, ...]:
        return tuple(name for name in term.factors if name in self._varies)

    def _weights(self, terms: list[Term]) -> Array:
        """The product of each term's other factors, (blocks, terms, LANES)."""
        weights = lanes_of(self.blocks, len(terms))
        for k, term in enumerate(terms):
            outside = self.structure.product(name for name in term.factors if name not in self._varies)
            weights[self.lane // LANES, k, self.lane % LANES] = outside[self._first_row]
        return weights

    def _rows(self) -> tuple[Rows, Array, Array]:
        """The strips, and each global's weight and regressor in the offsets.

        With a cell for each budget, any number of bends costs two regressors: 1 and the distance. Where
        questions have few budgets in common that would leave strips nearly empty, and one cell is used.
        """
        structure, sample = self.structure, self.structure.sample
        offsets = [term for term in structure.at(FIXED) if self._inside(term) not in self.leaves]
        block, lane = np.divmod(self.lane[self._group], LANES)
        options = []
        for cell in (np.zeros_like(block), levels(sample.rows["budget"].to_numpy())):
            varies = _varying(structure, cell)
            parts = {term: tuple(name for name in term.factors if name in varies) for term in offsets}
            repeat = _repeats(self._group * (cell.max() + 1) + cell)
            key = (block * (cell.max() + 1) + cell) * (repeat.max() + 1) + repeat
            _, first, strip = np.unique(key, return_index=True, return_inverse=True)
            options.append((len(first) * (_STRIP_COST + len(set(parts.values()))), cell, parts, first, strip))
        _, cell, parts, first, strip = min(options, key=lambda option: option[0])

        columns = list(dict.fromkeys(parts.values()))
        strips = lanes_of(len(first), REGRESSORS + len(self.leaves) + len(columns))
        for k, values in enumerate(
            [sample.correct, sample.trials, *map(structure.product, self.leaves + columns)]
        ):
            strips[strip, k, lane] = values
        weight, column = np.zeros((len(self._globals), cell.max() + 1)), np.full(len(self._globals), -1)
        for term, part in parts.items():
            at = self._globals.index(term)
            weight[at, cell] = structure.product(name for name in term.factors if name not in part)
            column[at] = columns.index(part)
        first_strip = np.searchsorted(block[first], np.arange(self.blocks + 1))
        return Rows(strips, _whole(first_strip), _whole(cell[first])), weight, _whole(column)

    def _block(self, points: int) -> Block:
        leaves = len(self.leaves)
        shape = (self.tree.offset_weight.shape[1], self.rows.strips.shape[1] - REGRESSORS - leaves)
        residuals = lanes_of(np.diff(self.rows.first_strip).max(), points)
        return Block(
            lanes_of(points, leaves),
            lanes_of(points, leaves),
            lanes_of(points),
            residuals,
            np.zeros(shape, np.float32),
            lanes_of(*shape),
        )

    def work(self, images: int) -> Work:
        """Buffers for one chain."""
        count, leaves, lines = len(self._globals), len(self.leaves), len(self.tree.line_leaf)
        of_lines = ("video_pull", "d_video_pull", "video_k", "given_pull", "video_effect", "d_video_effect")
        return Work(
            block=self._block(images),
            **{
                name: np.zeros(count)
                for name in ("raw", "d_raw", "levelled", "d_levelled", "globals", "tempered")
            },
            d_tempered=lanes_of(count),
            gain=np.zeros(1, np.float32),
            d_log_gain=lanes_of(1),
            leaf_scale=np.zeros(leaves, np.float32),
            turn=np.zeros(leaves + 1, np.float32),
            d_turn=lanes_of(leaves + 1),
            **{name: lanes_of(leaves) for name in ("d_leaf_scale", "shift", "widening")},
            **{
                name: lanes_of(self.blocks, leaves) for name in ("from_theta", "parent", "d_parent", "root_k")
            },
            **{
                name: lanes_of(lines, lines, self._video_blocks)
                for name in ("video_precision", "d_video_precision")
            },
            **{name: lanes_of(lines, self._video_blocks) for name in of_lines},
            **{name: lanes_of(images, leaves) for name in ("image", "image_unit")},
            share=lanes_of(images),
            lot=lanes_of(self.blocks),
            unit=lanes_of(self.size),
        )

    def likelihoods(self, coefficients: Array, theta: Array) -> tuple[Array, Array]:
        """Each lane's log-likelihood and gradient at (points, leaves, lanes), with the offsets of θ."""
        block, scales = self._block(len(coefficients)), len(self.scales)
        placed = self.tree.offset_column[scales:, None] == np.arange(block.offset.shape[1])
        block.offset[:] = (self.tree.offset_weight[scales:].T * theta) @ placed
        points = np.ascontiguousarray(coefficients, np.float32).reshape(
            *coefficients.shape[:2], self.blocks, LANES
        )
        values, gradients = np.empty((len(points), self.blocks, LANES), np.float32), np.empty_like(points)
        likelihoods(self.rows, block, points, values, gradients)
        return values.reshape(len(points), -1), gradients.reshape(coefficients.shape)

    def variables(self, values: Array, units: Array) -> dict[str, Array]:
        """The model's free variables from draws of the globals, and of the `wanted` effects if any."""
        found, scale, start = {"conditional": values[:, len(self.scales) :]}, 0, 0
        for level, terms in self.structure.effects.items():
            size = (self.structure.groups[level].max() + 1) * len(terms)
            found[f"sd_{level}"] = values[:, scale : scale + len(terms)]
            if units.size:
                found[f"z_{level}"] = units[:, start : start + size].reshape(len(units), -1, len(terms))
            scale, start = scale + len(terms), start + size
        return found


def _whole(values: object) -> Array:
    return np.array(values, dtype=np.int64)


def _varying(structure: Structure, group: Array) -> set[str]:
    """The factors that are not constant within groups."""
    first = first_rows(group)[group]
    return {name for name, values in structure.factors.items() if np.abs(values - values[first]).max() > 1e-9}


def _repeats(key: Array) -> Array:
    """How many earlier entries have the same key."""
    return pd.Series(key).groupby(key, sort=False).cumcount().to_numpy()


def _blocks(video: Array, rows: Array) -> tuple[Array, Array, Array, Array]:
    """Each question's lane, each video's lane, and each block's first video and whether it has only that.

    A block holds sixteen questions of one video, or one question of each of sixteen neighbouring videos.
    Either way, no value has to be fetched lane by lane. Neighbours are alike in size, so few lanes pad.
    """
    by_size = np.argsort(-rows, kind="stable")
    rank = np.empty_like(video)
    rank[by_size] = _repeats(video[by_size])
    full, left = np.divmod(np.bincount(video), LANES)
    place = np.argsort(np.lexsort([-np.bincount(video, rows), -left]))
    alone, own = rank < LANES * full[video], place[video]
    first = np.where(alone, own, own - own % LANES)
    depth = np.where(alone, rank // LANES, rank % LANES)
    _, example, block = np.unique((2 * first + alone) * len(video) + depth, True, True)
    return block * LANES + np.where(alone, rank, own) % LANES, place, first[example], alone[example]
