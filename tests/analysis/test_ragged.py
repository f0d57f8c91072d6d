"""Odd designs, built from known runs, against plain pandas, statsmodels and each other."""

import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

import bayeslaw as bl
from bayeslaw.design import accuracies
from bayeslaw.design.run_table import RunTable
from bayeslaw.design.runs import settle

CAPS = np.array([8, 16, 32, 64])
SHAPES = {
    "rises": [-1, -0.3, 0.3, 0.8],
    "falls": [0.8, 0.5, 0, -0.8],
    "peaks": [-1, 1, 0.9, -0.5],
    "ties": [20, 20, 20, 0],
}


def design(seed):
    """The runs as they were made, and the table and options that a user would have of them."""
    rng = np.random.default_rng(seed)
    holes, repeats, uneven = rng.random(3) < 0.5
    budget = ["frames", "caps", "setting", "latency", "tokens"][seed % 5]
    runs = []
    for benchmark in ["x", "y", "z"] if uneven else ["x"]:
        videos = int(rng.integers(20, 40))
        items = pd.DataFrame({"video": np.repeat(np.arange(videos), 2), "question": np.arange(2 * videos)})
        items = items.assign(
            length=rng.integers(9, 400, videos).repeat(2), ease=rng.normal(0, 1.2, len(items))
        )
        items["prompt"] = rng.integers(40, 160, len(items))
        for model in "AB" if benchmark == "z" else "ABC":
            rows = items.merge(
                pd.DataFrame({"run": CAPS, "logit": SHAPES[rng.choice(list(SHAPES))]}), how="cross"
            )
            rows["trials"] = rng.integers(1, 4, len(rows)) if repeats else 1
            rows["correct"] = rng.binomial(rows["trials"], expit(rows["logit"] + rows["ease"]))
            rows["seen"] = (
                np.minimum(rows["run"], rows["length"]) if budget in ("caps", "setting") else rows["run"]
            )
            if budget == "caps":  # the same frames give the same answer, and no hole is left to guess at
                same = rows.groupby(["question", "seen"])[["correct", "trials"]]
                rows[["correct", "trials"]] = same.transform("first")
            elif holes:
                rows = rows[rng.random(len(rows)) > 0.15]
            runs.append(rows.assign(model=model, benchmark=benchmark))
    runs = pd.concat(runs, ignore_index=True).assign(score=lambda rows: rows["correct"] / rows["trials"])
    table = runs[["model", "benchmark", "video", "question", "length", "correct", "trials"]]
    if budget == "tokens":
        table = table.assign(tokens=196 * runs["run"] + runs["prompt"])
    elif budget == "latency":
        table = table.assign(frames=runs["run"], latency=runs["run"] * rng.lognormal(0, 0.5, len(runs)))
    elif budget == "setting":
        table = table.assign(frames=runs["seen"], setting=runs["run"])
    else:
        table = table.assign(frames=runs["seen"]).drop_duplicates()
    return runs, table, {"unit": budget} if budget in ("tokens", "latency") else {}


def two_way(runs):
    """Each run's term plus the mean of the items' terms, by statsmodels."""
    rows = runs.assign(cell=runs["model"] + runs["run"].astype(str))
    fitted = smf.ols("score ~ C(cell) + C(question)", rows).fit()
    cells = rows[["model", "run", "cell"]].drop_duplicates()
    full = cells.merge(rows[["question"]].drop_duplicates(), how="cross")
    return fitted.predict(full).groupby([full["model"], full["run"]]).mean().clip(0, 1)


def own_rows(table):
    return table.assign(model=table["config"].str[0], benchmark=table.get("benchmark", "x"))


@pytest.mark.parametrize("seed", range(15))
def test_every_output_agrees_with_the_known_runs_and_with_the_others(seed):
    runs, table, options = design(seed)
    study = bl.wls(table.sample(frac=1, random_state=seed), **options)
    everything = own_rows(study.accuracy())
    pd.testing.assert_frame_equal(everything, own_rows(bl.wls(table, **options).accuracy()))
    accuracy = everything.query("benchmark != 'mean'").sort_values(["benchmark", "model", "budget"])
    plain = runs.groupby(["benchmark", "model", "run"])["score"]
    np.testing.assert_allclose(accuracy["observed"], plain.mean())
    np.testing.assert_array_equal(accuracy["questions"], plain.size())
    np.testing.assert_allclose(
        accuracy["estimate"],
        np.concatenate([two_way(part) for _, part in runs.groupby("benchmark")]),
        atol=1e-8,
    )
    assert (accuracy["lower"] <= accuracy["estimate"]).all() and (
        accuracy["estimate"] <= accuracy["upper"]
    ).all()
    for row in accuracy.itertuples():
        assert (
            f"scores {row.estimate:.1%}" in row.sentence
            and f"on {row.questions:.0f} questions" in row.sentence
        )
        assert f"{row.observed:.1%}" in row.sentence

    best = own_rows(study.best()).query("benchmark != 'mean'").sort_values(["benchmark", "model", "budget"])
    np.testing.assert_allclose(best[["estimate", "lower", "upper"]], accuracy[["estimate", "lower", "upper"]])
    curves = accuracy.groupby(["benchmark", "model"])["estimate"]
    gains = own_rows(study.gain()).query("benchmark != 'mean'").sort_values(["benchmark", "model"])
    np.testing.assert_allclose(gains["estimate"], 100 * (curves.last() - curves.first()), atol=1e-8)
    for _, rows in best.groupby(["benchmark", "model"]):
        if rows["trend"].iloc[0] == "falling":
            assert (
                rows["change_from"].iloc[0]
                == rows["budget"][rows["estimate"] >= rows["estimate"].max() - 1e-9].max()
            )

    at = {"budget": float(accuracy["budget"].median())} if options else {"frames": 32}
    scores = own_rows(study.accuracy(**at)).set_index(["benchmark", "model"])["estimate"]
    board = own_rows(study.leaderboard(**at, baseline="A"))
    np.testing.assert_allclose(
        board["estimate"], scores[list(zip(board["benchmark"], board["model"], strict=True))]
    )
    for benchmark, rows in board.groupby("benchmark"):
        assert rows["estimate"].is_monotonic_decreasing
        np.testing.assert_allclose(rows["gap"], rows["estimate"] - scores[benchmark, "A"], atol=1e-9)
    gaps = study.pairs(**at).assign(benchmark=lambda rows: rows.get("benchmark", "x"))
    for row in gaps.query("benchmark != 'mean'").itertuples():
        gap = scores[row.benchmark, row.a[0]] - scores[row.benchmark, row.b[0]]
        assert row.estimate == pytest.approx(gap, abs=1e-9)
        verb = "ties" if abs(gap) < 0.0005 else "leads" if gap > 0 else "trails"
        assert re.search(r"ties|leads|trails", row.sentence)[0] == verb


def test_a_complete_table_gives_exactly_the_plain_means(sweep):
    rows = pd.concat([sweep({8: -1, 16: 0, 32: 1}, name, seed=k) for k, name in enumerate("AB")])
    found = bl.wls(rows).accuracy()
    assert found["estimate"].tolist() == found["observed"].tolist()
    np.testing.assert_allclose(
        found["estimate"], rows.groupby(["model", "frames"])["correct"].mean(), rtol=1e-14
    )


def test_with_holes_the_interval_is_that_of_leaving_out_each_video(sweep):
    rows = pd.concat([sweep({8: -1, 16: 0}, name, 40, k) for k, name in enumerate("AB")], ignore_index=True)
    rows = rows.sample(frac=0.7, random_state=0).assign(
        run=lambda t: t["frames"], score=lambda t: t["correct"]
    )
    without = np.array([two_way(rows[rows["video"] != video]) for video in rows["video"].unique()])
    draws = bl.wls(rows.drop(columns=["run", "score"])).draws(frames=[8, 16])["accuracy"].squeeze("chain")
    ours = draws.transpose("draw", "config", "budget").values.reshape(-1, 4)
    for contrast in ([1, 0, 0, 0], [-1, 1, 0, 0], [0, 1, 0, -1]):
        jackknife = np.sqrt(39) * (without @ contrast).std()
        assert (ours @ contrast).std() == pytest.approx(jackknife * np.sqrt(39 / 37), rel=0.08)


def test_runs_that_no_items_link_keep_their_own_means(sweep):
    rows = sweep({8: -1, 16: 1})
    rows = rows[(rows["frames"] == 8) == (rows["video"] < 40)]
    study = bl.wls(rows)
    np.testing.assert_allclose(study.accuracy()["estimate"], rows.groupby("frames")["correct"].mean())
    assert "the budgets have different questions" in study.gain()["sentence"].item()


def test_a_run_that_lacks_a_task_says_so(sweep):
    rows = sweep({8: -1, 16: 1}).assign(task=lambda rows: np.where(rows["video"] % 4, "order", "count"))
    found = bl.wls(rows.query("frames == 8 or task == 'order'")).gain()
    assert "the run at 16 frames has no questions of count" in found["sentence"].item()


def test_a_table_without_ids_has_binomial_intervals():
    found = bl.wls(
        pd.DataFrame({"frames": [8, 16, 32], "correct": [400, 500, 550], "trials": 1000})
    ).accuracy()
    np.testing.assert_allclose(
        found["upper"] - found["lower"],
        3.92 * np.sqrt(found["estimate"] * (1 - found["estimate"]) / 1000),
        rtol=0.05,
    )
    assert found["sentence"].str.contains("no ids, so the interval takes the answers as independent").all()


@pytest.mark.parametrize("repeats", [1, 5])
def test_gains_cover_with_few_videos_and_luck_by_video_and_budget(repeats):
    rng, shape = np.random.default_rng(0), (300, 20, 10, 2)
    logits = rng.normal(0, 0.7, (*shape[:2], 1, 1)) + rng.normal(0, 1.5, (*shape[:3], 1))
    logits = logits + rng.normal(0, 0.7, (*shape[:2], 1, 2))
    index = pd.MultiIndex.from_product(
        [*map(range, shape[:3]), [8, 16]], names=["model", "video", "question", "frames"]
    )
    rows = index.to_frame(index=False).assign(
        correct=repeats * (rng.random(shape) < expit(logits)).ravel(), trials=repeats
    )
    table = bl.read(rows).table
    covered = []
    for _, one in table.groupby("config"):
        item = np.unique(one["video"] + "/" + one["question"], return_inverse=True)[1]
        heights = accuracies.overall(RunTable.of({"A": (one, settle(one), item)}, np.unique(item)), 0)
        lower, upper = (heights[1] - heights[0]).interval(0.95)
        covered.append(lower <= 0 <= upper)
    assert 0.93 <= np.mean(covered) <= 0.985


def test_the_real_search(shared):
    study = bl.wls(shared / "longvideobench-search.parquet")
    found = study.compare("alpha0.9_sup2.0_temporal", "aks", frames=16).iloc[0]
    np.testing.assert_allclose(
        found[["estimate", "lower", "upper"]].astype(float), [0.013, -0.021, 0.047], atol=0.003
    )
    assert "both runs have 66" in found["sentence"]
    assert "plain means 66.7% on 300 questions and 56.3% on 300 questions" in found["sentence"]
    leader = study.leaderboard(frames=16, baseline="aks").iloc[0]
    np.testing.assert_allclose(
        [leader["gap"], leader["gap"] - leader["expected_gap"]], [0.024, 0.022], atol=0.003
    )
