"""Accuracy at a budget as a quantity: pairs, ranks, draws and the leaderboard."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayeslaw as bl


@pytest.fixture(scope="module")
def table(sweep):
    alike = [sweep({16: 0.0, 32: 0.3}, f"m{k}", 300, k) for k in range(8)]
    return pd.concat([*alike, sweep({16: -0.8, 32: 0}, "base", 300, 8), sweep({64: 2}, "full", 300, 9)])


@pytest.fixture(scope="module")
def study(table):
    return bl.wls(table)


def test_ranks_pairs_and_the_leaderboard_are_of_the_same_draws(study):
    draws = study.draws(frames=16)["accuracy"].squeeze("chain").dropna("config").to_pandas().T
    board, ranks = (
        table.set_index("config").dropna(subset="estimate")
        for table in (study.leaderboard(frames=16), study.ranks(frames=16))
    )
    wins = draws.idxmax(axis=1).value_counts(normalize=True).reindex(draws.columns, fill_value=0)
    np.testing.assert_allclose(board["p_best"][wins.index], wins)
    np.testing.assert_allclose(ranks["rank_1"][wins.index], wins, atol=1e-9)
    np.testing.assert_allclose(ranks["mean_rank"][wins.index], draws.rank(axis=1, ascending=False).mean())
    assert board.loc["base", ["rank_lower", "rank_upper"]].tolist() == [9, 9]
    pair = study.pairs(frames=16, configs=["m0", "m1"])
    pd.testing.assert_frame_equal(pair, study.compare("m0", "m1", frames=16))
    np.testing.assert_allclose(
        pair[["lower", "upper"]].iloc[0], (draws["m0"] - draws["m1"]).quantile([0.025, 0.975])
    )


def test_gaps_to_a_baseline_are_dunnetts(study):
    board = study.leaderboard(frames=16, baseline="m0", configs=[f"m{k}" for k in range(8)]).set_index(
        "config"
    )
    single = study.pairs(frames=16).query("a == 'm0'").set_index("b").loc[board.index.drop("m0")]
    stretch = (board["gap_upper"] - board["gap_lower"]).drop("m0") / (single["upper"] - single["lower"])
    normal = np.random.default_rng(0).standard_normal((100_000, 8))
    dunnett = np.quantile(np.abs(normal[:, 1:] - normal[:, :1]).max(axis=1) / np.sqrt(2), 0.95)
    np.testing.assert_allclose(stretch, dunnett / stats.norm.ppf(0.975), rtol=0.04)


def test_the_best_of_equals_is_expected_to_keep_less_and_a_clear_winner_all(study):
    board = study.leaderboard(frames=16, baseline="base").dropna(subset="estimate")
    assert board["expected_gap"].notna().tolist() == [True] + [False] * 8
    error = (board["upper"] - board["lower"]).mean() / 3.92
    assert 0.3 * error < board["gap"].iloc[0] - board["expected_gap"].iloc[0] < 1.5 * error
    clear = study.leaderboard(frames=16, configs=["m0", "base"]).iloc[0]
    assert clear["expected"] == pytest.approx(clear["estimate"], abs=0.002)


def test_only_a_baseline_stands_at_another_budget(study, table):
    means = table.groupby(["model", "frames"])["correct"].mean()
    board = study.leaderboard(frames=16, baseline="full").set_index("config")
    assert board.loc["m0", "gap"] == pytest.approx(means["m0", 16] - means["full", 64])
    assert board.loc["full", "budget"] == 64
    left_out = study.leaderboard(frames=16).iloc[-1]
    assert (left_out["config"], np.isnan(left_out["estimate"])) == ("full", True)
    assert "run only at 64 frames" in left_out["note"]
    assert set(study.leaderboard()["budget"]) == {32}


def test_benchmarks_are_ranked_apart_and_on_their_mean(table):
    rows = table.query("model in ['m0', 'm1', 'base']")
    both = pd.concat(
        [rows.query("video < 100").assign(benchmark="mean"), rows.query("video >= 100").assign(benchmark="b")]
    )
    board = bl.wls(both).leaderboard(frames=32, baseline="base")
    plain = both.query("frames == 32").pivot_table("correct", "model", "benchmark").mean(axis=1)
    mean = board.query("benchmark == 'mean of all'").set_index("config")
    np.testing.assert_allclose(mean["gap"][plain.index], plain - plain["base"], atol=1e-12)
    np.testing.assert_allclose(board.groupby("benchmark")["p_best"].sum(), [1, 1, 1])
