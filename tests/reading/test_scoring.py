import pandas as pd
import pytest

from bayeslaw.reading.read import read
from bayeslaw.reading.scoring import is_error, letter


@pytest.mark.parametrize(
    "reply",
    [
        *("B", "b", "B.", "(b)", "B)", "**B**", " [B] ", "B. A dog", "b) a dog", "B\nA dog is seen."),
        *("Answer: B", "answer: (b)", "The best answer is B.", "The answer is: **B**", "Best option: (B"),
        *("Option B", "I think it is (B).", "A man walks in, so the answer is B", "答案是B"),
        *("<think>Answer: A?</think><answer>B</answer>", r"$\boxed{B}$", '{"answer": "B"}'),
        *("Answer: A. No, the final answer is B", "B. Option A is wrong.", "It is not (A) but (B)."),
        *(
            "(Video Time = 3s) Assistant: B. A pot.",
            "ASSISTANT: B",
            "It is red.\nB",
            "It is red.\n**B. Red**",
        ),
    ],
)
def test_a_choice_is_found(reply):
    assert letter(reply) == "B"


@pytest.mark.parametrize(
    "reply",
    [
        *("", "Cannot tell", "A man walks", "I don't know", "I'm not sure", "The answer is a dog"),
        *("A or B", "(A) or (B)", "Answer: A, B", "Between (A) and (C)", "e.g. a dog", "B-roll", "AB"),
        "A Chinese man is cooking",
        "The answer is not (B).",
        "The options are:\nA. red\nB. blue",
    ],
)
def test_no_choice_is_made_up(reply):
    assert letter(reply) == ""


def test_errors_are_told_from_replies():
    assert is_error("Failed to obtain answer via API.")
    assert is_error("Video /data/a.mp4 can not load, check the source")
    assert is_error("ValueError: no frames")
    assert is_error("[LMMS_EVAL_BUDGET_EXCEEDED]")
    assert is_error("Video a.mp4 generate failed, check the source")
    assert not is_error("Terror in the crowd")
    assert not is_error("B. Error: the screen shows one")


def test_invalid_replies_are_wrong_and_failures_left_out():
    replies = ["B.", "a dog", "A", "no idea", "", "J", "ERROR: out of memory"]
    frame = pd.DataFrame({"video": "v", "question": range(7), "frames": 8, "prediction": replies})
    results = read(frame.assign(answer="a dog", options='["a cat", "a dog"]'))
    assert results.table["correct"].tolist() == [1, 1, 0, 0, 0, 0]
    assert results.table["invalid"].tolist() == [0, 0, 0, 1, 1, 1]
    assert [(finding.kind, finding.rows) for finding in results.findings] == [("failed", 1)]


def test_answers_without_letters_are_compared_as_words():
    frame = pd.DataFrame({"video": "v", "question": [1, 2, 3], "frames": 8, "answer": ["yes", "yes", "-3"]})
    results = read(frame.assign(prediction=["Yes.", "no", "3"]))
    assert results.table["correct"].tolist() == [1, 0, 0]
    assert results.findings[0].kind == "exact-match"
