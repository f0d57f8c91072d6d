"""Laying processes over a design, and drawing answers from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayeslaw.core import arguments
from bayeslaw.core.grouping import codes
from bayeslaw.core.law import TERMS, Array
from bayeslaw.core.pooled import logistic
from bayeslaw.core.settings import Settings
from bayeslaw.design.sample import prepare
from bayeslaw.errors import InputError
from bayeslaw.reading.results import COLUMNS, Results
from bayeslaw.simulation import designs
from bayeslaw.simulation.processes import Chances, Logit, NearCopy, Process, checked


class Simulator:
    """Processes laid over a design. Making one solves for their chances; drawing answers is then quick."""

    def __init__(self, design: pd.DataFrame, configs: Mapping[str, Process | NearCopy]) -> None:
        rows = design.sort_values(["video", "question", "distance", "tier", "budget"], ignore_index=True)
        self.rows = rows.assign(config="", model="", strategy="", correct=rows["trials"] / 2, invalid=0)
        self.configs = dict(configs)
        self._video, self._question = codes(rows, "video"), codes(rows, "video", "question")
        whole = prepare(self.rows.assign(video="", question=""), paper_range=False)
        self.chances: dict[str, Chances] = {}
        self.expected: dict[str, Array] = {}
        for name, given in self.configs.items():
            if not isinstance(given, NearCopy):
                self.chances[name] = checked(given).chances(whole)
                self.expected[name] = self.chances[name].expected
                continue
            changed = arguments.number(given.changed, "changed", 0, 1)
            if given.of not in self.chances:
                raise InputError(f"{name} copies {given.of!r}, which must come before it")
            anew = self.chances[given.of] if given.process is None else checked(given.process).chances(whole)
            self.chances[name] = anew
            self.expected[name] = changed * anew.expected + (1 - changed) * self.expected[given.of]

    def effects(self, rng: np.random.Generator) -> Array:
        """Fresh unit effects for `Chances.given`: (video and question, rows, effects)."""
        groups = (self._video, self._question)
        return np.stack([rng.normal(size=(group.max() + 1, 4)).take(group, axis=0) for group in groups])

    def answers(self, rng: np.random.Generator, shared: float = 0.5) -> dict[str, pd.DataFrame]:
        """Each configuration's rows. `shared` is the correlation of their video and question effects."""
        common, tables = self.effects(rng), dict[str, pd.DataFrame]()
        effects: dict[str, Array] = {}
        for name, given in self.configs.items():
            fresh = np.sqrt(shared) * common + np.sqrt(1 - shared) * self.effects(rng)
            effects[name] = effects[given.of] if isinstance(given, NearCopy) else fresh
            correct = rng.binomial(self.rows["trials"], self.chances[name].given(effects[name]))
            if isinstance(given, NearCopy):
                anew = (rng.random(self._question.max() + 1) < given.changed)[self._question]
                correct = np.where(anew, correct, tables[given.of]["correct"])
            model, _, strategy = name.partition("/")
            named = self.rows.assign(config=name, model=model, strategy=strategy, correct=correct)
            tables[name] = named[list(COLUMNS)].astype(COLUMNS)
        return tables


@dataclass(frozen=True, eq=False)
class Simulation:
    """Simulated `results`, and the `truth`: each configuration's population c, a, β, e and δ."""

    results: Results
    truth: pd.DataFrame


def simulate(
    configs: Mapping[str, Process | NearCopy] | None = None,
    design: designs.Design = "river",
    *,
    budgets: Sequence[float] | None = None,
    seed: int = 0,
    shared: float = 0.5,
) -> Simulation:
    """Simulate answers whose population law is known.

    Args:
        configs: Each configuration's name and process: `Logit`, `Memory` or `NearCopy`. The default is one
            `Logit()`.
        design: "river", "mlvu" or "lvomnibench"; a file of annotations; or a table, or results, whose
            questions and budgets are reused.
        budgets: Ask every item at these budgets instead.
        seed: The same seed gives the same answers.
        shared: The correlation of video and question effects between configurations, from 0 to 1.

    Returns:
        `results`, for `fit`, and `truth`, a table of each configuration's c, a, β, e and δ.

    Example:
        >>> simulation = bl.simulate({"A": bl.Logit(a=1.0), "B": bl.Memory()}, "mlvu", seed=1)
        >>> simulation.results.configs
        ['A', 'B']
        >>> simulation.truth.loc["A", "a"].round(2).item()
        1.0
    """
    configs = {"simulated": Logit()} if configs is None else configs
    if not isinstance(configs, Mapping) or not configs or not all(isinstance(k, str) and k for k in configs):
        raise InputError('configs takes names with their processes, such as {"A": bayeslaw.Logit()}')
    arguments.number(shared, "shared", 0, 1)
    simulator = Simulator(designs.load(design, budgets), configs)
    # The seed's own stream, which no named stream shares: users' scripts rely on the answers that it gives.
    tables = simulator.answers(np.random.default_rng(Settings(seed=seed).seed), shared)
    table = pd.concat([tables[name] for name in sorted(tables)], ignore_index=True)
    # Processes act on every row, and the truth is the law of those that the estimators keep.
    sample, truth = prepare(simulator.rows), pd.DataFrame(np.nan, list(configs), TERMS)
    for name, expected in simulator.expected.items():
        if (fitted := logistic(sample.x, sample.trials * expected[sample.places], sample.trials)) is not None:
            truth.loc[name] = fitted @ sample.to_law
    return Simulation(Results(table, simulated=True), truth)
