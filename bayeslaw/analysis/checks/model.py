"""Whether the model's chains agree, whether its posterior follows the answers, and what its priors decide."""

import numpy as np
import pandas as pd

from bayeslaw.analysis.checks.verdict import EVERYTHING, LEVEL, SLOPES, named, reported, values_of
from bayeslaw.core.check import Check, Status
from bayeslaw.core.draws import METHODS, Draws, quantiles, tails
from bayeslaw.core.law import TERMS, Array
from bayeslaw.core.notes import MODEL
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.view import View
from bayeslaw.hierarchical.convergence import GOOD_ESS, GOOD_RHAT, NEAR_RHAT, WORST_RHAT, Convergence

_LEAST_PARAMETER_ESS = 100
_FAR = 0.75  # standard errors: a 95% interval that is this far off holds the truth 88% of the time
_UNLIKE = 1.25  # the ratio of two widths
# In standard deviations. Where lengths differ little, even the default prior moves a and e a fair way.
_SENSITIVE = {"alpha": 0.4, "a": 0.6, "e": 0.6}
_POWER = 1.05  # near enough to 1 for stable importance weights; results are scaled to a doubling
_BATCHES = 20  # each far longer than the draws' autocorrelation


def estimable(fit: Fit) -> Check | None:
    """A failure when the study's main method has no estimate; otherwise nothing."""
    if (main := fit.laws[max(fit.laws, key=METHODS.index)]).estimable:
        return None
    rows = [(method, draws.estimable, draws.note) for method, draws in fit.laws.items()]
    table = pd.DataFrame(rows, columns=["method", "estimable", "note"])
    advice = "Report its accuracy alone, or add questions"
    if table["estimable"].any():
        advice = "Only the paper's estimate is given, with an interval that ignores videos"
    return Check("estimable", "fail", f"{main.note[:1].upper()}{main.note[1:]}. {advice}.", table, SLOPES)


def convergence(chains: Convergence) -> Check:
    table = pd.DataFrame([{"rhat": chains.rhat, "ess": chains.ess, "divergent": chains.divergent}])
    seen = (
        f"The population values have R-hat {chains.rhat:.3f} and {chains.ess:,.0f} effective draws, "
        f"and {chains.divergent:.1%} of draws diverged."
    )
    if chains.within(NEAR_RHAT):  # where the sampler itself stops trying
        return Check("convergence", "pass", seen, table)
    advice = f"Fit again with more draws, aiming at R-hat {GOOD_RHAT} and {GOOD_ESS} effective draws."
    if chains.failure:
        advice = "Do not use these estimates: fit again with more draws or a simpler specification."
    status: Status = "fail" if chains.failure else "warn"
    caution = "the sampler did not converge well"
    return Check("convergence", status, f"{seen} {advice}", table, EVERYTHING, caution, (MODEL,))


def mixing(chains: Convergence) -> Check:
    """θ and the scales can mix badly while α agrees across chains. Only "posterior" is computed from them."""
    rhat, ess = chains.parameter_rhat, chains.parameter_ess
    table = pd.DataFrame([{"rhat": rhat, "ess": ess}])
    seen = f"θ and the scales have R-hat up to {rhat:.3f} and at least {ess:,.0f} effective draws."
    if rhat <= WORST_RHAT and ess >= _LEAST_PARAMETER_ESS:
        return Check("parameter mixing", "pass", seen, table)
    detail = f"{seen} The hierarchical α is judged separately, but take more draws before quoting the rest."
    return Check("parameter mixing", "warn", detail, table, ("posterior",), "θ or the scales mixed slowly")


def departure(fit: Fit) -> Check | None:
    """The posterior's centre and spread, against those of a regression with a jackknife over the videos."""
    name, estimand, draws = "posterior against answers", View.of(fit).estimand, _unstated(fit, "posterior")
    if estimand.pooled is None or not len(draws.values):
        return None
    values, moves = values_of(fit, draws.values), values_of(fit, estimand.reported(estimand.pooled.influence))
    error = np.linalg.norm(moves, axis=0)
    table = pd.DataFrame(reported(fit), columns=["quantity", "distance"])
    table["posterior"], table["answers"] = np.median(values, axis=0), _pooled(fit)
    table["shift"] = (table["posterior"] - table["answers"]) / error
    table["width_ratio"] = values.std(axis=0) / error
    # The jackknife's error is itself estimated. This is twice the standard error of its logarithm.
    slack = np.sqrt((((moves / error) ** 4).sum(axis=0) - 1 / len(moves)).clip(0))
    unlike = np.abs(np.log(table["width_ratio"])) - slack
    far, odd = table.iloc[table["shift"].abs().argmax()], table.iloc[unlike.argmax()]
    seen = (
        f"The posterior of {named(far['quantity'], far['distance'])} is {abs(far['shift']):.1f} standard "
        f"errors from the answers' own estimate, and that of {named(odd['quantity'], odd['distance'])} is "
        f"{odd['width_ratio']:.2f} times as wide as their own interval."
    )
    if abs(far["shift"]) <= _FAR and unlike.max() <= np.log(_UNLIKE):
        return Check(name, "pass", seen, table)
    advice = "It rests on the model's form and priors there, so prefer the hierarchical interval."
    caution = "the model's own interval departs from the answers"
    return Check(name, "warn", f"{seen} {advice}", table, ("posterior",), caution)


def sensitivity(fit: Fit) -> Check | None:
    """How far the priors have moved the bounds, and how far twice their weight would move them again.

    The first sees a prior that is at odds with the answers, and the second one that only sets the width. The
    priors of the effects are part of the model, and stay.
    """
    assert fit.posterior is not None
    name, law, free = "prior sensitivity", fit.laws["posterior"].values, _unstated(fit, "hierarchical")
    if (log_prior := fit.posterior.log_prior) is None or free.point is None:
        return None
    # Under flat priors our model's estimate is the pooled one. A user's own can miss that for other reasons.
    centring = 0 if fit.posterior.own_model else _pooled(fit) - values_of(fit, free.point)
    stated, flat = values_of(fit, fit.laws["hierarchical"].values), values_of(fit, free.values) + centring
    pulls = (quantiles(stated, tails(LEVEL)) - quantiles(flat, tails(LEVEL))) / flat.std(axis=0)

    if not len(law):  # the law on these very videos will do
        unweighted = fit.parameters["unweighted"].values.reshape(len(log_prior), -1)
        law = unweighted @ np.eye(len(TERMS))[fit.form.mask]
    values = values_of(fit, law)
    moves, batch = _moves(values, log_prior), np.arange(len(values)) * _BATCHES // len(values)
    # A jackknife over runs of consecutive draws allows for autocorrelation.
    others = np.array([_moves(values[batch != k], log_prior[batch != k]) for k in np.unique(batch)])
    errors, each = np.sqrt(len(others) - 1) * others.std(axis=0), np.arange(values.shape[1])
    larger = np.abs(moves[1:]).argmax(axis=0) + 1, each
    table = pd.DataFrame(reported(fit), columns=["quantity", "distance"])
    table = table.assign(sd=values.std(axis=0), pull=pulls[np.abs(pulls).argmax(axis=0), each])
    table = table.assign(shift=moves[0], bound_shift=moves[larger], mcse=errors[larger])

    limits = table["quantity"].map(_SENSITIVE).to_numpy()
    moved = np.abs([table["pull"], table["bound_shift"]]).max(axis=0) / limits
    sizes = np.maximum(moved, 2 * errors[larger] / limits)
    worst = table.iloc[sizes.argmax()]
    seen = (
        f"The priors move a bound of {named(worst['quantity'], worst['distance'])} by "
        f"{abs(worst['pull']):.2f} standard deviations, and twice their weight would move the posterior's "
        f"by {abs(worst['bound_shift']):.2f} ± {worst['mcse']:.2f}."
    )
    if sizes.max() <= 1:
        return Check(name, "pass", seen, table)
    advice, caution = "Fit again with wider priors, and report both fits.", "the priors move the interval"
    if moved.max() <= 1:
        advice, caution = "That is too rough to pass: take more draws.", "the priors may move the interval"
    affects = tuple(dict.fromkeys(["alpha", *table["quantity"][sizes > 1]]))
    return Check(name, "warn", f"{seen} {advice}", table, affects, caution, (MODEL,))


def _pooled(fit: Fit) -> Array:
    """The reported quantities by a regression on the answers, with no model or prior behind it."""
    estimand = View.of(fit).estimand
    assert estimand.pooled is not None
    return values_of(fit, estimand.reported(estimand.pooled.coefficients))


def _unstated(fit: Fit, method: str) -> Draws:
    """A method's law without any prior on the population values."""
    view = View.of(fit)
    return view.draws(view.estimand, method) if fit.settings.spec.population else fit.laws[method]


def _moves(draws: Array, log_prior: Array) -> Array:
    """How far the mean, and the mean ∓ 1.96 sd, move per doubling of the priors' power, in sds."""
    bounds = []
    for power in (1 / _POWER, _POWER):
        log_weights = (power - 1) * log_prior
        weights = np.exp(log_weights - log_weights.max())
        mean = weights @ draws / weights.sum()
        sd = np.sqrt(weights @ (draws - mean) ** 2 / weights.sum())
        bounds.append(mean + np.outer([0, -1.96, 1.96], sd))
    return (bounds[1] - bounds[0]) / (2 * np.log2(_POWER) * draws.std(axis=0))
