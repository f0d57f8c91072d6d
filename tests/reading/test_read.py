"""Tidy tables: what is accepted, what is refused, and how configurations are named."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from bayeslaw.errors import InputError
from bayeslaw.reading.read import read
from bayeslaw.reading.results import COLUMNS


def table(**changes):
    columns = {"video": ["a", "a", "b"], "question": ["001", "1", "1"], "frames": 8, "correct": [1, 0, 1]}
    return pd.DataFrame({name: value for name, value in (columns | changes).items() if value is not None})


def counted(results):
    return {finding.kind: finding.rows for finding in results.findings}


def test_the_table_is_canonical():
    results = read(table(task=["x", "y", "y"], prompt="p", notes="n" * 200))
    assert results.table.dtypes.astype(str).to_dict() == {**COLUMNS, "task": "str"}
    assert results.table["question"].tolist() == ["001", "1", "1"]
    assert results.table["distance"].isna().all()
    assert results.configs == ["model"]
    assert [at.message.endswith(": prompt, notes") for at in results.findings] == [True]
    assert read(results) is results
    assert "3 answers of model" in repr(results)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"video": ["a", None, "b"]}, "row 1: the video id is missing"),
        ({"video": ["#NAME?", "a", "b"]}, "row 0: .*spreadsheet error"),
        ({"model": ["m", "", "m"]}, "row 1: the model is missing"),
        ({"frames": [8, 0, -1]}, "row 2: frames '-1' is negative"),
        ({"frames": 0}, "every row has a budget of 0"),
        ({"frames": [8, None, 8]}, "row 1: the budget is missing"),
        ({"frames": 0.5}, "less than one frame"),
        ({"frames": None, "budget": 16}, "above 1"),
        ({"frames": None}, "--frames N"),
        ({"distance": [1, np.inf, 2]}, "row 1: distance 'inf'"),
        ({"length": [1, 1, None]}, "row 2: has no length.*--column length=none"),
        ({"query_time": 5, "answer_end": [6, 5, 7]}, "rows 0, 1, 2: no distance is above 0"),
        ({"correct": [1, 0.5, 2]}, "row 2: correct '2' is not between 0 and 1.*--scale"),
        ({"correct": [1, "maybe", 0]}, "row 1: correct 'maybe' is neither right nor wrong"),
        ({"correct": [1, None, 0]}, "row 1: correct is empty"),
        ({"correct": [1, 4, 0], "trials": 3}, "row 1: correct '4' is not a count within trials"),
        ({"correct": None}, "no column for the outcome"),
        ({"correct": None, "prediction": "A"}, "no column for the right answer"),
        ({"correct": None, "prediction": "A", "answer": 1}, "the prediction is a letter but the answer '1'"),
        ({"question": "q"}, "row 0 and DataFrame, row 1: question 'q' .* different outcomes"),
        ({"question": "q", "run": [1, 2, 1]}, "they differ in run"),
        ({"question": None}, "no column for the question's id"),
        ({"Correct": 0}, "two columns could be the correct"),
        ({"frames": None, "budget": 1, "unit": ["frames", "fraction", "frames"]}, "count of frames"),
    ],
)
def test_bad_rows_are_refused_by_name(changes, message):
    with pytest.raises(InputError, match=message):
        read(table(**changes))


def test_repeats_count_once_and_draws_are_summed():
    draws = pd.concat([table(draw=1), table(draw=2, correct=1), table(draw=2, correct=1)])
    results = read(draws)
    assert results.table[["correct", "trials"]].to_numpy().tolist() == [[2, 2], [1, 2], [2, 2]]
    assert counted(results) == {"repeats": 3}


def test_a_question_at_two_distances_is_two_items():
    results = read(table(question="q", query_time=[30.3, 90, 30], answer_end=10.1, latency=[1, 2, 3]))
    assert results.table["distance"].tolist() == [20.2, 79.9, 19.9]
    assert "latency" not in results.table
    assert "latency" in results.findings[0].message


def test_a_named_column_is_found_in_any_letter_case():
    films = table().rename(columns={"video": "film"})
    assert read(films, columns={"video": "Film"}).table.equals(read(table()).table)
    with pytest.raises(InputError, match="'film' is not one of config"):
        read(films, columns={"film": "video"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"film": "movie"}}, "not one of"),
        ({"columns": {"length": "secs"}}, "no input has a column named 'secs'"),
        ({"frames": -1}, "not a count"),
        ({"frames": {"elsewhere": 8}}, "no results were read from"),
        ({"length": "long"}, "'video' or 'seen'"),
        ({"length": "seen"}, "needs a positive query_time"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        read(table(), **options)


def test_budget_wins_over_frames_unless_frames_is_named():
    both = table(budget=0.5)
    assert set(read(both).table["unit"]) == {"fraction"}
    assert set(read(both, columns={"frames": "frames"}).table["budget"]) == {8}


def test_pandas_types_and_indexes_are_read():
    clean = table(question=[1, 2, 3], length=[90.0, 90.0, 3700.5])
    for frame in (
        clean.convert_dtypes(),
        clean.convert_dtypes(dtype_backend="pyarrow"),
        clean.astype("category"),
        clean.astype({"question": float, "correct": bool}),
        clean.set_index(["video", "question"]),
        clean.assign(length=pd.to_timedelta(clean["length"], unit="s")),
    ):
        before = frame.copy()
        pd.testing.assert_frame_equal(read(frame).table, read(clean).table)
        pd.testing.assert_frame_equal(frame, before)


def test_questions_without_videos_are_their_own_with_a_warning():
    results = read(table(video=None, question=["1", "2", "3"]))
    assert results.table["video"].tolist() == ["1", "2", "3"]
    assert [(finding.kind, finding.level) for finding in results.findings] == [("no-video", "warn")]


@pytest.mark.parametrize("accuracy", [[0.455, 0.5], [45.5, 50], ["45.5%", "50 %"]])
def test_accuracies_with_counts_need_no_ids(accuracy):
    frame = pd.DataFrame({"frames": [8, 16], "accuracy": accuracy, "n": 200})
    found = read(frame).table
    assert found[["video", "question", "correct"]].to_numpy().tolist() == [["", "", 91], ["", "", 100]]
    with pytest.raises(InputError, match="add a `trials` column"):
        read(frame.drop(columns="n"))


def test_cells_without_ids_differ_by_what_describes_them():
    frame = pd.DataFrame({"frames": 8, "correct": 5, "trials": 9, "task": list("xxy"), "length": [1, 2, 1]})
    assert read(frame).table["trials"].sum() == 27


def test_a_filled_run_sheet_is_read():
    sheet = table(strategy="random", draw=0, tier="near", frame_times="1.5 3.25", simulated=True)
    results = read(sheet)
    assert list(results.table) == list(COLUMNS)
    assert (results.configs, results.simulated) == (["model/random"], True)
    with pytest.raises(InputError, match="correct is empty"):
        read(sheet.assign(correct=None))


def test_names_replace_one_model_and_never_pool_two():
    assert read({"x": table(model="m"), "y": table()}).configs == ["x", "y"]
    assert read({"x": table(model=["m", "n", "n"])}).configs == ["x/m", "x/n"]
    assert read(table(model="m", config=["u", "v", "v"])).configs == ["m/u", "m/v"]


@pytest.mark.parametrize(
    ("files", "configs"),
    [
        ({"qwen.csv": 8, "llava.csv": 16}, ["llava", "qwen"]),
        ({"q-8B_8f.csv": 8, "q-8B_16f.csv": 16, "l_frames8.csv": 8, "l_frames16.csv": 16}, ["l", "q-8B"]),
        ({"q/8.csv": 8, "q/16.csv": 16}, ["q"]),
        ({"q/8/out.csv": 8, "q/16/out.csv": 16, "l/8/out.csv": 8, "l/16/out.csv": 16}, ["l/out", "q/out"]),
        ({"a/out.csv": 8, "b/out.csv": 8}, ["a/out", "b/out"]),
        ({"qwen2.csv": 8, "qwen3.csv": 16}, ["qwen2", "qwen3"]),
    ],
)
def test_nameless_files_are_named_by_their_paths(tmp_path, files, configs):
    for name, frames in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        table(frames=frames).to_csv(tmp_path / name, index=False)
    assert read(tmp_path).configs == configs


def test_a_folder_counts_links_once_and_lists_what_it_passes_over(tmp_path):
    table().to_csv(tmp_path / "run.csv")
    (tmp_path / "link.csv").symlink_to(tmp_path / "run.csv")
    (tmp_path / "loop").symlink_to(tmp_path)
    (tmp_path / "~$run.xlsx").write_text("lock")
    (tmp_path / "settings.json").write_text('{"model": "m", "output": "logs"}')
    (tmp_path / "estimates.csv").write_text("config,estimate\nm,1\n")
    results = read(tmp_path, tmp_path / "run.csv")
    assert (results.configs, len(results.table)) == (["run"], 3)
    assert [finding.kind for finding in results.findings] == ["other-files"]


def test_a_folder_without_results_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no results"):
        read(tmp_path)


def test_reading_imports_no_heavy_library():
    code = "import sys, bayeslaw.datasets, bayeslaw.design.audit; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"pymc", "scipy", "xarray", "numba", "pooch", "inspect_ai"} & set(loaded.split())


def test_a_loose_name_for_trials_is_not_trusted_beside_ids():
    assert read(table(n=16)).table["trials"].tolist() == [1, 1, 1]
    assert read(table(n=16), columns={"trials": "n"}).table["trials"].tolist() == [16, 16, 16]


def test_a_row_of_totals_is_refused():
    frame = pd.DataFrame({"frames": 8, "task": ["x", "y", "Overall"], "correct": [1, 2, 3], "n": [4, 4, 8]})
    with pytest.raises(InputError, match="row 2: 'Overall' seems to sum other rows"):
        read(frame)


def test_a_label_typed_two_ways_is_one():
    typed = ["short", "Short.", "short"]
    found = read(table(video="a", question="q", frames=[8, 16, 32], tier=typed, task=typed)).table
    assert {*found["tier"], *found["task"]} == {"short"}
