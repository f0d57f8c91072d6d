"""What a fitted pilot says about the answers to come."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from bayeslaw.analysis.curve import Curve
from bayeslaw.core import arguments, law, wording
from bayeslaw.core.grouping import first_rows
from bayeslaw.core.law import Array
from bayeslaw.core.outcome import graded
from bayeslaw.core.spec import EFFECTS
from bayeslaw.design.sample import Sample
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.fits.fitted import Fitted
from bayeslaw.fits.view import View
from bayeslaw.simulation.processes import Chances, Logit, solve

_EDGE = 0.01  # keeps the log-odds of a perfect score finite
_AXES = ["budget", "distance", "length"]
_AXIS_TERMS = ["a", "beta", "delta"]


@dataclass(frozen=True, eq=False)
class Pilot:
    """A study, and the configuration to plan from."""

    study: Fitted
    fit: Fit

    @classmethod
    def load(cls, study: Fitted | str | Path, config: str | None) -> "Pilot":
        if isinstance(study, str | Path):
            from bayeslaw.storage import study_file

            study = study_file.load(study, Fitted)
        if not isinstance(study, Fitted):
            raise InputError(f"pilot is a {type(study).__name__}; it takes a fitted study, or its file")
        if config is None and len(study.fits) > 1:
            raise InputError(f"name the pilot's configuration (config=, --config): {', '.join(study.fits)}")
        return cls(study, study.fits[arguments.choice(config or study.configs[0], "config", study.fits)])

    def __str__(self) -> str:
        ran = wording.budgets(
            self.fit.runs.budgets if len(self.curve) else self.fit.answers["budget"], self.fit.form.unit
        )
        kind = "simulated pilot" if self.study.results.simulated else "pilot"
        return f"the {kind} {self.fit.config} ({wording.questions(self.fit.answers)} at {ran})"

    @cached_property
    def curve(self) -> pd.Series:
        """Accuracy by fitted budget; empty where the runs cannot be told apart."""
        whole = Curve.of(self.study, View.of(self.fit))
        fitted = ~self.fit.form.outside("budget", whole.budgets)
        return pd.Series(whole.heights.estimate, whole.budgets)[fitted].dropna()

    def process(self, share: float | None = None) -> "PilotProcess":
        """The posterior's average, or the draw that lies a `share` of the way through it."""
        fit, sample = self.fit, self.fit.sample
        _check(fit)
        budgets, heights = tuple(self.curve.index), law.logit(self.curve.to_numpy().clip(_EDGE, 1 - _EDGE))
        bends = tuple(_unexplained(heights, np.vander(np.log10(budgets), 2)))
        # The straight part is such that the whole curve has the pilot's law on the pilot's rows.
        coefficients = _at(fit.laws["hierarchical"].values, share)
        straight = law.columns(*(sample.centred + sample.centres).T) @ coefficients
        offsets = _between(budgets, bends, sample)
        change = solve(sample.x, sample.trials, straight, 0 * offsets, offsets)[1] - offsets - straight
        c, a, beta, e, delta = (coefficients + np.linalg.lstsq(sample.x, change)[0] @ sample.to_law).tolist()
        centres = tuple(np.where(np.isin(_AXIS_TERMS, fit.form.terms), sample.centres, np.nan))
        video, question = (tuple(scales.tolist()) for scales in _scales(fit, share))
        return PilotProcess(a, beta, e, delta, c, 0.5, video, question, 0, centres, budgets, bends)

    def cautions(self, design: law.Form) -> Iterator[str]:
        """Where the plan goes beyond what the pilot showed."""
        names = ("budget", "distance")
        if beyond := [f"{name}s" for name in names if self.fit.form.outside(name, design.ranges[name]).any()]:
            yield f"The pilot's law is extrapolated to {wording.listing(beyond)} that it did not run."
        shown = any("distance" in terms for terms in self.fit.structure.effects.values())
        if "beta" in design.terms and not design.distance_is_length and not shown:
            yield "The pilot cannot show how questions differ in forgetting, so widths may be too narrow."


def _check(fit: Fit) -> None:
    """Refuse a pilot whose posterior cannot stand for new answers."""
    if graded(fit.sample.correct):
        raise InputError(f"{fit.config} has graded scores, from which only a lead can be planned (lead=)")
    if "a" in fit.form.absent:
        raise NotEstimableError(f"{fit.config} has no α to plan from: {fit.form.absent['a']}; try lead=")
    if fit.parameters and fit.convergence and fit.convergence.failure:
        raise NotEstimableError(f"{fit.config} cannot be planned from: {fit.convergence.failure}")
    if fit.posterior and fit.posterior.own_model:
        raise InputError(f"{fit.config} was fitted with your own model; plan from a fit without model=")
    if not any("budget" in terms for terms in fit.structure.effects.values()):
        raise InputError(f"{fit.config} has no varying budget slope, so its plan would be too hopeful")


@dataclass(frozen=True)
class PilotProcess(Logit):
    """A pilot's curve and scales. Its scales hold at its own centre, whatever the design's is."""

    centres: tuple[float, ...] = ()  # of log budget, distance and length; NaN where the pilot has none
    budgets: tuple[float, ...] = ()
    bends: tuple[float, ...] = ()  # log-odds to add to the law at `budgets`

    def chances(self, sample: Sample) -> Chances:
        logs, pilot = sample.centred + sample.centres, np.array(self.centres)
        # A term that the design lacks is held at the design's one value, or else at the pilot's centre.
        held = np.where(sample.rows[_AXES].isna().all(), np.nan_to_num(pilot), sample.centres)
        at = np.where(np.isin(_AXIS_TERMS, sample.form.terms), logs, held)
        straight = law.columns(*at.T) @ np.array([self.c, self.a, self.beta, self.e, self.delta])
        offsets = _between(self.budgets, self.bends, sample)
        x, rest = sample.x, _unexplained(offsets, sample.x)
        if rest.std() > 1e-6:  # two budgets have no bend
            x = np.column_stack([x, rest / rest.std()])
        centred = np.where(np.isnan(pilot), sample.centred, logs - pilot)
        return self._matching(sample, x, straight + offsets, centred)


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
    variances[:, [EFFECTS.index("intercept"), EFFECTS.index("budget")]] += _explained(fit, fixed)
    return np.sqrt(variances)


def _explained(fit: Fit, fixed: Array) -> Array:
    """The variance of the intercepts and budget slopes that fixed terms, such as a task's, give questions.

    A new study's interval resamples videos whatever their task, so it counts these differences too.
    Returns (between videos and within them, intercept and slope).
    """
    sample = fit.sample
    b, d, _ = sample.centred.T
    runs = pd.get_dummies(fit.runs.first[sample.places]).to_numpy(float)
    shared = np.column_stack([sample.x, runs, runs * d[:, None]])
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
