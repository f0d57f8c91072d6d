"""Whether there is a fit at all, and whether its chains agree."""

import pandas as pd

from bayeslaw.analysis.checks.verdict import EVERYTHING, SLOPES, Check
from bayeslaw.core.draws import METHODS
from bayeslaw.core.notes import MODEL
from bayeslaw.fits.fit import Fit
from bayeslaw.hierarchical.convergence import GOOD_ESS, GOOD_RHAT, NEAR_RHAT, WORST_RHAT

_LEAST_PARAMETER_ESS = 100
_CAUTION = "the sampler did not converge well"


def estimable(fit: Fit) -> Check | None:
    """A failure when the study's main method has no estimate; otherwise nothing."""
    if fit.laws[max(fit.laws, key=METHODS.index)].estimable:
        return None
    table = pd.DataFrame(
        [(method, draws.estimable, draws.note) for method, draws in fit.laws.items()],
        columns=["method", "estimable", "note"],
    )
    why = table["note"].iloc[-1]
    advice = "Report its accuracy alone, or add questions"
    if table["estimable"].any():
        advice = "Only the paper's estimate is given, with an interval that ignores videos"
    return Check("estimable", "fail", f"{why[:1].upper()}{why[1:]}. {advice}.", table, SLOPES)


def convergence(fit: Fit) -> Check | None:
    if (found := fit.convergence) is None:
        return None
    table = pd.DataFrame([{"rhat": found.rhat, "ess": found.ess, "divergent": found.divergent}])
    seen = (
        f"The population values have R-hat {found.rhat:.3f} and {found.ess:,.0f} effective draws, "
        f"and {found.divergent:.1%} of draws diverged"
    )
    if found.failure:
        advice = "Do not use these estimates: fit again with more draws or a simpler specification."
        return Check("convergence", "fail", f"{seen}. {advice}", table, EVERYTHING, _CAUTION, (MODEL,))
    if found.within(NEAR_RHAT):  # where the sampler itself stops trying
        return Check("convergence", "pass", f"{seen}.", table)
    advice = f"Fit again with more draws, aiming at R-hat {GOOD_RHAT} and {GOOD_ESS} effective draws."
    return Check("convergence", "warn", f"{seen}. {advice}", table, EVERYTHING, _CAUTION, (MODEL,))


def mixing(fit: Fit) -> Check | None:
    """θ and the scales can mix badly while α agrees across chains, so this never fails."""
    if (found := fit.convergence) is None:
        return None
    rhat, ess = found.parameter_rhat, found.parameter_ess
    table = pd.DataFrame([{"rhat": rhat, "ess": ess}])
    seen = f"θ and the scales have R-hat up to {rhat:.3f} and at least {ess:,.0f} effective draws."
    if rhat <= WORST_RHAT and ess >= _LEAST_PARAMETER_ESS:
        return Check("parameter mixing", "pass", seen, table)
    advice = "α is judged separately, but take more draws before quoting θ, the scales or the effects."
    return Check("parameter mixing", "warn", f"{seen} {advice}", table)
