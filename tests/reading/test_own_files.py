"""Files that researchers write themselves: ids, lists, evidence times and ambiguous columns."""

import json

import pandas as pd
import pytest

from bayeslaw.errors import InputError
from bayeslaw.reading.annotations import read_annotations
from bayeslaw.reading.read import read


def counted(results):
    return {finding.kind: finding.rows for finding in results.findings}


def table(**changes):
    columns = {"video": ["a", "a", "b"], "question": [1, 2, 3], "frames": 8, "correct": [1, 1, 0]}
    return pd.DataFrame({name: value for name, value in (columns | changes).items() if value is not None})


def items(*ids):
    return [
        {"id": n, "video": "v", "question": "What is it now?", "response": "A", "gt": "AB"[n % 2]}
        for n in ids
    ]


@pytest.fixture
def load(tmp_path):
    def load(value, **options):
        (tmp_path / "run.json").write_text(json.dumps(value))
        return read(tmp_path, **{"frames": 8} | options)

    return load


def test_ids_outrank_wording(load):
    assert load(items(0, 2, 3)).table[["question", "correct"]].to_numpy().tolist() == [
        ["0", 1],
        ["2", 1],
        ["3", 0],
    ]


def test_an_id_that_only_numbers_the_rows_does_not_part_a_question():
    frame = table(video="a", question="Who is it?", frames=[8, 16, 32], id=[0, 1, 2])
    assert read(frame).table["question"].nunique() == 1


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"question": "Where is Kim?"}, "same wording and no id.*--column question="),
        (
            {"id": 1, "question": ["Who is it?", "Where is it?", "Why?"]},
            "share an id but differ in their wording",
        ),
        ({"question": 1, "task": list("xyz")}, "share an id but differ in their task.*benchmark="),
    ],
)
def test_different_questions_are_never_repeats(changes, message):
    with pytest.raises(InputError, match=message):
        read(table(**changes))


def test_every_list_in_a_file_is_read(load):
    results = load({"backward": items(0, 1), "realtime": items(2), "forward": [], "seed": 0})
    assert (results.configs, results.table["section"].tolist()) == (
        ["run"],
        ["backward", "backward", "realtime"],
    )
    assert load({"qwen": items(0, 1), "llava": items(0, 1)}).configs == ["llava", "qwen"]


def test_a_list_that_cannot_be_scored_is_reported(load):
    forward = [{"id": 9, "video": "v", "test_info": [{"realtime": 5, "response": "Yes"}]}]
    results = load({"backward": items(0, 1), "forward": forward})
    assert (len(results.table), [finding.level for finding in results.findings]) == (2, ["warn"])
    assert "list 'forward'" in results.findings[0].message


@pytest.mark.parametrize("key", ["video_id", "id"])
def test_questions_inside_videos_are_rows(load, key):
    questions = [
        {"question_id": n, "answer": "B", "response": reply} for n, reply in enumerate(["B. 2.", "C"])
    ]
    found = load([{key: video, "duration": "short", "questions": questions} for video in "ab"]).table
    assert found[["video", "correct"]].to_numpy().tolist() == [["a", 1], ["a", 0], ["b", 1], ["b", 0]]


def test_answers_inside_questions_are_rows(load):
    runs = [{"frames": 8, "correct": 0}, {"frames": 16, "correct": 1}]
    found = load([{"video": "v", "id": "q", "runs": runs}], frames=None).table
    assert found[["question", "budget", "correct"]].to_numpy().tolist() == [["q", 8, 0], ["q", 16, 1]]


@pytest.mark.parametrize(
    "evidence",
    [[20, 50, 90], ["00:15-00:20", "00:50-None", "1:00-0:01:30"], ["[1, 20]", "[[45, 50], [2, 3]]", "[90]"]],
)
def test_without_a_question_time_the_question_is_asked_at_the_end(evidence):
    times = {"length": [100, 100, 600], "time_reference": evidence}
    for results in (
        read(table(**times)),
        read(table(), annotations=table(**times)),
        read(table(time_reference=evidence), annotations=table(length=times["length"])),
        read(table(length=times["length"]), annotations=table(time_reference=evidence)),
    ):
        assert results.table["distance"].tolist() == [80, 50, 510]
    assert read_annotations(table(**times))["distance"].tolist() == [80, 50, 510]
    assert read(table(query_time=95), annotations=table(**times)).table["distance"].tolist() == [75, 45, 5]


def test_parquet_holds_lists_of_windows(tmp_path):
    table(length=100, clue_intervals=[[[0.0, 1.0], [2.0, 40.5]]] * 3).to_parquet(tmp_path / "run.parquet")
    assert set(read(tmp_path).table["distance"]) == {59.5}


def test_rows_without_a_distance_are_set_aside_and_counted():
    frame = table(length=100, evidence_end=[100, None, 40])
    results = read(frame)
    assert results.table["distance"].tolist() == [60]
    assert counted(results) == {"evidence": 2, "no-evidence": 1, "zero-distance": 1}
    assert len(read(frame, columns={"answer_end": None}).table) == 3
    assert counted(read(table(distance=[0, 5, 5]))) == {"zero-distance": 1}
    with pytest.warns(UserWarning, match="set aside 1 row"):
        assert len(read_annotations(frame)) == 1


def test_an_evidence_time_that_gives_no_distance_is_a_warning():
    assert [(at.kind, at.level) for at in read(table(evidence_end=5)).findings] == [("evidence", "warn")]


def test_numbers_in_headings_are_budgets_only_when_that_is_said():
    frame = table(frames=None, correct=None, acc112=[1, 1, 0], acc224=[0, 1, 0])
    with pytest.raises(InputError, match=r"acc112, acc224\?.*--unit pixels.*--column correct="):
        read(frame)
    found = read(frame, unit="pixels").table
    assert (set(found["unit"]), set(found["budget"])) == ({"pixels"}, {112, 224})
    named = read(frame.assign(pred112="A", pred224="B"), frames=36, columns={"correct": "acc224"})
    assert named.table["correct"].tolist() == [0, 1, 0]
    tokens = frame.rename(columns={"acc112": "64 tokens", "acc224": "tokens_256"})
    assert set(read(tokens, unit="tokens").table["budget"]) == {64, 256}


@pytest.mark.parametrize("name", ["qa_acc", "accuracy", "score"])
def test_an_outcome_of_0_or_100_percent_outranks_the_reply(name):
    frame = table(correct=None, prediction="Hm.", answer="A", **{name: [100.0, 0.0, 100.0]})
    assert read(frame).table["correct"].tolist() == [1, 0, 1]


def test_a_duration_that_changes_with_the_budget_must_be_settled():
    frame = table(video="a", question="q", frames=[8, 16, 32], duration=[1.2, 2.5, 4.9])
    with pytest.raises(InputError, match=r"running time.*--column length=none"):
        read(frame)
    assert read(frame, columns={"length": "none"}).table["length"].isna().all()
    assert read(frame, columns={"length": "duration"}).table["length"].tolist() == [1.2, 2.5, 4.9]


@pytest.mark.parametrize("name", ["model", "benchmark", "task"])
def test_a_stray_spelling_is_no_group_of_its_own(name):
    frame = pd.DataFrame(
        {"video": range(9), "question": 1, "frames": 8, "correct": 1, name: ["Qwen.", *["qwen"] * 8]}
    )
    results = read(frame)
    assert (set(results.table[name]), counted(results)) == ({"qwen"}, {"spelling": 1})


def test_ids_and_numbers_match_however_they_were_saved():
    notes = pd.DataFrame(
        {"video": "cafe\u0301", "question": ["1.0", "2.0", "3.0"], "distance": "\uff19\uff10"}
    )
    assert read(table(video="caf\u00e9"), annotations=notes).table["distance"].tolist() == [90] * 3


def test_a_column_of_empty_predictions_is_not_all_wrong():
    with pytest.raises(InputError, match="every prediction is empty"):
        read(table(correct=None, prediction="", answer="A"))


def test_a_message_lists_the_files_own_columns():
    frame = pd.DataFrame({"Clip ID": ["a"], "qid": [1], "Question": ["Who is it?"], "verdict": [1]})
    with pytest.raises(InputError, match="among Clip ID, qid, Question, verdict;"):
        read(frame)
