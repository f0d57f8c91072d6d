"""The one list of named terms that a specification yields for a sample.

A row's log-odds are the sum, over this list, of each term's coefficient times the product of its factors.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np

from bayeslaw.core.grouping import levels
from bayeslaw.core.law import Array
from bayeslaw.core.spec import EFFECTS, LAW_TERMS, Spec
from bayeslaw.design.sample import Sample, varies_within
from bayeslaw.hierarchical.factors import CONTROLS

FIXED = "fixed"
# A regressor is left out when earlier ones explain all but this share of its mean square. Budgets within
# 1% of each other count as one, so a repeat need not be exact.
_NOVEL = 1e-3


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
    fixed, values = expanded(certain + added), {k: v for own in families.values() for k, v in own.items()}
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
    found: list[tuple[str, str]] = []
    for level, group in (("video", sample.video), ("question", sample.question)):
        if found and group.max() == sample.video.max():
            break  # one question per video: the levels are the same
        if group.max() + 1 == sample.trials.sum():
            continue  # one answer a group: its effect cannot be told from chance
        inside = {name for name in ("budget", "distance") if varies_within(values[name], group)}
        wanted = [name for name in EFFECTS if name in law and name in getattr(spec, level)]
        found += [(level, name) for name in wanted if set(factors_of(name)) <= inside]
    innermost = all(level == "video" for level, _ in found)
    sources = [(level, name, f"sd_{level}[{name}]") for level, name in found]
    return [
        Term(name, level, factors_of(name), source, *spec.prior(source, innermost))
        for level, name, source in sources
    ]
