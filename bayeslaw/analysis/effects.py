"""How much videos and questions differ, and each one's own effects. All are on the conditional scale."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayeslaw.analysis.result import marked
from bayeslaw.core import arguments
from bayeslaw.core.draws import quantiles, tails
from bayeslaw.core.grouping import first_rows
from bayeslaw.core.spec import LEVELS
from bayeslaw.errors import NotEstimableError
from bayeslaw.fits.fitted import Fitted
from bayeslaw.hierarchical.terms import factors_of

if TYPE_CHECKING:
    from bayeslaw.hierarchical.posterior import Posterior

_GROUPS_AT_ONCE = 1000


def variance_shares(study: Fitted, level: float = 0.95) -> pd.DataFrame:
    """How much of the variance in log-odds comes from the law, the videos, the questions and chance.

    A slope's part is its scale squared times its regressor's mean square, over the rows that were fitted.
    The level "fixed" is what θ explains, and "answer" is the logistic's own π²/3.

    Args:
        level: See `Study`.

    Returns:
        A row per `level` and `term` of each configuration that has a hierarchical fit. Its shares are
        posterior means, so that they sum to 1.

    Example:
        >>> study.variance_shares().groupby("config")["share"].sum().round(6).tolist()
        [1.0, 1.0]
    """
    fits, rows = list(study.fits.values()), []
    sampled = [fit for fit in fits if fit.settings.hierarchical and not fit.sample.unclustered]
    for fit in sampled or fits[:1]:  # with none, the first says why
        structure, trials = fit.structure, fit.sample.trials
        variables = _built_in(fit.posterior or fit.sampled).parameters
        theta = variables["conditional"]
        spread = np.atleast_2d(np.cov(structure.x.T, aweights=trials, ddof=0))
        parts = {("fixed", "law"): (np.sqrt((theta @ spread * theta).sum(axis=1).clip(0)), 1.0)}
        for name, terms in structure.effects.items():
            squares = np.average(structure.matrix(terms) ** 2, axis=0, weights=trials)
            parts |= {
                (name, term): (variables[f"sd_{name}"][:, k], squares[k]) for k, term in enumerate(terms)
            }
        parts["answer", "logistic"] = (np.full(len(theta), np.pi / np.sqrt(3)), 1.0)
        total = sum(sd**2 * square for sd, square in parts.values())
        for key, (sd, square) in parts.items():
            share = sd**2 * square / total
            rows.append((fit.config, *key, np.median(sd), share.mean(), *quantiles(share, tails(level))))
    columns = ["config", "level", "term", "sd", "share", "lower", "upper"]
    return marked(study, pd.DataFrame(rows, columns=columns))


def effects(study: Fitted, config: str, of: str = "video", level: float = 0.95) -> pd.DataFrame:
    """How each video or question departs from the rest, in the log-odds of one typical question.

    Args:
        config: A configuration's name.
        of: "video" or "question". A question's departure is from its video.
        level: See `Study`.

    Returns:
        A row per video or question, and term.

    Example:
        >>> study.effects("A")["term"].iloc[0]
        'intercept'
    """
    fit = study[config]
    arguments.choice(of, "of", LEVELS)
    structure, variables = fit.structure, _built_in(fit.sampled).variables
    if of not in structure.effects:
        alone = of == "question" and getattr(fit.settings.spec, of)
        why = 'each video has one question; use of="video"' if alone else "the specification has none"
        raise NotEstimableError(f"{fit.config}: no {of} effects, as {why}")
    terms, unit, scales = structure.effects[of], variables[f"z_{of}"], variables[f"sd_{of}"][:, None]
    pieces = (unit[:, k : k + _GROUPS_AT_ONCE] * scales for k in range(0, unit.shape[1], _GROUPS_AT_ONCE))
    bounds = np.concatenate([quantiles(piece, [0.5, *tails(level)]) for piece in pieces], axis=1)
    estimate, lower, upper = bounds.reshape(3, -1)
    first = first_rows(structure.groups[of])
    ids = fit.sample.rows[["config", *LEVELS[: LEVELS.index(of) + 1]]].iloc[first.repeat(len(terms))]
    table = ids.reset_index(drop=True).assign(term=terms * len(first), estimate=estimate)
    units = ["conditional log-odds" + "".join(f" per tenfold {x}" for x in factors_of(t)) for t in terms]
    return marked(study, table.assign(lower=lower, upper=upper, scale=units * len(first)))


def _built_in(posterior: "Posterior") -> "Posterior":
    if posterior.own_model:
        config = posterior.structure.sample.config
        raise NotEstimableError(f"{config}: the effects of your own model are in its `idata`")
    return posterior
