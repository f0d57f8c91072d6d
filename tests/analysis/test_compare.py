import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

import bayeslaw as bl
from bayeslaw.analysis.contrast import ratio
from bayeslaw.core.draws import METHODS, Value

QUICK = {"draws": 100, "chains": 2, "progress": False}
INTERN, LLAVA, QWEN = "InternVL3.5-8B", "LLaVA-NeXT-Video-7B", "Qwen2.5-VL-7B"


def row(table, quantity="gap", method=None):
    method = method or table["method"].iloc[0]  # the trusted one
    return table[(table["quantity"] == quantity) & (table["method"] == method)].squeeze()


def normal(mean, sd, seed):
    return Value(np.array(mean), np.random.default_rng(seed).normal(mean, sd, 200_000))


def test_a_ratio_agrees_with_fiellers_interval():
    found, z = ratio(normal(1.26, 0.13, 0), normal(0.3, 0.05, 1), 0.95), 1.959964
    roots = np.roots([0.3**2 - (z * 0.05) ** 2, -2 * 1.26 * 0.3, 1.26**2 - (z * 0.13) ** 2])
    np.testing.assert_allclose([found["lower"], found["upper"]], sorted(roots), rtol=0.01)


@pytest.mark.parametrize(
    ("a", "b", "bounded"),
    [
        (1.2, 0.1, (True, False)),
        (1.2, -0.05, (True, False)),
        (0.05, 0.05, (False, False)),
        (0.05, 1.2, (True, True)),
        (-1.2, -0.6, (True, True)),
        (-1.2, 0.1, (False, False)),
        (0.02, -1.2, (True, True)),
    ],
)
def test_a_ratio_keeps_the_side_that_is_known(a, b, bounded):
    found = ratio(normal(a, 0.1, 0), normal(b, 0.1, 1), 0.95)
    assert (np.isfinite(found["lower"]), np.isfinite(found["upper"])) == bounded
    assert found["lower"] <= found["estimate"] <= found["upper"]


def test_two_losses_have_a_positive_ratio_however_unsure():
    assert ratio(normal(-0.08, 0.15, 0), normal(-0.2, 0.12, 1), 0.95)["estimate"] == pytest.approx(0.4)


def test_the_papers_published_intervals():
    table = bl.compare_published((1.26, 1.06, 1.58), (0.17, 0.04, 0.34)).set_index("quantity")
    assert table.loc["ratio", "estimate"] == pytest.approx(7.4, abs=0.05)
    lower = table.loc["ratio", "lower"]
    assert 3.5 <= lower <= 3.8
    # A falls short of lower × B with probability 0.025, by integration over B.
    z = stats.norm.ppf((np.arange(10_000) + 0.5) / 10_000)
    needed = lower * (0.17 + z / 1.96 * np.where(z < 0, 0.13, 0.17)) - 1.26
    assert stats.norm.cdf(1.96 * needed / np.where(needed < 0, 0.2, 0.32)).mean() == pytest.approx(
        0.025, abs=0.001
    )
    assert "independent" in table.loc["ratio", "sentence"]
    with pytest.raises(bl.InputError, match="estimate, lower, upper"):
        bl.compare_published((1.06, 1.26, 1.58), (0.17, 0.04, 0.34))


@pytest.mark.parametrize("of", ["alpha", "a", "e"])
def test_a_gap_is_the_difference_of_the_summaries(small_study, of):
    table = small_study.compare("A", "B", 100, of=of)
    summary = small_study.summary(100).query("quantity == @of").set_index(["config", "method"])["estimate"]
    for method in METHODS:
        assert row(table, "gap", method)["estimate"] == pytest.approx(
            summary["A", method] - summary["B", method]
        )
    assert "shared questions on 30 videos" in row(table)["sentence"]


def test_swapping_the_sides_mirrors_the_result(small_study):
    there, back = small_study.compare("A", "B", 30), small_study.compare("B", "A", 30)
    assert row(there)["lower"] == pytest.approx(-row(back)["upper"])
    assert row(there, "ratio")["lower"] == pytest.approx(1 / row(back, "ratio")["upper"])
    assert row(there)["p_greater"] == pytest.approx(1 - row(back)["p_greater"])


def test_a_copy_has_a_gap_of_no_width(small_study):
    for table in (small_study.compare("A", "copy"), small_study.compare("A", "copy", budget=0.1)):
        gaps = table[table["quantity"] != "ratio"]
        assert (gaps[["estimate", "lower", "upper"]].abs() < 1e-12).all(axis=None)
        assert (gaps["p_greater"] == 0.5).all()


def test_a_rerun_that_differs_in_two_answers_is_not_better(answers):
    table = answers({"A": bl.Logit()}, videos=30)
    wrong = table[(table["budget"] == 0.8) & (table["correct"] == 0)].drop_duplicates("video").index[:2]
    rerun = table.assign(model="B", correct=table["correct"].mask(table.index.isin(wrong), 1))
    study = bl.fit(pd.concat([table, rerun]), progress=False)
    for found in (row(study.compare("B", "A")), row(study.compare("B", "A", budget=0.8), "accuracy_gap")):
        assert found["lower"] < 0 < found["upper"]
    own = study.summary(study.distance, method="trusted").iloc[-1]
    assert row(study.compare("B", "A"))["upper"] < 0.25 * (own["upper"] - own["lower"])


def test_shared_budgets_give_what_a_fit_to_them_gives(answers):
    table = answers({"A": bl.Logit(), "B": bl.Memory()}, videos=30)
    found = bl.fit(table[(table["model"] == "A") | (table["budget"] < 0.8)], progress=False).compare(
        "A", "B", 100
    )
    direct = bl.fit(table[table["budget"] < 0.8], progress=False).compare("A", "B", 100)
    pd.testing.assert_frame_equal(*(table[-4:].drop(columns="budgets") for table in (found, direct)))
    assert (row(found)["budgets"], row(direct)["budgets"]) == ("B = 0.05, 0.1 and 0.3", "")
    width, bounds = row(direct)["upper"] - row(direct)["lower"], ["estimate", "lower", "upper"]
    np.testing.assert_allclose(
        row(found)[bounds].astype(float), row(direct)[bounds].astype(float), atol=0.05 * width
    )


@pytest.mark.parametrize("spec", ["default", "straight"])
def test_a_model_does_not_differ_from_its_copy_with_fewer_budgets(answers, spec):
    table = answers({"A": bl.Logit(a=0.5, bend=-1.5)}, videos=40)
    study = bl.fit(
        pd.concat([table, table[table["budget"] < 0.8].assign(model="B")]), spec=spec, progress=False
    )
    for of in ("alpha", "e"):
        gap = row(study.compare("A", "B", of=of))
        assert gap["lower"] < 0 < gap["upper"]


def test_no_shared_questions_is_unpaired(answers):
    table = answers({"A": bl.Logit()})
    study = bl.fit(pd.concat([table, table.assign(model="B", question="x" + table["question"])]), **QUICK)
    found, own = row(study.compare("A", "B", 100)), study.summary(100, method="trusted").iloc[-1]
    assert not found["paired"]
    assert "unpaired" in found["sentence"]
    assert (found["upper"] - found["lower"]) / (own["upper"] - own["lower"]) == pytest.approx(
        2**0.5, rel=0.25
    )


@pytest.mark.parametrize(("share", "paired"), [(0.25, False), (0.8, True)])
def test_runs_with_questions_of_their_own_are_paired_only_if_enough_are_shared(sweep, share, paired):
    rows = pd.concat([sweep({8: 0.0, 16: 0.5}, name, 400, seed) for seed, name in enumerate("AB")])
    study = bl.fit(rows.sample(frac=share, random_state=0).drop(columns="length"), **QUICK)
    gap = row(study.compare("A", "B"))
    a, b = (alpha for _, alpha in study.summary(method="trusted").query("quantity == 'alpha'").iterrows())
    apart = np.hypot(a["upper"] - a["lower"], b["upper"] - b["lower"])
    assert gap["paired"] == paired
    assert gap["upper"] - gap["lower"] < 1.3 * apart
    if not paired:
        assert gap["estimate"] == pytest.approx(a["estimate"] - b["estimate"])


def test_no_shared_budgets_is_refused(answers):
    table = answers({"A": bl.Logit(), "B": bl.Logit()})
    study = bl.wls(table[(table["model"] == "A") == (table["budget"] < 0.2)])
    with pytest.raises(bl.NotEstimableError, match="two shared budgets"):
        study.compare("A", "B")
    assert study.pairs()["note"].str.contains("two shared budgets").all()


def test_an_unknown_name_lists_the_known_ones(small_study):
    with pytest.raises(bl.BayeslawError, match="A, B, copy"):
        small_study.compare("A", "C")


def test_pairs_and_ranks_agree_with_compare(small_study):
    pairs = small_study.pairs(100)
    pd.testing.assert_frame_equal(pairs.iloc[:8], small_study.compare("A", "B", 100))
    ranks = small_study.ranks(100).set_index("config").filter(like="rank_")
    np.testing.assert_allclose([ranks.sum(axis=0), ranks.sum(axis=1)], 1)
    assert ranks.loc["B", "rank_3"] == pytest.approx(row(pairs.iloc[:8])["p_greater"])


def test_a_family_and_a_models_strategies(answers):
    sizes = {"Vid2.5-2B/random": 0.4, "Vid2.5-2B/uniform": 0.4, "Vid2.5-20B/random": 2.4}
    table = answers({name.replace("/", " "): bl.Logit(a=a, e=0) for name, a in sizes.items()}, 40)
    table[["model", "strategy"]] = table["model"].str.split(expand=True)
    study = bl.wls(table)
    family = study.family("vid2.5")
    assert family["size"].tolist()[:3] == [2, 2, 20]
    slope = np.polyfit(np.log10(family["size"][:3]), family["estimate"][:3], 1)[0]
    assert family["estimate"].iloc[-1] == pytest.approx(slope)
    assert family["lower"].iloc[-1] > 1
    assert set(study.strategies("Vid2.5-2B")["b"]) == {"Vid2.5-2B/uniform"}


def test_subgroups_by_fitting_or_by_comparing(small_study):
    rows = small_study.results
    split = bl.wls(rows, by="task")
    assert split.configs[:2] == ["A [0]", "A [1]"]
    late, early = bl.wls(rows).compare("A", "B", 100, by="task"), split.compare("A", "B", 100)
    pd.testing.assert_frame_equal(late[["task", "estimate", "lower"]], early[["task", "estimate", "lower"]])
    with pytest.raises(bl.InputError, match="task"):
        bl.wls(rows, by="genre")


def test_an_accuracy_gap_matches_a_clustered_regression(small_study):
    table = small_study.results.table.query("budget == 0.3")
    a, b = (table[table["config"] == name] for name in "AB")
    groups = {"groups": a["video"].factorize()[0]}
    reference = sm.OLS(a["correct"].values - b["correct"].values, np.ones(len(a))).fit(
        "pinv", "cluster", groups
    )
    found = row(small_study.compare("A", "B", budget=0.3), "accuracy_gap")
    assert found["source"] == "answers"
    assert found["estimate"] == pytest.approx(reference.params[0])
    assert (found["upper"] - found["lower"]) / 3.92 == pytest.approx(reference.bse[0], rel=0.15)


def test_a_baseline_at_one_budget(answers):
    table = answers({"A": bl.Logit(), "base": bl.Logit()}, budgets=(8, 16, 32))
    study = bl.fit(table[(table["model"] == "A") | (table["frames"] == 32)], **QUICK)
    means = table.groupby(["model", "frames"])["correct"].mean()
    found = row(study.compare("A", "base", frames=8), "accuracy_gap")
    assert found["estimate"] == pytest.approx(means["A", 8] - means["base", 32])
    assert "base at 32 frames" in found["sentence"]
    assert row(study.compare("A", "base", frames=12), "accuracy_gap")["source"] == "curve/answers"
    assert study.match("A", "base")["estimate"].notna().all()
    with pytest.raises(bl.InputError, match="in frames"):
        study.compare("A", "base", budget=0.5)


@pytest.mark.slow
def test_the_real_sweep(mlvu_study):
    gap = row(mlvu_study.compare(INTERN, LLAVA, 500))
    assert gap["estimate"] == pytest.approx(0.37, abs=0.03)
    assert "16 and 32 frames" in gap["sentence"]
    lead = row(mlvu_study.compare(INTERN, QWEN, frames=64), "accuracy_gap")
    assert lead["estimate"] == pytest.approx((1499 - 1379) / 2170)
    assert (lead["upper"] - lead["lower"]) / 3.92 == pytest.approx(0.011, rel=0.15)
    assert (
        mlvu_study.summary([23, 500]).query("quantity == 'alpha'")["extrapolated"].tolist()
        == [True, False] * 16
    )


@pytest.fixture(scope="module")
def three(sweep):
    return bl.wls(pd.concat([sweep({8: 0, 32: k / 2}, name, seed=k) for k, name in enumerate("ABC")]))


def test_an_interval_holds_jointly_only_if_there_are_others(three):
    assert three.pairs(frames=8, simultaneous=True)["sentence"].str.contains("holds jointly").all()
    assert "jointly" not in three.pairs(frames=8, configs=["A", "B"], simultaneous=True)["sentence"].item()


def test_a_distance_that_is_given_twice_doubles_no_field(three):
    pd.testing.assert_frame_equal(three.ranks([100, 100])[:3], three.ranks(100))


def test_a_missing_answer_says_whom_it_is_about(sweep):
    study = bl.wls(pd.concat([sweep({8: 0, 32: 1}), sweep({8: 30, 32: 30}, "perfect")]))
    law = {"source": "law", "method": "wls-video"}
    assert study.budget_for(0.6, "perfect", **law)["sentence"].item().startswith("perfect has no budget")
    for ask in (study.match, study.crossing):
        assert ask("A", "perfect", **law)["sentence"].item().startswith("A and perfect were not compared")
