"""Designs that real sweeps have and tidy examples lack, against plain pandas."""

import numpy as np
import pandas as pd
import pytest

import bayeslaw as bl

RISES = {8: -0.8, 16: 0, 32: 0.5, 64: 0.7}


@pytest.fixture(scope="module")
def two(sweep):
    return pd.concat([sweep(RISES, "A", 30), sweep(RISES, "B", 30, seed=1)], ignore_index=True)


def means(table, *keys):
    return table.groupby(list(keys))["correct"].mean()


@pytest.mark.parametrize("ids", [(1, 2, 3, 4), (400, 300, 200, 100), (100, 200, 300, 400), range(2501, 2505)])
def test_settings_that_are_ids_name_the_runs_and_do_not_place_them(two, ids):
    table = two.query("model == 'A'")
    rows = bl.wls(table.assign(setting=table["frames"].map(dict(zip(RISES, ids, strict=True))))).accuracy()
    assert rows["budget"].tolist() == list(RISES)
    np.testing.assert_allclose(rows["estimate"], means(table, "frames"))


def test_an_id_that_equals_a_budget_by_chance_is_no_cap(sweep):
    table = sweep({1: 0.5, 0.5: 0, 0.25: -0.5}, videos=20).rename(columns={"frames": "budget"})
    study = bl.wls(bl.read(table.assign(setting=table["budget"].map({1: 1, 0.5: 2, 0.25: 3})), unit="keep"))
    assert study.accuracy()["budget"].tolist() == [0.25, 0.5, 1]


def test_logged_tokens_show_the_runs_where_the_top_one_stopped_early(two):
    table = two.query("model == 'A' and (frames < 64 or video < 5)")
    logged = table.assign(tokens=256 * table["frames"] + 3 * table["question"]).drop(columns="frames")
    rows = bl.wls(bl.read(logged, unit="tokens")).accuracy()
    np.testing.assert_allclose(rows["observed"], means(table, "frames"))


@pytest.fixture(scope="module")
def benchmarks(two, sweep):
    other = pd.concat([sweep(RISES, model, 30, seed) for seed, model in enumerate("AB", 2)])
    parts = [two.assign(benchmark="p"), other.assign(benchmark="q")]
    return pd.concat([*parts, two.query("frames == 16").assign(benchmark="once")])


def test_the_mean_gain_between_stated_budgets_is_over_the_benchmarks_that_have_one(benchmarks):
    mean = bl.wls(benchmarks).gain("A", frames=(16, 32)).iloc[-1]
    plain = means(benchmarks.query("model == 'A' and benchmark != 'once'"), "frames")
    assert (mean["benchmark"], mean["from"], mean["to"]) == ("mean", 16, 32)
    assert mean["estimate"] == pytest.approx(100 * (plain[32] - plain[16]))
    assert "leaves out once" in mean["note"]


def test_a_mean_says_which_benchmark_holds_it_back(benchmarks):
    study = bl.wls(benchmarks)
    assert "benchmarks have only 16 frames in common" in study.best("A")["sentence"].iloc[-1]
    assert study.crossing("A", "B")["note"].iloc[-1] == "there is no estimate on once"


def test_a_mean_says_which_benchmark_has_no_interval(two):
    table = two.query("model == 'A'").drop(columns="length")
    study = bl.wls(pd.concat([table.assign(benchmark="p"), table.query("frames > 8").assign(benchmark="q")]))
    rows = study.summary(method="wls-cell").query("quantity == 'a'")
    assert rows["lower"].notna().tolist() == [True, False, False]
    assert rows["note"].iloc[-1].startswith("there is no interval on q")


def test_a_configuration_in_another_unit_costs_the_others_nothing(two, sweep):
    fractions = sweep({0.1: -1, 0.3: 0, 0.6: 0.3}, "F", 30).rename(columns={"frames": "budget"})
    study, plain = bl.wls([bl.read(two), bl.read(fractions)]), means(two, "frames", "model")[16]
    for table in (study.leaderboard(frames=16), study.ranks(frames=16)):
        rows = table.set_index("config")
        np.testing.assert_allclose(rows["estimate"][["A", "B", "F"]], [*plain, np.nan])
        assert "not frames" in rows["note"]["F"]
    np.testing.assert_allclose(study.pairs(frames=16)["estimate"], [plain["A"] - plain["B"], np.nan, np.nan])
    assert study.draws(budget=0.3)["accuracy"].notnull().all(["chain", "draw"]).values.tolist() == [0, 0, 1]
    assert study.leaderboard()["estimate"].count() == 2
    with pytest.raises(bl.NotEstimableError, match="different units"):
        study.compare("A", "F", frames=16)


def test_the_default_budget_of_a_leaderboard_serves_those_on_it(two, sweep):
    cost = two["frames"] * two["model"].map({"A": 0.1, "B": 0.07})
    assert bl.wls(bl.read(two.assign(latency=cost), unit="latency")).leaderboard()["estimate"].count() == 2
    study = bl.wls(pd.concat([two, sweep({2: 0, 4: 0}, "small", 30)]))
    assert study.leaderboard(configs=["small"]).dropna(subset="estimate")["budget"].tolist() == [4]


def test_without_ids_a_question_is_not_counted_once_for_each_budget(two):
    cells = two.groupby(["model", "frames"], as_index=False)["correct"].agg(correct="sum", trials="size")
    study = bl.wls(cells)
    for table in (study.best("A"), study.gain("A")):
        assert "the answers on 90 questions with no ids." in table["sentence"].iloc[0]


def test_laws_are_compared_even_where_runs_cannot_be_told_apart(two):
    rng = np.random.default_rng(0)
    table = two.assign(budget=two["frames"] * rng.lognormal(0, 0.6, len(two))).drop(columns="frames")
    study = bl.wls(bl.read(table.sample(frac=0.8, random_state=0), unit="cost"))
    assert study.compare("A", "B", method="trusted")["estimate"].notna().all()
    for rows in (study.accuracy("A"), study.crossing("A", "B")):
        assert rows["note"].str.endswith("add a `setting` column").all()


def test_a_few_shared_videos_do_not_link_two_runs(sweep):
    table = pd.concat([sweep({8: 0}).query("video < 41"), sweep({8: 0}, "B", seed=1).query("video > 38")])
    study = bl.wls(table)
    np.testing.assert_allclose(study.accuracy()["estimate"], means(table, "model"))
    assert not study.compare("A", "B", frames=8)["paired"].item()


def test_a_match_to_a_budget_that_was_not_run_says_so(two):
    assert "extrapolated" in bl.wls(two).match("A", "B", frames=80)["sentence"].item()


def test_a_loss_whose_interval_excludes_zero_is_not_called_no_change():
    right = {1: 500, 2: 548, 4: 520, 8: 515, 16: 500}
    table = pd.DataFrame({"model": "A", "frames": right.keys(), "correct": right.values(), "trials": 1000})
    study = bl.wls(table)
    top = study.best(within=0).iloc[0]
    assert top["change_upper"] < 0 and top["verdict"] == "may get worse past 2 frames"
    assert "at 1 frame (" in study.accuracy()["sentence"].iloc[0]
