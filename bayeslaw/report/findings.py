"""What the paper's law says of a study, in plain sentences."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from bayeslaw.analysis import robustness
from bayeslaw.analysis.checks.lack_of_fit import distance_slope
from bayeslaw.analysis.quantities import obstacle, quantity, value_of
from bayeslaw.core import law, wording
from bayeslaw.core.draws import Value
from bayeslaw.design.regressions import adjustable
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View
from bayeslaw.report import marks, shown, tables
from bayeslaw.report.advice import advice
from bayeslaw.report.decisions import Statement
from bayeslaw.report.marks import direction, hedge
from bayeslaw.report.rendering import estimate, number

MOST_PAIRS = 190  # those of 20 configurations: more cannot be read, and their cost grows with the square
_FEW = 8  # a trend that is firm in fewer than one of this many configurations is too often chance


def of_the_law(study: Fitted, at: float) -> list[Statement]:
    """α is read at the distance `at`."""
    found = [_slopes(study, at), _by_distance(study, "beta"), _by_distance(study, "e")]
    return [statement for statement in [*found, _unclustered(study), *_missing(study)] if statement]


def of_pairs(study: Fitted, at: float) -> list[Statement]:
    return [statement for statement in (_comparison(study, at), _robustness(study, at)) if statement]


def _usable(study: Fitted) -> list[Fit]:
    """Those with an interval for α. One from chains that disagree supports no claim."""
    return [
        fit
        for fit in study.fits.values()
        if len(fit.laws[shown.method(fit)].values) and "a" in fit.form.terms and not fit.failed
    ]


def example(study: Fitted, at: float) -> str:
    """One configuration's α turned into points."""
    if not (fits := _usable(study)):
        return ""
    values = {fit: float(value_of(View.of(fit), shown.method(fit), "alpha", at).estimate) for fit in fits}
    fit = max(values, key=lambda fit: abs(values[fit]))
    after = law.expit(np.array(values[fit]))
    return (
        f"For example, {fit.config}’s α of {number(values[fit])} would take an accuracy of 50% to "
        f"{after:.0%} with ten times the {wording.noun(fit.form.unit)}."
    )


def _grouped(verdicts: dict[str, str], template: str) -> list[str]:
    """A phrase for each verdict, with the names that have it."""
    names: dict[str, list[str]] = {}
    for name, verdict in verdicts.items():
        names.setdefault(verdict, []).append(name)
    return [template.format(verdict=verdict, names=shown.some(own, 4)) for verdict, own in names.items()]


def _slopes(study: Fitted, at: float) -> Statement | None:
    if not (fits := _usable(study)):
        return None
    where = ""
    if any("e" in fit.form.terms for fit in fits):
        seconds = f"{wording.amount(at, 4)} s"
        where = (
            f" at a distance of {seconds}" if shown.axis(study) == "distance" else f" on videos of {seconds}"
        )
        if any(fit.form.outside("distance", at) for fit in fits):
            where += " (extrapolated)"
    chances = {fit.config: value_of(View.of(fit), shown.method(fit), "alpha", at).p_positive for fit in fits}
    verbs = {
        name: hedge(p) + ("help" if direction(p) > 0 else "hurt") if direction(p) else "do not clearly help"
        for name, p in sorted(chances.items(), key=lambda item: (not direction(item[1]), -item[1]))
    }
    said = _grouped(verbs, "{verdict} {names}")
    claim = f"Along that line, more {shown.spent(study)} {said[0]}{where}."
    support = [f"They {phrase}." for phrase in said[1:]]
    if falling := [one.name for one in advice(study) if one.falls and chances.get(one.name, 0) > 0.5]:
        support.append(
            f"The line is an average over budgets, and hides the fall of {shown.some(falling, 4)}."
        )
    if apart := [row["config"] for row in shown.alphas(study, at).to_dict("records") if shown.disagree(row)]:
        support.append(f"The benchmarks disagree behind {shown.some(apart)}.")
    return Statement(claim, " ".join(support))


@dataclass(frozen=True)
class _Trend:
    """A term in distance or length: adjusted for task where there is one, and how to state it."""

    fit: Fit
    value: Value
    adjusted: bool
    side: int
    hedge: str


def _trend(fit: Fit, term: str) -> _Trend | None:
    plain, method = View.of(fit), shown.method(fit)
    view = plain.through(adjust=("task",)) if adjustable(fit.answers, "task") else plain
    if obstacle(view, method, term) or not len(view.law(method).values):
        return None
    read = partial(distance_slope, budget=10 ** fit.sample.centres[0]) if term == "beta" else quantity(term)
    before, after = (one.law(method).of(read) for one in (plain, view))
    side = direction(after.p_positive) if before.estimate * after.estimate > 0 else 0
    doubt = hedge(before.p_positive) or hedge(after.p_positive)
    return _Trend(fit, after, view is not plain, side, doubt)


def _by_distance(study: Fitted, term: str) -> Statement | None:
    trends = [trend for fit in _usable(study) if (trend := _trend(fit, term))]
    if not trends:
        return None
    axis, buys = shown.axis(study), f"What more {shown.spent(study)} buy"
    subject, verbs = ("Accuracy", ("falls", "rises")) if term == "beta" else (buys, ("fades", "grows"))
    meaning = "The change in log-odds" if term == "beta" else "e, the change in α"
    meaning += f" for ten times the {axis}" + ("" if term == "beta" else ",")
    within = " within tasks" if any(trend.adjusted for trend in trends) else ""
    if term == "beta" and any("delta" in trend.fit.form.terms for trend in trends):
        axis += " on videos of equal length"
    firm = sum(bool(trend.side) and not trend.hedge for trend in trends)
    if rare := len(trends) > _FEW * max(firm, 1):  # one step less sure
        trends = [replace(t, side=0) if t.hedge else replace(t, hedge=marks.PROBABLY) for t in trends]
    clear = sorted((t for t in trends if t.side), key=lambda t: (bool(t.hedge), -abs(t.value.estimate)))
    if not clear:
        ends = sorted(trends, key=lambda trend: float(trend.value.estimate))
        values = dict.fromkeys(str(estimate(t.value.row(shown.LEVEL))) for t in (ends[0], ends[-1]))
        support = f"{meaning} {'runs from' if len(values) > 1 else 'is'} {' to '.join(values)}."
        return Statement(f"{subject} does not clearly change with {axis}{within}.", support)
    verdicts = {trend.fit.config: f"{trend.hedge}{verbs[trend.side > 0]}" for trend in clear}
    said, first = _grouped(verdicts, "{verdict} for {names}"), clear[0]
    claim = _grouped(verdicts, f"{subject} {{verdict}} with {axis}{within} for {{names}}.")[0]
    support = f"{meaning} is {estimate(first.value.row(shown.LEVEL))} for {first.fit.config}."
    support += "".join(f" It {phrase}." for phrase in said[1:])
    if len(clear) < len(trends):
        support += " It is not clear for the rest."
    if rare:
        support += f" Among {len(trends)} configurations, one such result can arise by chance."
    # The estimates are adjusted already, which is what the check on the mix of tasks asks for.
    doubts = marks.on(study, [first.fit.config], term, shown.method(first.fit))
    return Statement(claim, support, tuple(m for m in doubts if m.kind != "task mix"))


def _unclustered(study: Fitted) -> Statement | None:
    fits = [fit for fit in study.fits.values() if fit.sample.unclustered and len(fit.laws["wls-cell"].values)]
    if not fits:
        return None
    claim = f"The intervals for {shown.some([fit.config for fit in fits])} ignore videos, and may be far off."
    return Statement(claim, f"They come from the paper's cell bootstrap: {fits[0].sample.unclustered}.")


def _missing(study: Fitted) -> list[Statement]:
    """Those with no usable α, grouped by the reason."""
    reasons: dict[str, list[str]] = {}
    usable = set(_usable(study))
    for name, fit in study.fits.items():
        if fit not in usable:
            reasons.setdefault(fit.form.absent.get("a") or fit.laws[shown.method(fit)].note, []).append(name)
    return [
        Statement(f"There is no usable α for {shown.some(names)}.", wording.sentence(why))
        for why, names in reasons.items()
    ]


def pair_count(study: Fitted) -> int:
    return sum(len(fits) * (len(fits) - 1) // 2 for fits in shown.side_by_side(study).values())


def _gaps(study: Fitted, at: float) -> pd.DataFrame:
    """The gaps that can bear a claim, the clearest first."""
    table = tables.greater_first(study, at, (), True).dropna(subset="lower")
    sound = [name for name, fits in shown.parts(study).items() if not any(fit.failed for fit in fits)]
    gaps = table[(table["quantity"] == "gap") & table["a"].isin(sound) & table["b"].isin(sound)]
    firm = (gaps["lower"] > 0) & (gaps["p_greater"].map(partial(direction, level=marks.FIRM)) > 0)
    return gaps.assign(firm=firm).sort_values("lower", ascending=False)


def _comparison(study: Fitted, at: float) -> Statement | None:
    if (gaps := _gaps(study, at)).empty:
        return None
    gap, noun = gaps.to_dict("records")[0], shown.spent(study)
    a, b, table = gap["a"], gap["b"], tables.greater_first(study, at, (), True)
    if gap["lower"] > 0:
        claim = f"{a} {hedge(gap['p_greater'])}gains more from {noun} than {b}."
    elif len(gaps) > 1:
        claim = f"No two configurations clearly differ in what more {noun} buy."
    else:
        claim = f"{a} and {b} do not clearly differ in what more {noun} buy."
    support = f"The α of {a} less that of {b} is {estimate(gap)}"
    ratio = table[(table["a"] == a) & (table["b"] == b) & (table["quantity"] == "ratio")].to_dict("records")[
        0
    ]
    support += (
        f", and their ratio is {estimate(ratio)}." if 0 < ratio["lower"] <= ratio["upper"] < np.inf else "."
    )
    if len(gaps) > 1:
        support += f" That is the clearest gap. {gaps['firm'].sum()} of the {len(gaps)} pairs differ,"
        support += " by intervals that are widened to hold for all pairs at once."
    return Statement(claim, support, marks.on_pair(study, a, b, gap["method"]))


@shown.remembered
def variants(study: Fitted, at: float) -> pd.DataFrame:
    """The clearest gap under the other analyses that need no new fit; empty where no gap is clear."""
    gaps = _gaps(study, at)
    gaps = gaps[(gaps["lower"] > 0) & gaps["a"].isin(study.configs)]
    if gaps.empty:
        return gaps
    return robustness.robustness(
        study, gaps["a"].iloc[0], gaps["b"].iloc[0], shown.argument(at), priors=False
    )


def _robustness(study: Fitted, at: float) -> Statement | None:
    if (table := variants(study, at)).empty:
        return None
    others = table[table["variant"] != robustness.REPORTED].dropna(subset="lower")
    if others.empty:
        return None
    lost = others[others["lower"] <= 0].sort_values("estimate").to_dict("records")
    gap = f"The gap between {table['a'].iloc[0]} and {table['b'].iloc[0]}"
    claim = f"{gap} stays clear in {len(others) - len(lost)} of {len(others)} other analyses."
    if not lost:
        return Statement(
            claim, "They leave out each budget or task in turn, or change the law or its estimator."
        )
    said = [f"{estimate(row)} for “{row['variant']}”" for row in lost]
    return Statement(claim, f"It is {shown.some(said, 4)}.")
