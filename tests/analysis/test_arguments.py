"""No argument is ignored or misapplied."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import bayeslaw as bl

RISING = {8: -1.0, 16: -0.4, 32: 0.2, 64: 0.6}


@pytest.fixture(scope="module")
def table(sweep):
    names = ["Net3-2B/a", "Net3-2B/b", "Net3-8B/a", "Net3.5-4B/a"]
    runs = [
        sweep(RISING, name, seed=k, shift=lambda rows: 2 - 0.4 * np.log(rows["length"]))
        for k, name in enumerate(names)
    ]
    table = pd.concat(runs, ignore_index=True).assign(
        source=lambda rows: np.where(rows["video"] % 2, "web", "film")
    )
    table[["model", "strategy"]] = table["model"].str.split("/", expand=True)
    return table


@pytest.fixture(scope="module")
def study(table):
    return bl.wls(table)


A, B = "Net3-2B/a", "Net3-8B/a"


@pytest.mark.parametrize("source", ["curve", "law"])
def test_a_length_is_the_distance_where_it_stands_in_for_it(study, source):
    by_length, by_distance = (
        study.budget_for(0.5, A, source=source, **{name: [50, 400]}) for name in ("length", "distance")
    )
    np.testing.assert_allclose(by_length["estimate"], by_distance["estimate"])
    assert by_length["estimate"].iloc[0] < by_length["estimate"].iloc[-1]


def test_a_list_gives_an_answer_for_each(study):
    assert study.ranks([200, 900])["distance"].unique().tolist() == [200, 900]
    assert study.family("Net3", [200, 900])["distance"].unique().tolist() == [200, 900]
    assert study.accuracy(A, frames=16, length=[50, 900])["length"].unique().tolist() == [50, 900]
    assert study.match(A, B, frames=[16, 32])["budget_b"].unique().tolist() == [16, 32]


def test_a_subgroup_column_keeps_clear_of_the_results_own(study):
    found = study.compare(A, B, frames=16, by="source")
    assert set(found["source"]) == {"answers"}
    assert set(found["by_source"]) == {"film", "web"}


def test_a_family_is_a_whole_name(study):
    assert set(study.family("net3")["config"]) == {A, "Net3-2B/b", B, "trend"}


def test_strategies_and_ranks_stay_within_subgroups(table):
    study = bl.wls(table, by="source")
    assert set(zip(*study.strategies("Net3-2B")[["a", "b"]].T.values, strict=True)) == {
        (f"Net3-2B/a [{value}]", f"Net3-2B/b [{value}]") for value in ("film", "web")
    }
    np.testing.assert_allclose(study.ranks().groupby("source")["rank_1"].sum(), 1)


def test_a_level_prints_as_it_was_given(study):
    assert "99.5% interval" in study.compare(A, B, level=0.995)["sentence"].iloc[-1]


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        (lambda s: s.compare(A, B, of="nonsense", frames=16), "of is 'nonsense'"),
        (lambda s: s.compare(A, B, of="e", frames=16), "takes no of="),
        (lambda s: s.compare(A, B, frames=16, adjust="source"), "takes no of=, adjust="),
        (lambda s: s.compare(A, B, length=100), "comparison of accuracy"),
        (lambda s: s.compare(A, B, frames=16, rope=2), "0.01 for one point"),
        (lambda s: s.compare(A, B, frames=[8, 16, 32]), "one for each side"),
        (lambda s: s.accuracy(budget=1), "give frames="),
        (lambda s: s.accuracy(budget=16, frames=16), "not both"),
        (lambda s: s.accuracy(distance=100, length=200), "not both"),
        (lambda s: s.accuracy(source="line"), "curve, law"),
        (lambda s: s.accuracy(source="law", method="hierarchical"), "wls-video, trusted"),
        (lambda s: s.accuracy(method="guess"), "clustered"),
        (lambda s: s.leaderboard(frames=[8, 16]), "one positive number"),
        (lambda s: s.ranks(frames=16, of="e"), "takes no of="),
        (lambda s: s.accuracy(level=95), "such as 0.95"),
        (lambda s: s.accuracy(config=3), "a name or a list"),
        (lambda s: s.gain(frames=16), "two budgets"),
        (lambda s: s.budget_for(65), "such as 0.6"),
        (lambda s: s.best(within=1), "one point"),
        (lambda s: s.summary(adjust="task"), "those here are: source"),
        (lambda s: s.summary(floor=25), "such as 0.25"),
        (lambda s: s.summary(per="triple"), "tenfold, doubling"),
        (lambda s: s.subgroups("video"), "describes questions"),
        (lambda s: s.paper([100, 200]), "one positive number"),
        (lambda s: s.family([A, B]), "name: size"),
        (lambda s: s.compare_specs(7), "spec is 7"),
    ],
)
def test_a_wrong_argument_is_refused_with_its_cause(study, question, cause):
    with pytest.raises(bl.InputError, match=cause):
        question(study)


def test_a_distance_is_refused_where_the_table_has_none(table):
    with pytest.raises(bl.InputError, match="no distances or lengths"):
        bl.wls(table.drop(columns="length")).accuracy(distance=100)


def test_a_specification_can_be_a_path(small_study):
    found = small_study.compare_specs(bl.Spec.shipped()["intercepts"], "A", folds=2)
    assert sorted(found["spec"]) == ["default", "intercepts"]


def test_strategies_can_be_part_of_the_models_name(table):
    joined = table.assign(model=table["model"] + "/" + table["strategy"]).drop(columns="strategy")
    assert set(bl.wls(joined).strategies("Net3-2B")["b"]) == {"Net3-2B/b"}


def test_specifications_are_not_ranked_in_place_of_ones_own_model(small_study):
    with pytest.raises(bl.NotEstimableError, match="a model of your own"):
        replace(small_study, own_model=True).compare_specs("intercepts")
