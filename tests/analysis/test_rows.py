"""Which rows a number rests on, when runs have holes, caps, repeats or ids that collide."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import bayeslaw as bl

BEST = {"method": "trusted"}
RISING = {8: -1.0, 16: -0.4, 32: 0.2, 64: 0.6}


def short_is_easy(rows):
    return 2 - 0.4 * np.log(rows["length"])


def gap(table):
    return table[table["quantity"] != "ratio"].iloc[0]


def test_repeats_do_not_reweigh_the_questions(sweep):
    rows = sweep(RISING, shift=short_is_easy)
    repeats = np.where(rows["length"] > 200, 8, 1)
    both = [rows.assign(trials=repeats, correct=rows["correct"] * repeats), rows.assign(model="B", trials=1)]
    study = bl.wls(pd.concat(both))
    assert gap(study.compare("A", "B", frames=8))["estimate"] == pytest.approx(0)
    np.testing.assert_allclose(study.compare("A", "B").query("quantity == 'gap'")["estimate"], 0, atol=1e-9)


@pytest.mark.parametrize("per_second", [1, 0.5])
def test_a_cap_counts_every_video_at_every_budget(sweep, per_second):
    rows = sweep({16: 0, 64: 0, 256: 0}, shift=short_is_easy)
    capped = rows.assign(frames=np.minimum(rows["frames"], (rows["length"] * per_second).round()))
    capped = capped.drop_duplicates(["question", "frames"])  # the same frames give the same answer
    held = (
        capped.sort_values("frames")
        .merge(pd.DataFrame({"cap": [16, 64, 256]}), how="cross")
        .query("frames <= cap")
    )
    expected = held.groupby(["cap", "question"])["correct"].last().groupby("cap").mean()
    found = bl.wls(capped).accuracy(**BEST)
    assert found["budget"].tolist() == [16, 64, 256]
    np.testing.assert_allclose(found["estimate"], expected)


@pytest.mark.parametrize("share", [0.6, 0.1])
def test_a_run_that_stopped_early_is_compared_on_its_own_questions(sweep, share):
    rows = sweep(RISING, videos=200, shift=lambda rows: 2 * short_is_easy(rows))
    short = rows["length"] <= rows["length"].quantile(share)
    found = bl.wls(rows[short | (rows["frames"] < 64)]).accuracy()
    means, early = (part.groupby("frames")["correct"].mean() for part in (rows, rows[short]))
    np.testing.assert_allclose(
        found["estimate"], [*means[:3], early[64] - early[:3].mean() + means[:3].mean()]
    )
    np.testing.assert_allclose(found["observed"], [*means[:3], early[64]])
    assert found["questions"].tolist() == [600, 600, 600, short.sum() / 4]
    assert f"plain mean {early[64]:.1%}" in found["sentence"].iloc[-1]
    assert found["sentence"].str.contains("harder than its own").tolist() == [False, False, False, True]


def test_videos_with_budgets_of_their_own_gain_from_their_least_to_their_greatest(sweep):
    rows = sweep(RISING, shift=short_is_easy)
    means = rows.groupby("frames")["correct"].mean()
    found = bl.wls(rows.assign(frames=(rows["frames"] * rows["length"] / 64).round())).gain(**BEST).iloc[0]
    assert found["estimate"] == pytest.approx(100 * (means[64] - means[8]))
    assert "budgets of its own" in found["note"]


def test_budgets_that_were_run_but_not_fitted_are_on_the_curve(answers):
    table = answers(budgets=(0.01, 0.1, 0.3, 0.6, 1.0))
    found = bl.fit(table, draws=50, chains=1, progress=False).accuracy(**BEST)
    np.testing.assert_allclose(found["estimate"], table.groupby("budget")["correct"].mean())
    assert (found["lower"] < found["estimate"]).all()


def test_two_runs_that_share_a_half_and_the_whole_are_compared(answers):
    table = answers({"A": bl.Logit(), "B": bl.Logit()}, videos=20, budgets=(0.1, 0.25, 0.5, 1.0))
    shared = table["budget"] >= 0.5
    found = bl.fit(table[(table["model"] == "A") | shared], draws=100, progress=False).compare("A", "B")
    direct = bl.wls(table[shared]).compare("A", "B")
    np.testing.assert_allclose(found["estimate"][-4:], direct["estimate"])
    assert gap(found)["lower"] < gap(direct)["estimate"] < gap(found)["upper"]


def test_different_grids_are_compared_where_they_overlap(sweep):
    logits = {frames: np.log10(frames) - 1.4 for frames in (8, 10, 16, 20, 32, 40)}
    rows = sweep(logits, videos=300)
    study = bl.wls(rows.assign(model=np.where(rows["frames"] % 10, "A", "B")))
    found = gap(study.compare("A", "B"))
    assert "10, 16, 20 and 32 frames" in found["sentence"]
    assert found["lower"] < 0 < found["upper"]


def test_rounded_distances_are_the_same_questions(answers):
    table = answers({"A": bl.Logit()}).drop(columns="tier")
    rounded = table.assign(model="B", distance=table["distance"].round())
    study = bl.wls(pd.concat([table, rounded]).drop_duplicates(["model", "question", "distance", "budget"]))
    found = gap(study.compare("A", "B", budget=0.1))
    assert f"{table['question'].nunique()} shared questions" in found["sentence"]
    assert found["estimate"] == pytest.approx(0, abs=0.003)


def test_a_true_distance_is_not_set_against_a_length(sweep):
    rows = sweep(RISING)
    timed = rows.assign(model="B", distance=rows["length"] * np.linspace(0.01, 0.9, 240)[rows["question"]])
    study = bl.wls({"A": rows.drop(columns="model"), "B": timed.drop(columns="model")})
    found = gap(study.compare("A", "B", 100))
    assert found["estimate"] == pytest.approx(0)
    assert "distances are left out" in found["note"]


def test_ids_that_collide_share_no_questions(sweep):
    rows = sweep(RISING)
    study = bl.wls(pd.concat([rows, rows.assign(model="B", length=3 * rows["length"])]))
    for found in (study.compare("A", "B"), study.compare("A", "B", frames=16), study.saving("A", "B")):
        assert not found["paired"].any()
        assert found["sentence"].str.contains("unpaired").all()


def test_configurations_on_different_benchmarks_are_not_compared(sweep):
    rows = sweep(RISING)
    study = bl.wls(pd.concat([rows.assign(benchmark="one"), rows.assign(model="B", benchmark="two")]))
    with pytest.raises(bl.NotEstimableError, match="no two of A and B share a benchmark"):
        study.saving("A", "B")
    assert study.leaderboard()[["benchmark", "p_best"]].values.tolist() == [["one", 1], ["two", 1]]


def test_sweeps_that_meet_by_chance_are_compared_on_their_overlap(sweep):
    a, b = (np.array(tokens) for tokens in ([100, 200, 400, 480, 1600], [110, 250, 400, 480, 1500]))
    study = bl.wls(
        pd.concat(
            [
                sweep(dict(zip(at, np.log10(at) - 2.5, strict=True)), name, 200)
                for name, at in (("A", a), ("B", b))
            ]
        ).rename(columns={"frames": "tokens"}),
        unit="tokens",
    )
    assert "6 budgets from 110 to 1500 tokens" in gap(study.compare("A", "B"))["sentence"]


def test_a_cost_for_each_row_is_the_budget_and_frames_name_the_run(sweep):
    rows = sweep(RISING, videos=150)
    seconds = rows["frames"] * np.random.default_rng(0).lognormal(
        0, 0.6, len(rows)
    )  # the runs' costs overlap
    table = pd.concat([rows.assign(latency=seconds / 10), rows.assign(model="B", latency=seconds / 30)])
    study = bl.wls(table, unit="latency")
    np.testing.assert_allclose(study.accuracy("A")["estimate"], rows.groupby("frames")["correct"].mean())
    assert study.saving("A", "B")["estimate"].item() == pytest.approx(1 / 3, rel=0.01)
    assert "B needs 3.0 times less latency than A" in study.saving("A", "B")["sentence"].item()


def test_costs_that_show_no_runs_give_a_law_and_no_curve(sweep):
    rows = sweep(RISING).sample(frac=0.8, random_state=0)
    rows["latency"] = rows.pop("frames") * np.random.default_rng(0).lognormal(0, 0.6, len(rows))
    study = bl.wls(rows, unit="latency")
    assert study.summary(study.distance, **BEST)["lower"].iloc[-1] > 0
    for found in (study.accuracy(), study.best(), study.gain(), study.budget_for(0.5), study.leaderboard()):
        assert found["estimate"].isna().all()
        assert found["sentence"].str.contains("`setting`").all()


def test_the_law_keeps_every_row_and_weighs_budgets_and_questions_equally(sweep):
    rows = sweep(RISING, videos=300, shift=short_is_easy)
    rows = rows[(rows["frames"] < 64) | (rows["length"] < 150)].assign(
        trials=lambda t: 1 + 4 * (t["video"] % 2)
    )
    study = bl.fit(rows.assign(correct=rows["correct"] * rows["trials"]), progress=False)
    rows = rows.assign(b=np.log10(rows["frames"]), d=np.log10(rows["length"] / 100))
    weights = 1 / rows.groupby("frames")["b"].transform("size")
    rows["mean_b"] = (weights * rows["b"]).groupby(rows["question"]).transform("sum") / weights.groupby(
        rows["question"]
    ).transform("sum")
    model = smf.glm(
        "correct ~ b * d + mean_b * d",
        rows,
        family=sm.families.Binomial(),
        var_weights=weights / weights.mean(),
    )
    reference = model.fit()
    found = study.summary(100).query("quantity == 'alpha'").set_index("method")
    width = found.loc["hierarchical", "upper"] - found.loc["hierarchical", "lower"]
    assert len(study["A"].sample.rows) == len(rows)
    assert found.loc["hierarchical", "estimate"] == pytest.approx(reference.params["b"], abs=width / 12)
    assert "keeps to complete questions" in found.loc["wls-video", "note"]


def test_pairs_gives_what_compare_gives_when_every_run_has_holes(sweep):
    runs = [sweep(RISING, f"m{k}", videos=30, seed=k).sample(frac=0.97, random_state=k) for k in range(6)]
    study = bl.wls(pd.concat(runs))
    pairs = study.pairs()
    assert pairs["estimate"].notna().all()
    pd.testing.assert_frame_equal(pairs.iloc[-4:].reset_index(drop=True), study.compare("m4", "m5"))


def test_a_flat_model_is_not_said_to_gain(sweep):
    flat, falling = (
        sweep(dict.fromkeys(RISING, 0.0), "flat"),
        sweep({k: -v for k, v in RISING.items()}, "falls"),
    )
    found = bl.wls(pd.concat([flat, falling])).compare("flat", "falls", **BEST).iloc[0]
    assert "gains" not in found["sentence"]
    assert -1 < found["lower"] < 0 < found["upper"] < 1


def test_chance_comes_from_the_number_of_options(sweep):
    rows = sweep(dict.fromkeys(RISING, 0.0)).assign(choices='["yes", "no"]')
    check = bl.wls(rows).checks("A")["chance"]
    assert check.status == "warn"
    assert "chance (50%)" in check.detail


def test_the_papers_estimator_says_when_its_clip_bites(sweep):
    rows = sweep({8: 4.0, 16: 4.6, 32: 5.2, 64: 5.8}, videos=400).drop(columns="length")
    assert "clipped" in bl.wls(rows).summary()["note"].iloc[-1]


def test_three_cells_give_no_interval(sweep):
    found = (
        bl.wls(sweep({8: -1, 16: 0, 32: 0.5}).drop(columns="length")).summary().query("quantity == 'alpha'")
    )
    assert found["estimate"].notna().all()
    assert found["lower"].isna().tolist() == [False, True]
