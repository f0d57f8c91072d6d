"""The model as PyMC states it, in parts that users can put together in their own way."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt

from bayeslaw.core import arguments, outcome
from bayeslaw.core.spec import LEVELS
from bayeslaw.errors import InputError
from bayeslaw.hierarchical.structure import Structure


class Parts:
    """What `bayeslaw.fit(results, model=builder)` hands to `builder`, once for each configuration.

    The builder returns a `pm.Model` that observes the answers and has a variable `p`, each row's chance
    of a right one. Call the methods inside that model; what you leave out, you write yourself.

    Attributes:
        rows: The fitted rows, with all of the table's columns.
        regressors: Their centred regressors, a column for each fixed term, such as "budget".
        video, question: Each row's place along the coordinate of that name.
        coords: "row", "term", "video" and "question"; and the effects that the design supports at each
            level, as "video_term" and "question_term", where it has any.

    Example:
        >>> import pymc as pm
        >>> def no_video_effects(parts):
        ...     with pm.Model(coords=parts.coords) as model:
        ...         parts.observe(parts.fixed() + parts.varying("question"))
        ...     return model
        >>> no_video_effects(bl.Parts(study["A"].structure)).free_RVs
        [conditional, sd_question, z_question]
    """

    def __init__(self, structure: Structure) -> None:
        self._structure, sample = structure, structure.sample
        self.rows = sample.rows.copy()
        self.regressors = pd.DataFrame(structure.x, sample.rows.index, structure.terms)
        self.video, self.question = sample.video.copy(), sample.question.copy()
        self.coords = {**structure.ids, **structure.coords, "row": np.arange(len(sample.rows))}

    def fixed(self) -> Any:
        """Add θ to the model, as `conditional`, with the specification's priors.

        Returns:
            Its part of each row's log-odds.

        Example:
            >>> import pymc as pm
            >>> parts = bl.Parts(study["A"].structure)
            >>> with pm.Model(coords=parts.coords):
            ...     logits = parts.fixed()
        """
        theta = pm.Normal("conditional", *self._structure.priors["conditional"], dims="term")
        return pt.dot(np.ascontiguousarray(self._structure.x), theta)

    def varying(self, level: str, effects: Any = None) -> Any:
        """Add the effects of videos or of questions to the model.

        Args:
            level: "video" or "question".
            effects: Your own, with the dimensions (level, level + "_term"). By default they are
                independent normals, `z_<level>` times `sd_<level>`.

        Returns:
            Their part of each row's log-odds. By default that is 0 for a level that has no effects.

        Example:
            >>> import pymc as pm
            >>> parts = bl.Parts(study["A"].structure)
            >>> with pm.Model(coords=parts.coords):
            ...     own = pm.StudentT("effects", nu=4, dims=("video", "video_term"))
            ...     logits = parts.varying("video", own)
        """
        structure = self._structure
        if arguments.choice(level, "level", LEVELS) not in structure.effects:
            if effects is None:
                return 0
            raise InputError(
                f"{structure.sample.config}: its design and specification have no {level} effects"
            )
        if effects is None:
            scale = pm.HalfNormal(f"sd_{level}", structure.priors[f"sd_{level}"][1], dims=f"{level}_term")
            effects = pm.Normal(f"z_{level}", 0, 1, dims=(level, f"{level}_term")) * scale
        z, group = np.ascontiguousarray(structure.matrix(structure.effects[level])), structure.groups[level]
        if z.shape[1] > 2:
            return (effects[group] * z).sum(axis=1)
        return sum(effects[:, k][group] * column for k, column in enumerate(z.T))  # a fifth faster for few

    def observe(self, logits: Any = None, *, p: Any = None) -> None:
        """Add `p` and the observed answers, `correct`, to the model.

        Args:
            logits: Each row's log-odds.
            p: Or each row's chance, for a link of your own.

        Example:
            >>> import pymc as pm
            >>> parts = bl.Parts(study["A"].structure)
            >>> with pm.Model(coords=parts.coords):
            ...     parts.observe(p=0.25 + 0.75 * pm.math.sigmoid(parts.fixed()))
        """
        if (logits is None) == (p is None):
            raise InputError("observe takes either logits or p")
        kept = pm.Deterministic("p", pm.math.sigmoid(logits) if p is None else p, dims="row")
        _answers(self._structure, **({"logit_p": logits} if p is None else {"p": kept}))


def _answers(structure: Structure, **link: Any) -> None:
    correct, trials = structure.sample.correct, structure.sample.trials
    if outcome.graded(correct):
        logits = link["logit_p"] if "logit_p" in link else pm.math.logit(link["p"])
        pm.CustomDist("correct", logits, trials, logp=_graded_logp, observed=correct, dims="row")
    elif trials.max() == 1:
        pm.Bernoulli("correct", **link, observed=correct.astype(int), dims="row")
    else:
        pm.Binomial("correct", n=trials, **link, observed=correct.astype(int), dims="row")


def _graded_logp(score: Any, logits: Any, trials: Any) -> Any:
    """`outcome.log_likelihood`, as PyMC's graph."""
    return score * logits - trials * pt.softplus(logits)


def build(structure: Structure, chance: Callable[[Any], Any] | None = None) -> pm.Model:
    """The non-centred model, with `correct` observed. It keeps a `p` only where `chance` gives one."""
    parts = Parts(structure)
    with pm.Model(coords=parts.coords) as model:
        logits = parts.fixed() + parts.varying("video") + parts.varying("question")
        if chance is None:
            _answers(structure, logit_p=logits)
        else:
            parts.observe(p=chance(logits))
    return model
