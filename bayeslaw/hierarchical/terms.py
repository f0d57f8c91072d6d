"""The one list of named terms that a specification yields for a sample.

A row's log-odds are the sum, over this list, of each term's coefficient times the product of its factors.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from bayeslaw.core.grouping import MAX_LEVELS, levels
from bayeslaw.core.law import Array
from bayeslaw.core.spec import EFFECTS, LAW_TERMS, VARIABLES, Spec
from bayeslaw.design.sample import MIN_VIDEOS, Sample, varies_within
from bayeslaw.errors import InputError
from bayeslaw.reading.names import plain

FIXED = "fixed"
# A regressor is left out when earlier ones explain all but this share of its mean square. Budgets within
# 1% of each other count as one, so a repeat need not be exact.
_NOVEL = 1e-3
CONTROLS = ("assignment", "assignment×distance")
_OWN_LEVEL = 0.02  # the share of answers from which a budget counts as one that was run, not a stray value
_GRID = 0.8  # the share of answers that such budgets must hold; short of it, knots lie at the quartiles
# The root mean square of all bends together, per unit of their prior sd. By default that is 2.5 in
# log-odds, about three times the largest bend in real sweeps, however many budgets there are.
_BEND_SIZE = 0.5
_LEAST_QUESTIONS = 20  # with fewer, a value's own slope is mostly prior, and only widens α's interval
_MOST_VALUES = 20  # above any benchmark's number of tasks; a column of ids must not become a term each


@dataclass(frozen=True)
class Term:
    """A coefficient that is the same for all rows, or one that varies by video or by question.

    Attributes:
        name: Its label in the posterior, such as "budget:distance" or "task[needle]:budget".
        level: "fixed", "video" or "question".
        factors: What it multiplies. The intercept has none.
        source: The specification's name for it, such as "task:budget".
        mean, sd: A fixed term's normal prior, or the half-normal prior of a varying term's scale.
    """

    name: str
    level: str
    factors: tuple[str, ...]
    source: str
    mean: float
    sd: float


def factors_of(source: str) -> tuple[str, ...]:
    return () if source == "intercept" else tuple(source.split(":"))


def multiplied(factors: Iterable[Array], rows: int) -> Array:
    values = np.ones(rows)
    for factor in factors:
        values *= factor
    return values


def named_terms(sample: Sample, spec: Spec, families: Mapping[str, Mapping[str, Array]]) -> list[Term]:
    """The fixed terms, those of `sample.x` first, and then the terms that vary."""

    def expanded(sources: Iterable[str]) -> list[Term]:
        return [
            Term(":".join(factors) or "intercept", FIXED, factors, source, *spec.prior(source))
            for source in sources
            for factors in product(*(families[name] for name in factors_of(source)))
        ]

    law = [LAW_TERMS[term] for term in sample.form.terms]
    certain = law + [name for name in CONTROLS if name in families]
    added = [source for source in spec.added_terms if _supported(source, sample)]
    if spec.curved and "budget:budget" in added:
        certain.append(added.pop(0))
    fixed = expanded(certain + added)
    values = {name: factor for family in families.values() for name, factor in family.items()}
    x = np.array([multiplied((values[name] for name in term.factors), len(sample.rows)) for term in fixed])
    return [fixed[k] for k in _independent(x @ x.T, len(certain))] + _varying(sample, spec, law, values)


def _supported(source: str, sample: Sample) -> bool:
    """A term goes with any term of the law that it refines."""
    names, has = set(factors_of(source)), sample.form.terms
    if source == "budget:budget" and levels(sample.rows["budget"].to_numpy()).max() < 2:
        return False
    if names & {"budget", "bend"} and "a" not in has:
        return False
    return source != "bend:distance" or "e" in has


def _independent(gram: Array, certain: int) -> list[int]:
    """The first `certain` regressors, and each later one that adds something to those before it."""
    rest, kept = gram.copy(), []
    for k in range(len(gram)):
        if k < certain or rest[k, k] > _NOVEL * gram[k, k] + 1e-12 * gram[0, 0]:
            kept.append(k)
            if rest[k, k] > 0:
                rest -= np.outer(rest[k], rest[k]) / rest[k, k]
    return kept


def _varying(sample: Sample, spec: Spec, law: list[str], values: Mapping[str, Array]) -> list[Term]:
    """At each level, the effects whose factors vary inside its groups."""
    varying: list[tuple[str, str]] = []
    for level, group in (("video", sample.video), ("question", sample.question)):
        if varying and group.max() == sample.video.max():
            break  # one question per video: the levels are the same
        if group.max() + 1 == sample.trials.sum():
            continue  # one answer a group: its effect cannot be told from chance
        inside = {name for name in ("budget", "distance") if varies_within(values[name], group)}
        wanted = [name for name in EFFECTS if name in law and name in getattr(spec, level)]
        varying += [(level, name) for name in wanted if set(factors_of(name)) <= inside]
    innermost = all(level == "video" for level, _ in varying)
    sources = [(level, name, f"sd_{level}[{name}]") for level, name in varying]
    return [
        Term(name, level, factors_of(name), source, *spec.prior(source, innermost))
        for level, name, source in sources
    ]


def families(sample: Sample, spec: Spec) -> dict[str, dict[str, Array]]:
    """For each name that a term can use, its factors' values by row. Most names have one factor."""
    single = [*zip(VARIABLES, sample.centred.T, strict=True), *zip(CONTROLS, sample.controls.T, strict=False)]
    bends = {"bend": _bends(sample) if spec.bends else {}}
    covariates = {name: _covariate(sample, name) for name in spec.covariates}
    return {name: {name: values} for name, values in single} | bends | covariates


def _bends(sample: Sample) -> dict[str, Array]:
    """Contrasts that let the curve turn at each inner budget, orthogonal to its level and its slope."""
    level = levels(sample.rows["budget"].to_numpy())
    share = np.bincount(level, sample.trials) / sample.trials.sum()
    budget = np.bincount(level, sample.centred[:, 0]) / np.bincount(level)
    run = np.flatnonzero(share >= _OWN_LEVEL)
    if share[run].sum() >= _GRID and len(run) <= MAX_LEVELS:
        knots = run[1:-1]
    else:
        knots = np.setdiff1d(np.searchsorted(share.cumsum(), [0.25, 0.5, 0.75]), [0, len(share) - 1])
    if not len(knots):
        return {}
    shapes = np.column_stack([np.ones(len(budget)), budget, np.abs(budget[:, None] - budget[knots])])
    root = np.sqrt(share)[:, None]
    contrasts, triangle = np.linalg.qr(root * shapes)
    contrasts *= np.sign(triangle.diagonal()) / root  # libraries differ in sign, and saved draws must not
    return {
        f"bend[{k + 1}]": _BEND_SIZE / len(knots) ** 0.5 * c[level] for k, c in enumerate(contrasts.T[2:])
    }


def _covariate(sample: Sample, name: str) -> dict[str, Array]:
    """Numbers in standard deviations from their mean, or a centred indicator for each value of text."""
    column = sample.rows.get(name, sample.rows.get(plain(name)))
    if column is None:
        if name == "task":
            return {}
        raise InputError(f"covariates has {name!r}, but the columns are: {', '.join(sample.rows.columns)}")
    code, distinct = pd.factorize(column.astype(str).where(column.notna(), ""), sort=True)
    numbers = pd.to_numeric(pd.Series(distinct), errors="coerce").to_numpy(float)
    known = np.isfinite(numbers)
    if name != "task" and known.any() and (known | (distinct == "")).all():  # tasks may be numbered
        if known.sum() == 1:
            return {}
        mean = np.average(numbers[code][known[code]], weights=sample.trials[known[code]])
        values = np.where(known, numbers - mean, 0)[code]
        return {name: values / np.sqrt(np.average(values**2, weights=sample.trials))}
    indicators = {f"{name}[{distinct[k]}]": code == k for k in _with_own_terms(sample, code)}
    return {label: has - np.average(has, weights=sample.trials) for label, has in indicators.items()}


def _with_own_terms(sample: Sample, code: Array) -> Array:
    """The values that have enough questions. They are measured against the rest taken together, which
    the commonest value joins if it would otherwise be too small."""
    questions, videos = (
        np.bincount(np.unique(group * len(code) + code) % len(code))
        for group in (sample.question, sample.video)
    )
    order = np.argsort(-questions, kind="stable")
    kept = order[(questions[order] >= _LEAST_QUESTIONS) & (videos[order] >= MIN_VIDEOS)][:_MOST_VALUES]
    if questions.sum() - questions[kept].sum() < _LEAST_QUESTIONS:
        kept = kept[1:]
    return np.sort(kept)
