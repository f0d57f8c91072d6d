"""Budgets with a name, caps on short videos, blind runs, benchmarks and the number of options."""

import numpy as np
import pandas as pd
import pytest

from bayeslaw.design.audit import audit
from bayeslaw.errors import InputError
from bayeslaw.reading.read import read


def sweep(name="frames", budgets=(16, 64, 256)):
    frame = pd.MultiIndex.from_product([range(12), range(3), budgets], names=["video", "question", name])
    return frame.to_frame(index=False).assign(correct=np.random.default_rng(0).random(len(frame)) < 0.5)


def capped():
    frame = sweep("cap")
    length = np.array([10, 16, 40, 100, 300, 900])[frame["video"] % 6]
    return frame.assign(length=length, frames=np.minimum(frame["cap"], length))


def round_trip(results, tmp_path):
    again = read(results.to_csv(tmp_path / "again.csv"))
    pd.testing.assert_frame_equal(again.table, results.table)
    pd.testing.assert_frame_equal(again.blind, results.blind)


@pytest.mark.parametrize(
    ("name", "budgets"), [("tokens", [64, 65536]), ("fps", [0.5, 2]), ("KV size", [1, 9])]
)
def test_any_column_can_be_the_budget(tmp_path, name, budgets):
    results = read(sweep(name, budgets).assign(frames=32), unit=name)
    assert set(results.table["unit"]) == {name}
    assert audit(results).accuracy["budget"].tolist() == budgets
    assert f"{name}  accuracy" in str(audit(results))
    round_trip(results, tmp_path)


def test_a_unit_can_name_a_column_called_something_else():
    expected = read(sweep("tokens"), unit="tokens").table
    assert read(sweep("budget"), unit="tokens").table.equals(expected)
    assert read(sweep("n_tok"), unit="tokens", columns={"budget": "n_tok"}).table.equals(expected)
    assert read(sweep("budget"), unit="Frames").table.equals(read(sweep()).table)


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (sweep("cache_size"), {}, "among video, question, cache_size, correct.*--unit cache_size"),
        (sweep("tokens").assign(frames=8), {}, "differ in tokens.*--unit tokens"),
        (sweep(), {"unit": "tokens"}, "no column for the budget in tokens"),
        (read(sweep()), {"unit": "tokens"}, "its unit is 'frames'"),
        (sweep(), {"unit": 3}, "takes a name"),
    ],
)
def test_an_unclear_budget_names_the_option(frame, options, message):
    with pytest.raises(InputError, match=message):
        read(frame, **options)


@pytest.mark.parametrize("heading", ["setting", "max_frames"])
@pytest.mark.parametrize("descending", [False, True])
def test_short_videos_keep_a_row_for_each_cap(tmp_path, heading, descending):
    frame = capped().sort_values("cap", ascending=not descending)
    results = read(frame.rename(columns={"cap": heading}))
    assert (results.table["budget"] == np.minimum(results.table["setting"], results.table["length"])).all()
    shown = audit(results).accuracy.set_index("budget")["accuracy"]
    assert shown.to_dict() == frame.groupby("cap")["correct"].mean().to_dict()
    round_trip(results, tmp_path)


def test_a_repeat_in_a_grid_with_holes_is_no_cap():
    frame = sweep().drop(index=2)
    assert read(pd.concat([frame, frame.loc[[1]]])).table["trials"].sum() == len(frame)


def test_a_setting_that_is_a_label_stays_text():
    table = read(sweep().assign(setting="indoors")).table
    assert ("setting" in table, set(table["setting_label"])) == (False, {"indoors"})


def test_a_blind_run_is_a_baseline(tmp_path):
    frame = sweep(budgets=(0, 8, 16))
    results = read(frame.assign(length=np.where(frame["frames"] > 0, 60, np.nan)))
    assert (set(results.table["budget"]), len(results.blind)) == ({8, 16}, 36)
    accuracy = f"{frame.query('frames == 0')['correct'].mean():.1%}"
    assert [(at.kind, at.rows, accuracy in at.message) for at in results.findings] == [("blind", 36, True)]
    assert f"blind     {accuracy}" in str(audit(results))
    assert list(read(sweep()).blind) == list(read(sweep()).table)
    round_trip(results, tmp_path)


def test_equal_ids_in_two_benchmarks_are_different_questions(tmp_path):
    one = sweep().assign(benchmark="one", length=60, task="x")
    two = sweep(budgets=(8, 16)).assign(benchmark="two", task="y")
    results = read(one, two)
    assert results.table.groupby(["benchmark", "task"]).size().tolist() == [108, 72]
    assert audit(results).overview[["config", "budgets"]].to_numpy().tolist() == [
        ["model [one]", 3],
        ["model [two]", 2],
    ]
    round_trip(results, tmp_path)


def test_options_are_counted_however_they_are_listed(tmp_path):
    cells = [
        '["yes", "no"]',
        "['a', 'b', \"c's\"]",
        "['a' 'b' 'c' 'd']",
        "A. x\nB. y",
        '{"A": 1, "B": 2}',
        "5",
        "",
    ]
    results = read(pd.DataFrame({"video": range(7), "frames": 8, "correct": 1, "candidates": cells}))
    assert results.table["options"].fillna(0).tolist() == [2, 3, 4, 2, 2, 5, 0]
    round_trip(results, tmp_path)


def test_a_number_that_describes_a_question_has_a_decimal_point():
    frame = sweep()
    table = read(frame.assign(difficulty=np.where(frame["video"] < 6, "0,25", "2"))).table
    assert set(map(float, table["difficulty"])) == {0.25, 2}


def costed():
    frame = sweep()
    return frame.assign(
        latency=(frame["frames"] * np.random.default_rng(1).lognormal(0, 1, 108)).round(1) + 1
    )


@pytest.mark.parametrize("heading", ["frames", "setting"])
def test_a_cost_for_each_row_is_the_budget_and_the_frames_name_the_run(tmp_path, heading):
    frame = costed()
    results = read(frame.rename(columns={"frames": heading}), unit="latency")
    found = results.table.groupby("setting")[["budget", "correct"]].sum()
    assert found.to_numpy() == pytest.approx(frame.groupby("frames")[["latency", "correct"]].sum().to_numpy())
    round_trip(results, tmp_path)


def test_a_file_or_a_label_is_a_run():
    frame = costed().drop(columns="frames").assign(run=np.tile(["low", "mid", "top"], 36))
    files = read({"m": [rows for _, rows in frame.groupby("run")]}, unit="latency").table
    labelled = read({"m": frame.rename(columns={"run": "setting"})}, unit="latency").table
    assert sorted(set(files["setting"])) == pytest.approx(frame.groupby("run")["latency"].mean().tolist())
    assert labelled.equals(files)
    caps = read({"m": [rows for _, rows in capped().groupby("cap")]}).table
    assert caps.groupby("setting").size().to_dict() == {16: 36, 64: 36, 256: 36}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("longest", [40, 900])
def test_no_answer_of_a_short_video_is_lost_in_any_order(seed, longest):
    frame = capped().query("length <= @longest").drop(columns="cap")
    table = read(frame.sample(frac=1, random_state=seed)).table
    assert table.equals(read(frame).table)
    assert (table["correct"].sum(), table["trials"].sum()) == (frame["correct"].sum(), len(frame))


def test_graded_scores_are_summed(tmp_path):
    frame = sweep().assign(correct=np.arange(108) % 6)
    with pytest.raises(InputError, match="--scale N"):
        read(frame)
    results = read(pd.concat([frame.assign(draw=1), frame.assign(draw=2)]), scale=5)
    assert results.table["correct"].sum() == pytest.approx(2 * frame["correct"].sum() / 5)
    assert results.table.dtypes[["correct", "trials"]].tolist() == ["float64", "int64"]
    assert read(frame.assign(correct=5), scale=5).table["correct"].dtype == "int64"
    round_trip(results, tmp_path)
