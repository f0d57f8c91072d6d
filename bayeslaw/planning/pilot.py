"""What a fitted pilot says about the answers to come."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from bayeslaw.core import arguments, law, wording
from bayeslaw.core.grouping import MAX_LEVELS, first_rows, levels
from bayeslaw.core.law import Array
from bayeslaw.core.pooled import logistic
from bayeslaw.core.spec import EFFECTS
from bayeslaw.design.sample import Sample
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.simulation.logit import Logit, LogitChances, bent

_AXES = ["budget", "distance", "length"]
_AXIS_TERMS = ["a", "beta", "delta"]


def load(pilot: Fitted | str | Path, config: str | None) -> tuple[Fitted, Fit]:
    """The pilot's study, and the configuration to plan from."""
    if isinstance(pilot, str | Path):
        from bayeslaw.storage import study_file

        pilot = study_file.load(pilot, Fitted)
    if not isinstance(pilot, Fitted):
        raise InputError(f"pilot is a {type(pilot).__name__}; it takes what bayeslaw.fit gives, or its file")
    if config is None and len(pilot.fits) > 1:
        raise InputError(f"name the pilot's configuration (config=, --config): {', '.join(pilot.fits)}")
    return pilot, pilot.fits[arguments.choice(config or next(iter(pilot.fits)), "config", pilot.fits)]


def check(fit: Fit) -> None:
    """Refuse a pilot whose posterior cannot stand for new answers."""
    if fit.answers["correct"].dtype == float:
        why = (
            "a plan for α or the gain takes answers to be right or wrong; only a lead can be planned (lead=)"
        )
        raise InputError(f"{fit.config} has graded scores, and {why}")
    if "a" in fit.form.absent:
        raise NotEstimableError(f"{fit.config} has no α to plan from: {fit.form.absent['a']}; try lead=")
    if fit.parameters and fit.convergence and fit.convergence.failure:
        raise NotEstimableError(f"{fit.config} cannot be planned from: {fit.convergence.failure}")
    if fit.posterior and fit.posterior.own_model:
        raise InputError(f"{fit.config} was fitted with your own model; plan from a fit without model=")
    if not any("budget" in terms for terms in fit.structure.effects.values()):
        raise InputError(f"{fit.config} has no varying budget slope, so its plan would be too hopeful")


def curve(sample: Sample) -> pd.DataFrame:
    """A row for each budget: its `height` in log-odds, on the same questions, and its `bend` off a line.

    There are no rows where every video has budgets of its own.
    """
    budget = sample.rows["budget"].to_numpy()
    level, coefficients = levels(budget), None
    if level.max() < MAX_LEVELS:
        inner = np.eye(level.max() + 1)[level][:, 1:-1]  # the law's intercept and slope place the two ends
        # Half an answer each way keeps a budget finite whose answers are all right or all wrong.
        half = 0.5 / np.bincount(level)[level]
        x = np.column_stack([sample.x, inner])
        coefficients = logistic(x, sample.correct + half, sample.trials + 2 * half)
    if coefficients is None:
        return pd.DataFrame({"budget": [], "height": [], "bend": []})
    straight, inner = np.split(coefficients, [sample.x.shape[1]])
    least = pd.Series(budget).groupby(level).min().to_numpy()
    b = np.log10(least)
    height = np.pad(inner, 1) + b * law.alpha(straight @ sample.to_law, 10 ** sample.centres[1])
    line = np.column_stack([np.ones(len(b)), b])
    return pd.DataFrame({"budget": least, "height": height, "bend": _unexplained(height, line)})


def best_budget(fit: Fit) -> float | None:
    """The fitted budget at which the pilot answered best."""
    heights = curve(fit.sample)
    return None if heights.empty else float(heights["budget"].iloc[int(heights["height"].argmax())])


@dataclass(frozen=True, eq=False)
class _Recentred(Sample):
    middle: tuple[float, ...] = ()

    @property
    def centres(self) -> Array:
        return np.array(self.middle)


@dataclass(frozen=True)
class PilotProcess(Logit):
    """A pilot's curve and scales. Its scales hold at its own centre, whatever the design's is."""

    centres: tuple[float, ...] = ()  # of log budget, distance and length; NaN where the pilot has none
    budgets: tuple[float, ...] = ()
    bends: tuple[float, ...] = ()  # log-odds to add to the law at `budgets`

    @classmethod
    def of(cls, fit: Fit, share: float | None = None) -> "PilotProcess":
        """The posterior's average, or the draw that lies a `share` of the way through it."""
        sample = fit.sample
        heights = curve(sample)
        budgets, bends = tuple(heights["budget"]), tuple(heights["bend"])
        # The straight part is such that the whole curve has the pilot's law on the pilot's rows.
        coefficients = _at(fit.laws["hierarchical"].values, share)
        straight = law.columns(*(sample.centred + sample.centres).T) @ coefficients
        offsets = _between(budgets, bends, sample)
        change = bent(sample.x, sample.trials, straight, offsets) - offsets - straight
        c, a, beta, e, delta = (coefficients + np.linalg.lstsq(sample.x, change)[0] @ sample.to_law).tolist()
        centres = tuple(np.where(np.isin(_AXIS_TERMS, fit.form.terms), sample.centres, np.nan))
        video, question = (tuple(scales.tolist()) for scales in _scales(fit, share))
        return cls(a, beta, e, delta, c, 0.5, video, question, centres=centres, budgets=budgets, bends=bends)

    def chances(self, sample: Sample) -> LogitChances:
        pilot, varies = np.array(self.centres), np.isin(_AXIS_TERMS, sample.form.terms)
        middle = np.where(varies & ~np.isnan(pilot), pilot, sample.centres)
        # A term that the design lacks is held at the design's one value, or else at the pilot's centre.
        at = 10 ** np.where(sample.rows[_AXES].isna().all().to_numpy(), pilot, middle)
        coefficients = np.array([self.c, self.a, self.beta, self.e, self.delta])
        slope = self.a if "e" in sample.form.terms else float(law.alpha(coefficients, at[1]))
        local = replace(self, a=slope, c=None, accuracy=float(law.accuracy(coefficients, *at)))
        sample = _Recentred(sample.rows, sample.form, middle=tuple(middle))
        offsets = _between(self.budgets, self.bends, sample)
        x, rest = sample.x, _unexplained(offsets, sample.x)
        if rest.std() > 1e-6:  # two budgets have no bend
            x = np.column_stack([x, rest / rest.std()])
        target = local._straight(sample) + offsets
        return LogitChances.matching(x, sample.trials, target, local._loadings(sample))


def _at(draws: Array, share: float | None) -> Array:
    # By share and not by number, since the law has more draws than the sampler made.
    return draws.mean(axis=0) if share is None else draws[int(share * len(draws))]


def _between(budgets: tuple[float, ...], bends: tuple[float, ...], sample: Sample) -> Array:
    """Each row's bend. Past the pilot's ends the curve goes on along the law."""
    if not budgets:
        return np.zeros(len(sample.rows))
    return np.interp(np.log(sample.rows["budget"]), np.log(budgets), bends)


def _unexplained(values: Array, x: Array) -> Array:
    return values - x @ np.linalg.lstsq(x, values)[0]


def _scales(fit: Fit, share: float | None) -> Array:
    """How much videos and questions differ, as (2, EFFECTS)."""
    posterior, variances = fit.parameters, np.zeros((2, len(EFFECTS)))

    def draws(name: str) -> Array:
        return posterior[name].stack(sample=("chain", "draw")).transpose("sample", ...).to_numpy()

    for row, level in enumerate(("video", "question")):
        if terms := fit.structure.effects.get(level):
            # Squares are averaged, since α's variance grows with a scale's square.
            variances[row, [EFFECTS.index(term) for term in terms]] = _at(draws(f"sd_{level}") ** 2, share)
    fixed = fit.structure.x @ _at(draws("conditional"), share)
    variances[:, [EFFECTS.index("intercept"), EFFECTS.index("budget")]] += _explained(fit.sample, fixed)
    return np.sqrt(variances)


def _explained(sample: Sample, fixed: Array) -> Array:
    """The variance of the intercepts and budget slopes that fixed terms, such as a task's, give questions.

    A new study's interval resamples videos whatever their task, so it counts these differences too.
    Returns (between videos and within them, intercept and slope).
    """
    b, d, _ = sample.centred.T
    level = levels(sample.rows["budget"].to_numpy())
    shared = sample.x
    if level.max() < MAX_LEVELS:
        dummies = np.eye(level.max() + 1)[level]
        shared = np.column_stack([shared, dummies, dummies * d[:, None]])
    rest, question = _unexplained(fixed, shared), sample.question
    count = np.bincount(question)
    within = b - (np.bincount(question, b) / count)[question]
    spread = np.bincount(question, within**2)
    slope = np.divide(np.bincount(question, within * rest), spread, np.zeros(len(count)), where=spread > 1e-9)
    lines = pd.DataFrame(
        {"intercept": np.bincount(question, rest - slope[question] * b) / count, "slope": slope}
    )
    by_video = lines.groupby(sample.video[first_rows(question)]).transform("mean")
    return np.array([by_video.var(ddof=0), (lines - by_video).var(ddof=0)])


def cautions(fit: Fit, design: law.Form) -> list[str]:
    """Where the plan goes beyond what the pilot showed."""
    notes = []
    names = ("budget", "distance")
    if beyond := [f"{name}s" for name in names if fit.form.outside(name, design.ranges[name]).any()]:
        notes.append(f"The pilot's law is extrapolated to {wording.listing(beyond)} that it did not run.")
    shown = any("distance" in terms for terms in fit.structure.effects.values())
    if "beta" in design.terms and not design.distance_is_length and not shown:
        notes.append("The pilot cannot show how questions differ in forgetting, so widths may be too narrow.")
    return notes
