"""A specification laid over a sample: the model's regressors and which of them vary by group."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayeslaw.core.grouping import levels
from bayeslaw.core.law import Array
from bayeslaw.core.spec import EFFECTS, Spec
from bayeslaw.design.sample import Sample, varies_within

LEVELS = ("video", "question")
_LABELS = {"c": "intercept", "a": "budget", "beta": "distance", "e": "budget:distance", "delta": "length"}


@dataclass(frozen=True, eq=False)
class Structure:
    """Everything that the PyMC model and the sampler's log density are both built from."""

    sample: Sample
    spec: Spec

    @cached_property
    def factors(self) -> dict[str, Array]:
        """The centred variables whose products are the regressors."""
        names = ["budget", "distance", "length", "assignment", "assignment×distance"]
        return dict(zip(names, [*self.sample.centred.T, *self.sample.controls.T], strict=False))

    @cached_property
    def terms(self) -> list[str]:
        """Labels of θ: those of `sample.x`, then the curve."""
        labels = [_LABELS[term] for term in self.sample.form.terms] + list(self.factors)[3:]
        bends = (
            self.spec.curved
            and "budget" in labels
            and levels(self.sample.rows["budget"].to_numpy()).max() > 1
        )
        return labels + ["budget:budget"] * bool(bends)

    @cached_property
    def groups(self) -> dict[str, Array]:
        return {"video": self.sample.video, "question": self.sample.question}

    @cached_property
    def varying(self) -> dict[str, set[str]]:
        """For each level, the factors that vary inside its groups."""
        return {
            level: {name for name, values in self.factors.items() if varies_within(values, group, 1e-9)}
            for level, group in self.groups.items()
        }

    @cached_property
    def effects(self) -> dict[str, list[str]]:
        """For each level that has any, the terms with a varying coefficient."""
        found = {}
        for level, group in self.groups.items():
            if level == "question" and group.max() == self.sample.video.max() and "video" in found:
                break  # one question per video: the levels are the same
            if group.max() + 1 == self.sample.trials.sum():
                continue  # one answer a group: its effect cannot be told from chance
            wanted = [term for term in EFFECTS if term in self.terms and term in getattr(self.spec, level)]
            inside = {name for name in self.factors if varies_within(self.factors[name], group)}
            if terms := [term for term in wanted if set(factors_of(term)) <= inside]:
                found[level] = terms
        return found

    def product(self, factors: tuple[str, ...]) -> Array:
        return np.prod([np.ones(len(self.sample.rows)), *(self.factors[name] for name in factors)], axis=0)

    def matrix(self, terms: list[str]) -> Array:
        return np.column_stack([self.product(factors_of(term)) for term in terms])

    @cached_property
    def coords(self) -> dict[str, list[str]]:
        first = self.sample.rows.iloc[np.unique(self.sample.question, return_index=True)[1]]
        questions = first["question"]
        if not questions.is_unique:
            questions = first["video"].map(repr) + ":" + questions
        ids = {"video": self.sample.videos, "question": questions.tolist()}
        coords = {"term": self.terms}
        for level, terms in self.effects.items():
            coords |= {level: ids[level], f"{level}_term": terms}
        return coords

    @property
    def dims(self) -> dict[str, list[str]]:
        """The model's free variables and their dimensions."""
        dims = {"conditional": ["term"]}
        for level in self.effects:
            dims |= {f"sd_{level}": [f"{level}_term"], f"z_{level}": [level, f"{level}_term"]}
        return dims

    def logits(self, draws: Mapping[str, Array]) -> Array:
        """Every row's log-odds, (draws, rows), from the free variables stacked along a first axis."""
        logits = draws["conditional"] @ self.matrix(self.terms).T
        for level, terms in self.effects.items():
            effects = draws[f"z_{level}"] * draws[f"sd_{level}"][:, None, :]
            for k, column in enumerate(self.matrix(terms).T):
                logits += effects[:, self.groups[level], k] * column
        return logits


def factors_of(term: str) -> tuple[str, ...]:
    return () if term == "intercept" else tuple(term.split(":"))
