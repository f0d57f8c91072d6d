"""A structure arranged as the kernel's tree of lines."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from bayeslaw.core.law import Array
from bayeslaw.hierarchical.fast import kernel
from bayeslaw.hierarchical.structure import Structure, factors_of


@dataclass(eq=False)
class Line:
    """One coefficient across the groups of one level."""

    level: str  # "conditional", "video" or "question"
    factors: tuple[str, ...]  # what it multiplies
    size: int
    column: int | None  # its place in the level's variables; None when it only passes its parent on
    scale_at: int = -1  # places in the sampler's position
    zeta_at: int = -1
    target: "Line | None" = None
    # For each node of the target, the node of this line that feeds it, and the weight.
    upper: Array = field(default_factory=lambda: np.empty(0, dtype=int))
    weight: Array = field(default_factory=lambda: np.empty(0))


class Layout:
    """The lines of a model, and its rows in the order that the kernel reads them.

    A factor that is constant within a group moves out of the rows and into the weight of a link. With
    D = T, for one, the kernel then sees two regressors and not four.
    """

    def __init__(self, structure: Structure) -> None:
        self.structure = structure
        sample = structure.sample
        counts = np.bincount(sample.question)
        order = np.argsort(-counts, kind="stable")  # longest first, so that each slot is a prefix
        self.lane = np.argsort(order)  # by question
        first_row = {
            "video": np.unique(sample.video, return_index=True)[1],
            "question": np.unique(sample.question, return_index=True)[1][order],
        }
        self.video_of_lane = sample.video[first_row["question"]]
        uppers = {"video": np.zeros(len(first_row["video"]), dtype=int), "question": self.video_of_lane}

        above = [Line("conditional", factors_of(term), 1, k) for k, term in enumerate(structure.terms)]
        self.lines = list(above)
        for level, first in first_row.items():
            below: dict[tuple[str, ...], Line] = {}
            effects = [factors_of(term) for term in structure.effects.get(level, [])]
            for line in above:
                inside = tuple(name for name in line.factors if name in structure.varying[level])
                column = effects.index(inside) if inside in effects else None
                line.target = below.setdefault(inside, Line(level, inside, len(first), column))
                line.upper = uppers[level]
                line.weight = structure.product(tuple(n for n in line.factors if n not in inside))[first]
            above = list(below.values())
            self.lines += above
        self.leaves = above

        self.free = [line for line in self.lines if line.column is not None]
        self.scaled = [line for line in self.free if line.level != "conditional"]
        self.size = len(self.scaled)
        for k, line in enumerate(self.scaled):
            line.scale_at = k
        for line in self.free:
            line.zeta_at, self.size = self.size, self.size + line.size
        self.widths, self.rows = self._slots(counts)

    def _slots(self, counts: Array) -> tuple[Array, Array]:
        """Lay out every question's first row, then every second row, and so on."""
        sample = self.structure.sample
        widths = -(-np.bincount(counts)[::-1].cumsum()[::-1][1:] // kernel.LANES) * kernel.LANES
        by_question = np.argsort(sample.question, kind="stable")
        slot = np.empty_like(by_question)
        slot[by_question] = np.arange(len(slot)) - np.repeat(counts.cumsum() - counts, counts)
        rows = np.zeros((2 + len(self.leaves), widths.sum()), dtype=np.float32)
        regressors = [self.structure.product(line.factors) for line in self.leaves]
        place = (widths.cumsum() - widths)[slot] + self.lane[sample.question]
        rows[:, place] = [sample.correct, sample.trials, *regressors]
        return widths.astype(np.int64), rows

    def tree(self, sites: Array, rough: Array) -> kernel.Tree:
        """The kernel's arrays, given what `fit_sites` returns."""
        spec = self.structure.spec
        table, start, link = [], 0, 0
        for line in self.lines:
            target = self.lines.index(line.target) if line.target else -1
            table.append((start, line.size, target, link, line.scale_at, line.zeta_at))
            start, link = start + line.size, link + len(line.upper)
        scales = [
            (spec.scale_sd, rough[line.scale_at]) if line.scale_at >= 0 else (spec.coefficient_sd, 0.0)
            for line in self.lines
        ]
        weight = np.concatenate([line.weight for line in self.lines])
        return kernel.Tree(
            np.array(table, dtype=np.int64),
            np.array(scales).T.copy(),
            np.concatenate([line.upper for line in self.lines]).astype(np.uint32),
            np.stack([weight, weight**2]).astype(np.float32),
            np.ascontiguousarray(sites.reshape(4, -1), dtype=np.float32),
            self.widths,
            self.rows,
        )

    def likelihoods(self, coefficients: Array) -> tuple[Array, Array]:
        """Each question's log-likelihood and gradient, for coefficients (draws, leaves, questions)."""
        questions = coefficients.shape[2]
        padded = np.zeros((*coefficients.shape[:2], self.widths[0]), dtype=np.float32)
        padded[..., :questions] = coefficients
        values, gradients = kernel.likelihoods(self.widths, self.rows, padded)
        return values[..., :questions], gradients[..., :questions]

    def variables(self, stored: Array) -> dict[str, Array]:
        """The model's free variables from what the sampler stored, (draws, size)."""
        structure, count = self.structure, len(stored)
        found: dict[str, Array] = {
            name: np.empty((count, *(len(structure.coords[dim]) for dim in dims)), dtype=_dtype(name))
            for name, dims in structure.dims.items()
        }
        for line in self.free:
            w = stored[:, line.zeta_at : line.zeta_at + line.size]
            if line.level == "conditional":
                found["conditional"][:, line.column] = w[:, 0] * structure.spec.coefficient_sd
                continue
            # Scales are sampled with a sign, which spares the sampler the long tail of their logarithm.
            scale = stored[:, line.scale_at]
            found[f"sd_{line.level}"][:, line.column] = np.abs(scale)
            w = w.take(self.lane, axis=1) if line.level == "question" else w
            found[f"z_{line.level}"][..., line.column] = w * np.sign(scale)[:, None]
        return found

    def scores(self, draws: Mapping[str, Array]) -> Iterator[Array]:
        """Σ (correct − trials·p)·x by video, as (draws, videos, regressors), a few draws at a time."""
        step = max(1, 2**17 // self.leaves[0].size)
        by_video = np.argsort(self.video_of_lane, kind="stable")
        starts = np.unique(self.video_of_lane[by_video], return_index=True)[1]
        for start in range(0, len(draws["conditional"]), step):
            values = self._values({name: array[start : start + step] for name, array in draws.items()})
            slopes = dict(zip(self.leaves, self.likelihoods(values)[1].swapaxes(0, 1), strict=True))
            for line in self.lines:
                if line.level == "video" and line.target:
                    weighted = slopes[line.target] * line.weight.astype(np.float32)
                    slopes[line] = np.add.reduceat(weighted.take(by_video, axis=1), starts, axis=1)
            regressors = self.lines[: self.structure.sample.x.shape[1]]
            yield np.stack([slopes[line.target] * line.weight for line in regressors if line.target], axis=2)

    def _values(self, draws: Mapping[str, Array]) -> Array:
        """Each question's coefficients, (draws, leaves, questions)."""
        count = len(draws["conditional"])
        values = {line: np.zeros((count, line.size), dtype=np.float32) for line in self.lines}
        order = np.argsort(self.lane)
        for line in self.lines:
            if line.level == "conditional":
                values[line] += draws["conditional"][:, line.column, None]
            elif line.column is not None:
                unit = draws[f"z_{line.level}"][..., line.column]
                unit = unit.take(order, axis=1) if line.level == "question" else unit
                values[line] += unit * draws[f"sd_{line.level}"][:, line.column, None].astype(np.float32)
            if line.target:
                values[line.target] += values[line].take(line.upper, axis=1) * line.weight.astype(np.float32)
        return np.stack([values[line] for line in self.leaves], axis=1)


def _dtype(name: str) -> type:
    # The effects are nearly all of a study's size, and single precision is far below their noise.
    return np.float32 if name.startswith("z_") else np.float64
