import numpy as np
import pytest

import bayeslaw as bl
from bayeslaw.simulation import designs


def test_shares_match_the_variance_of_simulated_log_odds(small_study):
    fit, rng = small_study["A"], np.random.default_rng(0)
    table = small_study.variance_shares().query("config == 'A'")
    assert table["share"].sum() == pytest.approx(1)
    assert (table["lower"] <= table["upper"]).all()

    posterior = fit.idata["posterior"].to_dataset().stack(sample=["chain", "draw"]).transpose("sample", ...)
    draws = {name: posterior[name].values for name in fit.structure.dims}
    fresh = {name: rng.normal(size=values.shape) for name, values in draws.items() if name.startswith("z_")}
    off = {name: np.zeros_like(values) for name, values in draws.items() if not name.startswith("sd_")}
    logits = fit.structure.logits
    variances = {
        "fixed": logits(draws | off | {"conditional": draws["conditional"]}).var(axis=1),
        "question": (logits(draws | off | {"z_question": fresh["z_question"]}) ** 2).mean(axis=1),
        "video": (logits(draws | off | {"z_video": fresh["z_video"]}) ** 2).mean(axis=1),
        "answer": rng.logistic(size=10**6).var(),
    }
    for level, variance in variances.items():
        expected = np.mean(variance / sum(variances.values()))
        assert table.groupby("level")["share"].sum()[level] == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("of", ["video", "question"])
def test_effects_match_the_labelled_posterior(small_study, of):
    posterior, table = small_study["A"].idata["posterior"], small_study.effects("A", of, level=0.8)
    expected = (posterior[f"z_{of}"] * posterior[f"sd_{of}"]).quantile([0.5, 0.1, 0.9], ["chain", "draw"])
    expected = expected.to_series().unstack("quantile")[[0.5, 0.1, 0.9]]
    found = table.set_index([of, "term"])[["estimate", "lower", "upper"]]
    assert len(found) == len(expected)
    np.testing.assert_allclose(found, expected.loc[found.index], atol=1e-6)
    assert table["scale"].str.startswith("conditional log-odds").all()


def test_a_questions_effects_add_up_to_its_accuracy(small_study):
    questions, videos = (
        small_study.effects("A", of).query("term == 'intercept'") for of in ("question", "video")
    )
    total = questions["estimate"] + questions["video"].map(videos.set_index("video")["estimate"])
    accuracy = small_study["A"].sample.rows.groupby("question")["correct"].mean()[questions["question"]]
    assert np.corrcoef(total, accuracy)[0, 1] > 0.95


def test_refusals_say_why(small_study, answers):
    with pytest.raises(bl.InputError, match="video, question"):
        small_study.effects("A", of="task")
    with pytest.raises(bl.NotEstimableError, match="only the paper's estimator"):
        bl.wls(answers()).variance_shares()
    table = answers(videos=30, design=designs.lvomnibench).drop_duplicates(["video", "budget"])
    both = table.assign(correct=1, model="perfect").merge(table, how="outer")
    study = bl.fit(both, draws=50, chains=2, progress=False)
    assert set(study.variance_shares()["config"]) == {"simulated"}
    with pytest.raises(bl.NotEstimableError, match="each video has one question"):
        study.effects("simulated", of="question")
