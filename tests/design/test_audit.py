import numpy as np
import pandas as pd
import pytest

from bayeslaw.design.audit import audit
from bayeslaw.reading.read import read


def sweep(chance=0.5):
    frame = pd.MultiIndex.from_product(
        [range(50), range(4), [8, 16, 32]], names=["video", "question", "frames"]
    )
    return frame.to_frame(index=False).assign(correct=np.random.default_rng(0).random(600) < chance)


def kinds(frame):
    return {finding.kind: finding for finding in audit(read(frame)).findings}


def test_a_sound_sweep_is_described_without_findings():
    found = audit(read(sweep()))
    assert found.overview.loc[0, ["rows", "videos", "questions", "budgets"]].tolist() == [600, 50, 200, 3]
    assert found.accuracy["accuracy"].tolist() == sweep().groupby("frames")["correct"].mean().tolist()
    assert found.findings == ()
    assert "200 questions on 50 videos" in str(found)


def test_one_run_under_two_budgets_is_found():
    frame = sweep()
    frame.loc[frame["frames"] == 16, "correct"] = frame.loc[frame["frames"] == 8, "correct"].to_numpy()
    frame.loc[1, "correct"] = not frame.loc[1, "correct"]
    assert "budgets 8 and 16 differ in 1 of 200" in kinds(frame)["identical-runs"].message


def test_a_model_that_is_nearly_always_right_is_no_repeat():
    assert "identical-runs" not in kinds(sweep(0.998))


def test_holes_partial_runs_and_the_selection_are_counted():
    found = kinds(sweep().query("frames < 32 or video < 40"))
    assert (found["holes"].rows, found["partial"].rows, found["incomplete grid"].rows) == (40, 40, 80)


def test_garbage_replies_and_near_names_are_warnings():
    frame = sweep().drop(columns="correct").assign(answer="A", prediction=["A", "B", "?", "C"] * 150)
    found = kinds(pd.concat([frame.assign(model="qwen"), frame.assign(model="Qwen")]))
    assert (found["invalid"].rows, found["invalid"].level, found["names"].level) == (150, "warn", "warn")


def test_budgets_of_a_videos_own_are_shown_by_run():
    frame = sweep()
    found = audit(read(frame.assign(frames=frame["frames"] * (1 + frame["video"]))))
    assert (len(found.accuracy), found.accuracy["answers"].sum()) == (3, 600)


def test_a_table_without_ids_says_why_it_cannot_be_clustered():
    text = str(audit(read(pd.DataFrame({"frames": [8, 16, 32], "correct": [40, 50, 55], "trials": 100}))))
    assert "no ids" in text
    assert "no video or question ids" in text


@pytest.mark.parametrize("annotated", [True, False])
def test_real_lmms_eval_logs(shared, annotated):
    folder = shared / "lmms-eval-longvideobench"
    found = audit(read(folder, annotations=folder / "lvb_val.json" if annotated else None))
    assert found.overview[["videos", "questions"]].to_numpy().tolist() == [[753, 1337]]
    assert found.accuracy["budget"].tolist() == [16, 24, 32]
    assert found.accuracy["accuracy"].round(3).tolist() == [0.623, 0.616, 0.609]
    assert ("log D" in found.overview.loc[0, "law"]) == annotated
    assert {finding.kind for finding in found.findings if finding.level == "warn"} <= {"uneven budgets"}


def test_a_running_time_named_length_is_noticed():
    assert kinds(sweep().assign(length=sweep()["frames"] / 7))["lengths"].rows == 200
