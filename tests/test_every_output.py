"""Every question, table and figure, through the options that cut across them."""

import inspect

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import bayeslaw as bl
from bayeslaw.core.check import Check
from bayeslaw.simulation import designs

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:Glyph .* missing from font")]

PLAIN, ODD = (
    ("Net-2B/x", "Net-8B/x", "Net-2B/y"),
    ("$a_1$ [x]. <b>-2B/x", "=b; c-8B/x", "$a_1$ [x]. <b>-2B/y"),
)
CAUTION = "a made-up check warns"


def made(shape):
    names = ODD if shape == "odd names" else PLAIN
    truths = dict(zip(names, [bl.Logit(a=2), bl.Logit(a=1, accuracy=0.55), bl.Logit(a=1.4)], strict=True))
    table = bl.simulate(truths, designs.river(24), budgets=(8, 16, 32, 64)).results.table
    table = table[["config", "video", "question", "budget", "distance", "length", "correct"]]
    video = pd.factorize(table["video"])[0]
    table = table.rename(columns={"config": "model", "budget": "frames"}).assign(
        task=np.array(["count", "order"])[video % 2]
    )
    if shape == "benchmarks":
        table["benchmark"] = np.array(["mean", "other [x]"])[video // 12]
    if shape == "no distance":
        table = table.groupby(["model", "video", "question", "frames", "task"], as_index=False)[
            "correct"
        ].first()
    if shape == "no ids":
        cells = table.assign(distance=np.where(table["distance"] > 100, 1000, 30), trials=1)
        table = cells.groupby(["model", "task", "frames", "distance"], as_index=False)[
            ["correct", "trials"]
        ].sum()
    if shape == "holes":
        table = table.sample(frac=0.8, random_state=0)
    if shape == "scores":
        table["correct"] = 0.2 + 0.7 * table["correct"]
    table[["model", "strategy"]] = table["model"].str.split("/", expand=True)
    options = {"by": "task"} if shape == "fitted by task" else {}
    if shape in ("plain", "scores"):
        return bl.fit(table, draws=60, chains=2, progress=False), names
    return bl.wls(table, **options), names


@pytest.fixture(
    scope="module",
    params=["plain", "benchmarks", "fitted by task", "no ids", "no distance", "odd names", "holes", "scores"],
)
def case(request):
    study, names = made(request.param)
    everything = ("alpha", "c", "a", "beta", "e", "delta", "accuracy", "curve")
    for fit in study.fits.values():
        fit.checks["made up"] = Check("made up", "warn", "Made up.", pd.DataFrame(), everything, CAUTION)
    return study, names, request.param


QUESTIONS = {
    "accuracy": lambda a, b: {},
    "accuracy, law": lambda a, b: {"source": "law"},
    "gain": lambda a, b: {},
    "best": lambda a, b: {},
    "budget_for": lambda a, b: {"target": 0.5},
    "match": lambda a, b: {"a": a, "b": b},
    "match, law": lambda a, b: {"a": a, "b": b, "source": "law"},
    "saving": lambda a, b: {"a": a, "b": b},
    "crossing": lambda a, b: {"a": a, "b": b},
    "compare": lambda a, b: {"a": a, "b": b},
    "compare, accuracy": lambda a, b: {"a": a, "b": b, "frames": 16},
    "pairs": lambda a, b: {"simultaneous": True},
    "pairs, accuracy": lambda a, b: {"frames": 16, "simultaneous": True},
    "strategies": lambda a, b: {"model": a.removesuffix("/x")},
    "ranks": lambda a, b: {},
    "ranks, accuracy": lambda a, b: {"frames": 16},
    "leaderboard": lambda a, b: {"frames": 16, "baseline": b},
    "family": lambda a, b: {"members": {a: 2, b: 8}},
    "summary": lambda a, b: {},
    "subgroups": lambda a, b: {"column": "task"},
    "robustness": lambda a, b: {"a": a, "b": b, "priors": False},
}


def test_no_question_is_left_out():
    asked = {name for name, value in vars(bl.Study).items() if hasattr(value, "__wrapped__")}
    assert asked == {name.partition(",")[0] for name in QUESTIONS}


@pytest.mark.parametrize("by", [None, "task"])
@pytest.mark.parametrize("name", QUESTIONS)
def test_questions(case, name, by):
    study, (a, b, _), shape = case
    ask, options = getattr(study, name.partition(",")[0]), QUESTIONS[name](a, b) | {"by": by}
    table, trusted = ask(**options), ask(**options, method="trusted")
    assert table["method"].iloc[0] == trusted["method"].iloc[0]
    assert trusted["estimate"].notna().any() or name == "saving"
    assert (table["note"][table["lower"].isna()] != "").all()
    assert table["note"][table["estimate"].notna()].str.contains(CAUTION).all()
    assert ("task" in table) == (by is not None or shape == "fitted by task" or name == "subgroups")
    if shape == "benchmarks":
        assert set(table["benchmark"]) == {"mean", "other [x]", "mean of all"}
    if name != "summary":
        assert table["sentence"].notna().all()
        assert not table["sentence"].str.contains(r"\bnan\b").any()
        assert table["sentence"][table["estimate"].notna()].str.contains(CAUTION).all()
        assert table["sentence"].str.contains(a, regex=False).any()
        assert shape != "scores" or not table["sentence"].str.contains("same accuracy").any()


def test_draws(case):
    study = case[0]
    assert study.draws(method="trusted")["alpha"].notnull().any("draw").all()
    assert study.draws(frames=16, method="trusted")["accuracy"].sizes == {
        "config": len(study),
        "chain": 1,
        "draw": 4000,
    }


def arguments(function, a, b):
    """What a table or figure cannot do without, and "trusted" where it takes a method."""
    given = {
        "a": a,
        "b": b,
        "baseline": b,
        "configs": [a],
        "column": "task",
        "members": {a: 2, b: 8},
        "config": a,
    }
    parameters = list(inspect.signature(function).parameters.values())[1:]
    needed = {p.name: given[p.name] for p in parameters if p.default is p.empty}
    return needed | {p.name: "trusted" for p in parameters if p.name == "method"}


@pytest.mark.parametrize("name", [name for name in bl.tables.__all__ if name != "Table"])
def test_tables(case, name):
    study, (a, b, _), _ = case
    make = getattr(bl.tables, name)
    table = make(study, **arguments(make, a, b))
    text = repr(table)
    assert table.rows and "nan" not in text.split()
    assert "<b>-" not in table._repr_html_() and "$a_1$" not in table.to_latex() + table.to_markdown()
    assert CAUTION in " ".join(table.notes) or name in ("ablations", "checks", "cross_validation", "data")


# What a figure may say that it cannot be drawn for.
NEEDS = {
    "distance": ("no distance",),
    "sampler": ("benchmarks", "fitted by task", "no ids", "no distance", "odd names", "holes", "scores"),
}


@pytest.mark.parametrize("name", [name for name in bl.plots.__all__ if name != "coverage"])
def test_figures(case, name):
    study, (a, b, _), shape = case
    draw, figure = getattr(bl.plots, name), Figure()
    try:
        draw(study, **arguments(draw, a, b), ax=figure)
    except bl.NotEstimableError:
        assert shape in NEEDS["sampler" if name == "predictive" else "distance"]
        return
    figure.draw_without_rendering()
    assert any(axes.has_data() for axes in figure.axes)


def test_the_report_and_the_printout(case, tmp_path):
    study, (a, b, _), _ = case
    page = study.report(tmp_path / "report.html", baseline=b).read_text()
    assert CAUTION in page and "<b>-" not in page
    assert a in repr(study) and "nan" not in repr(study).split()
