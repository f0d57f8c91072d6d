"""A specification laid over a sample: the model's terms, and their regressors for each row."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayeslaw.core.grouping import first_rows
from bayeslaw.core.law import Array
from bayeslaw.core.spec import LEVELS, Spec
from bayeslaw.design.sample import Sample
from bayeslaw.hierarchical.terms import FIXED, Term, families, multiplied, named_terms


@dataclass(frozen=True, eq=False)
class Structure:
    """What the PyMC model, the NumPy predictor and the kernel's layout are each built from."""

    sample: Sample
    spec: Spec

    @cached_property
    def _families(self) -> dict[str, dict[str, Array]]:
        return families(self.sample, self.spec)

    @cached_property
    def factors(self) -> dict[str, Array]:
        """The centred variables whose products are the regressors."""
        return {name: values for family in self._families.values() for name, values in family.items()}

    @cached_property
    def all_terms(self) -> list[Term]:
        return named_terms(self.sample, self.spec, self._families)

    def at(self, level: str) -> list[Term]:
        """The terms that are "fixed", or that vary by "video" or by "question"."""
        return [term for term in self.all_terms if term.level == level]

    @cached_property
    def terms(self) -> list[str]:
        """Labels of θ: those of `sample.x`, then what the specification adds."""
        return [term.name for term in self.at(FIXED)]

    @cached_property
    def effects(self) -> dict[str, list[str]]:
        """For each level that has any, the labels of the terms that vary."""
        return {level: [term.name for term in self.at(level)] for level in LEVELS if self.at(level)}

    @cached_property
    def groups(self) -> dict[str, Array]:
        return {"video": self.sample.video, "question": self.sample.question}

    @cached_property
    def priors(self) -> dict[str, tuple[Array, Array]]:
        """The prior means and sds of θ and of each level's scales, by variable."""
        levels = {"conditional": FIXED} | {f"sd_{level}": level for level in self.effects}
        return {
            name: (np.array([t.mean for t in self.at(level)]), np.array([t.sd for t in self.at(level)]))
            for name, level in levels.items()
        }

    def product(self, factors: Iterable[str]) -> Array:
        return multiplied((self.factors[name] for name in factors), len(self.sample.rows))

    def matrix(self, names: list[str]) -> Array:
        """The regressors of the terms with these labels, (rows, terms)."""
        factors = {term.name: term.factors for term in self.all_terms}
        return np.array([self.product(factors[name]) for name in names]).T

    @cached_property
    def x(self) -> Array:
        """The regressors of θ."""
        return self.matrix(self.terms)

    @cached_property
    def ids(self) -> dict[str, list[str]]:
        """A label for each video and each question."""
        first = self.sample.rows.iloc[first_rows(self.sample.question)]
        questions = first["question"]
        if not questions.is_unique:
            questions = first["video"].map(repr) + ":" + questions
        return {"video": self.sample.videos, "question": questions.tolist()}

    @cached_property
    def coords(self) -> dict[str, list[str]]:
        coords = {"term": self.terms}
        for level, terms in self.effects.items():
            coords |= {level: self.ids[level], f"{level}_term": terms}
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
        return self.predictor(np.float64)(draws).T

    def predictor(self, precision: Any) -> Callable[[Mapping[str, Array]], Array]:
        """The function from a few draws of the free variables to the log-odds, as (rows, draws)."""
        from scipy.sparse import csr_array  # slow to import, and the paper's estimator does without

        x, loadings = self.x.astype(precision), {}
        for level, terms in self.effects.items():
            z = self.matrix(terms).astype(precision).ravel()
            places = self.groups[level][:, None] * len(terms) + np.arange(len(terms))
            loadings[level] = csr_array((z, places.ravel(), np.arange(0, len(z) + 1, len(terms))))

        def predict(draws: Mapping[str, Array]) -> Array:
            logits = x @ draws["conditional"].T.astype(precision)
            for level, matrix in loadings.items():
                effects = np.array(draws[f"z_{level}"].transpose(1, 2, 0), precision, order="C")
                effects *= draws[f"sd_{level}"].T.astype(precision, order="C")
                logits += matrix @ effects.reshape(matrix.shape[1], -1)
            return logits

        return predict

    def on_rows(self, keep: Array) -> "Structure":
        """The same terms and regressors for some of the rows, so that θ carries over to the rest."""
        part = Structure(Sample(self.sample.rows[keep], self.sample.form), self.spec)
        factors = {name: values[keep] for name, values in self.factors.items()}
        vars(part).update(factors=factors, all_terms=self.all_terms)
        return part
