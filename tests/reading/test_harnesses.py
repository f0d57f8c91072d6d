"""Logs of lmms-eval, VLMEvalKit and LVOmniBench, made up in each tool's layout."""

import json

import pandas as pd
import pytest

from bayeslaw.errors import InputError
from bayeslaw.reading.read import read


def save(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(map(json.dumps, value)) if path.suffix == ".jsonl" else json.dumps(value))
    return path


def lmms(folder, rows, arguments="max_frames_num=8", task="t", stamp="1", model="org/m", size=None):
    config = {"model": "wrapper", "model_args": f"pretrained={model},{arguments}"}
    summary = {"results": {task: {}}, "config": config, "n-samples": {task: {"original": size or len(rows)}}}
    save(folder / f"{stamp}_results.json", summary)
    return save(
        folder / f"{stamp}_samples_{task}.jsonl", [{"doc_id": n, **row} for n, row in enumerate(rows)]
    )


def mme(replies, prompt="Why?"):
    scores = [
        {"question_id": f"{n // 3:03}-{n % 3}", "duration": "short", "pred_answer": reply, "answer": "A"}
        for n, reply in enumerate(replies)
    ]
    return [{"filtered_resps": at["pred_answer"], "renamed": at, "input": prompt} for at in scores]


def rows(results, *names):
    return results.table[list(names)].to_numpy().tolist()


def counted(results):
    return {finding.kind: finding.rows for finding in results.findings}


@pytest.mark.parametrize("key", ["max_frames_num", "max_num_frames", "num_frame", "max_frame_num", "nframes"])
def test_frames_come_from_the_record_not_the_folder(tmp_path, key):
    lmms(tmp_path / "8_frames", mme("AB"), f"{key}=16")
    results = read(tmp_path)
    assert rows(results, "config", "video", "question", "budget", "correct") == [
        ["m", "000", "000-0", 16, 1],
        ["m", "000", "000-1", 16, 0],
    ]
    assert results.findings == ()


def test_a_missing_frame_count_can_be_given(tmp_path):
    lmms(tmp_path / "a", mme("AB"), "device=cuda")
    lmms(tmp_path / "b", mme("AA"))
    with pytest.raises(InputError, match="no frame count; give it with --frames"):
        read(tmp_path)
    assert read(tmp_path, frames={tmp_path / "a": 32}).table["budget"].tolist() == [8, 32, 8, 32]
    assert read(tmp_path / "b", frames=32).table["budget"].tolist() == [32, 32]


def test_the_old_layout_has_videos_in_its_docs(tmp_path):
    score = {"question_id": "Who is it?", "task_type": "AR", "pred_answer": "B", "answer": "B"}
    row = {"doc_id": 4, "doc": {"video_name": "v.mp4", "duration": 99.5}, "filtered_resps": ["B"]}
    arguments = {"model": "llava", "model_args": "max_frames_num=4"}
    save(tmp_path / "mlvu.json", {"args": arguments, "logs": [row | {"mlvu_percetion_score": score}]})
    save(tmp_path / "results.json", {"results": {"mlvu": {}}, "configs": {}})
    found = rows(read(tmp_path), "config", "video", "question", "budget", "length", "correct", "task_type")
    assert found == [["llava", "v.mp4", "4", 4, 99.5, 1, "AR"]]


def test_guesses_are_wrong_and_errors_left_out(tmp_path):
    replies = ["B.", "It shows B, I believe", "Sorry.", "Video a.mp4 can not load, check the source"]
    scores = [{"id": f"-a_b_{n}", "duration_group": 60, "answer": "B", "parsed_pred": "B"} for n in range(4)]
    logged = [
        {"target": "1", "filtered_resps": [r], "lvb_acc": s} for r, s in zip(replies, scores, strict=True)
    ]
    results = read(lmms(tmp_path, logged))
    assert rows(results, "video", "correct", "invalid") == [["-a_b", 1, 0], ["-a_b", 1, 0], ["-a_b", 0, 1]]
    assert counted(results) == {"guessed": 1, "failed": 1}
    assert "1 of them had been scored as right" in results.findings[1].message


def test_a_boolean_score_has_no_videos(tmp_path):
    logged = [{"target": "A", "filtered_resps": [reply], "lvbench_score": reply == "A"} for reply in "AB"]
    results = read(lmms(tmp_path, logged))
    assert rows(results, "video", "question", "correct") == [["0", "0", 1], ["1", "1", 0]]
    assert counted(results) == {"no-video": 2}


def test_tasks_and_checkpoints_are_never_pooled(tmp_path):
    lmms(tmp_path, mme("AB"), task="x")
    lmms(tmp_path, mme("AB"), task="y", stamp="2")
    lmms(tmp_path, mme("AB"), model="a/step-9", stamp="3")
    lmms(tmp_path, mme("AB"), model="b/step-9", stamp="4")
    assert read(tmp_path).configs == ["a/step-9", "b/step-9", "m/x", "m/y"]


def test_appended_rows_partial_runs_and_other_prompts_are_reported(tmp_path):
    lmms(tmp_path, [*mme("AB"), mme("AA")[1] | {"doc_id": 1}], size=5)
    lmms(tmp_path, mme("AB", "How?"), "max_frames_num=16,max_pixels=9,device_map=auto", stamp="2")
    results = read(tmp_path)
    assert results.table["correct"].tolist() == [1, 1, 1, 0]
    assert counted(results) == {"repeats": 1, "partial": 3, "settings": 0, "prompts": 2}
    assert results.findings[2].message.endswith("budget: max_pixels")


def test_a_rerun_counts_once_and_another_run_is_refused(tmp_path):
    lmms(tmp_path, mme("AB" * 100))
    lmms(tmp_path, mme("AB" * 99 + "AA"), stamp="2")
    results = read(tmp_path)
    assert (results.table["trials"].sum(), results.table["correct"].sum()) == (200, 101)
    assert counted(results) == {"rerun": 200}
    lmms(tmp_path, mme("BA" * 100), stamp="2")
    with pytest.raises(InputError, match=r"1_samples.*2_samples.*NAME=PATH"):
        read(tmp_path)


def test_totals_without_samples_say_what_to_run(tmp_path):
    lmms(tmp_path, mme("A")).unlink()
    with pytest.raises(InputError, match="--log_samples"):
        read(tmp_path)


KIT = pd.DataFrame(
    {
        "index": [0, 1, 2, 3],
        "video": ["a", "b", "b", "b"],
        "duration": [10.5, 100, 100, 100],
        "question": "Who is it?",
        "candidates": "['a cat', 'a dog']",
        "answer": "a cat",
        "prediction": ["A", "(B) a dog", "Failed to obtain answer via API.", None],
        "score": [1, 0, 1, -1],
    }
)


def test_vlmevalkit_is_read_from_its_score_files(tmp_path):
    folder = tmp_path / "my_model" / "T1"
    folder.mkdir(parents=True)
    KIT.to_excel(folder / "my_model_Own_set_8frame_score.xlsx", index=False)
    KIT.drop(columns="score").to_excel(folder / "my_model_Own_set_8frame.xlsx", index=False)
    KIT.to_csv(folder / "my_model_Own_set_16frame_score.tsv", sep="\t", index=False)
    KIT.to_json(folder / "my_model_Own_set_8frame_subs_score.json", orient="records")
    (folder / "my_model_Own_set_8frame_tmp.pkl").write_bytes(b"\x80")
    (folder / "my_model_Own_set_8frame_acc.csv").write_text("task,success,overall,acc\nego,1,2,50\n")
    for path in list(folder.iterdir()):
        (folder.parent / path.name).symlink_to(path)
    results = read(tmp_path)
    assert results.configs == ["my_model/Own_set", "my_model/Own_set_subs"]
    assert rows(results, "video", "budget", "correct")[:4] == [
        ["a", 8, 1],
        ["a", 16, 1],
        ["b", 8, 0],
        ["b", 16, 0],
    ]
    assert [finding.rows for finding in results.findings if finding.kind == "failed"] == [2, 2, 2]


def test_vlmevalkit_rates_need_lengths_and_bare_predictions_are_scored(tmp_path):
    path = tmp_path / "m_MLVU_0.5fps.tsv"
    KIT.drop(columns="score").to_csv(path, sep="\t", index=False)
    assert rows(read(path), "config", "budget", "correct") == [["m", 5, 1], ["m", 50, 0]]
    KIT.assign(duration="short").to_csv(path, sep="\t", index=False)
    with pytest.raises(InputError, match=r"0\.5 fps.*--annotations"):
        read(path)
    assert rows(read(path, annotations=KIT[["video", "duration"]]), "budget") == [[5], [50]]


def test_lvomnibench_leaves_out_what_it_skipped(tmp_path):
    shared = {"video_id": "v", "options": ["A. x", "B. y"], "correct_option": "A", "duration": "12:30"}
    logged = [
        shared
        | {"question": f"Why {n}?", "model_prediction": at, "is_correct": at == "A", "skipped": at is None}
        for n, at in enumerate(["A", "", None])
    ]
    for frames in (8, 16):
        save(tmp_path / f"omni_{frames}" / "final_predictions.json", logged[:: 1 if frames == 8 else -1])
        save(tmp_path / f"omni_{frames}" / "logs" / "intermediate_rank0_10.json", logged[:1])
    results = read(tmp_path, frames={tmp_path / "omni_8": 8, tmp_path / "omni_16": 16})
    assert results.configs == ["omni"]
    assert results.table["question"].nunique() == 2
    assert sorted(rows(results, "correct", "invalid", "length")) == [[0, 1, 750]] * 2 + [[1, 0, 750]] * 2
    assert counted(results)["failed"] == 1
