import json

import pandas as pd
import pytest

from bayeslaw.errors import InputError
from bayeslaw.reading.annotations import read_annotations
from bayeslaw.reading.read import read

RIVER = [
    {"video_id": "-v", "duration_sec": 900, "question_id": "-v@1", "question": "Who is it?"}
    | {
        "question_type": f"Memory@{tier}",
        "question_time": time,
        "time_reference": [30, 20],
        "correct_answer": "B",
    }
    for tier, time in (("short", 45), ("very_long", 950))
]
MLVU = [
    {"video": video, "duration": length, "question": "Who is it?", "candidates": options, "answer": "a cat"}
    for video, length, options in (("a.mp4", 10, ["a cat", "a dog"]), ("b.mp4", 20, ["a dog", "a cat"]))
]


@pytest.fixture
def saved(tmp_path):
    def saved(records, name="notes.json"):
        (tmp_path / name).write_text(
            "\n".join(map(json.dumps, records)) if "jsonl" in name else json.dumps(records)
        )
        return tmp_path / name

    return saved


def answers(**columns):
    return pd.DataFrame({"frames": 8, "prediction": ["B", "A"], **columns})


@pytest.mark.parametrize(
    "which",
    [
        {"tier": ["Short", "very long"]},
        {"question_type": ["Memory@short", "Memory@very_long"]},
        {"question_time": [45, 950]},
    ],
)
def test_river_items_are_joined_and_scored(saved, which):
    results = read(answers(question_id="-v@1", **which), annotations=saved(RIVER))
    found = results.table[["video", "distance", "length", "correct"]].to_numpy().tolist()
    assert found == [["-v", 25, 900, 1], ["-v", 930, 900, 0]]
    assert {finding.kind: finding.rows for finding in results.findings} == {"reversed": 2, "late": 1}


def test_the_length_can_be_the_part_seen(saved):
    assert read_annotations(saved(RIVER), length="seen")["length"].tolist() == [45, 950]
    table = answers(question="-v@1", tier=["short", "very_long"])
    assert read(table, annotations=saved(RIVER), length="seen").table["length"].tolist() == [45, 950]


def test_answers_added_to_rivers_own_records_are_read(saved):
    table = read(saved([item | {"prediction": "B", "frames": 8} for item in RIVER])).table
    assert table[["tier", "distance", "correct"]].to_numpy().tolist() == [
        ["short", 25, 1],
        ["very_long", 930, 1],
    ]


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"question": "-v@1"}, "several items for question '-v@1'; add a `video` or `tier`"),
        ({"question": ["-v@1", "x"], "tier": "short"}, "row 1: not in the annotations .*'x' 'short'.*'-v@1'"),
    ],
)
def test_unmatched_rows_are_refused_with_examples(saved, columns, message):
    with pytest.raises(InputError, match=message):
        read(answers(**columns), annotations=saved(RIVER))


def test_a_table_of_videos_adds_lengths():
    lengths = pd.DataFrame({"video": ["clips/a.mp4", "clips/b.mp4"], "minutes": [1, 2], "genre": ["x", "y"]})
    table = answers(video=["b", "a"], question=1, answer="A")
    found = read(table, annotations=lengths, columns={"length": "minutes"}).table
    assert found[["video", "length", "genre"]].to_numpy().tolist() == [["a", 60, "x"], ["b", 120, "y"]]


def test_mlvu_is_matched_by_wording_not_by_row_number(saved):
    prompts = ["Who is it?\n(A) a dog\n(B) a cat\n", "Who is it?\n(A) a cat\n(B) a dog\n"]
    scores = [
        {"question_id": text, "pred_answer": "A", "answer": key}
        for text, key in zip(prompts, "BA", strict=True)
    ]
    logged = [{"doc_id": n, "filtered_resps": ["A"], "mlvu_score": score} for n, score in enumerate(scores)]
    results = read(saved(logged, "1_samples_mlvu.jsonl"), annotations=saved(MLVU), frames=8)
    assert results.table[["video", "length", "correct"]].to_numpy().tolist() == [
        ["a.mp4", 10, 1],
        ["b.mp4", 20, 0],
    ]
    assert results.findings == ()
    with pytest.raises(InputError, match="line 1: not in the annotations by wording"):
        read(saved(logged, "1_samples_mlvu.jsonl"), annotations=saved(MLVU[:1]), frames=8)


def test_lvbench_has_questions_inside_videos(saved):
    questions = [
        {"uid": 7, "question": "Why so?\n(A) x\n(B) y", "answer": "A", "time_reference": "00:15-00:19"}
    ]
    notes = saved([{"key": "k", "qa": questions, "video_info": {"duration_minutes": 1.5}}], "meta.jsonl")
    logged = {
        "doc_id": 0,
        "filtered_resps": ["A"],
        "lvbench_score": True,
        "input": "Why so?\n(A) x\n(B) y\nPick.",
    }
    table = read(saved([logged], "1_samples_lvbench.jsonl"), annotations=notes, frames=8).table
    assert table[["video", "question", "length", "distance"]].to_numpy().tolist() == [["k", "7", 90, 71]]


def test_longvideobench_counts_options_from_zero(saved):
    notes = [{"id": f"v_{n}", "video_id": "v", "question": "Why?", "correct_choice": 1} for n in range(2)]
    assert read(answers(id=["v_0", "v_1"]), annotations=saved(notes)).table["correct"].tolist() == [1, 0]
    results = read(answers(id=["v_0", "v_1"], answer="A"), annotations=saved(notes))
    assert "another right answer in 2 rows" in results.findings[0].message


def test_mlvus_own_files_add_lengths_by_video(shared):
    sweep = pd.read_csv(shared / "mlvu-frame-sweep.csv", nrows=2000)
    joined = read(sweep.drop(columns="length"), annotations=shared / "mlvu-upstream" / "mlvu").table
    assert joined["length"].to_numpy() == pytest.approx(read(sweep).table["length"].to_numpy(), rel=0.01)


def test_mlvus_dev_set_has_the_options_in_its_questions(saved):
    notes = [
        item | {"question": f"Who is it?\n(A) {item['candidates'][0]}\n(B) {item['candidates'][1]}\n"}
        for item in MLVU
    ]
    score = {"question_id": notes[1]["question"], "pred_answer": "B", "answer": "B"}
    logged = saved([{"doc_id": 0, "filtered_resps": "B", "mlvu_score": score}], "1_samples_mlvu_dev.jsonl")
    assert read(logged, annotations=saved(notes), frames=8).table["video"].tolist() == ["b.mp4"]
