"""α in each subgroup, partly pooled across subgroups and configurations.

The separate estimates are normal around (configuration + subgroup + interaction), with the covariance of
their paired draws. Given the two scales that model is linear, so it is solved exactly on a grid of them.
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
from bayeslaw.design.subgroups import describing
from bayeslaw.errors import InputError
from bayeslaw.fits.fitted import Fitted

SCALE_SD = 0.5  # of the half-normal prior on both scales: α differs between real tasks by about 0.3
MEAN_SD = 5.0  # of a configuration's mean α, which leaves it free
_SCALES = (
    3 * SCALE_SD * ((np.arange(14) + 0.5) / 14) ** 2
)  # closer together near zero, where pooling is decided
_DRAWS = 4000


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
    return np.atleast_2d(np.cov(draws.T))


def pool(
    estimates: Array, covariance: Array, config: Array, subgroup: Array, rng: np.random.Generator
) -> Value:
    """The posterior of the true values, given each estimate's configuration and subgroup as numbers."""
    count = len(estimates)
    means, shared = (
        np.equal.outer(group, np.arange(group.max() + 1)).astype(float) for group in (config, subgroup)
    )
    sizes, directions = np.linalg.eigh(covariance)
    noise = directions * np.sqrt(sizes.clip(0))

    def prior(between: float, interaction: float) -> Array:
        return MEAN_SD**2 * means @ means.T + between**2 * shared @ shared.T + interaction**2 * np.eye(count)

    scales, logs = list(product(_SCALES, _SCALES)), []
    for pair in scales:
        total = prior(*pair) + covariance
        # The last term is the width of the grid's cell.
        log_prior = sum(-0.5 * (scale / SCALE_SD) ** 2 + 0.5 * np.log(scale) for scale in pair)
        logs.append(
            log_prior - 0.5 * (np.linalg.slogdet(total)[1] + estimates @ np.linalg.solve(total, estimates))
        )
    weights = np.exp(np.array(logs) - max(logs))
    draws = []
    for (between, interaction), size in zip(
        scales, rng.multinomial(_DRAWS, weights / weights.sum()), strict=True
    ):
        if size:  # a draw from the prior, corrected by how far its own estimates would miss the real ones
            root = np.hstack([MEAN_SD * means, between * shared, interaction * np.eye(count)])
            truth = root @ rng.standard_normal((root.shape[1], size))
            miss = estimates[:, None] - truth - noise @ rng.standard_normal((count, size))
            spread = prior(between, interaction)
            draws.append((truth + spread @ np.linalg.solve(spread + covariance, miss)).T)
    found = rng.permutation(np.vstack(draws))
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
