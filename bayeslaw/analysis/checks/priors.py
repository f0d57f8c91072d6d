"""Whether the priors allow for the answers, and whether they move what is reported."""

import numpy as np
import pandas as pd

from bayeslaw.analysis.checks.replicates import Statistics, compared
from bayeslaw.analysis.checks.verdict import EVERYTHING, SURPRISING, Check, named, reported
from bayeslaw.analysis.quantities import quantity
from bayeslaw.core.law import TERMS, Array
from bayeslaw.core.notes import MODEL
from bayeslaw.core.streams import stream
from bayeslaw.fits.fit import Fit
from bayeslaw.hierarchical import forward

_PRIOR_DRAWS = 100  # the fewest that can give a p-value under `SURPRISING`, twice over
_POWER = 1.05  # near enough to 1 for stable importance weights; results are scaled to a doubling
_BATCHES = 20  # each far longer than the draws' autocorrelation
_SENSITIVE = 0.3  # posterior standard deviations
_ADVICE = "Fit again with wider priors, such as spec=bl.Spec().scaled(2)"


def predictive_range(fit: Fit, statistics: Statistics) -> Check:
    """Accuracy, and its change across budgets and across distances, against the priors' own answers."""
    rng = stream(fit.settings.seed, "prior replicates")
    replicates = statistics.replicated(forward.prior(fit.structure, _PRIOR_DRAWS, rng), True, rng)
    values, labels = np.vstack([statistics.observed, replicates]), statistics.labels
    found = {"accuracy": values[:, labels["statistic"] == "budget"].mean(axis=1)}
    for axis in ("budget", "distance"):
        own = labels[labels["statistic"] == axis].sort_values(axis).index.to_numpy()
        if len(own) > 1:
            found[f"change with {axis}"] = values[:, own[-1]] - values[:, own[0]]
    table, worst = compared(pd.DataFrame({"statistic": list(found)}), np.column_stack(list(found.values())))
    if worst["p_adjusted"] > SURPRISING:
        lower, upper = table.loc[0, ["lower", "upper"]]
        detail = (
            f"The priors expect an accuracy from {lower:.0%} to {upper:.0%}, and allow for these answers."
        )
        return Check("prior predictive", "pass", detail, table)
    detail = (
        f"The observed {worst['statistic']} is {worst['observed']:.1%}, where the priors expect "
        f"{worst['lower']:.1%} to {worst['upper']:.1%}. {_ADVICE}."
    )
    return Check(
        "prior predictive",
        "warn",
        detail,
        table,
        EVERYTHING,
        "the priors do not allow for these answers",
        (MODEL,),
    )


def sensitivity(fit: Fit) -> Check | None:
    """Power-scale the priors of θ and the scales. Those of the effects are part of the model, and stay."""
    log_prior = fit.posterior.log_prior if fit.posterior else None
    if log_prior is None or not (wanted := reported(fit)):
        return None
    # These draws of the law, unlike the paired ones, go with the prior's.
    posterior = fit.idata["posterior"].to_dataset()
    law = np.column_stack([posterior.get(term, 0 * posterior["c"]).values.ravel() for term in TERMS])
    draws = np.column_stack([quantity(*each)(law) for each in wanted])

    moves = _moves(draws, log_prior)
    # A jackknife over runs of consecutive draws allows for autocorrelation.
    batch = np.arange(len(draws)) * _BATCHES // len(draws)
    others = np.array([_moves(draws[batch != k], log_prior[batch != k]) for k in np.unique(batch)])
    errors = np.sqrt(len(others) - 1) * others.std(axis=0)
    larger = np.abs(moves[1:]).argmax(axis=0) + 1, np.arange(len(wanted))
    table = pd.DataFrame(wanted, columns=["quantity", "distance"])
    table = table.assign(sd=draws.std(axis=0), shift=moves[0], bound_shift=moves[larger], mcse=errors[larger])

    sure = table["bound_shift"].abs() - 2 * table["mcse"]
    worst = table.iloc[sure.argmax()]
    seen = (
        f"Doubling the priors' weight moves a bound of {named(worst['quantity'], worst['distance'])} by "
        f"{abs(worst['bound_shift']):.2f} ± {worst['mcse']:.2f} posterior standard deviations"
    )
    if sure.max() <= _SENSITIVE:
        return Check(
            "prior sensitivity", "pass", f"{seen}, and none clearly by more than {_SENSITIVE}.", table
        )
    affects = tuple(dict.fromkeys(["alpha", *table["quantity"][sure > _SENSITIVE]]))
    return Check(
        "prior sensitivity",
        "warn",
        f"{seen}. {_ADVICE}, and report both fits.",
        table,
        affects,
        "the priors move the interval",
        (MODEL,),
    )


def _moves(draws: Array, log_prior: Array) -> Array:
    """How far the mean, and the mean ∓ 1.96 sd, move per doubling of the priors' power, in sds."""
    found = []
    for power in (1 / _POWER, _POWER):
        log_weights = (power - 1) * log_prior
        weights = np.exp(log_weights - log_weights.max())
        mean = weights @ draws / weights.sum()
        sd = np.sqrt(weights @ (draws - mean) ** 2 / weights.sum())
        found.append(mean + np.outer([0, -1.96, 1.96], sd))
    return (found[1] - found[0]) / (2 * np.log2(_POWER) * draws.std(axis=0))
