"""The process that a plan assumes: a pilot's, or one that is stated."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from bayeslaw.core import law, wording
from bayeslaw.core.law import Array
from bayeslaw.core.spec import EFFECTS
from bayeslaw.design.sample import Sample
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.fits.fit import Fit
from bayeslaw.simulation.logit import Logit, LogitChances
from bayeslaw.simulation.memory import Memory
from bayeslaw.simulation.processes import Process, validate
from bayeslaw.study import Study


def pilot_fit(pilot: Study | str | Path, config: str | None) -> tuple[Fit, bool]:
    """The pilot's configuration, and whether its answers are simulated."""
    if isinstance(pilot, str | Path):
        from bayeslaw.storage.study_file import load

        pilot = load(pilot)
    if not isinstance(pilot, Study):
        raise InputError(f"pilot is a {type(pilot).__name__}; it takes what bayeslaw.fit gives, or its file")
    if config is None and len(pilot) > 1:
        raise InputError(f"name the pilot's configuration (config=, --config): {', '.join(pilot)}")
    fit = pilot[pilot.configs[0] if config is None else config]
    if "a" in fit.form.absent:
        raise NotEstimableError(f"{fit.config} has no α to plan from: {fit.form.absent['a']}")
    if fit.idata and fit.convergence and fit.convergence.failure:
        raise NotEstimableError(f"{fit.config} cannot be planned from: {fit.convergence.failure}")
    if not any("budget" in terms for terms in fit.structure.effects.values()):
        raise InputError(f"{fit.config} has no varying budget slope, so its plan would be too hopeful")
    return fit, pilot.results.simulated


@dataclass(frozen=True, eq=False)
class _Recentred(Sample):
    middle: tuple[float, ...] = ()

    @property
    def centres(self) -> Array:
        return np.array(self.middle)


@dataclass(frozen=True)
class Piloted(Logit):
    """A pilot's population law and scales. Its scales hold at its own centre, whatever the design's is."""

    centres: tuple[float, ...] = ()  # of log budget, distance and length; NaN where the pilot has none

    @classmethod
    def of(cls, fit: Fit, draw: int | None = None) -> "Piloted":
        """The posterior's average, or one of its draws."""
        posterior, scales = fit.idata["posterior"].to_dataset(), {}
        taken = slice(None) if draw is None else slice(draw, draw + 1)
        for level in ("video", "question"):
            by_term = {}
            if terms := fit.structure.effects.get(level):
                sds = posterior[f"sd_{level}"].to_numpy().reshape(-1, len(terms))[taken]
                # The root mean square, since α's variance grows with a scale's square.
                by_term = dict(zip(terms, np.sqrt((sds**2).mean(axis=0)).tolist(), strict=True))
            scales[level] = tuple(by_term.get(term, 0.0) for term in EFFECTS)
        c, a, beta, e, delta = fit.laws["hierarchical"].values[taken].mean(axis=0).tolist()
        centres = np.where(fit.form.mask[[1, 2, 4]], fit.sample.centres, np.nan)
        return cls(a, beta, e, delta, c, 0.5, scales["video"], scales["question"], tuple(centres))  # type: ignore[arg-type]

    def chances(self, sample: Sample) -> LogitChances:
        pilot, varies = np.array(self.centres), sample.form.mask[[1, 2, 4]]
        middle = np.where(varies & ~np.isnan(pilot), pilot, sample.centres)
        # A term that the design lacks is held at the design's one value, or else at the pilot's centre.
        unknown = sample.rows[["budget", "distance", "length"]].isna().all().to_numpy()
        at = 10 ** np.where(unknown, pilot, middle)
        coefficients = np.array([self.c, self.a, self.beta, self.e, self.delta])
        local = Logit(
            self.a if "e" in sample.form.terms else float(law.alpha(coefficients, at[1])),
            self.beta,
            self.e,
            self.delta,
            accuracy=float(law.accuracy(coefficients, *at)),
            sd_video=self.sd_video,
            sd_question=self.sd_question,
        )
        return local.chances(_Recentred(sample.rows, sample.form, middle=tuple(middle)))


def stated(process: Process | None) -> tuple[Process, str]:
    """The process, checked, and a sentence that names it."""
    if process is None:
        return (
            Logit(),
            f"no pilot, so the default assumptions, which may not fit your model: {_named(Logit())}",
        )
    if not isinstance(process, Logit | Memory):
        raise InputError(f"assume is {process!r}; it takes a bayeslaw.Logit or a bayeslaw.Memory")
    validate(process)
    return process, f"as stated: {_named(process)}"


def parse(kind: str, settings: Sequence[str]) -> Process:
    """A process from its name and texts such as "accuracy=0.4"."""
    maker: Any = {"logit": Logit, "memory": Memory}[kind]
    known, values = [field.name for field in fields(maker)], {}
    for text in settings:
        name, _, given = text.partition("=")
        try:
            numbers = tuple(map(float, given.split(",")))
        except ValueError:
            numbers = ()
        if name not in known or not numbers:
            raise InputError(f"{text!r} is not NAME=NUMBER with a name from: {', '.join(known)}")
        values[name] = numbers if len(numbers) > 1 else numbers[0]
    return maker(**values)


def _named(process: Process) -> str:
    values = [(field.name, getattr(process, field.name)) for field in fields(process)]
    return f"{type(process).__name__}({', '.join(f'{k}={v}' for k, v in values if v is not None)})"


def describe_pilot(fit: Fit, simulated: bool) -> str:
    budgets = wording.budgets(fit.sample.rows["budget"], fit.form.unit)
    return (
        f"like those of the {'simulated ' * simulated}pilot {fit.config} "
        f"({wording.questions(fit.sample.rows)} at {budgets})"
    )


def pilot_cautions(fit: Fit, design: law.Form) -> list[str]:
    """Where the plan goes beyond what the pilot showed."""
    beyond = [
        f"{name}s"
        for name in ("budget", "distance")
        if fit.form.outside(name, np.array(design.ranges[name])).any()
    ]
    found = [f"The pilot's law is extrapolated to {wording.listing(beyond)} that it did not run."] * bool(
        beyond
    )
    shown = any("distance" in terms for terms in fit.structure.effects.values())
    if "beta" in design.terms and not design.distance_is_length and not shown:
        found.append("The pilot cannot show how questions differ in forgetting, so widths may be too narrow.")
    return found
