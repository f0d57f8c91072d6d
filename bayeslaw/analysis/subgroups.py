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
from bayeslaw.analysis.answer import Answer, Row
from bayeslaw.analysis.quantities import extrapolated, obstacle, value_of
from bayeslaw.core import arguments, wording
from bayeslaw.core.arguments import Names, Numbers
from bayeslaw.core.draws import Value
from bayeslaw.core.law import Array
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
) -> pd.DataFrame:
    column, places = (
        describing(study.results.table, column, "column"),
        arguments.optional(distance, "distance"),
    )
    if column == "benchmark":
        raise InputError(
            "benchmarks are too few to pool; every question gives each one's answer and their mean"
        )
    # All configurations inform the pooling, so an answer does not depend on which ones are shown.
    sets: dict[tuple, list[scope.Group]] = {}
    for part in scope.divided(study, scope.each(study, None, by), column, least=1):
        sets.setdefault(
            tuple((key, value) for key, value in part.labels.items() if key != column), []
        ).append(part)
    shown = {fit.config for fit in scope.named(study, config)}

    def answers(group: scope.Group) -> Iterator[Answer]:
        parts = sets[tuple(group.labels.items())]
        for at, name in product(places, scope.methods(group.views, method)):
            found = _pooled(study, [_separate(part, name, at) for part in parts], column)
            yield from (one for one in found if one.names[0] in shown)

    groups = [scope.Group(dict(key), [part.views[0] for part in parts]) for key, parts in sets.items()]
    return answer.table(study, groups, answers, level, simultaneous)


def _separate(part: scope.Group, method: str, distance: float) -> Answer:
    """With no distance, α is the slope over the subgroup's own questions, wherever they lie."""
    (view,) = part.views
    if np.isnan(distance):
        view = view.through(unknown=("distance", "length"))
    why = obstacle(view, method, "alpha")
    return Answer(
        (view.config,),
        {"method": method, "distance": distance},
        value_of(view, method, "alpha", distance),
        _rows,
        {"extrapolated": extrapolated(view.form, "alpha", distance), "videos": len(view.sample.videos)},
        f"{wording.questions(view.sample.rows)}, partly pooled with the other subgroups",
        why or view.law(method).note,
        unit=view.unit,
        claim=lambda value: value[0],
        labels=part.labels,
    )


def _pooled(study: Fitted, separate: list[Answer], column: str) -> list[Answer]:
    """Each answer with a value that holds the pooled α and then the separate one."""
    able = [k for k, one in enumerate(separate) if len(one.value.sound) > 1]
    values = [Value.stack([Value.missing(), one.value]) for one in separate]
    if able:
        own = Value.stack([separate[k].value for k in able])
        configs = pd.factorize(pd.Series([study.name_without(separate[k].names[0], [column]) for k in able]))[
            0
        ]
        labels = pd.factorize(pd.Series([separate[k].labels[column] for k in able]))[0]
        videos = np.array([separate[k].details["videos"] for k in able])
        pooled = pool(
            own.estimate, _covariance(own, videos), configs, labels, stream(study.settings.seed, "pooling")
        )
        for place, k in enumerate(able):
            values[k] = Value.stack([pooled[place], own[place]])
    return [
        replace(one, value=value, labels={column: one.labels[column]})
        for one, value in zip(separate, values, strict=True)
    ]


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

    def given(scales: Array) -> tuple[float, Array, Array]:
        """The log of the scales' likelihood, and the main effects' mean and the root of their precision."""
        sds, variance = np.repeat([MEAN_SD, *scales[:2]], widths), noise + scales[2] ** 2
        root = np.linalg.cholesky((x.T / variance) @ x + np.diag(sds**-2))
        pull = np.linalg.solve(root, x.T @ (seen / variance))
        log_det = np.log(variance).sum() + 2 * np.log(sds * root.diagonal()).sum()
        return -0.5 * (log_det + seen @ (seen / variance) - pull @ pull), np.linalg.solve(root.T, pull), root

    def weighed(nodes: Array) -> tuple[Array, Array]:
        """A grid of the scales, from each one's nodes, and its posterior weights."""
        scales = np.array(list(product(*nodes)))
        cells = np.prod(list(product(*np.gradient(nodes, axis=1))), axis=1)
        logs = np.array([given(each)[0] for each in scales]) - 0.5 * ((scales / SCALE_SD) ** 2).sum(axis=1)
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
            _, centre, root = given(each)
            main = (x @ (centre[:, None] + np.linalg.solve(root.T, rng.standard_normal((len(root), size))))).T
            own = each[2] ** 2 / (noise + each[2] ** 2)  # how much of its own departure an estimate keeps
            draws.append(main + own * (seen - main) + np.sqrt(own * noise) * rng.standard_normal(main.shape))
    found = rng.permutation(np.vstack(draws)) @ directions.T
    return Value(found.mean(axis=0), found)


def _rows(found: Answer, level: float) -> list[Row]:
    wide, name, noun = found.value.widened(found.stretch), found.names[0], wording.noun(found.unit)
    row, alone = wide[0].row(level), found.value[1].row(level)
    row |= {"separate": alone["estimate"], "separate_lower": alone["lower"], "separate_upper": alone["upper"]}
    if not wide[0].known:
        return [row | {"p_greater": np.nan, "sentence": f"{name} has no α: {found.note}"}]
    verb = "help" if row["lower"] > 0 else "hurt" if row["upper"] < 0 else "do not clearly help"
    alpha = wording.with_interval(row)
    sentence = f"more {noun} {verb} {name}: α{wording.at_distance(found.place['distance'])} is {alpha}"
    return [row | {"p_greater": found.value[0].p_positive, "sentence": sentence}]
