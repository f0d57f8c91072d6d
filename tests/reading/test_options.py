"""What a user can say where a file does not: fields in paths, budgets, dotted names and row numbers."""

import json

import pandas as pd
import pytest

from bayeslaw.cli import main
from bayeslaw.errors import InputError
from bayeslaw.reading.read import read


def table(**changes):
    columns = {"video": ["a", "a", "b"], "question": [1, 2, 3], "correct": [1, 1, 0]}
    return pd.DataFrame({name: value for name, value in (columns | changes).items() if value is not None})


def save(path, frame):
    path.parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(path, index=False)


def runs(results):
    return results.table[["config", "unit", "budget"]].drop_duplicates().to_numpy().tolist()


def test_fields_of_a_path_fill_columns(tmp_path):
    for name in (
        "blip_keep_k8_top_k_2025a",
        "blip_k16_top_k_2025b",
        "clip_k16_aks_2025c",
        "x_kmany_aks_2025",
    ):
        save(tmp_path / name / "out.csv", table())
    results = read(tmp_path / "*_k{frames}_{model}_2025*")
    assert runs(results) == [["aks", "frames", 16], ["top_k", "frames", 8], ["top_k", "frames", 16]]
    assert ["x_kmany" in at.message for at in results.findings] == [True]
    with pytest.raises(InputError, match="matches no results"):
        read(tmp_path / "{model}.csv")


def test_a_path_that_exists_is_taken_as_it_is(tmp_path):
    save(tmp_path / "{model}.csv", table(frames=8))
    save(tmp_path / "other.csv", table(frames=8))
    assert read(tmp_path / "{model}.csv").configs == ["{model}"]


def test_a_budget_may_be_only_in_the_name(tmp_path, capsys):
    for keep in (0.1, 0.5):
        save(tmp_path / f"keep={keep}" / "toy.csv", table())
    expected = [["toy", "keep", 0.1], ["toy", "keep", 0.5]]
    assert runs(read(tmp_path / "keep={keep}")) == expected
    given = {tmp_path / f"keep={keep}": keep for keep in (0.1, 0.5)}
    assert runs(read(tmp_path, unit="keep", budget=given)) == expected
    assert main(["inspect", f"{tmp_path}/keep={{keep}}"]) == 0
    by_field = capsys.readouterr().out
    assert (
        main(["inspect", str(tmp_path), "--unit=keep", *(f"--budget={at}={to}" for at, to in given.items())])
        == 0
    )
    assert capsys.readouterr().out == by_field


def test_a_summary_does_not_hide_its_table(tmp_path):
    for frames in (8, 16):
        save(tmp_path / f"toy_{frames}frames.csv", table(frames=frames))
    (tmp_path / "toy_16frames_score.json").write_text('{"accuracy": 0.75}')
    (tmp_path / "run.log").write_text("done")
    results = read(tmp_path)
    assert runs(results) == [["toy", "frames", 8], ["toy", "frames", 16]]
    assert all(name in results.findings[-1].message for name in ("run.log", "score.json"))


def test_a_share_removed_is_turned_into_the_share_kept():
    frame = pd.concat([table(compression_ratio=0), table(compression_ratio=0.75)])
    for options in ({}, {"unit": "compression_ratio"}):
        with pytest.raises(InputError, match="--column removed=compression_ratio"):
            read(frame, **options)
    assert runs(read(frame, columns={"removed": "compression_ratio"})) == [
        ["model", "kept", 0.25],
        ["model", "kept", 1],
    ]


ROWS = [{"question": "Who is it?", "rating": rating} for rating in (1, 0, 0)]
NAMED = {"correct": "rating", "question": "row"}


@pytest.mark.parametrize(
    ("value", "columns"),
    [
        ({"a": {"x": ROWS[:1], "y": ROWS[1:2]}, "b": {"x": ROWS[2:]}}, NAMED | {"video": "key1"}),
        ({"a": ROWS[:2], "b": ROWS[2:]}, NAMED | {"video": "key1"}),
        (
            [row | {"about": {"film": at}} for row, at in zip(ROWS, "aab", strict=True)],
            NAMED | {"video": "about.film"},
        ),
        (
            {"x": {"film": "a", "rows": ROWS[:2]}, "y": {"film": "b", "rows": ROWS[2:]}},
            NAMED | {"video": "film"},
        ),
        ({str(n): ROWS[n] | {"video": "aab"[n]} for n in range(3)}, NAMED | {"question": "key1"}),
    ],
)
def test_any_nesting_can_be_named(tmp_path, value, columns):
    (tmp_path / "run.json").write_text(json.dumps(value))
    with pytest.raises(InputError, match="--column"):
        read(tmp_path, frames=8)
    rows = read(tmp_path, frames=8, columns=columns).table[["config", "video", "correct"]]
    assert rows.to_numpy().tolist() == [["run", "a", 1], ["run", "a", 0], ["run", "b", 0]]


def test_rows_are_numbered_within_each_run_and_must_stay_in_one_order():
    first = table(question=["Who is it?", "Why is it?", "Why is it?"], frames=8)
    assert read(pd.concat([first, first.assign(frames=16)]), columns={"question": "row"}).table[
        "question"
    ].tolist() == list("001122")
    with pytest.raises(InputError, match="share a row number but differ in their wording"):
        read(pd.concat([first, first.iloc[[1, 0, 2]].assign(frames=16)]), columns={"question": "row"})


def test_words_are_never_matched_beside_a_verdict():
    frame = table(frames=8, correct=None, answer="two", output=["2", "two", "3"], judge=[True, True, False])
    with pytest.raises(InputError, match="--column correct=judge"):
        read(frame)
    assert read(frame, columns={"correct": "judge"}).table["correct"].tolist() == [1, 1, 0]
    assert read(frame, columns={"correct": None}).table["correct"].tolist() == [0, 1, 0]


@pytest.mark.parametrize("name", ["label", "target", "output", "clip", "item"])
def test_an_everyday_word_may_describe_a_question(tmp_path, name):
    results = read(table(frames=8, **{name: ["in", "out", "out"]}))
    assert results.table[name].tolist() == ["in", "out", "out"]
    assert read(results.to_csv(tmp_path / "again.csv")).table.equals(results.table)


def test_gaps_that_other_cells_fill_are_no_fault():
    frame = table(frames=8, correct=[1, None, None], prediction=list("AAB"), answer="A", length=[60, None, 9])
    assert read(frame).table[["correct", "length"]].to_numpy().tolist() == [[1, 60], [1, 60], [0, 9]]


def test_a_question_without_evidence_is_counted():
    results = read(table(frames=8, length=100, time_reference=["00:10-00:20", "None-None", "00:30-None"]))
    assert results.table["distance"].tolist() == [80, 70]
    assert [at.rows for at in results.findings if at.kind == "no-evidence"] == [1]


def test_graded_and_plain_benchmarks_give_their_own_means(shared):
    frame = pd.read_csv(shared / "token-pruning.csv")
    ours = read(shared / "token-pruning.csv", unit="keep").table.groupby(["benchmark", "budget"])["correct"]
    assert ours.mean().tolist() == pytest.approx(
        frame.groupby(["benchmark", "keep"])["score"].mean().tolist()
    )


def test_repeated_answers_can_be_counted_as_trials():
    frame = table(frames=8, video="a", question=1)
    with pytest.raises(InputError, match="--column draw=row"):
        read(frame)
    assert read(frame, columns={"draw": "row"}).table[["correct", "trials"]].to_numpy().tolist() == [[2, 3]]


def test_a_second_swept_column_is_named_and_a_constant_one_reported():
    frame = pd.concat(table(frames=n, tokens=size, correct=n // 16) for n in (8, 16) for size in (64, 256))
    with pytest.raises(InputError, match="differ in frames: name that with --column strategy="):
        read(frame, unit="tokens")
    assert read(frame, unit="tokens", columns={"strategy": "frames"}).configs == ["model/16", "model/8"]
    assert [at.kind for at in read(frame.query("frames == 8"), unit="tokens").findings] == ["columns"]


def test_a_model_is_one_however_its_accent_was_saved():
    assert read(table(frames=8, model=["caf\u00e9", "cafe\u0301", "caf\u00e9"])).configs == ["caf\u00e9"]


def test_a_scale_divides_whole_benchmarks_and_never_earlier_results(tmp_path):
    save(tmp_path / "judged_8.csv", table(model="m"))  # a poor run, with no grade above 1
    save(tmp_path / "judged_16.csv", table(model="m", correct=[5, 3, 4]))
    save(tmp_path / "choice_8.csv", table(model="m"))
    earlier = read(table(model="old", benchmark="judged", frames=8, correct=[5, 2, 3]), scale=5)
    results = read(earlier, tmp_path / "{benchmark}_{frames}.csv", scale=5)
    sums = results.table.groupby(["model", "benchmark", "budget"])["correct"].sum()
    assert sums.tolist() == pytest.approx([2, 0.4, 2.4, 2])


@pytest.mark.parametrize(("mean", "scale"), [(0.7, None), (70.5, None), (3.5, 5)])
def test_a_mean_beside_a_count_is_not_taken_for_a_sum(mean, scale):
    totals = pd.DataFrame({"frames": [8, 16], "score": mean, "n": 200})
    with pytest.raises(InputError, match="mean or a sum; give --column accuracy=HEADING"):
        read(totals, scale=scale)
    correct = read(totals, scale=scale, columns={"accuracy": "score"}).table["correct"]
    assert correct.tolist() == pytest.approx([141 if mean > 5 else 140] * 2)


def test_a_run_without_frames_is_blind_in_any_unit():
    rows = pd.concat([table(frames=frames, latency=frames + 0.5) for frames in (0, 8, 16)])
    results = read(rows, unit="latency")
    assert (len(results.blind), set(results.table["setting"])) == (3, {8, 16})


def test_a_conflict_with_earlier_results_names_them_and_no_column_that_one_side_lacks():
    earlier = read(table(frames=8))
    with pytest.raises(InputError, match=r"the results read earlier, row 0: .*outcomes; name the runs"):
        read(earlier, table(frames=8, correct=0, topic="cats"))


def test_a_number_in_a_path_that_could_be_two_is_refused(tmp_path):
    save(tmp_path / "qwen2_5_vl_8f.csv", table())
    with pytest.raises(InputError, match="could be 5 or 8"):
        read(tmp_path / "{model}_{frames}*.csv")
    assert runs(read(tmp_path / "{model}_{frames}f.csv")) == [["qwen2_5_vl", "frames", 8]]


def test_frames_name_the_runs_that_are_added_to_earlier_results():
    first, second, third = (table(model="m", frames=n, latency=[n + 0.1, n + 0.2, n]) for n in (8, 16, 32))
    stepwise = read(read(first, second, unit="latency"), third, unit="latency")
    assert stepwise.table.equals(read(first, second, third, unit="latency").table)
    assert set(stepwise.table["setting"]) == {8, 16, 32}


def test_files_named_by_their_frames_are_one_sweep_in_any_unit(tmp_path):
    for frames in (8, 16):
        save(tmp_path / f"qwen_{frames}.csv", table(frames=frames, latency=[frames / n for n in (3, 5, 7)]))
    assert read(tmp_path, unit="latency").configs == ["qwen"]
    with pytest.raises(InputError, match="matches no results"):
        read(tmp_path / "llava_{frames}.csv")


@pytest.mark.parametrize(("cells", "scale"), [(["40%", "55%"], None), ([2.0, 2.75], 5)])
def test_a_column_for_each_budget_may_hold_means(cells, scale):
    means = pd.DataFrame([["m", 200, *cells]], columns=["model", "n", "8f", "16f"])
    assert read(means, scale=scale).table["correct"].tolist() == pytest.approx([80, 110])


def test_annotations_may_be_a_csv_file_among_the_results(tmp_path):
    save(tmp_path / "run.csv", table(frames=8))
    save(tmp_path / "videos.csv", pd.DataFrame({"video": ["a.mp4", "b.mp4"], "Length (min)": [1, 2]}))
    assert read(tmp_path, annotations=tmp_path / "videos.csv").table["length"].tolist() == [60, 60, 120]
    save(tmp_path / "videos.csv", pd.DataFrame({"video": ["c"], "length": [60]}))
    with pytest.raises(InputError, match="not in the annotations by video"):
        read(tmp_path, annotations=tmp_path / "videos.csv")
