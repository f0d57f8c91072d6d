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


def lmms(
    folder,
    rows,
    arguments="max_frames_num=8",
    task="t",
    stamp="1",
    model="org/m",
    size=None,
    wrapper="llava_onevision",
    totals=None,
):
    config = {"model": wrapper, "model_args": f"pretrained={model},{arguments}"}
    summary = {
        "results": {task: totals or {}},
        "config": config,
        "n-samples": {task: {"original": size or len(rows)}},
    }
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
    lmms(tmp_path / "8_frames", mme("AB"), f"{key}=16", wrapper="fork")
    results = read(tmp_path)
    assert rows(results, "config", "video", "question", "budget", "correct") == [
        ["m", "000", "000-0", 16, 1],
        ["m", "000", "000-1", 16, 0],
    ]
    assert [f"taken from {key}=16" in finding.message for finding in results.findings] == [True]


def test_a_missing_frame_count_can_be_given(tmp_path):
    lmms(tmp_path / "a", mme("AB"), "device=cuda", wrapper="fork")
    lmms(tmp_path / "b", mme("AA"))
    with pytest.raises(InputError, match=r"no frame count.*give it with --frames"):
        read(tmp_path)
    assert read(tmp_path, frames={tmp_path / "a": 32}).table["budget"].tolist() == [8, 32, 8, 32]
    assert read(tmp_path / "b", frames=32).table["budget"].tolist() == [32, 32]
    assert read(tmp_path, frames=32).table["budget"].tolist() == [8, 32, 8, 32]
    assert read(tmp_path, frames={tmp_path / "a": 32, tmp_path / "b": 4}).table["budget"].tolist() == [
        4,
        32,
        4,
        32,
    ]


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
    lmms(tmp_path, mme("AB", "Who?"), task="x")
    lmms(tmp_path, mme("AB", "How?"), task="y", stamp="2")
    lmms(tmp_path, mme("AB"), model="a/step-9", stamp="3")
    lmms(tmp_path, mme("AB"), model="b/step-9", stamp="4")
    sweeps = read(tmp_path).table.groupby(["config", "benchmark"]).size()
    assert sweeps.to_dict() == {("a/step-9", "t"): 2, ("b/step-9", "t"): 2, ("m", "x"): 2, ("m", "y"): 2}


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
    assert [finding.rows for finding in results.findings if finding.kind == "failed"] == [4, 2]


def test_vlmevalkit_rates_need_lengths_and_bare_predictions_are_scored(tmp_path):
    path = tmp_path / "m_MLVU_0.5fps.tsv"
    KIT.drop(columns="score").to_csv(path, sep="\t", index=False)
    assert rows(read(path), "config", "unit", "budget", "correct") == [
        ["m", "fps", 0.5, 1],
        ["m", "fps", 0.5, 0],
        ["m", "fps", 0.5, 0],
    ]
    assert rows(read(path, unit="frames"), "budget") == [[5], [50], [50]]
    KIT.assign(duration="short").to_csv(path, sep="\t", index=False)
    with pytest.raises(InputError, match=r"0\.5 fps.*--annotations"):
        read(path, unit="frames")
    assert rows(read(path, annotations=KIT[["video", "duration"]], unit="frames"), "budget") == [[5], [50]]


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
    assert counted(results)["failed"] == 2


def sweep(folder, wrapper, *arguments, logged=None, **options):
    for day, text in enumerate(arguments, 1):
        replies = logged or mme("AB" * 3 if day % 2 else "BA" * 3)
        lmms(folder, replies, text, stamp=f"2026010{day}_120000", wrapper=wrapper, **options)


LENGTHS = pd.DataFrame({"video": ["000", "001"], "length": [9.5, 1000]})


@pytest.mark.parametrize(
    ("wrapper", "arguments", "unit", "short", "long"),
    [
        ("internvideo2", ["num_segments=8", "num_segments=16"], "frames", [8, 16], [8, 16]),
        ("llava_onevision", ["device=cuda", "max_frames_num=8"], "frames", [8, 32], [8, 32]),
        ("vllm", ["max_frame_num=768,nframes=8", "max_frame_num=768"], "frames", [8, 32], [8, 32]),
        ("vllm", ["fps=1,max_frame_num=8", "fps=1,max_frame_num=64"], "frames", [8, 10], [8, 64]),
        ("llava_vid", ["max_frames_num=16", "max_frames_num=32"], "frames", [10, 10], [16, 32]),
        ("llava_vid", ["max_frames_num=16,force_sample=True"], "frames", [16], [16]),
        ("llava_vid", ["max_frames_num=16,force_sample=False,video_fps=2"], "frames", [16], [16]),
        ("llava_onevision2", ["fixed_num_frames=64", "max_num_frames=16"], "frames", [10, 64], [16, 64]),
        ("qwen3_5", ["max_frames=4", "max_num_frames=64"], "frames", [4, 19], [4, 64]),
        ("qwen3_vl", ["total_pixels=9,max_num_frames=64"], "frames", [19], [64]),
        (
            "qwen3_vl",
            ["fps=0.5,max_num_frames=750", "fps=2,max_num_frames=750"],
            "fps",
            [0.5, 2],
            [0.5, 0.75],
        ),
        ("openai", ["video_fps=1", "video_fps=2"], "fps", [1, 2], [0.768, 0.768]),
        ("fork", ["fps=1", "fps=2"], "fps", [1, 2], [1, 2]),
    ],
)
def test_the_budget_is_what_the_wrapper_showed(tmp_path, wrapper, arguments, unit, short, long):
    sweep(tmp_path, wrapper, *arguments)
    table = read(tmp_path, annotations=LENGTHS).table
    assert (set(table["config"]), set(table["unit"])) == ({"m"}, {unit})
    budgets = table.groupby("question")["budget"].agg(list)
    assert (budgets["000-0"], budgets["001-0"]) == (short, long)


@pytest.mark.parametrize(
    ("wrapper", "arguments", "budget"),
    [("vllm", "max_frame_num={}", 32), ("qwen2_5_vl", "fps=2,max_num_frames={}", 2)],
)
def test_an_argument_is_the_budget_unless_the_replies_stay_the_same(tmp_path, wrapper, arguments, budget):
    sweep(tmp_path, wrapper, arguments.format(64), arguments.format(128))
    assert set(read(tmp_path).table["budget"]) == {64, 128}
    sweep(tmp_path, wrapper, arguments.format(64), arguments.format(128), logged=mme("AAAAAA"))
    results = read(tmp_path)
    assert rows(results, "budget", "correct", "trials") == [[budget, 2, 2]] * 6
    assert "not-a-sweep" in counted(results)
    files = sorted(tmp_path.glob("*.jsonl"))
    given = read(tmp_path, frames=dict(zip(files, [64, 128], strict=True)))
    assert set(given.table["budget"]) == {64, 128}
    assert set(counted(given)) <= {"frames-given"}


@pytest.mark.parametrize(
    ("stamp", "backend"), [("20250601_1200", ""), ("1", "lmms_eval.models.simple.vllm.VLLM")]
)
def test_the_simple_vllm_takes_its_maximum_as_the_count(tmp_path, stamp, backend):
    lmms(tmp_path, mme("AB"), stamp=stamp)
    config = {"model": "vllm", "model_args": "max_frame_num=64", "model_backend": backend}
    save(tmp_path / f"{stamp}_results.json", {"results": {"t": {}}, "config": config})
    assert set(read(tmp_path).table["budget"]) == {64}


def test_a_wrapper_that_uses_no_count_says_so(tmp_path):
    sweep(tmp_path, "gemma3", "max_num_frames=8")
    with pytest.raises(InputError, match=r"no frame count that its wrapper is known to use.*--frames"):
        read(tmp_path)


def test_any_argument_can_be_the_budget(tmp_path):
    sweep(tmp_path, "qwen3_vl", "max_pixels=1000", "max_pixels=4000")
    results = read(tmp_path, unit="max_pixels")
    assert (set(results.table["budget"]), results.findings) == ({1000, 4000}, ())
    with pytest.raises(InputError, match=r"no number named 'tokens'.*max_pixels"):
        read(tmp_path, unit="tokens")


def test_rates_and_counts_are_different_strategies(tmp_path):
    sweep(tmp_path, "qwen2_5_vl", "fps=1", "fps=2", "max_num_frames=8")
    assert read(tmp_path).table.groupby("config")["unit"].first().to_dict() == {"m": "frames", "m/fps": "fps"}


def test_a_task_without_the_video_is_a_blind_run(tmp_path):
    sweep(tmp_path, "llava_onevision", "max_frames_num=8", "max_frames_num=16", task="videomme")
    lmms(tmp_path, mme("BBBBBA", "Guess."), task="videomme_no_visual")
    results = read(tmp_path)
    assert (results.configs, results.blind["correct"].sum(), counted(results)) == (["m"], 1, {"blind": 6})
    assert set(results.table["options"]) == {4}


def test_a_task_that_hands_over_images_has_its_own_count(tmp_path):
    lmms(tmp_path, mme("AB"), task="longvideobench_val_i")
    about = {"longvideobench_val_i": {"dataset_kwargs": {"max_num_frames": 16}}}
    save(tmp_path / "1_results.json", {"results": {"t": {}}, "configs": about, "config": {"model": "longva"}})
    assert set(read(tmp_path).table["budget"]) == {16}


def test_version_0_2_3_puts_the_stamp_last(tmp_path):
    lmms(tmp_path, mme("AB")).rename(tmp_path / "samples_t_20240901_120000.jsonl")
    (tmp_path / "1_results.json").rename(tmp_path / "results_20240901_120000.json")
    results = read(tmp_path)
    assert (rows(results, "config", "budget"), results.findings) == ([["m", 8]] * 2, ())


# For each task: what it logs for a right reply, what differs for a wrong one, and the video if it shows.
SHAPES = {
    "activitynetqa": ({"video_name": "v", "Correctness": "yes", "score": 1}, {"Correctness": "no"}, "v"),
    "cgbench": ({"video_uid": "v", "question_id": 1, "duration": 9, "score": 1.0}, {"score": 0.0}, "v"),
    "cinepile": ({"question": "Who is it?", "correct": 1, "answer": "A"}, {"correct": 0}, None),
    "cvrr_partial_actions": (
        {"VideoID": "v", "correctness": "correct", "score": 4},
        {"correctness": "incorrect"},
        "v",
    ),
    "egoplan": (
        {"video_id": "v", "pred_answer": "A", "golden_choice_idx": "A", "answer": "cut"},
        {"pred_answer": "B"},
        "v",
    ),
    "egoschema_subset": ({"pred": 3, "ground_truth": "3"}, {"pred": 0}, None),
    "egotaskqa": ({"pred_answer": "A", "ground_truth": "A"}, {"pred_answer": "B"}, None),
    "mmou_test_mini": (
        {"video_id": "v", "answer": "A", "gt": "A", "score": 1},
        {"answer": "B", "score": 0},
        "v",
    ),
    "moviechat_global": (
        {"video_name": "v", "answer": "a cat", "pred": "cats", "acc": "yes"},
        {"acc": "no"},
        "v",
    ),
    "mvp_mini_temporal_reasoning": ({"video_id": "v", "rating": 1}, {"rating": 0}, "v"),
    "neptune_full_v": (
        {"key": "k", "gold": "A", "parsed_pred": "A", "is_correct": True},
        {"is_correct": False},
        None,
    ),
    "ovo_backward": (
        {"id": 1, "task": "EPM", "response": "It is A.", "ground_truth": "A"},
        {"response": None},
        None,
    ),
    "scivideobench": ({"id": "v", "correct": True}, {"correct": False}, "v"),
    "site_bench_video": ({"overall": 1.0, "total": 1}, {"overall": 0.0}, None),
    "tempcompass_yes_no": ({"video_id": "v", "gt-answer": "yes", "rating": 1}, {"rating": 0}, "v"),
    "temporalbench_short_qa": ({"item": {"video_name": "v", "GT": "A"}, "pred": "a) x"}, {"pred": "B"}, "v"),
    "timescope": ({"video": "v", "length": 60, "pred_answer": "a", "answer": "A"}, {"pred_answer": "B"}, "v"),
    "video_mmmu_adaptation": (
        {"answer": "1,300.001", "parsed_pred": ["x", 1300.0]},
        {"parsed_pred": [13.0]},
        None,
    ),
    "video_mmmu_perception": (
        {"answer": "Ohm", "parsed_pred": ["ohm's law"]},
        {"parsed_pred": ["volt"]},
        None,
    ),
    "videoevalpro": (
        {"text_gt": "red", "pred_ans": "Red", "judge_result": True},
        {"judge_result": False},
        None,
    ),
    "vsibench": ({"scene_name": "v", "ground_truth": "A", "accuracy": 1.0}, {"accuracy": 0.0}, "v"),
    "worldsense": (
        {"question_id": 0, "duration": "<1min", "score": 1.0},
        {"duration": "1-2min", "score": 0.0},
        None,
    ),
}


@pytest.mark.parametrize("task", SHAPES)
def test_each_tasks_own_verdict_is_the_outcome(tmp_path, task):
    right, change, video = SHAPES[task]
    logged = [{"filtered_resps": "So, (D).", "metric": score} for score in (right, right | change, right)]
    results = read(lmms(tmp_path, logged, task=task, totals={"metric,none": 66.7}))
    assert results.table["correct"].tolist() == [1, 0, 1]
    assert set(counted(results)) - {"contradicted"} == (set() if video else {"no-video"})
    assert not video or set(results.table["video"]) == {video}


@pytest.mark.parametrize(
    ("task", "score"),
    [
        ("own_judge", {"score": 4}),
        ("egoschema", {"pred": 1, "ground_truth": None}),
        ("camerabench_vqa", {"id": 0, "score": 1}),
        ("videott_no_leading_oe", {"pred_answer": "A cat.", "answer": "The cat"}),
        ("own", {"pred": "A cat.", "answer": "The cat"}),
    ],
)
def test_a_task_without_a_usable_score_is_passed_over_with_the_reason(tmp_path, task, score):
    lmms(tmp_path, mme("AB"))
    lmms(tmp_path, [{"filtered_resps": "So.", "metric": score}], task=task, stamp="2")
    results = read(tmp_path)
    assert len(results.table) == 2
    assert [(finding.kind, finding.level) for finding in results.findings] == [("unscored", "warn")]


@pytest.mark.parametrize("numerical", [{"MRA:.5:.95:.05": 0.4}, {"accuracy": 0.4}])
@pytest.mark.parametrize("step", [1, -1])
def test_numerical_questions_keep_their_part_marks(tmp_path, numerical, step):
    scores = [("5", numerical), ("A", {"accuracy": 1.0}), ("B", {"accuracy": 0.0})][::step]
    logged = [
        {"target": key, "filtered_resps": "A", "m": score | {"scene_name": key}} for key, score in scores
    ]
    results = read(lmms(tmp_path, logged))
    assert (rows(results, "video", "correct"), counted(results)) == ([["5", 0.4], ["A", 1], ["B", 0]], {})


def test_of_several_metrics_the_accuracy_is_taken_or_asked_for(tmp_path):
    logged = [
        {"filtered_resps": "So.", "format_score": 1.0, "acc": n, "part": {"score": 0, "total": 0}}
        for n in (0, 1)
    ]
    assert read(lmms(tmp_path, logged)).table["correct"].tolist() == [0, 1]
    path = lmms(tmp_path, [row | {"judged": True} for row in logged])
    with pytest.raises(InputError, match=r"acc, judged disagree.*--column correct="):
        read(path)
    assert read(path, columns={"correct": "judged"}).table["correct"].tolist() == [1, 1]


@pytest.mark.parametrize(("total", "levels"), [(75, []), (0.75, []), (50, ["note"]), (0.76, ["warn"])])
def test_the_harnesss_own_total_is_reproduced(tmp_path, total, levels):
    logged = mme("AAAB")
    for row, kind in zip(logged, "xxxy", strict=True):
        row["renamed"]["task_type"] = kind
    results = read(lmms(tmp_path, logged, totals={"renamed,none": total, "renamed_stderr,none": 0.75}))
    assert [finding.level for finding in results.findings] == levels


def test_failed_calls_are_left_out_and_misread_replies_reported(tmp_path):
    logged = mme("AB") + mme(["A", "A", ""])[2:]
    logged[1]["filtered_resps"] = "Based on the clip, the answer is (A)."
    logged[2]["filtered_resps"] = "[LMMS_EVAL_REQUEST_FAILED after 5 retries] 413"
    results = read(lmms(tmp_path, logged))
    assert (results.table["correct"].tolist(), counted(results)) == ([1, 0], {"failed": 1, "contradicted": 1})
    assert read(tmp_path, columns={"correct": None}).table["correct"].tolist() == [1, 1]


def test_subtasks_are_one_benchmark_and_variants_are_not(tmp_path):
    logged = [{"filtered_resps": "A", "input": "Which?\n(A) x\n(B) y\n(C) z\n", "m": {"score": 1}}]
    for task in ("mvbench_action_count", "mvbench_object_shuffle"):
        lmms(tmp_path / "a", logged, task=task)
    found = rows(read(tmp_path), "config", "task", "options")
    assert found == [["m", "action_count", 3], ["m", "object_shuffle", 3]]
    for task in ("videomme", "videomme_w_subtitle"):
        lmms(tmp_path / "b", mme("A"), task=task)
    assert read(tmp_path / "b").configs == ["m/videomme", "m/videomme_w_subtitle"]
    assert rows(read(tmp_path), "config", "benchmark")[1:] == [
        ["m", "mvbench"],
        ["m", "videomme"],
        ["m/w_subtitle", "videomme"],
    ]


def test_a_renamed_task_with_the_same_questions_can_be_a_variant(tmp_path):
    for task in ("own_aks", "own_uniform"):
        lmms(tmp_path, mme("AB"), task=task)
    assert [at.message for at in read(tmp_path).findings if "--column benchmark=none" in at.message]
    results = read(tmp_path, columns={"benchmark": None})
    assert (results.configs, "benchmark" in results.table) == (["m/own_aks", "m/own_uniform"], False)


def test_any_logged_key_can_be_named(tmp_path):
    path = lmms(tmp_path, [{"filtered_resps": "A", "m": {"score": 1, "film": "v", "ends": 5, "secs": 60}}])
    results = read(path, columns={"video": "film", "answer_end": "ends", "length": "secs"})
    assert rows(results, "video", "distance") == [["v", 55]]


def test_annotations_serve_the_benchmark_that_they_match(tmp_path):
    lmms(tmp_path, mme("AB"), task="videomme")
    other = lmms(tmp_path, [{"filtered_resps": "A", "m": {"score": 1, "id": "q"}}], task="own", stamp="2")
    assert read(tmp_path, annotations=LENGTHS).table["length"].fillna(0).tolist() == [0, 9.5, 9.5]
    both = [LENGTHS, pd.DataFrame({"question": ["q"], "video": ["v"], "length": [5]})]
    assert read(tmp_path, annotations=both).table["length"].tolist() == [5, 9.5, 9.5]
    with pytest.raises(InputError, match="no column for the video ids"):
        read(other, annotations=LENGTHS)


def kit(folder, name, frame):
    frame.to_csv(folder / f"Mod_7B_{name}.tsv", sep="\t", index=False)


def test_vlmevalkit_judges_subtasks_and_grades(tmp_path):
    for name in ("TempCompass_MCQ_8frame", "TempCompass_YorN_8frame"):
        kit(tmp_path, name, KIT[:2].drop(columns="score").assign(prediction="Hm."))
        kit(tmp_path, f"{name}_chatgpt-1106_score", KIT[:2].assign(prediction="Hm."))
    kit(tmp_path, "MLVU_OpenEnded_8frame", KIT[:2].drop(columns="score"))
    kit(tmp_path, "MLVU_OpenEnded_8frame_gpt-4-0125_score", KIT[:2].assign(score=[8, 3]))
    results = read(tmp_path)
    assert rows(results, "benchmark", "correct")[:2] == [["MLVU_OpenEnded", 0.8], ["MLVU_OpenEnded", 0.3]]
    assert rows(results, "config", "task", "correct", "options")[2:] == [
        ["Mod_7B", task, correct, 2] for correct in (1, 0) for task in ("MCQ", "YorN")
    ]
    assert [finding.kind for finding in results.findings] == ["other-files"]


@pytest.mark.parametrize(
    ("name", "columns", "scores", "distances"),
    [
        (
            "VSI-Bench_8frame_extract_matching",
            {"hit": [1, 0, None], "MRA:.5:.95:.05": [None, None, 0.3]},
            [1, 0, 0.3],
            [],
        ),
        (
            "CGBench_MCQ_Grounding_8frame_score",
            {"score": [1, 0, 0.3], "task_mode": ["long_acc", "long_acc", "miou"], "qid": [7, 8, 7]}
            | {"clue_intervals": "[[1, 2], [5, 8]]"},
            [1, 0],
            [2.5, 92],
        ),
    ],
)
def test_vlmevalkit_keeps_the_questions_on_the_whole_video(tmp_path, name, columns, scores, distances):
    kit(tmp_path, name, KIT[:3].drop(columns="score").assign(prediction=list("ABA"), **columns))
    results = read(tmp_path)
    assert rows(results, "config", "correct") == [["Mod_7B", score] for score in scores]
    assert counted(results).get("unscored", 0) == 3 - len(scores)
    assert results.table["distance"].dropna().tolist() == distances


def test_vlmevalkit_logs_no_verdict_for_video_mmmu(tmp_path):
    parsed = {"answer": ["A", "13", "13"], "parsed_pred": ["A", "[13.0]", "[12.0, 'x']"], "prediction": "So."}
    kit(tmp_path, "VideoMMMU_8frame_score", KIT[:3].drop(columns="score").assign(**parsed))
    assert read(tmp_path).table["correct"].tolist() == [1, 1, 0]


def test_the_argument_that_differs_is_the_budget_under_any_name(tmp_path):
    for name, replies in (("0.25", "BBA"), ("0.5", "BAA")):
        lmms(tmp_path / name, mme(replies), f"max_frames_num=8,retention={name},seed={len(name)}")
    assert read(tmp_path).table.groupby(["unit", "budget"])["correct"].sum().to_dict() == {
        ("retention", 0.25): 1,
        ("retention", 0.5): 2,
    }
    lmms(tmp_path / "full", mme("AAA"))
    with pytest.raises(InputError, match=r"has no retention.*--budget .*full=VALUE"):
        read(tmp_path)
    for options in ({}, {"unit": "retention"}):
        table = read(tmp_path, budget={tmp_path / "full": 1}, **options).table
        assert table.groupby("budget")["correct"].sum().to_dict() == {0.25: 1, 0.5: 2, 1: 3}


def test_two_arguments_or_a_share_removed_must_be_named(tmp_path):
    sweep(tmp_path, "longva", "prune_ratio=0,layer=2", "prune_ratio=0.75,layer=3")
    with pytest.raises(InputError, match="differ in layer, prune_ratio; name one with --unit"):
        read(tmp_path)
    with pytest.raises(InputError, match="--column removed=prune_ratio"):
        read(tmp_path, unit="prune_ratio")
    assert set(read(tmp_path, columns={"removed": "prune_ratio"}).table["budget"]) == {0.25, 1}


def test_an_argument_can_tell_strategies_apart(tmp_path):
    sweep(tmp_path, "longva", "selector=aks", "selector=uniform")
    with pytest.raises(InputError, match="differ in selector: name that with --column strategy="):
        read(tmp_path)
    assert read(tmp_path, columns={"strategy": "selector"}).configs == ["m/aks", "m/uniform"]


def with_tokens(replies, tokens):
    return [row | {"token_counts": [{"input_tokens": tokens + n}]} for n, row in enumerate(mme(replies))]


def test_token_counts_show_what_was_seen(tmp_path):
    lmms(tmp_path, with_tokens("AB", 100), "max_frames_num=8")
    lmms(tmp_path, with_tokens("BA", 100), "max_frames_num=16", stamp="2")
    with pytest.raises(InputError, match=r"not a sweep.*--frames"):
        read(tmp_path)
    files = dict(zip(sorted(tmp_path.glob("*.jsonl")), [8, 16], strict=True))
    assert set(read(tmp_path, frames=files).table["budget"]) == {8, 16}
    lmms(tmp_path, with_tokens("BA", 200), "max_frames_num=16", stamp="2")
    assert rows(read(tmp_path, unit="input_tokens"), "setting", "budget") == [
        [8, 100],
        [16, 200],
        [8, 101],
        [16, 201],
    ]


def test_a_task_may_set_the_frames(tmp_path):
    for frames in (8, 16):
        lmms(tmp_path / "a", mme("AB"), task=f"revsi_{frames}_frame", stamp=str(frames))
        lmms(tmp_path / "b", mme("AB"), task="vsibench_multiimage", stamp=str(frames))
        about = {"vsibench_multiimage": {"lmms_eval_specific_kwargs": {"default": {"num_frames": frames}}}}
        save(
            tmp_path / "b" / f"{frames}_results.json",
            {"results": {"t": {}}, "configs": about, "config": {"model": "m"}},
        )
    for folder in "ab":
        results = read(tmp_path / folder)
        assert (results.configs, set(results.table["budget"]), results.findings) == (["m"], {8, 16}, ())
    assert set(read(lmms(tmp_path, mme("AB"), task="longvideobench_val_i")).table["budget"]) == {16}


def test_tasks_that_share_no_questions_are_one_configuration(tmp_path):
    for task, answers in (("lvbench_cartoon", "AAB"), ("lvbench_sport", "CAD")):
        logged = [{"target": key, "filtered_resps": "A", "lvbench_score": key == "A"} for key in answers]
        lmms(tmp_path, logged, task=task)
    table = read(tmp_path).table
    assert (set(table["config"]), table["video"].nunique()) == ({"m"}, 6)
    assert table.groupby("task")["correct"].sum().to_dict() == {"cartoon": 2, "sport": 1}


def test_logged_videos_are_kept_and_a_models_dotted_folder_is_searched(tmp_path):
    logged = mme("ABABAB")
    for row in logged:
        row["renamed"]["video_id"] = "v"
    lmms(tmp_path / "..__model", logged)
    lmms(tmp_path / ".trash", logged, model="other")
    results = read(tmp_path)
    assert (results.configs, set(results.table["video"])) == (["m"], {"v"})
    assert [".trash" in at.message for at in results.findings] == [True]


def test_prompts_are_compared_by_question_and_copies_remarked_on(tmp_path):
    logged = [row | {"input": f"Why {n}?"} for n, row in enumerate(mme("ABC" * 10))]
    lmms(tmp_path / "a", logged[:20])
    lmms(tmp_path / "a", logged[10:], "max_frames_num=16", stamp="2")
    assert read(tmp_path / "a").findings == ()
    lmms(tmp_path / "b", logged[:20])
    assert [at.kind for at in read(tmp_path / "{model}").findings] == ["copies"]


def test_graded_tasks_are_read_by_their_own_grade(tmp_path):
    window = {"pred": [[1, 11]], "answer": [[20, 30], [0, 10]]}
    path = lmms(tmp_path / "a", [{"filtered_resps": "[1, 11]", "iou": window}], totals={"iou,none": 9 / 11})
    assert read(path).table["correct"].tolist() == [9 / 11]
    judged = [{"filtered_resps": "So.", "judge": {"score": grade, "wit": 1}} for grade in (4, 1)]
    assert read(lmms(tmp_path / "b", judged, task="video_dc499")).table["correct"].tolist() == [0.8, 0.2]
    path = lmms(tmp_path / "c", judged)
    with pytest.raises(InputError, match="--scale N"):
        read(path)
    lmms(tmp_path / "c", mme("AB"), task="videomme", stamp="2")
    assert read(tmp_path / "c", scale=4).table["correct"].tolist() == [1, 0.25, 1, 0]
    assert read(path, columns={"correct": "judge.wit"}).table["correct"].tolist() == [1, 1]


def test_a_guessed_letter_is_invalid_unless_the_reply_quotes_its_option(tmp_path):
    score = {"pred": 0, "ground_truth": "0"}
    logged = [
        {"filtered_resps": reply, "score": score, "input": "Why?\nA. to cook rice\nB. to sleep"}
        for reply in ("I cannot tell.", "He wants to cook rice, it seems")
    ]
    assert rows(read(lmms(tmp_path, logged, task="egoschema_subset")), "correct", "invalid") == [
        [0, 1],
        [1, 0],
    ]


def test_vlmevalkit_copies_and_empty_replies(tmp_path):
    frame = KIT[:2].assign(prediction=["A", ""])
    kit(tmp_path, "MLVU_8frame_score", frame)
    frame.to_json(tmp_path / "Mod_7B_MLVU_8frame_score.json", orient="records")
    results = read(tmp_path)
    assert (rows(results, "correct", "invalid"), [*counted(results)]) == ([[1, 0], [0, 1]], ["other-files"])


def test_vlmevalkit_scores_in_the_wrong_rows_are_refused_with_the_cure(tmp_path):
    kit(tmp_path, "MVBench_8frame_score", KIT.assign(prediction=list("ABAB"), score=[None, 1, 0, 1]))
    with pytest.raises(InputError, match="--column correct=none"):
        read(tmp_path)
    assert read(tmp_path, columns={"correct": None}).table["correct"].tolist() == [1, 0, 1, 0]
