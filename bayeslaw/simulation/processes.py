"""Simulated answers whose population law is known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from bayeslaw.core import law
from bayeslaw.core.grouping import codes
from bayeslaw.core.law import TERMS, Array
from bayeslaw.core.pooled import logistic
from bayeslaw.design.sample import Sample, prepare
from bayeslaw.errors import InputError, NotEstimableError
from bayeslaw.reading.results import COLUMNS, Results
from bayeslaw.simulation import designs


@dataclass(frozen=True)
class Logit:
    """The hierarchical model itself, with θ solved so that the population law is the one given.

    Attributes:
        a, beta, e, delta: The population law. Terms that the design cannot identify are ignored.
        c: Its intercept. When None, it is set so that the law gives `accuracy` at the design's centre.
        sd_video, sd_question: Scales of the intercept and the slopes in b, d and b·d.
    """

    a: float = 1.2
    beta: float = -0.5
    e: float = -0.2
    delta: float = -0.1
    c: float | None = None
    accuracy: float = 0.5
    sd_video: tuple[float, float, float, float] = (0.6, 0.4, 0.2, 0.15)
    sd_question: tuple[float, float, float, float] = (1.5, 0.8, 0.4, 0.3)

    def chances(self, sample: Sample) -> "Chances":
        z = law.columns(*sample.centred.T)[:, :4] * sample.form.mask[:4]
        if sample.form.distance_is_length:
            z[:, 2:] = 0
        loadings = np.stack([z * self.sd_video, z * self.sd_question])
        sd = np.sqrt((loadings**2).sum(axis=(0, 2)))
        # The trapezoid rule, whose error is below 1e-6 while nodes are under 1.4 log-odds apart.
        nodes = np.linspace(-6, 6, int(np.clip(9 * sd.max(), 25, 500)))
        spread, weights = sd[:, None] * nodes, np.exp(-(nodes**2) / 2)
        coefficients = np.array([self.c or 0, self.a, self.beta, self.e, self.delta]) * sample.form.mask
        target = law.columns(*(sample.centred + sample.centres).T) @ coefficients
        if self.c is None:
            target += law.logit(self.accuracy) - law.columns(*sample.centres) @ coefficients
        x, weights, theta = sample.x, weights / weights.sum(), np.zeros(sample.x.shape[1])
        for _ in range(50):
            p = law.expit((x @ theta)[:, None] + spread)
            slope = sample.trials * ((p * (1 - p)) @ weights)
            miss = x.T @ (sample.trials * (law.expit(target) - p @ weights))
            information = x.T @ (x * slope[:, None])
            if slope.max() < 1e-9 or np.linalg.cond(information) > 1e13:
                break
            step = np.linalg.solve(information, miss)
            if np.abs(step).max() < 1e-9:
                return _LogitChances(p @ weights, x @ theta, loadings)
            theta += step
        raise NotEstimableError(f"nearly every answer would be the same under {self}")


@dataclass(frozen=True)
class Memory:
    """A process with no logit law inside.

    A question is known without the video, or needs enough frames and is forgotten past some distance.
    Otherwise the model guesses. All three vary by video and by question.

    Attributes:
        known: The share of questions that need no video.
        need: The typical budget needed, in decades above the design's mean log budget.
        horizon: The typical distance at which evidence is lost, in decades above the mean log distance.
        sd_video, sd_question: Spread of being known (a probit), of the need and of the horizon.
    """

    known: float = 0.2
    need: float = 0.0
    horizon: float = 0.8
    guess: float = 0.25
    best: float = 0.97
    sd_video: tuple[float, float, float] = (0.5, 0.3, 0.4)
    sd_question: tuple[float, float, float] = (1.0, 0.6, 0.8)

    def chances(self, sample: Sample) -> "Chances":
        b, d, _ = sample.centred.T
        sds = np.array([self.sd_video, self.sd_question])
        softness = np.array([1e-6, 0.15, 0.3])  # a question is known or it is not
        total = np.sqrt((sds**2).sum(axis=0) + softness**2)
        margins = np.column_stack(
            [np.full(len(b), ndtri(self.known) * total[0]), b - self.need, self.horizon - d]
        )
        return _MemoryChances(self._combine(ndtr(margins / total)), self, margins / softness, sds / softness)

    def _combine(self, gates: Array) -> Array:
        known, seen, kept = gates.T
        return self.guess + (self.best - self.guess) * (known + (1 - known) * seen * kept)


@dataclass(frozen=True, eq=False)
class _LogitChances:
    expected: Array
    logits: Array
    loadings: Array

    def given(self, effects: Array) -> Array:
        return law.expit(self.logits + (self.loadings * effects).sum(axis=(0, 2)))


@dataclass(frozen=True, eq=False)
class _MemoryChances:
    expected: Array
    process: Memory
    margins: Array
    sds: Array

    def given(self, effects: Array) -> Array:
        return self.process._combine(ndtr(self.margins + (effects[..., :3] * self.sds[:, None]).sum(axis=0)))


Process = Logit | Memory
Chances = _LogitChances | _MemoryChances  # each row's chance: `expected`, or `given` unit effects


def validate(process: Process) -> None:
    if not isinstance(process, Logit | Memory):
        raise InputError(f"{process!r} is not a bayeslaw.Logit or a bayeslaw.Memory")
    for field in fields(Logit if isinstance(process, Logit) else Memory):
        value, shape = getattr(process, field.name), np.shape(field.default)  # type: ignore[arg-type]
        numbers = np.asarray(0.0 if value is None and field.name == "c" else value)
        if numbers.dtype.kind not in "fiu" or numbers.shape != shape or not np.isfinite(numbers).all():
            raise InputError(f"{field.name} is {value!r}; it takes {shape[0] if shape else 1} number(s)")
        if field.name in ("accuracy", "known", "guess", "best") and not 0 <= value <= 1:
            raise InputError(f"{field.name} is {value!r}; it takes a share between 0 and 1")
        if field.name == "accuracy" and value in (0, 1):
            raise InputError(f"accuracy is {value!r}; α cannot be measured when every answer is the same")


@dataclass(frozen=True)
class NearCopy:
    """A rerun of an earlier configuration, with the same video and question effects.

    A share `changed` of the questions is answered anew, by `process` if given; the rest keep their answers.
    """

    of: str
    changed: float = 0.1
    process: Process | None = None


class Simulator:
    """Processes laid over a design. Making one solves for the truth; drawing answers is then quick."""

    def __init__(
        self, design: pd.DataFrame, configs: Mapping[str, Process | NearCopy], terms: Sequence[str] = TERMS
    ) -> None:
        rows = design.sort_values(["video", "question", "distance", "tier", "budget"], ignore_index=True)
        self.rows = rows.assign(config="", model="", strategy="", correct=rows["trials"] / 2, invalid=0)
        self.configs = dict(configs)
        # Processes act on every row, and the truth is the law of those that the estimators keep.
        self.sample = prepare(self.rows.assign(row=np.arange(len(rows))), terms)
        whole = prepare(self.rows.assign(video="", question=""), paper_range=False)
        self.chances: dict[str, Chances] = {}
        self.expected: dict[str, Array] = {}
        for name, given in self.configs.items():
            if (process := given.process if isinstance(given, NearCopy) else given) is not None:
                validate(process)
            if isinstance(given, NearCopy):
                if not 0 <= given.changed <= 1:
                    raise InputError(f"changed is {given.changed!r}; it takes a share between 0 and 1")
                if given.of not in self.chances:
                    raise InputError(f"{name} copies {given.of!r}, which must come before it")
                own = given.process.chances(whole) if given.process else self.chances[given.of]
                expected = given.changed * own.expected + (1 - given.changed) * self.expected[given.of]
            else:
                own = given.chances(whole)
                expected = own.expected
            self.chances[name], self.expected[name] = own, expected

    def limit(self, config: str) -> Sample:
        """The fitted rows with a million times their expected answers: what endless videos would show."""
        rows = self.sample.rows
        trials = rows["trials"] * 10**6
        return replace(
            self.sample, rows=rows.assign(trials=trials, correct=trials * self.expected[config][rows["row"]])
        )

    def truth(self, config: str) -> Array:
        """The population law's five coefficients."""
        limit = self.limit(config)
        coefficients = logistic(limit.x, limit.correct, limit.trials)
        return np.full(len(TERMS), np.nan) if coefficients is None else coefficients @ limit.to_law

    def answers(self, rng: np.random.Generator, shared: float = 0.5) -> dict[str, pd.DataFrame]:
        """Each configuration's rows. `shared` is the correlation of their video and question effects."""
        groups = [codes(self.rows, "video"), codes(self.rows, "video", "question")]

        def effects() -> Array:
            return np.stack([rng.normal(size=(group.max() + 1, 4))[group] for group in groups])

        common, correct = effects(), {}
        own: dict[str, Array] = {}
        for name, given in self.configs.items():
            fresh = np.sqrt(shared) * common + np.sqrt(1 - shared) * effects()
            own[name] = own[given.of] if isinstance(given, NearCopy) else fresh
            p = self.chances[name].given(own[name])
            correct[name] = rng.binomial(self.rows["trials"], p)
            if isinstance(given, NearCopy):
                anew = (rng.random(groups[1].max() + 1) < given.changed)[groups[1]]
                correct[name] = np.where(anew, correct[name], correct[given.of])
        tables = {}
        for name, values in correct.items():
            model, _, strategy = name.partition("/")
            named = self.rows.assign(config=name, model=model, strategy=strategy, correct=values)
            tables[name] = named[list(COLUMNS)].astype(COLUMNS)
        return tables


@dataclass(frozen=True, eq=False)
class Simulation:
    """Simulated `results`, and the `truth`: each configuration's population c, a, β, e and δ."""

    results: Results
    truth: pd.DataFrame


def simulate(
    configs: Mapping[str, Process | NearCopy] | None = None,
    design: str | Path | pd.DataFrame | Results = "river",
    *,
    budgets: Sequence[float] | None = None,
    seed: int = 0,
    shared: float = 0.5,
) -> Simulation:
    """Simulate answers.

    Args:
        configs: Each configuration's process: `Logit`, `Memory` or `NearCopy`.
        design: "river", "mlvu" or "lvomnibench"; a file of annotations; or a table, or results, whose
            questions and budgets are reused.
        budgets: Ask every item at these budgets instead.
        shared: The correlation of video and question effects between configurations.
    """
    rows = designs.load(design.table if isinstance(design, Results) else design, budgets)
    simulator = Simulator(rows, configs or {"simulated": Logit()})
    tables = simulator.answers(np.random.default_rng(seed), shared)
    table = pd.concat([tables[name] for name in sorted(tables)], ignore_index=True)
    truth = pd.DataFrame([simulator.truth(name) for name in tables], index=list(tables), columns=TERMS)
    return Simulation(Results(table, simulated=True), truth)
