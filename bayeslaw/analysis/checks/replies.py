"""Whether the answers mean anything: accuracy against chance, and replies that chose no option."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from bayeslaw.analysis.checks.verdict import EVERYTHING, LEVEL, SLOPES, SURPRISING, grouped, where
from bayeslaw.analysis.paper import MOSTLY_INVALID
from bayeslaw.core.check import Check, Status
from bayeslaw.core.draws import tails
from bayeslaw.core.law import Array
from bayeslaw.design import regressions
from bayeslaw.design.audit import MANY_INVALID
from bayeslaw.fits.fit import Fit

_NEAR_CHANCE = "accuracy is below chance at some budget, or nowhere clearly above it"


def chance(fit: Fit) -> Check:
    """Warn unless some accuracy is clearly above chance and none is clearly below it."""
    sample, (level, budgets) = fit.sample, grouped(fit, "budget")
    guess = float(np.average(regressions.chance(sample.rows), weights=sample.trials))
    assumed = "" if regressions.chance_is_known(sample.rows) else ", assuming four options"
    named = f"chance ({guess:.0%}{assumed})"
    parts = [np.ones(len(level), dtype=bool), *(level == k for k in range(len(budgets)))]
    accuracy, worth, df = np.array([_effective(fit, keep) for keep in parts]).T
    lower, upper = _wilson(accuracy, worth, df, tails(LEVEL)[0])
    table = pd.DataFrame({"budget": [np.nan, *budgets], "accuracy": accuracy, "lower": lower, "upper": upper})
    table["chance"] = guess
    least, most = _wilson(accuracy, worth, df, SURPRISING / len(parts))
    overall = f"Accuracy is {sample.accuracy:.1%} ({lower[0]:.1%} to {upper[0]:.1%})"
    if (most < guess).any() or sample.accuracy == 0:
        k = most.argmin() if most[0] >= guess > most.min() else 0
        seen = f"Accuracy {where(fit, budgets[k - 1])} is {accuracy[k]:.1%}" if k else overall
        advice = "Look for refusals or misread replies, which α would count as a need for frames."
        return Check("chance", "warn", f"{seen}, below {named}. {advice}", table, EVERYTHING, _NEAR_CHANCE)
    if lower[0] <= guess and (least <= guess).all():
        advice = "Guessing also gives a flat α, so do not read it as robustness to a small budget."
        detail = f"{overall}, not clearly above {named}. {advice}"
        return Check("chance", "warn", detail, table, SLOPES, _NEAR_CHANCE)
    above = "above" if lower[0] > guess else f"and {where(fit, budgets[least[1:].argmax()])} it is above"
    return Check("chance", "pass", f"{overall}, {above} {named}.", table)


def _effective(fit: Fit, keep: Array) -> tuple[float, float, float]:
    """Some rows' accuracy, how many independent answers they are worth, and the degrees of freedom."""
    video, correct, trials = (v[keep] for v in (fit.sample.video, fit.sample.correct, fit.sample.trials))
    total, videos = trials.sum(), len(np.unique(video))
    p = correct.sum() / total
    if videos < 2:
        return p, total, np.inf
    variance = (np.bincount(video, correct - trials * p) ** 2).sum() / total**2 * videos / (videos - 1)
    # Answers that never vary say nothing about their dependence, so each video then counts once.
    return p, videos if p in (0, 1) else p * (1 - p) / max(variance, p * (1 - p) / total), videos - 1


def _wilson(p: Array, n: Array, df: Array, tail: float) -> tuple[Array, Array]:
    z = NormalDist().inv_cdf(1 - tail)
    t = z + (z**3 + z) / (4 * df) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * df**2)  # Student's, without SciPy
    centre, reach = p + t**2 / (2 * n), t * np.sqrt(p * (1 - p) / n + t**2 / (4 * n**2))
    return ((centre - reach) / (1 + t**2 / n)).clip(0), ((centre + reach) / (1 + t**2 / n)).clip(max=1)


def invalid(fit: Fit) -> Check:
    level, budgets = grouped(fit, "budget")
    answers, count = (np.bincount(level, fit.sample.rows[c]).astype(int) for c in ("trials", "invalid"))
    table = pd.DataFrame({"budget": budgets, "answers": answers, "invalid": count, "share": count / answers})
    name, share, worst = "invalid replies", count.sum() / answers.sum(), (count / answers).argmax()
    if not share:
        return Check(name, "pass", "None is recorded; a table of outcomes alone cannot show them.", table)
    seen = (
        f"{count.sum():,} of {answers.sum():,} fitted replies ({share:.1%}) chose no option "
        f"and count as wrong, with up to {count[worst] / answers[worst]:.1%} {where(fit, budgets[worst])}."
    )
    # Those at one budget bend α even when they are rare overall; a stray few in a small sample do not.
    if share <= MANY_INVALID and not ((count >= 5) & (count > MANY_INVALID * answers)).any():
        return Check(name, "pass", seen, table)
    advice = "α partly measures whether the model replies at all: mend the prompt or the scoring."
    status: Status = "fail" if share >= MOSTLY_INVALID else "warn"
    return Check(name, status, f"{seen} {advice}", table, EVERYTHING, "many replies chose no option")
