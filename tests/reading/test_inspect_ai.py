"""Logs written by Inspect's own library."""

import sys

import pytest

from bayeslaw.errors import InputError
from bayeslaw.reading.read import read


@pytest.fixture
def write(tmp_path):
    log = pytest.importorskip("inspect_ai.log")
    from inspect_ai.scorer import Score

    def write(name, grades, frames=8, scorers=("choice",), arguments=None, temperature=None, invalid=False):
        samples = [
            log.EvalSample(
                id=f"q{place // 2}",
                epoch=place % 2 + 1,
                input="Why?",
                target="C",
                metadata={
                    "film": "v",
                    "duration": 90,
                    "question": "Why?",
                    "answer": "C",
                    "topic": "cats",
                    "n_frames": 2700,
                },
                scores=dict.fromkeys(scorers, Score(value=grade)) if grade else None,
                invalidation=log.ProvenanceData(author="a") if invalid and place else None,
                error=None if grade else log.EvalError(message="timeout", traceback="", traceback_ansi=""),
            )
            for place, grade in enumerate(grades)
        ]
        spec = log.EvalSpec(
            created="2025-01-01T00:00:00+00:00",
            task="quiz",
            task_args=arguments or {"num_frames": frames},
            dataset=log.EvalDataset(samples=3),
            model="mockllm/m",
            model_generate_config={"temperature": temperature},
            config=log.EvalConfig(epochs=2),
        )
        log.write_eval_log(log.EvalLog(status="success", eval=spec, samples=samples), str(tmp_path / name))
        return tmp_path / name

    return write


@pytest.mark.parametrize("suffix", ["eval", "json"])
def test_grades_epochs_and_metadata(tmp_path, write, suffix):
    write(f"a.{suffix}", ["C", "I", "N", "P", "C", None])
    write(f"b.{suffix}", ["C", "C"], frames=16)
    results = read(tmp_path, columns={"video": "film"})
    assert results.table[["question", "budget", "correct", "trials", "invalid"]].to_numpy().tolist() == [
        ["q0", 8, 1, 2, 0],
        ["q0", 16, 2, 2, 0],
        ["q1", 8, 0.5, 2, 1],
        ["q2", 8, 1, 1, 0],
    ]
    assert results.table.loc[0, ["config", "video", "length", "topic"]].tolist() == ["m", "v", 90, "cats"]
    assert {at.kind: at.rows for at in results.findings} == {"failed": 1, "partial": 4}


def test_one_of_several_scorers_must_be_chosen(write):
    path = write("a.eval", ["C", "I"], scorers=("choice", "judge"))
    with pytest.raises(InputError, match="choice, judge; choose with --column correct=SCORER"):
        read(path)
    assert read(path, columns={"correct": "judge"}).table["correct"].tolist() == [1]


def test_a_cut_off_log_is_refused(write):
    path = write("a.eval", ["C"])
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="cut off"):
        read(path)


def test_without_the_library_the_message_names_the_extra(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "inspect_ai.log", None)
    (tmp_path / "a.eval").write_bytes(b"PK")
    with pytest.raises(InputError, match=r"pip install .\.\[inspect\]"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("arguments", "unit", "expected"),
    [
        ({"max_frames": 8}, None, ["frames", 8]),
        ({"fps": 0.5}, None, ["fps", 0.5]),
        ({"tokens": 64}, "tokens", ["tokens", 64]),
    ],
)
def test_the_tasks_argument_outranks_a_samples_total(write, arguments, unit, expected):
    table = read(write("a.eval", ["C"], arguments=arguments), unit=unit).table
    assert table.loc[0, ["unit", "budget"]].tolist() == expected


@pytest.mark.parametrize("name", ["exact", "choice.exact"])
def test_a_key_of_a_scorers_dictionary_can_be_named(write, name):
    path = write("a.eval", [{"exact": 1, "polite": 0}, {"exact": "C", "polite": 0}])
    with pytest.raises(InputError, match=r"choice\.exact, choice\.polite; choose"):
        read(path)
    assert read(path, columns={"correct": name}).table["correct"].tolist() == [2]


def test_invalidated_samples_are_left_out_and_temperatures_remarked_on(tmp_path, write):
    write("a.eval", ["C", "C"], temperature=0, invalid=True)
    write("b.eval", ["C", "I"], frames=16, temperature=1)
    results = read(tmp_path)
    assert results.table["trials"].tolist() == [1, 2]
    assert [at.message for at in results.findings if at.kind == "settings"] == [
        "runs differ in more than their budget: temperature"
    ]
