from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest

import bayeslaw as bl
from bayeslaw.simulation import designs

NAMES = ["Qwen_2.5 <b>&$", "=x", "_$a^{b$ 模型|[é]%#~\\ <script>alert(1)</script> " + "long" * 20]
BUDGETS = [0.01, 0.05, 0.1, 0.3, 0.75, 1.0]


def answers(names, budgets=BUDGETS, videos=14):
    processes = {f"m{k:02}": bl.Logit(a=2.4 - 1.8 * (k % 3) / 2) for k in range(len(names))}
    table = bl.simulate(processes, designs.river(videos), budgets=budgets).results.table
    table["model"] = table["config"].map(dict(zip(processes, names, strict=True)))
    return table.drop(columns=["config", "strategy", "unit", "invalid"])


def _many():
    table = answers([f"Qwen3-VL-{2 ** (k // 2)}B/{'random' if k % 2 else 'uniform'}" for k in range(8)])
    table[["model", "strategy"]] = table["model"].str.split("/", expand=True)
    return table


def _no_ids():
    cells = answers(["A", "B"]).groupby(["model", "budget", "tier"], as_index=False)
    return cells.agg({"distance": "mean", "correct": "sum", "trials": "sum"})


def _disjoint():
    """B has other videos, C other budgets, and D another unit."""
    table = answers(["A", "B"])
    table["video"] += np.where(table["model"] == "B", "b", "")
    frames = answers(["D"], [8, 16, 32]).rename(columns={"budget": "frames"})
    return bl.read(table, answers(["C"], [0.2, 0.4, 0.6]), frames)


def _by_task():
    table = answers(["A", "B"])
    return table.assign(task=np.where(pd.factorize(table["question"])[0] % 2, "count", "order"))


def hump(accuracies, videos=400, seed=0):
    """Simulated answers of models with these accuracies by frames. A question keeps its difficulty."""
    random = np.random.default_rng(seed)
    difficulty = random.random(videos)
    questions = pd.DataFrame({"video": [f"v{k}" for k in range(videos)], "question": "q"})
    return pd.concat(
        questions.assign(model=model, frames=frames, correct=(difficulty < accuracy).astype(int))
        for model, curve in accuracies.items()
        for frames, accuracy in curve.items()
    )


CURVES = {"peaked": {8: 0.6, 16: 0.7, 32: 0.8, 64: 0.7}, "slow": {8: 0.4, 16: 0.5, 32: 0.6, 64: 0.7}}


def _benchmarks():
    flat = {name: dict(zip(curve, (0.5, 0.52, 0.54, 0.56), strict=True)) for name, curve in CURVES.items()}
    return pd.concat([hump(CURVES).assign(benchmark="one"), hump(flat, seed=1).assign(benchmark="two")])


def _holes():
    """At 16 frames "lucky" answered only the questions that most runs get right."""
    table = hump({"good": {8: 0.6, 16: 0.7}, "lucky": {8: 0.45, 16: 0.5}})
    easy = table.groupby("video")["correct"].transform("mean") > 0
    return table[easy | (table["model"] == "good") | (table["frames"] == 8)]


_TABLES = {
    "holes": _holes,
    "hump": lambda: hump(CURVES),
    "blind": lambda: hump({name: {0: 0.3, **curve} for name, curve in CURVES.items()}),
    "tokens": lambda: bl.read(
        hump(CURVES).eval("tokens = frames * 196").drop(columns="frames"), unit="tokens"
    ),
    "benchmarks": _benchmarks,
    "one": lambda: answers(["A"]),
    "many": _many,
    "not estimable": lambda: answers(["A"]).assign(correct=0),
    "one budget": lambda: answers(["A", "B"], [0.5]),
    "no distances": lambda: (
        answers(["A", "B"]).query("tier == tier.iloc[0]").drop(columns=["distance", "length", "tier"])
    ),
    "disjoint": _disjoint,
    "by task": _by_task,
    "no ids": _no_ids,
}


@cache
def _shaped(shape):
    return bl.wls(_TABLES[shape](), by="task" if shape == "by task" else None)


@pytest.fixture(scope="session")
def shaped():
    """Gives the paper's estimator on a table of some awkward shape."""
    return _shaped


@pytest.fixture(scope="session")
def names():
    return NAMES


@pytest.fixture(scope="session")
def study():
    """A simulated hierarchical study with hostile names. "silent" is never right, so not estimable."""
    table = answers([*NAMES, "silent"])
    table.loc[table["model"] == "silent", "correct"] = 0
    return bl.fit(replace(bl.read(table), simulated=True), draws=200, chains=2, progress=False)


@pytest.fixture(scope="session")
def report(study, tmp_path_factory):
    return study.report(tmp_path_factory.mktemp("report") / "report.html")
