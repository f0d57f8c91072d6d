"""Which questions and budgets a smaller design takes."""

import numpy as np
import pandas as pd
import pytest

import bayeslaw as bl
from bayeslaw.planning import candidates, mix, pool
from bayeslaw.simulation import designs

FRAMES = (8, 32, 128)


def benchmark(seed, mixed):
    """Tasks whose videos have very different numbers of questions. A share of questions has any task."""
    rng = np.random.default_rng(seed)
    kinds = rng.integers(4, size=300)
    counts = 1 + rng.poisson(np.array([0, 0.3, 2, 6])[kinds])
    video = np.repeat(np.arange(300), counts)
    task = np.where(rng.random(len(video)) < mixed, rng.integers(4, size=len(video)), kinds[video])
    return pd.DataFrame({"video": video, "question": range(len(video)), "task": task, "length": 200}).astype(
        {"video": str, "question": str, "task": str}
    )


def misplaced(part, whole):
    shares = [rows["task"].value_counts(normalize=True) for rows in (part, whole)]
    return shares[0].sub(shares[1], fill_value=0).abs().sum() / 2


@pytest.mark.parametrize("mixed", [0, 0.3, 1])
@pytest.mark.parametrize("seed", range(3))
def test_fewer_questions_and_videos_keep_the_mix(seed, mixed):
    items = benchmark(seed, mixed)
    source = pool.from_annotations(items, seed)
    for most in (1, 2, 4, 100):
        own = source.capped(most)
        assert own.videos > 100
        assert own.items.groupby("video").size().max() <= most
        assert misplaced(own.items, items) <= mix.TOLERANCE + 1e-9
    assert misplaced(source.capped(1).take(60), items) < 0.05
    assert len(source.capped(100).items) == len(items)


def test_the_first_videos_are_neither_the_large_nor_the_small_ones():
    items = benchmark(0, 0)
    sizes = [len(pool.from_annotations(items, seed).capped(100).take(40)) / 40 for seed in range(30)]
    assert np.mean(sizes) == pytest.approx(len(items) / 300, abs=3 * np.std(sizes) / np.sqrt(30))


def test_a_design_that_would_change_the_mix_is_not_at_hand():
    items = benchmark(0, 0)
    plan = bl.plan(items, frames=FRAMES, videos=[100, 300], questions=1, width=50)
    assert plan.table["available"].tolist() == [True, False]
    sheet = plan.run_sheet()
    assert len(sheet) == plan.recommended["calls"] == 300
    assert misplaced(sheet, items) < 0.03
    with pytest.raises(bl.InputError, match="videos at hand"):
        plan.run_sheet(design=1)


def test_one_question_a_video_keeps_mlvus_mix(shared):
    items = pd.read_csv(shared / "mlvu-frame-sweep.csv").drop_duplicates("question")
    assert misplaced(items.drop_duplicates("video"), items) > 0.2
    questions = items[["video", "question", "task", "length"]]
    sheet = bl.plan(questions, frames=FRAMES, videos=400, questions=1, width=50).run_sheet()
    assert misplaced(sheet, items) < 0.01


def test_a_benchmarks_own_name_for_its_tasks_keeps_the_mix(shared):
    folder = shared / "mlvu-upstream" / "mlvu"
    items = pd.concat(map(pd.read_json, folder.iterdir())).rename(columns={"question_type": "task"})
    sheet = bl.plan(folder, frames=FRAMES, videos=400, questions=1, width=50).run_sheet()
    assert misplaced(sheet, items) < 0.01


@pytest.fixture(scope="module")
def peaked():
    """A pilot whose best budget, 64, is not the middle one."""
    process = bl.Logit(a=0.9, e=0, bend=-1.6)
    simulation = bl.simulate({"A": process}, designs.mlvu(600), budgets=(4, 8, 16, 32, 64, 128, 256))
    return bl.fit(simulation.results, draws=250, chains=2, progress=False)


@pytest.mark.slow
def test_a_plan_keeps_the_pilots_best_budget_and_follows_its_curve(peaked):
    curve = peaked.results.table.groupby("budget")["correct"].mean()
    best, options = curve.idxmax(), {"pilot": peaked, "videos": 600, "questions": 24, "width": 50}
    assert best not in (4, 32, 256)
    assert all(best in budgets for budgets in bl.plan(**options).table["budgets"])

    plan = bl.plan(frames=[(4, 32, 256), (4, 16, best, 256)], **options)
    assert plan.table["note"].tolist() == ["skips the pilot's best budget", ""]
    plan = bl.plan(frames=(4, 16, 32), **options)
    assert f"best at {best:g} frames, which these budgets skip" in " ".join(plan.notes)
    assert plan.recommended["gain"] == pytest.approx(100 * (curve[32] - curve[4]), abs=1)


def test_a_best_budget_near_an_end_is_added_and_not_swapped_in():
    assert candidates._with((4, 32, 256), 64) == (4, 64, 256)
    assert candidates._with((4, 32, 256), 128) == (4, 32, 128, 256)
