"""Predictive checks: the answers against the replicates that the model, or its priors, make up."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from bayeslaw.analysis.checks.verdict import EVERYTHING, LEVEL, SLOPES, SURPRISING, adjusted, grouped, where
from bayeslaw.core import outcome
from bayeslaw.core.check import Check
from bayeslaw.core.draws import quantiles, tails
from bayeslaw.core.grouping import items
from bayeslaw.core.law import Array
from bayeslaw.core.notes import MODEL
from bayeslaw.core.spec import EFFECTS
from bayeslaw.core.streams import stream
from bayeslaw.fits.fit import Fit
from bayeslaw.hierarchical import forward

REPLICATES = 200  # in a round: enough to tell a p-value of 0.05 from one of 0.01
_ROUNDS, _SURE = 5, 2.5  # more rounds follow while the verdict is within that many standard errors of turning
# Laxer than the other checks' threshold: a model that has seen the answers is rarely surprised by them.
UNEXPECTED = 0.05
_PRIOR_DRAWS = 100  # the fewest that can give a p-value under `SURPRISING`, twice over
_RULED_OUT = EVERYTHING, "the priors do not allow for these answers", (MODEL,)
_CAUTION = "the model does not reproduce the answers"
_PHRASES = {
    "video spread": "the spread of accuracy between videos",
    "always right": "the share of questions that are always right",
    "always wrong": "the share of questions that are always wrong",
    "lost": "the share of questions lost when frames are added",
}


def checks(fit: Fit) -> list[Check]:
    if fit.posterior is None:
        return []
    statistics = Statistics(fit)
    these = posterior_check(fit, statistics, new_videos=False)
    if fit.posterior.own_model:  # only its chances for these videos are known
        return [these]
    return [these, posterior_check(fit, statistics, new_videos=True), prior_check(fit, statistics)]


class Statistics:
    """Summaries of one fit's answers, real or replicated. `labels` has a row for each."""

    def __init__(self, fit: Fit) -> None:
        self.fit, sample = fit, fit.sample
        (level, budgets), (tier, distances) = grouped(fit, "budget"), grouped(fit, "distance")
        cells, cell = np.unique(level * len(distances) + tier, return_inverse=True)
        self.by_cell, self.by_video = _summing(cell), _summing(sample.video)
        self.video_answers = np.bincount(sample.video, sample.trials)[:, None]

        of_level, of_tier = np.divmod(cells, len(distances))
        labels = [("budget", budget, np.nan) for budget in budgets]
        members = [np.equal.outer(np.arange(len(budgets)), of_level)]
        if len(distances) > 1:
            labels += [("distance", np.nan, distance) for distance in distances]
            members.append(np.equal.outer(np.arange(len(distances)), of_tier))
        if len(distances) > 1 and len(budgets) > 1:
            labels += [("cell", budgets[b], distances[d]) for b, d in zip(of_level, of_tier, strict=True)]
            members.append(np.eye(len(cells), dtype=bool))
        member = np.vstack(members)
        self.to_accuracy = member / (member @ np.bincount(cell, sample.trials))[:, None]

        item, budget = items(sample.rows), sample.rows["budget"].to_numpy()
        asked = np.bincount(item, sample.trials)
        self.by_item, self.item_answers = _summing(item)[asked > 1], asked[asked > 1, None]
        order, stops = np.lexsort([budget, item]), np.bincount(item).cumsum()
        ends = np.array([order[np.r_[0, stops[:-1]]], order[stops - 1]])
        self.ends = ends[:, level[ends[0]] != level[ends[1]]]  # the rows at an item's least and top budget
        shares = ["always right", "always wrong"] if self.item_answers.size else []
        if self.ends.size:
            shares.append("lost")
        labels += [(name, np.nan, np.nan) for name in ["video spread", *shares]]
        self.labels = pd.DataFrame(labels, columns=["statistic", "budget", "distance"])
        self.observed = self(sample.correct[:, None])

    def __call__(self, correct: Array) -> Array:
        """(draws, statistics), from right answers of shape (rows, draws)."""
        correct = correct.astype(np.float32 if self.video_answers.sum() < 2**24 else float)  # sums stay exact
        parts = [self.to_accuracy @ (self.by_cell @ correct)]
        parts.append((self.by_video @ correct / self.video_answers).std(axis=0))
        if self.item_answers.size:
            right = self.by_item @ correct
            parts += [(right == self.item_answers).mean(axis=0), (right == 0).mean(axis=0)]
        if self.ends.size:
            least, top = correct[self.ends] / self.fit.sample.trials[self.ends][..., None]
            parts.append((top < least).mean(axis=0))
        return np.vstack(parts).T

    def replicated(self, chances: Iterable[Array], rng: np.random.Generator) -> Array:
        """The statistics of a replicate for each draw of the rows' chances."""
        return np.vstack([self(outcome.draw(some, self.fit.sample.trials, rng)) for some in chances])


def _summing(group: Array) -> Any:
    from scipy.sparse import csr_array  # slow to import, and the paper's estimator has no use for it

    return csr_array((np.ones(len(group), dtype=np.float32), (group, np.arange(len(group)))))


def compared(labels: pd.DataFrame, values: Array) -> tuple[pd.DataFrame, pd.Series]:
    """The table for observed statistics (the first row) and their replicates, and its oddest row."""
    # A small share is skewed, which would hide one that is too small; the arcsine evens out its tails.
    even = np.where((values >= 0).all(axis=0), np.arcsin(np.sqrt(values.clip(0, 1))), values)
    # Scaling by all rows alike keeps the observed one exchangeable with the rest, so its rank is a p-value.
    z = (even - even.mean(axis=0)) / even.std(axis=0).clip(1e-9)
    observed, (lower, upper) = values[0], quantiles(values[1:], tails(LEVEL))
    tail = np.minimum((values >= observed - 1e-12).mean(axis=0), (values <= observed + 1e-12).mean(axis=0))
    table = labels.assign(observed=observed, predicted=values[1:].mean(axis=0), lower=lower, upper=upper)
    table = table.assign(p=(2 * tail).clip(max=1), p_adjusted=adjusted(z, labels["statistic"].to_numpy()))
    return table, table.iloc[np.lexsort([-np.abs(z[0]), table["p_adjusted"]])[0]]


def posterior_check(fit: Fit, statistics: Statistics, *, new_videos: bool) -> Check:
    name, posterior = f"predictive, {'new' if new_videos else 'these'} videos", fit.sampled
    rng, values = stream(fit.settings.seed, "replicates", new_videos), [statistics.observed]
    for round_ in range(_ROUNDS):
        # Rounds interleave over all chains. Short chains reuse their draws.
        turns = np.arange(round_, REPLICATES * _ROUNDS, _ROUNDS)
        chosen = turns * forward.count(posterior.variables) // (REPLICATES * _ROUNDS)
        chances = posterior.chances(chosen)
        if new_videos:
            chances = forward.chances(fit.structure, posterior.parameters, chosen, rng)
        values.append(statistics.replicated(chances, rng))
        table, worst = compared(statistics.labels, np.vstack(values))
        error = np.sqrt(UNEXPECTED * (1 - UNEXPECTED) / (REPLICATES * (round_ + 1)))
        if abs(worst["p_adjusted"] - UNEXPECTED) > _SURE * error:
            break
    odd = set(table["statistic"][table["p_adjusted"] <= UNEXPECTED])
    if not odd:
        detail = f"Replicates match the answers on {len(table)} statistics, allowing for their number."
        return Check(name, "pass", detail, table)
    what = _PHRASES.get(worst["statistic"]) or f"accuracy {where(fit, worst['budget'], worst['distance'])}"
    seen = (
        f"{what[0].upper()}{what[1:]} is {worst['observed']:.1%}, where the model expects "
        f"{worst['lower']:.1%} to {worst['upper']:.1%}."
    )
    if odd - set(_PHRASES):
        advice = "Quote observed accuracies where you have them, since the law's can be off."
        return Check(name, "warn", f"{seen} {advice}", table, ("accuracy",), _CAUTION, (MODEL,))
    if posterior.own_model or fit.settings.spec.video == fit.settings.spec.question == EFFECTS:
        advice = "α rests little on the shape of the effects, but treat the scales and plans as rough."
        return Check(name, "warn", f"{seen} {advice}", table)
    advice = "This specification leaves out varying effects, so intervals may be too narrow: fit the default."
    return Check(name, "warn", f"{seen} {advice}", table, SLOPES, _CAUTION, (MODEL,))


def prior_check(fit: Fit, statistics: Statistics) -> Check:
    """Accuracy, and its change across budgets and across distances, against the priors' own answers."""
    rng = stream(fit.settings.seed, "prior replicates")
    chances = forward.chances(fit.structure, forward.prior(fit.structure, _PRIOR_DRAWS, rng), new=rng)
    values, labels = np.vstack([statistics.observed, statistics.replicated(chances, rng)]), statistics.labels
    summaries = {"accuracy": values[:, labels["statistic"] == "budget"].mean(axis=1)}
    for axis in ("budget", "distance"):
        ordered = labels[labels["statistic"] == axis].sort_values(axis).index.to_numpy()
        if len(ordered) > 1:
            summaries[f"change with {axis}"] = values[:, ordered[-1]] - values[:, ordered[0]]
    table, worst = compared(
        pd.DataFrame({"statistic": list(summaries)}), np.column_stack(list(summaries.values()))
    )
    if worst["p_adjusted"] > SURPRISING:
        lower, upper = table.loc[0, ["lower", "upper"]]
        detail = f"The priors expect an accuracy of {lower:.0%} to {upper:.0%}, and allow for these answers."
        return Check("prior predictive", "pass", detail, table)
    detail = (
        f"The observed {worst['statistic']} is {worst['observed']:.1%}, where the priors expect "
        f"{worst['lower']:.1%} to {worst['upper']:.1%}. Widen them, as with spec=bl.Spec().scaled(2)."
    )
    return Check("prior predictive", "warn", detail, table, *_RULED_OUT)
