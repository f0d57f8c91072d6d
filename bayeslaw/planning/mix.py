"""Choosing fewer videos, and fewer questions from each, without changing the benchmark's mix of tasks.

Tasks differ in what frames buy and in how many questions their videos have. So the first question of every
video is another benchmark than the whole, with another α.
"""

import numpy as np
import pandas as pd

from bayeslaw.core.law import Array

# The share of a design's questions that may belong to other tasks than in the benchmark. On MLVU, tasks'
# slopes span about 1, so this moves α by 0.02 at most: under half of its standard error on all the videos.
TOLERANCE = 0.02


def choose(questions: pd.DataFrame, most: int) -> pd.DataFrame:
    """At most `most` questions from each video, on as many videos as keep the mix.

    `questions` has a row for each, with `task`, `video_rank`, `question_rank` and `lot`, a uniform number for
    its video. What is returned has a `turn` for each video: the first so many videos have the mix too.
    """
    task, names = pd.factorize(questions["task"], sort=True)
    questions = questions.assign(task=task)
    shares = np.bincount(task) / len(task)
    questions["turn"] = _turns(questions, most)[questions["video_rank"]]
    taken = _fill(questions.sort_values(["turn", "question_rank"]), most, shares)
    counts = np.zeros((taken["turn"].max() + 1, len(names)))
    np.add.at(counts, (taken["turn"], taken["task"]), 1)
    counts = counts.cumsum(axis=0)
    sizes = counts.sum(axis=1)
    misplaced = np.abs(counts - sizes[:, None] * shares).sum(axis=1) / 2
    rounding = len(names) / 4  # whole questions miss each task's share by up to a half
    kept = np.flatnonzero(misplaced <= np.maximum(TOLERANCE * sizes, rounding))
    return taken[taken["turn"] <= kept.max(initial=-1)]


def _turns(questions: pd.DataFrame, most: int) -> Array:
    """An order that goes through each task's videos at the pace of the task's share of the benchmark.

    Within a task the order stays random, so that videos with many questions come neither early nor late.
    """
    alike = questions.groupby(["video_rank", "task"])["task"].transform("size")
    commonest_first = questions.iloc[np.lexsort([questions["question_rank"], -alike])].groupby("video_rank")
    videos = commonest_first.agg(task=("task", "first"), asked=("task", "size"), lot=("lot", "first"))
    videos["taken"] = videos["asked"].clip(upper=most)
    by_task = videos.groupby("task")
    # The lot spreads rare tasks over the whole order, where they would otherwise all come at one point.
    done = by_task["taken"].cumsum() - videos["lot"] * videos["taken"]
    return (done / by_task["asked"].transform("sum")).rank(method="first").to_numpy(dtype=int) - 1


def _fill(questions: pd.DataFrame, most: int, shares: Array) -> pd.DataFrame:
    """From each video in turn, the questions whose tasks are furthest behind their shares."""
    task, have = questions["task"].to_numpy(), np.zeros(len(shares))
    taken: list[int] = []
    for rows in questions.groupby("turn").indices.values():
        left = [int(row) for row in rows]
        for _ in range(min(most, len(left))):
            behind = shares * (len(taken) + 1) - have
            taken.append(left.pop(int(behind[task[left]].argmax())))
            have[task[taken[-1]]] += 1
    return questions.iloc[taken]
