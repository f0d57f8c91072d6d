"""Which run a row is from, where only its budget shows it."""

import pandas as pd
import pytest

import bayeslaw as bl


def runs(extra, length=None):
    """The answers at each budget of 100 videos at 8, 16 and 32 frames, of which some have one more row."""
    rows = [(video, frames) for video in range(100) for frames in (8, 16, 32)] + list(extra.items())
    table = pd.DataFrame(rows, columns=["video", "frames"]).assign(question=1, correct=1)
    if length:
        table["length"] = table["video"].map(length)
    return dict(bl.audit(bl.read(table)).accuracy[["budget", "answers"]].to_numpy().tolist())


FULL = {8: 100, 16: 100, 32: 100}


@pytest.mark.parametrize("length", [None, lambda video: 600 + video])
@pytest.mark.parametrize("sizes", [(1, 1), (3, 3), (2, 12), (15, 40), (4, 3, 2)])
def test_small_runs_on_different_videos_stay_apart(sizes, length):
    budgets = dict(zip((64, 128, 256), sizes, strict=False))
    extra = dict(enumerate(frames for frames, size in budgets.items() for _ in range(size)))
    assert runs(extra, length) == FULL | budgets


def test_short_videos_fill_up_their_run():
    assert runs({video: 60 if video < 4 else 128 for video in range(100)}) == FULL | {128: 100}


def test_short_videos_of_a_small_run_scatter():
    assert runs({video: min(40 + 9 * video, 128) for video in range(15)}) == FULL | {128: 15}


@pytest.mark.parametrize("rate", [1, 2])
def test_a_length_shows_a_short_video_in_a_small_run(rate):
    found = runs({0: 50, 1: 128, 2: 128}, lambda video: 900 if video else 50 / rate)
    assert found == FULL | {128: 3}
