"""α in each subgroup, partly pooled across subgroups and configurations.

The separate estimates are normal around (configuration + subgroup + interaction), with the covariance of
their paired draws. Each of the three has a learned scale. Given the scales the model is linear and has
an exact solution, so only they are summed over.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from bayeslaw.analysis import answer, scope
from bayeslaw.analysis.answer import Answer
from bayeslaw.analysis.result import Result, Row, bounded, question
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import Value
from bayeslaw.core.key import BENCHMARK, Labels
from bayeslaw.core.law import Array
from bayeslaw.core.notes import remarks
from bayeslaw.core.streams import stream
from bayeslaw.design.splitting import describing
from bayeslaw.errors import InputError
from bayeslaw.fits.fitted import Fitted

SCALE_SD = 0.5  # of the half-normal prior on each scale: α differs between real tasks by about 0.3
MEAN_SD = 2.0  # of the mean α over everything, which leaves it free
_NODES = 8  # for each scale; a test holds the result to PyMC's
_DRAWS = 4000
# The correlation of two estimates is itself estimated, and half of it is believed at this many videos.
# On MLVU's tasks that lowers the error by 5%, and raises the coverage.
_HALF_BELIEVED = 50


@question
def subgroups(
    study: Fitted,
    column: str,
    config: Names | None = None,
    *,
    distance: Numbers | None = None,
    simultaneous: bool = False,
    by: str | None = None,
    method: Names = scope.TRUSTED,
    level: float = 0.95,
) -> list[Result]:
    """Which tasks, or other subgroups, need a larger budget: α in each, partly pooled with the others.

    Args:
        column: A column that describes questions, such as "task".
        config: Which configurations to show. All of them inform the pooling.
        distance: By default, α is over each subgroup's own questions.
        simultaneous: As for `pairs`.
        by, method, level: See `Study`.

    Returns:
        A row per configuration and value. `separate`, with its own bounds, is the value without pooling.

    Example:
        >>> "separate" in study.subgroups("task")
        True
    """
    if (column := describing(study.results.table, column, "column")) == BENCHMARK:
        raise InputError("benchmarks are too few to pool; questions answer for each, and their mean")
    # All sweeps inform the pooling, so an answer does not depend on which ones are shown.
    shown = {fit.config for fit in scope.named(study, config)}
    informing = [name for name, fit in study.fits.items() if name in shown or len(fit.runs.used) != 1]
    pooled_together: dict[Labels, list[scope.Group]] = {}
    for part in scope.divided(study, scope.each(study, informing, by), column, least=1):
        others = tuple(label for label in part.labels if label[0] != column)
        pooled_together.setdefault(others, []).append(part)

    def answers(group: scope.Group) -> Iterator[Answer]:
        distances = enumerate(arguments.optional(distance, "distance"))
        for (slot, at), name in product(distances, scope.methods(group.views, method)):
            separate = [_separate(part, column, name, slot, at) for part in pooled_together[group.labels]]
            yield from (slope for slope in _pooled(study, separate, column) if slope.views[0].config in shown)

    groups = [scope.Group(labels, [p.views[0] for p in parts]) for labels, parts in pooled_together.items()]
    return answer.ask(study, groups, answers, level, joint=simultaneous)


def _separate(part: scope.Group, column: str, method: str, slot: int, distance: float) -> Answer:
    """With no distance, α is the slope over the subgroup's own questions, wherever they lie."""
    (view,) = part.views
    if np.isnan(distance):
        view = view.through(unknown=("distance", "length"))
    return Answer(
        [view],
        "alpha",
        {"method": method, "distance": distance},
        view.value(method, "alpha", distance),
        _helps,
        {"extrapolated": view.form.extrapolates("alpha", distance), "videos": len(view.sample.videos)},
        f"{wording.counted(*view.counts)}, partly pooled with the other subgroups",
        remarks(view.obstacle(method, "alpha") or view.law(method).note),
        slot=slot,
        tested=lambda value: value[0],
        labels=((column, dict(part.labels)[column]),),
    )


def _pooled(study: Fitted, separate: list[Answer], column: str) -> list[Answer]:
    """Each answer with a value that holds the pooled α and then the separate one."""
    values = [Value.stack([Value.missing(), slope.value]) for slope in separate]
    if able := {k: slope for k, slope in enumerate(separate) if len(slope.value.sound) > 1}:
        alone = Value.stack([slope.value for slope in able.values()])
        keys = [study.keys[slope.views[0].config].without(column) for slope in able.values()]
        configs = pd.factorize(pd.Series(keys))[0]
        labels = pd.factorize(pd.Series([slope.labels for slope in able.values()]))[0]
        covariance = _covariance(alone, np.array([slope.details["videos"] for slope in able.values()]))
        pooled = pool(alone.estimate, covariance, configs, labels, stream(study.settings.seed, "pooling"))
        for index, k in enumerate(able):
            values[k] = Value.stack([pooled[index], alone[index]])
    return [replace(slope, value=value) for slope, value in zip(separate, values, strict=True)]


def _covariance(values: Value, videos: Array) -> Array:
    draws = np.where(np.isnan(values.draws), values.estimate, values.draws)
    fewest = np.minimum.outer(videos, videos)
    believed = np.where(np.eye(len(videos)), 1, fewest / (fewest + _HALF_BELIEVED))
    return np.atleast_2d(np.cov(draws.T)) * believed


def pool(
    estimates: Array, covariance: Array, config: Array, subgroup: Array, rng: np.random.Generator
) -> Value:
    """The posterior of the true values, given each estimate's configuration and subgroup as numbers."""
    # In these coordinates the noise and the interaction are both independent, whatever the latter's scale.
    noise, directions = np.linalg.eigh(covariance)
    noise, seen = noise.clip(1e-12), directions.T @ estimates
    members = [np.equal.outer(group, np.arange(group.max() + 1)) for group in (config, subgroup)]
    x = directions.T @ np.column_stack([np.ones(len(seen)), *members])
    widths = [1, *(member.shape[1] for member in members)]
    steps = (np.arange(_NODES) + 0.5) / _NODES

    def given(mains: Array, interaction: float) -> tuple[Array, Array, Array]:
        """For any pairs of main scales: the log-likelihood, and their effects' root precision and pull."""
        sds, variance = np.insert(mains, 0, MEAN_SD, axis=-1).repeat(widths, axis=-1), noise + interaction**2
        root = np.linalg.cholesky((x.T / variance) @ x + np.eye(x.shape[1]) / sds[..., None] ** 2)
        pull = np.linalg.solve(root, x.T @ (seen / variance))
        log_det = np.log(variance).sum() + 2 * np.log(sds * np.linalg.diagonal(root)).sum(axis=-1)
        return -0.5 * (log_det + seen @ (seen / variance) - (pull**2).sum(axis=-1)), root, pull

    def weighed(nodes: Array) -> tuple[Array, Array]:
        """A grid of the scales, from each one's nodes, and its posterior weights."""
        scales = np.array(list(product(*nodes)))
        cells = np.prod(list(product(*np.gradient(nodes, axis=1))), axis=1)
        logs = np.column_stack([given(scales[::_NODES, :2], each)[0] for each in nodes[2]]).ravel()
        logs -= 0.5 * ((scales / SCALE_SD) ** 2).sum(axis=1)
        weights = cells * np.exp(logs - logs.max())
        return scales, weights / weights.sum()

    # A first grid spans the prior, and a second the part of it that the estimates leave.
    scales, weights = weighed(np.tile(3 * SCALE_SD * steps**2, (3, 1)))
    mean = weights @ scales
    reach = 3 * np.maximum(np.sqrt(weights @ (scales - mean) ** 2), mean / _NODES)
    least = (mean - reach).clip(0)
    scales, weights = weighed(least[:, None] + np.outer(mean + reach - least, steps))
    draws = []
    for each, size in zip(scales, rng.multinomial(_DRAWS, weights), strict=True):
        if size:
            _, root, pull = given(each[:2], each[2])
            main = (x @ np.linalg.solve(root.T, pull[:, None] + rng.standard_normal((len(root), size)))).T
            kept = each[2] ** 2 / (noise + each[2] ** 2)  # how much of its own departure an estimate keeps
            scatter = np.sqrt(kept * noise) * rng.standard_normal(main.shape)
            draws.append(main + kept * (seen - main) + scatter)
    values = rng.permutation(np.vstack(draws)) @ directions.T
    return Value(values.mean(axis=0), values)


def _helps(slopes: Answer, level: float) -> list[Row]:
    wide, name = slopes.value.widened(slopes.stretch), slopes.names[0]
    row = wide[0].row(level) | bounded("separate", slopes.value[1].row(level))
    sentence = f"{name} has no α: {slopes.why}"
    if wide[0].known:
        effect = wording.more(slopes.unit, "help" if row["lower"] > 0 else "hurt")
        if row["lower"] <= 0 <= row["upper"]:
            effect = f"more {wording.noun(slopes.unit)} {wording.by_number(slopes.unit, 'do', 'does')}"
            effect += " not clearly help"
        sentence = f"{effect} {name}: {slopes.subject} is {wording.with_interval(row)}"
    return [row | {"p_greater": slopes.value[0].p_positive, "sentence": sentence}]
