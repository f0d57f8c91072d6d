"""A lead at one budget, against the textbook's formula and against resampled real answers."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import bayeslaw as bl
from bayeslaw.cli import main


def pilot_table(scores, per_video=1):
    """Two configurations' scores, (2, questions), at 16 frames."""
    ids = np.arange(len(scores[0]))
    items = pd.DataFrame({"video": ids // per_video, "question": ids, "frames": 16})
    return pd.concat([items.assign(model=name, correct=row) for name, row in zip("AB", scores, strict=True)])


def needed(variance, lead):
    return (stats.norm.ppf(0.975) + stats.norm.ppf(0.8)) ** 2 * variance / lead**2


def test_with_no_pilot_it_is_the_paired_test_of_proportions():
    plan = bl.plan(frames=16, lead=2)
    assert plan.recommended["questions"] == pytest.approx(needed(0.5 * (1 - 0.35), 0.02), rel=0.002)
    assert plan.sentence.endswith("for 80% power.")
    fewer = bl.plan(frames=16, lead=2, videos=plan.recommended["videos"] - 1, questions=1)
    assert fewer.recommended is None
    alike = bl.plan(frames=16, lead=2, correlation=0.8)
    assert alike.recommended["questions"] == pytest.approx(needed(0.1, 0.02), rel=0.002)


@pytest.mark.parametrize("graded", [False, True])
def test_a_pilot_gives_the_variance_of_its_differences(graded):
    scores = np.random.default_rng(0).random((2, 400)) ** 2
    scores = scores if graded else (scores > 0.3).astype(int)
    plan = bl.plan(pilot=bl.wls(pilot_table(scores)), config="A", frames=16, lead=3)
    assert plan.recommended["questions"] == pytest.approx(needed(np.var(scores[0] - scores[1]), 0.03), abs=3)
    assert "a lead must be" in plan.sentence


def test_a_pilots_repeated_draws_do_not_flatter_a_plan_with_one():
    scores = np.random.default_rng(0).binomial(5, 0.5, (2, 2000))
    plan = bl.plan(pilot=bl.wls(pilot_table(scores).assign(trials=5)), config="A", frames=16, lead=3)
    assert plan.recommended["questions"] == pytest.approx(needed(0.5, 0.03), rel=0.02)


def test_questions_that_move_together_count_as_their_video():
    scores = np.random.default_rng(0).integers(2, size=(2, 200))
    study = bl.wls(pilot_table(scores.repeat(4, axis=1), per_video=4))
    table = bl.plan(pilot=study, config="A", frames=16, lead=3, videos=200, questions=[1, 4]).table
    assert table["se"].tolist() == pytest.approx([100 * np.std(scores[0] - scores[1]) / np.sqrt(200)] * 2)


def test_a_graded_pilot_is_refused_for_alpha():
    table = pilot_table(np.random.default_rng(0).random((2, 40)))
    with pytest.raises(bl.InputError, match="graded scores"):
        bl.plan(pilot=bl.wls(pd.concat([table, table.assign(frames=64)])), config="A")


def test_power_is_that_of_resampled_real_answers(shared):
    table = pd.read_parquet(shared / "longvideobench-selectors.parquet").query("frames == 16")
    wide = table.pivot_table("correct", ["video", "question"], "model")
    rival = (wide.mean() - wide["aks"].mean()).abs().idxmax()
    by_video = (wide[rival] - wide["aks"]).groupby("video").agg(["sum", "size"]).to_numpy()
    lead, runs = abs(by_video[:, 0].sum() / len(wide)), 2000
    pilot = bl.wls(table[table["model"].isin(["aks", rival])])
    design = bl.plan(pilot=pilot, config="aks", frames=16, lead=100 * lead, questions=3).recommended
    drawn = np.random.default_rng(0).integers(len(by_video), size=(runs, design["videos"]))
    sums, sizes = by_video[drawn].T
    gaps = sums.sum(axis=0) / sizes.sum(axis=0)
    errors = np.sqrt(((sums - gaps * sizes) ** 2).sum(axis=0)) / sizes.sum(axis=0)
    assert np.mean(np.abs(gaps) > 1.96 * errors) == pytest.approx(0.8, abs=3 * np.sqrt(0.16 / runs))


def test_the_command_lists_questions_that_have_no_lengths(annotations, tmp_path, capsys):
    questions = annotations[["video", "question"]].drop_duplicates()
    questions.to_csv(tmp_path / "questions.csv", index=False)
    options = ["--frames", "16", "--lead", "30", "--draws", "1", "--out", str(tmp_path)]
    assert main(["plan", str(tmp_path / "questions.csv"), *options]) == 0
    assert "no frame times" in capsys.readouterr().out
    sheet = pd.read_csv(tmp_path / "run-sheet.csv", dtype=str)
    assert len(sheet) == pd.read_csv(tmp_path / "plan.csv").query("meets and available")["questions"].iloc[0]
    sheet.assign(correct=1).to_csv(tmp_path / "run-sheet.csv", index=False)
    assert len(bl.read(tmp_path / "run-sheet.csv").table.merge(questions)) == len(sheet)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lead": 2}, "one budget"),
        ({"lead": 2, "frames": [8, 16]}, "one budget"),
        ({"lead": 0, "frames": 16}, "lead is 0"),
        ({"lead": 2, "frames": 16, "width": 1}, "plan for it alone"),
        ({"lead": 2, "frames": 16, "assume": bl.Logit()}, "no assume"),
        ({"frames": 16}, "give lead="),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(bl.InputError, match=message):
        bl.plan(**options)
