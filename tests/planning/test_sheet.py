import runpy
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bayeslaw as bl
from bayeslaw.core.csvout import write_csv
from bayeslaw.planning.sheet import STRATEGIES, LongCellWarning

EXAMPLE = Path(__file__).parents[2] / "examples" / "fill_run_sheet.py"
THREE = (0.03, 0.15, 0.9)
KEYS = ["video", "question", "tier", "budget", "draw"]


def planned(annotations, **options):
    defaults = {"width": 50, "videos": 30, "questions": 3, "strategy": "random", "draws": 2}
    return bl.plan(annotations, **defaults | ({} if "frames" in options else {"budgets": THREE}) | options)


def alike(**times):
    return pd.DataFrame({"video": [f"v{n}" for n in range(30)], "question": "q", **times})


@pytest.fixture(scope="module")
def plan(annotations):
    return planned(annotations)


def test_has_a_row_for_each_call_and_draws_only_random_frames_again(plan):
    sheet = plan.run_sheet(strategies=STRATEGIES)
    calls = plan.recommended["calls"]
    assert list(sheet) == [
        "video",
        "question",
        "tier",
        "strategy",
        "budget",
        "distance",
        "length",
        "draw",
        "frame_times",
        "correct",
    ]
    assert sheet["strategy"].value_counts().to_dict() == {
        "random": calls,
        "uniform": calls / 2,
        "recency": calls / 2,
    }
    assert sheet["correct"].isna().all()


def test_frames_are_a_share_of_those_before_the_question(plan, annotations):
    sheet = plan.run_sheet(strategies=STRATEGIES, fps=2).merge(annotations)
    for row in sheet.itertuples():
        places, available = np.array(row.frame_times.split(), dtype=float) * 2, row.query_time * 2
        assert abs(len(places) - row.budget * available) <= 0.5 + 1e-9
        assert (places == places.round()).all()
        assert (np.diff(places) > 0).all()
        assert 0 <= places[0] <= places[-1] < available


def test_uniform_and_recency_frames_in_counts():
    plan = planned(alike(length=12), frames=(2, 6, 20))
    sheet = plan.run_sheet(strategies=["uniform", "recency"]).query("video == 'v0'")
    every = " ".join(map(str, range(12)))
    assert sheet["frames"].tolist() == [2, 6, 20] * 2
    assert sheet["frame_times"].tolist() == ["3 9", "1 3 5 7 9 11", every, "10 11", "6 7 8 9 10 11", every]


def test_random_frames_cover_the_video_evenly_and_differ_between_draws():
    sheet = planned(alike(length=1000), draws=4).run_sheet().query("budget == 0.15")
    assert sheet["frame_times"].is_unique
    times = np.array(" ".join(sheet["frame_times"]).split(), dtype=int)
    assert np.bincount(times // 100) == pytest.approx(np.full(10, len(times) / 10), rel=0.1)


def test_an_items_frames_depend_on_the_seed_and_on_no_other_item(plan, annotations):
    whole = plan.run_sheet().set_index(KEYS)["frame_times"]
    fewer = planned(annotations[20:][::-1], videos=15, questions=1, budgets=(0.03, 0.15, 0.5), draws=1)
    part = fewer.run_sheet().query("budget < 0.5").set_index(KEYS)["frame_times"]
    assert len(part) == 60
    assert part.equals(whole[part.index])
    reseeded = planned(annotations, seed=1).run_sheet().set_index(KEYS)["frame_times"]
    assert (reseeded != whole).mean() > 0.95


@pytest.mark.parametrize("design", [{}, {"frames": (4, 8, 16)}])
def test_a_filled_sheet_is_read_as_it_is(annotations, tmp_path, design):
    sheet = planned(annotations, **design).run_sheet(strategies=["random", "uniform"])
    sheet["correct"] = np.random.default_rng(0).integers(2, size=len(sheet))
    results = bl.read({"mine": write_csv(sheet, tmp_path / "sheet.csv")})
    assert not results.findings
    assert results.configs == ["mine/random", "mine/uniform"]
    assert set(results.table["unit"]) == {"frames" if design else "fraction"}
    keys = ["strategy", "video", "question", "tier", "budget", "distance", "length"]
    given = (
        sheet.rename(columns={"frames": "budget"}).groupby(keys)["correct"].agg(correct="sum", trials="size")
    )
    assert results.table.set_index(keys)[["correct", "trials"]].to_dict() == given.to_dict()


def test_a_sheet_with_answers_is_never_replaced(plan, tmp_path):
    path = tmp_path / "sheet.csv"
    plan.run_sheet(path)
    sheet = plan.run_sheet(path, fps=0.5)
    assert "\n'=SUM(A1)," in path.read_text()
    one = sheet.assign(correct=pd.Series({5: 0}))
    for content in (one, sheet.assign(prediction="A"), sheet.drop(columns="correct")):
        before = write_csv(content, path).read_bytes()
        with pytest.raises(bl.InputError, match="has answers"):
            plan.run_sheet(path)
        assert path.read_bytes() == before


def test_cells_too_long_for_excel_are_kept_whole_with_a_warning(tmp_path):
    plan, path = planned(alike(length=8000), videos=10, strategy="recency", draws=1), tmp_path / "sheet.csv"
    with pytest.warns(LongCellWarning, match="10 frame_times"):
        sheet = plan.run_sheet(path)
    assert len(pd.read_csv(path)["frame_times"][2].split()) == 7200
    assert len(bl.read(write_csv(sheet.assign(correct=1), path)).table) == 30
    with pytest.raises(bl.InputError, match="characters in one cell"):
        plan.run_sheet(fps=10)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fps": 0}, "fps is 0"),
        ({"fps": 1000}, "up to 240"),
        ({"fps": [1, 2]}, "one number"),
        ({"strategies": "best"}, "one of"),
        ({"strategies": []}, "one of"),
        ({"design": 7}, "from 0 to 0"),
    ],
)
def test_bad_options_are_refused(plan, options, message):
    with pytest.raises(bl.InputError, match=message):
        plan.run_sheet(**options)


def test_says_why_there_can_be_no_sheet(annotations):
    with pytest.raises(bl.InputError, match="real questions"):
        planned(None).run_sheet()
    with pytest.raises(bl.InputError, match="frames before one question"):
        planned(alike(length=1e12)).run_sheet()
    missed = planned(annotations, width=0.01)
    with pytest.raises(bl.InputError, match="no design meets"):
        missed.run_sheet()
    assert len(missed.run_sheet(design=0)) == missed.table["calls"][0]


def test_the_example_fills_a_sheet_with_answers_marked_simulated(plan, annotations, tmp_path, monkeypatch):
    path = tmp_path / "sheet.csv"
    plan.run_sheet(path)
    monkeypatch.setattr(sys, "argv", ["fill_run_sheet.py", str(path)])
    example = runpy.run_path(str(EXAMPLE), run_name="__main__")
    results = bl.read(path)
    assert results.simulated
    assert results.table["trials"].sum() == plan.recommended["calls"]
    assert set(results.table["video"]) == set(annotations["video"])
    with pytest.raises(SystemExit, match="must not be mixed"):
        example["fill"](path, lambda item, times: True)


def test_the_example_resumes_without_asking_anything_twice(plan, tmp_path):
    path, asked = tmp_path / "sheet.csv", []
    sheet, fill = plan.run_sheet(path), runpy.run_path(str(EXAMPLE))["fill"]

    def model(item, times):
        asked.append((item["video"], " ".join(f"{second:g}" for second in times)))
        return len(times) % 2 == 0

    def failing(item, times):
        if len(asked) == 100:
            raise MemoryError
        return model(item, times)

    with pytest.raises(MemoryError):
        fill(path, failing)
    assert fill(path, model) == len(sheet) - 100
    assert asked == list(zip(sheet["video"], sheet["frame_times"], strict=True))
    results = bl.read(path)
    assert not results.simulated
    assert results.table["correct"].sum() == (sheet["frame_times"].str.count(" ") % 2).sum()
